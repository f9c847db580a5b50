r"""For the salmon and the sea bass, the log odds are a straight line in the length:

$$
% result: Log odds of the fish
\ln \frac{P(\text{sea bass} \mid x)}{P(\text{salmon} \mid x)} = 6x - 42
$$

There are two ways to learn that line. A **generative model**
(<span lang="zh">生成式模型</span>), such as `LDA`, fits the density of each class and
derives the line by Bayes' rule. A **discriminative model**
(<span lang="zh">判别式模型</span>) fits the line itself, and never asks how lengths are
distributed. The best-known example is **logistic regression**
(<span lang="zh">逻辑回归，对数几率回归</span>).

| | `LDA` | `LogisticRegression` |
|---|---|---|
| Maximises | $\prod_i p(x_i, y_i)$ | $\prod_i P(y_i \mid x_i)$ |
| Assumes | Gaussians with one covariance | only that the log odds are linear |
| If the classes are such Gaussians | needs fewer rows | needs more rows |
| If they are not | may settle on the wrong line | finds the line of least log loss |
| A missing feature | is integrated out | is refused |
| Can draw new examples | yes | no |
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias, cast

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.errors import ConvergenceWarning, warn
from bayesdoc._core.inputs.arrays import as_count, as_floats
from bayesdoc._core.inputs.features import describe_column
from bayesdoc._core.inputs.labels import positions
from bayesdoc._core.inputs.per_class import read_per_class
from bayesdoc._core.limits import FARTHEST_FROM_MEDIAN, MOST_COUNT_CELLS
from bayesdoc._core.types import EPS, Array, Floats, Indices, Label, Mask, Numbers, Priors
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.linear import LinearClassifier
from bayesdoc.learning.base import Calibrate, Estimate, Learner
from bayesdoc.learning.examples import (
    Examples,
    Summary,
    refuse_missing,
    require_usable_spans,
)
from bayesdoc.learning.logistic_design import Rows
from bayesdoc.learning.logistic_held_out import held_out_logits
from bayesdoc.learning.logistic_prior import TRIAL, fit_with_chosen_prior
from bayesdoc.learning.newton import Solution, minimise_logistic_risk
from bayesdoc.learning.sample import HeldOut

PriorVariance: TypeAlias = Numbers | Mapping[Label, float] | Literal["auto"] | None

MEDIAN_ROWS = 1000  # the centres and spreads change no posterior, so a sample will do
# A fit is rough if it has more than so many weights, and rows times weights.
ROUGH_WEIGHTS, ROUGH_WORK = 100, 1e6
MODERATE = 1e4  # the greatest feature, in working units, and row weight of a rough fit


class Columns(NamedTuple):
    """Where the features lie."""

    centre: Floats  # the medians
    extent: Floats  # the least and the greatest value of each
    used: Indices  # those that vary
    spread: Floats  # for each of those, a typical deviation, which an outlier does not move


@dataclass(frozen=True, eq=False)
class LinearEstimate(Estimate):
    """The fitted scores, at the class frequencies of the training rows."""

    classifier: LinearClassifier
    columns: Columns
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
    maximum likelihood estimate. The offsets $b_k$ have no prior, so $\lVert w \rVert^2$ leaves them
    out.

    By default the rows choose a prior for each feature. Where the rows are plentiful, the prior is
    flat, and the result is maximum likelihood. A rare feature, separable classes or few rows get a
    finite one.

    A large fit, of over 100 weights and a million rows times weights, stops once a step lowers the
    risk by less than a share of $10^{-5}$. Its posteriors are then right to about 0.001, or to 0.01
    if the rows chose the prior. With `prior_variance=None`, and in any smaller fit, the steps go on
    until only rounding is left.

    Computed by:
        `discriminant_start`, and then `logistic_risk`, `logistic_gradient`, `logistic_hessian`
        and `logistic_step`, in turn until the weights settle. `well_informed` tells which features
        need a prior, and `evidence_update` chooses it.

    Args:
        prior_variance: $\sigma^2$, in the weights' own units: one number, which is the `C` of
            scikit-learn, or one for each feature. The offsets $b_k$ have no prior. None is
            maximum likelihood, and refuses separable classes. "auto" lets the rows choose. With
            None or "auto", no posterior depends on units.
        loss: The loss that `predict` and `decide` minimise. It plays no part in fitting.
        max_iter: The most Newton steps. If they run out, there is a `ConvergenceWarning`.
        priors: The priors where the model will be used, if they are not the class frequencies
            in training. Each $b_k$ then gains the logarithm of the prior over the frequency.
        calibrate: Whether to calibrate the posteriors. "auto" does so once there is a loss.

    Attributes:
        coef_: The weights, of shape (K, d), summing to 0 over the classes. For two classes the
            first score is held at 0, and the shape is (1, d). Collinear columns share their
            weight, and a constant column has none. With `intercept_`, they give the textbook's
            scores, before any calibration. So if `classifier_.calibration` is not None, their
            softmax is not what `predict_proba` returns.
        prior_variance_: The $\sigma^2$ used for each feature, which is infinite for a flat prior.
            It is None if the whole fit is maximum likelihood.
        n_iter_: The number of Newton steps, once the prior was settled.
        converged_: Whether they settled.

    Examples:
        A large catch gives nearly the true line, $6x - 42$.

        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.fish().sample(100_000, rng=0)
        >>> model = bd.LogisticRegression().fit(X, y)
        >>> model.coef_.round(), (-model.intercept_ / model.coef_).round(1)
        (array([[6.]]), array([[7.]]))

        In a catch of four, every salmon is shorter than every sea bass. A prior then sets the
        slope. The rows can choose it, or you can.

        >>> X, y = [[3], [5], [9], [11]], ["salmon", "salmon", "sea bass", "sea bass"]
        >>> bd.LogisticRegression().fit(X, y).coef_.round(2)
        array([[0.39]])
        >>> bd.LogisticRegression(prior_variance=1).fit(X, y).coef_.round(2)
        array([[0.86]])
    """

    coef_: Floats
    prior_variance_: Floats | None
    n_iter_: int
    converged_: bool

    keeps_empty_classes = True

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
        """The offsets before any calibration, of shape (K,), or (1,) for two classes."""
        line = cast(LinearClassifier, self.fitted())
        offsets = (
            line.offsets + (line.log_priors - np.log(line.frequencies)) - line.weights @ line.centre
        )
        return np.diff(offsets) if len(offsets) == 2 else offsets

    # For the library's other parts.

    def estimate(self, summary: Summary) -> LinearEstimate:
        """Minimise the risk, under the prior that was given or one that the rows choose."""
        examples: Examples = summary.statistics
        max_iter = as_count(self.max_iter, "max_iter", least=1)
        variances = _read_variances(self.prior_variance, examples.X.shape[1], examples.names)
        columns = _measure_columns(examples)
        scale, precisions = _working_units(columns, variances)
        auto = isinstance(self.prior_variance, str)
        with np.errstate(all="ignore"):
            for rows in _attempts(examples, columns, scale, exact=self.prior_variance is None):
                most = min(max_iter, TRIAL) if rows.rough else max_iter
                if rows.n_classes == 1:  # as a bag may have
                    solution = Solution(
                        np.zeros((1, len(precisions))), np.ones((1, 1)), 0, "converged"
                    )
                elif auto:
                    solution, precisions = fit_with_chosen_prior(rows, most)
                else:
                    solution = minimise_logistic_risk(rows, precisions, most)
                if solution.outcome == "converged":
                    break
            if auto and precisions.any():
                variances = np.full(len(columns.centre), np.inf)
                variances[columns.used] = 1 / precisions[1:] / scale**2
        W, _, steps, outcome = solution
        if outcome == "separable":
            raise ValueError(
                "The classes in y can be separated by a plane, wholly or in part, so the "
                "likelihood rises for ever as the weights grow and has no maximum. Pass a finite "
                "prior_variance, such as 1, or 'auto'."
            )
        if outcome != "converged":
            warn(
                f"Newton's method has not converged in {steps} steps, so the weights "
                "are approximate. Raise max_iter, or pass a smaller prior_variance.",
                ConvergenceWarning,
            )
        slopes = np.zeros((len(W), len(columns.centre)))
        slopes[:, columns.used] = W[:, 1:] / scale
        classifier = LinearClassifier(
            summary.classes,
            slopes,
            W[:, 0],
            centre=columns.centre,
            extent=columns.extent,
            frequencies=summary.counts / summary.counts.sum(),
            features=examples.names,
        )
        coef = classifier.weights[1:] if len(W) == 2 else classifier.weights
        return LinearEstimate(classifier, columns, coef, variances, steps, outcome == "converged")

    def build(
        self, estimate: LinearEstimate, summary: Summary, classes: Array, priors: Floats
    ) -> LinearClassifier:
        line = estimate.classifier
        padded = LinearClassifier(  # a class with no rows has prior 0, so any score serves
            classes,
            summary.by_class(line.weights, classes, 0.0),
            summary.by_class(line.offsets, classes, 0.0),
            centre=line.centre,
            extent=line.extent,
            frequencies=summary.by_class(line.frequencies, classes, 1.0),
            features=line.features,
        )
        return padded.replace(priors=priors, loss=self.loss)

    def held_out_scores(
        self, summary: Summary, estimate: LinearEstimate, rows: HeldOut
    ) -> tuple[Floats, Mask]:
        """Take one Newton step away from each row, with the Hessian that the sample gives."""
        line, columns, K = estimate.classifier, estimate.columns, len(summary.classes)
        scale, precisions = _working_units(columns, estimate.prior_variance_)
        X, y = _design(rows.X, columns, scale), rows.codes.astype(np.intp)
        # Each row of the sample stands for its share of its class.
        weights = rows.weights * summary.counts[y] / np.bincount(y, rows.weights)[y]
        W = np.column_stack([line.offsets, line.weights[:, columns.used] * scale])
        scores = held_out_logits(W, Rows(X, y, weights, K), precisions, rows.removed)
        return scores - np.log(line.frequencies)[:, None], np.ones(len(y), bool)

    def _adjust_tags(self, tags: Any) -> None:
        tags.input_tags.allow_nan = False


