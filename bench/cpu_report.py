"""Formats the tables that only a run on a CPU has: the built-ins, the files and the targets."""

import math
from statistics import geometric_mean

import report
from builtin_workloads import (
    BUILTINS,
    BY_NAME,
    PHOTO_FORMATS,
    PLAIN_FORMATS,
    RADII,
    RADIUS_FILTERS,
    RADIUS_FORMAT,
    Builtin,
)
from formats import FULL_HD, LARGE, SMALL, Size
from pages import markdown
from report import lead_text, milliseconds, size_name, table, target
from results import Results, Row
from workloads import PHOTO_RGBA

LEAST_LEAD, MEAN_LEAD = 0.9, 1.5  # The targets for the built-ins.
SIZES = (SMALL, FULL_HD, LARGE)

_WORST_ROWS = 10


def _find(results: Results, builtin: Builtin, format: str, size: Size) -> Row | None:
    return results.find(builtin.name, builtin.format_for(format), size)


def _lead(row: Row | None) -> float:
    """NaN if the row or its peers are missing."""
    return (row.lead() if row else None) or math.nan


def _matrix(results: Results) -> list[Row]:
    """The built-ins' rows on plain data, each of which has a peer."""
    names = {builtin.name for builtin in BUILTINS}
    return [row for row in results.rows if row.workload in names and row.peers]


def _sizes(results: Results) -> list[Size]:
    return sorted({row.size for row in _matrix(results)}, key=math.prod)


def is_complete(results: Results) -> bool:
    """Whether every built-in was timed, and every size."""
    names = {row.workload for row in _matrix(results)}
    return len(names) == len(BUILTINS) and set(SIZES) <= set(_sizes(results))


def summary(results: Results) -> str:
    def line(title: str, rows: list[Row]) -> list[str]:
        leads = [_lead(row) for row in rows]
        below = sum(lead < LEAST_LEAD for lead in leads)
        return [
            title,
            str(len(leads)),
            lead_text(geometric_mean(leads)),
            lead_text(min(leads)),
            str(below),
        ]

    rows = _matrix(results)
    groups = {
        size_name(size): [row for row in rows if row.size == size] for size in _sizes(results)
    }
    for format in PLAIN_FORMATS:
        groups[format] = [row for row in rows if row.format.startswith(format)]
    groups["Those that OpenCV has"] = [row for row in rows if "OpenCV" in row.peers]
    lines = [line(title, some) for title, some in (groups | {"All": rows}).items() if some]
    return markdown(["", "Cases", "Geometric mean", "Least lead", f"Below {LEAST_LEAD}"], lines)


def worst_rows(results: Results) -> str:
    """The worst case of each of the built-ins that do worst."""
    worst: dict[str, Row] = {}
    for row in sorted(_matrix(results), key=_lead):
        worst.setdefault(row.workload, row)
    return table(list(worst.values())[:_WORST_ROWS])


def leads(results: Results) -> str:
    """A cell has the leads of one built-in in one format, from the smallest size to the largest."""
    sizes = _sizes(results)

    def cell(builtin: Builtin, format: str) -> str:
        rows = [_find(results, builtin, format, size) for size in sizes]
        return (
            " / ".join(lead_text(row.lead()) if row else "-" for row in rows) if any(rows) else ""
        )

    lines = [[one.title, *(cell(one, format) for format in PLAIN_FORMATS)] for one in BUILTINS]
    return markdown(["", *PLAIN_FORMATS], lines)


def photographs(results: Results) -> str:
    """Our times for plain data and for sRGB at 1080p, beside the fastest peer's for plain data."""

    def cells(builtin: Builtin, format: str) -> list[str]:
        photo = _find(results, builtin, format, FULL_HD)
        plain = _find(results, builtin, format.removeprefix("srgb-"), FULL_HD)
        if not (photo and plain and plain.peers):
            return [""] * 4
        peer = min(plain.peers.values())
        return [*map(milliseconds, (peer, plain.ours, photo.ours)), lead_text(peer / photo.ours)]

    headings = [
        heading
        for name in ("RGB", "RGBA")
        for heading in (f"{name}: peer", "Plain", "sRGB", "Lead")
    ]
    lines = [
        [one.title, *(text for format in PHOTO_FORMATS for text in cells(one, format))]
        for one in BUILTINS
    ]
    return markdown(["", *headings], lines)


def by_radius(results: Results) -> str:
    lines = []
    for filter in RADIUS_FILTERS:
        rows = [_find(results, BY_NAME[f"{filter}_r{r}"], RADIUS_FORMAT, FULL_HD) for r in RADII]
        ours = [milliseconds(row.ours) if row else "" for row in rows]
        theirs = [milliseconds(row.peers.get("OpenCV")) if row else "" for row in rows]
        lines += [[f"`{filter}`", *ours], ["OpenCV's", *theirs]]
    return markdown(["Radius", *map(str, RADII)], lines)


