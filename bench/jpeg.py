"""Times the reference pipeline from JPEG to JPEG, as a `polyglaze` process and in libvips."""

import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pyvips

from peers import libvips
from timing import median_seconds
from workloads import REFERENCE

QUALITY = 92  # The default of the `polyglaze` command.


def _make_photo(path: Path, width: int, height: int) -> None:
    """Draws soft shapes with fine grain, which compress about as well as a photograph."""
    shapes = [pyvips.Image.perlin(width, height, cell_size=200, seed=seed) for seed in range(3)]
    grain = pyvips.Image.gaussnoise(width, height, mean=128, sigma=3, seed=1)
    photo = (shapes[0].bandjoin(shapes[1:]) * 150 + grain).cast("uchar")
    photo.copy(interpretation="srgb").jpegsave(str(path), Q=QUALITY, subsample_mode="on")


def compare(program: Path, selector: str, width: int, height: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        source, ours, theirs = (Path(folder, f"{name}.jpg") for name in ("in", "ours", "theirs"))
        _make_photo(source, width, height)
        tagged = Path(folder, "p3.jpg")
        subprocess.check_call(
            [program, "run", source, tagged, "--profile", "p3", "--subsampling", "420"]
        )
        peaks = []

        def run_ours(photo: Path) -> None:
            command = [str(program), "run", str(photo), str(ours), "--device", selector]
            # `time` measures the peak: a direct child's would include this process's memory.
            timed = ["time", "--format=%M", *command, *REFERENCE.steps]
            peaks.append(int(subprocess.check_output(timed, stderr=subprocess.STDOUT)) / 1024)

        def run_theirs() -> None:
            image = pyvips.Image.jpegload(os.fspath(source), access="sequential")
            libvips.reference(image).jpegsave(str(theirs), Q=QUALITY)

        p3_seconds = median_seconds(lambda: run_ours(tagged))
        our_seconds = median_seconds(lambda: run_ours(source))
        their_seconds = median_seconds(run_theirs)
        a, b = (pyvips.Image.jpegload(str(path)).numpy().astype(int) for path in (ours, theirs))
        if np.abs(a - b).mean() > 1:
            raise ValueError("the two JPEG files differ")
    return (
        f"JPEG to JPEG: {our_seconds:.2f} s in {statistics.median(peaks):.0f} MiB;"
        f" libvips {their_seconds:.2f} s; lead {their_seconds / our_seconds:.2f};"
        f" with a P3 profile {p3_seconds:.2f} s"
    )
