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

from functools import cache, partial
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from bayesdoc._core.cholesky import correlations, factorise, rounding_level
from bayesdoc._core.types import EPS, Floats, Indices
from bayesdoc.decision.bayes_rule import log_softmax
from bayesdoc.learning.conjugate_gradients import conjugate_step, hessian_product, pooled_hessian

# The error after a step is about the square of the step, so this leaves only rounding.
SETTLED = 1e-7
# A row this close to a plane, in units of the features' spread, lies on it.
ON_THE_PLANE = 1e-8
# Until some score has moved this far, the last Hessian will serve.
SAME_CURVATURE = 0.02
HALVINGS = 200
MOST_HESSIAN_WEIGHTS = 200


class Rows(NamedTuple):
    """The examples. The first column of `X` is all 1."""

    X: Floats
    y: Indices
    weights: Floats
    n_classes: int


class Solution(NamedTuple):
    """The weights, with a row for each class, their posteriors, and how the steps ended."""

    W: Floats
    p: Floats
    steps: int
    outcome: Literal["converged", "separable", "unfinished"]


def logistic_risk(
    W: Floats, X: Floats, y: Indices, weights: Floats, precision: Floats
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
    log_p = log_softmax(W @ X.T)
    own = log_p[y, np.arange(len(y))]  # 1. the factors
    log_likelihood = own @ weights  # 2.
    complexity = (W @ precision * W).sum() / 2  # 3.
    risk = complexity - log_likelihood  # 4.
    return float(risk), np.exp(log_p)


def logistic_gradient(
    W: Floats, p: Floats, X: Floats, y: Indices, weights: Floats, precision: Floats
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
    own = y, np.arange(len(y))
    residuals = p * weights  # 1. where y_ik = 0
    residuals[own] = 0
    residuals[own] = -residuals.sum(axis=0)  # 2.
    return residuals @ X + W @ precision, residuals  # 3.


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
    u = _solve(_in_contrasts(H, B), -slope)  # 2.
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
    margins = change[y, np.arange(len(y))] - change  # 1.
    lowers_none = (margins >= -tolerance).all()  # 2.
    raises_one = (margins > 1e3 * tolerance).any()  # 3.
    return bool(lowers_none and raises_one)  # 4.


def minimise_logistic_risk(
    rows: Rows, precisions: Floats, max_iter: int, start: Floats | None = None
) -> Solution:
    r"""Take Newton steps from `start`, or from $w = 0$, until they no longer change the scores.

    If the classes are separable, the steps line up with a change that separates them. So the part
    of each step that has no prior is tested for that. Far from the minimum, the quadratic may be a
    poor guide. So a step is halved for as long as it would raise the risk.
    """
    (X, y, weights, K), free = rows, precisions == 0
    tolerance, precision = ON_THE_PLANE * abs(X).max(axis=1), precision_matrix(X, precisions)
    W = np.zeros((K, X.shape[1])) if start is None else start
    risk, p = logistic_risk(W, X, y, weights, precision)
    scores, moved = W @ X.T, np.inf
    for steps in range(1, max_iter + 1):
        g, residuals = logistic_gradient(W, p, X, y, weights, precision)
        if moved > SAME_CURVATURE:
            H, moved = curvature(p, rows, precision), 0.0
        step = newton_step(g, H, p, rows, precision)
        change = step @ X.T
        moved += abs(change).max()
        if (abs(change) <= SETTLED * (1 + abs(scores))).all():
            return Solution(W + step, p, steps, "converged")
        if free[1:].any() and any(
            separates(whole if free.all() else V * free @ X.T, y, abs(V * free).max() * tolerance)
            for V, whole in ((step, change), (W, scores))
        ):
            return Solution(W, p, steps, "separable")
        rounding = 64 * EPS * (risk + float(abs(residuals * scores).sum()))
        if (found := descend(W, step, risk + rounding, rows, precision)) is None:
            break
        W, risk, p = found
        scores = W @ X.T
    return Solution(W, p, steps, "unfinished")


def curvature(p: Floats, rows: Rows, precision: Floats) -> Floats:
    """Return the Hessian, of shape (K, K, d, d), or with many weights the pooled one, of (d, d)."""
    X, _, weights, K = rows
    # On 18 correlated features and 4 classes, the whole Hessian makes a fit 9 times as fast.
    whole = K == 2 or K * X.shape[1] <= MOST_HESSIAN_WEIGHTS
    return (logistic_hessian if whole else pooled_hessian)(p, X, weights, precision)


def newton_step(g: Floats, H: Floats, p: Floats, rows: Rows, precision: Floats) -> Floats:
    """Return Newton's step, given either kind of `curvature`."""
    if H.ndim == 4:
        return logistic_step(g, H, contrasts(len(g)))
    product = partial(hessian_product, p=p, X=rows.X, weights=rows.weights, precision=precision)
    return conjugate_step(g, product, _invert(H))


def descend(
    W: Floats, step: Floats, most: float, rows: Rows, precision: Floats
) -> tuple[Floats, float, Floats] | None:
    """Halve a step until its risk is at `most` that. Return the weights, risk and posteriors."""
    for _ in range(HALVINGS):
        risk, p = logistic_risk(W + step, rows.X, rows.y, rows.weights, precision)
        if risk <= most:
            return W + step, risk, p
        step = step / 2
    return None


def inverse_curvature(H: Floats) -> Floats:
    """Invert BᵀHB, in the shape (K - 1, d, K - 1, d), or a pooled Hessian, in (1, d, 1, d)."""
    if H.ndim == 2:
        return _invert(H)[None, :, None]
    K, d = H.shape[1:3]
    return _invert(_in_contrasts(H, contrasts(K))).reshape(K - 1, d, K - 1, d)


@cache
def contrasts(n_classes: int) -> Floats:
    """Give K - 1 orthonormal ways for K scores to differ. Of two scores, the first stays 0."""
    if n_classes == 2:
        return np.array([[0.0], [1.0]])
    return np.linalg.qr(np.ones((n_classes, 1)), mode="complete").Q[:, 1:].astype(np.float64)


def precision_matrix(X: Floats, precisions: Floats) -> Floats:
    """Add a penalty on the combinations of weights that change no score, so that they stay at 0."""
    flat = flat_directions(X, precisions)
    return np.diag(precisions) + flat @ flat.T


def flat_directions(X: Floats, precisions: Floats) -> Floats:
    """Return as columns the changes of weight that neither the rows nor the prior would notice."""
    X = X / abs(X).max(axis=1, keepdims=True)
    unit, sd = correlations(X.T @ X + np.diag(precisions))
    if factorise(unit[None]) is not None:
        return np.empty((len(sd), 0))
    values, vectors = np.linalg.eigh(unit)
    flat: Floats = sd[:, None] * vectors[:, values <= rounding_level(len(sd)) * values[-1]]
    return flat


def _invert(matrix: Floats) -> Floats:
    """Invert with a unit diagonal, raised by rounding so that the matrix is never singular."""
    sd = np.sqrt(np.maximum(matrix.diagonal(), 1e-300))
    unit = matrix / sd / sd[:, None] + 16 * EPS * np.eye(len(sd))
    inverse: Floats = np.linalg.inv(unit) / sd / sd[:, None]
    return inverse


def _in_contrasts(H: Floats, B: Floats) -> Floats:
    """Return BᵀHB as one square matrix."""
    (K, m), d = B.shape, H.shape[-1]
    blocks = B.T @ (B.T @ H.reshape(K, -1)).reshape(m, K, -1)
    return blocks.reshape(m, m, d, d).transpose(0, 2, 1, 3).reshape(m * d, -1)


def _solve(matrix: Floats, vector: Floats) -> Floats:
    """Solve with a unit diagonal, raised by rounding so that the matrix is never singular."""
    sd = np.sqrt(np.maximum(matrix.diagonal(), 1e-300))
    unit = matrix / sd / sd[:, None] + 16 * EPS * np.eye(len(sd))
    solution: Floats = np.linalg.solve(unit, vector / sd) / sd
    return solution
