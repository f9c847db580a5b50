"""Find the regions of many actions between Gaussian curves, by divide and conquer.

The actions are put in pairs, and each pair's regions are found. Then the pairs are put in pairs,
and so on. Where two lists of regions overlap, only two actions are left to compare. Two Gaussian
curves cross at most twice, so K classes have fewer than 2K regions under the 0-1 loss, and the
time grows as K log K. All the comparisons of a round, on every line, are made together.
"""

from collections.abc import Callable

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import distinct, log
from bayesdoc._core.progress import track
from bayesdoc._core.types import EPS, Floats, Indices, Mask
from bayesdoc.decision.loss import Loss
from bayesdoc.decision.zero_one import ZeroOne
from bayesdoc.discriminants.regions.crossings import NEGLIGIBLE, GaussianCurves, levels, log_ratios
from bayesdoc.discriminants.regions.partition import is_sliver, next_start, risk_differences

# Intervals in order: the list that each belongs to, its lower end, and its action.
Lists = tuple[Indices, Floats, Indices]
# Parts of intervals in order: the interval of each, its lower end, and whether the second wins.
Parts = tuple[Indices, Floats, Mask]
# Given the intervals' lines, lower ends, upper ends, first actions and second actions.
Comparison = Callable[[Indices, Floats, Floats, Indices, Indices], Parts]


@np.errstate(all="ignore")
def envelope(
    curves: GaussianCurves, priors: Floats, loss: Loss
) -> tuple[Indices, Floats, Floats, Indices]:
    """Return what `partition` does, for a loss that forbids nothing."""
    n, order, form = curves.n_lines, loss.tie_order(), loss.form
    window = np.tile([-np.inf, np.inf], (n, 1)) if curves.window is None else curves.window

    def by_risk(lines: Indices, lower: Floats, upper: Floats, a: Indices, b: Indices) -> Parts:
        found = []
        for block in track(list(row_blocks(len(lines), curves.means.shape[1]))):
            weights = curves.merged(risk_differences(loss, priors, a[block], b[block]))
            at, *rest = _compare_sums(curves, weights, lines[block], lower[block], upper[block])
            found.append((at + block.start, *rest))
        at, starts, wins = map(np.concatenate, zip(*found, strict=True))
        return at, starts, wins

    if isinstance(form, ZeroOne) and curves.means.shape[1] == len(priors):
        guessed = np.arange(len(priors)) if form.guessed is None else form.guessed
        terms = np.array([curves.heights + log(priors), curves.means, curves.variances])
        terms = terms[:, :, guessed]

        def by_joint(lines: Indices, lower: Floats, upper: Floats, a: Indices, b: Indices) -> Parts:
            return _compare_two(terms[:, lines, a], terms[:, lines, b], lower, upper)

        guesses = order[order < len(priors)]
        lines, lower, best = _best_of(guesses[priors[guessed[guesses]] > 0], window, by_joint)
        if len(form.fees) and form.fees.min() < 1:  # only the cheapest rejection can win
            rejects = order[order >= len(priors)]
            reject = np.full(n, rejects[form.fees[rejects - len(priors)].argmin()])
            lists = np.append(2 * lines, 2 * np.arange(n) + 1)
            both = lists, np.append(lower, window[:, 0]), np.append(best, reject)
            lines, lower, best = _joined(both, 2, window, by_risk)
    else:
        lines, lower, best = _best_of(order, window, by_risk)
    lower[_is_first(lines)] = -np.inf
    return lines, lower, next_start(lines, lower), best


def _best_of(actions: Indices, window: Floats, compare: Comparison) -> Lists:
    """Start with one list for each action on each line, and join them until each line has one."""
    count, n = len(actions), len(window)
    lists = np.arange(n * count), window[:, 0].repeat(count), np.tile(actions, n)
    while count > 1:
        lists, count = _joined(lists, count, window, compare), (count + 1) // 2
    return lists


