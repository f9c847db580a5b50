r"""Salmon have a mean length of 4 and a standard deviation of 1. Then we find one of length 12.
Under a Gaussian, the chance of such a long fish is $6 \times 10^{-16}$, and this one **outlier**
changes the fitted mean and variance a lot. Under **Student's t** with 4 degrees of freedom, the
chance is 1 in 1,500, and the fit hardly changes.

Student's t is a Gaussian whose variance is itself uncertain. That makes it a good density for data
with outliers, and also the prediction of a Gaussian that was learned from few rows.
"""

import math
from typing import Self

import numpy as np

from bayesdoc._core.blocks import deviations
from bayesdoc._core.cholesky import Factors
from bayesdoc._core.inputs.arrays import as_count, as_positive
from bayesdoc._core.limits import FITTED_DOF
from bayesdoc._core.special import log_gamma_ratio, student_tail
from bayesdoc._core.types import Array, Data, Floats, Indices, Numbers, Weights
from bayesdoc.densities._fitting import (
    no_narrower_than,
    read_sample,
    require_covariances,
    resolution,
    warn_unsettled,
)
from bayesdoc.densities.base import Density
from bayesdoc.densities.conditioning import Sample, m_step
from bayesdoc.densities.gaussian import Gaussian, read_gaussian


class StudentT(Density):
    r"""Student's t distribution in any number of features.

    It is written $t_\nu(\mu, S)$, for the centre $\mu$, the **scale** $S$ and $\nu$ **degrees of
    freedom**. With $d$ features and $r^2 = (x - \mu)^\top S^{-1} (x - \mu)$,
    the density is proportional to $(1 + r^2 / \nu)^{-(\nu + d)/2}$.

    Computed by:
        `squared_mahalanobis` and then `student_log_density`.

    Args:
        mean: The centre $\mu$, a number or shape (d,).
        scale: $S$, in squared units and in any shape that `Gaussian` takes for `cov`. The
            covariance is $S \nu / (\nu - 2)$, and is finite only if $\nu > 2$.
        dof: The degrees of freedom $\nu > 0$. 1 is the Cauchy density, and a large number is
            nearly Gaussian.

    Attributes:
        mean: $\mu$, of shape (d,).
        dof: $\nu$.

    Examples:
        >>> import bayesdoc as bd
        >>> bd.StudentT(4, 1, dof=4).pdf([4, 12]).round(4).tolist()
        [0.375, 0.0003]
    """

    mean: Floats
    dof: float

    def __init__(self, mean: Numbers, scale: Numbers | Factors, dof: float) -> None:
        shape = read_gaussian(mean, scale, "scale")
        if (dof := as_positive(dof, "dof")) < 1e-300:
            raise ValueError(f"dof must be 1e-300 or more; got {dof!r}.")
        self._set(mean=shape.mean, dof=dof)
        self._set(n_features=shape.n_features, gaussian=shape)

    @property
    def scale(self) -> Floats:
        """$S$, always of shape (d, d)."""
        return self.gaussian.cov

    @classmethod
    def fit(
        cls,
        X: Data,
        dof: float | None = None,
        *,
        max_iter: int = 1000,
        sample_weight: Weights = None,
    ) -> Self:
        r"""Estimate by maximum likelihood, which gives far rows less weight.

        Row $i$ has the weight $u_i = (\nu + d) / (\nu + r_i^2)$ in the mean and in the scale. The
        weights are found by EM, and each round also searches for the best $\nu$.

        $S$ is kept no narrower than the rounding of `X`, judged from the spacing of its values,
        so that it cannot close in on a repeated row.

        Computed by:
            `student_log_density` and `student_em_step`, in turn.

        Args:
            X: The rows $x_i$, of shape (n, d), or (n,) for one feature. Cells may be missing.
            dof: $\nu$, or None to estimate it, from 0.5 to a million.
            max_iter: The most rounds, after which a `ConvergenceWarning` is given.
            sample_weight: How many times each row counts, of shape (n,).

        Examples:
            >>> import bayesdoc as bd
            >>> lengths = [3.1, 3.6, 3.9, 4.0, 4.2, 4.4, 4.8, 40.0]
            >>> bd.Gaussian.fit(lengths).mean, bd.StudentT.fit(lengths).mean.round(1)
            (array([8.5]), array([4.]))
        """
        fixed = None if dof is None else as_positive(dof, "dof")
        rounds = as_count(max_iter, "max_iter", 1)
        rows, weights = read_sample(X, sample_weight, varying=True)
        require_covariances(rows.shape[1])
        sample = Sample(rows, weights)
        shares, least = sample.shares, resolution(sample.rows)
        shape, last = _starting_shape(sample, least), -math.inf
        nu = fixed or 5.0
        for _ in range(rounds):
            r2, log_dets, d = shape.distance_terms(sample.rows - shape.mean)
            nu = fixed or _better_dof(r2, d, shares, nu)
            likelihood = float(shares @ student_log_density(r2, log_dets, d, nu))
            gain, last = likelihood - last, likelihood
            if abs(gain) < 1e-8 if sample.incomplete else gain < 1e-12:
                break
            filled, conditional = sample.expect(shares, shape.mean, shape.factors)
            mean, scale = student_em_step(filled, shares, conditional, r2, d, nu)
            shape = Gaussian(mean, no_narrower_than(sample.shrink(scale), least))
        else:
            warn_unsettled("StudentT", rounds, gain)
        return cls(shape.mean, shape.factors, nu)

    def __repr__(self) -> str:
        text = repr(self.gaussian).replace("Gaussian", "StudentT")
        return f"{text[:-1]}, dof={self.dof}{text[-1]}"

    def _log_density(self, X: Array) -> Floats:
        Z = deviations(X, self.mean).T
        r2, log_dets, d = self.gaussian.distance_terms(Z)
        logs = student_log_density(r2, log_dets, d, self.dof)
        if not np.isfinite(logs).all():
            # The square overflows long before the density underflows.
            decay = self.gaussian.far_log_squares(Z) - math.log(self.dof)
            peak = student_log_density(np.zeros(1), log_dets, d, self.dof)
            logs = np.where(np.isfinite(logs), logs, peak - (self.dof + d) / 2 * decay)
        result: Floats = np.fmax(logs, -np.inf)
        return result

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        precisions = rng.gamma(self.dof / 2, 2 / self.dof, (n, 1)).clip(min=1e-300)
        rows: Floats = self.mean + self.gaussian.draw_deviations(n, rng) / np.sqrt(precisions)
        return rows

    def _tails(self, x: Floats) -> tuple[Floats, Floats] | None:
        if self.n_features > 1:
            return None
        with np.errstate(over="ignore"):
            t = (x - self.mean[0]) / math.sqrt(self.gaussian.variances[0])
        below, above = student_tail(np.stack([-t, t]), self.dof)
        return below, above

    # For the library's other parts.

    gaussian: Gaussian  # N(μ, S), which measures the distances


