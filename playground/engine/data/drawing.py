"""The fitted model's regions, with the rows upon them."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

import bayesdoc as bd
from bayesdoc.plot import numbers
from playground.engine import line, plane
from playground.engine.axes import Floats
from playground.engine.controls import message
from playground.engine.data.fitting import Fit
from playground.engine.data.state import State, capacity
from playground.engine.data.tables import POINTS
from playground.engine.explaining import explained
from playground.engine.limits import CANVAS, MOST_DRAWN_FEATURES, MOST_DRAWN_ROWS, PENS
from playground.engine.stakes import labels

_ROWS_FOR_A_PLANE = 10_000
_POOL_GRID = (96, 80)  # a pool scores each point with all of its members


def regions(state: State, fit: Fit, loss: bd.Loss, decision: bd.Decision) -> dict[str, Any]:
    """A `note`, and one of `plane`, `line` and `text` if there is one to show."""
    try:
        return _shown(state, fit, loss, decision.index)
    except ValueError as error:
        return {"note": f"There is no picture. {message(error)}"}


def _shown(state: State, fit: Fit, loss: bd.Loss, action: Any) -> dict[str, Any]:
    if state["model"] == "TextClassifier":
        return _text(fit, loss, state["query"])
    pooled = state["model"] == "AutoClassifier"
    if pooled and len(_measured(fit)) < 2:
        raise ValueError("AutoClassifier is drawn on two columns of numbers or more.")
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
    rows, size = flat.rows, _POOL_GRID if pooled else plane.FINE
    parts = {
        "regions": plane.regions(classifier, window, size, plane=flat.frame)
        if flat.whole
        else None,
        "points": plane.points(flat.places, fit.index[rows]),
        "classes": PENS if state["source"] == POINTS else labels(loss.classes),
    }
    limited = flat.whole and capacity(state, loss) is not None
    return {
        "plane": plane.plane(classifier, window, flat.names, **parts),
        "mistakes": flat.places[wrong[rows]],
        "slice": flat.whole and flat.frame is not None,
        "note": flat.note + " The regions ignore the limit on review." * limited,
    }


@dataclass(frozen=True, eq=False)
class _Flat:
    """The classifier of the measured columns, and the `places` of the `rows` that are drawn.

    It has no regions unless it is `whole`, which means that it reads those columns alone.
    """

    classifier: bd.BayesClassifier
    whole: bool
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
    whole = len(numeric) == len(fit.columns) or isinstance(model, bd.NaiveBayes)
    if isinstance(model, bd.NaiveBayes):
        classifier = _gaussian_factor(classifier)
        notes += ["The other columns are integrated out."] * (len(numeric) < len(fit.columns))
    if not whole:
        notes.append("There are no regions, since the decisions also depend on names or text.")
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
        if whole:
            notes.insert(
                0,
                f"A slice through {len(names)} features: a row's decision may differ from the "
                "region beneath it.",
            )
        names, frame, places = ["discriminant 1", second], found.frame, found.transform(places)
    known = ~np.isnan(places).any(axis=1)
    drawn, places = drawn[known], places[known]
    return _Flat(classifier, whole, names, frame, drawn, places, _around(places), " ".join(notes))


def _measured(fit: Fit) -> list[int]:
    """The columns that the model reads as measurements."""
    if not isinstance(fit.model, bd.NaiveBayes):
        return [j for j, each in enumerate(fit.columns) if each.kind == "number"]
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
    text = fit.cells([fit.judged.argmax()])[0] if query is None else query
    model = fit.model.replace(loss=loss)
    why = explained(model.classifier_, model.counts([text]))
    first, second = model.classes_[np.argsort(-why["posteriors"], kind="stable")[:2]]
    words = model.top_words(text, 12, label=first, against=second)
    return {
        "text": {"query": text, "why": why, "rivals": [first, second], "words": words},
        "note": "",
    }
