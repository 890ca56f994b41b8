"""The reference pipeline: its constants, its input, and its result in float64."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import correlate1d

Pixels = NDArray[np.uint8]  # Height x width x RGBA.
Reals = NDArray[np.float64]

DESCRIPTION = "unsharp sigma=2 amount=0.8 exposure stops=0.3 saturation amount=1.2"
SIGMA = 2.0
SHARPEN = 0.8
GAIN = math.pow(2.0, 0.3)
SATURATION = 1.2
LUMINANCE = (0.2126, 0.7152, 0.0722)
RADIUS = math.ceil(3 * SIGMA)

# Where the sRGB curve's straight foot ends, in linear light.
SRGB_KNEE = 0.0031308


def gaussian() -> Reals:
    offsets = np.arange(-RADIUS, RADIUS + 1, dtype=np.float64)
    weights: Reals = np.exp(-0.5 * (offsets / SIGMA) ** 2)
    weights /= weights.sum()
    return weights


def decoding_table() -> Reals:
    """The linear light of each of the 256 sRGB levels."""
    stored = np.arange(256, dtype=np.float64) / 255
    return np.where(stored <= 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)


def random_pixels(width: int, height: int) -> Pixels:
    """Opaque noise. With random alpha, the peers would have to weight colour by it too."""
    pixels = np.random.default_rng(1).integers(0, 256, (height, width, 4), dtype=np.uint8)
    pixels[..., 3] = 255
    return pixels


def _sharpen_and_expose(channel: Pixels) -> Reals:
    linear = decoding_table()[channel]
    across = correlate1d(linear, gaussian(), axis=1, mode="nearest")
    blurred: Reals = correlate1d(across, gaussian(), axis=0, mode="nearest")
    return (linear + SHARPEN * (linear - blurred)) * GAIN


def _encode(linear: Reals) -> Reals:
    clamped = np.clip(linear, 0, 1)
    curved = 1.055 * clamped ** (1 / 2.4) - 0.055
    return 255 * np.where(clamped <= SRGB_KNEE, 12.92 * clamped, curved)


class Reference:
    """The exact result for opaque pixels, in levels from 0 to 255, not rounded."""

    def __init__(self, pixels: Pixels) -> None:
        colours = [_sharpen_and_expose(pixels[..., channel]) for channel in range(3)]
        grey = sum(weight * colour for weight, colour in zip(LUMINANCE, colours, strict=True))
        self._planes = [_encode(grey + SATURATION * (colour - grey)) for colour in colours]
        self._planes.append(pixels[..., 3].astype(np.float64))

    def largest_error(self, result: Pixels) -> float:
        """In levels. Rounding alone accounts for 0.5."""
        return max(
            float(np.abs(result[..., channel] - plane).max())
            for channel, plane in enumerate(self._planes)
        )
