"""Formats the tables that only a run on a GPU has: the targets, and the card's APIs."""

from collections.abc import Callable
from itertools import groupby
from statistics import geometric_mean
from typing import TypeVar

import report
from builtin_workloads import ON_GPU
from formats import FULL_HD, LARGE, Size
from pages import markdown
from report import milliseconds, size_name, target, title
from results import ApiRow, Results, Row
from timing import Column
from workloads import WORKLOADS

Measured = TypeVar("Measured", Row, ApiRow)

# The most milliseconds on the device.
_TIME_TARGETS = {
    ("alpha", LARGE): 0.25,
    ("alpha", FULL_HD): 0.04,
    ("median_r1", LARGE): 0.13,
    ("linear", LARGE): 0.2,
    ("blur", LARGE): 0.8,
    ("box_r50", LARGE): 0.6,
    ("erode_r25", LARGE): 0.35,
    ("median_r5", LARGE): 6.0,
}
_USERS_FILTERS = ("guided", "harris", "dog")
_NEAR_A_COPY = ("grade", "colors", "flip", "flip_vertical", "transpose", "rotate90")
_API_TARGETS = {"vulkan": 1.25, "opencl": 1.25, "gl-compute": 1.6}  # As multiples of CUDA's time.

_LEAD_OVER_HALIDE = 2
_FILTER_OVER_COPY, _NEAR_COPY, _PINNED_OVER_COPY = 1.5, 1.25, 1.15
_LEVEL = 0.97  # A lead of this much is level, for a row that is near a copy.


def _on_device(results: Results, name: str, size: Size = LARGE) -> list[Row]:
    """The one row, or none if it was not measured."""
    wanted = (name, size, Column.ON_DEVICE)
    return [row for row in results.rows if (row.workload, row.size, row.column) == wanted]


def _name(row: Row | ApiRow) -> str:
    return f"{title(row)}, {size_name(row.size)}"


def _over_copy(row: Row) -> float:
    return row.ours / row.copy_time if row.copy_time else float("inf")


def _over_halide(row: Row) -> float:
    return row.peers.get("Halide", 0) / row.ours


def _of_times(results: Results) -> list[list[str]]:
    return [
        target(_name(row), f"{most:g} ms", f"{milliseconds(row.ours)} ms", row.ours * 1e3 <= most)
        for (name, size), most in _TIME_TARGETS.items()
        for row in _on_device(results, name, size)
    ]


def _against_halide(results: Results) -> list[list[str]]:
    wanted = f"A lead of {_LEAD_OVER_HALIDE} over Halide"
    lines = [
        target(_name(row), wanted, f"{lead:.2f}", lead >= _LEAD_OVER_HALIDE)
        for row in _on_device(results, "alpha")
        if (lead := _over_halide(row))
    ]
    for row in (row for name in _USERS_FILTERS for row in _on_device(results, name)):
        lead, copies = _over_halide(row), _over_copy(row)
        either = f"{wanted}, or {_FILTER_OVER_COPY} times a copy"
        is_met = lead >= _LEAD_OVER_HALIDE or copies <= _FILTER_OVER_COPY
        if lead:
            lines.append(target(_name(row), either, f"{lead:.2f}; {copies:.2f} times", is_met))
    return lines


def _against_a_copy(results: Results) -> list[list[str]]:
    return [
        target(_name(row), f"{_NEAR_COPY} times a copy", f"{ratio:.2f}", ratio <= _NEAR_COPY)
        for name in _NEAR_A_COPY
        for row in _on_device(results, name)
        for ratio in [_over_copy(row)]
        if row.copy_time
    ]


def _of_all(what: str, wanted: str, worst: str, misses: int, count: int) -> list[str]:
    return target(what, wanted, f"{count - misses} of {count} rows; at worst {worst}", not misses)


