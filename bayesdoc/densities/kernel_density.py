r"""We have measured 200 salmon, and would rather not say what shape their density has. So put a
small bell on each fish, and average the bells. That is a **kernel density**, also called a Parzen
window estimate.

One choice is left: how wide a bell is. At a width of 0.01 there are 200 spikes, and at 10 there is
one hump that could be any fish's. Every row is kept, and the rows needed grow quickly with the
number of features, so the method is at its best with a few.
"""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_finite, log, row_weights
from bayesdoc._core.limits import WIDEST_RANGE
from bayesdoc._core.moments import require_matrices
from bayesdoc._core.types import Array, Floats
from bayesdoc.densities._fitting import distinct_rows, read_sample, read_spread_sample, resolution
from bayesdoc.densities._incomplete import Sample
from bayesdoc.densities.base import Components, Density
from bayesdoc.densities.gaussian import LOG_2PI
from bayesdoc.densities.mixture import normal_sum_tails, overwrite_log_sum_exp

TILE = 4096  # points scored at a time
MOST_CANCELLED = 1e4  # the expanded square may lose this factor of accuracy, and no more
HELD_OUT = 512
WIDTHS = 20  # candidates tried at a time, each narrower than the last by √2


class KernelDensity(Density):
    r"""A Gaussian bell on each of $n$ points.

    $$
    % definition: Kernel density
    p(x) = \sum_{i=1}^n w_i \prod_{k=1}^d \frac{1}{h_k \sqrt{2\pi}}
    \exp\Big( -\frac{(x_k - x_{ik})^2}{2 h_k^2} \Big)
    $$

    Each factor integrates to 1, so a missing feature simply drops out of the product.

    Args:
        points: $x_i$, of shape (n, d), or (n,) for one feature.
        bandwidth: $h_k$, the bell's standard deviation: a number, or shape (d,).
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

    def __init__(self, points: Any, bandwidth: Any, weights: Any = None) -> None:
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
        self._set(points=rows, bandwidth=np.full(d, widths), weights=counts / counts.sum())
        self._set(n_features=d)

    @classmethod
    def fit(cls, X: Any, bandwidth: Any = None, *, sample_weight: Any = None) -> Self:
        r"""Put a bell on each row, and choose its width.

        Were the features independent Gaussians with standard deviations $\sigma_k$, the width of
        least squared error for large $n$ would be

        $$
        % result: Normal reference bandwidth
        h_k = \sigma_k \Big( \frac{4}{(d + 2)\, n} \Big)^{1/(d + 4)}
        $$

        Derivation:
            Work in units of $\sigma_k$, so that one $h$ serves every feature.

            1. On average the estimate is the true density blurred by the bell. By Taylor's
               theorem that adds a bias of $\frac12 h^2 \nabla^2 p$.
            2. It is a mean of $n$ independent bells, and the square of one integrates to
               $c / h^d$, with $c = (4\pi)^{-d/2}$. So the variance integrates to $c / (n h^d)$.
            3. For a Gaussian, $\int (\nabla^2 p)^2 = c\, d (d + 2) / 4$. The integrated squared
               error is therefore

                $$
                c\, \Big( \frac{d (d + 2)}{16}\, h^4 + \frac{1}{n h^d} \Big)
                $$

            4. Its slope in $h$ is zero where $h^{d + 4} = 4 / ((d + 2)\, n)$.

        Few densities are as smooth as a Gaussian, and this width would blur two peaks into one.
        So it is only the start. Narrower widths are judged by how well they predict up to 512
        rows, each left out in turn with all its copies, and the widest that is within one
        standard error of the best is kept.

        $\sigma_k$ comes from the quartiles where that makes it smaller, so outliers do not inflate
        it. No width is less than the rounding of `X`, judged from the spacing of its values, so a
        column that never varies is refused unless `bandwidth` is given. A missing cell is copied
        from another row, drawn by its nearness in the cells that are present.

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
        read = read_spread_sample if bandwidth is None else read_sample
        sample = Sample(*distinct_rows(*read(X, sample_weight)))
        rows, weights = sample.filled, sample.weights
        if bandwidth is None:
            if sample.has_gaps:  # a filled row may equal another
                rows, weights = distinct_rows(rows, weights)
            bandwidth = _choose_bandwidth(rows, weights, resolution(rows))
        return cls(rows, bandwidth, weights / weights.max())

    def __repr__(self) -> str:
        n, d = self.points.shape
        return f"<KernelDensity on {n} point{'s' * (n > 1)} in {d} feature{'s' * (d > 1)}>"

    def _log_density(self, X: Array) -> Floats:
        # In units of h, -½|q - p|² = q·p - ½|p|² - ½|q|², so one product scores every pair.
        centre, table = self._expanded
        Q = (X - centre) / self.bandwidth
        present = ~np.isnan(Q)
        if present.all():
            left = np.column_stack([Q, np.ones(len(Q))])
        else:
            Q[~present] = 0.0
            left = np.column_stack([Q, np.ones(len(Q)), present])
            table = np.vstack([table[:-1], log(self.weights), -0.5 * table[:-1] ** 2])
        sums = np.full(len(Q), -np.inf)
        for start in range(0, table.shape[1], TILE):
            right = table[:, start : start + TILE]
            for block in row_blocks(len(Q), right.shape[1], least=min(self.n_features, 128)):
                found = overwrite_log_sum_exp(left[block] @ right, axis=1)
                sums[block] = np.logaddexp(sums[block], found)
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
            result[block] = overwrite_log_sum_exp(np.add(logs, log_weights, out=logs), axis=1)
        return result

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        chosen = rng.choice(len(self.points), size=n, p=self.weights)
        return self.points[chosen] + rng.standard_normal((n, self.n_features)) * self.bandwidth

    def _tails(self, x: Floats) -> tuple[Floats, Floats] | None:
        if self.n_features > 1:
            return None
        return normal_sum_tails(x, self.weights, self.points[:, 0], self.bandwidth)

    def as_mixture(self) -> Components:
        require_matrices(self.n_features, 1, "Use fewer features.")
        used, cov = self.weights > 0, np.diag(self.bandwidth**2)
        covs = np.broadcast_to(cov, (int(used.sum()), *cov.shape))
        return Components(self.weights[used], self.points[used], covs)


