"""OpenCV on the CPU. Few of its operations use threads, so we also spread it over the cores."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

from builtin_workloads import needs_decoding
from formats import FULL_HD
from formulas import Plane
from peers import Case, opencv_builtins, opencv_steps
from peers.opencv_builtins import Operation, on_host
from timing import Column, Form
from workloads import CORES, in_strips

TOLERANCES = opencv_builtins.TOLERANCES

_THREADS = ThreadPoolExecutor(CORES)


def _crop(plane: Plane, x: int, y: int) -> Plane:
    height, width = plane.shape
    return plane[2 + y : height - 2 + y, 2 + x : width - 2 + x]


def forms(case: Case) -> Iterator[Form]:
    workload, pixels, (width, height) = case.workload.name, case.pixels, case.size
    out = np.zeros_like(pixels)
    cv2.setNumThreads(CORES)
    if workload == "warp":
        floats = opencv_steps.lens_maps(width, height)
        for name, maps in (("float", floats), ("fixed", cv2.convertMaps(*floats, cv2.CV_16SC2))):

            def remap(maps: list[opencv_steps.Image] = maps) -> None:
                cv2.remap(pixels, *maps, cv2.INTER_LINEAR, out, cv2.BORDER_REPLICATE)

            yield Form(Column.HOST_TO_HOST, f"remap, {name} maps", remap, out.copy)
        return

    def strip(rows: slice, with_halo: slice, within: slice) -> None:
        out[rows] = opencv_steps.process(workload, pixels[with_halo], _crop)[within]

    reach = case.workload.reach or 0
    yield Form(Column.HOST_TO_HOST, "strips", lambda: in_strips(height, reach, strip), out.copy)


def _on_whole_image(name: str, operation: Operation, case: Case) -> Form:
    result, bound = None, partial(operation, *case.inputs)

    def run() -> None:
        nonlocal result
        result = bound(result)

    return Form(Column.HOST_TO_HOST, name, run, lambda: on_host(result, case))


def _in_bands(name: str, operation: Operation, reach: int, case: Case) -> Form:
    """Each core writes one band in place. The rows beside each seam are then computed again."""
    example = operation(*(pixels[:1] for pixels in case.inputs), None)
    out = np.zeros((len(case.pixels), *example.shape[1:]), example.dtype)
    edges = [len(out) * index // CORES for index in range(CORES + 1)]
    first, *others = (
        partial(operation, *(array[top:bottom] for array in (*case.inputs, out)))
        for top, bottom in pairwise(edges)
    )

    def run() -> None:
        futures = [_THREADS.submit(band) for band in others]
        first()
        for future in futures:
            future.result()
        for seam in edges[1:-1] if reach else ():
            around = (pixels[seam - 2 * reach : seam + 2 * reach] for pixels in case.inputs)
            out[seam - reach : seam + reach] = operation(*around, None)[reach:-reach]

    return Form(Column.HOST_TO_HOST, name, run, lambda: on_host(out, case))


def builtin_forms(case: Case) -> Iterator[Form]:
    reach = case.workload.reach
    for name, operation in opencv_builtins.operations(case).items():
        for threads in case.thread_counts(FULL_HD):
            cv2.setNumThreads(threads)
            yield _on_whole_image(f"{name}, {threads=}", operation, case)
        has_bands = CORES > 1 and not needs_decoding(case.workload)
        if has_bands and reach is not None and 2 * reach * CORES <= len(case.pixels):
            cv2.setNumThreads(1)
            yield _in_bands(f"{name}, in bands", operation, reach, case)
