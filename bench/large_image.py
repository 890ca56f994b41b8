"""Measures the command's time and peak memory on huge RGB TIFFs.

It needs the `vips` command, and 10 GB in the folder that it is given.
"""

import argparse
import tempfile
from pathlib import Path

from command_runs import run, vips, write_noise
from pages import markdown, rewrite

WIDTH = 40_000
STEPS = "unsharp sigma=2 amount=0.8 exposure stops=0.3 saturation amount=1.2"


def check(program: str, source: Path, result: Path, height: int) -> None:
    """Compares the result's bottom right corner with the result for a crop of that corner."""
    small, whole, expected, found = (
        source.with_name(f"{name}.v") for name in ("small", "whole", "expected", "found")
    )
    vips("crop", f"{source}[access=sequential]", small, WIDTH - 600, height - 600, 600, 600)
    run(program, small, whole, STEPS)
    vips("crop", whole, expected, 100, 100, 500, 500)
    vips("crop", f"{result}[access=sequential]", found, WIDTH - 500, height - 500, 500, 500)
    pixels = slice(64, 64 + 500 * 500 * 3)
    if found.read_bytes()[pixels] != expected.read_bytes()[pixels]:
        raise SystemExit("the result is wrong")


def large_images(program: str, folder: Path) -> str:
    source, result, lines = folder / "in.tif", folder / "out.tif", []
    run(program, write_noise(source, WIDTH, 500), result, STEPS)  # Builds the programs.
    for height in (WIDTH // 10, WIDTH):
        seconds, peak = run(program, write_noise(source, WIDTH, height), result, STEPS)
        check(program, source, result, height)
        rate = WIDTH * height / seconds / 1e6
        lines.append([f"{WIDTH}x{height}", f"{seconds:.1f} s", f"{rate:.0f}", f"{peak} MiB"])
    return markdown(["", "Time", "Megapixels a second", "Peak memory"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/polyglaze")
    parser.add_argument("--folder", default="/var/tmp")
    parser.add_argument("--update-docs", action="store_true", help="puts the tables in the manual")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        table = large_images(arguments.program, Path(name))
    print(table)
    if arguments.update_docs:
        rewrite({"cpu large images": table})


if __name__ == "__main__":
    main()
