"""The main workloads: the steps of each, its input, and its exact result in float64."""

import json
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import correlate1d, map_coordinates
from scipy.sparse import csr_array

import formulas
from formats import Format, Pixels, noise, white_of
from formulas import Planes, Reals

CORES = len(os.sched_getaffinity(0))
PHOTO_RGBA = Format("u8", 4, "srgb")

_ROWS_IN_CACHE = 8
_FILTERS = Path(__file__).resolve().parent / "filters"

_P3_TO_SRGB = np.array(
    [[1.2249402, -0.2249402, 0], [-0.0420570, 1.0420570, 0], [-0.0196376, -0.0786360, 1.0982736]]
)


def in_strips(height: int, reach: int, work: Callable[[slice, slice, slice], object]) -> None:
    """Cuts an image into strips, and calls `work` for each on a pool of threads.

    `work` gets three slices: the strip's rows in the image, the same with a halo of `reach` rows,
    and the strip's rows counted from the top of that halo.
    """
    step = max(64, 8 * reach)

    def one(top: int) -> None:
        bottom, first = min(top + step, height), max(top - reach, 0)
        work(slice(top, bottom), slice(first, bottom + reach), slice(top - first, bottom - first))

    with ThreadPoolExecutor(CORES) as threads:
        list(threads.map(one, range(0, height, step)))


def _convolve(taps: Reals, plane: Reals) -> Reals:
    across = correlate1d(plane, taps, axis=1, mode="nearest")
    blurred: Reals = correlate1d(across, taps, axis=0, mode="nearest")
    return blurred


_soften = partial(_convolve, formulas.gaussian(formulas.SHARPEN_SIGMA))


def _reference(rgb: Planes) -> Planes:
    return formulas.expose_and_saturate(formulas.sharpen(rgb, [_soften(color) for color in rgb]))


def _reference_with_alpha(rgba: Planes) -> Planes:
    *rgb, alpha = rgba
    blurred = formulas.blur_by_alpha(rgb, alpha, _soften)
    return formulas.expose_and_saturate(formulas.sharpen(rgb, blurred))


def _guided(rgb: Planes) -> Planes:
    box_mean = partial(_convolve, formulas.box(formulas.GUIDED_RADIUS))
    return [formulas.guided(color, box_mean) for color in rgb]


def _harris(rgb: Planes) -> Planes:
    height, width = rgb[0].shape
    padded = np.pad(formulas.luminance(rgb), 1, mode="edge")
    products = formulas.gradient_products(lambda x, y: padded[1 + y :, 1 + x :][:height, :width])
    taps = formulas.gaussian(formulas.HARRIS_SIGMA)
    return [formulas.corner_response([_convolve(taps, plane) for plane in products])] * 3


def _dog(rgb: Planes) -> Planes:
    narrow, wide = map(formulas.gaussian, formulas.DOG_SIGMAS)
    return [formulas.band_pass(_convolve(narrow, color), _convolve(wide, color)) for color in rgb]


def _colors(rgb: Planes) -> Planes:
    return [formulas.grade_tones(np.maximum(c, 0)) for c in formulas.grade_linearly(rgb)]


def _wide_blur(rgb: Planes) -> Planes:
    return [_convolve(formulas.gaussian(formulas.WIDE_SIGMA), color) for color in rgb]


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


def _in_linear_light(
    formula: Callable[[Planes], Planes], reach: int, has_alpha: bool, pixels: Pixels
) -> Reals:
    """`formula` gets red, green and blue, then alpha if `has_alpha`, and returns the color."""
    is_bytes = pixels.dtype == np.uint8
    result = np.empty(pixels.shape)

    def work(rows: slice, with_halo: slice, within: slice) -> None:
        *stored, alpha = np.moveaxis(pixels[with_halo], 2, 0).astype(int if is_bytes else float)
        light = [formulas.decoding_table()[plane] for plane in stored] if is_bytes else stored
        rgb = np.dstack(formula([*light, alpha / 255] if has_alpha else light))[within]
        result[rows, :, :3] = formulas.encode(rgb) if is_bytes else rgb
        result[rows, :, 3] = alpha[within]

    in_strips(len(pixels), reach, work)
    return result


