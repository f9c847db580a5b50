r"""A rule sorts 500 fish and lets no spoiled one through. Each that it let through would cost 100.
How much can it be costing us?

The usual interval is the mean loss, plus or minus two standard errors. Here both are 0, and yet a
rule that missed one fish in 500 would pass this test more than a third of the time. The sample's
spread says nothing of a mistake that did not occur. The loss table does, because it says how bad a
mistake can be. The intervals in this chapter use that knowledge.
"""

import math

import numpy as np

from bayesdoc._core.special import log_beta_tail, normal_reach
from bayesdoc._core.types import Floats
from bayesdoc.estimation.likelihood import Interval

GRID = 4096  # the steps to which many different losses are spread


def upper_mean(losses: Floats, counts: Floats, worst: float, z: float) -> float:
    r"""A largest possible loss $L_\text{max}$ gives an upper confidence limit for the mean loss.

    Add one imagined row with the loss $L_\text{max}$ to the $n$ real ones. Give the rows random
    shares $D_i$, with every way of sharing equally likely. The limit $U$ at confidence
    $1 - \delta$ is a quantile of their weighted mean:

    $$
    % result: Upper limit for a mean loss
    \begin{gathered}
    P\Big( \sum_{i=1}^{n} D_i L_i + D_{n+1} L_\text{max} \le U \Big) \\
    = 1 - \delta
    \end{gathered}
    $$

    For the 0-1 loss this is the limit of [Clopper and Pearson (1934)][clopper-1934]. For other
    losses it is Gaffke's limit, whose coverage we check by simulation. The approximation in step 4
    is least accurate when mistakes are few: with none at all, it makes the limit 0.5% too high.

    Derivation:
        1. Sort the losses. They cut the true distribution into $n + 1$ pieces. For a continuous
           distribution of any shape, the probabilities of the pieces are distributed as the $D_i$.
        2. No loss in a piece exceeds the piece's upper end, which is $L_i$, or $L_\text{max}$
           for the last. So the true mean is at most a weighted mean of this form. That suggests
           the limit. It is not a proof, because the pieces depend on the losses.
        3. The $D_i$ are independent exponential variables $G_i$, divided by their sum. So the event
           in the formula is $S = \sum_i G_i (L_i - U) \le 0$. The logarithm of the mean of
           $e^{tS}$ is $\kappa(t) = -\sum_i \ln [1 - t (L_i - U)]$.
        4. We quote the **saddlepoint approximation**. At the $t$ where $\kappa'(t) = 0$, let
           $w = \sqrt{-2\kappa}$ and $u = t \sqrt{\kappa''}$. The event's probability is then close
           to that of a standard normal variable lying below $w + \ln(u / w) / w$.
        5. Measure each loss by its distance $d_i$ below $L_\text{max}$, and $U$ by its distance
           $m$. For any $s > 0$, the mean of the $d_i$ with weights $1 / (1 + s d_i)$ is an $m$
           whose saddlepoint is $t = s / (1 + s m)$. So one search over $s$ finds the limit.
        6. With $v_i = s (d_i - m) / (1 + s d_i)$, step 5 makes $\sum_i v_i = 0$. Substituting gives
           $u^2 = \sum_i v_i^2$ and $w^2 = -2 \sum_i [\ln(1 - v_i) + v_i]$.

    Args:
        losses: The values of $L_i$, of shape (m,). At least one is below `worst`.
        counts: How many rows have each value, of shape (m,).
        worst: $L_\text{max}$.
        z: The point that a standard normal variable exceeds with probability $\delta$.
    """
    # Steps 1 and 2: add the imagined row.
    span = worst - losses.min()
    d = np.append((worst - losses) / span, 0)
    counts = np.append(counts, 1)
    # Step 5: bisect ln s.
    low, high = -30.0, 25.0
    for _ in range(36):
        s = math.exp(middle := (low + high) / 2)
        tilts = 1 / (1 + s * d)
        m = (counts * tilts) @ d / (counts @ tilts)
        # Step 6.
        v = s * (d - m) * tilts
        u = math.sqrt(counts @ v**2)
        w = math.sqrt(abs(2 * counts @ (np.log1p(-v) + v)))
        # Step 4, which would be 0/0 at the mean.
        if w > 0.1 and w + math.log(u / w) / w > z:
            high = middle
        else:
            low = middle
    return float(worst - span * m)


