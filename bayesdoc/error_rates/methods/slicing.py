"""Three Gaussians in a plane meet along arcs of conics, and no formula gives the probability
between such arcs. But slice the plane into parallel lines. Along a line each Gaussian is again a
Gaussian curve, so each line is a problem with one feature, which tail areas solve exactly.

Once whitened, three classes that share a covariance need only the plane through their means, so
this method serves them in any number of features.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.limits import MOST_SLICED_GAUSSIANS, MOST_SLICED_PIECES
from bayesdoc._core.progress import track
from bayesdoc._core.types import EPS, Floats, Indices
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.discriminants.regions.crossings import GaussianSums
from bayesdoc.discriminants.regions.partition import risk_differences
from bayesdoc.discriminants.regions.search import cut_lines
from bayesdoc.error_rates.methods.integral import (
    Integral,
    Tally,
    conditioning,
    confusion_table,
    magnification,
)
from bayesdoc.error_rates.methods.intervals import normal_mass

TOLERANCE = 1e-9  # for each piece, and the error of the coarser rule at that
REACH = 7.5  # standard deviations, beyond which lies 6e-14 of a class
STEPS = np.array([-REACH, -4.5, -2.25, 0, 2.25, 4.5, REACH])
# An angle at which no boundary of a hand-made problem lies.
TURN = np.array([[np.cos(1.0), np.sin(1.0)], [-np.sin(1.0), np.cos(1.0)]])


def along_lines(u: Floats, truth: GaussianSums, own: GaussianSums, rule: BayesClassifier) -> Floats:
    r"""Each line adds a term to the chance of each action under each class.

    Let $t$ be the position along a line and $u$ the position across, so that each $u$ names one
    line. By the law of total probability,

    $$
    % result: Error rates along lines
    \begin{aligned}
    &P(\alpha_i \mid \omega_j) \\
    &\quad = \int P(\alpha_i \mid u, \omega_j)\; p(u \mid \omega_j)\, du
    \end{aligned}
    $$

    Derivation:
        1. On one line, a Gaussian is $p(t \mid u)\, p(u)$. The first factor is a Gaussian density
           in $t$, so the second is the area under the curve.
        2. The rule's classes are Gaussian curves on that line too. Their crossings cut it into
           intervals, each with one action.
        3. The chance of an interval under $p(t \mid u)$ is a tail area. Multiply it by $p(u)$.
        4. Add up each class's Gaussians and each action's intervals. That is the integrand.

    Args:
        u: The lines.
        truth: The Gaussians of the true classes, in the coordinates $(t, u)$.
        own: Those of the rule's classes.
        rule: The rule, for its priors and loss.

    Returns:
        Shape (lines, K, A).
    """
    curves = truth.on_lines(u)  # step 1
    sd = np.sqrt(curves.variances)
    p_u = np.exp(curves.heights) * sd / np.sqrt(2 * np.pi)
    # step 2
    rivals = own.on_lines(u, _window(u, truth, curves.means, sd))
    lines, *ends, actions = cut_lines(rivals, rule.priors, rule.loss)
    a, b = (np.array(ends)[:, :, None] - curves.means[lines]) / sd[lines]
    mass = normal_mass(a, b) * p_u[lines]  # step 3
    # step 4
    return confusion_table(truth.membership @ mass.T, actions, len(rule.actions), lines)


def across_lines(integrand: Callable[[Floats], Floats], edges: Floats) -> Floats | None:
    r"""Integrate over $u$, which is the method's only numerical integral.

    The integrand is smooth except where a line touches a boundary, or passes through a point at
    which three regions meet. Newton's method finds those places first, and they are the `edges`.

    Derivation:
        1. Between two edges, a quadrature rule converges fast. Apply one rule with 31 nodes, and
           another with every second node.
        2. Their difference is about the error of the coarser rule, which far exceeds that of the
           finer. Where it is small enough, keep the finer sum.
        3. Halve each other piece, and repeat.

    Returns:
        The table and its error, of shape (2, K, A), or None if too many pieces are needed.
    """
    nodes, weights = _rules()
    lower, upper, kept, pieces = edges[:-1], edges[1:], [], 0
    while len(lower):
        if (pieces := pieces + len(lower)) > MOST_SLICED_PIECES:
            return None
        values = integrand(lower[:, None] + (upper - lower)[:, None] * nodes)
        # step 1
        fine, coarse = np.einsum("rn,p,pnka->rpka", weights, upper - lower, values)
        errors = abs(fine - coarse)  # step 2
        done = errors.max(axis=(1, 2)) <= TOLERANCE
        kept.append([fine[done].sum(axis=0), errors[done].sum(axis=0)])
        # step 3
        middle = lower[~done] / 2 + upper[~done] / 2
        lower, upper = np.append(lower[~done], middle), np.append(middle, upper[~done])
    return np.asarray(np.sum(kept, axis=0))


def by_lines(integral: Integral) -> Tally | None:
    """Tally a rule that depends on two coordinates, or return None."""
    rule, pair = integral.plain, integral.reduced
    if pair is None or rule is None or pair[0].means.shape[1] != 2:
        return None
    own, truth = (sums.mapped(TURN) for sums in pair)
    if len(own.owners) > MOST_SLICED_GAUSSIANS:
        return None

    def integrand(u: Floats) -> Floats:
        blocks = row_blocks(u.size, len(own.owners) ** 2, least=256)
        values = [along_lines(u.ravel()[block], truth, own, rule) for block in track(list(blocks))]
        return np.concatenate(values).reshape(*u.shape, *integral.shape)

    if (found := across_lines(integrand, _edges(own, truth, rule.priors, rule.loss))) is None:
        return None
    table, slack = found[0], 3 * found[1] + 1e-11
    # Two rules can agree by luck on a piece with a kink, so allow for a few such pieces. Each
    # row must also sum to 1, which is a check on the whole.
    slack += np.minimum(table, 5 * TOLERANCE) + abs(table.sum(axis=1, keepdims=True) - 1)
    rounding = 4 * EPS * conditioning(rule, integral.truth)
    drift = np.full(integral.shape, rounding / max(_least_difference(own), rounding))
    return Tally(table, slack + rounding, drift * magnification(integral.rule), "lines")


def _window(u: Floats, truth: GaussianSums, means: Floats, sd: Floats) -> Floats:
    """Return the stretch of each line that is near the classes that it passes through."""
    reach = (u[:, None] - truth.means[:, 1]) ** 2 / truth.across[0]
    near = reach <= np.maximum(REACH**2, reach.min(axis=1, keepdims=True))
    start = np.where(near, means - REACH * sd, np.inf).min(axis=1)
    return np.column_stack([start, np.where(near, means + REACH * sd, -np.inf).max(axis=1)])


def _least_difference(own: GaussianSums) -> float:
    """Measure how the two most alike terms differ. Rounding moves their boundary the most."""
    covs = own.roots @ own.roots.mT
    sizes = np.trace(covs, axis1=1, axis2=2)
    sizes = np.minimum(sizes, sizes[:, None])
    apart = abs(own.means - own.means[:, None]).max(axis=2) / np.sqrt(sizes)
    apart += abs(covs - covs[:, None]).max(axis=(2, 3)) / sizes
    return float(apart.min(where=(apart > 0) & (own.owners != own.owners[:, None]), initial=1.0))


@cache
def _rules() -> tuple[Floats, Floats]:
    """Return nodes in (0, 1), and the weights of Fejér's rule on all and on every other one."""
    angles = np.pi * np.arange(1, 32) / 32
    weights = np.zeros((2, len(angles)))
    for row, step in zip(weights, (1, 2), strict=True):
        n, used = 32 // step, angles[step - 1 :: step]
        odd = np.arange(1, n, 2)
        row[step - 1 :: step] = 2 / n * np.sin(used) * (np.sin(used[:, None] * odd) / odd).sum(1)
    # Where a line touches a boundary, the integrand starts like a square root. Substituting
    # 3v² - 2v³ for v makes that smooth at either end.
    v = (1 - np.cos(angles)) / 2
    return v**2 * (3 - 2 * v), weights * 6 * v * (1 - v)


