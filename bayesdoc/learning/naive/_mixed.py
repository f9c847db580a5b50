"""Tell numeric columns from named ones, and gather the statistics of both."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from numbers import Real
from typing import Any, Self

import numpy as np

from bayesdoc._core.inputs.arrays import as_array, as_numbers, is_missing
from bayesdoc._core.inputs.features import column_of_x, window_rows
from bayesdoc._core.inputs.frames import columns_of, holds_numbers, row_slice
from bayesdoc._core.inputs.labels import distinct_labels, encode, position
from bayesdoc._core.moments import Moments
from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.learning.examples import Examples, gather_moments
from bayesdoc.learning.naive._tables import Table, Tables, count_column

_CURE = "Convert it to numbers, or list it in categorical=."


@dataclass(frozen=True, eq=False)
class Mixed:
    """Moments and a table for every column, of which one is empty.

    A chunk in which a column is all gaps cannot tell its kind, and this way need not.
    """

    moments: Moments
    tables: Tables

    def expand(self, where: Indices, n_classes: int) -> Self:
        """Move class k to place `where[k]` among `n_classes`. The other classes have no rows."""
        return type(self)(
            self.moments.expand(where, n_classes), self.tables.expand(where, n_classes)
        )

    def reorder(self, columns: Indices) -> Self:
        """Return the statistics of `X[:, columns]`."""
        return type(self)(self.moments.reorder(columns), self.tables.reorder(columns))

    def merge(self, other: Self) -> Self:
        """Return the statistics of both sets of rows."""
        return type(self)(self.moments.merge(other.moments), self.tables.merge(other.tables))

    def scaled(self, factor: float) -> Self:
        """Multiply every row's weight by `factor`."""
        return type(self)(self.moments.scaled(factor), self.tables.scaled(factor))

    def numeric_columns(self, names: Array | None) -> Indices:
        """List the columns that have held a number, and insist that they held nothing else."""
        numeric = np.flatnonzero(~np.isnan(self.moments.low))
        for j in numeric.tolist():
            if self.tables[j].outcomes:
                raise ValueError(
                    f"{column_of_x(names, j)} has held both numbers and names. {_CURE}"
                )
        return numeric


def gather_mixed(examples: Examples, categorical: Any) -> Mixed:
    """Gather both kinds of column. Those in `categorical` are names whatever they hold."""
    X, names, (n, d) = examples.X, examples.names, examples.X.shape
    labels = np.arange(d) if names is None else names
    listed = [] if categorical is None else distinct_labels(categorical, "categorical").tolist()
    forced = {position(labels, label, "column (listed in categorical=)") for label in listed}
    columns = columns_of(X)
    numeric = [
        j
        for j, column in enumerate(columns)
        if j not in forced and _is_numeric(column, column_of_x(names, j))
    ]
    tables = [Table([], np.zeros((len(examples.classes), 0)))] * d
    for j in sorted(set(range(d)) - set(numeric)):
        tables[j] = count_column(columns[j], examples, column_of_x(names, j))
    step = window_rows(d)
    windows = (slice(start, min(start + step, n)) for start in range(0, n, step))
    moments = reduce(Moments.merge, (_moments(examples, columns, numeric, w) for w in windows))
    return Mixed(moments, Tables(tables))


def _moments(examples: Examples, columns: list[Any], numeric: list[int], rows: slice) -> Moments:
    """Gather the numeric columns of some rows, so that no copy of the whole table is made."""
    _, codes, classes, _, weights, names, origin, *_ = examples
    # With no numeric column, one of gaps gives moments of the right form.
    numbers = np.full((rows.stop - rows.start, len(numeric) or 1), np.nan, order="F")
    for i, j in enumerate(numeric):
        numbers[:, i] = as_numbers(row_slice(columns[j], rows), column_of_x(names, j))
    numeric, (present, own) = numeric or [0], encode(codes[rows])
    window = examples._replace(
        X=numbers,
        codes=own,
        classes=classes[present],
        weights=None if weights is None else weights[rows],
        names=np.array(numeric) if names is None else names[numeric],
        origin=np.arange(rows.start, rows.stop) if origin is None else origin[rows],
    )
    moments = _widened(gather_moments(window, "diagonal"), numeric, len(columns))
    return moments.expand(present, len(classes))


def _is_numeric(column: Any, name: str) -> bool:
    dtype = column.dtype
    if holds_numbers(dtype):
        return not str(dtype).lower().startswith("bool")
    if str(dtype).lower().startswith(("list", "array", "struct")):
        raise ValueError(f"{name} holds several values a row: give each its own column.")
    if str(dtype).lower().startswith(("categor", "enum", "str", "dictionary")):
        return False
    cells = as_array(column, name)
    if cells.dtype.kind in "mMc" or str(dtype).lower().startswith(("date", "time", "duration")):
        raise ValueError(f"{name} holds dates, durations or complex numbers. {_CURE}")
    if cells.dtype.kind != "O":
        return False
    known = {type(cell) for cell in cells.tolist() if type(cell) is str or not is_missing(cell)}
    kinds = {kind is not bool and issubclass(kind, Real | Decimal) for kind in known}
    if len(kinds) > 1:
        raise ValueError(f"{name} holds both numbers and names. {_CURE}")
    return kinds == {True}


def _widened(moments: Moments, columns: list[int], d: int) -> Moments:
    """Place some columns' moments among d, as if the others were all gaps."""

    def spread(values: Floats, fill: float = 0.0) -> Floats:
        wide = np.full((*values.shape[:-1], d), fill)
        wide[..., columns] = values
        return wide

    return replace(
        moments,
        means=spread(moments.means),
        remainders=spread(moments.remainders),
        scatter=spread(moments.squares()),
        low=spread(moments.low, np.nan),
        high=spread(moments.high, np.nan),
        present=spread(moments.cell_counts),
    )
