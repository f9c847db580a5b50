"""What a model remembers of its training rows, in a form that two models can pool."""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from bayesdoc._core.errors import TooFewRowsError
from bayesdoc._core.inputs.arrays import ONE_ROW
from bayesdoc._core.inputs.labels import in_sorted_order, label_array, places, positions, to_list
from bayesdoc._core.limits import LARGEST_WEIGHT
from bayesdoc._core.types import Array, Floats, Indices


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


class Summary(NamedTuple):
    """The rows seen so far.

    Attributes:
        statistics: What the estimator's `_gather` returned.
        classes: The sorted labels, each of which has rows.
        counts: Each class's total weight.
        rows: How many rows there are, whatever they weigh.
        names: The columns' names, or None.
        width: The number of columns, or None for input that has none, such as texts.
        settings: The estimator's arguments on which the statistics depend.
    """

    statistics: Any
    classes: Array
    counts: Floats
    rows: int
    names: Array | None
    width: int | None
    settings: dict[str, Any]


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
    theirs: Statistics = second.statistics
    if first.names is not None and second.names is not None:
        columns = positions(second.names, first.names, "The header of the other rows")
        if (columns != np.arange(len(columns))).any():
            theirs = theirs.reorder(columns)
    if first.width != second.width:
        raise ValueError(
            f"Some rows have {first.width} features and others have {second.width}: "
            "give every part the same columns."
        )
    classes = union(first.classes, second.classes)
    counts, parts = np.zeros(len(classes)), []
    for summary, statistics in ((first, first.statistics), (second, theirs)):
        where = places(summary.classes, classes)
        counts[where] += summary.counts
        parts.append(statistics.expand(where, len(classes)))
    names = second.names if first.names is None else first.names
    merged, rows = parts[0].merge(parts[1]), first.rows + second.rows
    return Summary(merged, classes, counts, rows, names, first.width, first.settings)


def in_rows(summary: Summary) -> Summary:
    """Read weights as shares of the rows, if as counts they would give no class over one row."""
    if summary.counts.max() > ONE_ROW:
        return summary
    if (total := float(summary.counts.sum())) < 1 / LARGEST_WEIGHT:
        raise TooFewRowsError(f"sample_weight sums to only {total:g}: scale it up.")
    factor = summary.rows / total
    scaled = summary.statistics.scaled(factor)
    return summary._replace(statistics=scaled, counts=summary.counts * factor)


def union(first: Array, second: Array) -> Array:
    """Sort the labels of both, keeping a dtype that they share."""
    labels = in_sorted_order(dict.fromkeys(to_list(first) + to_list(second)))
    if first.dtype == second.dtype and first.dtype.kind != "O":
        return np.array(labels, first.dtype)
    return label_array(labels)
