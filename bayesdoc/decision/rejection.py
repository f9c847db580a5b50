"""When no class is probable enough, decline to decide."""

from typing import Any

from bayesdoc.decision._probabilities import Probabilities
from bayesdoc.decision.risk import Decision, decide


def reject_rule(probabilities: Any, cost: Any, classes: Any = None) -> Decision:
    r"""Choose the most probable class if it is probable enough, and otherwise reject.

    Let a right answer cost 0, a mistake $\lambda_s$, and a rejection $\lambda_r < \lambda_s$. Then

    $$
    % result: Reject threshold
    \text{accept if and only if}\quad
    \max_i P(\omega_i \mid x) \ge 1 - \frac{\lambda_r}{\lambda_s}
    $$

    Derivation:
        1. As for MAP, saying $\omega_i$ has risk $\lambda_s \big(1 - P(\omega_i \mid x)\big)$,
           so the best class to say is the most probable one.
        2. Rejecting costs $\lambda_r$ whatever the truth, and the posteriors sum to 1, so its
           risk is $\lambda_r$.
        3. Accept when that is no worse:
           $\lambda_s \big(1 - \max_i P(\omega_i \mid x)\big) \le \lambda_r$. Divide by
           $\lambda_s > 0$ and rearrange.

        The largest of $K$ posteriors is at least $1/K$, so nothing is rejected once
        $\lambda_r / \lambda_s \ge 1 - 1/K$. To reject under any other loss, use
        `Loss.with_reject`.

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
    zero_one = Probabilities(probabilities, None, classes).loss
    return decide(probabilities, zero_one.with_reject(cost), zero_one.classes)
