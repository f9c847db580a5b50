"""Features whose values are names. Inside the library, each name is a numeric code."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_array, as_numbers, is_missing
from bayesdoc._core.inputs.frames import holds_nullable_integers
from bayesdoc._core.inputs.labels import encode, label_array, to_list
from bayesdoc._core.types import Array, Floats

# Up to this many cells, looking each one up beats finding the distinct ones first.
FEW = 128


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The outcomes of each feature, or None where a feature is a number.

    An outcome's code is its position. A missing cell is NaN, and any other value is `unknown`.
    """

    outcomes: tuple[Array | None, ...]
    unknown: float = -1.0

    def encode(self, columns: Sequence[Any], describe: Callable[[int], str]) -> Array:
        """Turn columns into rows of numbers. `describe` names a column for an error."""
        exact = all(names is not None and len(names) < 1 << 24 for names in self.outcomes)
        kind = np.float32 if exact else np.float64
        codes = np.empty((len(columns[0]), len(columns)), kind, order="F")
        for j, (column, table) in enumerate(zip(columns, self._tables, strict=True)):
            if table is None:
                codes[:, j] = as_numbers(column, describe(j))
            elif len(codes) <= FEW:
                cells = to_list(as_array(_exact(column), describe(j)))
                codes[:, j] = self._look_up(cells, table, describe(j))
            else:
                seen, index = encode_column(column, describe(j))
                codes[:, j] = self._look_up([*to_list(seen), None], table, describe(j)).take(index)
        return codes

    def encode_rows(self, rows: Array, describe: Callable[[int], str]) -> Array:
        """Do the same for an array of shape (n, d), which may be its own codes already."""
        if self._are_codes(rows):
            return rows
        if len(rows) == 1 and rows.dtype.kind in "biufUO":
            try:  # one row of known names needs no work by column
                pairs = zip(self._tables, rows[0].tolist(), strict=True)
                return np.array([[(table or {})[cell] for table, cell in pairs]])
            except (KeyError, TypeError):
                pass
        return self.encode(list(rows.T), describe)

    def decode(self, codes: Array) -> Array:
        """Turn complete rows of codes back into outcomes."""
        columns = [
            column if outcomes is None else outcomes[column.astype(np.intp)]
            for column, outcomes in zip(codes.T, self.outcomes, strict=True)
        ]
        if len({column.dtype.kind for column in columns}) > 1:
            columns = [column.astype(object) for column in columns]
        return np.stack(columns, axis=1)

    def union(self, other: "Vocabulary") -> "Vocabulary":
        """Add another vocabulary's outcomes after this one's."""
        merged = tuple(
            mine
            if mine is None or theirs is None or mine is theirs
            else label_array(dict.fromkeys(to_list(mine) + to_list(theirs)))
            for mine, theirs in zip(self.outcomes, other.outcomes, strict=True)
        )
        return Vocabulary(merged, self.unknown)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.outcomes, self.unknown)

    @cached_property
    def _tables(self) -> list[dict[Any, int] | None]:
        return [
            None if names is None else {name: code for code, name in enumerate(to_list(names))}
            for names in self.outcomes
        ]

    @cached_property
    def _sizes(self) -> Array | None:
        """How many outcomes each feature has, if they are all 0, 1, 2, ... in order."""
        for names in self.outcomes:
            if names is None or names.dtype.kind not in "biuf":
                return None
            if (names != np.arange(len(names))).any():
                return None
        return np.array([len(names) for names in self.outcomes if names is not None])

    def _are_codes(self, rows: Array) -> bool:
        if self._sizes is None or rows.dtype.kind not in "biuf":
            return False
        for block in row_blocks(*rows.shape):
            cells = rows[block]
            wrong = (cells >= self._sizes) | (cells < 0)
            if rows.dtype.kind == "f":
                wrong |= np.floor(cells) < cells
            if wrong.any():
                return False
        return True

    def _look_up(self, cells: list[Any], table: dict[Any, int], name: str) -> Floats:
        try:
            return np.array([table[c] if c in table else self._stranger(c, name) for c in cells])
        except TypeError as error:
            raise ValueError(f"{name} must hold hashable values, such as strings.") from error

    def _stranger(self, cell: Any, name: str) -> float:
        refuse_infinite_category(cell, name)
        return math.nan if is_missing(cell) else self.unknown


def encode_column(column: Any, name: str) -> tuple[Array, Array]:
    """Return a column's sorted outcomes, and each cell's position. A gap is one past the end."""
    if hasattr(column, "replace_strict") and str(column.dtype).startswith(("Str", "Cat", "Enum")):
        # Polars matches text without making Python strings of it.
        text = column.cast(str)
        seen = sorted(text.drop_nulls().unique().to_list())
        index = text.replace_strict(seen, range(len(seen)), default=len(seen), return_dtype=int)
        return label_array(seen), index.to_numpy()
    return encode(_exact(column), name, allow_missing=True)


def _exact(column: Any) -> Any:
    """Keep a frame's integers that have gaps from becoming floats, which would round long ones."""
    if not holds_nullable_integers(column.dtype):
        return column
    cells = np.asarray(column)
    return np.array(column.to_list(), dtype=object) if cells.dtype.kind == "f" else cells


def refuse_infinite_category(cell: object, name: str) -> None:
    """Raise if a cell is infinite, which is the mark of a failed calculation and not a name."""
    if isinstance(cell, float) and math.isinf(cell):
        raise ValueError(f"{name} holds infinity: use a finite value, or NaN for a missing one.")
