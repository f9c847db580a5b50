"""What lets a result with a `value` stand where a number is wanted."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


def _on_value(apply: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *others: apply(float(self), *others)


def _reflected(apply: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda self, other: apply(other, float(self))


class Number:
    """Compares, rounds and does arithmetic as its `value` does, and gives plain numbers."""

    value: float
    __array_priority__ = 1.0  # so that an array times one of these holds floats, not objects

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def __hash__(self) -> int:
        return hash(self.value)

    __eq__, __ne__ = _on_value(operator.eq), _on_value(operator.ne)
    __lt__, __le__ = _on_value(operator.lt), _on_value(operator.le)
    __gt__, __ge__ = _on_value(operator.gt), _on_value(operator.ge)
    __neg__, __pos__ = _on_value(operator.neg), _on_value(operator.pos)
    __abs__, __round__ = _on_value(abs), _on_value(round)
    __add__, __radd__ = _on_value(operator.add), _reflected(operator.add)
    __sub__, __rsub__ = _on_value(operator.sub), _reflected(operator.sub)
    __mul__, __rmul__ = _on_value(operator.mul), _reflected(operator.mul)
    __truediv__, __rtruediv__ = _on_value(operator.truediv), _reflected(operator.truediv)
    __pow__, __rpow__ = _on_value(operator.pow), _reflected(operator.pow)


@dataclass(frozen=True, eq=False)
class Rate(Number):
    """A probability or a risk. `float(rate)` is its value.

    `1 - rate`, `round(rate, 4)`, `rate < 0.01` and `rate == 0` work on the value alone, and ignore
    the uncertainty.

    Attributes:
        value: The number.
        uncertainty: How far the exact answer can lie from it, either way. For Monte Carlo, it
            lies within this distance at least 99 times in 100.
        method: How it was found: "intervals", "contour", "lines", "enumeration" or "monte carlo".
    """

    value: float
    uncertainty: float
    method: str

    def __str__(self) -> str:
        return f"{self.value:.6g} ± {self.uncertainty:.1e} ({self.method})"
