r"""Two Gaussians in 500 features seem to call for a 500-fold integral. One integral is enough,
because the rule sees a point only through its **log likelihood ratio**,

$$
% definition: Log likelihood ratio
h(x) = \ln p(x \mid \omega_2) - \ln p(x \mid \omega_1)
$$

Whatever the priors and the loss, each action is taken on an interval of $h$. So all that is needed
is the chance that $h$ exceeds a threshold $\tau$. Under any Gaussian, $h$ is a quadratic in normal
variables, so the same method also scores a wrong rule on the true problem.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import numpy as np

from bayesdoc._core.limits import FARTHEST_FOR_BOUNDS
from bayesdoc._core.types import EPS, Array, Floats, Indices
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.discriminants.regions.crossings import gaussian_sums, mapped_root
from bayesdoc.discriminants.regions.thresholds import thresholds
from bayesdoc.error_rates.methods.integral import (
    UNDERFLOW,
    Integral,
    Tally,
    conditioning,
    confusion_table,
    magnification,
    same_support,
    whitening_axes,
)
from bayesdoc.error_rates.methods.intervals import between_cuts
from bayesdoc.error_rates.rate import Rate

STEP = 1 / 24
# The path leans 22.5° from upright: halfway to where a normal term would start to grow.
LEAN = math.tan(math.pi / 8)
PATH_LENGTHS = [112 * 2**k for k in range(7)]  # in steps, tried in turn
NEGLIGIBLE = math.log(1e-19)
VANISHED = -750.0  # a logarithm below that of any float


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
        a, c = np.concatenate([self.a, -other.a]), np.concatenate([self.c, -other.c])
        return type(self)(a, c, np.concatenate([self.g, other.g]), self.constant - other.constant)

    @cached_property
    def mean(self) -> float:
        """E Q."""
        return self.constant + float((self.a + self.c).sum())

    @cached_property
    def spread(self) -> float:
        """The standard deviation of Q."""
        b = np.sqrt(2 * np.maximum(self.g + 2 * self.a * self.c, 0))
        return math.hypot(*b.tolist(), *(math.sqrt(2) * self.a).tolist())

    def slopes(self, s: float) -> tuple[float, float]:
        """Return κ'(s) and κ''(s)."""
        inverse = 1 / (1 - 2 * s * self.a)
        a, terms = self.a * inverse, (self.c + self.g * (s * (2 - 2 * s * self.a))) * inverse
        bends = (self.g + 2 * self.a * self.c) * inverse * inverse
        return self.constant + float(a.sum() + terms @ inverse), 2 * float(a @ a + bends @ inverse)


# Half the sum of two squared normal variables is exponential.
_NEGATIVE_EXPONENTIAL = Quadratic(np.full(2, -0.5), np.zeros(2), np.zeros(2), 0.0)


def diagonalise_together(shift: Floats, root: Floats) -> tuple[Floats, Floats, Floats, float]:
    r"""Take two Gaussians to $N(0, I)$ and $N(\delta, \operatorname{diag} \lambda)$.

    Derivation:
        1. Whiten the first class. The second then has some mean $m$ and covariance $B B^\top$.
           An invertible map changes no ratio of densities.
        2. Rotate to the eigenvectors $U$ of $B B^\top$. A rotation leaves $I$ alone, so both
           covariances are now diagonal, and $\lambda$ holds the eigenvalues.
        3. The rotation takes the mean to $\delta = U^\top m$.

    Args:
        shift: $m$, of shape (d,).
        root: $B$, of shape (d, d).

    Returns:
        $\delta$, $\lambda$, $U^\top$, and the factor by which rounding is magnified in $\lambda$.
    """
    ratios, U = np.linalg.eigh(root @ root.T)  # step 2
    condition = (ratios[-1] / ratios).sum() / len(ratios)
    # Squaring can cost small eigenvalues their digits. The SVD keeps them, in 1.8 times the time.
    if not ratios[0] > 1e-4 * ratios[-1]:
        U, values, _ = np.linalg.svd(root)
        ratios, condition = values**2, np.mean(values[0] / values)
    # step 3
    return shift @ U, ratios, U.T, float(condition)


