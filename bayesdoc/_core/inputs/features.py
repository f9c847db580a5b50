"""Read the features `X` as rows."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from bayesdoc._core.inputs.arrays import as_array, as_numbers, is_frame, is_series
from bayesdoc._core.inputs.frames import frame_numbers, index_names, row_slice, select
from bayesdoc._core.inputs.labels import distinct_labels, label_at, positions
from bayesdoc._core.inputs.sparse import Rows, as_sparse, entries, locate_entry, tidied
from bayesdoc._core.inputs.tables import Frame, as_frame
from bayesdoc._core.inputs.vocabulary import Vocabulary
from bayesdoc._core.types import Array, Indices, Mask

WINDOW_CELLS = 1 << 21


def feature_names(X: Any) -> Array | None:
    """Return a frame's column names, or None for anything without names."""
    if type(X) is np.ndarray:
        return None
    X = as_frame(X)
    return distinct_labels(X.columns, "The header of X") if is_frame(X) else None


def as_query(X: Any, names: Array | None) -> Any:
    """Do as `as_frame`, for a model whose features are fixed. Dicts need them to have names."""
    if type(X) is np.ndarray:
        return X
    X = as_frame(X)
    if names is None and isinstance(X, Frame) and X.keyed and X.shape[1] > 1:
        raise ValueError(
            "X holds dicts, which are matched by name, but the features have no names. Fit on a "
            "frame or on dicts, give a BayesClassifier its features=, or pass rows as lists."
        )
    return X


def describe_column(names: Array | None, index: int) -> str:
    """Name a column for an error message."""
    return f"column {index if names is None else label_at(names, index)!r}"


def read_cells(X: Any, names: Array | None = None) -> Array:
    """Make an array of `X`, with named columns put in the order of `names`."""
    if type(X) is np.ndarray:
        return as_numbers(X, "X")
    if is_frame(X := as_frame(X)):
        return frame_numbers(select(X, names), "X")
    return _in_order(X, as_numbers(X, "X"), names)


def read_points(
    X: Any,
    d: int,
    names: Array | None,
    vocabulary: Vocabulary | None,
    *,
    sparse: bool = False,
    lazy: bool = False,
) -> tuple[Array, bool]:
    """Return (n, d) numeric rows, and whether the caller gave a single point.

    Two options give something that has only an array's `shape` and slices of rows. `sparse` says
    that X is a sparse matrix, and `lazy` lets a long table of names be encoded as it is sliced.
    """
    if sparse:
        return as_points(cast(Array, as_sparse(X)), d)[0], len(X.shape) == 1
    if type(X) is np.ndarray and vocabulary is None:
        return as_points(as_numbers(X, "X"), d)
    X = as_query(X, names)
    single = isinstance(X, Frame) and X.single
    if vocabulary is None:
        rows, point = as_points(read_cells(X, names), d)
        return rows, point or single
    if is_frame(X):
        table = select(X, names)
        as_points(np.empty((0, table.shape[1])), d)
    else:
        table, single = as_points(_in_order(X, as_cells(X), names), d)
    encode = partial(vocabulary.encode, describe=partial(column_of_x, names))
    if lazy and table.shape[0] > window_rows(d):
        return cast(Array, _Coded(table, encode)), single
    return encode(table), single


def window_rows(d: int) -> int:
    """Say how many rows of a table to convert at a time: enough to pay for a call by column."""
    return max(WINDOW_CELLS // d, WINDOW_CELLS >> 8)


class _Coded:
    """The codes of a long table, made a window at a time as its blocks of rows are asked for."""

    def __init__(self, table: Any, encode: Callable[[Any], Array]) -> None:
        self.table, self.shape, self.encode = table, table.shape, encode
        self.start, self.window = 0, np.empty((0, self.shape[1]))

    def __getitem__(self, rows: slice) -> Array:
        start, stop, _ = rows.indices(self.shape[0])
        if start < self.start or stop > self.start + len(self.window):
            end = max(stop, start + window_rows(self.shape[1]))
            self.start, self.window = start, self.encode(row_slice(self.table, slice(start, end)))
        return self.window[start - self.start : stop - self.start]


def as_cells(X: Any) -> Array:
    """Make an array that may hold names as well as numbers."""
    # A list stays as objects, or its numbers would become text beside any strings.
    return np.array(X, dtype=object) if isinstance(X, list | tuple) else as_array(X, "X")


def column_of_x(names: Array | None, index: int) -> str:
    """Open a sentence about one column."""
    return f"In X, {describe_column(names, index)}"


def _in_order(X: Any, cells: Array, names: Array | None) -> Array:
    """Match the entries of a Series that is one point to the features' names."""
    if names is not None and len(names) > 1 and is_series(X) and index_names(X.index):
        return cells[positions(X.index, names, "X")]
    return cells


def require_table(X: Array) -> Array:
    """Insist on shape (n, d), as estimators do."""
    if X.ndim != 2:
        raise ValueError(
            f"X must have shape (rows, features); got {X.shape}. Reshape your data with "
            "X.reshape(-1, 1) for one feature, X.reshape(1, -1) for one row, "
            "or X.reshape(len(X), -1) to flatten each row."
        )
    return X


def as_points(X: Array, d: int) -> tuple[Array, bool]:
    """Return (n, d) rows, and whether the caller gave a single point. 0 is any d."""
    d = d or (X.shape[1] if X.ndim == 2 else 1)
    if X.ndim == 2 and X.shape[1] == d:
        return X, False
    if X.ndim < 2 and d == 1:
        return X.reshape(-1, 1), X.ndim == 0
    if X.shape == (d,):
        return X[None], True
    raise ValueError(
        f"X has shape {X.shape}, but there {'is 1 feature' if d == 1 else f'are {d} features'}: "
        f"pass shape (n, {d}), or a single point."
    )


# Each refusal names the first cell at fault. `first_row` is the number of the block's first row
# in the user's table, or the numbers of all its rows.


def refuse_infinity(X: Rows, first_row: int | Indices = 0, names: Array | None = None) -> None:
    """Raise if a cell is infinite, and say where."""
    if entries(X).dtype.kind == "f" and (infinite := np.isinf(entries(X))).any():
        where = _place(X, infinite, first_row, names)
        raise ValueError(
            f"X holds infinity in {where}: use a finite value, or NaN for a missing one."
        )


def refuse_negative(X: Rows, first_row: int | Indices = 0, names: Array | None = None) -> None:
    """Raise if a count is negative, and say where."""
    X = tidied(X)
    if (negative := entries(X) < 0).any():
        raise ValueError(
            f"Negative values in data: X holds {entries(X)[negative][0]:g} in "
            f"{_place(X, negative, first_row, names)}, and a count must be 0 or more. "
            "For measurements, use GaussianNB."
        )


def refuse_non_binary(X: Rows, first_row: int | Indices, names: Array | None) -> None:
    """Raise if a cell is not 0, 1 or missing, and say where."""
    cells = entries(X := tidied(X))
    if (other := (cells != 0) & (cells != 1) & (cells == cells)).any():
        raise ValueError(
            f"X holds {cells[other][0]:g} in {_place(X, other, first_row, names)}, where 0 or 1 "
            "is needed. Give a threshold, such as binarize=0."
        )


def _place(X: Rows, flags: Mask, first_row: int | Indices, names: Array | None) -> str:
    """Name the first flagged cell, given the number of the first row, or of every row."""
    row, column = locate_entry(X, flags)
    number = first_row[row] if isinstance(first_row, np.ndarray) else first_row + row
    return f"row {number}, {describe_column(names, column)}"
