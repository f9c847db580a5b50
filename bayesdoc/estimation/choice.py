r"""No single weight of shrinkage suits every table. Images do well with about 0.3. Spectra need
0.001 or less, because their evidence lies in directions of very small variance. So when a
covariance has fewer than nine rows for each feature, the estimators try weights from $10^{-9}$ to
0.9 on held-out rows.

1. **Score each row with the model of the other rows**, at every weight. One decomposition of each
   scatter serves all the rows and all the weights.
2. **Calibrate those scores**, and add up their log loss. Without this step, a weight could win just
   by making the model less confident, even if it also made more errors.
3. **Take the weight of least loss**, with a small penalty for its distance from $d / (d + m)$.
4. **Keep the unshrunk estimate unless that weight does clearly better.** Let each covariance come
   from $m$ rows. The gain in log likelihood must be at least $4 - d^2/m$, and at least $-2$. So the
   unshrunk estimate is not preferred when it has far more entries than rows. A table with under 20
   rows and at most four features is too small to show a gain. It keeps the unshrunk estimate if
   that has an inverse.

Two rules keep the search short.

- Take a small table with at least $3d$ rows a class, none of them weighted or repeated. `QDA` first
  counts the held-out errors of the unshrunk estimate. If there is at most one, it tries no weight.
- Each covariance of `QDA` needs its own decomposition, and most errors are between neighbours. So
  with many classes or features, only the classes nearest the centre of the table take part. There
  are at least three of them, with some hundreds of rows in all.

`GaussianNB` searches too if its classes average fewer than 30 rows. With fewer than $9d$, it also
does so if some variance is zero.
"""

import numpy as np

from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.decision.bayes_rule import log_softmax
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.estimation.covariance import rows_behind
from bayesdoc.estimation.downdate import (
    LEAST_LEFT,
    Downdate,
    distance_without_row,
    moments_without_row,
)
from bayesdoc.estimation.shrinkage import (
    FEWEST_TO_FADE,
    Estimate,
    estimate_gaussians,
    weights_by_count,
)

WEIGHTS = np.array([1e-9, 1e-7, 1e-5, 1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9])
EM_WEIGHTS = np.array([1e-4, 1e-3, 0.01, 0.1, 0.3, 0.6, 0.9])  # each needs its own marginals
CLEAR_GAIN, LEAST_GAIN = 4.0, -2.0
FEW_FEATURES = 4  # with which a handful of rows is a sum done by hand
FEWEST_ROWS, MOST_ROWS = 256, 1024
MOST_CELLS = 1 << 23  # rows times classes times features
FEWEST_CLASSES, MOST_CLASSES = 3, 8  # unless more are needed to give rows enough
MOST_CUBES = 1 << 23  # classes times features cubed, which is what their decompositions cost
WIDEST_GAP = 30  # in typical gaps, so that one impossible row cannot decide
RIDGE = 0.1


def tempered(scores: Floats, truth: Array, weights: Floats) -> Floats:
    r"""Calibrate several models' held-out scores at once, with one number for each model.

    Let $g_k$ be the gap from a row's best score down to that of class $k$, and let $\tilde g$ be
    the median gap between the best two. The calibrated posteriors are

    $$
    % result: Posteriors that judge a weight
    p_k \propto e^{-c\, u_k}, \quad u_k = \ln(1 + g_k / \tilde g)
    $$

    where $c$ minimises the held-out log loss.

    Derivation:
        1. Less shrinkage widens every gap. Dividing by $\tilde g$ takes that out, and the
           logarithm keeps a few far rows from outweighing the rest.
        2. A row of class $y$ has the loss $c\, u_y + \ln \sum_k e^{-c u_k}$. Its slope in $c$ is
           $u_y - \bar u$, where $\bar u = \sum_k p_k u_k$.
        3. The curvature is the variance of $u$ under $p$, so the loss is convex. A few Newton
           steps find its least value. A light ridge keeps $c$ finite if every row is right.

    Args:
        scores: The log joint scores, of shape (K, models, n).
        truth: $y$ for each row.
        weights: How many times each row counts.

    Returns:
        $\ln p_k$, in the shape of `scores`.
    """
    gaps = scores.max(axis=0) - scores
    typical = np.median(np.partition(gaps, 1, axis=0)[1], axis=1, keepdims=True)
    u = np.log1p(np.fmin(gaps / np.where(typical > 0, typical, 1.0), WIDEST_GAP))  # step 1
    own, c = u[truth, :, np.arange(len(truth))].T, np.ones(scores.shape[1])
    for _ in range(5):
        p = np.exp(-c[:, None] * u)
        total = p.sum(axis=0)
        p *= u
        mean, square = p.sum(axis=0) / total, np.einsum("kbn,kbn->bn", p, u) / total
        slope = (own - mean) @ weights + RIDGE * c  # step 2
        c = np.maximum(c - slope / ((square - mean**2) @ weights + RIDGE), c / 4)  # step 3
    return log_softmax(-c[:, None] * u)


