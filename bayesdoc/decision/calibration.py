r"""A model says "99% salmon" for each of a hundred fish, and ten of them are sea bass. A rule that
trusts these probabilities takes ten times as much risk as it expects. How can we detect this, and
correct it?

Take all the cases to which a model gives the probability $p$. The model is **calibrated** if a
share $p$ of them come true, for every $p$. A fitted model is often not calibrated, because its
densities have the wrong form or come from too few samples. Both faults can be seen on **held-out
samples**, which are labelled samples that the model did not learn from. **Calibration**
(<span lang="zh">概率校准</span>) uses them to correct the model's scores.
"""

import math
from typing import NamedTuple

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.types import Floats, Indices

LEAST_SLOPE = 1e-9  # above 0, so that the classes keep their order and the impossible stays so
NO_EVIDENCE = 1e-12  # log likelihoods that are this close are equal, and leave the priors alone
WIDEST_GAP = 1e50  # in fitting, so that its square fits in a float
SLOPE_PRECISION = 0.01
BIAS_PRECISION = 4.0
FEWEST_ROWS = 40
SETTLED = 0.01  # a Newton step that gains less log likelihood than this is the last
FEW_CLASSES = 200  # up to which the biases' cross terms are worth forming


class Calibration(NamedTuple):
    """The numbers that correct a model's scores.

    Attributes:
        slope: $a$, which multiplies each gap.
        log_slope: $c$, which multiplies its logarithm.
        biases: $b_k$, of shape (K,).
    """

    slope: float
    log_slope: float
    biases: Floats

    def __repr__(self) -> str:
        a, c, *b = (f"{round(x, 6) + 0.0:.3g}" for x in (self.slope, self.log_slope, *self.biases))
        biases = ", ".join(b if len(b) <= 8 else [*b[:3], "...", *b[-3:]])
        return f"Calibration(slope={a}, log_slope={c}, biases=[{biases}])"


def calibrated_scores(scores: Floats, calibration: Calibration) -> Floats:
    r"""Three kinds of fault need three terms in the correction.

    Let $s_k$ be the model's log score for class $k$: its log posterior, up to a constant. The
    softmax turns such scores into posteriors. Let $g_k$ be its **gap** below the best score. The
    corrected score is $s'_k$, where

    $$
    % result: Calibrated scores
    \begin{aligned}
    g_k &= \max_j s_j - s_k \\
    s'_k &= b_k - a\, g_k - c \ln(1 + g_k)
    \end{aligned}
    $$

    With $a = 1$, $c = 0$ and $b = 0$, the posteriors do not change.

    Derivation:
        1. Adding the same number to every score changes no posterior. So only the gaps matter.
        2. Suppose that the model counts each piece of evidence $m$ times, as naive Bayes does when
           a feature is repeated. Every gap is then $m$ times too wide, and $a = 1/m$ corrects it.
        3. Suppose that extreme values are more common than a Gaussian allows. At a distance $r$
           from the mean, the Gaussian's log density falls in proportion to $r^2$. A density with
           **heavy tails** gives extreme values more probability. Its logarithm falls much more
           slowly, like $\ln(1 + r^2)$. A wide gap should then count only by its logarithm, which
           gives the term in $c$.
        4. Suppose that the model favours one class everywhere. This has the same effect as a wrong
           prior. A prior adds a constant to the log score, so the constant $b_k$ corrects it.

    Args:
        scores: $s_k$, of shape (K, n).
        calibration: $a$, $c$ and $b_k$.
    """
    a, c, b = calibration
    gaps = scores.max(axis=0) - scores  # step 1
    calibrated: Floats = b[:, None] - a * gaps - c * np.log(1 + gaps)  # steps 4, 2 and 3
    return calibrated


def calibration_slopes(
    inputs: Floats, posteriors: Floats, weights: Floats
) -> tuple[Floats, Floats, Floats]:
    r"""The held-out log loss is convex in the numbers of the calibration.

    Write the calibrated score as $b_k + \sum_j \theta_j u_{jk}$. Its inputs are
    $u_{1k} = -g_k$ and $u_{2k} = -\ln(1 + g_k)$, with the weights $\theta = (a, c)$. For a row
    with the one-hot label $y$ and the calibrated posteriors $p$, the log loss $L$ has

    $$
    % result: Slopes of the calibrated log loss
    \begin{gathered}
    \frac{\partial L}{\partial b_k} = p_k - y_k, \quad \bar u_j = \sum_k p_k u_{jk} \\
    \frac{\partial L}{\partial \theta_j} = \sum_k (p_k - y_k)\, u_{jk} \\
    \frac{\partial^2 L}{\partial \theta_i\, \partial \theta_j}
    = \\ \sum_k p_k\, (u_{ik} - \bar u_i)(u_{jk} - \bar u_j)
    \end{gathered}
    $$

    Derivation:
        1. The loss is $\ln \sum_k e^{s'_k} - \sum_k y_k s'_k$. Its slope in $s'_k$ is
           $p_k - y_k$.
        2. The score $s'_k$ has slope 1 in $b_k$ and slope $u_{jk}$ in $\theta_j$. The chain rule
           gives the gradient. Its terms in $y$ never change, so they are added up only once, by
           the caller.
        3. The slope of $p_k$ in $\theta_i$ is $p_k (u_{ik} - \bar u_i)$. Summed over $k$, that is
           also the curvature between $\theta_i$ and each $b_k$.
        4. Differentiate step 2 again. The curvature is the covariance of the inputs under $p$,
           so it is never negative. The loss is therefore convex, and Newton's method finds its
           least value.

    Args:
        inputs: $u_{jk}$ for each row, of shape (J, K, n).
        posteriors: $p_k$, of shape (K, n).
        weights: How many times each row counts, of shape (n,).

    Returns:
        Sums over the rows: the terms in $p$ of the gradient, in $\theta$ and then $b$; the
        curvature in $\theta$, of shape (J, J); and that between $\theta$ and $b$, of shape (J, K).
    """
    J, means = len(inputs), np.einsum("jkn,kn->jn", inputs, posteriors)
    expected = np.concatenate([means @ weights, posteriors @ weights])  # steps 1 and 2
    centred = inputs - means[:, None]
    changes = centred * (posteriors * weights)  # step 3
    curvature = np.vecdot(changes.reshape(J, 1, -1), centred.reshape(J, -1))  # step 4
    return expected, curvature, changes.sum(axis=2)


