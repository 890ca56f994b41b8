"""Runs the command on files of noise, and measures its time and peak memory."""

import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    mebibytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.mebibytes} MiB"


def vips(*words: object) -> None:
    subprocess.run(["vips", *map(str, words)], check=True)


def write_noise(image: Path, width: int, height: int, channels: int = 3) -> Path:
    """Writes a TIFF that repeats a patch of noise."""
    patch = image.with_name("patch.raw")
    patch.write_bytes(os.urandom(500 * 500 * channels))
    raw, tagged = patch.with_suffix(".v"), image.with_name("tagged.v")
    vips("rawload", patch, raw, 500, 500, channels)
    vips("copy", raw, tagged, "--interpretation", "srgb" if channels > 2 else "b-w")
    vips("embed", tagged, f"{image}[bigtiff]", 0, 0, width, height, "--extend", "repeat")
    return image


def run(program: str, source: Path, result: Path, steps: str) -> Cost:
    result.unlink(missing_ok=True)
    start = time.monotonic()
    words = [program, "run", str(source), str(result), *steps.split()]
    _, status, usage = os.wait4(os.posix_spawnp(program, words, os.environ), 0)
    if status != 0:
        raise SystemExit(f"the run failed: {steps[:200]}")
    return Cost(time.monotonic() - start, usage.ru_maxrss // 1024)
