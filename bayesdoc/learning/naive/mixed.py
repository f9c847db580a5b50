r"""A table may hold both numbers and names. One model can read the numbers, and another the names.
The prior enters only once, so the answer is not the product of those two models' posteriors:

$$
% result: Mixed naive Bayes
P(\omega_k \mid x) \propto
\frac{P(\omega_k \mid x_{\text{numbers}})\, P(\omega_k \mid x_{\text{names}})}{P(\omega_k)}
$$

Derivation:
    1. By independence, the posterior is proportional to
       $P(\omega_k)\, p(x_{\text{numbers}} \mid \omega_k)\, P(x_{\text{names}} \mid \omega_k)$.
    2. By Bayes' rule, each likelihood is proportional to its own posterior over the prior.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from numbers import Real
from typing import Any, Literal

import numpy as np

from bayesdoc._core.inputs.arrays import as_array, as_numbers, is_missing, log
from bayesdoc._core.inputs.features import column_of_x, window_rows
from bayesdoc._core.inputs.frames import columns_of, holds_numbers, row_slice
from bayesdoc._core.inputs.labels import distinct_labels, encode, position, to_list
from bayesdoc._core.inputs.vocabulary import encode_column
from bayesdoc._core.moments import Moments
from bayesdoc._core.types import Array, Data, Floats, Label, Labels, Mask, Priors
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.base import Density
from bayesdoc.learning.base import Calibrate, DensityEstimate
from bayesdoc.learning.examples import Examples, Summary, gather_moments
from bayesdoc.learning.gaussian import GaussianEstimate, GaussianNB
from bayesdoc.learning.naive.categories import (
    CategoricalNB,
    TableEstimator,
    categoricals,
    coded,
    count_column,
    outcome_counts,
    products,
)
from bayesdoc.learning.naive.held_out import held_out_outcomes, score_outcomes, without_lone_rows
from bayesdoc.learning.naive.smoothing import Alpha, read_alpha
from bayesdoc.learning.naive.tables import ByColumn, Table, Together
from bayesdoc.learning.sample import HeldOut

_CURE = "Convert it to numbers, or list it in categorical=."


@dataclass(frozen=True, eq=False)
class MixedEstimate(DensityEstimate):
    """The densities, and the kind of each column."""

    kinds_: dict[Label, str]
    gaussian: GaussianEstimate | None  # of the numeric columns


class NaiveBayes(TableEstimator):
    r"""Naive Bayes for a table of mixed columns.

    Numbers are treated as in `GaussianNB`. Strings, booleans and a frame's categorical columns are
    treated as in `CategoricalNB`. The posterior is proportional to
    $P(\omega_k)\, p(x_{\text{numbers}} \mid \omega_k)\, P(x_{\text{names}} \mid \omega_k)$.

    Computed by:
        `outcome_counts` and then `smooth`, for each categorical column.

    Args:
        alpha: The smoothing of the categorical columns: one number, or one for every column.
        categorical: Columns whose numbers are really names, such as postcodes or 0-1 flags: their
            names for a frame, and otherwise their positions.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.
        ddof: As in `GaussianNB`.
        shrinkage: As in `GaussianNB`.
        calibrate: Whether to calibrate the posteriors. "auto" does so, with or without a loss.

    Attributes:
        kinds_: "gaussian" or "categorical" for each column, by name or position.

    Examples:
        A weight of 40 is midway between the classes, so the colour decides.

        >>> import bayesdoc as bd
        >>> X = [[20, "red"], [30, "red"], [50, "blue"], [60, "red"]]
        >>> model = bd.NaiveBayes().fit(X, ["salmon", "salmon", "sea bass", "sea bass"])
        >>> model.kinds_
        {0: 'gaussian', 1: 'categorical'}
        >>> model.predict_proba([[40, "blue"]]).round(3)
        array([[0.333, 0.667]])
    """

    kinds_: dict[Label, str]
    always_calibrated = True

    def __init__(
        self,
        alpha: Alpha = 1.0,
        categorical: Labels | None = None,
        priors: Priors = None,
        loss: Loss | None = None,
        ddof: int = 0,
        shrinkage: float | Literal["auto"] = "auto",
        *,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.alpha = alpha
        self.categorical = categorical
        self.priors = priors
        self.loss = loss
        self.ddof = ddof
        self.shrinkage = shrinkage
        self.calibrate = calibrate

    # For the library's other parts.

    def gather(self, examples: Examples) -> Together:
        """Gather moments and a table for every column, of which one is left empty.

        A chunk in which a column has no values cannot tell its kind, and this way it need not.
        """
        columns = columns_of(examples.X)
        numeric = _numeric_columns(columns, examples.names, self.categorical)
        tables = [Table(np.zeros((len(examples.classes), 0)), [])] * len(columns)
        for j in sorted(set(range(len(columns))) - set(numeric)):
            tables[j] = count_column(columns[j], j, examples)
        n, step = len(examples.codes), window_rows(len(columns))
        windows = (slice(start, min(start + step, n)) for start in range(0, n, step))
        moments = reduce(Moments.merge, (_moments(examples, columns, numeric, w) for w in windows))
        return Together([moments, ByColumn(tables)])

    def estimate(self, summary: Summary) -> MixedEstimate:
        """Multiply a `Categorical` for each column of names by one Gaussian for all the numbers."""
        (moments, tables), names = summary.statistics, summary.names
        alphas, is_numeric = read_alpha(self.alpha, len(tables), names), ~np.isnan(moments.low)
        numeric, named = np.flatnonzero(is_numeric), np.flatnonzero(~is_numeric).tolist()
        for j in numeric.tolist():
            if tables[j].outcomes:
                raise ValueError(
                    f"{column_of_x(names, j)} has held both numbers and names. {_CURE}"
                )
        parts: list[Sequence[Density]] = [categoricals(tables[j], alphas[j]) for j in named]
        columns, labels = [[j] for j in named], np.arange(len(tables)) if names is None else names
        gaussian = None
        if len(numeric):
            gaussian = self._gaussian().estimate(_numeric_summary(summary, numeric))
            parts.append(gaussian.densities)
            columns.append(numeric.tolist())
        kinds = np.where(is_numeric, "gaussian", "categorical").tolist()
        return MixedEstimate(
            products(parts, columns), dict(zip(to_list(labels), kinds, strict=True)), gaussian
        )

    def held_out_scores(
        self, summary: Summary, estimate: MixedEstimate, rows: HeldOut
    ) -> tuple[Floats, Mask]:
        """Add up the held-out scores of the columns of each kind."""
        tables, kinds = summary.statistics[1], np.array(list(estimate.kinds_.values()))
        alphas, X = read_alpha(self.alpha, len(tables), summary.names), coded(rows.X, estimate)
        scores, inexact = np.zeros((len(summary.classes), len(X))), np.zeros(len(X), bool)
        if len(numeric := np.flatnonzero(kinds == "gaussian")):
            numbers = rows._replace(X=X[:, numeric].astype(np.float64, copy=False))
            own = _numeric_summary(summary, numeric)
            scores, inexact = self._gaussian().held_out_scores(own, estimate.gaussian, numbers)
        for j in np.flatnonzero(kinds == "categorical").tolist():
            scores += score_outcomes(tables[j], alphas[j], X[:, j], rows)
        return without_lone_rows(scores, inexact, summary, rows)

    def _gaussian(self) -> GaussianNB:
        return GaussianNB(ddof=self.ddof, shrinkage=self.shrinkage)

    def _adjust_tags(self, tags: Any) -> None:
        tags.input_tags.string = True


def split_table(
    model: CategoricalNB | NaiveBayes, X: Data, examples: Examples
) -> tuple[Floats, list[Floats]]:
    """Return the named columns' held-out log likelihoods, (K, n), and the numeric columns."""
    columns, names = columns_of(model.query(X)), model.classifier_.features
    kinds = list(model.kinds_.values()) if isinstance(model, NaiveBayes) else None
    K, y = len(examples.classes), examples.codes
    scores, numbers = np.zeros((K, len(y))), []
    for j, alpha in enumerate(read_alpha(model.alpha, len(columns), names)):
        if kinds and kinds[j] == "gaussian":
            numbers.append(as_numbers(columns[j], column_of_x(names, j)))
            continue
        outcomes, x = encode_column(columns[j], column_of_x(names, j))
        counts = outcome_counts(y, x, examples.weights, K, len(outcomes))
        # An outcome that only this row shows is new to the others, and so counts as missing.
        if len(rows := np.flatnonzero(np.append(counts.sum(axis=0), 0)[x] > 1)):
            ones = np.ones(len(rows))
            scores[:, rows] += log(held_out_outcomes(counts, alpha, y[rows], x[rows], ones))
    return scores, numbers