def _warp(pixels: Pixels) -> Reals:
    x, y = formulas.lens_map(pixels.shape[1], pixels.shape[0])
    result = np.empty(pixels.shape)

    def work(rows: slice, *_: slice) -> None:
        for channel, plane in enumerate(np.moveaxis(pixels, 2, 0)):
            values = map_coordinates(plane, [y[rows], x[rows]], np.float64, 1, "nearest")
            result[rows, :, channel] = values

    in_strips(len(pixels), 0, work)
    return result


def _lanczos_weights(length: int, new_length: int) -> Any:
    """A sparse matrix that shrinks one axis. Taps beyond an edge get the edge's pixel."""
    ratio = length / new_length
    centers = (np.arange(new_length)[:, None] + 0.5) * ratio - 0.5
    taps = np.floor(centers - 3 * ratio).astype(int) + np.arange(int(6 * ratio) + 2)
    lobes = (taps - centers) / ratio
    weights = np.where(abs(lobes) < 3, np.sinc(lobes) * np.sinc(lobes / 3), 0)
    weights /= weights.sum(axis=1, keepdims=True)
    places = (np.indices(taps.shape)[0].ravel(), taps.clip(0, length - 1).ravel())
    return csr_array((weights.ravel(), places), (new_length, length))


def shrunk_by_lanczos(scale: float, pixels: Pixels) -> Reals:
    """The exact result of `resize` on plain data in integers."""
    height, width, channels = pixels.shape
    across, down = map(_lanczos_weights, (width, height), formulas.scaled((width, height), scale))

    def shrunk(channel: int) -> Reals:
        plane: Reals = (across @ (down @ pixels[..., channel]).T).T
        return plane.clip(0, white_of(pixels.dtype))

    with ThreadPoolExecutor(CORES) as threads:
        return np.dstack(list(threads.map(shrunk, range(channels))))


@dataclass(frozen=True)
class Step:
    filter: str  # A built-in's name, or the path of a file.
    arguments: dict[str, Any]


