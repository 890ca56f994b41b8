"""An image's source: an array, and what is known about the encoding of its values."""

from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from . import _arrays, _core
from ._formats import COLOR_KEYWORDS, result_format, source_format, untagged_curve
from ._options import Encoding
from ._pillow import read_picture


class Source(NamedTuple):
    pixels: Any  # A NumPy or a Dask array, or a `Tensor` on a CUDA device.
    encoding: Encoding  # From the caller's keywords.
    tags: Encoding  # From a Pillow image, for what the keywords leave open.

    def format(self) -> _core.PixelFormat:
        if isinstance(self.pixels, _core.Tensor):
            return source_format(self.pixels.dtype, self.pixels.channels, self.encoding)
        dtype = _arrays.sample_type_for(self.pixels.dtype)
        channels = self.pixels.shape[2] if self.pixels.ndim == 3 else 1
        return source_format(dtype, channels, self.tags | self.encoding)

    def is_float64(self) -> bool:
        return _arrays.name_of(np.dtype(self.pixels.dtype)) == "float64"

    def needs_float64(self) -> bool:
        """Whether 32-bit floats would lose precision. Assumed for a Dask array of float64."""
        if not self.is_float64():
            return False
        return _arrays.is_dask(self.pixels) or not _arrays.fits_float32(self.pixels)


def source_of(pixels: Any, encoding: Encoding) -> Source:
    """Reads an array, a tensor or a Pillow image. The keywords override the image's tags."""
    if (tensor := _arrays.tensor_of(pixels)) is not None:
        return Source(tensor, encoding, {})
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
    """The default format of a result: an array has no tags, so it gets the untagged encoding."""
    options: dict[str, str] = {}
    if "profile" in tags and own.encoding.curve != "data":
        options["curve"] = untagged_curve(own.dtype)
    if tags.get("alpha") == "premultiplied":
        options["alpha"] = "straight"
    return result_format(own, options) if options else own
