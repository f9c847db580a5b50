"""The decision regions of two features, on a grid."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from bayesdoc._core.inputs.arrays import as_count, as_finite, distinct
from bayesdoc._core.limits import MOST_GRID_CELLS
from bayesdoc._core.progress import track
from bayesdoc._core.types import Floats, Indices, Mask, Numbers
from bayesdoc.decision.bayes_rule import log_sum_exp
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.classifier import Problem
from bayesdoc.discriminants.regions.partition import risk_differences
from bayesdoc.plot.numbers.view import (
    NO_ACTION,
    Answers,
    Features,
    Limits,
    View,
    declines,
    ends_of,
    read_limits,
)

LARGEST_MARGIN = 1e30  # which a float32 can hold
_SMALLEST_MARGIN = 1e-30
TILE_CELLS = 1 << 20  # classes times points


@dataclass(frozen=True, eq=False)
class Grid:
    """Decisions at evenly spaced points. Cell `[i, j]` is the point `(x[j], y[i])`.

    Attributes:
        x: From the left limit to the right one, of shape (columns,).
        y: From the bottom limit to the top one, of shape (rows,).
        action: The position of the action taken, of shape (rows, columns), or -1 where no class
            is possible.
        margins: For each action, a finite number that is positive just where it is taken, of
            shape (A, rows, columns). Its contour at 0 is the edge of that action's region. Near
            an edge it is a log odds, which varies so gently that a coarse grid gives a smooth
            curve.
        rejects: Which actions decline to decide, of shape (A,). A band of rejection may be
            thinner than a cell. Paint it first, over everything, and the other regions on top:
            their edges leave a band of the right width.
        posteriors: Of shape (K, rows, columns).
    """

    x: Floats
    y: Floats
    action: Indices
    margins: Floats
    rejects: Mask
    posteriors: Floats


def grid(
    problem: Problem,
    limits: Limits = None,
    *,
    size: int | tuple[int, int] = 96,
    features: Features = None,
    plane: Numbers | None = None,
) -> Grid:
    """Return a grid from which to contour the regions. One smaller than a cell may be missed.

    Args:
        problem: A `BayesClassifier`, or a fitted estimator.
        limits: `((left, right), (bottom, top))`. None shows every class.
        size: The number of points along each axis, or `(columns, rows)`.
        features: The two features to show, if there are more.
        plane: For a slice through many features, the rows `(origin, u, v)` of a (3, d) array.
            The point `(x, y)` then stands for `origin + x * u + y * v`. It needs `limits`.

    Examples:
        >>> import bayesdoc as bd
        >>> from bayesdoc.plot import numbers
        >>> fish = {"salmon": bd.Gaussian([4, 0], 1), "sea bass": bd.Gaussian([10, 0], 1)}
        >>> found = numbers.grid(bd.BayesClassifier(fish), [(4, 10), (0, 1)], size=(4, 2))
        >>> found.x, found.action[0].tolist(), found.margins[0, 0].round(9)
        (array([ 4.,  6.,  8., 10.]), [0, 0, 1, 1], array([ 18.,   6.,  -6., -18.]))
    """
    if plane is not None and (limits is None or features is not None):
        raise ValueError("plane= needs limits=, and takes the place of features=.")
    view = View(problem, features, 2 if plane is None else None)
    x, y = grid_axes(view, limits, size)
    found, loss, shape = _answers(view, x, y, plane), view.classifier.loss, (len(y), len(x))
    action, rejects = found.action.reshape(shape), declines(loss)
    margins = _margins(found, _rivals(action, rejects), loss, np.arange(len(rejects)))
    return Grid(
        x, y, action, margins.reshape(-1, *shape), rejects, found.posteriors.reshape(-1, *shape)
    )


def grid_axes(view: View, limits: Limits, size: int | tuple[int, int]) -> tuple[Floats, Floats]:
    """Return the points along each axis of a grid."""
    if view.discrete:
        raise ValueError("Regions need continuous features. Draw a discrete one by itself.")
    rows, columns = _read_size(size, max(*view.classifier.loss.shape, view.width))
    ends = ends_of(view.landmarks(required=True)) if limits is None else read_limits(limits, 2)
    return np.linspace(ends[0, 0], ends[0, 1], columns), np.linspace(ends[1, 0], ends[1, 1], rows)


def _answers(view: View, x: Floats, y: Floats, plane: Numbers | None = None) -> Answers:
    points = np.array([np.tile(x, len(y)), y.repeat(len(x))]).T
    return view.answers(view.rows(points) if plane is None else _lift(points, plane, view.width))


class Tiles:
    """A grid that is decided tile by tile, and keeps each action's margins only near its region.

    With 1,000 classes, a `Grid` of the same size would take 3 GB.
    """

    def __init__(self, view: View, x: Floats, y: Floats) -> None:
        loss = view.classifier.loss
        self.x, self.y, self.rejects = x, y, declines(loss)
        self.action = np.empty((len(y), len(x)), np.intp)
        self._parts: dict[int, list[tuple[int, int, Floats]]] = {}
        side = max(8, math.isqrt(TILE_CELLS // max(loss.shape)))
        for i, j in track(list(product(range(0, len(y), side), range(0, len(x), side)))):
            # A border of one cell shows the tile all the edges that cross it.
            top, left = max(i - 1, 0), max(j - 1, 0)
            rows, columns = slice(top, i + side + 1), slice(left, j + side + 1)
            found = _answers(view, x[columns], y[rows])
            action = self.action[rows, columns] = found.action.reshape(len(y[rows]), -1)
            rivals = _rivals(action, self.rejects)
            near = distinct(action[action != NO_ACTION], *rivals)
            margins = _margins(found, rivals, loss, near).reshape(-1, *action.shape)
            own = margins[:, i - top :, j - left :][:, :side, :side]
            for a, margin in zip(near.tolist(), own, strict=True):
                self._parts.setdefault(a, []).append((i, j, margin))

    def margins(self, action: int) -> tuple[Floats, Floats, Floats]:
        """Return the x, the y and the margins of a box that holds an action's region."""
        parts, (rows, columns) = self._parts[action], np.nonzero(self.action == action)
        whole = np.full(self.action.shape, -LARGEST_MARGIN)
        for i, j, margin in parts:
            whole[i : i + margin.shape[0], j : j + margin.shape[1]] = margin
        down, across = (slice(max(at.min() - 1, 0), at.max() + 2) for at in (rows, columns))
        return self.x[across], self.y[down], whole[down, across].copy()


