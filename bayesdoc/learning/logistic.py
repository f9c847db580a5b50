r"""For the salmon and the sea bass, the log odds are a straight line in the length:

$$
% result: Log odds of the fish
\ln \frac{P(\text{sea bass} \mid x)}{P(\text{salmon} \mid x)} = 6x - 42
$$

There are two ways to learn that line. A **generative** model, such as `LDA`, fits the density of
each class and derives the line by Bayes' rule. A **discriminative** model fits the line itself,
and never asks how lengths are distributed.

| | `LDA` | `LogisticRegression` |
|---|---|---|
| Maximises | $\prod_i p(x_i, y_i)$ | $\prod_i P(y_i \mid x_i)$ |
| Assumes | Gaussians with one covariance | only that the log odds are linear |
| If the classes are such Gaussians | needs fewer rows | needs more rows |
| If they are not | may settle on the wrong line | finds the line of least log loss |
| A missing feature | is integrated out | is refused |
| Can draw new examples | yes | no |
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from bayesdoc._core.cholesky import correlations, rounding_level
from bayesdoc._core.errors import ConvergenceWarning, warn
from bayesdoc._core.inputs.arrays import as_count, as_floats
from bayesdoc._core.inputs.features import describe_column
from bayesdoc._core.inputs.labels import positions
from bayesdoc._core.inputs.per_class import read_per_class
from bayesdoc._core.limits import FARTHEST_FROM_MEDIAN, MOST_NEWTON_WEIGHTS
from bayesdoc._core.moments import varying_columns
from bayesdoc._core.types import EPS, Array, Floats
from bayesdoc.decision.bayes_rule import log_softmax
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.linear import LinearClassifier
from bayesdoc.learning.base import Estimate, Learner
from bayesdoc.learning.examples import (
    Examples,
    Summary,
    gather_moments,
    refuse_gaps,
    require_usable_ranges,
)

SEPARABLE = (
    "The classes in y can be separated by a plane, wholly or in part, so the likelihood rises "
    "for ever as the weights grow and has no maximum."
)


@dataclass(frozen=True, eq=False)
class LinearEstimate(Estimate):
    classifier: LinearClassifier
    coef_: Floats
    prior_variance_: Floats | None
    n_iter_: int
    converged_: bool


class LogisticRegression(Learner):
    r"""Learn the posteriors directly, as a softmax of linear scores $s_k = w_k^\top x + b_k$.

    $$
    % definition: Softmax posteriors
    P(\omega_k \mid x, w) = \frac{e^{s_k}}{\sum_j e^{s_j}}
    $$

    The weights minimise the structural risk under the log loss:

    $$
    % result: ERM is maximum likelihood and SRM is MAP
    -\frac1n \sum_{i=1}^n \ln P(y_i \mid x_i, w) + \frac{\lVert w \rVert^2}{2 n \sigma^2}
    $$

    Without the second term this is the **maximum likelihood** estimate. With it, it is the
    **MAP** estimate under the prior $w \sim N(0, \sigma^2 I)$.

    Derivation:
        **ERM with the log loss is maximum likelihood.**

        1. The examples are independent, so the likelihood of their labels is the product
           $\mathcal{L}(w) = \prod_i P(y_i \mid x_i, w)$.
        2. A logarithm turns the product into a sum, so $-\frac1n \ln \mathcal{L}(w)$ is the
           empirical risk under the log loss.
        3. $-\frac1n \ln$ is a decreasing function, so the least risk is the greatest likelihood.

        **SRM is MAP.**

        1. By Bayes' rule, the posterior of $w$ is proportional to $\mathcal{L}(w)\, p(w)$.
        2. Apply $-\frac1n \ln$ again. Up to a constant, that gives the empirical risk plus
           $\frac1n J(w)$, with the complexity $J(w) = -\ln p(w)$.
        3. For the Gaussian prior, $J(w) = \lVert w \rVert^2 / 2\sigma^2$ plus a constant. As
           $\sigma^2$ grows the prior flattens, and MAP becomes maximum likelihood.

        **Newton's method finds the minimum.** Let $p_{ik}$ be the posterior of $\omega_k$ for
        example $i$, let $y_{ik}$ be its one-hot label, and append a 1 to $x_i$ to carry $b_k$.

        1. One example's loss is $\ln \sum_j e^{s_j}$ less its true class's score, and the slope
           of that in $s_k$ is $p_{ik} - y_{ik}$. By the chain rule, $n$ times the risk has the
           gradient

            $$
            g_k = \sum_i (p_{ik} - y_{ik})\, x_i + \frac{w_k}{\sigma^2}
            $$

        2. The slope of $p_{ik}$ in $s_j$ is $p_{ik} (\delta_{jk} - p_{ij})$, where $\delta_{jk}$
           is 1 if $j = k$ and otherwise 0. So the matrix of second derivatives, the Hessian, is

            $$
            H_{jk} = \sum_i p_{ik} (\delta_{jk} - p_{ij})\, x_i x_i^\top
            + \frac{\delta_{jk}}{\sigma^2} I
            $$

        3. Those slopes form the covariance matrix of a one-hot label, so $H$ has no negative
           eigenvalue. The risk is convex, and any point where $g = 0$ is a lowest one.
        4. Step by $-H^{-1} g$, to the bottom of the local quadratic, and halve the step for as
           long as it would raise the risk.

        **Separable classes have no maximum likelihood.**

        1. Suppose that some change of weights raises a true score against a rival's for at least
           one example, and lowers it for none. A plane then separates the classes, perhaps with
           examples lying on it.
        2. Making that change raises the likelihood, wherever we start. So no weights are best.
        3. Newton's steps line up with such a change if there is one, and each step is tested
           for it. The cure is a prior, whose penalty grows without limit.

    Args:
        prior_variance: $\sigma^2$, in the weights' own units: one number, which is the `C` of
            scikit-learn, or one for each feature. The offsets $b_k$ have no prior. None is
            maximum likelihood, and refuses separable classes. "auto" is maximum likelihood too,
            but for separable classes it warns and takes $\sigma$ to be 1 over each feature's
            standard deviation. With None or "auto", no posterior depends on units.
        loss: The loss that `predict` and `decide` minimise. It plays no part in fitting.
        max_iter: The most Newton steps. If they run out, there is a `ConvergenceWarning`.
        priors: The priors where the model will be used, if they are not the class frequencies
            in training. Each $b_k$ then gains the logarithm of the prior over the frequency.

    Attributes:
        coef_: The weights, of shape (K, d), summing to 0 over the classes. For two classes the
            first score is held at 0, and the shape is (1, d). Collinear columns share their
            weight, and a constant column has none.
        prior_variance_: The $\sigma^2$ used for each feature, or None for maximum likelihood.
        n_iter_: The number of Newton steps.
        converged_: Whether they settled.

    Examples:
        A large catch gives nearly the true line, $6x - 42$.

        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.fish().sample(100_000, rng=0)
        >>> model = bd.LogisticRegression().fit(X, y)
        >>> model.coef_.round(), (-model.intercept_ / model.coef_).round(1)
        (array([[6.]]), array([[7.]]))

        In a catch of four, every salmon is shorter than every sea bass. The prior then sets the
        slope.

        >>> X, y = [[3], [5], [9], [11]], ["salmon", "salmon", "sea bass", "sea bass"]
        >>> bd.LogisticRegression(prior_variance=1).fit(X, y).coef_.round(2)
        array([[0.86]])
    """

    coef_: Floats
    prior_variance_: Floats | None
    n_iter_: int
    converged_: bool

    def __init__(
        self,
        prior_variance: Any = "auto",
        loss: Loss | None = None,
        max_iter: int = 200,
        priors: Any = None,
    ) -> None:
        self.prior_variance = prior_variance
        self.loss = loss
        self.max_iter = max_iter
        self.priors = priors

    @property
    def intercept_(self) -> Floats:
        """The offsets, of shape (K,), or (1,) for two classes."""
        line = cast(LinearClassifier, self.fitted())
        offsets = line.offsets + line.prior_shift - line.weights @ line.centre
        return np.diff(offsets) if len(offsets) == 2 else offsets

    def _adjust_tags(self, tags: Any) -> None:
        tags.input_tags.allow_nan = False

    def build(
        self, estimate: LinearEstimate, summary: Summary, classes: Array, priors: Floats
    ) -> LinearClassifier:
        return estimate.classifier.replace(priors=priors, loss=self.loss)

    def estimate(self, summary: Summary) -> LinearEstimate:
        examples: Examples = summary.statistics
        X, codes, names = examples.X, examples.codes, examples.names
        copies = np.ones(len(X)) if examples.weights is None else examples.weights
        (n, d), K, most = (
            X.shape,
            len(summary.classes),
            as_count(self.max_iter, "max_iter", least=1),
        )
        variances = _read_variances(self.prior_variance, d, names)
        moments = gather_moments(examples, "diagonal")
        if moments.present is not None:
            refuse_gaps(examples, "LogisticRegression needs complete rows: fill it in, or use LDA.")
        require_usable_ranges(moments, names)
        used = varying_columns(moments)
        _require_room(K * (len(used) + 1))
        centre = np.median(X.astype(np.float64), axis=0)
        deviations = (X - centre)[:, used]
        spread = _spread(deviations, used, names)

        def solve(variances: Floats | None) -> tuple[Solution, Floats]:
            # Work in units in which neither a typical feature nor the prior's precision exceeds 1.
            roots = np.zeros(len(used)) if variances is None else variances[used] ** -0.5
            scale = np.maximum(spread, roots)
            Z = np.column_stack([np.ones(n), deviations / scale])
            with np.errstate(all="ignore"):
                precisions = np.append(0, (roots / scale) ** 2)
                return minimise(Z, codes, copies, K, precisions, most), scale

        solution, scale = solve(variances)
        if solution.outcome == "separable":
            variances = np.full(d, np.inf)
            residuals = deviations - np.average(deviations, axis=0, weights=copies)
            variances[used] = 1 / np.average(residuals**2, axis=0, weights=copies)
            self._report_separation()
            solution, scale = solve(variances)
        if solution.outcome != "converged":
            message = (
                f"Newton's method has not converged in {solution.steps} steps, so the weights "
                "are approximate. Raise max_iter, or pass a smaller prior_variance."
            )
            warn(message, ConvergenceWarning)

        weights, offsets = np.zeros((K, d)), solution.weights[:, 0]
        weights[:, used] = solution.weights[:, 1:] / scale
        extent, shown = np.array([moments.low, moments.high]), slice(int(K == 2), None)
        classifier = LinearClassifier(
            summary.classes,
            weights,
            offsets,
            centre=centre,
            extent=extent,
            frequencies=summary.counts / summary.counts.sum(),
            features=names,
        )
        converged = solution.outcome == "converged"
        return LinearEstimate(classifier, weights[shown], variances, solution.steps, converged)

    def _report_separation(self) -> None:
        if not isinstance(self.prior_variance, str):
            raise ValueError(f"{SEPARABLE} Pass a finite prior_variance, such as 1, or 'auto'.")
        warn(
            f"{SEPARABLE} These weights are the MAP estimate under a prior of variance 1 on "
            "standardised features. Pass prior_variance= to choose the prior yourself.",
        )


def _read_variances(given: Any, d: int, names: Array | None) -> Floats | None:
    if given is None or (isinstance(given, str) and given == "auto"):
        return None
    wanted = f"prior_variance must be 'auto', None, a positive number or {d} of them"
    if isinstance(given, str | bool):
        raise ValueError(f"{wanted}; got {given!r}.")
    if np.ndim(given) == 0 and not isinstance(given, Mapping):
        variances = np.full(d, as_floats(given, "prior_variance"))
    else:
        array, labels = read_per_class(given, "prior_variance")
        if labels is not None and names is not None:
            array = array[..., positions(labels, names, "prior_variance")]
        variances = array.astype(np.float64)
    if variances.shape != (d,) or not (variances > 0).all():
        raise ValueError(f"{wanted}; got {given!r}.")
    return variances


def _require_room(weights: int) -> None:
    if weights > MOST_NEWTON_WEIGHTS:
        raise ValueError(
            f"X and y call for {weights} weights, and Newton's method here takes at most "
            f"{MOST_NEWTON_WEIGHTS}. Use fewer features, or GaussianNB."
        )


def _spread(deviations: Floats, used: Array, names: Array | None) -> Floats:
    """Find each column's typical distance from its median, which an outlier does not move."""
    sizes = abs(deviations).T
    spread = np.array([np.quantile(size[size > 0], 0.5, method="lower") for size in sizes])
    if (wild := sizes.max(axis=1) / FARTHEST_FROM_MEDIAN > spread).any():
        raise ValueError(
            f"In X, {describe_column(names, used[wild.argmax()].item())} has a value over "
            f"{FARTHEST_FROM_MEDIAN:g} times its usual spread from the rest. Check it, "
            "or take logarithms."
        )
    return spread