def starts(results: Results) -> str:
    headings = [
        "",
        "Empty caches: the whole process",
        "From an open device",
        "Full caches: from an open device",
    ]
    lines = [
        [row.title, *map(milliseconds, (row.whole_process, row.cold, row.warm))]
        for row in results.starts
    ]
    return markdown(headings, lines)


def files(results: Results) -> str:
    lines = [
        [
            row.title,
            milliseconds(row.ours),
            milliseconds(row.peer),
            lead_text(row.peer / row.ours),
            f"{row.peak_mib:.0f} MiB",
        ]
        for row in results.files
    ]
    return markdown(["", "Polyglaze", "libvips", "Lead", "Our peak memory"], lines)


def _against_halide(results: Results, name: str, title: str) -> list[list[str]]:
    rows = [results.find(name, PHOTO_RGBA, size) for size in SIZES]
    found = [row.peers["Halide"] / row.ours for row in rows if row and "Halide" in row.peers]
    if len(found) < len(SIZES):
        return []
    measured = " / ".join(f"{lead:.2f}" for lead in found)
    return [target(title, "A lead of 1.5 over Halide", measured, min(found) >= 1.5)]


def _of_builtins(results: Results) -> list[list[str]]:
    found = [_lead(row) for row in _matrix(results)]
    least, mean = min(found), geometric_mean(found)
    below = (
        f"{least:.2f}; {sum(lead < LEAST_LEAD for lead in found)} of {len(found)} cases are below"
    )
    return [
        target("The slowest built-in", f"A lead of {LEAST_LEAD}", below, least >= LEAST_LEAD),
        target(
            "The built-ins' geometric mean",
            f"A lead of {MEAN_LEAD}",
            f"{mean:.2f}",
            mean >= MEAN_LEAD,
        ),
    ]


def _of_files(results: Results) -> list[list[str]]:
    if not results.files:
        return []
    small, _, whole, _ = results.files  # As jpeg.py lists them.
    small_lead, whole_lead = small.peer / small.ours, whole.peer / whole.ours
    measured = f"{small_lead:.2f}, in {small.peak_mib:.0f} MiB"
    is_met = small_lead >= 1 and small.peak_mib < 100
    return [
        target(small.title, "Level with libvips, in under 100 MiB", measured, is_met),
        target(whole.title, "A lead of 3 over libvips", f"{whole_lead:.2f}", whole_lead >= 3),
    ]


def _of_starts(results: Results) -> list[list[str]]:
    return [
        target(
            f"{row.title}: a first result, with empty caches",
            f"{most} s",
            f"{row.whole_process:.2f} s",
            row.whole_process <= most,
        )
        for row, most in zip(results.starts, (0.4, 1), strict=False)
    ]


def _of_a_small_call(results: Results) -> list[list[str]]:
    ours, plain = (results.find("flip", format, SMALL) for format in ("srgb-u8x3", "u8x3"))
    if not (ours and plain and "OpenCV" in plain.peers):
        return []
    ratio = ours.ours / plain.peers["OpenCV"]
    measured = f"{ratio:.2f} times: {ours.ours * 1e6:.1f} us"
    return [
        target(
            "A prepared `flip` of 224x224 RGB, from Python",
            "3 times OpenCV's time",
            measured,
            ratio <= 3,
        )
    ]


def targets(results: Results) -> str:
    lines = [
        *_against_halide(results, "reference", "Reference pipeline, opaque"),
        *_against_halide(results, "alpha", "Reference pipeline with alpha"),
        *_against_halide(results, "guided", "Guided filter"),
        *(_of_builtins(results) if _matrix(results) else []),
        *_of_files(results),
        *_of_starts(results),
        *_of_a_small_call(results),
    ]
    return report.targets(lines)


def headline(results: Results) -> str:
    """The README's sentence about the built-ins."""
    found = [_lead(row) for row in _matrix(results)]
    mean, slower = geometric_mean(found), sum(lead < 1 for lead in found)
    return (
        f"- In {len(found)} cases of single built-in filters on {results.host}, Polyglaze is"
        f" {mean:.2f} times as fast as\n  the faster of OpenCV and libvips, by the geometric mean."
        f" It is slower in {slower} cases, and has {min(found):.2f} of their speed in the worst."
    )


def parts(results: Results) -> dict[str, str]:
    """The tables that the run has figures for, by their names in the manual."""
    tables = {
        "leads": leads(results),
        "photographs": photographs(results),
        "radii": by_radius(results),
        "files": files(results),
        "first results": starts(results),
        "worst cases": worst_rows(results),
        "built-ins": summary(results),
        "targets": targets(results),
    }
    return {name: text for name, text in tables.items() if text}
