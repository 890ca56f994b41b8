"""Times one workload after another in Polyglaze and in its peers, and checks every result."""

import importlib
import importlib.util
import math
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from types import ModuleType

import copy_times
from formats import Pixels, Size
from peers import Case, comparable, tolerance_of
from polyglaze_program import ApiBench, Program
from results import Results, Row
from timing import Column, Timing, measure
from workloads import CORES, WORKLOADS, ErrorMeter, Workload

OUR_LARGEST_ERROR = 1.0  # In levels of 255.

# A built-in's form is not run on larger images once it has taken this many times as long as the
# fastest peer's form, plus an allowance in seconds for its fixed costs.
HOPELESS_RATIO, FIXED_COSTS = 1.5, 0.004
# A built-in is left out at a size where the fastest peer would need more seconds than this.
LONGEST_RUN = 1.5

FormName = tuple[str, str]  # A peer's title, and the name of one of its forms.
Verdict = tuple[bool, str]  # Whether two results agree, and a remark for the log.


@dataclass(frozen=True)
class Peer:
    title: str
    package: str  # The Python package that the peer needs.
    module: str  # In peers/.
    is_for_cpu: bool = False
    has_builtins: bool = False

    def load(self) -> ModuleType:
        return importlib.import_module(f"peers.{self.module}")


PEERS = [
    Peer("Halide", "cupy", "halide_aot"),
    Peer("CuPy", "cupy", "cupy_kernels"),
    Peer("torch.compile", "torch", "torch_compile"),
    Peer("NPP", "cupy", "npp", has_builtins=True),
    Peer("OpenCV UMat", "cv2", "opencv_umat", has_builtins=True),
    Peer("Halide", "numpy", "halide_aot", is_for_cpu=True),
    Peer("OpenCV", "cv2", "opencv_mat", is_for_cpu=True, has_builtins=True),
    Peer("libvips", "pyvips", "libvips", is_for_cpu=True, has_builtins=True),
]


@dataclass(frozen=True)
class PeerTime:
    """A peer's timing without its result, which may be large."""

    peer: str
    column: Column
    form: str
    seconds: float

    @staticmethod
    def of(peer: Peer, timing: Timing) -> "PeerTime":
        return PeerTime(peer.title, timing.column, timing.form, timing.seconds)


def describe_host() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text(encoding="utf-8"))
    name = re.sub(r"\((R|TM)\)", "", model[1]) if model else "an unknown processor"
    return f"{CORES} cores of {name}"


def _log(library: str, timing: Timing, remark: str) -> None:
    label = f"{library:14}{timing.column:15}{timing.form:40}"
    print(f"  {label}{timing.seconds * 1e3:9.3f} ms  {remark}", file=sys.stderr)


def _remark(error: float, allowed: float) -> str:
    return f"error {error:.2f}{'' if error <= allowed else ' WRONG'}"


