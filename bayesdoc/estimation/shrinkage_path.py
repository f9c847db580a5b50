r"""Trying 16 amounts of shrinkage looks like 16 fits. It is one, because adding a sphere to a
covariance leaves its axes where they were.
"""

from collections.abc import Iterator

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.cholesky import Factors, rounding_level
from bayesdoc._core.moments import Moments
from bayesdoc._core.types import Array, Floats, Mask
from bayesdoc.densities.conditioning import Batch, condition_rows, pattern_batches
from bayesdoc.estimation.shrinkage import (
    Regularisation,
    borrow,
    mean_variance,
    rows_and_divisors,
    scatter_in,
)
from bayesdoc.estimation.support import find_support


def path_log_densities(Y: Floats, spectra: Floats) -> Floats:
    r"""One set of eigenvectors gives the log density under every amount of shrinkage.

    Let $\Sigma_k(\alpha)$ have the eigenvalues $e_j$ and the unit eigenvectors $u_j$. Then, up to
    a constant,

    $$
    % result: Log density along the shrinkage path
    \begin{aligned}
    \ln p(x \mid \omega_k) &= -\frac12 \sum_j
    \frac{\big(u_j^\top (x - \mu_k)\big)^2}{(1 - \beta) e_j + \beta v} \\
    &\quad - \frac12 \sum_j \ln \big((1 - \beta) e_j + \beta v\big)
    \end{aligned}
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
        Y: The coordinates $u_j^\top (x - \mu_k)$, of shape (K, n, d).
        spectra: The eigenvalues of step 1, of shape (K, betas, d).

    Returns:
        Shape (K, betas, n).
    """
    squares = np.square(Y)  # the same for every β
    r2 = (1 / spectra) @ squares.mT
    log_dets = np.log(spectra).sum(axis=2, keepdims=True)
    r2 += log_dets
    logs: Floats = np.multiply(r2, -0.5, out=r2)  # step 2
    return logs


class ShrinkagePath:
    r"""Score rows under every amount of shrinkage, from one decomposition.

    Args:
        moments: Each class's moments.
        ddof: As in `QDA`.
        betas: The values of $\beta$.
    """

    def __init__(self, moments: Moments, ddof: int, betas: Floats) -> None:
        self.moments, self.ddof, self.betas = moments, ddof, betas
        self.support = find_support(moments)
        self.scatter = scatter_in(moments, self.support)
        self.variance = mean_variance(moments, self.support, ddof)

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
        centres = support.project(means - means[0])[:, None] @ axes
        width = len(means) * (support.rank + len(betas)) // 8
        for block in row_blocks(len(X), width, least=min(max(support.rank, 16), 256)):
            rows = X[block]
            scores = path_log_densities(support.project(rows - means[0]) @ axes - centres, spectra)
            missing = np.isnan(rows)
            missing[:, support.constant] = False
            tied = missing[:, support.tied].any(axis=1)
            free = missing.any(axis=1) & ~tied
            batches = list(pattern_batches(missing[free][:, support.free]))
            for k, mean in enumerate(means if missing.any() else ()):
                own = k % len(axes)
                if batches:  # without this path, RDA takes up to 3.5 times as long to fit
                    Y = support.project(np.nan_to_num(rows[free] - mean))
                    scores[k][:, free] = _free_marginals(Y, batches, axes[own], spectra[own])
                if tied.any():
                    Z = rows[tied] - mean
                    scores[k][:, tied] = [self._marginal(Z, axes[own], e) for e in spectra[own]]
            yield block, scores, usable

    def _marginal(self, Z: Floats, axes: Floats, spectrum: Floats) -> Floats:
        """Score rows x - μ whose missing values a linear relation may fix, for one beta."""
        sd = np.sqrt(spectrum)
        factors = Factors(axes * sd, (axes / sd).T, float(np.log(spectrum).sum()))
        residuals, log_dets, _ = condition_rows(Z, self.support.lift(factors))
        logs: Floats = -0.5 * ((residuals**2).sum(axis=1) + log_dets)
        return logs


def _free_marginals(Y: Floats, batches: list[Batch], axes: Floats, spectra: Floats) -> Floats:
    """Score rows whose missing values are coordinates by themselves, and hold 0, for every beta.

    With the precision P and g = Py, integrating them out takes g_mᵀ P_mm⁻¹ g_m from the squared
    distance, and adds ln |P_mm| to the log determinant.
    """
    precisions = axes / spectra[:, None] @ axes.T
    slopes = Y @ precisions
    terms: Floats = np.einsum("bnr,nr->bn", slopes, Y) + np.log(spectra).sum(axis=1, keepdims=True)
    for columns, rows in batches:
        blocks = precisions[:, columns[:, :, None], columns[:, None, :]]
        g = slopes[:, rows[:, None, :], columns[:, :, None]]
        explained = (g * np.linalg.solve(blocks, g)).sum(axis=2)
        terms[:, rows] += np.linalg.slogdet(blocks).logabsdet[:, :, None] - explained
    return -0.5 * terms
