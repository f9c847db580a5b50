"""Tables of counts, which naive Bayes keeps in place of its rows. They merge by adding."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from bayesdoc._core.inputs.labels import in_sorted_order
from bayesdoc._core.limits import MOST_COUNT_CELLS
from bayesdoc._core.types import Floats, Indices

ROUNDING = 1e-12  # of a sum of weights, in proportion to its size


@dataclass(frozen=True, eq=False)
class Table:
    """Counts with a row for each class. Its methods are those of `Statistics`.

    Attributes:
        counts: The weight in each cell, of shape (K, m).
        outcomes: The sorted categories or words that the m columns count. With None, the columns
            are those of X, and a single column stands for d equal ones.
    """

    counts: Floats
    outcomes: list[Any] | None = None

    def expand(self, where: Indices, n_classes: int) -> Self:
        counts = zero_counts(n_classes, self.counts.shape[1])
        counts[where] = self.counts
        return replace(self, counts=counts)

    def reorder(self, columns: Indices) -> "Table":
        return self if self.counts.shape[1] == 1 else Table(self.counts[:, columns])

    def merge(self, other: "Table") -> "Table":
        if self.outcomes == other.outcomes:
            return Table(self.counts + other.counts, self.outcomes)
        mine, theirs = self.outcomes or [], other.outcomes or []
        outcomes = in_sorted_order(dict.fromkeys(mine + theirs))
        place = {outcome: j for j, outcome in enumerate(outcomes)}
        counts = zero_counts(len(self.counts), len(outcomes))
        counts[:, [place[outcome] for outcome in mine]] = self.counts
        counts[:, [place[outcome] for outcome in theirs]] += other.counts
        return Table(counts, outcomes)

    def scaled(self, factor: float) -> Self:
        return replace(self, counts=self.counts * factor)


class Together(tuple[Any, ...]):
    """Several `Statistics` of the same rows, which act as one."""

    def expand(self, where: Indices, n_classes: int) -> Self:
        return type(self)(each.expand(where, n_classes) for each in self)

    def reorder(self, columns: Indices) -> Self:
        return type(self)(each.reorder(columns) for each in self)

    def merge(self, other: Self) -> Self:
        return type(self)(mine.merge(theirs) for mine, theirs in zip(self, other, strict=True))

    def scaled(self, factor: float) -> Self:
        return type(self)(each.scaled(factor) for each in self)


class ByColumn(Together):
    """A `Table` of outcomes for each column of X."""

    def reorder(self, columns: Indices) -> Self:
        return type(self)(self[j] for j in columns.tolist())


def remainder(whole: Floats, part: Floats) -> Floats:
    """Subtract one sum of weights from another, and give exactly 0 if they held the same rows."""
    rest = whole - part
    rest[rest <= ROUNDING * whole] = 0
    return rest


def zero_counts(n_classes: int, width: int) -> Floats:
    """Make a table of zeros, unless memory is unlikely to hold it."""
    if n_classes * width > MOST_COUNT_CELLS:
        raise ValueError(
            f"X has {width} features, words or categories and y has {n_classes} classes, which "
            "needs over 2 GiB for the counts. Drop or merge the rare ones."
        )
    return np.zeros((n_classes, width))
