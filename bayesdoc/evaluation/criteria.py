r"""One rule gets 7 of 40 labelled fish wrong. Another remembers all 40, and gets none wrong. Which
will do better tomorrow?

We want the lower expected risk, but that is a mean over every fish in the sea, and needs their true
distribution. We have only a catch of $n$ fish $x_1, \dots, x_n$ with known classes
$y_1, \dots, y_n$. So we score a rule on each of them with a **loss function** $L(y, \alpha(x))$,
and take the mean over the catch. This chapter shows when that mean can be trusted.

A loss table is one such function: $L = \lambda_{ij}$ for action $\alpha_i$ on class $\omega_j$.
But a rule may give something other than an action, and then needs another kind of loss:

| Loss | The rule gives | Least on average for |
|---|---|---|
| 0-1 | a class | the most probable class |
| Squared | a number, or probabilities | the mean of $y$, or the posteriors |
| Cross-entropy | probabilities | the posteriors |
| Hinge | a real score | a score of $\pm 1$, for the more probable class |
"""

import inspect
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from bayesdoc._core.inputs.arrays import as_finite, as_floats, log
from bayesdoc._core.inputs.labels import locate, places
from bayesdoc._core.types import Floats, Labels, Numbers, PerClass
from bayesdoc.decision.loss import Loss, require_loss
from bayesdoc.evaluation._reading import (
    Coded,
    following,
    labelled_rows,
    read_choices,
    read_classes,
    read_labels,
    read_probabilities,
    read_signs,
    read_targets,
)

Predictions: TypeAlias = Labels | PerClass
"""What a rule gives for each example: an action, a number or a row of probabilities."""

LossFunction: TypeAlias = Callable[..., Numbers]
"""A function of the truth and the predictions that returns the loss on each example."""


def zero_one_loss(y: Labels, predicted: Labels) -> Floats:
    r"""Charge 1 for each wrong class. The mean of this loss is the error rate.

    $$
    % definition: 0-1 loss
    L\big(y, \alpha(x)\big) = \begin{cases} 0 & \alpha(x) = y \\ 1 & \alpha(x) \ne y \end{cases}
    $$

    It is flat wherever it is not a cliff, so its slope cannot guide a search for a better rule.
    The other three losses stand in for it during learning.

    Args:
        y: The true classes, of shape (n,).
        predicted: $\alpha(x)$, of shape (n,).

    Returns:
        The loss on each example, of shape (n,).

    Examples:
        >>> import bayesdoc as bd
        >>> bd.zero_one_loss(["salmon", "salmon"], bd.datasets.fish().predict([5, 7.2]))
        array([0., 1.])
    """
    truth, chosen = read_choices(y, predicted)
    wrong: Floats = (chosen != truth).astype(np.float64)
    return wrong


def squared_loss(y: Labels, predicted: PerClass, classes: Labels | None = None) -> Floats:
    r"""Charge the squared distance from the truth.

    $$
    % definition: Squared loss
    L\big(y, \alpha(x)\big) = \lVert y - \alpha(x) \rVert^2
    $$

    For classes, $y$ is **one-hot**: 1 for the true class and 0 for the rest. On average the loss
    is least at the mean of $y$, which is then the vector of posteriors:

    $$
    % result: Squared loss is least at the mean
    \operatorname*{arg\,min}_a\; \mathbb E\big[ \lVert y - a \rVert^2 \bigm| x \big]
    = \mathbb E[y \mid x]
    $$

    Derivation:
        Let $m$ be the mean of $y$ given $x$, and $a$ any prediction.

        1. Write $y - a = (y - m) + (m - a)$ and expand the square. The cross term has mean 0,
           because $y - m$ has:

            $$
            \mathbb E \lVert y - a \rVert^2 = \mathbb E \lVert y - m \rVert^2
            + \lVert m - a \rVert^2
            $$

        2. Only the last term depends on $a$, and it vanishes at $a = m$.

    Args:
        y: Numbers or classes, of shape (n,).
        predicted: $\alpha(x)$: numbers of shape (n,), or probabilities of shape (n, K).
        classes: The class of each column of probabilities, as for `cross_entropy_loss`.

    Returns:
        The loss on each example, of shape (n,).

    Examples:
        >>> import bayesdoc as bd
        >>> bd.squared_loss([4, 10], [4.5, 8])
        array([0.25, 4.  ])
        >>> bd.squared_loss(["salmon"], {"salmon": [0.8], "sea bass": [0.2]})
        array([0.08])
    """
    # Each row of targets is y: a number, or a one-hot class.
    targets, a = read_targets(y, predicted, classes)
    # The squared distance that step 1 expands.
    with np.errstate(over="ignore"):
        losses: Floats = ((targets - a) ** 2).sum(axis=1)
    return losses


