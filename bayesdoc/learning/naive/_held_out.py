"""Score each row of a table by the counts of all the other rows."""

import numpy as np

from bayesdoc._core.inputs.arrays import as_numbers, log
from bayesdoc._core.inputs.features import column_of_x
from bayesdoc._core.inputs.frames import columns_of
from bayesdoc._core.inputs.vocabulary import encode_column
from bayesdoc._core.types import Data, Floats
from bayesdoc.learning.examples import Examples
from bayesdoc.learning.naive.categories import CategoricalNB, held_out_probabilities, outcome_counts
from bayesdoc.learning.naive.mixed import NaiveBayes
from bayesdoc.learning.naive.smoothing import read_alpha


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
            scores[:, rows] += log(held_out_probabilities(counts, y[rows], x[rows], alpha))
    return scores, numbers