def student_log_density(r2: Floats, log_det: Floats | float, d: Indices | int, nu: float) -> Floats:
    r"""A Student t is an average of Gaussians with different variances.

    $$
    % result: Student t density
    \begin{gathered}
    p(x) = c\, \Big( 1 + \frac{r^2}{\nu} \Big)^{-(\nu + d)/2} \\
    c = \frac{\Gamma\big(\frac{\nu + d}{2}\big)}
    {\Gamma\big(\frac\nu2\big)\, (\nu\pi)^{d/2}\, \lvert S \rvert^{1/2}}
    \end{gathered}
    $$

    Derivation:
        1. Draw a precision $u$ from the gamma density of mean 1 that is proportional to
           $u^{\nu/2 - 1} e^{-\nu u / 2}$. Then draw $x$ from $N(\mu, S / u)$.
        2. Multiply the two densities, and integrate $u$ out:

            $$
            \begin{aligned}
            &p(x) = \frac{(\nu/2)^{\nu/2}}{\Gamma(\nu/2)\, (2\pi)^{d/2}\, \lvert S \rvert^{1/2}} \\
            &\quad \times \int_0^\infty u^{(\nu + d)/2 - 1}\, e^{-u (\nu + r^2)/2}\, du
            \end{aligned}
            $$

        3. An integral of $u^{a - 1} e^{-bu}$ is $\Gamma(a) / b^a$, which gives the result. Its
           logarithm is a constant, minus a term that grows with $\ln r^2$.

        Leaving features out of $N(\mu, S / u)$ does not touch $u$. So the features that are
        present follow a t with the same $\nu$, and their own part of $\mu$ and $S$.
    """
    log_volume = d * (math.log(nu) + math.log(math.pi)) + log_det
    constant = _log_gamma_ratios(nu, d) - log_volume / 2
    # Step 3.
    logs: Floats = constant - (nu + d) / 2 * np.log1p(r2 / nu)
    return logs


