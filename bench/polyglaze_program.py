"""Runs the programs that time Polyglaze: api_bench on a GPU, and polyglaze_bench for starts."""

import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from formats import Pixels
from results import StartRow
from timing import Column, Timing
from workloads import Workload

_CACHE_VARIABLES = ("POLYGLAZE_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "XDG_CACHE_HOME")

Times = dict[Column, list[float]]  # The seconds on each device.


class ApiBench:
    """The api_bench program, which keeps its devices open from one workload to the next."""

    def __init__(self, programs: Path, devices: list[str]) -> None:
        self._command = [str(programs / "api_bench"), *devices]
        self._process: subprocess.Popen[str] | None = None
        self._folder = tempfile.TemporaryDirectory()
        self._input, self._output = (Path(self._folder.name, name) for name in ("input", "output"))
        self._written: Pixels | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end_process()
        self._folder.cleanup()

    def _end_process(self) -> None:
        if self._process:
            self._process.communicate()
        self._process = None

    def _run(
        self, workload: Workload, pixels: Pixels, seconds: float, output: Path | str
    ) -> tuple[Times, int]:
        """Also returns the result's width. After a failure, the next call starts a new process."""
        if pixels is not self._written:
            pixels.tofile(self._input)
            self._written = pixels
        process = self._process = self._process or subprocess.Popen(
            self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        assert process.stdout
        mode = "histogram" if workload.is_histogram else "time"
        words = (mode, seconds, self._input, output, *pixels.shape[1::-1], workload.format)
        print(*words, *workload.steps, sep="\t", file=process.stdin, flush=True)
        times = {column: [*map(float, process.stdout.readline().split())] for column in Column}
        if width := process.stdout.readline():
            return times, int(width)
        self._end_process()
        raise RuntimeError(f"api_bench has failed on {workload.name}")

    def times(self, workload: Workload, pixels: Pixels, seconds: float) -> Times:
        return self._run(workload, pixels, seconds, "-")[0]

    def timings(self, workload: Workload, pixels: Pixels, seconds: float) -> list[Timing]:
        """The first device's, for each column. The program checks that their results are equal."""
        times, width = self._run(workload, pixels, seconds, self._output)
        format = workload.format
        if workload.is_histogram:
            result = np.dstack(np.split(np.fromfile(self._output, np.int64), format.channels))
        else:
            result = np.fromfile(self._output, format.dtype).reshape(-1, width, format.channels)
        return [Timing(column, "public API", times[column][0], result) for column in Column]


@dataclass(frozen=True)
class Program:
    """The polyglaze_bench program."""

    path: Path
    selector: str  # Of the device.

    def _call(self, *words: object, **environment: str) -> dict[str, str]:
        command = [str(word) for word in (self.path, self.selector, *words)]
        output = subprocess.check_output(command, text=True, env=os.environ | environment)
        return dict(line.split(" ", 1) for line in output.splitlines())

    def device(self) -> tuple[str, bool]:
        """Returns the device's name, and whether it is a CPU."""
        fields = self._call("invert")
        return fields["device"], fields["is_cpu"] == "1"

    def _start_twice(self, steps: list[str]) -> tuple[float, float, float]:
        with tempfile.TemporaryDirectory() as folder:
            caches = {name: f"{folder}/{name}" for name in _CACHE_VARIABLES}
            start = time.perf_counter()
            cold = self._call(*steps, **caches)
            whole_process = time.perf_counter() - start
            warm = self._call(*steps, **caches)
        return whole_process, float(cold["first_result"]), float(warm["first_result"])

    def first_result(self, title: str, steps: list[str], count: int) -> StartRow:
        runs = [self._start_twice(steps) for _ in range(count)]
        return StartRow(title, *map(statistics.median, zip(*runs, strict=True)))
