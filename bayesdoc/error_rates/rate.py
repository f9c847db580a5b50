"""A number that carries its method and its uncertainty."""

from dataclasses import dataclass
from typing import Self


class Number(float):
    """A float with further fields, of which `value` is the first. Arithmetic gives plain floats."""

    def __new__(cls, value: float, *others: object, **named: object) -> Self:
        return super().__new__(cls, value)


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
