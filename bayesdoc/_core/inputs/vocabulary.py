"""Features whose values are names. Inside the library, each name is a numeric code."""

import datetime
import math
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from numbers import Number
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
NARROW = (np.float16, np.float32)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The outcomes of each feature, or None where a feature is a number.

    An outcome's code is its position. A missing cell is NaN, and any other value is `unknown`.
    The features in `texts` have words as their outcomes, and their cells stay strings.
    """

    outcomes: tuple[Array | None, ...]
    unknown: float = -1.0
    texts: tuple[int, ...] = ()

    def encode(self, table: Any, describe: Callable[[int], str]) -> Array:
        """Turn an array or a frame into rows of numbers. `describe` names a column for an error."""
        rows: Array | None = plain_numbers(table) if is_frame(table) else table
        if rows is not None and self._are_codes(rows):
            return rows  # which then predict 1.5 to 2.5 times as fast
        plain = rows is not None and rows.dtype.kind in "biufUO" and rows.dtype not in NARROW
        if rows is not None and len(rows) == 1 and plain and not self.texts:
            # One row of known names is 4 times as fast without the work for each column.
            with suppress(KeyError, TypeError):
                pairs = zip(self.tables, rows[0].tolist(), strict=True)
                return np.array([[(known or {})[cell] for known, cell in pairs]])
        exact = all(names is not None and len(names) < 1 << 24 for names in self.outcomes)
        kind = object if self.texts else np.float32 if exact else np.float64
        codes = np.empty(table.shape, kind, order="F")
        for j, (column, known) in enumerate(zip(columns_of(table), self.tables, strict=True)):
            name = describe(j)
            if known is None:
                codes[:, j] = numbers = as_numbers(column, name)
                if self.texts and np.isinf(numbers).any():  # no later check reads objects
                    refuse_infinite_category(math.inf, name)
            elif j in self.texts:
                codes[:, j] = _read_strings(column, name)
            else:
                codes[:, j] = self._code_column(column, j, name)
        return codes

    def of(self, columns: list[int], unknown: float) -> "Vocabulary":
        """Return the vocabulary of some of the features."""
        texts = tuple(i for i, j in enumerate(columns) if j in self.texts)
        return Vocabulary(tuple(self.outcomes[j] for j in columns), unknown, texts)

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
        if differ := set(self.texts) ^ set(other.texts):
            raise ValueError(
                f"densities cannot be compared: feature {min(differ)} is words in one and "
                "categorical in another. Make it the same kind in every class."
            )
        merged = tuple(
            mine
            if mine is None or theirs is None or mine is theirs
            else label_array(dict.fromkeys(to_list(mine) + to_list(theirs)))
            for mine, theirs in zip(self.outcomes, other.outcomes, strict=True)
        )
        return Vocabulary(merged, self.unknown, self.texts)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.outcomes, self.unknown, self.texts)

    @cached_property
    def tables(self) -> list[dict[Any, int] | None]:
        """The code of each outcome, for each feature."""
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
            return np.array([len(table or ()) for table in self.tables])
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

    @cached_property
    def _by_value(self) -> list[Floats | None]:
        """For each feature whose outcomes are small whole numbers, the code of 0, 1, 2, ..."""
        return [None if names is None else _codes_by_value(names) for names in self.outcomes]

    @cached_property
    def _types(self) -> list[set[type]]:
        return [set(map(type, table or ())) for table in self.tables]

    def _code_column(self, column: Any, j: int, name: str) -> Floats:
        numeric = isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf"
        long = numeric and len(column) > FEW and column.dtype != np.float16
        if long and (by_value := self._by_value[j]) is not None:
            # With 100,000 outcomes, or with missing values, this is 4 to 10 times as fast.
            x = as_array(column, name)
            index = np.fmin(np.maximum(x, 0, dtype=np.float64), len(by_value) - 1).astype(np.intp)
            codes: Floats = by_value.take(index)
            if (others := ((index != x) | np.isnan(codes)) & (x == x)).any():
                codes[others] = self._look_up_distinct(x[others], j, name)
            return codes
        if len(column) <= max(FEW, 4 * len(self.tables[j] or ())):  # then few cells repeat
            return self._look_up(as_array(_exact(column), name), j, name)
        return self._look_up_distinct(column, j, name)

    def _look_up_distinct(self, column: Any, j: int, name: str) -> Floats:
        seen, index = encode_column(column, name)
        return np.append(self._look_up(seen, j, name), np.nan).take(index)

    def _look_up(self, array: Array, j: int, name: str) -> Floats:
        cells, table = to_list(array), self.tables[j] or {}
        if array.dtype in NARROW:
            table = _rounded(table, array.dtype, name)
        try:
            codes = np.fromiter(map(table.get, cells, repeat(math.nan)), np.float64, len(cells))
        except TypeError as error:
            raise ValueError(f"{name} must hold hashable values, such as strings.") from error
        if others := [i for i in np.flatnonzero(np.isnan(codes)) if not is_missing(cells[i])]:
            listed = set(map(type, table)) if array.dtype in NARROW else self._types[j]
            codes[others] = self._other_codes([cells[i] for i in others], table, listed, name)
        return codes

    def _other_codes(
        self, cells: list[Any], table: dict[Any, int], listed: set[type], name: str
    ) -> list[float]:
        """Code values that are not listed. One that has only changed its type is not a new one."""
        for cell in cells:
            refuse_infinite_category(cell, name)
        # A feature with one outcome is no evidence, so nothing can be lost.
        if len(table) < 2 or not _may_have_twins(listed | set(map(type, cells))):
            return [self.unknown] * len(cells)
        families, codes = set(map(family, listed)), []
        spellings = {_spelling(outcome): outcome for outcome in table}
        for cell in cells:
            twin = spellings.get(_spelling(cell))
            retyped = twin is not None and type_name(twin) != type_name(cell)
            if retyped and isinstance(twin, float) and isinstance(cell, float):
                codes.append(float(table[twin]))
                continue
            if math.isnan(self.unknown) and (retyped or family(type(cell)) not in families):
                known = twin if retyped else next(iter(table))
                raise ValueError(
                    f"{name} holds the {type_name(cell)} {cell!r}, but its categories are of type "
                    f"{type_name(known)}, such as {known!r}. Convert it to that type."
                )
            codes.append(self.unknown)
        return codes


def refuse_twins(outcomes: list[Any], name: str) -> None:
    """Raise if one category stands under two types, as 7 and "7" do."""
    if not _may_have_twins(set(map(type, outcomes))):
        return
    spellings: dict[Any, Any] = {}
    for outcome in outcomes:
        twin = spellings.setdefault(_spelling(outcome), outcome)
        if twin is not outcome and type_name(twin) != type_name(outcome):
            raise ValueError(
                f"{name} has held both the {type_name(twin)} {twin!r} and the "
                f"{type_name(outcome)} {outcome!r}. Give it one type in every row."
            )


def family(kind: type) -> str:
    """Group the types whose values may be equal."""
    if issubclass(kind, Number | np.bool_):
        return "number"
    if issubclass(kind, datetime.date | np.datetime64):
        return "date"
    if issubclass(kind, datetime.timedelta):
        return "duration"
    return "str" if issubclass(kind, str) else kind.__name__


def type_name(cell: object) -> str:
    """Name a cell's type. A fraction that float32 holds exactly is taken to have come from it."""
    if isinstance(cell, float):
        return "float32" if _spelling(cell) == cell and not cell.is_integer() else "float64"
    return "str" if isinstance(cell, str) else type(cell).__name__


