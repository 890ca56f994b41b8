"""What each workload computes, in Halide, without a schedule.

An RGBA8 image is a two-dimensional buffer of 32-bit words. Its channels become the elements of a
tuple, so Halide computes them in one loop and stores them as planes. Filter parameters are
compile-time constants, which Polyglaze's are not.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce
from operator import add
from typing import Any

import halide as hl
import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

import formulas
from formulas import SRGB_KNEE, Planes, Reals

Expr = Any
Func = Any

x, y, c = hl.Var("x"), hl.Var("y"), hl.Var("c")

# Widths are declared to be a multiple of this, so that Halide can prove vector accesses aligned.
WIDTH_MULTIPLE = 8
# A long convolution is a reduction loop, whose length is padded to a multiple of this.
TAPS_MULTIPLE = 16


@dataclass(frozen=True)
class Separable:
    """A separable convolution: `down` is the vertical pass over `source`, and `across` follows."""

    source: Func
    down: Func
    across: Func
    consumer: Func  # Reads `across` at its own position.
    taps: int


@dataclass(frozen=True)
class Algorithm:
    """A pipeline, with the parts that a schedule refers to."""

    image: Any  # The ImageParam.
    output: Func
    convolutions: list[Separable] = field(default_factory=list)  # Producers first.
    window: Func = None  # What a stencil that is not separable reads.
    color: Func = None  # The channels of a float result, before they are interleaved.


def _func(name: str, values: Planes) -> Func:
    func = hl.Func(name)
    func[x, y] = tuple(values)
    return func


def _at(func: Func, column: Expr = x, row: Expr = y) -> list[Expr]:
    return [func[column, row][index] for index in range(func.outputs())]


def _polynomial(
    curve: Callable[[Reals], Reals], low: float, high: float, degree: int, argument: Expr
) -> Expr:
    """Approximates `curve` between `low` and `high`. This is faster than `pow` or a table."""
    fitted = Chebyshev.interpolate(curve, degree, (low, high)).convert(kind=Polynomial)
    return reduce(lambda so_far, term: so_far * argument + term, fitted.coef[::-1].tolist())


def _level(word: Expr, channel: int) -> Expr:
    return hl.f32(hl.i32((word >> 8 * channel) & 255))


def _decode(level: Expr) -> Expr:
    """From an sRGB level to linear light, within 0.00001."""
    curve = _polynomial(lambda v: ((v / 255 + 0.055) / 1.055) ** 2.4, 11, 255, 6, level)
    return hl.select(level < 10.5, level * (1 / 255 / 12.92), curve)


def _encode(light: Expr) -> Expr:
    """From linear light to an sRGB level, within 0.2, plus the 0.5 that makes truncation round."""
    clamped = hl.clamp(light, 1e-9, 1.0)
    root = clamped * hl.fast_inverse_sqrt(clamped)
    curve = _polynomial(lambda v: formulas.encode(v * v) + 0.5, SRGB_KNEE**0.5, 1, 5, root)
    return hl.select(clamped <= SRGB_KNEE, clamped * (12.92 * 255) + 0.5, curve)


def _packed(levels: Planes) -> Expr:
    return reduce(add, [hl.u32(hl.i32(level)) << 8 * index for index, level in enumerate(levels)])


def _words() -> Any:
    image = hl.ImageParam(hl.UInt(32), 2, "image")
    _constrain(image, image, first_axis=0)
    return image


def _constrain(buffer: Any, image: Any, first_axis: int) -> None:
    """Promises that `buffer` has dense, aligned rows and the size of `image`."""
    columns, rows = buffer.dim(first_axis), buffer.dim(first_axis + 1)
    width = image.dim(first_axis).extent() // WIDTH_MULTIPLE * WIDTH_MULTIPLE
    columns.set_bounds(0, width)
    rows.set_bounds(0, image.dim(first_axis + 1).extent())
    rows.set_stride(width * 4 if first_axis else width)
    if first_axis:
        buffer.dim(0).set_bounds(0, 4)
        columns.set_stride(4)
    buffer.set_host_alignment(16)


def _output(image: Any, word: Expr) -> Func:
    output = hl.Func("result")
    output[x, y] = word
    _constrain(output.output_buffer(), image, first_axis=0)
    return output


def _encoded_output(image: Any, rgb: Planes) -> Func:
    """The result in sRGB, with the input's alpha."""
    alpha = image[x, y] >> 24 << 24
    return _output(image, _packed([_encode(light) for light in rgb]) | alpha)


def _light(word: Expr) -> list[Expr]:
    return [_decode(_level(word, channel)) for channel in range(3)]


