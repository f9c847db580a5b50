"""Log likelihoods of Gaussian classes, in the fastest form that stays accurate."""

from collections.abc import Iterator, Sequence

import numpy as np

from bayesdoc._core.blocks import centred, deviations, row_blocks, shifted
from bayesdoc._core.types import Array, Floats
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.discriminants.discrete_scores import discrete_scorer
from bayesdoc.discriminants.scoring import FAR, Scorer

# An expanded form adds terms that cancel. While they stay below this size, a log posterior
# is off by about 1e-11 at most. Beyond it, a form that does not cancel is used.
CANCELLATION = 1e5


class Linear(Scorer):
    """One covariance: with z = x - c and m = μ - c, the score is mᵀΣ⁻¹z - ½ mᵀΣ⁻¹m.

    This is -½ (z - m)ᵀΣ⁻¹(z - m) without -½ zᵀΣ⁻¹z, which every class shares.
    """

    least_rows = 2000

    def __init__(self, gaussians: Sequence[Gaussian], means: Floats, centre: Floats) -> None:
        super().__init__(gaussians)
        self.weights = np.asfortranarray(gaussians[0].solve(means - centre))
        distances = (gaussians[0].whiten(means - centre) ** 2).sum(axis=1)
        self.size, self.offsets = float(distances.max()), 0.5 * (distances.min() - distances)
        self.centre: Floats | None = centre
        if (abs(self.weights) @ abs(centre)).max() < CANCELLATION:
            self.centre, self.offsets = None, self.offsets - self.weights @ centre

    def __call__(self, X: Array) -> Floats:
        return self.weights @ self._columns(X)

    @np.errstate(all="ignore")
    def two_posteriors(self, X: Array, log_priors: Floats) -> Floats | None:
        """For two classes, one product gives the log odds h, and P(second) = eʰ / (1 + eʰ).

        Returns shape (2, n), or None if some row needs the care of the general path.
        """
        (first, second), offsets = self.weights, self.offsets + log_priors
        # BLAS is slow to multiply very short rows by a vector, and quick by a matrix.
        weights = np.asfortranarray([second - first] * (2 if len(first) < 8 else 1))
        result, plain = np.empty((2, len(X))), self.centre is None and X.dtype == np.float64
        for rows in row_blocks(len(X), 8 + (0 if plain else len(first))):
            odds = (weights @ self._columns(X[rows]))[0]
            odds += offsets[1] - offsets[0]
            if not max(odds.max(), -odds.min()) < FAR:
                return None
            np.exp(odds, out=odds)
            total = odds + 1
            np.divide(1, total, out=result[0, rows])
            np.fmin(np.divide(odds, total, out=odds), 1, out=result[1, rows])  # inf / inf is 1
        return result

    def _columns(self, X: Array) -> Floats:
        return (
            X.T.astype(np.float64, copy=False) if self.centre is None else centred(X, self.centre)
        )


