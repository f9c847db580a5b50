r"""A sorter calls a fish "sea bass" when its lightness is above a cut. What do we gain and lose by
moving the cut?

Call the class that we want to find **positive**, $\omega_+$, and the other class **negative**,
$\omega_-$. The answer "positive" is a **detection** if it is right, and a **false alarm** if it is
wrong. A positive example that is not detected is a **miss**.

The **detection rate** $D$ is the share of the positives that are called positive. The **false
alarm rate** $F$ is the share of the negatives that are called positive. Lowering the cut
raises both. The plot of $D$ against $F$ is the **receiver operating characteristic**, or
**ROC curve** (<span lang="zh">受试者工作特征曲线</span>).
"""

from dataclasses import dataclass, replace

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_floats, check_seed, distinct, log
from bayesdoc._core.inputs.labels import label_at, listing, position, to_list
from bayesdoc._core.limits import MOST_REJECT_COSTS, MOST_SORTED_SAMPLES
from bayesdoc._core.progress import track
from bayesdoc._core.types import EPS, Floats, Label, Numbers, Seed
from bayesdoc.decision.calibration import Calibration
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.classifier import BayesClassifier, Problem, require_problem
from bayesdoc.discriminants.regions.thresholds import thresholds, uncalibrated
from bayesdoc.error_rates.bayes_error import tally
from bayesdoc.error_rates.methods.contour import gaussian_pair, tails_at
from bayesdoc.error_rates.methods.integral import Integral
from bayesdoc.error_rates.methods.intervals import (
    between_cuts,
    by_intervals,
    line_sweep,
)
from bayesdoc.error_rates.methods.sampling import bernstein, draws, outcomes, read_samples
from bayesdoc.error_rates.rate import Rate, Result


def two_classes(given: Problem, positive: Label, purpose: str) -> tuple[BayesClassifier, int]:
    """Return the problem, and the position of its positive class, by default the second."""
    problem = require_problem(given)
    if len(problem.classes) != 2:
        raise ValueError(
            f"{purpose} needs two classes, and problem has {listing(problem.classes)}. "
            "Build a BayesClassifier from the two that you want to compare."
        )
    return problem, 1 if positive is None else position(problem.classes, positive, "class")


class LogRatio:
    """The distribution of h = ln p(x | positive) - ln p(x | negative), by the best method."""

    def __init__(
        self, problem: BayesClassifier, positive: int, samples: int | None, rng: Seed
    ) -> None:
        densities = problem.class_densities[:: 1 if positive else -1]
        even = BayesClassifier(dict(enumerate(densities)))
        self.n = read_samples(samples, 2, MOST_SORTED_SAMPLES)
        check_seed(rng)
        self.pair = gaussian_pair(*densities)
        self.rounding = 0.0 if self.pair is None else self.pair.rounding(even)
        # Between classes so alike, rounding moves a cut, and only the contour allows for that.
        alike = self.pair is not None and 0 < self.pair.own[0].spread < 1e-3
        self.sweep = (
            line_sweep(Integral(even), even) if even.n_features <= 1 and not alike else None
        )
        self.method, self.atoms = "intervals" if self.sweep else "contour", np.empty(0)
        if self.sweep is None and self.pair is None:
            blocks = outcomes(even)
            self.method = "monte carlo" if blocks is None else "enumeration"
            masses = np.concatenate([m for _, m in blocks or draws(even, self.n, rng)], axis=1)
            ratios = log(masses[1]) - log(masses[0])
            self.atoms, order = np.sort(ratios), ratios.argsort()
            masses = masses[:, order] / masses.sum(axis=1, keepdims=True)
            self.below = np.cumsum(np.pad(masses, ((0, 0), (1, 0))), axis=1).clip(0, 1)
            self.above = np.cumsum(np.pad(masses[:, ::-1], ((0, 0), (1, 0))), axis=1).clip(0, 1)

    def tails(self, cuts: Floats) -> Floats:
        """Return P(h ≤ cut), P(h > cut) and their uncertainty, of shape (3, 2, *cuts.shape)."""
        found = self._tails(cuts.ravel()) if cuts.size else ()
        return np.reshape(found, (3, 2, *cuts.shape))

    def _tails(self, cuts: Floats) -> tuple[Floats, Floats, Floats]:
        if self.sweep is not None:
            tables, slack = self.sweep(np.column_stack([0 * cuts, -cuts]))
            return tables[:, :, 0].T, tables[:, :, 1].T, slack.max(axis=2).T
        if self.pair is not None:
            found = np.stack([tails_at(h, cuts, self.rounding) for h in self.pair.own], axis=1)
            return found[0], found[1], found[2] + found[3]
        at = self.atoms.searchsorted(cuts, side="right")
        below, above = self.below[:, at], self.above[:, len(self.atoms) - at]
        smaller = np.minimum(below, above)
        if self.method == "enumeration":
            return below, above, EPS * (64 + len(self.atoms)) * smaller
        # Each term is a posterior over its share of 1/2, times a step less its mean.
        return below, above, bernstein(2 * smaller * (1 - smaller), 2.0, self.n)


