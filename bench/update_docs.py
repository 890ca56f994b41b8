#!/usr/bin/env python3
"""Rewrites the figures of README.md and docs/performance.md from a file that run.py has saved.

The generated parts of a page stand between `<!-- NAME -->` and `<!-- end -->`. A run on a GPU
replaces those for a GPU, and a run on a CPU those for a CPU. A part for which the run lacks a
workload on 24 megapixels is left as it is.
"""

import argparse
import re
from pathlib import Path

import report
from builtin_workloads import BUILTIN_WORKLOADS
from results import Results, Row
from timing import Column
from workloads import WORKLOADS, Workload

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "docs/performance.md"]
LARGE = (6000, 4000)


def rows_of(results: Results, workloads: list[Workload], column: Column) -> list[Row]:
    """Returns the rows of those workloads, or none if the run skipped any of them."""
    names = {workload.name for workload in workloads}
    rows = [row for row in results.rows if row.workload in names and row.column == column]
    return rows if names == {row.workload for row in rows if row.size == LARGE} else []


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
        return f"{ours} ({peer}: {report.milliseconds(row.peers[peer])} ms)"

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
        if rows := rows_of(results, WORKLOADS, column):
            parts[f"{kind} workloads, {column}"] = f"On {caption}:\n\n{report.table(rows)}"
            parts.setdefault(f"{kind} summary", summary(results, rows))
        if rows := rows_of(results, BUILTIN_WORKLOADS, column):
            table = report.table([row for row in rows if row.size == LARGE])
            parts[f"{kind} built-ins, {column}"] = f"On {caption}, {column}:\n\n{table}"
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    results = Results.load(parser.parse_args().results)
    if not results.are_ours_correct:
        raise SystemExit("Polyglaze computed a wrong result in that run, so its times are not used")
    parts = generated_parts(results)

    def replaced(match: re.Match[str]) -> str:
        name = match[1]
        return f"<!-- {name} -->\n{parts[name]}\n\n<!-- end -->" if name in parts else match[0]

    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        text = re.sub(r"<!-- ([^\n]+) -->\n.*?<!-- end -->", replaced, text, flags=re.DOTALL)
        page.write_text(text, encoding="utf-8")
    rows = [row for column in Column for row in rows_of(results, WORKLOADS, column)]
    if rows:
        chart = report.chart([row for row in rows if row.size == LARGE], hardware(results))
        name = "speed-cpu.svg" if results.is_cpu else "speed-gpu.svg"
        (ROOT / "docs" / name).write_text(chart, encoding="utf-8")


if __name__ == "__main__":
    main()
