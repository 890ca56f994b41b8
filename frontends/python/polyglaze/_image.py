"""Images: recipes for pixels."""

import io
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
import PIL.Image
from numpy.typing import DTypeLike

from . import _arrays, _core
from ._arrays import Array
from ._builtins import Builtins
from ._errors import ArgumentError, PrecisionWarning
from ._formats import encoding_in, result_format
from ._options import Encoding, Execution, Options, check_keywords, core_request
from ._pickles import PICKLE_VERSION, check_pickle_version, recipe_from_version_1
from ._recipes import Recipe, follow, has_dask_source, inputs_first, recipe_of, sources_of
from ._sources import Source, source_of, without_tags
from ._steps import FilterLike, Step, make_step

if TYPE_CHECKING:
    import dask.array

_LONGEST_PICTURE_EDGE = 1024


@dataclass(frozen=True)
class ChannelStatistics:
    """Of one channel's samples, with integers scaled to 0..1. The bins are equal, from 0 to 1."""

    minimum: float
    maximum: float
    mean: float
    histogram: list[int] = field(repr=False)


class Image(Builtins):
    """A recipe for pixels: an array, or a filter applied to other images.

    Each built-in filter is a method that gives a new image. Nothing is computed until `render`,
    which reads the arrays as they are then. It pickles, and any thread may use it.
    """

    __slots__ = ("_first", "_has_channel_axis", "_native", "_source", "_step", "_tags")

    _native: _core.Image
    _has_channel_axis: bool
    _tags: Encoding  # Those of its first source.
    _source: Source | None
    _first: "Image | None"
    _step: "Step[Image] | None"

    def __init__(self, pixels: Any, **encoding: Unpack[Encoding]) -> None:
        """Borrows a NumPy array of any strides, a DLPack tensor on the host, or a Dask array.

        Its shape is (height, width), or (height, width, channels) with alpha last. Its samples
        are integers of up to 32 bits, or floats; bool is copied as float32. A Pillow image is
        copied too, and read with its transparency, its color profile and its orientation.

        Unless the keywords say otherwise, uint8 and color in uint16 are sRGB, and color in floats
        is linear light. One channel of more than 8 bits, and other integers, are plain data.
        """
        check_keywords(encoding, Encoding.__annotations__)
        if isinstance(pixels, Image):
            raise ArgumentError("that is an Image already")
        self._read(source_of(pixels, encoding_in(encoding)))

    @classmethod
    def from_cube_file(cls, path: str | os.PathLike[str]) -> Self:
        """The table in a .cube file, for the filter `lut`."""
        table = _core.Image.from_cube_file(path)
        pixels = np.empty((table.height, table.width, table.format.channels), table.format.dtype)
        table.render(pixels, table.format, core_request({}))
        return cls(pixels, curve="data")

    @property
    def width(self) -> int:
        return self._native.width

    @property
    def height(self) -> int:
        return self._native.height

    @property
    def shape(self) -> tuple[int, ...]:
        """Of what `render` gives by default: with any color or alpha that a filter has added."""
        return self._shape_for(self._format_for({}))

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._format_for({}).dtype)

    @property
    def profile(self) -> bytes | None:
        """The ICC profile of what `render` gives by default. Plain data, PQ and HLG have none."""
        stored = self._format_for({})
        encoding = stored.encoding
        if encoding.curve == "data":
            space = self._native.color_space
        else:
            space = encoding.space or _core.ColorSpace.of(encoding.curve, encoding.primaries)
        return (space and space.icc(stored.channels)) or None

    def apply(self, filter: FilterLike, /, **arguments: Any) -> Self:
        """The result of a `Filter`, of GLSL, of a file, or of the built-in of that name.

        An argument is a number, a list of numbers, a choice's name, or a further input. A flat list
        gives a matrix by columns; a 2D array gives it as NumPy prints it. None is the default.
        """
        return self._after(make_step(filter, arguments, as_image))

    def render(self, out: Any = None, **options: Unpack[Options]) -> Array:
        """Computes the pixels, into `out` or a new array. `out` may be one of the sources.

        `dtype`, `channels`, `order`, `curve`, `primaries`, `profile` and `alpha` say how they are
        stored; by default, as the first source's are, and as sRGB if that is a Pillow image with a
        profile. `devices` is a selection such as "gpu" or "all", or devices. `progress` is called
        with the share that is done, and `report` is filled in.
        """
        check_keywords(options, Options.__annotations__)
        self._warn_if_rounded(self)
        return self._render(out, options)

    def to_device(self, **options: Unpack[Execution]) -> Self:
        """Computes the pixels into a device's memory, as the source for further filters."""
        check_keywords(options, Execution.__annotations__)
        kept = self._derived(self._native.render_to_device(core_request(options)))
        self._warn_if_rounded(kept)
        return kept

    def to_dask(self, chunks: Any = None, **options: Unpack[Options]) -> "dask.array.Array":
        """The result as a Dask array, each of whose chunks reads just the pixels that it needs.

        `chunks` is for the rows and columns, in any form that Dask takes. The options are those of
        `render`. Each worker uses its own devices, so `devices` can only be a selection.
        """
        from ._dask import to_dask

        return to_dask(self, chunks, options)

    def statistics(self, bins: int = 256, **options: Unpack[Options]) -> list[ChannelStatistics]:
        """For each channel of what `render` would give. No pixel comes back from a GPU."""
        check_keywords(options, Options.__annotations__)
        self._warn_if_rounded(self)
        channels = self._native.statistics(self._format_for(options), bins, core_request(options))
        return [ChannelStatistics(*channel) for channel in channels]

    def wait(self) -> None:
        """Waits for the work that `to_device` queued for its sources. Only timing needs this."""
        self._native.wait()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ArgumentError("an image has no array until it is rendered into a new one")
        return np.asarray(self.render(), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        return self.render().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _arrays.DLPACK_HOST

    def __repr__(self) -> str:
        return f"<polyglaze.Image of shape {self.shape} and dtype {self.dtype}>"

    def _repr_png_(self) -> bytes | None:
        """The picture that a notebook shows.

        A Dask array may be too large to compute for that, and 32-bit integers have no white.
        """
        if has_dask_source(self) or self.dtype.name in ("int32", "uint32"):
            return None
        scale = _LONGEST_PICTURE_EDGE / max(self.width, self.height)
        shown = self.resize(scale=scale, method="area") if scale < 1 else self
        options: Options = {"dtype": np.uint8, "order": "rgb", "profile": "srgb"}
        stored = shown._format_for(options)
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
        return PICKLE_VERSION, recipe_of(inputs_first(self))

    def __setstate__(self, state: tuple[int, Recipe]) -> None:
        version, recipe = state
        check_pickle_version(version)
        if version == 1:
            recipe = recipe_from_version_1(recipe)
        image = follow(recipe, lambda _, source: Image._of(source))
        for slot in Image.__slots__:
            setattr(self, slot, getattr(image, slot))

    @classmethod
    def _of(cls, source: Source) -> Self:
        image = object.__new__(cls)
        image._read(source)
        return image

    def _read(self, source: Source) -> None:
        if _arrays.is_dask(source.pixels):
            height, width = source.pixels.shape[:2]
            self._native = _core.Image.stand_in(width, height, source.format())
        else:
            source = source._replace(pixels=_arrays.readable(source.pixels))
            pixels = _arrays.with_channel_axis(source.pixels)
            self._native = _core.Image.borrow(pixels, source.format())
        self._has_channel_axis = source.pixels.ndim == 3
        self._source, self._tags = source, source.tags
        self._first = self._step = None

    def _format_for(self, options: Mapping[str, Any]) -> _core.PixelFormat:
        return result_format(without_tags(self._native.format, self._tags), options)

    def _shape_for(self, stored: _core.PixelFormat) -> tuple[int, ...]:
        has_axis = self._has_channel_axis or stored.channels > 1
        return (self.height, self.width, stored.channels)[: 3 if has_axis else 2]

    def _render(self, out: Any, options: Options) -> Array:
        if out is None:
            stored = self._format_for(options)
            array = np.empty(self._shape_for(stored), stored.dtype)
        elif "dtype" in options or "channels" in options:
            raise ArgumentError("'out' has a dtype and channels of its own; leave those out")
        else:
            array = _arrays.writable(out)
            channels = _arrays.with_channel_axis(array).shape[2]
            stored = self._format_for({**options, "dtype": array.dtype, "channels": channels})
        self._native.render(_arrays.with_channel_axis(array), stored, core_request(options))
        return array

    def _warn_if_rounded(self, result: "Image", stacklevel: int = 3) -> None:
        """`result` is this image, or its copy on a device. It stays float64 while it is exact."""
        own = result._native.format
        if own.encoding.curve != "data" or own.dtype == "float64":
            return
        if any(source.needs_float64() for source in sources_of(self)):
            message = (
                "the float64 data is rounded to 32-bit floats; astype(np.float32) accepts that"
            )
            warnings.warn(message, PrecisionWarning, stacklevel=stacklevel)

    def _derived(self, core: _core.Image) -> Self:
        image = object.__new__(type(self))
        image._native = core
        image._has_channel_axis, image._tags = self._has_channel_axis, self._tags
        image._source = image._first = image._step = None
        return image

    def _after(self, step: "Step[Image]") -> Self:
        inputs = {name: image._native for name, image in step.inputs.items()}
        image = self._derived(self._native.apply(step.filter, {**step.values, **inputs}))
        image._first, image._step = self, step
        return image


def as_image(value: Any) -> Image:
    return value if isinstance(value, Image) else Image(value)
