"""The JSON form of a loss: each action with its costs, in class order."""

import math
from typing import Any

import numpy as np

from bayesdoc._core.limits import MOST_JSON_BYTES, MOST_JSON_REJECTS
from bayesdoc._core.types import Array
from bayesdoc.decision.loss import Loss
from bayesdoc.saving.heading import write_file
from bayesdoc.saving.strict_json import Node, write_labels, write_unbounded


def loss_to_json(loss: Loss) -> str:
    """Write a loss as a file of its own."""
    return write_file("Loss", write_loss(loss))


def write_loss(loss: Loss) -> dict[str, Any]:
    """Write a loss that stands alone, and so may have no names for its classes yet."""
    if loss.examples is not None:
        raise ValueError(
            "This loss has one table per example, so it belongs with those examples and cannot be "
            "saved. Keep the costs as columns of your data, and make the Loss from them."
        )
    actions = write_actions(loss) or []
    *_, awaits_names = loss.signature()
    if awaits_names:
        _require_few_added(len(actions) - len(loss.classes))
        for row in actions[: len(loss.classes)]:
            row["action"] = None
    classes = write_labels(loss.classes, "class") if loss.named else None
    return {"classes": classes, "actions": actions}


def read_loss(node: Node) -> Loss:
    """Read what `write_loss` wrote."""
    classes, actions = node.fields("classes", "actions")
    if not (rows := actions.items()):
        raise actions.expected("a list of one or more actions")
    if classes.value is not None:
        return _named(actions, classes.labels(), len(classes.value))
    K = len(rows[0]["costs"].items())
    if rows[0]["action"].value is not None:
        return _named(actions, None, K)
    if len(rows) < K or any(row["action"].value is not None for row in rows[:K]):
        raise actions.fault(f"must name all its actions, or all but the first {K}")
    _require_few_added(len(rows) - K)
    table = [row.fields("action", "costs")[1].unbounded(K, "costs") for row in rows]
    loss = actions.build(Loss, table=table[:K], rows="action")
    for row, costs in zip(rows[K:], table[K:], strict=True):
        if (costs != costs[0]).any():
            raise row["costs"].expected("the same for every class, as it is a reject cost")
        loss = row.build(loss.with_reject, cost=costs[0], name=row["action"].label())
    return loss


def write_actions(loss: Loss | None) -> list[dict[str, Any]] | None:
    """Write a classifier's loss, whose classes are listed elsewhere."""
    if loss is None:
        return None
    if (cells := math.prod(loss.shape)) * len("0.0, ") > MOST_JSON_BYTES:
        raise ValueError(
            f"The JSON is too large: the loss table has {cells:,} costs, and the limit is "
            f"{MOST_JSON_BYTES:,} bytes. Save the model with loss=None, and add the loss once it "
            "is opened, by replace(loss=...)."
        )
    rows = zip(write_labels(loss.actions, "action"), loss.costs, strict=True)
    return [{"action": action, "costs": write_unbounded(costs)} for action, costs in rows]


def read_actions(node: Node, classes: Array) -> Loss | None:
    """Read what `write_actions` wrote."""
    return None if node.value is None else _named(node, classes, len(classes))


def _named(node: Node, classes: Array | None, count: int) -> Loss:
    rows = [row.fields("action", "costs") for row in node.items()]
    actions = [action.label() for action, _ in rows]
    table = np.array([costs.unbounded(count, "costs, one for each class") for _, costs in rows])
    return node.build(Loss, table=table, rows="action", classes=classes, actions=actions)


def _require_few_added(count: int) -> None:
    if count > MOST_JSON_REJECTS:
        raise ValueError(
            f"JSON holds at most {MOST_JSON_REJECTS} reject actions for a loss whose classes have "
            "no names. Name them with classes=."
        )
