r"""A fish is a salmon with probability 0.8. Calling a sea bass "salmon" costs 5, and the
opposite mistake costs 1. What should the label say?

The label "salmon" is wrong with probability 0.2, so it costs $5 \times 0.2 = 1$ on average. The
label "sea bass" is wrong with probability 0.8, so it costs $1 \times 0.8 = 0.8$ on average. The
less probable label is the better action.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from bayesdoc._core.blocks import row_blocks, unbuffered
from bayesdoc._core.inputs.labels import label_at, listing, to_list
from bayesdoc._core.types import EPS, Array, Floats, Indices, Label, Labels, Mask, PerClass, PerRow
from bayesdoc.decision._probabilities import Probabilities
from bayesdoc.decision.capacity import Capacity, allot, read_capacity
from bayesdoc.decision.loss import Loss
from bayesdoc.decision.zero_one import ZeroOne, zero_one_risks

# Risks this close, in proportion to their size, differ only by rounding.
TIE = 8 * EPS

Fields: TypeAlias = tuple[PerRow, PerRow, PerRow, Floats, Array]  # of a Decision, in order


def action_risks(losses: Array, posteriors: Floats, out: Floats | None = None) -> Floats:
    r"""The risk of an action is its mean loss.

    The **conditional risk** (<span lang="zh">条件风险</span>) of an action is its mean loss among
    the examples that have the feature $x$. Each loss is weighted by the posterior of its
    class:

    $$
    % definition: Conditional risk
    R(\alpha_i \mid x) = \sum_{j=1}^K \lambda_{ij}\, P(\omega_j \mid x)
    $$

    A **decision rule** $\alpha$ chooses an action $\alpha(x)$ for every $x$. Its **expected
    risk** (<span lang="zh">期望风险</span>) $R(\alpha)$ is its mean loss over all examples. This
    equals the mean of its conditional risk:

    $$
    % result: Expected risk is the mean conditional risk
    R(\alpha) = \int R\big(\alpha(x) \mid x\big)\, p(x)\, dx
    $$

    Derivation:
        Write $\ell_j(x)$ for the loss of the action $\alpha(x)$ when the class is $\omega_j$.

        1. An example has both a feature and a class. So a mean over examples weights each
           loss by the joint density:

            $$
            R(\alpha) = \sum_{j} \int \ell_j(x)\, p(x, \omega_j)\, dx
            $$

        2. By the product rule, $p(x, \omega_j) = P(\omega_j \mid x)\, p(x)$.
        3. Move the sum inside the integral. The evidence $p(x)$ does not depend on $j$, so it
           stays outside the sum. Then $R(\alpha)$ is

            $$
            \int \Big[ \sum_{j} \ell_j(x)\, P(\omega_j \mid x) \Big] p(x)\, dx
            $$

        4. The sum in brackets is the definition of $R(\alpha(x) \mid x)$.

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
        risks[action_risks(np.isinf(losses), posteriors) > 0] = np.inf
    return risks


def least_risk(risks: Floats, gain: float = 0.0) -> tuple[Array, Floats]:
    r"""The best rule takes the action of least conditional risk at every $x$.

    $$
    % result: Minimum-risk rule
    \alpha^*(x) = \operatorname*{arg\,min}_{\alpha_i} R(\alpha_i \mid x)
    $$

    Here "arg min" means the action that gives the smallest value. This is the **minimum-risk
    decision** (<span lang="zh">最小风险决策</span>), also called the **Bayes decision rule**
    (<span lang="zh">贝叶斯准则</span>). No rule has a lower expected risk. Its expected risk
    $R(\alpha^*)$ is the **Bayes risk** (<span lang="zh">贝叶斯风险</span>).

    Derivation:
        Let $\alpha$ be any other rule.

        1. Write $\Delta(x)$ for its extra risk at $x$. The rule $\alpha^*$ compared all the
           actions, including $\alpha(x)$, and took the best. So

            $$
            \begin{aligned}
            \Delta(x) &= R\big(\alpha(x) \mid x\big) \\
            &\quad - R\big(\alpha^*(x) \mid x\big) \ge 0
            \end{aligned}
            $$

        2. A density is never negative, so $\Delta(x)\, p(x) \ge 0$ at every $x$.
        3. Expected risk is the mean of conditional risk. The integral of a function that is
           never negative cannot be negative. So

            $$
            \begin{aligned}
            &R(\alpha) - R(\alpha^*) \\
            &\quad = \int \Delta(x)\, p(x)\, dx \ge 0
            \end{aligned}
            $$

        The proof makes two assumptions. First, the posteriors must be the true ones. With
        estimated posteriors, the rule only approximates the best one. Second, the action at
        one $x$ must not limit the action at another. A
        [limit on capacity][bayesdoc.decision.capacity], such as "inspect at most 5% of the fish",
        breaks that assumption.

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


def risks_under(form: Floats | ZeroOne, posteriors: Floats, out: Floats) -> Floats:
    """Write the risks into `out`, from a loss's table or from its short form."""
    if not isinstance(form, ZeroOne):
        return action_risks(form, posteriors, out)
    K, posteriors = len(posteriors), np.ascontiguousarray(posteriors)
    zero_one_risks(posteriors if form.guessed is None else posteriors[form.guessed], out[:K])
    if len(out) > K:
        np.multiply(np.atleast_2d(form.fees).T, np.add.reduce(posteriors), out=out[K:])
    return out


