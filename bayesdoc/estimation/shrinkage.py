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

from bayesdoc._core.cholesky import Factors, Support, diagonals, factorise, rounding_level
from bayesdoc._core.errors import TooFewRowsError
from bayesdoc._core.moments import Moments, varying_columns
from bayesdoc._core.types import Floats, Numbers
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.estimation.covariance import (
    CovarianceEstimate,
    as_gaussians,
    class_covariances,
    degrees_of_freedom,
    has_ample_rows,
    rounding_variance,
)
from bayesdoc.estimation.support import between_classes, fill_unseen, find_support


def pool(covs: Numbers, counts: Numbers, alpha: float) -> Floats:
    r"""Move each class's covariance toward the one that all classes share.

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
    n = np.asarray(counts, np.float64)
    scatters = (np.transpose(covs) * n).T  # step 1
    squares = borrow(scatters, alpha)  # step 2
    pooled: Floats = (squares.T / borrow(n, alpha)).T  # step 3
    return pooled


def borrow(totals: Floats, alpha: float) -> Floats:
    """Give each class its own total, and `alpha` times that of every other class."""
    mixed: Floats = (1 - alpha) * totals + alpha * totals.sum(axis=0)
    return mixed


def shrink(covs: Floats, weights: Floats, variance: float) -> Floats:
    r"""Move each covariance toward a sphere.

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
    return (1 - beta) * covs + beta * variance * identity  # step 3


def pool_and_shrink(
    covs: Floats, counts: Floats, alpha: float, betas: Floats, variance: float
) -> Floats:
    r"""Pool the covariances in part, and then shrink them, as `RDA` does.

    $$
    % result: Covariance in RDA
    \Sigma_k(\alpha, \beta) = (1 - \beta)\, \Sigma_k(\alpha) + \beta\, v I
    $$

    Each step cures its own kind of zero. For the pooled covariance $\Sigma$ and a unit vector $u$,

    $$
    % result: Two-step shrinkage has an inverse
    u^\top \Sigma_k(\alpha, \beta)\, u \;\ge\; (1 - \beta)\, \alpha\, u^\top \Sigma u + \beta v
    $$

    So any $\alpha > 0$ fills a direction in which some other class varies, and any $\beta > 0$
    fills even one in which none does.

    Derivation:
        1. Pooling gives $\Sigma$ the weight $\alpha n / ((1 - \alpha)\, n_k + \alpha n)$. That is
           at least $\alpha$, because $n_k \le n$. The rest of the weight goes to $\Sigma_k$, whose
           variance along $u$ is not negative.
        2. Shrinking multiplies the result by $1 - \beta$, and adds $\beta v$ in every direction.

    Args:
        covs: $\Sigma_k$, of shape (K, d, d).
        counts: $n_k$, less `ddof`, of shape (K,).
        alpha: $\alpha$.
        betas: $\beta$ for each class, of shape (K,).
        variance: $v$.
    """
    pooled = pool(covs, counts, alpha)  # step 1
    return shrink(pooled, betas, variance)  # step 2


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
    covariance: CovarianceEstimate = class_covariances  # which must suit the moments' structure


def estimate_gaussians(
    moments: Moments, regularisation: Regularisation, support: Support | None = None
) -> Estimate:
    """Turn moments into Gaussians, by the three steps above. `support` saves finding it again."""
    moments, (ddof, shrinkage, alpha, v, covariance) = fill_unseen(moments), regularisation
    rows = rows_and_divisors(moments, regularisation)[0]

    # Steps 1 and 2: measure in range units, along the directions in which some row varies.
    support = support or find_support(moments)
    scatter, d = scatter_in(moments, support), support.rank
    covs = covariance(scatter, counts_in(moments, support), ddof)

    # Step 3: shrink, if need be.
    counts, betas, factors = degrees_of_freedom(moments.counts, ddof), np.zeros(len(covs)), None
    if shrinkage == 0 or (shrinkage == "auto" and has_ample_rows(moments, d, alpha)):
        factors = _factorise_within(pool(covs, counts, alpha) if alpha else covs, moments, support)
    if factors is None and shrinkage != 0:
        betas += d / (d + rows) if isinstance(shrinkage, str) else shrinkage
        v = v or mean_variance(moments, scatter, support, ddof)
        covs = pool_and_shrink(covs, counts, alpha, betas, v) if alpha else shrink(covs, betas, v)
        factors = factorise(covs)
    if factors is None:
        raise singular(shrinkage)

    gaussians = as_gaussians(moments.means, [support.lift(each) for each in factors])
    kept = support if d < len(moments.low) else None
    return Estimate(gaussians, np.resize(betas, len(gaussians)), kept)


