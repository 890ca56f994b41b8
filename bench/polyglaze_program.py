"""Times Polyglaze through the polyglaze_bench program."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from timing import Column, Timing
from workloads import REFERENCE, Pixels, Workload


@dataclass(frozen=True)
class Program:
    path: Path
    selector: str  # Of the device.
    timed_seconds: float

    def _call(self, *words: object, **environment: str) -> dict[str, str]:
        command = [str(word) for word in (self.path, self.selector, *words)]
        output = subprocess.check_output(command, text=True, env=os.environ | environment)
        return dict(line.split(" ", 1) for line in output.splitlines())

    def device(self) -> tuple[str, bool]:
        """Returns the device's name, and whether it is a CPU."""
        fields = self._call("start", *REFERENCE.steps)
        return fields["device"], fields["is_cpu"] == "1"

    def timings(
        self, workload: Workload, pixels: Pixels, shape: tuple[int, ...]
    ) -> Iterator[Timing]:
        """Yields a timing for each column that the device has. `shape` is the result's."""
        height, width, _ = pixels.shape
        mode, dtype = ("histogram", np.uint64) if workload.is_histogram else ("time", pixels.dtype)
        with tempfile.TemporaryDirectory() as folder:
            pixels.tofile(Path(folder, "input"))
            job = (folder, self.timed_seconds, width, height, workload.format)
            fields = self._call(mode, *job, *workload.steps)
            for column in Column:
                if (label := column.name.lower()) in fields:
                    result = np.fromfile(Path(folder, label), dtype).reshape(shape)
                    yield Timing(column, "public API", float(fields[label]), result)

    def cold_and_warm_start(self) -> tuple[float, float]:
        """The seconds from an open device to a first result, with empty and with full caches."""
        with tempfile.TemporaryDirectory() as folder:
            names = ("POLYGLAZE_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME")
            caches = {name: f"{folder}/{name}" for name in names}
            runs = [self._call("start", *REFERENCE.steps, **caches) for _ in range(6)]
        cold, *warm = (float(fields["first_result"]) for fields in runs)
        return cold, float(np.median(warm))
