"""What the densities' `fit` methods share: weighted rows, their moments and their resolution."""

import math

import numpy as np

from bayesdoc._core.blocks import centred, extremes, row_blocks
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
from bayesdoc._core.moments import rounding_range
from bayesdoc._core.room import require_matrices
from bayesdoc._core.types import EPS, Data, Floats, Mask, Weights

DONORS = 1024  # rows that may lend a value, so that the time is linear in the rows


def read_sample(
    X: Data, sample_weight: Weights, *, updating: bool = False, varying: bool = False
) -> tuple[Floats, Floats]:
    """Return (n, d) rows and their weights, less the rows that are blank or weigh nothing.

    Rows for `updating` a belief must be complete, but there need not be any. If a width is to
    be learned for every column, each must be `varying`.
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
        if updating and (missing := np.isnan(rows) & kept[:, None]).any():
            row, column = np.argwhere(missing)[0].tolist()
            raise ValueError(
                f"X holds NaN in row {row}, {describe_column(names, column)}. Updating a "
                "belief needs complete rows: drop those with missing values, or use "
                "bd.Gaussian.fit."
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
    if varying and (constant := high - low <= rounding_range(low, high)).any():
        raise ValueError(
            f"X does not vary in {describe_column(names, int(constant.argmax()))}, so "
            "it shows no width there. Drop it, give more rows, or fit with bd.QDA or "
            "bd.DensityClassifier, which borrow a width from the other classes."
        )
    return rows, weights


def require_covariances(d: int, count: int = 1) -> None:
    """Refuse to fit full covariances that memory is unlikely to hold."""
    require_matrices(d, count, "Use bd.GaussianNB or bd.KernelDensity, or fewer features.")


def distinct_rows(rows: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Sort the rows and merge copies, so that nothing depends on order or on how a row repeats."""
    order = rows[:, 0].argsort()
    if (np.diff(rows[order, 0]) > 0).all():  # the first column settles it, in a tenth of the time
        return rows[order], weights[order]
    order = np.lexsort(rows.T[::-1])
    rows = rows[order]
    differ = (rows[1:] != rows[:-1]) & ~(np.isnan(rows[1:]) & np.isnan(rows[:-1]))
    starts = np.flatnonzero(np.append(True, differ.any(axis=1)))
    return rows[starts], np.add.reduceat(weights[order], starts)


def weighted_moments(rows: Floats, weights: Floats) -> tuple[Floats, Floats]:
    r"""The Gaussian of maximum likelihood has the mean and covariance of the samples.

    $$
    % result: Maximum likelihood for a Gaussian
    \begin{aligned}
    \hat\mu &= \frac1n \sum_i x_i \\
    \hat\Sigma &= \frac1n \sum_i (x_i - \hat\mu)(x_i - \hat\mu)^\top
    \end{aligned}
    $$

    Derivation:
        1. It is easier to work with the **precision** $\Lambda = \Sigma^{-1}$. (Here $\Lambda$ is
           not a matrix of eigenvalues.) Add the log densities of the samples, and drop the
           constant:

            $$
            \begin{aligned}
            \ell = {} &\frac n2 \ln \lvert\Lambda\rvert \\
            &- \frac12 \sum_i (x_i - \mu)^\top \Lambda (x_i - \mu)
            \end{aligned}
            $$

        2. The **gradient** in $\mu$ is the vector of derivatives with respect to the entries of
           $\mu$. It is $\Lambda \sum_i (x_i - \mu)$. This is zero at the mean of the samples,
           whatever $\Lambda$ is.
        3. Now differentiate with respect to each entry of $\Lambda$. We need two facts. The
           gradient of $z^\top \Lambda z$ is $z z^\top$. The gradient of $\ln \lvert\Lambda\rvert$
           is $\Lambda^{-1} = \Sigma$, just as the derivative of $\ln t$ is $1/t$. So the gradient
           of $\ell$ is

            $$
            \frac n2 \Sigma - \frac12 \sum_i (x_i - \hat\mu)(x_i - \hat\mu)^\top
            $$

            It is zero at $\hat\Sigma$. This is the maximum, because $\ell$ is concave in $\Lambda$:
            it curves downward in every direction.

    Args:
        rows: $x_i$, of shape (n, d).
        weights: How many times each row counts, of shape (n,).
    """
    # EM calls this in every round. On a few thousand rows it is
    # two to five times as fast as `class_moments`.
    w = weights / weights.max()
    n, origin = w.sum(), rows[w.argmax()]
    # Step 2. Measuring from one of the rows keeps the digits.
    mean = origin + centred(rows, origin) @ w / n
    Z = centred(rows, mean)  # a column x - μ for each row
    Z *= np.sqrt(w)
    return mean, Z @ Z.T / n  # step 3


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
    for block in row_blocks(len(result), len(rows)):
        values = np.array(rows.T[block], order="C")
        values.sort()  # which puts NaN last
        steps, ranges = np.diff(values), np.fmax.reduce(values, axis=1) - values[:, 0]
        real = steps > 4 * EPS * abs(values[:, 1:])
        # The lower quartile of the steps, or the range if all of them are rounding.
        steps = np.sort(np.where(real, steps, ranges[:, None]))
        place, each = (real.sum(axis=1) - 1).clip(min=0) / 4, np.arange(len(steps))
        low, high = (steps[each, end(place).astype(np.intp)] for end in (np.floor, np.ceil))
        least = (low + (high - low) * (place % 1)) / math.sqrt(12)
        result[block] = np.maximum(least, 1e-100 * ranges)  # or distances would overflow
    return result.clip(min=1e-10 / WIDEST_RANGE)


