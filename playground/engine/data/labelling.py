"""Open a table with a label. The settings of the table before it carry over, by name."""

from typing import Any

import bayesdoc as bd
from playground.engine.data.state import Heading, State, features
from playground.engine.data.tables import BUILT_IN, Column, table
from playground.engine.limits import DEFAULT_MODEL, MOST_CLASSES, MOST_TABLE_CLASSES

_DEFAULTS: dict[str, Any] = {
    "model": DEFAULT_MODEL,
    "heldOut": 0.3,
    "seed": 0,
    "equalPriors": False,
    "reject": {"allowed": False, "cost": 0.2},
    "limit": {"on": False, "share": 0.1},
}


def relabel(request: dict[str, Any]) -> State:
    """The state in which a `source` opens with that `label`, keeping what it can of `before`."""
    source, label, points = request["source"], request["label"], request.get("points", [])
    columns = table(source, points)
    name, levels = columns[label].name, columns[label].levels
    if levels is None or not 2 <= len(levels) <= MOST_TABLE_CLASSES:
        raise ValueError(f"The label {name!r} must have from 2 to {MOST_TABLE_CLASSES} classes.")
    before, classes = request.get("before") or {}, sorted(levels)
    if before and not _related(before, columns):
        before = {}
    same_label = bool(before) and before["columns"][before["label"]]["name"] == name
    # The review of a new file starts from the earlier ticks, and has the last word on them.
    headings = () if request.get("loaded") else before.get("columns", ())
    earlier = {each["name"]: each for each in headings}
    data = getattr(bd.datasets, source)() if source in BUILT_IN else None
    state: Any = {key: before.get(key, value) for key, value in _DEFAULTS.items()} | {
        "source": source,
        "title": request["title"],
        "credit": data and f"{data.credit} {data.licence.partition(' (')[0]}.",
        "points": points,
        "columns": [_heading(each, earlier.get(each.name)) for each in columns],
        "label": label,
        "classes": classes,
        "priors": [],
        "actions": None,
        "loss": _costs(classes, before if same_label else {}),
        "panel": before.get("panel", "checks"),
        "positive": before["positive"] if same_label and before["positive"] in classes else None,
        "row": None,
        "query": None,
        "carried": None,
    }
    if not features(state):
        state["model"] = DEFAULT_MODEL
    if before and request.get("loaded"):
        state["carried"] = _carried(state, before, same_label)
    opened: State = state
    return opened


def _related(before: dict[str, Any], columns: list[Column]) -> bool:
    """Say whether a table has the earlier label's column, and another of the earlier columns."""
    names, earlier = {each.name for each in columns}, [each["name"] for each in before["columns"]]
    return earlier[before["label"]] in names and len(names.intersection(earlier)) > 1


def _heading(column: Column, earlier: Heading | None) -> Heading:
    return {
        "name": column.name,
        "kind": column.kind,
        "labels": 2 <= len(column.levels or ()) <= MOST_TABLE_CLASSES,
        "ticked": earlier["ticked"] if earlier else column.useful,
    }


def _costs(classes: list[str], before: dict[str, Any]) -> list[list[Any]]:
    """The 0-1 loss, but for the pairs of classes that had a cost before."""
    if len(classes) > MOST_CLASSES:
        return []
    known = {
        (before["classes"][i], before["classes"][j]): cost
        for i, row in enumerate(before.get("loss", ()))
        for j, cost in enumerate(row)
    }
    return [[known.get((a, b), float(a != b)) for b in classes] for a in classes]


def _ticks(state: Any) -> dict[str, bool]:
    others = (each for j, each in enumerate(state["columns"]) if j != state["label"])
    return {each["name"]: each["ticked"] for each in others}


def _carried(state: State, before: dict[str, Any], same_label: bool) -> str:
    """Tell the reader what a newly loaded file has kept, and what it could not."""
    costs = same_label and bool(state["loss"]) == bool(before["loss"])
    ticks = _ticks(before)
    kept = {
        "the label": same_label,
        "the model": state["model"] == before["model"],
        "the ticks": all(
            ticks.get(name, ticked) == ticked for name, ticked in _ticks(state).items()
        ),
        "the costs": costs,
        "rejection": state["reject"]["allowed"],
        "the limit on review": state["reject"]["allowed"] and state["limit"]["on"],
        "the priors": True,
    }
    listed = ", ".join(name for name, same in kept.items() if same)
    text = f"Carried over from {before['title']}: {listed} and the share held out."
    if not costs:
        return f"{text} The classes have changed, so each mistake now costs 1."
    if new := [repr(name) for name in state["classes"] if name not in before["classes"]]:
        text += f" A mistake with a new class costs 1: {', '.join(new[:MOST_CLASSES])}."
    return text
