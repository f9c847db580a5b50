r"""Two Gaussians in 500 features seem to call for a 500-fold integral. One integral is enough,
because the rule sees a point only through its **log likelihood ratio**,

$$
% definition: Log likelihood ratio
h(x) = \ln p(x \mid \omega_2) - \ln p(x \mid \omega_1)
$$

Whatever the priors and the loss, each action is taken on an interval of $h$. So all that is needed
is the chance that $h$ exceeds a threshold $\tau$, and that is an integral in the complex plane:

$$
% result: A tail as a contour integral
\begin{gathered}
P(h > \tau) = \frac{1}{2\pi i} \int_{c - i\infty}^{c + i\infty}
\frac{e^{\kappa(s) - s\tau}}{s}\, ds \\
\kappa(s) = \ln \mathbb{E}\, e^{s h}
\end{gathered}
$$

Here $i = \sqrt{-1}$, $\kappa$ is the **cumulant function** of $h$, and $c$ is any positive number
at which it is finite. A linear map takes the first class to $N(0, I)$ and the second to
$N(\delta, \operatorname{diag} \lambda)$, with some mean $\delta$ and variances $\lambda_k$, and
changes no ratio of densities. For $x$ from the first class,

$$
% result: Cumulant function of the log likelihood ratio
\kappa(s) = -\frac12 \sum_{k=1}^d \Big[ \frac{s (1 - s)\, \delta_k^2}{s + (1 - s) \lambda_k}
+ \ln \frac{s + (1 - s) \lambda_k}{\lambda_k^{1 - s}} \Big]
$$

Derivation:
    1. Whiten the first class, then rotate to the eigenvectors of the second's covariance. The
       rotation leaves $I$ alone, so both covariances are now diagonal.
    2. Under the first class, $\mathbb{E}\, e^{sh} = \int p(x \mid \omega_1)^{1-s}\,
       p(x \mid \omega_2)^s\, dx$. The features are now independent, so this is a product of $d$
       integrals. Completing the square in each gives one term of $\kappa$.
    3. The integral $\frac{1}{2\pi i} \int e^{sy} / s\; ds$ is 1 for $y > 0$ and 0 for $y < 0$:
       close the path on the side where $e^{sy}$ decays, and it encloses the pole at $s = 0$ only
       in the first case.
    4. Put $y = h - \tau$ and take the mean over $x$. The step becomes $P(h > \tau)$, and
       $e^{sy}$ becomes $e^{\kappa(s) - s\tau}$.

The integrand has no pole off the real axis, so the path may be moved. The code sends it through
the **saddle point**, where the integrand is least along the real axis and does not oscillate. A
tail of $10^{-100}$ is then a sum of terms of its own size, with no cancellation. Bending the path
into a hyperbola makes the integrand decay fast, and the trapezoid rule converges exponentially.
Comparing two step sizes gives the uncertainty.

The Bayes error needs only one such tail. Let $\tau = \ln [P(\omega_1) / P(\omega_2)]$, and let $E$
be an independent exponential variable of mean 1, which adds $-\ln (1 - s)$ to $\kappa$. Then

$$
% result: The Bayes error as one tail
P(\text{error}) = P(\omega_1)\; P(h + E > \tau \mid \omega_1)
$$

This holds because the smaller of the two joint densities is the first times
$\min(1, e^{h - \tau})$, and that factor is the chance that $E > \tau - h$.

Under any other Gaussian, $h$ is still a quadratic in normal variables, and has a $\kappa$ of the
same kind. That scores a wrong rule on the true problem.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bayesdoc._core.limits import FARTHEST_FOR_BOUNDS
from bayesdoc._core.types import EPS, Array, Floats, Indices
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.discriminants.regions.crossings import (
    GaussianCurves,
    gaussian_sums,
    mapped_root,
    same_support,
    whitening_axes,
)
from bayesdoc.discriminants.regions.partition import partition
from bayesdoc.discriminants.regions.scan import between
from bayesdoc.error_rates.methods.integral import UNDERFLOW, Integral, Tally, conditioning
from bayesdoc.error_rates.rate import Rate

STEP = 1 / 24
# The path leans 22.5° from upright: halfway to where a normal term would start to grow.
LEAN = math.tan(math.pi / 8)
NEGLIGIBLE = math.log(1e-19)
VANISHED = -750.0  # a logarithm below that of any float


class Tails(NamedTuple):
    """P(Q ≤ 0), P(Q > 0), the error of the integral, and the error that a shift of Q can cause."""

    below: float
    above: float
    slack: float
    drift: float


@dataclass(frozen=True, eq=False)
class Quadratic:
    """Q = constant + Σ (a z² + b z + c) over independent standard normal z.

    It is held as a, c and g = b²/2 - 2ac. A log likelihood ratio has g = -c exactly, where
    forming g from b would cancel.
    """

    a: Floats
    c: Floats
    g: Floats
    constant: float
    reach: float = 0.0  # the size of the squares that cancelled in forming it

    def minus(self, other: Self) -> Self:
        """Return Q less an independent quadratic."""
        a, c = np.append(self.a, -other.a), np.append(self.c, -other.c)
        return type(self)(a, c, np.append(self.g, other.g), self.constant - other.constant)

    @property
    def mean(self) -> float:
        """E Q."""
        return self.constant + float((self.a + self.c).sum())

    @property
    def spread(self) -> float:
        """The standard deviation of Q."""
        b = np.sqrt(2 * np.maximum(self.g + 2 * self.a * self.c, 0))
        return math.hypot(*b.tolist(), *(math.sqrt(2) * self.a).tolist())

    def cumulant(self, s: float) -> float:
        """Return κ(s) = ln E exp(sQ)."""
        q = 1 - 2 * s * self.a
        return s * self.constant + float(((self.c + self.g * s) * s / q - np.log(q) / 2).sum())

    def _cumulants(self, s: Array) -> Array:
        """Return κ at complex points. Real arithmetic does it in half the time."""
        slopes = -2 * self.a[:, None]
        x, y = 1 + slopes * s.real, slopes * s.imag
        squares, weights = x * x + y * y, np.array([self.c, self.g])
        c, g = weights @ (x / squares) - 1j * (weights @ (y / squares))
        logs = np.log(squares).sum(axis=0) / 4 + 0.5j * np.arctan2(y, x).sum(axis=0)
        result: Array = s * (self.constant + c + g * s) - logs
        return result

    def slopes(self, s: float) -> tuple[float, float]:
        """Return κ'(s) and κ''(s)."""
        inverse = 1 / (1 - 2 * s * self.a)
        a, terms = self.a * inverse, (self.c + self.g * (s * (2 - 2 * s * self.a))) * inverse
        bends = (self.g + 2 * self.a * self.c) * inverse * inverse
        return self.constant + float(a.sum() + terms @ inverse), 2 * float(a @ a + bends @ inverse)

    def tails(self, threshold: float, shift: float = 0.0) -> Tails:
        """Split the probability at `threshold`, which is known to within `shift`."""
        lead, spread = self.mean - threshold, self.spread
        if not spread:
            above = float(lead > 0)
            return Tails(1 - above, above, 0.0, 0.0)
        # Integrate for the smaller tail, in units of the spread.
        k = (-1 if lead > 0 else 1) / spread
        with np.errstate(all="ignore"):
            unit = Quadratic(
                self.a * k, self.c * k, self.g * k * k, (self.constant - threshold) * k
            )
            small, slack, drift = unit._upper(shift / spread)
        below, above = (1 - small, small) if k > 0 else (small, 1 - small)
        return Tails(below, above, slack, drift)

    def _upper(self, shift: float) -> tuple[float, float, float]:
        saddle, width, height = self._saddle()
        if height + math.log(saddle) < VANISHED:
            return 0.0, UNDERFLOW, 0.0
        curved = self.a != 0
        vertex = self.constant - (self.g[curved] / (2 * self.a[curved])).sum()
        lean = -math.copysign(LEAN, vertex + self.c[~curved].sum())
        # Far out, the integrand decays to one side. Nearer in, it may die first on the other.
        best = self._integrate(saddle, width, height, lean, shift)
        if not best[1] < 1e-11 * best[0]:
            best = min(
                best, self._integrate(saddle, width, height, -lean, shift), key=lambda r: r[1]
            )
        value, slack, drift = (each * math.exp(height) for each in best)
        q = 1 - 2 * saddle * self.a
        terms = saddle * (abs(self.c) + saddle * abs(self.g)) / q + 1 / q
        size = float(terms.sum()) + saddle * abs(self.constant) + 16
        return value, slack + 4 * EPS * size * value + UNDERFLOW, drift

    def _saddle(self) -> tuple[float, float, float]:
        """Minimise the convex κ(s) - ln s. Return s, the integrand's width there, and its log."""
        top = float(self.a.max())
        lower, upper = 0.0, 0.5 / top if top > 0 else math.inf
        s = min(1 - self.mean / 2, upper / 2)
        for _ in range(400):
            slope, bend = self.slopes(s)
            slope, width = slope - 1 / s, (max(bend, 0.0) + s**-2) ** -0.5
            if abs(slope) * width < 0.1 or s > 1e140:
                break
            lower, upper = (s, upper) if slope < 0 else (lower, s)
            step = min(s - slope * width**2, 1e6 * s)
            s = step if lower < step < upper else lower / 2 + upper / 2
            if not lower < s < upper:
                s = lower
                break
        return s, width, self.cumulant(s) - math.log(s)

    def _integrate(
        self, saddle: float, width: float, height: float, lean: float, shift: float
    ) -> tuple[float, float, float]:
        """Run the trapezoid rule up the hyperbola until the integrand has died away."""
        pieces, points, start = [], [], 0
        while start * STEP < 200:
            u = STEP * np.arange(start, start := max(2 * start, 112))
            sinh, cosh = np.sinh(u), np.cosh(u)
            s = saddle + width * (lean * (cosh - 1) + 1j * sinh)
            logs = self._cumulants(s) - height + np.log((cosh - 1j * lean * sinh) / s)
            dead = logs.real < NEGLIGIBLE
            end = int(dead.argmax()) if dead.any() else len(u)
            if not logs.real[:end].max(initial=0) < 20:
                break
            pieces.append(np.exp(logs[:end]))
            points.append(s[:end])
            if dead.any():
                f = np.concatenate(pieces) * (width * STEP / math.pi)
                f[0] /= 2
                value, coarse, sizes = f.real.sum(), 2 * f.real[::2].sum(), abs(f)
                drift = sizes @ np.minimum(shift * abs(np.concatenate(points)), 2)
                return (
                    float(value),
                    float(abs(value - coarse) + 8 * EPS * sizes.sum()),
                    float(drift),
                )
        return 0.0, math.inf, 0.0