# The error after a step is about the square of the step, so this leaves only rounding.
SETTLED = 1e-7
# A row this close to a plane, in units of the features' spread, lies on it.
ON_THE_PLANE = 1e-8
HALVINGS = 200


class Solution(NamedTuple):
    """Weights of shape (K, columns), the steps taken, and why they stopped."""

    weights: Floats
    steps: int
    outcome: Literal["converged", "separable", "unfinished"]


def minimise(
    Z: Floats, codes: Array, copies: Floats, n_classes: int, precisions: Floats, most: int
) -> Solution:
    """Minimise the weighted log loss of scores W Zᵀ, plus half of Σ precisions · W²."""
    basis, truth = _contrasts(n_classes), (codes, np.arange(len(Z)))
    sizes = abs(Z).max(axis=1)
    penalty = np.diag(precisions) + _pin_flat_directions(Z / sizes[:, None], precisions)

    def evaluate(theta: Floats) -> tuple[float, Floats, Floats]:
        scores = basis @ theta @ Z.T
        logs = log_softmax(scores - scores.max(axis=0))
        return (
            float((theta @ penalty * theta).sum() / 2 - logs[truth] @ copies),
            scores,
            np.exp(logs),
        )

    def separates(theta: Floats, scores: Floats) -> bool:
        """Tell whether these weights help some row and harm none."""
        margins = (scores[truth] - scores) / sizes
        slack = ON_THE_PLANE * abs(theta).max()
        return bool(margins.min() >= -slack and margins.max() > 1e3 * slack)

    theta = np.zeros((n_classes - 1, Z.shape[1]))
    value, scores, p = evaluate(theta)
    for steps in range(1, most + 1):
        residuals = p.copy()
        residuals[truth] = 0
        residuals[truth] = -residuals.sum(axis=0)  # p - 1, without the cancellation
        residuals *= copies
        gradient = basis.T @ residuals @ Z + theta @ penalty
        step = -_solve(_hessian(Z, p * np.sqrt(copies), basis, penalty), gradient.ravel()).reshape(
            theta.shape
        )
        change = basis @ step @ Z.T
        if (abs(change) <= SETTLED * (1 + abs(scores))).all():
            return Solution(basis @ (theta + step), steps, "converged")
        if not precisions.any() and (separates(step, change) or separates(theta, scores)):
            return Solution(basis @ theta, steps, "separable")
        rounding = 64 * EPS * (value + float(abs(residuals * scores).sum()))
        for _ in range(HALVINGS):
            if (trial := evaluate(theta + step))[0] <= value + rounding:
                break
            step /= 2
        else:
            return Solution(basis @ theta, steps, "unfinished")
        theta, (value, scores, p) = theta + step, trial
    return Solution(basis @ theta, most, "unfinished")


