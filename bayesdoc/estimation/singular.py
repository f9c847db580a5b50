r"""Suppose that we measure a fish's length and the width of its stripes. Salmon have a mean length
of 4, and never have stripes. Sea bass have a mean length of 6, and stripes of mean width 1. A new
fish has length 4.5 and stripes of width 1.5. It has stripes, so it must be a sea bass.

A Gaussian classifier cannot give this answer. The width has variance 0 among salmon, so their
covariance has no inverse. A covariance with zero variance in some direction is **singular**
(<span lang="zh">奇异协方差矩阵</span>). It also arises when one feature is a copy of another, and
when a class has no more samples than there are features.

There are three well-known remedies: dimension reduction, the pseudo-inverse and shrinkage. Only the
last one classifies this fish correctly.
"""

import math

import numpy as np

from bayesdoc._core.cholesky import correlations, rounding_level
from bayesdoc._core.inputs.arrays import as_count, as_finite, as_fraction, as_positive
from bayesdoc._core.types import EPS, Floats, Numbers
from bayesdoc.densities.linear_maps import PrincipalAxes, principal_axes
from bayesdoc.estimation.shrinkage import pool, pool_and_shrink


def reduce_dimension(cov: Numbers, n_features: int | None = None) -> Floats:
    r"""Keep only the $k$ directions in which the features vary most.

    This is **dimension reduction** (<span lang="zh">降维</span>) by principal components. Sort the
    eigenvalues $\lambda_j$ of $\Sigma$ from the largest down, and let the columns of $A$ be the
    first $k$ eigenvectors. The new features $A^\top x$ have a diagonal covariance with the entries
    $\lambda_1, \dots, \lambda_k$. It has an inverse if $\lambda_k > 0$.

    Directions are **orthonormal** if they have length 1 and are perpendicular to each other. No
    other $k$ orthonormal directions lose less variance. The variance that is lost is

    $$
    % result: What dimension reduction loses
    \mathbb{E}\, \big\lVert (I - A A^\top)(x - \mu) \big\rVert^2 = \sum_{j > k} \lambda_j
    $$

    Derivation:
        1. Let $A$ have any $k$ orthonormal columns. By Pythagoras' theorem, the variance lost and
           the variance kept add up to the total, $\sum_j \lambda_j$. The variance kept is the
           sum of the diagonal of $A^\top \Sigma A$.
        2. Write $\Sigma = \sum_j \lambda_j \phi_j \phi_j^\top$, with the unit eigenvectors
           $\phi_j$. The variance kept is then $\sum_j c_j \lambda_j$, where
           $c_j = \lVert A^\top \phi_j \rVert^2$.
        3. A projection never makes a vector longer, so each $c_j$ is at most 1. The sum of the
           $c_j$ equals the sum of the squared lengths of the columns of $A$, which is $k$. So the
           variance kept is greatest when $c_j = 1$ for the $k$ largest eigenvalues.

    The method never looks at the labels. It may therefore discard a direction that has little
    variance but separates the classes well.

    Args:
        cov: $\Sigma$, of shape (d, d), which may be singular.
        n_features: $k$. None keeps every direction whose variance is not zero.

    Returns:
        $A$, of shape (d, k). Rows are reduced by `X @ A`.

    Examples:
        One length, recorded twice.

        >>> from bayesdoc.estimation.singular import reduce_dimension
        >>> reduce_dimension([[1, 1], [1, 1]]).round(3).tolist()
        [[0.707], [0.707]]
    """
    phi = _varying_axes(cov).axes  # the φ_j as columns, the largest λ_j first
    k = _read_rank(n_features, most=phi.shape[1])
    return phi[:, :k]  # step 3


def pseudo_inverse(cov: Numbers) -> Floats:
    r"""Invert the covariance only in the directions in which it is not zero.

    Put the $r$ eigenvalues that are not zero in the diagonal matrix $\Lambda_r$, and their
    eigenvectors in the columns of $\Phi_r$. The **pseudo-inverse** (<span lang="zh">伪逆</span>)
    is $\Sigma^+$, where

    $$
    % result: Pseudo-inverse of a covariance
    \begin{aligned}
    \Sigma^+ &= \Phi_r \Lambda_r^{-1} \Phi_r^\top \\
    \Sigma^+ \Sigma &= \Phi_r \Phi_r^\top
    \end{aligned}
    $$

    You may have seen $\Sigma^+ = (\Sigma^\top \Sigma)^{-1} \Sigma^\top$ and $\Sigma^+ \Sigma = I$.
    Those formulas need linearly independent columns, so both are false for a singular covariance.

    Derivation:
        1. A singular $\Sigma$ has $\Sigma v = 0$ for some $v \ne 0$. Then
           $\Sigma^\top \Sigma v = 0$, so $\Sigma^\top \Sigma$ has no inverse either. Also
           $M \Sigma v = 0$ for every matrix $M$, so $M \Sigma$ is never $I$.
        2. The zero eigenvalues add nothing to $\Sigma$, so $\Sigma = \Phi_r \Lambda_r \Phi_r^\top$.
           Multiply this by $\Sigma^+$ on either side, and use $\Phi_r^\top \Phi_r = I$. The product
           is $\Phi_r \Phi_r^\top$, the projection onto the directions that vary.
        3. This projection is symmetric. Multiplying by it changes neither $\Sigma$ nor $\Sigma^+$.
           These are the conditions that define the Moore-Penrose pseudo-inverse.

    When a variance is small, a step in its direction adds a lot to the Mahalanobis distance. When
    the variance is exactly zero, the pseudo-inverse makes the same step add nothing. So it ignores
    the directions in which a class never varies, although they may be the best evidence.

    Args:
        cov: $\Sigma$, of shape (d, d). Its rank is judged from its correlations, so a feature in
            small units is not mistaken for a constant one.

    Examples:
        >>> from bayesdoc.estimation.singular import pseudo_inverse
        >>> pseudo_inverse([[4, 0], [0, 0]]).tolist()
        [[0.25, 0.0], [0.0, 0.0]]
    """
    lambdas, phi = _varying_axes(cov)  # Λ_r and Φ_r, of step 2
    return phi / lambdas @ phi.T


