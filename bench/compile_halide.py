#!/usr/bin/env python3
"""Compiles the workloads with Halide, ahead of time, into libraries that run.py times.

Each target gets a folder with runtime.so and a WORKLOAD.SCHEDULE.so for each form. They need
neither Halide nor a GPU to be built, and the CUDA ones can be copied to a machine that has a GPU.
"""

import argparse
import subprocess
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import halide as hl

from halide_pipelines import cpu_schedules, gpu_schedules
from halide_pipelines.algorithms import ALGORITHMS, Algorithm

Schedule = Callable[[Algorithm], None]

TARGETS = {"cpu": "host", "cuda": "x86-64-linux-cuda-cuda_capability_80"}
TUNED = {"cpu": cpu_schedules.SCHEDULES, "cuda": gpu_schedules.SCHEDULES}

# Each target's autoschedulers, with parameters that bound their searches.
AUTOSCHEDULERS = {
    "cpu": {
        "Mullapudi2016": {"parallelism": "2"},
        "Adams2019": {"parallelism": "2", "beam_size": "32"},
        "Li2018": {"parallelism": "2"},
    },
    "cuda": {
        "Mullapudi2016": {"parallelism": "132", "experimental_gpu_schedule": "1"},
        "Li2018": {"parallelism": "132"},
        "Anderson2021": {"parallelism": "132", "beam_size": "8", "num_passes": "1"},
    },
}
ESTIMATED_SIZE = (6000, 4000)


def _link(library: Path, *inputs: Path) -> None:
    subprocess.check_call(["cc", "-O2", "-shared", "-fPIC", "-o", library, *inputs])


def compile_runtime(folder: Path, target: str) -> None:
    code = folder / "runtime.o"
    hl.compile_standalone_runtime(str(code), hl.Target(TARGETS[target]))
    context = Path(__file__).parent / "halide_pipelines/cuda_context.c"
    _link(folder / "runtime.so", code, *([context] if target == "cuda" else []))
    code.unlink()


def autoschedule(target: str, name: str, algorithm: Algorithm) -> None:
    hl.load_plugin(str(next(Path(hl.install_dir()).glob(f"lib*/*_{name.lower()}.so"))))
    extents = [4, *ESTIMATED_SIZE][-algorithm.output.dimensions() :]
    estimates = [hl.Range(0, extent) for extent in extents]
    algorithm.image.set_estimates(estimates)
    algorithm.output.set_estimates(estimates)
    parameters = hl.AutoschedulerParams(name, AUTOSCHEDULERS[target][name])
    hl.Pipeline(algorithm.output).apply_autoscheduler(hl.Target(TARGETS[target]), parameters)


def compile_form(library: Path, target: str, workload: str, schedule: Schedule) -> None:
    """The library has one function: `int pipeline(halide_buffer_t* in, halide_buffer_t* out)`."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # Python's floats are rounded to 32 bits.
        algorithm = ALGORITHMS[workload]()
    schedule(algorithm)
    code = library.with_suffix(".o")
    without_runtime = hl.Target(f"{TARGETS[target]}-no_runtime")
    algorithm.output.compile_to_object(str(code), [algorithm.image], "pipeline", without_runtime)
    _link(library, code)
    code.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="run.py looks in `halide`, beside its programs")
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=list(TARGETS))
    parser.add_argument(
        "--autoschedulers", action="store_true", help="adds their forms, which takes many minutes"
    )
    parser.add_argument(
        "--workloads", nargs="+", choices=ALGORITHMS, help="replaces only the forms of these"
    )
    arguments = parser.parse_args()
    for target in arguments.targets:
        folder = arguments.folder / target
        folder.mkdir(parents=True, exist_ok=True)
        compile_runtime(folder, target)
        for workload in arguments.workloads or ALGORITHMS:
            for outdated in folder.glob(f"{workload}.*.so"):
                outdated.unlink()
            compile_form(folder / f"{workload}.tuned.so", target, workload, TUNED[target][workload])
            if target == "cpu":
                for name, small in cpu_schedules.small_schedules(workload).items():
                    compile_form(folder / f"{workload}.{name}.so", target, workload, small)
            for name in AUTOSCHEDULERS[target] if arguments.autoschedulers else ():
                schedule = partial(autoschedule, target, name)
                try:
                    compile_form(folder / f"{workload}.{name}.so", target, workload, schedule)
                except hl.HalideError as error:
                    print(f"{name} cannot schedule {workload} for {target}: {error}")


if __name__ == "__main__":
    main()
