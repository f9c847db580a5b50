r"""One rule is wrong on 7 of 40 labelled fish. Another remembers all 40, and is wrong on none.
Which will do better tomorrow?

We want the rule with the lower expected risk. But the expected risk is a mean over all the fish in
the sea, and we do not know their distribution. We have only $n$ training samples $x_1, \dots, x_n$,
with their classes $y_1, \dots, y_n$. This chapter shows when the mean loss on these samples is a
good guide.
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
    r"""The **0-1 loss** (<span lang="zh">0-1 损失</span>) is 1 for a wrong class, and otherwise 0.

    $$
    % definition: 0-1 loss
    L\big(y, \alpha(x)\big) = \begin{cases} 0 & \alpha(x) = y \\ 1 & \alpha(x) \ne y \end{cases}
    $$

    A small change to a rule usually changes none of its decisions on the samples. So the gradient
    of this loss is zero almost everywhere, and cannot guide a search for a better rule.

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
    r"""The **squared loss** (<span lang="zh">平方损失</span>) is the squared distance from $y$.

    $$
    % definition: Squared loss
    L\big(y, \alpha(x)\big) = \lVert y - \alpha(x) \rVert^2
    $$

    For classes, $y$ is a **one-hot** vector: it has 1 for the true class and 0 for the others. The
    expected loss is least at the mean of $y$, which is then the vector of posteriors:

    $$
    % result: Squared loss is least at the mean
    \operatorname*{arg\,min}_a\; \mathbb E\big[ \lVert y - a \rVert^2 \bigm| x \big]
    = \mathbb E[y \mid x]
    $$

    Derivation:
        Let $m$ be the mean of $y$ given $x$, and $a$ any prediction.

        1. Write $y - a = (y - m) + (m - a)$ and expand the square. The middle term,
           $2 (y - m)^\top (m - a)$, has mean 0, because $y - m$ has mean 0. This leaves

            $$
            \begin{aligned}
            \mathbb E \lVert y - a \rVert^2 &= \mathbb E \lVert y - m \rVert^2 \\
            &\quad + \lVert m - a \rVert^2
            \end{aligned}
            $$

        2. Only the last term depends on $a$, and it is zero at $a = m$.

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
    r"""The cross-entropy is large when the true class was given a small probability.

    Let the rule give class $\omega_j$ the probability $\alpha_j(x)$, and let $\omega_t$ be the true
    class. With $y$ one-hot, the **cross-entropy loss** (<span lang="zh">交叉熵损失</span>) is

    $$
    % definition: Cross-entropy loss
    \begin{aligned}
    L\big(y, \alpha(x)\big) &= -\sum_{j=1}^K y_j \ln \alpha_j(x) \\
    &= -\ln \alpha_t(x)
    \end{aligned}
    $$

    It is also called the **log loss** (<span lang="zh">对数损失</span>). Its expected value is
    least when the rule gives the true posteriors $p_j = P(\omega_j \mid x)$. For any
    probabilities $a_j$,

    $$
    % result: Cross-entropy is least at the posteriors
    -\sum_j p_j \ln a_j \;\ge\; -\sum_j p_j \ln p_j
    $$

    Derivation:
        1. Class $\omega_j$ occurs with probability $p_j$. So the left side is the expected loss of
           giving $a$, and the right side is that of giving $p$. The right side minus the left side
           is $\sum_j p_j \ln (a_j / p_j)$.
        2. The logarithm lies below its tangent at 1, so $\ln u \le u - 1$. The two are equal only
           at $u = 1$.
        3. Put $u = a_j / p_j$. The difference is then at most $\sum_j (a_j - p_j)$, which is 0. It
           equals 0 only if $a = p$.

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
    r"""The hinge loss is zero only if the score has the right sign, and a size of at least 1.

    Code the two classes as $y = \pm 1$. Let the rule give a real score $f(x)$, and decide by its
    sign. The **hinge loss** (<span lang="zh">合页损失</span>) is

    $$
    % definition: Hinge loss
    L\big(y, f(x)\big) = \max\{0,\; 1 - y f(x)\}
    $$

    The formula is sometimes printed with a predicted label in place of the score. That version is
    just twice the 0-1 loss.

    A classifier called the support vector machine minimises the mean hinge loss plus a penalty. It
    is sometimes said to learn posteriors, but it does not. If $p$ is the posterior of the class
    $+1$, the best score tells us only whether $p$ is above one half:

    $$
    % result: Hinge loss is least at the likelier sign
    \begin{aligned}
    &\operatorname*{arg\,min}_f\; \mathbb E\big[ L(y, f) \bigm| x \big] \\
    &\quad = \operatorname{sign}(2p - 1)
    \end{aligned}
    $$

    Derivation:
        Take $0 < p < 1$ and $p \ne \tfrac12$, so that there is only one best score.

        1. When $f$ rises above 1 or falls below $-1$, one class's loss stays 0 and the other's
           grows. So the best $f$ lies between $-1$ and 1.
        2. In that range, $1 - yf$ is not negative for either class. The expected loss is

            $$
            \begin{aligned}
            &p\,(1 - f) + (1 - p)(1 + f) \\
            &\quad = 1 - (2p - 1) f
            \end{aligned}
            $$

        3. This is a straight line in $f$, so it is least at one end of the range. That end is
           $f = 1$ if $p > \tfrac12$, and $f = -1$ if $p < \tfrac12$.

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
    r"""The **empirical risk** (<span lang="zh">经验风险</span>) is the mean loss on the samples.

    $$
    % definition: Empirical risk
    R_\text{emp}(\alpha) = \frac1n \sum_{i=1}^n L\big(y_i, \alpha(x_i)\big)
    $$

    The second argument of $L$ is the rule's output $\alpha(x_i)$, although it is sometimes printed
    as $x_i$. Under the 0-1 loss, the empirical risk is the error rate on the samples.

    Choosing the rule with the least empirical risk is **empirical risk minimisation** (ERM,
    <span lang="zh">经验风险最小化</span>). For a rule that is fixed in advance, the empirical risk
    tends to the expected risk $R(\alpha)$:

    $$
    % result: Empirical risk tends to expected risk
    R_\text{emp}(\alpha) \to R(\alpha) \quad \text{as } n \to \infty
    $$

    Derivation:
        1. Fix the rule. Each sample is drawn from $p(x, y)$, so each term of the sum has the
           expected value $R(\alpha)$.
        2. The terms are independent. By the law of large numbers, their mean tends to $R(\alpha)$.

        Step 1 fails for a rule that was chosen by looking at the same samples. Such a rule was
        chosen partly because it was lucky on them, so its empirical risk is too low on average.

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
    r"""The **structural risk** is the empirical risk plus a penalty on the rule's complexity.

    $$
    % definition: Structural risk
    R_\text{srm}(\alpha) = R_\text{emp}(\alpha) + C\, J(\alpha)
    $$

    Here $J(\alpha)$ measures the complexity, and $C \ge 0$ sets the strength of the penalty. Adding
    such a penalty is called **regularisation** (<span lang="zh">正则化</span>). Choosing the rule
    with the least structural risk is **structural risk minimisation** (SRM,
    <span lang="zh">结构风险最小化</span>). A more complex rule is now chosen only if it lowers the
    empirical risk by more than it raises the penalty.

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
    return loss.paid(i.take(chosen), locate(seen, loss.classes, "y").take(truth))
