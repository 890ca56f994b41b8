"""Measures the command's time and peak memory on RGB TIFFs: huge ones, and with long graphs.

It needs the `vips` command, and 10 GB in the folder that it is given.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

from pages import markdown, rewrite

WIDTH = 40_000
STEPS = "unsharp sigma=2 amount=0.8 exposure stops=0.3 saturation amount=1.2"
REPEATED_STEPS = {
    "`exposure`": "exposure stops=0.001",
    "`blur sigma=0.3`": "blur sigma=0.3",
    "A filter that reads anywhere": str(Path(__file__).resolve().parent / "filters/lens.glsl"),
}
REPEATS = (100, 1000)


def vips(*words: object) -> None:
    subprocess.run(["vips", *map(str, words)], check=True)


def make_image(folder: Path, width: int, height: int) -> Path:
    patch, image = folder / "patch.ppm", folder / "in.tif"
    patch.write_bytes(b"P6 500 500 255\n" + os.urandom(500 * 500 * 3))
    vips("embed", patch, f"{image}[bigtiff]", 0, 0, width, height, "--extend", "repeat")
    return image


def run(program: str, source: Path, result: Path, steps: str = STEPS) -> tuple[float, int]:
    """Returns the seconds and the peak memory in MiB."""
    start = time.monotonic()
    words = [program, "run", str(source), str(result), *steps.split()]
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


def large_images(program: str, folder: Path) -> str:
    result, lines = folder / "out.tif", []
    run(program, make_image(folder, WIDTH, 500), result)  # Builds the programs.
    for height in (WIDTH // 10, WIDTH):
        source = make_image(folder, WIDTH, height)
        result.unlink()
        seconds, peak = run(program, source, result)
        check(program, source, result, height)
        rate = WIDTH * height / seconds / 1e6
        lines.append([f"{WIDTH}x{height}", f"{seconds:.1f} s", f"{rate:.0f}", f"{peak} MiB"])
    return markdown(["", "Time", "Megapixels a second", "Peak memory"], lines)


def long_graphs(program: str, folder: Path) -> str:
    source, result = make_image(folder, 1920, 1080), folder / "long.tif"

    def cell(step: str, repeats: int) -> str:
        steps = " ".join([step] * repeats)
        run(program, source, result, steps)  # Builds the programs.
        seconds, peak = run(program, source, result, steps)
        return f"{seconds:.2f} s, {peak} MiB"

    lines = [
        [title, *(cell(step, repeats) for repeats in REPEATS)]
        for title, step in REPEATED_STEPS.items()
    ]
    return markdown(["", *(f"{repeats} times" for repeats in REPEATS)], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/polyglaze")
    parser.add_argument("--folder", default="/var/tmp")
    parser.add_argument("--update-docs", action="store_true", help="puts the tables in the manual")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        parts = {
            "cpu long graphs": long_graphs(arguments.program, Path(name)),
            "cpu large images": large_images(arguments.program, Path(name)),
        }
    print(*parts.values(), sep="\n\n")
    if arguments.update_docs:
        rewrite(parts)


if __name__ == "__main__":
    main()
