"""Find where weighted sums of any densities on one feature change sign.

The line is cut into cells so small that each density's integral over a cell, from five of its
values, agrees with its distribution function. No spike or step can then hide between the values.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.limits import MOST_SCAN_CELLS
from bayesdoc._core.types import EPS, Floats, Indices, Mask
from bayesdoc.decision.bayes_rule import log_sum_exp
from bayesdoc.decision.calibration import NO_EVIDENCE, Calibration, calibrated_scores
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian

UNSEEN = 1e-15  # the most probability that lies beyond either end of the scan
FADED = 1e-10  # a balance that is this small before it ties has only been lost in rounding
# In standard deviations. A Gaussian's logarithm stays accurate far beyond its probability.
FAR = np.geomspace(4, 1e6, 120)
FEW_CLASSES = 10  # past which a scan that compares the classes in turn takes seconds

BOOLE = np.array([7, 32, 12, 32, 7]) / 90


def has_tails(density: Density) -> bool:
    """Tell whether a density is continuous in one feature, with a distribution function."""
    plain = density.n_features <= 1 and not density.discrete and density.vocabulary is None
    if isinstance(density, Gaussian) and not density.rank:  # its feature was dropped as constant
        return False
    return plain and density.tails(np.zeros(1)) is not None


def tails(densities: Sequence[Density], x: Floats) -> Floats:
    """Return P(X ≤ x) and P(X > x), of shape (2, K, n). `x` may hold infinities."""
    finite = np.isfinite(x)
    result = np.array([x > 0, x < 0], dtype=float)[:, None].repeat(len(densities), axis=1)
    if finite.any():
        with np.errstate(all="ignore"):
            found = np.array([density.tails(x[finite]) for density in densities])
        if not ((found >= -1e-9) & (found <= 1 + 1e-9)).all():
            raise ValueError("A density's cdf gave NaN, or a value outside 0 to 1: check it.")
        result[:, :, finite] = found.swapaxes(0, 1)
    return result


def tail_area(a: Floats, b: Floats) -> Floats:
    r"""The probability of an interval is the difference of the tails at its two ends.

    $$
    % result: Error rates from tail areas
    \begin{aligned}
    &P(a < x \le b \mid \omega_j) \\
    &\quad = F_j(b) - F_j(a) \\
    &\quad = S_j(a) - S_j(b)
    \end{aligned}
    $$

    Here $F_j(t) = P(x \le t \mid \omega_j)$ is the distribution function, and $S_j = 1 - F_j$.

    Derivation:
        1. The event $x \le b$ is made of $x \le a$ and $a < x \le b$. That gives the first form.
        2. The event $x > a$ is made of $x > b$ and $a < x \le b$. That gives the second.
        3. A difference of two numbers near 1 loses every area below $10^{-16}$. So take the form
           whose terms are the smaller.

    Args:
        a: $F_j(a)$ and $S_j(a)$, along the first axis.
        b: $F_j(b)$ and $S_j(b)$.
    """
    from_left = b[0] - a[0]  # step 1
    from_right = a[1] - b[1]  # step 2
    # step 3
    area: Floats = np.where(b[0] < a[1], from_left, from_right)
    return area.clip(0)


@dataclass(frozen=True, eq=False)
class Scan:
    """Class densities on one feature. Each row of `boosts` adds to their logs, and is a line.

    With a calibration, the calibrated scores stand in for the logs.
    """

    densities: Sequence[Density]
    x: Floats  # the points of the scan
    boosts: Floats
    calibration: Calibration | None
    # What is found on first use. A copy with other boosts shares it.
    _found: dict[str, Floats] = field(default_factory=dict)

    @property
    def logs(self) -> Floats:
        """Each class's score at each point."""
        if "logs" not in self._found:
            self._found["logs"] = self.scores(self.x)
        return self._found["logs"]

    @property
    def below(self) -> Floats:
        """The classes' mean probability below each point."""
        if "below" not in self._found:
            self._found["below"] = np.maximum.accumulate(tails(self.densities, self.x)[0].mean(0))
        return self._found["below"]

    @property
    def n_lines(self) -> int:
        """The number of lines."""
        return len(self.boosts)

    def crossings(self, weights: Floats) -> tuple[Indices, Floats]:
        """Find where the weighted sum changes sign, as (line, t) sorted by line then t."""
        turns = self._turning_points(weights)
        x, order = np.unique(np.append(self.x, turns), return_index=True)
        logs = np.concatenate([self.logs, self.scores(turns)], axis=1)[:, order]
        signs = np.array([_signs(weights, logs + each[:, None]) for each in self.boosts])
        lines, cells = (signs[:, 1:] != signs[:, :-1]).nonzero()
        lower, upper = x[cells], x[cells + 1]
        while (((middle := midway(lower, upper)) > lower) & (middle < upper)).any():
            same = self.is_negative(weights, lines, middle) == signs[lines, cells]
            lower, upper = np.where(same, middle, lower), np.where(same, upper, middle)
        return lines, upper

    def is_negative(self, weights: Floats, lines: Indices, t: Floats) -> Mask:
        """Tell whether the sum is below zero at each point, with weights of shape (n, K)."""
        return _balance(weights, self.scores(t) + self.boosts[lines].T) < 0

    def inside(self, lines: Indices, lower: Floats, upper: Floats) -> Floats:
        """Pick a point inside each interval, among its probability if it has some."""
        start, end = (np.interp(t, self.x, self.below) for t in (lower, upper))
        typical = np.interp(start + (end - start) / np.pi, self.below, self.x)
        middle = np.maximum(lower, self.x[0]) / 2 + np.minimum(upper, self.x[-1]) / 2
        usable = (end - start > 1e-12) & (lower < typical) & (typical < upper)
        return np.where(usable, typical, middle)

    def scores(self, t: Floats) -> Floats:
        """Return what the rule takes for each class's log density, up to a term that all share."""
        logs = self._log_densities(t)
        if self.calibration is None:
            return logs
        with np.errstate(invalid="ignore"):
            scores = np.where(logs == -np.inf, logs, calibrated_scores(logs, self.calibration))
        # Equal likelihoods get the priors. That makes a region only if they are equal beside t too.
        if len(tied := np.flatnonzero(_level(logs))):
            step = 1e-6 * np.median(np.diff(self.x)) + 1e-12 * abs(t[tied])
            beside = _level(self._log_densities(t[tied] + [-step, step])).any(axis=0)
            scores[:, tied[beside]] = 0
        return scores

    def _log_densities(self, t: Floats) -> Floats:
        if "gaussians" not in self._found:
            self._found["gaussians"] = many_gaussians(self.densities)
        if not self._found["gaussians"].size:
            return _logs(self.densities, t)
        means, sd = self._found["gaussians"].reshape(2, -1, *[1] * t.ndim)
        with np.errstate(over="ignore"):
            return np.asarray(-np.log(sd * np.sqrt(2 * np.pi)) - ((t - means) / sd) ** 2 / 2)

    def _turning_points(self, weights: Floats) -> Floats:
        """Close in on each peak and trough of the balance, where two crossings may lie close."""
        values = _balance(weights, self.logs).clip(-1e300, 1e300)
        steps = np.diff(values)
        noise = 1e-11 * (1 + abs(values[1:-1]))
        real = np.maximum(abs(steps[:-1]), abs(steps[1:])) > noise
        at = np.flatnonzero((np.sign(steps[:-1]) * np.sign(steps[1:]) <= 0) & real)
        lower, upper, way = self.x[at], self.x[at + 2], np.sign(steps[at] - steps[at + 1])
        for _ in range(12 * bool(len(at))):
            points = lower[:, None] + (upper - lower)[:, None] * np.linspace(0, 1, 9)
            found = _balance(weights, self.scores(points.ravel())).reshape(-1, 9)
            best = (found * way[:, None]).argmax(axis=1).clip(1, 7)
            lower, upper = (points[np.arange(len(at)), best + step] for step in (-1, 1))
        return lower / 2 + upper / 2


