"""All that a Gaussian model needs from its training rows, in a form that can be merged."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, Self, TypeAlias

import numpy as np

from bayesdoc._core.blocks import BLOCK_CELLS, NARROW, deviations, row_blocks, unbuffered
from bayesdoc._core.inputs.labels import count_codes
from bayesdoc._core.limits import MOST_MATRIX_CELLS
from bayesdoc._core.types import EPS, Array, Floats, Indices

Structure: TypeAlias = Literal["shared", "full", "diagonal"]


@dataclass(frozen=True, eq=False)
class Moments:
    """Counts (K,), means (K, d), sums of squares about the means, and each feature's extremes.

    `scatter` has shape (1, d, d) for a shared covariance, (K, d, d) for full ones, and (K, d)
    for diagonal ones. With fewer rows than features, the rows are smaller than their squares.
    It is then a list that holds, in place of each matrix S, the residuals R with S = RᵀR.

    `remainders` is what rounding took from the means, which keeps merges exact far from the
    origin. Where cells were skipped, `present` (K, d) counts the rest, and a mean of no cells is 0.
    """

    structure: Structure
    counts: Floats
    means: Floats
    remainders: Floats
    scatter: Floats | list[Floats]
    low: Floats
    high: Floats
    present: Floats | None = None

    @property
    def cell_counts(self) -> Floats:
        """The weight behind each mean, in a shape that broadcasts to (K, d)."""
        return self.counts[:, None] if self.present is None else self.present

    def expand(self, where: Indices, n_classes: int) -> Self:
        """Move class k to place `where[k]` among `n_classes`. The other classes have no rows."""
        if np.array_equal(where, np.arange(n_classes)):
            return self

        def pad(values: Floats) -> Floats:
            padded = np.zeros((n_classes, *values.shape[1:]))
            padded[where] = values
            return padded

        scatter, d = self.scatter, len(self.low)
        if self.structure != "shared" and isinstance(scatter, list):
            placed = dict(zip(where.tolist(), scatter, strict=True))
            scatter = [placed.get(k, np.empty((0, d))) for k in range(n_classes)]
        elif self.structure != "shared" and not isinstance(scatter, list):
            require_room(self.structure, d, d, n_classes)
            scatter = pad(scatter)
        return replace(
            self,
            counts=pad(self.counts),
            means=pad(self.means),
            remainders=pad(self.remainders),
            scatter=scatter,
            present=None if self.present is None else pad(self.present),
        )

    def reorder(self, columns: Indices) -> Self:
        """Return the moments of `X[:, columns]`."""
        scatter: Floats | list[Floats]
        if isinstance(self.scatter, list):
            scatter = [rows[:, columns] for rows in self.scatter]
        else:
            scatter = self.scatter[:, columns]
            scatter = scatter if scatter.ndim == 2 else scatter[:, :, columns]
        return replace(
            self,
            means=self.means[:, columns],
            remainders=self.remainders[:, columns],
            scatter=scatter,
            low=self.low[columns],
            high=self.high[columns],
            present=None if self.present is None else self.present[:, columns],
        )

    @np.errstate(all="ignore")  # a range too wide to square shows in the extremes
    def merge(self, other: Self) -> Self:
        """Pool two sets of a and b rows: S = S_a + S_b + ab / (a + b) δδᵀ, with δ = μ_b - μ_a."""
        a, b = self.cell_counts, other.cell_counts
        total = np.where(a + b > 0, a + b, 1.0)
        gap = (other.means - self.means) + (other.remainders - self.remainders)
        means, remainders = two_sum(
            np.where(a >= b, self.means, other.means),
            np.where(a >= b, self.remainders + b / total * gap, other.remainders - a / total * gap),
        )
        complete = self.present is None and other.present is None
        return replace(
            self,
            counts=self.counts + other.counts,
            means=means,
            remainders=remainders,
            scatter=self._add_scatter(other, np.sqrt(a / total * b) * gap),
            low=np.fmin(self.low, other.low),
            high=np.fmax(self.high, other.high),
            present=None if complete else a + b,
        )

    def scaled(self, factor: float) -> Self:
        """Multiply every row's weight by `factor`."""
        scatter: Floats | list[Floats]
        if isinstance(self.scatter, list):
            scatter = [rows * factor**0.5 for rows in self.scatter]
        else:
            scatter = self.scatter * factor
        present = None if self.present is None else self.present * factor
        return replace(self, counts=self.counts * factor, scatter=scatter, present=present)

    def squares(self) -> Floats:
        """Return the scatter as an array, even if it is held as residuals."""
        if not isinstance(self.scatter, list):
            return self.scatter
        require_room(self.structure, len(self.low), len(self.low), len(self.counts))
        return np.array([rows.T @ rows for rows in self.scatter])

    def _add_scatter(self, other: Self, links: Floats) -> Floats | list[Floats]:
        if isinstance(self.scatter, list) and isinstance(other.scatter, list):
            extra = [links] if self.structure == "shared" else list(links[:, None])
            stacks = map(np.concatenate, zip(self.scatter, other.scatter, extra, strict=True))
            residuals = [rows[rows.any(axis=1)] for rows in stacks]
            if (n := sum(map(len, residuals))) < len(self.low):
                require_room(self.structure, n, len(self.low), len(self.counts))
                return residuals
        return self.squares() + other.squares() + outer_products(links, self.structure)


