"""What every method is given, an `Integral`, and what it gives back, a `Tally`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from bayesdoc._core.cholesky import factorise
from bayesdoc._core.errors import NotNumericError
from bayesdoc._core.inputs.arrays import as_floats, distinct
from bayesdoc._core.inputs.labels import label_array, places, positions, to_list
from bayesdoc._core.limits import FARTHEST_FOR_BOUNDS, FARTHEST_FOR_SAMPLING
from bayesdoc._core.types import EPS, Array, Floats, Indices
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.independent import Independent
from bayesdoc.discriminants.base import Classifier
from bayesdoc.discriminants.boundaries import Region
from bayesdoc.discriminants.classifier import BayesClassifier, Problem, require_problem
from bayesdoc.discriminants.regions.crossings import GaussianSums, gaussian_sums
from bayesdoc.discriminants.regions.thresholds import EVEN, equivalent_loss

UNDERFLOW = 5e-324  # the least that a float can hold, and so the most that it can drop

Rule: TypeAlias = Problem | Sequence[Region]
"""A classifier, a fitted estimator, or for one feature a list of `Region`s."""


class Cuts:
    """A rule on one feature, given as intervals."""

    def __init__(self, regions: Sequence[Region], classes: Array) -> None:
        if not regions or not all(isinstance(each, tuple) and len(each) == 3 for each in regions):
            raise ValueError(
                "rule must be a classifier, or a list of Region(lower, upper, action)."
            )
        ends = as_floats([each[:2] for each in regions], "A region's ends")
        if ends.ndim != 2:
            raise ValueError("Each end of a region in rule must be one number.")
        self.lower, self.upper = ends.T
        joined = np.array_equal(np.append(self.lower, np.inf), np.append(-np.inf, self.upper))
        if not (joined and (self.lower <= self.upper).all()):
            raise ValueError(
                "The regions in rule must run from -inf to inf in order, each starting where the "
                "last one ends."
            )
        taken = to_list(each[2] for each in regions)
        try:
            labels = list(dict.fromkeys(to_list(classes) + taken))
        except TypeError as error:
            raise ValueError("A region's action must be a label, such as a string.") from error
        if not set(taken) & set(to_list(classes)):
            labels = labels[len(classes) :]
        self.actions = label_array(labels)
        self.choices = places(taken, labels)


class Integral:
    """A rule, and the problem that its examples really come from."""

    rule: Classifier | Cuts
    truth: BayesClassifier
    columns: Indices  # where each of the rule's features stands among the truth's

    def __init__(self, rule: Rule, truth: Problem | None = None) -> None:
        if isinstance(rule, list | tuple) and truth is None:
            raise ValueError("A list of regions has no densities to score it on: pass truth=.")
        source, name = (rule, "rule") if truth is None else (truth, "truth")
        self.truth = require_problem(source, name)
        model = self.truth if truth is None else getattr(rule, "classifier_", rule)
        if isinstance(rule, list | tuple):
            self.rule, d, names = Cuts(rule, self.truth.classes), 1, None
        else:
            self.rule = model if isinstance(model, Classifier) else require_problem(rule, "rule")
            d, names = self.rule.n_features, self.rule.features
        if d and self.truth.n_features not in (0, d):
            raise ValueError(
                f"rule reads {d} feature(s) and truth has {self.truth.n_features}: "
                "give them the same features."
            )
        self.columns = np.arange(max(d, self.truth.n_features, 1))
        if names is not None and self.truth.features is not None:
            self.columns = positions(self.truth.features, names, "truth's list of features")
        self.shape = len(self.truth.classes), len(self.rule.actions)

    @property
    def optimal(self) -> bool:
        """Whether the rule is the truth's own Bayes rule."""
        return self.rule is self.truth and self.truth.calibration is None

    @cached_property
    def plain(self) -> BayesClassifier | None:
        """The rule with no calibration, if one that decides alike on `reduced` can be found."""
        rule = self.rule
        if not isinstance(rule, BayesClassifier) or self.reduced is None:
            return None
        if rule.calibration is None:
            return rule
        if self.reduced[0].alike:
            return rule.replace(calibration=None)
        loss = equivalent_loss(rule.priors, rule.loss, rule.calibration)
        return None if loss is None else rule.replace(priors=EVEN, loss=loss, calibration=None)

    @cached_property
    def reduced(self) -> tuple[GaussianSums, GaussianSums] | None:
        """The rule's and the truth's classes in the one or two coordinates that matter, if any."""
        if not isinstance(self.rule, BayesClassifier):
            return None
        if (frame := _few_coordinates(self.rule.class_densities)) is None:
            return None
        (origin, axes), back = frame, self.columns.argsort()
        with np.errstate(all="ignore"):
            rule = gaussian_sums(self.rule.class_densities, origin, axes)
            truth = gaussian_sums(self.truth.class_densities, origin[back], axes[:, back])
        if rule is None or truth is None or not (_in_range(rule) and _in_range(truth)):
            return None
        ranks = np.linalg.matrix_rank(truth.roots, rtol=1e-13)
        return (rule, truth) if (ranks == len(axes)).all() else None

    def choose(self, rows: Array, masses: Floats) -> Indices:
        """Apply the rule to rows in the truth's codes, which hold `masses` of the true classes."""
        if self.rule is not self.truth:
            rows = self._for_rule(rows)
        if isinstance(self.rule, Cuts):
            region = self.rule.lower.searchsorted(rows[:, 0], side="right") - 1
            return np.asarray(self.rule.choices[region])
        # A row that only a class of prior 0 can give may be impossible to the rule.
        real: Any = self.truth.priors @ masses > 0
        chosen = np.full(len(rows), self.rule.loss.tie_order()[0])
        if isinstance(self.rule, BayesClassifier) and not real.all():
            logs = self.rule.log_likelihoods(rows)[self.rule.priors > 0]
            real = real | (logs.max(axis=0) > -np.inf)
        else:
            real = slice(None)
        try:
            chosen[real] = self.rule.decide_rows(rows[real], False, self.rule.loss).index
        except ValueError as error:
            raise undecided() from error
        return chosen

    def _for_rule(self, rows: Array) -> Array:
        vocabulary = self.truth.class_densities[0].vocabulary
        cells = (rows if vocabulary is None else vocabulary.decode(rows))[:, self.columns]
        try:
            if isinstance(self.rule, Cuts):
                return as_floats(cells, "truth")
            return self.rule.read_rows(cells)[0]
        except NotNumericError as error:
            raise ValueError(
                "truth gives named outcomes where rule needs numbers. Give each feature the same "
                "kind in both, or use numbers as the outcomes."
            ) from error