def scan(
    densities: Sequence[Density],
    others: Sequence[Density] = (),
    calibration: Calibration | None = None,
) -> Scan:
    """Evaluate densities at points that also show every turn of the `others`."""
    own = set(map(id, densities))
    x = _points([*densities, *(each for each in others if id(each) not in own)])
    gaussians = [density for density in densities if isinstance(density, Gaussian)]
    if calibration is not None and len(gaussians) == len(densities):
        x = np.unique(np.append(x, _far_points(gaussians)))
    return Scan(densities, x, np.zeros((1, len(densities))), calibration)


def many_gaussians(densities: Sequence[Density]) -> Floats:
    """Return the means and standard deviations of many Gaussians, or else an empty array.

    Their scan then needs no search, and no call for each class. For 1,000 that saves seconds.
    """
    gaussians = [density for density in densities if isinstance(density, Gaussian)]
    if not FEW_CLASSES < len(gaussians) == len(densities):
        return np.empty((2, 0))
    return np.array([(p.mean[0], p.variances[0] ** 0.5) for p in gaussians]).T


def _points(densities: Sequence[Density]) -> Floats:
    """Return sorted points, close enough together to show every turn of every density."""
    means, sd = many_gaussians(densities)[:, :, None]
    if len(means):
        step = 2.0 ** np.floor(np.log2(sd / 4))  # a power of 2, so that neighbours share points
        return np.unique((np.round(means / step) + np.arange(-66, 67)) * step)
    reach = 2.0 ** np.concatenate([np.arange(0, 64, 4), np.arange(64, 1000, 32)])
    edges = [0.0]
    for side, sign in enumerate((-1, 1)):
        for end in sign * reach:
            edges.append(end)
            if tails(densities, np.array([end]))[side].max() <= UNSEEN:
                break
    x = np.sort(edges)
    lower, upper, ends = x[:-1], x[1:], tails(densities, x)
    before, after, found = ends[:, :, :-1], ends[:, :, 1:], []
    while len(lower):
        if len(lower) > MOST_SCAN_CELLS:
            raise ValueError("A density disagrees with its own cdf, or is too rough to scan.")
        points = lower[:, None] + (upper - lower)[:, None] * np.linspace(0, 1, 5)
        masses, middle = tail_area(before, after), midway(lower, upper)
        with np.errstate(all="ignore"):
            # Beside a pole the density can overflow, though its product with the width is small.
            sums = np.exp(_logs(densities, points) + np.log(upper - lower)[:, None]) @ BOOLE
            smooth = (abs(sums - masses) <= 1e-7 * masses + UNSEEN) & (masses < 1 / 32)
        split = ~(smooth | (masses <= UNSEEN)).all(axis=0) & (middle > lower) & (middle < upper)
        found.append(points[~split].ravel())
        halfway = tails(densities, middle[split])
        lower, upper = (
            np.append(lower[split], middle[split]),
            np.append(middle[split], upper[split]),
        )
        before = np.concatenate([before[:, :, split], halfway], axis=2)
        after = np.concatenate([halfway, after[:, :, split]], axis=2)
    return np.unique(np.concatenate(found))


