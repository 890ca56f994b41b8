"""Runs the reference pipeline on RGB TIFFs of 40000x4000 and 40000x40000: time and peak memory.

It needs the `vips` command, and 10 GB in the folder that it is given.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

WIDTH = 40_000
STEPS = "unsharp sigma=2 amount=0.8 exposure stops=0.3 saturation amount=1.2"


def vips(*words: object) -> None:
    subprocess.run(["vips", *map(str, words)], check=True)


def make_image(folder: Path, height: int) -> Path:
    patch, image = folder / "patch.ppm", folder / "in.tif"
    patch.write_bytes(b"P6 500 500 255\n" + os.urandom(500 * 500 * 3))
    vips("replicate", patch, f"{image}[bigtiff]", WIDTH // 500, height // 500)
    return image


def run(program: str, source: Path, result: Path) -> tuple[float, int]:
    """Returns the seconds and the peak memory in MiB."""
    start = time.monotonic()
    words = [program, "run", str(source), str(result), *STEPS.split()]
    _, status, usage = os.wait4(os.posix_spawnp(program, words, os.environ), 0)
    if status != 0:
        raise SystemExit("the run failed")
    return time.monotonic() - start, usage.ru_maxrss // 1024


def check(program: str, source: Path, result: Path, height: int) -> None:
    """Compares the result's bottom right corner with the result for a crop of that corner."""
    small, whole, expected, found = (
        source.with_name(f"{name}.v") for name in ("small", "whole", "expected", "found")
    )
    vips("crop", f"{source}[access=sequential]", small, WIDTH - 600, height - 600, 600, 600)
    run(program, small, whole)
    vips("crop", whole, expected, 100, 100, 500, 500)
    vips("crop", f"{result}[access=sequential]", found, WIDTH - 500, height - 500, 500, 500)
    pixels = slice(64, 64 + 500 * 500 * 3)
    if found.read_bytes()[pixels] != expected.read_bytes()[pixels]:
        raise SystemExit("the result is wrong")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/polyglaze")
    parser.add_argument("--folder", default="/var/tmp")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        result = Path(name) / "out.tif"
        run(arguments.program, make_image(Path(name), 500), result)  # Builds the programs.
        for height in (WIDTH // 10, WIDTH):
            source = make_image(Path(name), height)
            result.unlink()
            seconds, peak = run(arguments.program, source, result)
            check(arguments.program, source, result, height)
            rate = WIDTH * height / seconds / 1e6
            print(f"{WIDTH}x{height}: {seconds:.1f} s, {rate:.1f} megapixels a second, {peak} MiB")


if __name__ == "__main__":
    main()
