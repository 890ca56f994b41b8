"""One application of a filter, with its arguments as plain values."""

import functools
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
from ._variable import Variable

FilterLike: TypeAlias = _core.Filter | str | os.PathLike[str]
Value: TypeAlias = str | list[float]
Input = TypeVar("Input")
Other = TypeVar("Other")


@dataclass(slots=True)
class Step(Generic[Input]):
    filter: _core.Filter
    builtin: bool
    values: dict[str, Value]
    inputs: dict[str, Input]  # All but the first input, by name.
    variables: dict[str, Variable]  # Their initial values are in `values` or `inputs`.

    def state(self) -> tuple[_core.Filter | str, dict[str, Value]]:
        """The filter and the values as a pickle stores them: a built-in by its name."""
        return (self.filter.name if self.builtin else self.filter), self.values

    def with_inputs(self, convert: Callable[[Input], Other]) -> "Step[Other]":
        inputs = {name: convert(one) for name, one in self.inputs.items()}
        return Step(self.filter, self.builtin, self.values, inputs, self.variables)

    def converter(self, name: str) -> Callable[[Any], Value]:
        """The function that converts a new argument for one parameter, while the others stay."""
        glsl_type = next(one.type for one in self.filter.parameters if one.name == name)
        what = f"{self.filter.name}: '{name}'"
        if self._takes_2d_weights(name):
            return functools.partial(_weights, what, glsl_type, self.values.get("width"))
        return functools.partial(_value, what, glsl_type)

    def _takes_2d_weights(self, name: str) -> bool:
        """`convolve` has its weights as a flat list, and their width as another parameter."""
        return self.builtin and (self.filter.name, name) == ("convolve", "weights")


def make_step(
    filter: FilterLike, arguments: Mapping[str, Any], as_input: Callable[[Any], Input]
) -> Step[Input]:
    builtin = isinstance(filter, str) and filter.isidentifier()
    loaded, types = _load_builtin(str(filter)) if builtin else _with_types(_load(filter))
    step: Step[Input] = Step(loaded, builtin, {}, {}, {})
    implied: dict[str, Value] = {}
    for spelling, argument in arguments.items():
        name = spelling if spelling in types else _name_meant_by(spelling, loaded, types)
        if argument is None:
            continue
        if type(argument) in (float, int) and name in types:  # The usual case, made quick.
            step.values[name] = [float(argument)]
            continue
        if isinstance(argument, Variable):
            step.variables[name], argument = argument, argument.initial
        if name in types:
            step.values[name] = _value(f"{loaded.name}: '{name}'", types[name], argument)
        else:
            step.inputs[name] = as_input(argument)
        if step._takes_2d_weights(name) and np.ndim(argument) == 2:
            implied["width"] = [np.shape(argument)[1]]
    step.values.update(implied)
    return step


def _name_meant_by(spelling: str, filter: _core.Filter, types: Mapping[str, str]) -> str:
    """A Python keyword cannot name an argument, so `from=` is written `from_=`."""
    bare = spelling.removesuffix("_")
    name = bare if keyword.iskeyword(bare) else spelling
    if name not in types and name not in filter.inputs[1:]:
        known = ", ".join([*filter.inputs[1:], *types]) or "nothing"
        raise ArgumentError(f"{filter.name} has no parameter '{name}'; it takes {known}")
    return name


def _with_types(filter: _core.Filter) -> tuple[_core.Filter, Mapping[str, str]]:
    """The filter, and the GLSL type of each of its parameters."""
    return filter, {parameter.name: parameter.type for parameter in filter.parameters}


@functools.cache
def _load_builtin(name: str) -> tuple[_core.Filter, Mapping[str, str]]:
    return _with_types(_core.Filter.builtin(name))


def _load(filter: FilterLike) -> _core.Filter:
    if isinstance(filter, _core.Filter):
        return filter
    if isinstance(filter, os.PathLike):
        return _core.Filter.from_file(filter)
    if not isinstance(filter, str):
        raise ArgumentError(f"a filter is a Filter, a name, GLSL or a path, not {filter!r}")
    is_source = "(" in filter and ("{" in filter or "#" in filter)
    return _core.Filter(filter) if is_source else _core.Filter.from_file(filter)


def _weights(what: str, glsl_type: str, width: Value | None, argument: Any) -> Value:
    value = _value(what, glsl_type, argument)
    if np.ndim(argument) == 2 and [np.shape(argument)[1]] != width:
        raise ArgumentError(f"{what} can be 2D only if its initial value is, with as many columns")
    return value


def _value(what: str, glsl_type: str, argument: Any) -> Value:
    if isinstance(argument, str):
        return argument
    if isinstance(argument, float | int):
        return [float(argument)]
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
        numbers = numbers.swapaxes(-1, -2)  # NumPy is row-major, and GLSL column-major.
    return [float(number) for number in numbers.flat]
