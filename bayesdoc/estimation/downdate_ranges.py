r"""Shrinkage measures each feature in units of its range. If we remove the sample that has the
largest or smallest value of a feature, that range becomes narrower, and the sphere changes. In a
table with more features than samples, this happens for almost every sample. The change touches
only a few directions, so a downdate still serves.
"""

from collections.abc import Iterator

import numpy as np

from bayesdoc._core.moments import rounding_range, varying_columns
from bayesdoc._core.progress import track
from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.estimation.downdate import LEAST_LEFT, NOTHING_LEFT, Downdate, moments_without_row
from bayesdoc.estimation.shrinkage import squares_of

LEAST_EIGENVALUE = 1e-6  # of C, below which subtraction has lost too many digits


def narrowed_sphere(B: Floats, rho: Floats) -> Floats:
    r"""Narrower ranges take a few terms of the form $w w^\top$ from the sphere.

    Let the range of feature $j$ be multiplied by $\rho_j \le 1$. The samples vary along the
    orthonormal columns of $B$. Let $P$ have the row $\sqrt{\rho_j^{-2} - 1}\, B_j$ for each feature
    that changes, with the singular values $s_i$ and the right singular vectors $p_i$. In the
    coordinates of $B$, the identity matrix of the sphere becomes

    $$
    % result: Sphere with narrower ranges
    \begin{gathered}
    I - \sum_i w_i w_i^\top \\
    w_i = \frac{s_i}{\sqrt{1 + s_i^2}}\, p_i
    \end{gathered}
    $$

    Derivation:
        1. In the new units, a step $Bu$ has the squared length $\sum_j (B_j u / \rho_j)^2$. That is
           $u^\top (I + P^\top P)\, u$. So the new sphere has the covariance $(I + P^\top P)^{-1}$.
        2. This inverse has the eigenvalue $1 / (1 + s_i^2)$ along $p_i$, and 1 elsewhere. Subtract
           it from $I$, and $s_i^2 / (1 + s_i^2)$ is left along each $p_i$.

    Args:
        B: The rows $B_j$ of the features that change, of shape (q, d).
        rho: Their $\rho_j$, of shape (q,).

    Returns:
        The $w_i$, as rows.
    """
    P = np.sqrt(1 / rho**2 - 1)[:, None] * B  # step 1
    _, s, p = np.linalg.svd(P, full_matrices=False)
    w: Floats = (s / np.sqrt(1 + s**2))[:, None] * p  # step 2
    return w


def distance_without_terms(U: Floats, W: Floats) -> tuple[Floats, Floats]:
    r"""Several terms can be taken from a covariance at once, with one small decomposition.

    Whiten with $D$, so that the covariance is $I - W^\top W$. Each row of $W$ is a term: one for
    the removed sample, and the others for the sphere. With $C = I - W W^\top$,

    $$
    % result: Distance and determinant without several terms
    \begin{aligned}
    &u^\top (I - W^\top W)^{-1} u \\
    &\quad = u^\top u + (W u)^\top C^{-1} (W u) \\
    &\lvert I - W^\top W \rvert = \lvert C \rvert
    \end{aligned}
    $$

    Derivation:
        1. $C$ has only one row and one column for each term. Find its eigenvalues and eigenvectors.
        2. The inverse of $I - W^\top W$ is $I + W^\top C^{-1} W$. This is the **Woodbury formula**.
           To check it, multiply the two matrices, and use $(I - W^\top W)\, W^\top = W^\top C$.
        3. $W^\top W$ and $W W^\top$ have the same eigenvalues, apart from zeros. So the two
           determinants are equal.

    Args:
        U: The whitened steps $u$, as rows, of shape (..., n, d).
        W: $W$, of shape (..., q, d).

    Returns:
        The squared distances, and the eigenvalues of $C$, whose product is the determinant.
    """
    values, vectors = np.linalg.eigh(np.eye(W.shape[-2]) - W @ W.mT)  # step 1
    along = U @ W.mT @ vectors
    distances = (U * U).sum(axis=-1) + (along**2 / values[..., None, :]).sum(axis=-1)  # step 2
    return distances, values


