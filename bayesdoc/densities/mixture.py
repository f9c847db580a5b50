r"""Young salmon are 2 units long and grown ones 5, and few are in between. One Gaussian
would put its peak at 3.5, just where the fish are not. A **Gaussian mixture**
(<span lang="zh">高斯混合模型</span>) gives each age a Gaussian of its own, and adds them up.
We are not told the ages. So we fit the mixture by **expectation-maximisation**
(<span lang="zh">期望最大化算法</span>), or EM, the algorithm of
[Dempster, Laird and Rubin (1977)][dempster-1977].

A single Gaussian has a fixed shape, and a kernel density keeps every row. A mixture lies between
the two: with enough components it can follow any density, yet its size does not grow with the data.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.cholesky import Factors, factorise
from bayesdoc._core.inputs.arrays import (
    as_count,
    as_finite,
    as_generator,
    as_positive,
    log,
    read_only,
)
from bayesdoc._core.inputs.per_class import read_priors
from bayesdoc._core.progress import track
from bayesdoc._core.room import require_matrices
from bayesdoc._core.special import normal_tail
from bayesdoc._core.types import Array, Data, Floats, Mask, Numbers, Seed, Weights
from bayesdoc.decision.bayes_rule import log_sum_exp
from bayesdoc.densities._fitting import (
    distinct_rows,
    no_narrower_than,
    read_sample,
    require_covariances,
    resolution,
    warn_unsettled,
)
from bayesdoc.densities._k_means import starting_groups
from bayesdoc.densities.base import Components, Density
from bayesdoc.densities.conditioning import Sample, m_step
from bayesdoc.densities.gaussian import Gaussian, gaussian_log_density, read_gaussian
from bayesdoc.densities.mixture_moments import (
    feature_products,
    moments_from_products,
    product_weights,
)

# Past this many standard deviations between components, one shared centre would cost digits.
FAR_APART = 1e4
FAR_FOR_PRODUCTS = 3e3  # the same for shared products, which lose twice as many
LEAST_LOG = -200.0
PANEL = 16  # rows of each whitener that are multiplied at a time


class GaussianMixture(Density):
    r"""A weighted sum of $m$ Gaussians.

    $$
    % definition: Gaussian mixture
    \begin{gathered}
    p(x) = \sum_{j=1}^m \pi_j\, N(x \mid \mu_j, \Sigma_j) \\
    \sum_j \pi_j = 1
    \end{gathered}
    $$

    To draw a point, pick component $j$ with probability $\pi_j$, and draw from it.

    Args:
        weights: $\pi_j$, of shape (m,).
        means: $\mu_j$, of shape (m, d), or (m,) for one feature.
        covs: $\Sigma_j$, one for each component, in any shape that `Gaussian` takes.

    Attributes:
        weights: $\pi_j$, of shape (m,).
        means: $\mu_j$, of shape (m, d).
        components: The `Gaussian` of each component.

    Examples:
        >>> import bayesdoc as bd
        >>> salmon = bd.GaussianMixture([0.5, 0.5], [2, 5], [0.25, 0.25])
        >>> salmon.pdf([2, 3.5, 5]).round(3)
        array([0.399, 0.009, 0.399])
    """

    weights: Floats
    means: Floats
    components: tuple[Gaussian, ...]

    def __init__(self, weights: Numbers, means: Numbers, covs: Iterable[Numbers | Factors]) -> None:
        centres = as_finite(means, "means")
        if centres.ndim not in (1, 2) or not centres.size:
            raise ValueError(f"means must have shape (m, d) or (m,); got {centres.shape}.")
        centres = centres.reshape(len(centres), -1)
        spreads = list(covs) if np.iterable(covs) else []
        if len(spreads) != len(centres):
            raise ValueError(f"covs must hold a covariance for each of the {len(centres)} means.")
        self._set(weights=read_priors(weights, len(centres), "weights", kind="component"))
        parts = (read_gaussian(centres[j], cov, f"covs[{j}]") for j, cov in enumerate(spreads))
        self._set(means=centres, components=tuple(parts), n_features=centres.shape[1])

    @cached_property
    def covs(self) -> Floats:
        r"""$\Sigma_j$, always of shape (m, d, d)."""
        require_matrices(self.n_features, len(self.weights), "Read each component's variances.")
        return read_only(np.array([part.cov for part in self.components]))

    @classmethod
    def fit(
        cls,
        X: Data,
        n_components: int = 2,
        *,
        rng: Seed = 0,
        restarts: int = 4,
        max_iter: int = 2000,
        tol: float | None = None,
        sample_weight: Weights = None,
    ) -> Self:
        r"""Climb the likelihood by expectation maximisation (EM).

        Were each fish's age known, we would fit one Gaussian to each age. Were the Gaussians
        known, Bayes' rule would give each fish's age. EM takes the two in turn. The E step finds
        $r_{ij}$, the posterior of component $j$ for row $i$. The M step fits each component to all
        the rows, with the weights $r_{ij}$.

        EM finds a local peak, so it starts from several k-means groupings and goes on with the
        best. A component that closed in on one row would have infinite likelihood. To prevent
        that, none may be narrower in any direction than the rounding of `X`, judged from the
        spacing of its values. A column that never varies has no spacing, and is refused.

        Where cells are missing, each component expects its own values for them, as in
        [EM for one Gaussian][bayesdoc.estimation.missing.expectation_maximisation]. With fewer than
        $2dm$ complete rows, each component also imagines $\sqrt d$ rows with no correlations.
        With missing cells or many features, `mixture_m_step` fits one component at a time.

        Computed by:
            `product_weights`, `mixture_e_step` and `moments_from_products`, in turn.

        Args:
            X: The rows $x_i$, of shape (n, d), or (n,) for one feature.
            n_components: $m$. Fewer come back if the rows cannot fill so many.
            rng: A seed or generator for the starts. The default gives the same fit every time.
            restarts: How many starts to try.
            max_iter: The most steps from one start, after which a `ConvergenceWarning` is given.
            tol: Stop when a step adds less than this to the mean log likelihood of a row. None
                is $10^{-6} (m/2)^2$, and $10^{-3}$ at most, because the late steps of a large
                mixture fit little but noise.
            sample_weight: How many times each row counts, of shape (n,).

        Examples:
            >>> import bayesdoc as bd
            >>> catch = bd.GaussianMixture([0.3, 0.7], [2, 5], [0.25, 0.25]).sample(5000, rng=0)
            >>> salmon = bd.GaussianMixture.fit(catch, 2)
            >>> salmon.weights.round(1), salmon.means.round(1).tolist()
            (array([0.3, 0.7]), [[2.0], [5.0]])
        """
        m, tries = as_count(n_components, "n_components", 1), as_count(restarts, "restarts", 1)
        steps = as_count(max_iter, "max_iter", 1)
        settled = min(1e-6 * (m / 2) ** 2, 1e-3) if tol is None else as_positive(tol, "tol")
        generator = as_generator(rng)
        rows, weights = distinct_rows(*read_sample(X, sample_weight, varying=True))
        require_covariances(rows.shape[1], min(m, len(rows)))
        # The starts are compared early, and only the best goes on.
        em, coarse = _EM(rows, weights, m, steps), max(settled, min(4e-5 * m**2, 1e-2))
        with np.errstate(all="ignore"):
            starts = starting_groups(em.sample.filled, em.sample.shares, m, tries, generator)
            best, _, gain = em.best([em.climb(em.start(each), coarse) for each in starts])
            if settled <= gain < coarse:
                best, _, gain = em.climb(best, settled)
        if not gain < settled:
            warn_unsettled("GaussianMixture", steps, gain)
        order = np.lexsort(best.means.T[::-1])
        return cls(best.weights[order], best.means[order], best.covs[order])

    def __repr__(self) -> str:
        m, d = self.means.shape
        if m * d * d > 8:
            return f"<GaussianMixture of {m} in {d} feature{'s' * (d > 1)}>"
        means, covs = (self.means.ravel(), self.covs.ravel()) if d == 1 else (self.means, self.covs)
        return f"GaussianMixture({self.weights.tolist()}, {means.tolist()}, {covs.tolist()})"

    def _log_density(self, X: Array) -> Floats:
        result = np.empty(len(X))
        for block in row_blocks(len(X), len(self.weights), least=256):
            result[block] = log_sum_exp(self.log_joints(X[block]))
        return result

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        chosen = rng.choice(len(self.weights), size=n, p=self.weights)
        rows = np.empty((n, self.n_features))
        for j, part in enumerate(self.components):
            members = np.flatnonzero(chosen == j)
            rows[members] = part.draw(len(members), rng)
        return rows

    def _tails(self, x: Floats) -> tuple[Floats, Floats] | None:
        if self.n_features > 1:
            return None
        return normal_sum_tails(x, self.weights, self.means[:, 0], np.sqrt(self.covs[:, 0, 0]))

    # For the library's other parts.

    def log_joints(self, X: Array) -> Floats:
        """Return ln πⱼ + ln N(x | μⱼ, Σⱼ), of shape (m, n)."""
        m, d = self.means.shape
        if self._stacked is None:
            return self._one_by_one(X)
        centre, panels, heights = self._stacked
        joints = heights.repeat(len(X), axis=1)
        for block in row_blocks(len(X), len(panels[0]) + d, least=512):
            Z = np.ones((d + 1, block.stop - block.start))
            np.subtract(X[block].T, centre[:, None], out=Z[1:])
            for panel in panels:
                Y = (panel @ Z[: panel.shape[1]]).reshape(m, -1, Z.shape[1])
                joints[:, block] -= np.einsum("jkn,jkn->jn", Y, Y)
        if (missing := np.isnan(joints.sum(axis=0))).any():
            joints[:, missing] = self._one_by_one(X[missing])
        return joints

    def _one_by_one(self, X: Array) -> Floats:
        logs = np.array([part.log_density(X) for part in self.components])
        joints: Floats = log(self.weights)[:, None] + logs
        return joints

    @cached_property
    def _stacked(self) -> tuple[Floats, list[Floats], Floats] | None:
        """Matrices that take (1, x - centre) to Wⱼ(x - μⱼ)/√2 for every component at once.

        Each holds a few rows of every W, and leaves out the zeros above their diagonal. In the
        benchmark this is 1.7 times as fast as `_one_by_one`, and 1.4 times as fast as one matrix.
        """
        if self.n_features > 16 and any(part.is_diagonal for part in self.components):
            return None
        centre = self.weights @ self.means
        whiteners = np.array([part.whitener_matrix for part in self.components]) / np.sqrt(2)
        offsets = (centre - self.means)[:, :, None]
        if not (abs(whiteners) @ abs(offsets)).max() < FAR_APART:
            return None
        maps = np.concatenate([whiteners @ offsets, whiteners], axis=2)
        starts = range(0, self.n_features, PANEL)
        panels = [np.concatenate(maps[:, k : k + PANEL, : k + PANEL + 1]) for k in starts]
        heights = log(self.weights) + [part.log_peak for part in self.components]
        return centre, panels, heights[:, None]

    def as_mixture(self) -> Components:
        """Return the components that have any weight."""
        used = self.weights > 0
        return Components(self.weights[used], self.means[used], self.covs[used])


def mixture_e_step(log_joints: Floats) -> tuple[Floats, Floats]:
    r"""Find each component's **responsibility** for each row: the E step.

    $$
    % result: Responsibilities in a mixture
    r_{ij} = \frac{\pi_j\, N(x_i \mid \mu_j, \Sigma_j)}{p(x_i)}
    $$

    Derivation:
        1. The log likelihood of a row, $\ln p(x_i)$, is the logarithm of a sum over $j$. It has
           no maximum in closed form.
        2. Take any shares $r_{ij}$ that sum to 1 over $j$. The logarithm is concave, so by
           Jensen's inequality

            $$
            \begin{aligned}
            &\ln p(x_i) \\
            &\ge \sum_j r_{ij} \ln \frac{\pi_j\, N(x_i \mid \mu_j, \Sigma_j)}{r_{ij}}
            \end{aligned}
            $$

        3. The two sides are equal when the fraction is the same for every $j$. That is when
           $r_{ij}$ is the posterior of component $j$.

    Args:
        log_joints: $\ln \pi_j + \ln N(x_i \mid \mu_j, \Sigma_j)$, of shape (m, n).

    Returns:
        $r_{ij}$, of shape (m, n), and $\ln p(x_i)$.
    """
    top = log_joints.max(axis=0)
    r = log_joints - top
    # Terms this small change nothing beside the largest, and underflow makes exp far slower.
    totals = np.exp(np.maximum(r, LEAST_LOG, out=r), out=r).sum(axis=0)  # step 1
    r *= r > 2 * np.exp(LEAST_LOG)
    r *= 1 / totals  # step 3
    return r, top + np.log(totals)


def mixture_m_step(
    r: Floats, expected: Iterable[tuple[Floats, Floats]]
) -> tuple[Floats, list[Floats], list[Floats]]:
    r"""Fit each component to the rows, weighted by its responsibilities: the M step.

    $$
    % result: EM for a Gaussian mixture
    \begin{gathered}
    n_j = \sum_i r_{ij}, \quad \pi_j = \frac{n_j}{n} \\
    \mu_j = \frac{1}{n_j} \sum_i r_{ij}\, x_i \\
    \Sigma_j = \frac{1}{n_j} \sum_i r_{ij} (x_i - \mu_j)(x_i - \mu_j)^\top
    \end{gathered}
    $$

    Derivation:
        1. Hold $r$ fixed in the bound of the E step, and sum over the rows. The terms in
           $\pi_j$ are the log likelihood of a categorical with the counts $n_j$. Its maximum is
           at their proportions.
        2. The other terms are the log likelihoods of $m$ Gaussians, whose rows have the weights
           $r_{ij}$. Each has its maximum at the weighted mean and covariance.
        3. After the E step, the bound equals the log likelihood. The M step raises the bound, and
           the log likelihood is never below it. So the log likelihood cannot fall.

    Args:
        r: $r_{ij}$ times the weight of row $i$, of shape (m, n).
        expected: For each component, the rows with any missing values filled in, and the sum of
            their conditional covariances. With complete rows that sum is zero.

    Returns:
        $\pi_j$, $\mu_j$ and $\Sigma_j$.
    """
    n = r.sum(axis=1)
    means, covs = [], []
    for r_j, (rows, conditional) in zip(r, expected, strict=True):
        mean, cov = m_step(rows, r_j, conditional)  # step 2
        means.append(mean)
        covs.append(cov)
    return n / n.sum(), means, covs  # step 1


class _Run(NamedTuple):
    """Where EM stopped, the mean log likelihood there, and what the last step added to it."""

    mixture: Components
    likelihood: float
    gain: float


class _EM:
    """EM for a mixture on one sample of distinct rows."""

    def __init__(self, rows: Floats, weights: Floats, m: int, steps: int) -> None:
        self.sample, self.least, self.steps = Sample(rows, weights, m), resolution(rows), steps
        self.centre = self.sample.shares @ self.sample.filled
        self.spread = np.ptp(self.sample.filled, axis=0)
        # With 50 components of 10 features, shared products make a round 6 times as fast.
        self.shared = not self.sample.incomplete and rows.shape[1] <= min(4 * m, 64)

    def start(self, groups: Mask) -> Components:
        """Fit one Gaussian to each group of rows."""
        rows, shares = self.sample.filled, self.sample.shares
        none = np.zeros((len(self.least),) * 2)
        means, covs = zip(*(m_step(rows[own], shares[own], none) for own in groups), strict=True)
        return Components(
            groups @ shares, np.array(means), no_narrower_than(np.array(covs), self.least)
        )

    def climb(self, mixture: Components, until: float) -> _Run:
        """Take E and M steps, until one adds less than `until` to the log likelihood."""
        last = gain = -np.inf
        for step in track(range(self.steps + 1)):
            likelihood, (weights, means, covs) = self._together(mixture) or self._apart(mixture)
            gain, last = likelihood - last, likelihood
            gain = abs(gain) if self.sample.incomplete else gain  # shrinking may lower it
            if gain < until or step == self.steps:
                break
            mixture = Components(weights, means, no_narrower_than(covs, self.least))
        return _Run(mixture, last, gain)

    def _apart(self, mixture: Components) -> tuple[float, Components]:
        """Return the likelihood and the next mixture, from one component at a time."""
        sample, whole = self.sample, _whole(mixture)
        r, log_densities = mixture_e_step(whole.log_joints(sample.rows))
        r *= sample.shares
        used, parts = np.flatnonzero(r.sum(axis=1) > 0), whole.components
        expected = (sample.expect(r[j], parts[j].mean, parts[j].factors) for j in used)
        weights, means, covs = mixture_m_step(r[used], expected)
        shrunk = np.array(list(map(sample.shrink, covs, weights)))
        return float(sample.shares @ log_densities), Components(weights, np.array(means), shrunk)

    @cached_property
    def _columns(self) -> Floats:
        """A column (1, x) for each row, measured from the mean in units of the range."""
        Z = np.ones((len(self.centre) + 1, len(self.sample.rows)))
        Z[1:] = ((self.sample.rows - self.centre) / self.spread).T
        return Z

    def _together(self, mixture: Components) -> tuple[float, Components] | None:
        """Do as `_apart` by shared products, unless that would be slower or lose digits."""
        (m, d), units = mixture.means.shape, np.outer(self.spread, self.spread)
        if not self.shared or (factors := factorise(covs := mixture.covs / units)) is None:
            return None
        means = (mixture.means - self.centre) / self.spread
        W = np.array([f.whitener for f in factors])
        reach = abs(means) + np.sqrt(covs.diagonal(axis1=1, axis2=2))
        if not (abs(W) @ reach[:, :, None]).max() < FAR_FOR_PRODUCTS:
            return None
        log_dets = np.array([f.log_det for f in factors]) + 2 * np.log(self.spread).sum()
        table = product_weights(
            log(mixture.weights) + gaussian_log_density(np.zeros(m), log_dets, d), means, W
        )
        likelihood, sums, shares = 0.0, np.zeros(table.shape), self.sample.shares
        for block in row_blocks(len(shares), m + table.shape[1], least=128):
            products = feature_products(self._columns[:, block])
            r, log_densities = mixture_e_step(table @ products)
            r *= shares[block]
            sums += r @ products.T
            likelihood += float(shares[block] @ log_densities)
        weights, means, covs = moments_from_products(sums[sums[:, 0] > 0], d)
        return likelihood, Components(weights, self.centre + means * self.spread, covs * units)

    def best(self, runs: list[_Run]) -> _Run:
        """Pick the likeliest. A component on d rows or fewer owes its likelihood to being flat."""
        runs = sorted(runs, key=lambda run: -run.likelihood)
        for run in runs if len(runs) > 1 else []:
            members = np.bincount(_whole(run.mixture).log_joints(self.sample.rows).argmax(axis=0))
            if not ((members > 0) & (members <= len(self.least))).any():
                return run
        return runs[0]


def _whole(parts: Components) -> GaussianMixture:
    """Make the density, with all its covariances factorised in one call."""
    return GaussianMixture(parts.weights, parts.means, factorise(parts.covs) or parts.covs)


def normal_sum_tails(
    x: Floats, weights: Floats, means: Floats, deviations: Floats
) -> tuple[Floats, Floats]:
    """Return P(X ≤ x) and P(X > x) for a weighted sum of Gaussians in one feature."""
    points = np.ravel(x)
    below, above = np.empty((2, len(points)))
    for block in row_blocks(len(points), len(means)):
        with np.errstate(over="ignore"):
            z = (points[block, None] - means) / deviations
        small = normal_tail(abs(z))
        below[block] = np.where(z < 0, small, 1 - small) @ weights
        above[block] = np.where(z < 0, 1 - small, small) @ weights
    return below.reshape(np.shape(x)), above.reshape(np.shape(x))
