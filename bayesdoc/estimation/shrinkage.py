r"""The corner pixel of a handwritten digit is blank in every image. Other pixels are blank in
every "1", though not in every "0". Either way a variance is zero, the covariance is **singular**,
and the Gaussian's $\Sigma^{-1}$ does not exist. The same happens with a duplicated column, with
one-hot columns, and whenever a class has fewer rows than there are features.

The two pixels need different cures. The first never varies, so it says nothing and can be
dropped. The second may be the best evidence there is, since ink there rules out a "1". It must be
kept, with a variance that is small but not zero.

The estimators apply both cures by default, and neither to a covariance that is well estimated.

1. **Measure each feature in units of its range** in the training rows. No answer then depends on
   whether a length was in metres or in millimetres.
2. **Drop the directions in which no training row varies**, and count $d$ after the drop.
3. **Shrink, if need be.** That is, if any covariance is still singular, or one that is not
   diagonal has fewer than $2d$ rows behind it. Singular means that some feature's variance is mere
   rounding error, or that the correlation matrix's least eigenvalue is, compared with its largest.

A fitted model reports what was done in `dropped_features_`, `dropped_directions_` and
`shrinkage_`.
"""

from typing import Literal, NamedTuple

import numpy as np

from bayesdoc._core.cholesky import Factors, Support, factorise, rounding_level
from bayesdoc._core.errors import TooFewRowsError
from bayesdoc._core.inputs.arrays import as_finite, as_fraction
from bayesdoc._core.moments import Moments, varying_columns
from bayesdoc._core.types import EPS, Floats, Mask
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.estimation.support import between_classes, fill_unseen, find_support


def pool(covs: Floats, counts: Floats, alpha: float) -> Floats:
    r"""Pull each class's covariance toward the one that all classes share.

    $$
    % result: Pooling with count weights
    \Sigma_k(\alpha) = \frac{(1 - \alpha)\, n_k \Sigma_k + \alpha\, n \Sigma}
    {(1 - \alpha)\, n_k + \alpha\, n}, \qquad \Sigma = \frac1n \sum_j n_j \Sigma_j
    $$

    Class $k$ has $n_k$ of the $n$ rows, and $\alpha$ is here a weight, not an action. At
    $\alpha = 0$ each class keeps its own covariance, as in QDA. At $\alpha = 1$ all have the
    **pooled** one, $\Sigma$, as in LDA.

    Derivation:
        1. Measure every row from the mean of its own class. Class $j$ then has the sums of
           squares $n_j \Sigma_j$.
        2. To estimate the covariance of class $k$, count its own rows in full, and each row of
           another class as $\alpha$ of a row. The sums of squares come to

            $$
            n_k \Sigma_k + \alpha \sum_{j \ne k} n_j \Sigma_j
            = (1 - \alpha)\, n_k \Sigma_k + \alpha\, n \Sigma
            $$

        3. The rows counted come to $n_k + \alpha (n - n_k) = (1 - \alpha)\, n_k + \alpha\, n$.
           Divide by that.

        One $\alpha$ thus moves a rare class further than a common one.

    Args:
        covs: $\Sigma_k$, of shape (K, d, d), or (K, d) for diagonals.
        counts: $n_k$, of shape (K,).
        alpha: $\alpha$, from 0 to 1.

    Returns:
        $\Sigma_k(\alpha)$, in the shape of `covs`.

    Examples:
        Ten salmon have variance 4, and ninety sea bass have variance 1.

        >>> from bayesdoc.estimation.shrinkage import pool
        >>> pool([[4], [1]], [10, 90], 0.1).round(2).ravel()
        array([2.58, 1.03])
    """
    covs, counts = as_finite(covs, "covs"), as_finite(counts, "counts")
    if covs.ndim not in (2, 3) or counts.shape != covs.shape[:1] or not (counts > 0).all():
        raise ValueError(
            "covs must have shape (K, d, d) or (K, d), and counts must hold K positive numbers; "
            f"got shape {covs.shape} and {counts}."
        )
    alpha = as_fraction(alpha, "alpha")
    return (borrow((covs.T * counts).T, alpha).T / borrow(counts, alpha)).T


def borrow(totals: Floats, alpha: float) -> Floats:
    """Give each class its own total, and `alpha` times that of every other class."""
    mixed: Floats = (1 - alpha) * totals + alpha * totals.sum(axis=0)
    return mixed


