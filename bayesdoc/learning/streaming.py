"""A billion fish do not fit in one machine, but their counts, means and scatters fit in a few
hundred bytes. Each chunk of rows is reduced to such sums, and the sums are merged.
"""

import copy
import importlib
from collections.abc import Callable, Mapping
from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeAlias, TypeVar, cast

import numpy as np

from bayesdoc._core.errors import NotMergeableError, TooFewRowsError
from bayesdoc._core.inputs.arrays import is_series
from bayesdoc._core.inputs.labels import (
    distinct_labels,
    in_sorted_order,
    label_array,
    label_at,
    listing,
    places,
    positions,
    to_list,
)
from bayesdoc._core.inputs.per_class import read_per_class
from bayesdoc._core.types import Array, Data, Indices, Labels, Weights
from bayesdoc.decision.loss import require_loss
from bayesdoc.learning.examples import Summary, has_few_rows
from bayesdoc.learning.memory import Memory
from bayesdoc.learning.sample import Sample, as_cells_of, merge_samples

if TYPE_CHECKING:
    from bayesdoc.learning.base import Learner

_Model = TypeVar("_Model", bound="Learner")
_Method = TypeVar("_Method", bound=Callable[..., Any])
DaskCollection: TypeAlias = Any
FAN_IN = 8


class Statistics(Protocol):
    """Sufficient statistics for each class. No method changes them in place."""

    def expand(self, where: Indices, n_classes: int) -> Self:
        """Move class k to place `where[k]` among `n_classes`. The other classes have no rows."""

    def reorder(self, columns: Indices) -> Self:
        """Return the statistics of `X[:, columns]`, where `columns` is a permutation."""

    def merge(self, other: Self) -> Self:
        """Return the statistics of both sets of rows, whose classes and columns line up."""

    def scaled(self, factor: float) -> Self:
        """Return the statistics of the same rows, with every weight multiplied by `factor`."""


def merge_summaries(first: Summary | None, second: Summary | None) -> Summary | None:
    """Pool two summaries, matching classes and columns by name. None stands for no rows."""
    if first is None or second is None:
        return first or second
    for name, value in first.settings.items():
        if not np.array_equal(value, second.settings[name]):
            raise ValueError(
                f"Some rows were learned with {name}={value!r} and others with "
                f"{name}={second.settings[name]!r}: use one value for all."
            )
    if first.names is not None and second.names is not None:
        second = _reordered(
            second, positions(second.names, first.names, "The header of the other rows")
        )
    if first.width != second.width:
        raise ValueError(
            f"Some rows have {first.width} features and others have {second.width}: "
            "give every part the same columns."
        )
    classes = union(first.classes, second.classes)
    a, b = _expanded(first, classes), _expanded(second, classes)
    statistics, sizes = a.statistics.merge(b.statistics), a.sizes + b.sizes
    few = has_few_rows(statistics)
    return a._replace(
        statistics=statistics,
        counts=a.counts + b.counts,
        sizes=sizes,
        names=b.names if a.names is None else a.names,
        sample=merge_samples(_present(a.sample, b.sample), sizes, few),
        scored=merge_samples(_present(a.scored, b.scored), sizes, False),
    )


def _present(*samples: Sample | None) -> list[Sample]:
    return [sample for sample in samples if sample is not None]


def _reordered(summary: Summary, columns: Indices) -> Summary:
    """Return the summary of `X[:, columns]`."""
    if (columns == np.arange(len(columns))).all():
        return summary
    if (sample := summary.sample) is not None:
        sample = sample._replace(X=as_cells_of(sample.X)[:, columns])
    statistics: Statistics = summary.statistics
    return summary._replace(statistics=statistics.reorder(columns), sample=sample)


def _expanded(summary: Summary, classes: Array) -> Summary:
    """Place a summary's classes among others, which have no rows in it."""
    where, sample, scored = places(summary.classes, classes), summary.sample, summary.scored
    if sample is not None:
        sample = sample._replace(codes=where[sample.codes])
    if scored is not None:
        scores = summary.by_class(scored.X.T, classes, -np.inf).T
        scored = scored._replace(X=scores, codes=where[scored.codes])
    return summary._replace(
        statistics=summary.statistics.expand(where, len(classes)),
        classes=classes,
        counts=summary.by_class(summary.counts, classes, 0.0),
        sizes=summary.by_class(summary.sizes, classes, 0.0),
        sample=sample,
        scored=scored,
    )


def union(first: Array, second: Array) -> Array:
    """Sort the labels of both, keeping a dtype that they share."""
    labels = in_sorted_order(dict.fromkeys(to_list(first) + to_list(second)))
    if first.dtype == second.dtype and first.dtype.kind != "O":
        return np.array(labels, first.dtype)
    return label_array(labels)


def if_mergeable(method: _Method) -> _Method:
    """Refuse at look-up, so that tools which ask `hasattr` do not go on to call the method."""

    class Guard:
        def __get__(self, model: "Learner | None", owner: type) -> Any:
            if model is not None:
                _require_mergeable(model)
            return method.__get__(model, owner)

    return cast(_Method, Guard())


