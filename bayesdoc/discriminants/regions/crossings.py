"""Find every sign change of a weighted sum of Gaussian curves, on many lines at once.

Two curves cross at the roots of a quadratic. For more, intervals are halved until a bound on the
second derivative proves that each holds no root or just one, so that none is missed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bayesdoc._core.cholesky import factorise
from bayesdoc._core.limits import MOST_INTERVALS
from bayesdoc._core.types import EPS, Floats, Indices, Mask
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian

# A curve this far below another, in logarithms, is lost in rounding.
NEGLIGIBLE = 40.0
MOST_TERMS = 128  # a longer sum of Gaussians is treated as any other density

MOST_RATIOS = 1 << 18  # that are kept in a table, which makes a short sum 1.3 times as fast


def log_ratios(r: Floats, j: Floats) -> Floats:
    """Write ln(curve j / curve r) as au² + bu + c in u = (t - m) / s, and return [a, b, c, m, s].

    A curve is [height, mean, variance]. The origin m and unit s are the narrower curve's, so that
    nothing large cancels.
    """
    (h_r, m_r, v_r), (h_j, m_j, v_j) = r, j
    sign = np.where(v_j <= v_r, 1.0, -1.0)
    narrow, wide = np.minimum(v_j, v_r), np.maximum(v_j, v_r)
    apart = (m_j - m_r) / np.sqrt(wide)
    a, b = (v_j - v_r) / (2 * wide), np.sqrt(narrow / wide) * apart
    c = h_j - h_r + sign * apart**2 / 2
    return np.array([a, b, c, np.where(sign > 0, m_j, m_r), narrow**0.5])


def levels(r: Floats, j: Floats, ratios: Floats, level: float) -> Floats:
    """Solve ln(curve j / curve r) = level. Two roots lie along the first axis, finite if real."""
    (h_r, m_r, v_r), (h_j, m_j, v_j), (a, b, c, origin, unit) = r, j, ratios
    # This is b² - 4ac with the terms that cancel taken out.
    discriminant = (m_j - m_r) ** 2 / np.maximum(v_j, v_r) - 4 * a * (h_j - h_r - level)
    q = -(b + np.copysign(np.sqrt(np.where(discriminant > 0, discriminant, np.nan)), b)) / 2
    return np.array([origin + unit * ((c - level) / q), origin + unit * (q / a)])


class GaussianCurves:
    """Curves exp(height - (t - mean)² / 2 variance), in arrays of shape (lines, curves).

    `owners` gives the class of each curve, and a class's curves add up to its density.
    `window`, of shape (lines, 2), is the only stretch of each line that matters.
    """

    def __init__(
        self,
        heights: Floats,
        means: Floats,
        variances: Floats,
        owners: Indices | None = None,
        window: Floats | None = None,
    ) -> None:
        self.heights, self.means, self.variances = np.broadcast_arrays(heights, means, variances)
        self.owners, self.window, self.n_lines = owners, window, len(self.means)

    def crossings(self, weights: Floats) -> tuple[Indices, Floats]:
        """Find where the weighted sum changes sign, as (line, t) sorted by line then t."""
        weights = self.merged(weights)
        kept = np.flatnonzero(weights)
        if not ((weights > 0).any() and (weights < 0).any()):
            return np.empty(0, np.intp), np.empty(0)
        heights = self.heights[:, kept] + np.log(abs(weights[kept]))
        means, variances = self.means[:, kept], self.variances[:, kept]
        terms = GaussianCurves(heights, means, variances, window=self.window)
        with np.errstate(all="ignore"):
            return terms.roots(np.sign(weights[kept]))

    def roots(self, signs: Floats) -> tuple[Indices, Floats]:
        """Do the same for weights of 1 and -1, one for each curve."""
        if len(signs) == 2:
            roots = np.sort(self._levels(0.0)[:, :, 0, 1].T, axis=1)
            lines, which = np.isfinite(roots).nonzero()
            return lines, roots[lines, which]
        lines, t = self._polish(signs, *self._isolate(signs))
        order = np.lexsort((t, lines))
        return lines[order], t[order]

    def is_negative(self, weights: Floats, lines: Indices, t: Floats) -> Mask:
        """Tell whether the sum is below zero at each point, with weights of shape (n, K)."""
        return self.is_below(self.merged(weights), lines, t)

    def is_below(self, weights: Floats, lines: Indices, t: Floats) -> Mask:
        """Do the same, with a weight for each curve."""
        with np.errstate(all="ignore"):
            logs = self._relative(lines, t, np.log(abs(weights)))[0]
            terms = np.sign(weights) * np.exp(logs)
            negative: Mask = terms.sum(axis=1) < -8 * EPS * abs(terms).sum(axis=1)
        return negative

    def inside(self, lines: Indices, lower: Floats, upper: Floats) -> Floats:
        """Pick a point well inside each interval."""
        if self.window is not None:
            start, end = np.clip([lower, upper], *self.window[lines].T)
            return np.asarray(start * (1 / np.pi) + end * (1 - 1 / np.pi))
        step = np.sqrt(self.variances.max(axis=1))[lines] + np.ptp(self.means, axis=1)[lines]
        with np.errstate(invalid="ignore"):
            t = np.where(np.isinf(lower), upper - step - abs(upper), lower / 2 + upper / 2)
            t = np.where(np.isinf(upper), lower + step + abs(lower), t)
        # An irrational share of the way, which no tangent point between the curves will be.
        whole = self.means[lines, 0] + step * np.pi
        return np.where(np.isinf(lower) & np.isinf(upper), whole, t)

    def merged(self, weights: Floats) -> Floats:
        """Turn the classes' weights into the curves'. The first of repeated curves takes all."""
        each = weights.copy() if self.owners is None else weights[..., self.owners]
        for j, first in self._copies:
            each[..., first] += each[..., j]
            each[..., j] = 0
        return each

    def horizon(self) -> Floats:
        """Return two points on each line, beyond which its widest and outermost curve rules."""
        ends, lines = [], np.arange(self.n_lines)
        for side in (-1, 1):
            r = np.lexsort((self.heights, side * self.means, self.variances))[:, -1]
            ruler = self._terms[:, lines, r, None]
            far = side * levels(ruler, self._terms, log_ratios(ruler, self._terms), -NEGLIGIBLE)
            ends.append(side * np.where(np.isfinite(far), far, side * self.means).max(axis=(0, 2)))
        return np.column_stack(ends)

    @cached_property
    def _copies(self) -> list[tuple[int, int]]:
        """Each curve that repeats an earlier one, and that one."""
        seen: dict[bytes, int] = {}
        columns = np.concatenate([self.heights, self.means, self.variances]).T
        firsts = [seen.setdefault(column.tobytes(), j) for j, column in enumerate(columns)]
        return [(j, first) for j, first in enumerate(firsts) if first != j]

    @cached_property
    def _terms(self) -> Floats:
        return np.array([self.heights, self.means, self.variances])

    @cached_property
    def _ratios(self) -> Floats:
        """The `log_ratios` of every pair, as [a, b, c, m, s][line, r, j]."""
        return log_ratios(self._terms[..., None], self._terms[:, :, None])

    def _ratios_to(self, lines: Indices, r: Indices) -> Floats:
        if self.means.size * self.means.shape[1] <= MOST_RATIOS:
            return self._ratios[:, lines, r]
        return log_ratios(self._terms[:, lines, r, None], self._terms[:, lines])

    def _levels(self, level: float) -> Floats:
        """Return the `levels` of every pair, as [2, line, r, j]."""
        return levels(self._terms[..., None], self._terms[:, :, None], self._ratios, level)

    def _relative(
        self, lines: Indices, t: Floats, boost: Floats | float = 0.0
    ) -> tuple[Floats, Floats, Floats]:
        """Return each curve's log over the tallest one's at t, its slope and half curvature."""
        logs = -((t[:, None] - self.means[lines]) ** 2) / (2 * self.variances[lines])
        logs = logs + self.heights[lines] + boost
        for _ in range(2):  # far out, rounding can misname the tallest the first time
            a, b, c, origin, unit = self._ratios_to(lines, logs.argmax(axis=1))
            u = (t[:, None] - origin) / unit
            logs = (a * u + b) * u + c + boost
        return logs - logs.max(axis=1, keepdims=True), (2 * a * u + b) / unit, a / unit**2

    def _value(self, signs: Floats, lines: Indices, t: Floats) -> tuple[Floats, Floats]:
        """Return ln(positive terms / negative terms), which is nearly linear, and its slope."""
        logs, slopes, _ = self._relative(lines, t)
        terms, sides = np.exp(logs), np.array([signs > 0, signs < 0], dtype=float).T
        sums, changes = terms @ sides, (terms * slopes) @ sides
        return np.log(sums[:, 0] / sums[:, 1]), (changes / sums) @ [1.0, -1.0]

    def _isolate(self, signs: Floats) -> tuple[Indices, Floats, Floats, Mask]:
        """Return intervals that hold one sign change each, and whether the sum rises there."""
        if (ends := self.window) is None and self.means.shape[1] > MOST_TERMS:
            ends = self.horizon()
        if ends is None:
            ends = self._levels(NEGLIGIBLE).swapaxes(0, 1).reshape(self.n_lines, -1)
            ends = np.sort(np.where(np.isfinite(ends), ends, self.means[:, :1]), axis=1)
            # Past the outermost of these, one curve rules. A few between them save halvings.
            step = max(1, ends.shape[1] // 32)
            ends = np.sort(np.hstack([ends[:, ::step], ends[:, -1:], self.means]), axis=1)
        lines = np.arange(self.n_lines).repeat(ends.shape[1] - 1)
        lower, upper = ends[:, :-1].ravel(), ends[:, 1:].ravel()
        lines, lower, upper = lines[lower < upper], lower[lower < upper], upper[lower < upper]
        settled = [(lines[:0], lower[:0], upper[:0])]
        while len(lines):
            if len(lines) > MOST_INTERVALS + 200 * self.n_lines:
                raise ValueError(
                    "Two actions' risks are too nearly equal everywhere to find where they "
                    "cross. Merge the classes whose densities are almost identical."
                )
            middle = lower / 2 + upper / 2
            radius = (upper - lower)[:, None] / 2
            logs, slopes, bends = self._relative(lines, middle)
            slopes, bends = slopes * radius, bends * radius**2
            terms = np.exp(logs)
            value, change = abs(terms @ signs), abs((terms * slopes) @ signs)
            # On the interval scaled to [-1, 1], bound each term and then its second derivative.
            reach = np.where(abs(slopes) < -2 * bends, abs(slopes) / (-2 * bends), 1.0)
            # On a wide interval these two parts nearly cancel, so allow for their rounding.
            tallest = np.exp(logs * (1 - 1e-9) + (abs(slopes) + bends * reach) * reach)
            bound = (tallest * ((abs(slopes) + 2 * abs(bends)) ** 2 + 2 * abs(bends))).sum(axis=1)
            rivals = np.minimum(tallest[:, signs > 0].sum(1), tallest[:, signs < 0].sum(1))
            empty = (value > 1.001 * (change + bound / 2)) | (rivals < 0.5)
            simple = (change > bound) | (bound < EPS) | (middle <= lower) | (middle >= upper)
            keep, split = simple & ~empty, ~simple & ~empty
            settled.append((lines[keep], lower[keep], upper[keep]))
            lines = np.tile(lines[split], 2)
            lower = np.concatenate([lower[split], middle[split]])
            upper = np.concatenate([middle[split], upper[split]])
        lines, lower, upper = map(np.concatenate, zip(*settled, strict=True))
        before, after = (self._value(signs, lines, t)[0] > 0 for t in (lower, upper))
        crossed = before != after
        return lines[crossed], lower[crossed], upper[crossed], after[crossed]

    def _polish(
        self, signs: Floats, lines: Indices, lower: Floats, upper: Floats, rising: Mask
    ) -> tuple[Indices, Floats]:
        """Run Newton's method, halving the interval whenever a step would leave it."""
        t = lower / 2 + upper / 2
        tolerance = EPS * np.sqrt(self.variances.min(axis=1))[lines]
        for _ in range(200):
            value, slope = self._value(signs, lines, t)
            past = (value > 0) == rising
            lower, upper = np.where(past, lower, t), np.where(past, t, upper)
            step = t - value / slope
            step = np.where((step >= lower) & (step <= upper), step, lower / 2 + upper / 2)
            done = (abs(step - t) <= tolerance + 2 * EPS * abs(t)) | (abs(value) <= 8 * EPS)
            t = np.where(abs(value) <= 8 * EPS, t, step)
            if done.all():
                break
        return lines, t


