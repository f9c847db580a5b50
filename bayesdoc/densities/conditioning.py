r"""Suppose that some features $x_a$ of a Gaussian have been observed, and the others, $x_b$, have
not. Let $\Sigma_{ba}$ hold the rows of $\Sigma$ for $x_b$ and its columns for $x_a$, and so on.
Given $x_a$, the other features are still Gaussian:

$$
% result: Conditional of a Gaussian
\begin{aligned}
x_b \mid x_a &\sim N(m, C) \\
m &= \mu_b + \Sigma_{ba} \Sigma_{aa}^{-1} (x_a - \mu_a) \\
C &= \Sigma_{bb} - \Sigma_{ba} \Sigma_{aa}^{-1} \Sigma_{ab}
\end{aligned}
$$

The mean is linear in the observed values, and the covariance does not depend on them.

Derivation:
    1. Let $B = \Sigma_{ba} \Sigma_{aa}^{-1}$ and $e = x_b - B x_a$. The pair $(x_a, e)$ is a
       linear map of $x$, so it is jointly Gaussian.
    2. The covariance of $e$ with $x_a$ is $\Sigma_{ba} - B \Sigma_{aa} = 0$. The joint density is
       therefore a product, and $e$ is independent of $x_a$.
    3. So observing $x_a$ does not change the distribution of $e$. Its mean is $\mu_b - B \mu_a$.
       By step 2, $B x_a$ is uncorrelated with $e$. So the covariance of $e$ with itself equals its
       covariance with $x_b$, which is $\Sigma_{bb} - B \Sigma_{ab}$.
    4. Finally $x_b = e + B x_a$. The second term is known, so it changes only the mean.
"""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.cholesky import Factors, Support, factorise
from bayesdoc._core.progress import track
from bayesdoc._core.types import EPS, Floats, Indices, Mask, Progress
from bayesdoc.densities._fitting import (
    distinct_rows,
    fill_from_neighbours,
    warn_unsettled,
    weighted_moments,
)

FEW_MISSING = 8  # rows with more missing values are grouped by pattern, and share a factorisation
SETTLED = 1e-9  # the change in a round of EM, in standard deviations and their squares

Batch: TypeAlias = tuple[Indices, Indices]
Ending: TypeAlias = Literal["converged", "unfinished", "singular"]


def project_out(Y: Floats, moves: Floats) -> tuple[Floats, Floats, Floats]:
    r"""Condition on the observed features, without inverting their covariance.

    Let $\Sigma = L L^\top$ and $W = L^{-1}$. Put each missing value at its mean, and whiten the
    row: $y = W (x - \mu)$. Factorise the columns of $W$ that belong to the missing features as
    $W_b = QR$, where $Q$ has orthonormal columns and $R$ is triangular. With
    $e = y - Q Q^\top y$,

    $$
    % result: Conditioning by projection
    \begin{gathered}
    x_b \mid x_a \sim N\big( (\mu + L e)_b,\; R^{-1} R^{-\top} \big) \\
    (x_a - \mu_a)^\top \Sigma_{aa}^{-1} (x_a - \mu_a) = \lVert e \rVert^2 \\
    \lvert\Sigma_{aa}\rvert = \lvert\Sigma\rvert\, \lvert R \rvert^2
    \end{gathered}
    $$

    The first line fills in missing values. The second scores a row that has them.

    Derivation:
        1. Moving the missing values by $t$ moves the whitened row to $y + W_b t = y + Q R t$.
        2. Split $y$ into $Q Q^\top y$ and the residual $e$, which is perpendicular to $Q$.
           The squared distance is then $\lVert e \rVert^2 + \lVert Q^\top y + R t \rVert^2$.
        3. As a function of $t$, the density is therefore a Gaussian of precision $R^\top R$.
           At its peak the second term is zero. The whitened row is then $e$, and so the row
           is $\mu + L e$.
        4. Integrating over $t$ removes the second term, and divides the density by
           $\lvert R \rvert$. What remains is the density of $x_a$.

    Args:
        Y: The rows $y$, of shape (..., n, d). The $n$ rows lack the same $q$ features.
        moves: $W_b^\top$, of shape (..., q, d).

    Returns:
        $e$ for each row, $R$ and $Q$.
    """
    Q, R = np.linalg.qr(moves.mT)  # step 1
    residuals = Y - (Y @ Q) @ Q.mT  # step 2
    return residuals, R, Q


