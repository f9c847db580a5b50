r"""One fish in 2,000 has a torn fin, and it is a sea bass. Maximum likelihood concludes that a torn
fin is proof. That weight needs a prior. The weight of the length, which 2,000 fish have settled,
needs none, and a prior that suits the fin could ruin it.

So by default each feature gets its own prior. A feature on which the rows give ample information
gets a flat one. For the others, the rows choose the variances.
"""

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.progress import track
from bayesdoc._core.types import Floats, Mask
from bayesdoc.learning.logistic_design import Rows, flat_directions
from bayesdoc.learning.newton import (
    Solution,
    curvature,
    descend,
    first_point,
    logistic_gradient,
    minimise_logistic_risk,
)

AMPLE = 5.0  # the information of 20 rows at even odds
NU = 4.0  # imagined weights of the typical size, behind each feature's variance
WIDEST = 1e6  # the variance to start from, so that a large weight can show itself
DECILES = 0.10001, 0.89999  # not round, so that no row's share falls just on one
ROUNDS = 100
TRIAL = 20  # Newton steps, after which free weights that still grow are likely to grow for ever
SETTLED = 0.15  # the change in the logarithm of a variance, and the relative change in a score


def well_informed(p: Floats, rows: Rows) -> Mask:
    r"""Mark the features whose weights need no prior.

    Derivation:
        1. By the Hessian, a row adds $p_k (1 - p_k)$ to the **information** on the score of class
           $k$. That is $\frac14$ at even odds, and nothing where the class is certain or ruled out.
        2. A feature's weight is learned by comparing rows that differ in it. So set aside the rows
           at its least, its median or its greatest value. In each case, the rest must give every
           class an information of 5. That estimates their log odds to about $1/\sqrt5$.
        3. Each weight that is fitted freely uses up some information. So every class must also
           have 5 for each of the features that pass step 2, or none passes. A feature that is a
           linear function of the others does not count.
    """
    X, information = rows.X, p * (1 - p) * rows.weights  # step 1
    free = np.append(True, _enough_off_any_value(information, rows, AMPLE))  # step 2
    count, room = free.sum() - 1, information.sum(axis=1).min() / AMPLE  # step 3
    if count > room and (rows.independent or _rank(X[:, free]) - 1 > room):
        free[1:] = False
    return free


def typical_differences(X: Floats, weights: Floats) -> Floats:
    r"""A feature's unit is the root mean square difference of two rows that differ in it.

    $$
    % result: Unit of a feature
    u^2 = \frac{2 \operatorname{Var}(x)}{1 - \sum_v f_v^2}
    $$

    Here $f_v$ is the share of the rows that have the value $v$. A yes-or-no feature has the unit 1,
    however rare it is. Its standard deviation would be a poor unit, as it falls toward 0.

    Derivation:
        1. Two rows drawn at random have a mean squared difference of $2 \operatorname{Var}(x)$.
        2. They differ with probability $1 - \sum_v f_v^2$, and equal rows add nothing to that
           mean. So divide by this probability.
    """
    if (weights == weights[0]).all():  # a plain sort is four times as fast
        x, f = np.sort(X.T), np.full((1, len(X)), 1 / len(X))
    else:
        order = X.T.argsort(axis=1)
        x, f = np.take_along_axis(X.T, order, 1), weights[order] / weights.sum()
    F, rises = f.cumsum(axis=1), x[:, 1:] > x[:, :-1]
    # Clip outliers at 3 ranges beyond the outer deciles.
    low, high = (np.take_along_axis(x, (q < F).argmax(axis=1)[:, None], 1) for q in DECILES)
    reach = np.where(high > low, 3 * (high - low), np.inf)
    x = x.clip(low - reach, high + reach)
    squares = 2 * np.vecdot(f, (x - np.vecdot(f, x)[:, None]) ** 2)  # step 1
    below = np.maximum.accumulate(F[:, :-1] * rises, axis=1)
    differ = 2 * np.vecdot(f[:, 1:], below)  # step 2, as a sum over pairs, which keeps its digits
    units: Floats = np.sqrt(squares / differ)
    return units


def evidence_update(
    squares: Floats, decided: Floats, typical: float, rare: Mask
) -> tuple[Floats, float]:
    r"""Move the prior variances $\sigma_j^2$, and their typical value $s^2$, toward the likeliest.

    $$
    % result: Prior variances from the evidence
    \begin{gathered}
    \sigma_j^2 = \frac{\lVert w_j \rVert^2 + \nu s^2}{\gamma_j + \nu} \\
    s^2 = \frac{1 + \sum_j a_j \lVert w_j \rVert^2}{1 + \sum_j a_j \gamma_j}
    \end{gathered}
    $$

    Here $w_j$ holds the $K - 1$ weights of feature $j$, in that feature's unit, and
    $a_j = \nu s^2 / (\lVert w_j \rVert^2 + \nu s^2)$. Many useless features make $s^2$ small, and
    so shrink one another. A large, well-determined weight keeps a large variance of its own.

    Derivation:
        1. The **evidence** is the probability of the labels, with the weights integrated out.
           Treat the risk as quadratic about the fit. The log evidence is then
           $-nR + \frac12 \ln \lvert\Lambda\rvert - \frac12 \ln \lvert H \rvert$, plus a constant.
        2. Its slope in $\ln \sigma_j^2$ is $\frac12 (\lVert w_j \rVert^2 / \sigma_j^2 - \gamma_j)$,
           where $\gamma_j = K - 1 - \operatorname{tr} (H^{-1})_{jj} / \sigma_j^2$. This counts how
           many of the weights the rows have decided, and not the prior.
        3. Give each $\sigma_j^2$ the prior of $\nu = 4$ imagined weights of size $s$. That adds
           $\frac\nu2 (s^2 / \sigma_j^2 - 1)$ to the slope. Set the sum to 0 for the first formula.
        4. Give $s^2$ the prior of one imagined weight of size 1. The slope in $\ln s^2$ is then
           half of $1/s^2 - 1 + \nu \sum_j (1 - s^2 / \sigma_j^2)$. By step 3, the term of feature
           $j$ is $a_j (\lVert w_j \rVert^2 / s^2 - \gamma_j)$. Set the slope to 0 for the second.

    Args:
        squares: $\lVert w_j \rVert^2$.
        decided: $\gamma_j$.
        typical: $s^2$ so far.
        rare: The features that are the same in all but a few rows. So few cannot refute a wide
            prior, so in their variances $s^2$ counts as 1 at most.
    """
    for _ in range(20):  # step 4. The a_j depend on s.
        a = NU * typical / (squares + NU * typical)
        typical = float((1 + a @ squares) / (1 + a @ decided))
    imagined = np.where(rare, min(typical, 1), typical)
    return (squares + NU * imagined) / (decided + NU), typical  # step 3


