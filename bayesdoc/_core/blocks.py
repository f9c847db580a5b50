"""Work on a few rows at a time, so that intermediates stay in the processor's cache."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import numpy as np

from bayesdoc._core.types import Array, Floats

BLOCK_CELLS = 1 << 17
# Rows this short make NumPy's inner loops too brief to be fast, so they are laid out by column.
NARROW = 24
# With AVX-512, OpenBLAS multiplies small matrices where they lie, and copies large ones first.
_SIMD = np.show_config(mode="dicts").get("SIMD Extensions", {})
_AVX512 = {"X86_V4", "AVX512_SKX"} & {*_SIMD.get("baseline", ()), *_SIMD.get("found", ())}
SMALL_PRODUCT = 1_000_000 if _AVX512 else 0  # multiplications
FEWEST_COLUMNS = 48

# glibc hands freed memory back to the system until it has seen a larger piece freed. Without this
# one, which is never touched, every block would pay for new pages.
np.empty(16 * BLOCK_CELLS)


def row_blocks(n: int, width: int, least: int = 1) -> Iterator[slice]:
    """Cut n rows into blocks, where each row needs `width` cells of working memory."""
    step = max(least, BLOCK_CELLS // max(width, 1))
    if step > 256:
        # An odd number of cache lines, or each class's row would fight for the same ones.
        step = step // 16 * 16 + 8
    return (slice(start, min(start + step, n)) for start in range(0, n, step))


def unbuffered(cells: int) -> AbstractContextManager[None]:
    """For long work, stop NumPy from copying short rows into its buffer just to join them up."""
    return nullcontext() if cells < BLOCK_CELLS // 8 else _small_buffer()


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


def deviations(X: Array, centre: Floats, *, spare: bool = False) -> Floats:
    """Do as `centred`, for a matrix product, which is as quick in either layout."""
    return centred(X, centre) if len(centre) < 4 else shifted(X, centre, spare=spare).T


def shifted(X: Array, centre: Floats, *, spare: bool = False) -> Floats:
    """Return X - centre in float64. If X is `spare`, it may be overwritten."""
    (n, d), fold = X.shape, 1024 // len(centre)
    result = X if spare and X.dtype == np.float64 else np.empty_like(X, np.float64)
    if fold < 2 or n < 8 * fold or not X.flags.c_contiguous:
        return np.subtract(X, centre, out=result)
    whole = n - n % fold  # short rows are laid end to end, which NumPy does faster
    long_rows = (part[:whole].reshape(-1, fold * d) for part in (X, result))
    np.subtract(next(long_rows), centre[None].repeat(fold, axis=0).ravel(), out=next(long_rows))
    np.subtract(X[whole:], centre, out=result[whole:])
    return result


def product(A: Floats, B: Array, out: Floats | None = None) -> Floats:
    """Return A @ B for a small A and a B of many columns.

    Copying B would be most of the work. Where BLAS copies no small matrix, B is passed as a stack
    of small pieces.
    """
    n, step = B.shape[1], SMALL_PRODUCT // max(A.size, 1)
    if n <= step or step < FEWEST_COLUMNS:
        return np.matmul(A, B, out=out)
    pieces = -(-n // step)
    whole = n - n % pieces
    result = np.empty((len(A), n)) if out is None else out
    stacks = (M[:, :whole].reshape(len(M), pieces, -1).swapaxes(0, 1) for M in (B, result))
    np.matmul(A, next(stacks), out=next(stacks))
    if whole < n:
        np.matmul(A, B[:, whole:], out=result[:, whole:])
    return result


def gram(Z: Floats) -> Floats:
    """Return Z @ Z.T, for Z of shape (d, n). Like `product`, it may work in pieces."""
    d, n = Z.shape
    step = SMALL_PRODUCT // (d * d)
    if d > 64 or not step:
        return Z @ Z.T
    # Given one array twice, NumPy would pick a routine that always copies.
    twin, whole = Z.copy(order="K").T, n - n % step
    squares = Z[:, whole:] @ twin[whole:]
    if whole:
        pieces = Z[:, :whole].reshape(d, -1, step).swapaxes(0, 1)
        squares += (pieces @ twin[:whole].reshape(-1, step, d)).sum(axis=0)
    return squares


def is_small(A: Floats) -> bool:
    """Tell whether `product` takes A in pieces."""
    return A.size * FEWEST_COLUMNS <= SMALL_PRODUCT
