"""Images: recipes for pixels."""

import io
import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
import PIL.Image
from numpy.typing import DTypeLike

from . import _arrays, _core
from ._arrays import Array
from ._builtins import Builtins
from ._errors import ArgumentError
from ._options import (
    Encoding,
    Execution,
    Format,
    Options,
    check_keywords,
    core_format,
    core_request,
    dtype_of,
    encoding_in,
    format_in,
)
from ._recipes import (
    PICKLE_VERSION,
    Recipe,
    check_pickle_version,
    follow,
    has_dask_source,
    inputs_first,
    recipe_of,
)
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

    __slots__ = ("_first", "_format", "_has_channel_axis", "_native", "_pixels", "_step")

    _native: _core.Image
    _format: Format  # What it is stored as, unless the caller says otherwise.
    _has_channel_axis: bool
    _pixels: Any  # A source's array.
    _first: "Image | None"
    _step: "Step[Image] | None"

    def __init__(self, pixels: Any, **encoding: Unpack[Encoding]) -> None:
        """Borrows a NumPy array of any strides, a DLPack tensor on the host, or a Dask array.

        Its shape is (height, width), or (height, width, channels) with alpha last. Its samples
        are uint8, uint16, float16 or float32; float64 and bool are copied as float32. A Pillow
        image is copied too.
        """
        check_keywords(encoding, Encoding.__annotations__)
        if isinstance(pixels, Image):
            raise ArgumentError("that is an Image already")
        array = _arrays.as_pixels(pixels)
        self._has_channel_axis = array.ndim == 3
        self._format = {
            **encoding_in(encoding),
            "dtype": _arrays.sample_type_for(array.dtype),
            "channels": array.shape[2] if array.ndim == 3 else 1,
        }
        self._first = self._step = None
        stored = core_format(self._format)
        if _arrays.is_dask(array):
            self._pixels = array
            self._native = _core.Image.stand_in(array.shape[1], array.shape[0], stored)
        else:
            self._pixels = _arrays.readable(array)
            self._native = _core.Image.borrow(_arrays.with_channel_axis(self._pixels), stored)

    @classmethod
    def from_cube_file(cls, path: str | os.PathLike[str]) -> Self:
        """The table in a .cube file, for the filter `lut`."""
        table = _core.Image.from_cube_file(path)
        pixels = np.empty((table.height, table.width, 4), np.float32)
        stored = core_format({"dtype": np.float32, "channels": 4, "curve": "data"})
        table.render(pixels, stored, core_request({}))
        return cls(pixels, curve="data")

    @property
    def width(self) -> int:
        return self._native.width

    @property
    def height(self) -> int:
        return self._native.height

    @property
    def shape(self) -> tuple[int, ...]:
        """Of what `render` gives by default: with any colour or alpha that a filter has added."""
        return self._shape_for(self._format)

    @property
    def dtype(self) -> np.dtype[Any]:
        return dtype_of(self._format)

    def apply(self, filter: FilterLike, /, **arguments: Any) -> Self:
        """The result of a `Filter`, of GLSL, of a file, or of the built-in of that name.

        An argument is a number, a list of numbers, a choice's name, or a further input. A flat list
        gives a matrix by columns; a 2D array gives it as NumPy prints it. None is the default.
        """
        return self._after(make_step(filter, arguments, as_image))

    def render(self, out: Any = None, **options: Unpack[Options]) -> Array:
        """Computes the pixels, into `out` or a new array. `out` may be one of the sources.

        `dtype`, `channels`, `order`, `curve`, `primaries` and `alpha` say how they are stored;
        by default, as the first source's are. `devices` is a selection such as "gpu" or "all", or
        devices. `progress` is called with the share that is done, and `report` is filled in.
        """
        check_keywords(options, Options.__annotations__)
        if out is None:
            stored = format_in(options, self._format)
            core_format(stored)  # Refuses a wrong format before anything is allocated.
            array = np.empty(self._shape_for(stored), dtype_of(stored))
        elif "dtype" in options or "channels" in options:
            raise ArgumentError("'out' has a dtype and channels of its own; leave those out")
        else:
            array = _arrays.writable(out)
        pixels = _arrays.with_channel_axis(array)
        stored = format_in(
            {**options, "dtype": array.dtype, "channels": pixels.shape[2]}, self._format
        )
        self._native.render(pixels, core_format(stored), core_request(options))
        return array

    def to_device(self, **options: Unpack[Execution]) -> Self:
        """Computes the pixels into a device's memory, as the source for further filters."""
        check_keywords(options, Execution.__annotations__)
        return self._derived(self._native.render_to_device(core_request(options)))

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
        stored = core_format(format_in(options, self._format))
        channels = self._native.statistics(stored, bins, core_request(options))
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
        """The picture that a notebook shows. A Dask array may be too large to compute for that."""
        if has_dask_source(self):
            return None
        scale = _LONGEST_PICTURE_EDGE / max(self.width, self.height)
        shown = self.resize(scale=scale, method="area") if scale < 1 else self
        pixels = shown.render(
            dtype=np.uint8, order="rgb", curve="srgb", primaries="srgb", alpha="straight"
        )
        is_grey = pixels.shape[2:] == (1,)
        file = io.BytesIO()
        PIL.Image.fromarray(pixels[..., 0] if is_grey else pixels).save(file, "PNG")
        return file.getvalue()

    def __copy__(self) -> Self:
        return self

    def __getstate__(self) -> tuple[int, Recipe]:
        return PICKLE_VERSION, recipe_of(inputs_first(self))

    def __setstate__(self, state: tuple[int, Recipe]) -> None:
        check_pickle_version(state[0])
        image = follow(state[1], lambda _, array, encoding: Image(array, **encoding))
        for slot in Image.__slots__:
            setattr(self, slot, getattr(image, slot))

    def _shape_for(self, stored: Format) -> tuple[int, ...]:
        has_axis = self._has_channel_axis or stored["channels"] > 1
        return (self.height, self.width, stored["channels"])[: 3 if has_axis else 2]

    def _derived(self, core: _core.Image) -> Self:
        image = object.__new__(type(self))
        image._native = core
        image._format = {**self._format, "channels": core.channels}
        image._has_channel_axis = self._has_channel_axis
        image._pixels = image._first = image._step = None
        return image

    def _after(self, step: "Step[Image]") -> Self:
        inputs = {name: image._native for name, image in step.inputs.items()}
        image = self._derived(self._native.apply(step.filter, {**step.values, **inputs}))
        image._first, image._step = self, step
        return image


def as_image(value: Any) -> Image:
    return value if isinstance(value, Image) else Image(value)
