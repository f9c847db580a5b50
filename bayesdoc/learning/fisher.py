r"""An iris has four measurements, but three class means always lie in a plane. After whitening,
`LDA` goes by the ordinary distance to each mean. A step at right angles to the plane then adds the
same to all three squared distances, and cannot help to tell the classes apart. So two numbers for
each flower hold all that `LDA` uses, and the first holds 99% of the separation.
"""

from typing import NamedTuple

import numpy as np

from bayesdoc._core.types import Array, Floats
from bayesdoc.densities.conditioning import condition_rows
from bayesdoc.densities.gaussian import Gaussian


class Coordinates(NamedTuple):
    """The origin (d,), the directions as columns (d, m), and their shares of separation (m,)."""

    centre: Floats
    directions: Floats
    shares: Floats


def discriminant_coordinates(gaussians: list[Gaussian], priors: Floats) -> Coordinates:
    r"""Find Fisher's directions, along which the classes lie furthest apart for their spread.

    Let $\bar\mu = \sum_k P(\omega_k)\, \mu_k$, and let
    $B = \sum_k P(\omega_k) (\mu_k - \bar\mu)(\mu_k - \bar\mu)^\top$ be the covariance of the means.
    Let $\Sigma$ be the covariance that the classes share. The **separation** $J$ along a direction
    $a$ is the variance of the means over the variance within a class. It is stationary where

    $$
    % result: Fisher's discriminant directions
    B a_j = J_j\, \Sigma a_j, \qquad J(a) = \frac{a^\top B a}{a^\top \Sigma a}
    $$

    `LDA.transform` returns the coordinates $a_j^\top (x - \bar\mu)$, in falling order of $J_j$.
    Within a class they are uncorrelated and have variance 1. The share of separation along each
    is $J_j / \sum_i J_i$.

    Derivation:
        1. Let $W^\top$ be a whitening matrix, so that $W \Sigma W^\top = I$, and write
           $a = W^\top u$. Then $J = u^\top W B W^\top u / u^\top u$.
        2. That is the variance of the whitened means along $u$. As for principal axes, it is
           greatest at the leading eigenvector of $W B W^\top$. Among directions perpendicular to
           that, it is greatest at the next, and so on. Its values there are the eigenvalues $J_j$.
        3. Multiply $W B W^\top u = J u$ by $W^{-1}$, and use $\Sigma = W^{-1} W^{-\top}$, to get
           $B a = J\, \Sigma a$.
        4. The $K$ vectors $\mu_k - \bar\mu$ have a weighted sum of zero, so at most $K - 1$ of
           the $J_j$ are positive.

        The code never forms $W B W^\top$. It is $M^\top M$, where row $k$ of $M$ is the whitened
        $\mu_k - \bar\mu$ times $\sqrt{P(\omega_k)}$. So the $u_j$ are the right singular vectors of
        $M$, and the $J_j$ are the squares of its singular values.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.iris()
        >>> model = bd.LDA().fit(X, y)
        >>> model.transform(X).shape, model.explained_variance_ratio_.round(4)
        ((150, 2), array([0.9912, 0.0088]))
    """
    means, W = np.array([g.mean for g in gaussians]), gaussians[0].whitener_matrix
    centre = means[0] + priors @ (means - means[0])
    whitened = (means - centre) @ W.T  # step 1
    M = np.sqrt(priors)[:, None] * whitened
    # Step 2.
    _, sizes, axes = np.linalg.svd(M, full_matrices=False)
    m = min(len(means) - 1, len(W))  # step 4
    U = axes[:m].T * _signs(whitened @ axes[:m].T)
    # Relative to the largest, so that no square overflows.
    J = (sizes[:m] / (sizes.max(initial=0) or 1.0)) ** 2
    # The directions are a = Wᵀu, by step 1.
    return Coordinates(centre, W.T @ U, J / (J.sum() or 1))


def _signs(places: Floats) -> Floats:
    """Choose the sign of each direction that makes the first class that is off centre negative."""
    first = (abs(places) >= 1e-6 * abs(places).max(axis=0)).argmax(axis=0)
    return np.where(places[first, np.arange(len(first))] > 0, -1.0, 1.0)


def expected_rows(X: Array, gaussians: list[Gaussian], posteriors: Floats) -> Floats:
    """Fill in each missing value by its expectation given its row, the class being unknown."""
    means, factors = np.array([g.mean for g in gaussians]), gaussians[0].factors
    # The expectation is linear in the class's mean, so the means can be averaged first.
    centres = means[0] + posteriors @ (means - means[0])
    filled: Floats = centres + condition_rows(X - centres, factors)[0] @ factors.root.T
    return filled
