#!/usr/bin/env python3
"""Times the reference pipeline through the Python package, to show what NumPy and Dask add."""

import argparse
from collections.abc import Callable

import dask.array as da
import numpy as np

import polyglaze as pg
from formats import Pixels
from timing import median_seconds
from workloads import REFERENCE

CHUNK_EDGE = 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    selection = parser.parse_args().device
    photo, small = REFERENCE.random_pixels(6000, 4000), REFERENCE.random_pixels(16, 16)
    assert REFERENCE.exact
    out, exact = np.empty_like(photo), REFERENCE.exact(photo)
    pipeline = pg.Pipeline().unsharp(sigma=2, amount=0.8).exposure(stops=0.3).saturation(amount=1.2)
    chunked = da.from_array(photo, (CHUNK_EDGE, CHUNK_EDGE, 4))

    def through_dask() -> Pixels:
        da.store(pipeline(chunked, devices=selection), out, lock=False)
        return out

    forms: dict[str, Callable[[], Pixels]] = {
        "24 MP, into an array": lambda: pipeline(pg.Image(photo)).render(out, devices=selection),
        "24 MP, into a new array": lambda: pipeline(photo, devices=selection),
        f"24 MP, as Dask's chunks of {CHUNK_EDGE} a side": through_dask,
        "16x16": lambda: pipeline(small, devices=selection),
    }
    print(pg.Device.find(selection))
    for name, run in forms.items():
        out[...] = 0
        result = run()
        expected = exact if result.shape == photo.shape else REFERENCE.exact(small)
        if REFERENCE.largest_error(result, expected) > 1:
            raise ValueError(f"{name}: the result is wrong")
        print(f"{name}: {1000 * median_seconds(run):.3g} ms")


if __name__ == "__main__":
    main()
