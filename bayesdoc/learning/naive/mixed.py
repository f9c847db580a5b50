r"""Suppose that one model reads the numerical features $u$, and another reads the categorical
features $v$. Each of their posteriors already contains the prior. If we multiply the two, we must
therefore divide by the prior once:

$$
% result: Mixed naive Bayes
P(\omega_k \mid u, v) \propto \frac{P(\omega_k \mid u)\, P(\omega_k \mid v)}{P(\omega_k)}
$$

Derivation:
    1. By independence within the class, the posterior is proportional to
       $P(\omega_k)\, p(u \mid \omega_k)\, P(v \mid \omega_k)$.
    2. By Bayes' rule, each likelihood is proportional to its own posterior divided by the prior.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from numbers import Real
from typing import Any, Literal

import numpy as np

from bayesdoc._core.inputs.arrays import as_array, as_numbers, distinct, is_missing
from bayesdoc._core.inputs.features import column_of_x, window_rows
from bayesdoc._core.inputs.frames import columns_of, holds_numbers, row_slice
from bayesdoc._core.inputs.labels import distinct_labels, encode, position, to_list
from bayesdoc._core.moments import Moments
from bayesdoc._core.types import Array, Floats, Label, Labels, Mask, Priors
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.base import Density
from bayesdoc.densities.words import Words
from bayesdoc.learning.base import Calibrate, DensityEstimate
from bayesdoc.learning.examples import Examples, Summary, gather_moments
from bayesdoc.learning.gaussian import GaussianNB
from bayesdoc.learning.gaussian_base import GaussianEstimate
from bayesdoc.learning.naive.categories import (
    TableEstimator,
    categoricals,
    coded,
    count_column,
    products,
)
from bayesdoc.learning.naive.columns import FEW_NUMBERS, Column, Holds
from bayesdoc.learning.naive.held_out import (
    score_counts,
    score_outcomes,
    without_lone_rows,
)
from bayesdoc.learning.naive.smoothing import Alpha, read_alpha, smooth
from bayesdoc.learning.naive.tables import ByColumn, Together
from bayesdoc.learning.sample import HeldOut

_CURE = "Convert it to numbers, or list it in categorical=."


@dataclass(frozen=True, eq=False)
class MixedEstimate(DensityEstimate):
    """The densities, and the kind of each column."""

    kinds_: dict[Label, str]
    gaussian: GaussianEstimate | None  # of the numeric columns
    words: dict[int, tuple[Column, Words]]  # the counts of each column of words, and a reader

    @property
    def settled(self) -> dict[str, Any]:
        """The arguments that give this estimate with nothing left to choose."""
        return {} if self.gaussian is None else self.gaussian.settled

    @property
    def chose(self) -> bool:
        """Whether held-out rows chose the shrinkage."""
        return self.gaussian is not None and self.gaussian.chose


class NaiveBayes(TableEstimator):
    r"""Naive Bayes for a table of mixed columns.

    Each column is read as one of three kinds, and the likelihoods of all the columns multiply.

    | Kind | Columns | Treated as in |
    |---|---|---|
    | "gaussian" | Numbers | `GaussianNB` |
    | "categorical" | Names, booleans, and numbers that take just two values | `CategoricalNB` |
    | "words" | Sentences | `TextClassifier` |

    A column is sentences if most of its distinct values are running text, and they number more
    than two and more than the square root of the rows. Over 1,000 distinct sentences always
    suffice, and only then does the model stop keeping them. A frame's categorical columns and the
    five answers of a survey stay categories. So do ids and people's names, where a new one counts
    as missing and has no effect.

    Computed by:
        `outcome_counts` and then `smooth`, for each categorical column.

    Args:
        alpha: The smoothing of categories and words: one number, or one for every column.
        categorical: Columns to read as categories whatever they hold, such as postcodes: their
            names for a frame, and otherwise their positions.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.
        ddof: As in `GaussianNB`.
        shrinkage: As in `GaussianNB`.
        text: Columns to read as words, however short or few their values.
        prior_alpha: Added to the count of each class, if `priors` is None.
        calibrate: Whether to calibrate the posteriors. "auto" does so, with or without a loss.

    Attributes:
        kinds_: The kind of each column, by name or position.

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
        text: Labels | None = None,
        prior_alpha: float = 0.0,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.alpha = alpha
        self.categorical = categorical
        self.priors = priors
        self.loss = loss
        self.ddof = ddof
        self.shrinkage = shrinkage
        self.text = text
        self.prior_alpha = prior_alpha
        self.calibrate = calibrate

    # For the library's other parts.

    def gather(self, examples: Examples) -> Together:
        """Gather moments and a `Column` for every column, since later rows may change its kind."""
        columns, names = columns_of(examples.X), examples.names
        holds = what_each_holds(columns, names, self.categorical, self.text)
        numeric = [j for j, each in enumerate(holds) if each == "numbers"]
        n, step = len(examples.codes), window_rows(len(columns))
        windows = (slice(start, min(start + step, n)) for start in range(0, n, step))
        moments = reduce(Moments.merge, (_moments(examples, columns, numeric, w) for w in windows))
        tables = (_count(column, j, examples, holds[j]) for j, column in enumerate(columns))
        return Together([moments, ByColumn(tables)])

    def estimate(self, summary: Summary) -> MixedEstimate:
        """Multiply a density for each column of names or words by one Gaussian for the numbers."""
        tables, names = summary.statistics[1], summary.names
        alphas, kinds = read_alpha(self.alpha, len(tables), names), [t.kind for t in tables]
        parts: list[Sequence[Density]] = []
        columns, words, gaussian = [], {}, None
        for j, kind in enumerate(kinds):
            if kind == "categorical":
                parts.append(categoricals(tables[j], alphas[j]))
            elif kind == "words":
                p = smooth((table := tables[j].as_words()).counts, alphas[j])
                first = Words(dict(zip(table.outcomes, p[0].tolist(), strict=True)))
                parts.append(list(map(first.with_probabilities, p)))
                words[j] = table, first
            columns += [[j]] * (kind != "gaussian")
        if len(numeric := np.flatnonzero(np.array(kinds) == "gaussian")):
            gaussian = self._gaussian().estimate(_numeric_summary(summary, numeric))
            parts.append(gaussian.densities)
            columns.append(numeric.tolist())
        by_label = dict(
            zip(range(len(kinds)) if names is None else to_list(names), kinds, strict=True)
        )
        return MixedEstimate(products(parts, columns), by_label, gaussian, words)

    def held_out_scores(
        self, summary: Summary, estimate: MixedEstimate, rows: HeldOut
    ) -> tuple[Floats, Mask]:
        """Add up the held-out scores of the columns of each kind."""
        tables, kinds = summary.statistics[1], np.array(list(estimate.kinds_.values()))
        alphas, X = read_alpha(self.alpha, len(tables), summary.names), coded(rows.X, estimate)
        scores, inexact = np.zeros((len(summary.classes), len(X))), np.zeros(len(X), bool)
        if estimate.gaussian is not None:
            numeric = np.flatnonzero(kinds == "gaussian")
            numbers = rows._replace(X=X[:, numeric].astype(np.float64, copy=False))
            own = _numeric_summary(summary, numeric)
            scores, inexact = self._gaussian().held_out_scores(own, estimate.gaussian, numbers)
        for j, (table, alpha) in enumerate(zip(tables, alphas, strict=True)):
            if kinds[j] == "categorical":
                scores += score_outcomes(table, alpha, X[:, j].astype(np.float64), rows)
            elif kinds[j] == "words":
                words, density = estimate.words[j]
                texts = rows._replace(X=density.counts(X[:, j]))
                scores += score_counts(words.counts, alpha, texts, words=True)
                inexact |= not alpha
            inexact |= table.changes_kind(X[:, j], rows)
        return without_lone_rows(scores, inexact, summary, rows)

    def _gaussian(self) -> GaussianNB:
        return GaussianNB(ddof=self.ddof, shrinkage=self.shrinkage)

    def _adjust_tags(self, tags: Any) -> None:
        tags.input_tags.string = True


