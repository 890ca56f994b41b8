"""The workloads in OpenCV's operations, on planes that are all `Mat`s or all `UMat`s.

`cv2.transform` and 16-bit tables have no OpenCL kernels, so color steps use plain arithmetic.
"""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

import formulas
from formulas import GAIN, LUMINANCE, SATURATION, SHARPEN, SRGB_KNEE, TOLERANCE, Plane, Planes

Image = Any
# Takes a plane that is padded by 2 pixels, and returns its unpadded part, shifted by x and y.
Crop = Callable[[Plane, int, int], Plane]

_TABLE = formulas.decoding_table().astype(np.float32).reshape(1, 256)
_LEVELS = np.arange(256, dtype=np.float32).reshape(1, 256)


def decode(stored: Plane) -> Plane:
    return cv2.LUT(stored, _TABLE)


def encode(light: Plane) -> Plane:
    """The sRGB curve, as the minimum of its linear segment and its power law above the knee."""
    linear = cv2.addWeighted(light, 12.92 * 255, light, 0, 0, dtype=cv2.CV_8U)
    power = cv2.pow(cv2.max(light, (SRGB_KNEE,) * 4), 1 / 2.4)
    return cv2.min(linear, cv2.convertScaleAbs(power, alpha=1.055 * 255, beta=-0.055 * 255))


def _blur(plane: Plane, sigma: float) -> Plane:
    taps = formulas.gaussian(sigma).astype(np.float32)
    return cv2.sepFilter2D(plane, -1, taps, taps, borderType=cv2.BORDER_REPLICATE)


def _mix(rgb: Planes, factors: Any, offset: float = 0) -> Plane:
    two = cv2.addWeighted(rgb[0], factors[0], rgb[1], factors[1], offset)
    return cv2.scaleAdd(rgb[2], factors[2], two)


def _blur_by_alpha(rgb: Planes, stored_alpha: Plane) -> Planes:
    alpha = cv2.LUT(stored_alpha, _LEVELS)
    coverage = _blur(alpha, formulas.SHARPEN_SIGMA)
    weighted = [_blur(cv2.multiply(color, alpha), formulas.SHARPEN_SIGMA) for color in rgb]
    return [cv2.divide(plane, coverage) for plane in weighted]


def _sharpen_and_grade(rgb: Planes, soft: Planes) -> Planes:
    own, other = (1 + SHARPEN) * GAIN, -SHARPEN * GAIN
    sharp = [cv2.addWeighted(a, own, b, other, 0) for a, b in zip(rgb, soft, strict=True)]
    grey = _mix(sharp, LUMINANCE)
    return [cv2.addWeighted(color, SATURATION, grey, 1 - SATURATION, 0) for color in sharp]


def _guided(light: Plane) -> Plane:
    def box_mean(plane: Plane) -> Plane:
        edge = 2 * formulas.GUIDED_RADIUS + 1
        return cv2.blur(plane, (edge, edge), borderType=cv2.BORDER_REPLICATE)

    mean, epsilon = box_mean(light), formulas.GUIDED_EPSILON
    mean_square = box_mean(cv2.multiply(light, light))
    variance_plus_epsilon = cv2.addWeighted(mean_square, 1, cv2.multiply(mean, mean), -1, epsilon)
    one_minus_slope = cv2.divide(epsilon, variance_plus_epsilon)
    mean_offset = box_mean(cv2.multiply(mean, one_minus_slope))
    removed = cv2.multiply(box_mean(one_minus_slope), light)
    return cv2.add(cv2.subtract(light, removed), mean_offset)


def _tones(plane: Plane) -> Plane:
    """Takes 1 + x, and computes 0.02 + 0.98 x / (1 + x) as 1 - 0.98 / (1 + x)."""
    one = (1.0,) * 4
    return cv2.pow(cv2.subtract(one, cv2.divide(0.98, cv2.max(plane, one))), 0.8)


def _smooth(rgb: Planes, crop: Crop) -> Planes:
    grey = _mix(rgb, LUMINANCE)
    padded = [cv2.copyMakeBorder(p, 2, 2, 2, 2, cv2.BORDER_REPLICATE) for p in [*rgb, grey]]
    total, *sums = (cv2.subtract(grey, grey) for _ in range(4))
    for y in range(-2, 3):
        for x in range(-2, 3):
            *colors, other = (crop(plane, x, y) for plane in padded)
            difference = cv2.min(cv2.absdiff(other, grey), (TOLERANCE,) * 4)
            weight = cv2.subtract((TOLERANCE,) * 4, difference)
            cv2.accumulate(weight, total)
            for color, so_far in zip(colors, sums, strict=True):
                cv2.accumulateProduct(color, weight, so_far)
    return [cv2.divide(so_far, total) for so_far in sums]


def _harris(rgb: Planes) -> Plane:
    grey, edge = _mix(rgb, LUMINANCE), cv2.BORDER_REPLICATE
    dx, dy = (
        cv2.Sobel(grey, -1, *order, scale=0.125, borderType=edge) for order in ((1, 0), (0, 1))
    )
    products = (cv2.multiply(a, b) for a, b in ((dx, dx), (dy, dy), (dx, dy)))
    xx, yy, xy = (_blur(product, formulas.HARRIS_SIGMA) for product in products)
    trace, gain = cv2.add(xx, yy), formulas.HARRIS_GAIN
    terms = [cv2.multiply(a, b) for a, b in ((xx, yy), (xy, xy), (trace, trace))]
    return _mix(terms, (gain, -gain, -gain * formulas.HARRIS_SENSITIVITY))


def _band_pass(light: Plane) -> Plane:
    narrow, wide = (_blur(light, sigma) for sigma in formulas.DOG_SIGMAS)
    return cv2.addWeighted(narrow, formulas.DOG_GAIN, wide, -formulas.DOG_GAIN, 0.18)


def process(workload: str, source: Image, crop: Crop) -> Image:
    *stored, alpha = cv2.split(source)
    if workload == "colors":
        matrix = formulas.matrix_of(formulas.grade_linearly)
        return cv2.merge([*(_tones(_mix(stored, row, row[3] + 1)) for row in matrix), alpha])
    rgb: Planes = [decode(plane) for plane in stored]
    if workload == "harris":
        return cv2.merge([*[encode(_harris(rgb))] * 3, alpha])
    if workload == "dog":
        rgb = [_band_pass(color) for color in rgb]
    elif workload == "grade":
        rgb = [_mix(rgb, row, row[3]) for row in formulas.matrix_of(formulas.grade_linearly)]
    elif workload == "blur":
        rgb = [_blur(color, formulas.WIDE_SIGMA) for color in rgb]
    elif workload == "reference":
        rgb = _sharpen_and_grade(rgb, [_blur(color, formulas.SHARPEN_SIGMA) for color in rgb])
    elif workload == "alpha":
        rgb = _sharpen_and_grade(rgb, _blur_by_alpha(rgb, alpha))
    elif workload == "guided":
        rgb = [_guided(color) for color in rgb]
    else:
        rgb = _smooth(rgb, crop)
    return cv2.merge([*map(encode, rgb), alpha])


def lens_maps(width: int, height: int) -> list[Image]:
    return [axis.astype(np.float32) for axis in formulas.lens_map(width, height)]
