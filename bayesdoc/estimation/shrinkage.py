r"""The corner pixel of a handwritten digit is blank in every image. Other pixels are blank in
every "1", but not in every "0". In both cases a variance is zero, so the covariance is singular.

The two pixels need different treatment. The first never varies, so it carries no information and
can be dropped. The second may be strong evidence, because ink there rules out a "1". It must be
kept, with a variance that is small but not zero.

By default the estimators take four steps. They leave a well-estimated covariance unchanged.

1. **Measure each feature in units of its range** in the training rows. No answer then depends on
   whether a length was in metres or in millimetres.
2. **Drop the directions in which no training row varies.** The number of features $d$ is counted
   after this step.
3. **Shrink a covariance that has too few rows.** If the whole table has few rows, held-out rows
   choose one weight for every class. Otherwise only a rare class is shrunk.
4. **Repair a covariance that is still singular**, in the singular directions only. A covariance
   counts as singular if some feature's variance is no more than rounding error. It also does if
   the least eigenvalue of its correlation matrix is negligible beside the largest.

A fitted model reports what was done in `dropped_features_`, `dropped_directions_`, `shrinkage_`
and `repaired_directions_`.
"""

from typing import Literal, NamedTuple

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.cholesky import Factors, Support, diagonals, factorise, rounding_level
from bayesdoc._core.errors import TooFewRowsError
from bayesdoc._core.moments import Moments, varying_columns
from bayesdoc._core.types import Floats, Indices, Numbers
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.estimation.covariance import (
    CovarianceEstimate,
    as_gaussians,
    class_covariances,
    degrees_of_freedom,
    is_short_of_rows,
    rounding_variance,
)
from bayesdoc.estimation.support import between_classes, fill_unseen, find_support

FEWEST_TO_FADE = 20  # rows in all, below which a table keeps any textbook estimate that it has


