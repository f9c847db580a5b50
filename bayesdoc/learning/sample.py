"""Keep a bounded sample of the training rows, to be scored as if each had been held out.

Sums cannot tell how well a model does on new rows. A few thousand rows can, however many there are
in all. Each row gets a key from 0 to 1, and the sample holds the rows of least key. So the samples
of two chunks merge, as their sums do.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_numbers, is_frame
from bayesdoc._core.inputs.frames import columns_of, plain_numbers
from bayesdoc._core.inputs.sparse import Sparse
from bayesdoc._core.inputs.vocabulary import encode_column
from bayesdoc._core.types import Array, Floats, Indices

MOST_ROWS = 4096
MOST_CELLS = 1 << 22  # which lowers the rows, to 1,024 at the least, for many features or classes
GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread evenly, and follow no pattern in the rows
ODD = np.uint64(0x9E3779B97F4A7C15)


class Sample(NamedTuple):
    """Labelled, weighted rows. `keys` is None until some row has had to be dropped."""

    X: Any
    codes: Array
    weights: Floats
    keys: Floats | None = None

    def take(self, rows: Indices) -> Self:
        """Pick rows by position."""
        keys = None if self.keys is None else self.keys[rows]
        return type(self)(take_rows(self.X, rows), self.codes[rows], self.weights[rows], keys)


class HeldOut(NamedTuple):
    """Training rows to be scored one at a time, each by a model that has not learned from it.

    Attributes:
        X: The rows, as the estimator's `read` returned them.
        codes: Each row's position among the classes.
        weights: What each row weighed in training, with all its copies.
        removed: How much of that weight to take out of the model when the row is scored.
    """

    X: Any
    codes: Array
    weights: Floats
    removed: Floats

    @property
    def evidence(self) -> Floats:
        """How many independent rows each one counts as, in a mean over held-out rows."""
        return self.weights / (self.removed.mean() if len(self.removed) else 1.0)


def take_rows(X: Any, rows: Indices) -> Any:
    """Pick rows by position from an array, a sparse matrix, a frame, a Series or a list."""
    if type(X) is np.ndarray and X.flags.c_contiguous:
        return X.take(rows, axis=0)  # indexing is several times as slow on short rows
    if isinstance(X, list | tuple):
        return [X[row] for row in rows.tolist()]
    if hasattr(X, "tocsr"):
        return X.tocsr()[rows]
    if hasattr(type(X), "column_names"):  # Arrow
        return X.take(rows)
    return X.iloc[rows] if hasattr(type(X), "iloc") else X[rows]


def draw_sample(
    X: Any, codes: Array, weights: Floats | None, sizes: Array, by_content: bool
) -> Sample:
    """Copy some of the rows, of which each class has `sizes`.

    Keys `by_content` give the same sample however the rows are cut into chunks, at the price of
    reading every cell. Otherwise keys come from positions, and only the chosen rows are read.
    """
    n, keys = len(codes), None
    if n <= (room := _room(X, sizes)):
        kept = X.copy() if isinstance(X, np.ndarray) else take_rows(X, np.arange(n))
        return Sample(kept, codes, np.ones(n) if weights is None else weights)
    shares = _shares(room, sizes)
    if by_content:
        keys = _keys(X, 0, by_content)
        rows = np.flatnonzero(keys < shares[codes])
        keys = keys[rows]
    else:
        step = next(s for s in range(int(n * GOLDEN), n) if math.gcd(s, n) == 1)
        rows = (np.arange(room, dtype=np.int64) * step % n).astype(np.intp)
        keys = np.arange(room) / n
        if (rare := shares > room / n).any():
            common, others = ~rare[codes[rows]], np.flatnonzero(rare.take(codes))
            their_keys = _keys(others, 0, by_content)
            chosen = their_keys < shares[codes[others]]
            rows = np.append(rows[common], others[chosen])
            keys = np.append(keys[common], their_keys[chosen])
    own_weights = np.ones(len(rows)) if weights is None else weights[rows]
    return Sample(take_rows(X, rows), codes[rows], own_weights, keys)


def merge_samples(samples: list[Sample], sizes: Array, by_content: bool) -> Sample | None:
    """Join samples whose classes and columns line up. `sizes` counts the rows behind them all."""
    if not samples:
        return None
    keys, total = None, int(sizes.sum())
    if total > (room := _room(samples[0].X, sizes)):
        shares, parts = _shares(room, sizes), []
        for i, (X, codes, weights, own) in enumerate(samples):
            own = _keys(X, total * (i + 1), by_content) if own is None else own
            parts.append(Sample(X, codes, weights, own).take(np.flatnonzero(own < shares[codes])))
        samples, keys = parts, np.concatenate([np.asarray(part.keys) for part in parts])
    tables, all_codes, all_weights, _ = zip(*samples, strict=True)
    return Sample(_stacked(tables), np.concatenate(all_codes), np.concatenate(all_weights), keys)


def hold_out(sample: Sample) -> tuple[HeldOut, Indices]:
    """Merge the copies of each row, and also return which merged row each of the sample's is.

    Copies are held out together, or a model would be tested on what it has learned. But where rows
    repeat by chance, new rows will repeat the training rows too, so one copy is held out at a time.
    """
    X, codes, weights, _ = sample
    prints = fingerprints(X)
    _, first, which = np.unique(
        prints + codes.astype(np.uint64) * ODD, return_index=True, return_inverse=True
    )
    totals, rows = np.bincount(which, weights).astype(np.float64), take_rows(X, first)
    by_chance = totals.max(initial=0) > 1 and repeat_by_chance(rows, prints[first])
    return HeldOut(rows, codes[first], totals, totals.clip(max=1) if by_chance else totals), which


def repeat_by_chance(X: Any, prints: Array) -> bool:
    """Tell from distinct labelled rows whether their features can take only a few values.

    They can if many rows stand under two labels, or if they fill much of the grid of their values.
    """
    if len(np.unique(prints)) < 0.95 * len(prints):
        return True
    if len(X.shape) == 1 or (isinstance(X, Sparse) and X.shape[1] > 64):
        return False
    X = X.toarray() if isinstance(X, Sparse) else X
    room = math.log(10 * len(prints))
    for column in columns_of(X):
        values = len(encode_column(column, "X")[0])
        room -= math.log(values or 1)
        if room < 0 or values > max(20, len(prints) / 2):  # the second is a measurement
            return False
    return True


def fingerprints(X: Any) -> Array:
    """Give each row a 64-bit number, which two rows share only if they are equal."""
    if isinstance(X, Sparse):
        cells = _scrambled(X.data, X.indices)
        return np.diff(np.append(np.uint64(0), cells.cumsum())[X.indptr])
    if len(X.shape) == 1:
        first: dict[str, int] = {}
        X = np.fromiter(map(first.setdefault, X, range(len(X))), np.intp)[:, None]
    elif is_frame(X) or X.dtype.kind not in "biuf":
        X = np.array([_as_codes(column) for column in columns_of(X)]).T
    prints, columns = np.empty(len(X), np.uint64), np.arange(X.shape[1])
    for block in row_blocks(len(X), 8 * len(columns)):
        prints[block] = _scrambled(X[block], columns).sum(axis=1)
    return prints


def as_cells_of(X: Any) -> Any:
    """Turn a frame into an array, which can be joined to other rows. Leave anything else alone."""
    if not is_frame(X):
        return X
    if (numbers := plain_numbers(X)) is not None:
        return numbers
    lists = (c.tolist() if isinstance(c, np.ndarray) else c.to_list() for c in columns_of(X))
    return np.column_stack([np.fromiter(cells, object, len(cells)) for cells in lists])


def _as_codes(column: Any) -> Array:
    """Give equal cells equal numbers. Floats serve as they are, which saves sorting them."""
    if getattr(column.dtype, "kind", "") == "f" or str(column.dtype).startswith("Float"):
        return np.where(np.isnan(x := as_numbers(column, "X")), np.nan, x)
    return encode_column(column, "X")[1]


def _room(X: Any, sizes: Array) -> int:
    width = 0 if isinstance(X, Sparse) or len(X.shape) == 1 else X.shape[1]
    return int(min(MOST_ROWS, max(MOST_CELLS // (width + 2 * len(sizes)), 1024)))


def _shares(room: int, sizes: Array) -> Floats:
    """Return the share of each class to keep. A rare one gets a quarter of an equal part."""
    shares: Floats = np.maximum(room / sizes.sum(), room / (4.0 * len(sizes) * sizes))
    return shares


def _keys(X: Any, start: int, by_content: bool) -> Floats:
    keys: Floats = fingerprints(X) / 2.0**64 if by_content else np.arange(X.shape[0]) * GOLDEN
    keys += start * (not by_content) * math.sqrt(2) % 1
    return keys - np.floor(keys)


def _scrambled(values: Array, columns: Array) -> Array:
    """Mix the bits of each value with the number of its column."""
    bits: Array = np.add(values, 0.0, dtype=np.float64).view(np.uint64)  # -0.0 becomes 0.0
    bits += (columns.astype(np.uint64) + np.uint64(1)) * ODD
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= ODD
    return bits


def _stacked(tables: tuple[Any, ...]) -> Any:
    """Put tables of the same columns one below another."""
    parts = [as_cells_of(table) for table in tables]
    if any(isinstance(part, Sparse) for part in parts):
        parts = [part if isinstance(part, Sparse) else _compressed(part) for part in parts]
        indptr = np.concatenate([[0], *(np.diff(part.indptr) for part in parts)]).cumsum()
        data, indices = (
            np.concatenate(each) for each in zip(*((p.data, p.indices) for p in parts), strict=True)
        )
        return Sparse(data, indices, indptr, (len(indptr) - 1, parts[0].shape[1]))
    kinds = {part.dtype.kind for part in parts}
    return np.concatenate(parts, dtype=None if len(kinds) == 1 or kinds <= set("biuf") else object)


def _compressed(X: Array) -> Sparse:
    rows, columns = X.nonzero()
    indptr = rows.searchsorted(np.arange(len(X) + 1))
    return Sparse(X[rows, columns], columns, indptr, (len(X), X.shape[1]))
