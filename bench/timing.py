"""The rule by which every figure is timed, and the types that describe what is timed."""

import enum
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from formats import Pixels

# A figure is the median of as many runs as fit in TIMED_SECONDS, within the two limits. Untimed
# runs come first, for a share of that time: they build kernels, fill pools and raise the clocks.
# api_bench.cpp follows the same rule. Here, a run that is longer than both that time and
# LONG_RUN is timed only once.
TIMED_SECONDS = 1.0
GPU_SECONDS = 0.05  # In its place, on a GPU. Most runs there take under a millisecond.
LONG_RUN = 0.05
WARM_UP_SHARE = 0.2
FEWEST_RUNS = 3
MOST_RUNS = 101


class Column(enum.StrEnum):
    """Where a run's input and result are."""

    ON_DEVICE = "on the device"
    HOST_TO_HOST = "host to host"
    PINNED = "pinned memory"


@dataclass(frozen=True)
class Form:
    """One way to run a workload with a library."""

    column: Column
    name: str
    run: Callable[[], object]  # Returns only once the device has finished.
    result: Callable[[], Pixels]  # Returns the pixels of the last run.


@dataclass(frozen=True)
class Timing:
    column: Column
    form: str
    seconds: float
    result: Pixels


def median_seconds(run: Callable[[], object], timed_seconds: float = TIMED_SECONDS) -> float:
    def once() -> float:
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    warm_until = time.perf_counter() + WARM_UP_SHARE * timed_seconds
    run()
    while time.perf_counter() < warm_until:
        run()
    seconds = [once()]
    if seconds[0] > max(LONG_RUN, timed_seconds):
        return seconds[0]
    seconds += [once() for _ in range(FEWEST_RUNS - 1)]
    while sum(seconds) < timed_seconds and len(seconds) < MOST_RUNS:
        seconds.append(once())
    return statistics.median(seconds)


def measure(form: Form, timed_seconds: float) -> Timing:
    return Timing(form.column, form.name, median_seconds(form.run, timed_seconds), form.result())