def allowed_alarms(n: int, limit: float, level: float) -> int:
    r"""The binomial distribution tells how many of $n$ negative rows may lie above a threshold.

    Put the threshold at the $(k + 1)$th highest score among the negatives, and raise an alarm above
    it. Its false alarm rate $F$ on new rows exceeds a limit $\alpha$ with a probability of at most

    $$
    % result: Chance that a threshold breaks its limit
    \begin{aligned}
    &P(F > \alpha) \\
    &\quad \le \sum_{j=0}^{k} \binom nj \alpha^j (1 - \alpha)^{n - j}
    \end{aligned}
    $$

    With $k = 0$ this is $(1 - \alpha)^n$. So a limit of 5%, at 95% confidence, needs 59 negatives.

    Derivation:
        1. Let $c$ be the lowest threshold that keeps the limit. A negative scores $c$ or more with
           a probability of at least $\alpha$, and exactly $\alpha$ if scores never tie.
        2. Our threshold breaks the limit only if it lies below $c$. That happens only if at most
           $k$ of the negatives score $c$ or more.
        3. Their number is binomial, which gives the sum. It equals the chance that a
           $\text{Beta}(n - k, k + 1)$ variable is below $1 - \alpha$.
        4. The sum grows with $k$, and so do the detections. Take the largest $k$ whose sum is at
           most 1 minus the confidence level. The result is $-1$ if the rows are too few for any
           $k$.

    Args:
        n: $n$.
        limit: $\alpha$, between 0 and 1.
        level: The confidence.
    """
    log_odds = np.array([math.log1p(-limit) - math.log(limit)])

    def keeps(k: int) -> bool:  # step 3
        return k < n and log_beta_tail(n - k, k + 1, log_odds)[0] <= math.log1p(-level)

    # Step 4. The normal approximation to the binomial is within a few rows of the answer.
    k = max(int(n * limit - normal_reach(1 - level) * math.sqrt(n * limit * (1 - limit))), 0)
    while keeps(k):
        k += 1
    while k >= 0 and not keeps(k):
        k -= 1
    return k


def row_size(weights: Floats, deviations: Floats) -> float:
    r"""A weighted row is still one observation, so the intervals rescale the weights.

    A **sampling weight** $w_i$ says how much of the population a row stands for. The row is still
    one observation. Intervals treat it as $w_i / c$ rows, where

    $$
    % result: Sampling weight of one row
    c = \frac{\sum_i w_i^2\, e_i^2}{\sum_i w_i\, e_i^2}
    $$

    Derivation:
        1. Let $e_i$ be a row's loss minus the mean. The weighted mean has a variance of about
           $\sum_i w_i^2 e_i^2 / W^2$, where $W = \sum_i w_i$.
        2. If each row were $w_i / c$ separate rows, it would be $c \sum_i w_i e_i^2 / W^2$. Equate
           the two.
        3. A heavy row may have a loss that the sample did not show. So $c$ is kept at or above its
           value for equal $e_i$, which is Kish's $\sum_i w_i^2 / W$.

    Args:
        weights: $w_i$, of shape (n,).
        deviations: $e_i$, of shape (n,), in any unit.
    """
    spread = weights * deviations**2  # steps 1 and 2
    matched = weights @ (spread / spread.sum()) if spread.any() else 0.0
    return float(max(matched, weights @ (weights / weights.sum())))  # step 3


def mean_interval(
    losses: Floats, weights: Floats, sampled: bool, bounds: tuple[float, float], level: float
) -> Interval:
    """Bound a mean from both sides. The weights count rows, unless they are `sampled`."""
    (least, most), low, high = bounds, float(losses.min()), float(losses.max())
    if not math.isfinite(high - low):  # an infinite loss was seen, so the mean is infinite
        return Interval(low if low == -math.inf else high, high if high == math.inf else low)
    places = (losses - low) / ((high - low) or 1.0)
    if sampled:
        weights = weights / row_size(weights, places - weights @ places / weights.sum())
    if len(losses) > GRID:
        # Share each row between its two nearest steps. That keeps the mean, and can only widen.
        steps = (places := places * GRID).astype(np.intp)
        above = weights * (places - steps)
        tally = np.bincount(steps, weights - above, GRID + 2)
        tally += np.bincount(steps + 1, above, GRID + 2)
        losses = np.minimum(low + (high - low) * (np.flatnonzero(tally) / GRID), high)
        weights = tally[tally != 0].astype(np.float64)
    z = normal_reach((1 - level) / 2)

    def upper(values: Floats, worst: float) -> float:
        return upper_mean(values, weights, worst, z) if values.min() < worst < math.inf else worst

    return Interval(0.0 - upper(-losses, -least), upper(losses, most))
