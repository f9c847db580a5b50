"""A polynomial of degree two in the features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayesdoc._core.inputs.features import as_points, read_cells, refuse_infinity
from bayesdoc._core.moments import require_matrices
from bayesdoc._core.types import Array, Floats
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian


@dataclass(frozen=True, eq=False)
class Quadric:
    r"""The coefficients of a quadratic function. Call it on points to evaluate it.

    $$
    % definition: Quadric
    g(x) = x^\top A\, x + w^\top x + w_0
    $$

    Attributes:
        quadratic: $A$, symmetric, of shape (d, d). It is zero for a linear function.
        linear: $w$, of shape (d,).
        constant: $w_0$.
    """

    quadratic: Floats
    linear: Floats
    constant: float
    _features: Array | None = field(default=None, repr=False)  # to match a frame's columns to

    def __call__(self, X: Any) -> Any:
        rows, single = as_points(read_cells(X, self._features), len(self.linear))
        refuse_infinity(rows)
        with np.errstate(all="ignore"):
            flat = not any(self.quadratic.strides) and not self.quadratic[0, 0]
            slopes = self.linear if flat else rows @ self.quadratic + self.linear
            values = (slopes * rows).sum(axis=1)
        if (lost := ~np.isfinite(values)).any():
            raise ValueError(
                f"Row {lost.argmax()} of X has a missing value, or is too large for float64 to "
                "square. Use the classifier's decide(X), or check the row's values and units."
            )
        values += self.constant
        return float(values[0]) if single else values


def within_range(quadric: Quadric, offset: float) -> Quadric:
    """Refuse coefficients that overflowed, and add to the constant. `offset` may be infinite."""
    if not (np.isfinite(quadric.constant) and np.isfinite(quadric.linear).all()):
        raise ValueError(
            "A class lies too many standard deviations from zero for float64 to hold the "
            "coefficients. Centre the features, or use the classifier's discriminants(X)."
        )
    return replace(quadric, constant=float(quadric.constant + offset))


def no_quadratic(d: int) -> Floats:
    """Return a (d, d) matrix of zeros that takes no memory."""
    return np.broadcast_to(0.0, (d, d))


def precisions(gaussians: Sequence[Gaussian]) -> Iterator[Floats]:
    """Return each inverse covariance as a full matrix, unless they are too large to hold."""
    d = gaussians[0].n_features
    require_matrices(d, len(gaussians), "For the values, use the classifier's discriminants(X).")
    return (gaussian.solve(np.eye(d)) for gaussian in gaussians)


def require_gaussians(densities: Sequence[Density], purpose: str) -> list[Gaussian]:
    """Insist that every class is Gaussian."""
    gaussians = [density for density in densities if isinstance(density, Gaussian)]
    if len(gaussians) < len(densities):
        raise ValueError(f"{purpose} needs every class's density to be a bd.Gaussian.")
    return gaussians
