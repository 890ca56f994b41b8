"""CuPy: its `correlate1d` for blurs, and elementwise kernels in CUDA C for everything else."""

from collections.abc import Callable, Iterator
from functools import partial

import cupy
import numpy as np
from cupyx.scipy.ndimage import correlate1d

import formulas
from formulas import BEND, GAIN, LUMINANCE, SATURATION, SHARPEN, SRGB_KNEE, TOLERANCE, Reals
from peers import Case
from peers.cuda_forms import Array, Launch, forms_of
from timing import Form

Blur = Callable[[Array, Array, Array], None]  # Blurs a plane in place: plane, taps, scratch plane.

_PREAMBLE = f"""
#define DECODE(pixel, channel) table[(int)((pixel) >> 8 * (channel) & 255)]
#define LUMINANCE(r, g, b) ({LUMINANCE[0]}f * (r) + {LUMINANCE[1]}f * (g) + {LUMINANCE[2]}f * (b))
__device__ unsigned encode(float light) {{
    float x = __saturatef(light);
    float stored = x <= {SRGB_KNEE}f ? 12.92f * x : 1.055f * __powf(x, 1 / 2.4f) - 0.055f;
    return __float2uint_rn(255 * stored);
}}
__device__ unsigned pack(float r, float g, float b) {{
    return encode(r) | encode(g) << 8 | encode(b) << 16 | 0xff000000u;
}}
"""


def _kernel(name: str, inputs: str, outputs: str, code: str) -> Callable[..., None]:
    kernel: Callable[..., None] = cupy.ElementwiseKernel(
        inputs, outputs, code, f"bench_{name}", preamble=_PREAMBLE
    )
    return kernel


_PLANES = "float32 r, float32 g, float32 b"
_STORED = "uint32 pixel, raw float32 table"

_decode = _kernel(
    "decode", _STORED, _PLANES, "r = DECODE(pixel, 0); g = DECODE(pixel, 1); b = DECODE(pixel, 2);"
)
_encode = _kernel("encode", f"{_STORED}, {_PLANES}", "uint32 out", "out = pack(r, g, b);")
_premultiply = _kernel(
    "premultiply",
    _STORED,
    f"{_PLANES}, float32 a",
    """
    a = pixel >> 24;
    r = a * DECODE(pixel, 0); g = a * DECODE(pixel, 1); b = a * DECODE(pixel, 2);
    """,
)

# What follows the blur in the reference pipeline. `scale` undoes the weighting by alpha.
_SHARPEN_AND_GRADE = f"""
    float c[3] = {{r, g, b}};
    for (int k = 0; k < 3; ++k) {{
        c[k] = {1 + SHARPEN}f * DECODE(pixel, k) - {SHARPEN}f * scale * c[k];
    }}
    float grey = LUMINANCE(c[0], c[1], c[2]);
    for (int k = 0; k < 3; ++k) c[k] = {GAIN}f * (grey + {SATURATION}f * (c[k] - grey));
    out = pack(c[0], c[1], c[2]) & (pixel | 0xffffffu);
"""
_finish = _kernel(
    "finish", f"{_STORED}, {_PLANES}", "uint32 out", f"float scale = 1; {_SHARPEN_AND_GRADE}"
)
_finish_with_alpha = _kernel(
    "finish_with_alpha",
    f"{_STORED}, {_PLANES}, float32 a",
    "uint32 out",
    f"float scale = a > 0 ? __fdividef(1, a) : 0; {_SHARPEN_AND_GRADE}",
)

# The guided filter's six planes hold color and its square at first, and then slopes and offsets.
_SIX_PLANES = f"{_PLANES}, float32 r2, float32 g2, float32 b2"
_moments = _kernel(
    "moments",
    _STORED,
    _SIX_PLANES,
    """
    r = DECODE(pixel, 0); g = DECODE(pixel, 1); b = DECODE(pixel, 2);
    r2 = r * r; g2 = g * g; b2 = b * b;
    """,
)
_fit = _kernel(
    "fit",
    "float32 mean, float32 mean_square",
    "float32 slope, float32 offset",
    f"""
    float m = mean, variance = mean_square - m * m;
    slope = __fdividef(variance, variance + {formulas.GUIDED_EPSILON}f);
    offset = m - slope * m;
    """,
)
_apply_fit = _kernel(
    "apply_fit",
    f"{_STORED}, {_SIX_PLANES}",
    "uint32 out",
    "out = pack(r * DECODE(pixel, 0) + r2, g * DECODE(pixel, 1) + g2, b * DECODE(pixel, 2) + b2);",
)