def roc_areas(tau: Floats, F: Floats, D: Floats) -> tuple[Floats, Floats]:
    r"""The slope of an ROC curve is a likelihood ratio, and its area is a probability.

    Let $h(x) = \ln p(x \mid \omega_+) - \ln p(x \mid \omega_-)$ be the log likelihood ratio.
    Answer "positive" where $h(x)$ is above a threshold $\tau$. Each $\tau$ gives one point of
    the curve, with $D = P(h > \tau \mid \omega_+)$ and $F = P(h > \tau \mid \omega_-)$. For a
    random positive $x_+$ and a random negative $x_-$,

    $$
    % result: Slope and area of the ROC curve
    \begin{gathered}
    \frac{dD}{dF} = e^\tau \\
    \int_0^1 D\, dF = P\big( h(x_+) > h(x_-) \big)
    \end{gathered}
    $$

    Derivation:
        1. Lowering $\tau$ a little adds the points at which $h = \tau$. Each of them is
           $e^\tau$ times as likely under $\omega_+$ as under $\omega_-$. So
           $dD = e^\tau\, dF$.
        2. Lowering $\tau$ raises $F$ and lowers the slope. So the curve is concave: it bends
           downward.
        3. $dF$ is the probability that a negative has $h$ near $\tau$. $D$ is the probability
           that a positive has $h$ above $\tau$. The integral adds up their product over all
           $\tau$. If two values of $h$ can be equal, such a tie counts as one half.
        4. The code joins points of the curve by straight lines, and adds up the areas under
           them. A concave curve lies above each line, and below the tangents at its two ends.
           That triangle bounds the area that is left out.

    Args:
        tau: The thresholds, from the highest down.
        F: The false alarm rate at each.
        D: The detection rate at each.
    """
    slopes = np.exp(tau.clip(-300, 300))  # step 1
    # step 2: the slopes at the ends of each chord
    steep, gentle = slopes[:-1], slopes[1:]
    dF, dD = np.diff(F), np.diff(D)
    under_chords = (D[:-1] + dD / 2) * dF  # step 3
    excess, lack = (dD - gentle * dF).clip(0), (steep * dF - dD).clip(0)
    # step 4
    triangles = excess * lack / (2 * np.maximum(steep - gentle, 1e-300))
    return under_chords, np.minimum(triangles, abs(dF * dD) / 2)


@dataclass(frozen=True, eq=False, repr=False)
class RocCurve(Result):
    r"""Points on an ROC curve, in order from (0, 0) to (1, 1).

    Attributes:
        false_alarm: The chance of saying "positive" for a negative, of shape (n,).
        detection: The chance of saying "positive" for a positive.
        log_threshold: The threshold $\tau$ on the log likelihood ratio that gives each point.
        uncertainty: A bound on the error in any one of those chances.
        area: The area under the curve.
        positive: The label of the positive class.
        operating_point: The false alarm and detection rates of the problem's own rule, or None
            if none of its actions bears the positive class's name.
        estimated: As for a `Rate`.
    """

    false_alarm: Floats
    detection: Floats
    log_threshold: Floats
    uncertainty: float
    area: Rate
    positive: Label
    operating_point: tuple[float, float] | None


