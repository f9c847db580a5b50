r"""A fish's back is silver, green or brown. How should a model read the colour? Numbering the
colours would put green between the other two. A binary column for each colour would count the same
fact three times. Naive Bayes needs neither, because it gives the column a categorical distribution.

A colour that no training row had is no evidence about the class, and so counts as missing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesdoc._core.blocks import BLOCK_CELLS, row_blocks
from bayesdoc._core.inputs.arrays import is_frame
from bayesdoc._core.inputs.features import (
    as_cells,
    column_of_x,
    read_points,
    require_table,
    window_rows,
)
from bayesdoc._core.inputs.frames import columns_of, plain_numbers, select
from bayesdoc._core.inputs.labels import label_array, to_list
from bayesdoc._core.inputs.vocabulary import encode_column, refuse_infinite_category
from bayesdoc._core.types import Array, Data, Floats, Mask, Priors
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.base import Density
from bayesdoc.densities.discrete import Categorical
from bayesdoc.densities.independent import Independent
from bayesdoc.learning.base import Calibrate, DensityEstimate
from bayesdoc.learning.examples import Examples, Summary
from bayesdoc.learning.naive.columns import Column, Holds
from bayesdoc.learning.naive.held_out import score_outcomes, without_lone_rows
from bayesdoc.learning.naive.smoothing import Alpha, SmoothedPriors, read_alpha, smooth
from bayesdoc.learning.naive.tables import ByColumn, Table, zero_counts
from bayesdoc.learning.sample import HeldOut


@dataclass(frozen=True, eq=False)
class CategoryEstimate(DensityEstimate):
    """The densities, and the outcomes of each column."""

    categories_: list[Array]


class TableEstimator(SmoothedPriors):
    """A model that reads columns as they are, whatever they hold."""

    # For the library's other parts.

    def read(self, X: Data, names: Array | None) -> Any:
        if is_frame(X):
            frame = select(X, names)
            # As one array, a short frame of 2,000 numeric columns is fitted 5 times as fast.
            short = 1 < frame.shape[0] <= window_rows(frame.shape[1] or 1)
            return numbers if short and (numbers := plain_numbers(frame)) is not None else frame
        cells = require_table(as_cells(X))
        if cells.dtype.kind == "c":
            raise ValueError("Complex data not supported: X must hold names or real numbers.")
        return cells


class CategoricalNB(TableEstimator):
    r"""Naive Bayes for named outcomes: each column of each class is a `Categorical`.

    Column $j$ has $m_j$ outcomes. If $N_{kjo}$ of the $n_{kj}$ rows of class $\omega_k$ in which
    it is known have outcome $o$, smoothing gives

    $$
    % result: Smoothed categorical estimate
    \hat P(x_j = o \mid \omega_k) = \frac{N_{kjo} + \alpha_j}{n_{kj} + m_j \alpha_j}
    $$

    Cells may be strings, numbers or anything else hashable. The outcomes are those that training
    saw, in any class. Any other is missing, and its column drops out of the product. But a column
    that has changed its type, as from "7" to 7, is refused, in use or between chunks. Floats of any
    width match.

    Computed by:
        `outcome_counts` and then `smooth`, for each column.

    Args:
        alpha: $\alpha_j$: one number, or one for each column.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.
        prior_alpha: Added to the count of each class, if `priors` is None.
        calibrate: Whether to calibrate the posteriors. "auto" does so once there is a loss.

    Attributes:
        categories_: Each column's outcomes, sorted.

    Examples:
        >>> import bayesdoc as bd
        >>> X = [["silver", "river"], ["silver", "sea"], ["green", "sea"], ["brown", "sea"]]
        >>> model = bd.CategoricalNB().fit(X, ["salmon", "salmon", "sea bass", "sea bass"])
        >>> model.predict_proba([["silver", "sea"], ["pink", "sea"]]).round(2)
        array([[0.67, 0.33],
               [0.4 , 0.6 ]])
        >>> model.classifier_.densities["salmon"].parts[0]
        Categorical({'brown': 0.2, 'green': 0.2, 'silver': 0.6})
    """

    categories_: list[Array]

    def __init__(
        self,
        alpha: Alpha = 1.0,
        priors: Priors = None,
        loss: Loss | None = None,
        *,
        prior_alpha: float = 0.0,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.alpha = alpha
        self.priors = priors
        self.loss = loss
        self.prior_alpha = prior_alpha
        self.calibrate = calibrate

    # For the library's other parts.

    def gather(self, examples: Examples) -> ByColumn:
        """Count each column's outcomes in each class."""
        X = examples.X
        tables = _count_small_integers(plain_numbers(X) if is_frame(X) else X, examples)
        return tables or ByColumn(count_column(x, j, examples) for j, x in enumerate(columns_of(X)))

    def estimate(self, summary: Summary) -> CategoryEstimate:
        """Smooth each column's counts, and multiply the columns' densities."""
        tables: ByColumn = summary.statistics
        alphas = read_alpha(self.alpha, len(tables), summary.names)
        parts = list(map(categoricals, tables, alphas))
        pairs = zip(parts, tables, strict=True)
        categories = [p[0].outcomes.copy() if t.outcomes else label_array([]) for p, t in pairs]
        return CategoryEstimate(products(parts, None), categories)

    def held_out_scores(
        self, summary: Summary, estimate: CategoryEstimate, rows: HeldOut
    ) -> tuple[Floats, Mask]:
        """Take each row off its class's counts, in every column."""
        tables: ByColumn = summary.statistics
        alphas = read_alpha(self.alpha, len(tables), summary.names)
        scores = np.zeros((len(summary.classes), len(rows.codes)))
        for table, alpha, codes in zip(tables, alphas, coded(rows.X, estimate).T, strict=True):
            scores += score_outcomes(table, alpha, codes, rows)
        return without_lone_rows(scores, False, summary, rows)

    def _adjust_tags(self, tags: Any) -> None:
        tags.input_tags.categorical = tags.input_tags.string = True