def require_room(structure: Structure, n: int, d: int, n_classes: int) -> None:
    """Refuse covariances that memory is unlikely to hold."""
    matrices = {"shared": 1, "full": n_classes, "diagonal": 0}[structure]
    if matrices * d * min(n, d) > MOST_MATRIX_CELLS:
        raise ValueError(
            f"X has {d} features and y has {n_classes} classes, which needs over 4 GiB for the "
            "covariances. Use GaussianNB, or fewer features."
        )


def require_matrices(d: int, count: int, cure: str) -> None:
    """Refuse `count` matrices of shape (d, d), if memory is unlikely to hold them."""
    if count * d * d > MOST_MATRIX_CELLS:
        matrices = "A full matrix" if count == 1 else f"A stack of {count:,} full matrices"
        raise ValueError(f"{matrices} over {d:,} features needs more than 4 GiB. {cure}")


def two_sum(large: Floats, small: Floats) -> tuple[Floats, Floats]:
    """Return a sum, and what rounding took from it."""
    total = large + small
    return total, small - (total - large)


def outer_products(vectors: Floats, structure: Structure) -> Floats:
    """Multiply each class's vector by itself, in the shape of that structure's scatter."""
    if structure == "shared":
        return (vectors.T @ vectors)[None]
    return vectors**2 if structure == "diagonal" else vectors[:, :, None] * vectors[:, None, :]


def rounding_range(low: Floats, high: Floats) -> Floats:
    """Return the widest range that rounding alone could give columns with these extremes."""
    widest: Floats = 4 * EPS * np.maximum(abs(low), abs(high))
    return widest


SPAN_CELLS = 1 << 20
CELLS_A_CLASS = 12_000  # below which a loop over the classes costs more than their arithmetic

# Counts, each column's extremes, a shift for each class, its mean less that shift, and the scatter.
Gathered: TypeAlias = tuple[Floats, Floats, Floats, Floats, Floats, Floats | list[Floats]]


