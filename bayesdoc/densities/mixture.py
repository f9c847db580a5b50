r"""Young salmon are 2 units long and grown ones 5, and few are in between. One Gaussian would put
its peak at 3.5, just where the fish are not. A **mixture** gives each age a Gaussian of its own,
and adds them up.

A single Gaussian has a fixed shape, and a kernel density keeps every row. A mixture lies between
the two: with enough components it can follow any density, yet its size does not grow with the data.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import (
    as_count,
    as_finite,
    as_generator,
    as_positive,
    log,
    read_only,
)
from bayesdoc._core.inputs.per_class import read_priors
from bayesdoc._core.moments import require_matrices
from bayesdoc._core.special import normal_tail
from bayesdoc._core.types import Array, Floats, Mask, Seed
from bayesdoc.decision.bayes_rule import log_sum_exp
from bayesdoc.densities._fitting import (
    distinct_rows,
    no_narrower_than,
    read_spread_sample,
    require_covariances,
    resolution,
    warn_unsettled,
    weighted_moments,
)
from bayesdoc.densities._incomplete import Sample
from bayesdoc.densities.base import Components, Density
from bayesdoc.densities.gaussian import Gaussian, named_gaussian

# Past this many standard deviations between components, one shared centre would cost digits.
FAR_APART = 1e4
PANEL = 16


class GaussianMixture(Density):
    r"""A weighted sum of $m$ Gaussians.

    $$
    % definition: Gaussian mixture
    p(x) = \sum_{j=1}^m \pi_j\, N(x \mid \mu_j, \Sigma_j), \qquad \sum_j \pi_j = 1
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

    def __init__(self, weights: Any, means: Any, covs: Any) -> None:
        centres = as_finite(means, "means")
        if centres.ndim not in (1, 2) or not centres.size:
            raise ValueError(f"means must have shape (m, d) or (m,); got {centres.shape}.")
        centres = centres.reshape(len(centres), -1)
        spreads = list(covs) if np.iterable(covs) else []
        if len(spreads) != len(centres):
            raise ValueError(f"covs must hold a covariance for each of the {len(centres)} means.")
        self._set(weights=read_priors(weights, len(centres), "weights", kind="component"))
        parts = (named_gaussian(centres[j], cov, f"covs[{j}]") for j, cov in enumerate(spreads))
        self._set(means=centres, components=tuple(parts), n_features=centres.shape[1])

    @cached_property
    def covs(self) -> Floats:
        r"""$\Sigma_j$, always of shape (m, d, d)."""
        require_matrices(self.n_features, len(self.weights), "Read each component's variances.")
        return read_only(np.array([part.cov for part in self.components]))

    @classmethod
    def fit(
        cls,
        X: Any,
        n_components: int = 2,
        *,
        rng: Seed = 0,
        restarts: int = 4,
        max_iter: int = 2000,
        tol: float = 1e-6,
        sample_weight: Any = None,
    ) -> Self:
        r"""Climb the likelihood by expectation maximisation (EM).

        Were each fish's age known, we would fit one Gaussian to each age. Were the Gaussians
        known, Bayes' rule would give each fish's age. EM takes the two in turn:

        $$
        % result: EM for a Gaussian mixture
        \begin{aligned}
        r_{ij} &= \frac{\pi_j\, N(x_i \mid \mu_j, \Sigma_j)}{p(x_i)} \qquad n_j = \sum_i r_{ij} \\
        \pi_j &= \frac{n_j}{n} \qquad \mu_j = \frac{1}{n_j} \sum_i r_{ij}\, x_i \\
        \Sigma_j &= \frac{1}{n_j} \sum_i r_{ij} (x_i - \mu_j)(x_i - \mu_j)^\top
        \end{aligned}
        $$

        Derivation:
            1. The log likelihood holds the logarithm of a sum, and has no maximum in closed
               form. Take any shares $r_{ij}$ that sum to 1 over $j$. The logarithm is concave,
               so by Jensen's inequality

                $$
                \ln p(x_i) \ge \sum_j r_{ij} \ln \frac{\pi_j\, N(x_i \mid \mu_j, \Sigma_j)}{r_{ij}}
                $$

            2. **E step.** The two sides are equal when the fraction is the same for every $j$,
               that is, when $r_{ij}$ is the posterior of component $j$.
            3. **M step.** With $r$ held, the bound is the log likelihood of a categorical with
               counts $n_j$, plus those of $m$ Gaussians whose rows have weights $r_{ij}$. Each
               has its usual maximum.
            4. The bound touched the likelihood and then rose, so the likelihood cannot fall.

        EM finds a local peak, so it starts from several k-means groupings and goes on with the
        best. A component that closed in on one row would have infinite likelihood. To prevent
        that, none may be narrower in any direction than the rounding of `X`, judged from the
        spacing of its values. A column that never varies has no spacing, and is refused.

        Where cells are missing, each component expects its own values for them, as in
        [EM for one Gaussian][bayesdoc.estimation.missing.expectation_maximisation]. With fewer than
        $2dm$ complete rows, each component also imagines $\sqrt d$ rows with no correlations.

        Args:
            X: The rows $x_i$, of shape (n, d), or (n,) for one feature.
            n_components: $m$. Fewer come back if the rows cannot fill so many.
            rng: A seed or generator for the starts. The default gives the same fit every time.
            restarts: How many starts to try.
            max_iter: The most steps from one start, after which a `ConvergenceWarning` is given.
            tol: Stop when a step adds less than this to the mean log likelihood of a row.
            sample_weight: How many times each row counts, of shape (n,).

        Examples:
            >>> import bayesdoc as bd
            >>> catch = bd.GaussianMixture([0.3, 0.7], [2, 5], [0.25, 0.25]).sample(5000, rng=0)
            >>> salmon = bd.GaussianMixture.fit(catch, 2)
            >>> salmon.weights.round(1), salmon.means.round(1).tolist()
            (array([0.3, 0.7]), [[2.0], [5.0]])
        """
        m, tries = as_count(n_components, "n_components", 1), as_count(restarts, "restarts", 1)
        steps, settled = as_count(max_iter, "max_iter", 1), as_positive(tol, "tol")
        generator = as_generator(rng)
        rows, weights = distinct_rows(*read_spread_sample(X, sample_weight))
        require_covariances(rows.shape[1], min(m, len(rows)))
        sample = Sample(rows, weights, m)
        shares, least = sample.shares, resolution(rows)

        def maximise(owned: Floats, last: GaussianMixture | None = None) -> GaussianMixture:
            used = np.flatnonzero(owned.sum(axis=1) > 0)
            found = (
                weighted_moments(sample.filled, owned[j])
                if last is None
                else sample.moments(owned[j], last.means[j], last.components[j].factors)
                for j in used
            )
            (means, covs), owned = zip(*found, strict=True), owned[used]
            return cls(owned.sum(axis=1), means, [no_narrower_than(cov, least) for cov in covs])

        def climb(mixture: GaussianMixture, until: float) -> tuple[GaussianMixture, float, float]:
            last = gain = -np.inf
            for step in range(steps + 1):
                joints = mixture._log_joints(rows)
                densities = log_sum_exp(joints)
                likelihood = float(shares @ densities)
                gain, last = likelihood - last, likelihood
                gain = abs(gain) if sample.has_gaps else gain  # shrinking may lower it
                if gain < until or step == steps:
                    break
                mixture = maximise(np.exp(joints - densities) * shares, mixture)
            return mixture, last, gain

        def merit(run: tuple[GaussianMixture, float, float]) -> tuple[bool, float]:
            # A component on d rows or fewer is flat, and owes its high likelihood to the floor.
            members = np.bincount(run[0]._log_joints(rows).argmax(axis=0))
            return not ((members > 0) & (members <= rows.shape[1])).any(), run[1]

        with np.errstate(all="ignore"):
            starts = starting_groups(sample.filled, shares, m, tries, generator)
            trials = (climb(maximise(groups * shares), max(settled, 1e-4)) for groups in starts)
            best, _, gain = max(trials, key=merit)
            if settled <= gain < 1e-4:
                best, _, gain = climb(best, settled)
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
            result[block] = overwrite_log_sum_exp(self._log_joints(X[block]), axis=0)
        return result

    def _log_joints(self, X: Array) -> Floats:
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
        if (gaps := np.isnan(joints.sum(axis=0))).any():
            joints[:, gaps] = self._one_by_one(X[gaps])
        return joints

    def _one_by_one(self, X: Array) -> Floats:
        logs = np.array([part.log_density(X) for part in self.components])
        joints: Floats = log(self.weights)[:, None] + logs
        return joints

    @cached_property
    def _stacked(self) -> tuple[Floats, list[Floats], Floats] | None:
        """Matrices that take (1, x - centre) to Wⱼ(x - μⱼ)/√2 for every component at once.

        Each holds a few rows of every W, and leaves out the zeros above their diagonal.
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

    def as_mixture(self) -> Components:
        used = self.weights > 0
        return Components(self.weights[used], self.means[used], self.covs[used])


def overwrite_log_sum_exp(logs: Floats, axis: int) -> Floats:
    """Return log Σ exp along an axis, using `logs` itself as the working space."""
    top = logs.max(axis=axis, keepdims=True)
    logs -= np.where(np.isfinite(top), top, 0.0)
    # Terms this small change nothing beside the largest, and underflow makes exp far slower.
    np.exp(np.maximum(logs, -200.0, out=logs), out=logs)
    result: Floats = top.squeeze(axis) + np.log(logs.sum(axis=axis))
    return result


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


def starting_groups(
    rows: Floats, shares: Floats, m: int, tries: int, rng: "np.random.Generator"
) -> Iterator[Mask]:
    """Group rows by k-means, and yield each new grouping as a (groups, n) mask.

    Most tries work in standard units. Every fourth works on ranks, where no outlier is far enough
    to take a group for itself.
    """
    standard = rows - shares @ rows
    standard /= np.sqrt(shares @ standard**2).clip(min=1e-150)
    seen = set()
    for attempt in range(tries):
        Z = _ranks(rows, shares) if attempt % 4 == 3 else standard
        centres, labels = _spread_out(Z, shares, m, rng), np.full(len(Z), -1)
        for _ in range(20):
            nearest = (Z @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
            if (nearest == labels).all():
                break
            labels = nearest
            # In order of first row, so that the same groups always look the same.
            firsts = np.sort(np.unique(labels, return_index=True)[1])
            groups: Mask = labels == labels[firsts, None]
            owned = groups * shares
            centres = owned @ Z / owned.sum(axis=1, keepdims=True)
        if (key := np.packbits(groups).tobytes()) not in seen:
            seen.add(key)
            yield groups


def _ranks(rows: Floats, shares: Floats) -> Floats:
    """Replace each value by the share of its column that is below it, counting ties as half."""
    ranks = np.empty_like(rows)
    for k, column in enumerate(rows.T):
        which = np.unique(column, return_inverse=True)[1]
        mass = np.bincount(which, shares)
        ranks[:, k] = (mass.cumsum() - mass / 2)[which]
    return ranks


def _spread_out(Z: Floats, shares: Floats, m: int, rng: "np.random.Generator") -> Floats:
    """Pick up to m rows by greedy k-means++: each is the best of a few drawn far from the rest."""
    chosen = [int(rng.choice(len(Z), p=shares))]
    nearest = ((Z - Z[chosen[0]]) ** 2).sum(axis=1)
    while len(chosen) < m and (pull := shares * nearest).any():
        drawn = rng.choice(len(Z), size=4, p=pull / pull.sum())
        options = np.minimum(nearest, [((Z - Z[i]) ** 2).sum(axis=1) for i in drawn])
        best = int((options @ shares).astype(np.float32).argmin())  # rounding breaks no tie
        chosen.append(int(drawn[best]))
        nearest = options[best]
    return Z[chosen]