def conditional_risk(
    probabilities: PerClass, loss: Loss | None = None, classes: Labels | None = None
) -> Floats:
    r"""Compute what each action costs on average, from any model's posteriors.

    That is its conditional risk, $R(\alpha_i \mid x) = \sum_j \lambda_{ij}\, P(\omega_j \mid x)$.

    Computed by:
        `action_risks`, or `zero_one_risks` for the 0-1 loss.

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
        >>> bd.conditional_risk({"salmon": 0.8, "sea bass": 0.2})
        array([0.2, 0.8])
    """
    given = Probabilities(probabilities, loss, classes)
    given.loss.require_examples(given.n)
    risks = np.empty((len(given.loss.actions), given.n))
    with unbuffered(risks.size):
        for rows, posteriors in given.blocks():
            risks_under(given.loss.form_for(rows), posteriors, risks[:, rows])
    return risks[:, 0] if given.single else risks.T


@dataclass(frozen=True, eq=False)
class Decision:
    r"""The best action for each example. For a single example, the first axis is left out.

    `pd.DataFrame(decision)` and `pl.DataFrame(decision)` make a table with a row for each example.
    For a long table, pass them `decision.to_dict()`, which is much faster.

    Attributes:
        action: The label of the chosen action, of shape (n,).
        index: Its position among `actions`, of shape (n,).
        risk: Its conditional risk, of shape (n,).
        risks: The conditional risk of every action, of shape (n, A).
        actions: The labels of all the actions, of shape (A,).
        prices: For each action that has a capacity, how much one more place would lower the total
            risk. The risks do not include these prices.
    """

    action: PerRow
    index: PerRow
    risk: PerRow
    risks: Floats
    actions: Array
    prices: dict[Label, float] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Array]:
        """Return the columns "action" and "risk", and then one such as "risk_wait" for each action.

        Actions of mixed types, such as 0, 1 and "reject", become text, as a column has one type.

        Examples:
            >>> import bayesdoc as bd
            >>> list(bd.decide({"salmon": 0.8, "sea bass": 0.2}).to_dict())
            ['action', 'risk', 'risk_salmon', 'risk_sea bass']
        """
        labels = to_list(self.actions)
        names = list(map(str, labels))
        if len(set(names)) < len(names):  # as for 1 and "1"
            names = list(map(repr, labels))
        actions = self.actions if len(set(map(type, labels))) == 1 else np.array(names)
        columns = {"action": actions[np.atleast_1d(self.index)], "risk": np.atleast_1d(self.risk)}
        risks = zip(names, np.atleast_2d(self.risks).T, strict=True)
        return columns | {f"risk_{name}": column for name, column in risks}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        columns = self.to_dict()
        rows = zip(*map(to_list, columns.values()), strict=True)
        return (dict(zip(columns, row, strict=True)) for row in rows)