def roc_curve(
    problem: Problem, positive: Label = None, *, samples: int | None = None, rng: Seed = 0
) -> RocCurve:
    r"""Trace detections against false alarms, for every threshold on the likelihood ratio.

    The curve plots $D = P(h > \tau \mid \omega_+)$ against $F = P(h > \tau \mid \omega_-)$, where
    $h$ is the log likelihood ratio of the positive class to the negative. A calibration keeps the
    order of $h$, so it leaves the curve alone and moves the operating point along it.

    Computed by:
        `roc_areas`, which also shows where the curve needs more points. For two Gaussians, the
        whole area is one `contour_integral`.

    Args:
        problem: A `BayesClassifier` or fitted estimator with two classes.
        positive: The class to detect. None is the second.
        samples: As for `bayes_error`.
        rng: As for `bayes_error`.

    Examples:
        >>> import bayesdoc as bd
        >>> roc = bd.roc_curve(bd.datasets.fish(), positive="sea bass")
        >>> f"{roc.area:.6f}", [round(rate, 5) for rate in roc.operating_point]
        ('0.999989', [0.00135, 0.99865])
    """
    known, index = two_classes(problem, positive, "roc_curve")
    h = LogRatio(known, index, samples, rng)
    cuts, rates, uncertainty = _trace(h)
    if h.pair is not None and h.pair.own[0].spread:
        lead = h.pair.own[1].minus(h.pair.own[0])  # a positive's score minus a negative's
        _, area, slack, drift = tails_at(lead, 0.0, h.rounding).tolist()
        total = Rate(area, slack + drift + EPS, "contour", estimated=known.estimated)
    else:
        area, missed = np.sum(roc_areas(cuts, *rates), axis=1).tolist()
        slack = 2 * uncertainty + 8 * EPS + missed / 2
        total = Rate(area + missed / 2, slack, h.method, estimated=known.estimated)
    label, point = label_at(known.classes, index), _operating_point(known, index, h, rng)
    return RocCurve(
        rates[0], rates[1], cuts, uncertainty, total, label, point, estimated=known.estimated
    )


def rejection_rates(joint: Floats, c: Floats, believed: Floats | None = None) -> Floats:
    r"""The reject rate at every cost determines the error rate.

    Let a mistake cost 1 and a rejection $c$. Of all examples, a share $r(c)$ is rejected, and
    a share $E(c)$ is accepted and wrong. [Chow (1970)][chow-1970] showed that

    $$
    % result: Error from the reject rate
    E(c) = \int_0^c r(t)\, dt - c\, r(c)
    $$

    Derivation:
        1. Write $e(x) = 1 - \max_j P(\omega_j \mid x)$ for the probability that the best
           class is wrong. Then $e(x)\, p(x)$ is the sum of all the joint densities except the
           largest.
        2. The rule rejects where $e(x) > c$, so $r(c) = P(e > c)$.
        3. $E(c)$ is the integral of $e(x)\, p(x)$ over the accepted points. The expected risk
           counts mistakes and rejections, so it is $E(c) + c\, r(c)$.
        4. Now find the same risk in another way. The conditional risk is $\min(e, c)$. This
           is the length of the set of $t$ between 0 and $c$ for which $e > t$.
        5. For a random example, $t$ is in the set with probability $P(e > t) = r(t)$. So the mean
           length is $\int_0^c r(t)\, dt$. Set this equal to the risk in step 3.

        Differentiating gives $dE = -c\, dr$. So the last example to be rejected saves exactly
        what it costs to reject. The result holds only for a rule that uses the true
        posteriors.

    Args:
        joint: $P(\omega_j)\, p(x \mid \omega_j)$ for each outcome or draw, of shape (K, points).
        c: The costs.
        believed: The posteriors by which the rule decides, if they are not those of `joint`.
    """
    believed = joint if believed is None else believed
    # step 1
    others = np.arange(len(joint))[:, None] != believed.argmax(axis=0)
    lost, feared = (joint * others).sum(axis=0), (believed * others).sum(axis=0)
    # step 2, where a tie is accepted
    rejected = feared > c[:, None] * believed.sum(axis=0) * (1 + 64 * EPS)
    # r(c), and step 3's E(c)
    return np.array([rejected @ joint.sum(axis=0), ~rejected @ lost])


def rejection_band(
    h: LogRatio, priors: Floats, c: Floats, calibration: Calibration | None = None
) -> tuple[Floats, Floats, float]:
    r"""Return the same two shares for two classes, from the tails of the log likelihood ratio.

    Derivation:
        1. The posterior log odds are $h - \tau$, where $\tau = \ln [P(\omega_1) / P(\omega_2)]$.
        2. Both posteriors exceed $c$ where $\lvert h - \tau \rvert < \ln [(1 - c) / c]$. That band
           is rejected. From $c = 1/2$ upward it is empty. A calibration moves its two ends.
        3. The first class is mistaken above the band, and the second class below it.

    Returns:
        $r(c)$, $E(c)$, and a bound on the error in either.
    """
    # step 1
    tau = np.log(priors[0]) - np.log(priors[1])
    # step 2
    radius = log(1 - c.clip(max=0.5)) - log(c.clip(max=0.5))
    # a tie is accepted
    radius -= 64 * EPS * (1 + radius + abs(tau))
    below, above, slack = h.tails(uncalibrated(tau + np.array([-radius, radius]), calibration))
    band = np.where(c < 0.5, (above[:, 0] - above[:, 1]).clip(0), 0.0)
    # step 3
    mistaken = [above[0, 1], np.where(c < 0.5, below[1, 0], below[1, 1])]
    return priors @ band, priors @ mistaken, 2 * float(slack.max())


