"""Two features: the decision regions, the ellipses of Gaussians, and a plane for many features."""

from dataclasses import dataclass, field

import numpy as np

from bayesdoc._core.inputs.arrays import as_count, as_finite
from bayesdoc._core.limits import MOST_ELLIPSE_POINTS, MOST_GRID_CELLS
from bayesdoc._core.types import Data, Floats, Indices, Mask, Numbers
from bayesdoc.decision.bayes_rule import log_sum_exp
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.kernel_density import KernelDensity
from bayesdoc.densities.student import StudentT
from bayesdoc.discriminants.classifier import Problem
from bayesdoc.discriminants.regions.partition import risk_differences
from bayesdoc.learning.fisher import discriminant_coordinates
from bayesdoc.learning.gaussian import LDA
from bayesdoc.plot.numbers.view import (
    NO_ACTION,
    Answers,
    Features,
    Limits,
    View,
    components,
    declines,
    ends_of,
    narrowed,
    read_limits,
)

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
    if view.discrete:
        raise ValueError("Regions need continuous features. Draw a discrete one by itself.")
    loss = view.classifier.loss
    shape = _read_size(size, max(*loss.costs.shape, view.width))
    ends = ends_of(view.landmarks(required=True)) if limits is None else read_limits(limits, 2)
    x = np.linspace(ends[0, 0], ends[0, 1], shape[1])
    y = np.linspace(ends[1, 0], ends[1, 1], shape[0])
    points = np.array([np.tile(x, len(y)), y.repeat(len(x))]).T
    found = view.answers(view.rows(points) if plane is None else _lift(points, plane, view.width))
    action, rejects = found.action.reshape(shape), declines(loss)
    margins = _margins(found, _rivals(action, rejects), loss)
    return Grid(
        x, y, action, margins.reshape(-1, *shape), rejects, found.posteriors.reshape(-1, *shape)
    )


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
    meet = np.zeros((len(rejects) + 1,) * 2, dtype=bool)  # the last place absorbs NO_ACTION
    for one, other in ((action[1:], action[:-1]), (action[:, 1:], action[:, :-1])):
        differ = one != other
        meet[one[differ], other[differ]] = True
    meet = meet[:-1, :-1] | rejects
    first, second = np.nonzero(np.triu(meet | meet.T, 1))
    return first, second


def _margins(found: Answers, rivals: tuple[Indices, Indices], loss: Loss) -> Floats:
    """Give each action its least log odds against a rival.

    The odds of a against b are what a saves, summed over the classes on which it costs less,
    divided by what b saves on the others. Under the 0-1 loss that is a ratio of two posteriors.
    """
    scores = np.maximum(found.scores, -LARGEST_MARGIN)
    margins = np.full((len(loss.actions), scores.shape[1]), LARGEST_MARGIN)
    possible = np.sign(found.posteriors.max(axis=1))
    scaled = found.posteriors / np.maximum(found.posteriors.max(axis=0), _SMALLEST_MARGIN)
    for a, b, savings in zip(*rivals, risk_differences(loss, possible, *rivals), strict=True):
        odds = _log_saving(savings, scores, scaled) - _log_saving(-savings, scores, scaled)
        np.minimum(margins[a], odds, out=margins[a])
        np.minimum(margins[b], -odds, out=margins[b])
    # The sign follows the decision itself: at ties, and far from any rival.
    size = np.abs(margins, out=margins).clip(_SMALLEST_MARGIN, LARGEST_MARGIN, out=margins)
    size[:, found.action == NO_ACTION] = LARGEST_MARGIN
    np.negative(size, out=size, where=found.action != np.arange(len(size))[:, None])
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


@dataclass(frozen=True, eq=False)
class Ellipse:
    """The points at one standard deviation from a Gaussian's mean.

    Attributes:
        index: The position of its class.
        centre: The mean, of shape (2,).
        axes: The long and the short half-axis, as the rows of a (2, 2) array. The covariance is
            `axes.T @ axes`.
    """

    index: int
    centre: Floats
    axes: Floats

    def outline(self, radius: float = 1.0, points: int = 97) -> Floats:
        """Return a closed curve at `radius` standard deviations, of shape (points, 2)."""
        if as_count(points, "points", least=4) > MOST_ELLIPSE_POINTS:
            raise ValueError(
                f"points can be up to {MOST_ELLIPSE_POINTS:,}; a few hundred look smooth."
            )
        if (size := as_finite(radius, "radius")).ndim:
            raise ValueError("radius must be one number: call outline once for each.")
        angles = np.linspace(0, 2 * np.pi, points)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        curve: Floats = self.centre + size * circle @ self.axes
        return curve