def _value_of(text: str) -> Any:
    """A choice's name, a boolean, a number, or a list of numbers."""
    if text[0].isalpha():
        return {"true": True, "false": False}.get(text, text)
    numbers = json.loads(f"[{text}]")
    return numbers[0] if len(numbers) == 1 else numbers


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    steps: list[str]  # As on the command line. A histogram has none.
    # Most built-ins have no exact result. They are compared with the peers' results.
    exact: Callable[[Pixels], Reals] | None = None
    format: Format = PHOTO_RGBA
    peers_error: float = 1.0  # How far a peer may be from the exact result, in levels of 255.
    reach: int | None = None  # The halo that a peer's strip needs. None if it may read anywhere.
    has_alpha: bool = False  # Whether the input's alpha is noise. Otherwise color is opaque.
    has_peers: bool = True
    reads_anywhere: bool = False  # If so, no result can leave before all the input has come.
    second_input: str | None = None  # The parameter that takes it.
    result_channels: int | None = None  # If they are not the input's.

    @property
    def is_histogram(self) -> bool:
        return not self.steps

    def parsed_steps(self) -> list[Step]:
        steps: list[Step] = []
        for word in self.steps:
            name, _, value = word.partition("=")
            if value:
                steps[-1].arguments[name] = _value_of(value)
            else:
                steps.append(Step(word, {}))
        return steps

    def random_pixels(self, width: int, height: int, seed: int = 1) -> Pixels:
        is_opaque = bool(self.format.space) and not self.has_alpha
        return noise(self.format, (width, height), is_opaque, seed)

    def random_inputs(self, width: int, height: int) -> list[Pixels]:
        first = self.random_pixels(width, height)
        if self.second_input == "chroma":
            return [first, noise(Format("u8", 2), (width // 2, height // 2), False)]
        return [first, self.random_pixels(width, height, seed=2)] if self.second_input else [first]

    def largest_error(self, result: Pixels, exact: Reals) -> float:
        """In levels of 255. Rounding to bytes accounts for 0.5."""
        if result.shape != exact.shape:
            raise ValueError(f"the result has the shape {result.shape}, not {exact.shape}")
        errors = []

        def work(rows: slice, *_: slice) -> None:
            for top in range(rows.start, rows.stop, _ROWS_IN_CACHE):
                piece = slice(top, top + _ROWS_IN_CACHE)
                difference = result[piece] - exact[piece]
                errors.append(np.abs(difference, out=difference).max())

        in_strips(len(exact), 0, work)
        return float(np.max(errors)) * 255 / self.format.white


class ErrorMeter:
    """Measures the errors of one workload's results. Those of one library are usually identical."""

    def __init__(self, workload: Workload, exact: Reals) -> None:
        self._workload, self._exact = workload, exact
        self._last_result = np.empty(exact.shape, workload.format.dtype)
        self._last_error: float | None = None

    def _is_last(self, result: Pixels) -> bool:
        last = self._last_result
        pieces = (slice(top, top + _ROWS_IN_CACHE) for top in range(0, len(last), _ROWS_IN_CACHE))
        return result.shape == last.shape and all((result[p] == last[p]).all() for p in pieces)

    def largest_error(self, result: Pixels) -> float:
        if self._last_error is None or not self._is_last(result):
            self._last_error = self._workload.largest_error(result, self._exact)
            np.copyto(self._last_result, result)
        return self._last_error


def _color_workload(
    name: str,
    title: str,
    steps: list[str],
    formula: Callable[[Planes], Planes],
    reach: int,
    **options: Any,
) -> Workload:
    exact = partial(_in_linear_light, formula, reach, options.get("has_alpha", False))
    return Workload(name, title, steps, exact, reach=reach, **options)


def _files(*names: str) -> list[str]:
    return [str(_FILTERS / f"{name}.glsl") for name in names]


_EXPOSE_AND_SATURATE = ["exposure", "stops=0.3", "saturation", "amount=1.2"]
_SHARPEN = ["unsharp", "sigma=2", "amount=0.8", *_EXPOSE_AND_SATURATE]
_GRADE_LINEARLY = _EXPOSE_AND_SATURATE + _files("balance", "contrast", "crosstalk")
_GRADE = _GRADE_LINEARLY + _files("compress", "lift", "gamma")

REFERENCE = _color_workload("reference", "Reference pipeline, opaque", _SHARPEN, _reference, 6)
# An ordinary edit of a photograph, for the time to a first result.
EIGHT_STEPS = [
    *("rotate", "angle=3", "resize", "scale=0.5", "median", "white_balance", "temperature=5500"),
    *("curves", "points=0,0,0.25,0.2,0.75,0.8,1,1", *_EXPOSE_AND_SATURATE, "sharpen"),
]
WORKLOADS = [
    _color_workload(
        "alpha", "Reference pipeline with alpha", _SHARPEN, _reference_with_alpha, 6, has_alpha=True
    ),
    REFERENCE,
    _color_workload(
        "p3",
        "The same with a P3 profile",
        _SHARPEN,
        partial(_in_display_p3, _reference),
        6,
        format=Format("u8", 4, "p3"),
        has_peers=False,
    ),
    _color_workload(
        "guided", "Guided filter", _files("guided"), _guided, 2 * formulas.GUIDED_RADIUS
    ),
    _color_workload("harris", "Harris corners", _files("harris"), _harris, 4),
    _color_workload("dog", "Difference of Gaussians", _files("dog"), _dog, 8),
    _color_workload(
        "grade", "Five color filters on sRGB bytes", _GRADE_LINEARLY, formulas.grade_linearly, 0
    ),
    _color_workload(
        "colors", "Eight color filters", _GRADE, _colors, 0, format=Format("f32", 4, "linear")
    ),
    # Polyglaze approximates a Gaussian this wide. The peers, and the exact result, use every tap.
    _color_workload("blur", "Wide blur (ours approximate)", ["blur", "sigma=20"], _wide_blur, 60),
    _color_workload("smooth", "5x5 with a branch", _files("smooth"), _smooth, 2),
    # OpenCV and libvips round positions to a fraction of a pixel, which shows on noise.
    Workload("warp", "Warp", _files("lens"), _warp, peers_error=8.0, reads_anywhere=True),
]
