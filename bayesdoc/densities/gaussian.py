r"""To describe several features at once, stack $d$ of them in a column vector $x$. The **mean**
vector $\mu$ says where a class lies. The **covariance matrix** (<span lang="zh">协方差矩阵</span>)
$\Sigma$ says how it is spread. With $\mathbb{E}$ for the average over all the fish of the class,

$$
% definition: Mean and covariance
\begin{aligned}
\mu &= \mathbb{E}[x] \\
\Sigma &= \mathbb{E}\big[(x - \mu)(x - \mu)^\top\big]
\end{aligned}
$$

One entry is $\Sigma_{kl} = \mathbb{E}[(x_k - \mu_k)(x_l - \mu_l)]$, so $\Sigma$ is symmetric: it
equals its transpose $\Sigma^\top$. Its diagonal holds the variance of each feature. An entry off
the diagonal is the covariance of two features. It is positive if the two features tend to be large
together. If it is zero, they are **uncorrelated**. Independent features are always uncorrelated.

The **Gaussian density** (<span lang="zh">高斯密度，正态分布</span>), or normal density, is written
$N(\mu, \Sigma)$, because these two parameters fix it completely:

$$
% definition: Gaussian density
\begin{gathered}
p(x) = \frac{e^{-r^2 / 2}}{(2\pi)^{d/2}\, \lvert\Sigma\rvert^{1/2}} \\
r^2 = (x - \mu)^\top \Sigma^{-1} (x - \mu)
\end{gathered}
$$

Here $\lvert\Sigma\rvert$ is the determinant. The denominator makes the density integrate to 1. With
one feature, $\Sigma = \sigma^2$ and $r^2 = (x - \mu)^2 / \sigma^2$, which gives the familiar normal
curve. Features that have this density together are **jointly Gaussian**.
"""

import math
from bisect import bisect_left
from functools import cached_property
from typing import Self

import numpy as np

from bayesdoc._core.blocks import centred, deviations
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
from bayesdoc._core.room import require_matrices
from bayesdoc._core.special import normal_tail
from bayesdoc._core.types import EPS, Array, Data, Floats, Indices, Numbers, Weights
from bayesdoc.densities._fitting import read_sample, require_covariances, weighted_moments
from bayesdoc.densities.base import Components, Density
from bayesdoc.densities.conditioning import condition_rows, incomplete_moments

LOG_2PI = math.log(2 * math.pi)


def squared_mahalanobis(Z: Floats, whitener: Floats) -> Floats:
    r"""The squared Mahalanobis distance is a sum of squares, after whitening.

    Derivation:
        1. A positive definite matrix can be written $\Sigma = L L^\top$, where $L$ is triangular.
           $L$ is its **Cholesky factor**, a kind of square root. Let $W = L^{-1}$ and
           $y = W (x - \mu)$. The covariance of $y$ is $W \Sigma W^\top = I$.
        2. Since $\Sigma^{-1} = W^\top W$, we have
           $r^2 = (x - \mu)^\top W^\top W (x - \mu) = y^\top y$.

    Args:
        Z: The rows $x - \mu$, of shape (n, d).
        whitener: $W$, of shape (d, d), or (d,) if it is diagonal.
    """
    # Step 1, with a column y for each row.
    Y = (Z * whitener).T if whitener.ndim == 1 else whitener @ Z.T
    r2: Floats = np.einsum("in,in->n", Y, Y)  # step 2
    return r2


def gaussian_log_density(r2: Floats, log_det: Floats | float, d: Indices | int) -> Floats:
    r"""The logarithm of the density stays finite where the density itself would round to zero.

    Derivation:
        1. The factor in front of the exponential has the logarithm
           $-\frac12 (\ln \lvert\Sigma\rvert + d \ln 2\pi)$. The determinant of a triangular
           matrix is the product of its diagonal, so
           $\ln \lvert\Sigma\rvert = 2 \sum_k \ln L_{kk}$.
        2. Add the exponent:

            $$
            \begin{aligned}
            \ln p(x) = &-\tfrac12 (\ln \lvert\Sigma\rvert + d \ln 2\pi) \\
            &- \tfrac12 r^2
            \end{aligned}
            $$

    Args:
        r2: $r^2$, of shape (n,).
        log_det: $\ln \lvert\Sigma\rvert$. With missing values, each row has its own.
        d: The number of features, likewise.
    """
    constant = -0.5 * (log_det + d * LOG_2PI)  # step 1
    return constant - 0.5 * r2  # step 2


