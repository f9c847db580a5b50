"""What the controls say. playground/view/data/model.ts describes the same shape."""

from typing import Any, TypedDict

import numpy as np

import bayesdoc as bd
from playground.engine.controls import Complaints, number
from playground.engine.data.tables import BUILT_IN, table
from playground.engine.limits import (
    MODEL_FOR,
    MODELS,
    MOST_CLASSES,
    MOST_HELD_OUT,
    MOST_TABLE_CLASSES,
)
from playground.engine.stakes import REJECT, Stakes, costs


class Heading(TypedDict):
    name: str
    kind: str
    labels: bool
    ticked: bool


class State(Stakes):
    """`loss` is empty where the classes are too many to edit it, and `priors` always is."""

    source: str
    title: str
    credit: str | None
    points: list[list[float]]
    columns: list[Heading]
    label: int
    model: str
    heldOut: float | None
    seed: int
    equalPriors: bool
    query: str | None


def relabel(request: dict[str, Any]) -> State:
    """The state in which a `source` opens with that `label`, keeping what it can of `before`."""
    source, label, before = request["source"], request["label"], request.get("before") or {}
    points = request.get("points", [])
    columns = table(source, points)
    name, levels = columns[label].name, columns[label].levels
    if levels is None or not 2 <= len(levels) <= MOST_TABLE_CLASSES:
        raise ValueError(f"The label {name!r} must have from 2 to {MOST_TABLE_CLASSES} classes.")
    headings: list[Heading] = before.get("columns") or [
        {
            "name": each.name,
            "kind": each.kind,
            "labels": 2 <= len(each.levels or ()) <= MOST_TABLE_CLASSES,
            "ticked": each.useful,
        }
        for each in columns
    ]
    kinds = {each["kind"] for j, each in enumerate(headings) if each["ticked"] and j != label}
    model = next((MODEL_FOR[kind] for kind in MODEL_FOR if kind in kinds), MODEL_FOR["number"])
    if kinds.intersection(MODELS.get(before.get("model", ""), ())):
        model = before["model"]
    loss: Any = (1 - np.eye(len(levels))).tolist() if len(levels) <= MOST_CLASSES else []
    data = getattr(bd.datasets, source)() if source in BUILT_IN else None
    return {
        "source": source,
        "title": request["title"],
        "credit": data and f"{data.credit} {data.licence.partition(' (')[0]}.",
        "points": points,
        "columns": headings,
        "label": label,
        "model": model,
        "heldOut": before.get("heldOut", 0.3),
        "seed": before.get("seed", 0),
        "equalPriors": before.get("equalPriors", False),
        "query": None,
        "classes": sorted(levels),
        "priors": [],
        "actions": None,
        "loss": loss,
        "reject": before.get("reject", {"allowed": False, "cost": 0.2}),
    }


def features(state: State) -> list[int]:
    """The ticked columns that the model can read."""
    return [
        j
        for j, each in enumerate(state["columns"])
        if each["ticked"] and j != state["label"] and each["kind"] in MODELS[state["model"]]
    ]


def checked_loss(state: State, classes: list[str] | None = None) -> bd.Loss:
    """Check every control, and return the loss for these classes, or for them all."""
    complaints, classes = Complaints(), classes or state["classes"]
    with complaints.about("features"):
        if not features(state):
            raise ValueError(f"Tick a feature for {state['model']} to read.")
    with complaints.about("held-out"):
        if not 0 <= number(state["heldOut"]) <= MOST_HELD_OUT:
            raise ValueError(f"Enter a share from 0 to {MOST_HELD_OUT}.")
    loss = bd.Loss.zero_one(classes)
    with complaints.about("loss"):
        if state["loss"]:
            kept = [state["classes"].index(label) for label in classes]
            cells = np.array(costs(state["loss"]))[np.ix_(kept, kept)]
            loss = bd.Loss(cells, rows="action", classes=classes)
    with complaints.about("reject-cost"):
        if state["reject"]["allowed"]:
            name = "no decision" if REJECT in classes else REJECT
            loss = loss.with_reject(number(state["reject"]["cost"]), name)
    complaints.raise_any()
    return loss