# Half the sum of two squared normal variables is exponential.
_NEGATIVE_EXPONENTIAL = Quadratic(np.full(2, -0.5), np.zeros(2), np.zeros(2), 0.0)


class Pair:
    """Two Gaussians diagonalised together, as N(0, I) and N(shift, diag(ratios))."""

    def __init__(self, first: Gaussian, second: Gaussian) -> None:
        self.first, self.second, self.turn = first, second, None
        self.shift = first.whiten(second.mean - first.mean)
        self.ratios, self.condition = np.ones(len(self.shift)), 1.0
        if first.is_diagonal:
            kept = first.factors.whitener > 0
            self.shift, self.ratios = self.shift[kept], self.ratios[kept]
        if first.shares_covariance(second):
            return
        if first.is_diagonal and second.is_diagonal:
            self.ratios = second.variances[kept] / first.variances[kept]
            return
        root = mapped_root(whitening_axes(first), second)
        if not abs(root).max() < FARTHEST_FOR_BOUNDS:
            self.ratios *= np.inf
            return
        self.ratios, turn = np.linalg.eigh(root @ root.T)
        if self.ratios[0] > 1e-4 * self.ratios[-1]:
            self.condition = float(np.mean(self.ratios[-1] / self.ratios))
        else:  # squaring has cost the small eigenvalues too many digits
            turn, values, _ = np.linalg.svd(root)
            self.ratios, self.condition = values**2, float(np.mean(values[0] / values))
        self.turn, self.shift = turn.T, self.shift @ turn

    def blur(self, *problems: BayesClassifier) -> float:
        """Say how much rounding can have changed the covariances, relative to themselves."""
        return 4 * EPS * (self.condition + conditioning(*problems))

    def own(self) -> tuple[Quadratic, Quadratic]:
        """Return h under the first class, and under the second."""
        ratios, half, offset = self.ratios, self.shift**2 / 2, -float(np.log(self.ratios).sum()) / 2
        first = Quadratic((ratios - 1) / (2 * ratios), -half / ratios, half / ratios, offset)
        return first, Quadratic((ratios - 1) / 2, half, half, offset)

    def under(self, density: Density, back: Indices) -> list[tuple[float, Quadratic]] | None:
        """Return h under each weighted Gaussian term of another density, if it has such terms."""
        if density in (self.first, self.second) and (back == np.arange(len(back))).all():
            return [(1.0, self.own()[density is not self.first])]
        if not isinstance(density, Gaussian):
            if density.discrete or density.as_mixture() is None:
                return None
        elif density.is_diagonal and self.first.is_diagonal and self.turn is None:
            order, kept = back.argsort(), self.first.factors.whitener > 0
            mean = self.first.whiten(density.mean[order] - self.first.mean)[kept]
            return [(1.0, self._at(mean, self.first.whiten(density.factors.root[order])[kept]))]
        axes = whitening_axes(self.first)
        axes = axes if self.turn is None else self.turn @ axes
        if (sums := gaussian_sums([density], self.first.mean[back], axes[:, back])) is None:
            return None
        if (
            not max(abs(sums.means).max(initial=0), abs(sums.roots).max(initial=0))
            < FARTHEST_FOR_BOUNDS
        ):
            return None
        terms = zip(sums.weights.tolist(), sums.means, sums.roots, strict=True)
        return [(weight, self._at(mean, root)) for weight, mean, root in terms]

    def _at(self, mean: Floats, root: Floats) -> Quadratic:
        """Return h under N(mean, root rootᵀ) in these coordinates. A vector is a diagonal."""
        h, gap = self.own()[0], (mean - self.shift) / self.ratios
        slope = 2 * h.a * mean + self.shift / self.ratios
        if root.ndim == 1:
            a, b = h.a * root**2, slope * root
        else:
            a, b = np.zeros(root.shape[1]), slope @ root
            if h.a.any():
                a, turn = np.linalg.eigh(root.T @ (h.a[:, None] * root))
                b = b @ turn
        value = (mean @ mean - gap @ (mean - self.shift)) / 2 + h.constant
        curved = h.a.any() or (self.first.variances != self.second.variances).any()
        reach = abs(slope) @ abs(mean) + (mean @ mean + (root**2).max(initial=0)) * curved
        return Quadratic(a, 0 * a, b**2 / 2, float(value), float(reach))


