r"""We think that the mean length of salmon is about 5, with a standard deviation of 2. Then we
measure three, and they average 4. What should we think now, and how long will the next one be?

**Bayesian estimation** (<span lang="zh">贝叶斯估计</span>) answers with a density over the
mean, which we call a *belief*. The new belief is a compromise between the prior and the
data, weighted by how precise each is. The prediction is wider than the fish themselves
are spread, since we are also uncertain about the mean. Give one such prediction for
each class to a `BayesClassifier`, and it will be less sure about a class that it has
seldom seen.
"""

from typing import Self

import numpy as np

from bayesdoc._core.immutable import Immutable
from bayesdoc._core.inputs.arrays import as_positive
from bayesdoc._core.inputs.features import read_points
from bayesdoc._core.room import require_matrices
from bayesdoc._core.special import gamma_interval, student_reach
from bayesdoc._core.types import Data, Floats, Numbers, Weights
from bayesdoc.densities._fitting import read_sample, weighted_moments
from bayesdoc.densities.gaussian import Gaussian, read_gaussian
from bayesdoc.densities.student import StudentT
from bayesdoc.estimation.likelihood import Interval, outside


class GaussianMean(Immutable):
    r"""A belief about the mean of a Gaussian whose covariance is known.

    $$
    % definition: Gaussian prior on a mean
    \begin{gathered}
    \mu \sim N(m, C) \\
    x \mid \mu \sim N(\mu, \Sigma)
    \end{gathered}
    $$

    Args:
        mean: $m$, the best guess at $\mu$: a number or shape (d,).
        cov: $C$, the uncertainty about $\mu$, in any shape that `Gaussian` takes.
        known_cov: $\Sigma$, the spread of the rows about $\mu$, likewise.

    Attributes:
        mean: $m$, of shape (d,).
        cov: $C$, of shape (d, d).
        known_cov: $\Sigma$, of shape (d, d).

    Examples:
        >>> import bayesdoc as bd
        >>> belief = bd.GaussianMean(5, 4, known_cov=1).update([3, 4, 5])
        >>> belief.mean.round(2), belief.predictive().variances.round(2)
        (array([4.08]), array([1.31]))
    """

    mean: Floats
    cov: Floats
    known_cov: Floats

    def __init__(self, mean: Numbers, cov: Numbers, known_cov: Numbers) -> None:
        belief, noise = Gaussian(mean, cov), read_gaussian(mean, known_cov, "known_cov")
        require_matrices(belief.n_features, 1, "Use fewer features.")
        self._set(mean=belief.mean, cov=belief.cov, known_cov=noise.cov)

    def update(self, X: Data, *, sample_weight: Weights = None) -> Self:
        r"""After $n$ rows whose mean is $\bar x$, the precisions of the prior and the data add.

        $$
        % result: Posterior of a Gaussian mean
        \begin{gathered}
        C_n^{-1} = C^{-1} + n \Sigma^{-1} \\
        m_n = C_n \big( C^{-1} m + n \Sigma^{-1} \bar x \big)
        \end{gathered}
        $$

        Derivation:
            1. Add the log prior to the log likelihood, and keep the terms that hold $\mu$:

                $$
                \begin{aligned}
                &-\tfrac12 \mu^\top \big( C^{-1} + n \Sigma^{-1} \big) \mu \\
                &+ \mu^\top \big( C^{-1} m + n \Sigma^{-1} \bar x \big)
                \end{aligned}
                $$

            2. The log of $N(m_n, C_n)$ has the terms
               $-\frac12 \mu^\top C_n^{-1} \mu + \mu^\top C_n^{-1} m_n$. Match them.

        Args:
            X: Rows of shape (n, d), or one point, or shape (n,) for one feature.
            sample_weight: How many times each row counts, of shape (n,).
        """
        n, centre, _ = _summarise(X, sample_weight, len(self.mean))
        if not n:
            return self
        prior, noise = _inverse(self.cov), _inverse(self.known_cov)
        cov = _inverse(prior + n * noise)
        # The same mean, measured from x̄ so that no digits cancel.
        mean = centre + cov @ prior @ (self.mean - centre)
        return type(self)(mean, cov, self.known_cov)

    def interval(self, level: float = 0.95) -> Interval:
        r"""Return for each $\mu_k$ the credible interval that holds it with probability `level`."""
        reach = student_reach(outside(level), np.inf) * np.sqrt(self.cov.diagonal())
        return Interval(self.mean - reach, self.mean + reach)

    def map_estimate(self) -> Gaussian:
        r"""Return $N(m, \Sigma)$, since a Gaussian belief peaks at its mean."""
        return Gaussian(self.mean, self.known_cov)

    def predictive(self) -> Gaussian:
        r"""The density of the next fish is an average over the belief.

        $$
        % result: Predictive of a Gaussian with known covariance
        x \sim N(m,\; \Sigma + C)
        $$

        Derivation:
            Write $x = \mu + e$, where $e \sim N(0, \Sigma)$ is independent of $\mu$. A sum is a
            linear map, so $x$ is Gaussian, and the two covariances add.
        """
        return Gaussian(self.mean, self.known_cov + self.cov)

    def __repr__(self) -> str:
        return f"<GaussianMean: the mean follows {Gaussian(self.mean, self.cov)}>"