# The difference of Gaussians blurs two copies of the color.
_decode_twice = _kernel(
    "decode_twice",
    _STORED,
    _SIX_PLANES,
    "r = r2 = DECODE(pixel, 0); g = g2 = DECODE(pixel, 1); b = b2 = DECODE(pixel, 2);",
)
_band_pass = _kernel(
    "band_pass",
    f"{_STORED}, {_SIX_PLANES}",
    "uint32 out",
    f"""
    float gain = {formulas.DOG_GAIN}f;
    out = pack(0.18f + gain * (r - r2), 0.18f + gain * (g - g2), 0.18f + gain * (b - b2));
    """,
)

_GRADED = [
    f"{red}f * c.x + {green}f * c.y + {blue}f * c.z + {offset}f"
    for red, green, blue, offset in formulas.matrix_of(formulas.grade_linearly)
]
_grade = _kernel(
    "grade",
    "raw float32 source",
    "raw float32 out",
    f"""
    float4 c = ((const float4*)&source[0])[i];
    float v[3] = {{{", ".join(_GRADED)}}};
    for (int k = 0; k < 3; ++k) {{
        float light = fmaxf(v[k], 0);
        v[k] = __powf(0.02f + 0.98f * __fdividef(light, 1 + light), 0.8f);
    }}
    ((float4*)&out[0])[i] = make_float4(v[0], v[1], v[2], c.w);
    """,
)
_grade_bytes = _kernel(
    "grade_bytes",
    _STORED,
    "uint32 out",
    f"""
    float3 c = make_float3(DECODE(pixel, 0), DECODE(pixel, 1), DECODE(pixel, 2));
    out = pack({", ".join(_GRADED)});
    """,
)

_GATHER = "raw uint32 source, raw float32 table, int32 width, int32 height"
_AT = """
    int px = (int)i % width, py = (int)i / width;
    #define AT(x, y) source[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)]
"""
_smooth = _kernel(
    "smooth",
    _GATHER,
    "uint32 out",
    f"""{_AT}
    unsigned own = source[i];
    float center = LUMINANCE(DECODE(own, 0), DECODE(own, 1), DECODE(own, 2));
    float red = 0, green = 0, blue = 0, total = 0;
    for (int y = -2; y <= 2; ++y) for (int x = -2; x <= 2; ++x) {{
        unsigned other = AT(px + x, py + y);
        float r = DECODE(other, 0), g = DECODE(other, 1), b = DECODE(other, 2);
        float weight = fmaxf({TOLERANCE}f - fabsf(LUMINANCE(r, g, b) - center), 0);
        red += weight * r; green += weight * g; blue += weight * b; total += weight;
    }}
    out = pack(red / total, green / total, blue / total);
    """,
)
_products = _kernel(
    "products",
    _GATHER,
    _PLANES,
    f"""{_AT}
    float v[3][3];
    for (int y = 0; y < 3; ++y) for (int x = 0; x < 3; ++x) {{
        unsigned other = AT(px + x - 1, py + y - 1);
        v[y][x] = LUMINANCE(DECODE(other, 0), DECODE(other, 1), DECODE(other, 2));
    }}
    float falling = v[2][2] - v[0][0], rising = v[0][2] - v[2][0];
    float dx = 0.125f * (falling + rising) + 0.25f * (v[1][2] - v[1][0]);
    float dy = 0.125f * (falling - rising) + 0.25f * (v[2][1] - v[0][1]);
    r = dx * dx; g = dy * dy; b = dx * dy;
    """,
)
_corners = _kernel(
    "corners",
    f"{_STORED}, {_PLANES}",
    "uint32 out",
    f"""
    float response = r * g - b * b - {formulas.HARRIS_SENSITIVITY}f * (r + g) * (r + g);
    out = encode({formulas.HARRIS_GAIN}f * response) * 0x010101u | 0xff000000u;
    """,
)
_warp = _kernel(
    "warp",
    _GATHER,
    "uint32 out",
    f"""{_AT}
    float cx = 0.5f * (width - 1), cy = 0.5f * (height - 1), ax = px - cx, ay = py - cy;
    float scale = -{BEND}f * (ax * ax + ay * ay) / (cx * cx + cy * cy);
    float fx = scale * ax - floorf(scale * ax), fy = scale * ay - floorf(scale * ay);
    int x = px + (int)floorf(scale * ax), y = py + (int)floorf(scale * ay);
    unsigned a = AT(x, y), b = AT(x + 1, y), c = AT(x, y + 1), d = AT(x + 1, y + 1), packed = 0;
    for (int shift = 0; shift < 32; shift += 8) {{
        float above = (a >> shift & 255) * (1 - fx) + (b >> shift & 255) * fx;
        float below = (c >> shift & 255) * (1 - fx) + (d >> shift & 255) * fx;
        packed |= __float2uint_rn(above * (1 - fy) + below * fy) << shift;
    }}
    out = packed;
    """,
)


