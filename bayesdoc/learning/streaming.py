"""A billion fish do not fit in one machine, but their counts, means and scatters fit in a few
hundred bytes. Each worker reduces its own rows to those, and the results are merged.
"""

import copy
import importlib
from functools import reduce
from typing import Any, NamedTuple, TypeVar

from bayesdoc._core.inputs.labels import listing
from bayesdoc.learning._summary import Summary, merge_summaries
from bayesdoc.learning.base import Learner

_Model = TypeVar("_Model", bound=Learner)
FAN_IN = 8


def fit_dask(estimator: _Model, X: Any, y: Any, sample_weight: Any = None) -> _Model:
    """Fit on a Dask array or frame in one pass, on whichever scheduler Dask is using.

    The result is what `fit` would give on all the rows. If it fails, the model stays as it was.

    Args:
        estimator: Any model that has `partial_fit`. What it learned before is forgotten.
        X: A Dask array, frame or Series.
        y: The labels, as a Dask array or Series, or the name of a column of `X`, which is then
            not a feature.
        sample_weight: The weights, in any form that `y` takes.

    Returns:
        The estimator, fitted.

    Examples:
        >>> import dask.array as da
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.iris()
        >>> bd.fit_dask(bd.QDA(), da.from_array(X, 40), da.from_array(y, 40)).score(X, y)
        0.98
    """
    if not isinstance(estimator, Learner):
        raise ValueError(f"estimator must be a model such as bd.LDA(); got {estimator!r}.")
    estimator._require_mergeable()
    if not hasattr(X, "to_delayed"):
        raise ValueError(f"X must be a Dask array or frame; for a {type(X).__name__}, call fit.")
    delayed = importlib.import_module("dask").delayed
    if hasattr(X, "rechunk") and X.ndim == 2 and X.numblocks[1] > 1:
        X = X.rechunk({1: -1})
    given = {"y": y, "sample_weight": sample_weight}
    # Optimising each collection alone would fuse a shared source into both, and read it twice.
    alone = not any(hasattr(column, "to_delayed") for column in given.values())
    blocks = _blocks(X, alone)
    columns = [_beside(X, len(blocks), column, name) for name, column in given.items()]
    blank = delayed(copy.copy(estimator)._become({}), traverse=False)
    parts = [delayed(_summarise)(blank, *part) for part in zip(blocks, *columns, strict=True)]
    while len(parts) > 1:
        parts = [delayed(_merge)(*parts[i : i + FAN_IN]) for i in range(0, len(parts), FAN_IN)]
    return estimator._conclude(parts[0].compute())


class _Column(NamedTuple):
    name: Any


def _blocks(collection: Any, optimise: bool) -> list[Any]:
    blocks = collection.to_delayed(optimize_graph=optimise)
    return list(blocks.ravel() if hasattr(blocks, "ravel") else blocks)


def _beside(X: Any, count: int, column: Any, name: str) -> list[Any]:
    """Cut labels or weights as X is cut."""
    if column is None and name == "sample_weight":
        return [None] * count
    if not hasattr(column, "to_delayed"):
        if not isinstance(column, str | int) or column not in getattr(X, "columns", ()):
            among = f", one of {listing(X.columns)}" if hasattr(X, "columns") else ""
            raise ValueError(f"{name} must be a Dask array or Series, or a column's name{among}.")
        return [_Column(column)] * count
    if hasattr(column, "rechunk") and hasattr(X, "rechunk") and column.shape[0] == X.shape[0]:
        column = column.rechunk({0: X.chunks[0]})
    if len(blocks := _blocks(column, False)) != count:
        raise ValueError(f"X has {count} partitions and {name} has {len(blocks)}: cut both alike.")
    return blocks


def _summarise(model: Learner, X: Any, *given: Any) -> Summary | None:
    names = [column.name for column in given if isinstance(column, _Column)]
    y, weights = (X[column.name] if isinstance(column, _Column) else column for column in given)
    return model._summarise_chunk(X.drop(columns=names) if names else X, y, weights)


def _merge(*parts: Summary | None) -> Summary | None:
    return reduce(merge_summaries, parts)
