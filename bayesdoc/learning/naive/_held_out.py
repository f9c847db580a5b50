"""Score each row of a table by the counts of all the other rows."""

from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import as_numbers, log
from bayesdoc._core.inputs.features import column_of_x
from bayesdoc._core.inputs.frames import columns_of
from bayesdoc._core.inputs.vocabulary import encode_column
from bayesdoc._core.types import Floats
from bayesdoc.learning.examples import Examples
from bayesdoc.learning.naive._tables import count_outcomes
from bayesdoc.learning.naive.categories import CategoricalNB, NaiveBayes
from bayesdoc.learning.naive.smoothing import read_alpha, smooth


def split_table(
    model: CategoricalNB | NaiveBayes, X: Any, examples: Examples
) -> tuple[Floats, list[Floats]]:
    """Return the named columns' held-out log likelihoods, (K, n), and the numeric columns."""
    rows, names = model.query(X), model.classifier_.features
    columns = columns_of(rows)
    kinds = list(model.kinds_.values()) if isinstance(model, NaiveBayes) else None
    scores, numbers = np.zeros((len(examples.classes), len(examples.codes))), []
    for j, alpha in enumerate(read_alpha(model.alpha, len(columns), names)):
        if kinds and kinds[j] == "gaussian":
            numbers.append(as_numbers(columns[j], column_of_x(names, j)))
        else:
            _add_column(scores, columns[j], alpha, examples, column_of_x(names, j))
    return scores, numbers


def _add_column(scores: Floats, column: Any, alpha: Floats, examples: Examples, name: str) -> None:
    seen, index = encode_column(column, name)
    counts = count_outcomes(index, len(seen), examples)
    # An outcome that only this row shows is new to the others, and so counts as a gap.
    rows = np.flatnonzero(np.append(counts.sum(axis=0), 0)[index] > 1)
    if not len(rows):
        return
    own, outcomes, m = examples.codes[rows], index[rows], counts.shape[1]
    p = smooth(counts, alpha)[:, outcomes]
    totals = counts.sum(axis=1)[own] - 1 + m * alpha
    p[own, np.arange(len(rows))] = np.divide(
        counts[own, outcomes] - 1 + alpha, totals, out=np.full(len(rows), 1 / m), where=totals > 0
    )
    scores[:, rows] += log(p)