@np.errstate(all="ignore")
def is_hard_to_beat(
    gaussians: list[Gaussian], counts: Floats, ddof: int, X: Array, codes: Array
) -> bool:
    """Tell whether the unshrunk QDA gets at most one held-out row wrong, with no row repeated."""
    # `Downdate` gives the same scores, but doubles the time of a small fit.
    Y = (X - np.array([[g.mean] for g in gaussians])) @ np.array(
        [g.factors.whitener.T for g in gaussians]
    )
    r2, own = np.einsum("knj,knj->kn", Y, Y), (codes, np.arange(len(codes)))
    constants = np.array([g.factors.log_det for g in gaussians]) - 2 * np.log(counts)
    costs, zz, m = r2 + constants[:, None], r2[own], counts - ddof  # twice the negative scores
    stretch, g = moments_without_row(counts, 1.0)
    kept = 1 - 1 / m  # of the divisor
    distances, left = distance_without_row(zz, zz, zz, (g / m).take(codes))
    constants += X.shape[1] * np.log(1 / kept)
    held_out = distances * (stretch**2 * kept).take(codes) + np.log(left) + constants.take(codes)
    costs[own] = np.inf
    right = np.count_nonzero((held_out < costs.min(axis=0)) & (left > LEAST_LEFT))
    zz.sort()  # copies of a row are equally far from their mean
    return bool(right >= len(X) - 1 and (zz[1:] > zz[:-1] * (1 + 1e-9)).all())


@np.errstate(all="ignore")
def choose_weight(
    downdate: Downdate,
    X: Array,
    codes: Array,
    removed: Floats,
    evidence: Floats,
    by_em: Estimate | None,
) -> float | None:
    """Return the weight that held-out rows choose, or None to keep to the rule by counts."""
    moments, d = downdate.moments, downdate.support.rank
    rows = rows_behind(moments)
    usual = (
        weights_by_count(moments, d, rows, judged=True)
        if by_em is None
        else by_em.shrinkage[: len(rows)]
    )
    has_textbook = rows @ (usual == 0) > rows.sum() / 2
    is_tiny = d <= FEW_FEATURES and rows.sum() < FEWEST_TO_FADE
    if not d or (has_textbook and is_tiny):
        return None
    some = np.flatnonzero(moments.counts[codes] > removed * (1 + 1e-9))  # others are left
    if len(classes := _some_classes(downdate, codes[some])) < len(usual):
        some, downdate = some[np.isin(codes[some], classes)], downdate.among(classes)
        usual, codes = usual[classes], classes.searchsorted(codes)
        if by_em is not None:
            gaussians = [by_em.gaussians[k] for k in classes]
            by_em = Estimate(gaussians, usual, by_em.repaired[classes], by_em.support)
    if not len(some := some[_some_rows(downdate, X[some], codes[some])]):
        return None
    X, codes, removed, evidence = X[some], codes[some], removed[some], evidence[some]
    if by_em is None:
        weights = WEIGHTS
        betas = np.column_stack([usual, np.tile(weights, (len(usual), 1))])
        scores = downdate.along_path(X, codes, removed, betas).log_likelihoods
    else:
        weights = EM_WEIGHTS
        settings = (downdate.regularisation._replace(shrinkage=w) for w in weights.tolist())
        others = (estimate_gaussians(downdate.moments, s, downdate.support) for s in settings)
        scores = np.hstack(
            [downdate.under(e, X, codes, removed).log_likelihoods for e in (by_em, *others)]
        )
    scores = (
        np.fmax(scores, -1e300)
        + np.log(np.bincount(codes, evidence, len(scores)) + 1)[:, None, None]
    )
    losses = -evidence @ tempered(scores, codes, evidence)[codes, :, np.arange(len(codes))]

    m = rows @ rows / rows.sum()  # behind the covariance of a typical row
    best = (losses[1:] + np.log1p(np.log(weights / (1 - weights) * m / d) ** 2)).argmin()
    entries = d if downdate.diagonal else d * d
    if has_textbook and losses[0] - losses[1 + best] <= max(CLEAR_GAIN - entries / m, LEAST_GAIN):
        return None
    return float(weights[best])


def _some_classes(downdate: Downdate, codes: Array) -> Indices:
    """Pick the most central class, and as many of its neighbours as the search needs."""
    centres, K = downdate.centres, len(downdate.centres)
    cost = 1 if downdate.diagonal else downdate.support.rank**3
    least = max(FEWEST_CLASSES, min(MOST_CLASSES, MOST_CUBES // cost))
    if downdate.shared or least >= K:
        return np.arange(K)

    def nearest_to(point: Floats) -> Indices:
        return np.argsort(((centres - point) ** 2).sum(axis=1).astype(np.float32), kind="stable")

    order = nearest_to(centres[nearest_to(centres.mean(axis=0))[0]])
    rows = np.bincount(codes, minlength=K)[order].cumsum()
    few, enough = (rows.searchsorted([FEWEST_ROWS, 2 * FEWEST_ROWS]) + 1).tolist()
    return np.sort(order[: max(least, few, min(enough, 64))])  # each class is scored on every row


def _some_rows(downdate: Downdate, X: Array, codes: Array) -> Indices:
    """Pick rows at even steps, whatever their order and their units."""
    moments, support = downdate.moments, downdate.support
    passes = len(moments.counts) + (4 * len(WEIGHTS) if downdate.diagonal else 0)
    most = min(MOST_ROWS, max(MOST_CELLS // (passes * support.rank), FEWEST_ROWS))
    if len(X) <= most:
        return np.arange(len(X))
    distances = np.nansum(((X - moments.means[codes]) / support.scale) ** 2, axis=1)
    rows: Indices = np.lexsort((distances.astype(np.float32), codes))
    return rows[((np.arange(most) + 0.5) * len(rows) / most).astype(np.intp)]
