"""Read pandas and Polars frames by their protocols, without importing either."""

from typing import Any

import numpy as np

from bayesdoc._core.errors import warn
from bayesdoc._core.inputs.arrays import as_numbers, is_frame
from bayesdoc._core.inputs.labels import listing, to_list
from bayesdoc._core.inputs.row_labels import is_numbered
from bayesdoc._core.inputs.tables import Frame
from bayesdoc._core.types import Array


def index_names(index: Any) -> list[Any] | None:
    """List the labels of an axis, or None where pandas merely numbered it."""
    if is_numbered(index):
        return None
    return index.tolist() if hasattr(index, "tolist") else to_list(index)


def select(frame: Any, features: Array | None) -> Any:
    """Pick the columns of X by name, in the order given. None takes them as they are."""
    keyed = isinstance(frame, Frame) and frame.keyed
    if keyed:  # from here on, the columns have an order
        frame = frame[frame.columns]
    if features is None:
        return frame
    have, names = list(index_names(frame.columns) or frame.columns), to_list(features)
    if have == names:
        return frame
    known = set(have)
    absent = [column for column in names if column not in known]
    # A dict may leave keys out. But one that has only other keys is surely a mistake.
    if keyed and (len(absent) < len(names) or not have):
        _check_spelling(absent, known.difference(names))
    elif absent:
        raise ValueError(
            f"X lacks the columns {listing(absent)}: it has {listing(have)}. "
            "Columns are matched by name, so add or rename them."
        )
    return frame[names]


def _check_spelling(absent: list[Any], unused: set[Any]) -> None:
    if not (absent and unused):
        return
    from difflib import get_close_matches

    def plain(name: Any) -> str:
        return "".join(str(name).lower().replace("_", " ").split())

    names = {plain(name): name for name in absent}
    for key in unused:
        if plain(key) in names:
            raise ValueError(
                f"X has the key {key!r}, but the column is {names[plain(key)]!r}. Rename the key, "
                "or give that column as None if its value is missing."
            )
        # A name that is only alike may be another field, as "income_2" is beside "income_1".
        for near in get_close_matches(plain(key), names, n=1, cutoff=0.8):
            warn(
                f"X has the key {key!r}, which is ignored, and lacks {names[near]!r}, which "
                "counts as missing. If they are the same, rename the key.",
                UserWarning,
            )


def columns_of(table: Any) -> list[Any]:
    """List the columns of an array or a frame, each in its own dtype."""
    if not is_frame(table):
        return list(table.T)
    if not hasattr(table, "items"):
        return list(table)
    if table.shape[1] < 32 or table.size > 1 << 22:
        return [column for _, column in table.items()]
    # A Series is slow to make, so numbers leave a dtype at a time: 4 times as fast for wide frames.
    groups: dict[Any, list[int]] = {}
    for j, dtype in enumerate(table.dtypes.tolist()):
        plain = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
        groups.setdefault(dtype.str if plain else None, []).append(j)
    columns: dict[int, Any] = {}
    for kind, own in groups.items():
        part = table.iloc[:, own]
        found = (column for _, column in part.items()) if kind is None else part.to_numpy().T
        columns.update(zip(own, found, strict=True))
    return [columns[j] for j in range(len(columns))]


def row_slice(table: Any, rows: slice) -> Any:
    """Take neighbouring rows of an array, a frame or a column, by position."""
    return table.iloc[rows] if hasattr(type(table), "iloc") else table[rows]


def holds_numbers(dtype: Any) -> bool:
    """Tell whether a NumPy, pandas or Polars dtype is one of real numbers or of booleans."""
    if hasattr(dtype, "is_numeric"):
        return bool(dtype.is_numeric()) or str(dtype) == "Boolean"
    return dtype.kind in "biuf"


def holds_nullable_integers(dtype: Any) -> bool:
    """Tell whether a dtype is of integers that a missing value would turn into floats."""
    return not isinstance(dtype, np.dtype) and str(dtype).lower().startswith(("int", "uint"))


def plain_numbers(frame: Any) -> Array | None:
    """Return a frame as an array if all its columns hold the same kind of number."""
    kinds = set(frame.dtypes)
    if len(kinds) == 1 and holds_numbers(kind := kinds.pop()):
        array = frame.to_numpy()
        if array.dtype.kind in ("iu" if holds_nullable_integers(kind) else "biuf"):
            return np.asarray(array)
    return None


def frame_numbers(frame: Any, name: str) -> Array:
    """Make an (n, columns) array of a frame, naming any column that is not numeric."""
    # pandas converts a few rows faster than it lists their dtypes: 1.5 to 5 times for one row.
    short = hasattr(type(frame), "iloc") and len(frame) <= 32
    if short and (cells := frame.to_numpy()).dtype.kind in "biuf":
        return np.asarray(cells)
    if (array := plain_numbers(frame)) is not None:
        return array
    array = np.empty(frame.shape, order="F")
    for j, (label, column) in enumerate(zip(frame.columns, columns_of(frame), strict=True)):
        where = f"Column {label!r} of {name}"
        if (numbers := as_numbers(column, where)).ndim > 1:
            raise ValueError(f"{where} holds several values a row: give each its own column.")
        array[:, j] = numbers
    return np.asarray(array)
