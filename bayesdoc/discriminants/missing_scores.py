"""Score rows that have missing values, for all the Gaussian classes at once."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from bayesdoc._core.blocks import row_blocks, shifted
from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.densities.conditioning import pattern_batches, project_rows
from bayesdoc.densities.gaussian import LOG_2PI, Gaussian

FARTHEST = 1e5  # the largest term of a product, whose rounding error is then about 1e-11

Form: TypeAlias = Callable[[Array], Floats]
"""Maps rows with NaN to log likelihoods of shape (K, n), up to a constant in each row.
A row that it cannot score accurately gets NaN.
"""


def projected_scores(means: Floats, residuals: Floats, lost: Floats) -> Floats:
    r"""Classes that share a covariance also share the work of integrating a value out.

    Whiten the row and the means, so that $y = W z$ and $u_k = W m_k$. Let $Q$ and
    $e = y - Q Q^\top y$ be as in [conditioning by projection][eq-conditioning-by-projection]. Then

    $$
    % result: Linear scores with missing values
    \begin{aligned}
    s_k = {} &u_k^\top e + \ln P(\omega_k) \\
    &- \tfrac12 \big( \lVert u_k \rVert^2 - \lVert Q^\top u_k \rVert^2 \big)
    \end{aligned}
    $$

    Derivation:
        1. The matrix $Q$ depends only on the covariance and on which features are missing. So one
           factorisation serves every class, and its determinant cancels from Bayes' rule.
        2. The squared distance from class $k$ is $\lVert e - (u_k - Q Q^\top u_k) \rVert^2$.
           Multiply it out, and drop $\lVert e \rVert^2$, which every class shares.
        3. Since $e$ is perpendicular to $Q$, the cross term is $-2 u_k^\top e$.
        4. By Pythagoras, the last term is $\lVert u_k \rVert^2 - \lVert Q^\top u_k \rVert^2$.

    Args:
        means: $u_k$, of shape (K, d).
        residuals: $e$, of shape (n, d).
        lost: $\lVert Q^\top u_k \rVert^2$, of shape (K, n).

    Returns:
        $s_k$ without the prior, of shape (K, n).
    """
    scores = means @ residuals.T  # steps 2 and 3
    scores -= 0.5 * (np.einsum("kd,kd->k", means, means)[:, None] - lost)  # step 4
    return scores


def masked_scores(weights: Floats, Z: Floats) -> Floats:
    r"""If the features are independent, a missing one only drops its own terms.

    Let $o_j$ be 1 if feature $j$ is observed. If it is missing, let $o_j = z_j = 0$. Then

    $$
    % result: Diagonal scores with missing values
    \begin{aligned}
    s_k = {} &\ln P(\omega_k) \\
    &+ \sum_j \big( c_{kj}\, o_j + w_{kj}\, z_j + q_{kj}\, z_j^2 \big)
    \end{aligned}
    $$

    Derivation:
        1. The log density of feature $j$ is a quadratic, $c_{kj} + w_{kj} z_j + q_{kj} z_j^2$. The
           log likelihood is the sum of these over the observed features.
        2. With $o_j = z_j = 0$, a missing feature adds nothing. So the sum may run over them all.
        3. That sum is one matrix product, whichever values are missing.

    Args:
        weights: $c_{kj}$, $w_{kj}$ and $q_{kj}$ side by side, of shape (K, 3d).
        Z: The points $z$, of shape (n, d), with NaN for a missing value.

    Returns:
        $s_k$ without the prior, of shape (K, n).
    """
    observed = ~np.isnan(Z)  # step 2
    Z = np.where(observed, Z, 0.0)
    scores: Floats = weights @ np.hstack([observed, Z, Z * Z]).T  # steps 1 and 3
    return scores


def marginal_scores(precisions: Floats, Z: Floats, columns: Indices) -> Floats:
    r"""Classes with their own covariances each factorise only the block of the missing features.

    Let $\Lambda = \Sigma^{-1}$ and $z = x - \mu$, with 0 for each missing value. Write $m$ for the
    $q$ missing features, $h = (\Lambda z)_m$ and $\Lambda_{mm} = L L^\top$. Then

    $$
    % result: Marginal density from the precision
    \begin{aligned}
    \ln p(x_o) = {} &\ln p(\mu) + \tfrac q2 \ln 2\pi - \ln \lvert L \rvert \\
    &- \tfrac12 \big( z^\top \Lambda z - \lVert L^{-1} h \rVert^2 \big)
    \end{aligned}
    $$

    Derivation:
        1. Move the missing values by $t$. The squared distance becomes
           $z^\top \Lambda z + 2 t^\top h + t^\top \Lambda_{mm} t$.
        2. Complete the square. With $v = L^{-1} h$, it is
           $z^\top \Lambda z - \lVert v \rVert^2 + \lVert L^\top t + v \rVert^2$. Since $L$ is
           triangular, each entry of $v$ follows from those before it.
        3. Only the last term holds $t$. Integrating over $t$ turns its exponential into the factor
           $(2\pi)^{q/2} / \lvert L \rvert$.

    Args:
        precisions: $\Lambda$, of shape (K, d, d).
        Z: $z$, of shape (K, patterns, rows, d). The rows of a pattern lack the same features.
        columns: $m$, of shape (patterns, q).

    Returns:
        $\ln p(x_o)$ without its first two terms, of shape (K, patterns, rows).
    """
    K, d = precisions.shape[:2]
    slopes = (Z.reshape(K, -1, d) @ precisions).reshape(Z.shape)  # step 1
    v = np.take_along_axis(slopes, columns[None, :, None], axis=3)
    cells = columns[:, :, None] * d + columns[:, None]
    L = np.linalg.cholesky(precisions.reshape(K, -1).take(cells, axis=1))  # step 2
    for j in range(columns.shape[1]):
        v[..., j] -= np.einsum("kpi,kpni->kpn", L[..., j, :j], v[..., :j])
        v[..., j] /= L[..., j, j, None]
    squares = np.einsum("...j,...j", Z, slopes) - np.einsum("...j,...j", v, v)
    scores: Floats = -0.5 * squares - np.log(L.diagonal(0, 2, 3)).sum(2)[..., None]  # step 3
    return scores


def shared_form(gaussians: Sequence[Gaussian], centre: Floats) -> Form:
    """Prepare `projected_scores`, for classes with one full covariance."""
    means = gaussians[0].whiten(np.array([g.mean for g in gaussians]) - centre)
    reach = abs(means).max(initial=0)

    def form(X: Array) -> Floats:
        found = project_rows(shifted(X, centre), gaussians[0].factors, means)
        scores = projected_scores(means, found.residuals, found.lost)
        # So far out, the rounding of e could decide between classes that ought to tie.
        scores[:, abs(found.residuals).max(axis=1, initial=0) * reach > FARTHEST] = np.nan
        return scores

    return form


def separate_form(gaussians: Sequence[Gaussian]) -> Form | None:
    """Prepare `marginal_scores`, unless features are so nearly related that it loses digits."""
    if len(gaussians) * gaussians[0].n_features < 100:  # the densities are then as fast
        return None
    if any(g.support is not None and len(g.support.tied) for g in gaussians):
        return None
    precisions = np.array([g.whitener_matrix.T @ g.whitener_matrix for g in gaussians])
    means, peaks = np.array([g.mean for g in gaussians]), np.array([g.log_peak for g in gaussians])
    diagonals = precisions.diagonal(0, 1, 2)
    inflation = (diagonals * [g.variances for g in gaussians]).sum(axis=1).max()
    varies = diagonals[0] > 0
    if not inflation < FARTHEST or ((diagonals > 0) != varies).any():
        return None

    def form(X: Array) -> Floats:
        scores, missing = np.empty((len(means), len(X))), np.isnan(X)
        for columns, rows in pattern_batches(missing & varies):
            points, blank = X[rows], missing[rows]
            for some in row_blocks(len(means), points.size + columns.size * columns.shape[1]):
                Z = np.where(blank, 0.0, points - means[some, None, None])
                scores[some, rows] = marginal_scores(precisions[some], Z, columns)
        # Rounding grows with the distance, and with how far the terms of the square cancel.
        reach = abs(scores.max(axis=0)) * inflation / len(varies)
        scores[:, reach > 10 * FARTHEST] = np.nan
        scores += peaks[:, None]
        return scores

    return form


def diagonal_form(gaussians: Sequence[Gaussian], centre: Floats) -> Form:
    """Prepare `masked_scores`, for classes with diagonal covariances."""
    W, m = np.array([g.factors.whitener for g in gaussians]), np.array([g.mean for g in gaussians])
    u = W * (m - centre)
    constants = np.where(W > 0, np.log(W) - (u * u + LOG_2PI) / 2, 0.0)  # W is 0 if constant
    weights = np.hstack([constants, W * u, -W * W / 2])
    # In each feature, take the widest class's terms from all, so that shared terms cancel exactly.
    weights -= weights[np.tile(W.argmin(axis=0), 3), np.arange(weights.shape[1])]
    return lambda X: masked_scores(weights, shifted(X, centre))