def _edges(own: GaussianSums, truth: GaussianSums, priors: Floats, loss: Loss) -> Floats:
    """Return sorted positions across the lines, between which the integrand is smooth."""
    centres, sd = truth.means[:, 1], np.sqrt(truth.across[0])
    with np.errstate(all="ignore"):
        found = np.append(_corners(own, truth, priors, loss), _ridges(own, truth, priors, loss))
    found = np.sort(found[(abs(found[:, None] - centres) < REACH * sd).any(axis=1)])
    edges = found[np.diff(found, prepend=-np.inf) > 1e-9 * sd.min()].tolist()
    for k in sd.argsort():  # add edges, so that no piece is wide beside a class within it
        for step, u in zip(STEPS, centres[k] + sd[k] * STEPS, strict=True):
            if abs(step) == REACH or all(abs(u - edge) > sd[k] for edge in edges):
                edges.append(u)
    return np.unique(edges)


def _ridges(own: GaussianSums, truth: GaussianSums, priors: Floats, loss: Loss) -> Floats:
    """Find where each thin class's crest crosses a boundary, which the integrand sees as a step."""
    found = [np.empty(0)]
    for mean, spread, slope in zip(truth.means, *truth.across[:2], strict=True):
        shear = np.array([[0, 1], [1, -slope]])
        window = mean[1] + REACH * np.sqrt(spread) * np.array([[-1, 1]])
        crest = own.mapped(shear).on_lines((shear @ mean)[1:], window)
        found.append(cut_lines(crest, priors, loss)[1][1:])
    return np.concatenate(found)


