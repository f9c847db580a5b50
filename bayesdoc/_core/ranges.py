"""Find the range of each column."""

import numpy as np

from bayesdoc._core.blocks import NARROW, row_blocks
from bayesdoc._core.types import EPS, Array, Floats


def extremes(X: Array) -> tuple[Floats, Floats]:
    """Find each column's least and greatest value, passing over NaN."""
    (n, d), ends = X.shape, (np.fmin, np.fmax)
    fold = 2048 // d
    if X.flags.c_contiguous and fold > 1 and n >= 16 * fold:
        # Many short rows side by side make one long row, which makes a fit 1.5 times as fast.
        whole = n - n % fold
        folded = X[:whole].reshape(-1, fold * d)
        found = [f.reduce(folded[b]) for b in row_blocks(len(folded), fold * d) for f in ends]
        found = [f.reduce(found[i::2]).reshape(fold, d) for i, f in enumerate(ends)]
        X = np.concatenate([*found, X[whole:]])
    if d <= NARROW:  # by column, a fit of a few thousand short rows is up to 3 times as fast
        X = np.asfortranarray(X)
    low, high = (f.reduce(X).astype(np.float64, copy=False) for f in ends)
    return low, high


def rounding_range(low: Floats, high: Floats) -> Floats:
    """Return the widest range that rounding alone could give columns with these extremes."""
    widest: Floats = 4 * EPS * np.maximum(abs(low), abs(high))
    return widest
