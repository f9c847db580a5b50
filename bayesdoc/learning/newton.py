r"""No formula gives the best weights, so they are found by **Newton's method**. Each step
approximates the risk by a quadratic, from its first and second derivatives. It then moves to the
minimum of that quadratic.

Below, $p_{ik}$ is the posterior of $\omega_k$ for example $i$. The label $y_{ik}$ is 1 if that is
the true class, and otherwise 0. Each $x_i$ has an extra feature that is always 1, whose weight is
the offset $b_k$.

The prior enters through the diagonal matrix $\Lambda$. Its entry is $1 / \sigma^2$ for each
ordinary weight, and 0 for the offset, so **the offset is never penalised**. In the code, $\Lambda$
is `precision`, and `W` has a row $w_k$ for each class. An example counts as often as its entry in
`weights` says.
"""

from functools import cache, cached_property
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.progress import track
from bayesdoc._core.types import EPS, Floats, Indices
from bayesdoc.learning.conjugate_gradients import PooledHessian
from bayesdoc.learning.logistic_design import Precision, Rows, invert

# The error after a step is about the square of the step, so this leaves only rounding.
SETTLED = 1e-7
# A rough fit ends with a step that gains this share of the risk, and moves no score by this much.
ROUGH_GAIN, ROUGH_CHANGE = 1e-5, 0.5
# A row this close to a plane, in units of the features' spread, lies on it.
ON_THE_PLANE = 1e-8
# Until some score has moved this far, the last Hessian will serve.
SAME_CURVATURE = 0.02
SAME_GUIDE = 5.0  # the same in a rough fit, where it only guides the conjugate gradients
HALVINGS = 200
MOST_HESSIAN_WEIGHTS = 200


class Point(NamedTuple):
    """Weights, n times their risk, and their posteriors."""

    W: Floats
    risk: float
    p: Floats


class Solution(NamedTuple):
    """The weights, with a row for each class, their posteriors, and how the steps ended."""

    W: Floats
    p: Floats
    steps: int
    outcome: Literal["converged", "separable", "unfinished"]


def logistic_risk(
    W: Floats, X: Floats, y: Indices, weights: Floats, precision: Precision
) -> tuple[float, Floats]:
    r"""Least structural risk under the log loss is the same as greatest posterior.

    $$
    % result: ERM is maximum likelihood and SRM is MAP
    \begin{aligned}
    R(w) = {} &-\frac1n \sum_{i=1}^n \ln P(y_i \mid x_i, w) \\
    &+ \frac{\lVert w \rVert^2}{2 n \sigma^2}
    \end{aligned}
    $$

    Without the second term, the least risk is at the **maximum likelihood** estimate. With it, the
    least risk is at the **MAP** estimate under the prior $w \sim N(0, \sigma^2 I)$.

    Derivation:
        1. The examples are independent, so the likelihood of their labels is the product
           $\mathcal{L}(w) = \prod_i P(y_i \mid x_i, w)$.
        2. A logarithm turns the product into a sum, so $-\frac1n \ln \mathcal{L}(w)$ is the
           empirical risk under the log loss. The function $-\frac1n \ln$ is decreasing, so the
           least empirical risk is the greatest likelihood.
        3. The Gaussian prior has $-\ln p(w) = \lVert w \rVert^2 / 2\sigma^2$, plus a constant.
           Call that the complexity $J(w)$. It leaves out the offsets, so it is
           $\frac12 \sum_k w_k^\top \Lambda w_k$.
        4. By Bayes' rule, the posterior of $w$ is proportional to $\mathcal{L}(w)\, p(w)$. Apply
           $-\frac1n \ln$ again, and this becomes the empirical risk plus $\frac1n J(w)$. As
           $\sigma^2$ grows the prior flattens, and MAP becomes maximum likelihood.

    Returns:
        $n R(w)$, and the posteriors $p_{ik}$.
    """
    p, logs = _posteriors(W @ X.T, y)  # 1. the factors, in logarithms
    log_likelihood = (logs * weights).sum()  # 2.
    complexity = np.vdot(precision.times(W), W) / 2  # 3.
    return float(complexity - log_likelihood), p  # 4.