class Anchored(Scorer):
    """One covariance, with classes too far apart to share a centre: use each row's nearest."""

    def __init__(self, gaussians: Sequence[Gaussian], means: Floats, rough: Linear) -> None:
        super().__init__(gaussians)
        self.gaussians, self.means, self.rough = gaussians, means, rough
        self.anchors: dict[int, Linear] = {}
        # Each pass brings the anchor at least twelve digits nearer, in squared distance.
        self.passes = int(np.log10(np.fmin(rough.size, 1e300) + 1) // 12) + 1

    def __call__(self, X: Array) -> Floats:
        scores = self.rough(X) + self.rough.offsets[:, None]
        for _ in range(self.passes):
            nearest = scores.argmax(axis=0)
            for k in np.unique(nearest).tolist():
                if k not in self.anchors:
                    self.anchors[k] = Linear(self.gaussians, self.means, self.means[k])
                kernel = self.anchors[k]
                scores[:, nearest == k] = kernel(X[nearest == k]) + kernel.offsets[:, None]
        return scores


class Expanded(Scorer):
    """The quadratic multiplied out: one product with the terms zᵢ and zᵢzⱼ, for z = x - c.

    With m = μ - c, -½ (z - m)ᵀΣ⁻¹(z - m) = mᵀΣ⁻¹z - ½ zᵀΣ⁻¹z - ½ mᵀΣ⁻¹m, which is linear in them.
    """

    def __init__(self, gaussians: Sequence[Gaussian], means: Floats, centre: Floats) -> None:
        super().__init__(gaussians)
        self.centre, self.diagonal = centre, all(g.is_diagonal for g in gaussians)
        shifts = means - centre
        reach = abs(shifts) + np.sqrt([g.variances for g in gaussians])
        if self.diagonal:
            precisions = np.array([g.factors.whitener for g in gaussians]) ** 2
            linear, quadratic = precisions * shifts, -0.5 * precisions
            self.size = float((precisions * reach**2).sum(axis=1).max())
        else:
            whiteners = np.array([g.whitener_matrix for g in gaussians])
            precisions = whiteners.mT @ whiteners
            i, j = np.triu_indices(len(centre))
            linear = (precisions @ shifts[:, :, None])[:, :, 0]
            quadratic = precisions[:, i, j] * np.where(i == j, -0.5, -1.0)
            self.size = float((reach[:, None] @ abs(precisions) @ reach[:, :, None]).max())
        # Subtracting one class's weights from all makes terms that classes share cancel exactly.
        peaks = np.array([g.log_peak for g in gaussians])
        weights = np.concatenate([linear, quadratic], axis=1)
        self.reference = peaks.argmin()
        self.weights: Floats = np.subtract(weights, weights[self.reference], order="F")
        self.offsets = peaks - peaks.min() - 0.5 * (linear * shifts).sum(axis=1)
        self.width = len(gaussians) + (len(centre) if self.diagonal else weights.shape[1])
        self.least_rows = 256 if self.diagonal else 2000

    def __call__(self, X: Array) -> Floats:
        d = len(self.centre)
        if self.diagonal:
            Z = deviations(X, self.centre)
            scores = self.weights[:, :d] @ Z
            scores += self.weights[:, d:] @ np.square(Z, out=Z)
            return scores
        terms = np.empty((self.weights.shape[1], len(X)))
        Z, start = np.subtract(X.T, self.centre[:, None], out=terms[:d]), d
        for i in range(d):
            np.multiply(Z[i], Z[i:], out=terms[start : start + d - i])
            start += d - i
        return self.weights @ terms


class Nested(Expanded):
    """The same polynomial by Horner's rule: Σⱼ zⱼ (bⱼ + Σᵢ wᵢⱼ zᵢ), the inner sum over i ≤ j.

    No product zᵢzⱼ is formed, and the class whose weights were subtracted costs nothing.
    """

    def __init__(self, gaussians: Sequence[Gaussian], means: Floats, centre: Floats) -> None:
        super().__init__(gaussians, means, centre)
        d, self.others = len(centre), np.delete(np.arange(len(means)), self.reference)
        weights = self.weights[self.others]
        triangles = np.zeros((len(weights), d, d + 1))
        i, j = np.triu_indices(d)
        triangles[:, :, 0], triangles[:, j, i + 1] = weights[:, :d], weights[:, d:]
        self.panels = Panels(triangles, centre)
        self.width, self.least_rows = self.panels.needs

    def __call__(self, X: Array) -> Floats:
        scores = np.zeros((len(self.offsets), len(X)))
        scores[self.others] = sum(np.einsum("kin,in->kn", *each) for each in self.panels(X))
        return scores


class Whitened(Scorer):
    """-½‖W(x - c) - W(μ - c)‖², where Σ⁻¹ = WᵀW: a sum of squares, in which nothing cancels."""

    def __init__(self, gaussians: Sequence[Gaussian], means: Floats, centre: Floats) -> None:
        super().__init__(gaussians)
        self.offsets = np.array([g.log_peak for g in gaussians])
        W, shifts = np.array([g.whitener_matrix for g in gaussians]), (means - centre)[:, :, None]
        self.size = float((abs(W) @ abs(shifts)).max(initial=0))
        self.panels = Panels(np.concatenate([-W @ shifts, W], axis=2), centre)
        self.width, self.least_rows = self.panels.needs

    def __call__(self, X: Array) -> Floats:
        scores = np.zeros((len(self.offsets), len(X)))
        for Y, _ in self.panels(X):
            scores += np.einsum("kin,kin->kn", Y, Y)
        scores *= -0.5
        return scores


class Panels:
    """Multiplies (1, x - c) by a triangular matrix for each class, with the classes stacked.

    The triangles are cut across into panels, and each reads only the features that it uses. That
    skips nearly half of the multiplications.
    """

    def __init__(self, triangles: Floats, centre: Floats) -> None:
        (self.count, rank, columns), self.centre = triangles.shape, centre
        self.height = 16 if rank <= 128 else 64
        self.panels: list[Floats] = []
        for start in range(0, rank, self.height):
            panel = triangles[:, start : start + self.height]
            # The last panel reads every feature, so that no NaN or infinity goes unseen.
            last = start + self.height >= rank
            used = columns if last else np.flatnonzero(panel.any(axis=(0, 1))).max(initial=0) + 1
            self.panels.append(np.asfortranarray(panel[:, :, :used].reshape(-1, used)))
        self.needs = columns + self.count * min(rank, self.height), 1000

    def __call__(self, X: Array) -> Iterator[tuple[Floats, Floats]]:
        """Yield each panel's result, (K, height, n), with the same rows of x - c."""
        Z = np.empty((len(self.centre) + 1, len(X)))
        Z[0] = 1
        if 8 <= len(self.centre) <= 128:  # turning rows into columns is quicker within the cache
            Z[1:] = shifted(X, self.centre).T
        else:
            np.subtract(X.T, self.centre[:, None], out=Z[1:])
        for i, panel in enumerate(self.panels):
            Y = (panel @ Z[: panel.shape[1]]).reshape(self.count, -1, len(X))
            yield Y, Z[1 + i * self.height :][: self.height]


def fastest_scorer(densities: Sequence[Density]) -> Scorer:
    """Pick the kernel for a list of class densities."""
    gaussians = [density for density in densities if isinstance(density, Gaussian)]
    if len(gaussians) < len(densities):
        return discrete_scorer(densities, fastest_scorer)
    means = np.array([g.mean for g in gaussians])
    centre = means[0] + (means - means[0]).mean(axis=0)
    n_classes, d = means.shape
    if all(gaussians[0].shares_covariance(g) for g in gaussians):
        linear = Linear(gaussians, means, centre)
        apart = n_classes > 2 and not linear.size < CANCELLATION
        return Anchored(gaussians, means, linear) if apart else linear
    diagonal = all(g.is_diagonal for g in gaussians)
    # With many classes, the products zᵢzⱼ are worth forming, since all the classes share them.
    many = d <= min(2 * n_classes, 64)
    if diagonal or many or (n_classes <= 8 and d <= min(512, 2 * gaussians[0].rank)):
        expanded = (Expanded if diagonal or many else Nested)(gaussians, means, centre)
        if expanded.size < CANCELLATION:
            return expanded
    if not diagonal and len({g.whitener_matrix.shape for g in gaussians}) == 1:
        whitened = Whitened(gaussians, means, centre)
        if whitened.size < CANCELLATION:
            return whitened
    return Scorer(densities)