class Projection(NamedTuple):
    """What `project_out` finds for n rows."""

    residuals: Floats  # e
    log_dets: Floats  # of the covariance of what each row has present
    ranks: Indices  # its dimension
    lost: Floats  # |Qᵀu|² for each of some whitened vectors u, of shape (vectors, n)


def condition_rows(Z: Floats, factors: Factors) -> tuple[Floats, Floats, Indices]:
    """Apply `project_out` to rows x - μ with any missing values, under a full covariance.

    Return each row's residual e, and the log determinant and dimension of what it has present.
    """
    return project_rows(Z, factors, factors.whitener.T[:0])[:3]


def project_rows(Z: Floats, factors: Factors, vectors: Floats) -> Projection:
    """Do as `condition_rows`, and find how much each row's projection takes from the `vectors`."""
    whitener, support, missing = factors.whitener, factors.support, np.isnan(Z)
    Z, rank = np.where(missing, 0.0, Z), len(whitener)
    if support is not None:
        missing[:, support.constant] = False
    ties = support if support is not None and len(support.tied) else None
    Y, counts, log_volume = Z @ whitener.T, missing.sum(axis=1), np.zeros(len(Z))
    lost = np.zeros((len(vectors), len(Z)))
    few = (counts <= FEW_MISSING) & (ties is None)
    if few.any():
        rows = np.flatnonzero(few)[(-counts[few]).astype(np.int8).argsort(kind="stable")]
        found = _gram_schmidt(Y[rows].T.copy(), missing[rows], whitener, vectors)
        Y[rows], log_volume[rows], lost[:, rows] = found
    others = np.flatnonzero(~few & (counts > 0))
    for columns, among in pattern_batches(missing[others]):
        rows = others[among]
        whitened, moves = Y[rows], whitener.T[columns]
        if ties is not None:
            whitened, moves, counts[rows] = _respect_ties(Z[rows], whitened, moves, columns, ties)
        residuals, R, Q = project_out(whitened, moves)
        Y[rows] = residuals[..., :rank]
        log_volume[rows] = np.log(abs(R.diagonal(axis1=1, axis2=2))).sum(axis=1, keepdims=True)
        if len(vectors):
            along = vectors @ Q[:, :rank]
            lost[:, rows] = np.einsum("pkq,pkq->kp", along, along)[:, :, None]
    return Projection(Y, factors.log_det + 2 * log_volume, rank - counts, lost)


def _gram_schmidt(
    Y: Floats, missing: Mask, whitener: Floats, vectors: Floats
) -> tuple[Floats, Floats, Floats]:
    """Find e, ln |R| and |Qᵀu|² for all rows. Those with most missing values must come first.

    Step j takes the j-th missing value of every row that has one. In the benchmark of missing
    values, where most rows have a pattern of their own, this is 3 times as fast as `project_out`.
    """
    counts, columns = missing.sum(axis=1), missing.nonzero()[1]
    starts, log_volume = counts.cumsum() - counts, np.zeros(len(missing))
    lost = np.zeros((len(vectors), len(missing)))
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
        lost[:, :n] += (vectors @ move) ** 2
        basis.append(move)
    return Y.T, log_volume, lost


