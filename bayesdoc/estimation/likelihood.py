r"""We net three salmon, and all three have spots. What is the chance that the next one does? There
are three ways to get from data $D$ to a density with parameters $\theta$, and they give three
answers.

- **Maximum likelihood** takes the $\theta$ that makes the data likeliest. `Bernoulli.fit(X)` says
  that the chance is 1.
- **Maximum a posteriori (MAP)** takes the $\theta$ that is most probable given the data, and so
  needs a prior. With a mild belief that the chance is near a half,
  `Beta(2, 2).update(X).map_estimate()` says 4/5.
- **Bayesian estimation** takes every $\theta$, weighted by how probable it is given the data. From
  the same belief, `predictive()` says 5/7.

To a **frequentist**, $\theta$ is fixed though unknown, and an estimate is judged by how it would do
over many catches. To a **Bayesian** the catch is fixed, and what is known of $\theta$ is a
distribution:

$$
% definition: Posterior and posterior predictive
\begin{aligned}
p(\theta \mid D) &\propto p(\theta) \prod_i p(x_i \mid \theta) \\
p(x \mid D) &= \int p(x \mid \theta)\, p(\theta \mid D)\, d\theta
\end{aligned}
$$

The product can be taken a row at a time, so today's posterior is tomorrow's prior. As rows mount
up, the product swamps the prior and the three answers meet.

With a flat prior, the MAP estimate is the maximum likelihood estimate. That sounds like "with
equal priors, the MAP rule is the maximum likelihood rule", and both are true, but they are about
different things. The *rules* pick a class for one fish, with the densities known. The *estimates*
pick a density's parameters from many fish.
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
    r"""Return how well a density accounts for independent rows, which is what `fit` maximises.

    $$
    % definition: Log likelihood
    \ell(\theta) = \ln p(D \mid \theta) = \sum_i \ln p(x_i \mid \theta)
    $$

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
    r"""Return the share of the true covariance that maximum likelihood finds, on average.

    $$
    % result: Bias of the maximum likelihood covariance
    \mathbb{E}\big[\hat\Sigma\big] = \frac{n - K}{n}\, \Sigma
    $$

    The rows lie closer to their own mean than to the true one, so they look less spread than they
    are. Dividing by $n - K$ in place of $n$ undoes this, and is what `ddof=1` does.

    Derivation:
        1. Take one class, and write $x_i - \hat\mu = (x_i - \mu) - (\hat\mu - \mu)$. The
           $x_i - \mu$ sum to $n (\hat\mu - \mu)$, so

            $$
            n \hat\Sigma = \sum_i (x_i - \mu)(x_i - \mu)^\top
            - n\, (\hat\mu - \mu)(\hat\mu - \mu)^\top
            $$

        2. Each term of the sum has expectation $\Sigma$. The mean of $n$ independent rows has
           covariance $\Sigma / n$, so the last term has expectation $\Sigma$ too.
        3. That leaves $(n - 1) \Sigma$. When $K$ classes share a covariance, each has its own
           mean, and each loses one $\Sigma$.

        No step needed the rows to be Gaussian.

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
