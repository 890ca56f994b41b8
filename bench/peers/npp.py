"""NVIDIA's NPP, for what it has operations for: separable filters, remapping, windows and flips.

Each of NPP's color operations would take a pass of its own, so the steps before and after its
filters are the fused kernels of cupy_kernels.py.
"""

import ctypes
import ctypes.util
from collections.abc import Callable, Iterator
from ctypes import c_int, c_size_t, c_uint, c_void_p
from functools import cache, partial

import cupy
import numpy as np

import formulas
from formats import Tolerance
from peers import Case
from peers.cuda_forms import Array, Launch, forms_of
from peers.cupy_kernels import BLURRING, bind_around_blur
from timing import Form

TOLERANCES = {"box": Tolerance(2)}  # It truncates after each axis.

_BUILTIN_STRIP_COUNTS = (4,)
_REPLICATE = 2
_LINEAR = 2


class _Pair(ctypes.Structure):
    _fields_ = (("x", c_int), ("y", c_int))


class _Rect(ctypes.Structure):
    _fields_ = (("corner", _Pair), ("size", _Pair))


class _StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", c_void_p),
        ("device", c_int),
        ("multiprocessors", c_int),
        ("threads_per_multiprocessor", c_int),
        ("threads_per_block", c_int),
        ("shared_memory_per_block", c_size_t),
        ("major", c_int),
        ("minor", c_int),
        ("stream_flags", c_uint),
        ("reserved", c_int),
    )


@cache
def _context() -> _StreamContext:
    properties = cupy.cuda.runtime.getDeviceProperties(0)
    names = ["multiProcessorCount", "maxThreadsPerMultiProcessor", "maxThreadsPerBlock"]
    names += ["sharedMemPerBlock", "major", "minor"]
    return _StreamContext(None, 0, *(properties[name] for name in names))


@cache
def _library(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(ctypes.util.find_library(name) or f"lib{name}.so")


def _call(library: str, function: str, *arguments: object) -> None:
    status = getattr(_library(library), f"{function}_Ctx")(*arguments, _context())
    if status < 0:
        raise RuntimeError(f"{function} failed with {status}")


def _rows(image: Array) -> tuple[c_void_p, int]:
    return c_void_p(image.data.ptr), image.strides[0]


def _blur(plane: Array, taps: Array, scratch: Array) -> None:
    size = _Pair(plane.shape[1], plane.shape[0])
    kernel = (c_void_p(taps.data.ptr), len(taps), len(taps) // 2, _REPLICATE)
    for axis, source, result in (("Row", plane, scratch), ("Column", scratch, plane)):
        images = (*_rows(source), size, _Pair(0, 0), *_rows(result), size)
        _call("nppif", f"nppiFilter{axis}Border_32f_C1R", *images, *kernel)


def _bind_remap(x: Array, y: Array, source: Array, result: Array) -> Launch:
    size = _Pair(source.shape[1], source.shape[0])

    def launch() -> None:
        first, step = _rows(source)
        images = (first, size, step, _Rect(_Pair(0, 0), size), *_rows(x), *_rows(y), *_rows(result))
        _call("nppig", "nppiRemap_8u_C4R", *images, size, _LINEAR)

    return launch


def forms(case: Case) -> Iterator[Form]:
    name = case.workload.name
    if name == "warp":
        x, y = (cupy.asarray(axis, np.float32) for axis in formulas.lens_map(*case.size))
        yield from forms_of("remap", partial(_bind_remap, x, y), case)
    elif name in BLURRING:
        yield from forms_of("rows, columns", partial(bind_around_blur, name, _blur), case)


def _window(source: Array, result: Array, radii: tuple[int, int]) -> tuple[object, ...]:
    """The arguments that the filters of a rectangle start with."""
    size, mask = _Pair(source.shape[1], source.shape[0]), _Pair(*(2 * r + 1 for r in radii))
    return (*_rows(source), size, _Pair(0, 0), *_rows(result), size, mask, _Pair(*radii))


def _bind_separably(operation: str, source: Array, result: Array, radius: int) -> Launch:
    """One pass along each axis, which is far faster than one over the square."""
    scratch = cupy.empty_like(source)

    def launch() -> None:
        function = f"nppiFilter{operation}Border_8u_C4R"
        _call("nppif", function, *_window(source, scratch, (radius, 0)), _REPLICATE)
        _call("nppif", function, *_window(scratch, result, (0, radius)), _REPLICATE)

    return launch


def _bind_median(source: Array, result: Array, radius: int) -> Launch:
    *_, size, mask, _anchor = _window(source, result, (radius, radius))
    needed = c_uint()
    query = (size, mask, ctypes.byref(needed), _REPLICATE)
    _call("nppif", "nppiFilterMedianBorderGetBufferSize_8u_C4R", *query)
    scratch = cupy.empty(max(needed.value, 1), np.uint8)

    def launch() -> None:
        arguments = (*_window(source, result, (radius, radius)), c_void_p(scratch.data.ptr))
        _call("nppif", "nppiFilterMedianBorder_8u_C4R", *arguments, _REPLICATE)

    return launch


def _bind_flip(source: Array, result: Array, direction: str) -> Launch:
    size, axis = _Pair(source.shape[1], source.shape[0]), int(direction == "horizontal")
    return lambda: _call("nppig", "nppiMirror_8u_C4R", *_rows(source), *_rows(result), size, axis)


_BUILTINS: dict[str, Callable[..., Launch]] = {
    "box": partial(_bind_separably, "Box"),
    "erode": partial(_bind_separably, "Min"),
    "median": _bind_median,
    "flip": _bind_flip,
}


def builtin_forms(case: Case) -> Iterator[Form]:
    """Only for results of the input's size and format."""
    step = case.step
    is_rgba8 = str(case.workload.format) == "u8x4"
    if is_rgba8 and step.filter in _BUILTINS and step.arguments.get("direction") != "diagonal":
        bind = partial(_BUILTINS[step.filter], **step.arguments)
        yield from forms_of(step.filter, bind, case, _BUILTIN_STRIP_COUNTS)
