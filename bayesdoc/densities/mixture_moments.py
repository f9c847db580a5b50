r"""With 50 components, a round of EM goes through the rows 100 times. But every component uses the
same products of features, so these can be formed once and shared.
"""

from functools import cache

import numpy as np

from bayesdoc._core.types import Floats

_pairs = cache(np.triu_indices)


def feature_products(Z: Floats) -> Floats:
    """Return the product of each two features, and each square, given a column for each row."""
    products, start = np.empty((len(Z) * (len(Z) + 1) // 2, Z.shape[1])), 0
    for a, z in enumerate(Z):
        np.multiply(z, Z[a:], out=products[start : start + len(Z) - a])
        start += len(Z) - a
    return products


def product_weights(heights: Floats, means: Floats, whiteners: Floats) -> Floats:
    r"""A Gaussian's log density is linear in the products of the features.

    Put a 1 before the features, so that $z = (1, x)$. Let component $j$ have the whitener $W_j$,
    and let $h_j$ be $\ln \pi_j$ plus the logarithm of its peak. With $A_j = (-W_j \mu_j,\; W_j)$,

    $$
    % result: Mixture scores from products
    \begin{aligned}
    &\ln \pi_j N(x \mid \mu_j, \Sigma_j) \\
    &= h_j - \tfrac12 \sum_{a, b} (A_j^\top A_j)_{ab}\, z_a z_b
    \end{aligned}
    $$

    Derivation:
        1. The whitened row is $W_j (x - \mu_j) = A_j z$, so the squared distance is
           $z^\top A_j^\top A_j z$.
        2. The product $z_0 z_0$ is 1, so its weight can hold $h_j$.
        3. Each product with $a \ne b$ appears twice. Keep it once, with twice the weight.

    Returns:
        A row for each component. One matrix product with `feature_products` scores them all.
    """
    A = np.concatenate([-whiteners @ means[:, :, None], whiteners], axis=2)
    forms = -0.5 * A.mT @ A  # step 1
    forms[:, 0, 0] += heights  # step 2
    a, b = _pairs(A.shape[2])
    weights: Floats = forms[:, a, b] * np.where(a == b, 1, 2)  # step 3
    return weights


def moments_from_products(sums: Floats, d: int) -> tuple[Floats, Floats, Floats]:
    r"""The M step needs only the sums $\sum_i r_{ij} z_{ia} z_{ib}$, which are one more product.

    Derivation:
        1. The sum for $a = b = 0$ is $n_j$. Divide the others by it.
        2. Those with $a = 0$ are then $\mu_j$, and the rest are the mean of $x x^\top$.
        3. Subtract $\mu_j \mu_j^\top$ for $\Sigma_j$. This loses digits if a component is narrow
           and far from the origin, so the fit then takes one component at a time.

    Returns:
        $\pi_j$, $\mu_j$ and $\Sigma_j$.
    """
    (a, b), n, moments = _pairs(d + 1), sums[:, 0], np.empty((len(sums), d + 1, d + 1))
    moments[:, a, b] = moments[:, b, a] = sums / n[:, None]  # step 1
    means = moments[:, 0, 1:]  # step 2
    return n / n.sum(), means, moments[:, 1:, 1:] - means[:, :, None] * means[:, None]  # step 3