def singular(shrinkage: object) -> TooFewRowsError:
    """Make the error for a covariance that this much shrinkage does not cure."""
    return TooFewRowsError(
        f"With shrinkage={shrinkage!r}, a covariance is singular: a class does not vary in "
        "some direction, or has too few rows. Use shrinkage='auto', or a larger number."
    )


def rows_and_divisors(moments: Moments, regularisation: Regularisation) -> tuple[Floats, Floats]:
    """Count the rows behind each covariance, and shape the divisors to suit the scatter."""
    shared = moments.structure == "shared"  # which is one covariance, fully pooled
    alpha, first = (1.0, slice(1)) if shared else (regularisation.pooling, slice(None))
    free = borrow(moments.cell_counts - regularisation.ddof, alpha)[first]
    if free.min() <= 0 and ((free <= 0) & (_squares(moments) > 0)).any():
        raise TooFewRowsError(
            "ddof=1 takes one row from each class, and sample_weight gives a class no more than "
            "that in all. Weights count rows, so scale them up, or use ddof=0."
        )
    free = np.where(free > 0, free, 1.0)
    rows = borrow(moments.counts, alpha)[first]
    return rows, free if moments.structure == "diagonal" else free[:, None]


def _squares(moments: Moments) -> Floats:
    if isinstance(moments.scatter, list):
        return np.array([(R * R).sum(axis=0) for R in moments.scatter])
    return diagonals(moments.scatter)


def scatter_in(moments: Moments, support: Support) -> Floats:
    """Return the sums of squares in the support's coordinates."""
    if isinstance(moments.scatter, list):
        return np.array([Y.T @ Y for Y in map(support.project, moments.scatter)])
    return support.project_covariances(moments.scatter)


def counts_in(moments: Moments, support: Support) -> Floats:
    """Return the weight behind each class's mean, in a shape that broadcasts to (K, rank)."""
    return moments.cell_counts if moments.present is None else moments.present[:, support.free]


def mean_variance(moments: Moments, scatter: Floats, support: Support, ddof: int) -> float:
    """Return v: the mean variance within classes, or else the mean total variance."""
    n, K = float(moments.counts.sum()), len(moments.counts)
    # Where values are missing, a column is scaled up to what all the rows would give.
    squares = (diagonals(scatter) * (n / counts_in(moments, support).sum(axis=0))).sum()
    noise = (rounding_variance(moments) / support.scale**2)[:, varying_columns(moments)].sum()
    free = n - ddof * K
    if not squares > n * noise:
        squares, free = (between_classes(moments, support) ** 2).sum(), n - ddof
    return float(squares / (free if free > 0 else 1.0) / max(support.rank, 1))


def _factorise_within(covs: Floats, moments: Moments, support: Support) -> list[Factors] | None:
    """Factorise in the support's coordinates, unless some variance there is mere rounding."""
    noise, n_free = rounding_variance(moments) / support.scale**2, len(support.free)
    floor = np.empty((len(covs), support.rank))
    floor[:, :n_free] = noise[:, support.free]
    if len(support.tied):
        # Mixing columns spreads the rounding of the largest over them all.
        mixed = rounding_level(support.rank) * diagonals(covs)[:, n_free:].sum(axis=1)
        floor[:, n_free:] = (mixed + noise[:, support.tied].sum(axis=1))[:, None]
        if factorise(covs - floor[:, None] * np.eye(support.rank)) is None:
            return None
    return factorise(covs, floor)
