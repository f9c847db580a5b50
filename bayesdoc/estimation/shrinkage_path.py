r"""Trying 16 amounts of shrinkage looks like 16 fits. It is one, because adding a sphere to a
covariance leaves its axes where they were.
"""

from collections.abc import Iterator

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.cholesky import Factors, Support, rounding_level
from bayesdoc._core.moments import Moments
from bayesdoc._core.types import Array, Floats, Indices, Mask
from bayesdoc.densities.conditioning import marginal_terms, pattern_batches
from bayesdoc.estimation.shrinkage import (
    Regularisation,
    borrow,
    mean_variance,
    rows_and_divisors,
    scatter_in,
)
from bayesdoc.estimation.support import find_support


class ShrinkagePath:
    r"""Score rows under every amount of shrinkage, from one decomposition.

    Let $\Sigma_k(\alpha)$ have the eigenvalues $e_j$ and the unit eigenvectors $u_j$. Then, up to
    a constant,

    $$
    % result: Log density along the shrinkage path
    \ln p(x \mid \omega_k) = -\frac12 \sum_j \Big[
    \frac{\big(u_j^\top (x - \mu_k)\big)^2}{(1 - \beta) e_j + \beta v}
    + \ln \big((1 - \beta) e_j + \beta v\big) \Big]
    $$

    Derivation:
        1. $I u_j = u_j$, so $u_j$ is also an eigenvector of
           $(1 - \beta)\, \Sigma_k(\alpha) + \beta v I$, with the eigenvalue
           $(1 - \beta) e_j + \beta v$.
        2. Along its eigenvectors a Gaussian's coordinates are independent, and the eigenvalues
           are their variances. The log density is the sum of theirs.

        The squares do not depend on $\beta$. Once they are known, another $\beta$ costs $d$
        products for each row and class.

    Args:
        moments: Each class's moments.
        ddof: As in `QDA`.
        betas: The values of $\beta$.
    """

    def __init__(self, moments: Moments, ddof: int, betas: Floats) -> None:
        self.moments, self.ddof, self.betas = moments, ddof, betas
        self.support = find_support(moments)
        self.scatter = scatter_in(moments, self.support)
        self.variance = mean_variance(moments, self.scatter, self.support, ddof)

    def log_densities(self, X: Array, alpha: float) -> Iterator[tuple[slice, Floats, Mask]]:
        """Yield blocks of shape (K, betas, rows), and which betas leave nothing singular."""
        support, means, betas = self.support, self.moments.means, self.betas[:, None]
        divisors = rows_and_divisors(self.moments, Regularisation(self.ddof, 0.0, alpha))[1]
        covs = borrow(self.scatter, alpha) / divisors
        values, axes = np.linalg.eigh(covs[:1] if alpha == 1 else covs)
        spectra = (1 - betas) * values[:, None] + betas * self.variance
        floor = rounding_level(support.rank) * spectra.max(axis=2, keepdims=True, initial=0)
        usable = (spectra > floor).all(axis=(0, 2))
        spectra[:, ~usable] = 1
        inverses, log_dets = 1 / spectra, np.log(spectra).sum(axis=2, keepdims=True)
        centres = support.project(means - means[0])[:, None] @ axes
        for block in row_blocks(len(X), len(means) * (support.rank + len(betas)) // 8, least=256):
            Z = X[block] - means[0]
            squares = np.square(support.project(Z) @ axes - centres)
            scores = -0.5 * (inverses @ squares.mT + log_dets)
            gaps = np.isnan(Z)
            gaps[:, support.constant] = False
            tied = gaps[:, support.tied].any(axis=1)
            free = gaps.any(axis=1) & ~tied
            batches = list(pattern_batches(gaps[free][:, support.free]))
            for k in range(len(means)) if gaps.any() else ():
                own, Z = k % len(axes), X[block] - means[k]
                if batches:
                    Y = support.project(np.nan_to_num(Z[free]))
                    terms = _free_marginals(Y, batches, axes[own], inverses[own])
                    scores[k][:, free] = -0.5 * (terms + log_dets[own])
                if tied.any():
                    scores[k][:, tied] = [
                        _marginal(Z[tied], axes[own], e, support) for e in spectra[own]
                    ]
            yield block, scores, usable


def _free_marginals(
    Y: Floats, batches: list[tuple[Indices, Indices]], axes: Floats, inverses: Floats
) -> Floats:
    """Integrate out gaps that are coordinates by themselves, and hold 0 in Y, for every beta.

    With precision P and g = Py, that takes g_mᵀ P_mm⁻¹ g_m from the squared distance, and adds
    ln |P_mm| to the log determinant.
    """
    precisions = axes * inverses[:, None] @ axes.T
    pull = Y @ precisions
    terms: Floats = np.einsum("bnr,nr->bn", pull, Y)
    for columns, rows in batches:
        blocks = precisions[:, columns[:, :, None], columns[:, None, :]]
        g = pull[:, rows[:, None, :], columns[:, :, None]]
        explained = (g * np.linalg.solve(blocks, g)).sum(axis=2)
        terms[:, rows] += np.linalg.slogdet(blocks).logabsdet[:, :, None] - explained
    return terms


def _marginal(Z: Floats, axes: Floats, spectrum: Floats, support: Support) -> Floats:
    """Integrate out gaps that linear relations may determine, for one beta."""
    sd = np.sqrt(spectrum)
    factors = support.lift(Factors(axes * sd, (axes / sd).T, float(np.log(spectrum).sum())))
    distances, log_dets, _ = marginal_terms(Z, factors, support)
    return -0.5 * (distances + log_dets)