def _clamped_word(image: Any) -> Expr:
    return hl.BoundaryConditions.repeat_edge(image)[x, y]


def _weighted_sum(taps: list[float], tap_at: Callable[[int], list[Expr]]) -> list[Expr]:
    """Unrolls a short, symmetric convolution. `tap_at(i)` gives the channels under tap `i`."""
    planes = zip(*map(tap_at, range(len(taps))), strict=True)
    if len(set(taps)) == 1:
        return [reduce(add, plane) * taps[0] for plane in planes]
    return [reduce(add, [v * tap for v, tap in zip(plane, taps, strict=True)]) for plane in planes]


def _passes(name: str, source: Func, *kernels: list[float]) -> tuple[Func, Func]:
    """Convolves `source` with each kernel. The results' channels follow each other.

    `down` is shifted right by the largest radius, so a tile's part of it starts with the tile.
    """
    shift, channels = max(map(len, kernels)) // 2, source.outputs()

    def vertical(taps: list[float]) -> list[Expr]:
        return _weighted_sum(taps, lambda i: _at(source, x - shift, y + i - len(taps) // 2))

    down = _func(f"{name}_down", [value for taps in kernels for value in vertical(taps)])

    def horizontal(index: int, taps: list[float]) -> list[Expr]:
        own, first = slice(index * channels, (index + 1) * channels), shift - len(taps) // 2
        return _weighted_sum(taps, lambda i: _at(down, x + first + i)[own])

    across = [value for index, taps in enumerate(kernels) for value in horizontal(index, taps)]
    return down, _func(f"{name}_across", across)


def _reference(has_alpha: bool) -> Algorithm:
    image = _words()
    word = _clamped_word(image)
    planes = _light(word)
    if has_alpha:
        planes = [*(light * _level(word, 3) for light in planes), _level(word, 3)]
    source = _func("source", planes)
    taps = formulas.gaussian(formulas.SHARPEN_SIGMA).tolist()
    down, across = _passes("blur", source, taps)
    blurred = _at(across)
    if has_alpha:
        scale = 1.0 / hl.max(blurred[3], 1e-9)
        blurred = [light * scale for light in blurred[:3]]
    sharp = formulas.sharpen(_light(image[x, y]), blurred)
    output = _encoded_output(image, formulas.expose_and_saturate(sharp))
    return Algorithm(image, output, [Separable(source, down, across, output, len(taps))])


def _guided() -> Algorithm:
    image = _words()
    taps = formulas.box(formulas.GUIDED_RADIUS).tolist()
    rgb = _light(_clamped_word(image))
    moments = _func("moments", [*rgb, *(light * light for light in rgb)])
    moments_down, means = _passes("moments", moments, taps)
    mean, mean_square = _at(means)[:3], _at(means)[3:]
    slopes = [
        1 - formulas.GUIDED_EPSILON / (square - m * m + formulas.GUIDED_EPSILON)
        for m, square in zip(mean, mean_square, strict=True)
    ]
    offsets = [m - m * slope for m, slope in zip(mean, slopes, strict=True)]
    fit = _func("fit", [*slopes, *offsets])
    bounds = [hl.Range(0, image.width()), hl.Range(0, image.height())]
    padded_fit = _func("padded_fit", _at(hl.BoundaryConditions.repeat_edge(fit, bounds)))
    fit_down, mean_fit = _passes("fit", padded_fit, taps)
    own, line = _light(image[x, y]), _at(mean_fit)
    output = _encoded_output(image, [line[k] * own[k] + line[3 + k] for k in range(3)])
    first = Separable(moments, moments_down, means, fit, len(taps))
    second = Separable(padded_fit, fit_down, mean_fit, output, len(taps))
    return Algorithm(image, output, [first, second])


def _harris() -> Algorithm:
    image = _words()
    luminance = hl.Func("luminance")
    luminance[x, y] = formulas.luminance(_light(_clamped_word(image)))
    inside = _func(
        "inside", formulas.gradient_products(lambda right, down: luminance[x + right, y + down])
    )
    bounds = [hl.Range(0, image.width()), hl.Range(0, image.height())]
    products = _func("products", _at(hl.BoundaryConditions.repeat_edge(inside, bounds)))
    taps = formulas.gaussian(formulas.HARRIS_SIGMA).tolist()
    down, tensor = _passes("tensor", products, taps)
    level = hl.u32(hl.i32(_encode(formulas.corner_response(_at(tensor)))))
    output = _output(image, level * 0x010101 | hl.u32(255) << 24)
    convolution = Separable(products, down, tensor, output, len(taps))
    return Algorithm(image, output, [convolution], window=luminance)


def _dog() -> Algorithm:
    image = _words()
    source = _func("source", _light(_clamped_word(image)))
    narrow, wide = (formulas.gaussian(sigma).tolist() for sigma in formulas.DOG_SIGMAS)
    down, across = _passes("blurs", source, narrow, wide)
    blurs = _at(across)
    output = _encoded_output(image, [formulas.band_pass(*blurs[k::3]) for k in range(3)])
    return Algorithm(image, output, [Separable(source, down, across, output, len(wide))])


def _grade() -> Algorithm:
    image = _words()
    red, green, blue = _light(image[x, y])
    rows = formulas.matrix_of(formulas.grade_linearly).tolist()
    graded = [red * row[0] + green * row[1] + blue * row[2] + row[3] for row in rows]
    return Algorithm(image, _encoded_output(image, graded))


def _wide_blur() -> Algorithm:
    """The exact Gaussian, with every tap."""
    image = _words()
    taps = formulas.gaussian(formulas.WIDE_SIGMA).astype(np.float32)
    radius = len(taps) // 2
    weights = hl.Buffer(np.pad(taps, (0, -len(taps) % TAPS_MULTIPLE)), "weights")
    word = hl.BoundaryConditions.repeat_edge(image)[x - radius, y - radius]
    source = _func("source", _light(word))

    def convolve(name: str, func: Func, step_x: int, step_y: int) -> Func:
        tap = hl.RDom([hl.Range(0, weights.width())], f"{name}_tap").x
        total = _func(name, [hl.f32(0)] * 3)
        values = zip(_at(total), _at(func, x + step_x * tap, y + step_y * tap), strict=True)
        total[x, y] = tuple(so_far + weights[tap] * value for so_far, value in values)
        return total

    down = convolve("down", source, 0, 1)
    across = convolve("across", down, 1, 0)
    output = _encoded_output(image, _at(across))
    return Algorithm(image, output, [Separable(source, down, across, output, weights.width())])


def _smooth() -> Algorithm:
    image = _words()
    rgb = _light(_clamped_word(image))
    window = _func("window", [*rgb, formulas.luminance(rgb)])
    smoothed = formulas.smooth(
        lambda right, down: _at(window, x + right, y + down),
        lambda weight: hl.max(weight, 0.0),
        hl.abs,
    )
    return Algorithm(image, _encoded_output(image, smoothed), window=window)


def _warp() -> Algorithm:
    image = _words()
    center = [0.5 * hl.f32(length - 1) for length in (image.width(), image.height())]
    arm = [x - center[0], y - center[1]]
    scale = (arm[0] * arm[0] + arm[1] * arm[1]) * (
        -formulas.BEND / (center[0] * center[0] + center[1] * center[1])
    )
    steps = [hl.floor(scale * length) for length in arm]
    right, below = (scale * length - step for length, step in zip(arm, steps, strict=True))
    # The lens pulls positions inwards, so these clamps only prove the reads to be in bounds.
    column = hl.clamp(x + hl.i32(steps[0]), 0, image.width() - 2)
    row = hl.clamp(y + hl.i32(steps[1]), 0, image.height() - 2)

    def mix(a: Expr, b: Expr, share: Expr) -> Expr:
        return a + (b - a) * share

    def along_row(down: int, channel: int) -> Expr:
        a, b = (_level(image[column + step, row + down], channel) for step in (0, 1))
        return mix(a, b, right)

    levels = [mix(along_row(0, k), along_row(1, k), below) + 0.5 for k in range(4)]
    return Algorithm(image, _output(image, _packed(levels)))


def _colors() -> Algorithm:
    image = hl.ImageParam(hl.Float(32), 3, "image")
    _constrain(image, image, first_axis=1)
    graded = formulas.grade_linearly([image[channel, x, y] for channel in range(3)])
    tones = [hl.fast_pow(1 - 0.98 / (1 + hl.max(light, 0.0)), 0.8) for light in graded]
    color = _func("color", [*tones, image[3, x, y]])
    output = hl.Func("result")
    output[c, x, y] = hl.mux(c, _at(color))
    _constrain(output.output_buffer(), image, first_axis=1)
    return Algorithm(image, output, color=color)


# By the workloads' names.
ALGORITHMS: dict[str, Callable[[], Algorithm]] = {
    "reference": partial(_reference, has_alpha=False),
    "alpha": partial(_reference, has_alpha=True),
    "guided": _guided,
    "harris": _harris,
    "dog": _dog,
    "grade": _grade,
    "colors": _colors,
    "blur": _wide_blur,
    "smooth": _smooth,
    "warp": _warp,
}
