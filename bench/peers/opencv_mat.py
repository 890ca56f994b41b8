"""OpenCV on the CPU. Few of its operations use threads, so we run it on strips, on every core."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np

from formulas import Plane
from peers import Case, opencv_builtins, opencv_steps
from peers.opencv_builtins import Operation, on_host
from timing import Column, Form
from workloads import Pixels, in_strips


def _crop(plane: Plane, x: int, y: int) -> Plane:
    height, width = plane.shape
    return plane[2 + y : height - 2 + y, 2 + x : width - 2 + x]


def forms(case: Case) -> Iterator[Form]:
    workload, pixels, (width, height) = case.workload.name, case.pixels, case.size
    out = np.zeros_like(pixels)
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


def _form_of(name: str, operation: Operation, pixels: Pixels) -> Form:
    result = operation(pixels, None)

    def run() -> None:
        nonlocal result
        result = operation(pixels, result)

    return Form(Column.HOST_TO_HOST, name, run, lambda: on_host(result))


def _form_in_strips(name: str, operation: Operation, reach: int, pixels: Pixels) -> Form:
    out = np.zeros_like(pixels)

    def strip(rows: slice, with_halo: slice, within: slice) -> None:
        out[rows] = operation(pixels[with_halo], None)[within]

    run = partial(in_strips, len(pixels), reach, strip)
    return Form(Column.HOST_TO_HOST, f"{name} in strips", run, out.copy)


def builtin_forms(case: Case) -> Iterator[Form]:
    workload, pixels = case.workload.name, case.pixels
    for name, operation in opencv_builtins.operations(workload, *case.size).items():
        yield _form_of(name, operation, pixels)
        if workload.startswith("median"):
            yield _form_in_strips(name, operation, 2, pixels)