def fit_with_chosen_prior(rows: Rows, max_iter: int) -> tuple[Solution, Floats]:
    """Return the fit, and the precision that was chosen for each weight.

    A feature keeps its flat prior only if it is still well informed at the fit. One that separates
    the classes is not, because its rows have become certain.
    """
    shares = np.bincount(rows.y, rows.weights) / rows.weights.sum()
    free = well_informed(shares[:, None], rows)  # no fit gives much more information
    while True:
        precisions, start = np.zeros(len(free)), None
        if not free.all():
            precisions, start = _choose_precisions(rows, ~free)
        if not free[1:].any():
            return minimise_logistic_risk(rows, precisions, max_iter, start), precisions
        solution = minimise_logistic_risk(rows, precisions, min(TRIAL, max_iter), start)
        still = free & well_informed(solution.p, rows)
        if (still == free).all() and solution.outcome == "unfinished" and max_iter > TRIAL:
            solution = minimise_logistic_risk(rows, precisions, max_iter, start)
            still &= well_informed(solution.p, rows)
        if (still == free).all():
            if solution.outcome != "separable":
                return solution, precisions
            still[1:] = False  # no one feature is to blame
        free = still


def _rank(X: Floats) -> int:
    """Count the independent columns, which are as many as the independent rows."""
    X = X if len(X) >= X.shape[1] else X.T
    return len(X.T) - len(flat_directions(X, np.zeros(len(X.T))).T)


def _enough_off_any_value(amounts: Floats, rows: Rows, enough: float) -> Mask:
    """Test the total of each row of `amounts`, off each of a feature's `landmarks`."""
    X, values = rows.X[:, 1:], rows.landmarks[:, None, 1:]
    totals = np.zeros((3, len(amounts), X.shape[1]))
    for block in row_blocks(len(X), 3 * X.shape[1], least=256):
        totals += amounts[:, block] @ (values != X[block]).astype(amounts.dtype)
        if (totals >= enough).all():
            break
    return np.asarray((totals >= enough).all(axis=(0, 1)))


def _choose_precisions(rows: Rows, weak: Mask) -> tuple[Floats, Floats]:
    """Update the `weak` features' variances after each Newton step. Also return the weights."""
    X, y, weights, K = rows.X, rows.y, rows.weights, rows.n_classes
    # Columns go a few at a time, so that their sorted copies stay in the cache.
    columns, least = np.flatnonzero(weak), min(4 * AMPLE, weights.sum() / 4)
    blocks = (columns[block] for block in row_blocks(len(columns), len(X)))
    units = np.concatenate([typical_differences(X[:, own], weights) for own in blocks]) ** 2
    rare = ~_enough_off_any_value(weights[None], rows, least)[weak[1:]]
    precisions, variances, typical = np.zeros(len(weak)), np.full(len(units), WIDEST), 1.0
    precisions[weak] = units / variances
    precision = rows.precision(precisions.copy(), np.flatnonzero(~weak))
    W, risk, p = first_point(rows, precision)
    for turn in track(range(ROUNDS if weak[1:].all() else TRIAL)):
        risk += float((W**2).sum(axis=0) @ (precisions - precision.diagonal)) / 2
        precision, last = precision._replace(diagonal=precisions.copy()), W
        H = curvature(p, rows, precision)
        if turn or not (rows.rough and W[:, 1:].any()):  # LDA's weights will do for a first guess
            g = logistic_gradient(W, p, X, y, weights, precision)[0]
            W, risk, p = descend(W, H.step(g, p), risk, rows, precision) or (W, risk, p)
        decided, before = (K - 1) * (1 - H.left_to_prior()[weak]).clip(0, 1), variances
        squares = (W**2).sum(axis=0)[weak] * units
        variances, typical = evidence_update(squares, decided, typical, rare)
        precisions[weak] = units / variances
        if abs(np.log(variances / before)).max() < SETTLED and _is_near(W, last, X):
            break
    return precisions, W


def _is_near(W: Floats, last: Floats, X: Floats) -> bool:
    """Tell whether the scores have settled. A far outlier holds the weights back for many steps."""
    change, scores = (abs(V @ X.T) for V in (W - last, W))
    return bool((change < SETTLED * (1 + scores.clip(max=5))).all())