def shrink(covs: Floats, weights: Floats, variance: float) -> Floats:
    r"""Pull each covariance toward a sphere.

    $$
    % result: Shrinkage toward a sphere
    \Sigma(\beta) = (1 - \beta)\, \Sigma + \beta\, v I, \qquad \beta = \frac{d}{d + m}
    $$

    Here $v$ is the mean variance within classes (or the mean total variance, if that is zero),
    and $m$ is the number of rows behind this covariance. `shrinkage="auto"` uses this $\beta$,
    and a number sets $\beta$ directly.

    Derivation:
        1. The $m$ real rows have sums of squares $m \Sigma$ about their mean.
        2. Imagine $d$ more rows, just enough to reach every direction, with covariance $vI$.
           They add $d\, v I$.
        3. Divide the total by the $m + d$ rows:

            $$
            \frac{m \Sigma + d\, v I}{m + d} = (1 - \beta)\, \Sigma + \beta\, v I
            $$

        4. Each eigenvalue $e \ge 0$ of $\Sigma$ becomes $(1 - \beta) e + \beta v > 0$, so the
           result has an inverse.

        Imagined rows are a prior, and this is the MAP estimate under it. A rare class leans on
        the prior heavily, and a common class hardly at all.

    Args:
        covs: $\Sigma$ in range units, of shape (K, d, d), or (K, d) for diagonals.
        weights: $\beta$ for each, of shape (K,).
        variance: $v$.

    Examples:
        The first feature separates these classes, yet varies within neither.

        >>> import bayesdoc as bd
        >>> X = [[0, 1], [0, 2], [0, 3], [1, 1], [1, 2], [1, 3]]
        >>> model = bd.QDA().fit(X, list("aaabbb"))
        >>> model.shrinkage_, model.predict([[0, 3], [1, 3]]).tolist()
        (array([0.4, 0.4]), ['a', 'b'])
    """
    identity = np.eye(covs.shape[1]) if covs.ndim == 3 else 1.0
    beta = weights.reshape(-1, *[1] * (covs.ndim - 1))
    return (1 - beta) * covs + beta * variance * identity


class Estimate(NamedTuple):
    """One Gaussian for each class, the weight of shrinkage in each, and what was dropped."""

    gaussians: list[Gaussian]
    shrinkage: Floats
    support: Support | None


class Regularisation(NamedTuple):
    """How scatter becomes covariance. "always" is the weight of "auto", needed or not."""

    ddof: int
    shrinkage: float | Literal["auto", "always"]
    pooling: float = 0.0
    variance: float | None = None  # v, if it is not to come from the moments


def estimate_gaussians(
    moments: Moments, recipe: Regularisation, support: Support | None = None
) -> Estimate:
    """Turn moments into Gaussians, by the three steps above. `support` saves finding it again."""
    moments, (ddof, shrinkage, pooling, variance) = fill_unseen(moments), recipe
    d, diagonal = len(moments.low), moments.structure == "diagonal"
    rows, divisors = rows_and_divisors(moments, recipe)
    weights = np.zeros(len(rows))

    def suffices(rank: int) -> bool:
        return shrinkage == 0 or (shrinkage == "auto" and (diagonal or rows.min() >= 2 * rank))

    def divide(scatter: Floats) -> Floats:
        return (borrow(scatter, pooling) if pooling else scatter) / divisors

    if suffices(d) and not isinstance(moments.scatter, list) and len(varying_columns(moments)) == d:
        covs = divide(moments.scatter)
        if factors := _factorise_above(covs, _noise(moments)):
            return _assemble(moments, factors, weights, None)

    support = support or find_support(moments)
    scatter = scatter_in(moments, support)
    if moments.present is not None:
        divisors = divisors[:, support.free]
    covs = divide(scatter)
    factors = _factorise_within(covs, moments, support) if suffices(support.rank) else None
    if factors is None and shrinkage != 0:
        weights += support.rank / (support.rank + rows) if isinstance(shrinkage, str) else shrinkage
        variance = variance or mean_variance(moments, scatter, support, ddof)
        factors = factorise(shrink(covs, weights, variance))
    if factors is None:
        raise singular(shrinkage)
    lifted = [support.lift(each) for each in factors]
    kept = support if support.rank < d else None
    return _assemble(moments, lifted, weights, kept)


