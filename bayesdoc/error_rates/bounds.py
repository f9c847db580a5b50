r"""Two classes have the same mean, and one has twice the spread. With 8 features the Bayes error is
0.09. How fast does it fall as more are added?

For two classes, the Bayes error is hard to work out because of the minimum in
$\int \min_j P(\omega_j)\, p(x \mid \omega_j)\, dx$. Replace that minimum by something smooth and
never smaller, and the integral of two Gaussians can be done by hand. For the fish the result is
0.0056, four times the true error of 0.0013.

A bound is worth having where a formula is: to see how the error falls as features are added, or
to choose features by a quantity that can be differentiated.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bayesdoc._core.limits import FARTHEST_FOR_BOUNDS
from bayesdoc._core.types import Floats
from bayesdoc.discriminants.classifier import BayesClassifier, Problem, require_problem
from bayesdoc.error_rates.methods.contour import Pair, Quadratic, cumulant, gaussian_pair
from bayesdoc.error_rates.rate import Number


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


def least_chernoff(h: Quadratic, log_priors: Floats) -> tuple[float, float]:
    r"""Return the least bound on the error of two classes, and the exponent $s$ that gives it.

    $$
    % result: Chernoff bound
    \begin{gathered}
    P(\text{error}) \le \min_{0 \le s \le 1} P(\omega_1)^{1-s}\, P(\omega_2)^s\, e^{\kappa(s)} \\
    e^{\kappa(s)} = \int p(x \mid \omega_1)^{1-s}\, p(x \mid \omega_2)^s\, dx
    \end{gathered}
    $$

    Derivation:
        1. At each $x$, the MAP rule loses the smaller of the two joint densities
           $a = P(\omega_1)\, p(x \mid \omega_1)$ and $b = P(\omega_2)\, p(x \mid \omega_2)$. So
           the error is $\int \min(a, b)\, dx$.
        2. A weighted geometric mean lies between its two terms, so
           $\min(a, b) \le a^{1-s} b^s$ for $0 \le s \le 1$.
        3. Integrate. The logarithm of the bound is $\ln P(\omega_1) + s \ln o + \kappa(s)$, where
           $o = P(\omega_2) / P(\omega_1)$. For Gaussians, $\kappa$ has the closed form of the last
           chapter, as the cumulant function of the log likelihood ratio.
        4. Every $s$ gives a bound, so take the least. Since $\kappa$ is convex, bisection on the
           slope $\ln o + \kappa'(s)$ finds it.

    Args:
        h: The log likelihood ratio, under the first class.
        log_priors: $\ln P(\omega_1)$ and $\ln P(\omega_2)$.
    """
    log_odds = log_priors[1] - log_priors[0]
    s, step = 0.5, 0.25
    while step > 1e-15:  # step 4
        slope = log_odds + h.slopes(s)[0]
        s, step = s - float(np.sign(slope)) * step, step / 2
    # step 3
    return math.exp(log_priors[0] + s * log_odds + cumulant(h, s).real), s


def chernoff_bound(problem: Problem) -> Bound:
    r"""Bound the Bayes error of Gaussian classes, with the best exponent $s$.

    For two classes the bound is the least value, for $0 \le s \le 1$, of
    $\int [P(\omega_1)\, p(x \mid \omega_1)]^{1-s}\, [P(\omega_2)\, p(x \mid \omega_2)]^s\, dx$.

    With more classes, every joint density but the largest is lost, and each is the smaller in its
    pair with the largest. The sum of the bounds over all pairs therefore bounds the error.

    Computed by:
        `least_chernoff`, for each pair of classes.

    Args:
        problem: A `BayesClassifier` of Gaussians, or a fitted estimator. As for `bayes_error`,
            its loss and its calibration play no part.

    Examples:
        >>> import bayesdoc as bd
        >>> pair = bd.BayesClassifier({1: bd.Gaussian([0] * 8, 1), 2: bd.Gaussian([0] * 8, 4)})
        >>> bound = bd.chernoff_bound(pair)
        >>> f"{bd.bayes_error(pair):.3f} < {bound:.3f} at s = {bound.s:.2f}"
        '0.090 < 0.196 at s = 0.61'
    """
    known = require_problem(problem)
    found = [least_chernoff(pair.own[0], logs) for pair, logs in _pairs(known, "chernoff_bound")]
    total, s = math.fsum(bound for bound, _ in found), found[0][1] if found else 0.5
    return Bound(total, s if len(known.classes) == 2 else None, estimated=known.estimated)


def bhattacharyya_distance(delta: Floats, ratios: Floats) -> float:
    r"""Return the distance $B$ between two Gaussians that bounds their error.

    With $\Delta = \mu_2 - \mu_1$ and $\bar\Sigma = (\Sigma_1 + \Sigma_2) / 2$,

    $$
    % result: Bhattacharyya bound
    \begin{gathered}
    P(\text{error}) \le \sqrt{P(\omega_1) P(\omega_2)}\; e^{-B} \\
    B = \frac18 \Delta^\top \bar\Sigma^{-1} \Delta
    + \frac12 \ln \frac{\lvert\bar\Sigma\rvert}{\sqrt{\lvert\Sigma_1\rvert \lvert\Sigma_2\rvert}}
    \end{gathered}
    $$

    The first term of the **Bhattacharyya distance** $B$ measures how far apart the means are, and
    the second how much the covariances differ.

    Derivation:
        1. Put $s = 1/2$ in the Chernoff bound, so that $B = -\kappa(1/2)$.
        2. Whiten the first class, and rotate to the principal axes of the second. That takes them
           to $N(0, I)$ and $N(\delta, \operatorname{diag} \lambda)$, and leaves the integral as it
           was. The features are now independent, so it is a product of $d$ integrals.
        3. Let $m_k = (1 + \lambda_k) / 2$ be the mean variance of feature $k$. Its exponent is
           minus a quadratic in $x_k$. Complete the square:

            $$
            \frac{x_k^2}{4} + \frac{(x_k - \delta_k)^2}{4 \lambda_k}
            = \frac{m_k}{2 \lambda_k} \Big( x_k - \frac{\delta_k}{2 m_k} \Big)^2
            + \frac{\delta_k^2}{8 m_k}
            $$

        4. The square gives a Gaussian integral, $\sqrt{2\pi \lambda_k / m_k}$, and the two
           densities bring a factor of $1 / \sqrt{2\pi \sqrt{\lambda_k}}$. So the feature adds
           $\frac18 \delta_k^2 / m_k + \frac12 \ln (m_k / \sqrt{\lambda_k})$ to $B$.
        5. The sum is the formula above, for diagonal matrices. An invertible linear map changes
           neither of its terms, so it holds in the original features too.

    Args:
        delta: $\delta$, from step 2.
        ratios: $\lambda$, from step 2.
    """
    m = (1 + ratios) / 2  # step 3
    from_means = delta**2 / (8 * m)  # step 4
    from_variances = np.log(m / np.sqrt(ratios)) / 2
    # step 5
    return float((from_means + from_variances).sum())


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
    for pair, logs in _pairs(known, "bhattacharyya_bound"):
        total += math.exp(logs.mean() - bhattacharyya_distance(pair.shift, pair.ratios))
    return Bound(total, 0.5 if len(known.classes) == 2 else None, estimated=known.estimated)


def _pairs(problem: BayesClassifier, name: str) -> Iterator[tuple[Pair, Floats]]:
    """Yield each two possible classes, diagonalised together, with their log priors."""
    for i, j in combinations(problem.priors.nonzero()[0], 2):
        if (pair := gaussian_pair(problem.class_densities[i], problem.class_densities[j])) is None:
            raise ValueError(
                f"{name} needs Gaussian classes, within {FARTHEST_FOR_BOUNDS:g} standard "
                "deviations and that factor in variance of each other. bayes_error takes any "
                "densities."
            )
        yield pair, problem.log_priors[[i, j]]
