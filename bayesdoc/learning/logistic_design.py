"""The rows of a logistic regression in working units, and the precision of its prior."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesdoc._core.cholesky import correlations, factorise, rounding_level
from bayesdoc._core.types import EPS, Floats, Indices

# The mean variance inflation of the features, up to which no search for flat directions is made.
MOST_INFLATION = 1e3


class Precision(NamedTuple):
    """Λ, as its diagonal and a penalty on the `flat` directions, so that they stay at 0."""

    diagonal: Floats
    flat: Floats

    def times(self, W: Floats) -> Floats:
        """Return WΛ."""
        return W * self.diagonal + W @ self.flat @ self.flat.T

    def matrix(self) -> Floats:
        """Return Λ, of shape (d, d)."""
        return np.diag(self.diagonal) + self.flat @ self.flat.T


@dataclass(frozen=True, eq=False)
class Rows:
    """The examples. The first column of `X` is all 1.

    A `rough` fit stops once the risk has settled.
    """

    X: Floats
    y: Indices
    weights: Floats
    n_classes: int
    rough: bool = False

    @property
    def wide(self) -> bool:
        """Whether a matrix over the features would be both large, and larger than X."""
        return len(self.X.T) > max(len(self.X), 200)

    @cached_property
    def landmarks(self) -> Floats:
        """The least value of each column, its median, which is 0, and its greatest value."""
        return np.array([self.X.min(axis=0), 0 * self.X[0], self.X.max(axis=0)])

    @cached_property
    def gram(self) -> Floats:
        """The sum of x xᵀ over the rows."""
        equal = (self.weights == self.weights[0]).all()
        Z = self.X if equal else self.X * np.sqrt(self.weights)[:, None]
        return Z.T @ Z * (self.weights[0] if equal else 1)

    @cached_property
    def independent(self) -> bool:
        """Whether no feature is close to a linear function of the others."""
        if self.wide or (found := factorise(self.gram[None])) is None:
            return False
        return bool((found[0].whitener ** 2 @ self.gram.diagonal()).mean() < MOST_INFLATION)

    def precision(self, diagonal: Floats, among: Indices | slice = slice(None)) -> Precision:
        """Add the changes in the weights `among` that neither rows nor prior would notice."""
        if self.wide or self.independent:
            return Precision(diagonal, np.empty((len(diagonal), 0)))
        found = flat_directions(self.X[:, among], diagonal[among])
        flat = np.zeros((len(diagonal), found.shape[1]))
        flat[among] = found
        return Precision(diagonal, flat)


def flat_directions(X: Floats, precisions: Floats) -> Floats:
    """Return as columns the changes of weight that neither the rows nor the prior would notice."""
    X = X / abs(X).max(axis=1, keepdims=True)
    unit, sd = correlations(X.T @ X + np.diag(precisions))
    if factorise(unit[None]) is not None:
        return np.empty((len(sd), 0))
    values, vectors = np.linalg.eigh(unit)
    flat: Floats = sd[:, None] * vectors[:, values <= rounding_level(len(sd)) * values[-1]]
    return flat


def invert(matrix: Floats) -> Floats:
    """Invert with a unit diagonal, raised by rounding so that the matrix is never singular."""
    # From 100 features on, Cholesky's way is twice as fast.
    if len(matrix) >= 100 and (found := factorise(matrix[None])) is not None:
        return found[0].whitener.T @ found[0].whitener
    sd = np.sqrt(np.maximum(matrix.diagonal(), 1e-300))
    unit = matrix / sd / sd[:, None] + 16 * EPS * np.eye(len(sd))
    inverse: Floats = np.linalg.inv(unit) / sd / sd[:, None]
    return inverse
