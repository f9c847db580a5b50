"""Labelled, weighted rows, checked and ready to learn from."""

from typing import Any, NamedTuple, NoReturn, Self

import numpy as np

from bayesdoc._core.errors import TooFewRowsError, warn
from bayesdoc._core.inputs.arrays import ONE_ROW, read_weights
from bayesdoc._core.inputs.features import describe_column, refuse_infinity
from bayesdoc._core.inputs.labels import count_codes, encode, label_at, places
from bayesdoc._core.limits import LARGEST_WEIGHT, WIDEST_RANGE
from bayesdoc._core.moments import Moments, Structure, class_moments
from bayesdoc._core.types import Array, Floats, Indices, Progress
from bayesdoc.estimation.covariance import is_short_of_rows
from bayesdoc.learning._sklearn import conversion_warning
from bayesdoc.learning.sample import Sample, take_rows


class Examples(NamedTuple):
    """Training rows. Those of weight 0 are gone, and every class has at least one row.

    Attributes:
        X: The rows, as the estimator's `read` returned them.
        codes: Each row's position in `classes`.
        classes: The sorted labels.
        counts: Each class's total weight.
        weights: Each row's weight, or None if all are 1.
        names: The columns' names, or None.
        origin: Each row's place in what the user passed, or None if no row was dropped.
        chunk: Whether these rows are one part of many, so that their statistics must merge.
        progress: The user's callback, for `track`.
    """

    X: Any
    codes: Array
    classes: Array
    counts: Floats
    weights: Floats | None
    names: Array | None
    origin: Indices | None = None
    chunk: bool = False
    progress: Progress = None

    def scaled(self, factor: float) -> Self:
        """Multiply every weight by `factor`."""
        weights = np.ones(len(self.codes)) if self.weights is None else self.weights
        return self._replace(counts=self.counts * factor, weights=weights * factor)

    def row_number(self, row: int) -> int:
        """Number a row as the user does, for an error message."""
        return row if self.origin is None else int(self.origin[row])

    @property
    def row_numbers(self) -> int | Indices:
        """The user's number for every row, or for the first if none was dropped."""
        return 0 if self.origin is None else self.origin

    def refuse_infinity(self) -> None:
        """Raise if a cell is infinite, and say where."""
        refuse_infinity(self.X, self.row_numbers, self.names)