def _joined(lists: Lists, count: int, window: Floats, compare: Comparison) -> Lists:
    """Join each line's `count` lists in pairs. The first of a pair wins a tie."""
    numbers, lower, best = lists
    lines, place = np.divmod(numbers, count)
    pairs = lines * ((count + 1) // 2) + place // 2
    order = np.lexsort((lower, pairs))
    pairs, lines, lower, best = pairs[order], lines[order], lower[order], best[order]
    second = place[order] % 2
    # Each list's action holds until that list's next cut.
    a, b = (np.maximum.accumulate(np.arange(len(order)) * (second == side)) for side in (0, 1))
    b = np.where(pairs[b] == pairs, b, a)  # an odd list has no partner
    upper = np.minimum(next_start(pairs, lower), window[lines, 1])
    kept = np.flatnonzero(lower < upper)
    a, b = best[a[kept]], best[b[kept]]
    at, lower, wins = compare(lines[kept], lower[kept], upper[kept], a, b)
    pairs, best = pairs[kept[at]], np.where(wins, b[at], a[at])
    solid = _is_first(pairs) | ~is_sliver(lower, next_start(pairs, lower))
    pairs, lower, best = pairs[solid], lower[solid], best[solid]
    changed = _is_first(pairs) | _is_first(best)
    return pairs[changed], lower[changed], best[changed]


def _is_first(values: Indices) -> Mask:
    return np.append(True, values[1:] != values[:-1])


def _compare_two(first: Floats, second: Floats, lower: Floats, upper: Floats) -> Parts:
    """Find where the second curve is the taller. The lead changes at each root of a quadratic."""
    ratios = a, b, c, _, _ = log_ratios(first, second)
    one, other = levels(first, second, ratios, 0.0)
    other[a == 0] = np.inf
    roots = np.where(np.isnan(one), np.inf, [np.minimum(one, other), np.maximum(one, other)])
    leads = np.where(a != 0, a > 0, np.where(b != 0, b < 0, c > 16 * EPS))  # far to the left
    ends = np.column_stack([lower, *roots.clip(lower, upper), upper])
    at, part = (ends[:, :-1] < ends[:, 1:]).nonzero()
    return at, ends[at, part], leads[at] != (part == 1)


def _compare_sums(
    curves: GaussianCurves, weights: Floats, lines: Indices, lower: Floats, upper: Floats
) -> Parts:
    """Find where each interval's own weighted sum of the curves is negative."""
    means, variances = curves.means[lines], curves.variances[lines]
    heights = curves.heights[lines] + np.log(abs(weights))
    # Leave out each curve whose highest point here is far below another's lowest.
    left, right = lower[:, None] - means, means - upper[:, None]
    highest = heights - np.maximum(left, right).clip(0) ** 2 / (2 * variances)
    floor = (heights - np.minimum(left, right) ** 2 / (2 * variances)).max(axis=1, keepdims=True)
    used = highest >= floor - NEGLIGIBLE - 1e-12 * abs(floor)
    sides = used & (weights > 0), used & (weights < 0)
    counts = np.array([side.sum(axis=1) for side in sides])
    plain = np.flatnonzero(~counts.all(axis=0))
    found: list[Parts] = [(plain, lower[plain], counts[1, plain] > 0)]
    sizes = np.where(counts.all(axis=0), [100, 1] @ np.ceil(np.log2(counts.clip(1)) / 2), -1)
    for size in distinct(sizes[sizes >= 0]):  # sums of about the same length go together
        rows = np.flatnonzero(sizes == size)
        halves = [_gathered(side, rows, heights, means, variances) for side in sides]
        if size == 0:
            parts = _compare_two(halves[0][..., 0], halves[1][..., 0], lower[rows], upper[rows])
        else:
            parts = _compare_halves(halves, lower[rows], upper[rows])
        found.append((rows[parts[0]], *parts[1:]))
    at, starts, wins = map(np.concatenate, zip(*found, strict=True))
    order = at.argsort(kind="stable")
    return at[order], starts[order], wins[order]


def _gathered(side: Mask, rows: Indices, *parts: Floats) -> Floats:
    """Take the marked curves. A short row is filled with copies of its first, too low to count."""
    counts = side[rows].sum(axis=1, keepdims=True)
    columns = (~side[rows]).argsort(axis=1, kind="stable")[:, : counts.max()]
    spare = np.arange(columns.shape[1]) >= counts
    columns = np.where(spare, columns[:, :1], columns)
    terms = np.array([part[rows[:, None], columns] for part in parts])
    terms[0] -= 2 * NEGLIGIBLE * spare
    return terms


def _compare_halves(halves: list[Floats], lower: Floats, upper: Floats) -> Parts:
    """Find where the second sum of curves is the greater."""
    heights, means, variances = np.concatenate(halves, axis=2)
    signs = np.repeat([1.0, -1.0], [half.shape[2] for half in halves])
    sums = GaussianCurves(heights, means, variances)
    sums.window = ends = np.column_stack([lower, upper])
    if np.isinf(ends).any():
        far = sums.horizon().clip(lower[:, None], upper[:, None])
        # Far out, the horizon is within rounding of the last cut.
        far += np.array([-1e-6, 1e-6]) * abs(far)
        sums.window = np.where(np.isinf(ends), far, ends)
    at, cuts = sums.roots(signs)
    inner = (lower[at] < cuts) & (cuts < upper[at])
    at, starts = np.append(np.arange(len(lower)), at[inner]), np.append(lower, cuts[inner])
    order = at.argsort(kind="stable")
    at, starts = at[order], starts[order]
    return at, starts, sums.is_below(signs, at, sums.inside(at, starts, next_start(at, starts)))
