#!/usr/bin/env python3
"""Writes docs/filters.md and its pictures from the built-in filters, and the README's picture.

The text comes from `polyglaze filters --json`. Each source in kernels/ adds one line,
`// Example (FAMILY): ARGUMENTS` or `// Example (FAMILY) on FILE: ARGUMENTS`.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from example_pictures import PHOTO, ExampleRunner

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "filters.md"
PICTURES = ROOT / "docs" / "filters"

FAMILIES = ("geometry", "neighborhood", "tone", "color", "combining", "conversion")
EXAMPLE = re.compile(rf"^// Example \(({'|'.join(FAMILIES)})\)(?: on (\S+))?:(.*)$", re.MULTILINE)

INTRODUCTION = f"""\
# Built-in filters

<!-- `make docs` writes this page from the comments in kernels/. Edit those. -->

Each filter is a step of [`polyglaze run`](command-line.md), and a name for `Image::apply`. On every
device, 8-bit results are tested to within 1/255 of a float64 reference, except for the color that
`resize`, the warps and `bilateral` leave where alpha is stored as 0. The result does not depend on
the tiling.

Colors in parameters are in linear light, with straight alpha. Histograms and other
[statistics](library.md#statistics) are not filters. Each name links to its source, in the
[language](writing-filters.md) that your own filters use.

![The photograph that the examples start from](filters/{Path(PHOTO).stem}.jpg)

*The examples start from this photograph by Clemens Engelhardt (CC0). A checkerboard shows through
what is transparent.*
"""


class Parameter(TypedDict):
    name: str
    description: str
    type: str
    default: str | None
    minimum: float | None
    maximum: float | None
    choices: list[str]


@dataclass(frozen=True)
class Filter:
    name: str
    description: str
    inputs: list[str]
    parameters: list[Parameter]
    family: str
    example_source: str
    example_steps: list[str]


def load_filters(polyglaze: Path) -> list[Filter]:
    filters = []
    for entry in json.loads(subprocess.check_output([polyglaze, "filters", "--json"])):
        name = entry["name"]
        example = EXAMPLE.search((ROOT / "kernels" / f"{name}.glsl").read_text())
        if not example:
            sys.exit(f"kernels/{name}.glsl needs a line `// Example ({'|'.join(FAMILIES)}): ...`")
        family, source, arguments = example.groups()
        filters.append(
            Filter(
                name=name,
                description=entry["description"],
                inputs=entry["inputs"],
                parameters=entry["parameters"],
                family=family,
                example_source=source or PHOTO,
                example_steps=[name, *arguments.split()],
            )
        )
    return filters


def table_row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()) for cell in cells) + " |"


def values_of(parameter: Parameter) -> str:
    if parameter["choices"]:
        return ", ".join(f"`{choice}`" for choice in parameter["choices"])
    low, high = parameter["minimum"], parameter["maximum"]
    limits = "" if low is None or high is None else f", {low:.8g} to {high:.8g}"
    return f"`{parameter['type']}`{limits}"


def parameter_table(builtin: Filter) -> list[str]:
    rows = [
        table_row(f"`{name}`", "An input image", "", "Required.") for name in builtin.inputs[1:]
    ]
    for parameter in builtin.parameters:
        name, meaning = parameter["name"], parameter["description"]
        default = "" if parameter["default"] is None else f"`{parameter['default']}`"
        rows.append(table_row(f"`{name}`", values_of(parameter), default, meaning))
    if not rows:
        return []
    return [table_row("Parameter", "Values", "Default", "Meaning"), "|---|---|---|---|", *rows, ""]


def section(builtin: Filter) -> list[str]:
    caption = f"`{' '.join(builtin.example_steps)}`"
    if builtin.example_source != PHOTO:
        caption += f" on {builtin.example_source}"
    return [
        f"### [{builtin.name}](../kernels/{builtin.name}.glsl)",
        "",
        builtin.description,
        "",
        *parameter_table(builtin),
        f"![The result of {builtin.name}](filters/{builtin.name}.jpg)",
        "",
        caption,
        "",
    ]


def page_text(filters: list[Filter]) -> str:
    index = [table_row("Family", "Filters"), "|---|---|"]
    sections = []
    for family in FAMILIES:
        members = [builtin for builtin in filters if builtin.family == family]
        links = ", ".join(f"[{builtin.name}](#{builtin.name})" for builtin in members)
        index.append(table_row(family.capitalize(), links))
        sections += [f"## {family.capitalize()}", ""]
        for builtin in members:
            sections += section(builtin)
    return "\n".join([INTRODUCTION, *index, "", *sections])


def pictures_in(text: str) -> set[Path]:
    return {PICTURES / name for name in re.findall(r"\]\(filters/(\S+)\)", text)}


def check(filters: list[Filter]) -> None:
    text = page_text(filters)
    wanted, present = pictures_in(text), set(PICTURES.glob("*"))
    problems = [f"{path} is missing" for path in sorted(wanted - present)]
    problems += [f"{path} belongs to no filter" for path in sorted(present - wanted)]
    if not PAGE.exists() or PAGE.read_text() != text:
        problems.append(f"{PAGE} is out of date")
    if problems:
        sys.exit("\n".join([*problems, "Run `make docs`."]))


def write(filters: list[Filter], polyglaze: Path) -> None:
    text = page_text(filters)
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        runner = ExampleRunner(polyglaze, Path(folder))
        runner.make_inputs()
        runner.show(PHOTO, [], (PICTURES / PHOTO).with_suffix(".jpg"))
        for builtin in filters:
            picture = PICTURES / f"{builtin.name}.jpg"
            runner.show(builtin.example_source, builtin.example_steps, picture)
        readmes_filter = (ROOT / "README.md").read_text().split("```glsl")[1].split("```")[0]
        runner.show_before_and_after(readmes_filter, ROOT / "docs" / "before-after.jpg")
    for unused in set(PICTURES.glob("*")) - pictures_in(text):
        unused.unlink()
    PAGE.write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("polyglaze", type=Path, help="the command, built from these sources")
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date")
    arguments = parser.parse_args()
    polyglaze = arguments.polyglaze.resolve()
    filters = load_filters(polyglaze)
    if arguments.check:
        check(filters)
    else:
        write(filters, polyglaze)


if __name__ == "__main__":
    main()
