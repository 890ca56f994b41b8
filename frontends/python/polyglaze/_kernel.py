"""General compute kernels."""

import functools
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from . import _core
from ._arrays import as_numpy, tensor_of
from ._buffer import Buffer, Texture
from ._errors import ArgumentError
from ._options import Devices, Policy, device_list

Extent: TypeAlias = int | Sequence[int]


class Kernel:
    """A compute kernel. It is built for a device when it is first needed there."""

    def __init__(self, source: str, name: str = "kernel") -> None:
        """From a standard GLSL compute shader. `name` is for messages."""
        self._native = _core.Kernel.from_glsl(source, name)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str], entry_point: str = "") -> Self:
        """From a file of GLSL or of SPIR-V."""
        return cls._holding(_core.Kernel.from_file(path, entry_point))

    @classmethod
    def from_opencl(cls, source: str, entry_point: str, build_options: str = "") -> Self:
        """From OpenCL C, which only OpenCL devices run."""
        return cls._holding(_core.Kernel.from_opencl(source, entry_point, build_options))

    @classmethod
    def from_ptx(cls, source: str, entry_point: str) -> Self:
        """A kernel in PTX, which only CUDA devices run."""
        return cls._holding(_core.Kernel.from_ptx(source, entry_point))

    @property
    def name(self) -> str:
        return self._native.name

    @property
    def parameters(self) -> list[_core.KernelParameter]:
        return self._native.parameters()

    @property
    def group_size(self) -> tuple[int, int, int] | None:
        return self._native.group_size()

    def specialize(self, constants: Mapping[str, float]) -> Self:
        """The same kernel with other values for some of its specialization constants."""
        return self._holding(self._native.specialize(_core_arguments(constants)))

    def launch(
        self,
        groups: Extent,
        arguments: Mapping[str, Any],
        *,
        devices: Devices = None,
        policy: Policy = "balanced",
        group_size: Extent | None = None,
        split: Mapping[str, int | tuple[int, int]] | None = None,
        split_axis: Literal["x", "y", "z"] = "x",
    ) -> _core.Event:
        """Queues `groups` work groups along x, y and z. Later work on its buffers waits for it.

        An argument is a `Buffer`, a `Texture`, a texture and a `Sampler` as a pair, `LocalMemory`,
        a number, a flat list of numbers with matrices by columns, or a block's `bytes`. A tensor
        on a CUDA device stands for its `Buffer`.

        `split` lets several devices share the launch. For each buffer that is divided among the
        work groups, it gives the bytes for one group, or the pair (those bytes, halo bytes).
        """
        arguments = {name: _with_tensor_wrapped(value) for name, value in arguments.items()}
        self._check_dtypes(arguments)
        parts = [
            (name, *part) if isinstance(part, Sequence) else (name, part, 0)
            for name, part in (split or {}).items()
        ]
        return self._native.launch(
            _triple(groups),
            _core_arguments(arguments),
            device_list(devices),
            policy,
            None if group_size is None else _triple(group_size),
            split_axis,
            parts,
            *self._tensors_in(arguments),
        )

    def __repr__(self) -> str:
        return f"<polyglaze.Kernel {self.name}>"

    @functools.cached_property
    def _element_types(self) -> dict[str, str]:
        """The dtype of each buffer whose elements are all of one type of number."""
        buffers = [one for one in self.parameters if one.kind == "buffer"]
        typed = [one for one in buffers if one.dtype not in ("", "bool")]
        return {name: one.dtype for one in typed for name in (one.name, *one.aliases)}

    @functools.cached_property
    def _written(self) -> frozenset[str]:
        written = [one for one in self.parameters if one.written]
        return frozenset(name for one in written for name in (one.name, *one.aliases))

    def _tensors_in(
        self, arguments: Mapping[str, Any]
    ) -> tuple[list[_core.Tensor], list[_core.Tensor]]:
        """The tensors that a launch only reads, and those that it may write."""
        read: list[_core.Tensor] = []
        written: list[_core.Tensor] = []
        for name, value in arguments.items():
            for tensor in value._tensors if isinstance(value, Buffer) else ():
                if tensor.is_read_only and name in self._written:
                    raise ArgumentError(f"the kernel may write '{name}', which is read-only")
                (written if name in self._written else read).append(tensor)
        return read, written

    def _check_dtypes(self, arguments: Mapping[str, Any]) -> None:
        """Checks buffers against the kernel's element types. Structured dtypes are not checked."""
        for name, value in arguments.items():
            if not isinstance(value, Buffer) or value.dtype.kind == "V":
                continue
            given = np.finfo(value.dtype).dtype if value.dtype.kind == "c" else value.dtype
            if (wanted := self._element_types.get(name, given.name)) != given.name:
                raise ArgumentError(f"'{name}' holds {wanted}, but the buffer is {value.dtype}")

    @classmethod
    def _holding(cls, core: _core.Kernel) -> Self:
        kernel = object.__new__(cls)
        kernel._native = core
        return kernel


def _triple(extent: Extent) -> tuple[int, int, int]:
    counts = list(extent) if isinstance(extent, Sequence | np.ndarray) else [extent]
    are_counts = all(isinstance(count, int | np.integer) and count >= 0 for count in counts)
    if not are_counts or not 1 <= len(counts) <= 3:
        raise ArgumentError(f"an extent is one, two or three counts, not {extent!r}")
    x, y, z = [*counts, 1, 1][:3]
    return x, y, z


def _with_tensor_wrapped(value: Any) -> Any:
    tensor = tensor_of(value) if hasattr(value, "__dlpack__") else None
    return value if tensor is None else Buffer._of_tensor(tensor)


def _core_arguments(arguments: Mapping[str, Any]) -> list[_core.KernelArgument]:
    return [_core_argument(name, value) for name, value in arguments.items()]


def _core_argument(name: str, value: Any) -> _core.KernelArgument:
    match value:
        case Buffer():
            return _core.KernelArgument(name, value._native)
        case bytes() | _core.Sampler() | _core.LocalMemory():
            return _core.KernelArgument(name, value)
        case Texture():
            return _core.KernelArgument(name, value._texture, _core.Sampler())
        case (Texture() as texture, _core.Sampler() as sampler):
            return _core.KernelArgument(name, texture._texture, sampler)
        case int() | np.integer() | np.bool_():
            return _core.KernelArgument(name, int(value))
        case float() | np.floating():
            return _core.KernelArgument(name, float(value))
    numbers = as_numpy(value)
    if numbers.ndim != 1 or numbers.dtype.kind not in "biuf":
        raise ArgumentError(f"'{name}' is no Buffer, Texture, number, flat list or bytes")
    given = value if isinstance(value, Sequence) else numbers.tolist()
    if any(isinstance(one, int | np.integer) and float(one) != int(one) for one in given):
        raise ArgumentError(f"'{name}' has an integer that a list would round; give its bytes")
    return _core.KernelArgument(name, [float(number) for number in numbers])