class Session:
    """Collects the results for one device. On a CPU, smaller sizes should come first."""

    def __init__(self, program: Program, bench: ApiBench, wanted_peers: list[str]) -> None:
        self.program, self._bench = program, bench
        self.halide_libraries = program.path.with_name("halide")
        device, is_cpu = program.device()
        self.results = Results(device, is_cpu, describe_host())
        self.failed = False
        wanted = [p for p in PEERS if p.is_for_cpu == is_cpu and p.module in wanted_peers]
        self.peers = [peer for peer in wanted if self._is_available(peer)]
        # By a built-in's name and format: the size at which it last ran, and the forms' times.
        self._earlier: dict[tuple[str, str], tuple[Size, dict[FormName, float]]] = {}

    def _is_available(self, peer: Peer) -> bool:
        if not importlib.util.find_spec(peer.package):
            print(f"{peer.title} is left out: {peer.package} is not installed")
            return False
        if peer.module == "halide_aot" and not self.halide_libraries.is_dir():
            print(f"Halide is left out: run compile_halide.py {self.halide_libraries}")
            return False
        return True

    def _case(self, workload: Workload, size: Size) -> Case:
        device, is_cpu = self.results.device, self.results.is_cpu
        print(f"{workload.title}, {workload.format}, {size[0]}x{size[1]}", file=sys.stderr)
        return Case(workload, workload.random_inputs(*size), device, is_cpu, self.halide_libraries)

    def _our_timings(self, case: Case, seconds: float) -> list[Timing]:
        """They all have the same result."""
        try:
            if not case.is_cpu:
                return self._bench.timings(case.workload, case.pixels, seconds)
            package = importlib.import_module("polyglaze_package")
            return [measure(package.form(case, self.program.selector), seconds)]
        except Exception:
            self.results.are_ours_correct = False  # Tables without the row would flatter us.
            raise

    def attempt(self, action: Callable[[], None]) -> None:
        """After an exception the run goes on, and fails at its end."""
        try:
            action()
        except Exception:
            traceback.print_exc()
            self.failed = True

    def _keep(self, case: Case, ours: list[Timing], theirs: list[PeerTime]) -> None:
        workload = case.workload
        if case.is_cpu:
            copies = copy_times.on_cpu(case.pixels) if workload in WORKLOADS else {}
        else:
            copies = copy_times.on_gpu(workload, case.pixels, ours[0].result)
        for our in ours:
            row = Row(
                workload.name,
                str(workload.format),
                case.size,
                our.column,
                our.seconds,
                copies.get(our.column),
            )
            for one in theirs:
                if one.column == our.column:
                    row.peers[one.peer] = min(one.seconds, row.peers.get(one.peer, math.inf))
            self.results.rows.append(row)

    def add_workload(self, workload: Workload, size: Size, seconds: float) -> None:
        """Checks our result and the peers' against the exact one."""
        assert workload.exact
        case = self._case(workload, size)
        meter = ErrorMeter(workload, workload.exact(case.pixels))

        def is_correct(library: str, timing: Timing, allowed: float) -> bool:
            error = meter.largest_error(timing.result)
            _log(library, timing, _remark(error, allowed))
            self.failed |= not error <= allowed
            return error <= allowed

        def time_peer(peer: Peer) -> None:
            for form in peer.load().forms(case):
                timing = measure(form, seconds)
                if is_correct(peer.title, timing, workload.peers_error):
                    theirs.append(PeerTime.of(peer, timing))

        ours = self._our_timings(case, seconds)
        for timing in ours[1:]:
            _log("Polyglaze", timing, "")
        self.results.are_ours_correct &= is_correct("Polyglaze", ours[0], OUR_LARGEST_ERROR)
        theirs: list[PeerTime] = []
        for peer in self.peers if workload.has_peers else ():
            self.attempt(partial(time_peer, peer))
        self._keep(case, ours, theirs)

    def _compare(self, case: Case, ours: list[Timing], peer: Peer, result: Pixels) -> Verdict:
        tolerance, theirs = tolerance_of(peer.load(), case), comparable(result, case)
        error = tolerance.error(comparable(ours[0].result, case), theirs)
        agrees = error <= tolerance.levels
        self.failed |= not agrees
        return agrees, _remark(error, tolerance.levels)

    def _compare_untimed(self, case: Case, ours: list[Timing]) -> bool:
        """Compares with the first peer on the CPU that has the filter. False if none has it."""
        for peer in PEERS:
            if peer.is_for_cpu and peer.has_builtins and importlib.util.find_spec(peer.package):
                for form in peer.load().builtin_forms(case):
                    form.run()
                    agrees, remark = self._compare(case, ours, peer, form.result())
                    self.results.are_ours_correct &= agrees
                    print(f"  Compared with {peer.title}: {remark}", file=sys.stderr)
                    return True
        return False

    def add_builtin(self, workload: Workload, size: Size, seconds: float) -> None:
        """Checks our result against the peers'."""
        if workload.exact and not self.results.is_cpu:
            self.add_workload(replace(workload, has_peers=False), size, seconds)
            return
        key = (workload.name, str(workload.format))
        earlier_size, earlier = self._earlier.get(key, (size, {}))
        fastest = min(earlier.values(), default=0)
        if fastest * math.prod(size) / math.prod(earlier_size) > LONGEST_RUN:
            return
        hopeless = {
            name for name, time in earlier.items() if time > HOPELESS_RATIO * fastest + FIXED_COSTS
        }
        case = self._case(workload, size)
        ours = self._our_timings(case, seconds)
        for timing in ours:
            _log("Polyglaze", timing, "")
        # On a CPU, the tables put a photograph's time beside the peers' times for plain data.
        times_peers = not (case.is_cpu and workload.format.space)
        theirs = self._time_builtin_peers(case, ours, hopeless, seconds) if times_peers else []
        if theirs or self._compare_untimed(case, ours):
            self._keep(case, ours, theirs)
        if theirs and case.is_cpu:
            times = dict.fromkeys(hopeless, math.inf) | {
                (one.peer, one.form): one.seconds for one in theirs
            }
            self._earlier[key] = size, times

    def _time_builtin_peers(
        self, case: Case, ours: list[Timing], skipped: set[FormName], seconds: float
    ) -> list[PeerTime]:
        """A disagreement fails the run. It counts against us unless another form agrees."""
        timings, verdicts = [], []

        def time_peer(peer: Peer) -> None:
            for form in peer.load().builtin_forms(case) if peer.has_builtins else ():
                if (peer.title, form.name) not in skipped:
                    timing = measure(form, seconds)
                    agrees, remark = self._compare(case, ours, peer, timing.result)
                    _log(peer.title, timing, remark)
                    verdicts.append(agrees)
                    if agrees:
                        timings.append(PeerTime.of(peer, timing))

        for peer in self.peers:
            self.attempt(partial(time_peer, peer))
        self.results.are_ours_correct &= any(verdicts) or not verdicts
        return timings
