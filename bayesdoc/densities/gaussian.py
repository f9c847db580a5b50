r"""Salmon are 4 units long on average, give or take 1, and the longer ones are stouter. How likely
is a salmon of length 5 and girth 1?

To answer, we need a density for several features at once. Stack $d$ features in a column vector
$x$. The **Gaussian** builds a density from just two things, the **mean** vector $\mu$ and the
**covariance** matrix $\Sigma$, in which $\mathbb{E}$ is an average over all the fish of a class:

$$
% definition: Mean and covariance
\mu = \mathbb{E}[x], \qquad \Sigma = \mathbb{E}\big[(x - \mu)(x - \mu)^\top\big]
$$

Entry by entry, $\Sigma_{kl} = \mathbb{E}[(x_k - \mu_k)(x_l - \mu_l)]$. So $\Sigma$ is symmetric,
its diagonal holds each feature's variance, and the rest says how features move together.
Independent features always have zero covariance. The converse holds when the features are
*jointly* Gaussian, which means that the whole vector has the density below.
"""

import math
from bisect import bisect_left
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesdoc._core.blocks import centred
from bayesdoc._core.cholesky import Factors, Support, correlations, factorise
from bayesdoc._core.inputs.arrays import (
    ONE_ROW,
    as_count,
    as_finite,
    as_numbers,
    read_ddof,
    read_only,
)
from bayesdoc._core.inputs.features import describe_column, feature_names
from bayesdoc._core.moments import require_matrices
from bayesdoc._core.special import normal_tail
from bayesdoc._core.types import EPS, Array, Floats, Numbers
from bayesdoc.densities._fitting import read_spread_sample, require_covariances, weighted_moments
from bayesdoc.densities._incomplete import Sample
from bayesdoc.densities.base import Components, Density
from bayesdoc.densities.conditioning import marginal_terms

LOG_2PI = math.log(2 * math.pi)