def _corners(own: GaussianSums, truth: GaussianSums, priors: Floats, loss: Loss) -> Floats:
    """Find where a line touches a boundary, or three regions meet, by Newton's method.

    A region too small for any line to hit has such points too, and its action is among the best
    three for some way round. So each start follows the three actions that are best there.
    """
    if len(loss.actions) < 2:
        return np.empty(0)
    field = _Field(own, priors, loss)
    grid = np.stack(np.meshgrid(*[np.linspace(-4.1, 4.2, 6)] * 2), axis=-1).reshape(-1, 2)
    means, roots = np.concatenate([own.means, truth.means]), [*own.roots, *truth.roots]
    frames = {m.tobytes() + r.tobytes(): (m, r) for m, r in zip(means, roots, strict=True)}
    x = np.concatenate([m + grid @ np.linalg.qr(r.T).R for m, r in frames.values()])
    ranks = field.ranking(x)
    trios = np.concatenate([ranks[:, [0, 1, 1]], ranks[:, :3]][: len(loss.actions) - 1])
    x = np.tile(x, (len(trios) // len(x), 1))
    scale, settled = np.sqrt(min(own.across[0].min(), own.across[2].min())), []
    for _ in range(30):
        step = field.newton_step(x, trios)
        x, size = x - step, abs(step).max(axis=1)
        done, going = size < 1e-8 * scale, (size >= 1e-8 * scale) & (size < np.inf)
        # A point counts only if no other action beats the ones that tie there.
        best = field.ranking(x[done])[:, :1]
        settled.append(x[done, 1][(trios[done] == best).any(axis=1)])
        x, trios = x[going], trios[going]
        if not len(x):
            break
    return np.concatenate(settled)


class _Field:
    """The risks of a rule's actions over the plane, with their derivatives."""

    def __init__(self, own: GaussianSums, priors: Floats, loss: Loss) -> None:
        self.own, actions = own, np.arange(len(loss.actions))
        spreads, slopes, variances = own.across
        along = np.column_stack([np.ones(len(slopes)), -slopes]) / np.sqrt(variances)[:, None]
        self.precisions = along[:, :, None] * along[:, None, :]
        self.precisions[:, 1, 1] += 1 / spreads
        self.peaks = np.log(own.weights) - np.log(spreads * variances) / 2
        self.peaks += np.where(priors[own.owners] > 0, 0, -np.inf)
        by_class = np.array([risk_differences(loss, priors, a, actions) for a in actions.tolist()])
        self.weights = by_class @ own.membership
        self.sides = self.weights.clip(0), (-self.weights).clip(0)

    def ranking(self, x: Floats) -> Indices:
        """Sort the actions at each point from best to worst."""
        logs = self._log_terms(x)[0]
        terms = np.exp(logs - logs.max(axis=1, keepdims=True))
        best = (terms @ self.weights[0].T).argmin(axis=1)
        ahead, behind = (np.einsum("nm,nam->na", terms, w[best]) for w in self.sides)
        result: Indices = np.nan_to_num(np.log(ahead / behind), nan=0.0).argsort(axis=1)
        return result

    def newton_step(self, x: Floats, trios: Indices) -> Floats:
        """Aim for three actions to tie, or for two to tie where their boundary runs along t."""
        terms = self._log_terms(x)
        f, slope, bend = self._balance(*terms, trios[:, 0], trios[:, 1])
        g, other, _ = self._balance(*terms, trios[:, 0], trios[:, 2])
        touching = trios[:, 1] == trios[:, 2]
        g, other = np.where(touching, slope[:, 0], g), np.where(touching[:, None], bend, other)
        step = (f[:, None] * other - g[:, None] * slope)[:, ::-1] * [1, -1]
        result: Floats = step / (slope[:, :1] * other[:, 1:] - slope[:, 1:] * other[:, :1])
        return result

    def _log_terms(self, x: Floats) -> tuple[Floats, Floats]:
        """Return the logarithm of each Gaussian term at each point, and its gradient."""
        offsets = x - self.own.means[:, None]
        slopes = -offsets @ self.precisions
        return self.peaks + np.einsum("mni,mni->nm", offsets, slopes) / 2, slopes

    def _balance(self, logs: Floats, slopes: Floats, a: Indices, b: Indices) -> list[Floats]:
        """Return ln(terms for a / terms for b), its gradient, and that of its slope along t."""
        sides = []
        for weights in self.sides:
            terms = logs + log(weights)[a, b]
            top = terms.max(axis=1)
            shares = np.exp(terms - top[:, None])
            total = shares.sum(axis=1)
            shares /= total[:, None]
            slope = np.einsum("nm,mni->ni", shares, slopes)
            bend = np.einsum("nm,mni->ni", shares * slopes[:, :, 0].T, slopes - slope)
            sides.append((top + np.log(total), slope, bend - shares @ self.precisions[:, 0]))
        return [ahead - behind for ahead, behind in zip(*sides, strict=True)]
