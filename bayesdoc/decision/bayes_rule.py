r"""A fish in front of the camera is 6.8 units long. Is it a salmon or a sea bass?

The kinds of fish are the **classes** $\omega_1, \dots, \omega_K$. Each fish is one **example**.
What we measure on it is the **feature** $x$, which for now is one number. Two facts help us to
answer the question.

The first is how common each class is. This is the **prior** (<span lang="zh">先验概率</span>)
$P(\omega_j)$, which we know before we look at the fish. The priors sum to 1.

The second is how the feature varies within each class. This is the **class-conditional
density** (<span lang="zh">类条件概率密度</span>) $p(x \mid \omega_j)$. Its value at the measured
$x$ is the **likelihood** (<span lang="zh">似然</span>) of that class.

We want the probability of each class after the measurement. This is the **posterior**
(<span lang="zh">后验概率</span>) $P(\omega_j \mid x)$. A capital $P$ is a probability, and a
small $p$ is a density. For a discrete feature, such as a count, replace each density by a
probability.
"""

from collections.abc import Callable, Iterator

import numpy as np

from bayesdoc._core.blocks import row_blocks, unbuffered
from bayesdoc._core.inputs.arrays import exp_of_gaps, log
from bayesdoc._core.inputs.per_class import labelled_like, read_per_class, read_priors
from bayesdoc._core.types import Array, Floats, Labelled, PerClass, PerRow, Priors


def log_joint_scores(log_likelihoods: Floats, priors: Floats) -> Floats:
    r"""The joint density of a feature and a class is the likelihood times the prior.

    We call its logarithm the **score** $s_j$ of the class:

    $$
    % result: Log joint score
    \begin{aligned}
    s_j &= \ln p(x, \omega_j) \\
    &= \ln p(x \mid \omega_j) + \ln P(\omega_j)
    \end{aligned}
    $$

    Derivation:
        1. A share $P(\omega_j)$ of all examples belongs to class $\omega_j$. Within that
           class, the feature has density $p(x \mid \omega_j)$. So the **joint density** is
           $p(x, \omega_j) = p(x \mid \omega_j)\, P(\omega_j)$. This is the **product rule**.
        2. A likelihood can be too small for a computer to store, so the code works with
           logarithms. The logarithm of a product is a sum.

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
    r"""The evidence is the sum of the joint densities.

    The **evidence** (<span lang="zh">证据因子</span>) $p(x)$ is the density of the feature over
    all the classes together:

    $$
    % result: Evidence
    p(x) = \sum_{j=1}^K p(x \mid \omega_j)\, P(\omega_j)
    $$

    Derivation:
        1. Each example belongs to exactly one class. So the joint densities add up to $p(x)$.
           This is the **law of total probability**. In terms of scores,
           $p(x) = \sum_j e^{s_j}$.
        2. The code takes out the largest score $m$ as a common factor:
           $p(x) = e^m \sum_j e^{s_j - m}$. The largest term is now 1, so the sum is safe to
           compute.
        3. Take the logarithm: $\ln p(x) = m + \ln \sum_j e^{s_j - m}$.

    Args:
        scores: $s_j$, with the classes on the first axis.
    """
    m = scores.max(axis=0)
    m = np.where(np.isfinite(m), m, 0.0)  # as ∞ - ∞ is NaN
    total = exp_of_gaps(scores - m).sum(axis=0)  # steps 1 and 2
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
    array, shares = _read(likelihoods, priors, "likelihoods")
    logs = np.empty(len(np.atleast_2d(array)))
    for rows, scores in _score_blocks(array, shares, "likelihoods"):
        logs[rows] = log_sum_exp(scores)
    total = np.exp(logs.reshape(array.shape[:-1]))
    return total if total.ndim else float(total)


def softmax(scores: Floats, out: Floats | None = None) -> Floats:
    r"""The posterior of a class is its share of the evidence.

    This is **Bayes' rule** (<span lang="zh">贝叶斯公式</span>):

    $$
    % result: Bayes' rule
    P(\omega_j \mid x) = \frac{p(x \mid \omega_j)\, P(\omega_j)}{p(x)}
    $$

    Derivation:
        1. The product rule holds in both orders. So $P(\omega_j \mid x)\, p(x)$ and
           $p(x \mid \omega_j)\, P(\omega_j)$ are the same joint density, $e^{s_j}$.
        2. The evidence $p(x)$ is the sum of the joint densities. It is positive for any $x$
           that can be observed.
        3. Divide both sides by $p(x)$. The posteriors then sum to 1.

        In terms of scores, the posterior is $e^{s_j} / \sum_k e^{s_k}$. This function of the
        scores is called the **softmax**. It does not change if we subtract one number from
        every score. The code does that first, to keep the exponentials small.

    Args:
        scores: $s_j$, with the classes on the first axis.
        out: An array of the same shape to hold the result. It may be `scores`.
    """
    joint: Floats = np.empty_like(scores, float) if out is None else out
    # Step 1. Where it is safe, the number to subtract is the first score, or for many classes 0.
    if scores.size < 1000 or not -340 < scores.min() <= scores.max() < 340:
        exp_of_gaps(scores - np.maximum.reduce(scores), joint)
    elif len(scores) > 10:  # a fifth faster than the line above
        np.exp(scores, out=joint)
    else:  # the first class needs no exp: up to twice as fast
        np.exp(scores[1:] - scores[0], out=joint[1:])
        joint[0] = 1
    evidence = np.add.reduce(joint)  # step 2
    joint /= evidence  # step 3
    return joint


def posterior(likelihoods: PerClass, priors: Priors = None) -> Labelled:
    r"""An observation multiplies the odds by the likelihood ratio.

    Write Bayes' rule for two classes, and divide one posterior by the other. The evidence
    cancels. So the **posterior odds** are the **likelihood ratio**
    (<span lang="zh">似然比</span>) times the **prior odds**:

    $$
    % result: Bayes' rule for odds
    \frac{P(\omega_1 \mid x)}{P(\omega_2 \mid x)}
    = \frac{p(x \mid \omega_1)}{p(x \mid \omega_2)} \cdot \frac{P(\omega_1)}{P(\omega_2)}
    $$

    The function `posterior` applies Bayes' rule to any number of classes, and gives probabilities.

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
    return _apply(softmax, likelihoods, priors, "likelihoods")


