#!/usr/bin/env python3
"""Times workloads and built-in filters in Polyglaze and in its peers, on one device, in one run.

Every result is checked. A wrong result fails the run, and so does a peer that is installed but
cannot run on Polyglaze's device. On a CPU, the package `polyglaze` must be on Python's path.
"""

import argparse
import importlib
import math
import sys
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import builtin_workloads as built
import cpu_report
import gpu_report
import report
from formats import FULL_HD, LARGE, Format, Size
from polyglaze_program import ApiBench, Program
from results import Results
from session import PEERS, Session
from timing import GPU_SECONDS, Column
from warm_up import WarmUp
from workloads import EIGHT_STEPS, REFERENCE, WORKLOADS, Workload

# The seconds for each figure on a CPU, where there are thousands of figures for the built-ins.
CPU_SECONDS, CPU_BUILTIN_SECONDS = 0.2, 0.02
CPU_STARTS = 3  # A first result is the median of so many, and of one on a GPU.
OTHER_ROWS = ["start", "jpeg"]


def size(text: str) -> Size:
    width, height = map(int, text.split("x"))
    if min(width, height) < 1:
        raise ValueError(text)
    return width, height


def format_name(text: str) -> str:
    return text if text in built.PLAIN_FORMATS else str(Format.parse(text))


def parse_arguments() -> argparse.Namespace:
    programs = Path(__file__).resolve().parents[1] / "build/bin"
    names = [*(workload.name for workload in WORKLOADS), *built.BY_NAME, *OTHER_ROWS]
    peers = list(dict.fromkeys(peer.module for peer in PEERS))
    formats = built.PLAIN_FORMATS + built.PHOTO_FORMATS
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The rows: {' '.join(names)}")
    parser.add_argument(
        "--rows", nargs="+", default=["*"], help="names, or patterns such as 'box_*'"
    )
    parser.add_argument("--sizes", nargs="+", type=size, help="as WIDTHxHEIGHT")
    parser.add_argument(
        "--formats",
        nargs="+",
        type=format_name,
        default=formats,
        help=f"of the built-ins on a CPU: {' '.join(formats)}, or others such as f32x4",
    )
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    parser.add_argument("--device", default="auto", help="an id, a kind or part of a name")
    parser.add_argument(
        "--programs", type=Path, default=programs, help="the folder of the binaries"
    )
    parser.add_argument("--seconds", type=float, help="for each figure")
    parser.add_argument("--save", type=Path, help="writes the results there, for update_docs.py")
    arguments = parser.parse_args()
    for pattern in arguments.rows:
        if not any(fnmatch(name, pattern) for name in names):
            parser.error(f"no row is called {pattern}")
    arguments.rows = {name for name in names if any(fnmatch(name, one) for one in arguments.rows)}
    return arguments


def builtins_on_cpu(formats: list[str], size: Size) -> Iterator[Workload]:
    """Photographs are timed up to 1080p, and the further radii only there."""
    is_large = math.prod(size) > math.prod(FULL_HD)
    wanted = [name for name in formats if not (is_large and name in built.PHOTO_FORMATS)]
    cases = [(builtin.name, format) for format in wanted for builtin in built.BUILTINS]
    if size == FULL_HD and built.RADIUS_FORMAT in formats:
        cases += [(builtin.name, built.RADIUS_FORMAT) for builtin in built.BY_RADIUS]
    for name, format in dict.fromkeys(cases):
        if found := built.BY_NAME[name].format_for(format):
            yield built.BY_NAME[name].workload(found, size)


def actions(session: Session, arguments: argparse.Namespace) -> Iterator[Callable[[], None]]:
    """The run, a row at a time."""
    is_cpu = session.results.is_cpu
    sizes = arguments.sizes or (cpu_report.SIZES if is_cpu else (FULL_HD, LARGE))
    # On a GPU the sizes are independent, and a run that is cut short should have the larger.
    for size in sorted(sizes, key=math.prod, reverse=not is_cpu):
        seconds = arguments.seconds or (CPU_SECONDS if is_cpu else GPU_SECONDS)
        for workload in WORKLOADS:
            if workload.name in arguments.rows:
                yield partial(session.add_workload, workload, size, seconds)
        seconds = arguments.seconds or (CPU_BUILTIN_SECONDS if is_cpu else GPU_SECONDS)
        for workload in builtins_on_cpu(arguments.formats, size) if is_cpu else built.on_gpu(size):
            if workload.name in arguments.rows:
                yield partial(session.add_builtin, workload, size, seconds)
    yield partial(time_processes, session, arguments.rows)


def time_processes(session: Session, rows: set[str]) -> None:
    program, results = session.program, session.results
    if "start" in rows:
        count = CPU_STARTS if results.is_cpu else 1
        results.starts.append(program.first_result("Reference pipeline", REFERENCE.steps, count))
        results.starts.append(program.first_result("Eight steps", EIGHT_STEPS, count))
    if "jpeg" in rows and any(peer.module == "libvips" for peer in session.peers):
        jpeg = importlib.import_module("jpeg")
        results.files = jpeg.measure(program.path.with_name("polyglaze"), program.selector)


def print_tables(results: Results) -> None:
    tables = {}
    for column in Column:
        rows = [row for row in results.rows if row.column == column]
        listed = [row for row in rows if not (results.is_cpu and row.workload in built.BY_NAME)]
        tables[str(column)] = report.table(report.largest_first(listed))
    tables |= (
        cpu_report.parts(results)
        if results.is_cpu
        else {"first results": cpu_report.starts(results), "targets": gpu_report.targets(results)}
    )
    for name, text in tables.items():
        if text:
            print(f"{results.device}: {name}. Times are in milliseconds.\n\n{text}\n")


def main() -> int:
    arguments = parse_arguments()
    programs = arguments.programs.resolve()
    with ApiBench(programs, [arguments.device]) as bench:
        program = Program(programs / "polyglaze_bench", arguments.device)
        session = Session(program, bench, arguments.peers)
        if not session.results.is_cpu:
            warm_up = WarmUp(programs, arguments.rows)
            warm_up.run([arguments.device], session.peers, session.results.device)
        for action in actions(session, arguments):
            session.attempt(action)
            if arguments.save:  # A run that is cut short keeps its figures.
                session.results.save(arguments.save)
    print_tables(session.results)
    return 1 if session.failed else 0


if __name__ == "__main__":
    sys.exit(main())
