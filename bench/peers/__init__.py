"""The libraries that Polyglaze is compared with.

Each module has `forms(case)`, which yields the reasonable ways to write a workload with its
library. Tables and maps are prepared before the timing starts. When a workload's input is opaque,
the peers rely on that and skip the alpha channel. The modules for OpenCV and libvips also have
`builtin_forms(case)`, for the workloads of builtin_workloads.py.
"""

from dataclasses import dataclass
from pathlib import Path

from workloads import Pixels, Workload


@dataclass(frozen=True)
class Case:
    """What a peer is asked to run, and where."""

    workload: Workload
    pixels: Pixels
    device: str  # The name of the device on which Polyglaze ran.
    is_cpu: bool
    halide_libraries: Path  # The folder that compile_halide.py has filled.

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height."""
        return self.pixels.shape[1], self.pixels.shape[0]


class WrongDeviceError(Exception):
    """A peer would run on another device than Polyglaze did, so the times cannot be compared."""


def require_device(actual: str, wanted: str) -> None:
    if actual.strip() != wanted:
        raise WrongDeviceError(f"the peer would run on {actual}, not on {wanted}")
