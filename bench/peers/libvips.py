"""libvips, on RGB: it is spared the alpha channel."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pyvips

import builtin_workloads as built
import formulas
from formulas import LUMINANCE, SHARPEN, Planes, Reals
from timing import Column, Form
from workloads import Pixels

Image = Any

_STEPS = 65535  # Of the table that encodes.

pyvips.cache_set_max(0)  # Else a second run would find the first one's result.


@cache
def _tables() -> tuple[Image, Image]:
    decoding = formulas.decoding_table().astype(np.float32)
    encoding = np.rint(formulas.encode(np.arange(_STEPS + 1) / _STEPS)).astype(np.uint8)
    return pyvips.Image.new_from_array(decoding[None]), pyvips.Image.new_from_array(encoding[None])


def _decode(image: Image) -> Image:
    return image.maplut(_tables()[0])


def _encode(steps: Image) -> Image:
    """From light times `_STEPS`, which callers fold into their last factor."""
    return steps.cast("ushort").maplut(_tables()[1]).copy(interpretation="srgb")


def _blur(light: Image, sigma: float, gain: float) -> Image:
    taps = pyvips.Image.new_from_list([list(formulas.gaussian(sigma) * gain**0.5)])
    return light.convsep(taps, precision="float")


def reference(image: Image) -> Image:
    light = _decode(image)
    sharp = light - _blur(light, formulas.SHARPEN_SIGMA, SHARPEN / (1 + SHARPEN))
    matrix = formulas.matrix_of(formulas.expose_and_saturate)[:, :3] * (1 + SHARPEN) * _STEPS
    return _encode(sharp.recomb(matrix.tolist()))


def _colors(image: Image) -> Image:
    matrix = formulas.matrix_of(formulas.grade_linearly)
    light = image.recomb(matrix[:, :3].tolist()) + matrix[:, 3].tolist()
    # Twice the light that is positive, and 0.02 + 0.98 x / (1 + x) as one quotient.
    twice = light + abs(light)
    return ((twice + 0.04) / (twice + 2)) ** 0.8


def _wide_blur(image: Image) -> Image:
    return _encode(_blur(_decode(image), formulas.WIDE_SIGMA, _STEPS))


def _smooth(image: Image) -> Image:
    light = _decode(image)
    both = light.bandjoin(light.recomb([list(LUMINANCE)]))
    padded = both.embed(2, 2, image.width + 4, image.height + 4, extend="copy").copy_memory()
    planes = padded.bandsplit()

    def shifted(x: int, y: int) -> Planes:
        return [plane.crop(2 + x, 2 + y, image.width, image.height) for plane in planes]

    red, *rest = formulas.smooth(shifted, lambda weight: weight + abs(weight))
    return _encode(red.bandjoin(rest) * _STEPS)


def _warp(index: Image, image: Image) -> Image:
    return image.mapim(index)


def _function_for(workload: str, width: int, height: int) -> Callable[[Image], Image]:
    if workload == "warp":
        index = np.dstack(formulas.lens_map(width, height)).astype(np.float32)
        return partial(_warp, pyvips.Image.new_from_array(index))
    named = {"reference": reference, "colors": _colors, "blur": _wide_blur, "smooth": _smooth}
    return named[workload]


def _form_of(function: Callable[[Image], Image], pixels: Pixels) -> Form:
    source = pyvips.Image.new_from_array(np.ascontiguousarray(pixels[..., :3]))
    width, height = function(source).width, function(source).height
    out = np.zeros((height, width, 3), pixels.dtype)
    alpha = np.full((height, width), pixels[0, 0, 3])

    def run() -> None:
        target = pyvips.Image.new_from_memory(out.data, width, height, 3, source.format)
        function(source).write(target)

    return Form(Column.HOST_TO_HOST, "RGB", run, lambda: np.dstack([out, alpha]))


def forms(workload: str, pixels: Pixels, _device: str) -> Iterator[Form]:
    height, width, _ = pixels.shape
    yield _form_of(_function_for(workload, width, height), pixels)


def _affine(matrix: Reals, image: Image) -> Image:
    """It takes the way forward, with the first pixel's center at 0."""
    forward = np.linalg.inv(matrix[:2, :2])
    idx, idy = 0.5 - (matrix @ [0.5, 0.5, 1])[:2]
    area = [0, 0, image.width, image.height]
    return image.affine(forward.ravel().tolist(), idx=idx, idy=idy, oarea=area)


def _builtin_for(workload: str, width: int, height: int) -> Callable[[Image], Image] | None:
    """It has no bilateral filter, and averages areas only by whole factors."""
    if workload == "perspective":
        x, y = built.sources_under(built.PERSPECTIVE, width, range(height))
        index = np.dstack([x, y]).astype(np.float32)
        return partial(_warp, pyvips.Image.new_from_array(index))
    functions: dict[str, Callable[[Image], Image]] = {
        "lanczos": lambda image: image.reduce(1 / built.SHRINK, 1 / built.SHRINK),
        "median3": lambda image: image.rank(3, 3, 4),
        # For bytes, libvips 8.14 gets this one wrong.
        "median5": lambda image: image.cast("ushort").rank(5, 5, 12).cast("uchar"),
        "affine": partial(_affine, built.TURN),
    }
    return functions.get(workload)


def builtin_forms(workload: str, pixels: Pixels, _device: str) -> Iterator[Form]:
    height, width, _ = pixels.shape
    if workload == "histogram":
        whole = pyvips.Image.new_from_array(pixels)
        yield Form(
            Column.HOST_TO_HOST,
            "hist_find",
            whole.hist_find,
            lambda: whole.hist_find().numpy()[0].T,
        )
    elif function := _builtin_for(workload, width, height):
        yield _form_of(function, pixels)
