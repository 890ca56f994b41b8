"""The ways to get pixels to and from a function on CuPy's arrays."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cupy
import cupyx
import numpy as np

from peers import require_device
from timing import Column, Form
from workloads import Pixels

Array = Any
Work = Callable[[Array, Array], object]  # From a source to a result, both on the device.

_COPY_THREADS = 8


def _copy_in_parallel(threads: ThreadPoolExecutor, to: Pixels, source: Pixels) -> None:
    strips = (np.array_split(image, _COPY_THREADS) for image in (to, source))
    list(threads.map(np.copyto, *strips))


def forms_of(name: str, work: Work, pixels: Pixels, device: str) -> Iterator[Form]:
    require_device(cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(), device)
    source, result = cupy.asarray(pixels), cupy.zeros(pixels.shape, pixels.dtype)
    pinned_in, pinned_out = cupyx.zeros_like_pinned(pixels), cupyx.zeros_like_pinned(pixels)
    out = np.zeros_like(pixels)

    def on_device() -> None:
        work(source, result)
        cupy.cuda.Device().synchronize()

    def pinned() -> None:
        source.set(pinned_in)
        work(source, result)
        result.get(out=pinned_out)

    yield Form(Column.ON_DEVICE, name, on_device, result.get)
    with ThreadPoolExecutor(_COPY_THREADS) as threads:

        def staged() -> None:
            _copy_in_parallel(threads, pinned_in, pixels)
            pinned()
            _copy_in_parallel(threads, out, pinned_out)

        yield Form(Column.HOST_TO_HOST, f"{name}, staged", staged, out.copy)
    pinned_out.fill(0)
    yield Form(Column.PINNED, name, pinned, pinned_out.copy)
