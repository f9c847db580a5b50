"""The estimator cuts each numeric column into bins of about equal weight, lists the names in each
other column, and counts. Nothing is searched for, and nothing is iterated.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import as_count, as_numbers, as_positive, log
from bayesdoc._core.inputs.features import column_of_x
from bayesdoc._core.inputs.frames import columns_of
from bayesdoc._core.inputs.labels import label_array, places, to_list
from bayesdoc._core.inputs.vocabulary import encode_column, refuse_infinite_category, refuse_twins
from bayesdoc._core.limits import LARGEST_ALPHA, MOST_COLUMN_CELLS, MOST_PAIRS, MOST_PARENT_CELLS
from bayesdoc._core.progress import track
from bayesdoc._core.types import Array, Floats, Label, Labels, Mask, Priors
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.base import Density
from bayesdoc.densities.one_parent import Grid, OneParent, cell_codes
from bayesdoc.discriminants.classifier import BayesClassifier, ClassDensities
from bayesdoc.discriminants.scoring import Scorer
from bayesdoc.learning.base import Calibrate, DensityEstimate
from bayesdoc.learning.examples import Examples, Summary
from bayesdoc.learning.naive.categories import TableEstimator, coded
from bayesdoc.learning.naive.held_out import without_lone_rows
from bayesdoc.learning.naive.mixed import what_each_holds
from bayesdoc.learning.naive.pairs import PairCounts, count_pairs
from bayesdoc.learning.naive.tables import zero_counts
from bayesdoc.learning.sample import HeldOut

RAREST_NAME = 2  # rows: a name with less weight counts as missing


@dataclass(frozen=True, eq=False)
class OneParentEstimate(DensityEstimate):
    """The densities, with their counts and the logarithms of their tables."""

    parents_: list[Label]
    counts: PairCounts
    table: Floats

    @cached_property
    def naive(self) -> "OneParentEstimate":
        """What `parents=0` would have estimated, with no second pass over the rows."""
        return _from_counts(self.counts.without_parents(), None)


class OneParentBayes(TableEstimator):
    r"""Naive Bayes in which each feature may also depend on one other, averaged over which one.

    It takes a table of numbers and names, and gives each class a `OneParent` density. Missing
    values are integrated out. A name counts as missing if fewer than two training rows had it, or
    if it is not among the 1,024 commonest of its column. So an id has no effect, and nor has a
    sentence that does not repeat.

    If not every column can be a parent, those that tell most about the class are chosen. A parent
    has at most 64 cells, and the tables of pairs hold at most about two million numbers in all.

    Computed by:
        `shrunk_share`, for the naive tables and then the conditional ones.

    Args:
        bins: The most bins for a numeric column. None takes $n^{0.3}$ for $n$ rows, from 3 to 24.
            A column with more than 64 bins is never a parent.
        parents: The most columns that serve as parents. 0 gives naive Bayes on the same bins.
        smoothing: $s$, how many rows the naive table is worth in each conditional one.
        alpha: $\alpha$, which is added to each count of the naive tables.
        categorical: Columns to read as names whatever they hold, such as postcodes: their names
            for a frame, and otherwise their positions.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.
        prior_alpha: Added to the count of each class, if `priors` is None.
        calibrate: Whether to calibrate the posteriors. "auto" does so, with or without a loss.

    Attributes:
        parents_: The columns that serve as parents, by name or position.

    Examples:
        Salmon are silver at sea and red in rivers, and these trout are the other way about. Neither
        column tells anything alone.

        >>> import bayesdoc as bd
        >>> X = [["silver", "sea"], ["red", "river"], ["red", "sea"], ["silver", "river"]] * 50
        >>> y = ["salmon", "salmon", "trout", "trout"] * 50
        >>> bd.OneParentBayes().fit(X, y).score(X, y)
        1.0
        >>> bd.OneParentBayes(parents=0).fit(X, y).score(X, y)
        0.5
    """

    parents_: list[Label]
    always_calibrated = True

    def __init__(
        self,
        bins: int | None = None,
        parents: int = 32,
        smoothing: float = 3.0,
        alpha: float = 0.5,
        categorical: Labels | None = None,
        priors: Priors = None,
        loss: Loss | None = None,
        *,
        prior_alpha: float = 0.0,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.bins = bins
        self.parents = parents
        self.smoothing = smoothing
        self.alpha = alpha
        self.categorical = categorical
        self.priors = priors
        self.loss = loss
        self.prior_alpha = prior_alpha
        self.calibrate = calibrate

    # For the library's other parts.

    def estimate(self, summary: Summary) -> OneParentEstimate:
        """Find each column's cells, choose the parents, and count the pairs."""
        examples, K = summary.statistics, len(summary.classes)
        most, bins = as_count(self.parents, "parents"), self._bins(float(summary.counts.sum()))
        alpha, smoothing = _as_rows(self.alpha, "alpha"), _as_rows(self.smoothing, "smoothing")
        cuts, names, cells = _find_cells(examples, bins, self.categorical)
        codes, weights, grid = (
            examples.codes.astype(np.intp),
            examples.weights,
            Grid(cuts, names, ()),
        )
        singles = zero_counts(K, int(grid.starts[-1])).reshape(-1, K)
        tables = [
            np.bincount(x.astype(np.intp) * K + codes, weights, (m + 1) * K).reshape(-1, K)[:-1]
            for x, m in zip(cells, grid.sizes.tolist(), strict=True)
        ]
        grid = Grid(cuts, names, _choose_parents(tables, most, MOST_PAIRS // singles.size))
        singles[grid.cells] = np.concatenate(tables)
        pairs = count_pairs(grid, cells, codes, weights, K)
        return _from_counts(PairCounts(grid, singles, pairs, alpha, smoothing), summary.names)

    def build(
        self, estimate: Any, summary: Summary, classes: Array, priors: Floats
    ) -> BayesClassifier:
        own = places(classes, summary.classes) if len(classes) > len(summary.classes) else None
        densities = estimate.densities if own is None else [estimate.densities[k] for k in own]
        table = estimate.table if own is None else estimate.table.take(own, axis=2)
        by_class = _SharedCells(classes, densities, estimate.counts.grid, table)
        return BayesClassifier(by_class, priors, self.loss, features=summary.names)

    def held_out_scores(
        self, summary: Summary, estimate: OneParentEstimate, rows: HeldOut
    ) -> tuple[Floats, Mask]:
        """Take each row out of the counts. A refit might also move the cuts, so none is exact."""
        counts, codes = estimate.counts, rows.codes.astype(np.intp)
        slots = counts.grid.slots(coded(rows.X, estimate))
        scores = counts.held_out(estimate.table, slots, codes, rows.removed)
        return without_lone_rows(scores, True, summary, rows)

    def _bins(self, rows: float) -> int:
        if self.bins is None:
            return int(np.clip(round(rows**0.3), 3, 24))
        if (bins := as_count(self.bins, "bins", 2)) > MOST_COLUMN_CELLS:
            raise ValueError(f"bins must be at most {MOST_COLUMN_CELLS:,}; got {bins:,}.")
        return bins

    def _adjust_tags(self, tags: Any) -> None:
        tags.input_tags.string = True


def quantile_cuts(x: Floats, weights: Floats | None, bins: int) -> Floats:
    """Cut known numbers into bins of about equal weight, midway between neighbouring values.

    Equal values stay together, so each cut goes between the two distinct values that are nearest to
    its quantile. If there are no more distinct values than bins, each gets its own.
    """
    if weights is None:
        x, below = np.sort(x), np.arange(1.0, len(x) + 1)
    else:
        x, below = x[order := x.argsort()], weights[order].cumsum()
    gaps = np.flatnonzero(x[1:] > x[:-1])
    if len(gaps) >= bins:
        shares = below[gaps] * (bins / below[-1])
        # Rounding must not decide between two gaps that are equally near.
        nearest = (shares[1:] + shares[:-1]).searchsorted(np.arange(2, 2 * bins, 2) - 1e-9)
        gaps = gaps[sorted(set(nearest.tolist()))]
    low, high = x[gaps], x[gaps + 1]
    return np.where((middle := low / 2 + high / 2) < high, middle, low)


def _find_cells(
    examples: Examples, bins: int, categorical: Labels | None
) -> tuple[list[Floats | None], list[Array | None], Array]:
    """Return each column's cuts or its names, and the cell of every value, of shape (d, n)."""
    columns, weights = columns_of(examples.X), examples.weights
    holds = what_each_holds(columns, examples.names, categorical, None)
    cuts: list[Floats | None] = [None] * len(columns)
    names: list[Array | None] = [None] * len(columns)
    cells = np.empty((len(columns), len(examples.codes)), np.uint16)
    for j in track(range(len(columns)), examples.progress):
        name = column_of_x(examples.names, j)
        if holds[j] != "numbers":
            names[j], cells[j] = _common_names(columns[j], weights, name)
            continue
        x = np.ascontiguousarray(as_numbers(columns[j], name), np.float64)
        known = slice(None) if (finite := np.isfinite(x)).all() else finite
        if known is finite and np.isinf(x).any():
            refuse_infinite_category(np.inf, name)
        cuts[j] = own = quantile_cuts(x[known], None if weights is None else weights[known], bins)
        cells[j] = cell_codes(x, own, len(own) + 1)
    return cuts, names, cells


def _common_names(column: Any, weights: Floats | None, name: str) -> tuple[Array, Array]:
    """List the names that are not rare, and code each row. Any other is coded as missing."""
    outcomes, x = encode_column(column, name)
    if outcomes.dtype.kind in "fO":
        for outcome in (listed := to_list(outcomes)):
            refuse_infinite_category(outcome, name)
        refuse_twins(listed, name)
    totals = np.bincount(x, weights, len(outcomes) + 1)[:-1]
    kept = np.sort((-totals).argsort(kind="stable")[:MOST_COLUMN_CELLS])
    kept = kept[totals[kept] > RAREST_NAME - 1e-9]
    codes = np.full(len(outcomes) + 1, max(len(kept), 1))
    codes[kept] = np.arange(len(kept))
    return label_array(outcomes[kept]), codes[x]


def _choose_parents(tables: list[Array], most: int, room: int) -> list[int]:
    """Take the columns whose cells tell most about the class, while their slots fit in the room."""
    able = [j for j, table in enumerate(tables) if 1 < len(table) <= MOST_PARENT_CELLS]
    if not most or (len(able) <= most and sum(len(tables[j]) + 1 for j in able) <= room):
        return able[:most]
    chosen: list[int] = []
    for j in sorted(able, key=lambda j: -_information(tables[j])):
        if len(chosen) < most and len(tables[j]) < room:
            chosen.append(j)
            room -= len(tables[j]) + 1
    return sorted(chosen)


def _information(table: Floats) -> float:
    """Return the rows times their mutual information, less what chance alone would give."""
    expected = table.sum(axis=1, keepdims=True) * (table.sum(axis=0) / table.sum())
    seen = table > 0
    chance = (len(table) - 1) * (len(table.T) - 1) / 2
    return round(float(table[seen] @ log(table[seen] / expected[seen])) - chance, 6)


def _as_rows(value: float, name: str) -> float:
    if not 1 / LARGEST_ALPHA <= (rows := as_positive(value, name)) <= LARGEST_ALPHA:
        raise ValueError(f"{name} must be from {1 / LARGEST_ALPHA:g} to {LARGEST_ALPHA:g}.")
    return rows


def _from_counts(counts: PairCounts, names: Array | None) -> OneParentEstimate:
    grid, tables = counts.grid, counts.tables()
    parents = list(grid.parents) if names is None else to_list(names[list(grid.parents)])
    densities = OneParent.for_classes(grid, *tables)
    return OneParentEstimate(densities, parents, counts, grid.log_table(*tables))


class _Pairs(Scorer):
    """Finds a row's cells once, and looks them up for all the classes together."""

    least_rows = 64

    def __init__(self, densities: Sequence[Density], grid: Grid, table: Floats) -> None:
        super().__init__(densities)
        self.grid, self.table = grid, table
        self.width += 2 * len(densities) * len(grid.parents)

    def __call__(self, X: Array, log_priors: Floats) -> Floats:
        scores = np.add(self.grid.scores(self.table, self.grid.slots(X)), log_priors, order="C")
        return np.where(np.isinf(X).any(axis=1), -np.inf, scores)


class _SharedCells(ClassDensities):
    """Densities from one fit, which are known to have the same cells and parents."""

    grid: Grid
    table: Floats

    def __init__(
        self, classes: Array, members: Sequence[Density], grid: Grid, table: Floats
    ) -> None:
        super().__init__(classes, members)
        self._set(grid=grid, table=table)

    @cached_property
    def scorer(self) -> Scorer:
        return _Pairs(self.members, self.grid, self.table)
