"""An image's graph as plain data, which pickles store and Dask's workers are sent.

A recipe is flat, since a chain may be too long for recursion. Its entries are these, where an
input is the index of an earlier entry:

    ("source", array, encoding, tags)
    ("step", a Filter or a built-in's name, values, first input, {name: further input})
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from ._arrays import is_dask
from ._errors import ArgumentError
from ._sources import Source

if TYPE_CHECKING:
    from ._image import Image

Recipe: TypeAlias = list[tuple[Any, ...]]


def inputs_first(result: "Image") -> "list[Image]":
    """It and all that it is made from, each once. The first source comes first."""
    ordered: dict[Image, None] = {}
    path = [result]
    while path:
        image = path[-1]
        inputs = [image._first, *image._step.inputs.values()] if image._step else []
        waiting = [one for one in inputs if one is not None and one not in ordered]
        if waiting:
            path.append(waiting[0])
        else:
            ordered[path.pop()] = None
    return list(ordered)


def recipe_of(images: "list[Image]") -> Recipe:
    """Takes what `inputs_first` gives."""
    indices = {image: index for index, image in enumerate(images)}
    recipe: Recipe = []
    for image in images:
        if image._step is not None and image._first is not None:
            inputs = {name: indices[one] for name, one in image._step.inputs.items()}
            recipe.append(("step", *image._step.state(), indices[image._first], inputs))
        elif image._source is not None:
            recipe.append(("source", *image._source))
        else:
            raise ArgumentError("a result of to_device() cannot leave this process; render() it")
    return recipe


def sources_of(result: "Image") -> list[Source]:
    return [image._source for image in inputs_first(result) if image._source is not None]


def has_dask_source(result: "Image") -> bool:
    return any(is_dask(source.pixels) for source in sources_of(result))


def follow(recipe: Recipe, make_source: "Callable[[int, Source], Image]") -> "Image":
    """`make_source` is given an entry's index, and the source that it describes."""
    images: list[Image] = []
    for kind, *entry in recipe:
        if kind == "source":
            images.append(make_source(len(images), Source(*entry)))
        else:
            filter, values, first, inputs = entry
            further = {name: images[index] for name, index in inputs.items()}
            images.append(images[first].apply(filter, **values, **further))
    return images[-1]