def _numeric_summary(summary: Summary, numeric: Array) -> Summary:
    """Return what `GaussianNB` would have kept of the numeric columns."""
    if (sample := summary.sample) is not None:
        columns = columns_of(sample.X)
        numbers = [as_numbers(columns[j], "X") for j in numeric.tolist()]
        sample = sample._replace(X=np.array(numbers, np.float64).T)
    return summary._replace(
        statistics=summary.statistics[0].reorder(numeric),
        names=numeric if summary.names is None else summary.names[numeric],
        width=len(numeric),
        sample=sample,
        scored=None,
    )


def _numeric_columns(
    columns: list[Any], names: Array | None, categorical: Labels | None
) -> list[int]:
    """List the columns of numbers. Those in `categorical` are names whatever they hold."""
    labels = np.arange(len(columns)) if names is None else names
    listed = [] if categorical is None else distinct_labels(categorical, "categorical").tolist()
    forced = {position(labels, label, "column (listed in categorical=)") for label in listed}
    others = (j for j in range(len(columns)) if j not in forced)
    return [j for j in others if _is_numeric(columns[j], column_of_x(names, j))]


def _is_numeric(column: Any, name: str) -> bool:
    dtype = column.dtype
    if holds_numbers(dtype):
        return not str(dtype).lower().startswith("bool")
    if str(dtype).lower().startswith(("list", "array", "struct")):
        raise ValueError(f"{name} holds several values a row: give each its own column.")
    if str(dtype).lower().startswith(("categor", "enum", "str", "dictionary")):
        return False
    cells = as_array(column, name)
    if cells.dtype.kind in "mMc" or str(dtype).lower().startswith(("date", "time", "duration")):
        raise ValueError(f"{name} holds dates, durations or complex numbers. {_CURE}")
    if cells.dtype.kind != "O":
        return False
    known = {type(cell) for cell in cells.tolist() if type(cell) is str or not is_missing(cell)}
    kinds = {kind is not bool and issubclass(kind, Real | Decimal) for kind in known}
    if len(kinds) > 1:
        raise ValueError(f"{name} holds both numbers and names. {_CURE}")
    return kinds == {True}


