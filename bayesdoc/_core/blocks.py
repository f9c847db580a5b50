"""Work on a few rows at a time, so that intermediates stay in the processor's cache."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np

from bayesdoc._core.types import Array, Floats

BLOCK_CELLS = 1 << 17
# Rows this short make NumPy's inner loops too brief to be fast, so they are laid out by column.
NARROW = 24
_AS_IT_IS = nullcontext()

# glibc hands freed memory back to the system until it has seen a larger piece freed. Without this
# one, which is never touched, every block pays for new pages: 3 times slower on 20,000 rows.
np.empty(16 * BLOCK_CELLS)


def row_blocks(n: int, width: int, least: int = 1) -> Iterator[slice]:
    """Cut n rows into blocks, where each row needs `width` cells of working memory."""
    if 0 < n <= least:
        return iter((slice(0, n),))
    step = max(least, BLOCK_CELLS // max(width, 1))
    if step > 256:
        # An odd number of cache lines, or each class's row would fight for the same ones.
        step = step // 16 * 16 + 8
    return (slice(start, min(start + step, n)) for start in range(0, n, step))


def unbuffered(cells: int) -> AbstractContextManager[None]:
    """For long work, stop NumPy from copying short rows into its buffer just to join them up."""
    # Without this, QDA scores 20 features and 10 classes 1.19 times slower.
    return _AS_IT_IS if cells < BLOCK_CELLS // 8 else _small_buffer()


@contextmanager
def _small_buffer() -> Iterator[None]:
    with np.errstate():  # which restores the buffer's size too
        np.setbufsize(256)
        yield


def centred(X: Array, centre: Floats) -> Floats:
    """Return (X - centre) transposed, of shape (d, n), in float64 and the faster layout."""
    if len(centre) > NARROW:
        return shifted(X, centre).T
    result: Floats = np.subtract(X.T, centre[:, None], order="C")
    return result


def deviations(X: Array, centre: Floats) -> Floats:
    """Do as `centred`, for a matrix product, which is as quick in either layout."""
    # With `centred`, GaussianNB scores 12 or 20 features 1.5 times slower.
    return centred(X, centre) if len(centre) < 4 else shifted(X, centre).T


def shifted(X: Array, centre: Floats, *, spare: bool = False) -> Floats:
    """Return X - centre in float64. If X is `spare`, it may be overwritten."""
    (n, d), fold = X.shape, 1024 // len(centre)
    result = X if spare and X.dtype == np.float64 else np.empty_like(X, np.float64)
    if fold < 2 or n < 8 * fold or not X.flags.c_contiguous:
        return np.subtract(X, centre, out=result)
    # Short rows are laid end to end. Otherwise GaussianNB scores 4 to 6 features 1.3 times slower.
    whole = n - n % fold
    long_rows = (part[:whole].reshape(-1, fold * d) for part in (X, result))
    np.subtract(next(long_rows), centre[None].repeat(fold, axis=0).ravel(), out=next(long_rows))
    np.subtract(X[whole:], centre, out=result[whole:])
    return result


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
