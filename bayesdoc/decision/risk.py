r"""A fish is a salmon with probability 0.8. Calling a sea bass "salmon" costs 5, and the
opposite mistake costs 1. What should the label say?

"Salmon" is wrong one time in five, which costs $5 \times 0.2 = 1$ on average. "Sea bass" is wrong
four times in five, which costs $1 \times 0.8 = 0.8$. The less probable label is the better
action. This chapter shows that choosing so, one fish at a time, is the best that any rule can do
over the whole catch.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from bayesdoc._core.inputs.labels import label_at
from bayesdoc._core.types import EPS, Array, Floats, Labels, Mask, PerClass, PerRow
from bayesdoc.decision._probabilities import Probabilities, as_posteriors
from bayesdoc.decision.loss import Loss

# Risks this close, in proportion to their size, differ only by rounding.
TIE = 8 * EPS

Fields: TypeAlias = tuple[PerRow, PerRow, PerRow, Floats, Array]  # of a Decision, in order


def conditional_risks(losses: Array, posteriors: Floats, out: Floats | None = None) -> Floats:
    r"""Weigh each action's losses by the posteriors, to find what it costs on average.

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
        losses: $\lambda_{ij}$, of shape (A, K), or (n, A, K) for one table per example.
        posteriors: $P(\omega_j \mid x)$, of shape (K, n), with an example in each column.
        out: An array to hold the result.

    Returns:
        $R(\alpha_i \mid x)$, of shape (A, n).
    """
    finite = losses.max() < np.inf
    table = losses if finite else np.where(np.isinf(losses), 0, losses)
    # The sum over j (steps 3 and 4) is a matrix product.
    if table.ndim == 2:
        risks: Floats = np.matmul(np.asfortranarray(table), posteriors, out=out)
    else:  # each example has its own table
        risks = np.einsum("nij,jn->in", table, posteriors, out=out)
    # An infinite loss counts where its class is possible.
    if not finite:
        risks[conditional_risks(np.isinf(losses), posteriors) > 0] = np.inf
    return risks


def least_risk(risks: Floats, gain: float = 0.0) -> tuple[Array, Floats]:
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
        risks: $R(\alpha_i \mid x)$, of shape (A, n).
        gain: The size of the largest negative loss, if there is one. Gains cancel losses, so a
            small risk can carry the rounding error of large terms.

    Returns:
        The position of $\alpha^*(x)$ among the actions, and its risk, each of shape (n,).
    """
    # Step 1: compare all the actions at each x.
    least = risks.min(axis=0)
    # Risks that differ only by rounding are a tie.
    limit = least + TIE * (abs(least) + 2 * gain) if gain else least * (1 + TIE)
    # The first action that reaches the minimum wins.
    return first_true(risks <= limit), least


def conditional_risk(
    probabilities: PerClass, loss: Loss | None = None, classes: Labels | None = None
) -> Floats:
    r"""Return what each action costs on average, given the observation.

    That is its conditional risk, $R(\alpha_i \mid x) = \sum_j \lambda_{ij}\, P(\omega_j \mid x)$.

    Computed by:
        `conditional_risks`.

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
    given.loss.require_examples(given.n)
    risks = conditional_risks(given.loss.costs, as_posteriors(given.array))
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

    action: PerRow
    index: PerRow
    risk: PerRow
    risks: Floats
    actions: Array


def decide(
    probabilities: PerClass, loss: Loss | None = None, classes: Labels | None = None
) -> Decision:
    r"""Choose the action of least conditional risk, from any model's probabilities.

    The rule is $\alpha^*(x) = \arg\min_{\alpha_i} \sum_j \lambda_{ij}\, P(\omega_j \mid x)$.

    Computed by:
        `conditional_risks` and then `least_risk`.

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


def choose(blocks: Iterable[tuple[slice, Floats]], n: int, loss: Loss, single: bool) -> Fields:
    """Apply the minimum-risk rule to n examples, whose posteriors come in blocks of (K, rows)."""
    loss.require_examples(n)
    risks, risk, index = np.empty((len(loss.actions), n)), np.empty(n), np.empty(n, np.intp)
    order, gain = loss.tie_order(), max(0.0, -float(loss.costs.min()))
    for rows, posteriors in blocks:
        losses = loss.costs if loss.examples is None else loss.costs[rows]
        block = conditional_risks(losses, posteriors, out=risks[:, rows])
        if order[-1] == len(order) - 1:
            index[rows], risk[rows] = least_risk(block, gain)
        else:  # "reject" is listed early, but must not win a tie
            best, risk[rows] = least_risk(block[order], gain)
            index[rows] = order[best]
    return label_choices(loss.actions, index, risk, risks, single)


def label_choices(
    actions: Array, index: Array, risk: Floats, risks: Floats, single: bool
) -> Fields:
    """Name the chosen actions, and put the examples on the first axis or leave that axis out."""
    if single:
        best = int(index[0])
        return label_at(actions, best), best, float(risk[0]), risks[:, 0], actions
    return actions.take(index), index, risk, risks.T, actions


def first_true(flags: Mask) -> Array:
    """Find the first True in each column. This is `argmax(axis=0)`, which NumPy does slowly."""
    count = len(flags)
    countdown = np.arange(count, 0, -1, dtype=np.min_scalar_type(count))
    first: Array = count - (flags * countdown[:, None]).max(axis=0)
    return first
