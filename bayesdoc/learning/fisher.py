r"""Each iris has four measurements, so we cannot draw the flowers directly. Can we draw them in two
dimensions, and lose nothing that `LDA` uses?

We can, because there are three classes, and three means always lie in a plane. First whiten the
features, so that the shared covariance becomes $I$. `LDA` then compares the ordinary distances from
a flower to the three means. Moving the flower perpendicular to the plane adds the same amount to
all three squared distances. So only its position within the plane affects the posteriors.

[Fisher (1936)][fisher-1936] used these flowers to find the direction that best separates two
classes. The axes that extend his idea to more classes are called **Fisher's discriminant
coordinates**.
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
    r"""Fisher's directions make the class means far apart, compared with the spread in a class.

    The overall mean is $\bar\mu = \sum_k P(\omega_k)\, \mu_k$. The **between-class covariance** is
    $B = \sum_k P(\omega_k) (\mu_k - \bar\mu)(\mu_k - \bar\mu)^\top$. The **within-class
    covariance** $\Sigma$ is the one that the classes share.

    Project the samples onto a direction $a$. The class means then have the variance $a^\top B a$,
    and each class has the variance $a^\top \Sigma a$. Their ratio $J(a)$ is **Fisher's criterion**,
    which measures the separation. The best directions $a_j$ solve an eigenvalue problem:

    $$
    % result: Fisher's discriminant directions
    \begin{gathered}
    J(a) = \frac{a^\top B a}{a^\top \Sigma a} \\
    B a_j = J_j\, \Sigma a_j
    \end{gathered}
    $$

    Here $J_j = J(a_j)$. `LDA.transform` returns the coordinates $a_j^\top (x - \bar\mu)$, with the
    largest $J_j$ first. Within a class, the coordinates are uncorrelated and have variance 1.
    Coordinate $j$ holds the fraction $J_j / \sum_i J_i$ of the separation.

    Derivation:
        1. Let $W^\top$ be a whitening matrix, so that $W \Sigma W^\top = I$. Substitute
           $a = W^\top u$. Then $J = u^\top W B W^\top u / u^\top u$.
        2. This is the variance of the whitened means along $u$. As with principal components, it is
           greatest when $u$ is the first eigenvector of $W B W^\top$. The best direction
           perpendicular to that one is the second eigenvector, and so on. The values of $J$ in
           these directions are the eigenvalues $J_j$.
        3. An eigenvector satisfies $W B W^\top u = J u$. Multiply both sides by $W^{-1}$. Since
           $\Sigma = W^{-1} W^{-\top}$, this gives $B a = J\, \Sigma a$.
        4. The $K$ vectors $\mu_k - \bar\mu$ have a weighted sum of zero. So $B$ has a rank of at
           most $K - 1$, and at most $K - 1$ of the $J_j$ are positive.

    The code does not compute $W B W^\top$. It builds a matrix $M$ whose row $k$ is the whitened
    $\mu_k - \bar\mu$, multiplied by $\sqrt{P(\omega_k)}$. Then $W B W^\top = M^\top M$. So the
    $u_j$ are the right singular vectors of $M$, and the $J_j$ are its squared singular values.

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
