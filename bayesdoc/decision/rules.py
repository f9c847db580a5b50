r"""Three simple rules are special cases of the minimum-risk rule.

Call a loss *uniform* if all mistakes have one cost, and all right answers have one lower cost.

| Rule | Maximises | Has minimum risk if |
|---|---|---|
| Maximum a posteriori (MAP) | $P(\omega_i \mid x)$ | the loss is uniform |
| Maximum likelihood (ML) | $p(x \mid \omega_i)$ | the loss is uniform, and the priors are equal |
| Prior only | $P(\omega_i)$ | the loss is uniform, and $x$ says nothing about the class |

With two classes, the minimum-risk rule compares the likelihood ratio with a threshold. Suppose
that in each class the mistake costs more than the right answer. Then the rule chooses $\omega_1$
where

$$
% result: Likelihood ratio test
\frac{p(x \mid \omega_1)}{p(x \mid \omega_2)}
> \frac{\lambda_{12} - \lambda_{22}}{\lambda_{21} - \lambda_{11}}
\cdot \frac{P(\omega_2)}{P(\omega_1)}
$$

Derivation:
    1. Choosing $\omega_1$ is better where its conditional risk is the smaller. Multiply
       both risks by $p(x)$, and write $p_j$ for $p(x \mid \omega_j)\, P(\omega_j)$:

        $$
        \lambda_{11} p_1 + \lambda_{12} p_2 < \lambda_{21} p_1 + \lambda_{22} p_2
        $$

    2. Collect the terms of each class:
       $(\lambda_{21} - \lambda_{11})\, p_1 > (\lambda_{12} - \lambda_{22})\, p_2$.
    3. Both differences are positive, so dividing by them keeps the inequality. Move the
       likelihoods to the left, and everything else to the right.
"""

import numpy as np

from bayesdoc._core.inputs.per_class import read_per_class
from bayesdoc._core.types import PerClass, Priors
from bayesdoc.decision.bayes_rule import posterior
from bayesdoc.decision.risk import Decision, decide


def map_rule(likelihoods: PerClass, priors: Priors) -> Decision:
    r"""Choose the most probable class, $\arg\max_{\omega_i} P(\omega_i \mid x)$.

    Computed by:
        `zero_one_risks` and then `least_risk`, on the posteriors that Bayes' rule gives.

    Args:
        likelihoods: $p(x \mid \omega_i)$, of shape (K,) or (n, K), or labelled by class.
        priors: $P(\omega_i)$. The classes take their names from whichever argument has labels.

    Returns:
        The decision. Its `risk` is the probability that it is wrong.

    Examples:
        A fish of length 6.8 is more like a salmon, but sea bass are far more common.

        >>> import bayesdoc as bd
        >>> likelihoods = {"salmon": 0.0079, "sea bass": 0.0024}
        >>> decision = bd.map_rule(likelihoods, {"salmon": 0.1, "sea bass": 0.9})
        >>> decision.action, round(decision.risk, 3)
        ('sea bass', 0.268)
    """
    probabilities = posterior(likelihoods, priors)
    listed = priors is not None and not isinstance(priors, str)
    unnamed = listed and read_per_class(probabilities, "likelihoods")[1] is None
    classes = read_per_class(priors, "priors")[1] if unnamed else None
    return decide(probabilities, None, classes)


def ml_rule(likelihoods: PerClass) -> Decision:
    r"""Choose the class under which the observation is most likely.

    This is the **maximum likelihood (ML) rule** (<span lang="zh">最大似然准则</span>):

    $$
    % result: Maximum likelihood rule
    \alpha^*(x) = \operatorname*{arg\,max}_{\omega_i} p(x \mid \omega_i)
    $$

    Derivation:
        1. Start from MAP, and write the posterior by Bayes' rule: it maximises
           $p(x \mid \omega_i)\, P(\omega_i) / p(x)$.
        2. The evidence $p(x)$ is positive and the same for every class. Removing it does not
           change their order, so MAP maximises $p(x \mid \omega_i)\, P(\omega_i)$.
        3. If every prior is $1/K$, the prior is a positive common factor too. Removing it leaves
           $p(x \mid \omega_i)$.

        So maximum likelihood does not avoid priors: it assumes that they are equal. ML and MAP
        are rules for *deciding* here. The same two names are also used for ways to *estimate* a
        parameter, which is a different task.

    Args:
        likelihoods: $p(x \mid \omega_i)$, of shape (K,) or (n, K), or labelled by class.

    Returns:
        The decision. Its `risk` is the probability that it is wrong, if the priors are equal.

    Examples:
        >>> import bayesdoc as bd
        >>> bd.ml_rule({"salmon": 0.0079, "sea bass": 0.0024}).action
        'salmon'
    """
    K = _count_classes(likelihoods, "likelihoods")
    # Step 3: every prior is 1/K.
    priors = np.full(K, 1 / K)
    # Steps 1 and 2: MAP then ranks the classes by likelihood.
    return map_rule(likelihoods, priors)


def prior_rule(priors: PerClass) -> Decision:
    r"""Choose the most common class, without looking at the example.

    $$
    % result: Prior-only rule
    \alpha^* = \operatorname*{arg\,max}_{\omega_i} P(\omega_i)
    $$

    Derivation:
        1. Making no measurement is the same as making one that is equally likely in every class:
           $p(x \mid \omega_i) = c$.
        2. The priors sum to 1, so the evidence is $\sum_j c\, P(\omega_j) = c$.
        3. Bayes' rule then gives $P(\omega_i \mid x) = c\, P(\omega_i) / c = P(\omega_i)$, and
           MAP picks the greatest prior.

    Args:
        priors: $P(\omega_i)$, of shape (K,), or labelled by class.

    Returns:
        The decision. Its `risk`, $1 - \max_i P(\omega_i)$, is the error rate that any useful
        feature must beat.

    Examples:
        >>> import bayesdoc as bd
        >>> decision = bd.prior_rule({"salmon": 0.25, "sea bass": 0.75})
        >>> decision.action, round(decision.risk, 3)
        ('sea bass', 0.25)
    """
    K = _count_classes(priors, "priors")
    # Step 1, with c = 1.
    likelihoods = np.ones(K)
    # Steps 2 and 3: the posteriors are then the priors.
    return map_rule(likelihoods, priors)


def _count_classes(values: PerClass, name: str) -> int:
    return int(read_per_class(values, name)[0].shape[-1])