def log_softmax(scores: Floats, out: Floats | None = None) -> Floats:
    r"""Turn the scores into log posteriors, for posteriors too small for a float.

    With $m = \max_j s_j$,

    $$
    % result: Bayes' rule in logarithms
    \begin{aligned}
    \ln P(\omega_j \mid x) &= (s_j - m) \\
    &\quad - \ln \sum_{k=1}^K e^{s_k - m}
    \end{aligned}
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
    r = (exp_of_gaps(scores) - largest).sum(axis=0) + (largest.sum(axis=0) - 1)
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
    with np.errstate(over="ignore"):
        return _apply(log_softmax, log_likelihoods, priors, "log_likelihoods")


def _apply(rule: Callable[..., Floats], values: PerClass, priors: Priors, name: str) -> Labelled:
    """Run `softmax` or `log_softmax` on a block of rows at a time, and label the result."""
    array, shares = _read(values, priors, name)
    result = np.empty(np.atleast_2d(array).shape[::-1])
    with unbuffered(result.size):
        for rows, scores in _score_blocks(array, shares, name):
            _require_possible(scores, rows.start, name)
            rule(scores, result[:, rows])
    return labelled_like(values, result.T.reshape(array.shape))


def _score_blocks(array: Array, priors: Floats, name: str) -> Iterator[tuple[slice, Floats]]:
    table = np.atleast_2d(array)
    for rows in row_blocks(len(table), table.shape[1], least=128):
        block = np.asfortranarray(table[rows])
        yield rows, log_joint_scores(log(block) if name == "likelihoods" else block, priors)


def _read(values: PerClass, priors: Priors, name: str) -> tuple[Array, Floats]:
    """Check the arguments, and return the values and the priors, in one class order."""
    array, labels = read_per_class(values, name)
    if array.size and not array.max() < np.inf:
        raise ValueError(f"{name} holds NaN or +inf: give a number for every class.")
    if name == "likelihoods" and array.size and array.min() < 0:
        raise ValueError(f"{name} cannot be negative. If they are logarithms, use log_posterior.")
    return array, read_priors(priors, array.shape[-1] if labels is None else labels)


def _require_possible(scores: Floats, first_row: int, name: str) -> None:
    if (impossible := scores.max(axis=0) == -np.inf).any():
        raise ValueError(
            f"Row {first_row + impossible.argmax()} of {name} is impossible under every class that "
            "has a positive prior, so it has no posterior. If the likelihoods underflowed, pass "
            "their logarithms to log_posterior."
        )