def _against_every_peer(results: Results) -> list[list[str]]:
    lines = []
    for column in Column:
        leads = [
            (lead, row) for row in results.rows if row.column == column and (lead := row.lead())
        ]
        if leads:
            least, worst = min(leads, key=lambda pair: pair[0])
            misses = sum(
                lead < (_LEVEL if _over_copy(row) <= _NEAR_COPY else 1) for lead, row in leads
            )
            wanted = "Ahead of every peer, or level near a copy"
            measured = f"{least:.2f} ({_name(worst)})"
            lines.append(_of_all(f"Every row, {column}", wanted, measured, misses, len(leads)))
    return lines


def _within(
    what: str, wanted: str, most: float, rows: list[Measured], ratio: Callable[[Measured], float]
) -> list[list[str]]:
    if not rows:
        return []
    worst = max(rows, key=ratio)
    misses = sum(ratio(row) > most for row in rows)
    return [_of_all(what, wanted, f"{ratio(worst):.2f} ({title(worst)})", misses, len(rows))]


def _of_pinned_memory(results: Results) -> list[list[str]]:
    rows = [row for row in results.rows if (row.size, row.column) == (LARGE, Column.PINNED)]
    wanted = f"{_PINNED_OVER_COPY} times the transfers"
    measured = [row for row in rows if row.copy_time]
    return _within("Pinned memory, 24 MP", wanted, _PINNED_OVER_COPY, measured, _over_copy)


def _of_api(results: Results, api: str, most: float) -> list[list[str]]:
    rows = [row for row in results.apis if (row.size, row.column) == (LARGE, Column.ON_DEVICE)]
    return _within(
        f"`{api}` on the device, 24 MP",
        f"{most} times `cuda`",
        most,
        [row for row in rows if {api, "cuda"} <= set(row.seconds)],
        lambda row: row.seconds[api] / row.seconds["cuda"],
    )


def targets(results: Results) -> str:
    """Only the targets that the run has figures for."""
    return report.targets(
        [
            *_of_times(results),
            *_against_halide(results),
            *_against_a_copy(results),
            *_against_every_peer(results),
            *_of_pinned_memory(results),
            *(line for api in _API_TARGETS.items() for line in _of_api(results, *api)),
        ]
    )


def _api_cells(row: ApiRow) -> list[str]:
    """A ratio is bold where it prints as more than its target."""
    (_, first), *others = row.seconds.items()
    cells = [milliseconds(first)]
    for api, seconds in others:
        text = f"{seconds / first:.2f}"
        cells.append(f"**{text}**" if float(text) > _API_TARGETS.get(api, 1.25) else text)
    return cells


def apis(results: Results) -> str:
    if not results.apis:
        return ""
    first, *others = results.apis[0].seconds
    headings = ["", "Size"]
    for column in Column:
        headings += [f"`{first}`, {column}", *(f"`{api}`" for api in others)]
    lines = [
        [*name, *(cell for row in rows for cell in _api_cells(row))]
        for name, rows in groupby(results.apis, lambda row: (title(row), size_name(row.size)))
    ]
    return markdown(headings, lines)


def has_every_row(rows: list[Row] | list[ApiRow]) -> bool:
    """Whether all the workloads and built-ins are there, on 24 megapixels."""
    names = {workload.name for workload in WORKLOADS} | set(dict(ON_GPU))
    return names <= {row.workload for row in rows if row.size == LARGE}


def headline(results: Results) -> str:
    """The README's sentence about all the rows that have a peer."""
    rows = [row for row in results.rows if (row.size, row.column) == (LARGE, Column.ON_DEVICE)]
    leads = [lead for row in rows if (lead := row.lead())]
    return (
        f"- Over {len(leads)} filters and pipelines on that card, Polyglaze is"
        f" {geometric_mean(leads):.2f} times as fast as the fastest peer\n  of each, by the"
        f" geometric mean: from {min(leads):.2f} to {max(leads):.2f} times."
    )
