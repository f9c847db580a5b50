"""Cut lines into the intervals on which each action has the least risk."""

from typing import Protocol

import numpy as np

from bayesdoc._core.inputs.arrays import distinct
from bayesdoc._core.progress import track
from bayesdoc._core.types import Floats, Indices, Mask
from bayesdoc.decision.loss import Loss


class Curves(Protocol):
    """The class densities along each of several lines."""

    @property
    def n_lines(self) -> int:
        """The number of lines."""

    def crossings(self, weights: Floats) -> tuple[Indices, Floats]:
        """Find where Σ weights[j] p_j(t) changes sign, as (line, t) sorted by line then t."""

    def is_negative(self, weights: Floats, lines: Indices, t: Floats) -> Mask:
        """Tell whether that sum is below zero at each point, with weights of shape (n, K)."""

    def inside(self, lines: Indices, lower: Floats, upper: Floats) -> Floats:
        """Pick a point inside each interval. The ends may be infinite."""


def risk_differences(loss: Loss, priors: Floats, a: int | Indices, b: int | Indices) -> Floats:
    """Return the weights of the class densities in p(x) [R(b | x) - R(a | x)], up to a factor."""
    if len(loss.actions) > 32:  # then the whole table may be large, or not yet written out
        used = distinct(np.ravel(a), np.ravel(b))
        costs, a, b = loss.costs_of(used), used.searchsorted(a), used.searchsorted(b)
    else:
        costs = loss.costs
    table = np.where(priors > 0, costs, 0.0)
    # An infinite loss on a possible class makes an action's risk infinite everywhere.
    forbidden: Mask = np.isinf(table).max(axis=1, keepdims=True)
    table = np.where(forbidden, 0.0, table)
    table = np.ldexp(table, -np.frexp(abs(table).max())[1])  # so that no difference overflows
    weights: Floats = priors * np.where(
        forbidden[a] | forbidden[b], forbidden[b] * 1.0 - forbidden[a], table[b] - table[a]
    )
    return weights


def partition(
    curves: Curves, priors: Floats, loss: Loss
) -> tuple[Indices, Floats, Floats, Indices]:
    """Return the line, lower end, upper end and action of each interval, in order."""
    first, *others = loss.tie_order().tolist()
    lines, lower = np.arange(curves.n_lines), np.full(curves.n_lines, -np.inf)
    best = np.full(curves.n_lines, first)
    # An infinite loss bars an action only where that class's density is positive.
    bars = np.where(np.isinf(loss.costs) & (priors > 0), -1.0, 0.0)
    edges = []
    if barred := bars.any():
        loss = loss.with_costs(np.where(bars < 0, 0.0, loss.costs), loss.actions)
        edges = [curves.crossings(weights) for weights in np.unique(bars, axis=0)]
    for action in track(others):  # each in turn challenges the best so far
        holders = distinct(best)
        weights = risk_differences(loss, priors, np.arange(len(loss.actions)), action)
        cuts = [curves.crossings(weights[holder]) for holder in holders]
        cuts += [edge for edge in edges for _ in holders]
        lines, lower, best = _split(lines, lower, best, np.tile(holders, 1 + len(edges)), cuts)
        t = curves.inside(lines, lower, next_start(lines, lower))
        wins = curves.is_negative(weights[best], lines, t)
        if barred:
            wins |= curves.is_negative(bars[best], lines, t)
            wins &= ~curves.is_negative(bars[np.full(len(t), action)], lines, t)
        best[wins] = action
        changed = np.append(True, (best[1:] != best[:-1]) | (lines[1:] != lines[:-1]))
        lines, lower, best = lines[changed], lower[changed], best[changed]
    return lines, lower, next_start(lines, lower), best


def _split(
    lines: Indices,
    lower: Floats,
    best: Indices,
    holders: Indices,
    cuts: list[tuple[Indices, Floats]],
) -> tuple[Indices, Floats, Indices]:
    """Add each holder's cuts, where they fall in an interval that it holds."""
    old = len(lines)
    best = np.append(best, holders.repeat([len(t) for _, t in cuts]))
    lines, lower = map(np.concatenate, zip((lines, lower), *cuts, strict=True))
    order = np.lexsort((lower, lines))
    within = np.maximum.accumulate(np.where(order < old, order, 0))
    order = order[best[order] == best[within]]
    lines, lower, best = lines[order], lower[order], best[order]
    solid = ~is_sliver(lower, next_start(lines, lower))
    return lines[solid], lower[solid], best[solid]


def is_sliver(lower: Floats, upper: Floats) -> Mask:
    """Mark intervals a few floats wide, which three actions leave where they tie at one point."""
    return np.asarray(upper - lower <= 4 * np.spacing(np.minimum(abs(lower), abs(upper))))


def next_start(lines: Indices, lower: Floats) -> Floats:
    """Return the upper ends of intervals that are in order."""
    return np.append(np.where(lines[1:] == lines[:-1], lower[1:], np.inf), np.inf)