def _read_size(size: int | tuple[int, int], depth: int) -> tuple[int, int]:
    pair = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
    columns, rows = (as_count(count, "size", least=2) for count in pair)
    if columns * rows * depth > MOST_GRID_CELLS:
        raise ValueError(
            f"A grid of {columns} × {rows} points, with {depth} numbers at each, is past the "
            f"limit of {MOST_GRID_CELLS:,} numbers: pass a smaller size=."
        )
    return rows, columns


def _lift(points: Floats, plane: Numbers, d: int) -> Floats:
    frame = as_finite(plane, "plane")
    if frame.shape != (3, d):
        raise ValueError(f"plane must be (origin, u, v), of shape (3, {d}); got {frame.shape}.")
    rows: Floats = frame[0] + points @ frame[1:]
    return rows


def _rivals(action: Indices, rejects: Mask) -> tuple[Indices, Indices]:
    """List the pairs of actions that may share an edge: far fewer than all the pairs."""
    met: set[tuple[int, int]] = set()
    for one, other in ((action[1:], action[:-1]), (action[:, 1:], action[:, :-1])):
        differ = one != other
        met.update(zip(one[differ].tolist(), other[differ].tolist(), strict=True))
    declining = rejects.nonzero()[0].tolist()  # a band of rejection may lie between any two cells
    met.update(product(declining, {int(action[0, 0]), *declining}.union(*met)))
    pairs = {(min(pair), max(pair)) for pair in met if NO_ACTION not in pair and pair[0] != pair[1]}
    first, second = np.array(sorted(pairs), np.intp).reshape(-1, 2).T
    return first, second


def _margins(
    found: Answers, rivals: tuple[Indices, Indices], loss: Loss, actions: Indices
) -> Floats:
    """Give each of the sorted `actions`, which include the rivals, its least log odds against one.

    The odds of a against b are what a saves, summed over the classes on which it costs less,
    divided by what b saves on the others. Under the 0-1 loss that is a ratio of two posteriors.
    """
    scores = np.maximum(found.scores, -LARGEST_MARGIN)
    margins = np.full((len(actions), scores.shape[1]), LARGEST_MARGIN)
    possible = np.sign(found.posteriors.max(axis=1))
    scaled = found.posteriors / np.maximum(found.posteriors.max(axis=0), _SMALLEST_MARGIN)
    savings = risk_differences(loss, possible, *rivals) if len(rivals[0]) else ()
    for a, b, saved in zip(*actions.searchsorted(rivals), savings, strict=True):
        odds = _log_saving(saved, scores, scaled) - _log_saving(-saved, scores, scaled)
        np.minimum(margins[a], odds, out=margins[a])
        np.minimum(margins[b], -odds, out=margins[b])
    # The sign follows the decision itself: at ties, and far from any rival.
    size = np.abs(margins, out=margins).clip(_SMALLEST_MARGIN, LARGEST_MARGIN, out=margins)
    size[:, found.action == NO_ACTION] = LARGEST_MARGIN
    np.negative(size, out=size, where=found.action != actions[:, None])
    return margins


def _log_saving(savings: Floats, scores: Floats, scaled: Floats) -> Floats:
    """Return ln Σ savings × exp(scores) over the positive savings. `scaled` is exp(scores)."""
    # With log_sum_exp alone, the grid of a playground drag takes 1.2 to 2 times as long.
    (used,) = np.nonzero(savings > 0)
    if len(used) < 2:
        return (
            scores[used[0]] + np.log(savings[used[0]]) if len(used) else np.full(1, -LARGEST_MARGIN)
        )
    total = np.maximum(savings, 0) @ scaled
    (lost,) = np.nonzero(total < 1e-280)
    logs: Floats = np.log(np.maximum(total, 1e-280))
    if len(lost):
        logs[lost] = log_sum_exp(scores[np.ix_(used, lost)] + np.log(savings[used, None]))
    return logs
