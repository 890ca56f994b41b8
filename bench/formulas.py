"""The workloads' arithmetic, for any library whose images have operators."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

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

# Where the sRGB curve's straight foot ends, in linear light.
SRGB_KNEE = 0.0031308


def gaussian(sigma: float) -> Reals:
    radius = math.ceil(3 * sigma)
    weights: Reals = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    weights /= weights.sum()
    return weights


def decoding_table() -> Reals:
    """The linear light of each of the 256 sRGB levels."""
    stored = np.arange(256, dtype=np.float64) / 255
    return np.where(stored <= 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)


def encode(linear: Reals) -> Reals:
    """In levels from 0 to 255, not rounded."""
    clamped = np.clip(linear, 0, 1)
    curved = 1.055 * clamped ** (1 / 2.4) - 0.055
    return 255 * np.where(clamped <= SRGB_KNEE, 12.92 * clamped, curved)


def luminance(rgb: Planes) -> Plane:
    return LUMINANCE[0] * rgb[0] + LUMINANCE[1] * rgb[1] + LUMINANCE[2] * rgb[2]


def expose_and_saturate(rgb: Planes) -> Planes:
    grey = luminance(rgb)
    return [GAIN * (grey + SATURATION * (color - grey)) for color in rgb]


def grade_linearly(rgb: Planes) -> Planes:
    """The first five of the eight color filters."""
    rgb = [gain * color for gain, color in zip(BALANCE, expose_and_saturate(rgb), strict=True)]
    rgb = [0.18 + 1.1 * (color - 0.18) for color in rgb]
    return [0.9 * rgb[channel] + 0.1 * rgb[(channel + 1) % 3] for channel in range(3)]


def grade_tones(light: Plane) -> Plane:
    """The other three, for light that is not negative."""
    return (0.02 + 0.98 * light / (1 + light)) ** 0.8


def matrix_of(affine: Callable[[Planes], Planes]) -> Reals:
    """Three rows of four: the factors, then the offset."""
    columns: Reals = np.array(affine(list(np.eye(3, 4))))
    columns[:, :3] -= columns[:, 3:]
    return columns


def smooth(shifted: Callable[[int, int], Planes], positive: Callable[[Plane], Plane]) -> Planes:
    """`shifted(x, y)` gives red, green, blue and luminance at that offset."""
    center = shifted(0, 0)[3]
    sums: Planes = [0, 0, 0]
    total: Plane = 0
    for y in range(-2, 3):
        for x in range(-2, 3):
            *colors, brightness = shifted(x, y)
            weight = positive(TOLERANCE - abs(brightness - center))
            sums = [so_far + weight * c for so_far, c in zip(sums, colors, strict=True)]
            total = total + weight
    return [so_far / total for so_far in sums]


def lens_map(width: int, height: int) -> tuple[Reals, Reals]:
    """Where each pixel comes from: x and y."""
    center_x, center_y = (width - 1) / 2, (height - 1) / 2
    x, y = np.meshgrid(np.arange(width) - center_x, np.arange(height) - center_y)
    scale = 1 - BEND * (x * x + y * y) / (center_x**2 + center_y**2)
    return center_x + scale * x, center_y + scale * y
