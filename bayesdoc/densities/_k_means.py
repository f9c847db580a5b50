"""Group rows by k-means, for EM to start from."""

from collections.abc import Iterator

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.types import Floats, Indices, Mask

ROUNDS = 20
STILL = 0.005  # the share of the weight that may change groups in the last round


def starting_groups(
    rows: Floats, shares: Floats, m: int, tries: int, rng: "np.random.Generator"
) -> Iterator[Mask]:
    """Group rows by k-means, and yield each new grouping as a (groups, n) mask.

    Most tries work in standard units. Every fourth works on ranks, where no outlier is far enough
    to take a group for itself.
    """
    standard = rows - shares @ rows
    standard /= np.sqrt(shares @ standard**2).clip(min=1e-150)
    seen = set()
    for attempt in range(tries):
        Z = _ranks(rows, shares) if attempt % 4 == 3 else standard
        labels = _settle(Z, shares, _spread_out(Z, shares, m, rng))
        # In order of first row, so that the same groups always look the same.
        firsts = np.sort(np.unique(labels, return_index=True)[1])
        groups: Mask = labels == labels[firsts, None]
        if (key := np.packbits(groups).tobytes()) not in seen:
            seen.add(key)
            yield groups


def _settle(Z: Floats, shares: Floats, centres: Floats) -> Indices:
    """Give each row to its nearest centre, and move each centre to its rows' mean, in turn."""
    labels, lifted = np.full(len(Z), -1), np.column_stack([Z, np.ones(len(Z))])
    for _ in range(ROUNDS):
        table = np.vstack([centres.T, -np.vecdot(centres, centres) / 2])
        last, labels, sums = labels, np.empty_like(labels), np.zeros(table.shape[::-1])
        for block in row_blocks(len(Z), len(centres), least=64):
            labels[block] = (lifted[block] @ table).argmax(axis=1)
            owned = np.zeros((len(centres), block.stop - block.start))
            owned[labels[block], np.arange(owned.shape[1])] = shares[block]
            sums += owned @ lifted[block]
        if shares @ (labels != last) < STILL:
            break
        sums = sums[sums[:, -1] > 0]
        centres = sums[:, :-1] / sums[:, -1:]
    return labels


def _ranks(rows: Floats, shares: Floats) -> Floats:
    """Replace each value by the share of its column that is below it, counting ties as half."""
    ranks = np.empty_like(rows)
    for k, column in enumerate(rows.T):
        which = np.unique(column, return_inverse=True)[1]
        mass = np.bincount(which, shares)
        ranks[:, k] = (mass.cumsum() - mass / 2)[which]
    return ranks


def _spread_out(Z: Floats, shares: Floats, m: int, rng: "np.random.Generator") -> Floats:
    """Pick up to m rows by greedy k-means++: each is the best of a few drawn far from the rest."""
    squares, tries = np.vecdot(Z, Z), 2 + int(2 * np.log(m + 1))
    left = np.column_stack([-2 * Z, squares, np.ones(len(Z))])
    right = np.vstack([Z.T, np.ones(len(Z)), squares])  # |a - b|² = -2 a·b + |a|² + |b|²
    chosen = [int(rng.choice(len(Z), p=shares))]
    nearest = ((Z - Z[chosen[0]]) ** 2).sum(axis=1)
    while len(chosen) < m and (chances := (shares * nearest).cumsum())[-1] > 0:
        drawn = chances.searchsorted(rng.random(tries) * chances[-1], side="right")
        options = np.minimum(nearest, left[drawn] @ right)
        best = int((options @ shares).astype(np.float32).argmin())  # rounding breaks no tie
        chosen.append(int(drawn[best]))
        nearest = options[best] * (options[best] > 1e-14 * squares)  # the rest is rounding
    return Z[chosen]
