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


class GaussianCurves:
    """Curves exp(height - (t - mean)² / 2 variance), in arrays of shape (lines, curves).

    `membership`, of shape (classes, curves), says which curves add up to each class's density.
    `window`, of shape (lines, 2), is the only stretch of each line that matters.
    """

    def __init__(
        self,
        heights: Floats,
        means: Floats,
        variances: Floats,
        membership: Floats | None = None,
        window: Floats | None = None,
    ) -> None:
        self.heights, self.means, self.variances = np.broadcast_arrays(heights, means, variances)
        self.membership, self.window, self.n_lines = membership, window, len(self.means)

    def crossings(self, weights: Floats) -> tuple[Indices, Floats]:
        """Find where the weighted sum changes sign, as (line, t) sorted by line then t."""
        weights = weights @ self._merge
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
            roots = np.sort(self._levels(0.0)[:, 0, 1], axis=1)
            lines, which = np.isfinite(roots).nonzero()
            return lines, roots[lines, which]
        lines, t = self._polish(signs, *self._isolate(signs))
        order = np.lexsort((t, lines))
        return lines[order], t[order]

    def is_negative(self, weights: Floats, lines: Indices, t: Floats) -> Mask:
        """Tell whether the sum is below zero at each point, with weights of shape (n, curves)."""
        weights = weights @ self._merge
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

    @cached_property
    def _merge(self) -> Floats:
        """A matrix from the classes' weights to the curves', which merges repeated curves."""
        columns = np.concatenate([self.heights, self.means, self.variances]).T
        first: dict[bytes, int] = {}
        copies = [first.setdefault(column.tobytes(), j) for j, column in enumerate(columns)]
        merge = np.eye(len(columns))[copies]
        return merge if self.membership is None else self.membership @ merge

    @cached_property
    def _ratios(self) -> Floats:
        """ln(curve j / curve r) = au² + bu + c in u = (t - m) / s, as [a, b, c, m, s][line, r, j].

        The origin m and unit s are the narrower curve's, so that nothing large cancels.
        """
        v_r, v_j = self.variances[:, :, None], self.variances[:, None, :]
        m_r, m_j = self.means[:, :, None], self.means[:, None, :]
        sign = np.where(v_j <= v_r, 1.0, -1.0)
        narrow, wide = np.minimum(v_j, v_r), np.maximum(v_j, v_r)
        apart = (m_j - m_r) / np.sqrt(wide)
        a, b = (v_j - v_r) / (2 * wide), np.sqrt(narrow / wide) * apart
        rise = self.heights[:, None, :] - self.heights[:, :, None]
        c = rise + sign * apart**2 / 2
        return np.array([a, b, c, np.where(sign > 0, m_j, m_r), narrow**0.5])

    def _levels(self, level: float) -> Floats:
        """Solve ln(curve j / curve r) = level, giving [line, r, j, 2], non-finite for no root."""
        a, b, c, origin, unit = self._ratios
        v_r, v_j = self.variances[:, :, None], self.variances[:, None, :]
        rise = self.heights[:, None, :] - self.heights[:, :, None] - level
        # This is b² - 4ac with the terms that cancel taken out.
        apart = self.means[:, None, :] - self.means[:, :, None]
        discriminant = apart**2 / np.maximum(v_j, v_r) - 4 * a * rise
        q = -(b + np.copysign(np.sqrt(np.where(discriminant > 0, discriminant, np.nan)), b)) / 2
        return np.stack([origin + unit * ((c - level) / q), origin + unit * (q / a)], axis=-1)

    def _relative(
        self, lines: Indices, t: Floats, boost: Floats | float = 0.0
    ) -> tuple[Floats, Floats, Floats]:
        """Return each curve's log over the tallest one's at t, its slope and half curvature."""
        logs = -((t[:, None] - self.means[lines]) ** 2) / (2 * self.variances[lines])
        logs = logs + self.heights[lines] + boost
        for _ in range(2):  # far out, rounding can misname the tallest the first time
            a, b, c, origin, unit = self._ratios[:, lines, logs.argmax(axis=1)]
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
        if (ends := self.window) is None:
            ends = self._levels(NEGLIGIBLE).reshape(self.n_lines, -1)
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
            tallest = np.exp(logs + (abs(slopes) + bends * reach) * reach)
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
        return len({terms[own > 0].tobytes() for own in self.membership}) == 1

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
        return GaussianCurves(heights, self.means[:, 0], variances, self.membership)

    def on_lines(self, u: Floats, window: Floats | None = None) -> GaussianCurves:
        """With two coordinates, give the lines on which the second is held at each `u`."""
        spreads, slopes, variances = self.across
        offsets = u[:, None] - self.means[:, 1]
        heights = np.log(self.weights) - (np.log(spreads * variances) + offsets**2 / spreads) / 2
        means = self.means[:, 0] + slopes * offsets
        return GaussianCurves(heights, means, variances, self.membership, window)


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