def _respect_ties(
    Z: Floats, Y: Floats, moves: Floats, columns: Indices, support: Support
) -> tuple[Floats, Floats, Indices]:
    """Fill in what the other columns determine (a duplicate, say), and leave the rest free."""
    axes = support.axes[columns]
    # However many values are missing, no more directions than the rank can move the point.
    directions, cosines, _ = np.linalg.svd(axes, full_matrices=False)
    stiffness, identity = 1 - cosines**2, np.eye(cosines.shape[1])
    pinned = stiffness > 1e-10
    slope = support.project(Z) @ axes.mT @ directions
    moves = directions.mT @ (moves * support.scale[columns][:, :, None])
    Y = Y + (slope / np.where(pinned, stiffness, np.inf)[:, None, :]) @ moves
    # A pinned direction gets a dummy axis of its own, so that all patterns keep one shape.
    moves = np.concatenate([moves * ~pinned[:, :, None], identity * pinned[:, :, None]], axis=2)
    Y = np.concatenate([Y, np.zeros_like(slope)], axis=2)
    return Y, moves, (~pinned).sum(axis=1, keepdims=True)


def pattern_batches(missing: Mask) -> Iterator[Batch]:
    """Yield columns (p, q) and rows (p, c): p patterns, each with q missing values and c rows.

    Patterns of equal q and c share a batch, so one stacked NumPy call serves them all, whether
    every row has the same pattern or no two do.
    """
    if not len(missing):
        return
    packed = np.ascontiguousarray(np.packbits(missing, axis=1))
    keys = packed.view(f"V{packed.shape[1]}")[:, 0]
    order = keys.argsort(kind="stable")
    ranked = packed[order]
    starts = np.flatnonzero(np.append(True, (ranked[1:] != ranked[:-1]).any(axis=1)))
    counts = np.diff(starts, append=len(missing))
    patterns = missing[order[starts]]
    sizes = patterns.sum(axis=1)
    kinds = counts.astype(np.int64) * (missing.shape[1] + 1) + sizes
    for kind in np.unique(kinds):
        alike = np.flatnonzero(kinds == kind)
        q, c = int(sizes[alike[0]]), int(counts[alike[0]])
        for block in row_blocks(len(alike), (q + c) * missing.shape[1]):
            chosen = alike[block]
            columns = patterns[chosen].nonzero()[1].reshape(len(chosen), q)
            yield columns, order[starts[chosen, None] + np.arange(c)]


def e_step(
    Z: Floats, weights: Floats, precision: Floats, batches: list[Batch]
) -> tuple[Floats, Floats]:
    r"""Find the mean and the covariance of what is missing: the **E step**.

    Split each row into its observed part $x_o$ and its missing part $x_m$. Split the precision
    $\Lambda = \Sigma^{-1}$ likewise.

    $$
    % result: Expected value of a missing cell
    \begin{gathered}
    \hat x_m = \mu_m - \Lambda_{mm}^{-1} \Lambda_{mo} (x_o - \mu_o) \\
    C = \Lambda_{mm}^{-1}
    \end{gathered}
    $$

    Derivation:
        1. Let $z = x - \mu$, and hold $z_o$ fixed. The log density is then a constant plus
           $-\frac12 z_m^\top \Lambda_{mm} z_m - z_m^\top g$, where $g = \Lambda_{mo} z_o$.
        2. Completing the square shows a Gaussian in $z_m$. Its covariance is
           $C = \Lambda_{mm}^{-1}$, which is the same for all rows that lack the same features.
        3. Its mean is $-C g$.
        4. The M step needs only the sum of the rows' $C$, each padded with zeros.

    Args:
        Z: The rows $z$, of shape (n, d), with NaN for a missing value.
        weights: How many times each row counts, of shape (n,).
        precision: $\Lambda$, of shape (d, d).
        batches: Which columns are missing in which rows, grouped by pattern.

    Returns:
        The filled rows $\hat x - \mu$, and the weighted sum of $C$.
    """
    # `project_out` has the same answer, but this step takes
    # 2.4 to 3.7 times as long with it, at 4 to 100 features.
    d, Z = len(precision), np.where(np.isnan(Z), 0.0, Z)
    g = Z @ precision  # step 1
    total = np.zeros(d * d)
    for columns, rows in batches:
        cells = rows[:, :, None], columns[:, None, :]
        mm = columns[:, :, None] * d + columns[:, None, :]
        C = np.linalg.inv(precision.take(mm))  # step 2
        Z[cells] = -g[cells] @ C  # step 3
        C *= weights[rows].sum(axis=1)[:, None, None]
        np.add.at(total, mm.ravel(), C.ravel())  # step 4
    return Z, total.reshape(d, d)


