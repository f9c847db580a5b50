r"""We have measured 200 salmon, and would rather not say what shape their density has.
So put a narrow Gaussian, the **kernel**, on each fish, and average them. That is a
**kernel density estimate** (<span lang="zh">核密度估计</span>). It is also called a **Parzen
window** (<span lang="zh">Parzen 窗</span>) estimate, after [Parzen (1962)][parzen-1962].

We must still choose the width of a kernel, which is called the **bandwidth**. At a width of 0.01
there are 200 spikes, and at 10 there is one broad peak that hides the shape. Every row is kept, and
the rows needed grow quickly with the number of features, so the method is at its best with a few.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_finite, log, row_weights
from bayesdoc._core.inputs.per_class import normalised
from bayesdoc._core.limits import WIDEST_RANGE
from bayesdoc._core.progress import track
from bayesdoc._core.room import require_matrices
from bayesdoc._core.types import Array, Data, Floats, Numbers, Weights
from bayesdoc.densities._fitting import (
    distinct_rows,
    fill_from_neighbours,
    read_sample,
    resolution,
)
from bayesdoc.densities.base import Components, Density
from bayesdoc.densities.gaussian import LOG_2PI
from bayesdoc.densities.mixture import normal_sum_tails

MOST_CANCELLED = 1e4  # the expanded square may lose this factor of accuracy, and no more
HELD_OUT = 512
NEGLIGIBLE = 1e-35  # beside a term of 1. Its eighth power does not underflow.
WIDTHS = 20  # candidates tried at a time, each narrower than the last by √2


class KernelDensity(Density):
    r"""A Gaussian kernel on each of $n$ points.

    $$
    % definition: Kernel density
    \begin{gathered}
    p(x) = \sum_{i=1}^n w_i \prod_{k=1}^d \frac{e^{-z_{ik}^2 / 2}}{h_k \sqrt{2\pi}} \\
    z_{ik} = \frac{x_k - x_{ik}}{h_k}
    \end{gathered}
    $$

    Each factor integrates to 1, so a missing feature simply drops out of the product.

    Args:
        points: $x_i$, of shape (n, d), or (n,) for one feature.
        bandwidth: $h_k$, the kernel's standard deviation: a number, or shape (d,).
        weights: $w_i$, of shape (n,), which are scaled to sum to 1. None weighs all alike.

    Attributes:
        points: $x_i$, of shape (n, d).
        bandwidth: $h_k$, of shape (d,).
        weights: $w_i$, of shape (n,).

    Examples:
        >>> import bayesdoc as bd
        >>> bd.KernelDensity([3, 4, 4.5], bandwidth=0.5).pdf([4, 6]).round(3)
        array([0.463, 0.003])
    """

    points: Floats
    bandwidth: Floats
    weights: Floats

    def __init__(self, points: Numbers, bandwidth: Numbers, weights: Weights = None) -> None:
        rows, widths = as_finite(points, "points"), as_finite(bandwidth, "bandwidth")
        if rows.ndim not in (1, 2) or not rows.size:
            raise ValueError(f"points must have shape (n, d) or (n,); got {rows.shape}.")
        rows = rows.reshape(len(rows), -1)
        n, d = rows.shape
        if widths.shape not in ((), (d,)):
            raise ValueError(
                f"bandwidth must be a number or have shape ({d},); got {widths.shape}."
            )
        if not ((widths > 1e-12 / WIDEST_RANGE) & (widths < 1e12 * WIDEST_RANGE)).all():
            raise ValueError("bandwidth must be above 0, with a square that float64 can hold.")
        counts = row_weights(weights, n, "weights")
        if not counts.any():
            raise ValueError("weights are all 0: give some point a weight.")
        self._set(points=rows, bandwidth=np.full(d, widths), weights=normalised(counts))
        self._set(n_features=d)

    @classmethod
    def fit(
        cls, X: Data, bandwidth: Numbers | None = None, *, sample_weight: Weights = None
    ) -> Self:
        r"""Put a kernel on each row, and choose its width.

        The search starts from $h_k = \sigma_k \big( 4 / ((d + 2)\, n) \big)^{1/(d + 4)}$, which
        would be best for independent Gaussian features with the standard deviations $\sigma_k$.

        Few densities are as smooth as a Gaussian, and this width would merge two peaks into one.
        So it is only the start. Narrower widths are judged by how well they predict up to 512
        rows, each left out in turn with all its copies, and the widest that is within one
        standard error of the best is kept.

        $\sigma_k$ comes from the quartiles where that makes it smaller, so outliers do not inflate
        it. No width is less than the rounding of `X`, judged from the spacing of its values, so a
        column that never varies is refused unless `bandwidth` is given. A missing cell is copied
        from another row, drawn by its nearness in the cells that are present.

        Computed by:
            `reference_bandwidth`, and then `held_out_log_densities`.

        Args:
            X: The rows, of shape (n, d), or (n,) for one feature.
            bandwidth: $h_k$, or None to choose it as above.
            sample_weight: How many times each row counts, of shape (n,).

        Examples:
            >>> import bayesdoc as bd
            >>> catch = bd.GaussianMixture([0.5, 0.5], [2, 5], [0.25, 0.25]).sample(200, rng=0)
            >>> young, between, grown = bd.KernelDensity.fit(catch).pdf([2, 3.5, 5])
            >>> bool(between < min(young, grown) / 5)
            True
        """
        rows, weights = distinct_rows(*read_sample(X, sample_weight, varying=bandwidth is None))
        if np.isnan(rows).any():
            rows = fill_from_neighbours(rows, weights)
        if bandwidth is None:
            rows, weights = distinct_rows(rows, weights)  # a filled row may equal another
            bandwidth = _choose_bandwidth(rows, weights, resolution(rows))
        return cls(rows, bandwidth, weights / weights.max())

    def __repr__(self) -> str:
        n, d = self.points.shape
        return f"<KernelDensity on {n} point{'s' * (n > 1)} in {d} feature{'s' * (d > 1)}>"

    def _log_density(self, X: Array) -> Floats:
        # In units of h, -½|q - p|² = q·p - ½|p|² - ½|q|², so one product scores every pair.
        # In the benchmark with 10 features, that is 3 times as fast as `_log_sums`.
        centre, table = self._expanded
        Q = (X - centre) / self.bandwidth
        present = ~np.isnan(Q)
        if present.all():
            left = np.column_stack([Q, np.ones(len(Q))])
        else:
            Q[~present] = 0.0
            left = np.column_stack([Q, np.ones(len(Q)), present])
            table = np.vstack([table[:-1], log(self.weights), -0.5 * table[:-1] ** 2])
        sums = np.empty(len(Q))
        least = min(self.n_features, 128)
        for block in track(list(row_blocks(len(Q), table.shape[1], least))):
            sums[block] = _log_sum_in_place(left[block] @ table)
        halves = 0.5 * np.einsum("ij,ij->i", Q, Q)
        sums -= halves
        inexact = ~(np.isfinite(sums) & (halves < MOST_CANCELLED * (10 + abs(sums))))
        if inexact.any():
            sums[inexact] = self._log_sums(X[inexact])
        result: Floats = sums - present @ (np.log(self.bandwidth) + LOG_2PI / 2)
        return result

    @cached_property
    def _expanded(self) -> tuple[Floats, Floats]:
        """A centre, and for each point a column: p measured from there, then ln w - ½|p|²."""
        centre = np.median(self.points, axis=0)
        P = ((self.points - centre) / self.bandwidth).T
        table = np.vstack([P, log(self.weights) - 0.5 * (P**2).sum(axis=0)])
        return centre, np.ascontiguousarray(table)

    def _log_sums(self, X: Array) -> Floats:
        """Subtract before squaring, for queries at which the expanded square would cancel."""
        result, log_weights = np.empty(len(X)), log(self.weights)
        for block in row_blocks(len(X), len(self.points)):
            logs = _exponents(X[block], self.points, self.bandwidth)
            result[block] = _log_sum_in_place(np.add(logs, log_weights, out=logs))
        return result

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        equal = (self.weights == self.weights[0]).all()  # which halves the time in one feature
        chosen = rng.choice(len(self.points), size=n, p=None if equal else self.weights)
        rows = rng.standard_normal((n, self.n_features))
        rows *= self.bandwidth
        rows += self.points.take(chosen, axis=0)
        return rows

    def _tails(self, x: Floats) -> tuple[Floats, Floats] | None:
        if self.n_features > 1:
            return None
        return normal_sum_tails(x, self.weights, self.points[:, 0], self.bandwidth)

    # For the library's other parts.

    def log_density_without(self, X: Array, shares: Floats) -> Floats:
        """Score rows that have kernels here, each with its share of the weight taken away."""
        sums = np.empty(len(X))
        for block, exponents in _exponent_blocks(X, self.points, self.bandwidth):
            sums[block] = log_sum_without_row(exponents, self.weights, shares[block])
        result: Floats = sums - ~np.isnan(X) @ (np.log(self.bandwidth) + LOG_2PI / 2)
        return result

    def as_mixture(self) -> Components:
        """Return a component for each point that has any weight."""
        require_matrices(self.n_features, 1, "Use fewer features.")
        used, cov = self.weights > 0, np.diag(self.bandwidth**2)
        covs = np.broadcast_to(cov, (int(used.sum()), *cov.shape))
        return Components(self.weights[used], self.points[used], covs)


def reference_bandwidth(sigma: Floats, n: float) -> Floats:
    r"""The best bandwidth shrinks slowly as the number of rows $n$ grows.

    Were the features independent Gaussians with standard deviations $\sigma_k$, the width of
    least squared error for large $n$ would be

    $$
    % result: Normal reference bandwidth
    h_k = \sigma_k \Big( \frac{4}{(d + 2)\, n} \Big)^{1/(d + 4)}
    $$

    Derivation:
        Work in units of $\sigma_k$, so that one $h$ serves every feature.

        1. On average the estimate is the true density smoothed by the kernel. By Taylor's
           theorem that adds a bias of $\frac12 h^2 \nabla^2 p$.
        2. It is a mean of $n$ independent kernels, and the square of one integrates to
           $c / h^d$, with $c = (4\pi)^{-d/2}$. So the variance integrates to $c / (n h^d)$.
        3. For a Gaussian, $\int (\nabla^2 p)^2 = c\, d (d + 2) / 4$. The integrated squared
           error is therefore

            $$
            c\, \Big( \frac{d (d + 2)}{16}\, h^4 + \frac{1}{n h^d} \Big)
            $$

        4. Its slope in $h$ is zero where $h^{d + 4} = 4 / ((d + 2)\, n)$.
    """
    d = len(sigma)
    h: float = (4 / ((d + 2) * n)) ** (1 / (d + 4))  # step 4
    return sigma * h  # back from units of σ


def held_out_log_densities(exponents: Floats, weights: Floats, d: int) -> Floats:
    r"""Score held-out rows at the widths $h$, $h / \sqrt2$, $h / 2$ and so on.

    Derivation:
        1. Let $a_i$ be the exponent of kernel $i$ at a held-out row, at the width $h$. Let $a$ be
           the largest of them. The row's density is proportional to
           $h^{-d} e^a \sum_i w_i e^{a_i - a}$, and this sum cannot underflow.
        2. Dividing $h$ by $\sqrt2$ doubles every exponent, and so squares every term
           $e^{a_i - a}$. No further exponential is needed.
        3. After $j$ such steps, $a$ has become $2^j a$, and $h^{-d}$ has grown by $2^{jd/2}$.

    Args:
        exponents: $a_i$, of shape (rows, n). A row's own kernel has $-\infty$.
        weights: $w_i$, of shape (n,).
        d: The number of features.

    Returns:
        The log density at each width, less that at $h$, of shape (widths, rows).
    """
    a = exponents.max(axis=1)
    terms = np.exp(np.maximum(exponents - a[:, None], -200))  # step 1
    sums = np.empty((WIDTHS, len(a)))
    for step, total in enumerate(sums):
        if step % 3 == 0:  # underflow is slow, and so are kernels that no longer reach any row
            if (near := terms.max(axis=0) > NEGLIGIBLE).mean() < 0.7:
                terms, weights = terms.compress(near, axis=1), weights[near]
            np.maximum(terms, NEGLIGIBLE, out=terms)
        total[:] = terms @ weights
        terms *= terms  # step 2
    j = np.arange(WIDTHS)[:, None]
    gains = (2.0**j - 1) * a + j * d * math.log(2) / 2  # step 3
    logs: Floats = log(sums / sums[0]) + gains
    return logs


def log_sum_without_row(exponents: Floats, weights: Floats, shares: Floats) -> Floats:
    r"""Score training rows as if each had been left out, with the bandwidth held fixed.

    Let a row $x$ have the share $s$ of all the weight, and let kernel $i$ have the exponent $a_i$
    there. With $c$ for the height of a kernel, the density of the other rows is

    $$
    % result: Kernel density without one row
    \begin{aligned}
    p'(x) = \frac{c}{1 - s} \Big( &\sum_{a_i = 0} w_i - s \\
    &+ \sum_{a_i < 0} w_i e^{a_i} \Big)
    \end{aligned}
    $$

    Derivation:
        1. The row's own kernel is among those that lie on it, whose exponent is 0. So take $s$
           from their weight.
        2. Add up the other kernels. To subtract $c s$ from $p(x)$ instead would leave only
           rounding, for a row that is far from the rest.
        3. The weights that are left sum to $1 - s$, so divide by that.

    Args:
        exponents: $a_i$, of shape (rows, n).
        weights: $w_i$, of shape (n,).
        shares: $s$, of shape (rows,).

    Returns:
        $\ln (p'(x) / c)$.
    """
    on_it = exponents == 0
    left = on_it @ weights - shares  # step 1
    left[left < 1e-9 * shares] = 0  # which is all rounding
    others = _log_sum_in_place(np.where(on_it, -np.inf, exponents + log(weights)))  # step 2
    logs: Floats = np.logaddexp(log(left), others) - np.log1p(-shares)  # step 3
    return logs


def _log_sum_in_place(logs: Floats) -> Floats:
    """Return log Σ exp of each row. `log_sum_exp` would take the benchmark 1.6 times as long."""
    top = logs.max(axis=1)
    logs -= np.where(np.isfinite(top), top, 0.0)[:, None]
    # Terms this small change nothing beside the largest, and underflow makes exp far slower.
    np.exp(np.maximum(logs, -200.0, out=logs), out=logs)
    result: Floats = top + np.log(logs.sum(axis=1))
    return result


def _exponents(X: Array, points: Floats, bandwidth: Floats) -> Floats:
    """Return -½ Σ ((x - p)/h)² over the features present, for each row and point."""
    total = np.zeros((len(X), len(points)))
    for column, centres, width in zip(X.T, points.T, bandwidth, strict=True):
        offsets = column[:, None] - centres
        offsets *= math.sqrt(0.5) / width
        offsets[np.isnan(column)] = 0.0
        total -= np.square(offsets, out=offsets)
    return total


def _exponent_blocks(X: Array, points: Floats, bandwidth: Floats) -> Iterator[tuple[slice, Floats]]:
    """Yield `_exponents` by the expanded square, and by subtraction for pairs that are close.

    On 80 features, the expanded square makes a fit 10 times as fast.
    """
    d, centre = len(bandwidth), points[len(points) // 2]
    with np.errstate(all="ignore"):
        Q, P = (X - centre) / bandwidth, (points - centre) / bandwidth
        halves = np.vecdot(Q, Q)[:, None] / 2
        left = np.column_stack([Q, -halves, np.ones(len(Q))])
        right = np.vstack([P.T, np.ones(len(P)), -np.vecdot(P, P) / 2])
    for block in row_blocks(len(X), len(points), least=min(d, 16)):
        if d > 2:
            with np.errstate(all="ignore"):
                total = left[block] @ right
            i, j = np.divmod(np.flatnonzero(~(total < -halves[block] / MOST_CANCELLED)), len(P))
            if len(i) * d <= total.size:
                with np.errstate(over="ignore"):
                    total[i, j] = (
                        -np.nansum(((X[block][i] - points[j]) / bandwidth) ** 2, axis=1) / 2
                    )
                yield block, total
                continue
        yield block, _exponents(X[block], points, bandwidth)


def _choose_bandwidth(rows: Floats, weights: Floats, least: Floats) -> Floats:
    """Narrow the reference bandwidth for as long as held-out rows clearly gain by it."""
    distinct, shares = len(rows), weights / weights.sum()
    n = max(weights.sum(), distinct)  # weights that sum to 1 still stand for so many rows
    width = reference_bandwidth(_spreads(rows, shares), n)
    held, importance = np.arange(distinct), shares
    if distinct > HELD_OUT:
        held = np.sort(np.random.default_rng(0).choice(distinct, HELD_OUT, replace=False))
        importance = shares[held] / shares[held].sum()
    while True:
        scores = _held_out_scores(rows, shares, width, held)
        shortfalls = scores[(scores @ importance).argmax()] - scores
        mean = shortfalls @ importance
        error = np.sqrt((shortfalls - mean[:, None]) ** 2 @ importance**2)
        steps = int((mean <= error).argmax())
        width = width / math.sqrt(2) ** steps
        if steps < WIDTHS - 1 or (width <= least).all():
            return np.maximum(width, least)


def _spreads(rows: Floats, shares: Floats) -> Floats:
    """Return each column's standard deviation, or a Gaussian's with its quartiles if less."""
    deviations = np.sqrt(shares @ (rows - shares @ rows) ** 2)
    for k, column in enumerate(rows.T):
        order = column.argsort()
        low, high = column[order[shares[order].cumsum().searchsorted([0.25 + 1e-9, 0.75 - 1e-9])]]
        if high - low > 1e-12 * abs(high):
            deviations[k] = min(deviations[k], (high - low) / 1.349)
    result: Floats = deviations.clip(min=1e-10 / WIDEST_RANGE)
    return result


def _held_out_scores(rows: Floats, shares: Floats, widest: Floats, held: Array) -> Floats:
    """Return the log density of each held-out row at each width, up to a constant for the row."""
    scores = np.empty((WIDTHS, len(held)))
    with np.errstate(all="ignore"):
        for block, logs in _exponent_blocks(rows[held], rows, widest):
            np.maximum(logs, -1e200, out=logs)
            logs[np.arange(len(logs)), held[block]] = -np.inf
            scores[:, block] = held_out_log_densities(logs, shares, rows.shape[1])
    # One stray row would veto every narrow width, so no row may lose more than a factor of n.
    capped: Floats = np.fmax(scores, -math.log(len(rows)))
    return capped
