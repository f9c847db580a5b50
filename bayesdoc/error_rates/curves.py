r"""With the cut at length 7, 135 sea bass in 100,000 slip through as salmon. What would it cost to
stop nearly all of them?

Move the cut down to 6, and only 3 get through. The price is that 2.3% of the salmon are called sea
bass. Priors and losses pick one point in such a trade. A curve shows the whole of it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_floats, check_seed, distinct, log
from bayesdoc._core.inputs.labels import label_at, to_list
from bayesdoc._core.limits import MOST_REJECT_COSTS
from bayesdoc._core.types import EPS, Floats, Seed
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.classifier import BayesClassifier, require_problem
from bayesdoc.error_rates.bayes_error import tally
from bayesdoc.error_rates.methods.contour import split, thresholds
from bayesdoc.error_rates.methods.integral import Integral
from bayesdoc.error_rates.methods.intervals import by_intervals
from bayesdoc.error_rates.methods.log_ratio import LogRatio, two_classes
from bayesdoc.error_rates.methods.sampling import bernstein, draws, outcomes, read_samples
from bayesdoc.error_rates.rate import Rate


@dataclass(frozen=True, eq=False)
class RocCurve:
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
    """

    false_alarm: Floats
    detection: Floats
    log_threshold: Floats
    uncertainty: float
    area: Rate
    positive: Any
    operating_point: tuple[float, float] | None


def roc_curve(
    problem: Any, positive: Any = None, *, samples: int | None = None, rng: Seed = 0
) -> RocCurve:
    r"""Trace detections against false alarms, for every threshold on the likelihood ratio.

    Call the class to be found **positive**, $\omega_+$, and the other negative, $\omega_-$. Saying
    "positive" is a **detection** if it is right, and a **false alarm** if it is not.

    Say "positive" where $h(x) = \ln p(x \mid \omega_+) - \ln p(x \mid \omega_-)$ exceeds $\tau$.
    The **receiver operating characteristic** plots $D = P(h > \tau \mid \omega_+)$ against
    $F = P(h > \tau \mid \omega_-)$. Its slope is $e^\tau$, the threshold on the likelihood ratio
    itself. Its area is the chance that a random positive $x_+$ outscores a random negative $x_-$:

    $$
    % result: Slope and area of the ROC curve
    \frac{dD}{dF} = e^\tau, \qquad \int_0^1 D\, dF = P\big( h(x_+) > h(x_-) \big)
    $$

    Derivation:
        1. Lowering $\tau$ a little adds the points at which $h = \tau$. Each of them is $e^\tau$
           times as likely under $\omega_+$ as under $\omega_-$, so $dD = e^\tau\, dF$.
        2. Lowering $\tau$ raises $F$ and lowers that slope, so the curve is concave.
        3. $dF$ is the chance that a negative's score lies at $\tau$, and $D$ is the chance that a
           positive's lies above it. The integral adds this up over all $\tau$. Where scores can
           tie, the curve has a straight piece, and a tie counts half.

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
    width, rise = np.diff(rates)
    area, slack = float(width @ (rates[1, :-1] + rise / 2)), 2 * uncertainty + 8 * EPS
    if h.pair is not None and h.pair.own()[0].spread:
        lead = h.pair.own()[1].minus(h.pair.own()[0])
        _, area, slack, drift = split(lead, 0.0, h.pair.blur(known))
        total = Rate(area, slack + drift + EPS, "contour")
    else:
        gap = float(_gaps(cuts, rates).sum())
        total = Rate(area + gap / 2, slack + gap / 2, h.method)
    label, point = label_at(known.classes, index), _operating_point(known, index, h, rng)
    return RocCurve(rates[0], rates[1], cuts, uncertainty, total, label, point)


@dataclass(frozen=True, eq=False)
class ErrorRejectCurve:
    """Error and reject rates, as shares of all examples.

    Attributes:
        cost: The cost of rejecting, where a mistake costs 1, of shape (n,).
        reject_rate: The share rejected at each cost.
        error: The share accepted and wrong.
        uncertainty: A bound on the error in any one of those shares.
        method: How they were found.
    """

    cost: Floats
    reject_rate: Floats
    error: Floats
    uncertainty: float
    method: str


def error_reject_curve(
    problem: Any, costs: Any = None, *, samples: int | None = None, rng: Seed = 0
) -> ErrorRejectCurve:
    r"""Trace the error against the share rejected, as rejecting gets dearer.

    Let a mistake cost 1 and a rejection $c$. Of all examples, a share $r(c)$ is rejected, and a
    share $E(c)$ is accepted and wrong. The first function alone fixes the second:

    $$
    % result: Error from the reject rate
    E(c) = \int_0^c r(t)\, dt - c\, r(c)
    $$

    Derivation:
        1. Write $e(x) = 1 - \max_j P(\omega_j \mid x)$. The rule rejects where $e(x) > c$, so
           $r(c) = P(e > c)$.
        2. Its conditional risk is $\min(e, c)$, which is the length of the part of $(0, c)$ that
           lies below $e$. The mean of that length is $\int_0^c P(e > t)\, dt$.
        3. The same risk is $E(c) + c\, r(c)$. Equate the two.

        So $dE/dr = -c$: the last example rejected saves just what rejecting costs.

    Args:
        problem: A `BayesClassifier` or fitted estimator. Its loss plays no part.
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
    samples = samples if samples is None else read_samples(samples, len(known.classes))
    check_seed(rng)
    if len(known.classes) == 2 and known.priors.all():
        return _two_class_rejection(known, c, LogRatio(known, 1, samples, rng))
    return _interval_rejection(known, c) or _point_rejection(known, c, samples, rng)


