"""Where the classes lie: the limits of a picture, and the ellipses of its Gaussians."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_count, as_finite
from bayesdoc._core.limits import MOST_ELLIPSE_POINTS
from bayesdoc._core.types import Floats
from bayesdoc.densities.base import Components, Density
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.kernel_density import KernelDensity
from bayesdoc.densities.student import StudentT
from bayesdoc.plot.numbers._view import View, narrowed

SPREADS = 3.5  # standard deviations shown on each side of a mean
MOST_BELLS = 32  # a density of more Gaussians than this is treated as a shape, not as parts
_STEPS = np.linspace(-SPREADS, SPREADS, 71)
_SHARES = np.linspace(0.02, 0.98, 97)


def limits(problem: Any, *, features: Any = None) -> Floats:
    """Return the ends of axes that show every class.

    A Gaussian reaches 3.5 standard deviations from its mean. Any other density is measured on a
    seeded sample, so that a heavy tail cannot flatten the picture.

    Returns:
        The lower and upper end for each feature, of shape (features, 2).

    Examples:
        >>> import bayesdoc as bd
        >>> from bayesdoc.plot import numbers
        >>> numbers.limits(bd.datasets.fish())
        array([[ 0.5, 13.5]])
    """
    return ends_of(landmarks(View(problem, features, None), required=True))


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
        angles = np.linspace(0, 2 * math.pi, points)
        circle = np.column_stack([np.cos(angles), np.sin(angles)])
        curve: Floats = self.centre + size * circle @ self.axes
        return curve


def ellipses(problem: Any, *, features: Any = None) -> list[Ellipse]:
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
        if not isinstance(shape, KernelDensity) and (bells := _bells(shape, columns)) is not None:
            halves = _half_axes(bells.covs)
            found += [Ellipse(index, *each) for each in zip(bells.means, halves, strict=True)]
    return found


def landmarks(view: View, *, required: bool) -> Floats:
    """Return values that cover each class closely, however narrow, of shape (m, features)."""
    found = [_landmarks(*narrowed(density, view.columns)) for density in view.densities]
    known = [points for points in found if points is not None]
    if required and (not found or len(known) < len(found)):
        raise ValueError(
            "Pass limits=, for this model cannot say where its classes lie: it has no densities, "
            "or one that cannot be sampled."
        )
    return np.concatenate([np.empty((0, len(view.columns))), *known])


def ends_of(points: Floats) -> Floats:
    """Return the range of each column, opened out where it is a single value."""
    lower, upper = points.min(axis=0), points.max(axis=0)
    room = np.where(upper > lower, 0.0, np.where(lower == 0, 1.0, abs(lower) / 2))
    return np.column_stack([lower - room, upper + room])


def _landmarks(density: Density, columns: list[int]) -> Floats | None:
    if (bells := _bells(density, columns)) is not None:
        spreads = np.sqrt(bells.covs.diagonal(axis1=1, axis2=2))
        points: Floats = bells.means + _STEPS[:, None, None] * spreads
        return points.reshape(-1, len(columns))
    rng = np.random.default_rng(0)
    try:
        blocks = row_blocks(2000, density.n_features)
        drawn = [density.draw(rows.stop - rows.start, rng)[:, columns] for rows in blocks]
    except ValueError:  # how a density says that it cannot be sampled
        return None
    inner = np.quantile(np.concatenate(drawn, dtype=np.float64), _SHARES, axis=0)
    margin = (inner[-1] - inner[0]) / 4
    return np.vstack([inner[0] - margin, inner, inner[-1] + margin])


def _bells(density: Density, columns: list[int]) -> Components | None:
    """Return the Gaussians that make up the chosen features' density, if there are only a few."""
    if isinstance(density, Gaussian) and density.is_diagonal:  # whose full matrix may be huge
        cov = np.diag(density.variances[columns])
        return Components(np.ones(1), density.mean[None, columns], cov[None])
    parts = density.as_mixture()
    if parts is None or len(parts.weights) > MOST_BELLS:
        return None
    weights, means, covs = (part[parts.weights > 0] for part in parts)
    return Components(weights, means[:, columns], covs[:, columns][:, :, columns])


def _half_axes(covs: Floats) -> Floats:
    """Solve the 2 × 2 eigenproblem so that the short axis survives features of any two scales."""
    sx, sy, c = np.sqrt(covs[:, 0, 0]), np.sqrt(covs[:, 1, 1]), covs[:, 0, 1]
    gap = (covs[:, 0, 0] - covs[:, 1, 1]) / 2
    reach = abs(gap) + np.hypot(gap, c)
    slope = np.divide(c, reach, out=np.zeros_like(c), where=reach > 0)
    along = np.where(gap >= 0, [np.ones_like(c), slope], [slope, np.ones_like(c)])
    along /= np.hypot(1, slope)
    long = np.sqrt(np.maximum(sx, sy) ** 2 + c * slope)
    correlation = np.divide(c, sx * sy, out=np.ones_like(c), where=sx * sy > 0)
    area = sx * sy * np.sqrt(np.maximum(1 - correlation**2, 0))
    short = np.divide(area, long, out=np.zeros_like(c), where=long > 0)
    across = np.array([-along[1], along[0]])
    return np.stack([(long * along).T, (short * across).T], axis=1)