def logistic_gradient(
    W: Floats, p: Floats, X: Floats, y: Indices, weights: Floats, precision: Precision
) -> tuple[Floats, Floats]:
    r"""The gradient of $n R$ weights each example by its residual, $p_{ik} - y_{ik}$.

    $$
    % result: Gradient of the logistic risk
    g_k = \sum_i (p_{ik} - y_{ik})\, x_i + \Lambda w_k
    $$

    Derivation:
        1. One example's loss is $\ln \sum_j e^{s_j}$ minus the score of its true class. The slope
           of that loss in $s_k$ is $p_{ik} - y_{ik}$.
        2. For the true class this is $p_{ik} - 1$, which loses its digits when $p_{ik}$ is near 1.
           The posteriors sum to 1, so it is also minus the sum of the others.
        3. The slope of $s_k$ in $w_k$ is $x_i$. Apply the chain rule, sum over the examples, and
           add the slope of $J(w)$.

    Returns:
        The gradient, and the weighted residuals.
    """
    own, residuals = _own(y), p * weights  # 1. where y_ik = 0
    residuals.put(own, 0)
    residuals.put(own, -residuals.sum(axis=0))  # 2.
    return residuals @ X + precision.times(W), residuals  # 3.


def logistic_hessian(p: Floats, X: Floats, weights: Floats, precision: Floats) -> Floats:
    r"""The second derivatives of $n R$ form the **Hessian**, a block for each two classes.

    $$
    % result: Hessian of the logistic risk
    \begin{aligned}
    H_{jk} = {} &\sum_i p_{ik} (\delta_{jk} - p_{ij})\, x_i x_i^\top \\
    &+ \delta_{jk} \Lambda
    \end{aligned}
    $$

    Here $\delta_{jk}$ is 1 if $j = k$, and otherwise 0. The numbers $p_{ik} (\delta_{jk} - p_{ij})$
    form the covariance matrix of a one-hot label, so $H$ has no negative eigenvalue. The risk is
    therefore convex, and any point where $g = 0$ is a global minimum.

    Derivation:
        1. In the gradient, the term $\Lambda w_k$ has the slope $\Lambda$ in $w_k$. The offset's
           entry in $\Lambda$ is 0, so nothing is added for the offset.
        2. The slope of $p_{ik}$ in another class's score $s_j$ is $-p_{ij} p_{ik}$. The chain rule
           multiplies it by $x_i x_i^\top$.
        3. The slope of $p_{ik}$ in its own score is $p_{ik} (1 - p_{ik})$. That is the sum of
           $p_{ij} p_{ik}$ over the other classes $j$, so the same products serve again.
    """
    K, d = len(p), X.shape[1]
    H = np.zeros((K, K, d, d))
    H[range(K), range(K)] = precision  # 1.
    for j, k in combinations(range(K), 2):
        rows = X * np.sqrt(p[j] * weights * p[k])[:, None]
        pair = rows.T @ rows  # Σ p_ij p_ik x xᵀ
        H[j, k] = H[k, j] = -pair  # 2.
        H[j, j] += pair  # 3.
        H[k, k] += pair
    return H


def logistic_step(g: Floats, H: Floats, B: Floats) -> Floats:
    r"""Newton's step $\Delta$ goes to the minimum of the local quadratic.

    $$
    % result: Newton step of logistic regression
    \Delta = -B\, (B^\top H B)^{-1} B^\top g
    $$

    Derivation:
        1. Adding one vector to every $w_k$ changes no posterior, so $H$ may have no inverse. Allow
           only the steps $\Delta = B u$, where the $K - 1$ columns of $B$ are ways in which $K$
           scores can differ. In $u$, the gradient is $B^\top g$ and the Hessian is $B^\top H B$.
        2. Near $w$, the risk changes by $g^\top \Delta + \frac12 \Delta^\top H \Delta$. The slope
           of that in $u$ is zero where $B^\top H B\, u = -B^\top g$.
        3. Solve for $u$, and multiply by $B$.
    """
    slope = (B.T @ g).ravel()  # 1.
    u = -invert(_in_contrasts(H, B)) @ slope  # 2.
    return B @ u.reshape(B.shape[1], -1)  # 3.