def _far_points(gaussians: Sequence[Gaussian]) -> Floats:
    """Step out from each mean until another is nearer. The widest class steps all the way."""
    means, variances = np.array([(p.mean[0], p.variances[0]) for p in gaussians]).T
    points = means[:, None] + np.sqrt(variances)[:, None] * np.append(-FAR, FAR)
    centres = np.unique(means)
    nearest = centres[(centres[:-1] / 2 + centres[1:] / 2).searchsorted(points)]
    kept = nearest == means[:, None]
    kept[variances.argmax()] = True
    far: Floats = points[kept]
    return far


def _logs(densities: Sequence[Density], x: Floats) -> Floats:
    logs = np.array([density.checked_log_density(x.reshape(-1, 1)) for density in densities])
    result: Floats = np.minimum(logs, 1e300).reshape(len(densities), *x.shape)
    return result


def _level(logs: Floats) -> Mask:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.ptp(logs, axis=0) < NO_EVIDENCE)


def _signs(weights: Floats, logs: Floats) -> Mask:
    """Tell where the sum is below zero. One that fades to 0 in a tail keeps its sign to the end."""
    balance = _balance(weights, logs)
    signs, rounding = balance < 0, 32 * EPS * (1 + abs(logs[weights != 0].max(0, initial=-1e300)))
    if len(clear := np.flatnonzero(abs(balance) > rounding)):
        for last, beyond in (clear[0], slice(clear[0])), (clear[-1], slice(clear[-1], None)):
            if abs(balance[last]) < FADED:
                signs[beyond] = signs[last]
    return signs


def _balance(weights: Floats, logs: Floats) -> Floats:
    """Return ln(positive terms / negative terms), raised by its rounding so that ties are ≥ 0."""
    columns = np.atleast_2d(weights).T
    ahead, behind = (log_sum_exp(logs + log(np.maximum(w, 0))) for w in (columns, -columns))
    with np.errstate(invalid="ignore"):
        return np.where(behind == -np.inf, np.inf, ahead - behind + 4 * EPS * (1 + abs(behind)))


def midway(lower: Floats, upper: Floats) -> Floats:
    """Halve the count of floats between two of one sign, so that any scale is soon reached."""
    a, b = abs(lower).view(np.int64), abs(upper).view(np.int64)
    middle: Floats = np.copysign((a + (b - a) // 2).view(np.float64), lower + upper)
    return middle
