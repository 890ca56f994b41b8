"""The libraries that Polyglaze is compared with.

Each module has `forms(case)`, which yields the reasonable ways to write a workload with its
library. Tables and maps are prepared before the timing starts. When a workload's input is opaque,
the peers rely on that and skip the alpha channel. The modules for OpenCV, libvips and NPP have
`builtin_forms(case)`, for the workloads of builtin_workloads.py, and `TOLERANCES`, which says by
workload or by filter where their results differ from ours by more than one level.
"""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType

from formats import Pixels, Size, Tolerance
from workloads import CORES, Step, Workload


@dataclass(frozen=True)
class Case:
    """What a peer is asked to run, and where."""

    workload: Workload
    inputs: list[Pixels]
    device: str  # The name of the device on which Polyglaze ran.
    is_cpu: bool
    halide_libraries: Path  # The folder that compile_halide.py has filled.

    @property
    def pixels(self) -> Pixels:
        return self.inputs[0]

    @property
    def step(self) -> Step:
        """A built-in's only step."""
        return (self.workload.parsed_steps() or [Step("histogram", {})])[0]

    def thread_counts(self, largest_for_one: Size) -> list[int]:
        """The counts worth trying on a CPU, ending with all. One can win only on a small image."""
        is_small = math.prod(self.size) <= math.prod(largest_for_one)
        return [1, CORES] if is_small and CORES > 1 else [CORES]

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]


class WrongDeviceError(Exception):
    """A peer would run on another device than Polyglaze did, so the times cannot be compared."""


def require_device(actual: str, wanted: str) -> None:
    if actual.strip() != wanted:
        raise WrongDeviceError(f"the peer would run on {actual}, not on {wanted}")


def tolerance_of(peer: ModuleType, case: Case) -> Tolerance:
    """How far the peer's result of a built-in may be from ours."""
    stated: dict[str, Tolerance] = peer.TOLERANCES
    tolerance = stated.get(case.workload.name) or stated.get(case.step.filter) or Tolerance()
    # In a photograph we limit ringing. No peer does, and in noise it affects many pixels.
    limits_ringing = case.step.arguments.get("method") in ("cubic", "lanczos")
    return (
        replace(tolerance, outliers=0.5)
        if limits_ringing and case.workload.format.space
        else tolerance
    )


def comparable(result: Pixels, case: Case) -> Pixels:
    """Drops a photograph's alpha, which the peers treat like any other channel."""
    return result[..., :3] if case.workload.format.space else result