def pool(covs: Numbers, counts: Numbers, alpha: float) -> Floats:
    r"""The first step moves each class's covariance toward the pooled covariance $\Sigma$.

    $$
    % result: Pooling with count weights
    \begin{aligned}
    \Sigma_k(\alpha) &= \frac{(1 - \alpha)\, n_k \Sigma_k + \alpha\, n \Sigma}
    {(1 - \alpha)\, n_k + \alpha\, n} \\
    \Sigma &= \frac1n \sum_j n_j \Sigma_j
    \end{aligned}
    $$

    Here $\alpha$ is a weight between 0 and 1, and not an action. At $\alpha = 0$ each class keeps
    its own covariance, as in QDA. At $\alpha = 1$ every class has the pooled one, as in LDA.

    Derivation:
        1. Measure every sample from the mean of its own class. The scatter of class $j$ is then
           $n_j \Sigma_j$.
        2. To estimate the covariance of class $k$, give each of its own samples the weight 1. Give
           each sample of another class the weight $\alpha$. The weighted scatter is

            $$
            \begin{aligned}
            &n_k \Sigma_k + \alpha \sum_{j \ne k} n_j \Sigma_j \\
            &\quad = (1 - \alpha)\, n_k \Sigma_k + \alpha\, n \Sigma
            \end{aligned}
            $$

        3. The weights add up to $n_k + \alpha (n - n_k)$, which is $(1 - \alpha)\, n_k + \alpha n$.
           Divide the scatter by this total.

        The same $\alpha$ therefore changes a rare class more than a common one.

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
    r"""The second step moves each covariance toward a multiple of the identity.

    $$
    % result: Shrinkage toward a sphere
    \begin{aligned}
    \Sigma(\beta) &= (1 - \beta)\, \Sigma + \beta\, v I \\
    \beta &= \frac{d}{d + m}
    \end{aligned}
    $$

    The covariance $vI$ describes a sphere. Its variance $v$ is the mean variance within classes, or
    the mean total variance if that is zero. Many texts take $v = 1$, which suits features of unit
    variance. Any weight $\beta$ between 0 and 1 may be used. The second line is a simple choice for
    a covariance of $d$ features that was estimated from $m$ samples.

    Derivation:
        1. The $m$ real samples have the scatter $m \Sigma$.
        2. Imagine $d$ more samples, one for each direction, with the covariance $vI$. They add
           $d\, v I$ to the scatter.
        3. Divide the total scatter by the $m + d$ samples:

            $$
            \frac{m \Sigma + d\, v I}{m + d} = (1 - \beta)\, \Sigma + \beta\, v I
            $$

        4. Each eigenvalue $e \ge 0$ of $\Sigma$ becomes $(1 - \beta) e + \beta v$. This is
           positive, so the result has an inverse.

        The imagined samples act like prior knowledge: they matter less as $m$ grows. The result is
        the maximum likelihood estimate from the real and imagined samples together. It is not
        strictly a MAP estimate, because the prior that would give it cannot be scaled to integrate
        to 1.

    Args:
        covs: $\Sigma$ in range units, of shape (K, d, d), or (K, d) for diagonals.
        weights: $\beta$ for each, of shape (K,).
        variance: $v$.

    Examples:
        Two rows cannot give a covariance of two features an inverse.

        >>> import bayesdoc as bd
        >>> model = bd.QDA().fit([[0, 1], [1, 2], [5, 1], [6, 3]], list("aabb"))
        >>> model.shrinkage_, model.predict([[0, 3], [6, 1]]).tolist()
        (array([0.5, 0.5]), ['a', 'b'])
    """
    shrunk = (1 - weights).reshape(-1, *[1] * (covs.ndim - 1)) * covs  # step 3
    diagonal = np.einsum("kjj->kj", shrunk) if covs.ndim == 3 else shrunk
    diagonal += weights[:, None] * variance
    return shrunk


def repair(cov: Floats, flat: Floats, m: Floats) -> Floats:
    r"""Give a variance to the directions in which a class never varies, and change no other.

    Let those directions be the orthonormal columns of $N$, in range units. Then

    $$
    % result: Repair of a singular covariance
    \Sigma' = \Sigma + \frac1m\, N N^\top
    $$

    Derivation:
        1. A flag that is never set in $m$ rows may still be set in about one new row in $m$. So
           imagine one row that lies a whole range away, along each column of $N$. In range units,
           these rows add $N N^\top$ to the scatter.
        2. Divide by $m$, as for the rest of the scatter. Each such direction gets the variance
           $1/m$, which is what a flag has if it is set once.
        3. $\Sigma N = 0$, so every other eigenvector of $\Sigma$ is perpendicular to $N$, and
           keeps its eigenvalue.

        A tiny variance would not do. It would raise the class's density wherever the flag is not
        set, and so turn the flag's absence into overwhelming evidence.

    Args:
        cov: $\Sigma$ in range units, of shape (d, d), or (d,) for a diagonal.
        flat: $N$, of shape (d, r). For a diagonal, it marks the features, with shape (d,).
        m: The divisor of the scatter.

    Examples:
        The first feature separates these classes, yet varies within neither.

        >>> import bayesdoc as bd
        >>> X = [[0, 1], [0, 2], [0, 3], [1, 1], [1, 2], [1, 3]]
        >>> bd.QDA().fit(X, list("aaabbb")).covariances_[0].round(3).tolist()
        [[0.333, 0.0], [0.0, 0.667]]
    """
    imagined = flat if cov.ndim == 1 else flat @ flat.T  # step 1
    return cov + imagined / m  # step 2


def pool_and_shrink(
    covs: Floats, counts: Floats, alpha: float, betas: Floats, variance: float
) -> Floats:
    r"""The two steps together always give a covariance with an inverse, if $\beta > 0$.

    $$
    % result: Covariance in RDA
    \Sigma_k(\alpha, \beta) = (1 - \beta)\, \Sigma_k(\alpha) + \beta\, v I
    $$

    The variance in the direction of a unit vector $u$ has a lower bound, where $\Sigma$ is the
    pooled covariance:

    $$
    % result: Two-step shrinkage has an inverse
    \begin{aligned}
    &u^\top \Sigma_k(\alpha, \beta)\, u \\
    &\quad \ge (1 - \beta)\, \alpha\, u^\top \Sigma u + \beta v
    \end{aligned}
    $$

    So pooling gives a class some variance in any direction in which another class varies. Shrinking
    gives it some variance even in a direction in which no class varies.

    Derivation:
        1. Pooling gives $\Sigma$ the weight $\alpha n / ((1 - \alpha)\, n_k + \alpha n)$. This is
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
    """One Gaussian for each class, with its shrinkage and repairs, and what was dropped."""

    gaussians: list[Gaussian]
    shrinkage: Floats
    repaired: Indices
    support: Support | None


