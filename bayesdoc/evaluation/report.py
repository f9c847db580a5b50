r"""A model has sorted 2,000 fish whose classes we now know. Was it worth having?

Its accuracy does not say, because mistakes differ in price. We need to know what its decisions
cost, how much of that figure is sampling error, and whether a rule with no model would have cost
less. We also want to know whether its probabilities can be believed. `evaluate` answers all of
these.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesdoc._core.immutable import Immutable
from bayesdoc._core.inputs.arrays import as_count, as_floats, as_fraction, log, read_only
from bayesdoc._core.inputs.labels import label_at, listing, places, position, to_list
from bayesdoc._core.limits import MOST_RELIABILITY_BINS
from bayesdoc._core.printing import printable
from bayesdoc._core.special import read_level
from bayesdoc._core.types import EPS, Array, Floats, Label, Labels, Mask, Numbers, PerClass, Weights
from bayesdoc.decision.loss import Loss, Rows, rows_are_truth
from bayesdoc.decision.risk import Decision, least_risk, risks_under
from bayesdoc.decision.zero_one import ZeroOne
from bayesdoc.estimation.likelihood import Interval
from bayesdoc.evaluation._cases import Cases, best_actions, read_cases
from bayesdoc.evaluation._printing import Page, between, figure
from bayesdoc.evaluation._reading import second_is_positive
from bayesdoc.evaluation.confidence import allowed_alarms, mean_interval
from bayesdoc.evaluation.criteria import mean_loss
from bayesdoc.evaluation.cross_fitting import cross_calibrated, thinned
from bayesdoc.evaluation.thresholds import (
    DecisionCurve,
    PrecisionRecall,
    Rejections,
    Reliability,
    Roc,
    Threshold,
    alarm_counts,
    net_benefit,
    reliability_bins,
)

MOST_PRINTED = 12  # classes or actions


@dataclass(frozen=True, repr=False)
class Comparison:
    """How much more one rule costs than another, on the same rows.

    Attributes:
        difference: The mean cost of the first rule, less that of the second.
        interval: A confidence interval for it. If it lies below 0, the first rule is cheaper.
        level: The interval's level of confidence.
    """

    difference: float
    interval: Interval
    level: float

    def __repr__(self) -> str:
        low, high = self.interval
        verdict = "The first" if high < 0 else "The second" if low > 0 else "Neither"
        return (
            f"Difference in cost {figure(self.difference)}, {between(low, high, self.level)}. "
            f"{verdict} rule is clearly cheaper."
        )


class Report(Immutable):
    """What a rule cost on labelled rows, and how good its probabilities were. `evaluate` makes one.

    Costs are means over the rows. A figure that needs probabilities is None if only actions were
    given. The slower figures and the curves are computed when they are first used.

    Attributes:
        cost: The mean loss that was paid.
        promised: The mean conditional risk of the actions: the cost, if the probabilities are true.
        baseline: The cost of the best constant action on these rows. An action that had a
            capacity cannot be taken on every row, and is left out.
        baseline_action: That action.
        savings: `baseline - cost`, as a share of the size of `baseline`. NaN if that is 0 or
            infinite.
        classes: The classes, in the order of the columns.
        actions: The actions, in the order of the loss.
        positive: The class that the curves detect. None for more than two, unless one was named.
        level: The level of confidence of every interval.
    """

    cost: float
    promised: float | None
    baseline: float
    baseline_action: Label
    savings: float
    classes: Array
    actions: Array
    positive: Label
    level: float
    cases: Cases
    _paid: Floats
    _constant: int  # the position of the baseline's action
    _guessed: bool  # whether `positive` is merely the second class
    _sampled: bool  # whether the weights are sampling weights, and not counts

    def __init__(self, cases: Cases, positive: Label, level: float) -> None:
        weights, classes = cases.weights, cases.classes
        self._set(_guessed=positive is None and not second_is_positive(classes))
        if positive is not None or len(classes) == 2:
            index = 1 if positive is None else position(classes, positive, "class")
            positive = label_at(classes, index)
        constant = _best_constant(cases)
        cost = mean_loss(paid := cases.paid(cases.chosen), weights)
        baseline = mean_loss(cases.paid(np.full(len(weights), constant)), weights)
        self._set(
            cost=cost,
            promised=None if cases.risk is None else mean_loss(cases.risk, weights),
            baseline=baseline,
            baseline_action=label_at(cases.actions, constant),
            savings=(baseline - cost) / abs(baseline) if baseline else math.nan,
            classes=classes,
            actions=cases.actions,
            positive=positive,
            level=level,
            cases=cases,
            _paid=paid,
            _constant=constant,
            _sampled=bool((weights != np.floor(weights)).any()),
        )

    @cached_property
    def interval(self) -> Interval:
        """A confidence interval for the rule's expected cost on new rows."""
        weights, bounds = self.cases.weights, self.cases.bounds()
        return mean_interval(self._paid, weights, self._sampled, bounds, self.level)

    @cached_property
    def calibration_gain(self) -> float | None:
        """How much of `cost` calibration would remove, by `cross_calibrated`. It can be below 0.

        Beyond 50,000 rows, it is estimated from a sample of each large class.
        """
        if self.cases.probabilities is None:
            return None
        counts = self.cases.weights / (self.cases.weights.mean() if self._sampled else 1)
        rows, counts = thinned(self.cases.truth, counts, len(self.classes))
        some = self.cases.take(rows)
        mended = cross_calibrated(self.cases.probabilities[rows], some.truth, counts)
        after = some.paid(best_actions(mended, some.loss)[0])
        gain = mean_loss(self._paid[rows], counts) - mean_loss(after, counts)
        return 0.0 if math.isnan(gain) else gain  # an infinite cost that stays so

    @cached_property
    def log_loss(self) -> float | None:
        """The mean cross-entropy. It is infinite if a true class was given probability 0."""
        if self.cases.probabilities is None:
            return None
        return 0.0 - mean_loss(log(np.minimum(self._stated, 1)), self.cases.weights)

    @cached_property
    def brier(self) -> float | None:
        """The mean squared loss. As is usual, for two classes it is that of one column alone."""
        if (P := self.cases.probabilities) is None:
            return None
        squares = np.einsum("nk,nk->n", P, P) - self._stated**2 + (1 - self._stated) ** 2
        total = mean_loss(squares, self.cases.weights)
        return total / 2 if len(self.classes) == 2 else total

    def table(self, *, rows: Rows) -> Floats:
        """Count the rows of each class that got each action, with "action" or "truth" down."""
        by_truth, cases = rows_are_truth(rows), self.cases
        A, K = len(self.actions), len(self.classes)
        counts = np.bincount(cases.chosen.astype(np.intp) * K + cases.truth, cases.weights, A * K)
        table = counts.astype(np.float64, copy=False).reshape(A, K)
        return table.T if by_truth else table

    def compare(self, other: "Report | None" = None) -> Comparison:
        """Find how much more this rule costs than another, from the difference on each row.

        A row that both rules get wrong cancels out. So two rules can differ clearly even though
        their own intervals overlap.

        Args:
            other: A report on the same rows, in the same order. None is the best constant action.
        """
        ours = self.cases
        if other is None:
            theirs, chosen = ours, np.full(len(ours.truth), self._constant)
            least, most = ours.bounds_of(self._constant)
        else:
            theirs = _same_rows(ours, other)
            chosen = theirs.chosen
            least, most = theirs.bounds()
        low, high = ours.bounds()
        first, second = self._paid, theirs.paid(chosen)
        if first.max() == second.max() == np.inf:
            raise ValueError("Both rules have an infinite cost. Compare them under finite losses.")
        bounds = low - most, high - least
        interval = mean_interval(first - second, ours.weights, self._sampled, bounds, self.level)
        return Comparison(mean_loss(first - second, ours.weights), interval, self.level)

    def roc(self) -> Roc:
        """Trace detections against false alarms, for every threshold."""
        thresholds, TP, FP = self._alarms
        self._require(TP[-1] > 0 and FP[-1] > 0, "An ROC curve needs positive and negative rows")
        F, D = FP / FP[-1], TP / TP[-1]
        return Roc(thresholds, F, D, float(np.diff(F) @ (D[1:] + D[:-1]) / 2))

    def precision_recall(self) -> PrecisionRecall:
        """Trace precision against recall, for every threshold."""
        thresholds, TP, FP = self._alarms
        self._require(TP[-1] > 0, "Recall needs positive rows")
        precision, recall = TP[1:] / (TP[1:] + FP[1:]), TP / TP[-1]
        average = float(np.diff(recall) @ precision)
        return PrecisionRecall(thresholds[1:], precision, recall[1:], average)

    def decision_curve(self, thresholds: Numbers | None = None) -> DecisionCurve:
        """Find the net benefit at each threshold. None means 0.01, 0.02 and so on, to 0.99."""
        t = np.arange(1, 100) / 100 if thresholds is None else as_floats(thresholds, "thresholds")
        if t.ndim > 1 or not t.size or not ((t >= 0) & (t < 1)).all():
            raise ValueError("thresholds must be a list of probabilities, from 0 to below 1.")
        (scores, TP, FP), t = self._alarms, np.atleast_1d(t)
        at, n = len(scores) - 1 - scores[::-1].searchsorted(t), TP[-1] + FP[-1]
        model, everybody = net_benefit(TP[at], FP[at], n, t), net_benefit(TP[-1], FP[-1], n, t)
        return DecisionCurve(t, model, everybody)

    def threshold(
        self, false_alarm: float | None = None, *, detection: float | None = None
    ) -> Threshold:
        """Find a threshold that keeps one rate on new rows, with the report's level of confidence.

        Args:
            false_alarm: The highest false alarm rate to allow, which is 1 minus the specificity.
                The result is the lowest threshold that keeps it. With neither argument, it is 0.05.
            detection: The lowest detection rate to allow, which is the sensitivity. The result is
                the highest threshold that keeps it.
        """
        if false_alarm is not None and detection is not None:
            raise ValueError("Give false_alarm or detection, not both: one threshold keeps one.")
        scores, TP, FP = self._alarms
        if self._guessed:
            raise ValueError(
                f"Say which of {listing(self.classes)} to detect: pass positive= to evaluate."
            )
        if detection is None:
            rate = 0.05 if false_alarm is None else false_alarm
            at = int(FP.searchsorted(self._allowed(rate, positive=False), side="right"))
            value = scores[at]
        else:  # a miss is a false alarm for the other class
            at = int(TP.searchsorted(TP[-1] - self._allowed(detection, positive=True))) + 1
            value = np.nextafter(scores[at - 1], -np.inf)
        with np.errstate(invalid="ignore"):
            return Threshold(float(value), float(FP[at - 1] / FP[-1]), float(TP[at - 1] / TP[-1]))

    def reliability(self, bins: int = 10) -> Reliability:
        """Set stated probabilities beside how often they came true.

        They are the positive class's, or each row's largest if no class is positive.

        Args:
            bins: How many bins of equal width to make, from 0 to the highest probability.
        """
        if as_count(bins, "bins", least=1) > MOST_RELIABILITY_BINS:
            raise ValueError(f"bins must be at most {MOST_RELIABILITY_BINS}; got {bins}.")
        stated, came_true = self._likeliest if self.positive is None else self._scores()
        weights = self.cases.weights
        return reliability_bins(stated, came_true, weights, self._sampled, int(bins), self.level)

    def error_reject(self) -> Rejections:
        """Trace the error of the likeliest class, as the least sure rows are rejected."""
        thresholds, right, wrong = alarm_counts(*self._likeliest, self.cases.weights)
        accepted, n = right + wrong, right[-1] + wrong[-1]
        promised = np.append(0, (np.diff(accepted) * (1 - thresholds[1:])).cumsum())
        columns = thresholds, 1 - accepted / n, wrong / n, promised / n
        return Rejections(*(column[::-1] for column in columns))

    def __repr__(self) -> str:
        return self._page().text()

    def _repr_html_(self) -> str:
        return self._page().html()

    @cached_property
    def _alarms(self) -> tuple[Floats, Floats, Floats]:
        thresholds, TP, FP = alarm_counts(*self._scores(), self.cases.weights)
        return read_only(thresholds), TP, FP

    @cached_property
    def _stated(self) -> Floats:
        """The probability that each row gave to its true class."""
        P = self._probabilities()
        return P.take(np.arange(0, P.size, P.shape[1]) + self.cases.truth)

    def _probabilities(self) -> Floats:
        if self.cases.probabilities is None:
            raise ValueError("This report is of actions alone. Give evaluate the probabilities.")
        return self.cases.probabilities

    def _scores(self) -> tuple[Floats, Mask]:
        """Return the positive class's probability on each row, and whether the row is of it."""
        P = self._probabilities()
        if self.positive is None:
            raise ValueError(
                f"Say which of {listing(self.classes)} to detect: pass positive= to evaluate."
            )
        k = position(self.classes, self.positive, "class")
        return P[:, k], self.cases.truth == k

    @cached_property
    def _likeliest(self) -> tuple[Floats, Mask]:
        """Each row's largest probability, and whether its class was the true one."""
        best = (P := self._probabilities()).argmax(axis=1)
        return P.take(np.arange(0, P.size, P.shape[1]) + best), best == self.cases.truth

    def _allowed(self, given: float, positive: bool) -> float:
        """Return the weight of the positive or the negative rows that a threshold may get wrong."""
        name, side = ("detection", "positive") if positive else ("false_alarm", "negative")
        if not 0 < (rate := as_fraction(given, name)) < 1:
            raise ValueError(f"{name} must be above 0 and below 1; got {rate:g}.")
        limit = 1 - max(rate, EPS) if positive else rate
        weights = self.cases.weights[self._scores()[1] == positive]
        # No row may count for more than one observation.
        unit = weights.max() if self._sampled and len(weights) else 1.0
        n = int(weights.sum() / unit + 1e-6)
        if (allowed := allowed_alarms(n, limit, self.level)) >= 0:
            return float((allowed + 1e-6) * unit)
        needed = math.log1p(-self.level) / (math.log(rate) if positive else math.log1p(-rate))
        raise ValueError(
            f"Keeping {name}={rate:g} with confidence {self.level:g} needs {math.ceil(needed):,} "
            f"{side} rows, and there are {n:,}. Add rows, {'lower' if positive else 'raise'} "
            f"{name}, or evaluate with a lower level=."
        )

    def _require(self, enough: bool, need: str) -> None:
        if not enough:
            raise ValueError(f"{need}. The positive class is {self.positive!r}: check y.")

    def _page(self) -> Page:
        lines = [("cost", figure(self.cost), between(*self.interval, self.level))]
        if self.promised is not None:
            lines.append(("promised", figure(self.promised), "if the probabilities are true"))
        always = f"always {printable(self.baseline_action)}"
        lines.append(("baseline", figure(self.baseline), always))
        if min(self.cost, self.baseline) < math.inf:
            low, high = self.compare().interval
            saved = figure(self.baseline - self.cost)
            lines.append(("saved", saved, between(-high, -low, self.level)))
        if math.isfinite(self.savings):
            lines.append(("savings", f"{self.savings:.1%}", "of the baseline"))
        for name, value, note in (
            ("calibration gain", self.calibration_gain, "the cost that it would remove"),
            ("log loss", self.log_loss, ""),
            ("Brier score", self.brier, ""),
        ):
            if value is not None:
                lines.append((name, figure(value), note))
        weights, table = self.cases.weights, None
        title = f"Mean costs on {len(weights):,} row{'s' * (len(weights) > 1)}"
        if self._sampled:
            title += ", with sampling weights"
        elif weights.sum() > len(weights):
            title += f", which count as {figure(weights.sum())}"
        if max(len(self.classes), len(self.actions)) <= MOST_PRINTED:
            counts = zip(to_list(self.actions), self.table(rows="action"), strict=True)
            table = [["action \\ class", *map(printable, to_list(self.classes))]]
            table += [[printable(action), *map(figure, row)] for action, row in counts]
        return Page(title, lines, table)


