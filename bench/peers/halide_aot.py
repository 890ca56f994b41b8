"""Halide, through the libraries that compile_halide.py has compiled ahead of time."""

import ctypes
import importlib
import os
import sys
from collections.abc import Callable, Iterator
from ctypes import c_int32, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from peers import Case
from timing import Column, Form

Array = Any  # Of NumPy or CuPy.

# The schedules have tiles of a fixed size, and vectors that must divide a row.
_SMALLEST_EDGE = 512
_SMALLEST_EDGE_OF_SMALL = 224  # For the schedules whose names start with `small`.
_WIDTH_MULTIPLE = 8
_UINT, _FLOAT = 1, 2  # Of halide_type_code_t.


class _Dimension(ctypes.Structure):
    """halide_dimension_t"""

    _fields_ = (("min", c_int32), ("extent", c_int32), ("stride", c_int32), ("flags", c_uint32))


class _Buffer(ctypes.Structure):
    """halide_buffer_t"""

    _fields_ = (
        ("device", c_uint64),
        ("device_interface", c_void_p),
        ("host", c_void_p),
        ("flags", c_uint64),
        ("type_code", c_uint8),
        ("type_bits", c_uint8),
        ("type_lanes", c_uint16),
        ("dimensions", c_int32),
        ("dim", ctypes.POINTER(_Dimension)),
        ("padding", c_void_p),
    )


def _buffer(image: Array, **memory: int) -> _Buffer:
    """Describes an RGBA8 image as 32-bit words, and a float image as channels, columns and rows."""
    height, width, _ = image.shape
    is_float = image.dtype == np.float32
    axes = [(4, 1), (width, 4), (height, 4 * width)] if is_float else [(width, 1), (height, width)]
    dim = (_Dimension * len(axes))(*(_Dimension(0, extent, stride) for extent, stride in axes))
    code = _FLOAT if is_float else _UINT
    return _Buffer(
        type_code=code, type_bits=32, type_lanes=1, dimensions=len(axes), dim=dim, **memory
    )


class PipelineError(Exception):
    """A compiled pipeline returned an error."""


def _print_error(_user_context: int, message: bytes) -> None:
    print(f"  Halide: {message.decode().strip()}", file=sys.stderr)


_ERROR_HANDLER = ctypes.CFUNCTYPE(None, c_void_p, ctypes.c_char_p)(_print_error)


@cache
def _runtime(folder: Path) -> ctypes.CDLL:
    runtime = ctypes.CDLL(str(folder / "runtime.so"), ctypes.RTLD_GLOBAL)
    runtime.halide_set_error_handler(_ERROR_HANDLER)  # The default handler aborts the process.
    return runtime


def _bind(
    library: Path, describe: Callable[[Array], _Buffer], source: Array, result: Array
) -> Callable[[], None]:
    pipeline = ctypes.CDLL(str(library)).pipeline
    # The arrays stay in the closure, because the buffers hold only their addresses.
    arguments = [(ctypes.byref(describe(array)), array) for array in (source, result)]

    def launch() -> None:
        if status := pipeline(arguments[0][0], arguments[1][0]):
            raise PipelineError(f"{library.name} failed with {status}")

    return launch


def bind_on_cpu(library: Path, source: Array, result: Array) -> Callable[[], None]:
    _runtime(library.parent)
    return _bind(library, lambda image: _buffer(image, host=image.ctypes.data), source, result)


def bind_on_cuda(library: Path, source: Array, result: Array) -> Callable[[], None]:
    runtime = _runtime(library.parent)
    context = importlib.import_module("cupy").cuda.driver.ctxGetCurrent()
    c_void_p.in_dll(runtime, "bench_cuda_context").value = context
    # By default Halide allocates its intermediate images anew in every call.
    runtime.halide_reuse_device_allocations(None, True)
    # The library's first launch reads this limit. The default, 64, is slower for most schedules.
    os.environ["HL_CUDA_JIT_MAX_REGISTERS"] = "255" if library.name.startswith("blur.") else "128"
    runtime.halide_cuda_device_interface.restype = c_void_p
    interface = runtime.halide_cuda_device_interface()

    def describe(image: Array) -> _Buffer:
        return _buffer(image, device=image.data.ptr, device_interface=interface)

    return _bind(library, describe, source, result)


def _forms_of(library: Path, schedule: str, case: Case) -> Iterator[Form]:
    if case.is_cpu:
        result = np.zeros_like(case.pixels)
        run = bind_on_cpu(library, case.pixels, result)
        yield Form(Column.HOST_TO_HOST, schedule, run, result.view)
    else:
        cuda_forms = importlib.import_module("peers.cuda_forms")
        yield from cuda_forms.forms_of(schedule, partial(bind_on_cuda, library), case)


def forms(case: Case) -> Iterator[Form]:
    width, height = case.size
    folder = case.halide_libraries / ("cpu" if case.is_cpu else "cuda")
    for library in sorted(folder.glob(f"{case.workload.name}.*.so")):
        schedule = library.suffixes[0][1:]
        smallest = _SMALLEST_EDGE_OF_SMALL if schedule.startswith("small") else _SMALLEST_EDGE
        if min(width, height) < smallest or width % _WIDTH_MULTIPLE:
            print(f"  Halide's schedule {schedule} does not fit {width}x{height}", file=sys.stderr)
            continue
        library_forms = _forms_of(library, schedule, case)
        first = next(library_forms)
        try:
            first.run()
        except PipelineError:
            if schedule == "tuned":
                raise
            continue  # Some autoschedulers make kernels that exceed the device's limits.
        yield first
        yield from library_forms
