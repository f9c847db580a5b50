r"""A length of 6.8 is more than three times as likely for a salmon as for a sea bass, but nine
fish in ten are sea bass. Which is this one? Go by the length and you say salmon. Weigh in the catch
and you say sea bass, with probability 0.73.

Three simple rules are in common use: pick the most probable class, pick the class that best
explains the observation, or pick the commonest class without looking. Each is the minimum-risk
rule with something left out.

| Rule | Picks the class with the largest | Is minimum risk when |
|---|---|---|
| Maximum a posteriori (MAP) | $P(\omega_i \mid x)$ | all mistakes cost the same |
| Maximum likelihood (ML) | $p(x \mid \omega_i)$ | the priors are equal as well |
| Prior only | $P(\omega_i)$ | all mistakes cost the same, and $x$ tells nothing |

The code below follows the same chain: each rule calls the more general one.

With two classes, the general rule is a threshold on the likelihood ratio. If each mistake costs
more than the right answer, the minimum-risk rule chooses $\omega_1$ where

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
        \lambda_{11}\, p_1 + \lambda_{12}\, p_2 < \lambda_{21}\, p_1 + \lambda_{22}\, p_2
        $$

    2. Collect the terms of each class:
       $(\lambda_{21} - \lambda_{11})\, p_1 > (\lambda_{12} - \lambda_{22})\, p_2$.
    3. Both brackets are positive, so dividing keeps the inequality. Move the likelihoods to the
       left, and everything else to the right.
"""

import numpy as np

from bayesdoc._core.inputs.per_class import read_per_class
from bayesdoc._core.types import Array, Floats, PerClass, Priors
from bayesdoc.decision._probabilities import Probabilities
from bayesdoc.decision.bayes_rule import posterior
from bayesdoc.decision.risk import Decision, action_risks, label_choices, least_risk


def most_probable(posteriors: Floats) -> tuple[Array, Floats, Floats]:
    r"""Choose the class of greatest posterior, which makes the fewest mistakes.

    $$
    % result: MAP rule
    \alpha^*(x) = \operatorname*{arg\,max}_{\omega_i} P(\omega_i \mid x)
    $$

    Derivation:
        Let action $\alpha_i$ be "choose $\omega_i$", under the 0-1 loss.

        1. The loss is 0 for $j = i$ and 1 for every other class, so the conditional risk keeps
           every posterior but one:

            $$
            R(\alpha_i \mid x) = \sum_{j=1}^K \lambda_{ij}\, P(\omega_j \mid x)
            = \sum_{j \ne i} P(\omega_j \mid x)
            $$

        2. The posteriors sum to 1, so the others add up to 1 less the one left out:

            $$
            R(\alpha_i \mid x) = 1 - P(\omega_i \mid x)
            $$

        3. Subtracting from 1 reverses order, so the least risk belongs to the greatest posterior.
        4. The mean of a loss that is 1 on a mistake and 0 otherwise is the probability of a
           mistake. So the conditional risk is $P(\text{error} \mid x)$, and the expected risk is
           the **error rate**:

            $$
            P(\text{error}) = \int P(\text{error} \mid x)\, p(x)\, dx
            $$

        5. The minimum-risk rule minimises that, so MAP has the lowest error rate of all rules.

    Args:
        posteriors: $P(\omega_i \mid x)$, of shape (K, n).

    Returns:
        The chosen class and $P(\text{error} \mid x)$, each of shape (n,), and the risks of all
        the classes, of shape (K, n).
    """
    # Step 1: a class's risk sums the other posteriors.
    zero_one = ~np.eye(len(posteriors), dtype=bool)
    # Step 2's subtraction would round a tiny risk to 0.
    risks = action_risks(zero_one, posteriors)
    # Steps 3 to 5: the least risk is P(error | x).
    best, error = least_risk(risks)
    return best, error, risks


def map_rule(likelihoods: PerClass, priors: Priors) -> Decision:
    r"""Choose the most probable class, $\arg\max_{\omega_i} P(\omega_i \mid x)$.

    Computed by:
        `most_probable`, on the posteriors that Bayes' rule gives.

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
    given = Probabilities(probabilities, None, classes)
    return Decision(*label_choices(given.loss.actions, *most_probable(given.array.T), given.single))


def ml_rule(likelihoods: PerClass) -> Decision:
    r"""Choose the class under which the observation is most likely.

    $$
    % result: Maximum likelihood rule
    \alpha^*(x) = \operatorname*{arg\,max}_{\omega_i} p(x \mid \omega_i)
    $$

    Derivation:
        1. Start from MAP, and write the posterior by Bayes' rule: it maximises
           $p(x \mid \omega_i)\, P(\omega_i) / p(x)$.
        2. The evidence $p(x)$ is positive and the same for every class. Dropping it leaves the
           order of the classes alone, so MAP maximises $p(x \mid \omega_i)\, P(\omega_i)$.
        3. If every prior is $1/K$, the prior is a positive common factor too. Dropping it leaves
           $p(x \mid \omega_i)$.

        So maximum likelihood does not avoid priors: it assumes that they are equal. This is a
        rule for *deciding*. The ML and MAP *estimates* of a parameter are different things
        that go by the same names.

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
    r"""Choose the commonest class, without looking at the example.

    $$
    % result: Prior-only rule
    \alpha^* = \operatorname*{arg\,max}_{\omega_i} P(\omega_i)
    $$

    Derivation:
        1. To see nothing is to see something that is equally likely under every class:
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
