"""One application of a filter, with its arguments as plain values."""

import keyword
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np

from . import _core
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
        if argument is None:
            continue
        if name in loaded.inputs[1:]:
            step.inputs[name] = as_input(argument)
        elif name in types:
            step.values[name] = _value(f"{loaded.name}: '{name}'", types[name], argument)
        else:
            known = ", ".join([*loaded.inputs[1:], *types]) or "nothing"
            raise ArgumentError(f"{loaded.name} has no parameter '{name}'; it takes {known}")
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
    try:
        numbers = np.asarray(argument, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{what} takes numbers, not {argument!r}") from error
    if glsl_type.startswith("mat") and numbers.ndim >= 2:
        numbers = numbers.swapaxes(-1, -2)  # NumPy's matrices go by rows, and GLSL's by columns.
    return [float(number) for number in numbers.flat]
