"""Formats results as Markdown tables and SVG charts."""

import math
from html import escape

from builtin_workloads import BUILTIN_WORKLOADS
from results import Row
from workloads import WORKLOADS

_TITLES = {workload.name: workload.title for workload in WORKLOADS + BUILTIN_WORKLOADS}
_SIZE_NAMES = {(6000, 4000): "24 MP", (1920, 1080): "1080p"}


def milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1e3:.3g}" if seconds < 0.1 else f"{seconds * 1e3:.0f}"


def size_name(size: tuple[int, int]) -> str:
    return _SIZE_NAMES.get(size, f"{size[0]}x{size[1]}")


def _lead(row: Row) -> str:
    lead = row.lead()
    if lead is None:
        return ""
    return f"**{lead:.2f}**" if lead < 0.995 else f"{lead:.2f}"


def table(rows: list[Row]) -> str:
    """Lists rows of one `Column`, the largest size first. Empty columns are left out."""
    rows = sorted(rows, key=lambda row: -math.prod(row.size))
    peers = dict.fromkeys(peer for row in rows for peer in row.peers)
    columns = {
        "": [_TITLES[row.workload] for row in rows],
        "Size": [size_name(row.size) for row in rows],
        "Polyglaze": [milliseconds(row.ours) for row in rows],
        **{peer: [milliseconds(row.peers.get(peer)) for row in rows] for peer in peers},
        "Lead": [_lead(row) for row in rows],
        "Over a copy": [f"{row.ours / row.copy_time:.1f}" if row.copy_time else "" for row in rows],
    }
    filled = [[heading, "---", *cells] for heading, cells in columns.items() if any(cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*filled, strict=True))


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
