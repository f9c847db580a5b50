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

`GaussianNB` does the same if its classes average fewer than 30 rows. With fewer than $9d$, it also
does so if some variance is zero.
"""

import numpy as np

from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.decision.bayes_rule import log_softmax
from bayesdoc.estimation.covariance import rows_behind
from bayesdoc.estimation.downdate import Downdate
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
MOST_ROWS = 1024
MOST_CELLS = 1 << 23  # rows times classes times features, which lowers the rows to 256 at the least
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
        mean, square = (np.einsum("kbn,kbn->bn", w, u) / p.sum(axis=0) for w in (p, p * u))
        slope = (own - mean) @ weights + RIDGE * c  # step 2
        c = np.maximum(c - slope / ((square - mean**2) @ weights + RIDGE), c / 4)  # step 3
    return log_softmax(-c[:, None] * u)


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
    rows, some = rows_behind(moments), _some_rows(downdate, X, codes, removed)
    usual = (
        weights_by_count(moments, d, rows, judged=True)
        if by_em is None
        else by_em.shrinkage[: len(rows)]
    )
    has_textbook = rows @ (usual == 0) > rows.sum() / 2
    is_tiny = d <= FEW_FEATURES and rows.sum() < FEWEST_TO_FADE
    if not (d and len(some)) or (has_textbook and is_tiny):
        return None
    X, codes, removed, evidence = X[some], codes[some], removed[some], evidence[some]
    if by_em is None:
        weights = WEIGHTS
        betas = np.column_stack([usual, np.tile(weights, (len(usual), 1))])
        scores = downdate.along_path(X, codes, removed, betas).log_likelihoods
    else:
        weights = EM_WEIGHTS
        settings = (downdate.regularisation._replace(shrinkage=w) for w in weights.tolist())
        estimates = [by_em, *(estimate_gaussians(moments, s, downdate.support) for s in settings)]
        scores = np.hstack(
            [downdate.under(e, X, codes, removed).log_likelihoods for e in estimates]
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


def _some_rows(downdate: Downdate, X: Array, codes: Array, removed: Floats) -> Indices:
    """Pick rows that leave their class some others, whatever their order and their units."""
    moments, support = downdate.moments, downdate.support
    rows = np.flatnonzero(moments.counts[codes] > removed * (1 + 1e-9))
    most = min(MOST_ROWS, max(MOST_CELLS // (len(moments.counts) * support.rank or 1), 256))
    if len(rows) <= most:
        return rows
    distances = np.nansum(((X - moments.means[codes]) / support.scale) ** 2, axis=1)
    rows = rows[np.lexsort((distances[rows].astype(np.float32), codes[rows]))]
    return rows[((np.arange(most) + 0.5) * len(rows) / most).astype(np.intp)]
