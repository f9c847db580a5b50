"""Two features: the ellipses of Gaussians, and a plane for many features."""

from dataclasses import dataclass, field

import numpy as np

import bayesdoc as bd  # which loads LDA only when it is used
from bayesdoc._core.inputs.arrays import as_count, as_finite
from bayesdoc._core.limits import MOST_ELLIPSE_POINTS
from bayesdoc._core.types import Data, Floats
from bayesdoc.densities.kernel_density import KernelDensity
from bayesdoc.densities.student import StudentT
from bayesdoc.discriminants.classifier import Problem
from bayesdoc.learning.fisher import discriminant_coordinates
from bayesdoc.plot.numbers.view import (
    Features,
    View,
    components,
    narrowed,
)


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
    _model: "bd.LDA" = field(repr=False)

    def transform(self, X: Data) -> Floats:
        """Return the coordinates, of shape (n, 2). A missing value counts as its expected value."""
        return self._model.project(X, self.frame[0], self.directions)


def discriminant_plane(model: "bd.LDA") -> Projection:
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
    if not isinstance(model, bd.LDA):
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
