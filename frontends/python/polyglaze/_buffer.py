"""`Buffer` and `Texture`: the arrays that compute kernels read and write."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from . import _arrays, _core
from ._arrays import Array
from ._errors import ArgumentError

_NORMALIZED = {"uint8": "unorm8", "int8": "snorm8", "uint16": "unorm16", "int16": "snorm16"}


class _Elements:
    """An array that moves to whichever device needs it. Any thread may use it."""

    _native: _core.Buffer
    _shape: tuple[int, ...]
    _dtype: np.dtype[Any]
    _tensors: tuple[_core.Tensor, ...] = ()  # The one whose memory it is, if any.

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    def write(self, values: Any) -> None:
        """Replaces the elements with those of an array of the same shape."""
        self._write(_tensor_or_array(values))

    def read(self) -> Array:
        """Waits for the work that writes the elements, and returns a copy of them."""
        array = np.empty(self._shape, self._dtype)
        self._native.read(array, self._tensors)
        return array

    def fill(self, value: Any) -> _core.Event:
        """Queues setting every element to one value."""
        self._require_writable()
        return self._native.fill(self._converted(value).tobytes(), self._tensors)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ArgumentError("the elements may be on a device, so reading them is a copy")
        return np.asarray(self.read(), dtype)

    def __repr__(self) -> str:
        return f"<polyglaze.{type(self).__name__} of shape {self._shape} and dtype {self._dtype}>"

    def _write(self, values: _core.Tensor | Array) -> None:
        self._require_writable()
        if (shape := tuple(values.shape)) != self._shape:
            raise ArgumentError(f"the shape must be {self._shape}, not {shape}")
        if isinstance(values, _core.Tensor):
            _require_dtype(values, self._dtype)
            self._native.copy_from(values, self._tensors)
        else:
            self._native.write(self._converted(values), self._tensors)

    def _require_writable(self) -> None:
        if any(tensor.is_read_only for tensor in self._tensors):
            raise ArgumentError("the tensor is read-only")

    def _converted(self, values: Any) -> Array:
        _arrays.check_unmasked(values)
        if self._dtype.kind not in "iu":
            return np.ascontiguousarray(values, self._dtype)
        given = np.asarray(values)
        converted = np.ascontiguousarray(given, self._dtype)
        if given.dtype != self._dtype and (converted != given).any():
            raise ArgumentError(f"{self._dtype} cannot hold all of the values")
        return converted


class Buffer(_Elements):
    """An array for compute kernels, which see its elements packed in C order."""

    def __init__(self, values: Any, dtype: DTypeLike | None = None) -> None:
        """Holds a copy of an array, or is the very memory of a tensor on a CUDA device.

        Kernels see the raw bytes, so the dtype must match theirs.
        """
        given = _tensor_or_array(values)
        if dtype is None and np.dtype(given.dtype).name in ("float64", "int64"):
            raise ArgumentError(
                f"GLSL's float and int have 32 bits, but the array is {given.dtype}; give a dtype"
            )
        wanted = np.dtype(given.dtype if dtype is None else dtype)
        if isinstance(given, _core.Tensor):
            _require_dtype(given, wanted)
            self._wrap(given)
        else:
            array = np.atleast_1d(given)
            self._allocate(array.shape, wanted)
            self._write(array)

    @classmethod
    def empty(cls, shape: int | tuple[int, ...], dtype: DTypeLike = np.float32) -> Self:
        """A buffer with undefined contents. Its memory is allocated on first use."""
        buffer = object.__new__(cls)
        buffer._allocate(tuple(np.atleast_1d(shape).tolist()), np.dtype(dtype))
        return buffer

    def __len__(self) -> int:
        return self._shape[0]

    def __getitem__(self, rows: slice) -> Self:
        """A view of a range along the first axis, which shares the bytes."""
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise ArgumentError("a buffer takes only a range, as in [4:8]; or read() it first")
        chosen = range(len(self))[rows]
        view = object.__new__(type(self))
        view._native = self._native.crop("z" if self._tensors else "x", chosen.start, len(chosen))
        view._tensors = self._tensors
        view._shape, view._dtype = (len(chosen), *self._shape[1:]), self._dtype
        return view

    @classmethod
    def _of_tensor(cls, tensor: _core.Tensor) -> Self:
        buffer = object.__new__(cls)
        buffer._wrap(tensor)
        return buffer

    def _wrap(self, tensor: _core.Tensor) -> None:
        self._shape, self._dtype = tuple(tensor.shape) or (1,), np.dtype(tensor.dtype)
        self._native, self._tensors = tensor.as_buffer(), (tensor,)

    def _allocate(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        if dtype.hasobject or min(shape, default=0) < 1:
            raise ArgumentError(f"a buffer cannot have the shape {shape} and the dtype {dtype}")
        self._shape, self._dtype = shape, dtype.newbyteorder("=")
        self._native = _core.Buffer(shape[0], math.prod(shape[1:]) * dtype.itemsize)


class Texture(_Elements):
    """A 2D image for compute kernels: (height, width), or (height, width, 1, 2 or 4)."""

    def __init__(self, texels: Any, *, normalized: bool = True) -> None:
        """Copies them. If `normalized`, kernels see 8- and 16-bit integers as 0..1 or -1..1."""
        given = _tensor_or_array(texels)
        shape, name = tuple(given.shape), np.dtype(given.dtype).name
        _arrays.check_shape(shape)
        height, width, channels = (*shape, 1)[:3]
        texel_type = _NORMALIZED.get(name, name) if normalized else name
        self._texture = _core.Texture(width, height, texel_type, channels)
        self._native, self._shape, self._dtype = self._texture.texels, shape, np.dtype(name)
        self._write(given)


def _tensor_or_array(values: Any) -> _core.Tensor | Array:
    return _arrays.tensor_of(values) or _arrays.as_numpy(values)


def _require_dtype(tensor: _core.Tensor, dtype: np.dtype[Any]) -> None:
    if dtype != tensor.dtype:
        raise ArgumentError(
            f"a tensor on a GPU is not converted: it is {tensor.dtype}, not {dtype}"
        )
