"""`PreparedPipeline`: a pipeline whose kernels are built, for calling many times.

This module sets the extension's pipeline up, and converts unusual arguments for it. The usual call
runs in the extension (core/pipelines.cpp).
"""

import functools
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np

from . import _arrays, _core, _dlpack
from ._arrays import Array, Out
from ._errors import ArgumentError
from ._graph import Node, tensors_of, warn_of_rounding
from ._image import Image
from ._options import Options, core_request
from ._sources import Source, source_of
from ._steps import Step, Value
from ._variable import Variable

Reader: TypeAlias = Callable[[Any], Source]


class Input(NamedTuple):
    """An image that each call can replace."""

    example: Node
    read: Reader  # How a call's array is interpreted.

    @staticmethod
    def like(example: Node) -> "Input":
        """Arrays are read with the keywords that the example was made with."""
        encoding = example.source.encoding if example.source else {}
        return Input(example, functools.partial(source_of, encoding=encoding))

    def array_format(self) -> _core.PixelFormat:
        """The format of a call's array if it has the example's dtype and channels."""
        own = self.example.native.format
        return self.read(np.empty((1, 1, own.channels), own.dtype)).format()

    def node_for(self, pixels: Any) -> Node:
        return pixels._node if isinstance(pixels, Image) else Node.of(self.read(pixels))


class _Setting(NamedTuple):
    """A variable that stands for a parameter's value."""

    native: _core.Variable
    initial: Value
    to_value: Callable[[Any], Value]


class _Template:
    """The steps as a graph of the extension, with placeholders and variables in it."""

    def __init__(self, first: Input, steps: Sequence[Step[Node]]) -> None:
        self.inputs: dict[str | None, tuple[Input, _core.Image]] = {}
        self.settings: dict[str, _Setting] = {}
        self._variables: dict[str, Variable] = {}
        self.result = self._placeholder(None, first)
        self.fixed_tensors = tensors_of(
            node
            for step in steps
            for name, node in step.inputs.items()
            if name not in step.variables
        )
        for step in steps:
            arguments: dict[str, Any] = {name: one.native for name, one in step.inputs.items()}
            variables = {name: self._argument(step, name) for name in step.variables}
            self.result = self.result.apply(step.filter, step.values | arguments | variables)

    def _argument(self, step: Step[Node], parameter: str) -> _core.Image | _core.Variable:
        variable = step.variables[parameter]
        if self._variables.setdefault(variable.name, variable) is not variable:
            raise ArgumentError(f"two variables are named '{variable.name}'")
        if parameter in step.inputs:
            return self._placeholder(variable.name, Input.like(step.inputs[parameter]))
        if variable.name not in self.settings:
            initial = step.values[parameter]
            if variable.range is None:
                native = _core.Variable(initial)
            else:
                native = _core.Variable.in_range(float(variable.initial), *variable.range)
            self.settings[variable.name] = _Setting(native, initial, step.converter(parameter))
        return self.settings[variable.name].native

    def _placeholder(self, name: str | None, input: Input) -> _core.Image:
        if name not in self.inputs:
            height, width = input.example.size
            self.inputs[name] = input, _core.Image.placeholder(width, height, input.array_format())
        return self.inputs[name][1]


class PreparedPipeline:
    """What `Pipeline.prepare` returns. Call it with new pixels and values.

    Any thread may call it, and the calls take turns. It belongs to this process's devices, so it
    cannot be pickled.
    """

    __slots__ = (
        "__weakref__",
        "_format",
        "_has_channel_axis",
        "_lock",
        "_native",
        "_request",
        "_result",
        "_template",
    )

    def __init__(self, first: Input, steps: Sequence[Step[Node]], options: Options) -> None:
        """Not for direct use. Starts to prepare in the background."""
        self._result = functools.reduce(Node.apply, steps, first.example)  # Keeps arrays alive.
        self._format = self._result.format_for(options)
        self._has_channel_axis = len(self.shape) == 3
        self._lock = threading.RLock()
        if any(map(Source.is_float64, self._result.sources())) and self._result.is_rounded_data():
            warn_of_rounding(stacklevel=4)  # Once, since checking each call's values would be slow.

        self._template = _Template(first, steps)
        self._request = core_request(options)
        self._native = self._new_native()
        _PIPELINES.add(self)
        self._native.start_preparing()

    def _new_native(self) -> _core.PreparedPipeline:
        template = self._template
        to_output = functools.partial(_output, self.dtype, self._format.channels)
        native = _core.PreparedPipeline(
            template.result,
            self._request,
            self._format,
            self._has_channel_axis,
            to_output,
            template.fixed_tensors,
        )
        for keyword, (input, placeholder) in template.inputs.items():
            native.add_input(
                keyword, placeholder, input.example, input.array_format(), input.node_for
            )
        for name, setting in template.settings.items():
            native.add_variable(name, *setting)
        return native

    def _recover_from_fork(self) -> None:
        """In a forked child, replaces what a thread of the parent's was using."""
        self._lock = threading.RLock()
        self._native.never_destroy()  # Its destructor might wait for such a thread.
        if self._native.is_in_use():
            self._native = self._new_native()

    @property
    def shape(self) -> tuple[int, ...]:
        """The result's shape, for the example's size and the variables' initial values."""
        return self._result.shape_for(self._format)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._format.dtype)

    @property
    def is_ready(self) -> bool:
        """Whether the preparation has ended, so that `wait` returns or raises at once."""
        return self._native.is_prepared()

    def wait(self) -> None:
        """Waits for a preparation in the background, and raises its error."""
        self._native.wait()

    def __call__(self, pixels: Any, /, out: Out | None = None, **values: Any) -> Out:
        """Computes the result for an array, a tensor or an unfiltered `Image`, into `out` or a
        new array.

        Each keyword sets the `Variable` of that name, for this call only.
        """
        with self._lock:
            return self._native.run(pixels, out, values)  # type: ignore[return-value]

    def to_device(self, pixels: Any, /, **values: Any) -> Image:
        """As a call, but the result stays in the device's memory, in the prepared dtype."""
        with self._lock:
            native = self._native.run_to_device(pixels, values)
        is_for_card = _dlpack.is_on_card(pixels)
        node = Node(native, self._has_channel_axis, {}, is_stored=True, is_for_card=is_for_card)
        return Image._of(node)

    def __repr__(self) -> str:
        return f"<polyglaze.PreparedPipeline for results of shape {self.shape} and {self.dtype}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a prepared pipeline cannot be pickled; pickle its Pipeline instead")


_PIPELINES: "weakref.WeakSet[PreparedPipeline]" = weakref.WeakSet()


def _recover_pipelines() -> None:
    for pipeline in list(_PIPELINES):
        pipeline._recover_from_fork()


os.register_at_fork(after_in_child=_recover_pipelines)


def _output(dtype: np.dtype[Any], channels: int, out: Any) -> Array:
    array = _arrays.writable(out)
    given = _arrays.with_channel_axis(array).shape[2]
    if (array.dtype, given) != (dtype, channels):
        raise ArgumentError(
            f"the pipeline is prepared for {channels} channels of {dtype}, "
            f"but 'out' has {given} of {array.dtype}"
        )
    return array
