"""PyTorch under torch.compile, with the blur written in two ways."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.nn import functional

import pipeline
from peers import require_device
from pipeline import GAIN, LUMINANCE, RADIUS, SATURATION, SHARPEN, SRGB_KNEE, Pixels
from timing import Column, Form

Tensor = Any
Blur = Callable[[Tensor, Tensor], Tensor]

# A pixel is one int32, so that the generated kernels load and store whole words.
_ALPHA_BITS = -(1 << 24)


def _blur_by_convolution(planes: Tensor, taps: Tensor) -> Tensor:
    padded = functional.pad(planes[None], (RADIUS,) * 4, mode="replicate")
    across = functional.conv2d(padded, taps.view(1, 1, 1, -1).repeat(3, 1, 1, 1), groups=3)
    return functional.conv2d(across, taps.view(1, 1, -1, 1).repeat(3, 1, 1, 1), groups=3)[0]


def _blur_by_slices(planes: Tensor, taps: Tensor) -> Tensor:
    _, height, width = planes.shape
    padded = functional.pad(planes[None], (RADIUS,) * 4, mode="replicate")[0]
    offsets = range(2 * RADIUS + 1)
    across: Tensor = sum([taps[i] * padded[:, :, i : i + width] for i in offsets])
    return sum([taps[i] * across[:, i : i + height] for i in offsets])


def _encode(linear: Tensor) -> Tensor:
    clamped = linear.clamp(0, 1)
    curved = 1.055 * torch.exp2(torch.log2(clamped) * (1 / 2.4)) - 0.055
    stored = torch.where(clamped <= SRGB_KNEE, 12.92 * clamped, curved)
    return (255 * stored + 0.5).to(torch.int32)


def _process(source: Tensor, out: Tensor, table: Tensor, taps: Tensor, blur: Blur) -> None:
    shifts = 8 * torch.arange(3, dtype=torch.int32, device=source.device).view(3, 1, 1)
    linear = table[((source[None] >> shifts) & 255).long()]
    colours = ((linear + SHARPEN * (linear - blur(linear, taps))) * GAIN).unbind()
    grey = LUMINANCE[0] * colours[0] + LUMINANCE[1] * colours[1] + LUMINANCE[2] * colours[2]
    red, green, blue = [_encode(grey + SATURATION * (colour - grey)) for colour in colours]
    out.copy_(red | (green << 8) | (blue << 16) | (source & _ALPHA_BITS))


def _packed(pixels: Pixels) -> Tensor:
    """A tensor over the same memory."""
    return torch.from_numpy(pixels.view(np.int32).reshape(pixels.shape[:2]))


def _forms_of(name: str, blur: Blur, pixels: Pixels) -> Iterator[Form]:
    compiled = torch.compile(_process, fullgraph=True, dynamic=False)
    table = torch.tensor(pipeline.decoding_table(), dtype=torch.float32, device="cuda")
    taps = torch.tensor(pipeline.gaussian(), dtype=torch.float32, device="cuda")
    result = np.zeros_like(pixels)
    host_source, host_out = _packed(pixels), _packed(result)
    source = host_source.cuda()
    out = torch.zeros_like(source)
    staging = host_source.pin_memory()

    def on_device() -> None:
        compiled(source, out, table, taps, blur)
        torch.cuda.synchronize()

    def download() -> Pixels:
        host_out.copy_(out)
        return result

    def plain() -> None:
        source.copy_(host_source)
        compiled(source, out, table, taps, blur)
        host_out.copy_(out)

    def staged() -> None:
        source.copy_(staging.copy_(host_source), non_blocking=True)
        compiled(source, out, table, taps, blur)
        host_out.copy_(staging.copy_(out))

    yield Form(Column.ON_DEVICE, name, on_device, download)
    for copies, run in (("plain copies", plain), ("pinned staging", staged)):
        result.fill(0)
        yield Form(Column.HOST_TO_HOST, f"{name}, {copies}", run, result.copy)


def forms(pixels: Pixels, device: str) -> Iterator[Form]:
    require_device(torch.cuda.get_device_name() if torch.cuda.is_available() else "a CPU", device)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False  # Ten bits of mantissa are too few near black.
    yield from _forms_of("slices", _blur_by_slices, pixels)
    yield from _forms_of("convolution", _blur_by_convolution, pixels)
