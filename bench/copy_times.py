"""Measures a lower bound for any filter: the time to read an image and write one of its size."""

import importlib
import importlib.util
from functools import partial

import numpy as np

from formats import Pixels
from timing import Column, median_seconds
from workloads import in_strips

_TIMED_SECONDS = 0.1


def _on_cpu(pixels: Pixels) -> dict[Column, float]:
    copy = np.empty_like(pixels)

    def work(rows: slice, _with_halo: slice, _within: slice) -> None:
        copy[rows] = pixels[rows]

    ways = (partial(np.copyto, copy, pixels), partial(in_strips, len(pixels), 0, work))
    return {Column.HOST_TO_HOST: min(median_seconds(way, _TIMED_SECONDS) for way in ways)}


def _with_cupy(pixels: Pixels) -> dict[Column, float]:
    cupy, cupyx = (importlib.import_module(name) for name in ("cupy", "cupyx"))
    there, back = cupy.asarray(pixels), cupy.asarray(pixels)
    host_in, host_out = cupyx.zeros_like_pinned(pixels), cupyx.zeros_like_pinned(pixels)
    up, down = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
    copies = 10

    def on_device() -> None:
        for _ in range(copies):
            back.data.copy_from_device_async(there.data, there.nbytes)
        cupy.cuda.Device().synchronize()

    def both_ways() -> None:
        there.data.copy_from_host_async(host_in.ctypes.data, there.nbytes, up)
        back.data.copy_to_host_async(host_out.ctypes.data, back.nbytes, down)
        cupy.cuda.Device().synchronize()

    transfers = median_seconds(both_ways, _TIMED_SECONDS)
    return {
        Column.ON_DEVICE: median_seconds(on_device, _TIMED_SECONDS) / copies,
        Column.HOST_TO_HOST: transfers,
        Column.PINNED: transfers,
    }


def measure(pixels: Pixels, is_cpu: bool) -> dict[Column, float]:
    if is_cpu:
        return _on_cpu(pixels)
    return _with_cupy(pixels) if importlib.util.find_spec("cupy") else {}
