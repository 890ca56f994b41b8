"""libvips. In the main workloads it gets RGB without an alpha channel, unless alpha is noise."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pyvips

import formulas
from builtin_workloads import needs_decoding
from formats import SMALL, Format
from formulas import LUMINANCE, SHARPEN, Planes
from peers import Case, libvips_builtins
from peers.libvips_builtins import Operation
from timing import Column, Form
from workloads import CORES

Image = Any

TOLERANCES = libvips_builtins.TOLERANCES

_STEPS = 65535  # The last index of the table that encodes sRGB.

pyvips.cache_set_max(0)  # Otherwise a second run would return the first one's cached result.


@cache
def _tables() -> tuple[Image, Image]:
    decoding = formulas.decoding_table().astype(np.float32)
    encoding = np.rint(formulas.encode(np.arange(_STEPS + 1) / _STEPS)).astype(np.uint8)
    return pyvips.Image.new_from_array(decoding[None]), pyvips.Image.new_from_array(encoding[None])


def _decode(image: Image) -> Image:
    return image.maplut(_tables()[0])


def _encode(steps: Image) -> Image:
    """Takes light times `_STEPS`. Callers fold that factor into their last multiplication."""
    return steps.cast("ushort").maplut(_tables()[1]).copy(interpretation="srgb")


def _blur(light: Image, sigma: float, gain: float) -> Image:
    taps = pyvips.Image.new_from_list([list(formulas.gaussian(sigma) * gain**0.5)])
    return light.convsep(taps, precision="float")


def _grade(sharp: Image) -> Image:
    """Finishes the reference pipeline. `sharp` is the sharpened light over 1 + SHARPEN."""
    matrix = formulas.matrix_of(formulas.expose_and_saturate)[:, :3] * (1 + SHARPEN) * _STEPS
    return _encode(sharp.recomb(matrix.tolist()))


def reference(image: Image) -> Image:
    light = _decode(image)
    return _grade(light - _blur(light, formulas.SHARPEN_SIGMA, SHARPEN / (1 + SHARPEN)))


def _reference_with_alpha(image: Image) -> Image:
    light, alpha = _decode(image[:3]), image[3]
    weighted = _blur(light * alpha, formulas.SHARPEN_SIGMA, SHARPEN / (1 + SHARPEN))
    return _grade(light - weighted / _blur(alpha, formulas.SHARPEN_SIGMA, 1)).bandjoin(alpha)


def _guided(image: Image) -> Image:
    taps = pyvips.Image.new_from_list([list(formulas.box(formulas.GUIDED_RADIUS))])
    smoothed = formulas.guided(_decode(image), lambda p: p.convsep(taps, precision="float"))
    return _encode(smoothed * _STEPS)


def _harris(image: Image) -> Image:
    grey = _decode(image).recomb([list(LUMINANCE)])
    sobel = pyvips.Image.new_from_list([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]], scale=8)
    dx, dy = (grey.conv(mask, precision="float") for mask in (sobel, sobel.rot90()))
    tensor = _blur((dx * dx).bandjoin([dy * dy, dx * dy]), formulas.HARRIS_SIGMA, 1)
    level = _encode(formulas.corner_response(tensor.bandsplit()) * _STEPS)
    return level.bandjoin([level, level])


def _dog(image: Image) -> Image:
    light, gain = _decode(image), formulas.DOG_GAIN * _STEPS
    narrow, wide = (_blur(light, sigma, gain) for sigma in formulas.DOG_SIGMAS)
    return _encode(narrow - wide + 0.18 * _STEPS)


def _grade_bytes(image: Image) -> Image:
    matrix = formulas.matrix_of(formulas.grade_linearly) * _STEPS
    return _encode(_decode(image).recomb(matrix[:, :3].tolist()) + matrix[:, 3].tolist())


def _colors(image: Image) -> Image:
    matrix = formulas.matrix_of(formulas.grade_linearly)
    light = image.recomb(matrix[:, :3].tolist()) + matrix[:, 3].tolist()
    # x + |x| is 2 max(x, 0). The quotient is 0.02 + 0.98 x / (1 + x), in terms of that.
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
    named = {
        "reference": reference,
        "alpha": _reference_with_alpha,
        "guided": _guided,
        "harris": _harris,
        "dog": _dog,
        "grade": _grade_bytes,
        "colors": _colors,
        "blur": _wide_blur,
        "smooth": _smooth,
    }
    return named[workload]


def _form_of(function: Callable[[Image], Image], case: Case) -> Form:
    pixels, bands = case.pixels, 4 if case.workload.has_alpha else 3
    source = pyvips.Image.new_from_array(np.ascontiguousarray(pixels[..., :bands]))
    width, height = function(source).width, function(source).height
    out = np.zeros((height, width, bands), pixels.dtype)
    opaque = np.full((height, width, 4 - bands), pixels[0, 0, 3])

    def run() -> None:
        target = pyvips.Image.new_from_memory(out.data, width, height, bands, source.format)
        function(source).write(target)

    return Form(Column.HOST_TO_HOST, "RGBA"[:bands], run, lambda: np.dstack([out, opaque]))


def forms(case: Case) -> Iterator[Form]:
    pyvips.concurrency_set(CORES)
    yield _form_of(_function_for(case.workload.name, *case.size), case)


def _in_linear_light(operation: Operation, *images: Image) -> Image:
    return _encode(operation(*map(_decode, images)) * _STEPS)


def _builtin_form(name: str, operation: Operation, threads: int, case: Case) -> Form:
    sources = [libvips_builtins.wrapped(pixels) for pixels in case.inputs]
    example = operation(*sources)
    dtype = np.uint32 if case.workload.is_histogram else case.pixels.dtype
    out = np.zeros((example.height, example.width, example.bands), dtype)

    def run() -> None:
        operation(*sources).write(libvips_builtins.wrapped(out))

    return Form(Column.HOST_TO_HOST, f"{name}, {threads=}", run, out.view)


def builtin_forms(case: Case) -> Iterator[Form]:
    format, decodes = case.workload.format, needs_decoding(case.workload)
    operations = libvips_builtins.operations(
        case, Format("f32", format.channels) if decodes else format
    )
    if decodes:
        operations = {name: partial(_in_linear_light, one) for name, one in operations.items()}
    for threads in case.thread_counts(SMALL):
        for name, operation in operations.items():
            pyvips.concurrency_set(threads)
            yield _builtin_form(name, operation, threads, case)
