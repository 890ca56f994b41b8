"""The results as a table in Markdown, and as a chart in SVG."""

import math
from dataclasses import dataclass, field
from html import escape

from timing import Column


@dataclass
class Row:
    title: str
    size: str
    column: Column
    ours: float
    limit: float | None
    peers: dict[str, float] = field(default_factory=dict)  # Each one's fastest right form.

    def lead(self) -> float | None:
        return min(self.peers.values()) / self.ours if self.peers else None


def _milliseconds(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1e3:.3g}" if seconds < 1 else f"{seconds * 1e3:.0f}"


def _times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}"


def table(rows: list[Row]) -> str:
    peers = list(dict.fromkeys(peer for row in rows for peer in row.peers))
    lines = [["Milliseconds", "Size", "Pixels", "Polyglaze", *peers, "Lead", "Over the limit"]]
    lines.append(["---"] * len(lines[0]))
    for row in sorted(rows, key=lambda row: list(Column).index(row.column)):
        times = [row.ours, *(row.peers.get(peer) for peer in peers)]
        distance = row.ours / row.limit if row.limit else None
        labels = [row.title, row.size, row.column.value]
        lines.append([*labels, *map(_milliseconds, times), _times(row.lead()), _times(distance)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def chart(rows: list[Row], device: str) -> str:
    """A bar for each row's lead, on a logarithmic axis."""
    leads = [(row, lead) for row in rows if (lead := row.lead())]
    level, per_doubling, row_height = 330, 60, 24
    height = 50 + row_height * len(leads)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="820" height="{height}"'
        ' font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        '<text x="10" y="22" font-weight="bold">'
        f"Times as fast as the fastest peer, on {escape(device)}</text>",
    ]
    for index, (row, lead) in enumerate(leads):
        y, length = 38 + row_height * index, per_doubling * math.log2(lead)
        color = "#2a7ab0" if lead >= 1 else "#c0504d"
        peer = min(row.peers, key=row.peers.__getitem__)
        parts += [
            f'<text x="10" y="{y + 13}">{row.title}, {row.column.value}</text>',
            f'<rect x="{level + min(length, 0):.0f}" y="{y}" width="{abs(length):.0f}"'
            f' height="17" fill="{color}"/>',
            f'<text x="{level + max(length, 0) + 6:.0f}" y="{y + 13}">{lead:.2f} ({peer})</text>',
        ]
    parts.append(f'<path d="M{level} 34V{height - 14}" stroke="black"/>')
    return "\n".join([*parts, "</svg>\n"])