class Gaussian(Density):
    r"""The [Gaussian density][eq-gaussian-density] $N(\mu, \Sigma)$, in any number of features.

    Computed by:
        `squared_mahalanobis` and then `gaussian_log_density`.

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
        centre, factors = _read_parameters(mean, cov, "cov")
        self._set(mean=centre, n_features=len(centre), factors=factors)

    @classmethod
    def fit(
        cls, X: Data, *, ddof: int = 0, max_iter: int = 10_000, sample_weight: Weights = None
    ) -> Self:
        r"""Estimate by maximum likelihood: the sample's own mean and covariance.

        They are $\hat\mu = \frac1n \sum_i x_i$ and
        $\hat\Sigma = \frac1n \sum_i (x_i - \hat\mu)(x_i - \hat\mu)^\top$.

        Computed by:
            `weighted_moments`.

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
        rows, weights = read_sample(X, sample_weight, varying=True)
        n, d = weights.sum(), rows.shape[1]
        if ddof and n < ONE_ROW:
            raise ValueError(
                f"With ddof=1, sample_weight counts rows: it must sum past 1, not {n:.3g}."
            )
        require_covariances(d)
        if np.isnan(rows).any():
            mean, cov = incomplete_moments(rows, weights, rounds)
        elif len(rows) > d:
            mean, cov = weighted_moments(rows, weights)
        else:
            raise ValueError(
                f"X has {len(rows)} rows, and a covariance of {d} columns needs at least {d + 1}. "
                "Give more rows, or fit with bd.QDA, which handles this."
            )
        try:
            return cls(mean, cov * (n / (n - ddof)))
        except ValueError:
            column = describe_column(feature_names(X), _first_dependent(cov))
            raise ValueError(
                f"In X, {column} is a linear function of the columns before it. "
                "Drop it, give more rows, or fit with bd.QDA, which handles this."
            ) from None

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
        Z = centred(X, self.mean) if self.is_diagonal else deviations(X, self.mean)
        logs = gaussian_log_density(*self.distance_terms(Z.T))
        # Only overflow, far out in the tail, leaves a NaN.
        result: Floats = np.fmax(logs, -np.inf)
        return result

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        return self.mean + self.draw_deviations(n, rng)

    def _tails(self, x: Floats) -> tuple[Floats, Floats]:
        z = (x - self.mean[0]) / math.sqrt(self.variances[0])
        return normal_tail(-z), normal_tail(z)

    # For the library's other parts.

    def distance_terms(self, Z: Floats) -> tuple[Floats, Floats | float, Indices | int]:
        """Return the squared distance, log determinant and dimension of what X - μ has present."""
        root, whitener, log_det, *_ = self.factors
        if not (missing := np.isnan(Z)).any():
            return squared_mahalanobis(Z, whitener), log_det, self.rank
        if not self.is_diagonal:
            residuals, log_dets, ranks = condition_rows(Z, self.factors)
            return np.einsum("ij,ij->i", residuals, residuals), log_dets, ranks
        # Independent features that are missing simply drop out of the sums.
        used = whitener > 0
        present, log_variances = ~missing & used, 2 * np.log(np.where(used, root, 1.0))
        r2 = squared_mahalanobis(np.where(missing, 0.0, Z), whitener)
        return r2, present.astype(np.float64) @ log_variances, present.sum(axis=1)

    def far_log_squares(self, Z: Floats) -> Floats:
        """Return the log of the squared distance, for rows of X - μ whose square overflows."""
        size = np.fmax.reduce(abs(Z / np.sqrt(self.variances).clip(1)), axis=1)
        logs: Floats = np.log(self.distance_terms(Z / size[:, None])[0]) + 2 * np.log(size)
        return np.fmin(logs, np.inf)

    def draw_deviations(self, n: int, rng: "np.random.Generator") -> Floats:
        """Draw n rows x - μ."""
        root = self.factors.root
        noise = rng.standard_normal((n, root.shape[-1]))
        return noise * root if self.is_diagonal else noise @ root.T

    def as_mixture(self) -> Components:
        """Return the Gaussian as a sum of one."""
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
        """Tell whether the two covariances are exactly equal."""
        mine, theirs = self.factors, other.factors
        return mine is theirs or (
            mine.log_det == theirs.log_det and np.array_equal(mine.whitener, theirs.whitener)
        )

    @property
    def support(self) -> Support | None:
        """The directions that vary, if a fit dropped any others."""
        return self.factors.support

    @property
    def is_diagonal(self) -> bool:
        """Whether the factors are held as vectors."""
        return self.factors.root.ndim == 1

    @property
    def rank(self) -> int:
        """The number of directions that vary."""
        return self.n_features if self.support is None else self.support.rank

    @property
    def log_peak(self) -> float:
        """The log density at the mean."""
        return -0.5 * (self.factors.log_det + self.rank * LOG_2PI)

    @property
    def whitener_matrix(self) -> Floats:
        """W as a matrix, even if it is diagonal."""
        if not self.is_diagonal:
            return self.factors.whitener
        require_matrices(self.n_features, 1, "Use fewer features, or only diagonal covariances.")
        return np.diag(self.factors.whitener)