@dataclass(frozen=True, eq=False)
class GaussianSums:
    """Term i is weights[i] N(means[i], roots[i] roots[i]ᵀ), and belongs to class owners[i]."""

    owners: Indices
    weights: Floats
    means: Floats
    roots: Floats

    @cached_property
    def membership(self) -> Floats:
        """A matrix of shape (classes, terms), with a 1 for each term's class."""
        return np.eye(self.owners.max() + 1)[:, self.owners]

    @property
    def alike(self) -> bool:
        """Whether every class has the same terms."""
        terms = np.column_stack([self.weights, self.means, self.roots.reshape(len(self.roots), -1)])
        return len({own.tobytes() for own in np.split(terms, self.firsts[1:])}) == 1

    @cached_property
    def firsts(self) -> Indices:
        """Where each class's terms start."""
        return self.owners.searchsorted(np.arange(self.owners[-1] + 1))

    def mapped(self, matrix: Floats) -> Self:
        """Return the densities of matrix @ x."""
        return replace(self, means=self.means @ matrix.T, roots=matrix @ self.roots)

    @cached_property
    def across(self) -> tuple[Floats, Floats, Floats]:
        """In a plane (t, u), return each term's Var u, the slope of E[t | u], and Var[t | u]."""
        along, across = self.roots[:, 0], self.roots[:, 1]
        variances = (across**2).sum(axis=1)
        slopes = (along * across).sum(axis=1) / variances
        return variances, slopes, ((along - slopes[:, None] * across) ** 2).sum(axis=1)

    def on_line(self, boosts: Floats) -> GaussianCurves:
        """With one coordinate, give a line for each row of `boosts`, which raise the terms."""
        variances = (self.roots[:, 0] ** 2).sum(axis=1)
        heights = np.log(self.weights) - 0.5 * np.log(variances) + boosts
        return GaussianCurves(heights, self.means[:, 0], variances, self.owners)

    def on_lines(self, u: Floats, window: Floats | None = None) -> GaussianCurves:
        """With two coordinates, give the lines on which the second is held at each `u`."""
        spreads, slopes, variances = self.across
        offsets = u[:, None] - self.means[:, 1]
        heights = np.log(self.weights) - (np.log(spreads * variances) + offsets**2 / spreads) / 2
        means = self.means[:, 0] + slopes * offsets
        return GaussianCurves(heights, means, variances, self.owners, window)