@np.errstate(all="ignore")
def class_moments(
    X: Array, codes: Array, n_classes: int, structure: Structure, weights: Floats | None = None
) -> Moments:
    """Gather the moments of each class, which must have a row. Weights must be positive.

    Diagonal moments skip NaN. Any other non-finite input shows as non-finite extremes, and so
    does a column with nothing but NaN.
    """
    n, d = X.shape
    require_room(structure, n, d, n_classes)
    few = X.size <= min(CELLS_A_CLASS * n_classes, SPAN_CELLS // 8)
    route = _from_residuals if few or (n < d and structure != "diagonal") else _from_spans
    counts, low, high, shifts, offsets, scatter = route(X, codes, n_classes, structure, weights)
    present = None
    if not math.isfinite(offsets.sum()):
        if structure == "diagonal":
            members = class_members(codes, n_classes)
            shifts, offsets, scatter, present = _skipping_gaps(X, members, weights)
        else:
            low[np.isnan(X.min(axis=0))] = np.nan
    means, remainders = two_sum(shifts, offsets)
    return Moments(structure, counts, means, remainders, scatter, low, high, present)


def class_members(codes: Array, n_classes: int) -> list[Indices]:
    """List the rows of each class, in order."""
    if n_classes <= 3:
        return [(codes == k).nonzero()[0] for k in range(n_classes)]
    order, ends = codes.argsort(kind="stable"), count_codes(codes, n_classes).cumsum()
    return [order[start:end] for start, end in pairwise([0, *ends.tolist()])]


def _from_residuals(
    X: Array, codes: Array, n_classes: int, structure: Structure, weights: Floats | None
) -> Gathered:
    """Sort the rows by class, and subtract every class's mean at once."""
    (n, d), sizes = X.shape, count_codes(codes, n_classes)
    starts = sizes.cumsum() - sizes
    order = codes.argsort(kind="stable") if weights is None else np.lexsort((-weights, codes))
    Z = _take_rows(X, order).astype(np.float64, copy=False)
    low, high = extremes(Z)
    # Measured from the class's heaviest row, so that the mean's own rounding adds no direction.
    shifts = Z.take(starts, axis=0)
    Z -= shifts.repeat(sizes, axis=0)
    w = None if weights is None else weights[order, None]
    counts = sizes.astype(np.float64) if w is None else np.add.reduceat(w[:, 0], starts)
    offsets = np.add.reduceat(Z if w is None else Z * w, starts) / counts[:, None]
    Z -= offsets.repeat(sizes, axis=0)
    if w is not None:
        Z *= np.sqrt(w)
    if structure == "diagonal":
        return counts, low, high, shifts, offsets, np.add.reduceat(np.square(Z, out=Z), starts)
    parts = [Z] if structure == "shared" else [Z[a:b] for a, b in pairwise([*starts.tolist(), n])]
    scatter = parts if n < d else np.array([R.T @ R for R in parts])
    return counts, low, high, shifts, offsets, scatter


def _from_spans(
    X: Array, codes: Array, n_classes: int, structure: Structure, weights: Floats | None
) -> Gathered:
    """Add up each class's rows and their squares, about a shift c that is near its mean μ.

    Σ(x - μ)(x - μ)ᵀ = Σ(x - c)(x - c)ᵀ - n(μ - c)(μ - c)ᵀ, and the last term is too small to cost
    any digits. Memory is read once: finding a span's extremes brings it into the cache.
    """
    (n, d), members, diagonal = X.shape, class_members(codes, n_classes), structure == "diagonal"
    counts = np.array([len(rows) if weights is None else weights[rows].sum() for rows in members])
    picked = [rows[:32] if weights is None else _by_weight(rows, weights) for rows in members]
    shifts = np.array([_exact_mean(_take_rows(X, rows)) for rows in picked])

    shape = {"shared": (1, d, d), "full": (n_classes, d, d), "diagonal": (n_classes, d)}
    low = high = np.full(d, np.nan)
    sums, scatter = np.zeros((n_classes, d)), np.zeros(shape[structure])
    least = 1 if diagonal else max(4 * d, 2048)
    span_rows = max(SPAN_CELLS // d, n_classes * max(least, BLOCK_CELLS // (4 * d)))
    ones = np.ones(next(row_blocks(n, d, least)).stop)
    with unbuffered(X.size):
        for span in row_blocks(n, BLOCK_CELLS, least=span_rows):
            ends = extremes(X[span])
            low, high = np.fmin(low, ends[0]), np.fmax(high, ends[1])
            for k, rows in enumerate(members):
                if n > span_rows:
                    rows = rows[rows.searchsorted(span.start) : rows.searchsorted(span.stop)]
                for block in row_blocks(len(rows), d, least):
                    Z = deviations(_take_rows(X, rows[block]), shifts[k], spare=True)
                    roots = units = ones[: Z.shape[1]]
                    if weights is not None:
                        roots = np.sqrt(weights[rows[block]])
                        Z *= roots
                    sums[k] += Z @ roots
                    scatter[k % len(scatter)] += (
                        np.square(Z, out=Z) @ units if diagonal else Z @ Z.T
                    )
    if not diagonal:
        scatter = (scatter + scatter.mT) / 2
    scatter -= outer_products(sums / np.sqrt(counts)[:, None], structure)
    return counts.astype(np.float64), low, high, shifts, sums / counts[:, None], scatter


def _by_weight(rows: Indices, weights: Floats) -> Indices:
    """Pick 32 rows at even steps of weight, so that a row of no account is passed over."""
    running = weights[rows].cumsum()
    picked: Indices = rows[running.searchsorted(running[-1] * np.arange(1, 64, 2) / 64)]
    return picked


def _skipping_gaps(
    X: Array, members: list[Indices], weights: Floats | None
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return shifts, the means' offsets from them, sums of squares, and the weight present."""
    d = X.shape[1]
    shifts, offsets, scatter, present = np.zeros((4, len(members), d))
    for k, rows in enumerate(members):
        for block in row_blocks(len(rows), d):
            taken = _take_rows(X, rows[block])
            w = np.ones(len(taken)) if weights is None else weights[rows[block]]
            gaps = np.isnan(taken)
            a, b = present[k], w @ ~gaps
            if (first := (a == 0) & (b > 0)).any():
                shifts[k, first] = np.fmax.reduce(taken[:, first], axis=0)
            Z = np.where(gaps, 0.0, taken - shifts[k])
            mean = w @ Z / np.where(b > 0, b, 1.0)
            gap, share = mean - offsets[k], b / np.where(b > 0, a + b, 1.0)
            scatter[k] += w @ np.where(gaps, 0.0, Z - mean) ** 2 + a * share * gap**2
            offsets[k] += share * gap
            present[k] += b
    return shifts, offsets, scatter, present


def extremes(X: Array) -> tuple[Floats, Floats]:
    """Find each column's least and greatest value, passing over NaN."""
    (n, d), ends = X.shape, (np.fmin, np.fmax)
    fold = 2048 // d
    if X.flags.c_contiguous and fold > 1 and n >= 16 * fold:
        # Many short rows side by side make one long row, which NumPy reduces far faster.
        whole = n - n % fold
        folded = X[:whole].reshape(-1, fold * d)
        found = [f.reduce(folded[b]) for b in row_blocks(len(folded), fold * d) for f in ends]
        found = [f.reduce(found[i::2]).reshape(fold, d) for i, f in enumerate(ends)]
        X = np.concatenate([*found, X[whole:]])
    if d <= NARROW:
        X = np.asfortranarray(X)
    low, high = (f.reduce(X).astype(np.float64, copy=False) for f in ends)
    return low, high


def _take_rows(X: Array, rows: Indices) -> Array:
    if X.flags.c_contiguous:
        return X.take(rows, axis=0)
    return X.T.take(rows, axis=1).T if X.flags.f_contiguous else X[rows]


def _exact_mean(X: Array) -> Floats:
    """Average rows in a way that returns a constant column's value exactly."""
    first = X[0].astype(np.float64)
    mean: Floats = first + np.add.reduce(X - first) / len(X)
    return mean


def varying_columns(moments: Moments) -> Indices:
    """List the columns whose range is more than the rounding of their values."""
    return np.flatnonzero(moments.high - moments.low > rounding_range(moments.low, moments.high))
