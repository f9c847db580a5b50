"""Decision regions over two features."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import as_count, as_finite
from bayesdoc._core.limits import MOST_GRID_CELLS
from bayesdoc._core.types import Floats, Indices, Mask
from bayesdoc.decision.bayes_rule import log_sum_exp
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.regions.partition import risk_differences
from bayesdoc.plot.numbers._view import NO_ACTION, Verdicts, View, declines, read_limits
from bayesdoc.plot.numbers.extent import ends_of, landmarks

LARGEST_MARGIN = 1e30  # which a float32 can hold
_SMALLEST_MARGIN = 1e-30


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
            their edges leave the right gap.
        posteriors: Of shape (K, rows, columns).
    """

    x: Floats
    y: Floats
    action: Indices
    margins: Floats
    rejects: Mask
    posteriors: Floats


def grid(
    problem: Any,
    limits: Any = None,
    *,
    size: int | tuple[int, int] = 96,
    features: Any = None,
    plane: Any = None,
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
    if any(map(view.is_discrete, view.columns)):
        raise ValueError("Regions need continuous features. Draw a discrete one by itself.")
    loss = view.classifier.loss
    shape = _read_size(size, max(*loss.costs.shape, view.width))
    ends = ends_of(landmarks(view, required=True)) if limits is None else read_limits(limits, 2)
    x = np.linspace(ends[0, 0], ends[0, 1], shape[1])
    y = np.linspace(ends[1, 0], ends[1, 1], shape[0])
    points = np.array([np.tile(x, len(y)), y.repeat(len(x))]).T
    verdicts = view.judge(view.rows(points) if plane is None else _lift(points, plane, view.width))
    action, rejects = verdicts.action.reshape(shape), declines(loss)
    margins = _margins(verdicts, _rivals(action, rejects), loss)
    return Grid(
        x, y, action, margins.reshape(-1, *shape), rejects, verdicts.posteriors.reshape(-1, *shape)
    )


def _read_size(size: Any, depth: int) -> tuple[int, int]:
    pair = size if isinstance(size, tuple | list) and len(size) == 2 else (size, size)
    columns, rows = (as_count(count, "size", least=2) for count in pair)
    if columns * rows * depth > MOST_GRID_CELLS:
        raise ValueError(
            f"A grid of {columns} × {rows} points, with {depth} numbers at each, is past the "
            f"limit of {MOST_GRID_CELLS:,} numbers: pass a smaller size=."
        )
    return rows, columns


def _lift(points: Floats, plane: Any, d: int) -> Floats:
    frame = as_finite(plane, "plane")
    if frame.shape != (3, d):
        raise ValueError(f"plane must be (origin, u, v), of shape (3, {d}); got {frame.shape}.")
    rows: Floats = frame[0] + points @ frame[1:]
    return rows


def _rivals(action: Indices, rejects: Mask) -> tuple[Indices, Indices]:
    """List the pairs of actions that may share an edge: far fewer than all the pairs."""
    meet = np.zeros((len(rejects) + 1,) * 2, dtype=bool)  # the last place absorbs NO_ACTION
    for one, other in ((action[1:], action[:-1]), (action[:, 1:], action[:, :-1])):
        differ = one != other
        meet[one[differ], other[differ]] = True
    meet = meet[:-1, :-1] | rejects
    first, second = np.nonzero(np.triu(meet | meet.T, 1))
    return first, second


def _margins(verdicts: Verdicts, rivals: tuple[Indices, Indices], loss: Loss) -> Floats:
    """Give each action its least log odds against a rival.

    The odds of a against b are what a saves, summed over the classes on which it is the cheaper,
    divided by what b saves on the others. Under the 0-1 loss that is a ratio of two posteriors.
    """
    scores = np.maximum(verdicts.scores, -LARGEST_MARGIN)
    margins = np.full((len(loss.actions), scores.shape[1]), LARGEST_MARGIN)
    possible = np.sign(verdicts.posteriors.max(axis=1))
    scaled = verdicts.posteriors / np.maximum(verdicts.posteriors.max(axis=0), _SMALLEST_MARGIN)
    for a, b, savings in zip(*rivals, risk_differences(loss, possible, *rivals), strict=True):
        odds = _log_saving(savings, scores, scaled) - _log_saving(-savings, scores, scaled)
        np.minimum(margins[a], odds, out=margins[a])
        np.minimum(margins[b], -odds, out=margins[b])
    # The sign follows the decision itself: at ties, and far from any rival.
    size = np.abs(margins, out=margins).clip(_SMALLEST_MARGIN, LARGEST_MARGIN, out=margins)
    size[:, verdicts.action == NO_ACTION] = LARGEST_MARGIN
    np.negative(size, out=size, where=verdicts.action != np.arange(len(size))[:, None])
    return margins


def _log_saving(savings: Floats, scores: Floats, scaled: Floats) -> Floats:
    """Return ln Σ savings × exp(scores) over the positive savings. `scaled` is exp(scores)."""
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
