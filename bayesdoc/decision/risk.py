r"""A fish is a salmon with probability 0.8. Calling a sea bass "salmon" costs 5, and the
opposite mistake costs 1. What should the label say?

"Salmon" is wrong one time in five, which costs $5 \times 0.2 = 1$ on average. "Sea bass" is wrong
four times in five, which costs $1 \times 0.8 = 0.8$. The less probable label is the better
action. This chapter shows that choosing so, one fish at a time, is the best that any rule can do
over the whole catch.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesdoc._core.inputs.labels import label_at
from bayesdoc._core.types import EPS, Array, Floats
from bayesdoc.decision._probabilities import Probabilities
from bayesdoc.decision.loss import Loss


def conditional_risk(probabilities: Any, loss: Loss | None = None, classes: Any = None) -> Floats:
    r"""Return what each action costs on average, given the observation.

    $$
    % definition: Conditional risk
    R(\alpha_i \mid x) = \sum_{j=1}^K \lambda_{ij}\, P(\omega_j \mid x)
    $$

    A **rule** $\alpha(\cdot)$ picks an action for every $x$. Its **expected risk** $R(\alpha)$ is
    its mean loss over all examples, and that is the mean of its conditional risk:

    $$
    % result: Expected risk is the mean conditional risk
    R(\alpha) = \int R\big(\alpha(x) \mid x\big)\, p(x)\, dx
    $$

    Derivation:
        Write $\lambda_{\alpha(x), j}$ for the loss of the rule's action at $x$ when the class is
        $\omega_j$.

        1. An example is a pair of an observation and a class. A mean over examples therefore
           weighs each loss by the joint density of the pair:

            $$
            R(\alpha) = \sum_{j=1}^K \int \lambda_{\alpha(x), j}\; p(x, \omega_j)\, dx
            $$

        2. By the product rule, $p(x, \omega_j) = P(\omega_j \mid x)\, p(x)$:

            $$
            R(\alpha) = \sum_{j=1}^K \int \lambda_{\alpha(x), j}\, P(\omega_j \mid x)\, p(x)\, dx
            $$

        3. A finite sum may move inside an integral. The evidence $p(x)$ does not depend on $j$,
           so it stays outside the sum:

            $$
            R(\alpha)
            = \int \Big[ \sum_{j=1}^K \lambda_{\alpha(x), j}\, P(\omega_j \mid x) \Big] p(x)\, dx
            $$

        4. The bracket is the mean loss of one action at one $x$, which is the definition of
           $R(\alpha(x) \mid x)$.

    Args:
        probabilities: $P(\omega_j \mid x)$ from any model, of shape (K,) or (n, K), or labelled
            by class as a dict, Series or frame.
        loss: $\lambda$. None is the 0-1 loss. An infinite loss on a class of probability zero
            counts as zero.
        classes: The class of each unlabelled column. It may be left out when the loss lists its
            classes in sorted order, as scikit-learn orders its columns.

    Returns:
        $R(\alpha_i \mid x)$, of shape (A,) or (n, A), in the order of `loss.actions`.

    Examples:
        >>> import bayesdoc as bd
        >>> loss = bd.Loss([[0, 5], [1, 0]], rows="action", classes=["salmon", "sea bass"])
        >>> bd.conditional_risk({"salmon": 0.8, "sea bass": 0.2}, loss)
        array([1. , 0.8])
    """
    given = Probabilities(probabilities, loss, classes)
    check_examples(given.loss, given.n)
    risks = np.empty((len(given.loss.actions), given.n))
    for rows, block in given.blocks():
        weigh(block, given.loss, rows, out=risks[:, rows])
    return risks[:, 0] if given.single else risks.T


@dataclass(frozen=True, eq=False)
class Decision:
    r"""The best action for each example. For a single example, the first axis is left out.

    Attributes:
        action: The label of the chosen action, of shape (n,).
        index: Its position among `actions`, of shape (n,).
        risk: Its conditional risk, of shape (n,).
        risks: The conditional risk of every action, of shape (n, A).
        actions: The labels of all the actions, of shape (A,).
    """

    action: Any
    index: Any
    risk: Any
    risks: Floats
    actions: Any


def decide(probabilities: Any, loss: Loss | None = None, classes: Any = None) -> Decision:
    r"""Choose the action of least conditional risk.

    $$
    % result: Minimum-risk rule
    \alpha^*(x) = \operatorname*{arg\,min}_{\alpha_i} R(\alpha_i \mid x)
    $$

    No rule has a lower expected risk. That least value, $R(\alpha^*)$, is the **Bayes risk**.

    Derivation:
        Let $\alpha$ be any other rule.

        1. At each $x$, the action $\alpha(x)$ is one of those that $\alpha^*$ compared, so

            $$
            R\big(\alpha(x) \mid x\big) - R\big(\alpha^*(x) \mid x\big) \ge 0
            $$

        2. A density is never negative, so multiplying by $p(x)$ keeps the inequality.
        3. The integral of a function that is nowhere negative is not negative. Expected risk is
           the mean of conditional risk, so that integral is

            $$
            R(\alpha) - R(\alpha^*) = \int \Big[ R\big(\alpha(x) \mid x\big)
            - R\big(\alpha^*(x) \mid x\big) \Big] p(x)\, dx \ge 0
            $$

        The argument needs the action at one $x$ to put no limit on the action at another. Under
        a quota, such as "reject at most 5% of the catch", it no longer applies as it stands. It
        also needs the true posteriors: with estimated ones, the rule is as good as the estimate.

    Args:
        probabilities: $P(\omega_j \mid x)$, as for `conditional_risk`.
        loss: $\lambda$. None is the 0-1 loss, which picks the most probable class.
        classes: The class of each unlabelled column, as for `conditional_risk`.

    Returns:
        The actions and their risks. Risks equal up to rounding are a tie, which goes to the
        first action and never to "reject".

    Examples:
        >>> import bayesdoc as bd
        >>> loss = bd.Loss([[0, 5], [1, 0]], rows="action", classes=["salmon", "sea bass"])
        >>> decision = bd.decide([[0.8, 0.2], [0.9, 0.1]], loss)
        >>> decision.action.tolist(), decision.risk.tolist()
        (['sea bass', 'salmon'], [0.8, 0.5])
    """
    given = Probabilities(probabilities, loss, classes)
    return Decision(*choose(given.blocks(), given.n, given.loss, given.single))


# Risks this close, in proportion to their size, differ only by rounding.
TIE = 8 * EPS


def weigh(probabilities: Floats, loss: Loss, rows: slice, out: Floats) -> Floats:
    """Write the risks of a (K, n) block to `out`, taking infinity times zero as zero."""
    table = loss.costs if loss.examples is None else loss.costs[rows]
    if table.max() < np.inf:
        return _product(table, probabilities, out)
    forbidden = np.isinf(table)
    reached = _product(forbidden.astype(np.float64), probabilities, out) > 0
    _product(np.where(forbidden, 0.0, table), probabilities, out)[reached] = np.inf
    return out


def _product(table: Floats, probabilities: Floats, out: Floats) -> Floats:
    if table.ndim == 2:
        np.matmul(np.asfortranarray(table), probabilities, out=out)
    else:
        np.einsum("nak,kn->an", table, probabilities, out=out)
    return out


def check_examples(loss: Loss, n: int) -> None:
    """Insist that a per-example loss has a table for each row."""
    if loss.examples not in (None, n):
        raise ValueError(
            f"loss has tables for {loss.examples} examples, but there are {n}: "
            "give one table for each, or one for all."
        )


def first_true(flags: Array) -> Array:
    """Find the first True in each column. This is `argmax(axis=0)`, which NumPy does slowly."""
    count = len(flags)
    countdown = np.arange(count, 0, -1, dtype=np.min_scalar_type(count))
    first: Array = count - (flags * countdown[:, None]).max(axis=0)
    return first


def choose(
    blocks: Iterable[tuple[slice, Floats]], n: int, loss: Loss, single: bool
) -> tuple[Any, Any, Any, Floats, Array]:
    """Return the fields of a Decision, from blocks of probabilities."""
    check_examples(loss, n)
    risks, risk, index = np.empty((len(loss.actions), n)), np.empty(n), np.empty(n, np.intp)
    order = loss.tie_order()
    reordered = order[-1] != len(order) - 1
    # Gains cancel losses, so rounding then follows the size of the terms and not of their sum.
    slack = -TIE * min(0.0, float(loss.costs.min()))
    for rows, block in blocks:
        weighed = weigh(block, loss, rows, out=risks[:, rows])
        least = np.min(weighed, axis=0, out=risk[rows])
        limit = least + 2 * slack + TIE * abs(least) if slack else least * (1 + TIE)
        tied = weighed <= limit
        index[rows] = order[first_true(tied[order])] if reordered else first_true(tied)
    if single:
        best = int(index[0])
        return label_at(loss.actions, best), best, float(risk[0]), risks[:, 0], loss.actions
    return loss.actions.take(index), index, risk, risks.T, loss.actions
