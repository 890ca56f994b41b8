"""`Image`: a lazy image, which is computed when it is rendered."""

import io
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
import PIL.Image
from numpy.typing import DTypeLike

from . import _arrays, _core, _dlpack
from ._arrays import Array, Out
from ._builtins import Builtins
from ._errors import ArgumentError
from ._formats import FORMAT_KEYWORDS, encoding_in
from ._graph import Node
from ._options import Encoding, Options, check_keywords, core_request
from ._pickles import PICKLE_VERSION, check_pickle_version, recipe_from_version_1
from ._recipes import Recipe, graph_from, recipe_of
from ._sources import source_of
from ._steps import FilterLike, make_step

if TYPE_CHECKING:
    import dask.array

_LONGEST_PICTURE_EDGE = 1024


@dataclass(frozen=True)
class ChannelStatistics:
    """Statistics of one channel, with integers scaled to 0..1. The bins divide 0..1 equally."""

    minimum: float
    maximum: float
    mean: float
    histogram: list[int] = field(repr=False)


class Image(Builtins):
    """A lazy image: an array, or a filter applied to other images.

    Each built-in filter is a method that returns a new image. Nothing is computed until `render`,
    which reads the arrays' current contents. An image can be pickled, and any thread may use it.
    """

    __slots__ = ("_node",)

    _node: Node

    def __init__(self, pixels: Any, **encoding: Unpack[Encoding]) -> None:
        """Wraps a NumPy array of any strides, a DLPack tensor, or a Dask array.

        The shape is (height, width), or (height, width, channels) with alpha last. The samples
        are integers of up to 32 bits, or floats; bool is copied as float32. A Pillow image is
        copied too, and read with its transparency, its color profile and its orientation.

        Unless the keywords say otherwise, uint8 and color in uint16 are sRGB, and color in floats
        is linear light. One channel of more than 8 bits, and other integers, are plain data.

        A tensor on a CUDA device stays there, and has uint8, uint16, float16 or float32. Each
        render takes its place in the current stream of the tensor's library.
        """
        if encoding:
            check_keywords(encoding, Encoding.__annotations__)
        if isinstance(pixels, Image):
            raise ArgumentError("that is an Image already")
        self._node = Node.of(source_of(pixels, encoding_in(encoding)))

    @classmethod
    def from_cube_file(cls, path: str | os.PathLike[str]) -> Self:
        """The table in a .cube file, for the filter `lut`."""
        table = _core.Image.from_cube_file(path)
        pixels = np.empty((table.height, table.width, table.format.channels), table.format.dtype)
        table.render(pixels, table.format, core_request({}), ())
        return cls(pixels, curve="data")

    @property
    def width(self) -> int:
        return self._node.native.width

    @property
    def height(self) -> int:
        return self._node.native.height

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `render`'s default result, with any color or alpha that a filter added."""
        return self._node.shape_for(self._node.format_for({}))

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._node.format_for({}).dtype)

    @property
    def profile(self) -> bytes | None:
        """The ICC profile of `render`'s default result. Plain data, PQ and HLG have none."""
        stored = self._node.format_for({})
        encoding = stored.encoding
        if encoding.curve == "data":
            space = self._node.native.color_space
        else:
            space = encoding.space or _core.ColorSpace.of(encoding.curve, encoding.primaries)
        return (space and space.icc(stored.channels)) or None

    def apply(self, filter: FilterLike, /, **arguments: Any) -> Self:
        """Applies a `Filter`, GLSL source, the filter in a file, or the built-in of that name.

        An argument is a number, a list of numbers, a choice's name, or a further input. A flat list
        gives a matrix by columns; a 2D array gives it as NumPy prints it. None is the default.
        """
        return self._of(self._node.apply(make_step(filter, arguments, as_node)))

    def render(self, out: Out | None = None, **options: Unpack[Options]) -> Out:
        """Computes the pixels, into `out` or a new array. `out` may be one of the sources. If it
        is a tensor on a CUDA device, it is returned once the work is queued.

        `dtype`, `channels`, `order`, `curve`, `primaries`, `profile` and `alpha` give the result's
        format. The default is the first source's format, or sRGB if that source is a Pillow image
        with a profile. `devices` is a selection such as "gpu" or "all", a `Device` or a list of
        them. `progress` is called with the fraction that is done, and `report` is filled in.
        """
        if options:
            check_keywords(options, Options.__annotations__)
        self._node.warn_if_rounded(self._node)
        result: Out = self._render(out, options)
        return result

    def to_device(self, **options: Unpack[Options]) -> Self:
        """Computes the pixels into a device's memory, as the source for further filters.

        The options are those of `render`. With any that gives a format, the result holds what
        `render` would; with none, it keeps the full precision. On a CUDA device, the `from_dlpack`
        of PyTorch, CuPy and JAX takes it without a copy.
        """
        check_keywords(options, Options.__annotations__)
        node, request = self._node, core_request(options)
        if FORMAT_KEYWORDS.isdisjoint(options):
            kept = node.on_device(node.native.render_to_device(None, request, node.tensors))
        else:
            stored = node.format_for(options)
            kept = node.stored_as(node.native.render_to_device(stored, request, node.tensors))
        node.warn_if_rounded(kept)
        return self._of(kept)

    def to_dask(self, chunks: Any = None, **options: Unpack[Options]) -> "dask.array.Array":
        """The result as a Dask array, each of whose chunks reads just the pixels that it needs.

        `chunks` is for the rows and columns, in any form that Dask takes. The options are those of
        `render`. Each worker uses its own devices, so `devices` can only be a selection.
        """
        from ._dask import to_dask

        return to_dask(self._node, chunks, options)

    def statistics(self, bins: int = 256, **options: Unpack[Options]) -> list[ChannelStatistics]:
        """Statistics for each channel of `render`'s result. No pixel is read back from a GPU."""
        check_keywords(options, Options.__annotations__)
        self._node.warn_if_rounded(self._node)
        stored = self._node.format_for(options)
        channels = self._node.native.statistics(
            stored, bins, core_request(options), self._node.tensors
        )
        return [ChannelStatistics(*channel) for channel in channels]

    def tune(self, seconds: float = 10.0, **options: Unpack[Options]) -> _core.TuneReport:
        """Searches for a faster way to render this image, for up to `seconds`.

        The winner goes into the cache, and serves later renders and pipelines of the same filters
        and formats on that device, in any process. Their bytes do not change. The options are those
        of `render`, except `report`.
        """
        check_keywords(options, Options.__annotations__)
        if options.get("report") is not None:
            raise ArgumentError("tune() returns a report of its own; leave 'report' out")
        node = self._node
        stored = node.format_for(options)
        return node.native.tune(stored, seconds, core_request(options), node.tensors)

    def wait(self) -> None:
        """Waits for the work that `to_device` queued for the sources. Only timing needs this."""
        self._node.native.wait()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ArgumentError("an image has no array until it is rendered into a new one")
        return np.asarray(self.render(), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        if not _dlpack.is_for_host(self._node, options):
            return _dlpack.export(self._node, **options)
        if _dlpack.place_of(self._node) != _dlpack.HOST:
            options.pop("stream", None)  # It is a CUDA stream.
        return self.render().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _dlpack.place_of(self._node)

    def __repr__(self) -> str:
        return f"<polyglaze.Image of shape {self.shape} and dtype {self.dtype}>"

    def _repr_png_(self) -> bytes | None:
        """The picture that a notebook shows.

        There is none for a Dask array, which may be too large to compute, nor for 32-bit integers,
        which have no value that stands for white.
        """
        if self._node.has_dask_source() or self.dtype.name in ("int32", "uint32"):
            return None
        scale = _LONGEST_PICTURE_EDGE / max(self.width, self.height)
        shown = self.resize(scale=scale, method="area") if scale < 1 else self
        options: Options = {"dtype": np.uint8, "order": "rgb", "profile": "srgb"}
        stored = shown._node.format_for(options)
        if stored.encoding.alpha == "none":
            options["channels"] = 1 if stored.channels <= 2 else 3
        pixels = shown._render(None, {**options, "alpha": "straight"})
        is_grey = pixels.shape[2:] == (1,)
        file = io.BytesIO()
        PIL.Image.fromarray(pixels[..., 0] if is_grey else pixels).save(file, "PNG")
        return file.getvalue()

    def __copy__(self) -> Self:
        return self

    def __getstate__(self) -> tuple[int, Recipe]:
        return PICKLE_VERSION, recipe_of(self._node.inputs_first())

    def __setstate__(self, state: tuple[int, Recipe]) -> None:
        version, recipe = state
        check_pickle_version(version)
        if version == 1:
            recipe = recipe_from_version_1(recipe)
        self._node = graph_from(recipe, lambda _, source: Node.of(source))

    @classmethod
    def _of(cls, node: Node) -> Self:
        image = object.__new__(cls)
        image._node = node
        return image

    def _render(self, out: Any, options: Options) -> Any:
        node = self._node
        if out is None:
            stored = node.format_for(options)
            array = np.empty(node.shape_for(stored), stored.dtype)
        elif "dtype" in options or "channels" in options:
            raise ArgumentError("'out' has a dtype and channels of its own; leave those out")
        elif (tensor := _arrays.tensor_of(out)) is not None:
            stored = node.format_for_out(tensor.dtype, tensor.channels, options)
            node.native.render_to_tensor(tensor, stored, core_request(options), node.tensors)
            return out
        else:
            array = _arrays.writable(out)
            channels = _arrays.with_channel_axis(array).shape[2]
            stored = node.format_for_out(_arrays.name_of(array.dtype), channels, options)
        pixels = _arrays.with_channel_axis(array)
        node.native.render(pixels, stored, core_request(options), node.tensors)
        return array


def as_image(value: Any) -> Image:
    return value if isinstance(value, Image) else Image(value)


def as_node(value: Any) -> Node:
    return as_image(value)._node