def cross_entropy_loss(y: Labels, probabilities: PerClass, classes: Labels | None = None) -> Floats:
    r"""Charge the surprise at the true class. This is also called the **log loss**.

    The rule gives class $\omega_j$ a probability $\alpha_j(x)$. With $y$ one-hot, the sum keeps
    only the true class $\omega_t$:

    $$
    % definition: Cross-entropy loss
    L\big(y, \alpha(x)\big) = -\sum_{j=1}^K y_j \ln \alpha_j(x) = -\ln \alpha_t(x)
    $$

    On average it is least when the rule states the true posteriors $p_j = P(\omega_j \mid x)$:

    $$
    % result: Cross-entropy is least at the posteriors
    -\sum_j p_j \ln a_j \;\ge\; -\sum_j p_j \ln p_j
    $$

    Derivation:
        Let $a_j$ be the probabilities stated.

        1. Class $\omega_j$ occurs with probability $p_j$, so the mean loss of stating $p$, less
           that of stating $a$, is $\sum_j p_j \ln (a_j / p_j)$.
        2. A logarithm lies below its tangent at 1: $\ln u \le u - 1$, with equality only there.
        3. So the difference is at most $\sum_j (a_j - p_j) = 0$, and is 0 only if $a = p$.

    Args:
        y: The true classes, of shape (n,).
        probabilities: $\alpha_j(x)$, of shape (n, K), or labelled by class.
        classes: The class of each unlabelled column. None means the classes in `y`, sorted.

    Returns:
        The loss on each example, of shape (n,). Nothing is clipped: a true class that was given
        probability 0 costs infinity.

    Examples:
        >>> import bayesdoc as bd
        >>> bd.cross_entropy_loss(["salmon", "sea bass"], [[0.9, 0.1], [0.9, 0.1]]).round(3)
        array([0.105, 2.303])
    """
    truth, a = read_probabilities(y, probabilities, classes)
    # The one-hot y keeps only the true class's probability.
    stated = a[np.arange(len(truth)), truth]
    # Step 1 averages this loss. Rounding can pass 1.
    return 0.0 - log(np.minimum(stated, 1))


