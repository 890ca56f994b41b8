"""Shows that the command's time and peak memory grow no faster than its job.

Each job runs at a usual size and at ten times that. It needs the `vips` command, and 2 GB in the
folder that it is given.
"""

import argparse
import contextlib
import filecmp
import itertools
import math
import shutil
import tempfile
from pathlib import Path

from command_runs import Cost, run, write_noise
from pages import ROOT, markdown, rewrite

Size = tuple[int, int]

HD = (1920, 1080)
PHOTO = (6000, 4000)

# Each built-in with the parameters that cost most. Those that only set the size of the result have
# no useful limit. The files are those of `write_inputs`.
LARGEST = {
    "affine": "matrix=0.8,0.15,-0.3,0.8,35,0 method=cubic",
    "arithmetic": "other=in.tif operation=divide",
    "bilateral": "sigma=16",
    "blur": "sigma=1000",
    "box": "radius=1000",
    "color_matrix": "matrix=0.28,0.2,0.11,0.93,0.68,0.36,0.09,0.07,0.04",
    "composite": "overlay=alpha.tif blend=screen",
    "contrast": "amount=1000",
    "convert": "to=lab",
    "convolve": f"weights={','.join(['1'] * 1089)} normalized=true",
    "crop": "x=1 y=1",
    "curves": "points=0,0,0.25,0.12,0.75,0.9,1,1",
    "dilate": "radius=1000",
    "erode": "radius=1000",
    "exposure": "stops=64",
    "flatten": "",
    "flip": "direction=vertical",
    "from_i420": "cb=chroma.tif cr=chroma.tif",
    "from_nv12": "chroma=chroma_pairs.tif",
    "gamma": "gamma=100",
    "grey": "",
    "hue": "angle=360",
    "invert": "",
    "levels": "gamma=100",
    "lut": "table=table.cube",
    "mask": "mask=grey.tif",
    "median": "radius=1000",
    "pad": "margin=1000 mode=mirror",
    "perspective": "corners=40,10,1300,25,1550,950,5,1050",
    "premultiply": "",
    "reduce": "",
    "resize": "width=1",
    "rotate": "angle=45 method=cubic",
    "saturation": "amount=2",
    "sharpen": "sigma=1000",
    "sobel": "",
    "threshold": "level=0.5",
    "to_plane": "plane=cr",
    "tonemap": "peak=1e6",
    "unpremultiply": "",
    "unsharp": "sigma=1000",
    "warp": "matrix=1,0,0,0.3,1,0.00002,-10,0,0.9 method=cubic",
    "white_balance": "temperature=15000",
}
SOURCES = {
    "flatten": "alpha.tif",
    "from_i420": "grey.tif",
    "from_nv12": "grey.tif",
    "premultiply": "alpha.tif",
    "unpremultiply": "alpha.tif",
}
SMALLER_SIZES = {"median": (512, 512)}  # At ten times the usual size it would take minutes.

# The turned image is shrunk, since writing gigabytes would measure the disk.
ON_PHOTOS = [
    "resize width=64",
    "resize width=1000",
    "blur sigma=150",
    "rotate angle=30 resize scale=0.25",
]

CHAINS = {
    "exposure stops=0.001": 100,
    "blur sigma=0.3": 100,
    "unsharp sigma=8": 10,
    "rotate angle=30 expand=false": 3,
    "lens.glsl": 10,
}

LIMITED = ["blur sigma=60", " ".join(["rotate angle=30 expand=false"] * 6), "resize width=64"]
LIMITS = ["1G", "256M", "64M", "32M", "16M", "8M", "4M"]

# Time varies from run to run, and a larger image no longer fits the caches.
MAX_GROWTH_OF_TIME = 15
MAX_GROWTH_OF_MEMORY = 10
MAX_SLOWDOWN_AT_HALF_THE_MEMORY = 3

SOURCE, RESULT, EXPECTED = Path("in.tif"), Path("out.tif"), Path("expected.tif")


def tenfold(size: Size) -> Size:
    width, height = (2 * round(edge * math.sqrt(10) / 2) for edge in size)
    return width, height


