"""An image's graph as plain data, which pickles store and Dask's workers are sent.

A recipe is flat, since a chain may be too long for recursion. Its entries are these, where an
input is the index of an earlier entry:

    ("source", array, encoding)
    ("step", a Filter or a built-in's name, values, first input, {name: further input})
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _core
from ._arrays import is_dask
from ._errors import ArgumentError
from ._options import Encoding, encoding_in

if TYPE_CHECKING:
    from ._image import Image

Recipe: TypeAlias = list[tuple[Any, ...]]

PICKLE_VERSION = 1


def check_pickle_version(version: int) -> None:
    if version > PICKLE_VERSION:
        raise ArgumentError(f"the pickle is from a later Polyglaze than {_core.version()}")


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
        elif image._pixels is not None:
            recipe.append(("source", image._pixels, encoding_in(image._format)))
        else:
            raise ArgumentError("a result of to_device() cannot leave this process; render() it")
    return recipe


def has_dask_source(result: "Image") -> bool:
    return any(is_dask(image._pixels) for image in inputs_first(result))


def follow(recipe: Recipe, make_source: "Callable[[int, Any, Encoding], Image]") -> "Image":
    """`make_source` is given an entry's index, its array and its encoding."""
    images: list[Image] = []
    for kind, *entry in recipe:
        if kind == "source":
            images.append(make_source(len(images), *entry))
        else:
            filter, values, first, inputs = entry
            further = {name: images[index] for name, index in inputs.items()}
            images.append(images[first].apply(filter, **values, **further))
    return images[-1]
