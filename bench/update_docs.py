#!/usr/bin/env python3
"""Rewrites the figures of README.md and docs/performance.md from the file of run.py and apis.py.

The generated parts of a page stand between `<!-- NAME -->` and `<!-- end -->`. A run on a GPU
replaces those for a GPU, and a run on a CPU those for a CPU. A part for which the run lacks a
workload on 24 megapixels is left as it is, and so are the tables of built-ins on a CPU
if it lacks one of those.
"""

import argparse
from pathlib import Path

import cpu_report
import gpu_report
import report
from builtin_workloads import ON_GPU
from formats import LARGE
from pages import ROOT, rewrite
from results import Results, Row
from timing import Column
from workloads import WORKLOADS


def rows_of(results: Results, names: set[str], column: Column) -> list[Row]:
    """Returns the rows of those workloads, or none if the run skipped any of them."""
    rows = [row for row in results.rows if row.workload in names and row.column == column]
    is_complete = names == {row.workload for row in rows if row.size == LARGE}
    return report.largest_first(rows) if is_complete else []


def main_rows(results: Results, column: Column) -> list[Row]:
    return rows_of(results, {workload.name for workload in WORKLOADS}, column)


def hardware(results: Results) -> str:
    return results.host if results.is_cpu else results.device


def summary(results: Results, rows: list[Row]) -> str:
    """The README's sentence about the reference pipeline with alpha and the guided filter."""
    by_name = {row.workload: row for row in rows if row.size == LARGE}

    def times(row: Row) -> str:
        ours = f"{report.milliseconds(row.ours)} ms"
        if not row.peers:
            return ours
        peer = row.fastest_peer()
        theirs = f"{peer}, {report.milliseconds(row.peers[peer])} ms"
        return f"{ours}, {row.lead():.2f} times as fast as the fastest peer ({theirs})"

    place = hardware(results) + ("" if results.is_cpu else ", with the pixels on the device")
    return (
        f"- On {place}: the pipeline takes {times(by_name['alpha'])},\n"
        f"  and the guided filter {times(by_name['guided'])}."
    )


def generated_parts(results: Results) -> dict[str, str]:
    kind = "cpu" if results.is_cpu else "gpu"
    caption = hardware(results) + ("" if results.is_cpu else f", with {results.host}")
    parts = {}
    for column in Column:
        if rows := main_rows(results, column):
            parts[f"{kind} workloads, {column}"] = f"On {caption}:\n\n{report.table(rows)}"
            parts.setdefault(f"{kind} summary", summary(results, rows))
        if not results.is_cpu and (rows := rows_of(results, set(dict(ON_GPU)), column)):
            parts[f"gpu built-ins, {column}"] = f"On {caption}, {column}:\n\n{report.table(rows)}"
    if not results.is_cpu and gpu_report.has_every_row(results.rows):
        parts["gpu targets"] = f"On {caption}:\n\n{gpu_report.targets(results)}"
        if any(row.peers for row in results.rows):
            parts["gpu summary"] += f"\n{gpu_report.headline(results)}"
    if gpu_report.has_every_row(results.apis):
        parts["gpu apis"] = f"On {caption}:\n\n{gpu_report.apis(results)}"
    if results.is_cpu and cpu_report.is_complete(results):
        parts |= {f"cpu {name}": text for name, text in cpu_report.parts(results).items()}
        parts["cpu headline"] = cpu_report.headline(results)
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    results = Results.load(parser.parse_args().results)
    if not results.are_ours_correct:
        raise SystemExit("Polyglaze computed a wrong result in that run, so its times are not used")
    parts = generated_parts(results)
    placed = rewrite(parts)
    print(f"Rewritten: {'; '.join(sorted(placed)) or 'nothing'}")
    if unplaced := set(parts) - placed:
        print(f"No page has a place for: {'; '.join(sorted(unplaced))}")
    rows = [row for column in Column for row in main_rows(results, column)]
    if rows:
        chart = report.chart([row for row in rows if row.size == LARGE], hardware(results))
        name = "speed-cpu.svg" if results.is_cpu else "speed-gpu.svg"
        (ROOT / "docs" / name).write_text(chart, encoding="utf-8")


if __name__ == "__main__":
    main()
