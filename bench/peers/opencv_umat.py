"""OpenCV's UMat, which runs on OpenCL."""

import os
from collections.abc import Iterator

import cv2

from formulas import Plane
from peers import Case, WrongDeviceError, opencv_builtins, opencv_steps, require_device
from peers.opencv_builtins import Operation, on_host
from peers.opencv_steps import Image
from timing import Column, Form

TOLERANCES = opencv_builtins.TOLERANCES


def _use_opencl_on(device: str) -> None:
    os.environ["OPENCV_OPENCL_DEVICE"] = f"::{device}"
    # Without a pool, every temporary image costs an allocation.
    os.environ["OPENCV_OPENCL_BUFFERPOOL_LIMIT"] = "32768MB"
    cv2.ocl.setUseOpenCL(True)
    if not cv2.ocl.useOpenCL():
        raise WrongDeviceError(f"OpenCV cannot use OpenCL on {device}")
    require_device(cv2.ocl.Device_getDefault().name(), device)


def forms(case: Case) -> Iterator[Form]:
    _use_opencl_on(case.device)
    workload, pixels, (width, height) = case.workload.name, case.pixels, case.size
    maps = [*map(cv2.UMat, opencv_steps.lens_maps(width, height))] if workload == "warp" else []
    resident = result = cv2.UMat(pixels)
    downloaded = pixels

    def crop(plane: Plane, x: int, y: int) -> Plane:
        return cv2.UMat(plane, (2 + y, 2 + y + height), (2 + x, 2 + x + width))

    def process(source: Image) -> Image:
        if workload == "warp":
            return cv2.remap(source, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return opencv_steps.process(workload, source, crop)

    def on_device() -> None:
        nonlocal result
        result = process(resident)
        cv2.ocl.finish()

    def host_to_host() -> None:
        # The Python binding offers neither pinned memory nor a download into a given array.
        nonlocal downloaded
        downloaded = process(cv2.UMat(pixels)).get()

    yield Form(Column.ON_DEVICE, "planes", on_device, lambda: result.get())
    yield Form(Column.HOST_TO_HOST, "planes", host_to_host, lambda: downloaded)


def _forms_of(name: str, operation: Operation, case: Case) -> Iterator[Form]:
    pixels = case.pixels
    resident = cv2.UMat(pixels)
    result = operation(resident, None)
    downloaded = pixels

    def on_device() -> None:
        nonlocal result
        result = operation(resident, result)
        cv2.ocl.finish()

    def host_to_host() -> None:
        nonlocal downloaded
        downloaded = on_host(operation(cv2.UMat(pixels), result), case)

    yield Form(Column.ON_DEVICE, name, on_device, lambda: on_host(result, case))
    yield Form(Column.HOST_TO_HOST, name, host_to_host, lambda: downloaded)


def builtin_forms(case: Case) -> Iterator[Form]:
    _use_opencl_on(case.device)
    if case.step.filter == "median" and case.step.arguments["radius"] > 2:
        return  # OpenCV would download the image, and compute that on the CPU.
    for name, operation in opencv_builtins.operations(case).items():
        yield from _forms_of(name, operation, case)
