r"""Some classes are made by rules: a fish is thrown back if it is short, or if it is female and
caught in spring. No smooth density fits such corners. A histogram does, if its cells are cut where
the classes part. A **tree** makes those cells by cutting one feature at a time, and the average of
many random trees is smoother than any one of them.
"""

from dataclasses import dataclass

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.types import Array, Floats, Indices

FOLDS = 4  # each tree leaves out one, and so can score its rows
DEEPEST = 20
PARENT_ROWS = 0.5  # what a cell's parent is worth in its shares
FLOOR = 0.003  # of the priors, mixed in so that no class is impossible


def purity(counts: Array) -> Floats:
    r"""Score cells by how well their class shares predict their own rows. Higher is better.

    A cell holds the weight $n_j$ of class $\omega_j$, and $n$ in all. Its histogram estimate is
    $p(x \mid \omega_j) \propto n_j / N_j$, where $N_j$ is the weight of the whole class. Its
    posteriors are then $p_j = n_j / n$. Against the one-hot labels $y$, their squared error is

    $$
    % result: Squared error of a cell
    \sum_{\text{rows}} \sum_j (y_j - p_j)^2 = n - \frac{1}{n} \sum_j n_j^2
    $$

    So the best cut is the one whose two cells have the greatest total of $\sum_j n_j^2 / n$.

    Derivation:
        1. A histogram's height is $n_j / (N_j V)$, in a cell of volume $V$. The classes share
           their cells, so $V$ cancels in Bayes' rule, and so does $N_j$ under the priors $N_j / N$.
        2. For class $j$, the $n_j$ rows err by $1 - p_j$, and the others by $p_j$. The squares add
           up to $n_j - n_j^2 / n$.
        3. Sum over the classes. A cut does not change the total of $n$, so only the rest matters.

    Args:
        counts: $n_j$, of shape (K, cells).
    """
    squares, n = np.einsum("kc,kc->c", counts, counts), counts.sum(axis=0)
    purities: Floats = squares / np.maximum(n, 1e-9)  # step 3
    return purities