def student_em_step(
    rows: Floats, weights: Floats, conditional: Floats, r2: Floats, d: Indices | int, nu: float
) -> tuple[Floats, Floats]:
    r"""The estimates of $\mu$ and $S$ give less weight to rows that are far away.

    $$
    % result: Maximum likelihood for a Student t
    \begin{gathered}
    u_i = \frac{\nu + d}{\nu + r_i^2} \\
    \mu = \frac{\sum_i u_i x_i}{\sum_i u_i} \\
    S = \frac{\sum_i u_i (x_i - \mu)(x_i - \mu)^\top}{\sum_i u_i}
    \end{gathered}
    $$

    Derivation:
        1. Row $i$ adds $-\frac{\nu + d}{2} \ln (\nu + r_i^2)$ to the log likelihood. Its
           slope in $r_i^2$ is $-u_i / 2$, where a Gaussian's is $-1/2$. So the gradients
           are a Gaussian's with weights $u_i$. They vanish at the $\mu$ above, and at
           $nS = \sum_i u_i (x_i - \mu)(x_i - \mu)^\top$.
        2. Multiply that by $S^{-1}$ and take the trace: $nd = \sum_i u_i r_i^2$. Since
           $u_i (\nu + r_i^2) = \nu + d$, it follows that $\sum_i u_i = n$. So dividing by the
           sum leads to the same $S$ as dividing by $n$, and step 3 gets there sooner.
        3. The $u_i$ depend on $\mu$ and $S$, so repeat until nothing moves. This is EM, because
           $u_i$ is the expected precision of row $i$.

    Missing values are filled in as [for a Gaussian][bayesdoc.densities.conditioning.m_step], and
    `conditional` is the sum of their conditional covariances. With complete rows it is zero.
    """
    u = (nu + d) / (nu + r2)  # step 1
    # Step 2: divide by Σu.
    return m_step(rows, weights * u, conditional)


def _log_gamma_ratios(nu: float, d: Indices | int) -> Floats | float:
    """Return ln Γ((ν + d)/2) - ln Γ(ν/2). With missing values, each row has its own d."""
    if isinstance(d, int):
        return log_gamma_ratio(nu / 2, d / 2)
    used = enumerate(np.bincount(d).tolist())
    return np.array([log_gamma_ratio(nu / 2, k / 2) if count else 0.0 for k, count in used])[d]


def _starting_shape(sample: Sample, least: Floats) -> Gaussian:
    """Fit a Gaussian with far rows weighed down, or one of them could make the rest look flat."""
    reach = (((sample.filled - np.median(sample.filled, axis=0)) / least) ** 2).sum(axis=1)
    weights = sample.shares / (1 + reach / (1 + np.median(reach)))
    start = Gaussian.fit(sample.rows, sample_weight=weights.clip(min=1e-300))
    return Gaussian(start.mean, no_narrower_than(start.cov, least))


def _better_dof(r2: Floats, d: Indices | int, shares: Floats, last: float) -> float:
    """Take a Newton step in ln ν if the peak is near, and otherwise a golden-section search."""

    def score(nu: float) -> float:
        return float(shares @ student_log_density(r2, 0.0, d, nu))

    below, here, above = (score(last * math.exp(t)) for t in (-1e-3, 0, 1e-3))
    if (bend := 2 * here - below - above) > 1e-11:  # this makes a fit 3 times as fast
        nu = last * math.exp(np.clip(1e-3 * (above - below) / (2 * bend), -1, 1))
        if FITTED_DOF[0] <= nu <= FITTED_DOF[1] and score(nu) > here - 1e-14:
            return nu
    ratio = (math.sqrt(5) - 1) / 2
    outer, other = map(math.log, FITTED_DOF)
    best = outer + ratio * (other - outer)
    height = score(math.exp(best))
    for _ in range(36):
        trial = outer + ratio * (best - outer)
        if (found := score(math.exp(trial))) > height:
            other, best, height = best, trial, found
        else:
            outer, other = other, trial
    return math.exp(best)