def gain_by_chance(parameters: float) -> float:
    r"""Fitting to noise exceeds this gain in log likelihood about once in 100 times.

    $$
    % result: Gain by chance
    G_{99\%} \approx \frac f2 \Big( 1 - \frac{2}{9f} + 2.33 \sqrt{\frac{2}{9f}} \Big)^3
    $$

    A calibration is used only if it gains more than this. So a model that is right is left alone.

    Derivation:
        1. Suppose that the model's posteriors are true. Fitting $f$ more parameters still raises
           the log likelihood, by some $G$. We quote Wilks' theorem: $2G$ is distributed as
           $\chi^2_f$, a sum of $f$ squared $N(0, 1)$ variables.
        2. We also quote Wilson and Hilferty: the cube root of $\chi^2_f / f$ is close to Gaussian,
           with variance $v = 2/(9f)$ and mean $1 - v$.
        3. A Gaussian exceeds its mean by 2.33 standard deviations once in 100 times. Cube that
           point, and multiply by $f/2$.

    Args:
        parameters: $f$.
    """
    v = 2 / (9 * parameters)  # step 2
    return parameters / 2 * (1 - v + 2.33 * math.sqrt(v)) ** 3  # steps 3 and 1


def fit_calibration(
    scores: Floats, log_priors: Floats, truth: Indices, weights: Floats, enough: float = 1.0
) -> Calibration | None:
    """Fit held-out scores of shape (K, n), to which `log_priors` are yet to be added.

    Returns None unless the rows show a clear gain, or a gain of the share `enough` of the log loss.
    """
    best = scores.max(axis=0, initial=-np.inf)
    usable = np.isfinite(scores[truth, np.arange(len(truth))] - best)
    if not usable.all():
        scores, best = scores[:, usable], best[usable]
        truth, weights = truth[usable], weights[usable]
    if weights.sum() < FEWEST_ROWS:
        return None
    inputs, offsets = np.empty((2, *scores.shape)), log_priors[:, None]
    below = np.subtract(scores, best, out=inputs[0])  # minus the gaps
    if (least := below.min()) == -np.inf:
        offsets = np.where(scores > -np.inf, offsets, -np.inf)
        below[scores == -np.inf] = 0.0
    if least < -WIDEST_GAP:
        np.maximum(below, -WIDEST_GAP, out=below)
    np.log(np.subtract(1, below, out=inputs[1]), out=inputs[1])
    inputs[1] *= -1
    joint, own = below + offsets, (truth, np.arange(len(truth)))
    before = joint[own] @ weights
    before -= _normalise(joint) @ weights
    # The true class's gap is as wide as the model expects if a = 1, and wider if it is too sure.
    expected, seen = np.einsum("kn,kn->n", joint, below) @ weights, below[own] @ weights
    usual = below.mean(axis=0) @ weights / weights.sum()
    trust = min(expected / (seen + usual - NO_EVIDENCE), 1.0)
    fit = fit_softmax(inputs, offsets, truth, weights, start=[trust**2, 1 - trust**2])
    if not fit.log_likelihood - before > min(gain_by_chance(fit.parameters), -before * enough):
        return None
    return Calibration(float(fit.slopes[0]), float(fit.slopes[1]), fit.biases)


class Softmax(NamedTuple):
    """Fitted input weights and biases, what they achieve, and how many of them the rows decided."""

    slopes: Floats
    biases: Floats
    log_likelihood: float
    parameters: float


