"""Use any object with `logpdf` or `logpmf`, such as a SciPy distribution, as a density."""

from typing import Any

import numpy as np

from bayesdoc._core.limits import MOST_FOREIGN_LEVELS
from bayesdoc._core.types import Array, Floats
from bayesdoc.densities.base import Density


def as_density(given: Any, name: str) -> Density:
    """Take one of the library's densities as it is, and wrap any other."""
    return given if isinstance(given, Density) else Foreign(given, name)


class Foreign(Density):
    """Wraps another library's distribution. `n_features` is 0 until something reveals it."""

    source: Any
    name: str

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

    @property
    def can_sample(self) -> bool:
        """Whether the source has a way to draw points."""
        return hasattr(self.source, "rvs") or hasattr(self.source, "sample")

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
            method = self.source.logpmf if self.discrete else self.source.logpdf
            found = np.ravel(method(rows[:, 0] if rows.shape[1] == 1 else rows))
            if len(found) != len(rows) or np.isnan(found).any():
                raise ValueError(
                    f"{self.name} must give one log density for each row of X, and none NaN. "
                    "Check its parameters, and the number of features."
                )
            scores[usable] = found
        return scores

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        if not self.can_sample:
            raise ValueError(f"{self.name} cannot be sampled: give it rvs(size, random_state).")
        if not n:
            return np.empty((0, self.n_features))
        if hasattr(self.source, "rvs"):
            return np.reshape(self.source.rvs(size=n, random_state=rng), (n, -1))
        return np.reshape(self.source.sample(n, rng=rng), (n, -1))

    def _tails(self, x: Floats) -> tuple[Floats, Floats] | None:
        if self.n_features > 1 or not hasattr(self.source, "cdf"):
            return None
        upper = getattr(self.source, "sf", getattr(self.source, "ccdf", None))
        with np.errstate(all="ignore"):
            below = np.asarray(self.source.cdf(x.ravel()), dtype=np.float64)
            above = 1 - below if upper is None else np.asarray(upper(x.ravel()), dtype=np.float64)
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
