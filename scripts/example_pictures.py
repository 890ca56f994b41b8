"""Runs the examples of docs/filters.md, and makes the files that they name."""

import itertools
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PHOTO = "photo.png"
DANDELION = ("crop", "width=3300", "height=2200")

DISC = """
#pragma space(encoded)
#pragma input(src, 0)
vec4 mainPixel(ivec2 p) {
    float radius = distance(vec2(p) + 0.5, 0.5 * vec2(src_size)) / float(src_size.y);
    return vec4(vec3(1.0 - smoothstep(0.3, 0.48, radius)), 1);
}
"""

ON_CHECKERBOARD = """
#pragma space(encoded)
#pragma input(src, 0)
vec4 mainPixel(ivec2 p) {
    float square = (p.x / 8 + p.y / 8) % 2 == 0 ? 1.0 : 0.8;
    return vec4(mix(vec3(square), src(p).rgb, clamp(src(p).a, 0.0, 1.0)), 1);
}
"""


def demo_photograph() -> Path:
    for path in Path("/usr/share/backgrounds").glob("seeding_*.jpg"):
        return path
    sys.exit("The demo's photograph is missing: install lomiri-wallpapers-16.04.")


def warm_cube(edge: int = 9) -> str:
    steps = [index / (edge - 1) for index in range(edge)]
    lines = [f"LUT_3D_SIZE {edge}"]
    for blue, green, red in itertools.product(steps, repeat=3):
        lines.append(f"{red**0.7:.4f} {green:.4f} {0.8 * blue**1.3:.4f}")
    return "\n".join(lines)


@dataclass(frozen=True)
class ExampleRunner:
    """A folder with the examples' inputs, in which the command runs."""

    polyglaze: Path
    folder: Path

    def run(self, source: str | Path, result: str | Path, steps: list[str]) -> None:
        subprocess.run([self.polyglaze, "run", source, result, *steps], cwd=self.folder, check=True)

    def make_inputs(self) -> None:
        (self.folder / "disc.glsl").write_text(DISC)
        (self.folder / "on_checkerboard.glsl").write_text(ON_CHECKERBOARD)
        (self.folder / "warm.cube").write_text(warm_cube())
        self.run(demo_photograph(), PHOTO, [*DANDELION, "resize", "width=160"])
        self.run(PHOTO, "disc.png", ["--channels=1", "disc.glsl"])
        self.run(PHOTO, "cutout.png", ["mask", "mask=disc.png"])
        for plane, channels in (("y", 1), ("cb", 1), ("cr", 1), ("cbcr", 2)):
            steps = [f"--channels={channels}", "to_plane", f"plane={plane}"]
            self.run(PHOTO, f"{plane}.png", steps)

    def show(self, source: str, steps: list[str], picture: Path) -> None:
        self.run(source, picture, ["--quality=85", *steps, "on_checkerboard.glsl"])

    def show_before_and_after(self, glsl: str, picture: Path) -> None:
        (self.folder / "shown.glsl").write_text(glsl)
        self.run(demo_photograph(), "before.png", [*DANDELION, "resize", "width=360"])
        self.run("before.png", "after.png", ["shown.glsl"])
        beside = ["pad", "right=368", "mode=constant", "color=1,1,1,1"]
        self.run("before.png", picture, [*beside, "composite", "overlay=after.png", "x=368"])
