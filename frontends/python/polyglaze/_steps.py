"""One application of a filter, with its arguments as plain values."""

import keyword
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from . import _core
from ._arrays import check_unmasked
from ._errors import ArgumentError

FilterLike: TypeAlias = _core.Filter | str | os.PathLike[str]
Value: TypeAlias = str | list[float]
Input = TypeVar("Input")


@dataclass(frozen=True)
class Step(Generic[Input]):
    filter: _core.Filter
    builtin: bool
    values: dict[str, Value]
    inputs: dict[str, Input]  # The further ones.

    def state(self) -> tuple[_core.Filter | str, dict[str, Value]]:
        """For a pickle, in which a built-in goes by its name."""
        return (self.filter.name if self.builtin else self.filter), self.values


def make_step(
    filter: FilterLike, arguments: Mapping[str, Any], as_input: Callable[[Any], Input]
) -> Step[Input]:
    builtin = isinstance(filter, str) and filter.isidentifier()
    loaded = _load(filter, builtin)
    types = {parameter.name: parameter.type for parameter in loaded.parameters}
    step: Step[Input] = Step(loaded, builtin, {}, {})
    for spelling, argument in arguments.items():
        # Python cannot spell `from=`, so that is `from_=`.
        bare = spelling.removesuffix("_")
        name = bare if keyword.iskeyword(bare) and spelling not in types else spelling
        if name not in types and name not in loaded.inputs[1:]:
            known = ", ".join([*loaded.inputs[1:], *types]) or "nothing"
            raise ArgumentError(f"{loaded.name} has no parameter '{name}'; it takes {known}")
        if argument is None:
            continue
        if name in types:
            step.values[name] = _value(f"{loaded.name}: '{name}'", types[name], argument)
        else:
            step.inputs[name] = as_input(argument)
    if builtin and filter == "convolve" and np.ndim(weights := arguments.get("weights", 0)) == 2:
        step.values["width"] = [np.shape(weights)[1]]  # GLSL has the weights as a flat list.
    return step


def _load(filter: FilterLike, builtin: bool) -> _core.Filter:
    if isinstance(filter, _core.Filter):
        return filter
    if isinstance(filter, os.PathLike):
        return _core.Filter.from_file(filter)
    if not isinstance(filter, str):
        raise ArgumentError(f"a filter is a Filter, a name, GLSL or a path, not {filter!r}")
    if builtin:
        return _core.Filter.builtin(filter)
    is_source = "(" in filter and ("{" in filter or "#" in filter)
    return _core.Filter(filter) if is_source else _core.Filter.from_file(filter)


def _value(what: str, glsl_type: str, argument: Any) -> Value:
    if isinstance(argument, str):
        return argument
    check_unmasked(argument)
    try:
        numbers = np.asarray(argument, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{what} takes numbers, not {argument!r}") from error
    matrix = re.match(r"mat(?P<columns>\d)(x(?P<rows>\d))?(?P<list>\[)?", glsl_type)
    if matrix and numbers.ndim >= (3 if matrix["list"] else 2):
        shape = (int(matrix["rows"] or matrix["columns"]), int(matrix["columns"]))
        if numbers.shape[-2:] != shape:
            raise ArgumentError(f"{what} is a matrix of the shape {shape}, not {numbers.shape}")
        numbers = numbers.swapaxes(-1, -2)  # NumPy's matrices go by rows, and GLSL's by columns.
    return [float(number) for number in numbers.flat]
