"""Reads Pillow images into arrays, interpreting their tags as the `polyglaze` command does."""

import functools
from typing import Any

import numpy as np
import PIL.Image
from PIL.ExifTags import IFD, Base, Interop

from . import _arrays, _core
from ._arrays import Array
from ._errors import ArgumentError
from ._formats import color_space
from ._options import Encoding

# CIE x and y of white, red, green and blue, as a PNG's cHRM chunk has them.
_SRGB = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_ADOBE_RGB = (0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
_ADOBE_RGB_GAMMA = 563 / 256

# Pillow scales the samples of these PNGs to 8 bits, but not their color key.
_BITS_OF_RAW_MODE = {"L;2": 2, "L;4": 4, "RGB;16B": 16}


def read_picture(picture: PIL.Image.Image, is_described: bool) -> tuple[Array, Encoding]:
    """The current frame's samples, upright, and the tags that say what they mean.

    CMYK without a profile is converted to RGB, unless `is_described` says that the caller has given
    a profile or declared the samples plain data.
    """
    key = _color_key(picture)  # Before loading, which forgets how the file stored the samples.
    picture.load()
    tags: Encoding = {}
    if profile := _profile_of(picture):
        tags["profile"] = profile
    samples = _samples_of(picture, keeps_inks=is_described or "profile" in tags)
    if key is not None:
        samples = _with_alpha_from_key(samples, key)
    if picture.mode in ("RGBa", "La"):
        tags["alpha"] = "premultiplied"
    elif picture.mode != "CMYK" and samples.shape[2:] in ((2,), (4,)):
        tags["alpha"] = "straight"
    return _upright(samples, picture.getexif().get(Base.Orientation)), tags


def _samples_of(picture: PIL.Image.Image, keeps_inks: bool) -> Array:
    if picture.mode in ("RGBa", "La", "LAB") or (picture.mode == "CMYK" and keeps_inks):
        # Band by band, since Pillow would export Lab's a and b as signed bytes.
        return np.dstack([np.asarray(band) for band in picture.split()])
    if picture.mode == "1":
        return np.asarray(picture.convert("L"))
    samples = _arrays.as_numpy(picture)
    if picture.mode == "I" and picture.format in ("PNG", "PPM"):
        return _as_uint16_if_exact(samples)
    if picture.format == "TIFF" and samples.ndim == 2:
        return _tiff_samples(samples, getattr(picture, "tag_v2", {}))
    return samples


def _as_uint16_if_exact(samples: Array) -> Array:
    """Pillow widens 16-bit files to int32. Narrows them again, unless a value no longer fits."""
    narrow = samples.astype(np.uint16)
    return narrow if np.array_equal(narrow, samples) else samples


def _tiff_samples(samples: Array, fields: Any) -> Array:
    """Applies those fields of a grey TIFF that Pillow has no mode for."""
    bits = fields.get(Base.BitsPerSample, (1,))[0]
    is_signed = fields.get(Base.SampleFormat, (1,))[0] == 2
    if samples.dtype.kind == "f":
        return samples
    if bits in (8, 32):
        return samples.view(f"{'i' if is_signed else 'u'}{samples.itemsize}")
    if bits == 12:
        samples = np.rint(samples * (65535 / 4095)).astype(np.uint16)
    is_white_zero = fields.get(Base.PhotometricInterpretation) == 0
    return ~samples if is_white_zero and samples.dtype.name == "uint16" else samples


def _color_key(picture: PIL.Image.Image) -> Array | None:
    """The color that stands for transparency. A palette's transparency is handled elsewhere."""
    key = picture.info.get("transparency")
    if key is None or picture.mode.split(";")[0] not in ("1", "L", "I", "RGB"):
        return None
    values = np.atleast_1d(key)
    if picture.mode == "1":
        return np.where(values, 255, 0)
    tiles = getattr(picture, "tile", None) if picture.format == "PNG" else None
    bits = _BITS_OF_RAW_MODE.get(tiles[0][3] if tiles else "", 8)
    if bits == 16 or (picture.mode == "RGB" and values.max() > 255):
        return values // 256
    return values * (255 // ((1 << bits) - 1))


def _with_alpha_from_key(samples: Array, key: Array) -> Array:
    colors = _arrays.with_channel_axis(samples)
    if colors.dtype.kind != "u":
        colors = _as_uint16_if_exact(colors)
    alpha = (colors != key).any(axis=2) * colors.dtype.type(np.iinfo(colors.dtype).max)
    return np.dstack([colors, alpha])


def _upright(samples: Array, orientation: object) -> Array:
    """Applies an EXIF orientation, which is a number from 1 to 8."""
    if orientation in (5, 6, 7, 8):
        samples = samples.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        samples = samples[:, ::-1]
    if orientation in (3, 4, 7, 8):
        samples = samples[::-1]
    return np.ascontiguousarray(samples)


def _profile_of(picture: PIL.Image.Image) -> str | bytes | None:
    if picture.mode == "LAB":
        return _core.ColorSpace.lab().icc(3)
    is_grey = picture.mode.split(";")[0] in ("1", "L", "LA", "La", "I", "F")
    models = ("cmyk",) if picture.mode == "CMYK" else ("rgb", "grey") if is_grey else ("rgb",)
    embedded = picture.info.get("icc_profile")
    if isinstance(embedded, bytes) and _model_of(embedded) in models:
        return embedded
    if picture.mode == "CMYK":
        return None
    if "srgb" in picture.info:
        return "srgb"
    if not is_grey and _is_marked_as_adobe_rgb(picture):
        return _profile_from(_ADOBE_RGB, _ADOBE_RGB_GAMMA, 3)
    return _png_profile(picture.info, is_grey)


def _model_of(profile: bytes) -> str | None:
    """The profile's color model, or None if it is damaged. Viewers ignore such profiles too."""
    try:
        return color_space(profile).model
    except ArgumentError:
        return None


def _is_marked_as_adobe_rgb(picture: PIL.Image.Image) -> bool:
    """Cameras mark Adobe RGB in EXIF instead of embedding a profile."""
    exif = picture.getexif()
    photo = exif.get_ifd(IFD.Exif)
    if photo.get(Base.ColorSpace) != 0xFFFF or IFD.Interop not in photo:
        return False
    return bool(exif.get_ifd(IFD.Interop).get(Interop.InteropIndex) == "R03")


def _png_profile(info: dict[Any, Any], is_grey: bool) -> str | bytes | None:
    """The profile for the gAMA and cHRM chunks. Text chunks of the same names are ignored."""
    inverse, points = info.get("gamma"), info.get("chromaticity")
    gamma = 1 / inverse if isinstance(inverse, float) and inverse > 0 else None
    if is_grey or not isinstance(points, tuple):
        if gamma is None:
            return None
        points = _SRGB
    # Writers that omit the sRGB chunk store a gamma of 2.2 instead, and browsers read that as sRGB.
    if np.allclose(points, _SRGB, rtol=0, atol=0.001) and abs((gamma or 2.2) - 2.2) < 0.03:
        return "srgb"
    return _profile_from(points, gamma, 1 if is_grey else 3)


@functools.lru_cache(maxsize=16)
def _profile_from(points: tuple[float, ...], gamma: float | None, channels: int) -> bytes:
    pairs = np.reshape(points, (4, 2)).tolist()
    return _core.ColorSpace.from_chromaticities(pairs, gamma).icc(channels)