def _measure_columns(examples: Examples) -> Columns:
    """Find each feature's centre and spread, and refuse any that Newton's method cannot take."""
    X, names = examples.X, examples.names
    extent = np.array([X.min(axis=0), X.max(axis=0)], np.float64)
    if not np.isfinite(extent).all():
        examples.refuse_infinity()
        refuse_missing(examples, "LogisticRegression needs complete rows: fill it in, or use LDA.")
    with np.errstate(over="ignore"):
        spans = extent[1] - extent[0]
    require_usable_spans(spans, names)
    used = np.flatnonzero(spans > 4 * EPS * abs(extent).max(axis=0))  # more than rounding
    if (K := len(examples.classes)) * max(examples.X.shape) > MOST_COUNT_CELLS:
        raise ValueError(
            f"y has {K} classes, and a score for each of them in every row of X would not fit in "
            "memory. Use fewer classes, or GaussianNB."
        )
    if len(X) > MEDIAN_ROWS:
        X = X[np.random.default_rng(0).choice(len(X), MEDIAN_ROWS, replace=False)]
    centre, spread = _medians(X)
    if (missed := used[spread[used] == 0]).size:  # the sample has none of a rare feature's values
        centre[missed], spread[missed] = _medians(examples.X[:, missed])
    spread, farthest = spread[used], abs(extent - centre).max(axis=0)[used]
    if (wild := farthest / FARTHEST_FROM_MEDIAN > spread).any():
        raise ValueError(
            f"In X, {describe_column(names, used[wild.argmax()].item())} has a value over "
            f"{FARTHEST_FROM_MEDIAN:g} times its usual spread from the rest. Check it, "
            "or take logarithms."
        )
    return Columns(centre, extent, used, spread)