def _exponents(X: Array, points: Floats, bandwidth: Floats) -> Floats:
    """Return -½ Σ ((x - p)/h)² over the features present, for each row and point."""
    total = np.zeros((len(X), len(points)))
    for column, centres, width in zip(X.T, points.T, bandwidth, strict=True):
        offsets = column[:, None] - centres
        offsets *= math.sqrt(0.5) / width
        offsets[np.isnan(column)] = 0.0
        total -= np.square(offsets, out=offsets)
    return total


def _choose_bandwidth(rows: Floats, weights: Floats, least: Floats) -> Floats:
    distinct, d = rows.shape
    shares = weights / weights.sum()
    n = max(weights.sum(), distinct)  # weights that sum to 1 still stand for so many rows
    width: Floats = _spreads(rows, shares) * (4 / ((d + 2) * n)) ** (1 / (d + 4))
    held, importance = np.arange(distinct), shares
    if distinct > HELD_OUT:
        held = np.random.default_rng(0).choice(distinct, HELD_OUT, replace=False)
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
    sums, nearest = np.empty((WIDTHS, len(held))), np.empty(len(held))
    with np.errstate(all="ignore"):
        for block in row_blocks(len(held), len(rows)):
            logs = _exponents(rows[held[block]], rows, widest).clip(min=-1e200)
            logs[np.arange(len(logs)), held[block]] = -np.inf
            nearest[block] = logs.max(axis=1)
            bells = np.exp(logs - nearest[block, None])
            for j in range(WIDTHS):
                np.maximum(bells, 1e-100, out=bells)  # underflow is slow
                sums[j, block] = bells @ shares
                bells *= bells  # the same bells, narrower by √2
    steps = np.arange(WIDTHS)[:, None]
    scores = log(sums / sums[0]) + (2.0**steps - 1) * nearest
    scores += steps * rows.shape[1] * math.log(2) / 2
    # One stray row would veto every narrow width, so no row may lose more than a factor of n.
    capped: Floats = np.fmax(scores, -math.log(len(rows)))
    return capped
