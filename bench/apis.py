#!/usr/bin/env python3
"""Times every row of the GPU's benchmark through each of the card's APIs, in one process.

The first device's times are in milliseconds, and the others' are multiples of those. Every result
is compared with the first device's, which run.py checks against the exact one.
"""

import argparse
import sys
from fnmatch import fnmatch
from pathlib import Path

import builtin_workloads as built
import gpu_report
from formats import FULL_HD, LARGE, Size
from pages import ROOT
from polyglaze_program import ApiBench, Program
from results import ApiRow, Results
from session import describe_host
from timing import GPU_SECONDS
from warm_up import WarmUp
from workloads import WORKLOADS, Workload


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devices", nargs="+", default=["cuda", "opencl", "vulkan", "gl-compute"])
    parser.add_argument("--rows", nargs="+", default=["*"], help="as for run.py")
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--seconds", type=float, default=GPU_SECONDS / 2, help="for each figure")
    parser.add_argument("--save", type=Path, help="adds the results to the file of run.py")
    return parser.parse_args()


def cases(patterns: list[str]) -> list[tuple[Workload, Size]]:
    return [
        (workload, size)
        for size in (LARGE, FULL_HD)
        for workload in WORKLOADS + built.on_gpu(size)
        if any(fnmatch(workload.name, pattern) for pattern in patterns)
    ]


def main() -> int:
    arguments = parse_arguments()
    programs, devices, path = arguments.programs.resolve(), arguments.devices, arguments.save
    name, is_cpu = Program(programs / "polyglaze_bench", devices[0]).device()
    is_saved = path and path.exists()
    results = Results.load(path) if is_saved else Results(name, is_cpu, describe_host())
    if results.device != name:
        raise SystemExit(f"{path} has the results of {results.device}, not of {name}")
    results.apis = []
    wanted = cases(arguments.rows)
    WarmUp(programs, {workload.name for workload, _ in wanted}).run(devices, [], name)
    failures = 0
    with ApiBench(programs, devices) as bench:
        for workload, size in wanted:
            print(f"{workload.title}, {workload.format}, {size[0]}x{size[1]}", file=sys.stderr)
            try:
                times = bench.times(workload, workload.random_pixels(*size), arguments.seconds)
            except RuntimeError as error:
                print(error, file=sys.stderr)
                failures += 1
                continue
            for column, seconds in times.items():
                by_api = dict(zip(devices, seconds, strict=True))
                results.apis.append(
                    ApiRow(workload.name, str(workload.format), size, column, by_api)
                )
            if path:
                results.save(path)
    print(f"On {name}, with {describe_host()}:\n\n{gpu_report.apis(results)}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
