"""Tables that are nearly all zeros, and the few operations that treat them like dense ones.

SciPy's matrices are read by their protocol, so nothing here needs SciPy.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_numbers
from bayesdoc._core.types import Array, Floats, Indices, Mask

# Below this many multiplications, NumPy has finished before a SciPy matrix has been made.
SMALL_PRODUCT = 1 << 13
INDEX_BYTES = np.dtype(np.intp).itemsize


@dataclass(frozen=True, eq=False, repr=False)
class Sparse:
    """Compressed rows: row i holds `data[indptr[i]:indptr[i + 1]]`, in the columns `indices`.

    Entries in the same cell add up. `tidy` promises that there are none, and `maker` is the class
    of the SciPy matrix that this came from, if any, whose compiled product is then borrowed.
    """

    data: Array
    indices: Array
    indptr: Array
    shape: tuple[int, int]
    tidy: bool = False
    maker: Any = None
    ndim = 2

    def __post_init__(self) -> None:
        for name in ("indices", "indptr"):  # in a browser, NumPy indexes with 32 bits only
            if (positions := getattr(self, name)).itemsize > INDEX_BYTES:
                object.__setattr__(self, name, positions.astype(np.intp))

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<Sparse table of shape {self.shape}, with {len(self.data)} entries>"

    def __getitem__(self, rows: slice | Mask | Indices) -> "Sparse":
        entries: slice | Indices
        if isinstance(rows, slice) and rows.step is None:  # a view, which scores twice as fast
            start, stop, _ = rows.indices(len(self))
            ends = self.indptr[start : max(start, stop) + 1]
            entries, indptr = slice(ends[0], ends[-1]), ends - ends[0]
        else:
            starts, sizes = self.indptr[:-1][rows], self.row_sizes()[rows]
            indptr = np.append(0, sizes.cumsum()).astype(self.indptr.dtype)
            entries = np.arange(indptr[-1]) + (starts - indptr[:-1]).repeat(sizes)
        shape = (len(indptr) - 1, self.shape[1])
        return Sparse(
            self.data[entries], self.indices[entries], indptr, shape, self.tidy, self.maker
        )

    def row_sizes(self) -> Array:
        """Count the entries of each row."""
        sizes: Array = self.indptr[1:] - self.indptr[:-1]
        return sizes

    def toarray(self) -> Floats:
        """Return the table as a dense array."""
        dense = np.zeros(self.shape)
        np.add.at(dense, (np.arange(len(self)).repeat(self.row_sizes()), self.indices), self.data)
        return dense

    def tidied(self) -> "Sparse":
        """Add up the entries that share a cell."""
        if self.tidy or not len(self.data):
            return self
        n, d = self.shape
        edges = np.arange(n + 1, dtype=np.int32 if (n + 1) * d < 1 << 31 else np.int64) * d
        cells: Array = edges[:-1].repeat(self.row_sizes()) + self.indices
        ranked = np.sort(cells)
        if (ranked[1:] != ranked[:-1]).all():  # the usual case: BernoulliNB is 4 times as fast
            return replace(self, tidy=True)
        starts = np.flatnonzero(np.diff(ranked, prepend=-1))
        sums = np.add.reduceat(self.data[cells.argsort()], starts, dtype=np.float64)
        cells = ranked[starts]
        return Sparse(sums, cells % d, cells.searchsorted(edges), self.shape, True, self.maker)

    def times(self, weights: Floats) -> Floats:
        """Multiply by a matrix of shape (d, m)."""
        m = weights.shape[1]
        if self.maker is not None and len(self.data) * m > SMALL_PRODUCT:  # 1.4 times as fast
            matrix = self.maker(self.shape)  # filled in afterwards, since the constructor copies
            matrix.data = self.data.astype(np.float64, copy=False)
            matrix.indices, matrix.indptr = self.indices, self.indptr
            return np.asarray(matrix @ weights)
        if len(self) == 1:  # one row is then predicted 1.3 times as fast
            return self.data[None].astype(np.float64) @ weights.take(self.indices, axis=0)
        result = np.zeros((len(self), m))
        for rows in blocks_of(self, m, each=m):
            block = self[rows]
            terms = weights.take(block.indices, axis=0)
            terms *= block.data[:, None]
            filled = block.row_sizes() > 0
            result[rows][filled] = np.add.reduceat(terms, block.indptr[:-1][filled])
        return result


Rows: TypeAlias = Array | Sparse


def is_sparse(X: object) -> bool:
    """Tell whether a value is a sparse matrix, ours or SciPy's."""
    return type(X) is not np.ndarray and (isinstance(X, Sparse) or hasattr(type(X), "tocsr"))


def as_sparse(X: Any) -> Sparse:
    """View a sparse matrix as compressed rows. One with a single axis is one row."""
    if isinstance(X, Sparse):
        return X
    if len(X.shape) > 2:
        raise ValueError(f"X must have shape (rows, features); got {X.shape}.")
    matrix = X.tocsr()
    shape = (len(matrix.indptr) - 1, int(matrix.shape[-1]))
    used = slice(matrix.indptr[-1])
    data = as_numbers(matrix.data[used], "X")
    tidy = bool(getattr(matrix, "has_canonical_format", False))
    return Sparse(data, matrix.indices[used], matrix.indptr, shape, tidy, type(matrix))


def blocks_of(X: Rows, extra: int, each: int = 1, least: int = 1) -> Iterator[slice]:
    """Cut rows into blocks, given the working cells that each row and each entry needs."""
    n, d = X.shape
    entries = len(X.data) // max(n, 1) if isinstance(X, Sparse) else d
    return row_blocks(n, extra + each * entries, least)


def tidied(X: Rows) -> Rows:
    """Make sure that each entry is a whole cell."""
    return X.tidied() if isinstance(X, Sparse) else X


def entries(X: Rows) -> Array:
    """Return the values that are stored: all of a dense table's."""
    return X.data if isinstance(X, Sparse) else X


def with_entries(X: Rows, values: Array) -> Rows:
    """Put other values in the places of `entries(X)`."""
    if isinstance(X, Sparse):
        return Sparse(values, X.indices, X.indptr, X.shape, X.tidy, X.maker)
    return values


def times(X: Rows, weights: Floats) -> Floats:
    """Return the product with weights of shape (d, m), transposed to shape (m, n)."""
    if isinstance(X, Sparse):
        return X.times(weights).T
    return weights.T @ X.astype(np.float64, copy=False).T


def row_totals(X: Rows, values: Array, weights: Floats | None = None) -> Floats:
    """Sum values, laid out as `entries(X)`, along each row, with a weight for each column."""
    column = np.ones((X.shape[1], 1)) if weights is None else weights[:, None]
    totals: Floats = times(with_entries(X, values), column)[0]
    return totals


def locate_entry(X: Rows, flags: Mask) -> tuple[int, int]:
    """Find the row and column of the first flagged entry."""
    first = int(flags.argmax())
    if isinstance(X, Sparse):
        return int(X.indptr.searchsorted(first, side="right")) - 1, int(X.indices[first])
    return divmod(first, int(X.shape[1]))