def log_ratio_terms(delta: Floats, ratios: Floats) -> tuple[Quadratic, Quadratic]:
    r"""Write $h$ as a constant plus $\sum_k (a_k z_k^2 + b_k z_k + c_k)$, for standard normal $z$.

    Derivation:
        1. The features are now independent. Each adds
           $x^2 / 2 - (x - \delta)^2 / 2\lambda - \frac12 \ln \lambda$ to $h$, and the last terms
           make up the constant.
        2. Under the first class, $x = z$. So $a = (\lambda - 1) / 2\lambda$,
           $b = \delta / \lambda$ and $c = -\delta^2 / 2\lambda$.
        3. Under the second, $x = \delta + \sqrt\lambda\, z$. So $a = (\lambda - 1) / 2$,
           $b = \delta \sqrt\lambda$ and $c = \delta^2 / 2$.
        4. The next derivation needs $b$ only in $g = b^2/2 - 2ac$. That is $-c$ under the first
           class, and $c$ under the second.
    """
    # step 1
    constant, half = -float(np.log(ratios).sum()) / 2, delta**2 / 2
    # step 2
    a, c = (ratios - 1) / (2 * ratios), -half / ratios
    first = Quadratic(a, c, g=-c, constant=constant)
    a, c = (ratios - 1) / 2, half  # step 3
    return first, Quadratic(a, c, g=c, constant=constant)


def cumulant(h: Quadratic, s: Array | float) -> Array:
    r"""The **cumulant function** $\kappa(s) = \ln \mathbb{E}\, e^{sh}$ has a closed form.

    Here $s$ may be complex. For $x$ from the first class,

    $$
    % result: Cumulant function of the log likelihood ratio
    \begin{aligned}
    \kappa(s) = {} &-\frac12 \sum_{k=1}^d \frac{s (1 - s)\, \delta_k^2}{s + (1 - s) \lambda_k} \\
    &- \frac12 \sum_{k=1}^d \ln \frac{s + (1 - s) \lambda_k}{\lambda_k^{1 - s}}
    \end{aligned}
    $$

    Derivation:
        1. The terms of $h$ are independent, so the mean is a product of $d$ integrals. In each,
           the normal density times $e^{s a z^2}$ is $e^{-q z^2 / 2} / \sqrt{2\pi}$, where
           $q = 1 - 2sa$.
        2. Completing the square in $z$ leaves the exponent $sc + s^2 b^2 / 2q = s (c + gs) / q$.
        3. The square itself integrates to $1 / \sqrt{q}$.
        4. Take logarithms and add. With the first class's $a$, $c$ and $g$, that is the formula.
    """
    # Step 1, with q = x - iy. Real arithmetic is the faster.
    x, y = 1 - np.multiply.outer(2 * h.a, np.real(s)), np.multiply.outer(2 * h.a, np.imag(s))
    squares, terms = x * x + y * y, np.array([h.c, h.g])
    # step 2: the sums of c/q and g/q
    c, g = terms @ (x / squares) + 1j * (terms @ (y / squares))
    # step 3
    log_q = np.add.reduce(np.log(squares)) / 2 - 1j * np.add.reduce(np.arctan2(y, x))
    # step 4
    return np.asarray(s * (h.constant + c + g * s) - log_q / 2)


@cache
def _hyperbola(n: int, lean: float) -> tuple[Array, Array]:
    """Return n points of a path of width 1 from 0, and its derivative over i."""
    u = STEP * np.arange(n)
    sinh, cosh = np.sinh(u), np.cosh(u)
    return lean * (cosh - 1) + 1j * sinh, cosh - 1j * lean * sinh