def singular(shrinkage: object) -> TooFewRowsError:
    """Make the error for a covariance that this much shrinkage does not cure."""
    return TooFewRowsError(
        f"With shrinkage={shrinkage!r}, a covariance is singular: a class does not vary in "
        "some direction, or has too few rows. Use shrinkage='auto', or a larger number."
    )


def rows_and_divisors(moments: Moments, recipe: Regularisation) -> tuple[Floats, Floats]:
    """Count the rows behind each covariance, and shape the divisors to suit the scatter."""
    rows, free = moments.counts, moments.cell_counts - recipe.ddof
    if moments.structure == "shared":
        rows, free = rows.sum(keepdims=True), free.sum(axis=0, keepdims=True)
    elif recipe.pooling:
        rows, free = borrow(rows, recipe.pooling), borrow(free, recipe.pooling)
    if free.min() <= 0 and ((free <= 0) & _varies(moments)).any():
        raise TooFewRowsError(
            "ddof=1 takes one row from each class, and sample_weight gives a class no more than "
            "that in all. Weights count rows, so scale them up, or use ddof=0."
        )
    return rows, _positive(free if moments.structure == "diagonal" else free[:, None])


def _varies(moments: Moments) -> Mask:
    """Tell, for each scatter and column, whether the rows differ at all."""
    if isinstance(moments.scatter, list):
        return np.array([rows.any(axis=0) for rows in moments.scatter])
    return _diagonals(moments.scatter) > 0


def scatter_in(moments: Moments, support: Support) -> Floats:
    """Return the sums of squares in the support's coordinates."""
    if isinstance(moments.scatter, list):
        return np.array([Y.T @ Y for Y in map(support.project, moments.scatter)])
    return support.project_covariances(moments.scatter)


def mean_variance(moments: Moments, scatter: Floats, support: Support, ddof: int) -> float:
    """Return v, in the support's coordinates."""
    n, rank = moments.counts.sum(keepdims=True), max(support.rank, 1)
    within = _diagonals(scatter).sum()
    if moments.present is not None:  # scale each column up to what all the rows would give
        within = scatter.sum(axis=0) @ (n / moments.present.sum(axis=0)[support.free])
    if within > n[0] * (_noise(moments) / support.scale**2)[:, varying_columns(moments)].sum():
        return float(within / _positive(n - ddof * len(moments.counts))[0] / rank)
    return float((between_classes(moments, support) ** 2).sum() / _positive(n - ddof)[0] / rank)


def _positive(divisors: Floats) -> Floats:
    """With no degrees of freedom left the scatter is zero, and any divisor gives that."""
    return np.where(divisors > 0, divisors, 1.0)


def _diagonals(covs: Floats) -> Floats:
    return covs if covs.ndim == 2 else covs.diagonal(axis1=1, axis2=2)


def _noise(moments: Moments) -> Floats:
    """Return the variance that the mere rounding of each class's values would give."""
    noise = (2 * EPS * moments.means) ** 2
    return noise.max(axis=0, keepdims=True) if moments.structure == "shared" else noise


def _factorise_above(covs: Floats, noise: Floats) -> list[Factors] | None:
    return factorise(covs) if (_diagonals(covs) > noise).all() else None


def _factorise_within(covs: Floats, moments: Moments, support: Support) -> list[Factors] | None:
    """Factorise in the support's coordinates, unless something is singular there."""
    noise, n_free = _noise(moments) / support.scale**2, len(support.free)
    floor = np.empty((len(covs), support.rank))
    floor[:, :n_free] = noise[:, support.free]
    if len(support.tied):
        # Mixing columns spreads the rounding of the largest over them all.
        mixed = rounding_level(support.rank) * _diagonals(covs)[:, n_free:].sum(axis=1)
        floor[:, n_free:] = (mixed + noise[:, support.tied].sum(axis=1))[:, None]
        if factorise(covs - floor[:, None] * np.eye(support.rank)) is None:
            return None
    return _factorise_above(covs, floor)


def _assemble(
    moments: Moments,
    factors: list[Factors],
    weights: Floats,
    support: Support | None,
) -> Estimate:
    copies = len(moments.means) // len(factors)  # a shared covariance serves every class
    parts = zip(moments.means, factors * copies, strict=True)
    gaussians = [Gaussian(*part) for part in parts]
    return Estimate(gaussians, weights.repeat(copies), support)
