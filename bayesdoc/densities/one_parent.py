r"""Long salmon are heavy salmon. Naive Bayes ignores this, and so counts one fact twice. A table of
every combination of features would be right, but no catch is large enough to fill it.

A **Bayesian network** (<span lang="zh">贝叶斯网</span>) lies between the two. Each feature
depends on the class and on a few other features, its **parents**. The simplest has one
feature as the only parent of all the rest, and needs only tables of pairs. There is one
such network for each feature, and we average them.
[Webb, Boughton and Wang (2005)][webb-2005] call this method **averaged one-dependence
estimators** (AODE).
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.immutable import Immutable
from bayesdoc._core.inputs.arrays import as_count, as_finite, as_generator, log, read_only
from bayesdoc._core.inputs.labels import distinct_labels
from bayesdoc._core.inputs.vocabulary import Vocabulary
from bayesdoc._core.types import Array, Data, Floats, Indices, Labels, Seed
from bayesdoc.densities.base import Density

# The log density of a network, given its parent's slot, the rows, and whether they hold that slot.
Network = Callable[[Indices, slice | Indices, bool], Floats]


class Grid(Immutable):
    """Numbers the cells of all the features in one run of slots. Each ends with one for "missing".

    The parents' slots come first, so that they also number the rows of a table of pairs. Codes and
    slots have a row for each feature, and the slots follow `order`.
    """

    cuts: tuple[Floats | None, ...]
    names: tuple[Array | None, ...]
    parents: tuple[int, ...]
    sizes: Indices  # the cells of each feature
    order: Indices  # the features, parents first
    starts: Indices  # the first slot of each, in that order, and then the number of slots

    def __init__(
        self, cuts: Sequence[Floats | None], names: Sequence[Array | None], parents: Sequence[int]
    ) -> None:
        bins = [1 if own is None else len(own) + 1 for own in cuts]
        sizes = np.maximum(bins, [1 if own is None else len(own) for own in names])
        order = np.array(list(dict.fromkeys([*parents, *range(len(sizes))])))
        self._set(cuts=tuple(cuts), names=tuple(names), parents=tuple(parents), sizes=sizes)
        self._set(order=order, starts=np.append(0, (sizes[order] + 1).cumsum()))

    @cached_property
    def owners(self) -> Indices:
        """The place in `order` of each slot's feature."""
        return np.arange(len(self.order)).repeat(np.diff(self.starts))

    @cached_property
    def missing(self) -> Indices:
        """Each feature's last slot."""
        return self.starts[1:] - 1

    @cached_property
    def cells(self) -> Indices:
        """The slots of all the cells, feature by feature as in X."""
        ends = self.sizes.cumsum()
        offsets = self.starts[self.order.argsort()] - (ends - self.sizes)
        cells: Indices = np.arange(ends[-1]) + offsets.repeat(self.sizes)
        return cells

    @cached_property
    def parent_cells(self) -> Indices:
        """The slots of the parents' cells."""
        n = len(self.parents)
        return np.delete(np.arange(self.starts[n]), self.missing[:n])

    def slots(self, X: Array) -> Indices:
        """Place rows of numbers and codes of names. The result has shape (d, n)."""
        pairs = enumerate(zip(self.cuts, self.sizes.tolist(), strict=True))
        return self.placed(np.array([cell_codes(X[:, j], *each) for j, each in pairs]))

    def placed(self, codes: Array) -> Indices:
        """Turn each feature's own codes into slots."""
        slots: Indices = codes[self.order] + self.starts[:-1, None]
        return slots

    def log_table(self, naive: Floats, conditionals: Floats) -> Floats:
        """Lay out ln P(child | parent) by slots, with ln P(parent) where the child is the parent.

        With no parents, the one row holds the naive factors. A missing child scores ln 1.
        """
        if not self.parents:
            table = log(naive[None])
            table[:, self.missing] = 0
            return table
        table = log(conditionals)
        table[:, self.missing] = 0
        for i in range(len(self.parents)):
            own = slice(self.starts[i], self.starts[i + 1])
            table[own, own] = log(naive[own, None])
        return table

    def scores(self, table: Floats, slots: Indices) -> Floats:
        """Return the log densities, of shape (K, n), from a `log_table` with K on its last axis."""
        flat, width = table.reshape(-1, table.shape[2]), table.shape[1]
        return average_network(
            lambda parent, rows, _: sum_of_entries(flat, parent * width, slots[:, rows]),
            slots,
            self,
        ).T