def contour_integral(
    h: Quadratic, c: float, width: float, height: float, lean: float, shift: float
) -> Floats:
    r"""The chance that $h$ exceeds a threshold is an integral in the complex plane.

    $$
    % result: A tail as a contour integral
    \begin{gathered}
    P(h > \tau) = \frac{1}{2\pi i} \int_{c - i\infty}^{c + i\infty}
    \frac{e^{\kappa(s) - s\tau}}{s}\, ds \\
    \kappa(s) = \ln \mathbb{E}\, e^{s h}
    \end{gathered}
    $$

    Here $i = \sqrt{-1}$, and $c$ is any positive number at which $\kappa$ is finite.

    Derivation:
        1. The integral $\frac{1}{2\pi i} \int e^{sy} / s\; ds$ is 1 for $y > 0$ and 0 for $y < 0$.
           To see this, close the path on the side where $e^{sy}$ decays. It encloses the pole at
           $s = 0$ only in the first case.
        2. Put $y = h - \tau$ and take the mean over $x$. The step becomes $P(h > \tau)$, and
           $e^{sy}$ becomes $e^{\kappa(s) - s\tau}$.
        3. The integrand has no pole off the real axis, so the path may be moved. Send it through
           the **saddle point**, where the integrand is least along the real axis and does not
           oscillate. A tail of $10^{-100}$ is then a sum of terms of its own size. Bend the path
           into a hyperbola, so that the integrand decays fast.
        4. The lower half of the path mirrors the upper, so take twice the real part of one. The
           trapezoid rule converges exponentially, and doubling its step gives the uncertainty.

    Args:
        h: $h - \tau$.
        c: The saddle point.
        width: The integrand's width there.
        height: The integrand's logarithm there.
        lean: The side to which the path bends, and how far.
        shift: How far rounding may have moved $\tau$.

    Returns:
        The chance, the error of the sum, and the error from `shift`, in units of the height.
    """
    for n in PATH_LENGTHS:
        path, ds = _hyperbola(n, lean)
        s = c + width * path  # step 3
        logs = cumulant(h, s) - height + np.log(ds / s)  # step 2
        if end := ((logs.real >= NEGLIGIBLE) & (logs.real < 20)).argmin():
            break
    # on this path the integrand grows, or never dies away
    if not logs.real[end] < NEGLIGIBLE:
        return np.array([0.0, math.inf, 0.0])
    # step 4
    f = np.exp(logs[:end]) * (width * STEP / math.pi)
    f[0] /= 2
    fine, coarse = f.real.sum(), 2 * f.real[::2].sum()
    drift = abs(f) @ np.minimum(shift * abs(s[:end]), 2)
    return np.array([fine, abs(fine - coarse) + 8 * EPS * abs(f).sum(), drift])


def error_as_one_tail(h: Quadratic, priors: Floats, rounding: float) -> Floats:
    r"""The Bayes error of two Gaussians needs one integral, where the confusion table needs two.

    Let $\tau = \ln [P(\omega_1) / P(\omega_2)]$, and let $E$ be an independent exponential variable
    of mean 1. Then

    $$
    % result: The Bayes error as one tail
    \begin{aligned}
    &P(\text{error}) \\
    &\quad = P(\omega_1)\; P(h + E > \tau \mid \omega_1)
    \end{aligned}
    $$

    Derivation:
        1. The best rule loses the smaller of the two joint densities. That is the first of them
           times $\min(1, e^{h - \tau})$.
        2. This factor is the chance that $E > \tau - h$. Since $E$ is half the sum of two squared
           normal variables, $h + E$ is again a quadratic.
        3. Integrate over $x$, which leaves $P(\omega_1)$ times a tail under the first class.

    Returns:
        The error, and the two parts of its uncertainty.
    """
    tau = math.log(priors[0] / priors[1])  # step 1
    total = h.minus(_NEGATIVE_EXPONENTIAL)  # step 2
    # step 3
    return np.asarray(priors[0] * tails_at(total, tau, rounding)[1:])


