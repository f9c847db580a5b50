"""Read the numbers and the labels of a loss table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import as_floats, is_frame
from bayesdoc._core.inputs.frames import frame_numbers, index_names
from bayesdoc._core.inputs.labels import distinct_labels, label_array, positions
from bayesdoc._core.inputs.row_labels import in_one_order
from bayesdoc._core.inputs.tables import as_frame
from bayesdoc._core.limits import LARGEST_LOSS
from bayesdoc._core.types import Array, Floats, Labels, RowLabels


def read_table(table: Any) -> tuple[Floats, list[Any] | None, list[Any] | None, RowLabels]:
    """Return the numbers, and any labels that they have: down, across, and of the examples."""
    down = across = index = None
    if isinstance(table, Mapping):
        values, down, across, index = _read_nested(table)
    elif is_frame(table := as_frame(table, "The loss table")):
        values = frame_numbers(table, "The loss table").astype(np.float64)
        down = index_names(table.index) if hasattr(table, "index") else None
        across = index_names(table.columns)
    else:
        values = as_floats(table, "The loss table")
    if values.ndim not in (2, 3) or not values.size:
        raise ValueError(
            f"The loss table must be 2-D, or 3-D for one table per example; got {values.shape}."
        )
    if not values.min() > -np.inf:
        raise ValueError("The loss table holds NaN or -inf: give a cost in every cell.")
    require_in_range(values, "The loss table")
    return values, down, across, index


def require_in_range(costs: Floats, name: str) -> None:
    if costs.min() < -LARGEST_LOSS or ((costs > LARGEST_LOSS) & (costs < np.inf)).any():
        raise ValueError(
            f"{name} holds a number beyond ±{LARGEST_LOSS:g}. Use np.inf to forbid an action, or "
            "divide every cost by the same amount."
        )


def _read_nested(table: Mapping[Any, Any]) -> tuple[Floats, list[Any], list[Any], RowLabels]:
    if not table or not all(isinstance(row, Mapping) and row for row in table.values()):
        raise ValueError("The loss table must be a dict of dicts, such as {'wait': {'ill': 6}}.")
    across = list(next(iter(table.values())))
    names, given = [], []
    for label, row in table.items():
        name = f"Row {label!r} of the loss table"
        entries = list(row.values())
        given += [entries[i] for i in positions(list(row), across, name)]
        names += [name] * len(across)
    given, index = in_one_order(given, "the loss table")
    cells = list(map(as_floats, given, names))
    if len({cell.shape for cell in cells} - {()}) > 1:
        raise ValueError("Each cell of the loss table must be one number, or one per example.")
    values = np.stack(np.broadcast_arrays(*cells), axis=-1)
    return values.reshape(*values.shape[:-1], len(table), len(across)), list(table), across, index


def name_axis(
    values: Floats, axis: int, own: list[Any] | None, given: Labels | None, name: str
) -> tuple[Floats, Array | None]:
    """Label an axis. If it has labels already, `given` only reorders it."""
    if given is None:
        return values, None if own is None else distinct_labels(own, name)
    labels = distinct_labels(given, name)
    if own is not None:
        return values.take(positions(label_array(own), labels, "The loss table"), axis), labels
    if len(labels) != values.shape[axis]:
        raise ValueError(
            f"{name} has {len(labels)} labels, but the loss table has {values.shape[axis]} "
            f"{name}. Check rows= and the shape of the table."
        )
    return values, labels
