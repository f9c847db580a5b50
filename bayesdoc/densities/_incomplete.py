"""Fit a density to rows that have missing cells."""

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.cholesky import Factors, factorise
from bayesdoc._core.types import Floats
from bayesdoc.densities._fitting import distinct_rows, warn_unsettled, weighted_moments
from bayesdoc.densities.conditioning import fill_gaps, pattern_batches

DONORS = 1024  # rows that may lend a value, so that the time is linear in the rows
SETTLED = 1e-12  # what a round of EM adds to the log likelihood of a row


class Sample:
    """Weighted rows, and the moments that a step of EM expects of them.

    Attributes:
        rows: The rows, with NaN in any gaps.
        filled: The same, with each gap filled from a similar row.
        has_gaps: Whether the two differ.
    """

    def __init__(self, rows: Floats, weights: Floats, n_components: int = 1) -> None:
        self.has_gaps = bool(np.isnan(rows).any())
        self.rows = self.filled = rows
        self.weights = weights
        if self.has_gaps:
            self.rows, self.weights = distinct_rows(rows, weights)
            self.filled = fill_from_neighbours(self.rows, self.weights)
            gaps = np.isnan(self.rows)
            self._batches = list(pattern_batches(gaps))
            self._size = max(self.weights.sum(), len(gaps))
            complete = self._size * self.weights[~gaps.any(axis=1)].sum() / self.weights.sum()
            self._short = complete < 2 * rows.shape[1] * n_components
        self.shares = self.weights / self.weights.sum()

    def moments(
        self, shares: Floats, mean: Floats, factors: Factors, say: Floats | float = 1.0
    ) -> tuple[Floats, Floats]:
        """Return the next mean and covariance, given the present ones.

        `say` weighs a row's values, but not the doubt about its gaps, as a Student t needs.
        """
        weights = shares * say
        if not self.has_gaps:
            return weighted_moments(self.rows, weights)
        root, whitener = (part if part.ndim == 2 else np.diag(part) for part in factors[:2])
        sd = np.sqrt((root**2).sum(axis=1))
        Z, whitener = (self.rows - mean) / sd, whitener * sd
        doubt = fill_gaps(Z, whitener.T @ whitener, self._batches, shares / weights.sum())
        shift, cov = weighted_moments(Z, weights)
        cov += (doubt + doubt.T) / 2
        if self._short:
            # A covariance could flatten onto so few complete rows. Imagine √d uncorrelated ones.
            beta = 1 / (1 + self._size * shares.sum() / len(sd) ** 0.5)
            cov = (1 - beta) * cov + beta * np.diag(cov.diagonal())
        return mean + shift * sd, cov * np.outer(sd, sd)

    def settle(self, rounds: int) -> tuple[Floats, Floats]:
        """Run EM for one Gaussian. The covariance that it ends on may be singular."""
        mean, cov = weighted_moments(self.filled, self.shares)
        cov, change = np.diag(cov.diagonal()), np.inf
        for _ in range(rounds):
            if (factors := factorise(cov[None])) is None:
                return mean, cov
            before, last, whitener = mean, change, factors[0].whitener
            mean, cov = self.moments(self.shares, mean, factors[0])
            # Measured in the last covariance, a collapse is a large change however flat it is.
            stretch = whitener @ cov @ whitener.T - np.eye(len(mean))
            change = ((whitener @ (mean - before)) ** 2).sum() / 2 + (stretch**2).sum() / 4
            if change < SETTLED or last <= change < 1e-5:  # the second is rounding at work
                return mean, cov
        warn_unsettled("Gaussian", rounds, change)
        return mean, cov


def fill_from_neighbours(rows: Floats, weights: Floats) -> Floats:
    """Copy each missing cell from a row that has it, drawn by its nearness in the other cells.

    A draw keeps the spread and the peaks of the column, where a mean would lose both.
    """
    (n, d), gaps, rng = rows.shape, np.isnan(rows), np.random.default_rng(0)
    seen = ~gaps * (weights / weights.max()).clip(min=1e-100)[:, None]
    Z = np.nan_to_num(rows - np.nanmax(rows, axis=0))
    Z = np.where(gaps, 0.0, Z - np.average(Z, axis=0, weights=seen))
    Z /= np.sqrt(np.average(Z**2, axis=0, weights=seen)).clip(min=1e-150)
    order = rng.permutation(n)
    donors = np.unique(np.concatenate([order[:DONORS], *(order[~g[order]][:32] for g in gaps.T)]))
    # A donor is a bell of width h where it has a value, and the whole column where it has none.
    widths = np.where(gaps[donors], 1.0, 0.5 * n ** (-1 / (d + 4)))
    centres = Z[donors] / widths
    table = np.hstack([-0.5 / widths**2, centres / widths, -0.5 * centres**2 - np.log(widths)]).T
    filled, takers = rows.copy(), np.flatnonzero(gaps.any(axis=1))
    for block in row_blocks(len(takers), len(donors), least=64):
        own = takers[block]
        scores = np.hstack([Z[own] ** 2, Z[own], ~gaps[own]]) @ table + np.log(weights[donors])
        scores += rng.gumbel(size=scores.shape)  # the largest is then a draw by exp(score)
        for j in np.flatnonzero(gaps[own].any(axis=0)):
            lack, have = gaps[own, j], ~gaps[donors, j]
            filled[own[lack], j] = rows[donors[have][scores[lack][:, have].argmax(axis=1)], j]
    return filled
