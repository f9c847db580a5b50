"""What leaves the view: the decisions, and the rows for the Python view.

Each is JSON within a string, so that the page's main thread never has to unpack it.
"""

import json
from typing import Any

import numpy as np

from playground.engine import plain
from playground.engine.data.fitting import fitted
from playground.engine.data.state import State, checked_loss
from playground.engine.data.tables import BUILT_IN, POINTS, table
from playground.engine.limits import MOST_POSTERIORS
from playground.engine.stakes import labels


def decisions(state: State) -> str:
    """Columns with their names first, and a cell for every row in order, labelled or not."""
    fit = fitted(state)
    classes = labels(fit.model.classes_)
    decision = fit.model.decide(fit.X, checked_loss(state, classes))
    columns: list[tuple[str, Any]] = []
    if state["source"] in (*BUILT_IN, POINTS):
        columns += [(each.name, each.cells()) for each in table(state["source"], state["points"])]
    use = np.where(fit.held, "held out", np.where(fit.trained, "fitted", "no label"))
    added = [("decision", decision.action), ("risk", decision.risk), ("use", use)]
    if len(classes) <= MOST_POSTERIORS:
        posteriors = fit.model.predict_proba(fit.X).T
        added += [(f"P({label})", p) for label, p in zip(classes, posteriors, strict=True)]
    taken = {each["name"] for each in state["columns"]}
    columns += [(f"{name} (bayesdoc)" if name in taken else name, cells) for name, cells in added]
    return json.dumps([[name, *plain(cells)] for name, cells in columns])


def rows(state: State) -> str:
    """The labelled rows, as `X` and `y`, for Python's own reader of JSON, which knows NaN."""
    checked_loss(state)
    fit = fitted(state)
    known = fit.index >= 0
    y = fit.model.classes_[fit.index[known]]
    return json.dumps({"X": fit.X[known].tolist(), "y": y.tolist()})
