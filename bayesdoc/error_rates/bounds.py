r"""At each $x$, the MAP rule chooses the larger of the two joint densities
$a = P(\omega_1)\, p(x \mid \omega_1)$ and $b = P(\omega_2)\, p(x \mid \omega_2)$. The class with
the smaller one gets the wrong label, so the Bayes error is $\int \min(a, b)\, dx$. The minimum
makes this integral hard. We therefore replace it by something smooth that is never smaller.

For $0 \le s \le 1$, the number $a^{1-s} b^s$ lies between $a$ and $b$. For example, if $a \le b$,
then $a = a^{1-s} a^s \le a^{1-s} b^s$. So $\min(a, b) \le a^{1-s} b^s$. Integrating both sides
gives the **Chernoff bound** (<span lang="zh">切尔诺夫界</span>), after
[Chernoff (1952)][chernoff-1952]:

$$
% result: Chernoff bound
\begin{gathered}
P(\text{error}) \le P(\omega_1)^{1-s} P(\omega_2)^s\, e^{-k(s)} \\
e^{-k(s)} = \int p(x \mid \omega_1)^{1-s}\, p(x \mid \omega_2)^s\, dx
\end{gathered}
$$

The second line defines the **Chernoff distance** $k(s)$. The bound holds for any two densities, and
for every $s$ from 0 to 1.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_fraction
from bayesdoc._core.limits import FARTHEST_FOR_BOUNDS
from bayesdoc._core.progress import track
from bayesdoc._core.types import Floats, Indices
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.discriminants.classifier import BayesClassifier, Problem, require_problem
from bayesdoc.error_rates.methods.integral import same_support, whitening_axes
from bayesdoc.error_rates.rate import Number

# Given the first and second class of each pair, and the steps between their means: δ and λ.
Diagonaliser = Callable[[Indices, Indices, Floats], tuple[Floats, Floats]]


@dataclass(frozen=True, eq=False, repr=False)
class Bound(Number):
    """An upper bound on the Bayes error. Like a `Rate`, it compares, rounds and does arithmetic.

    Attributes:
        value: The bound.
        s: The exponent on the second class. None for more than two classes, where each pair has
            its own.
        estimated: As for a `Rate`.
    """

    value: float
    s: float | None


def chernoff_distance(delta: Floats, ratios: Floats, s: Floats | float) -> Floats:
    r"""For two Gaussians, the Chernoff distance is a formula in their means and covariances.

    With $\Delta = \mu_2 - \mu_1$ and $\Sigma_s = s \Sigma_1 + (1 - s) \Sigma_2$,

    $$
    % result: Chernoff distance between Gaussians
    \begin{aligned}
    k(s) = {} &\frac{s (1 - s)}{2}\, \Delta^\top \Sigma_s^{-1} \Delta \\
    &+ \frac12 \ln \frac{\lvert\Sigma_s\rvert}
    {\lvert\Sigma_1\rvert^s\, \lvert\Sigma_2\rvert^{1-s}}
    \end{aligned}
    $$

    Derivation:
        1. Map $x$ so that the first class becomes $N(0, I)$, and then rotate to the principal axes
           of the second. An invertible linear map does not change the integral. The features are
           now independent in both classes, so the integral is a product, and $k(s)$ is a sum.
        2. Take one feature $x$. It is $N(0, 1)$ in the first class and $N(\delta, \lambda)$ in the
           second. Let $m = s + (1 - s) \lambda$. The integrand is $e^{-q/2}$ divided by
           $\sqrt{2\pi \lambda^s}$, and we complete the square in $q$:

            $$
            \begin{aligned}
            q &= (1 - s)\, x^2 + \frac{s}{\lambda} (x - \delta)^2 \\
            &= \frac{m}{\lambda} \Big( x - \frac{s \delta}{m} \Big)^2
            + \frac{s (1 - s)\, \delta^2}{m}
            \end{aligned}
            $$

        3. The last term does not contain $x$. It adds $s (1 - s)\, \delta^2 / (2m)$ to $k(s)$.
        4. The square gives a Gaussian integral, whose value is $\sqrt{2\pi \lambda / m}$. Divide
           by $\sqrt{2\pi \lambda^s}$. This adds $\frac12 \ln (m / \lambda^{1-s})$ to $k(s)$.
        5. The sum over the features is the formula above, for diagonal matrices. An invertible
           linear map changes neither of its terms, so it holds in the original features too.

    Args:
        delta: $\delta$ for each feature, after step 1. A second axis may hold many pairs.
        ratios: $\lambda$ for each feature, likewise.
        s: The exponent on the second class.
    """
    m = s + (1 - s) * ratios  # step 2
    from_means = s * (1 - s) * delta**2 / (2 * m)  # step 3
    # step 4
    from_variances = np.log(m / ratios ** (1 - s)) / 2
    # step 5
    return np.asarray((from_means + from_variances).sum(axis=0))


def least_chernoff(delta: Floats, ratios: Floats, log_odds: Floats) -> Floats:
    r"""Every $s$ gives a bound, so the best bound is the least of them.

    Derivation:
        1. The logarithm of the bound is $\ln P(\omega_1) + s \ln o - k(s)$, where
           $o = P(\omega_2) / P(\omega_1)$. Its slope is $\ln o - k'(s)$.
        2. Let $h = \ln p(x \mid \omega_2) - \ln p(x \mid \omega_1)$. Then $e^{-k(s)}$ is the mean
           of $e^{sh}$ in the first class. Differentiating twice shows that $-k''(s)$ is the
           variance of $h$ under a density proportional to $e^{sh}\, p(x \mid \omega_1)$. So it is
           not negative. The slope therefore never decreases.
        3. Differentiate the formula for one feature, in which $m = s + (1 - s) \lambda$. Twice its
           share of $k'(s)$ is $\delta^2 [(1 - s)^2 \lambda - s^2] / m^2 + (1 - \lambda) / m +
           \ln \lambda$.
        4. Now use bisection. Start at $s = 1/2$, and take a step of $1/4$ in the direction in
           which the bound falls. Repeat this, and halve the step each time.

    Args:
        delta: $\delta$, as for `chernoff_distance`, of shape (features, pairs).
        ratios: $\lambda$, likewise.
        log_odds: $\ln o$ for each pair.

    Returns:
        The best $s$ for each pair.
    """
    squares, logs = delta**2, np.log(ratios)
    s, step = np.full(len(log_odds), 0.5), 0.25
    while step > 1e-15:
        # step 3
        m = s + (1 - s) * ratios
        twice = (squares * (((1 - s) ** 2 * ratios - s**2) / m) + (1 - ratios)) / m + logs
        slope = log_odds - twice.sum(axis=0) / 2  # step 1
        s, step = s - np.sign(slope) * step, step / 2  # step 4
    return s


def chernoff_bound(problem: Problem, *, s: float | None = None) -> Bound:
    r"""Bound the Bayes error of Gaussian classes, with the best exponent $s$ or a given one.

    For two classes the bound is the least value, for $0 \le s \le 1$, of
    $\int [P(\omega_1)\, p(x \mid \omega_1)]^{1-s}\, [P(\omega_2)\, p(x \mid \omega_2)]^s\, dx$.

    With more classes, every joint density but the largest is lost, and each is the smaller in its
    pair with the largest. The sum of the bounds over all pairs therefore bounds the error.

    Computed by:
        `least_chernoff` unless $s$ is given, and then `chernoff_distance`.

    Args:
        problem: A `BayesClassifier` of Gaussians, or a fitted estimator. As for `bayes_error`,
            its loss and its calibration play no part.
        s: The exponent on the later class of each pair, from 0 to 1. None finds the best.

    Examples:
        >>> import bayesdoc as bd
        >>> pair = bd.BayesClassifier({1: bd.Gaussian([0] * 8, 1), 2: bd.Gaussian([0] * 8, 4)})
        >>> bound = bd.chernoff_bound(pair)
        >>> f"{bd.bayes_error(pair):.3f} < {bound:.3f} at s = {bound.s:.2f}"
        '0.090 < 0.196 at s = 0.61'
        >>> round(bd.chernoff_bound(pair, s=0.5).value, 3)
        0.205
    """
    known, total = require_problem(problem), 0.0
    given = None if s is None else as_fraction(s, "s")
    s = 0.5 if given is None else given
    for delta, ratios, (first, second) in _pairs(known, "chernoff_bound"):
        best = least_chernoff(delta, ratios, second - first) if given is None else given
        logs = (1 - best) * first + best * second - chernoff_distance(delta, ratios, best)
        total, s = total + float(np.exp(logs).sum()), float(np.max(best))
    return Bound(total, s if len(known.classes) == 2 else None, estimated=known.estimated)


def bhattacharyya_distance(delta: Floats, ratios: Floats) -> Floats:
    r"""The choice $s = 1/2$ needs no search, and gives a simpler formula.

    It is the **Bhattacharyya bound** (<span lang="zh">巴氏界</span>), named after
    [Bhattacharyya (1943)][bhattacharyya-1943]. With $\Delta = \mu_2 - \mu_1$ and
    $\bar\Sigma = (\Sigma_1 + \Sigma_2) / 2$,

    $$
    % result: Bhattacharyya bound
    \begin{gathered}
    P(\text{error}) \le \sqrt{P(\omega_1) P(\omega_2)}\; e^{-B} \\
    \begin{aligned}
    B = {} &\frac18 \Delta^\top \bar\Sigma^{-1} \Delta \\
    &+ \frac12 \ln \frac{\lvert\bar\Sigma\rvert}{\sqrt{\lvert\Sigma_1\rvert \lvert\Sigma_2\rvert}}
    \end{aligned}
    \end{gathered}
    $$

    $B$ is the **Bhattacharyya distance**. Its first term measures how far apart the means are. Its
    second term measures how much the covariances differ.

    Derivation:
        Put $s = 1/2$ in the Chernoff distance, so that $B = k(1/2)$. Then $s (1 - s) / 2 = 1/8$ and
        $\Sigma_s = \bar\Sigma$.

    Args:
        delta: $\delta$, as for `chernoff_distance`.
        ratios: $\lambda$, likewise.
    """
    return chernoff_distance(delta, ratios, 0.5)


def bhattacharyya_bound(problem: Problem) -> Bound:
    r"""Bound the Bayes error of Gaussian classes, with the exponent $s = 1/2$.

    For two classes the bound is $\sqrt{P(\omega_1) P(\omega_2)}\; e^{-B}$. For more, it is the sum
    over all pairs.

    Computed by:
        `bhattacharyya_distance`, which gives $B$.

    Args:
        problem: As for `chernoff_bound`.

    Examples:
        >>> import bayesdoc as bd
        >>> round(bd.bhattacharyya_bound(bd.datasets.fish()).value, 6)
        0.005554
    """
    known, total = require_problem(problem), 0.0
    for delta, ratios, logs in _pairs(known, "bhattacharyya_bound"):
        total += float(np.exp(logs.mean(axis=0) - bhattacharyya_distance(delta, ratios)).sum())
    return Bound(total, 0.5 if len(known.classes) == 2 else None, estimated=known.estimated)


def _pairs(problem: BayesClassifier, name: str) -> Iterator[tuple[Floats, Floats, Floats]]:
    """Yield δ, λ and the two log priors of every two possible classes, a block at a time."""
    if len(possible := np.flatnonzero(problem.priors)) < 2:
        return
    refusal = ValueError(
        f"{name} needs Gaussian classes, within {FARTHEST_FOR_BOUNDS:g} standard deviations and "
        "that factor in variance of each other. bayes_error takes any densities."
    )
    densities: list[Any] = [problem.class_densities[k] for k in possible]
    if not all(isinstance(p, Gaussian) and same_support(densities[0], p) for p in densities):
        raise refusal
    means, logs = np.array([p.mean for p in densities]), problem.log_priors[possible]
    width, diagonalise = _diagonaliser(densities)
    # The pairs are numbered class by class, and these are the numbers of each class's first.
    K = len(densities)
    starts = np.cumsum([0, *range(K - 1, 0, -1)], dtype=np.int64)
    for block in track(list(row_blocks(int(starts[-1]), 8 * width))):
        numbers = np.arange(block.start, block.stop)
        i = starts.searchsorted(numbers, side="right") - 1
        j = (i + 1 + numbers - starts[i]).astype(np.intp)
        with np.errstate(all="ignore"):
            delta, ratios = diagonalise(i, j, means[j] - means[i])
            if not np.max([abs(delta), ratios, 1 / ratios], initial=0) < FARTHEST_FOR_BOUNDS:
                raise refusal
        yield delta.T.copy(), ratios.T.copy(), logs[np.array([i, j])]


def _diagonaliser(gaussians: list[Gaussian]) -> tuple[int, Diagonaliser]:
    """Return the memory that one pair takes, and the cheapest way to `diagonalise_together`."""
    first, d = gaussians[0], gaussians[0].n_features
    if all(p.is_diagonal for p in gaussians):
        kept = first.factors.whitener > 0
        scales = np.array([p.factors.whitener[kept] for p in gaussians])
        return d, lambda i, j, steps: (steps[:, kept] * scales[i], (scales[i] / scales[j]) ** 2)
    if all(map(first.shares_covariance, gaussians)):
        return d, lambda i, j, steps: (first.whiten(steps), np.ones((len(i), first.rank)))
    axes = np.array([whitening_axes(p) for p in gaussians])
    roots = np.array([p.factors.root if not p.is_diagonal else _columns(p) for p in gaussians])

    def rotated(i: Indices, j: Indices, steps: Floats) -> tuple[Floats, Floats]:
        B = axes[i] @ roots[j]
        if not abs(B).max() < FARTHEST_FOR_BOUNDS:
            return steps, steps * np.inf
        ratios, U = np.linalg.eigh(B @ B.mT)
        # Squaring can cost small eigenvalues their digits. The SVD keeps them, more slowly.
        if (poor := ~(ratios[:, 0] > 1e-4 * ratios[:, -1])).any():
            U[poor], values, _ = np.linalg.svd(B[poor], full_matrices=False)
            ratios[poor] = values**2
        return (U.mT @ (axes[i] @ steps[:, :, None]))[:, :, 0], ratios

    return d * d, rotated


def _columns(gaussian: Gaussian) -> Floats:
    """Return a diagonal root as a matrix, with a column for each direction that was not dropped."""
    return np.asarray(np.diag(gaussian.factors.root)[:, gaussian.factors.whitener > 0])
