"""The methods here are common to every density."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.immutable import Immutable
from bayesdoc._core.inputs.arrays import as_count, as_generator
from bayesdoc._core.inputs.features import read_points, refuse_infinity
from bayesdoc._core.inputs.sparse import is_sparse
from bayesdoc._core.inputs.vocabulary import Vocabulary
from bayesdoc._core.limits import MOST_FOREIGN_LEVELS
from bayesdoc._core.special import student_tail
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

    def feature_kinds(self, d: int) -> list[str]:
        """Name what each of d features is. Likelihoods compare only where these agree."""
        if self.vocabulary is not None:
            return ["categorical"] * d
        return ["a count" if self.discrete else "continuous"] * d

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


def as_density(given: Any, name: str) -> Density:
    """Take one of the library's densities as it is, and wrap any other."""
    return given if isinstance(given, Density) else Foreign(given, name)


class Foreign(Density):
    """Wraps another library's distribution. `n_features` is 0 until something reveals it."""

    source: Any
    name: str
    by_columns = False  # whether the source takes a point to a column, as SciPy's dirichlet does

    def __init__(self, source: Any, name: str) -> None:
        has_mass, has_density = hasattr(source, "logpmf"), hasattr(source, "logpdf")
        if not (has_mass or has_density):
            raise ValueError(
                f"{name} must be a density, such as bd.Gaussian(mean, cov), or have a logpdf or "
                f"logpmf method; got {type(source).__name__}."
            )
        # SciPy's newer distributions have both methods, whichever kind they are.
        by_name = any("Discrete" in kind.__name__ for kind in type(source).__mro__)
        self._set(source=source, name=name, discrete=has_mass and (by_name or not has_density))
        width = getattr(source, "n_features", getattr(source, "dim", 0))
        if not width and self.can_sample:
            try:
                width = self._sample(2, np.random.default_rng(0)).shape[1]
            except (TypeError, ValueError) as error:
                raise ValueError(f"{name} cannot draw a sample: check its parameters.") from error
        self._set(n_features=int(width))
        self._set(by_columns=self.n_features > 1 and self.can_sample and self._takes_columns())

    @property
    def can_sample(self) -> bool:
        """Whether the source has a way to draw points."""
        return any(hasattr(self.source, name) for name in ("rvs", "sample", "resample"))

    def __repr__(self) -> str:
        return repr(self.source)

    def _log_density(self, X: Array) -> Floats:
        missing = np.isnan(X)
        blank = missing.all(axis=1)
        if (missing.any(axis=1) & ~blank).any():
            raise ValueError(
                f"X has missing values, which {self.name} cannot integrate out. Fill them in, "
                "or use one of bayesdoc's own densities."
            )
        scores = np.where(blank, 0.0, -np.inf)
        usable = np.isfinite(X).all(axis=1)
        if usable.any():
            rows = X[usable].astype(np.float64)
            found = self._ask(rows.T if self.by_columns else rows)
            if len(found) != len(rows) or np.isnan(found).any():
                raise ValueError(
                    f"{self.name} must give one log density for each row of X, and none NaN. "
                    "Check its parameters, and the number of features."
                )
            scores[usable] = found
        return scores

    def _ask(self, table: Floats) -> Floats:
        method = self.source.logpmf if self.discrete else self.source.logpdf
        return np.ravel(method(table[:, 0] if self.n_features <= 1 == table.shape[1] else table))

    def _takes_columns(self) -> bool:
        """Try both layouts, on a number of points that cannot be taken for the features."""
        n = 2 if self.n_features > 3 else 5

        def reads(table: Floats) -> bool:
            try:
                with np.errstate(all="ignore"):
                    return len(self._ask(table)) == n
            except (TypeError, ValueError, IndexError):
                return False

        try:
            drawn = self._sample(32, np.random.default_rng(0))
        except (TypeError, ValueError):  # its `sample` is not one that the library can call
            return False
        central = np.tile(drawn.mean(axis=0), (n, 1))  # a draw can lie on the edge of the support
        return not reads(drawn[:n]) and (reads(drawn[:n].T) or reads(central.T))

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        if not self.can_sample:
            raise ValueError(f"{self.name} cannot be sampled: give it rvs(size, random_state).")
        if not n:
            return np.empty((0, self.n_features))
        if hasattr(self.source, "rvs"):
            return np.reshape(self.source.rvs(size=n, random_state=rng), (n, -1))
        if hasattr(self.source, "sample"):
            return np.reshape(self.source.sample(n, rng=rng), (n, -1))
        return np.reshape(self.source.resample(n, seed=rng), (-1, n)).T

    @cached_property
    def _has_exact_cdf(self) -> bool:
        """A cdf that is found by random draws gives two answers, and cannot place a cut."""
        if not hasattr(self.source, "cdf"):
            return False
        x = self._sample(3, np.random.default_rng(0))[:, 0] if self.can_sample else np.zeros(1)
        with np.errstate(all="ignore"):
            return np.array_equal(self.source.cdf(x), self.source.cdf(x), equal_nan=True)

    def _tails(self, x: Floats) -> tuple[Floats, Floats] | None:
        if self.n_features > 1:
            return None
        if type(self.source).__name__ == "multivariate_t_frozen":  # whose own cdf is random
            with np.errstate(over="ignore"):
                t = (x - self.source.loc[0]) / np.sqrt(self.source.shape[0, 0])
            return student_tail(-t, self.source.df), student_tail(t, self.source.df)
        if not self._has_exact_cdf:
            return None
        upper = getattr(self.source, "sf", getattr(self.source, "ccdf", None))
        with np.errstate(all="ignore"):
            below = np.asarray(self.source.cdf(x.ravel()), dtype=np.float64)
            above = 1 - below if upper is None else np.asarray(upper(x.ravel()), dtype=np.float64)
        # Beside the end of its range, SciPy may fail to find the smaller tail.
        below, above = np.where(np.isnan([below, above]), [1 - above, 1 - below], [below, above])
        return below.reshape(x.shape), above.reshape(x.shape)

    def levels(self) -> list[Floats] | None:
        """List the integers that hold all but 1e-20 of the mass, if there are not too many."""
        if not self.discrete or self._tails(np.zeros(1)) is None:
            return None
        ends = []
        for side, sign in enumerate((-1.0, 1.0)):
            end = sign
            while (tails := self._tails(np.array([end]))) and not tails[side][0] <= 1e-20:
                end *= 2
                if abs(end) > MOST_FOREIGN_LEVELS / 2:
                    return None
            ends.append(end)
        return [np.arange(ends[0], ends[1] + 1)]