def decide(
    probabilities: PerClass,
    loss: Loss | None = None,
    classes: Labels | None = None,
    *,
    capacity: Capacity = None,
) -> Decision:
    r"""Choose the action of least conditional risk, from any model's probabilities.

    The rule is $\alpha^*(x) = \arg\min_{\alpha_i} \sum_j \lambda_{ij}\, P(\omega_j \mid x)$.

    Computed by:
        `action_risks`, or `zero_one_risks` for the 0-1 loss, and then `least_risk`. One capacity
        adds `fill_places`, and several add `exchange_places`.

    Args:
        probabilities: $P(\omega_j \mid x)$, as for `conditional_risk`.
        loss: $\lambda$. None is the 0-1 loss, which picks the most probable class.
        classes: The class of each unlabelled column, as for `conditional_risk`.
        capacity: How often some actions may be taken, such as `{"review": 50}`. A whole number is
            a count, and a float is a share of the rows, rounded down: 1 is one row, and 1.0 is
            all. The actions then have the least total risk that the limits allow.

    Returns:
        The actions and their risks. Risks equal up to rounding are a tie, which goes to the
        first action and never to "reject".

    Examples:
        >>> import bayesdoc as bd
        >>> loss = bd.Loss([[0, 5], [1, 0]], rows="action", classes=["salmon", "sea bass"])
        >>> decision = bd.decide([[0.8, 0.2], [0.9, 0.1]], loss)
        >>> decision.action.tolist(), decision.risk.tolist()
        (['sea bass', 'salmon'], [0.8, 0.5])
        >>> bd.decide({"salmon": 0.8, "sea bass": 0.2}).action
        'salmon'

        An inspector costs 0.1, and is best used on the fish whose label is most at risk.

        >>> fish, loss = [[0.9, 0.1], [0.8, 0.2], [0.3, 0.7]], loss.with_reject(0.1, "inspect")
        >>> bd.decide(fish, loss, capacity={"inspect": 1}).action.tolist()
        ['salmon', 'inspect', 'sea bass']
        >>> bd.decide(fish, loss, capacity={"inspect": 1, "sea bass": 0}).action.tolist()
        ['salmon', 'salmon', 'inspect']
    """
    given = Probabilities(probabilities, loss, classes)
    return Decision(*choose(given.blocks(), given.n, given.loss, given.single, capacity))


def choose(
    blocks: Iterable[tuple[slice, Floats]],
    n: int,
    loss: Loss,
    single: bool,
    capacity: Capacity = None,
) -> tuple[Any, ...]:
    """Apply the minimum-risk rule to n examples, whose posteriors come in blocks of (K, rows).

    Return the `Fields` of a `Decision`, and then its prices if there is a capacity.
    """
    loss.require_examples(n)
    limits = {} if capacity is None else dict(read_capacity(capacity, loss.actions, n))
    risks, risk, index = np.empty((len(loss.actions), n)), np.empty(n), np.empty(n, np.intp)
    order, gain = loss.tie_order(), loss.gain
    with unbuffered(risks.size):
        for rows, posteriors in blocks:
            block = risks_under(loss.form_for(rows), posteriors, risks[:, rows])
            if order[-1] == len(order) - 1:
                index[rows], risk[rows] = least_risk(block, gain)
            else:  # "reject" is listed early, but must not win a tie
                best, risk[rows] = least_risk(block[order], gain)
                index[rows] = order[best]
    prices = dict.fromkeys(limits, 0.0)
    if any(np.count_nonzero(index == a) > places for a, places in limits.items()):
        scarce = {a: places for a, places in limits.items() if places < n}
        prices |= _ration(risks, index, risk, scarce, loss, gain)
    fields = label_choices(loss.actions, index, risk, risks, single)
    named = {label_at(loss.actions, a): price for a, price in prices.items()}
    return fields if capacity is None else (*fields, named)


def _ration(
    risks: Floats, index: Indices, risk: Floats, limits: dict[int, int], loss: Loss, gain: float
) -> dict[int, float]:
    """Change `index` and `risk` so that they keep within the limits, and return the prices."""
    limited = np.array(list(limits))
    free = np.array([a for a in loss.tie_order() if a not in limits])
    # An example whose best action is unlimited keeps it. The others compete.
    rows = np.flatnonzero(np.any([index == a for a in limits], axis=0))
    offers, fallback = np.empty((len(limited), len(rows))), np.full(len(rows), np.inf)
    doomed = np.flatnonzero(np.isinf(risk).take(rows))  # every action is infinitely bad for these
    for block in row_blocks(len(rows), 4 * len(risks)):
        own = risks.take(rows[block], axis=1)
        offers[:, block] = own[limited]
        if len(free):
            best, fallback[block] = least_risk(own[free], gain)
            index[rows[block]] = free.take(best)
    risk[rows] = fallback
    offers[:, doomed], fallback[doomed] = 0, 0 if len(free) else np.inf
    winners, which, prices = allot(fallback, offers, list(limits.values()))
    fallback[winners] = offers[which, winners]
    if fallback.max() == np.inf:
        raise ValueError(
            f"capacity leaves no action for row {rows[fallback.argmax()]}: each is full or has an "
            f"infinite risk. Allow more of {listing(loss.actions[limited])}."
        )
    won, actions = rows[winners], limited[which]
    index[won], risk[won] = actions, risks[actions, won]
    return dict(zip(limits, prices.tolist(), strict=True))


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
    count, n = flags.shape
    if n < 32 or count * n < 1000:  # on a few columns, NumPy takes under half of the time
        return np.asarray(flags.argmax(axis=0))
    countdown = np.arange(count, 0, -1, dtype=np.min_scalar_type(count))
    first: Array = count - (flags * countdown[:, None]).max(axis=0)
    return first
