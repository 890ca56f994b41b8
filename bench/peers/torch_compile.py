"""PyTorch under torch.compile."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cupy
import numpy as np
import torch
from torch.nn import functional

import formulas
from formats import Pixels
from formulas import SRGB_KNEE, Planes
from peers import Case
from peers.cuda_forms import Array, Launch, forms_of
from timing import Form

Tensor = Any

# An RGBA8 pixel is one int32, so that the generated kernels load and store whole words.
_ALPHA_BITS = -(1 << 24)
# Each height of strip is compiled anew, which takes seconds, so there is only one.
_STRIP_COUNTS = (1, 8)
_NARROW_TAPS = len(formulas.gaussian(formulas.DOG_SIGMAS[0]))


def _padded(planes: Tensor, radius: int) -> Tensor:
    return functional.pad(planes[None], (radius,) * 4, mode="replicate")[0]


def _blur_by_convolution(planes: Tensor, taps: Tensor) -> Tensor:
    padded = _padded(planes, len(taps) // 2)[None]
    across = functional.conv2d(padded, taps.view(1, 1, 1, -1).repeat(3, 1, 1, 1), groups=3)
    return functional.conv2d(across, taps.view(1, 1, -1, 1).repeat(3, 1, 1, 1), groups=3)[0]


def _blur_by_slices(planes: Tensor, taps: Tensor) -> Tensor:
    _, height, width = planes.shape
    padded = _padded(planes, len(taps) // 2)
    across: Tensor = sum([taps[i] * padded[:, :, i : i + width] for i in range(len(taps))])
    return sum([taps[i] * across[:, i : i + height] for i in range(len(taps))])


def _reference(light: Tensor, taps: Tensor) -> Planes:
    sharp = formulas.sharpen(light.unbind(), _blur_by_slices(light, taps).unbind())
    return formulas.expose_and_saturate(sharp)


def _guided(light: Tensor, taps: Tensor) -> Tensor:
    return formulas.guided(light, lambda planes: _blur_by_slices(planes, taps))


def _harris(light: Tensor, taps: Tensor) -> Planes:
    _, height, width = light.shape
    grey = formulas.luminance(_padded(light, 1).unbind())
    products = formulas.gradient_products(lambda x, y: grey[1 + y :, 1 + x :][:height, :width])
    return [formulas.corner_response(_blur_by_slices(torch.stack(products), taps).unbind())] * 3


def _dog(light: Tensor, taps: Tensor) -> Tensor:
    """`taps` has the narrow Gaussian's, and then the wide one's."""
    narrow, wide = taps[:_NARROW_TAPS], taps[_NARROW_TAPS:]
    return formulas.band_pass(_blur_by_slices(light, narrow), _blur_by_slices(light, wide))


def _grade(light: Tensor, _taps: Tensor) -> Planes:
    return formulas.grade_linearly(light.unbind())


def _smooth(light: Tensor, _taps: Tensor) -> Planes:
    _, height, width = light.shape
    planes = _padded(light, 2).unbind()

    def shifted(x: int, y: int) -> Planes:
        rgb = [plane[2 + y : 2 + y + height, 2 + x : 2 + x + width] for plane in planes]
        return [*rgb, formulas.luminance(rgb)]

    return formulas.smooth(shifted, torch.relu)


def _levels(words: Tensor) -> Tensor:
    shifts = 8 * torch.arange(3, dtype=torch.int32, device=words.device).view(3, 1, 1)
    return (words[None] >> shifts) & 255


def _packed(levels: Planes) -> Tensor:
    red, green, blue = [(level + 0.5).to(torch.int32) for level in levels]
    return red | (green << 8) | (blue << 16) | _ALPHA_BITS


def _encode(light: Tensor) -> Tensor:
    clamped = light.clamp(0, 1)
    curved = 1.055 * torch.exp2(torch.log2(clamped) * (1 / 2.4)) - 0.055
    return 255 * torch.where(clamped <= SRGB_KNEE, 12.92 * clamped, curved)


def _in_linear_light(
    formula: Callable[[Tensor, Tensor], Planes], table: Tensor, taps: Tensor, source: Tensor
) -> Tensor:
    rgb = formula(table[_levels(source).long()], taps)
    return _packed([_encode(rgb[channel]) for channel in range(3)])


def _reference_with_alpha(table: Tensor, taps: Tensor, source: Tensor) -> Tensor:
    light, alpha = table[_levels(source).long()], ((source[None] >> 24) & 255).float()
    (blurred,) = formulas.blur_by_alpha([light], alpha, lambda p: _blur_by_slices(p, taps))
    rgb = formulas.expose_and_saturate(formulas.sharpen(light.unbind(), blurred.unbind()))
    return _packed([_encode(color) for color in rgb]) & (source | ~_ALPHA_BITS)


def _colors(source: Tensor) -> Tensor:
    *rgb, alpha = source.unbind(2)
    graded = [formulas.grade_tones(torch.relu(c)) for c in formulas.grade_linearly(rgb)]
    return torch.stack([*graded, alpha], 2)


def _warp(grid: Tensor, source: Tensor) -> Tensor:
    planes = _levels(source).float()[None]
    return _packed(functional.grid_sample(planes, grid, align_corners=True)[0].unbind())


def _function_for(workload: str, pixels: Pixels) -> Callable[[Tensor], Tensor]:
    on_device = partial(torch.tensor, dtype=torch.float32, device="cuda")
    if workload == "colors":
        return _colors
    if workload == "warp":
        height, width, _ = pixels.shape
        x, y = formulas.lens_map(width, height)
        axes = [on_device(2 * x / (width - 1) - 1), on_device(2 * y / (height - 1) - 1)]
        return partial(_warp, torch.stack(axes, 2)[None])
    table = on_device(formulas.decoding_table())
    taps = formulas.gaussian(formulas.SHARPEN_SIGMA)
    if workload == "alpha":
        return partial(_reference_with_alpha, table, on_device(taps))
    formula, taps = {
        "reference": (_reference, taps),
        "guided": (_guided, formulas.box(formulas.GUIDED_RADIUS)),
        "harris": (_harris, formulas.gaussian(formulas.HARRIS_SIGMA)),
        "dog": (_dog, np.concatenate([*map(formulas.gaussian, formulas.DOG_SIGMAS)])),
        "grade": (_grade, taps),
        "blur": (_blur_by_convolution, formulas.gaussian(formulas.WIDE_SIGMA)),
        "smooth": (_smooth, taps),
    }[workload]
    return partial(_in_linear_light, formula, table, on_device(taps))


def _tensor(array: Array) -> Tensor:
    pixels = array.view(cupy.int32)[..., 0] if array.dtype == cupy.uint8 else array
    return torch.as_tensor(pixels, device="cuda")


def forms(case: Case) -> Iterator[Form]:
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False  # Ten bits of mantissa are too few near black.
    torch.compiler.reset()
    function = _function_for(case.workload.name, case.pixels)
    compiled = torch.compile(lambda a, b: b.copy_(function(a)), fullgraph=True, dynamic=False)

    def bind(source: Array, result: Array) -> Launch:
        return partial(compiled, _tensor(source), _tensor(result))

    return forms_of("compiled", bind, case, _STRIP_COUNTS)