def separates(change: Floats, y: Indices, tolerance: Floats) -> bool:
    r"""Classes are separable if some change in the scores raises a margin and lowers none.

    Separable classes have no maximum likelihood. A prior solves this, because its penalty grows
    without limit.

    Derivation:
        1. An example's **margin** over a rival class is its true score minus the rival's score. Its
           posterior rises with each of its margins.
        2. Suppose that some change of the weights lowers no margin.
        3. Suppose that it also raises at least one. A plane then separates the classes, perhaps
           with some examples lying on it.
        4. That change raises the likelihood, wherever we start. So no weights are best.

    Args:
        change: The change in the scores, of shape (K, n).
        y: The index of each example's class.
        tolerance: The fall in each example's margins that counts as rounding.
    """
    margins = change.take(_own(y)) - change  # 1.
    lowers_none = (margins >= -tolerance).all()  # 2.
    raises_one = (margins > 1e3 * tolerance).any()  # 3.
    return bool(lowers_none and raises_one)  # 4.


def discriminant_start(rows: Rows, precision: Precision) -> Floats:
    r"""Start from LDA's weights, which are the best ones if the classes are Gaussian.

    Derivation:
        1. With the class means $\mu_k$ and one covariance $\Sigma$, LDA has
           $w_k = \Sigma^{-1} \mu_k$ and $b_k = \ln P(\omega_k) - \frac12 w_k^\top \mu_k$.
        2. The scatter $n \Sigma$ is the scatter of all the rows, less that of their class means.
           Subtract only 99% of the latter and add the prior's term, so that it has an inverse.
        3. Newton's method needs posteriors that are not yet certain. So scale the weights down, if
           any class's mean has a score over 8, measured from the mean of all the rows.
        4. If the rows are too few for a covariance, use only the class frequencies.
    """
    X, (n, d), K = rows.X, rows.X.shape, rows.n_classes
    labels = np.zeros((K, n))
    labels.put(_own(rows.y), rows.weights)
    sums = labels @ X
    W, counts, total = np.zeros((K, d)), sums[:, :1], sums[:, 0].sum()
    W[:, :1] = np.log(counts)
    if n > 5 * d:  # 4.
        centre = sums.sum(axis=0) / total
        means = sums / counts - centre
        scatter = rows.gram - total * np.outer(centre, centre)  # 2.
        scatter -= 0.99 * means.T @ (counts * means)
        scatter += K * precision.matrix()
        W[:, 1:] = total * means[:, 1:] @ invert(scatter[1:, 1:])  # 1.
        W[:, 1:] /= max(np.vecdot(W[:, 1:], means[:, 1:]).max() / 2 / 8, 1)  # 3.
        W[:, 0] -= np.vecdot(W[:, 1:], (centre + means / 2)[:, 1:])
    start: Floats = W - (W[0] if K == 2 else W.mean(axis=0))
    return start


def first_point(rows: Rows, precision: Precision) -> Point:
    """Return the `discriminant_start`, unless w = 0 has less risk, as it may beside an outlier."""
    at_zero = float(rows.weights.sum() * np.log(rows.n_classes))
    point = evaluate(discriminant_start(rows, precision), rows, precision)
    return point if point.risk < at_zero else evaluate(np.zeros(point.W.shape), rows, precision)


def minimise_logistic_risk(
    rows: Rows, precisions: Floats, max_iter: int, start: Floats | None = None
) -> Solution:
    r"""Take Newton steps until they no longer change the scores.

    If the classes are separable, the steps do not shrink, and line up with a change that separates
    them. So the part of such a step that has no prior is tested for that. Far from the minimum, the
    quadratic may be a poor guide. So a step is halved for as long as it would raise the risk.
    """
    X, y, free, precision = rows.X, rows.y, precisions == 0, rows.precision(precisions)
    W, risk, p = first_point(rows, precision) if start is None else evaluate(start, rows, precision)
    moved = size = np.inf
    for steps in track(range(1, max_iter + 1)):
        g, residuals = logistic_gradient(W, p, X, y, rows.weights, precision)
        if moved > (SAME_GUIDE if rows.rough else SAME_CURVATURE):
            H, moved = curvature(p, rows, precision), 0.0
        step = H.step(g, p)
        change = abs(step @ X.T)
        size, last, rounding = change.max(), size, 0.0
        moved += size
        if rows.rough:
            settled = size < ROUGH_CHANGE and -np.vdot(g, step) / 2 < ROUGH_GAIN * risk
        else:
            scores = abs(W @ X.T)
            settled = (change <= SETTLED * (1 + scores)).all()
            rounding = 64 * EPS * (risk + float(np.vdot(abs(residuals), scores)))
        if settled:
            return Solution(W + step, p, steps, "converged")
        if size > last / 2 and free[1:].any():
            tolerance = ON_THE_PLANE * abs(X).max(axis=1)
            if any(
                separates(V @ X.T, y, abs(V).max() * tolerance) for V in (step * free, W * free)
            ):
                return Solution(W, p, steps, "separable")
        if (found := descend(W, step, risk + rounding, rows, precision)) is None:
            break
        W, risk, p = found
    return Solution(W, p, steps, "unfinished")


