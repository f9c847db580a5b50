r"""A fish comes down the belt, and it is 6 units long. Is it a salmon or a sea bass?

The kinds of fish are the **classes** $\omega_1, \dots, \omega_K$, and what we measure is the
**feature** $x$: here one number, and later a vector of $d$. Each fish is one **example**.

Two things bear on the answer. One is how common each kind is in the catch, which we know before we
look: the **prior** $P(\omega_j)$. The priors sum to 1. The other is how often a fish of that kind
has this length: the **likelihood** $p(x \mid \omega_j)$, which is the class's probability density
at $x$. Say that salmon lengths are Gaussian with mean 4, sea bass lengths are Gaussian with mean
10, and both have variance 1. At $x = 6$ the two likelihoods are 0.054 and 0.00013.

Bayes' rule joins prior and likelihood into the **posterior** $P(\omega_j \mid x)$, the
probability of each class once the length is known. For a discrete feature, read each density
$p$ as a probability mass; nothing else changes.
"""

from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.inputs.per_class import labelled_like, read_per_class, read_priors
from bayesdoc._core.types import Floats


def evidence(likelihoods: Any, priors: Any = None) -> Any:
    r"""Return the **evidence**: the density of an observation, whatever its class.

    $$
    % result: Evidence
    p(x) = \sum_{j=1}^K p(x \mid \omega_j)\, P(\omega_j)
    $$

    Derivation:
        1. Each example belongs to exactly one class, so $p(x)$ is the sum over $j$ of the joint
           densities $p(x, \omega_j)$.
        2. By the definition of a conditional density,
           $p(x, \omega_j) = p(x \mid \omega_j)\, P(\omega_j)$.

    Args:
        likelihoods: $p(x \mid \omega_j)$, of shape (K,) for one example or (n, K) for $n$, or
            labelled by class as a dict, Series or frame.
        priors: $P(\omega_j)$, summing to 1. Matched by label where both arguments have labels,
            and otherwise taken in the order written. None means equal priors.

    Returns:
        $p(x)$: a number for one example, or shape (n,).

    Examples:
        >>> import bayesdoc as bd
        >>> round(bd.evidence([0.054, 0.00013], priors=[0.5, 0.5]), 6)
        0.027065
    """
    total = np.exp(log_sum_exp(_log_joint(likelihoods, priors, in_logs=False)))
    return total if total.ndim else float(total)


def posterior(likelihoods: Any, priors: Any = None) -> Any:
    r"""Return the probability of each class, given an observation.

    $$
    % result: Bayes' rule
    P(\omega_j \mid x) = \frac{p(x \mid \omega_j)\, P(\omega_j)}{p(x)}
    $$

    With two classes, the **posterior odds** are the **likelihood ratio** times the **prior odds**:

    $$
    % result: Bayes' rule for odds
    \frac{P(\omega_1 \mid x)}{P(\omega_2 \mid x)}
    = \frac{p(x \mid \omega_1)}{p(x \mid \omega_2)} \cdot \frac{P(\omega_1)}{P(\omega_2)}
    $$

    Derivation:
        1. The joint density can be conditioned either way round:
           $P(\omega_j \mid x)\, p(x) = p(x, \omega_j) = p(x \mid \omega_j)\, P(\omega_j)$.
        2. Divide by $p(x)$, which is positive for any $x$ that can be observed.
        3. The evidence $p(x)$ is the sum of the numerators, so the posteriors sum to 1.
        4. For the odds, divide one posterior by the other. The evidence cancels.

    Args:
        likelihoods: $p(x \mid \omega_j)$, of shape (K,) or (n, K), or labelled by class.
        priors: $P(\omega_j)$, as for `evidence`.

    Returns:
        $P(\omega_j \mid x)$, with the shape and the labels of `likelihoods`.

    Examples:
        At length 6 the fish is almost surely a salmon, unless salmon are very rare.

        >>> import bayesdoc as bd
        >>> bd.posterior([0.054, 0.00013], priors=[0.5, 0.5]).round(4)
        array([0.9976, 0.0024])
        >>> bd.posterior([0.054, 0.00013], priors=[0.001, 0.999]).round(4)
        array([0.2937, 0.7063])
    """
    gaps = _below_largest(_log_joint(likelihoods, priors, in_logs=False), "likelihoods")
    return labelled_like(likelihoods, softmax(gaps).T)


