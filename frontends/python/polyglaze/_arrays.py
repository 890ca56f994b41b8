"""Converts other libraries' arrays to NumPy arrays that the extension can read or write."""

import functools
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import PIL.Image
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._errors import ArgumentError

Array: TypeAlias = NDArray[Any]

# What a render returns: its `out`, or else a new array. Python 3.11 has no defaults for such types.
if TYPE_CHECKING:
    from typing_extensions import TypeVar

    Out = TypeVar("Out", default=Array)
else:
    Out = Any

_DLPACK_HOST_TYPES = (1, 3, 11)  # Ordinary memory, and CUDA's and ROCm's pinned memory.
_SAMPLE_TYPES = (
    *("uint8", "uint16", "uint32"),
    *("int8", "int16", "int32"),
    *("float16", "float32", "float64"),
)
_PILLOW_MODES_TO_CONVERT = ("P", "PA", "CMYK", "YCbCr", "LAB", "HSV", "RGBX", "RGBa")
_MASKED = "the array is masked; choose what the masked samples become, as with filled(np.nan)"
_SAMPLES_COMPARED_AT_ONCE = 1 << 16


def is_dask(value: Any) -> bool:
    return hasattr(value, "__dask_graph__") and value.__dask_graph__() is not None


def check_unmasked(value: Any) -> None:
    if np.ma.is_masked(value):
        raise ArgumentError(_MASKED)


def as_numpy(value: Any) -> Array:
    """The value as a NumPy array, without a copy where possible."""
    if type(value) is np.ndarray:
        return value
    check_unmasked(value)
    if isinstance(value, PIL.Image.Image) and value.mode in _PILLOW_MODES_TO_CONVERT:
        value = value.convert("RGBA" if value.has_transparency_data else "RGB")
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return np.asarray(value)
    if (kind := int(value.__dlpack_device__()[0])) not in _DLPACK_HOST_TYPES:
        raise ArgumentError(
            f"the tensor is on another library's device, of DLPack's type {kind}; "
            "move it to the host first"
        )
    return np.from_dlpack(value)


def tensor_of(value: Any) -> _core.Tensor | None:
    """The value as a tensor on a CUDA device, if it is one."""
    return None if type(value) is np.ndarray else _core.Tensor.of(value)


def as_pixels(value: Any) -> Any:
    """The value as a NumPy or Dask array, checked to have an image's shape."""
    array = value if is_dask(value) else as_numpy(value)
    if array.ndim == 0:
        raise ArgumentError(f"an image is made from an array, not from {type(value).__name__}")
    check_shape(array.shape)
    if is_dask(array) and np.isnan(array.shape).any():
        raise ArgumentError("the Dask array's size is unknown; call compute_chunk_sizes()")
    if is_dask(array) and np.ma.isMaskedArray(getattr(array, "_meta", None)):
        raise ArgumentError(_MASKED)
    return array


@functools.lru_cache(maxsize=64)
def name_of(dtype: np.dtype[Any]) -> str:
    """NumPy takes microseconds to work this out, each time."""
    return dtype.name


def sample_type_for(dtype: DTypeLike) -> np.dtype[Any]:
    """The dtype in which samples of `dtype` are passed to the extension."""
    name = name_of(np.dtype(dtype))
    if name in _SAMPLE_TYPES:
        return np.dtype(name)
    if name == "bool":
        return np.dtype(np.float32)
    advice = "; use astype(np.int32), if the values fit" if name in ("int64", "uint64") else ""
    raise ArgumentError(f"an image has {', '.join(_SAMPLE_TYPES)} or bool, not {name}{advice}")


def fits_float32(array: Array) -> bool:
    """Whether 32-bit floats hold all of the samples exactly."""
    chunks: Any = np.nditer(
        array, ["buffered", "external_loop"], buffersize=_SAMPLES_COMPARED_AT_ONCE
    )
    with np.errstate(over="ignore"):
        return all(np.array_equal(one, one.astype(np.float32), equal_nan=True) for one in chunks)


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) == 2 or (len(shape) == 3 and 1 <= shape[2] <= 4):
        return
    advice = "; for planes, use transpose(1, 2, 0)" if len(shape) == 3 and shape[0] <= 4 else ""
    raise ArgumentError(
        f"an image's shape is (height, width) or (height, width, 1 to 4), not {shape}{advice}"
    )


def with_channel_axis(array: Array) -> Array:
    return array if array.ndim == 3 else array[..., np.newaxis]


def readable(array: Array) -> Array:
    """The array itself if the extension can read it in place, else a copy that it can read."""
    dtype = sample_type_for(array.dtype)
    if array.dtype != dtype or _overlaps_itself(array):
        return np.ascontiguousarray(array, dtype)
    return array


def writable(out: Any) -> Array:
    if not hasattr(out, "__dlpack_device__"):
        raise ArgumentError(f"'out' is a NumPy array or a DLPack tensor, not {type(out).__name__}")
    array = as_numpy(out)
    check_shape(array.shape)
    if not (array.flags.writeable or isinstance(out, np.ndarray)) and _is_writable_tensor(out):
        array = _writable_view(array)
    if not array.flags.writeable or _overlaps_itself(array):
        raise ArgumentError("'out' is read-only, or its samples overlap")
    if not array.dtype.isnative:
        raise ArgumentError("'out' is not in this machine's byte order")
    return array


def _is_writable_tensor(tensor: Any) -> bool:
    """Reads the read-only flag of DLPack 1.0. Older producers have no flag and no `max_version`."""
    try:
        capsule = tensor.__dlpack__(max_version=(1, 0))
    except TypeError:
        capsule = tensor.__dlpack__()
    return _core.is_writable_tensor(capsule)


def _writable_view(array: Array) -> Array:
    """A writable view of a writable DLPack tensor that NumPy has imported as read-only.

    Before 2.3, NumPy does that with every tensor; since then, with those of older producers.
    """
    interface = array.__array_interface__
    address, _ = interface["data"]
    writable = {**interface, "data": (address, False)}
    return np.asarray(SimpleNamespace(__array_interface__=writable, owner=array))


def _overlaps_itself(array: Array) -> bool:
    """Whether two samples may share memory, as in a broadcast array or a sliding window."""
    if array.flags.c_contiguous:
        return False
    span = array.itemsize
    for stride, size in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if size > 1 and stride < span:
            return True
        span += stride * (size - 1)
    return False
