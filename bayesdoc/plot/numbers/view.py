"""What a picture shows of a classifier: which features, between which limits, and its answers."""

from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple, TypeAlias

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_finite
from bayesdoc._core.inputs.labels import places, position, to_list
from bayesdoc._core.types import Array, Floats, Indices, Label, Mask, Numbers
from bayesdoc.decision._probabilities import from_scores
from bayesdoc.decision.loss import Loss
from bayesdoc.decision.risk import choose
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.independent import Independent
from bayesdoc.discriminants.base import Classifier
from bayesdoc.discriminants.classifier import BayesClassifier, Problem

Features: TypeAlias = Label | Sequence[Label] | Array | None
"""The feature or features to show, by name or position. None is all of them."""

Limits: TypeAlias = Numbers | None
"""`(lower, upper)` for one axis, or such a pair for each of two. None shows every class."""

NO_ACTION = -1
DEVIATIONS = 3.5  # standard deviations shown on each side of a mean
MOST_COMPONENTS = 32  # a mixture of more Gaussians than this is treated as one shape


class Answers(NamedTuple):
    """Log scores and posteriors (K, n), risks (A, n) and the action's index (n,)."""

    scores: Floats
    posteriors: Floats
    risks: Floats
    action: Indices


def limits(problem: Problem, *, features: Features = None) -> Floats:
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
    return ends_of(View(problem, features, None).landmarks(required=True))


class View:
    """A classifier, and the columns that a picture shows. `count` is how many it needs."""

    def __init__(self, problem: Problem, features: Features, count: int | None) -> None:
        found = getattr(problem, "classifier_", problem)
        if not isinstance(found, Classifier):
            raise ValueError(
                "problem must be a BayesClassifier or a fitted estimator; "
                f"got {'an unfitted ' * hasattr(found, 'fit')}{type(found).__name__}."
            )
        self.classifier = found
        self.densities: tuple[Density, ...] = getattr(found, "class_densities", ())
        self.gaussian = bool(self.densities) and all(type(p) is Gaussian for p in self.densities)
        # SciPy's distributions may not say how many features they have.
        self.width = found.n_features or count or 1
        self.columns = list(range(self.width)) if features is None else self._columns(features)
        if count not in (None, len(self.columns)):
            cure = f"pick with features={[0, 1] if count == 2 else 0}, by position or by name"
            raise ValueError(
                f"This picture shows {'one feature' if count == 1 else 'two features'}, not "
                f"{len(self.columns)}: "
                f"{cure if self.width > 1 else 'draw the densities or posteriors instead'}."
            )

    @property
    def outcomes(self) -> Array | None:
        """The named outcomes of the first feature shown, if it has them."""
        vocabulary = self.densities[0].vocabulary if self.densities else None
        return None if vocabulary is None else vocabulary.outcomes[self.columns[0]]

    @property
    def discrete(self) -> bool:
        """Whether some feature shown takes only whole values."""
        return any(narrowed(p, [j])[0].discrete for p in self.densities for j in self.columns)

    def landmarks(self, *, required: bool) -> Floats:
        """Return values that cover each class closely, however narrow, of shape (m, features)."""
        found = [_landmarks(*narrowed(density, self.columns)) for density in self.densities]
        if required and not (found and all(map(len, found))):
            raise ValueError(
                "Pass limits=, for this model cannot say where its classes lie: it has no "
                "densities, or one that cannot be sampled."
            )
        return np.concatenate([np.empty((0, len(self.columns))), *found])

    def rows(self, points: Floats) -> Floats:
        """Widen points to whole rows, in which the features not shown are missing."""
        if self.columns == list(range(self.width)):
            return points
        rows = np.full((len(points), self.width), np.nan)
        rows[:, self.columns] = points
        return rows

    def answers(self, rows: Floats) -> Answers:
        """Decide at each row. One that no class can produce has zeros, and NO_ACTION."""
        scores, impossible = self._scores(rows)
        posteriors, loss = from_scores(scores), self.classifier.loss
        _, action, _, risks, _ = choose([(slice(None), posteriors)], len(rows), loss, False)
        posteriors[:, impossible], risks[impossible], action[impossible] = 0, 0, NO_ACTION
        return Answers(scores, posteriors, risks.T, action)

    def along(self, x: Floats) -> Answers:
        """Decide at each value of the one feature shown."""
        return self.answers(self.rows(x.reshape(-1, 1)))

    def _scores(self, rows: Floats) -> tuple[Floats, Indices]:
        """Return log scores whose largest in each row is 0, and the rows that have none."""
        scores = np.empty((len(self.classifier.classes), len(rows)))
        try:
            for block, found in self.classifier.score_blocks(rows):
                scores[:, block] = found
        except ValueError:
            # A classifier refuses an impossible point, and a tie that rounding decides.
            # A picture must cross both, so it asks the densities themselves.
            if not isinstance(self.classifier, BayesClassifier):
                raise
            with np.errstate(invalid="ignore"):
                scores = self.classifier.scores_from(self.classifier.log_likelihoods(rows))
            impossible = np.flatnonzero(~np.isfinite(scores.max(axis=0)))
            if self.gaussian and len(impossible):  # a Gaussian vanishes only by overflow
                raise
            scores[:, impossible] = 0
            return scores - scores.max(axis=0), impossible
        return scores, np.empty(0, np.intp)

    def _columns(self, features: Features) -> list[int]:
        many = features if isinstance(features, list | tuple | np.ndarray | range) else [features]
        columns = [self._column(feature) for feature in to_list(many)]
        if len(set(columns)) < len(columns):
            raise ValueError(f"features names one feature twice: {features!r}.")
        return columns

    def _column(self, feature: Label) -> int:
        names = self.classifier.features
        if names is not None and (feature in to_list(names) or not isinstance(feature, Integral)):
            return position(names, feature, "feature")
        if not isinstance(feature, Integral) or not 0 <= int(feature) < self.width:
            raise ValueError(
                f"features must hold positions from 0 to {self.width - 1}; got {feature!r}."
            )
        return int(feature)


