"""Choose how to cut a line into regions, and search for those that have no formula.

Every calibrated score depends on every class. So comparing the actions pair by pair would evaluate
all the densities again for each pair, as it would for many classes that are not Gaussian. The
search decides at the points of a scan, and then narrows all the cuts together.
"""

from collections.abc import Callable

import numpy as np

from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.types import Floats, Indices
from bayesdoc.decision._probabilities import from_scores
from bayesdoc.decision.loss import Loss
from bayesdoc.decision.risk import choose
from bayesdoc.decision.zero_one import ZeroOne
from bayesdoc.discriminants.regions.crossings import GaussianCurves
from bayesdoc.discriminants.regions.envelope import envelope
from bayesdoc.discriminants.regions.partition import Curves, next_start, partition
from bayesdoc.discriminants.regions.scan import Scan, midway

# Given scores of shape (K, n) and each point's line: its action, and how far behind each one is.
Rule = Callable[[Floats, Indices], tuple[Indices, Floats]]

FEW_CLASSES = 10  # past which comparing them in turn on a scan takes seconds


def is_searched(calibrated: bool, loss: Loss) -> bool:
    """Tell whether the cuts of a scan are searched for together."""
    if calibrated and len(loss.classes) > 2:
        return True
    return min(loss.shape) > FEW_CLASSES and not loss.forbids


def cut_lines(
    curves: Curves, priors: Floats, loss: Loss
) -> tuple[Indices, Floats, Floats, Indices]:
    """Return what `partition` does, by whichever method suits the curves."""
    few = 2 if isinstance(loss.form, ZeroOne) else 3  # so many are 1.3 times as fast in turn
    if isinstance(curves, GaussianCurves) and min(loss.shape) > few and not loss.forbids:
        return envelope(curves, priors, loss)
    if not isinstance(curves, Scan) or not is_searched(curves.calibration is not None, loss):
        return partition(curves, priors, loss)
    offsets = (curves.boosts + log(priors)).T

    @np.errstate(all="ignore")
    def rule(scores: Floats, lines: Indices) -> tuple[Indices, Floats]:
        joint = scores + offsets[:, lines]
        blind = (top := joint.max(axis=0)) == -np.inf  # where no class is possible
        posteriors = from_scores(np.where(blind, 0.0, joint - top))
        _, index, least, risks, _ = choose([(slice(None), posteriors)], len(lines), loss, False)
        return np.where(blind, loss.tie_order()[0], index), risks.T - least

    lines, lower, actions = _narrowed(curves, rule, *_decided(curves, rule))
    return lines, lower, next_start(lines, lower), actions


def _decided(scan: Scan, rule: Rule) -> tuple[Indices, Floats, Indices]:
    """Decide at the scan's points, and wherever an action comes near to winning between them."""
    found, troughs = [], []
    for line in range(scan.n_lines):
        lines = np.full(len(scan.x), line)
        actions, behind = rule(scan.logs, lines)
        found.append((lines, scan.x, actions))
        before, here, after = behind[:, :-2], behind[:, 1:-1], behind[:, 2:]
        with np.errstate(invalid="ignore"):
            # A trough that is this shallow, beside its height, cannot reach 0.
            shallow = np.maximum(before, after) - here < here / 64
        rivals, at = ((here > 0) & (here <= np.minimum(before, after)) & ~shallow).nonzero()
        troughs.append((lines[at], rivals, scan.x[at], scan.x[at + 2]))
    lines, rivals, lower, upper = map(np.concatenate, zip(*troughs, strict=True))
    for _ in range(12):
        if not len(lines):
            break
        each = np.arange(len(lines))
        points = lower[:, None] + (upper - lower)[:, None] * np.linspace(0, 1, 9)
        actions, behind = rule(scan.scores(points.ravel()), lines.repeat(9))
        behind = behind.reshape(-1, len(lines), 9)[rivals, each]
        best, least = behind.argmin(axis=1), behind.min(axis=1)
        won = least <= 0
        found.append((lines[won], points[each, best][won], actions.reshape(-1, 9)[each, best][won]))
        near = ~won & (behind.max(axis=1) > 1.25 * least)
        lower, upper = (points[each, best.clip(1, 7) + step][near] for step in (-1, 1))
        lines, rivals = lines[near], rivals[near]
    lines, x, actions = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((x, lines))
    return lines[order], x[order], actions[order]


def _narrowed(
    scan: Scan, rule: Rule, lines: Indices, x: Floats, actions: Indices
) -> tuple[Indices, Floats, Indices]:
    """Find where each action starts, to the float, from decisions that are in order."""
    first = np.append(True, lines[1:] != lines[:-1])
    found = [(lines[first], np.full(first.sum(), -np.inf), actions[first])]
    at = np.flatnonzero(~first[1:] & (actions[1:] != actions[:-1]))
    both = np.column_stack([at, at + 1])
    lines, ends, taken = lines[at], x[both], actions[both]
    while len(lines):
        points = ends
        for _ in range(4):
            middles = midway(points[:, :-1], points[:, 1:])
            points = np.sort(np.hstack([points, middles]), axis=1)
        chosen = rule(scan.scores(points.ravel()), lines.repeat(17))[0].reshape(-1, 17)
        for side in (0, 1):  # rounding must not change what the ends have already decided
            chosen = np.where(points == ends[:, [side]], taken[:, [side]], chosen)
        change = (chosen[:, 1:] != taken[:, :1]).argmax(axis=1)[:, None]
        cell, pair = (np.take_along_axis(a, change + np.arange(2), 1) for a in (points, chosen))
        done = np.nextafter(cell[:, 0], np.inf) >= cell[:, 1]
        found.append((lines[done], cell[done, 1], pair[done, 1]))
        third = pair[:, 1] != taken[:, 1]  # then the rest of the cell holds another cut
        lines = np.append(lines[~done], lines[third])
        ends = np.vstack([cell[~done], np.column_stack([cell[:, 1], ends[:, 1]])[third]])
        taken = np.vstack([pair[~done], np.column_stack([pair[:, 1], taken[:, 1]])[third]])
    lines, x, actions = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((x, lines))
    return lines[order], x[order], actions[order]