def add_rows(
    model: _Model, X: Data, y: Labels, sample_weight: Weights, classes: Labels | None
) -> _Model:
    """Merge a chunk's sums into the model's."""
    earlier, declared = _remembered(model), _declared(model, classes)
    chunk = _summarise_chunk(model, X, y, sample_weight, earlier)
    return _adopt(model, merge_summaries(earlier, chunk), declared)


def merge_models(model: _Model, other: _Model) -> _Model:
    """Make a model from the sums of both."""
    if type(other) is not type(model):
        raise ValueError(
            f"other must be a {type(model).__name__} too; got a {type(other).__name__}."
        )
    summary = merge_summaries(_remembered(model), _remembered(other))
    return _adopt(copy.copy(model), summary, _declared(model, vars(other).get("declared_")))


def _require_mergeable(model: "Learner") -> None:
    if reason := model.why_not_mergeable():
        raise NotMergeableError(
            f"{type(model).__name__} cannot partial_fit or merge exactly: {reason}."
        )


def _remembered(model: "Learner") -> Summary | None:
    if "memory_" not in vars(model):
        return None
    if model.memory_.summary.statistics is None:
        raise NotMergeableError(
            f"This {type(model).__name__} was fitted by EM on missing cells or by "
            "cross-validation, which more rows cannot update exactly. Call fit on all the rows."
        )
    return model.memory_.summary


def _summarise_chunk(
    model: "Learner", X: Data, y: Labels, sample_weight: Weights, earlier: Summary | None = None
) -> Summary | None:
    examples = model.examples(X, y, sample_weight, earlier)
    return model.summarise(examples._replace(chunk=True)) if len(examples.codes) else None


def _declared(model: "Learner", classes: Labels | None) -> Array | None:
    """Check a list of all the classes against any that the model was given before."""
    before: Array | None = vars(model).get("declared_")
    given = before if classes is None else distinct_labels(classes, "classes")
    if before is not None and given is not None and set(to_list(given)) != set(to_list(before)):
        raise ValueError(
            f"classes is {listing(given)}, but was {listing(before)} before: keep to one list."
        )
    return given


def _adopt(model: _Model, summary: Summary | None, declared: Array | None) -> _Model:
    """Take on the rows of a summary, and the classifier that they give if they give one yet."""
    if summary is not None:
        try:
            model.learn(summary, _classes_so_far(model, summary.classes, declared))
        except TooFewRowsError as error:
            model.forget()
            model.memory_, model.waiting_ = Memory(summary), str(error)
    model.declared_ = declared
    return model


def _classes_so_far(model: "Learner", seen: Array, declared: Array | None) -> Array:
    """List the classes that have rows, with any that `classes`, the loss or the priors name."""
    expected, source, priors, loss = declared, "classes", model.priors, model.loss
    listed = priors is not None and not isinstance(priors, str)
    sizes = [read_per_class(priors, "priors")[0].size] if listed else []
    if loss is not None:
        sizes.append(len(require_loss(loss).classes))
        if expected is None and loss.named:
            expected, source = loss.classes, "loss"
    if expected is None and (isinstance(priors, Mapping) or is_series(priors)):
        expected, source = read_per_class(priors, "priors")[1], "priors"
    classes = seen if expected is None else union(seen, expected)
    if expected is not None and len(classes) > len(expected):
        strangers = set(to_list(seen)) - set(to_list(expected))
        raise ValueError(
            f"y holds {listing(strangers)}, but {source} lists only {listing(expected)}: "
            "list every class there."
        )
    if len(seen) < 2:
        raise TooFewRowsError(
            f"it has rows of only one class, {label_at(seen, 0)!r}, and needs two or more."
        )
    if expected is None and max(sizes, default=0) > len(seen):
        raise TooFewRowsError(
            f"its priors or loss are for {max(sizes)} classes, and it has rows of only "
            f"{listing(seen)}. Give it rows of the rest, or pass classes= to partial_fit."
        )
    return classes


def fit_dask(
    estimator: _Model, X: DaskCollection, y: DaskCollection, sample_weight: DaskCollection = None
) -> _Model:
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
    if isinstance(estimator, type) or not hasattr(estimator, "summarise"):
        raise ValueError(f"estimator must be a model such as bd.LDA(); got {estimator!r}.")
    _require_mergeable(estimator)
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
    blank = delayed(copy.copy(estimator).forget(), traverse=False)
    parts = [delayed(_summarise)(blank, *part) for part in zip(blocks, *columns, strict=True)]
    while len(parts) > 1:
        parts = [delayed(_merge)(*parts[i : i + FAN_IN]) for i in range(0, len(parts), FAN_IN)]
    summary = parts[0].compute()
    if summary is None or len(summary.classes) < 2:
        seen = listing([] if summary is None else summary.classes)
        raise ValueError(f"y has the classes {seen}: fitting needs rows from two or more.")
    return estimator.learn(summary)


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


def _summarise(model: "Learner", X: Any, *given: Any) -> Summary | None:
    names = [column.name for column in given if isinstance(column, _Column)]
    y, weights = (X[column.name] if isinstance(column, _Column) else column for column in given)
    return _summarise_chunk(model, X.drop(columns=names) if names else X, y, weights)


def _merge(*parts: Summary | None) -> Summary | None:
    return reduce(merge_summaries, parts)