def _words(pixels: Array) -> Array:
    return pixels.view(np.uint32).reshape(pixels.shape[:2])


def _table() -> Array:
    return cupy.asarray(formulas.decoding_table(), dtype=np.float32)


def _gradient_products(source: Array, table: Array, *planes: Array) -> None:
    _products(source, table, source.shape[1], source.shape[0], *planes)


def _gaussians(*sigmas: float, planes: int = 3) -> list[Reals]:
    return [formulas.gaussian(sigma) for sigma in sigmas for _ in range(planes)]


# For each workload that blurs: the taps for each plane, and the kernels before and after.
BLURRING: dict[str, tuple[list[Reals], Callable[..., None], Callable[..., None]]] = {
    "reference": (_gaussians(formulas.SHARPEN_SIGMA), _decode, _finish),
    "alpha": (_gaussians(formulas.SHARPEN_SIGMA, planes=4), _premultiply, _finish_with_alpha),
    "guided": ([formulas.box(formulas.GUIDED_RADIUS)] * 6, _moments, _apply_fit),
    "harris": (_gaussians(formulas.HARRIS_SIGMA), _gradient_products, _corners),
    "dog": (_gaussians(*formulas.DOG_SIGMAS), _decode_twice, _band_pass),
    "blur": (_gaussians(formulas.WIDE_SIGMA), _decode, _encode),
}


def bind_around_blur(workload: str, blur: Blur, source: Array, result: Array) -> Launch:
    """Runs a workload of BLURRING on float planes, with a library's separable filter as `blur`."""
    weights, first, last = BLURRING[workload]
    kernels, table = [cupy.asarray(taps, dtype=np.float32) for taps in weights], _table()
    scratch, *planes = (cupy.empty(source.shape[:2], np.float32) for _ in range(1 + len(weights)))
    source_words, result_words = _words(source), _words(result)

    def blur_planes() -> None:
        for plane, taps in zip(planes, kernels, strict=True):
            blur(plane, taps, scratch)

    def launch() -> None:
        first(source_words, table, *planes)
        blur_planes()
        if workload == "guided":
            for mean, mean_square in zip(planes[:3], planes[3:], strict=True):
                _fit(mean, mean_square, mean, mean_square)
            blur_planes()
        last(source_words, table, *planes, result_words)

    return launch


def _correlate(plane: Array, taps: Array, scratch: Array) -> None:
    correlate1d(plane, taps, axis=1, output=scratch, mode="nearest")
    correlate1d(scratch, taps, axis=0, output=plane, mode="nearest")


def _bind_elementwise(workload: str, source: Array, result: Array) -> Launch:
    height, width, _ = source.shape
    if workload == "colors":
        return partial(_grade, source, result, size=width * height)
    if workload == "grade":
        return partial(_grade_bytes, _words(source), _table(), _words(result))
    kernel = _smooth if workload == "smooth" else _warp
    return partial(kernel, _words(source), _table(), width, height, _words(result))


def forms(case: Case) -> Iterator[Form]:
    name = case.workload.name
    if name in BLURRING:
        return forms_of("correlate1d", partial(bind_around_blur, name, _correlate), case)
    return forms_of("elementwise", partial(_bind_elementwise, name), case)
