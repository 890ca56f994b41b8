"""The workloads' constants and arithmetic, shared by the float64 references and the peers.

The functions on planes work with any type that has arithmetic operators: NumPy's arrays, PyTorch's
tensors, libvips's images and Halide's expressions.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicHermiteSpline

Reals = NDArray[np.float64]
Plane = Any
Planes = Sequence[Plane]

SHARPEN_SIGMA = 2.0
WIDE_SIGMA = 20.0
SHARPEN = 0.8
GAIN = math.pow(2.0, 0.3)
SATURATION = 1.2
LUMINANCE = (0.2126, 0.7152, 0.0722)
BALANCE = (1.1, 1.0, 0.9)
TOLERANCE = 0.2
BEND = 0.1
GUIDED_RADIUS = 4
GUIDED_EPSILON = 0.01
HARRIS_SIGMA, HARRIS_SENSITIVITY, HARRIS_GAIN = 1.0, 0.04, 2000.0
DOG_SIGMAS, DOG_GAIN = (1.5, 2.4), 4.0

# Where the sRGB curve's linear segment ends, in linear light.
SRGB_KNEE = 0.0031308


def gaussian(sigma: float) -> Reals:
    radius = math.ceil(3 * sigma)
    weights: Reals = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    weights /= weights.sum()
    return weights


def box(radius: int) -> Reals:
    return np.full(2 * radius + 1, 1 / (2 * radius + 1))


def decoding_table() -> Reals:
    """The linear light of each of the 256 sRGB levels."""
    stored = np.arange(256, dtype=np.float64) / 255
    return np.where(stored <= 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)


def encode(linear: Reals) -> Reals:
    """Converts linear light to sRGB levels from 0 to 255, without rounding."""
    clamped = np.clip(linear, 0, 1)
    curved = 1.055 * clamped ** (1 / 2.4) - 0.055
    return 255 * np.where(clamped <= SRGB_KNEE, 12.92 * clamped, curved)


def luminance(rgb: Planes) -> Plane:
    return LUMINANCE[0] * rgb[0] + LUMINANCE[1] * rgb[1] + LUMINANCE[2] * rgb[2]


def blur_by_alpha(rgb: Planes, alpha: Plane, blur: Callable[[Plane], Plane]) -> Planes:
    """Blurs color weighted by alpha, so that transparent pixels contribute none."""
    coverage = blur(alpha)
    return [blur(color * alpha) / coverage for color in rgb]


def sharpen(rgb: Planes, blurred: Planes) -> Planes:
    return [(1 + SHARPEN) * own - SHARPEN * soft for own, soft in zip(rgb, blurred, strict=True)]


def guided(light: Plane, box_mean: Callable[[Plane], Plane]) -> Plane:
    """The guided filter of filters/guided.glsl."""
    mean = box_mean(light)
    variance = box_mean(light * light) - mean * mean
    slope = variance / (variance + GUIDED_EPSILON)
    return box_mean(slope) * light + box_mean(mean - slope * mean)


def gradient_products(shifted: Callable[[int, int], Plane]) -> Planes:
    """The first stages of filters/harris.glsl. `shifted(x, y)` gives the luminance there."""
    falling, rising = shifted(1, 1) - shifted(-1, -1), shifted(1, -1) - shifted(-1, 1)
    dx = (falling + rising) * 0.125 + (shifted(1, 0) - shifted(-1, 0)) * 0.25
    dy = (falling - rising) * 0.125 + (shifted(0, 1) - shifted(0, -1)) * 0.25
    return [dx * dx, dy * dy, dx * dy]


def corner_response(tensor: Planes) -> Plane:
    """The last stage of filters/harris.glsl. `tensor` has the blurred products."""
    xx, yy, xy = tensor
    return HARRIS_GAIN * (xx * yy - xy * xy - HARRIS_SENSITIVITY * (xx + yy) * (xx + yy))


def band_pass(narrow: Plane, wide: Plane) -> Plane:
    """The last stage of filters/dog.glsl."""
    return 0.18 + DOG_GAIN * (narrow - wide)


def expose_and_saturate(rgb: Planes) -> Planes:
    grey = luminance(rgb)
    return [GAIN * (grey + SATURATION * (color - grey)) for color in rgb]


def grade_linearly(rgb: Planes) -> Planes:
    """The first five of the eight color filters."""
    rgb = [gain * color for gain, color in zip(BALANCE, expose_and_saturate(rgb), strict=True)]
    rgb = [0.18 + 1.1 * (color - 0.18) for color in rgb]
    return [0.9 * rgb[channel] + 0.1 * rgb[(channel + 1) % 3] for channel in range(3)]


def grade_tones(light: Plane) -> Plane:
    """The last three of the eight color filters. `light` must not be negative."""
    return (0.02 + 0.98 * light / (1 + light)) ** 0.8


def matrix_of(affine: Callable[[Planes], Planes]) -> Reals:
    """The 3x4 matrix of an affine function of color. Its last column is the offset."""
    columns: Reals = np.array(affine(list(np.eye(3, 4))))
    columns[:, :3] -= columns[:, 3:]
    return columns


def smooth(
    shifted: Callable[[int, int], Planes],
    positive: Callable[[Plane], Plane],
    absolute: Callable[[Plane], Plane] = abs,
) -> Planes:
    """The filter of filters/smooth.glsl.

    `shifted(x, y)` gives red, green, blue and luminance at that offset, and `positive` replaces
    negative values by zero.
    """
    center = shifted(0, 0)[3]
    sums: Planes = [0, 0, 0]
    total: Plane = 0
    for y in range(-2, 3):
        for x in range(-2, 3):
            *colors, brightness = shifted(x, y)
            weight = positive(TOLERANCE - absolute(brightness - center))
            sums = [so_far + weight * c for so_far, c in zip(sums, colors, strict=True)]
            total = total + weight
    scale = 1.0 / total
    return [so_far * scale for so_far in sums]


def lens_map(width: int, height: int) -> tuple[Reals, Reals]:
    """The x and y in the input that each pixel of filters/lens.glsl comes from."""
    center_x, center_y = (width - 1) / 2, (height - 1) / 2
    x, y = np.meshgrid(np.arange(width) - center_x, np.arange(height) - center_y)
    scale = 1 - BEND * (x * x + y * y) / (center_x**2 + center_y**2)
    return center_x + scale * x, center_y + scale * y


def scaled(size: tuple[int, int], scale: float) -> tuple[int, int]:
    """The size of a result of `resize`."""
    return max(int(size[0] * scale + 0.5), 1), max(int(size[1] * scale + 0.5), 1)


def between_centers(matrix: list[float]) -> Reals:
    """The matrix of `warp`, by rows, and with the first pixel's center at 0 instead of 0.5."""
    to_corners = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    centered: Reals = np.linalg.inv(to_corners) @ np.reshape(matrix, (3, 3)).T @ to_corners
    return centered