def gaussian_pair(first: Density, second: Density) -> Pair | None:
    """Diagonalise two densities together, if they are Gaussians on the same directions."""
    if isinstance(first, Gaussian) and isinstance(second, Gaussian) and same_support(first, second):
        with np.errstate(all="ignore"):
            pair = Pair(first, second)
            sizes = np.concatenate([abs(pair.shift), pair.ratios, 1 / pair.ratios])
        return pair if sizes.max(initial=0) < FARTHEST_FOR_BOUNDS else None
    return None


def thresholds(priors: Floats, loss: Loss) -> tuple[Floats, Indices]:
    """With two classes possible, return the cuts in h, and the action on each interval."""
    # For unit bells at -1/2 and 1/2, the feature is its own log likelihood ratio.
    means = np.where(np.arange(len(priors)) == priors.nonzero()[0][0], -0.5, 0.5)
    _, lower, _, actions = partition(
        GaussianCurves(np.zeros((1, 1)), means, np.ones(1)), priors, loss
    )
    return lower[1:], actions


def least_error(problem: BayesClassifier) -> Rate | None:
    """Return the Bayes error of two distinct Gaussians, or None for any other problem."""
    if len(problem.classes) != 2 or not problem.priors.all():
        return None
    if (pair := gaussian_pair(*problem.class_densities)) is None:
        return None
    h, (first, second) = pair.own()[0], problem.priors.tolist()
    if not (h.a.any() or h.g.any()):
        return None
    blur = pair.blur(problem)
    _, above, slack, drift = split(h.minus(_NEGATIVE_EXPONENTIAL), math.log(first / second), blur)
    uncertainty = first * (slack + drift + blur * above) + UNDERFLOW
    return Rate(first * above, uncertainty, "contour") if slack < 1e-4 else None