def read_gaussian(mean: Numbers, cov: Numbers | Factors, name: str) -> Gaussian:
    """Make a Gaussian for a caller whose own argument for the covariance is called `name`."""
    return Gaussian(*_read_parameters(mean, cov, name))


def _read_parameters(mean: Numbers, cov: Numbers | Factors, name: str) -> tuple[Floats, Factors]:
    if isinstance(cov, Factors):  # from a fit, whose mean needs no check either
        return np.asarray(mean, np.float64), cov
    centre = np.atleast_1d(as_finite(mean, "mean"))
    if centre.ndim != 1 or not len(centre):
        raise ValueError(f"mean must be a number or have shape (d,); got {centre.shape}.")
    spread = _read_covariance(cov, len(centre), name)
    if (factors := factorise(spread[None])) is None:
        raise _not_positive_definite(spread, name)
    return centre, factors[0]


def _read_covariance(cov: Numbers, d: int, name: str) -> Floats:
    """Return a symmetric matrix, or just the diagonal if there is nothing else."""
    single_precision = as_numbers(cov, name).dtype == np.float32
    matrix = as_finite(cov, name)
    if matrix.shape not in ((), (d,), (d, d)):
        raise ValueError(
            f"{name} has shape {matrix.shape}, but mean has length {d}: "
            f"pass one variance, {d} variances or a ({d}, {d}) matrix."
        )
    variances = matrix.diagonal() if matrix.ndim == 2 else np.broadcast_to(matrix, d)
    if not (variances > 0).all():
        raise ValueError(f"{name} must be positive: a variance cannot be {variances.min():g}.")
    if matrix.ndim < 2 or np.count_nonzero(matrix) == d:
        return variances.copy()
    with np.errstate(over="ignore", invalid="ignore"):
        unit = correlations(matrix)[0]
        if abs(unit - unit.T).max() > (1e-5 if single_precision else math.sqrt(EPS)):
            raise ValueError(f"{name} must be symmetric: entry [i, j] must equal entry [j, i].")
    return matrix / 2 + matrix.T / 2


def _not_positive_definite(cov: Floats, name: str) -> ValueError:
    with np.errstate(over="ignore"):
        unit = correlations(cov)[0].clip(-2, 2)
    if np.linalg.eigvalsh(unit)[0] < -math.sqrt(EPS):
        return ValueError(
            f"{name} is not positive definite: it gives some direction a negative variance. "
            "Check that no covariance exceeds the product of the two standard deviations."
        )
    return ValueError(
        f"{name} is singular, and so not positive definite: one feature is a linear function of "
        "the others. Drop that feature, or fit with bd.LDA or bd.QDA, which handle this."
    )


def _first_dependent(cov: Floats) -> int:
    """Find the first column whose addition makes a covariance singular."""
    return bisect_left(range(1, len(cov)), True, key=lambda k: not factorise(cov[None, :k, :k]))
