"""Match rows by their pandas index."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import is_series
from bayesdoc._core.inputs.labels import listing
from bayesdoc._core.types import Indices, RowLabels


def is_numbered(index: Any) -> bool:
    """Tell whether an axis has only the numbers that pandas gives by default."""
    return type(index).__name__ == "RangeIndex" and (index.start, index.step) == (0, 1)


def row_labels(table: Any) -> RowLabels:
    """Return the index of a frame, a Series, or a dict of Series, if there is one."""
    if isinstance(table, Mapping):
        return in_one_order(table.values(), "the dict")[1]
    return table.index if hasattr(type(table), "iloc") else None


def row_order(have: RowLabels, want: RowLabels, name: str) -> Indices | None:
    """Find where each wanted row stands in `name`, or give None if rows go by position.

    They do if either side has no labels, or only default numbers that the other side does not use.
    A difference in length is left to the caller.
    """
    if have is None or want is None or len(have) != len(want) or have.equals(want):
        return None
    unique = have.is_unique and want.is_unique
    comparable = unique and have.nlevels == want.nlevels
    order: Indices = have.get_indexer(want) if comparable else np.full(len(want), -1)
    cure = "Give both the same index, or use .to_numpy() to match the rows by position."
    if (order >= 0).all():
        if is_numbered(want):  # as when a shuffled table's probabilities are put in a new frame
            raise ValueError(
                f"The index of {name} is {listing(have)}, and the rows that it goes "
                f"with are numbered 0, 1, 2, ..., which may be labels or positions. {cure}"
            )
        return order
    if is_numbered(have) or is_numbered(want):
        return None
    if not unique:
        raise ValueError(
            f"The rows of {name} cannot be matched, as an index repeats labels. {cure}"
        )
    raise ValueError(f"The index of {name} lacks the rows {listing(want[order < 0])}. {cure}")


def in_one_order(columns: Iterable[Any], name: str) -> tuple[list[Any], RowLabels]:
    """Put any Series among the columns in the order of the first, and also return its index."""
    result, index = list(columns), None
    for j, column in enumerate(result):
        if is_series(column):
            if (order := row_order(column.index, index, f"a Series in {name}")) is not None:
                result[j] = column.iloc[order]
            elif index is None or is_numbered(index):
                index = column.index
    return result, index