def _numeric_summary(summary: Summary, numeric: Array) -> Summary:
    """Return what `GaussianNB` would have kept of the numeric columns."""
    if (sample := summary.sample) is not None:
        sample = sample._replace(X=_numbers(sample.X, numeric.tolist(), summary.names))
    return summary._replace(
        statistics=summary.statistics[0].reorder(numeric),
        names=numeric if summary.names is None else summary.names[numeric],
        width=len(numeric),
        sample=sample,
        scored=None,
    )


def _numbers(X: Any, numeric: list[int], names: Array | None) -> Floats:
    """Copy some columns of a table, or of a list of its columns, as floats."""
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return X.take(numeric, axis=1).astype(np.float64, copy=False)
    columns = X if isinstance(X, list) else columns_of(X)
    numbers = [as_numbers(columns[j], column_of_x(names, j)) for j in numeric]
    return np.array(numbers, np.float64).T


def what_each_holds(
    columns: list[Any], names: Array | None, categorical: Labels | None, text: Labels | None
) -> list[Holds]:
    """Tell from its type what each column holds, unless an argument lists it."""
    labels = np.arange(len(columns)) if names is None else names
    given: dict[int, Holds] = {}
    arguments: list[tuple[str, Labels | None, Holds]]
    arguments = [("categorical", categorical, "categories"), ("text", text, "words")]
    for argument, listed, holds in arguments:
        for label in [] if listed is None else distinct_labels(listed, argument).tolist():
            j = position(labels, label, f"column (listed in {argument}=)")
            if given.setdefault(j, holds) != holds:
                raise ValueError(f"categorical and text both list {label!r}: list it in one.")
    return [given.get(j) or _by_type(x, column_of_x(names, j)) for j, x in enumerate(columns)]


