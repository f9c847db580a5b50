"""What `evaluate` says of a fit: its cost, its probabilities, and its rivals on the same rows."""

from typing import Any

import numpy as np

import bayesdoc as bd
from playground.engine.controls import message
from playground.engine.data.fitting import Fit, fitted
from playground.engine.data.progress import Progress
from playground.engine.data.state import State, checked_loss, features
from playground.engine.limits import MODELS
from playground.engine.stakes import labels

_LEVEL = 0.95
_ROWS_FOR_TEN_BINS = 200
_MOST_CURVE_POINTS = 200


def score(state: State, fit: Fit, loss: bd.Loss, decision: bd.Decision) -> dict[str, Any]:
    """The cost beside that of the best constant action, and the counts behind it."""
    y = _truth(fit)
    report = bd.evaluate(y, decision, loss)
    constant = report.baseline_action  # which is never an action that has a limit
    nothing = bd.evaluate(y, np.full(len(y), constant, dtype=object), loss)
    counts, K = report.table(rows="truth"), len(loss.classes)
    kinds = getattr(fit.model, "kinds_", {})
    return {
        "model": state["model"],
        "classes": labels(loss.classes),
        "actions": labels(loss.actions),
        "counts": counts,
        "cost": _cost(report),
        "promised": report.promised,
        "nothing": _cost(nothing) | {"action": constant},
        "beyondNothing": _difference(report, nothing),
        "errorRate": (counts[:, :K].sum() - counts.trace()) / len(y),
        "rejectRate": counts[:, K:].sum() / len(y) if len(loss.actions) > K else None,
        "trained": fit.trained.sum(),
        "held": fit.held.sum(),
        "unlabelled": (fit.index < 0).sum(),
        "ignored": [name for name, kind in kinds.items() if kind == "ignored"],
        "warnings": fit.warnings,
    }


def checks(state: State, fit: Fit) -> dict[str, Any]:
    """The reliability, and the decision curve of one class or else the error against rejection."""
    y, classes, positive = _truth(fit), labels(fit.model.classes_), state["positive"]
    if positive not in classes:
        rarer = classes[-1 - fit.model.class_counts_[::-1].argmin()]
        positive = rarer if len(classes) == 2 else None
    # The bins share the chance of a false alarm, so that one bin that is off means something.
    bins = 10 if len(y) >= _ROWS_FOR_TEN_BINS else 5
    level = 1 - (1 - _LEVEL) / bins
    report = bd.evaluate(y, fit.posteriors(), classes=classes, positive=positive, level=level)
    parts = zip(
        ("stated", "observed", "low", "high", "rows"), report.reliability(bins), strict=True
    )
    found = {"positive": positive, "reliability": dict(parts)}
    if positive is None:
        curve = np.array(report.error_reject()[1:])
        kept = np.unique(np.linspace(0, curve.shape[1] - 1, _MOST_CURVE_POINTS).round())
        names = "rejected", "error", "promised"
        return found | {"rejections": dict(zip(names, curve[:, kept.astype(int)], strict=True))}
    t, model, everybody = report.decision_curve()
    yours = _threshold(_without_review(state, fit), positive) if len(classes) == 2 else None
    return found | {"benefit": {"threshold": t, "model": model, "all": everybody, "yours": yours}}


def rivals(state: State, fit: Fit, loss: bd.Loss, progress: Progress) -> list[dict[str, Any]]:
    """Each model that can read a ticked column, against the one on show, row by row."""
    y, found = _truth(fit), []
    ours = bd.evaluate(y, fit.decide(state, loss), loss)
    others: list[Any] = [{**state, "model": kind} for kind in MODELS]
    others = [other for other in others if features(other)]
    for i, other in enumerate(others):
        row = {"model": other["model"], "columns": len(features(other))}
        try:
            theirs = fitted(other, progress.part(i / len(others), (i + 1) / len(others)))
            report = bd.evaluate(y, theirs.decide(state, loss), loss)
            found.append(row | {"cost": _cost(report), "beyond": _difference(report, ours)})
        except ValueError as error:
            found.append(row | {"failure": message(error)})
    return found


def _truth(fit: Fit) -> Any:
    return fit.model.classes_[fit.index[fit.judged]]


def _cost(report: bd.Report) -> dict[str, Any]:
    return {"value": report.cost, "interval": report.interval}


def _difference(first: bd.Report, second: bd.Report) -> dict[str, Any]:
    comparison = first.compare(second)
    return {"value": comparison.difference, "interval": comparison.interval}


def _without_review(state: State, fit: Fit) -> bd.Loss:
    plain: State = {**state, "reject": {"allowed": False, "cost": None}}
    return checked_loss(plain, labels(fit.model.classes_))


def _threshold(loss: bd.Loss, positive: str) -> float | None:
    """The probability from which a loss of two classes says `positive`, to three decimals."""
    p = np.linspace(0, 1, 1001)
    columns = {name: p if name == positive else 1 - p for name in labels(loss.classes)}
    says = bd.decide(columns, loss).action == positive
    return float(p[says.argmax()]) if says[-1] and not says[0] else None
