"""Measures a lower bound for any filter: the time to read its input and to write its result."""

import importlib
import importlib.util
from functools import partial

import numpy as np

from formats import Pixels
from timing import GPU_SECONDS, Column, median_seconds
from workloads import Workload, in_strips

_TIMED_SECONDS = 0.1


def on_cpu(pixels: Pixels) -> dict[Column, float]:
    copy = np.empty_like(pixels)

    def work(rows: slice, _with_halo: slice, _within: slice) -> None:
        copy[rows] = pixels[rows]

    ways = (partial(np.copyto, copy, pixels), partial(in_strips, len(pixels), 0, work))
    return {Column.HOST_TO_HOST: min(median_seconds(way, _TIMED_SECONDS) for way in ways)}


def _with_cupy(read: int, written: int, is_serial: bool) -> dict[Column, float]:
    cupy, cupyx = (importlib.import_module(name) for name in ("cupy", "cupyx"))
    there, back = (cupy.empty(max(read, written), np.uint8) for _ in range(2))
    host_in, host_out = (cupyx.empty_pinned(count, np.uint8) for count in (read, written))
    up = cupy.cuda.Stream(non_blocking=True)
    down = up if is_serial else cupy.cuda.Stream(non_blocking=True)
    device = cupy.cuda.Device()

    def on_device() -> None:
        back.data.copy_from_device_async(there.data, (read + written) // 2)
        device.synchronize()

    def both_ways() -> None:
        there.data.copy_from_host_async(host_in.ctypes.data, read, up)
        back.data.copy_to_host_async(host_out.ctypes.data, written, down)
        device.synchronize()

    transfers = median_seconds(both_ways, GPU_SECONDS)
    return {
        Column.ON_DEVICE: median_seconds(on_device, GPU_SECONDS),
        Column.HOST_TO_HOST: transfers,
        Column.PINNED: transfers,
    }


def on_gpu(workload: Workload, pixels: Pixels, result: Pixels) -> dict[Column, float]:
    """The two transfers overlap, unless the workload may read its input anywhere."""
    if not importlib.util.find_spec("cupy"):
        return {}
    return _with_cupy(pixels.nbytes, result.nbytes, workload.reads_anywhere)