def ellipses(problem: Problem, *, features: Features = None) -> list[Ellipse]:
    """Return an ellipse for each Gaussian class, and for each part of a mixture of up to 32.

    A `StudentT` has the ellipse of its scale matrix. Other densities have none.

    Examples:
        >>> import bayesdoc as bd
        >>> from bayesdoc.plot import numbers
        >>> pair = {"tall": bd.Gaussian([0, 0], [1, 4]), "round": bd.Gaussian([3, 0], 1)}
        >>> abs(numbers.ellipses(bd.BayesClassifier(pair))[0].axes)
        array([[0., 2.],
               [1., 0.]])
    """
    view, found = View(problem, features, 2), []
    for index, density in enumerate(view.densities):
        part, columns = narrowed(density, view.columns)
        shape = part.gaussian if isinstance(part, StudentT) else part
        if not isinstance(shape, KernelDensity) and (gaussians := components(shape, columns)):
            means, covs = gaussians
            found += [Ellipse(index, *each) for each in zip(means, _half_axes(covs), strict=True)]
    return found


def _half_axes(covs: Floats) -> Floats:
    """Solve the 2 × 2 eigenproblem so that the short axis survives features of any two scales."""
    sx, sy, c = np.sqrt(covs[:, 0, 0]), np.sqrt(covs[:, 1, 1]), covs[:, 0, 1]
    excess = (covs[:, 0, 0] - covs[:, 1, 1]) / 2
    reach = abs(excess) + np.hypot(excess, c)
    slope = np.divide(c, reach, out=np.zeros_like(c), where=reach > 0)
    along = np.where(excess >= 0, [np.ones_like(c), slope], [slope, np.ones_like(c)])
    along /= np.hypot(1, slope)
    long = np.sqrt(np.maximum(sx, sy) ** 2 + c * slope)
    correlation = np.divide(c, sx * sy, out=np.ones_like(c), where=sx * sy > 0)
    area = sx * sy * np.sqrt(np.maximum(1 - correlation**2, 0))
    short = np.divide(area, long, out=np.zeros_like(c), where=long > 0)
    across = np.array([-along[1], along[0]])
    return np.stack([(long * along).T, (short * across).T], axis=1)


@dataclass(frozen=True, eq=False)
class Projection:
    """Two coordinates that are uncorrelated and have variance 1 within a class.

    Attributes:
        frame: The rows `(origin, u, v)`, of shape (3, d), which `grid` takes as `plane=`. The row
            `origin + x * u + y * v` is the one to expect at the coordinates `(x, y)`.
        directions: Of shape (d, 2). A row's coordinates are `(row - origin) @ directions`.
        completed: Whether the second coordinate is a residual component, not a discriminant one.
    """

    frame: Floats
    directions: Floats
    completed: bool
    _model: LDA = field(repr=False)

    def transform(self, X: Data) -> Floats:
        """Return the coordinates, of shape (n, 2). A missing value counts as its expected value."""
        return self._model.project(X, self.frame[0], self.directions)


def discriminant_plane(model: LDA) -> Projection:
    """Return the plane of the first two discriminant coordinates.

    Two classes have only one. The second axis is then the leading principal component of what
    the first leaves unexplained within a class, with each feature in its own standard deviations,
    so that units do not matter.

    Args:
        model: A fitted `LDA`. The regions of any other model can be drawn on its plane too.

    Examples:
        Three class means lie in a plane, so this slice shows all that `LDA` does.

        >>> import bayesdoc as bd
        >>> from bayesdoc.plot import numbers
        >>> X, y = bd.datasets.iris()
        >>> model = bd.LDA().fit(X, y)
        >>> plane = numbers.discriminant_plane(model)
        >>> plane.transform(X).shape
        (150, 2)
        >>> found = numbers.grid(model, [(-8, 8), (-1, 1)], size=(3, 2), plane=plane.frame)
        >>> found.action[0].tolist()
        [0, 1, 2]
    """
    if not isinstance(model, LDA):
        raise ValueError(f"model must be a fitted LDA; got {type(model).__name__}.")
    gaussians = model.gaussians()
    if gaussians[0].rank < 2:
        raise ValueError("The rows vary in only one direction, and a plane needs two.")
    origin, directions, _ = discriminant_coordinates(
        gaussians, model.priors_[model.class_counts_ > 0]
    )
    cov, completed = model.covariance_, directions.shape[1] < 2
    if completed:
        directions = np.column_stack([directions, _residual_direction(cov, directions[:, 0])])
    frame = np.vstack([origin, directions[:, :2].T @ cov])
    return Projection(frame, directions[:, :2], completed, model.replace())


def _residual_direction(cov: Floats, first: Floats) -> Floats:
    """Regress the standardised features on the first coordinate, and take the leading component."""
    spreads = np.sqrt(cov.diagonal())
    spreads[spreads == 0] = 1
    slopes = cov @ first / spreads
    variances, axes = np.linalg.eigh(cov / spreads / spreads[:, None] - np.outer(slopes, slopes))
    axis = axes[:, -1]
    axis = axis * np.sign(axis[np.argmax(abs(axis) > abs(axis).max() / 2)])
    direction: Floats = (axis / spreads - first * (slopes @ axis)) / np.sqrt(variances[-1])
    return direction