def scores_in_new_units(
    downdate: Downdate, beta: float, X: Array, codes: Array, rows: Indices
) -> Floats:
    """Score some rows of the whole table X exactly, each in the ranges that the others have.

    The log likelihoods have shape (K, rows), with NaN for a row that only a refit can score.
    """
    moments, support = downdate.moments, downdate.support
    K, columns, alpha = len(moments.counts), varying_columns(moments), downdate.alpha
    scores = np.full((K, len(rows)), np.nan)
    if downdate.diagonal:
        spectra, ranks = downdate.scatters, np.full(len(rows), support.rank)
    else:
        spectra, axes = np.linalg.eigh(downdate.scatters)
        rest = 1 - downdate.shares_of_scatter(X[rows], np.ones(len(rows)))
        ranks = np.select([rest > LEAST_LEFT, abs(rest) < NOTHING_LEFT], [0, -1], np.nan)
        ranks += support.rank
    squares = (squares_of(moments).sum(axis=0) / support.scale**2)[columns]
    present, n = downdate.counts.sum(axis=0), len(X) - 1
    free = n - downdate.regularisation.ddof * K
    ratios = _narrowed_ranges(X[:, columns].astype(np.float64), rows)
    for i, rho in zip(track(range(len(rows))), ratios, strict=True):
        x, own = X[rows[i]], np.arange(K) == codes[rows[i]]
        z = ((x - moments.means[own][0]) / support.scale)[columns]
        known, (stretch, g) = ~np.isnan(z), moments_without_row(downdate.counts[own][0], 1.0)
        z, kept, share = np.where(known, z, 0.0), rho > 0, np.where(own, 1.0, alpha)[:, None]
        m = downdate.divisors - share * (known if downdate.diagonal else 1)
        left = ((squares - g * z**2) * n / (present - known))[kept]
        usable = (m > 0).all() and rho[kept].min(initial=1) ** 2 > LEAST_LEFT
        if not (usable and free > 0 and left.sum() > LEAST_LEFT * squares.sum() and ranks[i] > 0):
            continue
        rank = kept.sum() if downdate.diagonal else ranks[i]
        sphere, factor = beta * (left / rho[kept] ** 2).sum() / free / rank, (1 - beta) / m
        z = support.project(x - moments.means[own][0])
        U = z + (downdate.centres[own] - downdate.centres)
        U[own] *= stretch
        if downdate.diagonal:
            D = factor * (spectra - share * g * z**2) + sphere * rho**2
            scores[:, i] = -0.5 * (U**2 / D + np.log(D))[:, kept & known].sum(axis=1)
            continue
        # A column that is left constant adds the same to every score, whatever its variance.
        changed, covs = kept & (rho < 1), slice(len(axes))
        w = narrowed_sphere(support.axes[columns[changed]], rho[changed]) * np.sqrt(sphere)
        sd = np.sqrt(factor[covs] * spectra + sphere)[:, None]
        W = np.vstack([z, w]) @ axes / sd
        W[:, 0] *= np.sqrt(factor * share * g)[covs]
        if np.isfinite(W).all():
            r2, values = distance_without_terms(U.reshape(len(axes), -1, len(z)) @ axes / sd, W)
            log_dets = 2 * np.log(sd).sum(axis=2) + np.log(values).sum(axis=1, keepdims=True)
            scores[:, i] = (
                -0.5 * (r2 + log_dets).ravel() if values.min() > LEAST_EIGENVALUE else np.nan
            )
    return scores


def _narrowed_ranges(X: Floats, rows: Indices) -> Iterator[Floats]:
    """Yield the share of each range that is left without each row, or 0 if it is mere rounding."""
    (low, next_low), (high, next_high) = (s * np.partition(s * X, 1, axis=0)[:2] for s in (1, -1))
    for x in X[rows]:
        ends = np.where(x == low, next_low, low), np.where(x == high, next_high, high)
        span = ends[1] - ends[0]
        yield np.where(span > rounding_range(*ends), span / (high - low), 0.0)
