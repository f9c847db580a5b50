"""The methods here are common to every density."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.immutable import Immutable
from bayesdoc._core.inputs.arrays import as_count, as_generator
from bayesdoc._core.inputs.features import read_points, refuse_infinity
from bayesdoc._core.inputs.sparse import is_sparse
from bayesdoc._core.inputs.vocabulary import Vocabulary
from bayesdoc._core.types import Array, Data, Floats, PerRow, Seed


class Components(NamedTuple):
    """A density written as a sum of Gaussians: weights (m,), means (m, d), covs (m, d, d)."""

    weights: Floats
    means: Floats
    covs: Floats


class Density(Immutable, ABC):
    r"""The distribution $p(x \mid \omega)$ of one class's features.

    Attributes:
        n_features: The length $d$ of $x$.
        discrete: Whether $p(x)$ is a probability mass, and not a density proper.
    """

    n_features: int
    discrete: bool = False

    def logpdf(self, X: Data) -> PerRow:
        r"""Return $\ln p(x)$.

        Args:
            X: Points of shape (n, d), or one point, or shape (n,) for one feature. A NaN is a
                missing value, and the result is then the density of the other features.

        Returns:
            Shape (n,), or a number for one point.
        """
        sparse = self.reads_sparse and is_sparse(X)
        rows, single = read_points(X, self.n_features, None, self.vocabulary, sparse=sparse)
        result = self.checked_log_density(rows)
        return float(result[0]) if single else result

    def pdf(self, X: Data) -> PerRow:
        """Return $p(x)$, for `X` as in `logpdf`."""
        with np.errstate(over="ignore"):
            values = np.exp(self.logpdf(X))
        return values if values.ndim else float(values)

    def sample(self, n: int, rng: Seed = None) -> Array:
        """Draw `n` points, as an array of shape (n, d). `rng` is a seed or a NumPy generator."""
        rows = self._sample(as_count(n, "n"), as_generator(rng))
        return rows if self.vocabulary is None else self.vocabulary.decode(rows)

    # For the library's other parts.

    vocabulary: Vocabulary | None = None
    reads_sparse = False  # whether `_log_density` also takes a `Sparse` table

    def log_density(self, X: Array) -> Floats:
        """Score rows that have been read already, by `_log_density`."""
        return self._log_density(X)

    def draw(self, n: int, rng: "np.random.Generator") -> Array:
        """Draw rows in which a named outcome is still its code, by `_sample`."""
        return self._sample(n, rng)

    def tails(self, x: Floats) -> tuple[Floats, Floats] | None:
        """Return P(X ≤ x) and P(X > x) if they are known, by `_tails`."""
        return self._tails(x)

    def with_width(self, d: int) -> Self:
        """Tell another library's density, which may not know it, that there are d features."""
        return self._with(n_features=d)

    def checked_log_density(self, rows: Array) -> Floats:
        """Score such rows a block at a time, and refuse infinity."""
        result = np.empty(rows.shape[0])
        for block in row_blocks(len(result), rows.shape[1], least=256):
            refuse_infinity(rows[block], block.start)
            with np.errstate(all="ignore"):
                result[block] = self._log_density(rows[block])
        return result

    @abstractmethod
    def _log_density(self, X: Array) -> Floats:
        """Score (n, d) rows of any real dtype, which may hold NaN.

        The caller silences floating-point warnings. Infinity must give a non-finite score.
        """

    @abstractmethod
    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        """Draw (n, d) rows."""

    # What follows is optional. Each lets error rates be found by a more exact method.

    def _tails(self, x: Floats) -> tuple[Floats, Floats] | None:
        """For one continuous feature, return P(X ≤ x) and P(X > x), each accurate when tiny."""
        return None

    def as_mixture(self) -> Components | None:
        """Return the density as a sum of Gaussians, if it is one."""
        return None

    def levels(self) -> list[Floats] | None:
        """For discrete features, list the values that each can take."""
        return None

    def recoded(self, vocabulary: Vocabulary) -> Self:
        """Return the same distribution, reading the codes of a larger vocabulary."""
        return self