def hinge_loss(y: Labels, scores: Numbers, classes: Labels | None = None) -> Floats:
    r"""Charge for a score that is not on the right side of 0 by at least 1.

    With two classes coded as $y = \pm 1$,

    $$
    % definition: Hinge loss
    L\big(y, f(x)\big) = \max\{0,\; 1 - y f(x)\}
    $$

    The formula is often printed with a predicted label in place of the real score $f(x)$. That
    gives only twice the 0-1 loss. A support vector machine minimises the hinge loss, and is
    sometimes said to learn posteriors. It learns a score, whose best value tells which class is
    the more probable and nothing more. With $p$ the posterior of the class $+1$,

    $$
    % result: Hinge loss is least at the likelier sign
    \operatorname*{arg\,min}_f\; \mathbb E\big[ L(y, f) \bigm| x \big] = \operatorname{sign}(2p - 1)
    $$

    Deciding by the sign of the score makes a mistake only where $y f(x) \le 0$. The hinge is at
    least 1 there and never negative, so lowering it pushes down a ceiling on the error rate. With
    $\mathbf 1[\cdot]$ for 1 where a statement is true and 0 where it is not,

    $$
    % result: Hinge bounds the 0-1 loss
    \max\{0,\; 1 - y f(x)\} \;\ge\; \mathbf 1\big[ \operatorname{sign} f(x) \ne y \big]
    $$

    Derivation:
        To find the best score, take $0 < p < 1$ and $p \ne \tfrac12$, so that there is just one.

        1. Past $\pm 1$, one class's loss stays 0 and the other's grows, so a best $f$ lies in
           $[-1, 1]$.
        2. There neither maximum is cut off, and the mean loss is

            $$
            p\,(1 - f) + (1 - p)(1 + f) = 1 - (2p - 1) f
            $$

        3. A straight line is least at an end: $f = 1$ for every $p > \tfrac12$, and $f = -1$ for
           every $p < \tfrac12$.

    Args:
        y: The true classes, of shape (n,).
        scores: $f(x)$, of shape (n,).
        classes: The classes coded $-1$ and $+1$. None means the two in `y`, sorted.

    Returns:
        The loss on each example, of shape (n,).

    Examples:
        Score a fish by its length less 7.

        >>> import bayesdoc as bd
        >>> bd.hinge_loss(["salmon", "salmon", "sea bass"], [-3, -0.5, -0.5])
        array([0. , 0.5, 1.5])
    """
    signs, f = read_signs(y, scores, classes)
    # Flat past 1 (step 1), and a line before it (step 2).
    losses: Floats = np.maximum(0, 1 - signs * f)
    return losses


def mean_loss(losses: Floats, weights: Floats) -> float:
    r"""Average a rule's loss over examples whose classes are known.

    $$
    % definition: Empirical risk
    R_\text{emp}(\alpha) = \frac1n \sum_{i=1}^n L\big(y_i, \alpha(x_i)\big)
    $$

    Under the 0-1 loss this is the error rate on the examples, and under the squared loss it is the
    **mean squared error**.

    The second argument of $L$ is the rule's output $\alpha(x_i)$, though it is sometimes printed
    as $x_i$. Choosing the rule that makes this least is **empirical risk minimisation** (ERM).
    It is sensible because, for a fixed rule,

    $$
    % result: Empirical risk tends to expected risk
    R_\text{emp}(\alpha) \to R(\alpha) \quad \text{as } n \to \infty
    $$

    Derivation:
        1. Fix the rule. Each example is drawn from $p(x, y)$, so each term has the expected risk
           $R(\alpha)$ as its mean.
        2. The terms are independent, so by the law of large numbers their mean tends to
           $R(\alpha)$.

        Step 1 fails for a rule that was chosen by looking at these same examples. Its empirical
        risk is too low on average, and the more so the more rules there were to choose from.
        That is **overfitting**.

    Args:
        losses: $L(y_i, \alpha(x_i))$, of shape (n,).
        weights: How many times each example counts, of shape (n,).
    """
    # Step 1: a term for each example that counts.
    losses, n = np.where(weights > 0, losses, 0.0), weights.sum()
    # Step 2: their mean. Divide first if the sum overflows.
    with np.errstate(over="ignore"):
        total = (weights * losses).sum()
    return float(total / n if np.isfinite(total) else (weights / n * losses).sum())


