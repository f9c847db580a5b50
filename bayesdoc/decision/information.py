r"""One patient in ten is ill. A test is positive for 90% of ill patients, and negative for 80% of
well patients. What is the most that we should pay for it?

A test is useful only if it can change what we do next. Its **value of information**
(<span lang="zh">信息价值</span>) is the risk of acting without it, minus the mean risk of
acting on its result. The idea is developed by [Howard (1966)][howard-1966]. Both risks
are known before the test is made.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import distinct, is_series
from bayesdoc._core.inputs.frames import index_names
from bayesdoc._core.inputs.labels import distinct_labels, label_at, positions, to_list
from bayesdoc._core.inputs.per_class import read_per_class, read_priors, sum_tolerance
from bayesdoc._core.inputs.row_labels import row_labels
from bayesdoc._core.types import Array, Floats, Label, Labels, PerClass, Priors
from bayesdoc.decision._probabilities import require_sorted
from bayesdoc.decision.loss import Loss, require_loss
from bayesdoc.decision.risk import action_risks, decide


def preposterior_risk(losses: Floats, priors: Floats, likelihoods: Floats) -> float:
    r"""Find the mean risk of acting on a test's outcome $z$, before that outcome is known.

    $$
    % result: Risk with a test
    \begin{gathered}
    R_{\text{test}} = \sum_z \min_i \sum_j \lambda_{ij}\, P(z, \omega_j) \\
    P(z, \omega_j) = P(z \mid \omega_j)\, P(\omega_j)
    \end{gathered}
    $$

    Acting at once risks $R_0 = \min_i \sum_j \lambda_{ij}\, P(\omega_j)$. The test is worth
    $R_0 - R_{\text{test}}$. That is never negative, and no test is worth more than one that names
    the class:

    $$
    % result: Bounds on the value of information
    \begin{aligned}
    0 &\le R_0 - R_{\text{test}} \\
    &\le R_0 - \sum_j P(\omega_j) \min_i \lambda_{ij}
    \end{aligned}
    $$

    Derivation:
        1. Once we see $z$, Bayes' rule gives $P(\omega_j \mid z) = P(z, \omega_j) / P(z)$, where
           $P(z, \omega_j) = P(z \mid \omega_j)\, P(\omega_j)$.
        2. We then take the action of least risk, which is
           $\min_i \sum_j \lambda_{ij}\, P(z, \omega_j) / P(z)$.
        3. The outcome $z$ has probability $P(z)$. In the mean over outcomes, that factor cancels.
        4. We could ignore the test, and keep the action that gave $R_0$. Each minimum is at most
           that action's term, and those terms sum to $R_0$. This is the lower bound.
        5. No action costs less under $\omega_j$ than $\min_i \lambda_{ij}$. Put that in place of
           $\lambda_{ij}$, and use $\sum_z P(z \mid \omega_j) = 1$. This is the upper bound.

    Args:
        losses: $\lambda_{ij}$, of shape (A, K).
        priors: $P(\omega_j)$, of shape (K,).
        likelihoods: $P(z \mid \omega_j)$, of shape (outcomes, K).

    Returns:
        $R_{\text{test}}$.
    """
    joint = (likelihoods * priors).T  # step 1
    # Step 2, times P(z).
    least = action_risks(losses, joint).min(axis=0)
    return float(least.sum())  # step 3


@dataclass(frozen=True)
class InformationValue:
    """What a test is worth, in the units of the loss. `float()` of it gives `value`.

    Attributes:
        value: The risk that the test removes, which is the most that it is worth paying.
        perfect: The same for a test that always names the class.
        risk_without: The risk of the best action without the test.
        risk_with: The mean risk of the best action after the test, whose price is not included.
        action_without: The best action without the test.
        actions: The best action after each outcome that can occur.
    """

    value: float
    perfect: float
    risk_without: float
    risk_with: float
    action_without: Label
    actions: dict[Label, Label]

    def __float__(self) -> float:
        return self.value

    def __repr__(self) -> str:
        plan = ", ".join(f"{action!r} if {z!r}" for z, action in self.actions.items())
        return (
            f"The test is worth {self.value:.4g}, and a perfect one {self.perfect:.4g}.\n"
            f"Without it the risk is {self.risk_without:.4g}: {self.action_without!r}.\n"
            f"With it the risk is {self.risk_with:.4g}: {plan}."
        )


def value_of_information(
    priors: Priors, likelihoods: PerClass, loss: Loss | None = None, classes: Labels | None = None
) -> InformationValue:
    r"""Find what a test is worth before you pay for it, and what a perfect one would be worth.

    Computed by:
        `preposterior_risk`.

    Args:
        priors: $P(\omega_j)$, of shape (K,) or labelled by class. For one case, these are its
            posteriors from all that is known so far.
        likelihoods: $P(z \mid \omega_j)$, as an array or a frame with a row for each outcome and a
            column for each class, or as a dict from each class to its outcomes' probabilities.
            They sum to 1 for each class.
        loss: $\lambda$, one table. None is the 0-1 loss.
        classes: The class order of unlabelled arguments. Left out, it is that of a labelled one, or
            else that of the loss, which must then be sorted.

    Examples:
        >>> import bayesdoc as bd
        >>> loss = bd.Loss(
        ...     {"treat": {"ill": 0, "well": 1}, "wait": {"ill": 6, "well": 0}}, rows="action"
        ... )
        >>> test = {"ill": {"+": 0.9, "-": 0.1}, "well": {"+": 0.2, "-": 0.8}}
        >>> bd.value_of_information({"ill": 0.1, "well": 0.9}, test, loss)
        The test is worth 0.36, and a perfect one 0.6.
        Without it the risk is 0.6: 'wait'.
        With it the risk is 0.24: 'treat' if '+', 'wait' if '-'.
    """
    table, own, outcomes = _read_test(likelihoods)
    names = own if classes is None else distinct_labels(classes, "classes")
    if names is None and not (priors is None or isinstance(priors, str)):
        names = read_per_class(priors, "priors")[1]
    if names is None and loss is not None:
        require_sorted(names := require_loss(loss).classes, "the loss", "likelihoods")
    names = np.arange(table.shape[1]) if names is None else names
    loss = Loss.zero_one(names) if loss is None else require_loss(loss).for_classes(names)
    if loss.examples is not None:
        raise ValueError("loss has one table per example: pass the one table for this case.")
    table = _checked(
        table if own is None else table[:, positions(own, names, "likelihoods")], names
    )
    shares = read_priors(priors, names)

    before, joint = decide(shares, loss, names), table * shares
    possible = np.flatnonzero(joint.any(axis=1))
    after = decide(joint[possible] / joint[possible].sum(axis=1, keepdims=True), loss, names)
    # A test that changes no action is worth exactly nothing, whatever the rounding.
    changes = (after.index != before.index).any()
    risk = before.risk
    if changes:  # an action that no outcome calls for plays no part
        risk = min(preposterior_risk(loss.costs_of(distinct(after.index)), shares, table), risk)
    if risk == np.inf:
        raise ValueError(
            "Every action has an infinite risk even after the test, so the test has no value that "
            "can be stated. Give loss an action whose costs are finite."
        )
    best = min(float(loss.least_costs()[shares > 0] @ shares[shares > 0]), risk)
    plan = dict(zip([outcomes[z] for z in possible], to_list(after.action), strict=True))
    return InformationValue(
        before.risk - risk, before.risk - best, before.risk, risk, before.action, plan
    )


def _read_test(likelihoods: Any) -> tuple[Array, Array | None, list[Any]]:
    """Return the table of shape (outcomes, K), any labels of its classes, and its outcomes."""
    outcomes = None
    if isinstance(likelihoods, Mapping) and all(
        isinstance(each, Mapping) or is_series(each) for each in likelihoods.values()
    ):
        outcomes = list({z: None for each in likelihoods.values() for z in dict(each)})
        likelihoods = {j: [each.get(z, 0) for z in outcomes] for j, each in likelihoods.items()}
    elif (index := row_labels(likelihoods)) is not None:
        outcomes = index_names(index)
    table, names = read_per_class(likelihoods, "likelihoods")
    if table.ndim != 2:
        raise ValueError(
            "likelihoods needs the probability of every outcome under each class. For a test of "
            "(ill, well), pass [[sensitivity, 1 - specificity], [1 - sensitivity, specificity]]."
        )
    outcomes = list(range(len(table))) if outcomes is None else outcomes
    return table, names, to_list(distinct_labels(outcomes, "The index of likelihoods"))


def _checked(table: Array, classes: Array) -> Floats:
    """Insist that each class has a distribution over the outcomes."""
    if table.shape[1] != len(classes):
        raise ValueError(
            f"likelihoods has shape {table.shape}: give a row for each outcome, and a column for "
            f"each of the {len(classes)} classes."
        )
    if not ((table >= 0) & (table < np.inf)).all():
        raise ValueError("likelihoods must be probabilities from 0 to 1, with no NaN.")
    sums = table.sum(axis=0, dtype=np.float64)
    if (wrong := abs(sums - 1) > sum_tolerance(table.dtype)).any():
        raise ValueError(
            f"In likelihoods, the outcomes of class {label_at(classes, int(wrong.argmax()))!r} sum "
            f"to {sums[wrong][0]:.6g}, not 1. Give a row for each outcome and a column for each "
            "class, or a dict whose outer keys are the classes."
        )
    result: Floats = table / sums
    return result
