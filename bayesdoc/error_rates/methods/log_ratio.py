"""The distribution of the log likelihood ratio h of two classes, by the best method to hand."""

from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import check_seed, log
from bayesdoc._core.inputs.labels import listing, position
from bayesdoc._core.limits import MOST_SORTED_SAMPLES
from bayesdoc._core.types import EPS, Floats, Seed
from bayesdoc.discriminants.classifier import BayesClassifier, require_problem
from bayesdoc.error_rates.methods.contour import gaussian_pair, split
from bayesdoc.error_rates.methods.integral import Integral
from bayesdoc.error_rates.methods.intervals import line_sweep
from bayesdoc.error_rates.methods.sampling import bernstein, draws, outcomes, read_samples


def two_classes(given: Any, positive: Any, purpose: str) -> tuple[BayesClassifier, int]:
    """Return the problem, and the position of its positive class, by default the second."""
    problem = require_problem(given)
    if len(problem.classes) != 2:
        raise ValueError(
            f"{purpose} needs two classes, and problem has {listing(problem.classes)}. "
            "Build a BayesClassifier from the two that you want to compare."
        )
    return problem, 1 if positive is None else position(problem.classes, positive, "class")


class LogRatio:
    """h = ln p(x | positive) - ln p(x | negative)."""

    def __init__(self, problem: BayesClassifier, positive: int, samples: Any, rng: Seed) -> None:
        densities = problem.class_densities[:: 1 if positive else -1]
        even = BayesClassifier(dict(enumerate(densities)))
        self.task, self.n = Integral(even), read_samples(samples, 2, MOST_SORTED_SAMPLES)
        check_seed(rng)
        self.pair = gaussian_pair(*densities)
        # Between classes so alike, rounding moves a cut, and only the contour allows for that.
        alike = self.pair is not None and 0 < self.pair.own()[0].spread < 1e-3
        self.sweep = line_sweep(self.task) if even.n_features <= 1 and not alike else None
        self.method, self.atoms = "intervals" if self.sweep else "contour", np.empty(0)
        if self.sweep is None and self.pair is None:
            blocks = outcomes(even)
            self.method = "monte carlo" if blocks is None else "enumeration"
            masses = np.concatenate([m for _, m in blocks or draws(even, self.n, rng)], axis=1)
            ratios = log(masses[1]) - log(masses[0])
            self.atoms, order = np.sort(ratios), ratios.argsort()
            masses = masses[:, order] / masses.sum(axis=1, keepdims=True)
            self.below = np.cumsum(np.pad(masses, ((0, 0), (1, 0))), axis=1).clip(0, 1)
            self.above = np.cumsum(np.pad(masses[:, ::-1], ((0, 0), (1, 0))), axis=1).clip(0, 1)

    def tails(self, cuts: Floats) -> tuple[Floats, Floats, Floats]:
        """Return P(h ≤ cut), P(h > cut) and their uncertainty, each of shape (2, cuts)."""
        if self.sweep is not None:
            tables, slack = self.sweep(np.column_stack([0 * cuts, -cuts]))
            return tables[:, :, 0].T, tables[:, :, 1].T, slack.max(axis=2).T
        if self.pair is not None:
            blur = self.pair.blur(self.task.truth)
            found = np.array([[split(h, cut, blur) for cut in cuts] for h in self.pair.own()])
            return found[:, :, 0], found[:, :, 1], found[:, :, 2] + found[:, :, 3]
        at = self.atoms.searchsorted(cuts, side="right")
        below, above = self.below[:, at], self.above[:, len(self.atoms) - at]
        smaller = np.minimum(below, above)
        if self.method == "enumeration":
            return below, above, EPS * (64 + len(self.atoms)) * smaller
        # Each term is a posterior over its share of 1/2, times a step less its mean.
        return below, above, bernstein(2 * smaller * (1 - smaller), 2.0, self.n)