def _moments(examples: Examples, columns: list[Any], numeric: list[int], rows: slice) -> Moments:
    """Gather the numeric columns of some rows, so that no copy of the whole table is made."""
    _, codes, classes, _, weights, names, origin, *_ = examples
    # With no numeric column, one of missing values gives moments of the right form.
    numbers = np.full((rows.stop - rows.start, len(numeric) or 1), np.nan, order="F")
    for i, j in enumerate(numeric):
        numbers[:, i] = as_numbers(row_slice(columns[j], rows), column_of_x(names, j))
    numeric, (present, own) = numeric or [0], encode(codes[rows])
    window = examples._replace(
        X=numbers,
        codes=own,
        classes=classes[present],
        weights=None if weights is None else weights[rows],
        names=np.array(numeric) if names is None else names[numeric],
        origin=np.arange(rows.start, rows.stop) if origin is None else origin[rows],
    )
    moments = _widened(gather_moments(window, "diagonal"), numeric, len(columns))
    return moments.expand(present, len(classes))


def _widened(moments: Moments, columns: list[int], d: int) -> Moments:
    """Place some columns' moments among d, as if the others had no values."""

    def spread(values: Floats, fill: float = 0.0) -> Floats:
        wide = np.full((*values.shape[:-1], d), fill)
        wide[..., columns] = values
        return wide

    return replace(
        moments,
        means=spread(moments.means),
        remainders=spread(moments.remainders),
        scatter=spread(moments.squares()),
        low=spread(moments.low, np.nan),
        high=spread(moments.high, np.nan),
        present=spread(moments.cell_counts),
    )