def narrowed(density: Density, columns: list[int]) -> tuple[Density, list[int]]:
    """Step into the factor of a product that holds all these columns, and renumber them."""
    if isinstance(density, Independent):
        for part, own in zip(density.parts, density.columns, strict=True):
            if set(columns) <= set(own):
                return narrowed(part, [own.index(column) for column in columns])
    return density, columns


def components(density: Density, columns: list[int]) -> tuple[Floats, Floats] | None:
    """Return the means and covariances of the Gaussians in these columns, if there are few."""
    if isinstance(density, Gaussian) and density.is_diagonal:  # whose full matrix may be huge
        return density.mean[None, columns], np.diag(density.variances[columns])[None]
    parts = density.as_mixture()
    if parts is None or len(parts.weights) > MOST_COMPONENTS:
        return None
    return parts.means[:, columns], parts.covs[:, columns][:, :, columns]


def _landmarks(density: Density, columns: list[int]) -> Floats:
    """Return values that cover one density, or none if it cannot be sampled."""
    if (gaussians := components(density, columns)) is not None:
        means, covs = gaussians
        steps = np.linspace(-DEVIATIONS, DEVIATIONS, 71)[:, None, None]
        return np.concatenate(means + steps * np.sqrt(covs.diagonal(axis1=1, axis2=2)))
    rng = np.random.default_rng(0)
    try:
        blocks = row_blocks(2000, density.n_features)
        drawn = [density.draw(rows.stop - rows.start, rng)[:, columns] for rows in blocks]
    except ValueError:  # how a density says that it cannot be sampled
        return np.empty((0, len(columns)))
    inner = np.quantile(np.concatenate(drawn, dtype=float), np.linspace(0.02, 0.98, 97), axis=0)
    margin = (inner[-1] - inner[0]) / 4
    return np.vstack([inner[0] - margin, inner, inner[-1] + margin])


def ends_of(points: Floats) -> Floats:
    """Return the range of each column, opened out where it is a single value."""
    lower, upper = points.min(axis=0), points.max(axis=0)
    room = np.where(upper > lower, 0.0, np.where(lower == 0, 1.0, abs(lower) / 2))
    return np.column_stack([lower - room, upper + room])


def read_limits(limits: Limits, count: int) -> Floats:
    """Check the ends of one axis or two, and return shape (count, 2)."""
    ends = np.atleast_2d(as_finite(limits, "limits"))
    with np.errstate(over="ignore"):
        spans = np.diff(ends)
    if ends.shape != (count, 2) or not ((spans > 0) & (spans < np.inf)).all():
        form = "(lower, upper)" if count == 1 else "((left, right), (bottom, top))"
        raise ValueError(f"limits must be {form}, in rising order; got {ends.squeeze().tolist()}.")
    return ends


def declines(loss: Loss) -> Mask:
    """Mark the actions that, like "reject", name no class and cost the same whatever the truth."""
    rejects = places(loss.actions, loss.classes) < 0
    costs = loss.costs_of(np.flatnonzero(rejects))
    rejects[rejects] = costs.min(axis=1) == costs.max(axis=1)
    return rejects
