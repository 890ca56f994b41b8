"""Pickle versions. An older pickle is migrated by making its release's defaults explicit."""

from typing import Any

import numpy as np

from . import _arrays, _core
from ._errors import ArgumentError
from ._formats import untagged_curve
from ._options import Encoding
from ._recipes import Recipe
from ._sources import Source
from ._steps import Value

PICKLE_VERSION = 2


def check_pickle_version(version: int) -> None:
    if version > PICKLE_VERSION:
        raise ArgumentError(f"the pickle is from a later Polyglaze than {_core.version()}")


def recipe_from_version_1(recipe: Recipe) -> Recipe:
    migrated: Recipe = []
    for kind, *entry in recipe:
        if kind == "source":
            migrated.append((kind, *version_1_source(*entry)))
        else:
            filter, values, *inputs = entry
            migrated.append((kind, filter, version_1_values(filter, values), *inputs))
    return migrated


def version_1_source(pixels: Any, encoding: Encoding) -> Source:
    """Version 1 read all arrays as color, channel 2 or 4 as alpha, and float64 as float32."""
    array = _arrays.as_pixels(pixels)
    if array.dtype.name == "float64":
        array = array.astype(np.float32)
    defaults: Encoding = {"alpha": "straight"}
    if "profile" not in encoding:
        defaults["curve"] = untagged_curve(_arrays.sample_type_for(array.dtype))
    return Source(array, defaults | encoding, {})


def version_1_values(filter: _core.Filter | str, values: dict[str, Value]) -> dict[str, Value]:
    """In version 1, resampling had no anti-ringing, which is now the default for color."""
    resamples = filter in ("affine", "perspective", "resize", "rotate", "warp")
    return {**values, "antiring": [0.0]} if resamples else values
