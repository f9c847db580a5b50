"""`evaluate`: its speed beside scikit-learn's metrics, and how often its intervals cover."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn import metrics
from sklearn.calibration import calibration_curve

import bayesdoc as bd
from benchmarks.results import Cell
from benchmarks.timing import require_agreement, versus

TRIALS = 1000


def ours(y: Any, P: Any, loss: bd.Loss) -> list[Any]:
    """Compute all that a report offers. Its intervals and calibration have no peer here."""
    report = bd.evaluate(y, P, loss)
    repr(report), report.reliability(), report.error_reject()
    found = [report.cost, report.log_loss, report.brier]
    if P.shape[1] == 2:
        report.decision_curve(), report.threshold()
        found += [report.roc().area, report.precision_recall().average_precision]
    return found


def theirs(y: Any, P: Any, loss: bd.Loss) -> list[Any]:
    """Make one call for each figure or curve, and take the areas from the curves."""
    costs, two = loss.table(rows="truth"), P.shape[1] == 2
    table = metrics.confusion_matrix(y, (P @ costs).argmin(axis=1))
    brier = metrics.brier_score_loss(y, P[:, 1] if two else P)
    found = [(table * costs).sum() / len(y), metrics.log_loss(y, P), brier]
    calibration_curve(*((y, P[:, 1]) if two else (P.argmax(axis=1) == y, P.max(axis=1))), n_bins=10)
    if two:
        precision, recall, _ = metrics.precision_recall_curve(y, P[:, 1])
        area = metrics.auc(*metrics.roc_curve(y, P[:, 1])[:2])
        found += [area, -np.diff(recall) @ precision[:-1]]
    return found


def reports(rng: np.random.Generator) -> Iterator[Cell]:
    """A whole report on a million rows, from a model that is too sure."""
    for K in (2, 10):
        y = rng.integers(K, size=1_000_000)
        P = softmax(2 * (rng.normal(size=(len(y), K)) + np.eye(K)[y]), axis=1)
        loss = bd.Loss((1 - np.eye(K)) * np.arange(1, K + 1)[:, None], rows="truth")
        jobs = partial(ours, y, P, loss), partial(theirs, y, P, loss)
        require_agreement("evaluate", jobs[0](), jobs[1]())
        yield versus("evaluate", f"{K} classes, everything", *jobs)


def many_classes(rng: np.random.Generator) -> Iterator[Cell]:
    """The cost of the 0-1 loss with rejection, and the log loss, beside the log loss alone."""
    y, classes = rng.integers(10_000, size=1000), np.arange(10_000)
    P, loss = rng.dirichlet(np.ones(10_000), len(y)), bd.Loss.zero_one(classes).with_reject(0.3)
    peer = partial(metrics.log_loss, y, P, labels=classes)
    yield versus(
        "evaluate", "10,000 classes, 1,000 rows", lambda: bd.evaluate(y, P, loss).log_loss, peer
    )


def draw(rng: np.random.Generator, n: int, rare: float, miss: float, amounts: bool) -> Any:
    """Return classes, two models' probabilities and a loss. Amounts give each row its own costs."""
    y = (rng.random(n) < rare).astype(int)
    x = rng.normal(3 * y) + np.array([0, 0.7])[:, None] * rng.normal(size=n)
    size = rng.lognormal(size=n) if amounts else 1
    loss = bd.Loss({0: {0: 0, 1: miss * size}, 1: {0: 1, 1: 0}}, rows="action")
    return y, *expit(3 * x - 4.5 + np.log(rare / (1 - rare))), loss


def coverage(rng: np.random.Generator) -> Iterator[Cell]:
    """How often a 95% interval holds the truth, beside the mean plus or minus 1.96 errors."""
    for name, n, rare, miss, amounts in (
        ("even classes, 1,000 rows", 1000, 0.5, 1, False),
        ("1% of 300 rows, a miss costs 20", 300, 0.01, 20, False),
        ("0.2% of 1,000 rows, a miss costs 500", 1000, 0.002, 500, False),
        ("2% of 500 rows, log-normal row costs", 500, 0.02, 20, True),
    ):
        y, p, q, loss = draw(rng, 4_000_000, rare, miss, amounts)
        cost, rival = (bd.evaluate(y, each, loss).cost for each in (p, q))
        held = np.zeros(3)
        for _ in range(TRIALS):
            y, p, q, loss = draw(rng, n, rare, miss, amounts)
            report = bd.evaluate(y, p, loss)
            low, high = report.compare(bd.evaluate(y, q, loss)).interval
            error = report.cases.paid(report.cases.chosen).std(ddof=1) / n**0.5
            held += (
                report.interval.low <= cost <= report.interval.high,
                low <= cost - rival <= high,
                abs(report.cost - cost) <= 1.96 * error,
            )
        yield Cell("coverage", f"cost: {name}", held[0] / TRIALS)
        yield Cell("coverage", f"paired difference: {name}", held[1] / TRIALS)
        yield Cell("normal coverage", f"cost: {name}", held[2] / TRIALS)