def _contrasts(n_classes: int) -> Floats:
    """Give K - 1 orthonormal ways for K scores to differ. Of two scores, the first stays 0."""
    if n_classes == 2:
        return np.array([[0.0], [1.0]])
    return np.linalg.qr(np.ones((n_classes, 1)), mode="complete").Q[:, 1:].astype(np.float64)


def _pin_flat_directions(Z: Floats, precisions: Floats) -> Floats:
    """Penalise the combinations of weights that change no score, so that they stay at 0."""
    unit, sd = correlations(Z.T @ Z + np.diag(precisions))
    values, vectors = np.linalg.eigh(unit)
    flat = sd[:, None] * vectors[:, values <= rounding_level(len(sd)) * values[-1]]
    pins: Floats = flat @ flat.T
    return pins


def _hessian(Z: Floats, p: Floats, basis: Floats, penalty: Floats) -> Floats:
    """Sum over pairs of classes, since p_j (1 - p_j) is the sum of p_j p_k over the others."""
    n_classes, d = len(p), Z.shape[1]
    blocks = np.zeros((n_classes, n_classes, d, d))
    for j, k in combinations(range(n_classes), 2):
        weighted = Z * np.sqrt(p[j] * p[k])[:, None]
        pair = weighted.T @ weighted
        blocks[j, k] = blocks[k, j] = -pair
        blocks[j, j] += pair
        blocks[k, k] += pair
    reduced = np.einsum("ja,kb,jkmn->ambn", basis, basis, blocks, optimize=True)
    size = (n_classes - 1) * d
    hessian: Floats = reduced.reshape(size, size) + np.kron(np.eye(n_classes - 1), penalty)
    return hessian


def _solve(hessian: Floats, gradient: Floats) -> Floats:
    """Solve with a unit diagonal, raised by rounding so that the matrix is never singular."""
    sd = np.sqrt(np.maximum(hessian.diagonal(), 1e-300))
    unit = hessian / sd / sd[:, None] + 16 * EPS * np.eye(len(sd))
    step: Floats = np.linalg.solve(unit, gradient / sd) / sd
    return step
