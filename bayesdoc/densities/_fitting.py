"""What the densities' `fit` methods share: weighted rows, their moments and their resolution."""

import math
from typing import Any

import numpy as np

from bayesdoc._core.blocks import centred, row_blocks
from bayesdoc._core.cholesky import rounding_level
from bayesdoc._core.errors import ConvergenceWarning, warn
from bayesdoc._core.inputs.arrays import row_weights
from bayesdoc._core.inputs.features import (
    describe_column,
    feature_names,
    read_cells,
    refuse_infinity,
)
from bayesdoc._core.limits import WIDEST_RANGE
from bayesdoc._core.moments import extremes, require_matrices, rounding_range
from bayesdoc._core.types import EPS, Floats, Mask


def read_sample(X: Any, sample_weight: Any, *, updating: bool = False) -> tuple[Floats, Floats]:
    """Return (n, d) rows and their weights, less the rows that are blank or weigh nothing.

    Rows for `updating` a belief must be complete, but there need not be any.
    """
    cells, names = read_cells(X), feature_names(X)
    if cells.ndim not in (1, 2) or 0 in cells.shape[1:]:
        raise ValueError(f"X must have shape (n, d), or (n,) for one feature; got {cells.shape}.")
    rows = (cells[:, None] if cells.ndim == 1 else cells).astype(np.float64, copy=False)
    weights = row_weights(sample_weight, len(rows))
    kept = weights > 0
    if not np.isfinite(rows).all():
        refuse_infinity(rows, 0, names)
        kept &= ~np.isnan(rows).all(axis=1)
        if updating and (gaps := np.isnan(rows) & kept[:, None]).any():
            row, column = np.argwhere(gaps)[0].tolist()
            raise ValueError(
                f"X holds NaN in row {row}, {describe_column(names, column)}. Updating a "
                "belief needs complete rows: drop those with gaps, or use bd.Gaussian.fit."
            )
    if not kept.all():
        rows, weights = rows[kept], weights[kept]
    if not len(rows):
        if updating:
            return rows, weights
        raise ValueError("X has no values: give at least one row, with a weight above 0.")
    low, high = extremes(rows)
    if (blank := np.isnan(low)).any():
        raise ValueError(f"X has no values in {describe_column(names, int(blank.argmax()))}.")
    size = np.maximum(abs(low), abs(high))
    if (bad := (size > WIDEST_RANGE) | ((size < 1 / WIDEST_RANGE) & (size > 0))).any():
        raise ValueError(
            f"In X, {describe_column(names, int(bad.argmax()))} reaches {size[bad][0]:.3g}, whose "
            "square float64 cannot hold. Rescale it; the answers do not depend on units."
        )
    return rows, weights


def read_spread_sample(X: Any, sample_weight: Any) -> tuple[Floats, Floats]:
    """Read rows from which a width is to be learned for every column."""
    rows, weights = read_sample(X, sample_weight)
    if (constant := constant_columns(rows)).any():
        raise ValueError(
            f"X does not vary in {describe_column(feature_names(X), int(constant.argmax()))}, so "
            "it shows no width there. Drop it, give more rows, or fit with bd.QDA or "
            "bd.DensityClassifier, which borrow a width from the other classes."
        )
    return rows, weights


def require_covariances(d: int, count: int = 1) -> None:
    """Refuse to fit full covariances that memory is unlikely to hold."""
    require_matrices(d, count, "Use bd.GaussianNB or bd.KernelDensity, or fewer features.")


def distinct_rows(rows: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Sort the rows and merge copies, so that nothing depends on order or on how a row repeats."""
    order = np.lexsort(rows.T[::-1])
    rows = rows[order]
    differ = (rows[1:] != rows[:-1]) & ~(np.isnan(rows[1:]) & np.isnan(rows[:-1]))
    starts = np.flatnonzero(np.append(True, differ.any(axis=1)))
    return rows[starts], np.add.reduceat(weights[order], starts)


def weighted_moments(rows: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the weighted mean and covariance."""
    d = rows.shape[1]
    shares = weights / weights.max()
    total = shares.sum()
    blocks = list(row_blocks(len(rows), d, least=4 * d))
    origin = rows[shares.argmax()]
    mean = origin + sum(centred(rows[block], origin) @ shares[block] for block in blocks) / total
    cov = np.zeros((d, d))
    for block in blocks:
        Z = centred(rows[block], mean)
        Z *= np.sqrt(shares[block])
        cov += Z @ Z.T
    return mean, cov / total


def constant_columns(rows: Floats) -> Mask:
    """Mark the columns whose range is no more than the rounding of their values."""
    low, high = extremes(rows)
    constant: Mask = high - low <= rounding_range(low, high)
    return constant


def resolution(rows: Floats) -> Floats:
    """Return the least standard deviation that each column can give evidence of.

    Values a step δ apart could each lie anywhere in a cell of that width, and a uniform error
    over such a cell has variance δ²/12. Every column must vary.
    """
    result = np.empty(rows.shape[1])
    for j, column in enumerate(rows.T):
        values = np.sort(column[~np.isnan(column)])
        steps = np.diff(values)
        steps = steps[steps > 4 * EPS * abs(values[1:])]
        least = (np.quantile(steps, 0.25) if len(steps) else np.ptp(values)) / math.sqrt(12)
        result[j] = max(least, 1e-100 * (values[-1] - values[0]))  # or distances would overflow
    return result.clip(min=1e-10 / WIDEST_RANGE)


def no_narrower_than(cov: Floats, least: Floats) -> Floats:
    """Raise to 1 the eigenvalues that are below it, when measured in units of `least`."""
    units = np.outer(least, least)
    values, vectors = np.linalg.eigh(cov / units)
    raised = cov + (vectors * (1 - values).clip(min=0)) @ vectors.T * units
    # Beside a vast eigenvalue, 1 is itself rounding error, so keep clear of that as well.
    margin = 1000 * len(cov) * rounding_level(len(cov))
    result: Floats = raised + margin * np.diag(raised.diagonal())
    return result


def warn_unsettled(what: str, steps: int, gain: float) -> None:
    """Tell the caller of a `fit` that EM ran out of steps."""
    warn(
        f"EM for {what} had not converged after {steps} steps: the last changed the log "
        f"likelihood by {gain:.2g} a row. Raise max_iter.",
        ConvergenceWarning,
    )