def write_inputs(size: Size) -> None:
    width, height = size
    for name, channels in (("in", 3), ("alpha", 4), ("grey", 1)):
        write_noise(Path(f"{name}.tif"), width, height, channels)
    for name, channels in (("chroma", 1), ("chroma_pairs", 2)):
        write_noise(Path(f"{name}.tif"), width // 2, height // 2, channels)
    entries = "".join(f"{index % 65 / 64} 0.5 {index / 65**3}\n" for index in range(65**3))
    Path("table.cube").write_text(f"LUT_3D_SIZE 65\n{entries}")


class Benchmark:
    def __init__(self, program: str, options: str) -> None:
        self.program = program
        self.options = options
        self.too_fast: list[str] = []

    def cost(self, steps: str, source: Path = SOURCE) -> Cost:
        """The result must have the bytes of a run with other tiles, which builds the programs."""
        run(self.program, source, EXPECTED, f"{steps} {self.options} --tile 3000")
        cost = self.checked_cost(steps, source)
        return min(cost, self.checked_cost(steps, source)) if cost.seconds < 2 else cost

    def checked_cost(self, steps: str, source: Path) -> Cost:
        cost = run(self.program, source, RESULT, f"{steps} {self.options}")
        if not filecmp.cmp(RESULT, EXPECTED, shallow=False):
            raise SystemExit(f"the result is wrong: {steps[:200]}")
        filecmp.clear_cache()
        return cost

    def line(self, title: str, usual: Cost, large: Cost) -> list[str]:
        time, memory = large.seconds / usual.seconds, large.mebibytes / usual.mebibytes
        if time > MAX_GROWTH_OF_TIME or memory > MAX_GROWTH_OF_MEMORY:
            self.too_fast.append(title)
        return [title, str(usual), str(large), f"{time:.1f}", f"{memory:.1f}"]

    def builtin_costs(self, names: list[str], size: Size) -> list[Cost]:
        write_inputs(size)
        return [
            self.cost(f"{name} {LARGEST[name]}", Path(SOURCES.get(name, SOURCE))) for name in names
        ]

    def builtins(self) -> list[list[str]]:
        names = sorted(path.stem for path in (ROOT / "kernels").glob("*.glsl"))
        lines = []
        for size in {HD, *SMALLER_SIZES.values()}:
            chosen = [name for name in names if SMALLER_SIZES.get(name, HD) == size]
            usual, large = (self.builtin_costs(chosen, each) for each in (size, tenfold(size)))
            for name, *costs in zip(chosen, usual, large, strict=True):
                arguments = LARGEST[name] if len(LARGEST[name]) < 25 else ""
                place = "" if size == HD else f" on {size[0]}x{size[1]}"
                lines.append(self.line(f"`{f'{name} {arguments}'.strip()}`{place}", *costs))
        return sorted(lines)

    def photo_costs(self, size: Size) -> list[Cost]:
        write_noise(SOURCE, *size)
        return [self.cost(steps) for steps in ON_PHOTOS]

    def photos(self) -> list[list[str]]:
        rows = zip(
            ON_PHOTOS, self.photo_costs(PHOTO), self.photo_costs(tenfold(PHOTO)), strict=True
        )
        return [self.line(f"`{steps}` on 24 MP", usual, large) for steps, usual, large in rows]

    def chains(self) -> list[list[str]]:
        write_noise(SOURCE, *HD)
        shutil.copy(ROOT / "bench/filters/lens.glsl", ".")
        return [
            self.line(
                f"`{step}`, {times} times",
                *(self.cost(" ".join([step] * count)) for count in (times, 10 * times)),
            )
            for step, times in CHAINS.items()
        ]

    def limited_costs(self, steps: str) -> list[Cost]:
        run(self.program, SOURCE, EXPECTED, f"{steps} {self.options}")
        costs = []
        for limit in LIMITS:
            runs = (self.checked_cost(f"{steps} --memory-limit {limit}", SOURCE) for _ in range(2))
            costs.append(min(runs))
        for more, less in itertools.pairwise(costs):
            if less.seconds > MAX_SLOWDOWN_AT_HALF_THE_MEMORY * more.seconds:
                self.too_fast.append(f"{steps} under a memory limit")
        return costs

    def limits(self) -> str:
        write_noise(SOURCE, *PHOTO)
        columns = [map(str, self.limited_costs(steps)) for steps in LIMITED]
        headings = ["`blur sigma=60`", "`rotate angle=30`, 6 times", "`resize width=64`"]
        return markdown(["`--memory-limit`", *headings], zip(LIMITS, *columns, strict=True))

    def tables(self) -> dict[str, str]:
        headings = ["", "Usual", "Ten times", "Growth of time", "Growth of memory"]
        return {
            "cpu growth with pixels": markdown(headings, self.builtins() + self.photos()),
            "cpu growth with steps": markdown(headings, self.chains()),
            "cpu memory limits": self.limits(),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="build/bin/polyglaze", type=Path)
    parser.add_argument("--device", default="native")
    parser.add_argument("--folder", default="/var/tmp")
    parser.add_argument("--update-docs", action="store_true", help="puts the tables in the manual")
    arguments = parser.parse_args()
    benchmark = Benchmark(str(arguments.program.resolve()), f"--device {arguments.device}")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder, contextlib.chdir(folder):
        tables = benchmark.tables()
    print(*tables.values(), sep="\n\n")
    if arguments.update_docs:
        rewrite(tables)
    if benchmark.too_fast:
        raise SystemExit(f"these grow faster than their job: {', '.join(benchmark.too_fast)}")


if __name__ == "__main__":
    main()
