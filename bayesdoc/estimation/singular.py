r"""Salmon are about 4 long and never have stripes. Let the sea bass be only about 6 long, with
stripes that average 1 in width. What is a fish of length 4.5, with stripes 1.5 wide? Anyone can see
that it is a sea bass.

A Gaussian classifier cannot, because the salmon's covariance is singular and has no inverse. There
are three well-known ways round that, and two of them call this fish a salmon.

```pycon
>>> import numpy as np
>>> import bayesdoc as bd
>>> from bayesdoc.estimation.singular import pseudo_inverse, reduce_dimension, two_step_shrinkage
>>> names, counts = ["salmon", "sea bass"], [50, 50]
>>> means = np.array([[4, 0], [6, 1]])
>>> covs = np.array([[[1, 0], [0, 0]], [[1, 0], [0, 0.25]]])
>>> x = np.array([4.5, 1.5])
>>> def decide(means, covs, x):
...     densities = dict(zip(names, map(bd.Gaussian, means, covs)))
...     return bd.BayesClassifier(densities).predict([x]).item()

```

**Reduce the dimension** until both covariances have an inverse. The stripes go, for both classes.

```pycon
>>> A = reduce_dimension(covs.mean(axis=0), 1)
>>> decide(means @ A, A.T @ covs @ A, x @ A)
'salmon'

```

**Use the pseudo-inverse** in the squared distance to each mean. Now the stripes cost the salmon
nothing, though they still count against the sea bass.

```pycon
>>> [float((x - m) @ pseudo_inverse(c) @ (x - m)) for m, c in zip(means, covs)]
[0.25, 3.25]

```

**Shrink.** The salmon's stripes get a variance that is small but not zero, and so they decide.

```pycon
>>> decide(means, two_step_shrinkage(covs, counts, alpha=0.1, beta=0.05), x)
'sea bass'

```

So the estimators drop only the directions in which all the rows, of every class, agree. They cure
what is left by shrinking.
"""

import math

import numpy as np

from bayesdoc._core.cholesky import correlations, rounding_level
from bayesdoc._core.inputs.arrays import as_count, as_finite, as_fraction, as_positive
from bayesdoc._core.types import EPS, Floats, Numbers
from bayesdoc.densities.linear_maps import PrincipalAxes, principal_axes
from bayesdoc.estimation.shrinkage import pool, pool_and_shrink


def reduce_dimension(cov: Numbers, n_features: int | None = None) -> Floats:
    r"""Return the $k$ principal axes of most variance, as the columns of $A$.

    The new features $A^\top x$ have the covariance $\operatorname{diag}(\lambda_1, \dots,
    \lambda_k)$, which has an inverse. No other $k$ orthonormal directions lose less:

    $$
    % result: What dimension reduction loses
    \mathbb{E}\, \big\lVert (I - A A^\top)(x - \mu) \big\rVert^2 = \sum_{j > k} \lambda_j
    $$

    Derivation:
        1. By Pythagoras, the variance lost is the total $\sum_j \lambda_j$ less the variance
           kept, which is the sum of the diagonal of $A^\top \Sigma A$.
        2. With $\phi_j$ the unit eigenvectors, $\Sigma = \sum_j \lambda_j \phi_j \phi_j^\top$. So
           the variance kept is $\sum_j c_j \lambda_j$, where $c_j = \lVert A^\top \phi_j \rVert^2$.
        3. Projecting never lengthens a vector, so each $c_j$ is at most 1. Together they add up the
           squared lengths of the columns of $A$, so they sum to $k$. The best that can be done is
           to put a 1 on each of the $k$ largest eigenvalues.

    This keeps variance, which need not be what tells the classes apart.

    Args:
        cov: $\Sigma$, of shape (d, d), which may be singular.
        n_features: $k$. None keeps every direction whose variance is not zero.

    Returns:
        $A$, of shape (d, k). Rows are reduced by `X @ A`.

    Examples:
        One length, recorded twice.

        >>> from bayesdoc.estimation.singular import reduce_dimension
        >>> reduce_dimension([[1, 1], [1, 1]]).round(3).tolist()
        [[0.707], [0.707]]
    """
    phi = _varying_axes(cov).axes  # the φ_j as columns, the largest λ_j first
    k = _read_rank(n_features, most=phi.shape[1])
    return phi[:, :k]  # step 3


