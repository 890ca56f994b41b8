"""Derives the pixel formats of sources and results from the caller's keywords."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import name_of
from ._errors import ArgumentError, FileError
from ._options import Encoding, Format, Profile

COLOR_KEYWORDS = frozenset({"curve", "primaries", "profile"})
FORMAT_KEYWORDS = frozenset(Format.__annotations__)

_NAMED_PROFILES = {"srgb": "srgb", "p3": "display_p3"}
_CURVES = ("srgb", "linear", "data", "bt709", "pq", "hlg")
_CHANNELS_OF_MODEL = {"grey": (1, 2), "rgb": (1, 2, 3, 4), "lab": (3, 4), "cmyk": (4,)}


def encoding_in(options: Mapping[str, Any]) -> Encoding:
    """The encoding keywords in `options`. A profile's path is replaced by the file's bytes."""
    if not options:
        return {}
    names = Encoding.__annotations__
    given = {name: options[name] for name in names if options.get(name) is not None}
    if given.get("curve", "srgb") not in _CURVES:
        raise ArgumentError(f"curve is one of {', '.join(_CURVES)}, not {given['curve']!r}")
    if "profile" in given:
        if "curve" in given or "primaries" in given:
            raise ArgumentError("a profile has a curve and primaries of its own; leave those out")
        given["profile"] = _name_or_bytes(given["profile"])
    return cast(Encoding, given)


@functools.lru_cache(maxsize=16)
def color_space(profile: str | bytes) -> _core.ColorSpace:
    if isinstance(profile, bytes):
        return _core.ColorSpace.from_icc(profile)
    return _core.ColorSpace.of("srgb", _NAMED_PROFILES[profile])


def untagged_curve(dtype: DTypeLike) -> Literal["srgb", "linear", "data"]:
    """The default curve for color that is stored in `dtype`."""
    if np.dtype(dtype).kind == "f":
        return "linear"
    return "srgb" if name_of(np.dtype(dtype)) in ("uint8", "uint16") else "data"


def source_format(dtype: DTypeLike, channels: int, given: Encoding) -> _core.PixelFormat:
    """A source's format. What the caller left unspecified gets the library's default."""
    encoding = None
    if given.keys() & COLOR_KEYWORDS:
        alpha = "none" if given.get("curve") == "data" else "straight"
        encoding = _encoding(given, untagged_curve(dtype), "srgb", alpha)
    elif "alpha" in given:
        encoding = _core.Encoding("unspecified", "srgb", given["alpha"], None)
    name = name_of(np.dtype(dtype))
    return _core.PixelFormat(name, channels, given.get("order", "rgb"), encoding)


def result_format(own: _core.PixelFormat, options: Mapping[str, Any]) -> _core.PixelFormat:
    """The format in which `render`, given `options`, stores an image whose own format is `own`."""
    if FORMAT_KEYWORDS.isdisjoint(options) and own.encoding.space is None:
        return own
    given = encoding_in(options)
    dtype = np.dtype(own.dtype if options.get("dtype") is None else options["dtype"])
    channels = options.get("channels")
    if channels not in (None, 1, 2, 3, 4):
        raise ArgumentError(f"channels is 1, 2, 3 or 4, not {channels!r}")

    if _keeps_color_space(own, dtype, channels) and not given.keys() & COLOR_KEYWORDS:
        kept = own.encoding
        alpha = given.get("alpha", kept.alpha)
        encoding = _core.Encoding(kept.curve, kept.primaries, alpha, kept.space)
    else:
        encoding = _converted_encoding(own, dtype, given)
    if channels is None:
        channels = _channels_in(encoding.space, own)
    return _core.PixelFormat(name_of(dtype), channels, given.get("order", own.order), encoding)


def _name_or_bytes(profile: Profile) -> str | bytes:
    if isinstance(profile, str) and profile in _NAMED_PROFILES:
        return profile
    if isinstance(profile, bytes | bytearray | memoryview):
        return bytes(profile)
    if not isinstance(profile, str | os.PathLike):
        raise ArgumentError(f"a profile is 'srgb', 'p3', ICC bytes or a path, not {profile!r}")
    try:
        return Path(profile).read_bytes()
    except OSError as error:
        raise FileError(f"cannot read the profile '{profile}': {error.strerror}") from error


def _encoding(given: Encoding, curve: str, primaries: str, alpha: str) -> _core.Encoding:
    """The given keywords, with defaults for the others. CMYK has no alpha."""
    profile = given.get("profile")
    space = None if profile is None else color_space(_name_or_bytes(profile))
    if _model(space) == "cmyk":
        alpha = "none"
    return _core.Encoding(
        "srgb" if space else given.get("curve", curve),
        given.get("primaries", primaries),
        given.get("alpha", alpha),
        space,
    )


def _model(space: _core.ColorSpace | None) -> str:
    return space.model if space else "rgb"


def _keeps_curve(own: _core.PixelFormat, dtype: np.dtype[Any]) -> bool:
    """A curve is kept only within a group of types: uint8 and uint16; other integers; floats."""
    if name_of(dtype) == own.dtype or own.encoding.curve == "data":
        return True
    return untagged_curve(dtype) == untagged_curve(own.dtype)


def _keeps_color_space(own: _core.PixelFormat, dtype: np.dtype[Any], channels: int | None) -> bool:
    fits = channels is None or channels in _CHANNELS_OF_MODEL[_model(own.encoding.space)]
    return fits and _keeps_curve(own, dtype)


def _converted_encoding(
    own: _core.PixelFormat, dtype: np.dtype[Any], given: Encoding
) -> _core.Encoding:
    before = own.encoding
    keeps_curve = _keeps_curve(own, dtype) and before.space is None
    curve = before.curve if keeps_curve else untagged_curve(dtype)
    alpha = "straight" if _model(before.space) == "cmyk" else before.alpha
    leaves_hdr = before.curve in ("pq", "hlg") and given.get("curve", curve) == "srgb"
    return _encoding(given, curve, "srgb" if leaves_hdr else before.primaries, alpha)


def _channels_in(space: _core.ColorSpace | None, own: _core.PixelFormat) -> int:
    """How many channels an image of the format `own` has after conversion to `space`."""
    before, after = _model(own.encoding.space), _model(space)
    if "cmyk" in (before, after):
        return {"cmyk": 4, "grey": 1}.get(after, 3)
    alpha = 1 - own.channels % 2
    if after == "grey":
        return 1 + alpha
    return 3 + alpha if after == "lab" else own.channels
