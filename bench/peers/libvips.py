"""libvips, on RGB: it is spared the alpha channel."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pyvips

import formulas
from formulas import LUMINANCE, SHARPEN, Planes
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


def _colours(image: Image) -> Image:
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
    named = {"reference": reference, "colours": _colours, "blur": _wide_blur, "smooth": _smooth}
    return named[workload]


def forms(workload: str, pixels: Pixels, _device: str) -> Iterator[Form]:
    height, width, _ = pixels.shape
    function = _function_for(workload, width, height)
    source = pyvips.Image.new_from_array(np.ascontiguousarray(pixels[..., :3]))
    out = np.zeros((height, width, 3), pixels.dtype)

    def run() -> None:
        target = pyvips.Image.new_from_memory(out.data, width, height, 3, source.format)
        function(source).write(target)

    yield Form(Column.HOST_TO_HOST, "RGB", run, lambda: np.dstack([out, pixels[..., 3]]))
