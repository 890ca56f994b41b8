#!/usr/bin/env python3
"""Times `unsharp` on a 1080p CUDA tensor from Python, with the wait for the result.

It needs PyTorch. With CuPy, it times that library's arrays too.
"""

import importlib.util
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

import polyglaze as pg

SIZE = (1080, 1920)
WARM_UP_RUNS = 500
RUNS = 2001


def microseconds(run: Callable[[], object], wait: Callable[[], object]) -> tuple[float, float]:
    """The median times until the call returns, and until the device has finished."""
    queued, finished = [], []
    for _ in range(WARM_UP_RUNS + RUNS):
        start = time.perf_counter()
        run()
        queued.append(time.perf_counter() - start)
        wait()
        finished.append(time.perf_counter() - start)
    return 1e6 * statistics.median(queued[-RUNS:]), 1e6 * statistics.median(finished[-RUNS:])


def time_forms(library: Any, pixels: Any, wait: Callable[[], object]) -> None:
    source = library.from_dlpack(torch.from_numpy(pixels).cuda())
    out = library.empty_like(source)
    prepared = pg.Pipeline().unsharp(sigma=2, amount=0.8).prepare(source)
    forms: dict[str, Callable[[], Any]] = {
        "render(out=)": lambda: pg.Image(source).unsharp(sigma=2, amount=0.8).render(out=out),
        "to_device": lambda: library.from_dlpack(
            pg.Image(source).unsharp(sigma=2, amount=0.8).to_device(dtype=np.uint8)
        ),
        "prepared": lambda: prepared(source, out=out),
    }
    expected = pg.Image(pixels).unsharp(sigma=2, amount=0.8).render(devices="cuda")
    for name, run in forms.items():
        queued, finished = microseconds(run, wait)
        out[...] = 0
        if not np.array_equal(torch.from_dlpack(run()).cpu().numpy(), expected):
            raise ValueError(f"the result of {name} is wrong")
        print(
            f"{library.__name__}, {pixels.shape[2]} channels, {name}: "
            f"{finished:.0f} us with the wait, {queued:.0f} us to queue"
        )


def main() -> None:
    print(pg.Device.find("cuda"))
    for channels in (3, 4):
        pixels = np.random.default_rng(0).integers(0, 256, (*SIZE, channels), np.uint8)
        time_forms(torch, pixels, torch.cuda.current_stream().synchronize)
        if importlib.util.find_spec("cupy"):
            import cupy

            time_forms(cupy, pixels, cupy.cuda.get_current_stream().synchronize)


if __name__ == "__main__":
    main()