def fit_softmax(
    inputs: Floats, offsets: Floats, truth: Indices, weights: Floats, start: Floats | list[float]
) -> Softmax:
    """Minimise the log loss of `offsets + biases + slopes @ inputs`, with no slope below 0.

    One row's worth of each label is moved to the other classes. So even if every held-out row is
    right, n of them make the result about n / (n + 1) sure on average, and not certain.
    """
    (J, K, n), moved = inputs.shape, 1 / (weights.sum() + 2)
    offsets, own = np.broadcast_to(offsets, (K, n)), (truth, np.arange(n))
    # The terms in y, for the true labels and then for the moved ones.
    seen = np.concatenate([inputs[:, *own] @ weights, np.bincount(truth, weights, K)])
    shared = (offsets > -np.inf).astype(np.float64)
    shared *= weights / shared.sum(axis=0)
    spread = np.concatenate([inputs.reshape(J, -1) @ shared.ravel(), shared.sum(axis=1)])
    targets = (1 - moved) * seen + moved * spread
    precisions = np.repeat([SLOPE_PRECISION, BIAS_PRECISION], [J, K])
    theta = np.concatenate([np.maximum(start, LEAST_SLOPE), np.zeros(K)])
    sums = _sums(theta, inputs, offsets, weights)
    for left in reversed(range(100)):
        log_totals, expected, *curvatures = sums
        gradient = expected - targets + precisions * theta
        step, information = _newton_step(theta, gradient, *curvatures)
        while left and -gradient @ step > 2 * SETTLED:
            sums = _sums(theta + step, inputs, offsets, weights)
            # The change in the loss keeps its digits beside a vast gap, where the loss does not.
            if sums[0] - log_totals + (precisions * (theta + step / 2) - targets) @ step < 0:
                break
            step /= 2
        else:
            break
        theta = theta + step
    # The last step is small, so the quadratic tells what it gains.
    likelihood = offsets[own] @ weights + seen @ theta - log_totals
    likelihood += (seen - expected + gradient / 2) @ step
    theta += step
    decided = (information / (information + BIAS_PRECISION)).sum() * (K - 1) / K
    return Softmax(np.maximum(theta[:J], LEAST_SLOPE), theta[J:], float(likelihood), J + decided)


def _normalise(scores: Floats) -> Floats:
    """Overwrite scores with their softmax, and return their `log_sum_exp`. One exp serves both."""
    top = scores.max(axis=0)
    scores -= top
    totals = np.exp(scores, out=scores).sum(axis=0)
    scores *= 1 / totals
    log_totals: Floats = top + np.log(totals)
    return log_totals


def _sums(theta: Floats, inputs: Floats, offsets: Floats, weights: Floats) -> list[Floats]:
    """Add up the rows' `log_sum_exp`, their `calibration_slopes`, and the curvature in b."""
    J, K, n = inputs.shape
    sums: list[Floats] = []
    for block in row_blocks(n, J * K, least=64):
        u, w = inputs[:, :, block], weights[block]
        p = np.einsum("j,jkn->kn", theta[:J], u)
        p += theta[J:, None]
        p += offsets[:, block]
        log_totals = _normalise(p) @ w
        # No two of very many classes share much, and the diagonal keeps the work linear in them.
        pairs = (p * w) @ p.T if K <= FEW_CLASSES else p**2 @ w
        found = [log_totals, *calibration_slopes(u, p, w), pairs]
        sums = list(map(np.add, sums, found)) if sums else found
    totals, pairs = sums[1][J:], sums.pop()
    return [*sums, (np.diag(totals) if pairs.ndim == 2 else totals) - pairs]


def _newton_step(
    theta: Floats, gradient: Floats, curvature: Floats, cross: Floats, among: Floats
) -> tuple[Floats, Floats]:
    """Go to the bottom of the local quadratic, with any slope that would pass 0 stopped there.

    `among` is the curvature in the biases, or its diagonal. That diagonal is returned too.
    """
    (J, K), right = cross.shape, np.concatenate([cross, gradient[None, len(cross) :]]).T
    if among.ndim == 2:
        solved, among = np.linalg.solve(among + BIAS_PRECISION * np.eye(K), right), among.diagonal()
    else:
        solved = right / (among + BIAS_PRECISION)[:, None]
    # With the biases eliminated, a small problem in the slopes is left.
    H = curvature + SLOPE_PRECISION * np.eye(J) - cross @ solved[:, :J]
    g = gradient[:J] - cross @ solved[:, J]
    step = _bounded_minimum(H, g, LEAST_SLOPE - theta[:J])
    return np.concatenate([step, -solved[:, J] - solved[:, :J] @ step]), among


def _bounded_minimum(H: Floats, g: Floats, least: Floats) -> Floats:
    """Minimise gᵀx + ½xᵀHx over x ≥ least, by moving one bound at a time in or out of force."""
    sd = np.sqrt(np.maximum(H.diagonal(), SLOPE_PRECISION))
    H, g, least = H / sd / sd[:, None] + 1e-12 * np.eye(len(g)), g / sd, least * sd
    free, identity = (least < 0) | (g < 0), np.eye(len(g))
    for _ in range(10 * len(g)):
        x = np.linalg.solve(np.where(free[:, None], H, identity), np.where(free, -g, least))
        wrong = np.where(free, x < least, g + H @ x < 0)
        if not wrong.any():
            break
        free[wrong.argmax()] ^= True
    result: Floats = np.where(free, np.maximum(x, least), least) / sd
    return result