def m_step(filled: Floats, weights: Floats, conditional: Floats) -> tuple[Floats, Floats]:
    r"""Estimate from the filled rows, and add their conditional covariances: the **M step**.

    $$
    % result: EM update for missing values
    \begin{gathered}
    \mu = \frac1n \sum_i \hat x_i \\
    \Sigma = \frac1n \sum_i \big[ (\hat x_i - \mu)(\hat x_i - \mu)^\top + C_i \big]
    \end{gathered}
    $$

    Derivation:
        1. Let $q$ be the density of $x_m$ that the E step found. The logarithm of a mean is at
           least the mean of the logarithm. So for any parameters $\theta$,

            $$
            \begin{aligned}
            &\ln p(x_o \mid \theta) \\
            &= \ln \mathbb{E}_q \frac{p(x_o, x_m \mid \theta)}{q(x_m)} \\
            &\ge \mathbb{E}_q \ln p(x_o, x_m \mid \theta) \\
            &\quad - \mathbb{E}_q \ln q(x_m)
            \end{aligned}
            $$

        2. At the present $\theta$ the ratio does not depend on $x_m$, so the two sides are
           equal. Whatever raises the right side therefore raises the likelihood.
        3. $\ln p(x \mid \theta)$ is linear in $x$ and $xx^\top$. The right side is thus greatest
           at the usual estimates, with each of these replaced by its expectation.
        4. The expectations are $\hat x$ and $\hat x \hat x^\top + C$. So the covariance of the
           filled rows gains the mean of $C$.

    Args:
        filled: $\hat x_i$, of shape (n, d).
        weights: How many times each row counts, of shape (n,).
        conditional: The weighted sum of $C_i$, of shape (d, d).
    """
    mean, cov = weighted_moments(filled, weights)  # step 3
    C = conditional / weights.sum()
    # Step 4, exactly symmetric.
    return mean, cov + (C + C.T) / 2


class Round(NamedTuple):
    """EM's next state, the last one's log determinants, and the condition of its covariances.

    A state is a matrix that holds the means, with the rows of the covariances beneath them.
    """

    state: Floats
    log_dets: Floats
    condition: float


Step: TypeAlias = Callable[[Floats], Round | None]
"""One E step and one M step. It gives None if a covariance of the state is singular."""


def run_em(
    step: Step, start: Floats, units: Floats, max_iter: int, progress: Progress = None
) -> tuple[Floats, int, Ending]:
    """Repeat `step` until nothing moves in these `units`. Return the state, rounds and ending."""
    rounds = zip(track(range(1, max_iter + 1), progress), _climb(step, start, units), strict=False)
    outcome: tuple[Floats, int, Ending] = start, 0, "unfinished"
    for count, (state, ending) in rounds:
        outcome = state, count, ending
        if ending != "unfinished":
            break
    return outcome


