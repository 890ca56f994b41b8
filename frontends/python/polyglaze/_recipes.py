"""An image's graph as plain data, for pickles and for Dask's workers.

A recipe is a flat list, since a chain may be too long for recursion. It has two kinds of entry, in
which an input is the index of an earlier entry:

    ("source", array, encoding, tags)
    ("step", a Filter or a built-in's name, values, first input, {name: further input})
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from ._errors import ArgumentError
from ._graph import Node
from ._sources import Source
from ._steps import make_step

Recipe: TypeAlias = list[tuple[Any, ...]]


def recipe_of(nodes: list[Node]) -> Recipe:
    """One entry for each node. The nodes are in the order of `Node.inputs_first`."""
    indices = {node: index for index, node in enumerate(nodes)}
    recipe: Recipe = []
    for node in nodes:
        if node.step is not None and node.first is not None:
            inputs = {name: indices[one] for name, one in node.step.inputs.items()}
            recipe.append(("step", *node.step.state(), indices[node.first], inputs))
        elif node.tensors:
            raise ArgumentError("a tensor on a GPU cannot leave this process; move it to the host")
        elif node.source is not None:
            recipe.append(("source", *node.source))
        else:
            raise ArgumentError("a result of to_device() cannot leave this process; render() it")
    return recipe


def graph_from(recipe: Recipe, make_source: Callable[[int, Source], Node]) -> Node:
    """Rebuilds the graph and returns its result. `make_source` gets a source and its index."""
    nodes: list[Node] = []
    for kind, *entry in recipe:
        if kind == "source":
            nodes.append(make_source(len(nodes), Source(*entry)))
        else:
            filter, values, first, inputs = entry
            step = make_step(filter, {**values, **inputs}, nodes.__getitem__)
            nodes.append(nodes[first].apply(step))
    return nodes[-1]
