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

import numpy as np

from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.inputs.per_class import labelled_like, read_per_class, read_priors
from bayesdoc._core.types import Floats, Labelled, PerClass, PerRow, Priors


def log_joint_scores(log_likelihoods: Floats, priors: Floats) -> Floats:
    r"""Join each class's likelihood with its prior, as one **score**.

    $$
    % result: Log joint score
    s_j = \ln p(x, \omega_j) = \ln p(x \mid \omega_j) + \ln P(\omega_j)
    $$

    Derivation:
        1. By the definition of a conditional density, the **joint density** of a feature and a
           class is $p(x, \omega_j) = p(x \mid \omega_j)\, P(\omega_j)$.
        2. A likelihood can be too small for a float, so we work with logarithms. The logarithm of
           the product is a sum.

    Args:
        log_likelihoods: $\ln p(x \mid \omega_j)$, of shape (K,) or (n, K).
        priors: $P(\omega_j)$, of shape (K,).

    Returns:
        $s_j$, of shape (K,) or (K, n). Each class has a row, as the functions below expect.
    """
    # Steps 1 and 2: likelihood times prior, in logarithms.
    scores: Floats = np.add(log_likelihoods, log(priors), order="F")
    return scores.T


def log_sum_exp(scores: Floats) -> Floats:
    r"""Add up the joint densities, and return the logarithm of their sum.

    That sum is the **evidence**: the density of an observation, whatever its class.

    $$
    % result: Evidence
    p(x) = \sum_{j=1}^K p(x \mid \omega_j)\, P(\omega_j) = \sum_{j=1}^K e^{s_j}
    $$

    Derivation:
        1. Let $m$ be the largest score. Then $e^{s_j} = e^m\, e^{s_j - m}$.
        2. Each example belongs to exactly one class, so $p(x)$ is the sum of the joint densities:
           $p(x) = e^m \sum_j e^{s_j - m}$. The largest term of this sum is 1, so it can neither
           overflow nor vanish.
        3. Take the logarithm: $\ln p(x) = m + \ln \sum_j e^{s_j - m}$.

    Args:
        scores: $s_j$, with the classes on the first axis.
    """
    m = scores.max(axis=0)  # step 1
    m = np.where(np.isfinite(m), m, 0.0)  # as ∞ - ∞ is NaN
    total = np.exp(scores - m).sum(axis=0)  # step 2
    log_evidence: Floats = m + log(total)  # step 3
    return log_evidence


def evidence(likelihoods: PerClass, priors: Priors = None) -> PerRow:
    r"""Return the evidence, $p(x) = \sum_j p(x \mid \omega_j)\, P(\omega_j)$.

    Computed by:
        `log_joint_scores` and then `log_sum_exp`.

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
    scores = log_joint_scores(*_read(likelihoods, priors, "likelihoods"))
    total = np.exp(log_sum_exp(scores))
    return total if total.ndim else float(total)


def softmax(scores: Floats, out: Floats | None = None) -> Floats:
    r"""Turn the scores into posteriors. This is Bayes' rule.

    $$
    % result: Bayes' rule
    P(\omega_j \mid x) = \frac{p(x \mid \omega_j)\, P(\omega_j)}{p(x)}
    = \frac{e^{s_j}}{\sum_k e^{s_k}}
    $$

    Derivation:
        1. The joint density can be conditioned either way round:
           $P(\omega_j \mid x)\, p(x) = p(x, \omega_j) = e^{s_j}$. Only the ratios of these will
           matter, so we may divide them all by any one of them. If we take the largest, none can
           overflow.
        2. In a long table, the exponentials are most of the cost. If no ratio can pass $e^{600}$,
           divide by the first class's instead. It becomes 1, which needs no exponential.
        3. The evidence $p(x)$ is the sum of the joint densities. It is positive for any $x$ that
           can be observed.
        4. Divide by it. The posteriors then sum to 1.

    Args:
        scores: $s_j$, with the classes on the first axis.
        out: An array of the same shape to hold the result.
    """
    joint: Floats = np.empty_like(scores, float) if out is None else out
    short = scores.size < 1000
    if short or not scores.max() < scores[0].min() + 600:
        np.exp(scores - scores.max(axis=0), out=joint)  # step 1
    else:  # step 2, up to twice as fast
        np.exp(scores[1:] - scores[0], out=joint[1:])
        joint[0] = 1
    evidence = np.add.reduce(joint)  # step 3
    joint /= evidence  # step 4
    return joint


def posterior(likelihoods: PerClass, priors: Priors = None) -> Labelled:
    r"""Return the probability of each class, given an observation.

    It is $P(\omega_j \mid x) = p(x \mid \omega_j)\, P(\omega_j) / p(x)$. Divide one posterior by
    another, and the evidence cancels. So the **posterior odds** are the **likelihood ratio** times
    the **prior odds**:

    $$
    % result: Bayes' rule for odds
    \frac{P(\omega_1 \mid x)}{P(\omega_2 \mid x)}
    = \frac{p(x \mid \omega_1)}{p(x \mid \omega_2)} \cdot \frac{P(\omega_1)}{P(\omega_2)}
    $$

    Computed by:
        `log_joint_scores` and then `softmax`.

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
    scores = log_joint_scores(*_read(likelihoods, priors, "likelihoods"))
    _require_possible(scores, "likelihoods")
    return labelled_like(likelihoods, softmax(scores).T)