def outcome_counts(y: Array, x: Array, weights: Floats | None, K: int, m: int) -> Floats:
    r"""One pass over a column counts the rows $N_{kjo}$ of each class $k$ and outcome $o$.

    Derivation:
        1. Lay the table out in one line, with $m + 1$ places for each class. The last place is for
           a missing value. Each row then belongs in the place $k\,(m + 1) + o$.
        2. Add up the rows in each place.
        3. A missing factor drops out of the likelihood, so each class's last place is left out.
    """
    places = y.astype(np.intp) * (m + 1) + x  # 1.
    counts = zero_counts(K, m + 1)
    counts.ravel()[:] = np.bincount(places, weights, counts.size)  # 2.
    return counts[:, :m]  # 3.


def categoricals(table: Table, alpha: Floats) -> list[Categorical]:
    """Make one column's density in each class. A column with no values gets the constant 1."""
    if not table.outcomes:
        return [Categorical([1.0])] * len(table.counts)
    return Categorical.for_classes(label_array(table.outcomes), smooth(table.counts, alpha))


def products(
    parts: Sequence[Sequence[Density]], columns: list[list[int]] | None
) -> list[Independent]:
    """Multiply each class's parts. The products share one vocabulary."""
    first = Independent([each[0] for each in parts], columns, unseen="missing")
    return list(map(first.with_parts, zip(*parts, strict=True)))


def coded(X: Data, estimate: DensityEstimate) -> Array:
    """Turn training rows into the codes that the fitted densities read."""
    density = estimate.densities[0]
    return read_points(X, density.n_features, None, density.vocabulary)[0]


def count_column(column: Any, j: int, examples: Examples, holds: Holds = "categories") -> Column:
    """Count column j, whatever it holds."""
    name = column_of_x(examples.names, j)
    outcomes, x = encode_column(column, name)
    if outcomes.dtype.kind in "fO":
        for outcome in to_list(outcomes):
            refuse_infinite_category(outcome, name)
    K, m = len(examples.classes), len(outcomes)
    counts = outcome_counts(examples.codes, x, examples.weights, K, m)
    return Column(counts, to_list(outcomes), name, holds).settled()


def _count_small_integers(X: Array | None, examples: Examples) -> ByColumn | None:
    """Give each column, class and value a place in one table, so that one count fills it.

    Long tables are fitted 2 to 3 times as fast as by `count_column`.
    """
    if X is None or X.dtype.kind not in "biuf":
        return None
    n_classes, d = len(examples.classes), X.shape[1]
    room = 8 * BLOCK_CELLS // (n_classes * d)
    low, top = (float(extreme.reduce(X, axis=None)) for extreme in (np.fmin, np.fmax))
    if not 0 <= low <= top < room:
        return None
    m = int(top) + 2  # the last place is for a missing value
    counts, starts = np.zeros(d * n_classes * m), np.arange(d) * (n_classes * m)
    for rows in row_blocks(len(X), d, least=n_classes * m):
        values = np.fmin(X[rows], np.float64(m - 1)) if X.dtype.kind == "f" else X[rows]
        cells = values.astype(np.intp, order="C")
        if X.dtype.kind == "f" and (cells != values).any():
            return None
        cells += starts
        cells += examples.codes[rows, None].astype(np.intp) * m
        weights = None if examples.weights is None else examples.weights[rows].repeat(d)
        counts += np.bincount(cells.ravel(), weights, len(counts))
    tables = counts.reshape(d, n_classes, m)[:, :, :-1]
    outcomes = np.arange(m - 1).astype(X.dtype)
    return ByColumn(
        Column(table[:, seen], outcomes[seen].tolist(), column_of_x(examples.names, j))
        for j, (table, seen) in enumerate(zip(tables, tables.sum(axis=1) > 0, strict=True))
    )
