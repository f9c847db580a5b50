"""Choose how to cut a line into regions, and search for those that have no formula.

Every calibrated score depends on every class. So comparing the actions pair by pair would evaluate
all the densities again for each pair, as it would for many classes that are not Gaussian. The
search decides at the points of a scan, and then narrows all the cuts together.
"""

from collections.abc import Callable
from itertools import product

import numpy as np

from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.progress import track
from bayesdoc._core.types import Floats, Indices
from bayesdoc.decision._probabilities import from_scores
from bayesdoc.decision.loss import Loss
from bayesdoc.decision.risk import choose
from bayesdoc.decision.zero_one import ZeroOne
from bayesdoc.discriminants.regions.crossings import GaussianCurves
from bayesdoc.discriminants.regions.envelope import envelope
from bayesdoc.discriminants.regions.partition import Curves, next_start, partition
from bayesdoc.discriminants.regions.scan import FEW_CLASSES, Scan, midway

# Given scores of shape (K, n) and each point's line: its action, and how far behind each one is.
Rule = Callable[[Floats, Indices], tuple[Indices, Floats]]

# Points in order: each one's line, its place and its action.
Decisions = tuple[Indices, Floats, Indices]

RIVALS = 3
MOST_CELLS = 1 << 19  # classes times points, that are decided at one time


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


def _decided(scan: Scan, rule: Rule) -> Decisions:
    """Decide at the scan's points, and wherever an action comes near to winning between them."""
    found, troughs = [], []
    for line, block in track(list(product(range(scan.n_lines), _blocks(scan, len(scan.x), 1)))):
        x = scan.x[block.start : block.stop + 2]
        lines = np.full(len(x), line)
        actions, behind = rule(scan.logs if len(x) == len(scan.x) else scan.scores(x), lines)
        found.append((lines, x, actions))
        before, here, after = behind[:, :-2], behind[:, 1:-1], behind[:, 2:]
        with np.errstate(invalid="ignore"):
            # A trough that is this shallow, beside its height, cannot reach 0.
            shallow = np.maximum(before, after) - here < here / 64
        deep = (here > 0) & (here <= np.minimum(before, after)) & ~shallow
        if len(behind) > FEW_CLASSES + 1:
            # At a cut, every distant rival has a trough. Only the nearest few can win beside it.
            deep &= here <= np.partition(here, RIVALS, axis=0)[RIVALS]
        rivals, at = deep.nonzero()
        troughs.append((lines[at], rivals, x[at], x[at + 2]))
    parts = [np.concatenate(each) for each in zip(*troughs, strict=True)]
    for block in track(_blocks(scan, len(parts[0]), 9)):
        found += _in_troughs(scan, rule, *(part[block] for part in parts))
    lines, x, actions = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((x, lines))
    return lines[order], x[order], actions[order]


def _blocks(scan: Scan, n: int, points: int) -> list[slice]:
    """Cut n things into blocks, where each needs a decision at so many points."""
    step = MOST_CELLS // (points * len(scan.densities)) + 1
    return [slice(start, start + step) for start in range(0, n, step)]


def _in_troughs(
    scan: Scan, rule: Rule, lines: Indices, rivals: Indices, lower: Floats, upper: Floats
) -> list[Decisions]:
    """Close in on the point where each rival is least far behind, and keep it if the rival wins."""
    found = []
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
    return found


def _narrowed(scan: Scan, rule: Rule, lines: Indices, x: Floats, actions: Indices) -> Decisions:
    """Find where each action starts, to the float, from decisions that are in order."""
    first = np.append(True, lines[1:] != lines[:-1])
    found = [(lines[first], np.full(first.sum(), -np.inf), actions[first])]
    at = np.flatnonzero(~first[1:] & (actions[1:] != actions[:-1]))
    both = np.column_stack([at, at + 1])
    for block in track(_blocks(scan, len(at), 3)):
        found += _in_cells(scan, rule, lines[at[block]], x[both[block]], actions[both[block]])
    lines, x, actions = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((x, lines))
    return lines[order], x[order], actions[order]


def _in_cells(
    scan: Scan, rule: Rule, lines: Indices, ends: Floats, taken: Indices
) -> list[Decisions]:
    """Find every cut in cells whose two ends take different actions."""
    found: list[Decisions] = []
    while len(lines):
        # Halving decides at the fewest points. With little work, it is quicker to have few rounds.
        points = ends
        for _ in range(4 if len(lines) * len(scan.densities) < 2000 else 1):
            middles = midway(points[:, :-1], points[:, 1:])
            points = np.sort(np.hstack([points, middles]), axis=1)
        inner = points[:, 1:-1]
        chosen = rule(scan.scores(inner.ravel()), lines.repeat(inner.shape[1]))[0]
        chosen = np.column_stack([taken[:, 0], chosen.reshape(inner.shape), taken[:, 1]])
        for side in (0, 1):  # rounding must not change what the ends have already decided
            chosen = np.where(points == ends[:, [side]], taken[:, [side]], chosen)
        change = (chosen[:, 1:] != taken[:, :1]).argmax(axis=1)[:, None]
        cell, pair = (np.take_along_axis(a, change + np.arange(2), 1) for a in (points, chosen))
        done = np.nextafter(cell[:, 0], np.inf) >= cell[:, 1]
        found.append((lines[done], cell[done, 1].astype(float), pair[done, 1].astype(np.intp)))
        third = pair[:, 1] != taken[:, 1]  # then the rest of the cell holds another cut
        lines = np.append(lines[~done], lines[third])
        ends = np.vstack([cell[~done], np.column_stack([cell[:, 1], ends[:, 1]])[third]])
        taken = np.vstack([pair[~done], np.column_stack([pair[:, 1], taken[:, 1]])[third]])
    return found