def gaussian_sums(
    densities: Sequence[Density], origin: Floats, axes: Floats
) -> GaussianSums | None:
    """Describe y = axes @ (x - origin), or return None unless all are sums of a few Gaussians."""
    terms: list[tuple[int, float, Floats, Floats]] = []
    for k, density in enumerate(densities):
        if isinstance(density, Gaussian):
            terms.append((k, 1.0, density.mean, mapped_root(axes, density)))
            continue
        parts = density.as_mixture()
        if parts is None or len(terms) + len(parts.weights) > MOST_TERMS:
            return None
        if (factors := factorise(parts.covs)) is None:
            return None
        for weight, mean, each in zip(parts.weights, parts.means, factors, strict=True):
            terms += [(k, weight, mean, axes @ each.root)] * bool(weight > 0)
    owners, weights, means, roots = zip(*terms, strict=True)
    width = max(root.shape[1] for root in roots)
    padded = np.zeros((len(roots), len(axes), width))
    for row, root in zip(padded, roots, strict=True):
        row[:, : root.shape[1]] = root
    centres = (np.array(means) - origin) @ axes.T
    return GaussianSums(np.array(owners), np.array(weights), centres, padded)


def mapped_root(axes: Floats, gaussian: Gaussian) -> Floats:
    """Return a square root of the covariance of axes @ x."""
    root = gaussian.factors.root
    return axes * root if gaussian.is_diagonal else axes @ root
