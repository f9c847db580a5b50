"""The fitted model's regions, and how it does on the rows that it did not see."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

import bayesdoc as bd
from bayesdoc.plot import numbers
from playground.engine import line, plane
from playground.engine.axes import Floats
from playground.engine.controls import message
from playground.engine.data.fitting import Fit, fitted
from playground.engine.data.state import State, checked_loss
from playground.engine.data.tables import POINTS
from playground.engine.explaining import explained
from playground.engine.limits import CANVAS, MOST_DRAWN_FEATURES, MOST_DRAWN_ROWS, PENS
from playground.engine.stakes import labels

_ROWS_FOR_A_PLANE = 10_000


def picture(state: State) -> dict[str, Any]:
    """The `score`, a `note`, and one of `plane`, `line` and `text` if there is one to show."""
    checked_loss(state)
    try:
        fit = fitted(state)
    except ValueError:
        if state["source"] != POINTS:
            raise
        return {"score": None, "note": "Place a few points of two classes or more."}
    loss = checked_loss(state, labels(fit.model.classes_))
    action = bd.decide(fit.posteriors, loss, fit.model.classes_).index
    try:
        shown = _shown(state, fit, loss, action)
    except ValueError as error:
        shown = {"note": f"There is no picture. {message(error)}"}
    return shown | {"score": _score(fit, loss, action)}


def _score(fit: Fit, loss: bd.Loss, action: Any) -> dict[str, Any]:
    truth, costs = fit.index[fit.judged], loss.table(rows="action")
    A, K = costs.shape
    counts = np.bincount(truth * A + action, minlength=K * A).reshape(K, A)
    return {
        "classes": labels(loss.classes),
        "actions": labels(loss.actions),
        "counts": counts,
        "cost": costs[action, truth].mean(),
        "errorRate": (counts[:, :K].sum() - counts.trace()) / len(truth),
        "rejectRate": counts[:, K:].sum() / len(truth) if A > K else None,
        "trained": fit.trained.sum(),
        "held": fit.held.sum(),
        "unlabelled": (fit.index < 0).sum(),
        "warnings": fit.warnings,
    }


def _shown(state: State, fit: Fit, loss: bd.Loss, action: Any) -> dict[str, Any]:
    if state["model"] == "TextClassifier":
        return _text(fit, loss, state["query"])
    if not _measured(fit):
        name, classifier = fit.columns[0].name, fit.model.replace(loss=loss).classifier_
        note = "The other columns are integrated out." if len(fit.columns) > 1 else ""
        return {"line": line.line(classifier, name, features=0), "note": note}
    flat = _flattened(fit)
    classifier = flat.classifier.replace(loss=loss)
    if len(flat.names) == 1:
        return {"line": line.line(classifier, flat.names[0]), "note": flat.note}
    window = np.array(CANVAS) if state["source"] == POINTS else flat.window
    wrong, K = np.zeros(len(fit.index), dtype=bool), len(loss.classes)
    wrong[fit.judged] = (action != fit.index[fit.judged]) & (action < K)
    rows = flat.rows
    parts = {
        "regions": plane.regions(classifier, window, plane=flat.frame),
        "points": plane.points(flat.places, fit.index[rows]),
        "classes": PENS if state["source"] == POINTS else labels(loss.classes),
    }
    return {
        "plane": plane.plane(classifier, window, flat.names, **parts),
        "mistakes": flat.places[wrong[rows]],
        "slice": flat.frame is not None,
        "note": flat.note,
    }


@dataclass(frozen=True, eq=False)
class _Flat:
    """The classifier of the measured columns, and the `places` of the `rows` that are drawn."""

    classifier: bd.BayesClassifier
    names: list[str]
    frame: Floats | None
    rows: Any
    places: Floats
    window: Floats
    note: str


@lru_cache(maxsize=1)
def _flattened(fit: Fit) -> _Flat:
    numeric = [fit.columns[j] for j in _measured(fit)]
    if len(numeric) > MOST_DRAWN_FEATURES:
        raise ValueError(f"Regions are drawn for up to {MOST_DRAWN_FEATURES} features.")
    X, names = np.column_stack([each.values for each in numeric]), [each.name for each in numeric]
    model, y, notes, frame = fit.model, fit.model.classes_[fit.index], [], None
    classifier = model.classifier_
    if isinstance(model, bd.NaiveBayes):
        classifier = _gaussian_factor(classifier)
        notes += ["The columns of names are integrated out."] * (len(numeric) < len(fit.columns))
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.flatnonzero(fit.index >= 0))
    if len(rows) > MOST_DRAWN_ROWS and len(names) > 1:
        notes.append(f"{MOST_DRAWN_ROWS:,} of the rows are drawn.")
    drawn = np.sort(rows[:MOST_DRAWN_ROWS])
    places = X[drawn]
    if len(names) > 2:
        lda = model if isinstance(model, bd.LDA) else _lda(fit, X, y, rows[fit.trained[rows]])
        found = numbers.discriminant_plane(lda)
        second = "leading residual component" if found.completed else "discriminant 2"
        notes.insert(
            0,
            f"A slice through {len(names)} features: a row's decision may differ from the region "
            "beneath it.",
        )
        names, frame, places = ["discriminant 1", second], found.frame, found.transform(places)
    whole = ~np.isnan(places).any(axis=1)
    drawn, places = drawn[whole], places[whole]
    return _Flat(classifier, names, frame, drawn, places, _around(places), " ".join(notes))


def _measured(fit: Fit) -> list[int]:
    """The columns that the model reads as measurements."""
    if not isinstance(fit.model, bd.NaiveBayes):
        return list(range(len(fit.columns)))
    return [j for j, kind in enumerate(fit.model.kinds_.values()) if kind == "gaussian"]


def _gaussian_factor(whole: Any) -> Any:
    """Naive Bayes as it answers when all but its measurements are missing."""
    densities = {
        label: next(part for part in product.parts if isinstance(part, bd.Gaussian))
        for label, product in whole.densities.items()
    }
    return whole.replace(densities=densities, features=None, calibration=whole.calibration)


def _lda(fit: Fit, X: Floats, y: Any, shuffled: Any) -> bd.LDA:
    """A rough fit is enough to choose a plane: to a sample, with class means in its gaps."""
    firsts = np.unique(fit.index[shuffled], return_index=True)[1]
    rows = np.union1d(shuffled[:_ROWS_FOR_A_PLANE], shuffled[firsts])
    X, y, index = X[rows], y[rows], fit.index[rows]
    if (gaps := np.isnan(X)).any():
        X = np.where(gaps, bd.GaussianNB().fit(X, y).means_[index], X)
    return bd.LDA(priors=fit.model.priors_).fit(X, y)


def _around(places: Floats) -> Floats:
    """Ends that show every point but the far outliers."""
    if not len(places):
        raise ValueError("No row has both features.")
    least, low, high, most = np.quantile(places, [0, 0.02, 0.98, 1], axis=0)
    reach = np.where(high > low, high - low, most - least)
    low, high = np.maximum(least, low - reach), np.minimum(most, high + reach)
    room = np.where(high > low, 0.08 * (high - low), np.maximum(abs(low), 1) / 2)
    return np.column_stack([low - room, high + room])


def _text(fit: Fit, loss: bd.Loss, query: str | None) -> dict[str, Any]:
    text = fit.X[fit.judged.argmax()] if query is None else query
    model = fit.model.replace(loss=loss)
    why = explained(model.classifier_, model.counts([text]))
    first, second = model.classes_[np.argsort(-why["posteriors"], kind="stable")[:2]]
    words = model.top_words(text, 12, label=first, against=second)
    return {
        "text": {"query": text, "why": why, "rivals": [first, second], "words": words},
        "note": "",
    }
