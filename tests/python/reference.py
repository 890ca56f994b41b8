"""What the manual promises, in float64. It shares no code with the library."""

from pathlib import Path

import numpy as np

CASES = Path(__file__).parents[1] / "cli" / "cases"
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def noise(*shape, seed=1):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def decode(pixels):
    stored = pixels / 255
    return np.where(stored <= 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)


def encode(light):
    light = light.clip(0, 1)
    return 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def blur(light, sigma):
    radius = int(np.ceil(3 * sigma))
    offsets = np.arange(-radius, radius + 1)
    weights = np.exp(-0.5 * (offsets / sigma) ** 2)
    for axis in (0, 1):
        places = np.arange(light.shape[axis])
        taps = [light.take(places + offset, axis, mode="clip") for offset in offsets]
        light = np.average(taps, axis=0, weights=weights)
    return light


def main_job(rgb):
    """unsharp sigma=2 amount=0.8 exposure stops=0.3 saturation amount=1.2"""
    light = decode(rgb)
    light = (light + 0.8 * (light - blur(light, 2))) * 2**0.3
    grey = (light @ LUMINANCE)[..., None]
    return encode(grey + 1.2 * (light - grey))


def assert_within_a_level(actual, expected):
    assert actual.shape == expected.shape
    assert np.abs(actual.astype(float) - expected).max() <= 1
