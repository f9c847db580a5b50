r"""With one feature, each decision region is a few intervals, and a class's chance of landing in
one is a difference of two values of its distribution function $F_j$:

$$
% result: Error rates from tail areas
P(\alpha_i \mid \omega_j) = \sum_{(a, b) \subset \mathcal{R}_i} \big[ F_j(b) - F_j(a) \big]
$$

The fish are cut at 7, three standard deviations from either mean, so each class is mistaken with
probability $1 - \Phi(3) = 0.00135$, where $\Phi$ is the standard normal distribution function.

Subtracting from 1 would lose every error below $10^{-16}$. So the code takes each area from the
nearer tail, and integrates the density itself over an interval too narrow for any subtraction.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from bayesdoc._core.inputs.arrays import distinct
from bayesdoc._core.limits import FARTHEST_FOR_BOUNDS, FARTHEST_FOR_SAMPLING
from bayesdoc._core.special import normal_tail
from bayesdoc._core.types import EPS, Floats, Indices
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.discriminants.regions.crossings import GaussianSums, few_coordinates, gaussian_sums
from bayesdoc.discriminants.regions.partition import partition
from bayesdoc.discriminants.regions.scan import UNSEEN, Scan, between, has_tails, scan_points, tails
from bayesdoc.error_rates.methods.integral import (
    UNDERFLOW,
    Cuts,
    Integral,
    Tally,
    conditioning,
    undecided,
)

# Given additions to the rule's log priors, (lines, K): each line's table, and its slack.
Sweep = Callable[[Floats], tuple[Floats, Floats]]


def by_intervals(task: Integral) -> Tally | None:
    """Tally a rule that depends on one coordinate, or return None."""
    if isinstance(task.rule, Cuts):
        if not all(map(has_tails, task.truth.class_densities)):
            return None
        cuts = task.rule
        table, slack = _from_tails(task, 0 * cuts.choices, cuts.lower, cuts.upper, cuts.choices)
        return Tally(table[0], slack[0], np.zeros(task.shape), "intervals")
    if not isinstance(task.rule, BayesClassifier) or (sweep := line_sweep(task)) is None:
        return None
    # Priors a few roundings away show how far rounding can move the cuts.
    rule = task.rule
    sizes = abs(rule.log_priors[rule.priors > 0]).max() + 8 + _cancelled_squares(task, rule)
    nudges = 4 * EPS * sizes * _class_numbers(rule)
    tables, slack = sweep(np.array([0 * nudges, nudges, -nudges]))
    return Tally(tables[0], slack[0], abs(tables - tables[0]).max(axis=0), "intervals")


def line_sweep(task: Integral) -> Sweep | None:
    """Prepare to tally a rule on one coordinate under many priors at once, or return None."""
    rule, truth = task.rule, task.truth
    if not isinstance(rule, BayesClassifier):
        return None
    if (pair := reduced(task)) and pair[0].means.shape[1] == 1:
        return lambda boosts: _gaussian_line(task, rule, *pair, boosts)
    densities = rule.class_densities + truth.class_densities * (
        truth.class_densities != rule.class_densities
    )
    if not all(map(has_tails, densities)):
        return None
    scan = Scan(rule.class_densities, scan_points(densities))
    blind = scan.logs[rule.priors > 0].max(axis=0) == -np.inf
    if (blind := blind[1:] & blind[:-1]).any():
        ends = (tails(truth.class_densities, x[blind]) for x in (scan.x[:-1], scan.x[1:]))
        if truth.priors @ between(*ends).sum(axis=1) > 1e-12:
            raise undecided()

    # No cut can be placed between two neighbouring floats, whatever probability lies there.
    ends = (tails(truth.class_densities, x) for x in (scan.x, np.nextafter(scan.x, np.inf)))
    if (grain := between(*ends).max(axis=1, keepdims=True)).max() > 0.1:
        return None

    def sweep(boosts: Floats) -> tuple[Floats, Floats]:
        pieces = partition(scan.boosted(boosts), rule.priors, rule.loss)
        table, slack = _from_tails(task, *pieces)
        return table, slack + 4 * UNSEEN + grain * np.bincount(pieces[0])[:, None, None]

    return sweep


def reduced(task: Integral) -> tuple[GaussianSums, GaussianSums] | None:
    """Write the rule's and the truth's classes in the one or two coordinates that matter."""
    if not isinstance(task.rule, BayesClassifier):
        return None
    if (frame := few_coordinates(task.rule.class_densities)) is None:
        return None
    origin, axes = frame
    back = task.columns.argsort()
    with np.errstate(all="ignore"):
        rule = gaussian_sums(task.rule.class_densities, origin, axes)
        truth = gaussian_sums(task.truth.class_densities, origin[back], axes[:, back])
    if rule is None or truth is None or truth.roots.shape[2] < len(axes):
        return None
    for sums in (rule, truth):
        sizes = abs(sums.roots).max(axis=2)
        held = (
            (sizes > 1 / FARTHEST_FOR_BOUNDS)
            & (sizes < FARTHEST_FOR_BOUNDS)
            & (abs(sums.means) / FARTHEST_FOR_SAMPLING < sizes)
        )
        if not held.all():
            return None
    spreads = np.linalg.svd(truth.roots, compute_uv=False)
    return (rule, truth) if (spreads[:, -1] > 1e-13 * spreads[:, 0]).all() else None


def normal_mass(lower: Floats, upper: Floats) -> Floats:
    """Return P(lower < Z < upper) for a standard normal Z, to full relative accuracy."""
    near, far = normal_tail(abs(lower)), normal_tail(abs(upper))
    mass: Floats = np.where((lower < 0) & (upper > 0), 1 - near - far, abs(near - far))
    if (narrow := (mass < near / 8) & np.isfinite(lower) & np.isfinite(upper)).any():
        nodes, weights = _legendre()
        radius = (upper - lower)[narrow] / 2
        z = (lower[narrow] + radius)[:, None] + radius[:, None] * nodes
        mass[narrow] = np.exp(-(z**2) / 2) @ weights * radius / np.sqrt(2 * np.pi)
    return mass


def add_up(values: Floats, lines: Indices, actions: Indices, n_actions: int) -> Floats:
    """Sum values of shape (intervals, K) into tables of shape (lines, K, A)."""
    totals = np.zeros((lines[-1] + 1, n_actions, values.shape[1]))
    np.add.at(totals, (lines, actions), values)
    return totals.mT


@cache
def _legendre() -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(8)


def _cancelled_squares(task: Integral, rule: BayesClassifier) -> float:
    """Where variances nearly agree, give the size of the squares whose difference sets a cut."""
    variances = distinct([p.variances[0] for p in rule.class_densities if isinstance(p, Gaussian)])
    if not (np.diff(variances) < 1e-3 * variances[1:]).any() or not (pair := reduced(task)):
        return 0.0
    return min(float((abs(pair[1].means) + 2 * abs(pair[1].roots).max()).max()) ** 2, 1e12)


def _class_numbers(rule: BayesClassifier) -> Floats:
    """Number the classes, giving identical ones one number so that their tie stays a tie."""
    first: dict[object, int] = {}
    keys = [(repr(p), prior) for p, prior in zip(rule.class_densities, rule.priors, strict=True)]
    numbers = np.array([first.setdefault(key, len(first)) for key in keys], dtype=float)
    return numbers if rule.n_features <= 8 else np.arange(len(keys), dtype=float)


def _gaussian_line(
    task: Integral, rule: BayesClassifier, own: GaussianSums, truth: GaussianSums, boosts: Floats
) -> tuple[Floats, Floats]:
    lines, lower, upper, actions = partition(
        own.on_line(boosts[:, own.owners]), rule.priors, rule.loss
    )
    means, sd = truth.means[:, 0], np.sqrt((truth.roots[:, 0] ** 2).sum(axis=1))
    ends = np.array([lower, upper])[:, :, None]
    with np.errstate(over="ignore"):
        z = (ends - means) / sd
        mass = normal_mass(*z)
        # Rounding an end moves the area by the density there, times the size of that rounding.
        sizes = (abs(np.where(np.isinf(ends), 0.0, ends)) + abs(means)) / sd
        moved = (np.exp(-(z**2) / 2) * sizes).sum(axis=0)
    slack = EPS * (1.5 * moved + 32 * mass) * conditioning(rule, task.truth) + UNDERFLOW
    shares = (truth.membership * truth.weights).T
    table, slack = (add_up(x @ shares, lines, actions, task.shape[1]) for x in (mass, slack))
    return table, slack


def _from_tails(
    task: Integral, lines: Indices, lower: Floats, upper: Floats, actions: Indices
) -> tuple[Floats, Floats]:
    before, after = (tails(task.truth.class_densities, x) for x in (lower, upper))
    mass = between(before, after)
    # A distribution function is taken to be right to twelve digits of the nearer tail.
    slack = 1e-12 * (before.min(axis=0) + after.min(axis=0)) + 2 * EPS * mass
    table, slack = (add_up(x.T, lines, actions, task.shape[1]) for x in (mass, slack))
    return table, slack
