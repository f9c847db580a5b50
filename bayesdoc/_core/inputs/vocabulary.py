"""Features whose values are names. Inside the library, each name is a numeric code."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_array, as_numbers, is_frame, is_missing
from bayesdoc._core.inputs.frames import columns_of, holds_nullable_integers, plain_numbers
from bayesdoc._core.inputs.labels import encode, label_array, to_list
from bayesdoc._core.types import Array, Floats

# Up to this many cells, looking each one up beats finding the distinct ones first. One row of a
# frame is then predicted 2 to 9 times as fast.
FEW = 128


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The outcomes of each feature, or None where a feature is a number.

    An outcome's code is its position. A missing cell is NaN, and any other value is `unknown`.
    """

    outcomes: tuple[Array | None, ...]
    unknown: float = -1.0

    def encode(self, table: Any, describe: Callable[[int], str]) -> Array:
        """Turn an array or a frame into rows of numbers. `describe` names a column for an error."""
        rows: Array | None = plain_numbers(table) if is_frame(table) else table
        if rows is not None and self._are_codes(rows):
            return rows  # which then predict 1.5 to 2.5 times as fast
        if rows is not None and len(rows) == 1 and rows.dtype.kind in "biufUO":
            # One row of known names is 4 times as fast without the work for each column.
            with suppress(KeyError, TypeError):
                pairs = zip(self._tables, rows[0].tolist(), strict=True)
                return np.array([[(known or {})[cell] for known, cell in pairs]])
        exact = all(names is not None and len(names) < 1 << 24 for names in self.outcomes)
        codes = np.empty(table.shape, np.float32 if exact else np.float64, order="F")
        for j, (column, known) in enumerate(zip(columns_of(table), self._tables, strict=True)):
            name = describe(j)
            if known is None:
                codes[:, j] = as_numbers(column, name)
            elif len(codes) <= FEW:
                codes[:, j] = self._look_up(to_list(as_array(_exact(column), name)), known, name)
            else:
                seen, index = encode_column(column, name)
                codes[:, j] = self._look_up([*to_list(seen), None], known, name).take(index)
        return codes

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
        if all(
            names is not None and to_list(names) == [*range(len(names))] for names in self.outcomes
        ):
            return np.array([len(table or ()) for table in self._tables])
        return None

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
            return np.array([table[c] if c in table else self._other_code(c, name) for c in cells])
        except TypeError as error:
            raise ValueError(f"{name} must hold hashable values, such as strings.") from error

    def _other_code(self, cell: Any, name: str) -> float:
        refuse_infinite_category(cell, name)
        return math.nan if is_missing(cell) else self.unknown


def encode_column(column: Any, name: str) -> tuple[Array, Array]:
    """Return a column's sorted outcomes, and each cell's code, as `encode` gives them."""
    return encode(_exact(column), name, allow_missing=True)


def _exact(column: Any) -> Any:
    """Keep a missing value from turning a frame's integers into floats, which round long ones."""
    if not holds_nullable_integers(column.dtype):
        return column
    cells = np.asarray(column)
    return np.array(column.to_list(), dtype=object) if cells.dtype.kind == "f" else cells


def refuse_infinite_category(cell: object, name: str) -> None:
    """Raise if a cell is infinite, which is the mark of a failed calculation and not a name."""
    if isinstance(cell, float) and math.isinf(cell):
        raise ValueError(f"{name} holds infinity: use a finite value, or NaN for a missing one.")
