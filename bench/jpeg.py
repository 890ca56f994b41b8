"""Times jobs from one JPEG file to another, in the `polyglaze` command and in libvips."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyvips

from peers import libvips
from results import FileRow
from timing import median_seconds
from workloads import REFERENCE

QUALITY = 92  # The default of the `polyglaze` command.
THUMBNAIL_WIDTH = 400

Command = Sequence[str | Path]


def _photo(width: int, height: int) -> pyvips.Image:
    """Draws soft shapes with fine grain, which compress about as well as a photograph."""
    shapes = [pyvips.Image.perlin(width, height, cell_size=200, seed=seed) for seed in range(3)]
    grain = pyvips.Image.gaussnoise(width, height, mean=128, sigma=3, seed=1)
    photo = (shapes[0].bandjoin(shapes[1:]) * 150 + grain).cast("uchar")
    return photo.copy(interpretation="srgb").copy_memory()


def _save(photo: pyvips.Image, path: Path) -> Path:
    photo.jpegsave(os.fspath(path), Q=QUALITY, subsample_mode="on")
    return path


def _seconds(command: Command) -> float:
    return median_seconds(lambda: subprocess.check_call(command))


def _peak_mib(command: Command) -> float:
    # `time` measures the peak: a direct child's would include this process's memory.
    kibibytes = subprocess.check_output(["time", "--format=%M", *command], stderr=subprocess.STDOUT)
    return int(kibibytes) / 1024


def _check_alike(ours: Path, theirs: Path) -> None:
    a, b = (pyvips.Image.jpegload(os.fspath(path)).numpy() for path in (ours, theirs))
    if a.shape != b.shape or np.abs(a.astype(np.int16) - b).mean() > 1:
        raise ValueError(f"{ours.name} differs from the result of libvips")


def _thumbnail_rows(run: Command, source: Path) -> list[FileRow]:
    """Both sides are whole processes."""
    ours, theirs = source.with_name("our-thumbnail.jpg"), source.with_name("their-thumbnail.jpg")
    peer = _seconds(["vips", "thumbnail", source, f"{theirs}[Q={QUALITY}]", str(THUMBNAIL_WIDTH)])
    rows = []
    for title, options in (
        ("16 MP JPEG to a thumbnail", []),
        ("The same with `--full-decode`", ["--full-decode"]),
    ):
        command = [*run, source, ours, *options, "resize", f"width={THUMBNAIL_WIDTH}"]
        rows.append(FileRow(title, _seconds(command), peer, _peak_mib(command)))
        _check_alike(ours, theirs)
    return rows


def _pipeline_rows(run: Command, source: Path) -> list[FileRow]:
    """libvips runs in this process, so only our side pays for starting one."""
    ours, theirs, tagged = (source.with_name(f"{name}.jpg") for name in ("ours", "theirs", "p3"))

    def run_theirs() -> None:
        image = pyvips.Image.jpegload(os.fspath(source), access="sequential")
        libvips.reference(image).jpegsave(os.fspath(theirs), Q=QUALITY)

    def row(title: str, photo: Path) -> FileRow:
        command = [*run, photo, ours, *REFERENCE.steps]
        return FileRow(title, _seconds(command), peer, _peak_mib(command))

    peer = median_seconds(run_theirs)
    plain = row("24 MP JPEG to JPEG, reference pipeline", source)
    _check_alike(ours, theirs)
    subprocess.check_call([*run, source, tagged, "--profile", "p3", "--subsampling", "420"])
    return [plain, row("The same with a P3 profile, on our side only", tagged)]


def measure(program: Path, selector: str) -> list[FileRow]:
    run: Command = [program, "run", "--device", selector]
    photo = _photo(6000, 4000)
    with tempfile.TemporaryDirectory() as folder:
        small = _save(photo.crop(0, 0, 4896, 3264), Path(folder, "16.jpg"))
        large = _save(photo, Path(folder, "24.jpg"))
        return _thumbnail_rows(run, small) + _pipeline_rows(run, large)