def evaluate(
    y: Labels,
    probabilities: PerClass | Labels | Decision,
    loss: Loss | None = None,
    classes: Labels | None = None,
    *,
    sample_weight: Weights = None,
    positive: Label = None,
    level: float = 0.95,
) -> Report:
    r"""Judge any model's probabilities, or any rule's actions, by what happened.

    The rows must be independent, and the model must not have learned from them. A model's own
    training rows can be scored with `leave_one_out`.

    Computed by:
        `mean_loss` for the costs, `upper_mean` for their intervals, and `cross_calibrated` for what
        calibration would remove.

    Args:
        y: The true classes, of shape (n,). Where it and another argument both have a pandas
            index, rows are matched by that.
        probabilities: One of three things. Probabilities, of shape (n, K) or labelled by class,
            on which `decide` then acts; for two classes, shape (n,) is the positive one's. Or the
            actions that were taken, of shape (n,). Or a `Decision` that was made under `loss`.
        loss: $\lambda$, which may have a table for each row. None is the 0-1 loss.
        classes: The class of each unlabelled column. None means the loss's classes, or else those
            in `y`, in sorted order.
        sample_weight: Whole numbers count copies of their rows. Any others are sampling weights,
            whose scale does not matter. So divide sampling weights by their sum if they are whole.
        positive: The class that the curves detect. None is the second of two, but
            `Report.threshold` needs it named unless the classes are 0 and 1.
        level: The confidence of the intervals, and of `Report.threshold`.

    Examples:
        >>> import bayesdoc as bd
        >>> fish = bd.BayesClassifier({"salmon": bd.Gaussian(4, 1), "sea bass": bd.Gaussian(6, 1)})
        >>> loss = bd.Loss([[0, 5], [1, 0]], rows="action", classes=["salmon", "sea bass"])
        >>> X, y = fish.sample(2000, rng=0)
        >>> print(bd.evaluate(y, fish.predict_proba(X), loss))
        Mean costs on 2,000 rows
        <BLANKLINE>
        cost                0.29  95% interval 0.2585 to 0.3272
        promised          0.2902  if the probabilities are true
        baseline          0.5035  always sea bass
        saved             0.2135  95% interval 0.1721 to 0.2492
        savings            42.4%  of the baseline
        calibration gain       0  the cost that it would remove
        log loss           0.339
        Brier score       0.1083
        <BLANKLINE>
        action \ class  salmon  sea bass
        salmon             607        36
        sea bass           400       957
    """
    level = read_level(level)
    cases = read_cases(y, probabilities, loss, classes, positive, sample_weight)
    return Report(cases, positive, level)


