"""The textbook's estimate of the covariance, for each Gaussian model."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from bayesdoc._core.cholesky import Factors, factorise
from bayesdoc._core.moments import Moments, varying_columns
from bayesdoc._core.types import EPS, Floats
from bayesdoc.densities.gaussian import Gaussian

AMPLE_ROWS = 9  # for each feature of each covariance
AMPLE_FOR_VARIANCES = 30  # rows a class, which serve a diagonal that holds no zero

CovarianceEstimate: TypeAlias = Callable[[Floats, Floats, int], Floats]
"""A function from the scatter, the counts and `ddof` to a stack of covariances."""


def class_covariances(scatters: Floats, counts: Floats, ddof: int) -> Floats:
    r"""In QDA, each class's covariance comes from its own scatter.

    $$
    % result: Covariance in QDA
    \hat\Sigma_k = \frac{S_k}{n_k - \mathrm{ddof}}
    $$

    The setting `ddof` is 0 for the maximum likelihood estimate, and 1 for the unbiased estimate.

    Derivation:
        1. The classes share no parameter, so each is fitted to its own samples. Write
           $\Lambda_k$ for $\Sigma_k^{-1}$. Up to a constant, the log likelihood is

            $$
            \tfrac12 n_k \ln \lvert \Lambda_k \rvert - \tfrac12 \operatorname{tr}(\Lambda_k S_k)
            $$

        2. The trace, $\operatorname{tr}$, is the sum of the diagonal of a matrix. As for one
           Gaussian, the gradient in $\Lambda_k$ is $\frac12 (n_k \Sigma_k - S_k)$. That is zero at
           $\Sigma_k = S_k / n_k$, so maximum likelihood divides by $n_k$.
        3. The expectation of $S_k$ is $(n_k - 1)\, \Sigma_k$, so the unbiased estimate divides
           by $n_k - 1$.

    Args:
        scatters: $S_k$, of shape (K, d, d).
        counts: $n_k$, of shape (K, 1).
        ddof: 0 or 1.
    """
    divisors = degrees_of_freedom(counts, ddof)  # n_k - ddof
    return scatters / divisors.reshape(len(scatters), 1, 1)


def pooled_covariance(scatter: Floats, counts: Floats, ddof: int) -> Floats:
    r"""To estimate a shared covariance, measure each sample from the mean of its own class.

    Let class $k$ have $n_k$ samples with mean $\hat\mu_k$. Its **scatter matrix** $S_k$ is the sum
    of $(x_i - \hat\mu_k)(x_i - \hat\mu_k)^\top$ over those samples. With $K$ classes and $n$
    samples in all, the **pooled covariance** is

    $$
    % result: Pooled covariance
    \hat\Sigma = \frac1n \sum_{k=1}^K S_k
    $$

    This is the average of the classes' own estimates $S_k / n_k$, with the weights $n_k / n$. The
    priors play no part.

    Derivation:
        1. The log likelihood is a sum over the classes. The mean $\mu_k$ appears only in the term
           of class $k$. As for one Gaussian, that term is largest at $\hat\mu_k$, whatever
           $\Sigma$ is.
        2. Let $z_i$ be sample $x_i$ minus the mean of its own class. Every class has the same
           precision $\Lambda = \Sigma^{-1}$, so the terms add up to

            $$
            \ell = \frac n2 \ln \lvert\Lambda\rvert - \frac12 \sum_{i=1}^n z_i^\top \Lambda z_i
            $$

        3. As for one Gaussian, the gradient in $\Lambda$ is
           $\frac n2 \Sigma - \frac12 \sum_i z_i z_i^\top$. The last sum is $\sum_k S_k$. Setting
           the gradient to zero gives the result.
        4. The expectation of $S_k$ is $(n_k - 1)\, \Sigma$. So the unbiased estimate, `ddof=1`,
           divides by $n - K$ in place of $n$.

    Args:
        scatter: $\sum_k S_k$, of shape (1, d, d).
        counts: $n_k$, of shape (K, 1).
        ddof: 0 or 1.
    """
    n, K = counts.sum(axis=0), len(counts)
    divisor = degrees_of_freedom(n, K * ddof)  # n - K ddof
    return scatter / divisor


def class_variances(squares: Floats, counts: Floats, ddof: int) -> Floats:
    r"""Gaussian naive Bayes keeps only the diagonal of each scatter.

    $$
    % result: Covariance in Gaussian naive Bayes
    \hat\sigma_{kj}^2 = \frac{(S_k)_{jj}}{n_{kj} - \mathrm{ddof}}
    $$

    Here $n_{kj}$ counts the values of feature $j$ in class $k$. It is $n_k$ if none is missing.

    Derivation:
        1. The features are independent, so the log likelihood is a sum with one term for each
           class and feature. A missing value is left out of its term. Each term is

            $$
            -\tfrac12 n_{kj} \ln \sigma_{kj}^2 - \frac{(S_k)_{jj}}{2 \sigma_{kj}^2}
            $$

        2. Its slope is zero at $\sigma_{kj}^2 = (S_k)_{jj} / n_{kj}$, so maximum likelihood
           divides by $n_{kj}$. As in QDA, the unbiased estimate divides by one fewer.

    Args:
        squares: The diagonals of $S_k$, of shape (K, d).
        counts: $n_{kj}$, of shape (K, d), or $n_k$, of shape (K, 1).
        ddof: 0 or 1.
    """
    divisors = degrees_of_freedom(counts, ddof)  # n_kj - ddof
    return squares / divisors


def degrees_of_freedom(counts: Floats, spent: int) -> Floats:
    """Subtract the rows spent on means. If none is left the scatter is 0, so avoid 0 / 0."""
    return np.where(counts == spent, EPS, counts - spent) if spent else counts


def textbook_gaussians(
    moments: Moments, covariance: CovarianceEstimate, ddof: int
) -> list[Gaussian] | None:
    """Return the plain estimates, or None if a column may need dropping or a covariance repair."""
    if isinstance(moments.scatter, list) or moments.cell_counts.min() <= 2 * ddof:
        return None
    covs = covariance(moments.scatter, moments.cell_counts, ddof)
    factors = factorise(covs, floor=4 * rounding_variance(moments))
    return None if factors is None else as_gaussians(moments.means, factors)


def rounding_variance(moments: Moments) -> Floats:
    """Return the variance that the mere rounding of each class's values would give."""
    noise = (2 * EPS * moments.means) ** 2
    return noise.max(axis=0, keepdims=True) if moments.structure == "shared" else noise


