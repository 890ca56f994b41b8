"""OpenCV's own operations for the built-in filters, on a `Mat` or a `UMat`."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

import builtin_workloads as built
from formulas import Reals
from peers.opencv_steps import Image, decode, encode

# An operation takes the source, and an earlier result to overwrite, or None.
Operation = Callable[[Image, Image], Any]


def _resize(width: int, height: int, scale: float, method: int) -> Operation:
    size = (built.scaled(width, scale), built.scaled(height, scale))
    return lambda source, out: cv2.resize(source, size, out, interpolation=method)


def _warp(width: int, height: int, matrix: Reals) -> Operation:
    to_corners = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    centered = np.linalg.inv(to_corners) @ matrix @ to_corners
    is_affine = not matrix[2, :2].any()
    warp, rows = (cv2.warpAffine, centered[:2]) if is_affine else (cv2.warpPerspective, centered)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    border = (cv2.BORDER_CONSTANT, built.BLACK)
    return lambda source, out: warp(source, rows, (width, height), out, flags, *border)


def _bilateral(source: Image, out: Image) -> Image:
    edge, color_sigma = 2 * built.BILATERAL_RADIUS + 1, 255 * built.BILATERAL_COLOR_SIGMA
    return cv2.bilateralFilter(
        source, edge, color_sigma, built.BILATERAL_SIGMA, out, cv2.BORDER_REPLICATE
    )


def _histogram_of_planes(source: Image, _out: Image) -> list[Image]:
    """Splits the image first: `calcHist` has an OpenCL kernel only for a single channel."""
    return [cv2.calcHist([plane], [0], None, [256], [0, 256]) for plane in cv2.split(source)]


def _histogram(source: Image, _out: Image) -> list[Image]:
    return [cv2.calcHist([source], [channel], None, [256], [0, 256]) for channel in range(4)]


def operations(workload: str, width: int, height: int) -> dict[str, Operation]:
    """Returns a workload's forms by their names. OpenCV has no Lanczos that antialiases."""
    area = _resize(width, height, built.SHRINK, cv2.INTER_AREA)
    by_workload: dict[str, dict[str, Operation]] = {
        "area": {"resize": area},
        "light": {"LUT, resize, pow": lambda source, _: encode(area(decode(source), None))},
        "lanczos": {},
        "linear": {"resize": _resize(width, height, built.ENLARGE, cv2.INTER_LINEAR)},
        "median3": {"medianBlur": lambda source, out: cv2.medianBlur(source, 3, out)},
        "median5": {"medianBlur": lambda source, out: cv2.medianBlur(source, 5, out)},
        "bilateral": {"bilateralFilter": _bilateral},
        "affine": {"warpAffine": _warp(width, height, built.ROTATION)},
        "perspective": {"warpPerspective": _warp(width, height, built.PERSPECTIVE)},
        "histogram": {"split, calcHist": _histogram_of_planes, "calcHist": _histogram},
    }
    return by_workload[workload]


def on_host(result: Any) -> Any:
    """Downloads an image, or a list of histograms, which become the rows of one array."""
    if isinstance(result, list):
        return np.array([on_host(counts).ravel() for counts in result])
    return result.get() if isinstance(result, cv2.UMat) else result