def log_posterior(log_likelihoods: Any, priors: Any = None) -> Any:
    r"""Apply Bayes' rule to logarithms, for likelihoods too small for a float.

    With $s_j = \ln p(x \mid \omega_j) + \ln P(\omega_j)$ and $m = \max_j s_j$,

    $$
    % result: Bayes' rule in logarithms
    \ln P(\omega_j \mid x) = (s_j - m) - \ln \sum_{k=1}^K e^{s_k - m}
    $$

    Derivation:
        1. Bayes' rule says that $P(\omega_j \mid x) = e^{s_j} / \sum_k e^{s_k}$.
        2. Dividing above and below by $e^m$ leaves the ratio alone. The largest term of the sum
           is now 1, so the sum can neither overflow nor vanish.
        3. Take the logarithm of both sides.

    Args:
        log_likelihoods: $\ln p(x \mid \omega_j)$, of shape (K,) or (n, K), or labelled by
            class. `-inf` marks a class that cannot produce $x$.
        priors: $P(\omega_j)$ themselves, not their logarithms.

    Returns:
        $\ln P(\omega_j \mid x)$, with the shape and the labels of `log_likelihoods`.

    Examples:
        At length 60 both likelihoods underflow to zero, but their logarithms compare well.

        >>> import bayesdoc as bd
        >>> print(bd.log_posterior([-1568.9, -1250.9]).round(1))
        [-318.   -0.]
    """
    gaps = _below_largest(_log_joint(log_likelihoods, priors, in_logs=True), "log_likelihoods")
    return labelled_like(log_likelihoods, log_softmax(gaps).T)


def _log_joint(values: Any, priors: Any, *, in_logs: bool) -> Floats:
    """Check the arguments, and return the scores s_j with classes on the first axis."""
    name = "log_likelihoods" if in_logs else "likelihoods"
    array, labels = read_per_class(values, name)
    if array.size and not array.max() < np.inf:
        raise ValueError(f"{name} holds NaN or +inf: give a number for every class.")
    if array.size and not in_logs and array.min() < 0:
        raise ValueError(f"{name} cannot be negative. If they are logarithms, use log_posterior.")
    log_priors = log(read_priors(priors, array.shape[-1] if labels is None else labels))
    scores: Floats = np.add(array if in_logs else log(array), log_priors, order="F").T
    return scores


def _below_largest(scores: Floats, name: str) -> Floats:
    top = scores.max(axis=0)
    if (top == -np.inf).any():
        raise ValueError(
            f"Row {np.argmin(top)} of {name} is impossible under every class that has a positive "
            "prior, so it has no posterior. If the likelihoods underflowed, pass their "
            "logarithms to log_posterior."
        )
    with np.errstate(over="ignore"):
        scores -= top
    return scores


def log_sum_exp(logs: Floats) -> Floats:
    """Return log Σ exp over the first axis."""
    top = logs.max(axis=0)
    top = np.where(np.isfinite(top), top, 0.0)
    result: Floats = top + log(np.exp(logs - top).sum(axis=0))
    return result


def softmax(gaps: Floats, out: Floats | None = None) -> Floats:
    """Turn log scores, with classes on the first axis, into probabilities."""
    gaps = gaps - gaps.max(axis=0)
    np.exp(gaps, out=gaps)
    result: Floats = np.multiply(gaps, 1 / np.add.reduce(gaps), out=gaps if out is None else out)
    return result


def log_softmax(gaps: Floats, out: Floats | None = None) -> Floats:
    """Turn log scores, with classes on the first axis, into log probabilities."""
    gaps = gaps - gaps.max(axis=0)
    # Leaving one leading 1 out of the sum lets log1p keep a log probability of -1e-30.
    leading = gaps == 0
    rest = (np.exp(gaps) - leading).sum(axis=0) + (leading.sum(axis=0) - 1)
    result: Floats = np.subtract(gaps, np.log1p(rest), out=out)
    return result
