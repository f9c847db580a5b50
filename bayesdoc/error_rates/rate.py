"""A number that carries its method and its uncertainty, and what it assumes."""

from dataclasses import dataclass, field, fields
from typing import Self

ASSUMPTION = (
    "This holds only if the fitted densities are true. To measure it on data, use\n"
    "bd.evaluate(y, bd.leave_one_out(model, X, y), loss)."
)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What follows from a problem's densities. If they were fitted, it prints that assumption."""

    estimated: bool = field(default=False, kw_only=True, repr=False)

    def __repr__(self) -> str:
        shown = {each.name: getattr(self, each.name) for each in fields(self) if each.repr}
        if self.estimated:  # the error of the arithmetic is nothing beside that of the fit
            shown.pop("uncertainty", None)
        parts = (
            f"{name}={value:.3g}"
            if self.estimated and isinstance(value, float)
            else f"{name}={value!r}"
            for name, value in shown.items()
        )
        return f"{type(self).__name__}({', '.join(parts)})" + f"\n{ASSUMPTION}" * self.estimated


class Number(Result, float):
    """A float with further fields, of which `value` is the first. Arithmetic gives plain floats."""

    def __new__(cls, value: float, *others: object, **named: object) -> Self:
        return super().__new__(cls, value)


@dataclass(frozen=True, eq=False, repr=False)
class Rate(Number):
    """A probability or a risk. `float(rate)` is its value.

    `1 - rate`, `round(rate, 4)`, `rate < 0.01` and `rate == 0` work on the value alone, and ignore
    the uncertainty.

    Attributes:
        value: The number.
        uncertainty: How far the exact answer for these densities can lie from it, either way. For
            Monte Carlo, it lies within this distance at least 99 times in 100.
        method: How it was found: "intervals", "contour", "lines", "enumeration" or "monte carlo".
        estimated: Whether it takes fitted densities as true. It then prints that assumption in
            place of the uncertainty, which does not cover the error of the fit.
    """

    value: float
    uncertainty: float
    method: str

    def __str__(self) -> str:
        if self.estimated:
            return f"{self.value:.3g} ({self.method})\n{ASSUMPTION}"
        return f"{self.value:.6g} ± {self.uncertainty:.1e} ({self.method})"
