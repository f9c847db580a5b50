r"""With one feature, each decision region is a few intervals. A class's chance of landing in one
is a difference of two values of its distribution function.

The fish are cut at 7, three standard deviations from either mean, so each class is mistaken with
probability $1 - \Phi(3) = 0.00135$, where $\Phi$ is the standard normal distribution function.
"""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache, partial

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import distinct
from bayesdoc._core.progress import track
from bayesdoc._core.special import normal_tail
from bayesdoc._core.types import EPS, Floats, Indices
from bayesdoc.densities.base import Density, Foreign
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.student import StudentT
from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.discriminants.regions.crossings import GaussianSums
from bayesdoc.discriminants.regions.scan import (
    UNSEEN,
    has_tails,
    many_gaussians,
    scan,
    tail_area,
    tails,
)
from bayesdoc.discriminants.regions.search import cut_lines, is_searched
from bayesdoc.discriminants.regions.thresholds import WIDEST_THRESHOLD
from bayesdoc.error_rates.methods.integral import (
    UNDERFLOW,
    Cuts,
    Integral,
    Tally,
    conditioning,
    confusion_table,
    factors,
    magnification,
    undecided,
)
from bayesdoc.error_rates.rate import Rate

# Given additions to the rule's log priors, (lines, K): each line's table, and its slack.
Sweep = Callable[[Floats], list[Floats]]


def normal_mass(a: Floats, b: Floats) -> Floats:
    r"""With care, $\Phi(b) - \Phi(a)$ can be computed to full relative accuracy.

    Derivation:
        1. The smaller tail at $z$ is $\Phi(-\lvert z \rvert)$, and the other is 1 minus that.
        2. The area is a difference of those tails.
        3. If the interval is narrow, even the smaller tails nearly cancel. The density is then
           almost a polynomial across it, so Gauss-Legendre quadrature integrates it to rounding.

    Args:
        a: The lower ends, in standard deviations from the mean.
        b: The upper ends.
    """
    z = np.array([a, b])
    small = normal_tail(abs(z))  # step 1
    ends = np.where(z < 0, [small, 1 - small], [1 - small, small])
    mass = tail_area(ends[:, 0], ends[:, 1])  # step 2
    # step 3
    if (narrow := (mass < small[0] / 8) & np.isfinite(z).all(axis=0)).any():
        nodes, weights = _legendre()
        radius = (b - a)[narrow] / 2
        z = (a[narrow] + radius)[:, None] + radius[:, None] * nodes
        mass[narrow] = np.exp(-(z**2) / 2) @ weights * radius / np.sqrt(2 * np.pi)
    return mass


def by_intervals(integral: Integral) -> Tally | None:
    """Tally a rule that depends on one coordinate, or return None."""
    rule = integral.rule
    if isinstance(rule, Cuts) and all(map(has_tails, integral.truth.class_densities)):
        table, slack = _from_tails(integral, 0 * rule.choices, rule.lower, rule.upper, rule.choices)
        return Tally(table[0], slack[0], np.zeros(integral.shape), "intervals")
    if not isinstance(rule, BayesClassifier) or (sweep := line_sweep(integral, rule)) is None:
        return None
    # Priors a few roundings away show how far rounding can move the cuts.
    sizes = abs(rule.log_priors[rule.priors > 0]).max() + 8 + _cancelled_squares(integral, rule)
    searched = integral.reduced is None and is_searched(False, rule.loss)
    if searched or rule.calibration is not None:
        sizes = (sizes + WIDEST_THRESHOLD) * magnification(rule)
    nudges = 4 * EPS * sizes * _class_numbers(rule)
    tables, slack = sweep(np.array([0 * nudges, nudges, -nudges]))
    return Tally(tables[0], slack[0], abs(tables - tables[0]).max(axis=0), "intervals")


def error_between_regions(problem: BayesClassifier) -> Rate | None:
    """Find the Bayes error of many Gaussians on one coordinate, or return None.

    A class is mistaken in the gaps between its own regions. There are about as many gaps as regions
    and classes together, so no table of every class against every region is needed.
    """
    pair, K = Integral(problem).reduced, len(problem.classes)
    if pair is None or pair[0].means.shape != (K, 1):
        return None
    own, truth = pair
    _, lower, upper, best = cut_lines(own.on_line(np.zeros((1, 1))), problem.priors, problem.loss)
    # A gap starts at -inf or at the end of a region, and ends at the class's next region or at inf.
    classes, far = np.append(np.arange(K), best), np.full(K, np.inf)
    starts, ends = np.append(-far, upper), np.append(far, lower)
    gaps = np.array([x[np.lexsort((x, classes))] for x in (starts, ends)])
    classes = np.sort(classes)
    sd = np.sqrt((truth.roots**2).sum(axis=(1, 2)))
    mass, slack = _areas(gaps, truth.means[classes, 0], sd[classes]) @ problem.priors[classes]
    uncertainty = slack * conditioning(problem) + 8 * EPS * mass + UNDERFLOW * len(classes)
    return Rate(float(mass), float(uncertainty), "intervals", estimated=problem.estimated)


