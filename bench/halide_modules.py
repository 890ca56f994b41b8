"""Compares our OpenCL runtime module for Halide with Halide's own, on the same pipeline.

Usage: halide_modules.py FOLDER_OF_THE_PROGRAMS [ROUNDS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

PROGRAMS = {"Halide": "halide_bench_of_halide", "Polyglaze": "halide_bench"}


def run(folder: Path, module: str, **variables: str) -> tuple[str, dict[str, float]]:
    """Returns the device's name, and the microseconds of each measurement by its name."""
    output = subprocess.check_output(
        folder / PROGRAMS[module], env=os.environ | variables, text=True
    )
    active, *lines, device = output.splitlines()
    if active != module:
        sys.exit(f"{PROGRAMS[module]} uses the module of {active}")
    pairs = (line.split(" ", 1) for line in lines)
    return device, {name: float(time) for time, name in pairs}


def builds_in_a_start(folder: Path) -> int:
    with tempfile.NamedTemporaryFile() as trace:
        run(folder, "Polyglaze", POLYGLAZE_TRACE=trace.name)
        events = json.loads(Path(trace.name).read_text(encoding="utf-8"))["traceEvents"]
    return sum(event["name"] == "build" for event in events)


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    rounds = int(sys.argv[2]) if len(sys.argv) > 2 else 5
    # These first runs also fill the driver's program cache and Polyglaze's.
    devices = {run(folder, module)[0] for module in PROGRAMS}
    if len(devices) > 1:
        sys.exit(f"The modules chose {devices}; set HL_OCL_PLATFORM_NAME")

    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        for module in PROGRAMS:
            for name, time in run(folder, module)[1].items():
                times[name][module].append(time)

    print(f"| {devices.pop()} | Halide's, us | Ours, us | Lead |\n|---|---|---|---|")
    for name, by_module in times.items():
        theirs, ours = (statistics.median(by_module[module]) for module in PROGRAMS)
        print(f"| {name} | {theirs:.1f} | {ours:.1f} | {theirs / ours:.2f} |")
    print(f"Sources built on a later start: {builds_in_a_start(folder)}")


if __name__ == "__main__":
    main()
