"""Why one row got its decision."""

from typing import Any

import numpy as np

import bayesdoc as bd
from playground.engine.data.fitting import UNLABELLED, Fit
from playground.engine.data.state import State
from playground.engine.explaining import explained

_MOST_FEATURES = 10


def reasons(state: State, fit: Fit, loss: bd.Loss) -> dict[str, Any]:
    """What `explain` says of the state's `row`, which counts from 1, and the action that it got.

    With no such row, this is the first that has no label, or else the first that was judged.
    """
    groups, count = fit.groups, len(fit.index)
    asked = state["row"] is not None and state["row"] % 1 == 0 and 1 <= state["row"] <= count
    row = int(state["row"] or 0) - 1 if asked else int(groups.get(UNLABELLED, fit.judged).argmax())
    use = next(use for use, mask in groups.items() if mask[row])
    model, x = fit.model.replace(loss=loss), fit.cells([row])
    why, values = model.explain(x), {each.name: each.cells[row] for each in fit.columns}
    if state["model"] == "TextClassifier":
        x, values = model.counts(x), {}
    # Only a limit can make a row's action depend on the other rows of its group.
    limited = state["limit"]["on"] and state["reject"]["allowed"]
    place = int(groups[use][:row].sum())
    judged = fit.decide(state, loss).index
    wrong = (judged != fit.index[fit.judged]) & (judged < len(loss.classes))
    mistakes = np.flatnonzero(fit.judged)[wrong]
    top, classes = why.top_features(_MOST_FEATURES), why.classes.tolist()
    first, second = (float(why.log_posteriors[classes.index(name)]) for name in why.rivals)
    rest = first - second - sum(weight for _, weight in top)
    return {
        "row": row + 1,
        "use": use,
        "truth": None if use == UNLABELLED else model.classes_[fit.index[row]],
        "action": fit.decide(state, loss, use).action[place] if limited else why.action,
        "why": explained(model.classifier_, x),
        "rivals": why.rivals,
        "weights": [
            {"name": name, "value": values.get(name, ""), "weight": weight} for name, weight in top
        ],
        "rest": rest if np.isfinite(rest) else None,
        "nextMistake": next((j + 1 for j in [*mistakes[mistakes > row], *mistakes[:1]]), None),
    }
