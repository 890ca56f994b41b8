"""Fills the caches on disk before a run on a GPU, whose time would otherwise go mostly to builds.

Each core takes some of the rows, in a process of its own, and runs them once on a small image.
Nothing is timed or checked here, and the run itself reports whatever fails.
"""

import contextlib
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import builtin_workloads as built
from peers import Case
from polyglaze_program import ApiBench
from session import Peer
from workloads import CORES, WORKLOADS, Workload

_SIZE = (960, 540)  # Halide's tiles fit it, and its width has the same factors as those timed.


@dataclass(frozen=True)
class WarmUp:
    programs: Path
    rows: set[str]

    def _share(self, part: int, parts: int) -> list[Workload]:
        workloads = [one for one in WORKLOADS + built.on_gpu(_SIZE) if one.name in self.rows]
        return workloads[part::parts]

    def _ours(self, selector: str, part: int, parts: int) -> None:
        with ApiBench(self.programs, [selector]) as bench:
            for workload in self._share(part, parts):
                with contextlib.suppress(RuntimeError):
                    bench.times(workload, workload.random_pixels(*_SIZE), 0)

    def _theirs(self, peers: list[Peer], device: str, part: int, parts: int) -> None:
        for workload in self._share(part, parts):
            case = Case(
                workload, workload.random_inputs(*_SIZE), device, False, self.programs / "halide"
            )
            is_builtin = workload.name in built.BY_NAME
            for peer in peers:
                if peer.has_builtins if is_builtin else workload.has_peers:
                    with contextlib.suppress(Exception):
                        module = peer.load()
                        next((module.builtin_forms if is_builtin else module.forms)(case)).run()

    def run(self, selectors: list[str], peers: list[Peer], device: str) -> None:
        """`device` is the name of the first selector's device, on which the peers run."""
        parts = max(CORES // (len(selectors) + bool(peers)), 1)
        with ProcessPoolExecutor(CORES, multiprocessing.get_context("spawn")) as processes:
            for part in range(parts):
                for selector in selectors:
                    processes.submit(self._ours, selector, part, parts)
                if peers:
                    processes.submit(self._theirs, peers, device, part, parts)