def line_sweep(integral: Integral, rule: BayesClassifier) -> Sweep | None:
    """Prepare to tally a rule on one coordinate under many priors at once, or return None."""
    if (pair := integral.reduced) and pair[0].means.shape[1] == 1 and integral.plain:
        return partial(_from_gaussians, integral, integral.plain, *pair)
    densities = integral.truth.class_densities
    if not all(map(has_tails, {*rule.class_densities, *densities})):
        return None
    line = scan(rule.class_densities, densities, rule.calibration)
    # No cut can be placed between two neighbouring floats, whatever probability lies there.
    means, sd = many_gaussians(densities)[:, :, None]
    if len(means) and many_gaussians(rule.class_densities).size:  # which leave no point undecided
        grain = np.spacing(abs(means) + sd) / sd
    else:
        at, after = (tails(densities, x) for x in (line.x, np.nextafter(line.x, np.inf)))
        blind = line.logs[rule.priors > 0].max(axis=0) == -np.inf
        cells = integral.truth.priors @ tail_area(at[..., :-1], at[..., 1:])
        if cells[blind[1:] & blind[:-1]].sum() > 1e-12:
            raise undecided()
        grain = tail_area(at, after).max(axis=1, keepdims=True)
    if grain.max() > 0.1:
        return None

    def sweep(boosts: Floats) -> list[Floats]:
        pieces = cut_lines(replace(line, boosts=boosts), rule.priors, rule.loss)
        table, slack = _from_tails(integral, *pieces)
        return [table, slack + 4 * UNSEEN + grain * np.bincount(pieces[0])[:, None, None]]

    return sweep


def between_cuts(tails: Floats) -> Floats:
    """Turn the tails at sorted cuts, along the last axis, into the chance of each interval.

    The first axis holds P(h ≤ cut), P(h > cut) and then any errors, which the result holds too.
    """
    ends = np.zeros((*tails.shape[:-1], tails.shape[-1] + 2))
    ends[1, ..., 0], ends[..., 1:-1], ends[0, ..., -1] = 1, tails, 1
    start, end = ends[..., :-1], ends[..., 1:]
    return np.array([tail_area(start, end), *(start + end)[2:]])


def _from_gaussians(
    integral: Integral,
    rule: BayesClassifier,
    own: GaussianSums,
    truth: GaussianSums,
    boosts: Floats,
) -> list[Floats]:
    curves = own.on_line(boosts[:, own.owners])
    lines, *ends, actions = cut_lines(curves, rule.priors, rule.loss)
    x, sd = np.array(ends)[:, None], np.sqrt((truth.roots**2).sum(axis=2))
    tables = np.zeros((2, len(boosts), *integral.shape))
    for block in track(list(row_blocks(len(sd), 4 * len(lines)))):
        mass, slack = _areas(x, truth.means[block], sd[block])
        owners = truth.owners[block]
        shares = (np.arange(owners[0], owners[-1] + 1)[:, None] == owners) * truth.weights[block]
        for table, each in zip(tables, (mass, slack + UNDERFLOW), strict=True):
            found = confusion_table(shares @ each, actions, integral.shape[1], lines)
            table[:, owners[0] : owners[-1] + 1] += found
    tables[1] *= conditioning(rule, integral.truth)
    return list(tables)


def _areas(ends: Floats, means: Floats, sd: Floats) -> Floats:
    """Return the Gaussians' probabilities of the intervals, and a bound on their rounding."""
    with np.errstate(over="ignore", invalid="ignore"):
        z = (ends - means) / sd
        mass = normal_mass(*z)
        # Rounding an end moves the area by the density there, times the size of that rounding.
        sizes = (abs(np.where(np.isinf(ends), 0.0, ends)) + abs(means)) / sd
        moved = (np.exp(-(z**2) / 2) * sizes).sum(axis=0)
    return np.array([mass, EPS * (1.5 * moved + 32 * mass)])


def _from_tails(
    integral: Integral, lines: Indices, lower: Floats, upper: Floats, actions: Indices
) -> list[Floats]:
    densities, found = integral.truth.class_densities, []
    for block in track(list(row_blocks(len(densities), 4 * len(lines), least=8))):
        before, after = (tails(densities[block], x) for x in (lower, upper))
        mass = tail_area(before, after)
        # A distribution function is taken to be right to twelve digits of the nearer tail.
        slack = 1e-12 * (before.min(axis=0) + after.min(axis=0)) + 2 * EPS * mass
        found.append([confusion_table(x, actions, integral.shape[1], lines) for x in (mass, slack)])
    return list(np.concatenate(found, axis=2))


@cache
def _legendre() -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(8)


def _cancelled_squares(integral: Integral, rule: BayesClassifier) -> float:
    """Where variances nearly agree, give the size of the squares whose difference sets a cut."""
    variances = distinct([p.variances[0] for p in rule.class_densities if isinstance(p, Gaussian)])
    if not (np.diff(variances) < 1e-3 * variances[1:]).any() or not (pair := integral.reduced):
        return 0.0
    return min(float((abs(pair[1].means) + 2 * abs(pair[1].roots).max()).max()) ** 2, 1e12)


def _class_numbers(rule: BayesClassifier) -> Floats:
    """Number the classes, giving identical ones one number so that their tie stays a tie."""
    first: dict[Hashable, int] = {}
    classes = zip(rule.class_densities, rule.priors, strict=True)
    keys = [(prior, *map(_parameters, factors(density))) for density, prior in classes]
    return np.array([first.setdefault(key, len(first)) for key in keys], dtype=float)


def _parameters(density: Density) -> Hashable:
    """Return a key that two densities share only if they are the same distribution."""
    if isinstance(density, Gaussian):
        return density.mean.tobytes(), density.variances.tobytes(), density.factors.root.tobytes()
    if isinstance(density, StudentT):
        return density.dof, _parameters(density.gaussian)
    if (mixture := density.as_mixture()) is not None:
        return tuple(part.tobytes() for part in mixture)
    return id(density.source if isinstance(density, Foreign) else density)