class OneParent(Density):
    r"""The average of Bayesian networks, in each of which one feature is the parent of the rest.

    Each feature falls in one of a few **cells**: a bin if it is a number, and otherwise a name. The
    result is the probability of a row's cells, so classes compare only if they have the same cuts.
    A name that is not listed counts as missing. `sample` gives one fixed number for each bin.

    Computed by:
        `average_network`.

    Args:
        cuts: For each feature, the rising numbers that part its bins, or None if it has names. A
            number on a cut belongs to the lower bin.
        names: For each feature, its names, or None if it is a number. An empty list is one cell.
        p: $P(x_j)$ for every cell, feature after feature.
        parents: The positions of the features that serve as parents. With none, the features are
            independent.
        conditionals: $P(x_j \mid x_i)$, with a row for each cell of each parent, laid out as `p`.

    Examples:
        Seven in ten short fish are green, and nine in ten long ones are silver.

        >>> import bayesdoc as bd
        >>> cuts, names = [[5], None], [None, ["green", "silver"]]
        >>> given_length = [[1, 0, 0.7, 0.3], [0, 1, 0.1, 0.9]]
        >>> salmon = bd.OneParent(cuts, names, [0.5, 0.5, 0.4, 0.6], [0], given_length)
        >>> salmon.pdf([[4.2, "green"], [6.1, "green"], [None, "green"]]).round(2)
        array([0.35, 0.05, 0.4 ])
    """

    discrete = True
    cuts: tuple[Floats | None, ...]
    names: tuple[Array | None, ...]
    p: Floats
    parents: tuple[int, ...]
    conditionals: Floats

    def __init__(
        self,
        cuts: Iterable[Data | None],
        names: Iterable[Labels | None],
        p: Data,
        parents: Iterable[int] = (),
        conditionals: Data = (),
    ) -> None:
        grid = _read_grid(cuts, names, parents)
        naive = _read_shares(p, "p", grid, ())
        tables = _read_shares(conditionals, "conditionals", grid, (len(grid.parent_cells),))
        own = grid.owners[grid.parent_cells, None] == grid.owners[grid.cells]
        if (own & (grid.parent_cells[:, None] != grid.cells) & (tables > 0)).any():
            raise ValueError("conditionals must give each parent's own cell the probability 1.")
        self._set(**self._fields(grid), p=naive, conditionals=tables)

    def __repr__(self) -> str:
        return f"<OneParent in {self.n_features} features, with {len(self.parents)} parents>"

    # For the library's other parts.

    grid: Grid

    def feature_kinds(self, d: int) -> list[str]:
        """Binned features compare only if they have the same cuts."""
        return ["categorical" if own is None else f"cut at {own.tolist()}" for own in self.cuts]

    @classmethod
    def for_classes(cls, grid: Grid, naive: Floats, conditionals: Floats) -> list[Self]:
        """Make each class's density, with no checks, from tables by slot with the class last."""
        fields, densities = cls._fields(grid), []
        tables = conditionals[grid.parent_cells].take(grid.cells, axis=1)
        for k, p in enumerate(naive[grid.cells].T):
            densities.append(density := cls.__new__(cls))
            density.__setstate__(fields | {"p": p, "conditionals": tables[..., k]})
        return densities

    @staticmethod
    def _fields(grid: Grid) -> dict[str, object]:
        named = any(names is not None for names in grid.names)
        return {
            "grid": grid,
            "cuts": grid.cuts,
            "names": grid.names,
            "parents": grid.parents,
            "n_features": len(grid.sizes),
            "vocabulary": Vocabulary(grid.names, np.nan) if named else None,
        }

    @cached_property
    def _table(self) -> Floats:
        grid = self.grid
        naive = np.ones((grid.starts[-1], 1))
        tables = np.ones((grid.starts[len(self.parents)], len(naive), 1))
        naive[grid.cells, 0] = self.p
        tables[grid.parent_cells[:, None], grid.cells, 0] = self.conditionals
        return grid.log_table(naive, tables)

    def _log_density(self, X: Array) -> Floats:
        scores = np.empty(len(X))
        for rows in row_blocks(len(X), self.n_features, least=256):
            scores[rows] = self.grid.scores(self._table, self.grid.slots(X[rows]))[0]
        return np.where(np.isinf(X).any(axis=1), -np.inf, scores)

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        ends, sizes = self.grid.sizes.cumsum(), self.grid.sizes
        tables, which = self.p[None], np.zeros(n, np.intp)
        if self.parents:  # draw a parent and its cell at once
            shares = np.concatenate([self.p[ends[i] - sizes[i] : ends[i]] for i in self.parents])
            tables, which = self.conditionals, rng.choice(len(shares), n, p=shares / shares.sum())
        rows = np.empty((n, self.n_features))
        for j, levels in enumerate(self.levels()):
            below, drawn = tables[:, ends[j] - sizes[j] : ends[j] - 1].cumsum(axis=1), rng.random(n)
            for block in row_blocks(n, len(levels)):
                rows[block, j] = levels[(below[which[block]] <= drawn[block, None]).sum(axis=1)]
        return rows

    def sample(self, n: int, rng: Seed = None) -> Array:
        """Draw `n` rows. A feature that lists no names is None in them all."""
        names = tuple(np.array([None]) if a is not None and not len(a) else a for a in self.names)
        return Vocabulary(names).decode(self._sample(as_count(n, "n"), as_generator(rng)))

    def levels(self) -> list[Floats]:
        pairs = zip(self.cuts, self.grid.sizes.tolist(), strict=True)
        return [np.arange(float(m)) if cuts is None else _inside(cuts) for cuts, m in pairs]

    def recoded(self, vocabulary: Vocabulary) -> Self:
        if self.vocabulary is not None and vocabulary.tables != self.vocabulary.tables:
            raise ValueError(
                "densities cannot be compared: a OneParent must list the same names, in the same "
                "order, in every class."
            )
        return self._with(vocabulary=vocabulary)


