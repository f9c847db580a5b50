r"""Five salmon give a rough idea of their mean length, and a rougher one of its variance. Plug
those estimates into a Gaussian, and the classifier is as sure of them as if it had seen a million.
**Predictive classification** averages over all the Gaussians that could have produced the five.

Pass `predictive=True` to `LDA` or `QDA`. The posteriors become less extreme, most of all for
small classes and far points. With many rows it makes little difference.
"""

import math
from typing import TypeVar

import numpy as np

from bayesdoc._core.cholesky import Factors
from bayesdoc._core.errors import TooFewRowsError
from bayesdoc._core.moments import Moments
from bayesdoc._core.types import Array, Floats
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.student import StudentT
from bayesdoc.estimation.downdate import Terms
from bayesdoc.estimation.shrinkage import Estimate

Size = TypeVar("Size", float, Floats)


def predictive_t(n_k: Size, m: Size, c: int, beta: Size, d: int) -> tuple[Size, Size]:
    r"""Integrate a class's mean and covariance out, which leaves a Student t.

    Let the scatter $S$ come from $m$ rows about $c$ estimated means: $m = n_k$ and $c = 1$ for
    `QDA`, and $m = n$ and $c = K$ for `LDA`. Shrinkage adds $a = m \beta / (1 - \beta)$ imagined
    rows of covariance $vI$. Then

    $$
    % result: Predictive density of a Gaussian class
    \begin{gathered}
    p(x \mid \omega_k, \text{rows}) = t_\nu(x;\ \hat\mu_k,\ V_k) \\
    V_k = \frac{n_k + 1}{n_k\, \nu} (S + a v I) \\
    \nu = m - c + a - d + 1
    \end{gathered}
    $$

    No divisor is chosen, so `ddof` plays no part. After EM, $S$ is the expected scatter, which
    leaves out the extra uncertainty that missing values bring.

    Derivation:
        1. Take a flat prior on each mean, and on the covariance take
           $\lvert\Sigma\rvert^{-(a + d + 1)/2} \exp(-\frac12 a v \operatorname{tr} \Sigma^{-1})$.
           With $a = 0$ this is the prior that no linear change of the features alters.
        2. Given $\Sigma$, the posterior of $\mu_k$ is $N(\hat\mu_k, \Sigma / n_k)$. A new row is
           $\mu_k$ plus noise of covariance $\Sigma$, so it follows $N(\hat\mu_k, g \Sigma)$ with
           $g = (n_k + 1) / n_k$.
        3. Integrating a mean out uses up one row. With $f = m - c + a$ and $\Psi = S + a v I$,
           the posterior of $\Sigma$ is proportional to
           $\lvert\Sigma\rvert^{-(f + d + 1)/2} \exp(-\frac12 \operatorname{tr} \Psi \Sigma^{-1})$.
           Its integral over $\Sigma$ is a constant times $\lvert\Psi\rvert^{-f/2}$, as
           substituting $\Sigma = \Psi^{1/2} A \Psi^{1/2}$ shows.
        4. Multiplying by the density of step 2 adds 1 to $f$, and $z z^\top / g$ to $\Psi$, where
           $z = x - \hat\mu_k$. So the integral is proportional to

            $$
            \begin{aligned}
            &\big\lvert \Psi + z z^\top / g \big\rvert^{-(f + 1)/2} \\
            &\propto \big(1 + z^\top \Psi^{-1} z / g\big)^{-(f + 1)/2}
            \end{aligned}
            $$

        5. That is a t with $\nu + d = f + 1$ and scale $g \Psi / \nu$.

    Returns:
        $\nu$, and the ratio of the t's scale to the fitted covariance, which is $\Psi / (m + a)$.
    """
    a = m * beta / (1 - beta)  # step 1
    g = (n_k + 1) / n_k  # step 2
    f = m - c + a  # step 3
    nu = f + 1 - d  # step 5
    return nu, g * (m + a) / (nu + (nu == 0))  # the caller refuses ν ≤ 0


def predictive_density(
    fitted: Gaussian, own: float, rows: float, means: int, beta: float
) -> Density:
    r"""Turn a fitted Gaussian into the density that allows for the uncertainty of its estimates.

    That is a Student t, with the same mean and with $\nu = m - c + a - d + 1$ degrees of freedom.

    Computed by:
        `predictive_t`.

    Args:
        fitted: The Gaussian whose covariance is $(S + a v I) / (m + a)$.
        own: $n_k$.
        rows: $m$.
        means: $c$.
        beta: $\beta$.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = [[3], [4], [5], [9], [10], [11]], ["salmon"] * 3 + ["sea bass"] * 3
        >>> for model in bd.QDA(), bd.QDA(predictive=True):
        ...     print(model.fit(X, y).predict_proba([[6]])[0, 0].round(4))
        0.9999
        0.8241
    """
    if beta == 1:  # the covariance is then taken as known
        return _widened(fitted, 1 + 1 / own)
    dof, ratio = predictive_t(own, rows, means, beta, fitted.rank)
    if not dof > 0:
        raise TooFewRowsError(
            f"predictive=True has too few rows, {rows:g}, for {fitted.rank} features at "
            f"shrinkage {beta:.3g}. Use more rows, or more shrinkage."
        )
    return StudentT(fitted.mean, _widened(fitted, ratio).factors, dof)


def predictive_scores(
    terms: Terms, fitted: Estimate, moments: Moments, codes: Array, removed: Floats
) -> Floats:
    """Turn the held-out terms of the Gaussians into the log densities of their Student t's."""
    r2, log_dets, d = (each[:, 0] for each in terms[:3])
    K, beta = len(moments.counts), fitted.shrinkage[:, None]
    own = moments.counts[:, None] - removed * (codes == np.arange(K)[:, None])
    rows, means = (own.sum(axis=0), K) if moments.structure == "shared" else (own, 1)
    if (beta == 1).all():
        known: Floats = -0.5 * (r2 / (1 + 1 / own) + log_dets + d * np.log1p(1 / own))
        return known
    nu, ratio = predictive_t(own, rows, means, beta, fitted.gaussians[0].rank)
    nu = np.where(nu > 0, nu, np.nan)
    constants = _log_gammas((nu + d) / 2) - _log_gammas(nu / 2) - d / 2 * np.log(nu * ratio)
    scores: Floats = constants - log_dets / 2 - (nu + d) / 2 * np.log1p(r2 / (nu * ratio))
    return np.where(np.isnan(scores), -np.inf, scores)


def _log_gammas(x: Floats) -> Floats:
    values, which = np.unique(x, return_inverse=True)
    logs: Floats = np.array([*map(math.lgamma, values.tolist())])[which].reshape(x.shape)
    return logs


def _widened(gaussian: Gaussian, ratio: float) -> Gaussian:
    (root, whitener, log_det, *_), sd = gaussian.factors, math.sqrt(ratio)
    factors = Factors(root * sd, whitener / sd, log_det + gaussian.rank * math.log(ratio))
    return Gaussian(gaussian.mean, factors._replace(support=gaussian.support))
