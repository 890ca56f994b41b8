"""`Variable`: an argument that a prepared pipeline takes anew in each call."""

from dataclasses import dataclass
from typing import Any

from ._errors import ArgumentError


@dataclass(frozen=True, eq=False)
class Variable:
    """Stands for a filter's argument, or for a further input, in a `Pipeline`.

    A call of the prepared pipeline sets it with the keyword `name`. If that is left out, and
    everywhere outside a prepared pipeline, it has the value `initial`. For one number, `range` is
    the minimum and the maximum for which `Pipeline.prepare` builds the kernels.
    """

    name: str
    initial: Any
    range: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name.isidentifier() or self.name == "out":
            raise ArgumentError(f"a variable's name is any identifier but 'out', not {self.name!r}")
        if self.initial is None or isinstance(self.initial, Variable):
            raise ArgumentError(f"the variable '{self.name}' needs an initial value")
        if self.range is not None and not _is_within(self.initial, self.range):
            raise ArgumentError(
                f"the range of '{self.name}' is a minimum and a maximum around one initial number"
            )


def _is_within(number: Any, bounds: Any) -> bool:
    try:
        minimum, maximum = bounds
        return bool(minimum <= float(number) <= maximum)
    except (TypeError, ValueError):
        return False
