"""Built-in filters that OpenCV or libvips has as one operation, with their results in float64.

Most run on plain data, because the peers' operations work on stored values, not in linear light.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.sparse import csr_array

import formulas
from formulas import Reals
from workloads import Pixels, Workload, in_strips

SHRINK = 0.4
ENLARGE = 1.5
BILATERAL_RADIUS, BILATERAL_SIGMA, BILATERAL_COLOR_SIGMA = 4, 2.0, 0.2

# These map a position in the result to one in the input. The first pixel's center is at 0.5.
ROTATION = np.array([[0.96875, -0.1875, 300], [0.1875, 0.96875, -400], [0, 0, 1]])
PERSPECTIVE = np.array([[1.125, 0.125, -100], [0.0625, 1.25, -50], [2**-16, 2**-15, 1]])

# The color beyond the edges. OpenCV has OpenCL kernels only for warps with a constant border.
BLACK = (0, 0, 0, 255)


def scaled(length: int, scale: float) -> int:
    return max(round(length * scale), 1)


def _area(offsets: Reals, ratio: float) -> Reals:
    overlap: Reals = np.minimum(offsets + 0.5, ratio / 2) - np.maximum(offsets - 0.5, -ratio / 2)
    return np.maximum(overlap, 0)


def _linear(offsets: Reals, ratio: float) -> Reals:
    return np.maximum(1 - np.abs(offsets) / max(ratio, 1), 0)


def _lanczos(offsets: Reals, ratio: float) -> Reals:
    x = offsets / max(ratio, 1)
    return np.where(np.abs(x) < 3, np.sinc(x) * np.sinc(x / 3), 0)


def _resize(scale: float, kernel: Callable[[Reals, float], Reals], pixels: Pixels) -> Reals:
    def matrix(length: int) -> csr_array:
        count = scaled(length, scale)
        centers = (np.arange(count)[:, None] + 0.5) * length / count
        reach = int(3 * max(length / count, 1)) + 2
        taps = centers.astype(int) + np.arange(-reach, reach + 1)
        weights = kernel(taps + 0.5 - centers, length / count)
        weights /= weights.sum(axis=1, keepdims=True)
        places = (np.indices(taps.shape)[0].ravel(), taps.clip(0, length - 1).ravel())
        return csr_array((weights.ravel(), places), (count, length))

    down, across = matrix(pixels.shape[0]), matrix(pixels.shape[1])
    resized = np.dstack([(across @ (down @ plane).T).T for plane in np.moveaxis(pixels, 2, 0)])
    return resized.clip(0, 255)


def _resize_light(pixels: Pixels) -> Reals:
    light = _resize(SHRINK, _area, formulas.decoding_table()[pixels])
    return formulas.encode(light)


def _in_windows(radius: int, combine: Callable[[Pixels], Reals], pixels: Pixels) -> Reals:
    """`combine` reduces an array of windows, indexed by row, column, channel, window y and x."""
    padded = np.pad(pixels, [(radius, radius), (radius, radius), (0, 0)], mode="edge")
    edge = 2 * radius + 1
    windows = np.lib.stride_tricks.sliding_window_view(padded, (edge, edge, 1))[..., 0]
    result = np.zeros(pixels.shape)
    in_strips(len(pixels), 0, lambda rows, *_: np.copyto(result[rows], combine(windows[rows])))
    return result


def _median(windows: Pixels) -> Reals:
    ordered = np.sort(windows.reshape(*windows.shape[:3], -1), kind="stable")
    return ordered[..., ordered.shape[-1] // 2].astype(np.float64)


def _bilateral(windows: Pixels) -> Reals:
    radius = BILATERAL_RADIUS
    by_difference = np.exp(-0.5 * (np.arange(3 * 255 + 1) / 255 / BILATERAL_COLOR_SIGMA) ** 2)
    center = windows[..., radius, radius].astype(np.int16)
    total, sums = np.zeros((*center.shape[:2], 1)), np.zeros(center.shape)
    for y, x in np.ndindex(windows.shape[3:]):
        if (squared := (x - radius) ** 2 + (y - radius) ** 2) <= radius**2:
            other = windows[..., y, x]
            difference = np.abs(other - center) @ np.ones((3, 1), np.int16)
            weight = by_difference[difference] * np.exp(-0.5 * squared / BILATERAL_SIGMA**2)
            total += weight
            sums += weight * other
    return sums / total


def sources_under(matrix: Reals, width: int, rows: range) -> list[Reals]:
    """The x and y that each pixel comes from, with the first pixel's center at 0."""
    x, y = np.meshgrid(np.arange(width) + 0.5, np.array(rows) + 0.5)
    across, down, depth = (a * x + b * y + c for a, b, c in matrix)
    return [across / depth - 0.5, down / depth - 0.5]


def _warp(matrix: Reals, pixels: Pixels) -> Reals:
    height, width, channels = pixels.shape
    result = np.zeros(pixels.shape)

    def work(rows: slice, *_: slice) -> None:
        x, y = sources_under(matrix, width, range(height)[rows])
        for c in range(channels):
            result[rows, :, c] = map_coordinates(
                pixels[..., c], [y, x], np.float64, 1, "grid-constant", BLACK[c]
            )

    in_strips(height, 0, work)
    return result


def _histogram(pixels: Pixels) -> Reals:
    planes = np.moveaxis(pixels, 2, 0)
    return np.array([np.bincount(plane.ravel(), minlength=256) for plane in planes], np.float64)


def _resizing(
    name: str, title: str, scale: float, kernel: Callable[[Reals, float], Reals]
) -> Workload:
    steps = ["resize", f"scale={scale}", f"method={name}"]
    # libvips rounds positions to 1/64 of a pixel, and the image between its two passes to bytes.
    return Workload(name, title, steps, partial(_resize, scale, kernel), "raw-rgba8", 12.0)


def _median_of(radius: int) -> Workload:
    edge = 2 * radius + 1
    steps = ["median", f"radius={radius}"]
    exact = partial(_in_windows, radius, _median)
    return Workload(f"median{edge}", f"Median of {edge}x{edge}", steps, exact)


def _warping(name: str, title: str, matrix: Reals) -> Workload:
    steps = ["warp", "background=0,0,0,1", "matrix=" + ",".join(map(str, matrix.T.ravel()))]
    # OpenCV and libvips round positions to a fraction of a pixel, which shows on noise.
    return Workload(name, title, steps, partial(_warp, matrix), "raw-rgba8", 8.0)


BUILTIN_WORKLOADS = [
    _resizing("area", "Resize to 40%, area", SHRINK, _area),
    Workload(
        "light",
        "The same in linear light",
        ["resize", f"scale={SHRINK}", "method=area"],
        _resize_light,
    ),
    _resizing("lanczos", "Resize to 40%, Lanczos", SHRINK, _lanczos),
    _resizing("linear", "Resize to 150%, linear", ENLARGE, _linear),
    _median_of(1),
    _median_of(2),
    Workload(
        "bilateral",
        "Bilateral, radius 4",
        ["bilateral", f"sigma={BILATERAL_SIGMA}", f"color_sigma={BILATERAL_COLOR_SIGMA}"],
        partial(_in_windows, BILATERAL_RADIUS, _bilateral),
        "rgb8",
    ),
    _warping("affine", "Affine warp", ROTATION),
    _warping("perspective", "Perspective warp", PERSPECTIVE),
    Workload("histogram", "Histogram", [], _histogram, is_histogram=True),
]