def _by_type(column: Any, name: str) -> Holds:
    dtype = str(column.dtype).lower()
    if holds_numbers(column.dtype):
        return "categories" if dtype.startswith("bool") else "numbers"
    if dtype.startswith(("list", "array", "struct")):
        raise ValueError(f"{name} holds several values a row: give each its own column.")
    if dtype.startswith(("categor", "enum", "dictionary")):
        return "categories"
    if dtype.startswith(("str", "large_str", "<u", ">u")):
        return "strings"
    cells = as_array(column, name)
    if cells.dtype.kind in "mMc" or dtype.startswith(("date", "time", "duration")):
        raise ValueError(f"{name} holds dates, durations or complex numbers. {_CURE}")
    if cells.dtype.kind != "O":
        return "categories"
    known = {type(cell) for cell in cells.tolist() if type(cell) is str or not is_missing(cell)}
    numeric = {kind is not bool and issubclass(kind, Real | Decimal) for kind in known}
    if len(numeric) > 1:
        raise ValueError(f"{name} holds both numbers and names. {_CURE}")
    if numeric == {True}:
        return "numbers"
    return "strings" if all(issubclass(kind, str) for kind in known) else "categories"


def _count(column: Any, j: int, examples: Examples, holds: Holds) -> Column:
    """Count a column's values or words. Most numbers show in a few rows that they are many."""
    if holds == "words":
        return count_column(column, j, examples).as_words()
    if holds != "numbers":
        return count_column(column, j, examples, holds)
    name = column_of_x(examples.names, j)
    for rows in slice(32), slice(None):
        numbers = as_numbers(row_slice(column, rows), name)
        if len(distinct(numbers[numbers == numbers])) > FEW_NUMBERS:
            return Column(np.zeros((len(examples.classes), 0)), [], name, holds)
    return count_column(column, j, examples, "few numbers")


def _moments(examples: Examples, columns: list[Any], numeric: list[int], rows: slice) -> Moments:
    """Gather the numeric columns of some rows, so that no copy of the whole table is made."""
    X, codes, classes, _, weights, names, origin, *_ = examples
    # With no numeric column, one of missing values gives moments of the right form.
    numbers = np.full((rows.stop - rows.start, 1), np.nan)
    if numeric:
        part = X[rows] if isinstance(X, np.ndarray) else [row_slice(x, rows) for x in columns]
        numbers = _numbers(part, numeric, names)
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
