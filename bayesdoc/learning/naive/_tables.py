"""Count how often each class shows each outcome of a column."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayesdoc._core.blocks import BLOCK_CELLS, row_blocks
from bayesdoc._core.inputs.labels import in_sorted_order, to_list
from bayesdoc._core.inputs.vocabulary import encode_column, refuse_infinite_category
from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.learning.examples import Examples
from bayesdoc.learning.naive._tallies import new_table, padded


@dataclass(frozen=True, eq=False)
class Table:
    """The sorted outcomes of one column, and their weight in each class, of shape (K, m)."""

    outcomes: list[Any]
    counts: Floats

    def expand(self, where: Indices, n_classes: int) -> Self:
        """Move class k to place `where[k]` among `n_classes`. The other classes have no rows."""
        return type(self)(self.outcomes, padded(self.counts, where, n_classes))

    def scaled(self, factor: float) -> Self:
        """Multiply every row's weight by `factor`."""
        return type(self)(self.outcomes, self.counts * factor)

    def merge(self, other: Self) -> Self:
        """Add two tables, matching their outcomes by name."""
        outcomes = in_sorted_order(dict.fromkeys(self.outcomes + other.outcomes))
        place = dict(zip(outcomes, range(len(outcomes)), strict=True))
        counts = new_table(len(self.counts), len(outcomes))
        for table in (self, other):
            counts[:, list(map(place.__getitem__, table.outcomes))] += table.counts
        return type(self)(outcomes, counts)


class Tables(tuple[Table, ...]):
    """A table for each column."""

    def expand(self, where: Indices, n_classes: int) -> Self:
        """Move class k to place `where[k]` among `n_classes`. The other classes have no rows."""
        return type(self)(table.expand(where, n_classes) for table in self)

    def scaled(self, factor: float) -> Self:
        """Multiply every row's weight by `factor`."""
        return type(self)(table.scaled(factor) for table in self)

    def reorder(self, columns: Indices) -> Self:
        """Return the tables of `X[:, columns]`."""
        return type(self)(self[j] for j in columns.tolist())

    def merge(self, other: Self) -> Self:
        """Return the tables of both sets of rows."""
        return type(self)(a.merge(b) for a, b in zip(self, other, strict=True))


def count_column(column: Any, examples: Examples, name: str) -> Table:
    """Count one column of any kind, skipping its gaps."""
    outcomes, index = encode_column(column, name)
    if outcomes.dtype.kind in "fO":
        for outcome in to_list(outcomes):
            refuse_infinite_category(outcome, name)
    return Table(to_list(outcomes), count_outcomes(index, len(outcomes), examples))


def count_outcomes(index: Array, m: int, examples: Examples) -> Floats:
    """Weigh each of m outcomes in each class. Position m is a gap."""
    counts = new_table(len(examples.classes), m + 1)
    cells = examples.codes.astype(np.intp) * (m + 1) + index
    counts.ravel()[:] = np.bincount(cells, examples.weights, counts.size)
    return counts[:, :-1]


def count_array(X: Array, examples: Examples, describe: Callable[[int], str]) -> Tables:
    """Count every column of an array."""
    counts = _count_small_integers(X, examples)
    if counts is None:
        return Tables(count_column(column, examples, describe(j)) for j, column in enumerate(X.T))
    seen = [np.flatnonzero(table.any(axis=0)) for table in counts]
    pairs = zip(seen, counts, strict=True)
    return Tables(Table(own.astype(X.dtype).tolist(), table[:, own]) for own, table in pairs)


def _count_small_integers(X: Array, examples: Examples) -> Floats | None:
    """Give each column, class and value a place in one table, so that one count fills it."""
    n_classes, d = len(examples.classes), X.shape[1]
    if X.dtype.kind not in "biuf":
        return None
    room = 8 * BLOCK_CELLS // (n_classes * d)
    if not 0 <= float(X.min()) <= (top := float(X.max())) < room:
        return None
    m = int(top) + 1
    counts, starts = np.zeros(d * n_classes * m), np.arange(d) * (n_classes * m)
    for rows in row_blocks(len(X), d, least=n_classes * m):
        cells = X[rows].astype(np.intp, order="C")
        if X.dtype.kind == "f" and (cells != X[rows]).any():
            return None
        cells += starts
        cells += examples.codes[rows, None].astype(np.intp) * m
        weights = None if examples.weights is None else examples.weights[rows].repeat(d)
        counts += np.bincount(cells.ravel(), weights, len(counts))
    return counts.reshape(d, n_classes, m)