def two_step_shrinkage(
    covs: Numbers, counts: Numbers, alpha: float, beta: float, variance: float | None = None
) -> Floats:
    r"""Move each covariance toward the shared one, and then toward a sphere.

    The result is $\Sigma_k(\alpha, \beta) = (1 - \beta)\, \Sigma_k(\alpha) + \beta\, v I$, which
    has an inverse for any $\beta > 0$.

    A sphere is round only in given units. `RDA` takes these same steps in units of each feature's
    range, and can choose $\alpha$ and $\beta$ for you.

    Computed by:
        `pool_and_shrink`, which runs `pool` and then `shrink`.

    Args:
        covs: $\Sigma_k$, of shape (K, d, d).
        counts: $n_k$, the rows in each class, of shape (K,).
        alpha: $\alpha$, from 0 to 1.
        beta: $\beta$, from 0 to 1.
        variance: $v$. None takes the mean variance in $\Sigma$. Textbooks often take 1, which
            suits standardised features.

    Returns:
        $\Sigma_k(\alpha, \beta)$, of shape (K, d, d).

    Examples:
        >>> from bayesdoc.estimation.singular import two_step_shrinkage
        >>> covs = [[[1, 0], [0, 0]], [[1, 0], [0, 0.25]]]
        >>> two_step_shrinkage(covs, [50, 50], 0.1, 0.05)[0].round(3).tolist()
        [[0.978, 0.0], [0.0, 0.05]]
    """
    stack, n = as_finite(covs, "covs"), as_finite(counts, "counts")
    if stack.ndim != 3 or not len(stack):
        raise ValueError(f"covs must have shape (K, d, d); got {stack.shape}.")
    for k, cov in enumerate(stack):
        _thin_root(cov, f"covs[{k}]")
    if n.shape != stack.shape[:1] or not (n > 0).all():
        raise ValueError(f"counts must hold K positive numbers, one for each of covs; got {n}.")
    alpha, betas = as_fraction(alpha, "alpha"), np.full(len(n), as_fraction(beta, "beta"))
    if variance is None and not (variance := float(pool(stack, n, 1.0)[0].diagonal().mean())):
        raise ValueError("covs are all zero, and so set no scale: pass variance.")
    return pool_and_shrink(stack, n, alpha, betas, as_positive(variance, "variance"))


def _read_rank(n_features: int | None, most: int) -> int:
    if (k := most if n_features is None else as_count(n_features, "n_features", 1)) > most:
        raise ValueError(f"n_features must be at most {most}, the rank of cov.")
    return k


def _varying_axes(cov: Numbers) -> PrincipalAxes:
    root = _thin_root(as_finite(cov, "cov"), "cov")
    return principal_axes(root)[0] if root.size else PrincipalAxes(np.empty(0), root)


def _thin_root(cov: Floats, name: str) -> Floats:
    """Check a covariance that may be singular, and return L of shape (d, rank) with Σ = LLᵀ."""
    if cov.ndim != 2 or cov.shape[0] != cov.shape[1] or not cov.size:
        raise ValueError(f"{name} must have shape (d, d); got {cov.shape}.")
    varies = cov.diagonal() > 0
    invalid = ValueError(f"{name} must be symmetric, and give no direction a negative variance.")
    if cov[~varies].any() or cov[:, ~varies].any():
        raise invalid
    if not varies.any():
        return np.zeros((len(cov), 0))
    with np.errstate(over="ignore"):
        unit, deviations = correlations(cov[np.ix_(varies, varies)])
    unit = unit.clip(-2, 2)
    values, vectors = np.linalg.eigh(unit)
    if max(abs(unit - unit.T).max(), -values[0]) > math.sqrt(EPS):
        raise invalid
    kept = values > rounding_level(len(values)) * values[-1]
    root = np.zeros((len(cov), kept.sum()))
    root[varies] = deviations[:, None] * vectors[:, kept] * np.sqrt(values[kept])
    return root
