"""A plane on which to draw many features."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from bayesdoc._core.types import Floats
from bayesdoc.learning.fisher import discriminant_coordinates
from bayesdoc.learning.gaussian import LDA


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

    def transform(self, X: Any) -> Floats:
        """Return each row's coordinates, of shape (n, 2). A gap counts as its expected value."""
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
