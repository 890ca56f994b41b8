"""Runs the polyglaze_bench program, which times Polyglaze on a GPU, and first results anywhere."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from peers import Case
from results import StartRow
from timing import Column, Timing

_CACHE_VARIABLES = ("POLYGLAZE_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME")
_STARTS = 3


@dataclass(frozen=True)
class Program:
    path: Path
    selector: str  # Of the device.

    def _call(self, *words: object, **environment: str) -> dict[str, str]:
        command = [str(word) for word in (self.path, self.selector, *words)]
        output = subprocess.check_output(command, text=True, env=os.environ | environment)
        return dict(line.split(" ", 1) for line in output.splitlines())

    def device(self) -> tuple[str, bool]:
        """Returns the device's name, and whether it is a CPU."""
        fields = self._call("start", "invert")
        return fields["device"], fields["is_cpu"] == "1"

    def timings(self, case: Case, timed_seconds: float) -> Iterator[Timing]:
        """Yields a timing for each column."""
        workload, format = case.workload, case.workload.format
        mode, dtype = ("histogram", np.int64) if workload.is_histogram else ("time", format.dtype)
        with tempfile.TemporaryDirectory() as folder:
            case.pixels.tofile(Path(folder, "input"))
            fields = self._call(mode, folder, timed_seconds, *case.size, format, *workload.steps)
            for column in Column:
                label = column.name.lower()
                samples = np.fromfile(Path(folder, label), dtype)
                if workload.is_histogram:
                    result = np.dstack(np.split(samples, format.channels))
                else:
                    result = samples.reshape(-1, int(fields["width"]), format.channels)
                yield Timing(column, "public API", float(fields[label]), result)

    def _start_twice(self, steps: list[str]) -> tuple[float, float, float]:
        with tempfile.TemporaryDirectory() as folder:
            caches = {name: f"{folder}/{name}" for name in _CACHE_VARIABLES}
            start = time.perf_counter()
            cold = self._call("start", *steps, **caches)
            whole_process = time.perf_counter() - start
            warm = self._call("start", *steps, **caches)
        return whole_process, float(cold["first_result"]), float(warm["first_result"])

    def first_result(self, title: str, steps: list[str]) -> StartRow:
        runs = [self._start_twice(steps) for _ in range(_STARTS)]
        return StartRow(title, *map(statistics.median, zip(*runs, strict=True)))
