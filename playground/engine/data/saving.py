"""Scenes of this view. Of the reader's table they hold no row, name or fitted model."""

from collections.abc import Callable
from typing import Any

import numpy as np

import bayesdoc as bd
from playground.engine.controls import InvalidScene
from playground.engine.data.code import program
from playground.engine.data.labelling import relabel
from playground.engine.data.state import State, checked_loss
from playground.engine.data.tables import BUILT_IN, POINTS, table
from playground.engine.limits import MODELS, PANELS, SOURCES
from playground.engine.settings import numbers, option, whole
from playground.engine.views import Scene

_NUMERIC = [model for model, kinds in MODELS.items() if "number" in kinds]


def accepts(problem: bd.BayesClassifier) -> bool:
    return False


def read(scene: Scene, notify: Callable[[str], None]) -> State:
    settings = scene.settings
    source = option(settings, "data", list(SOURCES))
    points = _first_points() if source == POINTS else []
    d = len(table(source, points)) - 1
    state = relabel({"source": source, "title": SOURCES[source], "label": d, "points": points})
    for j, ticked in enumerate(numbers(settings, "ticked", (d,), [1] * d)):
        state["columns"][j]["ticked"] = bool(ticked)
    cost = numbers(settings, "rejectCost", (), 0.2)
    state["model"] = option(settings, "model", ["LDA", *(m for m in _NUMERIC if m != "LDA")])
    state["heldOut"] = numbers(settings, "heldOut", (), 0.3)
    state["seed"] = whole(settings, "seed", range(2**31), 0)
    state["equalPriors"] = option(settings, "equalPriors", [False, True])
    state["loss"] = numbers(settings, "loss", (len(state["classes"]),) * 2, state["loss"])
    state["reject"] = {"allowed": option(settings, "reject", [False, True]), "cost": cost}
    state["limit"] = {
        "on": option(settings, "limit", [False, True]),
        "share": numbers(settings, "limitShare", (), state["limit"]["share"]),
    }
    state["panel"] = option(settings, "panel", PANELS)
    state["positive"] = option(settings, "positive", [None, *state["classes"]])
    state["row"] = numbers(settings, "row", ())
    try:
        checked_loss(state)
    except InvalidScene as invalid:
        raise ValueError(" ".join(invalid.messages.values())) from None
    if option(settings, "rowsLeftOut", [False, True]):
        notify(
            "This scene was made with someone's own rows, which a link or a saved scene never "
            "holds. A built-in set stands in for them."
        )
    return state


def write(state: State) -> Scene:
    source, code = state["source"], program(state)
    settings: dict[str, Any] = {
        "heldOut": state["heldOut"],
        "seed": state["seed"],
        "equalPriors": state["equalPriors"],
        "reject": state["reject"]["allowed"],
        "rejectCost": state["reject"]["cost"],
        "limit": state["limit"]["on"],
        "limitShare": state["limit"]["share"],
        "panel": state["panel"],
    }
    if state["model"] in _NUMERIC:
        settings["model"] = state["model"]
    if source in SOURCES:
        ticked = [int(each["ticked"]) for each in state["columns"][:-1]]
        settings |= {"data": source, "ticked": ticked, "loss": state["loss"]}
        settings |= {"positive": state["positive"], "row": state["row"]}
    if source not in BUILT_IN and state["points"] != _first_points():
        settings["rowsLeftOut"] = True
    return Scene(None, settings, code)


def _first_points() -> list[list[float]]:
    """Two clouds, which leave the third pen to the reader."""
    rng = np.random.default_rng(7)
    clouds = [rng.normal([4, 6], [1.3, 0.9], (15, 2)), rng.normal([7.5, 4], [0.8, 1.5], (15, 2))]
    return [[x, y, k] for k, cloud in enumerate(clouds) for x, y in cloud.round(2).tolist()]