def _climb(step: Step, state: Floats, units: Floats) -> Iterator[tuple[Floats, Ending]]:
    """Yield the state after each round. Every third round extrapolates from the two before it."""
    reach = 1.0
    while (first := step(state)) is not None:
        yield first.state, "unfinished"
        if (second := step(first.state)) is None:
            state = first.state
            break
        one, two = (first.state - state) / units, (second.state - first.state) / units
        noise = 16 * EPS * second.condition
        # A covariance on its way to singular hardly moves, but its determinant keeps falling.
        steady = abs(second.log_dets - first.log_dets).max() < 1e-5 + noise
        converged = steady and abs(two).max() < SETTLED + noise
        yield second.state, "converged" if converged else "unfinished"
        # Steps that shrink by a steady ratio sum to 1 / (1 - ratio) of the first.
        bend = two - one
        leap = min(reach, max(1.0, float(np.linalg.norm(one) / (np.linalg.norm(bend) or 1.0))))
        landed = step(state + (2 * leap * one + leap**2 * bend) * units)
        if landed is None:
            state, reach = second.state, max(1.0, leap / 4)
        else:
            state, reach = landed.state, reach * 4 if leap == reach else reach
        yield state, "unfinished"
    yield state, "singular"


class Sample:
    """Weighted rows from which a density's `fit` learns by EM.

    Attributes:
        rows: The rows, with NaN for any missing value.
        shares: Their weights, which sum to 1.
        filled: The rows, with each missing value copied from a similar row.
        incomplete: Whether any value is missing.
    """

    def __init__(self, rows: Floats, weights: Floats, n_components: int = 1) -> None:
        self.incomplete = bool(np.isnan(rows).any())
        self.filled, self._short = rows, False
        if self.incomplete:
            rows, weights = distinct_rows(rows, weights)
            self.filled, missing = fill_from_neighbours(rows, weights), np.isnan(rows)
            self._batches = list(pattern_batches(missing))
            self._size = max(weights.sum(), len(rows))
            complete = self._size * weights[~missing.any(axis=1)].sum() / weights.sum()
            self._short = complete < 2 * rows.shape[1] * n_components
        self.rows, self.shares = rows, weights / weights.sum()

    def expect(self, shares: Floats, mean: Floats, factors: Factors) -> tuple[Floats, Floats]:
        """Take the E step under this Gaussian, in units of its standard deviations."""
        if not self.incomplete:
            return self.rows, np.zeros((len(mean), len(mean)))
        root, whitener = (part if part.ndim == 2 else np.diag(part) for part in factors[:2])
        sd = np.sqrt((root**2).sum(axis=1))
        W = whitener * sd
        Z, conditional = e_step((self.rows - mean) / sd, shares, W.T @ W, self._batches)
        return mean + Z * sd, conditional * np.outer(sd, sd)

    def shrink(self, cov: Floats, share: float = 1.0) -> Floats:
        """Imagine √d uncorrelated rows, if the complete rows are so few that `cov` could flatten.

        `share` is the part of the sample that stands behind this covariance.
        """
        if not self._short:
            return cov
        beta = 1 / (1 + self._size * share / len(cov) ** 0.5)
        shrunk: Floats = (1 - beta) * cov + beta * np.diag(cov.diagonal())
        return shrunk


def incomplete_moments(rows: Floats, weights: Floats, max_iter: int) -> tuple[Floats, Floats]:
    """Run EM for one Gaussian. The covariance that it ends on may be singular."""
    origin = np.nanmedian(rows, axis=0)
    sample = Sample(rows - origin, weights)

    def step(state: Floats) -> Round | None:
        if (found := factorise(state[None, 1:])) is None:
            return None
        filled, conditional = sample.expect(sample.shares, state[0], found[0])
        mean, cov = m_step(filled, sample.shares, conditional)
        # Past the limit, the allowance for rounding would let a slow collapse pass as converged.
        condition = min((found[0].whitener ** 2 @ state[1:].diagonal()).sum(), 1e9)
        return Round(np.vstack([mean, sample.shrink(cov)]), np.array(found[0].log_det), condition)

    mean, cov = weighted_moments(sample.filled, sample.shares)
    start, sd = np.vstack([mean, np.diag(cov.diagonal())]), np.sqrt(cov.diagonal())
    state, _, ending = run_em(step, start, np.vstack([sd, np.outer(sd, sd)]), max_iter)
    if ending == "unfinished":
        warn_unsettled("Gaussian", max_iter)
    return origin + state[0], state[1:]
