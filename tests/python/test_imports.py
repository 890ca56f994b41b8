"""The package's modules form layers: none imports itself, directly or through others."""

import ast
import graphlib
from pathlib import Path

import pytest

import polyglaze as pg

MODULES = {file.stem: file for file in Path(pg.__file__).parent.glob("*.py")}


def modules_imported_by(source):
    """Finds imports anywhere: also in a function, and under `TYPE_CHECKING`."""
    paths = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            paths += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = ["polyglaze"] * node.level + (node.module.split(".") if node.module else [])
            paths += [[*parent, alias.name] for alias in node.names]
    names = {path[1] if path[1:] else "" for path in paths if path[0] == "polyglaze"}
    return {name if name in MODULES else "__init__" for name in names - {"_core"}}


def test_there_is_no_import_cycle():
    graph = {name: modules_imported_by(file.read_text()) for name, file in MODULES.items()}

    order = list(graphlib.TopologicalSorter(graph).static_order())  # Raises CycleError.

    assert order.index("_graph") < order.index("_dask") < order.index("_image")


@pytest.mark.parametrize(
    ("source", "module"),
    [
        ("def late():\n    from ._image import Image", "_image"),
        ("if TYPE_CHECKING:\n    from . import _image", "_image"),
        ("import polyglaze._image", "_image"),
        ("from . import Image", "__init__"),
        ("import polyglaze", "__init__"),
    ],
)
def test_hidden_imports_are_found(source, module):
    assert modules_imported_by(source) == {module}


def test_dask_is_imported_only_when_it_is_used(run_python):
    assert run_python("import sys, polyglaze; print('dask' in sys.modules)") == "False\n"