class Regularisation(NamedTuple):
    """How scatter becomes covariance.

    A number for `shrinkage` is used as it is. An array has a weight for each covariance, and
    "repair" takes them from `weights_by_count`. With either, what is still singular is repaired.
    """

    ddof: int
    shrinkage: float | Floats | Literal["repair"]
    pooling: float = 0.0
    variance: float | None = None  # v, if it is not to come from the moments
    covariance: CovarianceEstimate = class_covariances  # which must suit the moments' structure


def weights_by_count(moments: Moments, d: int, rows: Floats, *, judged: bool) -> Floats:
    """Return the weight for covariances with so many rows, from the counts alone.

    One whose rows cannot reach every direction imagines d more. Unless held-out rows have `judged`
    the textbook's estimate, those fade out only at three times as many rows, so there is no step.
    """
    needed = 1 if moments.structure == "diagonal" else d
    spare = rows - needed - (len(moments.counts) - 1) * (moments.structure == "shared")
    imagined = d * (spare < 0.5)
    if not judged and moments.counts.sum() >= FEWEST_TO_FADE:
        imagined = d * (1 - spare / max(2 * needed, 1)).clip(0, 1)
    weights: Floats = imagined / (imagined + rows)
    return weights


def estimate_gaussians(
    moments: Moments, regularisation: Regularisation, support: Support | None = None
) -> Estimate:
    """Turn moments into Gaussians, by the steps above. `support` saves finding it again."""
    (ddof, shrinkage, alpha, v, covariance), judged = regularisation, is_short_of_rows(moments)
    moments = fill_unseen(moments)
    rows, divisors = rows_and_divisors(moments, regularisation)
    support = support or find_support(moments)  # steps 1 and 2
    d, v = support.rank, v or mean_variance(moments, support, ddof)
    betas, repaired = np.zeros(len(rows)), np.zeros(len(rows), np.intp)
    betas += (
        weights_by_count(moments, d, rows, judged=judged)
        if isinstance(shrinkage, str)
        else shrinkage
    )

    # Large covariances go a few at a time, which makes a fit of 784 features 1.2 times as fast.
    factors: list[Factors] = []
    at_once = len(rows) if alpha or moments.structure != "full" else 1
    for block in row_blocks(len(rows), d * d // 8, least=at_once):
        own = range(len(rows))[block]
        part = moments if len(own) == len(rows) else moments.take(np.array(own))
        covs = covariance(scatter_in(part, support), counts_in(part, support), ddof)

        # Step 3: shrink.
        if alpha:
            covs = pool_and_shrink(covs, degrees_of_freedom(moments.counts, ddof), alpha, betas, v)
        elif betas[block].any():
            covs = shrink(covs, betas[block], v)
        floors = _rounding_floors(covs, part, support) * (betas[block] == 0)[:, None]
        if (found := _factorise_above(covs, floors, support)) is not None:
            factors += map(support.lift, found)
            continue
        if not isinstance(shrinkage, str | np.ndarray):
            raise singular(shrinkage)

        # Step 4: repair.
        for k, cov, floor, m in zip(own, covs, floors, divisors[block], strict=True):
            if (found := _factorise_above(cov[None], floor[None], support)) is None:
                flat = _flat_directions(cov, floor)
                found = factorise(repair(cov, flat, m[support.free] if m.size > 1 else m)[None])
                repaired[k] = round((flat**2).sum())
            if found is None:  # its other variances are lost in the rounding of the repair
                betas[k], repaired[k] = d / (d + rows[k]), 0
                found = factorise(shrink(cov[None], betas[k : k + 1], v))
            if found is None:
                raise singular(shrinkage)
            factors.append(support.lift(found[0]))

    gaussians = as_gaussians(moments.means, factors)
    kept, K = support if d < len(moments.low) else None, len(gaussians)
    return Estimate(gaussians, np.resize(betas, K), np.resize(repaired, K), kept)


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
    if free.min() <= 0 and ((free <= 0) & (squares_of(moments) > 0)).any():
        raise TooFewRowsError(
            "ddof=1 takes one row from each class, and sample_weight gives a class no more than "
            "that in all. Weights count rows, so scale them up, or use ddof=0."
        )
    free = np.where(free > 0, free, 1.0)
    rows = borrow(moments.counts, alpha)[first]
    return rows, free if moments.structure == "diagonal" else free[:, None]


def squares_of(moments: Moments) -> Floats:
    """Return the diagonal of each scatter."""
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


def mean_variance(moments: Moments, support: Support, ddof: int) -> float:
    """Return v: the mean variance within classes, or else the mean total variance."""
    n, K, columns = float(moments.counts.sum()), len(moments.counts), varying_columns(moments)
    # Where values are missing, a column is scaled up to what all the rows would give.
    within = squares_of(moments).sum(axis=0) * (n / moments.cell_counts.sum(axis=0))
    squares = (within / support.scale**2)[columns].sum()
    noise = (rounding_variance(moments) / support.scale**2)[:, columns].sum()
    free = n - ddof * K
    if not squares > n * noise:
        squares, free = (between_classes(moments, support) ** 2).sum(), n - ddof
    return float(squares / (free if free > 0 else 1.0) / max(support.rank, 1))


def _rounding_floors(covs: Floats, moments: Moments, support: Support) -> Floats:
    """Return the variance that is mere rounding, in each of the support's coordinates."""
    noise, n_free = rounding_variance(moments) / support.scale**2, len(support.free)
    floors = np.empty((len(covs), support.rank))
    floors[:, :n_free] = noise[:, support.free]
    if len(support.tied):
        # Mixing columns spreads the rounding of the largest over them all.
        mixed = rounding_level(support.rank) * diagonals(covs)[:, n_free:].sum(axis=1)
        floors[:, n_free:] = (mixed + noise[:, support.tied].sum(axis=1))[:, None]
    return floors


def _factorise_above(covs: Floats, floors: Floats, support: Support) -> list[Factors] | None:
    """Factorise, unless the variance in some direction is mere rounding."""
    mixed = len(support.tied) and floors.any()
    if mixed and factorise(covs - floors[:, None] * np.eye(support.rank)) is None:
        return None
    return factorise(covs, floors)


def _flat_directions(cov: Floats, floor: Floats) -> Floats:
    """Return N for `repair`. Scaling first keeps a small variance from passing for none."""
    variances, level = diagonals(cov[None])[0], rounding_level(len(cov))
    if cov.ndim == 1:
        return np.where(variances <= floor, 1.0, 0.0)
    sd = np.sqrt(np.where(variances > floor, variances + floor / level, 1.0))
    values, vectors = np.linalg.eigh(cov / sd / sd[:, None])
    flat = vectors[:, values <= 2 * level * max(values[-1], 1.0)] / sd[:, None]
    basis: Floats = np.linalg.qr(flat).Q
    return basis