def rows_behind(moments: Moments) -> Floats:
    """Count the rows behind each covariance."""
    return moments.counts.sum(keepdims=True) if moments.structure == "shared" else moments.counts


def is_short_of_rows(moments: Moments, fewer: float = 0.0) -> bool:
    """Tell whether held-out rows are to choose the shrinkage, or would be with `fewer` rows."""
    rows = (float(moments.counts.sum()) - fewer) / len(moments.scatter)
    if rows >= AMPLE_ROWS * len(moments.low):
        return False
    if moments.structure != "diagonal" or rows < AMPLE_FOR_VARIANCES:
        return True
    flat = moments.squares() <= rounding_variance(moments) * moments.cell_counts
    return bool(flat[:, varying_columns(moments)].any())


def is_past_shrinking(moments: Moments) -> bool:
    """Tell whether every covariance has too many rows for their count alone to shrink it."""
    needed = 1 if moments.structure == "diagonal" else len(moments.low)
    counts = moments.counts.tolist()
    rows = sum(counts) - len(counts) + 1 if moments.structure == "shared" else min(counts)
    return bool(rows >= 3 * needed)


def as_gaussians(means: Floats, factors: list[Factors]) -> list[Gaussian]:
    """Pair each mean with its covariance. A single covariance serves every class."""
    return list(map(Gaussian, means, factors * (len(means) // len(factors))))
