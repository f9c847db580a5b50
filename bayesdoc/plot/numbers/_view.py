"""A classifier seen through one or two of its features."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from bayesdoc._core.inputs.arrays import as_finite
from bayesdoc._core.inputs.labels import places, position, to_list
from bayesdoc._core.types import Array, Floats, Indices, Mask
from bayesdoc.decision._probabilities import from_scores
from bayesdoc.decision.loss import Loss
from bayesdoc.decision.risk import choose
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.independent import Independent
from bayesdoc.discriminants.base import Classifier
from bayesdoc.discriminants.classifier import BayesClassifier

NO_ACTION = -1


class Verdicts(NamedTuple):
    """Log scores and posteriors (K, n), risks (A, n) and the action's index (n,)."""

    scores: Floats
    posteriors: Floats
    risks: Floats
    action: Indices


class View:
    """A classifier, and the columns that a picture shows. `count` is how many it needs."""

    def __init__(self, problem: Any, features: Any, count: int | None) -> None:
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
        self.columns = self._columns(features)
        if count not in (None, len(self.columns)):
            cure = f"pick with features={[0, 1] if count == 2 else 0}, by position or by name"
            raise ValueError(
                f"This picture shows {'one feature' if count == 1 else 'two features'}, not "
                f"{len(self.columns)}: "
                f"{cure if self.width > 1 else 'draw the densities or posteriors instead'}."
            )

    def outcomes(self, column: int) -> Array | None:
        """Return a feature's named outcomes, if it has them."""
        vocabulary = self.densities[0].vocabulary if self.densities else None
        return None if vocabulary is None else vocabulary.outcomes[column]

    def is_discrete(self, column: int) -> bool:
        """Tell whether a feature takes only whole values."""
        return any(narrowed(density, [column])[0].discrete for density in self.densities)

    def rows(self, points: Floats) -> Floats:
        """Widen points to whole rows, in which the features not shown are missing."""
        if self.columns == list(range(self.width)):
            return points
        rows = np.full((len(points), self.width), np.nan)
        rows[:, self.columns] = points
        return rows

    def judge(self, rows: Floats) -> Verdicts:
        """Decide at each row. One that no class can produce has zeros, and NO_ACTION."""
        possible = self._possible(rows)
        if possible is None or possible.all():
            return self._judge(rows)
        K, A, n = len(self.classifier.classes), len(self.classifier.actions), len(rows)
        whole = Verdicts(
            np.zeros((K, n)), np.zeros((K, n)), np.zeros((A, n)), np.full(n, NO_ACTION)
        )
        for target, part in zip(whole, self._judge(rows[possible]), strict=True):
            target[..., possible] = part
        return whole

    def _judge(self, rows: Floats) -> Verdicts:
        scores = self.score_blocks(rows)
        posteriors = from_scores(scores)
        blocks = [(slice(None), posteriors)]
        _, action, _, risks, _ = choose(blocks, len(rows), self.classifier.loss, False)
        return Verdicts(scores, posteriors, risks.T, action)

    def score_blocks(self, rows: Floats) -> Floats:
        scores = np.empty((len(self.classifier.classes), len(rows)))
        try:
            for block, found in self.classifier.score_blocks(rows):
                scores[:, block] = found
        except ValueError:
            # A classifier refuses a tie that rounding decides, but a picture must cross its cuts.
            if not isinstance(self.classifier, BayesClassifier):
                raise
            scores = self.classifier.log_likelihoods(rows) + self.classifier.log_priors[:, None]
            if not np.isfinite(top := scores.max(axis=0)).all():
                raise
            scores -= top
        return scores

    def _possible(self, rows: Floats) -> Mask | None:
        if self.gaussian or not isinstance(self.classifier, BayesClassifier):
            return None
        logs = self.classifier.log_likelihoods(rows)
        possible: Mask = np.isfinite(logs[self.classifier.priors > 0].max(axis=0))
        possible &= logs.max(axis=0) < np.inf
        return possible

    def _columns(self, features: Any) -> list[int]:
        if features is None:
            return list(range(self.width))
        many = isinstance(features, list | tuple | np.ndarray | range)
        columns = [self._column(feature) for feature in to_list(features if many else [features])]
        if len(set(columns)) < len(columns):
            raise ValueError(f"features names one feature twice: {features!r}.")
        return columns

    def _column(self, feature: Any) -> int:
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


def read_limits(limits: Any, count: int) -> Floats:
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
    flat: Mask = loss.costs.min(axis=1) == loss.costs.max(axis=1)
    return flat & (places(loss.actions, loss.classes) < 0)
