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
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np

from bayesdoc._core.errors import ConvergenceWarning, warn
from bayesdoc._core.inputs.arrays import as_count, as_floats
from bayesdoc._core.inputs.features import describe_column
from bayesdoc._core.inputs.labels import positions
from bayesdoc._core.inputs.per_class import read_per_class
from bayesdoc._core.limits import FARTHEST_FROM_MEDIAN, MOST_NEWTON_WEIGHTS
from bayesdoc._core.moments import varying_columns
from bayesdoc._core.types import Array, Floats, Indices, Label, Numbers, Priors
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.linear import LinearClassifier
from bayesdoc.learning.base import Calibrate, Estimate, Learner
from bayesdoc.learning.examples import (
    Examples,
    Summary,
    gather_moments,
    refuse_missing,
    require_usable_ranges,
)
from bayesdoc.learning.newton import Solution, minimise_logistic_risk

PriorVariance: TypeAlias = Numbers | Mapping[Label, float] | Literal["auto"] | None

SEPARABLE = (
    "The classes in y can be separated by a plane, wholly or in part, so the likelihood rises "
    "for ever as the weights grow and has no maximum."
)


@dataclass(frozen=True, eq=False)
class LinearEstimate(Estimate):
    """The fitted scores, at the class frequencies of the training rows."""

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

    The weights minimise the structural risk under the log loss,
    $-\frac1n \sum_i \ln P(y_i \mid x_i, w) + \lVert w \rVert^2 / 2 n \sigma^2$. That makes them the
    MAP estimate under the prior $w \sim N(0, \sigma^2 I)$. Without the second term, they are the
    maximum likelihood estimate.

    Computed by:
        `logistic_risk`, `logistic_gradient`, `logistic_hessian` and `logistic_step`, in turn until
        the weights settle. Without a prior, `separates` tests each step.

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
        calibrate: Whether to calibrate the posteriors. "auto" does so once there is a loss.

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
        prior_variance: PriorVariance = "auto",
        loss: Loss | None = None,
        max_iter: int = 200,
        priors: Priors = None,
        *,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.prior_variance = prior_variance
        self.loss = loss
        self.max_iter = max_iter
        self.priors = priors
        self.calibrate = calibrate

    @property
    def intercept_(self) -> Floats:
        """The offsets, of shape (K,), or (1,) for two classes."""
        line = cast(LinearClassifier, self.fitted())
        offsets = (
            line.offsets + (line.log_priors - np.log(line.frequencies)) - line.weights @ line.centre
        )
        return np.diff(offsets) if len(offsets) == 2 else offsets

    # For the library's other parts.

    def estimate(self, summary: Summary) -> LinearEstimate:
        """Minimise the risk. If it has no minimum, add a prior and minimise that."""
        examples: Examples = summary.statistics
        max_iter = as_count(self.max_iter, "max_iter", least=1)
        variances = _read_variances(self.prior_variance, examples.X.shape[1], examples.names)
        columns = _centred_columns(examples)
        W, steps, outcome = _fit(examples, columns, variances, max_iter)
        if outcome == "separable":
            self._report_separation()
            variances = _standardising_prior(examples, columns)
            W, steps, outcome = _fit(examples, columns, variances, max_iter)
        if outcome != "converged":
            warn(
                f"Newton's method has not converged in {steps} steps, so the weights "
                "are approximate. Raise max_iter, or pass a smaller prior_variance.",
                ConvergenceWarning,
            )
        classifier = LinearClassifier(
            summary.classes,
            W[:, 1:].copy(),
            W[:, 0],
            centre=columns.centre,
            extent=columns.extent,
            frequencies=summary.counts / summary.counts.sum(),
            features=examples.names,
        )
        coef = classifier.weights[1:] if len(W) == 2 else classifier.weights
        return LinearEstimate(classifier, coef, variances, steps, outcome == "converged")

    def build(
        self, estimate: LinearEstimate, summary: Summary, classes: Array, priors: Floats
    ) -> LinearClassifier:
        return estimate.classifier.replace(priors=priors, loss=self.loss)

    def _adjust_tags(self, tags: Any) -> None:
        tags.input_tags.allow_nan = False

    def _report_separation(self) -> None:
        if not isinstance(self.prior_variance, str):
            raise ValueError(f"{SEPARABLE} Pass a finite prior_variance, such as 1, or 'auto'.")
        warn(
            f"{SEPARABLE} These weights are the MAP estimate under a prior of variance 1 on "
            "standardised features. Pass prior_variance= to choose the prior yourself.",
        )


class _Columns(NamedTuple):
    """The features, measured from their medians."""

    centre: Floats
    extent: Floats  # the least and the greatest value of each
    used: Indices  # those that vary, to which the next two fields belong
    deviations: Floats
    spread: Floats  # the typical size of a deviation, which an outlier does not move


def _centred_columns(examples: Examples) -> _Columns:
    """Centre the features, and refuse any that Newton's method cannot take."""
    moments, names = gather_moments(examples, "diagonal"), examples.names
    if moments.present is not None:
        refuse_missing(examples, "LogisticRegression needs complete rows: fill it in, or use LDA.")
    require_usable_ranges(moments, names)
    used = varying_columns(moments)
    if (size := len(examples.classes) * (len(used) + 1)) > MOST_NEWTON_WEIGHTS:
        raise ValueError(
            f"X and y call for {size} weights, and Newton's method here takes at most "
            f"{MOST_NEWTON_WEIGHTS}. Use fewer features, or GaussianNB."
        )
    centre = np.median(examples.X.astype(np.float64), axis=0)
    deviations = (examples.X - centre)[:, used]
    sizes = abs(deviations).T
    spread = np.array([np.quantile(size[size > 0], 0.5, method="lower") for size in sizes])
    if (wild := sizes.max(axis=1) / FARTHEST_FROM_MEDIAN > spread).any():
        raise ValueError(
            f"In X, {describe_column(names, used[wild.argmax()].item())} has a value over "
            f"{FARTHEST_FROM_MEDIAN:g} times its usual spread from the rest. Check it, "
            "or take logarithms."
        )
    return _Columns(centre, np.array([moments.low, moments.high]), used, deviations, spread)


def _fit(
    examples: Examples, columns: _Columns, variances: Floats | None, max_iter: int
) -> Solution:
    """Find the offsets and the weights, side by side, in the features' own units."""
    (n, d), K, used = examples.X.shape, len(examples.classes), columns.used
    weights = np.ones(n) if examples.weights is None else examples.weights
    # Work in units in which neither a typical feature nor the prior's precision exceeds 1.
    roots = np.zeros(len(used)) if variances is None else variances[used] ** -0.5
    scale = np.maximum(columns.spread, roots)
    X = np.column_stack([np.ones(n), columns.deviations / scale])
    with np.errstate(all="ignore"):
        precisions = np.append(0, (roots / scale) ** 2)
        solution = minimise_logistic_risk(X, examples.codes, weights, precisions, K, max_iter)
    W = np.zeros((K, 1 + d))
    W[:, 0], W[:, 1 + used] = solution.W[:, 0], solution.W[:, 1:] / scale
    return solution._replace(W=W)


def _standardising_prior(examples: Examples, columns: _Columns) -> Floats:
    """Return the prior variances that would be 1 if each feature had a variance of 1."""
    variances, weights = np.full(examples.X.shape[1], np.inf), examples.weights
    residuals = columns.deviations - np.average(columns.deviations, axis=0, weights=weights)
    variances[columns.used] = 1 / np.average(residuals**2, axis=0, weights=weights)
    return variances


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
