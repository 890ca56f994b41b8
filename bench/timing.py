"""What is timed, and how."""

import enum
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from workloads import Pixels

# Warming up builds kernels, fills pools and raises the clocks. Slow work is repeated less often.
# polyglaze_bench follows the same rule.
WARM_UP_SECONDS = 0.2
TIMED_SECONDS = 1.0
FEWEST_RUNS = 3
MOST_RUNS = 101


class Column(enum.Enum):
    ON_DEVICE = "on the device"
    HOST_TO_HOST = "host to host"
    PINNED = "pinned memory"


@dataclass(frozen=True)
class Form:
    """One way to run a workload with a library."""

    column: Column
    name: str
    run: Callable[[], object]  # Returns only once the device has finished.
    result: Callable[[], Pixels]  # Of the last run.


@dataclass(frozen=True)
class Timing:
    column: Column
    form: str
    seconds: float
    result: Pixels


def median_seconds(run: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    warm_until = time.perf_counter() + WARM_UP_SECONDS
    run()
    while time.perf_counter() < warm_until:
        run()
    seconds = [once() for _ in range(FEWEST_RUNS)]
    while sum(seconds) < TIMED_SECONDS and len(seconds) < MOST_RUNS:
        seconds.append(once())
    return statistics.median(seconds)


def measure(form: Form) -> Timing:
    return Timing(form.column, form.name, median_seconds(form.run), form.result())