def _medians(X: Array) -> tuple[Floats, Floats]:
    """Return each column's median, and the median distance from it of the other values."""
    values, n = np.array(X.T, np.float64, order="C"), len(X)
    values.sort()
    centre = values[:, (n - 1) // 2] / 2 + values[:, n // 2] / 2
    sizes = abs(values - centre[:, None])
    sizes.sort()
    return centre, sizes[np.arange(len(sizes)), (n - 1 + (sizes == 0).sum(axis=1)) // 2]


def _attempts(examples: Examples, columns: Columns, scale: Floats, exact: bool) -> Iterator[Rows]:
    """Yield the rows for a rough fit, if the problem is large and tame, and then for a full one."""
    X, y, K, d = examples.X, examples.codes.astype(np.intp), len(examples.classes), len(scale) + 1
    weights = np.ones(len(X)) if examples.weights is None else examples.weights
    sizes = abs(columns.extent - columns.centre)[:, columns.used] / scale
    large = (K - 1) * d > ROUGH_WEIGHTS and len(X) * K * d > ROUGH_WORK
    tame = max(sizes.max(initial=0), weights.max(), 1 / weights.min()) < MODERATE
    design = _design(X, columns, scale)
    if large and tame and not exact:
        yield Rows(design, y, weights, K, rough=True)
    yield Rows(design, y, weights, K)


def _working_units(columns: Columns, variances: Floats | None) -> tuple[Floats, Floats]:
    """Return units in which no typical feature and no precision exceeds 1, and the precisions."""
    roots = np.zeros(len(columns.used)) if variances is None else variances[columns.used] ** -0.5
    scale = np.maximum(columns.spread, roots)
    return scale, np.append(0, (roots / scale) ** 2)


def _design(X: Array, columns: Columns, scale: Floats) -> Floats:
    """Put a column of 1 before the features that vary, measured from their medians."""
    design: Floats = np.empty((len(X), 1 + len(scale)), order="F")
    used = slice(None) if len(scale) == X.shape[1] else columns.used
    design[:, 0] = 1
    for block in row_blocks(len(X), len(scale), least=64):
        part = X[block, used] - columns.centre[used]
        part /= scale
        design[block, 1:] = part
    return design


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
