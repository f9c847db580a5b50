"""All that the view shows: the answer, and the one panel that is open beneath it."""

from typing import Any

from playground.engine.data.fitting import fitted
from playground.engine.data.judging import checks, rivals, score
from playground.engine.data.progress import Emit, Progress
from playground.engine.data.reasons import reasons
from playground.engine.data.state import State, checked_loss
from playground.engine.data.tables import POINTS
from playground.engine.stakes import labels


def picture(state: State, emit: Emit | None = None) -> dict[str, Any]:
    """The `score`, and what the state's `panel` shows, under that panel's name."""
    checked_loss(state)
    panel, progress = state["panel"], Progress(emit)
    first = 0.4 if panel == "models" else 1
    try:
        fit = fitted(state, progress.part(0, first))
    except ValueError:
        if state["source"] != POINTS:
            raise
        return {"score": None, "regions": {"note": "Place a few points of two classes or more."}}
    loss = checked_loss(state, labels(fit.model.classes_))
    decision = fit.decide(state, loss)
    shown: Any
    if panel == "checks":
        shown = checks(state, fit)
    elif panel == "row":
        shown = reasons(state, fit, loss)
    elif panel == "models":
        shown = rivals(state, fit, loss, progress.part(first, 1))
    else:
        from playground.engine.data.drawing import regions

        Progress(emit, "Drawing the regions…").report(0.9)
        shown = regions(state, fit, loss, decision)
    return {"score": score(state, fit, loss, decision), panel: shown}