@dataclass(frozen=True, eq=False)
class Partitions:
    """Trees, as arrays with an entry for each node. The roots come first.

    Attributes:
        trees: How many there are.
        features: The feature that a node cuts, or -1 for a leaf.
        cuts: A value above this goes to the second child.
        children: The first child, or a leaf's column in `ratios`.
        missing: 1 if a missing value goes to the second child. This was drawn by the children's
            weights, so the average over the trees integrates the value out.
        ratios: Each leaf's posteriors over the priors, of shape (K, leaves).
    """

    trees: int
    features: Indices
    cuts: Floats
    children: Indices
    missing: Indices
    ratios: Floats

    def scores(self, X: Floats, folds: Indices | None = None) -> Floats:
        """Return log likelihoods of shape (1, K, n). Rows in `folds` use trees that lack them."""
        roots = np.arange(self.trees)[None] if folds is None else np.arange(0, self.trees, FOLDS)
        roots = roots + (np.zeros((len(X), 1), np.intp) if folds is None else folds[:, None])
        means = np.empty((len(self.ratios), len(X)))
        for block in row_blocks(len(X), self.trees):
            leaves = self._leaves(X[block], roots[block])
            means[:, block] = [ratios.take(leaves).mean(axis=1) for ratios in self.ratios]
        return np.log(means + FLOOR)[None]

    def _leaves(self, X: Floats, roots: Indices) -> Indices:
        nodes, cells, holed = roots.flatten(), X.ravel(), np.isnan(X).any()
        moving = np.flatnonzero(self.features[nodes] >= 0)
        while len(moving):
            at = nodes[moving]
            x = cells.take(moving // roots.shape[1] * X.shape[1] + self.features[at])
            side = (
                np.where(np.isnan(x), self.missing[at], x > self.cuts[at])
                if holed
                else x > self.cuts[at]
            )
            nodes[moving] = at = self.children[at] + side
            moving = moving[self.features[at] >= 0]
        return self.children[nodes].reshape(roots.shape)


def grow(
    X: Floats, codes: Indices, weights: Floats, folds: Indices, trees: int, tries: int, least: int
) -> tuple[Partitions, Floats]:
    """Grow all the trees together, a level at a time, until cells are pure or have `least` rows.

    Also return how much purity each feature gained without each fold, of shape (FOLDS, d).
    """
    rng, d, totals = np.random.default_rng(0), X.shape[1], np.bincount(codes, weights)
    left_out, K, priors = np.arange(trees) % FOLDS, len(totals), totals[:, None] / totals.sum()
    nodes, rows = (folds != left_out[:, None]).nonzero()
    shares, gains, columns = priors.repeat(trees, axis=1), np.zeros(FOLDS * d), X.T.ravel()
    levels, leaves, made, ended = [], [], 0, 0
    for depth in range(DEEPEST + 1):
        m, sizes = len(left_out), np.bincount(nodes, minlength=len(left_out))
        counts = np.bincount(codes[rows] * m + nodes, weights[rows], K * m).reshape(K, m)
        shares = (counts + PARENT_ROWS * shares) / (counts.sum(axis=0) + PARENT_ROWS)
        split = ((counts > 0).sum(axis=0) > 1) & (sizes > least) & (depth < DEEPEST)
        made, number = made + m, split.cumsum() - 1
        children = np.where(split, made + 2 * number, ended + np.arange(m) - number - 1)
        features, cuts, missing = np.full(m, -1), np.zeros(m), np.zeros(m, np.intp)
        levels.append((features, cuts, children, missing))
        leaves.append(shares[:, ~split] / priors)
        ended += leaves[-1].shape[1]
        if not split.any():
            break
        rows, sizes, counts = rows[split[nodes]], sizes[split], counts[:, split]
        feature, cut, gain = _best_cuts(columns, codes, weights, rows, sizes, counts, tries, rng)
        above = columns.take((feature * len(X)).repeat(sizes) + rows) > cut.repeat(sizes)
        features[split], cuts[split] = feature, cut
        missing[split] = above[sizes.cumsum() - 1 - rng.integers(sizes)]
        gains += np.bincount(left_out[split] * d + feature, gain, len(gains))
        nodes = np.arange(0, 2 * len(sizes), 2).repeat(sizes) + above
        order = nodes.argsort(kind="stable")
        nodes, rows = nodes[order], rows[order]
        shares, left_out = shares[:, split].repeat(2, axis=1), left_out[split].repeat(2)
    features, cuts, children, missing = map(np.concatenate, zip(*levels, strict=True))
    found = Partitions(trees, features, cuts, children, missing, np.concatenate(leaves, axis=1))
    return found, gains.reshape(FOLDS, d)


def _best_cuts(
    columns: Floats,
    codes: Indices,
    weights: Floats,
    rows: Indices,
    sizes: Indices,
    counts: Array,
    tries: int,
    rng: "np.random.Generator",
) -> tuple[Indices, Floats, Floats]:
    """Try random cuts in each cell, whose `rows` lie together, and keep the one that gains most."""
    n, m = len(codes), len(sizes)
    features = rng.integers(len(columns) // n, size=(tries, m))
    ends = rows[sizes.cumsum() - 1 - (rng.random((2, tries, m)) * sizes).astype(np.intp)]
    u, v = columns.take(features * n + ends)
    # A cut falls between two of the cell's rows. If they are equal, it parts them from the mean.
    cuts = np.where(u == v, u - np.copysign(1e-9, u), u + (v - u) * rng.random((tries, m)))
    places, own = codes[rows] * m + np.arange(m).repeat(sizes), weights[rows]
    purities = np.empty((tries, m))
    for i in range(tries):
        above = columns.take((features[i] * n).repeat(sizes) + rows) > cuts[i].repeat(sizes)
        second = np.bincount(places, own * above, counts.size).reshape(counts.shape)
        purities[i] = purity(second) + purity(counts - second)
    best = purities.argmax(axis=0), np.arange(m)
    return features[best], cuts[best], np.maximum(purities[best] - purity(counts), 0)