def average_network(network: Network, slots: Indices, grid: Grid) -> Floats:
    r"""The density $p(x)$ is an average over the set $S$ of parents.

    $$
    % definition: Average of one-parent networks
    p(x) = \frac{1}{|S|} \sum_{i \in S} P(x_i) \prod_{j \ne i} P(x_j \mid x_i)
    $$

    If only the features in $O$ are known, network $i$ gives

    $$
    % result: One-parent network with missing values
    \begin{aligned}
    p_i(x_O) = {} &\sum_{v} P(x_i = v) \\
    &\times \prod_{j \in O,\ j \ne i} P(x_j \mid x_i = v)
    \end{aligned}
    $$

    where $v$ is the parent's own cell if that is known, and otherwise runs over all its cells.

    Derivation:
        1. A missing child stands in one factor only. That sums to 1 over its cells, and drops out.
        2. A missing parent stands in every factor, so the sum over its cells must be done.
        3. The sum of an average is the average of the sums.

    Args:
        network: Gives the logarithm of the term for a cell $v$, in each of K classes.
        slots: The cell of each feature in each row, with the parents first.
        grid: The numbering of the cells.
    """
    if not (count := len(grid.parents)):  # naive Bayes
        return network(np.zeros((1, 1), np.intp), slice(None), False)[0, :]
    terms = network(slots[:count], slice(None), True)  # 1.
    unknown = slots[:count] == grid.missing[:count, None]
    for i in np.flatnonzero(unknown.any(axis=1)):
        rows, cells = np.flatnonzero(unknown[i]), np.arange(grid.starts[i], grid.missing[i])
        terms[i, rows] = _log_sum(network(cells[:, None], rows, False))  # 2.
    return _log_sum(terms) - math.log(count)  # 3.


def sum_of_entries(table: Floats, offsets: Indices, slots: Indices) -> Floats:
    """Add up one entry of the table for each feature, for each offset and row."""
    total: Floats = table.take(offsets + slots[0], axis=0)
    for slot in slots[1:]:
        total += table.take(offsets + slot, axis=0)
    return total


def cell_codes(x: Array, cuts: Floats | None, size: int) -> Indices:
    """Number the bins of numbers, or keep the codes of names. A missing value gets `size`."""
    return np.where(x == x, x if cuts is None else cuts.searchsorted(x), size).astype(np.intp)


def _log_sum(terms: Floats) -> Floats:
    top = np.maximum(terms.max(axis=0), -1e300)
    total: Floats = top + log(np.exp(terms - top).sum(axis=0))
    return total


def _inside(cuts: Floats) -> Floats:
    """Pick a number in each bin. An end bin is taken to be as wide as the others are on average."""
    if not len(cuts):
        return np.zeros(1)
    half = (cuts[-1] / 2 - cuts[0] / 2) / (len(cuts) - 1) if len(cuts) > 1 else 0.5
    middles = np.r_[cuts[0] - half, cuts[:-1] / 2 + cuts[1:] / 2, cuts[-1] + half]
    inside: Floats = np.maximum(middles, np.nextafter(np.append(-np.inf, cuts), np.inf))
    return inside


def _read_grid(
    cuts: Iterable[Data | None], names: Iterable[Labels | None], parents: Iterable[int]
) -> Grid:
    if not all(isinstance(each, Iterable) for each in (cuts, names, parents)):
        raise ValueError("cuts, names and parents must each be a list.")
    edges = [None if own is None else read_only(as_finite(own, "cuts")) for own in cuts]
    lists = [None if own is None else read_only(distinct_labels(own, "names")) for own in names]
    if not edges or [a is None for a in edges] != [b is not None for b in lists]:
        raise ValueError("cuts and names need an entry for each feature, with None in just one.")
    if any(own is not None and (own.ndim != 1 or (own[1:] <= own[:-1]).any()) for own in edges):
        raise ValueError("cuts must hold a list of rising numbers for each numeric feature.")
    chosen = [as_count(i, "Each of parents") for i in parents]
    if len(set(chosen)) < len(chosen) or max(chosen, default=0) >= len(edges):
        raise ValueError(f"parents must be distinct positions from 0 to {len(edges) - 1}.")
    return Grid(edges, lists, chosen)


def _read_shares(given: Data, name: str, grid: Grid, rows: tuple[int, ...]) -> Floats:
    shares, shape = as_finite(given, name), (*rows, len(grid.cells))
    if shares.shape != shape and (shares.size or rows != (0,)):
        raise ValueError(f"{name} must have shape {shape}, to match the cells; got {shares.shape}.")
    shares = shares.reshape(shape)
    sums = np.add.reduceat(shares, grid.sizes.cumsum() - grid.sizes, axis=-1)
    if (shares < 0).any() or (abs(sums - 1) > 1e-9).any():
        raise ValueError(f"{name} must hold probabilities that sum to 1 over each feature's cells.")
    return shares
