r"""Three Gaussians in a plane meet along arcs of conics, and no formula gives the probability
between such arcs. But slice the plane into parallel lines. Along a line each Gaussian is a bell
curve, so each line is a problem with one feature, which tail areas solve exactly. With $u$ the
position across the lines, so that each $u$ names one line,

$$
% result: Error rates along lines
P(\alpha_i \mid \omega_j) = \int P(\alpha_i \mid u, \omega_j)\; p(u \mid \omega_j)\, du
$$

This is the law of total probability, and only its one integral is numerical. The integrand is
smooth except where a line touches a boundary or passes through a point at which three regions
meet. The code finds those places first and integrates between them, halving each piece until two
quadrature rules agree.

Once whitened, three classes that share a covariance need only the plane through their means, so
this method serves them in any number of features.
"""

from functools import cache

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.limits import MOST_SLICED_GAUSSIANS, MOST_SLICED_PIECES
from bayesdoc._core.types import EPS, Floats, Indices
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.discriminants.regions.crossings import GaussianSums
from bayesdoc.discriminants.regions.partition import partition, risk_differences
from bayesdoc.error_rates.methods.integral import Integral, Tally, conditioning
from bayesdoc.error_rates.methods.intervals import add_up, normal_mass, reduced

TOLERANCE = 1e-9  # for each piece, and the error of the coarser rule at that
# An angle at which no boundary of a hand-made problem lies.
TURN = np.array([[np.cos(1.0), np.sin(1.0)], [-np.sin(1.0), np.cos(1.0)]])


def by_lines(task: Integral) -> Tally | None:
    """Tally a rule that depends on two coordinates, or return None."""
    rule, pair = task.rule, reduced(task)
    if pair is None or not isinstance(rule, BayesClassifier) or pair[0].means.shape[1] != 2:
        return None
    own, truth = (sums.mapped(TURN) for sums in pair)
    if len(own.owners) > MOST_SLICED_GAUSSIANS:
        return None
    edges = landmarks(own, truth, rule.priors, rule.loss)
    lower, upper = edges[:-1], edges[1:]
    nodes, weights = _rules()
    table, slack = np.zeros(task.shape), np.full(task.shape, 1e-11)
    pieces = 0
    while len(lower):
        if (pieces := pieces + len(lower)) > MOST_SLICED_PIECES:
            return None
        u = (lower[:, None] + (upper - lower)[:, None] * nodes).ravel()
        blocks = row_blocks(len(u), len(own.owners) ** 2, least=256)
        values = np.concatenate([_across(task, rule, own, truth, u[block]) for block in blocks])
        values = values.reshape(len(lower), len(nodes), *task.shape)
        fine, coarse = np.einsum("rn,p,pnka->rpka", weights, upper - lower, values)
        errors = abs(fine - coarse)
        done = errors.max(axis=(1, 2)) <= TOLERANCE
        table += fine[done].sum(axis=0)
        slack += 3 * errors[done].sum(axis=0)
        lower, upper = lower[~done], upper[~done]
        middle = lower / 2 + upper / 2
        lower, upper = np.append(lower, middle), np.append(middle, upper)
    # Two rules can agree by luck on a piece with a kink, so allow for a few such pieces. Each
    # row must also sum to 1, which is a check on the whole.
    slack += np.minimum(table, 5 * TOLERANCE) + abs(table.sum(axis=1, keepdims=True) - 1)
    blur = 4 * EPS * conditioning(rule, task.truth)
    drift = np.full(task.shape, blur / max(_least_difference(own), blur))
    return Tally(table, slack + blur, drift, "lines")


def _least_difference(own: GaussianSums) -> float:
    """Say how unlike the two most alike terms are. The less, the more rounding moves a boundary."""
    covs = own.roots @ own.roots.mT
    sizes = np.trace(covs, axis1=1, axis2=2)
    sizes = np.minimum(sizes, sizes[:, None])
    gaps = abs(own.means - own.means[:, None]).max(axis=2) / np.sqrt(sizes)
    gaps += abs(covs - covs[:, None]).max(axis=(2, 3)) / sizes
    return float(gaps.min(where=(gaps > 0) & (own.owners != own.owners[:, None]), initial=1.0))