@dataclass(frozen=True, eq=False)
class Tally:
    """P(action | class), of shape (K, A), and two bounds on the error in each entry.

    `slack` covers integration. `drift` covers rounding in where the boundaries lie, which does
    not move the risk of an optimal rule, since on its boundaries either action costs the same.
    """

    table: Floats
    slack: Floats
    drift: Floats
    method: str

    def uncertainty(self, weights: Floats, optimal: bool = False) -> float:
        """Bound the error in the sum of the entries, each times its weight."""
        errors = self.slack + 8 * EPS * self.table + (0.0 if optimal else self.drift)
        return float((abs(weights) * errors).sum() + UNDERFLOW * np.count_nonzero(weights))

    def worst(self) -> float:
        """Bound the error of any one entry."""
        return float((self.slack + self.drift).max()) + 2 * EPS


def confusion_table(
    masses: Floats, actions: Indices, n_actions: int, lines: Indices | int = 0
) -> Floats:
    r"""Add up the chance of each action under each class, from the pieces of its region.

    $$
    % definition: Confusion table
    P(\alpha_i \mid \omega_j) = \int_{\mathcal{R}_i} p(x \mid \omega_j)\, dx
    $$

    Every method cuts the space into pieces, on each of which the rule takes one action. A piece
    may be an interval, one discrete outcome, or one random draw.

    Derivation:
        1. The region $\mathcal{R}_i$ is the union of the pieces whose action is $\alpha_i$. Sort
           the pieces, so that those of each region stand together.
        2. The pieces do not overlap, so the integral over a region is the sum over its pieces.

    Args:
        masses: Each class's probability of each piece, of shape (K, pieces).
        actions: The position $i$ of each piece's action.
        n_actions: $A$.
        lines: To make several tables at once, the number of each piece's table.

    Returns:
        Shape (tables, K, A).
    """
    regions = lines * n_actions + actions
    order = regions.argsort(kind="stable")  # step 1
    used = distinct(regions)
    starts = regions[order].searchsorted(used)
    table = np.zeros((len(masses), np.max(lines) + 1, n_actions))
    # step 2
    sums = np.add.reduceat(masses.take(order, axis=1), starts, axis=1)
    table[:, used // n_actions, used % n_actions] = sums
    return table.swapaxes(0, 1)


def factors(density: Density) -> Iterator[Density]:
    """Yield the densities that a product is made of, or else the density itself."""
    if isinstance(density, Independent):
        for part in density.parts:
            yield from factors(part)
    else:
        yield density


def conditioning(*problems: BayesClassifier) -> float:
    """Return by how much the classes' correlations can magnify rounding."""
    sizes = [1.0]
    for p in {density for problem in problems for density in problem.class_densities}:
        if isinstance(p, Gaussian) and not p.is_diagonal and p.rank:
            sizes.append(float((p.factors.whitener**2 @ p.variances).sum()) / p.rank)
    return max(sizes)


def magnification(rule: Classifier | Cuts) -> float:
    """Return by how much a calibration can magnify rounding in where a rule's boundaries lie."""
    if isinstance(rule, Cuts) or rule.calibration is None:
        return 1.0
    # The slope of the calibrated log ratio is at least (a + c) / (1 + |h|).
    a, c, b = rule.calibration
    sizes = 8 + abs(b).max() + abs(rule.log_priors[rule.priors > 0]).max()
    return float(1 + a + c + sizes / (a + c))


def undecided() -> ValueError:
    """Return the error for a rule that has no answer for some examples."""
    return ValueError(
        "truth gives examples that rule takes to be impossible under every class, so it has no "
        "decision for them. Give rule densities that cover them, or smooth its estimates."
    )


def whitening_axes(gaussian: Gaussian) -> Floats:
    """Return the whitener as a matrix, with a row for each direction that was not dropped."""
    whitener = gaussian.whitener_matrix
    return whitener[whitener.any(axis=1)] if gaussian.is_diagonal else whitener


def same_support(first: Gaussian, second: Gaussian) -> bool:
    """Tell whether two Gaussians ignore the same directions."""
    a, b = first.support, second.support
    if a is None or b is None or a is b:
        return a is b
    return all(np.array_equal(getattr(a, k), getattr(b, k)) for k in ("free", "tied", "basis"))


def _few_coordinates(densities: Sequence[Density]) -> tuple[Floats, Floats] | None:
    """Find an origin and one or two axes on which the posteriors depend, if so few will do."""
    gaussians = [density for density in densities if isinstance(density, Gaussian)]
    if len(gaussians) < len(densities):
        parts = densities[0].as_mixture() if densities[0].n_features <= 2 else None
        factors = None if parts is None else factorise(parts.covs[:1])
        return None if parts is None or factors is None else (parts.means[0], factors[0].whitener)
    first = min(gaussians, key=lambda gaussian: gaussian.factors.log_det)
    if not first.rank or not all(same_support(first, other) for other in gaussians):
        return None
    if first.rank <= 2:
        return first.mean, whitening_axes(first)
    if len(gaussians) > 3 or not all(first.shares_covariance(other) for other in gaussians):
        return None
    # Under one covariance, only the directions between the means matter.
    steps = np.array([other.mean - gaussians[0].mean for other in gaussians[1:]])
    whitener = first.factors.whitener
    if not first.is_diagonal:
        return first.mean, np.linalg.qr(whitener @ steps.T).Q.T @ whitener
    axes, kept = np.zeros_like(steps), whitener > 0
    axes[:, kept] = np.linalg.qr((steps * whitener).T[kept]).Q.T * whitener[kept]
    return first.mean, axes


def _in_range(sums: GaussianSums) -> bool:
    """Tell whether floats can hold every term's variances, and resolve it where it lies."""
    sizes = abs(sums.roots).max(axis=2, initial=0)
    least = np.maximum(1 / FARTHEST_FOR_BOUNDS, abs(sums.means) / FARTHEST_FOR_SAMPLING)
    return bool(((least < sizes) & (sizes < FARTHEST_FOR_BOUNDS)).all())
