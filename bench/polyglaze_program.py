"""Times Polyglaze through the polyglaze_bench program."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pipeline import Pixels
from timing import WARM_UP_RUNS, Column, Timing, warm_median


@dataclass(frozen=True)
class Outcome:
    device: str
    timings: list[Timing]
    kernel_seconds: float
    passes: int


def run(program: Path, selector: str, pixels: Pixels, repeats: int) -> Outcome:
    height, width, _ = pixels.shape
    with tempfile.TemporaryDirectory() as folder:
        pixels.tofile(Path(folder, "input"))
        command = [program, folder, width, height, WARM_UP_RUNS + repeats, selector]
        output = subprocess.check_output([str(word) for word in command], text=True)
        fields = dict(line.split(" ", 1) for line in output.splitlines())

        def timing(column: Column) -> Timing:
            label = column.name.lower()
            seconds = [float(word) for word in fields[label].split()]
            result = np.fromfile(Path(folder, label), np.uint8).reshape(pixels.shape)
            return Timing(column, "public API", warm_median(seconds), result)

        return Outcome(
            device=fields["device"],
            timings=[timing(column) for column in Column],
            kernel_seconds=float(fields["kernel_seconds"]),
            passes=int(fields["passes"]),
        )