def _trace(h: LogRatio) -> tuple[Floats, Floats, float]:
    """Add thresholds until the curve is within a hair of its chords."""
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
        wide = _gaps(found[0], found[1:]) > (1e-7 if h.method == "contour" else 1e-8)
        wide[[0, -1]] = False
        if not wide.any() or 0 < len(atoms) <= 512:
            break
        start, step = found[0, :-1][wide], np.diff(found[0])[wide]
        cuts = (start + step * np.array([[1 / 3], [2 / 3]])).ravel()
    rates = np.maximum.accumulate(found[1:], axis=1).clip(0, 1)
    return found[0], rates, uncertainty


def _gaps(cuts: Floats, rates: Floats) -> Floats:
    """Bound the area between each chord and the curve, by the tangents at its ends."""
    width, rise = np.diff(rates)
    steep, gentle = np.exp(cuts[:-1].clip(-300, 300)), np.exp(cuts[1:].clip(-300, 300))
    excess, lack = (rise - gentle * width).clip(0), (steep * width - rise).clip(0)
    triangles = excess * lack / (2 * np.maximum(steep - gentle, 1e-300))
    gaps: Floats = np.minimum(triangles, abs(width * rise) / 2)
    return gaps


def _operating_point(
    problem: BayesClassifier, index: int, h: LogRatio, rng: Seed
) -> tuple[float, float] | None:
    actions = to_list(problem.actions)
    if (label := label_at(problem.classes, index)) not in actions:
        return None
    if h.pair is None and (h.method == "enumeration" or np.isinf(problem.loss.costs).any()):
        # Where one class is impossible h is infinite, and no cut says what the rule does there.
        taken = tally(Integral(problem), "auto", h.n, rng).table[:, actions.index(label)]
        return float(taken[1 - index]), float(taken[index])
    cuts, chosen = thresholds(problem.priors, problem.loss)
    # A score that ties at a cut goes to the action that the rule prefers.
    if h.pair is None or not h.pair.own()[0].spread:
        rank = problem.loss.tie_order().argsort()[chosen]
        cuts = cuts + np.where(rank[:-1] < rank[1:], 1, -1) * 64 * EPS * (1 + abs(cuts))
    if not index:
        cuts, chosen = -cuts[::-1], chosen[::-1]
    above = h.tails(cuts)[1] if len(cuts) else np.empty((2, 0))
    masses = -np.diff(above, axis=1, prepend=1, append=0)
    false_alarm, detection = (masses @ (chosen == actions.index(label))).tolist()
    return false_alarm, detection


def _two_class_rejection(problem: BayesClassifier, c: Floats, h: LogRatio) -> ErrorRejectCurve:
    centre = problem.log_priors[0] - problem.log_priors[1]
    capped = np.minimum(c, 0.5)
    radius = log(1 - capped) - log(capped)
    radius -= 64 * EPS * (1 + radius + abs(centre))  # a tie is accepted
    below, above, slack = (
        each.reshape(2, 2, -1) for each in h.tails(centre + np.append(-radius, radius))
    )
    band = np.where(c < 0.5, (above[:, 0] - above[:, 1]).clip(0), 0.0)
    ends = np.where(c < 0.5, below[1, 0], below[1, 1])
    error = problem.priors @ [above[0, 1], ends]
    return ErrorRejectCurve(c, problem.priors @ band, error, 2 * float(slack.max()), h.method)


def _interval_rejection(problem: BayesClassifier, c: Floats) -> ErrorRejectCurve | None:
    n_classes, rates, uncertainty = len(problem.classes), [], 0.0
    if n_classes > 10:  # each cost needs its own regions, which would take minutes
        return None
    numbered = BayesClassifier(dict(enumerate(problem.class_densities)), problem.priors)
    for cost in c.clip(max=1):
        loss = Loss.zero_one(numbered.classes).with_reject(cost)
        if (found := by_intervals(Integral(numbered.replace(loss=loss)))) is None:
            return None
        joint = problem.priors[:, None] * found.table
        rates.append((joint[:, -1].sum(), (joint[:, :-1] * (1 - np.eye(n_classes))).sum()))
        uncertainty = max(uncertainty, n_classes * found.worst())
    rejected, error = np.array(rates).T
    return ErrorRejectCurve(c, rejected, error, uncertainty, "intervals")


def _point_rejection(
    problem: BayesClassifier, c: Floats, samples: Any, rng: Seed
) -> ErrorRejectCurve:
    n, blocks = read_samples(samples, len(problem.classes)), outcomes(problem)
    rejected, error, total = np.zeros(len(c)), np.zeros(len(c)), 0.0
    for _, masses in blocks or draws(problem, n, rng):
        joint = np.sort(problem.priors[:, None] * masses, axis=0)
        evidence, lost = joint.sum(axis=0), joint[:-1].sum(axis=0)
        for some in row_blocks(len(c), len(lost), least=64):
            refused = lost > c[some, None].clip(max=1) * evidence * (1 + 64 * EPS)
            rejected[some] += refused @ evidence
            error[some] += ~refused @ lost
        total += evidence.sum()
    if blocks is not None:
        return ErrorRejectCurve(c, rejected, error, 1e-12, "enumeration")
    uncertainty = float(bernstein(0.5, 2.0, n))
    return ErrorRejectCurve(c, rejected / total, error / total, uncertainty, "monte carlo")
