"""Add up each class's rows, dense or sparse. The totals are all that a model of counts needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np

from bayesdoc._core.inputs.sparse import Rows, Sparse, blocks_of, with_entries
from bayesdoc._core.limits import MOST_COUNT_CELLS
from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.learning.examples import Examples

FEW_CLASSES = 24
ROUNDING = 1e-12  # of a sum of weights, in proportion to its size

# Takes a block of rows, and returns what to add up and which entries are missing, if any are.
Reading: TypeAlias = Callable[[Rows], tuple[Rows, Array | None]]


@dataclass(frozen=True, eq=False)
class Tallies:
    """Each class's weight (K, 1), its column totals (K, d), and the weight of its missing cells."""

    rows: Floats
    totals: Floats
    gaps: Floats | None

    @property
    def known(self) -> Floats:
        """The weight behind each total, in a shape that broadcasts to (K, d)."""
        return self.rows if self.gaps is None else remainder(self.rows, self.gaps)

    def expand(self, where: Indices, n_classes: int) -> Self:
        """Move class k to place `where[k]` among `n_classes`. The other classes have no rows."""
        gaps = None if self.gaps is None else padded(self.gaps, where, n_classes)
        rows, totals = (padded(part, where, n_classes) for part in (self.rows, self.totals))
        return type(self)(rows, totals, gaps)

    def reorder(self, columns: Indices) -> Self:
        """Return the tallies of `X[:, columns]`."""
        gaps = None if self.gaps is None else self.gaps[:, columns]
        return type(self)(self.rows, self.totals[:, columns], gaps)

    @np.errstate(over="ignore")
    def scaled(self, factor: float) -> Self:
        """Multiply every row's weight by `factor`."""
        gaps = None if self.gaps is None else self.gaps * factor
        return type(self)(self.rows * factor, self.totals * factor, gaps)

    @np.errstate(over="ignore")  # the model refuses a total that has overflowed
    def merge(self, other: Self) -> Self:
        """Return the tallies of both sets of rows."""
        gaps = other.gaps if self.gaps is None else self.gaps
        if self.gaps is not None and other.gaps is not None:
            gaps = self.gaps + other.gaps
        return type(self)(self.rows + other.rows, self.totals + other.totals, gaps)


@np.errstate(all="ignore")
def tally(examples: Examples, read: Reading) -> Tallies:
    """Gather the totals in one pass, a block at a time."""
    X, codes, classes, counts, weights, *_ = examples
    totals, gaps = new_table(len(classes), X.shape[1]), None
    # With many classes, rows are taken in class order, so that a block holds only a few of them.
    many = len(classes) > FEW_CLASSES and not isinstance(X, Sparse)
    order = codes.argsort(kind="stable") if many else None
    for block in blocks_of(X, min(len(classes), FEW_CLASSES), least=32):
        rows: Any = block if order is None else order[block]
        labels = codes[rows], None if weights is None else weights[rows]
        values, missing = read(X[rows])
        _add_rows(totals, values, *labels)
        if missing is not None:
            gaps = np.zeros_like(totals) if gaps is None else gaps
            _add_rows(gaps, with_entries(values, missing), *labels)
    return Tallies(counts[:, None], totals, gaps)


def _add_rows(totals: Floats, X: Rows, codes: Array, weights: Floats | None) -> None:
    """Add YᵀX, where row i of Y holds its weight in the column of its class, and otherwise 0."""
    if isinstance(X, Sparse):
        # Each entry meets one non-zero of Y, so it is added straight to its place.
        sizes, values = X.row_sizes(), X.data.astype(np.float64, copy=False)
        cells = (codes.astype(np.intp) * X.shape[1]).repeat(sizes)
        cells += X.indices
        np.add.at(
            totals.ravel(), cells, values if weights is None else values * weights.repeat(sizes)
        )
        return
    first, last = int(codes.min()), int(codes.max())
    members = np.arange(first, last + 1, dtype=codes.dtype)[:, None] == codes
    # A block has far fewer than 2²⁴ rows, so float32 counts its flags exactly.
    kind = np.float32 if X.dtype.kind == "b" and weights is None else np.float64
    Y = members.astype(kind) if weights is None else members * weights
    totals[first : last + 1] += Y @ X.astype(kind, copy=False)


def new_table(n_classes: int, width: int) -> Floats:
    """Make a table of zeros, unless memory is unlikely to hold it."""
    if n_classes * width > MOST_COUNT_CELLS:
        raise ValueError(
            f"X has {width} features, words or categories and y has {n_classes} classes, which "
            "needs over 2 GiB for the counts. Drop or merge the rare ones."
        )
    return np.zeros((n_classes, width))


def padded(values: Floats, where: Indices, n_classes: int) -> Floats:
    """Put each row in its place among rows of zeros."""
    table = new_table(n_classes, values.shape[1])
    table[where] = values
    return table


def remainder(whole: Floats, part: Floats) -> Floats:
    """Subtract one sum of weights from another, and give exactly 0 if they held the same rows."""
    rest = whole - part
    rest[rest <= ROUNDING * whole] = 0
    return rest