class Pair:
    """Two Gaussians diagonalised together, as N(0, I) and N(shift, diag(ratios))."""

    def __init__(self, first: Gaussian, second: Gaussian) -> None:
        self.first, self.second = first, second
        self.turn: Floats | None = None
        self.shift = first.whiten(second.mean - first.mean)
        self.ratios, self.condition = np.ones(len(self.shift)), 1.0
        if first.is_diagonal:
            kept = first.factors.whitener > 0
            self.shift, self.ratios = self.shift[kept], self.ratios[kept]
        if first.shares_covariance(second):
            return
        if first.is_diagonal and second.is_diagonal:  # no d × d matrix is needed, however large d
            self.ratios = second.variances[kept] / first.variances[kept]
            return
        root = mapped_root(whitening_axes(first), second)
        if not abs(root).max() < FARTHEST_FOR_BOUNDS:
            self.ratios *= np.inf
            return
        self.shift, self.ratios, self.turn, self.condition = diagonalise_together(self.shift, root)

    def rounding(self, *problems: BayesClassifier) -> float:
        """Return how much rounding can have changed the covariances, relative to themselves."""
        return 4 * EPS * (self.condition + conditioning(*problems))

    @cached_property
    def own(self) -> tuple[Quadratic, Quadratic]:
        """The log likelihood ratio under the first class, and under the second."""
        return log_ratio_terms(self.shift, self.ratios)

    def under(self, density: Density, back: Indices) -> list[tuple[float, Quadratic]] | None:
        """Return h under each weighted Gaussian term of another density, if it has such terms."""
        if density in (self.first, self.second) and (back == np.arange(len(back))).all():
            return [(1.0, self.own[density is not self.first])]
        if not isinstance(density, Gaussian):
            if density.discrete or density.as_mixture() is None:
                return None
        elif density.is_diagonal and self.first.is_diagonal and self.turn is None:
            order, kept = back.argsort(), self.first.factors.whitener > 0
            mean = self.first.whiten(density.mean[order] - self.first.mean)[kept]
            return [(1.0, self._at(mean, self.first.whiten(density.factors.root[order])[kept]))]
        axes = whitening_axes(self.first)
        axes = axes if self.turn is None else self.turn @ axes
        sums = gaussian_sums([density], self.first.mean[back], axes[:, back])
        if sums is None or not (abs(np.append(sums.means, sums.roots)) < FARTHEST_FOR_BOUNDS).all():
            return None
        terms = zip(sums.weights.tolist(), sums.means, sums.roots, strict=True)
        return [(weight, self._at(mean, root)) for weight, mean, root in terms]

    def _at(self, mean: Floats, root: Floats) -> Quadratic:
        """Return h under N(mean, root rootᵀ) in these coordinates. A vector is a diagonal."""
        h, scaled = self.own[0], (mean - self.shift) / self.ratios
        slope = 2 * h.a * mean + self.shift / self.ratios
        if root.ndim == 1:
            a, b = h.a * root**2, slope * root
        else:
            a, b = np.zeros(root.shape[1]), slope @ root
            if h.a.any():
                a, turn = np.linalg.eigh(root.T @ (h.a[:, None] * root))
                b = b @ turn
        value = (mean @ mean - scaled @ (mean - self.shift)) / 2 + h.constant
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


def least_error(problem: BayesClassifier) -> Rate | None:
    """Return the Bayes error of two distinct Gaussians, or None for any other problem."""
    # `by_contour` gives the same error, but takes twice as long on the benchmark's problems.
    if len(problem.classes) != 2 or not problem.priors.all():
        return None
    if (pair := gaussian_pair(*problem.class_densities)) is None or not pair.own[0].spread:
        return None
    rounding = pair.rounding(problem)
    error, slack, drift = error_as_one_tail(pair.own[0], problem.priors, rounding).tolist()
    uncertainty = slack + drift + rounding * error + UNDERFLOW
    found = Rate(error, uncertainty, "contour", estimated=problem.estimated)
    return found if slack < 1e-4 * problem.priors[0] else None


def by_contour(integral: Integral) -> Tally | None:
    """Tally a rule between two Gaussians, or return None."""
    rule = integral.rule
    if not isinstance(rule, BayesClassifier) or len(possible := rule.priors.nonzero()[0]) > 2:
        return None
    if rule.calibration is not None and len(rule.classes) > 2:  # a third class still sets the gaps
        return None
    if (pair := gaussian_pair(*(rule.class_densities[k] for k in possible[[0, -1]]))) is None:
        return None
    table, slack, drift = np.zeros((3, *integral.shape))
    rounding = pair.rounding(rule, integral.truth) * magnification(rule)
    if not pair.own[0].spread:  # the features say nothing
        table[:, rule.decide(pair.first.mean[None]).index[0]] = 1
        drift += (pair.first.variances != pair.second.variances).any()  # if only by rounding
        return Tally(table, slack + 4 * EPS * (conditioning(rule) - 1), drift, "contour")
    cuts, actions = thresholds(rule.priors, rule.loss, rule.calibration)
    for k, density in enumerate(integral.truth.class_densities):
        with np.errstate(all="ignore"):
            terms = pair.under(density, integral.columns.argsort())
            if terms is None or not all(abs(h.mean) + h.spread < np.inf for _, h in terms):
                return None
        found = sum(weight * between_cuts(tails_at(h, cuts, rounding)) for weight, h in terms)
        table[k], slack[k], drift[k] = confusion_table(np.array(found), actions, integral.shape[1])[
            0
        ]
    return Tally(table, slack, drift, "contour") if slack.max() < 1e-4 else None


