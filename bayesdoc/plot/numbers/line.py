"""Curves along one feature."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_floats, distinct
from bayesdoc._core.inputs.labels import label_at, places, position, to_list
from bayesdoc._core.limits import MOST_DRAWN_LEVELS
from bayesdoc._core.types import Array, Floats, Indices, Label, Mask
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.boundaries import Region
from bayesdoc.discriminants.classifier import BayesClassifier, Problem
from bayesdoc.plot.numbers.view import (
    NO_ACTION,
    Features,
    Limits,
    View,
    declines,
    ends_of,
    read_limits,
)

Rule: TypeAlias = Sequence[tuple[float, float, Label]]
"""A rule for one feature: `(lower, upper, action)` for each interval, in order."""

EVEN_POINTS = 351
LARGEST_STEP = 0.05  # of a posterior between neighbouring points, before more are put between
MOST_CELLS = 1 << 20  # classes times points, past which the points crowd less
_BETWEEN = np.linspace(0, 1, 17)


@dataclass(frozen=True, eq=False)
class Curves:
    """All that a picture of one feature shows.

    Attributes:
        x: Rising points from one limit to the other, of shape (n,). They crowd under narrow
            classes and where a posterior is steep. Each cut comes twice, once for each side, so
            that a shaded area ends upright.
        densities: Each class's density, of shape (K, n). A model that learns only posteriors has
            no rows here, nor in `weighted`, `errors` and `rejected`.
        weighted: The densities times the priors. A calibration changes the posteriors, risks and
            regions but not the densities, so a cut need not lie where these cross.
        errors: `weighted` where the action taken is wrong for that class, and 0 elsewhere. The
            areas add up to the error rate. An action that names no class is wrong where another
            would have cost less, unless it rejects.
        rejected: `weighted` where the action is to reject, and 0 elsewhere.
        posteriors: Of shape (K, n).
        risks: Each action's conditional risk, of shape (A, n). It may be infinite.
        action: The position of the action taken, of shape (n,). Where no class is possible it is
            -1, and the posteriors and risks are 0.
        regions: The intervals of each action. For Gaussians in one feature they cover the whole
            line, unless more than two classes are calibrated. Otherwise they cover the part
            between the limits.
        outcomes: For a discrete feature, the label of each `x`; otherwise None. There `x` holds
            only the possible values, and each region reaches half a step beyond them.
    """

    x: Floats
    densities: Floats
    weighted: Floats
    errors: Floats
    rejected: Floats
    posteriors: Floats
    risks: Floats
    action: Indices
    regions: list[Region]
    outcomes: Array | None


def curves(
    problem: Problem,
    limits: Limits = None,
    *,
    features: Features = None,
    regions: Rule | None = None,
) -> Curves:
    """Return the densities, posteriors, risks and errors along one feature.

    Args:
        problem: A `BayesClassifier`, or a fitted estimator.
        limits: The lower and upper end of the axis. None shows every class.
        features: The feature to show, if there are several.
        regions: Another rule to judge on this problem, as `(lower, upper, action)` for each
            interval in order, such as another classifier's `regions()`. None is the Bayes rule.

    Examples:
        The shaded area is the error rate, and a cut at 6 shades more than the best one at 7.

        >>> import numpy as np
        >>> import bayesdoc as bd
        >>> from bayesdoc.plot import numbers
        >>> hasty = [(-np.inf, 6, "salmon"), (6, np.inf, "sea bass")]
        >>> for rule in (None, hasty):
        ...     line = numbers.curves(bd.datasets.fish(), regions=rule)
        ...     print(f"{np.trapezoid(line.errors, line.x).sum():.3f}")
        0.001
        0.011
    """
    view = View(problem, features, 1)
    classifier, discrete = view.classifier, view.discrete
    x, best = _levels(view, limits) if discrete else _points(view, limits)
    rule = _bayes_regions(view, x, best) if regions is None else _read_regions(regions)
    x, action = _apply(rule, x, classifier.actions, split=not discrete)
    _, posteriors, risks, best = view.along(x)
    action[best == NO_ACTION] = NO_ACTION
    densities = weighted = np.empty((0, len(x)))
    if isinstance(classifier, BayesClassifier):
        logs = classifier.log_likelihoods(view.rows(x[:, None]))
        densities = np.exp(np.where(logs < np.inf, logs, -np.inf))  # a pole cannot be drawn
        weighted = densities * classifier.priors[:, None]
    acted = weighted * (action != NO_ACTION)
    errors = acted * _mistakes(classifier.loss, action).T[: len(weighted)]
    rejected = acted * declines(classifier.loss)[action]
    outcomes = x.astype(np.int64) if discrete else None
    if view.outcomes is not None:
        outcomes = view.outcomes[outcomes]
    return Curves(
        x, densities, weighted, errors, rejected, posteriors, risks, action, rule, outcomes
    )


def _points(view: View, limits: Limits) -> tuple[Floats, Indices]:
    """Return points that crowd where the curves change fast, and the best action at each."""
    marks = view.landmarks(required=limits is None)
    lower, upper = (ends_of(marks) if limits is None else read_limits(limits, 1))[0]
    most = max(MOST_CELLS // max(view.classifier.loss.shape), EVEN_POINTS)
    marks = np.sort(marks[(lower < marks) & (marks < upper)])
    x = distinct(np.linspace(lower, upper, EVEN_POINTS), marks[:: len(marks) // most + 1])
    found = view.along(x)
    for _ in range(2):
        (steep,) = np.nonzero(abs(np.diff(found.posteriors)).max(axis=0) > LARGEST_STEP)
        if 0 < len(steep) * len(_BETWEEN) <= most:
            found = view.along(x := distinct(x, _divided(x[steep], x[steep + 1])))
    return x, found.action


def _divided(lower: Floats, upper: Floats) -> Floats:
    """Return points across each interval, with both its ends exact."""
    points = lower[:, None] + (upper - lower)[:, None] * _BETWEEN
    points[:, -1] = upper
    return points


def _levels(view: View, limits: Limits) -> tuple[Floats, Indices]:
    """Return the whole numbers that some class can produce, and the best action at each."""
    lower, upper = (-np.inf, np.inf) if limits is None else read_limits(limits, 1)[0]
    if view.outcomes is not None:
        lower, upper = max(lower, 0), min(upper, len(view.outcomes) - 1)
    elif limits is None:
        lower, upper = ends_of(view.landmarks(required=True))[0] + [-1, 1]
    if upper - lower > MOST_DRAWN_LEVELS:
        raise ValueError(
            f"A picture shows up to {MOST_DRAWN_LEVELS:,} values: pass narrower limits=."
        )
    x = np.arange(np.ceil(lower), np.floor(upper) + 1, dtype=np.float64)
    best = view.along(x).action if len(x) else np.empty(0, np.intp)
    if not (possible := best != NO_ACTION).any():
        raise ValueError("No class has a possible value between these limits: widen them.")
    return x[possible], best[possible]


def _bayes_regions(view: View, x: Floats, action: Indices) -> list[Region]:
    """Return the intervals of each action, given the best action at each x."""
    classifier = view.classifier
    # With a calibration and more classes, regions() must search for its cuts, which is slower.
    exact = view.gaussian and (classifier.calibration is None or len(classifier.classes) == 2)
    if exact and view.width == 1 and isinstance(classifier, BayesClassifier):
        return classifier.regions()
    changes = np.flatnonzero(np.diff(action))
    if view.discrete:
        ends = [x[0] - 0.5, *(x[changes] + x[changes + 1]) / 2, x[-1] + 0.5]
        taken = action[np.append(0, changes + 1)]
    else:
        cuts, after = _close_in(view, x[changes], x[changes + 1], action[changes + 1])
        ends, taken = [x[0], *cuts, x[-1]], np.append(action[0], after)
    return [
        Region(float(lower), float(upper), label_at(view.classifier.actions, index))
        for (lower, upper), index in zip(pairwise(ends), taken, strict=True)
        if index != NO_ACTION and lower < upper
    ]


def _close_in(view: View, lower: Floats, upper: Floats, after: Indices) -> tuple[Floats, Indices]:
    """Narrow the intervals in which the action changes, each round to a sixteenth."""
    most = 4 * max(EVEN_POINTS, len(view.classifier.actions))
    for _ in range(8 if len(lower) else 0):
        points = _divided(lower, upper)
        blocks = row_blocks(len(points), len(view.classifier.classes), least=64)
        action = np.concatenate([view.along(points[block]).action for block in blocks])
        action = action.reshape(points.shape)
        i, j = np.nonzero(np.diff(action))
        if not 0 < len(i) <= most:  # actions that differ only by rounding flicker
            break
        lower, upper, after = points[i, j], points[i, j + 1], action[i, j + 1]
    return lower + (upper - lower) / 2, after


def _read_regions(regions: Rule) -> list[Region]:
    complaint = "regions must list (lower, upper, action) for intervals in order, with no overlap."
    try:
        rule = [Region(*region) for region in regions]
    except TypeError as error:
        raise ValueError(complaint) from error
    ends = as_floats([region[:2] for region in rule], "regions").ravel()
    if not rule or len(ends) != 2 * len(rule) or not (ends[1:] >= ends[:-1]).all():
        raise ValueError(complaint)
    return rule


def _apply(rule: list[Region], x: Floats, actions: Array, *, split: bool) -> tuple[Floats, Indices]:
    """Return the points with each cut put in twice, and the action at each."""
    ends = np.array([region[:2] for region in rule], dtype=np.float64).ravel()
    # Each pair of ends has its action between them, and none before or after.
    taken = np.full(len(ends) + 1, NO_ACTION)
    taken[1::2] = action_places(actions, rule)
    cuts = distinct(ends[(x[0] < ends) & (ends < x[-1])]) if split else ends[:0]
    x = np.sort(np.concatenate([distinct(x, cuts), cuts]))
    closes = np.append(x[1:] == x[:-1], True)
    return x, taken[np.where(closes, ends.searchsorted(x, "left"), ends.searchsorted(x, "right"))]


def action_places(actions: Array, rule: list[Region]) -> list[int]:
    """Find where each region's action stands among the actions."""
    known = {action: a for a, action in enumerate(to_list(actions))}
    return [
        known[action]
        if isinstance(action, Hashable) and action in known
        else position(actions, action, "action")
        for _, _, action in rule
    ]


def _mistakes(loss: Loss, action: Indices) -> Mask:
    """Mark, in shape (n, K), the classes for which each action taken is wrong."""
    named, deciding = places(loss.actions, loss.classes), ~declines(loss)
    wrong: Mask = (named[action, None] != np.arange(len(loss.classes))) & deciding[action, None]
    if (unnamed := (deciding & (named < 0))[action]).any():
        wrong[unnamed] = loss.costs[action[unnamed]] > loss.costs[deciding].min(axis=0)
    return wrong