def _across(
    task: Integral, rule: BayesClassifier, own: GaussianSums, truth: GaussianSums, u: Floats
) -> Floats:
    """Return the integrand, of shape (lines, K, A)."""
    bells = truth.on_lines(u)
    sd = np.sqrt(bells.variances)
    density = np.exp(bells.heights) * sd / np.sqrt(2 * np.pi)
    # A line matters only near the classes that it passes through.
    reach = (u[:, None] - truth.means[:, 1]) ** 2 / truth.across[0]
    near = reach <= np.maximum(REACH**2, reach.min(axis=1, keepdims=True))
    start = np.where(near, bells.means - REACH * sd, np.inf).min(axis=1)
    end = np.where(near, bells.means + REACH * sd, -np.inf).max(axis=1)
    curves = own.on_lines(u, np.column_stack([start, end]))
    lines, lower, upper, actions = partition(curves, rule.priors, rule.loss)
    z = (np.array([lower, upper])[:, :, None] - bells.means[lines]) / sd[lines]
    mass = normal_mass(*z) * density[lines]
    return add_up(mass @ truth.membership.T, lines, actions, task.shape[1])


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


REACH = 7.5  # standard deviations, beyond which lies 6e-14 of a class
STEPS = np.array([-REACH, -4.5, -2.25, 0, 2.25, 4.5, REACH])


def landmarks(own: GaussianSums, truth: GaussianSums, priors: Floats, loss: Loss) -> Floats:
    """Return sorted positions across the lines, between which the integrand is smooth."""
    centres, sd = truth.means[:, 1], np.sqrt(truth.across[0])
    with np.errstate(all="ignore"):
        found = np.append(_corners(own, truth, priors, loss), _ridges(own, truth, priors, loss))
    found = np.sort(found[(abs(found[:, None] - centres) < REACH * sd).any(axis=1)])
    edges = found[np.diff(found, prepend=-np.inf) > 1e-9 * sd.min()].tolist()
    for k in sd.argsort():  # fill the gaps, so that no piece is wide beside a class within it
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
        found.append(partition(crest, priors, loss)[1][1:])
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

    def ranking(self, x: Floats) -> Indices:
        """Sort the actions at each point from best to worst."""
        logs = self.distance_terms(x)[0]
        terms = np.exp(logs - logs.max(axis=1, keepdims=True))
        best = (terms @ self.weights[0].T).argmin(axis=1)
        ahead, behind = (np.einsum("nm,nam->na", terms, w.clip(0)[best]) for w in self._signed())
        result: Indices = np.nan_to_num(np.log(ahead / behind), nan=0.0).argsort(axis=1)
        return result

    def newton_step(self, x: Floats, trios: Indices) -> Floats:
        """Aim for three actions to tie, or for two to tie where their boundary runs along t."""
        terms = self.distance_terms(x)
        f, slope, bend = self._balance(*terms, trios[:, 0], trios[:, 1])
        g, other, _ = self._balance(*terms, trios[:, 0], trios[:, 2])
        touching = trios[:, 1] == trios[:, 2]
        g, other = np.where(touching, slope[:, 0], g), np.where(touching[:, None], bend, other)
        step = (f[:, None] * other - g[:, None] * slope)[:, ::-1] * [1, -1]
        result: Floats = step / (slope[:, :1] * other[:, 1:] - slope[:, 1:] * other[:, :1])
        return result

    def _signed(self) -> tuple[Floats, Floats]:
        return self.weights, -self.weights

    def distance_terms(self, x: Floats) -> tuple[Floats, Floats]:
        offsets = x - self.own.means[:, None]
        slopes = -offsets @ self.precisions
        return self.peaks + np.einsum("mni,mni->nm", offsets, slopes) / 2, slopes

    def _balance(self, logs: Floats, slopes: Floats, a: Indices, b: Indices) -> list[Floats]:
        """Return ln(terms for a / terms for b), its gradient, and that of its slope along t."""
        sides = []
        for weights in self._signed():
            terms = logs + log(weights.clip(0))[a, b]
            top = terms.max(axis=1)
            shares = np.exp(terms - top[:, None])
            total = shares.sum(axis=1)
            shares /= total[:, None]
            slope = np.einsum("nm,mni->ni", shares, slopes)
            bend = np.einsum("nm,mni->ni", shares * slopes[:, :, 0].T, slopes - slope)
            sides.append((top + np.log(total), slope, bend - shares @ self.precisions[:, 0]))
        return [ahead - behind for ahead, behind in zip(*sides, strict=True)]
