"""Formats Markdown tables, and puts generated text into the README and the manual."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

_PAGES = [ROOT / "README.md", ROOT / "docs/performance.md"]


def markdown(headings: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    """Lines that are empty after their first cell are left out, and so are empty columns."""
    filled = [line for line in lines if any(line[1:])]
    columns = [column for column in zip(headings, *filled, strict=True) if any(column[1:])]
    ruled = [[heading, "---", *cells] for heading, *cells in columns]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*ruled, strict=True))


def rewrite(parts: dict[str, str]) -> set[str]:
    """Replaces what stands between `<!-- NAME -->` and `<!-- end -->`, for each part's name.

    Returns the names that it has found.
    """
    found = set()

    def replaced(match: re.Match[str]) -> str:
        name = match[1]
        found.add(name)
        return f"<!-- {name} -->\n{parts[name]}\n\n<!-- end -->" if name in parts else match[0]

    for page in _PAGES:
        text = page.read_text(encoding="utf-8")
        text = re.sub(r"<!-- ([^\n]+) -->\n.*?<!-- end -->", replaced, text, flags=re.DOTALL)
        page.write_text(text, encoding="utf-8")
    return found & set(parts)