def log_softmax(scores: Floats, out: Floats | None = None) -> Floats:
    r"""Turn the scores into log posteriors, for posteriors too small for a float.

    With $m = \max_j s_j$,

    $$
    % result: Bayes' rule in logarithms
    \ln P(\omega_j \mid x) = (s_j - m) - \ln \sum_{k=1}^K e^{s_k - m}
    $$

    Derivation:
        1. Divide the top and the bottom of Bayes' rule by $e^m$, so that each $s_j$ becomes
           $s_j - m$.
        2. The largest term of the sum is now 1, so write the sum as $1 + r$. We add up $r$ without
           that term, because a tiny $r$ would be lost in rounding beside it.
        3. Take the logarithm of the fraction. `log1p` finds $\ln(1 + r)$ without forming $1 + r$.

    Args:
        scores: $s_j$, with the classes on the first axis.
        out: An array of the same shape to hold the result.
    """
    scores = scores - scores.max(axis=0)  # step 1
    largest = scores == 0  # step 2; classes may tie
    r = (np.exp(scores) - largest).sum(axis=0) + (largest.sum(axis=0) - 1)
    logs: Floats = np.subtract(scores, np.log1p(r), out=out)  # step 3
    return logs


def log_posterior(log_likelihoods: PerClass, priors: Priors = None) -> Labelled:
    r"""Apply Bayes' rule to logarithms, for likelihoods too small for a float.

    The result is $\ln P(\omega_j \mid x) = \ln p(x \mid \omega_j) + \ln P(\omega_j) - \ln p(x)$.

    Computed by:
        `log_joint_scores` and then `log_softmax`.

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
    scores = log_joint_scores(*_read(log_likelihoods, priors, "log_likelihoods"))
    _require_possible(scores, "log_likelihoods")
    with np.errstate(over="ignore"):
        return labelled_like(log_likelihoods, log_softmax(scores).T)


def _read(values: PerClass, priors: Priors, name: str) -> tuple[Floats, Floats]:
    """Check the arguments, and return the log likelihoods and the priors, in one class order."""
    array, labels = read_per_class(values, name)
    if array.size and not array.max() < np.inf:
        raise ValueError(f"{name} holds NaN or +inf: give a number for every class.")
    if name == "likelihoods" and array.size and array.min() < 0:
        raise ValueError(f"{name} cannot be negative. If they are logarithms, use log_posterior.")
    logs = log(array) if name == "likelihoods" else array
    return logs, read_priors(priors, array.shape[-1] if labels is None else labels)


def _require_possible(scores: Floats, name: str) -> None:
    if (impossible := scores.max(axis=0) == -np.inf).any():
        raise ValueError(
            f"Row {np.argmax(impossible)} of {name} is impossible under every class that has a "
            "positive prior, so it has no posterior. If the likelihoods underflowed, pass their "
            "logarithms to log_posterior."
        )