def tails_at(h: Quadratic, cuts: Floats | float, rounding: float) -> Floats:
    """Return P(h ≤ cut), P(h > cut), the slack and the drift, along a new first axis.

    `rounding` is the relative error in the covariances that h was made from.
    """
    found, root_d = [], len(h.a) ** 0.5
    for cut in (given := np.asarray(cuts)).ravel().tolist():
        shift = rounding * (root_d + abs(h.constant) + abs(cut) + h.reach)
        below, above, slack, drift = _split(h, cut, shift)
        if 0 < h.spread < 1e3 * shift:  # too large a move to judge by the slope
            drift = max(drift, _split(h, cut - shift, 0.0)[1] - _split(h, cut + shift, 0.0)[1])
        small = min(below, above)
        depth = -2 * math.log(small) if small > 0 else 0.0
        found.append((below, above, slack + rounding * small * (root_d + depth), drift))
    return np.array(found).T.reshape(4, *given.shape)


def _split(h: Quadratic, cut: float, shift: float) -> tuple[float, float, float, float]:
    """Integrate for the smaller tail, in units of the spread. The cut is known to `shift`."""
    if not h.spread:
        return float(h.mean <= cut), float(h.mean > cut), 0.0, 0.0
    k = (-1 if h.mean > cut else 1) / h.spread
    with np.errstate(all="ignore"):
        unit = Quadratic(h.a * k, h.c * k, h.g * k * k, (h.constant - cut) * k)
        small, slack, drift = _upper_tail(unit, shift / h.spread)
    return (1 - small, small, slack, drift) if k > 0 else (small, 1 - small, slack, drift)


def _upper_tail(h: Quadratic, shift: float) -> tuple[float, float, float]:
    """Choose a path for P(h > 0), and allow for the rounding in κ."""
    saddle, width = _saddle(h)
    q = 1 - 2 * saddle * h.a  # κ at a real point needs none of `cumulant`'s complex arithmetic
    exponent = saddle * h.constant + ((h.c + h.g * saddle) * saddle / q - np.log(q) / 2).sum()
    if exponent < VANISHED:
        return 0.0, UNDERFLOW, 0.0
    height, curved = exponent - math.log(saddle), h.a != 0
    vertex = h.constant - (h.g[curved] / (2 * h.a[curved])).sum()
    lean = -math.copysign(LEAN, vertex + h.c[~curved].sum())
    # Far out, the integrand decays to one side. Nearer in, it may die first on the other.
    best = contour_integral(h, saddle, width, height, lean, shift)
    if not best[1] < 1e-11 * best[0]:
        other = contour_integral(h, saddle, width, height, -lean, shift)
        best = other if other[1] < best[1] else best
    value, slack, drift = (best * math.exp(height)).tolist()
    terms = (saddle * (abs(h.c) + saddle * abs(h.g)) + 1) / q
    size = float(terms.sum()) + saddle * abs(h.constant) + 16
    return value, slack + 4 * EPS * size * value + UNDERFLOW, drift


def _saddle(h: Quadratic) -> tuple[float, float]:
    """Minimise the convex κ(s) - ln s by Newton's method. Return s, and the width there."""
    top = float(h.a.max())
    lower, upper = 0.0, 0.5 / top if top > 0 else math.inf
    s = min(1 - h.mean / 2, upper / 2)
    for _ in range(400):
        slope, bend = h.slopes(s)
        slope, width = slope - 1 / s, (max(bend, 0.0) + s**-2) ** -0.5
        if abs(slope) * width < 0.1 or s > 1e140:
            break
        lower, upper = (s, upper) if slope < 0 else (lower, s)
        step = min(s - slope * width**2, 1e6 * s)
        s = step if lower < step < upper else lower / 2 + upper / 2
        if not lower < s < upper:
            return lower, width
    return s, width
