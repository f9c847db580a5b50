"""What the controls say. playground/view/data/model.ts describes the same shape."""

from typing import Any, TypedDict

import numpy as np

import bayesdoc as bd
from playground.engine.controls import Complaints, number
from playground.engine.limits import MODELS, MOST_HELD_OUT
from playground.engine.stakes import REJECT, Stakes, costs


class Heading(TypedDict):
    name: str
    kind: str
    labels: bool
    ticked: bool


class Limit(TypedDict):
    on: bool
    share: float | None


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
    limit: Limit
    panel: str
    positive: str | None
    row: float | None
    query: str | None
    carried: str | None


def features(state: State) -> list[int]:
    """The ticked columns that the model can read."""
    return [
        j
        for j, each in enumerate(state["columns"])
        if each["ticked"] and j != state["label"] and each["kind"] in MODELS[state["model"]]
    ]


def marked_columns(state: State) -> dict[str, list[int]]:
    """The arguments that tell a model of mixed columns which features are names, and which text."""
    if "name" not in MODELS[state["model"]]:
        return {}
    kinds = [state["columns"][j]["kind"] for j in features(state)]
    return {
        argument: [i for i, each in enumerate(kinds) if each == kind]
        for argument, kind in (("categorical", "name"), ("text", "text"))
        if kind in kinds
    }


def capacity(state: State, loss: bd.Loss) -> dict[Any, float] | None:
    """The share of a group of rows that may go to review, as `decide` takes it."""
    if not (state["reject"]["allowed"] and state["limit"]["on"]):
        return None
    return {loss.actions.tolist()[-1]: number(state["limit"]["share"])}


def checked_loss(state: State, classes: list[str] | None = None) -> bd.Loss:
    """Check every control, and return the loss for these classes, or for them all."""
    complaints, classes = Complaints(), classes or state["classes"]
    with complaints.about("features"):
        if not features(state):
            raise ValueError(f"Tick a column that {state['model']} can read.")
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
    with complaints.about("limit"):
        if any(not 0 <= share <= 1 for share in (capacity(state, loss) or {}).values()):
            raise ValueError("Enter a share from 0 to 1.")
    complaints.raise_any()
    return loss
