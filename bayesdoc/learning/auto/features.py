"""Read any table as codes, and turn the codes into numbers that distances and Gaussians can use."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from bayesdoc._core.inputs.labels import label_array
from bayesdoc._core.inputs.vocabulary import Vocabulary
from bayesdoc._core.special import normal_tail
from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.learning.auto.neighbours import mean_and_deviation
from bayesdoc.learning.naive.columns import Column

MOST_DUMMIES = 32  # for one column, whose commonest names get them
MOST_KNOTS = 128
FEWEST_IDS = 40
TYPICAL_ROWS = 8


def vocabulary_of(columns: list[Column]) -> Vocabulary:
    """List each column's names. Where there are many, one that a single row has is left out."""
    outcomes: list[Array | None] = []
    for column in columns:
        if column.holds in ("numbers", "few numbers") and not column.is_empty:
            outcomes.append(None)
        elif column.kind == "words":
            outcomes.append(label_array([]))
        else:
            totals = column.counts.sum(axis=0)
            kept = (totals > 1) | (len(totals) <= MOST_DUMMIES)
            outcomes.append(label_array([column.outcomes[i] for i in np.flatnonzero(kept)]))
    texts = tuple(j for j, column in enumerate(columns) if column.kind == "words")
    return Vocabulary(tuple(outcomes), np.nan, texts)


def counts_rows(x: Floats, distinct_rows: int, all_rows: int) -> bool:
    """Tell whether numbers are ids: whole, never repeated, and filling half of their range."""
    if distinct_rows < FEWEST_IDS or not np.ptp(x) < 2 * all_rows or (x % 1).any():
        return False
    return len(np.unique(x)) == distinct_rows


@dataclass(frozen=True, eq=False)
class Features:
    """A map from coded columns to centred numbers of about unit variance.

    Attributes:
        numbers: The columns that are mapped by straight lines from `knots` to `values`. These
            hold numbers, or one of two names. Beyond the knots, the map is level.
        holed: Whether each had missing values in training. If so, they become 0 and set a flag.
            Any other missing value stays NaN, for the members to integrate out.
        dummies: A column and one of its codes, for each dummy, of shape (2, m).
        means: The means of the flags and then of the dummies.
    """

    numbers: Indices
    knots: tuple[Floats, ...]
    values: tuple[Floats, ...]
    holed: Indices
    dummies: Indices
    means: Floats

    def of(self, X: Floats) -> Floats:
        """Map rows of codes."""
        Z = np.empty((len(self.numbers), len(X)))
        for i, j in enumerate(self.numbers.tolist()):
            Z[i] = np.interp(X[:, j], self.knots[i], self.values[i])
        flags = np.isnan(X.T[self.numbers[self.holed]])
        Z[self.holed] = np.where(flags, 0.0, Z[self.holed])
        marks = np.hstack([flags.T, X[:, self.dummies[0]] == self.dummies[1]])
        return np.hstack([Z.T, np.sqrt(2) * (marks - self.means)])

    def typical(self, named: list[bool]) -> Floats:
        """Return rows with each number at its centre, and each name about as often as in training.

        A column that never varied is NaN.
        """
        rows = np.full((TYPICAL_ROWS if any(named) else 1, len(named)), np.nan)
        turns = np.indices(rows.shape)[0]
        levels = (np.random.default_rng(0).permuted(turns, axis=0) + 0.5) / len(rows)
        for j, knots, z in zip(self.numbers.tolist(), self.knots, self.values, strict=True):
            if named[j]:  # the two scores have the mean 0, which gives the first name's share
                rows[:, j] = np.where(levels[:, j] < z[-1] / (z[-1] - z[0]), knots[0], knots[-1])
            else:
                rows[:, j] = np.interp(0, z, knots)
        columns, codes = self.dummies
        for j in np.unique(columns).tolist():
            ends = self.means[len(self.holed) :][columns == j].cumsum()
            rows[:, j] = np.append(codes[columns == j], np.nan)[ends.searchsorted(levels[:, j])]
        return rows


def fit_features(X: Floats, weights: Floats, named: list[bool]) -> Features:
    """Standardise numbers, or take normal scores if their tails are long. Give names dummies."""
    numbers: list[int] = []
    knots, values, holed, dummies = [], [], [], []
    for j, x in enumerate(X.T):
        known = ~np.isnan(x)
        levels, which = np.unique(x[known], return_inverse=True)
        totals = np.bincount(which, weights[known])
        if named[j] and (len(levels) > 2 or not known.all()):
            common = np.argsort(-totals, kind="stable")[:MOST_DUMMIES]
            dummies += [(j, int(code)) for code in levels[common]]
        elif len(levels) > 1 or (len(levels) and not known.all()):
            holed += [len(numbers)] * (not known.all())
            numbers.append(j)
            kept, scores = _scores(levels, totals / totals.sum())
            knots.append(levels[kept])
            values.append(scores[kept])
    pairs = np.array(dummies, np.intp).reshape(-1, 2).T
    columns, flagged = np.array(numbers, np.intp), np.array(holed, np.intp)
    marks = np.hstack([np.isnan(X[:, columns[flagged]]), X[:, pairs[0]] == pairs[1]])
    means = weights @ marks / weights.sum()
    return Features(columns, tuple(knots), tuple(values), flagged, pairs, means)


def _scores(levels: Floats, shares: Floats) -> tuple[Indices, Floats]:
    """Score a column's distinct values, and pick those that serve as knots."""
    z, kept = _standardised(levels, shares), np.array([0, len(levels) - 1])
    if len(levels) > 2 and (abs(shares @ z**3) > 1 or shares @ z**4 > 10):
        z = _standardised(np.interp(shares.cumsum() - shares / 2, *_normal_table()), shares)
        steps = z.searchsorted(np.linspace(z[0], z[-1], MOST_KNOTS)[:-1])
        kept = np.unique(np.append(steps, kept)) if len(z) > MOST_KNOTS else np.arange(len(z))
    return kept, z


def _standardised(x: Floats, shares: Floats) -> Floats:
    mean, deviation = mean_and_deviation(x[:, None], shares)
    return (x - mean) / (deviation[0] or 1.0)


@cache
def _normal_table() -> tuple[Floats, Floats]:
    z = np.linspace(-5, 5, 501)
    return normal_tail(-z), z
