"""An image's source: an array, and what is known of the meaning of its values."""

from typing import Any, NamedTuple

import PIL.Image

from . import _arrays, _core
from ._formats import COLOR_KEYWORDS, result_format, source_format, untagged_curve
from ._options import Encoding
from ._pillow import read_picture


class Source(NamedTuple):
    pixels: Any  # A NumPy or a Dask array.
    encoding: Encoding  # What the caller said.
    tags: Encoding  # What a Pillow image said besides.

    def format(self) -> _core.PixelFormat:
        dtype = _arrays.sample_type_for(self.pixels.dtype)
        channels = self.pixels.shape[2] if self.pixels.ndim == 3 else 1
        return source_format(dtype, channels, self.tags | self.encoding)

    def needs_float64(self) -> bool:
        """Whether it may hold doubles that 32-bit floats cannot. A Dask array is not computed."""
        if self.pixels.dtype.name != "float64":
            return False
        return _arrays.is_dask(self.pixels) or not _arrays.fits_float32(self.pixels)


def source_of(pixels: Any, encoding: Encoding) -> Source:
    """The caller's keywords take the place of a Pillow image's tags."""
    tags: Encoding = {}
    if isinstance(pixels, PIL.Image.Image):
        pixels, tags = read_picture(
            pixels, "profile" in encoding or encoding.get("curve") == "data"
        )
    if encoding.keys() & COLOR_KEYWORDS:
        tags.pop("profile", None)
    if "alpha" in encoding:
        tags.pop("alpha", None)
    return Source(_arrays.as_pixels(pixels), encoding, tags)


def without_tags(own: _core.PixelFormat, tags: Encoding) -> _core.PixelFormat:
    """An array carries no tags, so a result that would need them is stored as an untagged one."""
    options: dict[str, str] = {}
    if "profile" in tags and own.encoding.curve != "data":
        options["curve"] = untagged_curve(own.dtype)
    if tags.get("alpha") == "premultiplied":
        options["alpha"] = "straight"
    return result_format(own, options) if options else own
