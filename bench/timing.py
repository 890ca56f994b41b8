"""What is timed, and how."""

import enum
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pipeline import Pixels

# These runs compile kernels, fill pools and raise the clocks. They are not counted.
WARM_UP_RUNS = 5


class Column(enum.Enum):
    ON_DEVICE = "on the device"
    HOST_TO_HOST = "host to host"


@dataclass(frozen=True)
class Form:
    """One way to run the pipeline with a library."""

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


def warm_median(seconds: Sequence[float]) -> float:
    return statistics.median(seconds[WARM_UP_RUNS:])


def measure(form: Form, repeats: int) -> Timing:
    seconds = []
    for _ in range(WARM_UP_RUNS + repeats):
        start = time.perf_counter()
        form.run()
        seconds.append(time.perf_counter() - start)
    return Timing(form.column, form.name, warm_median(seconds), form.result())