@dataclass(frozen=True, eq=False, repr=False)
class ErrorRejectCurve(Result):
    """Error and reject rates, as shares of all examples.

    Attributes:
        cost: The cost of rejecting, where a mistake costs 1, of shape (n,).
        reject_rate: The share rejected at each cost.
        error: The share accepted and wrong.
        uncertainty: A bound on the error in any one of those shares.
        method: How they were found.
        estimated: As for a `Rate`.
    """

    cost: Floats
    reject_rate: Floats
    error: Floats
    uncertainty: float
    method: str


def error_reject_curve(
    problem: Problem, costs: Numbers | None = None, *, samples: int | None = None, rng: Seed = 0
) -> ErrorRejectCurve:
    r"""Trace the error against the share rejected, as the cost of rejecting rises.

    A mistake costs 1 and a rejection $c$. The rule rejects where the chance of a mistake,
    $e(x) = 1 - \max_j P(\omega_j \mid x)$, exceeds $c$. So it rejects a share $P(e > c)$.

    Computed by:
        `rejection_band` for two classes. For more, `tail_area` on one feature, or else
        `rejection_rates` on every outcome or on random draws.

    Args:
        problem: A `BayesClassifier` or fitted estimator. Its loss plays no part. If it is
            calibrated, the rule uses the calibrated posteriors, as its own `decide` does.
        costs: The costs $c$, each above 0. None runs from nearly 0 to $1 - 1/K$, where nothing
            is rejected.
        samples: As for `bayes_error`. More than two classes are sampled, unless they are
            discrete, or have one feature and number ten at most.
        rng: As for `bayes_error`.

    Examples:
        >>> import bayesdoc as bd
        >>> curve = bd.error_reject_curve(bd.datasets.fish(), costs=[0.01, 0.5])
        >>> curve.reject_rate.round(4), curve.error.round(5)
        (array([0.0127, 0.    ]), array([8.00e-05, 1.35e-03]))
        >>> coins = bd.BayesClassifier({p: bd.Bernoulli(p) for p in [0.1, 0.5, 0.9]})
        >>> bd.error_reject_curve(coins, costs=[0.3, 0.5]).reject_rate.round(4)
        array([1., 0.])
    """
    known = require_problem(problem)
    most = 1 - 1 / len(known.classes)
    if costs is None:
        costs = most * np.append(np.geomspace(1e-9, 0.02, 24)[:-1], np.linspace(0.02, 1, 40))
    c = np.atleast_1d(as_floats(costs, "costs"))
    if c.size > MOST_REJECT_COSTS:
        raise ValueError(
            f"costs can hold up to {MOST_REJECT_COSTS:,}: pass fewer, and interpolate."
        )
    if c.ndim != 1 or not len(c) or not (c > 0).all():
        raise ValueError(f"costs must be a list of numbers above 0; got {costs!r}.")
    n = read_samples(samples, len(known.classes))
    check_seed(rng)
    if len(known.classes) == 2 and known.priors.all() and _by_thresholds(known):
        h = LogRatio(known, 1, samples, rng)
        curve = ErrorRejectCurve(
            c, *rejection_band(h, known.priors, c, known.calibration), h.method
        )
    else:
        curve = _interval_rejection(known, c) or _point_rejection(known, c, n, rng)
    return replace(curve, estimated=known.estimated)


def _by_thresholds(problem: BayesClassifier) -> bool:
    """Tell whether cuts in h describe the rule. A calibration makes an exception of h = 0."""
    if problem.calibration is None:
        return True
    pair = gaussian_pair(*problem.class_densities)
    return pair is not None and pair.own[0].spread > 0


