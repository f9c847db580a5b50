r"""A fish is a salmon with probability 0.6, and a wrong label costs 1. For a fee of 0.2, a person
will look at the fish and label it correctly. Should the machine decide?

The machine's best label is wrong with probability 0.4, so its risk is 0.4. The fee is lower,
so the machine should pass the fish to the person. This is the **reject option**
(<span lang="zh">拒识</span>). It needs no new theory. "Reject" is one more action, and the
[minimum-risk rule][eq-minimum-risk-rule] says when to take it.
"""

from typing import cast

import numpy as np

from bayesdoc._core.blocks import unbuffered
from bayesdoc._core.types import Array, Floats, Labels, Numbers, PerClass
from bayesdoc.decision._probabilities import Probabilities
from bayesdoc.decision.risk import Decision, label_choices, least_risk
from bayesdoc.decision.zero_one import ZeroOne, zero_one_risks


def accept_or_reject(posteriors: Floats, cost: Floats) -> tuple[Array, Floats, Floats]:
    r"""Reject an example when even its most probable class is not probable enough.

    Let a right answer cost 0, a mistake $\lambda_s$, and a rejection $\lambda_r < \lambda_s$.
    The rule of [Chow (1970)][chow-1970] accepts the most probable class if and only if

    $$
    % result: Reject threshold
    \max_i P(\omega_i \mid x) \ge 1 - \frac{\lambda_r}{\lambda_s}
    $$

    Derivation:
        1. Choosing $\omega_i$ is wrong with probability $1 - P(\omega_i \mid x)$, and its
           risk is $\lambda_s$ times that. So the best class to choose is the most probable
           one.
        2. Rejecting costs $\lambda_r$ in every class, so its risk is $\lambda_r$.
        3. Accept when the best class has no more risk than rejecting:
           $\lambda_s \big(1 - \max_i P(\omega_i \mid x)\big) \le \lambda_r$. Divide by
           $\lambda_s > 0$, and rearrange.

        The largest of $K$ posteriors is at least $1/K$. So nothing is rejected when
        $\lambda_r / \lambda_s \ge 1 - 1/K$.

    Args:
        posteriors: $P(\omega_i \mid x)$, of shape (K, n).
        cost: $\lambda_r / \lambda_s$, one number or shape (n,). Risks are in units of $\lambda_s$.

    Returns:
        The chosen action and its risk, each of shape (n,), and the risks of all the actions, of
        shape (K + 1, n). The last action rejects.
    """
    K, n = posteriors.shape
    risks = np.empty((K + 1, n))
    # Step 1: a class is charged for every other class.
    zero_one_risks(posteriors, out=risks[:K])
    # Step 2: rejecting costs the same for all of them.
    risks[K] = cost * np.add.reduce(posteriors)
    # Step 3: rejecting comes last, so a tie accepts.
    best, risk = least_risk(risks)
    return best, risk, risks


def reject_rule(probabilities: PerClass, cost: Numbers, classes: Labels | None = None) -> Decision:
    r"""Choose the most probable class if it is probable enough, and otherwise reject.

    It is accepted if $\max_i P(\omega_i \mid x) \ge 1 - \lambda_r / \lambda_s$, where a rejection
    costs $\lambda_r$ and a mistake costs $\lambda_s$.

    Computed by:
        `accept_or_reject`.

    Args:
        probabilities: $P(\omega_i \mid x)$, of shape (K,) or (n, K), or labelled by class.
        cost: $\lambda_r / \lambda_s$, the cost of rejecting where a mistake costs 1.
        classes: The class of each unlabelled column.

    Returns:
        The decision, in which the last action is "reject".

    Examples:
        >>> import bayesdoc as bd
        >>> fish = {"salmon": [0.95, 0.6, 0.2], "sea bass": [0.05, 0.4, 0.8]}
        >>> bd.reject_rule(fish, cost=0.2).action.tolist()
        ['salmon', 'reject', 'sea bass']
    """
    given = Probabilities(probabilities, None, classes)
    loss = given.loss.with_reject(cost).for_rows(None if given.single else probabilities)
    loss.require_examples(given.n)
    fees = np.broadcast_to(cast(ZeroOne, loss.form).fees[..., 0], n := given.n)
    index, risk, risks = np.empty(n, np.intp), np.empty(n), np.empty((len(loss.actions), n))
    with unbuffered(risks.size):
        for rows, block in given.blocks():
            found = accept_or_reject(np.ascontiguousarray(block), fees[rows])
            index[rows], risk[rows], risks[:, rows] = found
    return Decision(*label_choices(loss.actions, index, risk, risks, given.single))