def read_examples(X: Any, names: Array | None, y: Any, sample_weight: Any) -> Examples:
    """Check labels and weights against rows that have been read. There may be none left."""
    n = X.shape[0]
    if n and 0 in X.shape:
        raise ValueError(f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required.")
    classes, codes = read_labels(y, n)
    _refuse_continuous(classes, n)
    weights, origin = read_weights(sample_weight, n), None
    if weights is not None and not weights.all():
        origin = np.flatnonzero(weights)
        X, weights = take_rows(X, origin), weights[origin]
        present, codes = np.unique(codes[origin], return_inverse=True)
        classes = classes[present]
    counts = count_codes(codes, len(classes)) if weights is None else np.bincount(codes, weights)
    return Examples(X, codes, classes, counts.astype(np.float64), weights, names, origin)


def require_two_classes(examples: Examples) -> None:
    """Insist on enough to tell something apart."""
    trimmed = examples.origin is not None
    if not len(examples.codes):
        raise ValueError(
            "sample_weight is zero for every row: give some rows a positive weight."
            if trimmed
            else f"X has 0 sample(s) (shape={examples.X.shape}) while a minimum of 1 is required."
        )
    if len(examples.classes) < 2:
        raise ValueError(
            f"y has only one class{' of positive sample_weight' * trimmed}, "
            f"{label_at(examples.classes, 0)!r}: fitting needs rows from two or more."
        )


def read_labels(y: Any, n: int) -> tuple[Array, Array]:
    """Return the sorted classes, and the position among them of each of n labels."""
    classes, codes = encode(y)
    if len(codes) != n:
        raise ValueError(f"X has {n} rows, but y has {len(codes)} labels: give one for each row.")
    if isinstance(y, np.ndarray) and y.ndim == 2:
        message = "A column-vector y was passed when a 1d array was expected: pass y.ravel()."
        warn(message, conversion_warning())
    return classes, codes


def _refuse_continuous(classes: Array, n: int) -> None:
    if classes.dtype.kind != "f":
        return
    if np.isinf(classes).any():
        raise ValueError("y holds infinity, which is not a class: drop or label those rows.")
    if (classes != classes.round()).any() and len(classes) > max(10, n / 2):
        raise ValueError(
            f"Unknown label type: y looks continuous, with {len(classes)} values in "
            f"{n} rows. Bin it into classes."
        )


def gather_moments(examples: Examples, structure: Structure) -> Moments:
    """Return each class's moments, refusing infinity. Only diagonal moments skip missing values."""
    X, codes, classes, _, weights, *_ = examples
    moments = class_moments(X, codes, len(classes), structure, weights)
    if not (moments.low.min() > -np.inf and moments.high.max() < np.inf):
        examples.refuse_infinity()
    return moments


def refuse_missing(examples: Examples, cure: str) -> NoReturn:
    """Name the first missing cell."""
    row, column = divmod(int(np.isnan(examples.X).argmax()), examples.X.shape[1])
    where = f"row {examples.row_number(row)}, {describe_column(examples.names, column)}"
    raise ValueError(f"X holds NaN in {where}. {cure}")


@np.errstate(all="ignore")
def require_usable_ranges(moments: Moments, names: Array | None) -> None:
    """Refuse a column whose variance would overflow or underflow."""
    require_usable_spans(moments.high - moments.low, names)


def require_usable_spans(spans: Floats, names: Array | None) -> None:
    """Do as `require_usable_ranges`, given each column's greatest value less its least."""
    unusable = (spans >= WIDEST_RANGE) | ((spans <= 1 / WIDEST_RANGE) & (spans > 0))
    if unusable.any():
        j = int(unusable.argmax())
        raise ValueError(
            f"In X, {describe_column(names, j)} has a range of {spans[j]:.3g}, whose square "
            "float64 cannot hold. Rescale it; the answers do not depend on units."
        )


class Summary(NamedTuple):
    """The rows seen so far.

    Attributes:
        statistics: What the estimator's `gather` returned.
        classes: The sorted labels, each of which has rows.
        counts: Each class's total weight.
        sizes: How many rows each class has, whatever they weigh.
        names: The columns' names, or None.
        width: The number of columns, or None for input that has none, such as texts.
        settings: The estimator's arguments on which the statistics depend.
        sample: A bounded sample of the rows. A pickled model has none.
        scored: The held-out scores of rows that were dropped when a model was pickled.
    """

    statistics: Any
    classes: Array
    counts: Floats
    sizes: Array
    names: Array | None
    width: int | None
    settings: dict[str, Any]
    sample: Sample | None = None
    scored: Sample | None = None

    def by_class(self, values: Floats, classes: Array, fill: float) -> Floats:
        """Give `values` a row for each of `classes`, with `fill` for those that have no rows."""
        if len(classes) == len(self.classes):
            return values
        padded = np.full((len(classes), *values.shape[1:]), fill)
        padded[places(self.classes, classes)] = values
        return padded


def in_rows(summary: Summary) -> Summary:
    """Read weights as shares of the rows, if as counts they would give no class over one row."""
    if summary.counts.max() > ONE_ROW:
        return summary
    if (total := float(summary.counts.sum())) < 1 / LARGEST_WEIGHT:
        raise TooFewRowsError(f"sample_weight sums to only {total:g}: scale it up.")
    factor = int(summary.sizes.sum()) / total
    statistics, sample = summary.statistics.scaled(factor), summary.sample
    sample = None if sample is None else sample._replace(weights=sample.weights * factor)
    return summary._replace(statistics=statistics, counts=summary.counts * factor, sample=sample)


def has_few_rows(statistics: Any) -> bool:
    """Tell whether the sample may choose the shrinkage, and so must not depend on the chunks."""
    return isinstance(statistics, Moments) and is_short_of_rows(statistics)
