"""The built-in filters that OpenCV or libvips has, each with the formats in which it is timed.

The peers work on stored values, so the formats that are compared like for like are plain data.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from formats import Format, Pixels, Size
from formulas import Reals
from workloads import Workload, shrunk_by_lanczos

# `u16` and `f32` have the fewest channels that a filter takes.
PLAIN_FORMATS = ["u8x1", "u8x3", "u8x4", "u16", "f32"]
# What an array of bytes is by default: sRGB, which many filters decode to linear light.
PHOTO_FORMATS = ["srgb-u8x3", "srgb-u8x4"]

RADII = (1, 2, 5, 10, 25, 50, 100)
RADIUS_FILTERS = ("box", "erode", "median")
RADIUS_FORMAT = "u8x1"

_IN_LINEAR_LIGHT = {
    *("arithmetic", "blur", "box", "color_matrix", "convolve", "exposure", "grey", "reduce"),
    *("resize", "unsharp", "warp"),
}


def needs_decoding(workload: Workload) -> bool:
    """Whether a peer must convert the pixels to linear light, to get the result that we get."""
    return bool(workload.format.space) and not _IN_LINEAR_LIGHT.isdisjoint(workload.steps[:1])


@dataclass(frozen=True)
class Builtin:
    """The fields that `Workload` has too mean the same there."""

    name: str
    title: str
    step: str | Callable[[int, int], str]  # As on the command line, or that for a width and height.
    reach: int | None = None
    channels: tuple[int, ...] = (1, 3, 4)
    samples: tuple[str, ...] = ("u8", "u16", "f32")
    takes_photos: bool = True
    has_alpha: bool = False
    second_input: str | None = None
    result_channels: int | None = None
    exact: Callable[[Pixels], Reals] | None = None  # For plain data on a GPU, if no peer has it.

    def format_for(self, name: str) -> Format | None:
        """The format of that name, or None if the filter is not timed in it."""
        format = Format.parse(name if "x" in name else f"{name}x{self.channels[0]}")
        fits = format.channels in self.channels and format.sample in self.samples
        return format if fits and (self.takes_photos or not format.space) else None

    def workload(self, format: Format, size: Size) -> Workload:
        step = self.step if isinstance(self.step, str) else self.step(*size)
        return Workload(
            self.name,
            self.title,
            step.split(),
            exact=self.exact,
            format=format,
            reach=self.reach,
            has_alpha=self.has_alpha,
            second_input=self.second_input,
            result_channels=self.result_channels,
        )


def _listed(numbers: Reals) -> str:
    return ",".join(map(str, numbers.ravel()))


def _warp(matrix: list[list[float]]) -> str:
    """`matrix` maps a position in the result to one in the input.

    The border is a constant, because OpenCV has OpenCL kernels only for such warps.
    """
    return f"warp background=0,0,0,1 matrix={_listed(np.array(matrix).T)}"


def _affine(width: int, height: int) -> str:
    return _warp([[0.96875, -0.1875, width // 20], [0.1875, 0.96875, -height // 10], [0, 0, 1]])


def _perspective(width: int, height: int) -> str:
    depth = [6000 / width * 2**-16, 4000 / height * 2**-15, 1]
    return _warp([[1.125, 0.125, -width // 60], [0.0625, 1.25, -height // 80], depth])


def _crop(width: int, height: int) -> str:
    return f"crop x={width // 8} y={height // 8} width={3 * width // 4} height={3 * height // 4}"


def _weights(count: int) -> str:
    """Positive weights that add up to 1, with no symmetry that a library could use."""
    weights = np.random.default_rng(count).uniform(0.5, 1.5, count)
    return _listed(weights / weights.sum())


def _with_radius(filter: str, radius: int) -> Builtin:
    step = f"{filter} radius={radius}"
    builtin = Builtin(f"{filter}_r{radius}", f"{filter.title()}, radius {radius}", step, radius)
    # Only libvips has wider medians of other types, and it needs seconds for a megapixel.
    return replace(builtin, samples=("u8",)) if filter == "median" and radius > 5 else builtin


def _blur(sigma: int) -> Builtin:
    return Builtin(f"blur_s{sigma}", f"Blur, sigma {sigma}", f"blur sigma={sigma}", 3 * sigma)


def _resize(name: str, method: str, scale: float) -> Builtin:
    return Builtin(
        name, f"Resize to {scale:.0%}, {method}", f"resize scale={scale} method={method}"
    )


def _arithmetic(operation: str) -> Builtin:
    step = f"arithmetic operation={operation}"
    return Builtin(operation, f"Arithmetic, {operation}", step, 0, second_input="other")


def _of_color(name: str, title: str, step: str, result_channels: int | None = None) -> Builtin:
    return Builtin(name, title, step, 0, (3, 4), result_channels=result_channels)


def _conversion(name: str, title: str, space: str) -> Builtin:
    return Builtin(name, title, f"convert to={space}", 0, (3,), ("u8",), takes_photos=False)


def _with_alpha(filter: str) -> Builtin:
    return Builtin(filter, filter.title(), filter, 0, (4,), takes_photos=False, has_alpha=True)


_GEOMETRY = [
    Builtin("flip", "Flip", "flip direction=horizontal", 0),
    Builtin("flip_vertical", "Flip vertically", "flip direction=vertical"),
    Builtin("transpose", "Transpose", "flip direction=diagonal"),
    Builtin("rotate90", "Rotate by 90 degrees", "rotate angle=90"),
    Builtin("crop", "Crop", _crop),
    Builtin("pad", "Pad, mirrored", "pad margin=16 mode=mirror"),
    _resize("nearest", "nearest", 2),
    _resize("half", "area", 0.5),
    _resize("area", "area", 0.4),
    replace(_resize("lanczos", "lanczos", 0.4), exact=partial(shrunk_by_lanczos, 0.4)),
    _resize("linear", "linear", 1.5),
    _resize("cubic", "cubic", 1.5),
    Builtin("affine", "Affine warp", _affine),
    Builtin("perspective", "Perspective warp", _perspective),
]
_NEIGHBORHOOD = [
    *(_blur(sigma) for sigma in (1, 3, 20)),
    Builtin("unsharp", "Unsharp mask, sigma 2", "unsharp sigma=2 amount=0.8", 6),
    *(_with_radius("box", radius) for radius in (1, 5, 25)),
    *(_with_radius("erode", radius) for radius in (1, 5, 25)),
    _with_radius("dilate", 2),
    *(_with_radius("median", radius) for radius in (1, 2, 5, 25)),
    Builtin("convolve3", "Convolve, 3x3", f"convolve weights={_weights(9)}", 1),
    Builtin("convolve7", "Convolve, 7x7", f"convolve weights={_weights(49)}", 3),
    Builtin(
        "separable", "Convolve, 9 and 9", f"convolve across={_weights(9)} down={_weights(9)}", 4
    ),
    Builtin("sobel", "Sobel, across", "sobel direction=across", 1),
    Builtin("bilateral", "Bilateral, radius 4", "bilateral sigma=2 color_sigma=0.2", 4, (1, 3)),
]
_PER_PIXEL = [
    Builtin("invert", "Invert", "invert", 0),
    Builtin("threshold", "Threshold", "threshold level=0.5 per_channel=true", 0),
    Builtin("exposure", "Exposure", "exposure stops=0.3", 0),
    Builtin("contrast", "Contrast", "contrast amount=1.3", 0),
    Builtin("gamma", "Gamma", "gamma gamma=1.8", 0),
    Builtin("levels", "Levels", "levels black=0.1 white=0.9 gamma=1.3", 0),
    Builtin("curves", "Curves", "curves points=0,0,0.25,0.12,0.75,0.9,1,1", 0),
    _of_color("grey", "Grey", "grey", 1),
    _of_color("luma", "Luma plane", "to_plane plane=y full_range=true", 1),
    _of_color("matrix", "Color matrix", f"color_matrix matrix={_listed(np.eye(3) * 0.7 + 0.1)}"),
    _conversion("hsv", "To HSV", "hsv"),
    _conversion("lab", "To Lab", "lab"),
    _conversion("ycbcr", "To Y'CbCr", "ycbcr601 full_range=true"),
    Builtin(
        "nv12",
        "From NV12",
        "from_nv12",
        None,
        (1,),
        ("u8",),
        second_input="chroma",
        result_channels=3,
    ),
    *(_arithmetic(operation) for operation in ("add", "multiply", "difference")),
    replace(_with_alpha("composite"), second_input="overlay"),
    replace(_with_alpha("flatten"), result_channels=3),
    _with_alpha("premultiply"),
    _with_alpha("unpremultiply"),
]
_REDUCTIONS = [Builtin("mean", "Mean", "reduce method=mean"), Builtin("histogram", "Histogram", "")]

BUILTINS = _GEOMETRY + _NEIGHBORHOOD + _PER_PIXEL + _REDUCTIONS
BY_RADIUS = [_with_radius(filter, radius) for filter in RADIUS_FILTERS for radius in RADII]
BY_NAME = {builtin.name: builtin for builtin in BUILTINS + BY_RADIUS}

# The names and formats that are timed on a GPU.
ON_GPU = [
    ("area", "u8x4"),
    ("area", "srgb-u8x4"),
    *((name, "u8x4") for name in ("lanczos", "linear", "median_r1", "median_r2", "median_r5")),
    *((name, "u8x4") for name in ("box_r50", "erode_r25")),
    *((name, "u8x4") for name in ("flip", "flip_vertical", "transpose", "rotate90")),
    ("bilateral", "u8x3"),
    *((name, "u8x4") for name in ("affine", "perspective", "histogram")),
]


def on_gpu(size: Size) -> list[Workload]:
    return [BY_NAME[name].workload(Format.parse(format), size) for name, format in ON_GPU]
