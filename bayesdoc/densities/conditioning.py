r"""The Gaussian density of the features that are present.

Write y = W(x - μ), with the missing cells of x set to their means. Moving those cells moves y
within the span of their columns of W, which have the factorisation QR. Integrating over them
therefore removes the part of y that lies in that span, and divides the density by det R.
"""

from collections.abc import Iterator

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.cholesky import Factors, Support
from bayesdoc._core.types import Floats, Indices, Mask

# Rows with more gaps than this are grouped by pattern, and share a factorisation.
FEW_GAPS = 8


def marginal_terms(
    Z: Floats, factors: Factors, support: Support | None
) -> tuple[Floats, Floats, Floats]:
    """Return each row's squared distance, log determinant and dimension, for Z = X - μ."""
    whitener = factors.whitener
    gaps = np.isnan(Z)
    Z = np.where(gaps, 0.0, Z)
    if whitener.ndim == 1:
        used = whitener > 0
        present = (~gaps & used).astype(np.float64)
        log_variances = 2 * np.log(np.where(used, factors.root, 1.0))
        return ((Z * whitener) ** 2).sum(axis=1), present @ log_variances, present.sum(axis=1)
    if support is not None:
        gaps[:, support.constant] = False
    whitened, counts = Z @ whitener.T, gaps.sum(axis=1)
    distances, log_dets, ranks = np.empty((3, len(Z)))
    few = counts <= (FEW_GAPS if support is None or not len(support.tied) else -1)
    if few.any():
        rows = np.flatnonzero(few)[(-counts[few]).astype(np.int8).argsort(kind="stable")]
        distances[rows], log_volume = _row_by_row(whitened[rows].T.copy(), gaps[rows], whitener)
        log_dets[rows], ranks[rows] = factors.log_det + 2 * log_volume, len(whitener) - counts[rows]
    others = np.flatnonzero(~few)
    for columns, among in pattern_batches(gaps[others]):
        rows = others[among]
        Y, moves = whitened[rows], whitener.T[columns]
        n_free = np.full((len(rows), 1), columns.shape[1])
        if support is not None and len(support.tied) and columns.size:
            Y, moves, n_free = respect_ties(Z[rows], Y, moves, columns, support)
        Q, R = np.linalg.qr(moves.mT)
        rest = Y - (Y @ Q) @ Q.mT
        log_volume = np.log(abs(R.diagonal(axis1=1, axis2=2))).sum(axis=1, keepdims=True)
        distances[rows] = np.einsum("pcr,pcr->pc", rest, rest)
        log_dets[rows] = factors.log_det + 2 * log_volume
        ranks[rows] = len(whitener) - n_free
    return distances, log_dets, ranks


def _row_by_row(Y: Floats, gaps: Mask, whitener: Floats) -> tuple[Floats, Floats]:
    """Run Gram-Schmidt on all the rows at once, most gaps first. Return ‖rest‖² and ln det R.

    Step j takes the j-th gap of every row that has one, so the loop is over gaps and not rows.
    """
    counts, columns = gaps.sum(axis=1), gaps.nonzero()[1]
    starts, log_volume = counts.cumsum() - counts, np.zeros(len(gaps))
    basis: list[Floats] = []
    for j in range(counts[0]):
        n = np.count_nonzero(counts > j)
        move = whitener.take(columns[starts[:n] + j], axis=1)
        for earlier in basis:
            move -= earlier[:, :n] * np.einsum("rn,rn->n", earlier[:, :n], move)
        length = np.sqrt(np.einsum("rn,rn->n", move, move))
        move /= length
        log_volume[:n] += np.log(length)
        Y[:, :n] -= move * np.einsum("rn,rn->n", move, Y[:, :n])
        basis.append(move)
    return np.einsum("rn,rn->n", Y, Y), log_volume


def respect_ties(
    Z: Floats, Y: Floats, moves: Floats, columns: Indices, support: Support
) -> tuple[Floats, Floats, Indices]:
    """Fill in what the other columns determine (a duplicate, say), and leave the rest free."""
    axes = support.axes[columns]
    # However many gaps there are, only so many directions as the rank can move the point.
    directions, cosines, _ = np.linalg.svd(axes, full_matrices=False)
    stiffness, identity = 1 - cosines**2, np.eye(cosines.shape[1])
    pinned = stiffness > 1e-10
    pull = support.project(Z) @ axes.mT @ directions
    moves = directions.mT @ (moves * support.scale[columns][:, :, None])
    Y = Y + (pull / np.where(pinned, stiffness, np.inf)[:, None, :]) @ moves
    # A pinned direction gets a dummy axis of its own, so that all patterns keep one shape.
    moves = np.concatenate([moves * ~pinned[:, :, None], identity * pinned[:, :, None]], axis=2)
    Y = np.concatenate([Y, np.zeros_like(pull)], axis=2)
    return Y, moves, (~pinned).sum(axis=1, keepdims=True)


def pattern_batches(gaps: Mask) -> Iterator[tuple[Indices, Indices]]:
    """Yield (columns, rows), of shapes (p, q) and (p, c): p patterns of q gaps, c rows each.

    Patterns of equal q and c share a batch, so one stacked NumPy call serves them all, whether
    every row has the same pattern or no two do.
    """
    if not len(gaps):
        return
    packed = np.ascontiguousarray(np.packbits(gaps, axis=1))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    order = keys.argsort(kind="stable")
    ranked = packed[order]
    starts = np.flatnonzero(np.append(True, (ranked[1:] != ranked[:-1]).any(axis=1)))
    counts = np.diff(starts, append=len(gaps))
    patterns = gaps[order[starts]]
    sizes = patterns.sum(axis=1)
    kinds = counts.astype(np.int64) * (gaps.shape[1] + 1) + sizes
    for kind in np.unique(kinds):
        alike = np.flatnonzero(kinds == kind)
        q, c = int(sizes[alike[0]]), int(counts[alike[0]])
        for block in row_blocks(len(alike), (q + c) * gaps.shape[1]):
            chosen = alike[block]
            columns = patterns[chosen].nonzero()[1].reshape(len(chosen), q)
            yield columns, order[starts[chosen, None] + np.arange(c)]


def fill_gaps(
    Z: Floats, precision: Floats, batches: list[tuple[Indices, Indices]], w: Floats
) -> Floats:
    """The E step: fill the gaps in the rows x - μ of `Z`, and sum their weighted covariances."""
    d = len(precision)
    for columns, rows in batches:
        Z[rows[:, :, None], columns[:, None, :]] = 0
    pull, doubt = Z @ precision, np.zeros(d * d)
    for columns, rows in batches:
        cells = rows[:, :, None], columns[:, None, :]
        block = columns[:, :, None] * d + columns[:, None, :]
        C = np.linalg.inv(precision.take(block))
        Z[cells] = -pull[cells] @ C
        np.add.at(doubt, block.ravel(), (C * w[rows].sum(axis=1)[:, None, None]).ravel())
    return doubt.reshape(d, d)