class WholeHessian:
    """The Hessian at some posteriors."""

    def __init__(self, p: Floats, rows: Rows, precision: Precision) -> None:
        (K, n), d = p.shape, len(precision.diagonal)
        self.B, self.prior = contrasts(K), precision.diagonal
        self.H = np.eye(K)[:, :, None, None] * precision.matrix()
        for own in row_blocks(n, 2 * d, least=8 * d):
            self.H += logistic_hessian(p[:, own], rows.X[own], rows.weights[own], np.zeros((d, d)))

    @cached_property
    def inverse(self) -> Floats:
        """The inverse of BᵀHB, in the shape (K - 1, d, K - 1, d)."""
        return invert(_in_contrasts(self.H, self.B)).reshape((self.B.shape[1], len(self.prior)) * 2)

    def left_to_prior(self) -> Floats:
        """Return the share of each feature's weights that the prior decides."""
        shares: Floats = np.einsum("ajaj->j", self.inverse) / len(self.inverse) * self.prior
        return shares

    def step(self, g: Floats, _: Floats) -> Floats:
        """Return Newton's step."""
        return logistic_step(g, self.H, self.B)


def curvature(p: Floats, rows: Rows, precision: Precision) -> WholeHessian | PooledHessian:
    """Return the Hessian, or with many weights the pooled one."""
    K, d = len(p), rows.X.shape[1]
    # On 18 correlated features and 4 classes, the whole Hessian makes a fit 9 times as fast.
    whole = (K == 2 or K * d <= MOST_HESSIAN_WEIGHTS) and not (rows.rough or rows.wide)
    return (WholeHessian if whole else PooledHessian)(p, rows, precision)


def evaluate(W: Floats, rows: Rows, precision: Precision) -> Point:
    """Find the risk and the posteriors of some weights."""
    return Point(W, *logistic_risk(W, rows.X, rows.y, rows.weights, precision))


def descend(W: Floats, step: Floats, most: float, rows: Rows, precision: Precision) -> Point | None:
    """Halve a step until its risk is at `most` that."""
    for _ in range(HALVINGS):
        if (point := evaluate(W + step, rows, precision)).risk <= most:
            return point
        step = step / 2
    return None


@cache
def contrasts(n_classes: int) -> Floats:
    """Give K - 1 orthonormal ways for K scores to differ. Of two scores, the first stays 0."""
    if n_classes == 2:
        return np.array([[0.0], [1.0]])
    return np.linalg.qr(np.ones((n_classes, 1)), mode="complete").Q[:, 1:].astype(np.float64)


def _posteriors(scores: Floats, y: Indices) -> tuple[Floats, Floats]:
    """Overwrite scores with their softmax. Also return the logarithm of each true class's."""
    own = _own(y)
    scores -= scores.max(axis=0)
    gaps, p = scores.take(own), np.exp(scores, out=scores)
    terms = p.take(own)
    p.put(own, 0)
    others = p.sum(axis=0)  # kept apart, so that a tiny loss keeps its digits
    p.put(own, terms)
    p *= 1 / (others + terms)
    return p, gaps - np.log1p(others + (terms - 1))


def _own(y: Indices) -> Indices:
    """Return the place of each row's true class in a flattened array of shape (K, n)."""
    return y.astype(np.intp, copy=False) * len(y) + np.arange(len(y))


def _in_contrasts(H: Floats, B: Floats) -> Floats:
    """Return BᵀHB as one square matrix."""
    (K, m), d = B.shape, H.shape[-1]
    blocks = B.T @ (B.T @ H.reshape(K, -1)).reshape(m, K, -1)
    return blocks.reshape(m, m, d, d).transpose(0, 2, 1, 3).reshape(m * d, -1)