def _codes_by_value(outcomes: Array) -> Floats | None:
    """List the code of each whole number up to one past the greatest outcome, or NaN for none."""
    if outcomes.dtype.kind not in "iuf" or not len(outcomes):
        return None
    if not 0 <= outcomes.min() <= outcomes.max() < 8 * len(outcomes) + 256 or (outcomes % 1).any():
        return None
    codes = np.full(int(outcomes.max()) + 2, np.nan)
    codes[outcomes.astype(np.intp)] = np.arange(len(outcomes))
    return codes


def _may_have_twins(kinds: set[type]) -> bool:
    return len(kinds) > 1 or float in kinds


def _spelling(cell: object) -> float | str:
    """Reduce a value to what it keeps when it is written to a file and read as another type."""
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    try:
        number = float(text)
    except ValueError:
        return re.sub(r"[T ]00:00(:00(\.0+)?)?$", "", text)
    return float(np.float32(number)) if not number.is_integer() and abs(number) < 1e9 else number


def _rounded(table: dict[Any, int], dtype: "np.dtype[Any]", name: str) -> dict[Any, int]:
    """Round the outcomes as a narrow type has rounded the cells."""
    with np.errstate(over="ignore"):
        rounded = {
            float(dtype.type(outcome)) if isinstance(outcome, int | float) else outcome: code
            for outcome, code in table.items()
        }
    if len(rounded) < len(table):
        raise ValueError(
            f"{name} is {dtype}, which cannot tell apart all the {type_name(next(iter(table)))} "
            "categories that it had in training. Give it that type."
        )
    return rounded


def _read_strings(column: Any, name: str) -> Array:
    """Take a column of texts as objects, with NaN for a missing one."""
    cells = column.to_list() if hasattr(column, "to_list") else column.tolist()
    for cell in cells:
        if not isinstance(cell, str) and (np.ndim(cell) or not is_missing(cell)):
            raise ValueError(
                f"{name} holds the {type_name(cell)} {cell!r}, but is read as words. "
                "Convert its values to str."
            )
    return np.fromiter((c if isinstance(c, str) else math.nan for c in cells), object, len(cells))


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
