r"""In practice nobody gives us the densities. We must learn them from **training data** $D$: a set
of **samples** $x_1, \dots, x_n$ whose classes are known. Each sample is one row of a table. We
assume that the samples of a class are drawn independently from its density.

A **parametric method** fixes the form of the density, such as a Gaussian, and leaves only its
parameters $\theta$ unknown. Finding them is **parameter estimation**
(<span lang="zh">参数估计</span>). **Non-parametric methods** (<span lang="zh">非参数方法</span>)
fix no form. They let the data decide the shape, as a histogram does, and need more samples.
"""

from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from bayesdoc._core.inputs.arrays import as_count, row_weights
from bayesdoc._core.types import Data, Weights
from bayesdoc.densities.base import as_density

End: TypeAlias = Any
"""One end of an interval: a number, or an array with a number for each parameter."""


def log_likelihood(density: object, X: Data, *, sample_weight: Weights = None) -> float:
    r"""The likelihood measures how well a density explains the training data.

    The samples are independent, so their densities multiply. As a function of $\theta$, this
    product $p(D \mid \theta)$ is the **likelihood** of $\theta$. Its logarithm is a sum, and has
    its maximum at the same place:

    $$
    % definition: Log likelihood
    \ell(\theta) = \sum_{i=1}^n \ln p(x_i \mid \theta)
    $$

    The **maximum likelihood estimate** (<span lang="zh">极大似然估计，最大似然估计</span>), or ML
    estimate, is the value $\hat\theta$ at which $\ell$ is largest. A hat always marks an estimate.

    Args:
        density: $p(x \mid \theta)$: any density that a `BayesClassifier` takes.
        X: The rows $x_i$, as for `logpdf`.
        sample_weight: How many times each row counts, of shape (n,).

    Examples:
        >>> import bayesdoc as bd
        >>> [round(bd.log_likelihood(bd.Gaussian(mean, 1), [3, 5]), 2) for mean in (3, 4, 5)]
        [-3.84, -2.84, -3.84]
    """
    logs = np.atleast_1d(as_density(density, "density").logpdf(X))
    weights = row_weights(sample_weight, len(logs))
    return float(weights[weights > 0] @ logs[weights > 0])


def covariance_bias(n: int, n_classes: int = 1) -> float:
    r"""On average, the maximum likelihood covariance is too small.

    Let $K$ be the number of means that were estimated from the $n$ samples. For one class, $K = 1$.

    $$
    % result: Bias of the maximum likelihood covariance
    \mathbb{E}\big[\hat\Sigma\big] = \frac{n - K}{n}\, \Sigma
    $$

    The reason is that samples lie closer to their own mean than to the true mean. Dividing by
    $n - K$ in place of $n$ removes the bias. In code, `ddof=1` asks for this. (The name is short
    for "delta degrees of freedom".)

    Derivation:
        1. Take one class. Let $z_i = x_i - \mu$, whose average is $\bar z = \hat\mu - \mu$. Then
           $x_i - \hat\mu = z_i - \bar z$. Multiply out, and use $\sum_i z_i = n \bar z$:

            $$
            n \hat\Sigma = \sum_i z_i z_i^\top - n\, \bar z \bar z^\top
            $$

        2. Each term of the sum has the expectation $\Sigma$. The average of $n$ independent samples
           has the covariance $\Sigma / n$, so the last term has the expectation $\Sigma$ too.
        3. That leaves $(n - 1) \Sigma$. When $K$ classes share a covariance, each has its own mean,
           so each loses one $\Sigma$. That leaves $(n - K) \Sigma$.

        No step needed the samples to be Gaussian.

    Args:
        n: The number of rows in all.
        n_classes: $K$, the number of means that were estimated from them.

    Examples:
        >>> from bayesdoc.estimation.likelihood import covariance_bias
        >>> covariance_bias(5)
        0.8
    """
    K = as_count(n_classes, "n_classes", 1)
    n = as_count(n, "n", K)
    return (n - K) / n  # step 3


class Interval(NamedTuple):
    """A credible interval that leaves equal probability below `low` and above `high`."""

    low: End
    high: End


def outside(level: object) -> float:
    """Check a level, and return the probability that it leaves in each tail."""
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95; got {level!r}.")
    return (1 - float(level)) / 2
