"""Formats results as Markdown tables and SVG charts."""

import math
from collections.abc import Iterable
from html import escape

from builtin_workloads import BY_NAME
from formats import FULL_HD, LARGE, Size
from pages import markdown
from results import ApiRow, Row
from workloads import WORKLOADS

_TITLES = {workload.name: workload.title for workload in WORKLOADS}
_SIZE_NAMES = {LARGE: "24 MP", FULL_HD: "1080p"}


def milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1e3:.3g}" if seconds < 0.1 else f"{seconds * 1e3:.0f}"


def size_name(size: Size) -> str:
    return _SIZE_NAMES.get(size, f"{size[0]}x{size[1]}")


def lead_text(lead: float | None) -> str:
    """A lead is bold where we are slower."""
    if lead is None:
        return ""
    if lead < 0.995:
        return f"**{lead:.2f}**"
    return f"{lead:.2f}" if lead < 9.995 else f"{lead:.0f}"


def title(row: Row | ApiRow) -> str:
    return _TITLES.get(row.workload) or f"{BY_NAME[row.workload].title}, {row.format}"


def target(what: str, wanted: str, measured: str, is_met: bool) -> list[str]:
    """A line for `targets`."""
    return [what, wanted, measured, "Yes" if is_met else "**No**"]


def targets(lines: list[list[str]]) -> str:
    return markdown(["", "Target", "Measured", "Met"], lines)


def table(rows: list[Row]) -> str:
    """Lists rows of one `Column` in their order."""
    peers = dict.fromkeys(peer for row in rows for peer in row.peers)

    def line(row: Row) -> list[str]:
        times = map(milliseconds, (row.ours, *map(row.peers.get, peers)))
        over_a_copy = f"{row.ours / row.copy_time:.2f}" if row.copy_time else ""
        return [title(row), size_name(row.size), *times, lead_text(row.lead()), over_a_copy]

    return markdown(["", "Size", "Polyglaze", *peers, "Lead", "Over a copy"], map(line, rows))


def largest_first(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: -math.prod(row.size))


def chart(rows: list[Row], hardware: str) -> str:
    """Draws a bar for each row's lead, on a logarithmic axis."""
    leads = [(row, lead) for row in rows if (lead := row.lead())]
    axis, per_doubling, row_height = 520, 60, 24
    height = 50 + row_height * len(leads)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="820" height="{height}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="22" font-weight="bold">'
        f"Times as fast as the fastest peer, on {escape(hardware)}</text>",
    ]
    for index, (row, lead) in enumerate(leads):
        y, length = 38 + row_height * index, per_doubling * math.log2(lead)
        color = "#2a7ab0" if lead >= 1 else "#c0504d"
        label = f"{lead:.2f} ({row.fastest_peer()})"
        parts += [
            f'<text x="10" y="{y + 13}">{_TITLES[row.workload]}, {row.column}</text>',
            f'<rect x="{axis + min(length, 0):.0f}" y="{y}" width="{abs(length):.0f}"'
            f' height="17" fill="{color}"/>',
            f'<text x="{axis + max(length, 0) + 6:.0f}" y="{y + 13}">{label}</text>',
        ]
    parts.append(f'<path d="M{axis} 34V{height - 14}" stroke="black"/>')
    return "\n".join([*parts, "</svg>\n"])