class Gaussian(Density):
    r"""The normal distribution $N(\mu, \Sigma)$ in any number of features.

    $$
    % definition: Gaussian density
    p(x) = \frac{1}{(2\pi)^{d/2}\, \lvert\Sigma\rvert^{1/2}}
    \exp\Big( -\tfrac12 (x - \mu)^\top \Sigma^{-1} (x - \mu) \Big)
    $$

    Derivation:
        The code evaluates the logarithm, and never forms $\Sigma^{-1}$ or the determinant.

        1. A positive definite matrix has a triangular (Cholesky) factor $L$ with
           $\Sigma = L L^\top$. Let $W = L^{-1}$, so that $\Sigma^{-1} = W^\top W$.
        2. The quadratic form is then a sum of squares:
           $(x - \mu)^\top \Sigma^{-1} (x - \mu) = \lVert W (x - \mu) \rVert^2$.
        3. The determinant of a triangular matrix is the product of its diagonal, so
           $\ln \lvert\Sigma\rvert = 2 \sum_k \ln L_{kk}$. Altogether,

            $$
            \ln p(x) = -\tfrac12 \Big( \lVert W (x - \mu) \rVert^2
            + \ln \lvert\Sigma\rvert + d \ln 2\pi \Big)
            $$

    Args:
        mean: $\mu$, a number or shape (d,).
        cov: $\Sigma$, a variance or a covariance and never a standard deviation. A number is
            every feature's variance, shape (d,) is the diagonal, and shape (d, d) is the whole
            matrix, which must be symmetric and positive definite.

    Attributes:
        mean: $\mu$, of shape (d,).

    Examples:
        >>> import bayesdoc as bd
        >>> salmon = bd.Gaussian(4, 1)
        >>> salmon.pdf([4, 6]).round(4)
        array([0.3989, 0.054 ])
    """

    mean: Floats
    factors: Factors

    def __init__(self, mean: Numbers, cov: Numbers | Factors) -> None:
        centre = np.atleast_1d(as_finite(mean, "mean"))
        if centre.ndim != 1 or not len(centre):
            raise ValueError(f"mean must be a number or have shape (d,); got {centre.shape}.")
        if not isinstance(cov, Factors):
            spread = _read_covariance(cov, len(centre))
            if (factors := factorise(spread[None])) is None:
                raise _not_positive_definite(spread)
            cov = factors[0]
        self._set(mean=centre, n_features=len(centre), factors=cov)

    @classmethod
    def fit(
        cls, X: Any, *, ddof: int = 0, max_iter: int = 10_000, sample_weight: Any = None
    ) -> Self:
        r"""Estimate by maximum likelihood: the sample's own mean and covariance.

        Of all Gaussians, this is the one that gives the rows $x_1, \dots, x_n$ the most density:

        $$
        % result: Maximum likelihood for a Gaussian
        \hat\mu = \frac1n \sum_i x_i \qquad
        \hat\Sigma = \frac1n \sum_i (x_i - \hat\mu)(x_i - \hat\mu)^\top
        $$

        Derivation:
            1. Independent rows multiply their densities. With the **precision**
               $\Lambda = \Sigma^{-1}$, and up to a constant, the log likelihood is

                $$
                \ell = \frac n2 \ln \lvert\Lambda\rvert
                - \frac12 \sum_i (x_i - \mu)^\top \Lambda (x_i - \mu)
                $$

            2. Its gradient in $\mu$ is $\Lambda \sum_i (x_i - \mu)$, which is zero at the mean of
               the rows, whatever $\Lambda$ is.
            3. Now differentiate by each entry of $\Lambda$. The cofactor formula for an inverse
               shows that $\ln \lvert\Lambda\rvert$ has the gradient $\Lambda^{-1} = \Sigma$, and
               any $z^\top \Lambda z$ has the gradient $z z^\top$. So that of $\ell$ is
               $\frac n2 \Sigma - \frac12 \sum_i (x_i - \hat\mu)(x_i - \hat\mu)^\top$. Set it to
               zero. As $\ell$ is concave in $\Lambda$, this is the maximum.

        Args:
            X: The rows $x_i$, of shape (n, d), or (n,) for one feature. They must vary in every
                direction, or the likelihood has no maximum. Missing cells are learned from by EM.
            ddof: 1 divides by $n - 1$, which makes the covariance unbiased.
            max_iter: The most rounds of EM, after which a `ConvergenceWarning` is given.
            sample_weight: How many times each row counts, of shape (n,).

        Examples:
            >>> import bayesdoc as bd
            >>> bd.Gaussian.fit([3, 5]), bd.Gaussian.fit([3, 5], ddof=1)
            (Gaussian(4.0, 1.0), Gaussian(4.0, 2.0))
        """
        ddof, rounds = read_ddof(ddof), as_count(max_iter, "max_iter", 1)
        rows, weights = read_spread_sample(X, sample_weight)
        n, d = weights.sum(), rows.shape[1]
        if ddof and n < ONE_ROW:
            raise ValueError(
                f"With ddof=1, sample_weight counts rows: it must sum past 1, not {n:.3g}."
            )
        require_covariances(d)
        sample = Sample(rows, weights)
        mean, cov = sample.settle(rounds) if sample.has_gaps else weighted_moments(rows, weights)
        if len(rows) <= d and not sample.has_gaps:
            raise ValueError(
                f"X has {len(rows)} rows, and a covariance of {d} columns needs at least {d + 1}. "
                "Give more rows, or fit with bd.QDA, which handles this."
            )
        if factorise(cov[None]) is None:
            column = describe_column(feature_names(X), _first_dependent(cov))
            raise ValueError(
                f"In X, {column} is a linear function of the columns before it. "
                "Drop it, give more rows, or fit with bd.QDA, which handles this."
            )
        return cls(mean, cov * (n / (n - ddof)))

    @cached_property
    def cov(self) -> Floats:
        r"""$\Sigma$, always of shape (d, d)."""
        require_matrices(self.n_features, 1, "Read variances, or the marginal of a few features.")
        if self.is_diagonal:
            return read_only(np.diag(self.variances))
        root = self.factors.root
        return read_only(root @ root.T) if self.factors.cov is None else read_only(self.factors.cov)

    @cached_property
    def variances(self) -> Floats:
        r"""The diagonal of $\Sigma$, of shape (d,)."""
        if self.factors.cov is not None:
            return read_only(self.factors.cov) if self.is_diagonal else self.factors.cov.diagonal()
        squares = self.factors.root**2
        return read_only(squares if self.is_diagonal else squares.sum(axis=1))

    def __repr__(self) -> str:
        if self.n_features > 8:
            return f"<Gaussian in {self.n_features} features>"
        if self.n_features == 1:
            return f"Gaussian({self.mean.item()}, {self.variances.item()})"
        spread = self.variances if self.is_diagonal else self.cov
        return f"Gaussian({self.mean.tolist()}, {spread.tolist()})"

    def _log_density(self, X: Array) -> Floats:
        distances, log_dets, ranks = self.distance_terms(centred(X, self.mean).T)
        values = -0.5 * (distances + (log_dets + ranks * LOG_2PI))
        # Only overflow, far out in the tail, leaves a NaN.
        result: Floats = np.fmax(values, -np.inf)
        return result

    def distance_terms(self, Z: Floats) -> tuple[Floats, Floats | float, Floats | int]:
        """Return the squared distance, log determinant and dimension of what X - μ has present."""
        if np.isnan(Z).any():
            return marginal_terms(Z, self.factors, self.support)
        Y = self.whiten(Z)
        return np.einsum("ij,ij->i", Y, Y), self.factors.log_det, self.rank

    def far_log_squares(self, Z: Floats) -> Floats:
        """Return the log of the squared distance, for rows of X - μ whose square overflows."""
        size = np.fmax.reduce(abs(Z / np.sqrt(self.variances).clip(1)), axis=1)
        logs: Floats = np.log(self.distance_terms(Z / size[:, None])[0]) + 2 * np.log(size)
        return np.fmin(logs, np.inf)

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        return self.mean + self.draw_deviations(n, rng)

    def draw_deviations(self, n: int, rng: "np.random.Generator") -> Floats:
        root = self.factors.root
        noise = rng.standard_normal((n, root.shape[-1]))
        return noise * root if self.is_diagonal else noise @ root.T

    def _tails(self, x: Floats) -> tuple[Floats, Floats]:
        z = (x - self.mean[0]) / math.sqrt(self.variances[0])
        return normal_tail(-z), normal_tail(z)

    def as_mixture(self) -> Components:
        return Components(np.ones(1), self.mean[None], self.cov[None])

    def whiten(self, Z: Floats) -> Floats:
        """Apply W to each row of Z."""
        whitener = self.factors.whitener
        return Z * whitener if self.is_diagonal else Z @ whitener.T

    def solve(self, Z: Floats) -> Floats:
        """Apply the inverse covariance to each row of Z."""
        whitener = self.factors.whitener
        return self.whiten(Z) * whitener if self.is_diagonal else self.whiten(Z) @ whitener

    def shares_covariance(self, other: "Gaussian") -> bool:
        mine, theirs = self.factors, other.factors
        return mine is theirs or (
            mine.log_det == theirs.log_det and np.array_equal(mine.whitener, theirs.whitener)
        )

    @property
    def support(self) -> Support | None:
        return self.factors.support

    @property
    def is_diagonal(self) -> bool:
        return self.factors.root.ndim == 1

    @property
    def rank(self) -> int:
        return self.n_features if self.support is None else self.support.rank

    @property
    def log_peak(self) -> float:
        return -0.5 * (self.factors.log_det + self.rank * LOG_2PI)

    @property
    def whitener_matrix(self) -> Floats:
        if not self.is_diagonal:
            return self.factors.whitener
        require_matrices(self.n_features, 1, "Use fewer features, or only diagonal covariances.")
        return np.diag(self.factors.whitener)


