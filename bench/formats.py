"""Pixel formats, noise in each of them, and the comparison of two results."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]  # Height x width x channels.
Size = tuple[int, int]  # The width and the height.

SMALL, FULL_HD, LARGE = (224, 224), (1920, 1080), (6000, 4000)

_DTYPES = {"u8": np.uint8, "u16": np.uint16, "f32": np.float32}
_COMPARED_ROWS = 200


@dataclass(frozen=True)
class Format:
    """Its name is `u8x3` for plain data, and `srgb-u8x3` for color in that space."""

    sample: str  # u8, u16 or f32.
    channels: int
    space: str = ""  # srgb, p3 or linear. Plain data has none.

    @staticmethod
    def parse(name: str) -> "Format":
        match = re.fullmatch(r"(?:(srgb|p3|linear)-)?(u8|u16|f32)x([134])", name)
        if not match:
            raise ValueError(f"{name} is not a format")
        return Format(match[2], int(match[3]), match[1] or "")

    def __str__(self) -> str:
        return f"{self.space}-{self.sample}x{self.channels}".removeprefix("-")

    @property
    def dtype(self) -> Any:
        return _DTYPES[self.sample]

    @property
    def white(self) -> float:
        return white_of(self.dtype)

    def plain(self) -> "Format":
        return replace(self, space="")


def white_of(dtype: Any) -> float:
    return np.iinfo(dtype).max if np.issubdtype(dtype, np.integer) else 1.0


@lru_cache(maxsize=4)
def noise(format: Format, size: Size, is_opaque: bool, seed: int = 1) -> Pixels:
    """Callers share the array, so they must not change it."""
    shape, random = (size[1], size[0], format.channels), np.random.default_rng(seed)
    if format.sample == "f32":
        pixels: Pixels = random.random(shape, np.float32)
    else:
        pixels = random.integers(0, int(format.white), shape, format.dtype, endpoint=True)
    if is_opaque and format.channels == 4:
        pixels[..., 3] = format.white
    return pixels


@dataclass(frozen=True)
class Tolerance:
    """How far a peer's result may be from ours."""

    levels: float = 1.0  # Of 255.
    outliers: float = 0.0  # The share of the samples that may differ by more.

    def error(self, ours: Pixels, theirs: Pixels) -> float:
        """The largest difference apart from the outliers, in levels, over evenly spaced rows."""
        if ours.shape != theirs.shape:
            raise ValueError(f"the results have the shapes {ours.shape} and {theirs.shape}")
        step = len(ours) // _COMPARED_ROWS | 1  # An odd step meets every row of a tile in turn.
        rows = [*range(0, len(ours), step), len(ours) - 1]
        differences = np.abs(np.subtract(ours[rows], theirs[rows], dtype=np.float32))
        largest = (
            np.quantile(differences, 1 - self.outliers) if self.outliers else differences.max()
        )
        is_counts = ours.dtype == np.int64
        return float(largest) * (1 if is_counts else 255 / white_of(ours.dtype))