def by_contour(task: Integral) -> Tally | None:
    """Tally a rule between two Gaussians, or return None."""
    rule = task.rule
    if not isinstance(rule, BayesClassifier) or len(possible := rule.priors.nonzero()[0]) > 2:
        return None
    if (pair := gaussian_pair(*(rule.class_densities[k] for k in possible[[0, -1]]))) is None:
        return None
    table, slack, drift = np.zeros((3, *task.shape))
    blur = pair.blur(rule, task.truth)
    if not pair.own()[0].spread:  # the features say nothing
        table[:, rule.decide(pair.first.mean[None]).index[0]] = 1
        drift += (pair.first.variances != pair.second.variances).any()  # if only by rounding
        return Tally(table, slack + 4 * EPS * (conditioning(rule) - 1), drift, "contour")
    cuts, actions = thresholds(rule.priors, rule.loss)
    for k, density in enumerate(task.truth.class_densities):
        with np.errstate(all="ignore"):
            terms = pair.under(density, task.columns.argsort())
            if terms is None or not all(abs(h.mean) + h.spread < np.inf for _, h in terms):
                return None
        for weight, h in terms:
            found = np.array([(0, 1, 0, 0), *(split(h, cut, blur) for cut in cuts), (1, 0, 0, 0)])
            start, end = found[:-1].T, found[1:].T
            np.add.at(table[k], actions, weight * between(start, end))
            np.add.at(slack[k], actions, weight * (start[2] + end[2]))
            np.add.at(drift[k], actions, weight * (start[3] + end[3]))
    return Tally(table, slack, drift, "contour") if slack.max() < 1e-4 else None


def split(h: Quadratic, cut: float, blur: float) -> tuple[float, float, float, float]:
    """Return `h.tails(cut)`, widened for covariances that are known to a relative `blur`."""
    d, size = len(h.a), abs(h.constant) + abs(cut) + h.reach
    below, above, slack, drift = h.tails(cut, shift := blur * (d**0.5 + size))
    if 0 < h.spread < 1e3 * shift:  # too large a move to judge by the slope
        drift = max(drift, h.tails(cut - shift).above - h.tails(cut + shift).above)
    small = min(below, above)
    depth = -2 * math.log(small) if small > 0 else 0.0
    return below, above, slack + blur * small * (d**0.5 + depth), drift
