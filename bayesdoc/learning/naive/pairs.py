"""One table counts, in each class, the rows that have each pair of cells. It gives every
one-parent network, naive Bayes, and the score of each row as if it had not been counted.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.densities.one_parent import Grid, average_network, sum_of_entries


@dataclass(frozen=True, eq=False)
class PairCounts:
    """The weight in each slot, (slots, K), and in each pair of them, (parents' slots, slots, K)."""

    grid: Grid
    singles: Floats
    pairs: Floats
    alpha: float
    smoothing: float

    def without_parents(self) -> Self:
        """Return the counts of naive Bayes on the same cells."""
        grid = Grid(self.grid.cuts, self.grid.names, ())
        singles = np.zeros_like(self.singles)
        singles[grid.cells] = self.singles[self.grid.cells]
        return replace(self, grid=grid, singles=singles, pairs=self.pairs[:0])

    @cached_property
    def known(self) -> tuple[Floats, Floats]:
        """The sums of `singles` and of `pairs` over the cells of each slot's feature."""
        grid = self.grid
        singles, pairs = (
            np.add.reduceat(counts, grid.starts[:-1], axis=-2).take(grid.owners, axis=-2)
            for counts in (self.singles, self.pairs)
        )
        return singles, pairs

    @cached_property
    def sizes(self) -> Indices:
        """How many cells each slot's feature has."""
        return self.grid.sizes[self.grid.order][self.grid.owners]

    def tables(self, removed: float = 0.0) -> tuple[Floats, Floats]:
        """Return the naive and the conditional probabilities, with some weight out of each cell."""
        grid, (singles, pairs), m = self.grid, self.known, self.sizes[:, None]
        naive = shrunk_share(self.singles, singles, removed, 1 / m, self.alpha * m)
        conditionals = shrunk_share(self.pairs, pairs, removed, naive, self.smoothing)
        for i in range(len(grid.parents)):
            own = slice(grid.starts[i], grid.starts[i + 1])
            conditionals[own, own] = np.eye(own.stop - own.start)[..., None]
        return naive, conditionals

    def held_out(self, table: Floats, slots: Indices, codes: Array, removed: Floats) -> Floats:
        """Score training rows, of which `table` is the `log_table`. The result has shape (K, n)."""
        grid, K, count = self.grid, table.shape[2], len(self.grid.parents)
        scores = np.empty((K, len(codes)))
        for block in row_blocks(len(codes), K * max(count, 1), least=64):
            scores[:, block] = grid.scores(table, slots[:, block])
        # Rows that lose the same weight from every pair can share one table of logarithms.
        # That scores 1,200 rows of 20 columns 2.1 times as fast.
        usual = float(np.sort(removed)[len(removed) // 2]) if len(removed) else 1.0
        plain = (removed == usual) & (slots[:count] != grid.missing[:count, None]).all(axis=0)
        if len(rows := np.flatnonzero(plain)):
            flat = grid.log_table(*self.tables(usual)).reshape(-1, 1)
            entries, width = slots[:, rows] * K + codes[rows], table.shape[1] * K
            scores[codes[rows], rows] = average_network(
                lambda v, _, __: sum_of_entries(flat, v * width, entries), slots[:, rows], grid
            )[:, 0]
        if len(rows := np.flatnonzero(~plain)):
            own = own_class_scores(self, slots[:, rows], codes[rows], removed[rows])
            scores[codes[rows], rows] = own
        return scores


def count_pairs(grid: Grid, cells: Array, codes: Array, weights: Floats | None, K: int) -> Floats:
    """Count the rows of each class that have each parent's cell together with each other cell."""
    count, starts = len(grid.parents), grid.starts.tolist()
    pairs = np.zeros((starts[-1], starts[count] * K))
    for rows in row_blocks(len(codes) if count else 0, count, least=K * 64):
        parents = cells[list(grid.parents), rows] + grid.starts[:count, None]
        parents = parents * K + codes[rows]
        each = None if weights is None else np.tile(weights[rows], count)
        for place, j in enumerate(grid.order.tolist()):
            block = pairs[starts[place] : starts[place + 1]]
            # A pair of parents is counted once, and mirrored below.
            entries = (parents[:place] + cells[j, rows].astype(np.intp) * block.shape[1]).ravel()
            shares = None if each is None else each[: len(entries)]
            block += np.bincount(entries, shares, block.size).reshape(block.shape)
    pairs = pairs.reshape(starts[-1], starts[count], K).transpose(1, 0, 2).copy()
    pairs[:, : starts[count]] += pairs[:, : starts[count]].transpose(1, 0, 2).copy()
    pairs[:, grid.missing] = 0
    return pairs


def shrunk_share(
    part: Floats, whole: Floats, removed: Floats | float, guess: Floats, weight: Array | float
) -> Floats:
    r"""Estimate a probability from counts, and from a guess that is worth some rows.

    In one class, $N_{vu}$ rows have cell $v$ of the parent and cell $u$ of the child. Of the rows
    in cell $v$, there are $N_v$ whose child is known. With $q_u$ the naive estimate of $P(u)$,

    $$
    % result: Conditional table smoothed toward the naive one
    \hat P(u \mid v) = \frac{N_{vu} + s\, q_u}{N_v + s}
    $$

    Derivation:
        1. Before seeing the pairs, believe that the parent makes no difference: give $P(u \mid v)$
           a Dirichlet prior with the counts $s\, q_u$, whose mean is $q_u$.
        2. The posterior is a Dirichlet with the counts $N_{vu} + s\, q_u$, which sum to $N_v + s$.
        3. The chance that the next row has cell $u$ is the posterior mean, a count over the sum.

    The naive estimate has the same form. For $m$ cells, its guess is $1/m$, worth $\alpha m$ rows.

    Args:
        part: $N_{vu}$.
        whole: $N_v$.
        removed: A weight to take out of both.
        guess: $q_u$.
        weight: $s$.
    """
    counts = np.maximum(part - removed, 0) + weight * guess  # 1 and 2.
    shares: Floats = counts / (np.maximum(whole - removed, 0) + weight)  # 3.
    return shares


def own_class_scores(counts: PairCounts, slots: Indices, codes: Array, removed: Floats) -> Floats:
    r"""To hold a row out, subtract its weight from the counts of its own class.

    Hold the cells and the parents fixed. A row of weight $w$ has cell $v$ of the parent and cell
    $u$ of the child. In its class, $N_u$ of the $N$ rows whose child is known have that cell. Then

    $$
    % result: Held-out one-parent tables
    \begin{gathered}
    q_u^{-} = \frac{N_u - w + \alpha}{N - w + \alpha m} \\
    \hat P^{-}(u \mid v) = \frac{N_{vu} - w + s\, q_u^{-}}{N_v - w + s}
    \end{gathered}
    $$

    Derivation:
        1. The row was counted only in its own class, so the other classes' scores stand.
        2. It added $w$ to $N_u$ and to $N$. Take that out, and the naive estimate is $q_u^{-}$.
        3. It added $w$ to $N_{vu}$ and to $N_v$. Take that out, and smooth toward $q_u^{-}$.
        4. If its parent is missing, it was in no pair with that parent. Then only the guess
           $q_u^{-}$ changes, and the parent's own table stands.

    Args:
        counts: The counts, with $\alpha$ and $s$.
        slots: The cells of each row.
        codes: Each row's class.
        removed: $w$.
    """
    grid, (known, known_pairs), (width, K) = counts.grid, counts.known, counts.singles.shape

    def naive(u: Indices, k: Array, w: Floats | float) -> Floats:
        m = counts.sizes[u]
        return shrunk_share(counts.singles[u, k], known[u, k], w, 1 / m, counts.alpha * m)

    guesses, present = naive(slots, codes, removed), slots != grid.missing[:, None]  # 1 and 2.

    def network(v: Indices, rows: slice | Indices, holds_v: bool) -> Floats:
        k, w, parent = codes[rows], removed[rows] * holds_v, grid.owners[v]  # 4.
        total, offsets = np.log(naive(v, k, w)), v * (width * K) + k
        for j, u in enumerate(slots[:, rows]):
            pair = offsets + u * K
            part, whole = counts.pairs.take(pair), known_pairs.take(pair)
            share = shrunk_share(part, whole, w, guesses[j, rows], counts.smoothing)  # 3.
            total += np.log(share) * (present[j, rows] & (parent != j))
        return total[..., None]

    if not grid.parents:
        scores: Floats = (np.log(guesses) * present).sum(axis=0)
        return scores
    return average_network(network, slots, grid)[:, 0]
