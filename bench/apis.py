#!/usr/bin/env python3
"""Times every row of the GPU's benchmark through each of the card's APIs, in one process.

The first device's times are in milliseconds, and the others' are multiples of those. Every result
is compared with the first device's, which run.py checks against the exact one.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

import builtin_workloads as built
import report
from formats import FULL_HD, LARGE, Size
from pages import ROOT, markdown, rewrite
from session import describe_host
from timing import Column
from workloads import WORKLOADS, Workload


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", default=["opencl", "cuda", "vulkan"])
    parser.add_argument("--rows", nargs="+", default=["*"], help="as for run.py")
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each row and memory")
    parser.add_argument("--update-docs", action="store_true", help="rewrites the manual's table")
    return parser.parse_args()


def workloads_at(size: Size) -> Iterator[tuple[str, Workload]]:
    for workload in WORKLOADS:
        yield workload.title, workload
    for name, format_name in built.ON_GPU:
        builtin = built.BY_NAME[name]
        if format := builtin.format_for(format_name):
            yield f"{builtin.title}, {format}", builtin.workload(format, size)


class ApiBench:
    """The api_bench program, which keeps its devices open from one workload to the next."""

    def __init__(self, process: subprocess.Popen[str], folder: Path) -> None:
        self._process = process
        self._input = folder / "input"
        self.device_name = self._read()

    def _read(self) -> str:
        assert self._process.stdout
        if line := self._process.stdout.readline():
            return str(line.strip())
        raise SystemExit("api_bench has failed")

    def seconds(self, workload: Workload, size: Size) -> list[list[float]]:
        """For each `Column`, the time on each device."""
        workload.random_inputs(*size)[0].tofile(self._input)
        mode = "histogram" if workload.is_histogram else "time"
        words = (mode, self._input, *size, workload.format, *workload.steps)
        print(*words, sep="\t", file=self._process.stdin, flush=True)
        times = [[float(word) for word in self._read().split()] for _ in Column]
        self._read()  # "checked", once it has compared the devices' results.
        return times


def cells(seconds: list[float]) -> list[str]:
    """A ratio is bold where it prints as more than 1.05."""
    ratios = (time / seconds[0] for time in seconds[1:])
    texts = (f"**{ratio:.2f}**" if ratio >= 1.055 else f"{ratio:.2f}" for ratio in ratios)
    return [report.milliseconds(seconds[0]), *texts]


def table(bench: ApiBench, devices: list[str], patterns: list[str]) -> str:
    headings = ["", "Size"]
    for column in Column:
        headings += [f"`{devices[0]}`, {column}", *(f"`{device}`" for device in devices[1:])]
    lines = []
    for size in (LARGE, FULL_HD):
        for title, workload in workloads_at(size):
            if any(fnmatch(workload.name, pattern) for pattern in patterns):
                times = [cell for one in bench.seconds(workload, size) for cell in cells(one)]
                lines.append([title, report.size_name(size), *times])
                print(*lines[-1], file=sys.stderr)
    return markdown(headings, lines)


def main() -> None:
    arguments = parse_arguments()
    command = [arguments.programs / "api_bench", str(arguments.seconds), *arguments.devices]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as process,
    ):
        bench = ApiBench(process, Path(folder))
        rows = table(bench, arguments.devices, arguments.rows)
    text = f"On {bench.device_name}, with {describe_host()}:\n\n{rows}"
    print(text)
    if arguments.update_docs:
        rewrite({"gpu apis": text})


if __name__ == "__main__":
    main()
