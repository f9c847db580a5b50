"""Turn Arrow tables, DuckDB relations and dicts into frames, without importing any package."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesdoc._core.inputs.arrays import as_array, is_frame
from bayesdoc._core.inputs.labels import distinct_labels, to_list
from bayesdoc._core.inputs.row_labels import in_one_order
from bayesdoc._core.types import Array

EXACT_INTEGERS = 1 << 53  # a float holds every integer below this


class Category(NamedTuple):
    """The dtype of a column that its table declares to hold names, even if they are numbers."""

    kind: str = "O"

    def __str__(self) -> str:
        return "category"


class Column:
    """One column of a `Frame`, with as much of a Series as the library uses."""

    def __init__(self, cells: Array, dtype: Any = None) -> None:
        self.cells, self.shape = cells, cells.shape
        self.dtype = cells.dtype if dtype is None else dtype

    def __len__(self) -> int:
        return len(self.cells)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.to_list())

    def __getitem__(self, rows: Any) -> "Column":
        return Column(self.cells[rows], self.dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.cells, dtype, copy=copy)

    def to_list(self) -> list[Any]:
        """List the cells as Python values."""
        return to_list(self.cells)


class Frame:
    """Named columns, with as much of a Polars frame as the library uses.

    Attributes:
        keyed: Whether it came from dicts. Their keys have no order, and may be left out.
        single: Whether it came from one dict that is one row.
    """

    def __init__(
        self, by_name: dict[Any, Column], n: int, keyed: bool = False, single: bool = False
    ) -> None:
        self.by_name, self.shape, self.keyed, self.single = (
            by_name,
            (n, len(by_name)),
            keyed,
            single,
        )

    @property
    def columns(self) -> list[Any]:
        """The names."""
        return list(self.by_name)

    @property
    def dtypes(self) -> list[Any]:
        """The type of each column."""
        return [column.dtype for column in self]

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Column]:
        return iter(self.by_name.values())

    def __getitem__(self, key: Any) -> "Frame":
        """Pick columns by a list of names, or rows by a slice or an array."""
        if isinstance(key, list):
            absent = Column(np.broadcast_to(np.nan, len(self)))
            return Frame({name: self.by_name.get(name, absent) for name in key}, len(self))
        n = len(range(len(self))[key] if isinstance(key, slice) else np.empty(len(self), bool)[key])
        return Frame({name: column[key] for name, column in self.by_name.items()}, n, self.keyed)

    def to_numpy(self) -> Array:
        """Join the columns, as objects if their types differ."""
        kinds = {column.cells.dtype for column in self}
        array = np.empty(self.shape, kinds.pop() if len(kinds) == 1 else object, order="F")
        for j, column in enumerate(self):
            array[:, j] = column.cells
        return array


def as_frame(X: Any, name: str = "X") -> Any:
    """Make a `Frame` of an Arrow table, a dict or a list of dicts. Leave anything else alone."""
    kind = type(X)
    if kind is np.ndarray or hasattr(kind, "tocsr"):  # one sparse format is a dict
        return X
    if isinstance(X, Mapping):
        return _from_dict(X, name)
    if isinstance(X, list | tuple):
        return _from_rows(X, name) if X and isinstance(X[0], Mapping) else X
    if hasattr(kind, "fetchnumpy"):  # DuckDB
        columns = X.fetchnumpy()
        pairs = zip(columns.values(), X.types, strict=True)
        read = [_exact(as_array(cells, name), cells.tolist, source) for cells, source in pairs]
        return _from_columns(list(columns), read, name)
    if not hasattr(kind, "__arrow_c_stream__") or is_frame(X):
        return X
    if hasattr(kind, "dtype") or hasattr(kind, "type"):  # one column
        return X
    return _from_arrow(X, name)


def _from_dict(cells: Mapping[Any, Any], name: str) -> Frame:
    """Read one row if the values are single, and columns if they are lists."""
    long = [
        isinstance(cell, list | tuple | range) or bool(getattr(cell, "shape", ()))
        for cell in cells.values()
    ]
    if not any(long):
        return Frame(_from_rows([cells], name).by_name, 1, keyed=True, single=True)
    if not all(long) or len(set(map(len, cells.values()))) > 1:
        raise ValueError(
            f"{name} is a dict whose values differ in length: give each key one value, or a list "
            "with a value for every row."
        )
    columns = [_from_values(column, name) for column in in_one_order(cells.values(), name)[0]]
    return Frame(dict(zip(cells, columns, strict=True)), len(columns[0]), keyed=True)


def _from_rows(rows: Sequence[Any], name: str) -> Frame:
    keys: dict[Any, Any] = {}
    for i, row in enumerate(rows):
        if not isinstance(row, Mapping):
            raise ValueError(
                f"Row {i} of {name} is a {type(row).__name__}, but row 0 is a dict: give every "
                "row as a dict."
            )
        keys.update(row)
    columns = {key: _from_values([row.get(key) for row in rows], name) for key in keys}
    return Frame(columns, len(rows), keyed=True)


def _from_values(values: Any, name: str) -> Column:
    """Hold numbers in a numeric dtype if that changes none of them, and all else as objects."""
    if hasattr(values, "shape"):
        cells = as_array(values, name)
        if cells.ndim != 1:
            raise ValueError(f"{name} holds several values a row: give each its own key.")
        return _exact(
            cells, values.to_list if hasattr(values, "to_list") else cells.tolist, values.dtype
        )
    items = to_list(values)
    kinds = set(map(type, items))
    if kinds & {list, tuple, dict, np.ndarray}:
        raise ValueError(f"{name} holds several values a row: give each its own column.")
    exact = int not in kinds or all(abs(x) < EXACT_INTEGERS for x in items if type(x) is int)
    if kinds == {bool} or (exact and kinds <= {int, float, type(None)}):
        return Column(np.array(items, None if len(kinds) == 1 and items[0] is not None else float))
    return Column(np.fromiter(items, object, len(items)))


def _exact(cells: Array, as_list: Callable[[], list[Any]], source: object) -> Column:
    """Keep what a column's `source` type says: that it holds categories, or whole numbers."""
    kind = str(source).lower()
    declared = kind.startswith(("categor", "dictionary", "enum"))
    whole = declared or kind.startswith(("int", "uint", "bigint", "ubigint"))
    if whole and cells.dtype.kind == "f" and (abs(cells) >= EXACT_INTEGERS).any():
        cells = np.array(as_list(), object)  # a null turned them into floats, which round
    return Column(cells, Category() if declared else None)


def _from_columns(names: list[Any], columns: list[Column], name: str) -> Frame:
    distinct_labels(names, f"The header of {name}")
    return Frame(dict(zip(names, columns, strict=True)), len(columns[0]) if columns else 0)


def _from_arrow(table: Any, name: str) -> Any:
    """Read a pyarrow table. Any other source of Arrow data needs a package that is loaded."""
    if not type(table).__module__.startswith("pyarrow") or not hasattr(table, "column_names"):
        if "pyarrow" in sys.modules:
            table = sys.modules["pyarrow"].table(table)
        elif "polars" in sys.modules:
            return sys.modules["polars"].DataFrame(table)
        else:
            raise ValueError(
                f"{name} is a {type(table).__name__}, whose Arrow data needs a reader: import "
                "pyarrow or polars first, or pass a dict of its columns."
            )
    columns = []
    for column in table.columns:
        plain = column.cast(column.type.value_type) if hasattr(column.type, "ordered") else column
        columns.append(_exact(plain.to_numpy(zero_copy_only=False), plain.to_pylist, column.type))
    return _from_columns(table.column_names, columns, name)
