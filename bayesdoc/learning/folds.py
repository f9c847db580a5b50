"""Divide labelled rows into folds, each of which is scored by a model of the others."""

from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias

import numpy as np

from bayesdoc._core.inputs.arrays import as_count, is_frame
from bayesdoc._core.inputs.features import as_cells
from bayesdoc._core.inputs.sparse import as_sparse, is_sparse
from bayesdoc._core.limits import MOST_FOLDS
from bayesdoc._core.types import (
    Array,
    Data,
    Indices,
    Labels,
    Numbers,
)
from bayesdoc.learning.examples import Examples
from bayesdoc.learning.sample import fingerprints, repeat_by_chance, take_rows


class Splitter(Protocol):
    """One of scikit-learn's cross-validators, such as `TimeSeriesSplit()`."""

    def split(self, X: Data, y: Labels, /) -> Iterable[tuple[Numbers, Numbers]]: ...


Folds: TypeAlias = int | Splitter | Iterable[tuple[Numbers, Numbers]]
"""A number of folds, a cross-validator, or pairs of training and held-out row numbers."""


def list_folds(cv: Any, examples: Examples) -> list[tuple[Indices, Indices]]:
    """List the training and held-out rows of each fold that holds some out."""
    codes, n = examples.codes, len(examples.codes)
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        if (count := as_count(cv, "cv", least=2)) > MOST_FOLDS:
            raise ValueError(f"cv must be at most {MOST_FOLDS} folds; got {count}.")
        _, first, which = np.unique(_copies(examples), return_index=True, return_inverse=True)
        fold = np.empty(len(first), np.intp)
        fold[np.lexsort([first, codes[first]])] = np.arange(len(first)) % count
        masks = (fold[which] == f for f in range(min(count, len(first))))
        return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]
    if hasattr(cv, "split"):
        pairs = cv.split(examples.X.X, examples.classes[codes])
    elif (origin := examples.origin) is not None:  # rows of weight 0 are gone
        pairs = [[np.flatnonzero(np.isin(origin, rows)) for rows in pair] for pair in cv]
    else:
        pairs = cv
    try:
        folds = [(np.arange(n)[train], np.arange(n)[held]) for train, held in pairs]
    except (TypeError, IndexError):
        folds = []
    folds = [(train, held) for train, held in folds if np.size(held)]
    if not folds or any(np.ndim(held) != 1 or np.isin(held, train).any() for train, held in folds):
        raise ValueError(
            "cv must give pairs of training and held-out rows that do not overlap, numbered from 0 "
            f"to {n - 1}. Pass a list of them, since a generator can be read only once."
        )
    return folds


def _copies(examples: Examples) -> Array:
    """Give one number to the copies of a row, so that no model is tested on what it has learned.

    Rows that repeat by chance stay apart, since new rows will repeat the training rows too.
    """
    X, codes, apart = examples.X.X, examples.codes, np.arange(len(examples.codes))
    try:
        table: Any = as_sparse(X) if is_sparse(X) else X if is_frame(X) else as_cells(X)
        table = table.reshape(len(table), -1) if len(table.shape) > 2 else table
        prints = fingerprints(table)
    except (ValueError, TypeError):  # rows that only the estimator can read
        return apart
    labelled: Array = prints + codes.astype(np.uint64)
    first = np.unique(labelled, return_index=True)[1]
    if len(first) == len(apart) or repeat_by_chance(take_rows(table, first), prints[first]):
        return apart
    return labelled