def _best_constant(cases: Cases) -> int:
    """Find the action that costs least if it is taken on every row."""
    shares = cases.weights / cases.weights.sum()
    frequencies = np.bincount(cases.truth, shares, len(cases.classes)).astype(np.float64)
    free = np.array([action not in cases.rationed for action in to_list(cases.actions)])
    free |= not free.any()
    if cases.loss is None:
        return int(np.where(free, frequencies, -1).argmax())
    form, order = cases.loss.form, cases.loss.tie_order()
    if isinstance(form, ZeroOne) and form.fees.ndim > 1:  # a fee does not depend on the class
        form = form._replace(fees=shares @ form.fees)
    if isinstance(form, ZeroOne) or form.ndim == 2:
        risks = risks_under(form, frequencies[:, None], np.empty((len(order), 1)))
    else:
        risks = (shares @ form[np.arange(len(shares)), :, cases.truth])[:, None]
    order = order[free[order]]
    return int(order[least_risk(risks[order], cases.loss.gain)[0][0]])


def _same_rows(ours: Cases, other: Report) -> Cases:
    """Insist that another report has the same classes and weights, row for row."""
    if not isinstance(other, Report):
        raise ValueError(
            f"other must be a Report, not {type(other).__name__}: pass bd.evaluate(y, ...) of the "
            "other rule."
        )
    truth = places(other.classes, ours.classes)[other.cases.truth]
    if not (
        np.array_equal(truth, ours.truth) and np.array_equal(other.cases.weights, ours.weights)
    ):
        raise ValueError(
            "The two reports are not on the same rows. Evaluate both rules with the same y and "
            "sample_weight, in the same order."
        )
    return other.cases
