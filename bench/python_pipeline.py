#!/usr/bin/env python3
"""Times what a call of a prepared pipeline costs the host from Python.

It does what pipeline_bench does in C++, which also gives the time of a raw launch.
"""

import argparse
import statistics
import time

import numpy as np

import polyglaze as pg

EDGE = 8
RUNS = 50
ROUNDS = 201
SIGMAS = (1.9, 2.0)


def reference(sigma: float | pg.Variable) -> pg.Pipeline:
    return pg.Pipeline().unsharp(sigma=sigma).exposure(stops=0.3).saturation(amount=1.2)


def microseconds_per_call(
    prepared: pg.PreparedPipeline, sources: list[pg.Image], waits: bool
) -> float:
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for run in range(RUNS):
            result = prepared.to_device(sources[run % 2], sigma=SIGMAS[run % 2])
            if waits:
                result.wait()
        times.append(time.perf_counter() - start)
        result.wait()
    return 1e6 * statistics.median(times) / RUNS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    device = parser.parse_args().device
    arrays = np.random.default_rng(0).integers(0, 256, (2, EDGE, EDGE, 4), np.uint8)
    upload = pg.Pipeline().prepare(arrays[0], devices=device)
    sources = [upload.to_device(array) for array in arrays]
    prepared = reference(pg.Variable("sigma", 2)).prepare(sources[0], devices=device)

    print(pg.Device.find(device))
    for name, waits in (("queued", False), ("with a wait", True)):
        print(
            f"reference pipeline, {name}: {microseconds_per_call(prepared, sources, waits):.1f} us"
        )
    expected = reference(SIGMAS[0])(arrays[0], devices=device)
    if not np.array_equal(prepared(sources[0], sigma=SIGMAS[0]), expected):
        raise ValueError("the result is wrong")


if __name__ == "__main__":
    main()