def pseudo_inverse(cov: Numbers) -> Floats:
    r"""Invert a covariance in the directions in which it varies, and give zero in the rest.

    With the $r$ eigenvalues that are not zero in $\Lambda_r$, and their axes in $\Phi_r$,

    $$
    % result: Pseudo-inverse of a covariance
    \Sigma^+ = \Phi_r \Lambda_r^{-1} \Phi_r^\top, \qquad \Sigma^+ \Sigma = \Phi_r \Phi_r^\top
    $$

    You may have met $\Sigma^+ = (\Sigma^\top \Sigma)^{-1} \Sigma^\top$ and $\Sigma^+ \Sigma = I$.
    Those hold for a matrix with independent columns, which a singular covariance is not.

    Derivation:
        1. If $\Sigma v = 0$ then $\Sigma^\top \Sigma v = 0$, so $\Sigma^\top \Sigma$ has no
           inverse either. And $M \Sigma v = 0$ for every $M$, so no $M$ has $M \Sigma = I$.
        2. Zero eigenvalues add nothing, so $\Sigma = \Phi_r \Lambda_r \Phi_r^\top$. Since
           $\Phi_r^\top \Phi_r = I$, both $\Sigma^+ \Sigma$ and $\Sigma \Sigma^+$ come to
           $\Phi_r \Phi_r^\top$, the projection onto the directions that vary.
        3. That projection is symmetric, and changes neither $\Sigma$ nor $\Sigma^+$. These are
           the conditions that define the Moore-Penrose pseudo-inverse.

    As a variance falls toward zero, a step in its direction costs more and more. At zero the
    pseudo-inverse makes that step free. It ignores just the directions in which a class never
    varies, and those may be the most telling of all.

    Args:
        cov: $\Sigma$, of shape (d, d). Its rank is judged from its correlations, so a feature in
            small units is not mistaken for a constant one.

    Examples:
        >>> from bayesdoc.estimation.singular import pseudo_inverse
        >>> pseudo_inverse([[4, 0], [0, 0]]).tolist()
        [[0.25, 0.0], [0.0, 0.0]]
    """
    lambdas, phi = _varying_axes(cov)  # Λ_r and Φ_r, of step 2
    return phi / lambdas @ phi.T


def two_step_shrinkage(
    covs: Numbers, counts: Numbers, alpha: float, beta: float, variance: float | None = None
) -> Floats:
    r"""Move each covariance toward the shared one, and then toward a sphere.

    The result is $\Sigma_k(\alpha, \beta) = (1 - \beta)\, \Sigma_k(\alpha) + \beta\, v I$, which
    has an inverse for any $\beta > 0$.

    A sphere is round only in given units. `RDA` takes these same steps in units of each feature's
    range, and can choose $\alpha$ and $\beta$ for you.

    Computed by:
        `pool_and_shrink`, which runs `pool` and then `shrink`.

    Args:
        covs: $\Sigma_k$, of shape (K, d, d).
        counts: $n_k$, the rows in each class, of shape (K,).
        alpha: $\alpha$, from 0 to 1.
        beta: $\beta$, from 0 to 1.
        variance: $v$. None takes the mean variance in $\Sigma$. Textbooks often take 1, which
            suits standardised features.

    Returns:
        $\Sigma_k(\alpha, \beta)$, of shape (K, d, d).

    Examples:
        >>> from bayesdoc.estimation.singular import two_step_shrinkage
        >>> covs = [[[1, 0], [0, 0]], [[1, 0], [0, 0.25]]]
        >>> two_step_shrinkage(covs, [50, 50], 0.1, 0.05)[0].round(3).tolist()
        [[0.978, 0.0], [0.0, 0.05]]
    """
    stack, n = as_finite(covs, "covs"), as_finite(counts, "counts")
    if stack.ndim != 3 or not len(stack):
        raise ValueError(f"covs must have shape (K, d, d); got {stack.shape}.")
    for k, cov in enumerate(stack):
        _thin_root(cov, f"covs[{k}]")
    if n.shape != stack.shape[:1] or not (n > 0).all():
        raise ValueError(f"counts must hold K positive numbers, one for each of covs; got {n}.")
    alpha, betas = as_fraction(alpha, "alpha"), np.full(len(n), as_fraction(beta, "beta"))
    if variance is None and not (variance := float(pool(stack, n, 1.0)[0].diagonal().mean())):
        raise ValueError("covs are all zero, and so set no scale: pass variance.")
    return pool_and_shrink(stack, n, alpha, betas, as_positive(variance, "variance"))


def _read_rank(n_features: int | None, most: int) -> int:
    if (k := most if n_features is None else as_count(n_features, "n_features", 1)) > most:
        raise ValueError(f"n_features must be at most {most}, the rank of cov.")
    return k


def _varying_axes(cov: Numbers) -> PrincipalAxes:
    root = _thin_root(as_finite(cov, "cov"), "cov")
    return principal_axes(root)[0] if root.size else PrincipalAxes(np.empty(0), root)


def _thin_root(cov: Floats, name: str) -> Floats:
    """Check a covariance that may be singular, and return L of shape (d, rank) with Σ = LLᵀ."""
    if cov.ndim != 2 or cov.shape[0] != cov.shape[1] or not cov.size:
        raise ValueError(f"{name} must have shape (d, d); got {cov.shape}.")
    varies = cov.diagonal() > 0
    invalid = ValueError(f"{name} must be symmetric, and give no direction a negative variance.")
    if cov[~varies].any() or cov[:, ~varies].any():
        raise invalid
    if not varies.any():
        return np.zeros((len(cov), 0))
    with np.errstate(over="ignore"):
        unit, deviations = correlations(cov[np.ix_(varies, varies)])
    unit = unit.clip(-2, 2)
    values, vectors = np.linalg.eigh(unit)
    if max(abs(unit - unit.T).max(), -values[0]) > math.sqrt(EPS):
        raise invalid
    kept = values > rounding_level(len(values)) * values[-1]
    root = np.zeros((len(cov), kept.sum()))
    root[varies] = deviations[:, None] * vectors[:, kept] * np.sqrt(values[kept])
    return root
