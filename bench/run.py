#!/usr/bin/env python3
"""Times workloads in Polyglaze and in its peers, on one device, in one run.

Every result is checked against a float64 reference. A wrong result fails the run, and so does a
peer that is installed but cannot run on Polyglaze's device.
"""

import argparse
import importlib
import importlib.util
import os
import re
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path

import copy_times
import report
from builtin_workloads import BUILTIN_WORKLOADS
from formulas import Reals
from peers import Case
from polyglaze_program import Program
from results import Results, Row
from timing import TIMED_SECONDS, Column, Timing, measure
from workloads import WORKLOADS, Workload

OUR_LARGEST_ERROR = 1.0  # In levels of 255.


@dataclass(frozen=True)
class Peer:
    title: str
    package: str  # The Python package that the peer needs.
    module: str  # In peers/.
    is_for_cpu: bool = False
    has_builtins: bool = False


PEERS = [
    Peer("Halide", "cupy", "halide_aot"),
    Peer("CuPy", "cupy", "cupy_kernels"),
    Peer("torch.compile", "torch", "torch_compile"),
    Peer("NPP", "cupy", "npp"),
    Peer("OpenCV UMat", "cv2", "opencv_umat", has_builtins=True),
    Peer("Halide", "numpy", "halide_aot", is_for_cpu=True),
    Peer("libvips", "pyvips", "libvips", is_for_cpu=True, has_builtins=True),
    Peer("OpenCV", "cv2", "opencv_mat", is_for_cpu=True, has_builtins=True),
]


def describe_host() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    name = re.sub(r"\((R|TM)\)", "", model[1]) if model else "an unknown processor"
    return f"{len(os.sched_getaffinity(0))} cores of {name}"


class Session:
    """Collects the results for one device, and logs each timing as it is made."""

    def __init__(self, program: Program, wanted_peers: list[str]) -> None:
        self.program = program
        self.halide_libraries = program.path.with_name("halide")
        device, is_cpu = program.device()
        self.results = Results(device, is_cpu, describe_host())
        self.failed = False
        wanted = [p for p in PEERS if p.is_for_cpu == is_cpu and p.module in wanted_peers]
        self.peers = [peer for peer in wanted if self._is_available(peer)]

    def _is_available(self, peer: Peer) -> bool:
        if not importlib.util.find_spec(peer.package):
            print(f"{peer.title} is left out: {peer.package} is not installed")
            return False
        if peer.module == "halide_aot" and not self.halide_libraries.is_dir():
            print(f"Halide is left out: run compile_halide.py {self.halide_libraries}")
            return False
        return True

    def _log_and_check(self, library: str, timing: Timing, error: float, allowed: float) -> bool:
        print(
            f"  {library:14}{timing.column:15}{timing.form:28}{timing.seconds * 1e3:9.3f} ms"
            f"  error {error:.2f}{'' if error <= allowed else ' WRONG'}",
            file=sys.stderr,
        )
        self.failed |= not error <= allowed
        return error <= allowed

    def _time_peer(self, peer: Peer, case: Case, exact: Reals, rows: dict[Column, Row]) -> None:
        is_builtin = case.workload in BUILTIN_WORKLOADS
        if not case.workload.has_peers or (is_builtin and not peer.has_builtins):
            return
        module = importlib.import_module(f"peers.{peer.module}")
        forms = module.builtin_forms if is_builtin else module.forms
        for form in forms(case):
            timing = measure(form, self.program.timed_seconds)
            error = case.workload.largest_error(timing.result, exact)
            if self._log_and_check(peer.title, timing, error, case.workload.peers_error):
                best = rows[timing.column].peers
                best[peer.title] = min(timing.seconds, best.get(peer.title, timing.seconds))

    def add(self, workload: Workload, width: int, height: int) -> None:
        device, is_cpu = self.results.device, self.results.is_cpu
        print(f"{workload.title}, {width}x{height}, on {device}", file=sys.stderr)
        pixels = workload.random_pixels(width, height)
        exact = workload.exact(pixels)
        copies = copy_times.measure(pixels, is_cpu) if workload in WORKLOADS else {}
        rows = {}
        for timing in self.program.timings(workload, pixels, exact.shape):
            error = workload.largest_error(timing.result, exact)
            if not self._log_and_check("Polyglaze", timing, error, OUR_LARGEST_ERROR):
                self.results.are_ours_correct = False
            column = timing.column
            rows[column] = Row(
                workload.name, (width, height), column, timing.seconds, copies.get(column)
            )
        case = Case(workload, pixels, device, is_cpu, self.halide_libraries)
        for peer in self.peers:
            try:
                self._time_peer(peer, case, exact, rows)
            except Exception:  # The other peers are still timed, and the run fails at its end.
                traceback.print_exc()
                self.failed = True
        self.results.rows += rows.values()


def size(text: str) -> tuple[int, int]:
    width, height = map(int, text.split("x"))
    if min(width, height) < 1:
        raise ValueError(text)
    return width, height


def parse_arguments() -> argparse.Namespace:
    built = Path(__file__).resolve().parents[1] / "build/bin"
    workloads = [workload.name for workload in WORKLOADS + BUILTIN_WORKLOADS]
    peers = list(dict.fromkeys(peer.module for peer in PEERS))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=size, default=[(1920, 1080), (6000, 4000)])
    parser.add_argument("--workloads", nargs="*", choices=workloads, default=workloads)
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    parser.add_argument("--device", default="auto", help="an id, a kind or part of a name")
    parser.add_argument("--programs", type=Path, default=built, help="the folder of the binaries")
    parser.add_argument("--seconds", type=float, default=TIMED_SECONDS, help="for each figure")
    parser.add_argument("--save", type=Path, help="writes the results there, for update_docs.py")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    path = arguments.programs.resolve() / "polyglaze_bench"
    program = Program(path, arguments.device, arguments.seconds)
    session = Session(program, arguments.peers)
    results = session.results
    for width, height in arguments.sizes:
        for workload in WORKLOADS + BUILTIN_WORKLOADS:
            if workload.name in arguments.workloads:
                session.add(workload, width, height)
                if arguments.save:  # After each workload, so that an interrupted run keeps them.
                    results.save(arguments.save)
    for column in Column:
        if rows := [row for row in results.rows if row.column == column]:
            print(f"{results.device}, {column}, in milliseconds\n\n{report.table(rows)}\n")
    cold, warm = program.cold_and_warm_start()
    print(f"First result: cold {cold * 1e3:.0f} ms, warm {warm * 1e3:.1f} ms")
    if any(peer.module == "libvips" for peer in session.peers):
        jpeg = importlib.import_module("jpeg")
        print(jpeg.compare(path.with_name("polyglaze"), arguments.device, *arguments.sizes[-1]))
    return 1 if session.failed else 0


if __name__ == "__main__":
    sys.exit(main())