def _trace(h: LogRatio) -> tuple[Floats, Floats, float]:
    """Add thresholds until the curve lies close to its chords."""
    scales = 4.0 ** np.arange(-3, 5)
    cuts = np.concatenate([scales, [0.0], -scales, [1e3, -1e3]])
    atoms = distinct(h.atoms[np.isfinite(h.atoms)].round(9))
    if 0 < len(atoms) <= 512:
        cuts = np.append(atoms - 1e-9, atoms[-1] + 1e-9)
    found, uncertainty = np.array([[np.inf, -np.inf], [0, 1], [0, 1]]), 0.0
    for _ in range(40):
        _, above, slack = h.tails(cuts)
        found = np.concatenate([found, np.vstack([cuts, above])], axis=1)
        found, uncertainty = found[:, (-found[0]).argsort()], max(uncertainty, float(slack.max()))
        wide = roc_areas(*found)[1] > (1e-7 if h.method == "contour" else 1e-8)
        wide[[0, -1]] = False
        if not wide.any() or 0 < len(atoms) <= 512:
            break
        start, step = found[0, :-1][wide], np.diff(found[0])[wide]
        cuts = (start + step * np.array([[1 / 3], [2 / 3]])).ravel()
    rates = np.maximum.accumulate(found[1:], axis=1).clip(0, 1)
    return found[0], rates, uncertainty


def _operating_point(
    problem: BayesClassifier, index: int, h: LogRatio, rng: Seed
) -> tuple[float, float] | None:
    actions = to_list(problem.actions)
    if (label := label_at(problem.classes, index)) not in actions:
        return None
    # Where one class is impossible h is infinite, and no cut says what the rule does there.
    infinite = h.pair is None and (h.method == "enumeration" or np.isinf(problem.loss.costs).any())
    if infinite or not _by_thresholds(problem):
        taken = tally(Integral(problem), "auto", h.n, rng).table[:, actions.index(label)]
        return float(taken[1 - index]), float(taken[index])
    cuts, chosen = thresholds(problem.priors, problem.loss, problem.calibration)
    # A score that ties at a cut goes to the action that the rule prefers.
    if h.pair is None or not h.pair.own[0].spread:
        rank = problem.loss.tie_order().argsort()[chosen]
        cuts = cuts + np.where(rank[:-1] < rank[1:], 1, -1) * 64 * EPS * (1 + abs(cuts))
    if not index:
        cuts, chosen = -cuts[::-1], chosen[::-1]
    masses = between_cuts(h.tails(cuts))[0]
    false_alarm, detection = (masses @ (chosen == actions.index(label))).tolist()
    return false_alarm, detection


def _interval_rejection(problem: BayesClassifier, c: Floats) -> ErrorRejectCurve | None:
    n_classes, rates, uncertainty = len(problem.classes), [], 0.0
    if n_classes > 10:  # each cost needs its own regions, which would take minutes
        return None
    densities = dict(enumerate(problem.class_densities))
    numbered = BayesClassifier(densities, problem.priors, calibration=problem.calibration)
    for cost in track(c.clip(max=1).tolist()):
        loss = Loss.zero_one(numbered.classes).with_reject(cost)
        if (found := by_intervals(Integral(numbered.replace(loss=loss)))) is None:
            return None
        joint = problem.priors[:, None] * found.table
        rates.append((joint[:, -1].sum(), (joint[:, :-1] * (1 - np.eye(n_classes))).sum()))
        uncertainty = max(uncertainty, n_classes * found.worst())
    rejected, error = np.array(rates).T
    return ErrorRejectCurve(c, rejected, error, uncertainty, "intervals")


def _point_rejection(problem: BayesClassifier, c: Floats, n: int, rng: Seed) -> ErrorRejectCurve:
    blocks, rates, total = outcomes(problem), np.zeros((2, len(c))), 0.0
    for rows, masses in blocks or draws(problem, n, rng):
        joint, believed = problem.priors[:, None] * masses, None
        if problem.calibration is not None:
            believed = np.zeros_like(joint)
            real = np.flatnonzero(joint.any(axis=0))
            for block, scores in problem.score_blocks(rows[real]):
                believed[:, real[block]] = np.exp(scores)
        for some in row_blocks(len(c), joint.shape[1], least=64):
            rates[:, some] += rejection_rates(joint, c[some].clip(max=1), believed)
        total += joint.sum()
    if blocks is not None:
        return ErrorRejectCurve(c, rates[0], rates[1], 1e-12, "enumeration")
    uncertainty = float(bernstein(0.5, 2.0, n))
    return ErrorRejectCurve(c, rates[0] / total, rates[1] / total, uncertainty, "monte carlo")
