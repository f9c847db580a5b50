"""What leaves the view: the decisions, the model, and the rows for the Python view.

Each is JSON within a string, so that the page's main thread never has to unpack it.
"""

import json
from typing import Any

import numpy as np

import bayesdoc as bd
from playground.engine import plain
from playground.engine.data.fitting import Fit, fitted
from playground.engine.data.progress import Emit, Progress
from playground.engine.data.state import State, checked_loss
from playground.engine.data.tables import BUILT_IN, POINTS, table
from playground.engine.limits import (
    ADDED_SUFFIX,
    DECISION_COLUMNS,
    MOST_POSTERIORS,
    POSTERIOR_COLUMN,
)
from playground.engine.stakes import labels


def score_rows(state: State, emit: Emit | None = None) -> None:
    """Do the slow part of `decisions` beforehand, and tell how far it is."""
    fit, done = _fit_and_loss(state)[0], 0.0
    for use, rows in fit.groups.items():
        fit.posteriors(use, Progress(emit).part(done, done := done + float(rows.mean())))


def decisions(state: State) -> str:
    """Columns with their names first, and a cell for every row in order, labelled or not."""
    fit, loss = _fit_and_loss(state)
    classes, n = labels(loss.classes), len(fit.index)
    action, risk, uses = np.empty(n, object), np.empty(n), np.empty(n, object)
    shown = classes if len(classes) <= MOST_POSTERIORS else []
    posteriors = np.empty((n, len(shown)))
    for use, rows in fit.groups.items():
        decision = fit.decide(state, loss, use)
        action[rows], risk[rows], uses[rows] = decision.action, decision.risk, use
        posteriors[rows] = fit.posteriors(use)[:, : len(shown)]
    columns: list[tuple[str, Any]] = []
    if state["source"] in (*BUILT_IN, POINTS):
        columns += [(each.name, each.cells) for each in table(state["source"], state["points"])]
    names = [*DECISION_COLUMNS, *map(POSTERIOR_COLUMN.format, shown)]
    taken = {each["name"] for each in state["columns"]}
    for name, cells in zip(names, [action, risk, uses, *posteriors.T], strict=True):
        columns.append((_unused(name, taken), cells))
    return json.dumps([[name, *plain(cells)] for name, cells in columns])


def model_file(state: State) -> str:
    """The fitted model with the loss on show, as `from_json` opens it."""
    fit, loss = _fit_and_loss(state)
    return str(fit.model.replace(loss=loss).to_json())


def rows(state: State) -> str:
    """The labelled rows, as `X` and `y`, for Python's own reader of JSON, which knows NaN."""
    fit = _fit_and_loss(state)[0]
    known = fit.index >= 0
    X, y = fit.cells(known), fit.model.classes_[fit.index[known]]
    if isinstance(X, dict):
        X = np.column_stack(list(X.values()))
    return json.dumps({"X": X.tolist(), "y": y.tolist()})


def _fit_and_loss(state: State) -> tuple[Fit, bd.Loss]:
    checked_loss(state)
    fit = fitted(state)
    return fit, checked_loss(state, labels(fit.model.classes_))


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += ADDED_SUFFIX
    return name