class NormalInverseWishart(Immutable):
    r"""A belief about both the mean and the covariance of a Gaussian.

    $$
    % definition: Normal-inverse-Wishart density
    \begin{gathered}
    p(\mu, \Sigma) \propto \lvert\Sigma\rvert^{-(\nu + d + 2)/2}\,
    e^{-\operatorname{tr}(\Sigma^{-1} M)/2} \\
    M = \Psi + \kappa\, (\mu - m)(\mu - m)^\top
    \end{gathered}
    $$

    The trace, $\operatorname{tr}$, is the sum of a matrix's diagonal. Read the belief as $\kappa$
    imagined rows whose mean is $m$, and $\nu$ imagined rows whose scatter is $\Psi$. Given
    $\Sigma$, the mean follows $N(m, \Sigma / \kappa)$.

    Args:
        mean: $m$, a number or shape (d,).
        count: $\kappa > 0$.
        scatter: $\Psi$, in any shape that `Gaussian` takes for `cov`. It is about $\nu$ times
            the covariance that you expect.
        dof: $\nu > d - 1$.

    Attributes:
        mean: $m$, of shape (d,).
        count: $\kappa$.
        scatter: $\Psi$, of shape (d, d).
        dof: $\nu$.

    Examples:
        With three fish of each kind, MAP is all but sure of a fish of length 6. The full
        posterior is not.

        >>> import bayesdoc as bd
        >>> prior = bd.NormalInverseWishart(7, count=0.1, scatter=1, dof=1)
        >>> beliefs = {"salmon": prior.update([3, 4, 5]), "sea bass": prior.update([9, 10, 11])}
        >>> peak = bd.BayesClassifier({k: b.map_estimate() for k, b in beliefs.items()})
        >>> full = bd.BayesClassifier({k: b.predictive() for k, b in beliefs.items()})
        >>> peak.predict_proba(6).round(2), full.predict_proba(6).round(2)
        (array([1., 0.]), array([0.89, 0.11]))
    """

    mean: Floats
    count: float
    scatter: Floats
    dof: float

    def __init__(self, mean: Numbers, count: float, scatter: Numbers, dof: float) -> None:
        shape = read_gaussian(mean, scatter, "scatter")
        if as_positive(dof, "dof") <= shape.n_features - 1:
            raise ValueError(f"dof must be above d - 1 = {shape.n_features - 1}; got {dof!r}.")
        require_matrices(shape.n_features, 1, "Use fewer features.")
        self._set(mean=shape.mean, scatter=shape.cov)
        self._set(count=as_positive(count, "count"), dof=float(dof))

    def update(self, X: Data, *, sample_weight: Weights = None) -> Self:
        r"""After $n$ rows, with mean $\bar x$ and scatter $S$, the belief keeps its form.

        $$
        % result: Posterior of a Gaussian mean and covariance
        \begin{aligned}
        \kappa_n &= \kappa + n, \quad \nu_n = \nu + n \\
        m_n &= \frac{\kappa m + n \bar x}{\kappa_n} \\
        \Psi_n &= \Psi + S \\
        &\quad + \frac{\kappa n}{\kappa_n} (\bar x - m)(\bar x - m)^\top
        \end{aligned}
        $$

        Derivation:
            1. Written out entry by entry,
               $z^\top \Sigma^{-1} z = \operatorname{tr}(\Sigma^{-1} z z^\top)$. Summed over the
               rows, with $z = x_i - \mu$, that gives the likelihood the prior's own form:

                $$
                \begin{gathered}
                \lvert\Sigma\rvert^{-n/2}\, e^{-\operatorname{tr}(\Sigma^{-1} M')/2} \\
                M' = S + n\, (\mu - \bar x)(\mu - \bar x)^\top
                \end{gathered}
                $$

            2. In the product, the powers of $\lvert\Sigma\rvert$ add, and so do $M$ and $M'$.
            3. Complete the square in $\mu$. The two terms that hold it become
               $\kappa_n (\mu - m_n)(\mu - m_n)^\top$, and what is left over is the last term of
               $\Psi_n$. So a catch far from the mean that we expected also widens the covariance.

        Args:
            X: Rows of shape (n, d), or one point, or shape (n,) for one feature.
            sample_weight: How many times each row counts, of shape (n,).
        """
        n, centre, cov = _summarise(X, sample_weight, len(self.mean))
        if not n:
            return self
        count, surprise = self.count + n, centre - self.mean
        scatter = self.scatter + n * (cov + self.count / count * np.outer(surprise, surprise))
        return type(self)(centre - self.count / count * surprise, count, scatter, self.dof + n)

    def map_estimate(self) -> Gaussian:
        r"""The MAP estimate is the `Gaussian` at the joint peak of the belief.

        $$
        % result: MAP estimate of a Gaussian
        \begin{gathered}
        \hat\mu = m \\
        \hat\Sigma = \frac{\Psi}{\nu + d + 2}
        \end{gathered}
        $$

        As $\Psi$ has an inverse, so does $\hat\Sigma$, however few the rows. This is shrinkage.

        Derivation:
            Whatever $\Sigma$ is, the best $\mu$ is $m$. What remains has the form of the
            likelihood of $\nu + d + 2$ rows with scatter $\Psi$, and peaks at their covariance.
        """
        return Gaussian(self.mean, self.scatter / (self.dof + len(self.mean) + 2))

    def predictive(self) -> StudentT:
        r"""Averaged over the belief, the density of the next fish is a Student t.

        $$
        % result: Predictive of a Gaussian with unknown covariance
        x \sim t_{\nu - d + 1}\Big( m,\; \frac{\kappa + 1}{\kappa\, (\nu - d + 1)}\, \Psi \Big)
        $$

        Derivation:
            1. $p(x)$ is the integral of $p(x \mid \mu, \Sigma)\, p(\mu, \Sigma)$ over $\mu$ and
               $\Sigma$. By `update`, that product has the belief's own form, with 1 added to $\nu$
               and $c\, (x - m)(x - m)^\top$ added to $\Psi$, where $c = \kappa / (\kappa + 1)$.
            2. The integral of that form is $\lvert\Psi\rvert^{-\nu/2}$ times a factor that holds
               neither $\Psi$ nor $m$. To see it, integrate the Gaussian in $\mu$, and then
               substitute $\Sigma = \Psi^{1/2} A \Psi^{1/2}$.
            3. Since $\lvert \Psi + u u^\top \rvert = \lvert\Psi\rvert (1 + u^\top \Psi^{-1} u)$,

                $$
                \begin{gathered}
                p(x) \propto (1 + c\, r^2)^{-(\nu + 1)/2} \\
                r^2 = (x - m)^\top \Psi^{-1} (x - m)
                \end{gathered}
                $$

            4. A Student t has the power $-(\mathrm{dof} + d)/2$. Match the power, then the scale.
        """
        scale = self.scatter * ((1 + 1 / self.count) / self.marginal_dof)
        return StudentT(self.mean, scale, self.marginal_dof)

    def interval(self, level: float = 0.95) -> Interval:
        r"""A credible interval holds each $\mu_k$ with the probability `level`.

        $$
        % result: Belief about one mean and one variance
        \begin{gathered}
        \mu_k \sim t_{\nu - d + 1}\Big( m_k,\; \frac{\Psi_{kk}}{\kappa\, (\nu - d + 1)} \Big) \\
        \frac{\Psi_{kk}}{\Sigma_{kk}} \sim \chi^2_{\nu - d + 1}
        \end{gathered}
        $$

        Derivation:
            Here $\chi^2_f$ is the distribution of a sum of $f$ squared $N(0, 1)$ variables.

            1. We quote Wishart's result: under this belief, $\Sigma^{-1}$ is distributed as
               $\sum_i z_i z_i^\top$ for $\nu$ independent rows $z_i \sim N(0, \Psi^{-1})$.
            2. Predict feature $k$ of those rows from the other $d - 1$, by least squares. The
               squared errors sum to $1 / \Sigma_{kk}$. The noise has variance $1 / \Psi_{kk}$, and
               each fitted coefficient uses up one row, which leaves $\nu - d + 1$ squares.
            3. Given $\Sigma$, the mean $\mu_k$ is Gaussian with variance $\Sigma_{kk} / \kappa$.
               A $\chi^2$ has a gamma density, and a Gaussian with such a precision is a Student t.
        """
        spread = np.sqrt(self.scatter.diagonal() / (self.count * self.marginal_dof))
        reach = student_reach(outside(level), self.marginal_dof) * spread
        return Interval(self.mean - reach, self.mean + reach)

    def variance_interval(self, level: float = 0.95) -> Interval:
        r"""Return the credible interval of each variance $\Sigma_{kk}$, by the result above."""
        low, high = gamma_interval(self.marginal_dof / 2, outside(level))
        with np.errstate(divide="ignore", over="ignore"):
            return Interval(
                self.scatter.diagonal() / (2 * high), self.scatter.diagonal() / (2 * low)
            )

    def __repr__(self) -> str:
        if len(self.mean) > 4:
            return f"<NormalInverseWishart in {len(self.mean)} features>"
        arguments = self.mean.tolist(), self.count, self.scatter.tolist(), self.dof
        return f"NormalInverseWishart{arguments}"

    # For the library's other parts.

    @property
    def marginal_dof(self) -> float:
        """ν - d + 1, the degrees of freedom of any one feature."""
        return self.dof - (len(self.mean) - 1)


def _inverse(cov: Floats) -> Floats:
    """Invert by the Cholesky factor, whose accuracy does not depend on the features' units."""
    return Gaussian(np.zeros(len(cov)), cov).solve(np.eye(len(cov)))


def _summarise(X: Data, sample_weight: Weights, d: int) -> tuple[float, Floats, Floats]:
    """Return the count, mean and covariance of the rows."""
    rows, weights = read_sample(read_points(X, d, None, None)[0], sample_weight, updating=True)
    if not len(rows):
        return 0.0, np.zeros(d), np.zeros((d, d))
    return float(weights.sum()), *weighted_moments(rows, weights)