def named_gaussian(mean: Any, cov: Any, name: str) -> Gaussian:
    """Make a Gaussian for a caller whose own argument for the covariance has another name."""
    try:
        return Gaussian(mean, cov)
    except ValueError as error:
        message = str(error)
        renamed = name + message.removeprefix("cov") if message.startswith("cov ") else message
        raise type(error)(renamed) from None


def _first_dependent(cov: Floats) -> int:
    """Find the first column whose addition makes a covariance singular."""
    return bisect_left(range(1, len(cov)), True, key=lambda k: not factorise(cov[None, :k, :k]))


def _read_covariance(cov: Any, d: int) -> Floats:
    """Return a symmetric matrix, or just the diagonal if there is nothing else."""
    single_precision = as_numbers(cov, "cov").dtype == np.float32
    matrix = as_finite(cov, "cov")
    if matrix.shape not in ((), (d,), (d, d)):
        raise ValueError(
            f"cov has shape {matrix.shape}, but mean has length {d}: "
            f"pass one variance, {d} variances or a ({d}, {d}) matrix."
        )
    variances = matrix.diagonal() if matrix.ndim == 2 else np.broadcast_to(matrix, d)
    if not (variances > 0).all():
        raise ValueError(f"cov must be positive: a variance cannot be {variances.min():g}.")
    if matrix.ndim < 2 or np.count_nonzero(matrix) == d:
        return variances.copy()
    with np.errstate(over="ignore", invalid="ignore"):
        unit = correlations(matrix)[0]
        if abs(unit - unit.T).max() > (1e-5 if single_precision else math.sqrt(EPS)):
            raise ValueError("cov must be symmetric: entry [i, j] must equal entry [j, i].")
    return matrix / 2 + matrix.T / 2


def _not_positive_definite(cov: Floats) -> ValueError:
    with np.errstate(over="ignore"):
        unit = correlations(cov)[0].clip(-2, 2)
    if np.linalg.eigvalsh(unit)[0] < -math.sqrt(EPS):
        return ValueError(
            "cov is not positive definite: it gives some direction a negative variance. Check "
            "that no covariance exceeds the product of the two standard deviations."
        )
    return ValueError(
        "cov is singular, and so not positive definite: one feature is a linear function of the "
        "others. Drop that feature, or fit with bd.LDA or bd.QDA, which handle this."
    )
