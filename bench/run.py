#!/usr/bin/env python3
"""Times workloads in Polyglaze and in its peers, on one device, in one run.

Every result is checked against a float64 reference. A wrong result fails the run, and so does a
peer that is installed but cannot run on Polyglaze's device.
"""

import argparse
import importlib
import importlib.util
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path

import limits
import report
from builtin_workloads import BUILTIN_WORKLOADS
from formulas import Reals
from polyglaze_program import Program
from report import Row
from timing import Column, Timing, measure
from workloads import WORKLOADS, Pixels, Workload

OUR_LARGEST_ERROR = 1.0  # In levels of 255.


@dataclass(frozen=True)
class Peer:
    title: str
    package: str
    module: str
    is_for_cpu: bool = False
    has_builtins: bool = False


PEERS = [
    Peer("CuPy", "cupy", "cupy_kernels"),
    Peer("torch.compile", "torch", "torch_compile"),
    Peer("NPP", "cupy", "npp"),
    Peer("OpenCV UMat", "cv2", "opencv_umat", has_builtins=True),
    Peer("libvips", "pyvips", "libvips", is_for_cpu=True, has_builtins=True),
    Peer("OpenCV", "cv2", "opencv_mat", is_for_cpu=True, has_builtins=True),
]


class Session:
    """The rows for one device. Each timing is logged as it comes."""

    def __init__(self, program: Program, wanted_peers: list[str]) -> None:
        self.program = program
        self.device, self.is_cpu = program.device()
        self.rows: list[Row] = []
        self.failed = False
        self.peers = []
        for peer in PEERS:
            if peer.is_for_cpu == self.is_cpu and peer.module in wanted_peers:
                if importlib.util.find_spec(peer.package):
                    self.peers.append(peer)
                else:
                    print(f"{peer.title} is left out: {peer.package} is not installed")

    def _is_right(self, library: str, timing: Timing, error: float, allowed: float) -> bool:
        print(
            f"  {library:14}{timing.column.value:15}{timing.form:28}{timing.seconds * 1e3:9.3f} ms"
            f"  error {error:.2f}{'' if error <= allowed else ' WRONG'}",
            file=sys.stderr,
        )
        self.failed |= not error <= allowed
        return error <= allowed

    def _time_peer(
        self, peer: Peer, workload: Workload, pixels: Pixels, exact: Reals, rows: dict[Column, Row]
    ) -> None:
        is_builtin = workload in BUILTIN_WORKLOADS
        if not workload.has_peers or (is_builtin and not peer.has_builtins):
            return
        module = importlib.import_module(f"peers.{peer.module}")
        forms = module.builtin_forms if is_builtin else module.forms
        for form in forms(workload.name, pixels, self.device):
            timing = measure(form)
            error = workload.largest_error(timing.result, exact)
            if self._is_right(peer.title, timing, error, workload.peers_error):
                best = rows[timing.column].peers
                best[peer.title] = min(timing.seconds, best.get(peer.title, timing.seconds))

    def add(self, workload: Workload, width: int, height: int) -> None:
        size = f"{width}x{height}"
        print(f"{workload.title}, {size}, on {self.device}", file=sys.stderr)
        pixels = workload.random_pixels(width, height)
        exact = workload.exact(pixels)
        floors = limits.measure(pixels, self.is_cpu) if workload in WORKLOADS else {}
        rows = {}
        for timing in self.program.timings(workload, pixels, exact.shape):
            error = workload.largest_error(timing.result, exact)
            self._is_right("Polyglaze", timing, error, OUR_LARGEST_ERROR)
            column = timing.column
            rows[column] = Row(workload.title, size, column, timing.seconds, floors.get(column))
        for peer in self.peers:
            try:
                self._time_peer(peer, workload, pixels, exact, rows)
            except Exception:  # One broken peer should not cost the others' figures.
                traceback.print_exc()
                self.failed = True
        self.rows += rows.values()


def size(text: str) -> tuple[int, int]:
    width, height = map(int, text.split("x"))
    if min(width, height) < 1:
        raise ValueError(text)
    return width, height


def parse_arguments() -> argparse.Namespace:
    built = Path(__file__).resolve().parents[1] / "build/bin"
    workloads = [workload.name for workload in WORKLOADS + BUILTIN_WORKLOADS]
    peers = [peer.module for peer in PEERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=size, default=[(1920, 1080), (6000, 4000)])
    parser.add_argument("--workloads", nargs="*", choices=workloads, default=workloads)
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    parser.add_argument("--device", default="auto", help="an id, a kind or part of a name")
    parser.add_argument("--programs", type=Path, default=built, help="the folder of the binaries")
    parser.add_argument("--charts", type=Path, help="draws the last size's chart in this folder")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    program = Program(arguments.programs.resolve() / "polyglaze_bench", arguments.device)
    session = Session(program, arguments.peers)
    for width, height in arguments.sizes:
        for workload in WORKLOADS + BUILTIN_WORKLOADS:
            if workload.name in arguments.workloads:
                session.add(workload, width, height)
    print(f"{session.device}\n\n{report.table(session.rows)}\n")
    cold, warm = program.cold_and_warm_start()
    print(f"First result: cold {cold * 1e3:.0f} ms, warm {warm * 1e3:.1f} ms")
    width, height = arguments.sizes[-1]
    if any(peer.module == "libvips" for peer in session.peers):
        command = program.path.with_name("polyglaze")
        print(importlib.import_module("jpeg").compare(command, arguments.device, width, height))
    if arguments.charts and not session.failed:
        titles = [workload.title for workload in WORKLOADS if workload.has_peers]
        rows = [r for r in session.rows if r.size == f"{width}x{height}" and r.title in titles]
        name = "speed-cpu.svg" if session.is_cpu else "speed-gpu.svg"
        (arguments.charts / name).write_text(report.chart(rows, session.device))
    return 1 if session.failed else 0


if __name__ == "__main__":
    sys.exit(main())
