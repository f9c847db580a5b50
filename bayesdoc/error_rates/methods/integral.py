"""What every method is given, and what it gives back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesdoc._core.errors import NotNumericError
from bayesdoc._core.inputs.arrays import as_floats
from bayesdoc._core.inputs.labels import label_array, positions, to_list
from bayesdoc._core.types import EPS, Array, Floats, Indices
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.independent import Independent
from bayesdoc.discriminants.base import Classifier
from bayesdoc.discriminants.boundaries import Region
from bayesdoc.discriminants.classifier import BayesClassifier, require_problem
from bayesdoc.error_rates.rate import Rate

UNDERFLOW = 5e-324  # the least that a float can hold, and so the most that it can drop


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
        self.choices = np.array([labels.index(action) for action in taken])


class Integral:
    """A rule, and the problem that its examples really come from."""

    rule: Classifier | Cuts
    truth: BayesClassifier
    columns: Indices  # where each of the rule's features stands among the truth's

    def __init__(self, rule: Any, truth: Any = None) -> None:
        by_hand = isinstance(rule, list | tuple)
        if by_hand and truth is None:
            raise ValueError("A list of regions has no densities to score it on: pass truth=.")
        self.truth = (
            require_problem(rule, "rule") if truth is None else require_problem(truth, "truth")
        )
        model = getattr(rule, "classifier_", rule)
        if by_hand:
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

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of true classes and of actions."""
        return len(self.truth.classes), len(self.rule.actions)

    def choose(self, rows: Array, real: Any) -> Indices:
        """Apply the rule to rows in the truth's codes. Rows not `real` have prior probability 0."""
        if self.rule is not self.truth:
            rows = self._for_rule(rows)
        if isinstance(self.rule, Cuts):
            result: Indices = self.rule.choices[
                self.rule.lower.searchsorted(rows[:, 0], side="right") - 1
            ]
            return result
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


def factors(density: Density) -> Iterator[Density]:
    """Yield the densities that a product is made of, or else the density itself."""
    if isinstance(density, Independent):
        for part in density.parts:
            yield from factors(part)
    else:
        yield density


def conditioning(*problems: BayesClassifier) -> float:
    """Say by how much the classes' correlations can magnify rounding."""
    sizes = [1.0]
    for p in {density for problem in problems for density in problem.class_densities}:
        if isinstance(p, Gaussian) and not p.is_diagonal and p.rank:
            sizes.append(float((p.factors.whitener**2 @ p.variances).sum()) / p.rank)
    return max(sizes)


def undecided() -> ValueError:
    """Say that the rule has no answer for some examples."""
    return ValueError(
        "truth gives examples that rule takes to be impossible under every class, so it has no "
        "decision for them. Give rule densities that cover them, or smooth its estimates."
    )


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

    def measure(self, weights: Floats, optimal: bool = False) -> Rate:
        """Return the sum of the entries, each times its weight."""
        errors = self.slack + 8 * EPS * self.table + (0.0 if optimal else self.drift)
        uncertainty = float((abs(weights) * errors).sum()) + UNDERFLOW * np.count_nonzero(weights)
        return Rate(float((weights * self.table).sum()), float(uncertainty), self.method)

    def worst(self) -> float:
        """Bound the error of any one entry."""
        return float((self.slack + self.drift).max()) + 2 * EPS
