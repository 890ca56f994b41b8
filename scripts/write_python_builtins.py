"""Writes the package's `_builtins.py`: a typed, documented method for each built-in filter.

Its arguments are the folder of the extension module and the file to write.
"""

import importlib
import keyword
import sys
import textwrap
from pathlib import Path
from typing import Any

HEAD = '''"""Written by the build, from the built-in filters' own declarations."""

from abc import ABC, abstractmethod
from typing import Any, Literal, Self

from numpy.typing import ArrayLike

from ._steps import FilterLike
from ._variable import Variable


class Builtins(ABC):
    __slots__ = ("__weakref__",)

    @abstractmethod
    def apply(self, filter: FilterLike, /, **arguments: Any) -> Self: ...
'''

SCALARS = {"float": float, "int": int, "uint": int, "bool": bool}


def spelling(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def declaration(parameter: Any) -> str:
    default: object = None
    if parameter.choices:
        annotation = f"Literal{parameter.choices}"
        default = parameter.choices[int(parameter.defaults[0])]
    elif scalar := SCALARS.get(parameter.type):
        annotation = scalar.__name__
        default = scalar(float(f"{parameter.defaults[0]:.7g}"))
    else:
        annotation = "ArrayLike"
    if default is None or parameter.is_optional:
        return f"{spelling(parameter.name)}: {annotation} | Variable | None = None"
    return f"{spelling(parameter.name)}: {annotation} | Variable = {default!r}"


def docstring(builtin: Any) -> str:
    paragraphs = [textwrap.fill(builtin.description, 90)]
    for parameter in builtin.parameters:
        line = f"{spelling(parameter.name)} ({parameter.type}): {parameter.description}"
        paragraphs.append(textwrap.fill(line, 90, subsequent_indent="    "))
    text = "\n\n".join(paragraphs).replace("\\", "\\\\").replace('"""', "'''")
    return textwrap.indent(f'"""{text}\n"""', " " * 8)


def method(builtin: Any) -> str:
    inputs = builtin.inputs[1:]
    declared = ["self", *(f"{spelling(name)}: Any" for name in inputs)]
    if builtin.parameters:
        declared += ["*", *map(declaration, builtin.parameters)]
    names = map(spelling, [*inputs, *(parameter.name for parameter in builtin.parameters)])
    passed = [repr(builtin.name), *(f"{name}={name}" for name in names)]
    return (
        f"\n    def {builtin.name}({', '.join(declared)}) -> Self:\n"
        f"{docstring(builtin)}\n"
        f"        return self.apply({', '.join(passed)})\n"
    )


def main() -> None:
    # The package cannot be imported before this file exists, but its extension module can.
    sys.path.insert(0, sys.argv[1])
    filters = importlib.import_module("_core").Filter
    methods = [method(filters.builtin(name)) for name in filters.builtin_names()]
    Path(sys.argv[2]).write_text(HEAD + "".join(methods), encoding="utf-8")


if __name__ == "__main__":
    main()