def _spline(values: Reals, points: list[float]) -> Reals:
    x, y = np.reshape(points, (-1, 2)).T
    chords = np.pad(np.diff(y) / np.diff(x), 1, mode="edge")
    slopes = 2 / (1 / chords[:-1] + 1 / chords[1:])
    curved: Reals = CubicHermiteSpline(x, y, slopes)(values)
    return curved


def _levels(values: Reals, black: float, white: float, gamma: float) -> Reals:
    return np.clip((values - black) / (white - black), 0, 1) ** (1 / gamma)


# The built-ins that are a function of one sample, by name.
TONE_CURVES: dict[str, Callable[..., Reals]] = {
    "exposure": lambda values, stops: values * 2**stops,
    "contrast": lambda values, amount: 0.5 + amount * (values - 0.5),
    "gamma": lambda values, gamma: values ** (1 / gamma),
    "levels": _levels,
    "curves": _spline,
}


def tone_table(filter: str, arguments: dict[str, Any], dtype: Any) -> NDArray[Any]:
    """One of `TONE_CURVES` as a row with an entry for each value of an integer type."""
    white = np.iinfo(dtype).max
    curved = TONE_CURVES[filter](np.arange(white + 1) / white, **arguments)
    table: NDArray[Any] = np.rint(white * curved.clip(0, 1)).astype(dtype)[None]
    return table
