r"""One loss table gives one rule and one cost. But the costs are often in dispute: one doctor would
operate at a risk of 5%, and another at 20%. A curve judges the probabilities at every threshold.

The curves here are counted on labelled rows, and need no densities. One class is called
**positive**, and a rule raises an **alarm** where that class's probability reaches a threshold.
"""

from typing import NamedTuple

import numpy as np

from bayesdoc._core.types import Array, Floats, Mask
from bayesdoc.evaluation.confidence import mean_interval, row_size


class Roc(NamedTuple):
    """The ROC curve of labelled rows, from (0, 0) to (1, 1).

    Attributes:
        threshold: Infinity, and then each distinct probability, from the highest down.
        false_alarm: The share of the negatives that reach each threshold.
        detection: The share of the positives that reach it.
        area: The area under the curve.
    """

    threshold: Floats
    false_alarm: Floats
    detection: Floats
    area: float


class PrecisionRecall(NamedTuple):
    """The precision and the recall at each threshold.

    Attributes:
        threshold: Each distinct probability, from the highest down.
        precision: The share of the alarms that are right.
        recall: The share of the positives that raise an alarm.
        average_precision: The mean of the precision at each positive row's own probability.
    """

    threshold: Floats
    precision: Floats
    recall: Floats
    average_precision: float


class DecisionCurve(NamedTuple):
    """The net benefit at each threshold. That of raising no alarm is 0.

    Attributes:
        threshold: The probability from which a row is treated as positive.
        net_benefit: The net benefit of following the probabilities.
        treat_all: The net benefit of treating every row as positive.
    """

    threshold: Floats
    net_benefit: Floats
    treat_all: Floats


class Rejections(NamedTuple):
    """The error of the likeliest class as the least sure rows are rejected, as shares of all rows.

    Attributes:
        threshold: A row is accepted if its largest probability reaches this. It rises to infinity.
        reject_rate: The share rejected.
        error: The share accepted and wrong.
        promised: What that share would be if the probabilities were true.
    """

    threshold: Floats
    reject_rate: Floats
    error: Floats
    promised: Floats


class Reliability(NamedTuple):
    """Stated probabilities beside what happened, for each bin that holds a row.

    Attributes:
        stated: The mean probability in the bin.
        observed: The share of its rows that came true.
        low: The lower end of an interval for that share.
        high: The upper end.
        rows: The number of rows in the bin, or their weight.
    """

    stated: Floats
    observed: Floats
    low: Floats
    high: Floats
    rows: Floats


class Threshold(NamedTuple):
    """A rule that raises an alarm where the positive class's probability is above `value`.

    Attributes:
        value: The threshold. A probability that equals it raises no alarm.
        false_alarm: The share of the negative rows that are above it, or NaN if there are none.
        detection: The share of the positive rows that are above it, or NaN if there are none.
    """

    value: float
    false_alarm: float
    detection: float


def alarm_counts(scores: Floats, positive: Mask, weights: Floats) -> tuple[Floats, Floats, Floats]:
    r"""Count the right and the false alarms at every threshold, with one sort.

    $$
    % definition: True and false positives
    \begin{gathered}
    \text{TP}(t) = \sum_{i \text{ positive}} \mathbf 1[p_i \ge t] \\
    \text{FP}(t) = \sum_{i \text{ negative}} \mathbf 1[p_i \ge t]
    \end{gathered}
    $$

    TP as a share of the positives is the **detection rate**, or **recall**. FP as a share of the
    negatives is the **false alarm rate**. TP as a share of all the alarms is the **precision**.

    Derivation:
        1. Lowering the threshold adds rows in the order of their probabilities. Sort them so.
        2. The counts are then running sums.
        3. No threshold separates rows that tie, so read the sums only at the last row of each tie.

    Args:
        scores: $p_i$, of shape (n,).
        positive: Whether each row is positive, of shape (n,).
        weights: How many times each row counts, of shape (n,).

    Returns:
        The thresholds, falling from infinity, with TP and FP at each.
    """
    # Step 1. A row of no weight stands for the threshold that none reach.
    p, y, w = _highest_first(scores, positive, weights)
    # Step 2.
    TP, FP = (w * y).cumsum(), (w * ~y).cumsum()
    # Step 3.
    last = np.append(p[1:] != p[:-1], True)
    return p[last], TP[last], FP[last]


def _highest_first(scores: Floats, positive: Mask, weights: Floats) -> tuple[Floats, Array, Floats]:
    """Sort the rows, after putting in front of them one of no weight and an infinite score."""
    unequal = weights.min() < weights.max()
    scores, positive = np.append(np.inf, scores), np.append(False, positive)
    weights = np.append(0.0, weights)
    if unequal:
        order = np.argsort(-scores)
        return scores[order], positive[order], weights[order]
    # Probabilities sort as their bits do, and need no sign bit, which leaves room for the class.
    # A plain sort is then enough, and the counts take under half the time.
    keys = scores.view(np.uint64)
    keys <<= 1
    keys |= positive
    keys.sort()
    positive = (keys.astype(np.uint8) & 1).view(bool)
    keys >>= 1
    return scores[::-1], positive[::-1], weights


def net_benefit(TP: Floats | float, FP: Floats | float, n: float, t: Floats) -> Floats:
    r"""The net benefit is what a threshold saves, in true positives for each row.

    $$
    % result: Net benefit
    \text{NB}(t) = \frac{\text{TP}(t)}{n} - \frac{\text{FP}(t)}{n} \cdot \frac{t}{1 - t}
    $$

    Its graph is the **decision curve** of [Vickers and Elkin (2006)][vickers-2006]. A model is of
    use at the thresholds where it beats both constant actions: treating nobody, whose net benefit
    is 0, and treating everybody.

    Derivation:
        1. Let a miss cost 1 and a false alarm $c$. At the probability $p$, an alarm has the risk
           $c\,(1 - p)$ and silence has the risk $p$.
        2. Whoever chooses the threshold $t$ finds these equal at $p = t$. So $c = t / (1 - t)$.
        3. Against silence on every row, each right alarm saves 1 and each false alarm costs $c$.
           Add these up, and divide by the $n$ rows.

    Args:
        TP: The number of right alarms at each threshold.
        FP: The number of false alarms.
        n: The number of rows.
        t: The thresholds, below 1.
    """
    c = t / (1 - t)  # steps 1 and 2
    return (TP - c * FP) / n  # step 3


def reliability_bins(
    stated: Floats, came_true: Mask, weights: Floats, sampled: bool, bins: int, level: float
) -> Reliability:
    """Group rows into bins of equal width, and bound the share that came true in each."""
    # Scores that pile up near 0, as a rare class's do, get bins that end at the highest of them.
    where = np.minimum(stated / (stated.max() or 1.0) * bins, bins - 1).astype(np.intp)

    def sums(values: Array) -> Array:
        return np.bincount(where, values, bins)

    counts, hits = sums(weights), sums(weights * came_true)
    used, ends = np.flatnonzero(counts), []
    for b in used:
        unit = 1.0
        if sampled:
            unit = row_size(weights[where == b], came_true[where == b] - hits[b] / counts[b])
        tally = np.array([max(counts[b] - hits[b], 0), hits[b]]) / unit
        ends.append(
            mean_interval(np.arange(2.0)[tally > 0], tally[tally > 0], False, (0, 1), level)
        )
    low, high = np.array(ends, np.float64).T
    means = sums(weights * stated)[used] / counts[used]
    return Reliability(means, hits[used] / counts[used], low, high, counts[used])