def empirical_risk(
    y: Labels,
    predicted: Predictions,
    loss: Loss | LossFunction | None = None,
    classes: Labels | None = None,
) -> float:
    r"""Return the mean loss of a rule over examples whose classes are known.

    That is $R_\text{emp}(\alpha) = \frac1n \sum_i L(y_i, \alpha(x_i))$.

    Computed by:
        `mean_loss`.

    Args:
        y: The truth $y_i$, of shape (n,).
        predicted: $\alpha(x_i)$, in the form that the loss takes: actions for a `Loss`.
        loss: $L$: a `Loss`, or a function of `y` and `predicted` that returns each example's
            loss, such as `cross_entropy_loss`. None is the 0-1 loss.
        classes: The class order, for a loss that needs one.

    Examples:
        The error rate on a large catch is close to the true 0.00135.

        >>> import bayesdoc as bd
        >>> fish = bd.datasets.fish()
        >>> X, y = fish.sample(100_000, rng=0)
        >>> round(bd.empirical_risk(y, fish.predict(X)), 3)
        0.001
    """
    if isinstance(loss, str):
        raise ValueError(f"loss must be a Loss or a function, such as bd.hinge_loss; got {loss!r}.")
    function: Loss | LossFunction = zero_one_loss if loss is None else loss
    if callable(function):
        ordered = classes is not None and "classes" in inspect.signature(function).parameters
        found = function(y, predicted, classes=classes) if ordered else function(y, predicted)
        losses = as_floats(found, "The result of loss").ravel()
    else:
        predicted = following(y, predicted, "predicted")
        table = require_loss(function).for_rows(labelled_rows(y, predicted))
        losses = losses_paid(*read_labels(y, predicted), table, classes)
    if not losses.size or not losses.min() > -np.inf:
        raise ValueError("loss must return a number for each example, and none NaN or -inf.")
    return mean_loss(losses, np.ones(len(losses)))


def structural_risk(
    y: Labels,
    predicted: Predictions,
    loss: Loss | LossFunction | None = None,
    classes: Labels | None = None,
    *,
    complexity: float,
    strength: float = 1.0,
) -> float:
    r"""Return the empirical risk plus a penalty on the rule's complexity.

    $$
    % definition: Structural risk
    R_\text{srm}(\alpha) = R_\text{emp}(\alpha) + C\, J(\alpha)
    $$

    Choosing the rule that makes this least is **structural risk minimisation** (SRM). A more
    complex rule must now earn its place by fitting enough better. `LogisticRegression` shows
    that the penalty is a prior in disguise.

    Args:
        y: The truth, as for `empirical_risk`.
        predicted: The rule's outputs, as for `empirical_risk`.
        loss: $L$, as for `empirical_risk`.
        classes: The class order, for a loss that needs one.
        complexity: $J(\alpha)$, such as half the sum of the rule's squared weights.
        strength: $C \ge 0$. What scikit-learn calls `C` is $1/n$ divided by this.

    Examples:
        >>> import bayesdoc as bd
        >>> y, predicted = ["salmon", "sea bass"], ["salmon", "salmon"]
        >>> bd.structural_risk(y, predicted, complexity=2, strength=0.1)
        0.7
    """
    J, C = as_finite(complexity, "complexity"), as_finite(strength, "strength")
    if J.ndim:
        raise ValueError("complexity must be one number, such as (weights**2).sum() / 2.")
    if C.ndim or C < 0:
        raise ValueError(f"strength must be one number, 0 or more; got {strength!r}.")
    return empirical_risk(y, predicted, loss, classes) + float(C) * float(J)


def losses_paid(
    y: Coded, actions: Coded, loss: Loss | None, classes: Labels | None = None
) -> Floats:
    """Look up what each row's action cost, given its class. With no table, a mistake costs 1."""
    (seen, truth), (taken, chosen) = y, actions
    if loss is None:
        return np.where(places(taken, seen)[chosen] == truth, 0.0, 1.0)
    loss.require_examples(len(truth))
    if not loss.named:
        loss = loss.for_classes(read_classes(classes, seen, len(loss.classes)))
    i = locate(taken, loss.actions, "predicted", ", or give the model this loss too")
    cells = (i * len(loss.classes)).take(chosen)
    cells += locate(seen, loss.classes, "y").take(truth)
    if loss.examples is not None:
        cells += np.arange(0, loss.costs.size, loss.costs[0].size)
    return loss.costs.take(cells)
