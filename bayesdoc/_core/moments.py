"""All that a Gaussian model needs from its training rows, in a form that can be merged."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal, Self, TypeAlias

import numpy as np

from bayesdoc._core.blocks import BLOCK_CELLS, extremes, row_blocks, shifted, unbuffered
from bayesdoc._core.inputs.labels import count_codes
from bayesdoc._core.limits import MOST_MATRIX_CELLS
from bayesdoc._core.types import EPS, Array, Floats, Indices

Structure: TypeAlias = Literal["shared", "full", "diagonal"]

SPAN_CELLS = 1 << 20
CELLS_A_CLASS = 12_000  # below which a loop over the classes costs more than their arithmetic


def class_means(
    X: Floats, sizes: Indices, w: Floats | None, n: Floats
) -> tuple[Floats, Floats, Floats]:
    r"""Find the mean of each class, and each row's step from it.

    Row $x_i$ counts $w_i$ times, and $n_k = \sum_i w_i$ over the rows of class $k$. For any $c_k$,

    $$
    % result: Mean of a class
    \begin{aligned}
    \hat\mu_k &= \frac{1}{n_k} \sum_i w_i x_i = c_k + \delta_k \\
    \delta_k &= \frac{1}{n_k} \sum_i w_i (x_i - c_k)
    \end{aligned}
    $$

    Derivation:
        1. Take the first row of each class as $c_k$, and measure the class's rows from it. The
           differences are small even if the rows are far from 0, so their sum keeps its digits.
        2. The weights sum to $n_k$. The mean $\delta_k$ of the differences is therefore
           $\hat\mu_k - c_k$.
        3. The **residual** of a row is $x_i - \hat\mu_k$, which is $(x_i - c_k) - \delta_k$.

    Args:
        X: The rows, sorted by class. The residuals are written over them.
        sizes: The number of rows in each class, of shape (K,).
        w: $w_i$ as a column. None counts each row once.
        n: $n_k$, of shape (K, 1).

    Returns:
        $c_k$, $\delta_k$ and the residuals.
    """
    starts = sizes.cumsum() - sizes
    c = X.take(starts, axis=0)  # step 1
    X -= c.repeat(sizes, axis=0)
    sums = np.add.reduceat(X if w is None else w * X, starts)
    delta = sums / n  # step 2
    X -= delta.repeat(sizes, axis=0)  # step 3
    return c, delta, X


def class_scatters(R: Floats, starts: Indices, structure: Structure) -> Floats:
    r"""Add up the squares and products of each class's residuals.

    $$
    % result: Scatter of a class
    \begin{aligned}
    S_k &= \sum_i w_i\, (x_i - \hat\mu_k)(x_i - \hat\mu_k)^\top \\
    &= R_k^\top R_k
    \end{aligned}
    $$

    Derivation:
        1. Let the rows of $R_k$ be the class's residuals, each times $\sqrt{w_i}$. Entry $(j, l)$
           of $R_k^\top R_k$ adds up the products of columns $j$ and $l$. So does that of $S_k$.
        2. LDA needs only $\sum_k S_k$. That is $R^\top R$, where $R$ holds every class's rows.
        3. Naive Bayes needs only the diagonals, where $j = l$. They are sums of squares.

    Args:
        R: $R$, sorted by class.
        starts: The row at which each class starts, of shape (K,).
        structure: "full" gives shape (K, d, d), "shared" (1, d, d) and "diagonal" (K, d).
    """
    if structure == "full":  # step 1
        return np.array([R_k.T @ R_k for R_k in _split(R, starts)])
    if structure == "shared":  # step 2
        return (R.T @ R)[None]
    return np.add.reduceat(R * R, starts)  # step 3


def moments_from_sums(
    n: Floats, s: Floats, Q: Floats, structure: Structure
) -> tuple[Floats, Floats]:
    r"""Find the means and scatters of a long table, from sums that take one pass over it.

    Measure a class's rows from a point $c_k$, so that $z_i = x_i - c_k$. Add up
    $s = \sum_i w_i z_i$ and $Q = \sum_i w_i z_i z_i^\top$. Then

    $$
    % result: Mean and scatter in one pass
    \begin{aligned}
    \hat\mu_k &= c_k + \delta_k, \quad \delta_k = s / n_k \\
    S_k &= Q - n_k\, \delta_k \delta_k^\top
    \end{aligned}
    $$

    Derivation:
        1. The rows sum to $n_k c_k + s$. Divide by $n_k$ for the mean.
        2. Each residual is $z_i - \delta_k$. Multiply out the scatter, and use $s = n_k \delta_k$.
           The term $n_k\, \delta_k \delta_k^\top$ is added to $Q$ once, and subtracted twice.

        The subtraction loses digits unless that term is small. So $c_k$ is the mean of a few of
        the class's rows.

    Returns:
        $\delta_k$ and $S_k$.
    """
    delta = s / n  # step 1
    S = outer_products(np.sqrt(n) * delta, structure)
    np.subtract(Q, S, out=S)  # step 2
    return delta, S


def merge_means(a: Floats, b: Floats, delta: Floats) -> Floats:
    r"""Find how far a mean moves when a second set of rows joins the first.

    The sets have $a$ and $b$ rows, and their means differ by $\delta = \mu_b - \mu_a$.

    $$
    % result: Mean of two sets of rows
    \mu = \mu_a + \frac{b}{a + b}\, \delta = \mu_b - \frac{a}{a + b}\, \delta
    $$

    Derivation:
        1. The $a + b$ rows sum to $a \mu_a + b \mu_b$.
        2. Write $\mu_a + \delta$ for $\mu_b$, and divide by $a + b$. That gives the first form.
        3. Writing $\mu_b - \delta$ for $\mu_a$ gives the second form.
        4. The mean of the larger set moves less, so starting from it loses fewer digits.

    Returns:
        $\mu$ less the mean of the larger set.
    """
    n = np.where(a + b > 0, a + b, 1.0)  # step 1
    from_a = b / n * delta  # step 2
    from_b = -a / n * delta  # step 3
    return np.where(a >= b, from_a, from_b)  # step 4


def merge_scatters(
    a: Floats, b: Floats, delta: Floats, S_a: Floats, S_b: Floats, structure: Structure
) -> Floats:
    r"""Find the scatter of two sets of rows together, without the rows.

    $$
    % result: Scatter of two sets of rows
    S = S_a + S_b + \frac{ab}{a + b}\, \delta \delta^\top
    $$

    Derivation:
        1. The residuals of the first set sum to 0. Measuring its rows from $\mu$ in place of
           $\mu_a$ therefore adds only $a\, (\mu - \mu_a)(\mu - \mu_a)^\top$ to $S_a$. The same
           holds for the second set.
        2. The two means move by $b \delta / (a + b)$ and $-a \delta / (a + b)$. So the two
           additions come to $r r^\top$, where $r = \sqrt{ab / (a + b)}\, \delta$.
        3. Add that to the two scatters. Nothing is subtracted, so no digits are lost.
    """
    r = np.sqrt(a / np.where(a > 0, a + b, 1.0) * b) * delta  # steps 1 and 2
    return S_a + S_b + outer_products(r, structure)  # step 3


@dataclass(frozen=True, eq=False)
class Moments:
    """Counts (K,), means (K, d), sums of squares about the means, and each feature's extremes.

    `scatter` has shape (1, d, d) for a shared covariance, (K, d, d) for full ones, and (K, d)
    for diagonal ones. With fewer rows than features, the rows are smaller than their squares.
    It is then a list that holds, in place of each matrix S, the residuals R with S = RᵀR.

    `remainders` is what rounding took from the means, which keeps merges exact far from the
    origin. Where values are missing, `present` (K, d) counts the rest. A mean of nothing is 0.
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

    @np.errstate(all="ignore")  # a range too wide to square shows in the extremes
    def merge(self, other: Self) -> Self:
        """Return the moments of both sets of rows."""
        a, b = self.cell_counts, other.cell_counts
        delta = (other.means - self.means) + (other.remainders - self.remainders)
        means, remainders = two_sum(
            np.where(a >= b, self.means, other.means),
            np.where(a >= b, self.remainders, other.remainders) + merge_means(a, b, delta),
        )
        scatter = self._joined_residuals(other, delta) or merge_scatters(
            a, b, delta, self.squares(), other.squares(), self.structure
        )
        counts = self.counts + other.counts
        low, high = np.fmin(self.low, other.low), np.fmax(self.high, other.high)
        present = None if self.present is None and other.present is None else a + b
        return type(self)(self.structure, counts, means, remainders, scatter, low, high, present)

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

    def take(self, classes: Indices) -> Self:
        """Return the moments of some classes, each of which has a scatter of its own."""
        scatter = self.scatter
        return replace(
            self,
            counts=self.counts[classes],
            means=self.means[classes],
            remainders=self.remainders[classes],
            scatter=[scatter[k] for k in classes]
            if isinstance(scatter, list)
            else scatter[classes],
            present=None if self.present is None else self.present[classes],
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

    def _joined_residuals(self, other: Self, delta: Floats) -> list[Floats] | None:
        """Stack both sets of residuals on the r of `merge_scatters`, while the rows are few."""
        if not (isinstance(self.scatter, list) and isinstance(other.scatter, list)):
            return None
        a, b, d = self.cell_counts, other.cell_counts, len(self.low)
        r = np.sqrt(a / np.where(a > 0, a + b, 1.0) * b) * delta
        parts = zip(self.scatter, other.scatter, np.split(r, len(self.scatter)), strict=True)
        residuals = [R[R.any(axis=1)] for R in map(np.concatenate, parts)]
        require_room(self.structure, n := sum(map(len, residuals)), d, len(self.counts))
        return residuals if n < d else None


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
    few = X.size <= CELLS_A_CLASS * n_classes / (1 if X.size <= BLOCK_CELLS else 4)
    # Sorting is 1.4 to 2 times as fast on small classes, and one pass 2 to 5 times on large ones.
    route = _by_sorting if few or (n < d and structure != "diagonal") else _in_one_pass
    moments = route(X, codes, n_classes, structure, weights)
    if math.isfinite(moments.means.sum()):
        return moments
    if structure == "diagonal":
        return _skipping_missing(X, class_members(codes, n_classes), weights, moments)
    return replace(moments, low=np.where(np.isnan(X.min(axis=0)), np.nan, moments.low))


def _by_sorting(
    X: Array, codes: Array, n_classes: int, structure: Structure, weights: Floats | None
) -> Moments:
    """Sort the rows by class, the heaviest first, and work on every class at once."""
    sizes = count_codes(codes, n_classes)
    starts = sizes.cumsum() - sizes
    order = codes.argsort(kind="stable") if weights is None else np.lexsort((-weights, codes))
    rows = _take_rows(X, order).astype(np.float64, copy=False)
    low, high = extremes(rows)
    w = None if weights is None else weights[order, None]
    counts = sizes.astype(np.float64) if w is None else np.add.reduceat(w[:, 0], starts)
    c, delta, R = class_means(rows, sizes, w, counts[:, None])
    if w is not None:
        R *= np.sqrt(w)
    scatter: Floats | list[Floats]
    if len(R) < R.shape[1] and structure != "diagonal":
        scatter = [R] if structure == "shared" else _split(R, starts)
    else:
        scatter = class_scatters(R, starts, structure)
    return Moments(structure, counts, *two_sum(c, delta), scatter, low, high)


def _skipping_missing(
    X: Array, members: list[Indices], weights: Floats | None, spoiled: Moments
) -> Moments:
    """Redo diagonal moments without the missing values, merging a block of a class at a time."""
    c, delta, S, present = np.zeros((4, len(members), X.shape[1]))
    for k, rows in enumerate(members):
        for block in row_blocks(len(rows), X.shape[1]):
            Z = _take_rows(X, rows[block]).astype(np.float64, copy=False)
            w, missing = np.ones(len(Z)) if weights is None else weights[rows[block]], np.isnan(Z)
            a, b = present[k], w @ ~missing
            if (first := (a == 0) & (b > 0)).any():  # any value of the class serves as c
                c[k, first] = np.fmax.reduce(Z[:, first], axis=0)
            Z = np.where(missing, 0.0, shifted(Z, c[k], spare=True))
            mean = w @ Z / np.where(b > 0, b, 1.0)
            Z = shifted(Z, mean, spare=True)
            Z *= ~missing
            step = mean - delta[k]
            S[k] = merge_scatters(a, b, step, S[k], w @ np.square(Z, out=Z), "diagonal")
            delta[k] = np.where(a >= b, delta[k], mean) + merge_means(a, b, step)
            present[k] += b
    means, remainders = two_sum(c, delta)
    return replace(spoiled, means=means, remainders=remainders, scatter=S, present=present)


def _in_one_pass(
    X: Array, codes: Array, n_classes: int, structure: Structure, weights: Floats | None
) -> Moments:
    """Add up s and Q. Memory is read once: finding a span's extremes brings it into the cache."""
    (n, d), members, diagonal = X.shape, class_members(codes, n_classes), structure == "diagonal"
    counts = np.array([len(r) if weights is None else weights[r].sum() for r in members], float)
    picked = [rows[:32] if weights is None else _by_weight(rows, weights) for rows in members]
    sample, sizes = X[np.concatenate(picked)].astype(np.float64), np.array([*map(len, picked)])
    c = np.add(*class_means(sample, sizes, None, sizes[:, None] * 1.0)[:2])

    s, (low, high) = np.zeros((n_classes, d)), np.full((2, d), np.nan)
    Q = np.zeros(s.shape if diagonal else (1 if structure == "shared" else n_classes, d, d))
    least = 1 if diagonal else max(4 * d, 2048)  # rows, for a matrix product to be quick
    span_rows = max(SPAN_CELLS // d, n_classes * max(least, BLOCK_CELLS // (4 * d)))
    ones = np.ones(next(row_blocks(n, d, least)).stop)
    with unbuffered(X.size):
        for span in row_blocks(n, BLOCK_CELLS, least=span_rows):
            ends = extremes(X[span])
            low, high = np.fmin(low, ends[0]), np.fmax(high, ends[1])
            for k, rows in enumerate(members):
                rows = rows[rows.searchsorted(span.start) : rows.searchsorted(span.stop)]
                for block in row_blocks(len(rows), d, least):
                    Z = shifted(_take_rows(X, rows[block]), c[k], spare=True)
                    roots = units = ones[: len(Z)]
                    if weights is not None:
                        roots = np.sqrt(weights[rows[block]])
                        Z *= roots[:, None]
                    s[k] += roots @ Z
                    Q[k % len(Q)] += units @ np.square(Z, out=Z) if diagonal else Z.T @ Z
    delta, scatter = moments_from_sums(counts[:, None], s, Q, structure)
    return Moments(structure, counts, *two_sum(c, delta), scatter, low, high)


def _by_weight(rows: Indices, weights: Floats) -> Indices:
    """Pick 32 rows at even steps of weight, which passes over a row of almost no weight."""
    running = weights[rows].cumsum()
    picked: Indices = rows[running.searchsorted(running[-1] * np.arange(1, 64, 2) / 64)]
    return picked


def _split(rows: Array, starts: Indices) -> list[Array]:
    return [rows[start:end] for start, end in pairwise([*starts.tolist(), len(rows)])]


def class_members(codes: Array, n_classes: int) -> list[Indices]:
    """List the rows of each class, in order."""
    if n_classes <= 3:  # sorting makes the fit of a million short rows take 1.3 times as long
        return [(codes == k).nonzero()[0] for k in range(n_classes)]
    order = codes.argsort(kind="stable")
    return _split(order, codes.searchsorted(np.arange(n_classes, dtype=codes.dtype), sorter=order))


def _take_rows(X: Array, rows: Indices) -> Array:
    """Copy some rows. Plain indexing would make a fit of short rows take up to twice as long."""
    if X.flags.f_contiguous:
        return X.T.take(rows, axis=1).T
    return X.take(rows, axis=0) if X.flags.c_contiguous else X[rows]


def varying_columns(moments: Moments) -> Indices:
    """List the columns whose range is more than the rounding of their values."""
    return np.flatnonzero(moments.high - moments.low > rounding_range(moments.low, moments.high))


def rounding_range(low: Floats, high: Floats) -> Floats:
    """Return the widest range that rounding alone could give columns with these extremes."""
    widest: Floats = 4 * EPS * np.maximum(abs(low), abs(high))
    return widest


def two_sum(large: Floats, small: Floats) -> tuple[Floats, Floats]:
    """Return a sum, and what rounding took from it."""
    total = large + small
    return total, small - (total - large)


def outer_products(vectors: Floats, structure: Structure) -> Floats:
    """Multiply each class's vector by itself, in the shape of that structure's scatter."""
    if structure == "shared":
        return (vectors.T @ vectors)[None]
    return vectors**2 if structure == "diagonal" else vectors[:, :, None] * vectors[:, None, :]


def require_room(structure: Structure, n: int, d: int, n_classes: int) -> None:
    """Refuse covariances that memory is unlikely to hold."""
    matrices = {"shared": 1, "full": n_classes, "diagonal": 0}[structure]
    if matrices * d * min(n, d) > MOST_MATRIX_CELLS:
        raise ValueError(
            f"X has {d} features and y has {n_classes} classes, which needs over 4 GiB for the "
            "covariances. Use GaussianNB, or fewer features."
        )
