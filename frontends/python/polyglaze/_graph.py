"""The graph behind `Image`: a node is a source, a filter's result, or pixels on a device.

The extension has the same graph, but does not expose it. These nodes remember how each image was
made, for pickles and Dask, and keep the sources' arrays alive.
"""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _arrays, _core
from ._errors import PrecisionWarning
from ._formats import result_format
from ._options import Encoding
from ._sources import Source, without_tags
from ._steps import Step


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A source has `source`; a filter's result has `first` and `step`; device pixels have none."""

    native: _core.Image
    has_channel_axis: bool  # Whether the first source's array has three axes.
    tags: Encoding  # The color tags of the first source.
    source: Source | None = None
    first: "Node | None" = None  # The image that the filter was applied to.
    step: "Step[Node] | None" = None
    tensors: tuple[_core.Tensor, ...] = ()  # Among all its sources.
    is_stored: bool = False  # Whether device pixels are in the format that `render` would give.
    is_for_card: bool = False  # Whether DLPack exports device pixels where they are, on CUDA.

    @staticmethod
    def of(source: Source) -> "Node":
        if isinstance(tensor := source.pixels, _core.Tensor):
            native = tensor.as_image(source.format() if source.encoding else None)
            return Node(native, tensor.ndim == 3, source.tags, source, None, None, (tensor,))
        if _arrays.is_dask(source.pixels):
            height, width = source.pixels.shape[:2]
            native = _core.Image.without_pixels(width, height, source.format())
        else:
            source = source._replace(pixels=_arrays.readable(source.pixels))
            native = _core.Image.borrow(_arrays.with_channel_axis(source.pixels), source.format())
        return Node(native, source.pixels.ndim == 3, source.tags, source)

    @property
    def size(self) -> tuple[int, int]:
        """Height and width."""
        return self.native.height, self.native.width

    def apply(self, step: "Step[Node]") -> "Node":
        arguments: dict[str, Any] = step.values
        tensors = self.tensors
        if step.inputs:
            arguments = arguments | {name: node.native for name, node in step.inputs.items()}
            tensors = tensors_of([self, *step.inputs.values()])
        native = self.native.apply(step.filter, arguments)
        return Node(native, self.has_channel_axis, self.tags, None, self, step, tensors)

    def on_device(self, native: _core.Image) -> "Node":
        """The node for `native`, which holds this node's pixels on a device."""
        is_for_card = self.is_for_card or bool(self.tensors)
        return Node(native, self.has_channel_axis, self.tags, is_for_card=is_for_card)

    def stored_as(self, native: _core.Image) -> "Node":
        """The same, for pixels that have been converted to a format."""
        return Node(native, self.has_channel_axis, {}, is_stored=True, is_for_card=True)

    def format_for(self, options: Mapping[str, Any]) -> _core.PixelFormat:
        """The format in which `render` stores this node, given those keywords."""
        return result_format(without_tags(self.native.format, self.tags), options)

    def format_for_out(
        self, dtype: str, channels: int, options: Mapping[str, Any]
    ) -> _core.PixelFormat:
        """The same, for an array that is to be filled."""
        if not options and not self.tags:
            own = self.native.format
            if own.dtype == dtype and own.channels == channels:
                return own
        return self.format_for({**options, "dtype": dtype, "channels": channels})

    def shape_for(self, stored: _core.PixelFormat) -> tuple[int, ...]:
        has_axis = self.has_channel_axis or stored.channels > 1
        return (*self.size, stored.channels) if has_axis else self.size

    def inputs_first(self) -> "list[Node]":
        """This node and all that it depends on, in topological order, from the first source on."""
        ordered: dict[Node, None] = {}
        path = [self]
        while path:
            node = path[-1]
            inputs = [node.first, *node.step.inputs.values()] if node.step else []
            waiting = [one for one in inputs if one is not None and one not in ordered]
            if waiting:
                path.append(waiting[0])
            else:
                ordered[path.pop()] = None
        return list(ordered)

    def sources(self) -> list[Source]:
        return [node.source for node in self.inputs_first() if node.source is not None]

    def has_dask_source(self) -> bool:
        return any(_arrays.is_dask(source.pixels) for source in self.sources())

    def warn_if_rounded(self, result: "Node", stacklevel: int = 3) -> None:
        """Warns if float64 plain data loses precision in `result`: this node or its device copy."""
        if result.is_rounded_data() and any(source.needs_float64() for source in self.sources()):
            warn_of_rounding(stacklevel + 1)

    def is_rounded_data(self) -> bool:
        """Whether this is plain data that is not float64. Exact float64 values keep their type."""
        own = self.native.format
        return own.encoding.curve == "data" and own.dtype != "float64"


def tensors_of(nodes: Iterable[Node]) -> tuple[_core.Tensor, ...]:
    """The tensors that the nodes are made from, each once."""
    return tuple(dict.fromkeys(tensor for node in nodes for tensor in node.tensors))


def warn_of_rounding(stacklevel: int) -> None:
    message = "the float64 data is rounded to 32-bit floats; astype(np.float32) accepts that"
    warnings.warn(message, PrecisionWarning, stacklevel=stacklevel)
