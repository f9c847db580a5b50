r"""A fish is 4.2 long, and its back is silver, green or brown. How should a model read the colour?
Numbering the colours would put green between the other two, and one-hot columns would count the
same fact three times. Naive Bayes needs neither. It takes the columns to be `Independent` within
each class, and gives each the density that suits it.

A colour that no training row had says nothing about the class, and so counts as missing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from bayesdoc._core.inputs.arrays import is_frame
from bayesdoc._core.inputs.features import as_cells, column_of_x, require_table
from bayesdoc._core.inputs.frames import columns_of, plain_numbers, select
from bayesdoc._core.inputs.labels import label_array, to_list
from bayesdoc._core.types import Array, Floats
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.base import Density
from bayesdoc.densities.discrete import Categorical
from bayesdoc.densities.independent import Independent
from bayesdoc.learning.base import DensityEstimate, Estimator
from bayesdoc.learning.examples import Examples, Summary
from bayesdoc.learning.gaussian import GaussianNB
from bayesdoc.learning.naive._mixed import Mixed, gather_mixed
from bayesdoc.learning.naive._tables import Table, Tables, count_array, count_column
from bayesdoc.learning.naive.smoothing import read_alpha, smooth


@dataclass(frozen=True, eq=False)
class CategoryEstimate(DensityEstimate):
    categories_: list[Array]


@dataclass(frozen=True, eq=False)
class MixedEstimate(DensityEstimate):
    kinds_: dict[Any, str]


class TableEstimator(Estimator):
    """A model that reads columns as they are, whatever they hold."""

    def read(self, X: Any, names: Array | None) -> Any:
        if is_frame(X):
            return select(X, names)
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
    saw, in any class. Any other is missing, and its column drops out of the product.

    Args:
        alpha: $\alpha_j$: one number, or one for each column.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.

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

    def __init__(self, alpha: Any = 1.0, priors: Any = None, loss: Loss | None = None) -> None:
        self.alpha = alpha
        self.priors = priors
        self.loss = loss

    def gather(self, examples: Examples) -> Tables:
        X, describe = examples.X, partial(column_of_x, examples.names)
        if (cells := plain_numbers(X) if is_frame(X) else X) is not None:
            return count_array(cells, examples, describe)
        columns = enumerate(columns_of(X))
        return Tables(count_column(column, examples, describe(j)) for j, column in columns)

    def estimate(self, summary: Summary) -> CategoryEstimate:
        tables: Tables = summary.statistics
        alphas = read_alpha(self.alpha, len(tables), summary.names)
        densities = _products(list(map(_categoricals, tables, alphas)), None)
        return CategoryEstimate(densities, [label_array(table.outcomes) for table in tables])

    def _adjust_tags(self, tags: Any) -> None:
        tags.input_tags.categorical = tags.input_tags.string = True


class NaiveBayes(TableEstimator):
    r"""Naive Bayes for a table of mixed columns.

    Numbers are treated as in `GaussianNB`. Strings, booleans and a frame's categorical columns are
    treated as in `CategoricalNB`. The prior enters once, so this is not the product of those two
    models' posteriors:

    $$
    % result: Mixed naive Bayes
    P(\omega_k \mid x) \propto
    \frac{P(\omega_k \mid x_{\text{numbers}})\, P(\omega_k \mid x_{\text{names}})}{P(\omega_k)}
    $$

    Derivation:
        1. By independence, the posterior is proportional to
           $P(\omega_k)\, p(x_{\text{numbers}} \mid \omega_k)\, P(x_{\text{names}} \mid \omega_k)$.
        2. By Bayes' rule, each likelihood is proportional to its own posterior over the prior.

    Args:
        alpha: The smoothing of the categorical columns: one number, or one for every column.
        categorical: Columns whose numbers are really names, such as postcodes or 0-1 flags: their
            names for a frame, and otherwise their positions.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.
        ddof: As in `GaussianNB`.
        shrinkage: As in `GaussianNB`.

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

    kinds_: dict[Any, str]

    def __init__(
        self,
        alpha: Any = 1.0,
        categorical: Any = None,
        priors: Any = None,
        loss: Loss | None = None,
        ddof: int = 0,
        shrinkage: float | Literal["auto"] = "auto",
    ) -> None:
        self.alpha = alpha
        self.categorical = categorical
        self.priors = priors
        self.loss = loss
        self.ddof = ddof
        self.shrinkage = shrinkage

    def gather(self, examples: Examples) -> Mixed:
        return gather_mixed(examples, self.categorical)

    def estimate(self, summary: Summary) -> MixedEstimate:
        mixed, names, d = summary.statistics, summary.names, len(summary.statistics.tables)
        alphas, numeric = read_alpha(self.alpha, d, names), mixed.numeric_columns(names)
        named = np.delete(np.arange(d), numeric).tolist()
        parts: list[Sequence[Density]] = [_categoricals(mixed.tables[j], alphas[j]) for j in named]
        columns = [[j] for j in named]
        labels = np.arange(d) if names is None else names
        if len(numeric):
            numbers = summary._replace(
                statistics=mixed.moments.reorder(numeric), names=labels[numeric], width=len(numeric)
            )
            parts.append(
                GaussianNB(ddof=self.ddof, shrinkage=self.shrinkage).estimate(numbers).densities
            )
            columns.append(numeric.tolist())
        kinds = dict.fromkeys(to_list(labels), "categorical")
        kinds.update(dict.fromkeys(to_list(labels[numeric]), "gaussian"))
        return MixedEstimate(_products(parts, columns), kinds)

    def _adjust_tags(self, tags: Any) -> None:
        tags.input_tags.string = True


def _categoricals(table: Table, alpha: Floats) -> list[Categorical]:
    """Make one column's density in each class. A column of gaps gets one that is always 1."""
    if not table.outcomes:
        return [Categorical([1.0])] * len(table.counts)
    p = smooth(table.counts, alpha)
    first = Categorical(dict(zip(table.outcomes, p[0].tolist(), strict=True)))
    return [first._with(p=row) for row in p]


def _products(
    parts: Sequence[Sequence[Density]], columns: list[list[int]] | None
) -> list[Independent]:
    """Multiply each class's parts. The products share one vocabulary."""
    first = Independent([each[0] for each in parts], columns, unseen="missing")
    return [first._with(parts=own) for own in zip(*parts, strict=True)]