def no_narrower_than(cov: Floats, least: Floats) -> Floats:
    """Raise to 1 the eigenvalues that are below it, in units of `least`. `cov` may be a stack."""
    units = np.outer(least, least)
    values, vectors = np.linalg.eigh(cov / units)
    raised = cov + (vectors * (1 - values[..., None, :]).clip(min=0)) @ vectors.mT * units
    # Beside a vast eigenvalue, 1 is itself rounding error, so keep clear of that as well.
    margin = 1000 * len(least) * rounding_level(len(least))
    result: Floats = raised + margin * np.eye(len(least)) * raised
    return result


def fill_from_neighbours(rows: Floats, weights: Floats) -> Floats:
    """Copy each missing cell from a row that has it, drawn by its nearness in the other cells.

    A draw keeps the spread and the peaks of the column, where a mean would lose both.
    """
    (n, d), missing, rng = rows.shape, np.isnan(rows), np.random.default_rng(0)
    seen = ~missing * (weights / weights.max()).clip(min=1e-100)[:, None]
    Z = np.nan_to_num(rows - np.nanmax(rows, axis=0))
    Z = np.where(missing, 0.0, Z - np.average(Z, axis=0, weights=seen))
    Z /= np.sqrt(np.average(Z**2, axis=0, weights=seen)).clip(min=1e-150)
    order = rng.permutation(n)
    for_each_column = (order[~absent[order]][:32] for absent in missing.T)
    donors = np.unique(np.concatenate([order[:DONORS], *for_each_column]))
    # A donor is a Gaussian of width h where it has a value, and the whole column where it has none.
    widths = np.where(missing[donors], 1.0, 0.5 * n ** (-1 / (d + 4)))
    centres = Z[donors] / widths
    table = np.hstack([-0.5 / widths**2, centres / widths, -0.5 * centres**2 - np.log(widths)]).T
    filled, takers = rows.copy(), np.flatnonzero(missing.any(axis=1))
    for block in row_blocks(len(takers), len(donors), least=64):
        own = takers[block]
        scores = np.hstack([Z[own] ** 2, Z[own], ~missing[own]]) @ table + np.log(weights[donors])
        scores += rng.gumbel(size=scores.shape)  # the largest is then a draw by exp(score)
        for j in np.flatnonzero(missing[own].any(axis=0)):
            lack, have = missing[own, j], ~missing[donors, j]
            filled[own[lack], j] = rows[donors[have][scores[lack][:, have].argmax(axis=1)], j]
    return filled


def warn_unsettled(what: str, steps: int, gain: float | None = None) -> None:
    """Tell the caller of a `fit` that EM ran out of steps."""
    last = "" if gain is None else f": the last changed the log likelihood by {gain:.2g} a row"
    message = f"EM for {what} had not converged after {steps} steps{last}. Raise max_iter."
    warn(message, ConvergenceWarning)
