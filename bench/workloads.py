"""What is timed: each workload's steps, its input, and its result in float64."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter, map_coordinates

import formulas
from formulas import Planes, Reals

Pixels = NDArray[Any]  # Height x width x channels, of bytes or floats.

_FILTERS = Path(__file__).resolve().parent / "filters"

_P3_TO_SRGB = np.array(
    [[1.2249402, -0.2249402, 0], [-0.0420570, 1.0420570, 0], [-0.0196376, -0.0786360, 1.0982736]]
)


def in_strips(height: int, reach: int, work: Callable[[slice, slice, slice], object]) -> None:
    """Calls `work(rows, rows with their halo, rows within those)` on every core."""
    step = max(64, 8 * reach)

    def one(top: int) -> None:
        bottom, first = min(top + step, height), max(top - reach, 0)
        work(slice(top, bottom), slice(first, bottom + reach), slice(top - first, bottom - first))

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(one, range(0, height, step)))


def _blur(plane: Reals, sigma: float) -> Reals:
    blurred: Reals = gaussian_filter(plane, sigma, mode="nearest", truncate=3)
    return blurred


def _reference(rgb: Planes) -> Planes:
    sharp = [c + formulas.SHARPEN * (c - _blur(c, formulas.SHARPEN_SIGMA)) for c in rgb]
    return formulas.expose_and_saturate(sharp)


def _colors(rgb: Planes) -> Planes:
    return [formulas.grade_tones(np.maximum(c, 0)) for c in formulas.grade_linearly(rgb)]


def _wide_blur(rgb: Planes) -> Planes:
    return [_blur(color, formulas.WIDE_SIGMA) for color in rgb]


def _smooth(rgb: Planes) -> Planes:
    height, width = rgb[0].shape
    padded = [np.pad(plane, 2, mode="edge") for plane in [*rgb, formulas.luminance(rgb)]]
    return formulas.smooth(
        lambda x, y: [p[2 + y : 2 + y + height, 2 + x : 2 + x + width] for p in padded],
        lambda weight: np.maximum(weight, 0),
    )


def _in_display_p3(formula: Callable[[Planes], Planes], rgb: Planes) -> Planes:
    in_srgb = np.tensordot(_P3_TO_SRGB, np.array(rgb), 1)
    return list(np.tensordot(np.linalg.inv(_P3_TO_SRGB), np.array(formula(list(in_srgb))), 1))


def _in_linear_light(reach: int, formula: Callable[[Planes], Planes]) -> Callable[[Pixels], Reals]:
    def exact(pixels: Pixels) -> Reals:
        is_bytes = pixels.dtype == np.uint8
        result = pixels.astype(np.float64)

        def work(rows: slice, with_halo: slice, within: slice) -> None:
            stored = np.moveaxis(pixels[with_halo, :, :3], 2, 0)
            light = formulas.decoding_table()[stored] if is_bytes else stored.astype(np.float64)
            rgb = np.dstack(formula(list(light)))[within]
            result[rows, :, :3] = formulas.encode(rgb) if is_bytes else rgb

        in_strips(len(pixels), reach, work)
        return result

    return exact


def _warp(pixels: Pixels) -> Reals:
    x, y = formulas.lens_map(pixels.shape[1], pixels.shape[0])
    planes = np.moveaxis(pixels, 2, 0)
    return np.dstack([map_coordinates(p, [y, x], np.float64, 1, "nearest") for p in planes])


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    steps: list[str]  # As on the command line.
    exact: Callable[[Pixels], Reals]
    format: str = "rgba8"  # As polyglaze_bench names it.
    peers_error: float = 1.0  # In levels of 255.
    is_histogram: bool = False
    has_peers: bool = True

    @property
    def is_float(self) -> bool:
        return self.format.endswith("32f")

    def random_pixels(self, width: int, height: int) -> Pixels:
        """Opaque noise. With random alpha, the peers would have to weight color by it too."""
        pixels = np.random.default_rng(1).integers(0, 256, (height, width, 4), dtype=np.uint8)
        pixels[..., 3] = 255
        if self.format.endswith("rgb8"):
            return np.ascontiguousarray(pixels[..., :3])
        return pixels / np.float32(255) if self.is_float else pixels

    def largest_error(self, result: Pixels, exact: Reals) -> float:
        """In levels of 255. Rounding to bytes accounts for 0.5."""
        return float(np.abs(result - exact).max()) * (255 if self.is_float else 1)


def _own(*names: str) -> list[str]:
    return [str(_FILTERS / f"{name}.glsl") for name in names]


_EXPOSE_AND_SATURATE = ["exposure", "stops=0.3", "saturation", "amount=1.2"]
_GRADE = _own("balance", "contrast", "crosstalk", "compress", "lift", "gamma")

REFERENCE = Workload(
    "reference",
    "Reference pipeline",
    ["unsharp", "sigma=2", "amount=0.8", *_EXPOSE_AND_SATURATE],
    _in_linear_light(6, _reference),
)
WORKLOADS = [
    REFERENCE,
    Workload(
        "p3",
        "The same with a P3 profile",
        REFERENCE.steps,
        _in_linear_light(6, partial(_in_display_p3, _reference)),
        format="p3-rgba8",
        has_peers=False,
    ),
    Workload(
        "colors",
        "Eight color filters",
        _EXPOSE_AND_SATURATE + _GRADE,
        _in_linear_light(0, _colors),
        format="rgba32f",
    ),
    Workload("blur", "Blur of sigma 20", ["blur", "sigma=20"], _in_linear_light(60, _wide_blur)),
    Workload("smooth", "5x5 with a branch", _own("smooth"), _in_linear_light(2, _smooth)),
    # OpenCV and libvips round positions to a fraction of a pixel, which shows on noise.
    Workload("warp", "Warp", _own("lens"), _warp, peers_error=8.0),
]
