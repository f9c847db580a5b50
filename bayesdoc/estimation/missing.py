r"""Four fish are measured, and the scales fail for the longest. Its weight is a
**missing value** (<span lang="zh">缺失值</span>). The mean of the other three weights is
too low, because long fish are heavy. Dropping the row would also discard a good length.
Filling in a guess would treat the guess as a measurement.

The **expectation-maximisation** (EM) algorithm of [Dempster, Laird and Rubin (1977)][dempster-1977]
uses what was measured, and allows for its uncertainty about the rest. `LDA`, `QDA` and `RDA` run it
whenever `X` has a missing value: NaN, None, pandas' `NA` or Polars' null.

EM assumes that values are **missing at random**. Whether a value is missing may depend on the class
and on the values that were measured. Given those, it must not depend on the value itself.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from bayesdoc._core.errors import TooFewRowsError
from bayesdoc._core.limits import MOST_EM_FEATURES
from bayesdoc._core.moments import (
    Moments,
    Structure,
    class_means,
    class_members,
    class_moments,
    outer_products,
    varying_columns,
)
from bayesdoc._core.types import Array, Floats, Indices, Mask, Progress
from bayesdoc.densities._fitting import weighted_moments
from bayesdoc.densities.conditioning import Batch, Round, e_step, m_step, pattern_batches, run_em
from bayesdoc.estimation.shrinkage import (
    Estimate,
    Regularisation,
    borrow,
    estimate_gaussians,
    mean_variance,
    singular,
)
from bayesdoc.estimation.support import fill_unseen, find_support

TRIAL_ROUNDS = 300  # after which a covariance with few complete rows is taken to be flattening
COLLAPSED = 1e-10  # the share of a feature's variance that the others leave unexplained


class Completion(NamedTuple):
    """The expected moments of the complete rows, their Gaussians, and how EM ended."""

    moments: Moments
    estimate: Estimate
    rounds: int
    converged: bool


def expectation_maximisation(
    X: Array,
    codes: Array,
    weights: Floats | None,
    structure: Structure,
    regularisation: Regularisation,
    max_iter: int,
    progress: Progress = None,
) -> Completion:
    r"""Find the Gaussians that make the measured cells most likely.

    Each round fills in the missing values by their conditional means, and estimates again. Where
    most of a column is missing, the steps are short and all in one direction. Every third round
    therefore extrapolates from two steps to the point that they are approaching.

    Any shrinkage is applied in every M step. With `shrinkage="auto"`, a covariance starts with none
    if it has $2d$ complete rows, or $20d$ values of each feature. With fewer, it can collapse onto
    the complete rows, and the likelihood may have no maximum. If the table has few rows, or a
    covariance still becomes singular, held-out rows then choose a weight and EM is run again. If
    `max_iter` rounds do not settle it, the estimator gives a `ConvergenceWarning`. It takes at most
    2,000 features.

    Computed by:
        `e_step` and `m_step`, in turn.

    Examples:
        The three salmon that were weighed average 3. Their weights rise with their lengths, so
        the fourth was probably heavier.

        >>> import bayesdoc as bd
        >>> salmon = [[3, 2], [4, 4], [5, 3], [8, None]]
        >>> bass = [[9, 5], [10, 7], [11, 6]]
        >>> model = bd.LDA().fit(salmon + bass, ["salmon"] * 4 + ["sea bass"] * 3)
        >>> model.means_[0].round(3), model.converged_
        (array([5. , 3.5]), True)
    """
    if X.shape[1] > MOST_EM_FEATURES:
        raise ValueError(
            f"X has missing cells and {X.shape[1]} features, and EM takes at most "
            f"{MOST_EM_FEATURES}. Use GaussianNB, or fill in the missing values."
        )
    mends = isinstance(regularisation.shrinkage, str)
    rows = _Rows(X, codes, weights, structure, regularisation.pooling, mends=mends)
    attempts = [(regularisation.shrinkage, False)]  # each weight, and whether it is only on trial
    if mends:
        d, behind = rows.support.rank, borrow(rows.sizes, regularisation.pooling)
        sure, likely = rows.have_a_maximum()
        first = d / (d + behind) * ~(sure | likely), bool((likely & ~sure).any())
        attempts = [first, (d / (d + behind), False)]
    for shrinkage, on_trial in attempts:
        within = regularisation._replace(ddof=0, shrinkage=shrinkage, variance=rows.sphere(0))
        step = partial(rows.step, regularisation=within)
        most = min(max_iter, TRIAL_ROUNDS) if on_trial else max_iter
        state, rounds, ending = run_em(step, rows.start, rows.units, most, progress)
        if ending == "converged" or (ending == "unfinished" and (not on_trial or most == max_iter)):
            moments = rows.moments(state)
            final = within._replace(
                ddof=regularisation.ddof, variance=rows.sphere(regularisation.ddof)
            )
            estimate = estimate_gaussians(moments, final, rows.support)
            return Completion(moments, estimate, rounds, ending == "converged")
    raise singular(regularisation.shrinkage)


class _Part(NamedTuple):
    """The rows behind one covariance, sorted by class, with each class's number of them."""

    Z: Floats
    weights: Floats
    sizes: Indices
    batches: list[Batch]


def _part(classes: list[tuple[Floats, Floats]]) -> _Part:
    Z, weights = map(np.concatenate, zip(*classes, strict=True))
    sizes = np.array([len(w) for _, w in classes])
    return _Part(Z, weights, sizes, list(pattern_batches(np.isnan(Z))))


class _Rows:
    """The rows, in range units and measured from their class's mean of the cells present.

    A class's complete rows are the same in every round. So one row at their mean stands for them
    all, and their scatter about it is kept in `fixed`.
    """

    def __init__(
        self,
        X: Array,
        codes: Array,
        weights: Floats | None,
        structure: Structure,
        pooling: float,
        *,
        mends: bool,
    ) -> None:
        n_classes, d = int(codes.max()) + 1, X.shape[1]
        seen = class_moments(X, codes, n_classes, "diagonal", weights)
        self.seen = replace(fill_unseen(seen), structure=structure)
        self.shared = structure == "shared"
        varies = np.isin(np.arange(d), varying_columns(self.seen))
        self.scale = np.where(varies, self.seen.high - self.seen.low, 1.0)
        self.sizes = seen.counts.sum(keepdims=True) if self.shared else seen.counts
        variances = self.seen.squares() / self.seen.cell_counts / self.scale**2
        self.variances = np.where(variances > 1e-28, variances, 1.0) * varies
        present = np.broadcast_to(seen.cell_counts, (n_classes, d))
        # A class that never shows a feature, and has nobody to learn it from, keeps what
        # `fill_unseen` lent it.
        learned = varies & ((present > 0) | self.shared | (pooling > 0))
        # Where a class never varies, its missing values are taken not to vary either.
        flat = (variances <= 1e-28) & (present > 1) & (mends and not pooling)
        flat &= flat.all(axis=0) | (not self.shared)
        learned &= ~flat
        self.pooling, self.complete = pooling, np.zeros(n_classes)
        self.fewest = np.where(learned, present, seen.counts[:, None])
        self.uncertain = learned & (present < seen.counts[:, None] * (1 - 1e-12))

        self.fixed = np.zeros((len(self.sizes), d, d))
        parts = []
        first_variances = np.empty((n_classes, d))
        for k, members in enumerate(class_members(codes, n_classes)):
            Z = (X[members] - self.seen.means[k]) / self.scale
            w = np.ones(len(Z)) if weights is None else weights[members]
            # At first a missing value has its column's mean and variance.
            first_variances[k] = (w @ np.isnan(Z)) * self.variances[k] * ~flat[k]
            Z[np.isnan(Z) & ~learned[k]] = 0
            fixed, whole = np.diag(first_variances[k] * ~learned[k]), ~np.isnan(Z).any(axis=1)
            if whole.any():
                (mean, cov), self.complete[k] = weighted_moments(Z[whole], w[whole]), w[whole].sum()
                Z, w = np.vstack([Z[~whole], mean]), np.append(w[~whole], self.complete[k])
                fixed += self.complete[k] * cov
            self.fixed[k % len(self.fixed)] += fixed
            parts.append((Z, w))
        # Classes that share a covariance also share the work on each pattern.
        self.parts = [_part(parts)] if self.shared else [_part([part]) for part in parts]
        firsts = (first_variances * learned).reshape(len(self.parts), -1, d).sum(axis=1)
        self.start = self._state(
            (np.nan_to_num(part.Z), np.diag(first))
            for part, first in zip(self.parts, firsts, strict=True)
        )
        # Its conditional variance keeps an incomplete column out of any linear relation.
        self.support = find_support(self.moments(self.start))
        self.most_repaired: Array | float = np.inf
        sd = np.sqrt(np.where(varies, self.variances, 1.0))
        spread = sd.max(axis=0, keepdims=True) if self.shared else sd
        self.units = np.vstack([sd, *outer_products(spread, "full")])

    def have_a_maximum(self) -> tuple[Mask, Mask]:
        """Tell which covariances surely need no shrinkage, and which are likely not to.

        Only complete rows see every direction at once. If they lie in a plane, a covariance can
        flatten onto it, and the likelihood may rise for ever. With many other rows, EM stops at a
        local maximum far from there.
        """
        alpha, d = 1.0 if self.shared else self.pooling, self.support.rank
        complete, fewest = borrow(self.complete, alpha), borrow(self.fewest, alpha).min(axis=1)
        return (complete >= 2 * d)[: len(self.sizes)], (fewest >= 20 * d)[: len(self.sizes)]

    def moments(self, state: Floats) -> Moments:
        """Return to the user's units."""
        K = len(self.complete)
        offsets, covs = state[:K], state[K:].reshape(self.fixed.shape)
        return replace(
            self.seen,
            means=self.seen.means + offsets * self.scale,
            remainders=np.zeros_like(offsets),
            scatter=covs * self.sizes[:, None, None] * np.outer(self.scale, self.scale),
            present=None,
        )

    def sphere(self, ddof: int) -> float:
        """Return v from the cells present, so that it is a prior which EM cannot wear down."""
        seen = replace(self.seen, structure="diagonal")
        columns = find_support(seen)
        variance = mean_variance(seen, columns, ddof)
        return variance * columns.rank / max(self.support.rank, 1)

    def step(self, state: Floats, regularisation: Regularisation) -> Round | None:
        """Take one round of EM, or return None if this state is singular."""
        try:
            estimate = estimate_gaussians(self.moments(state), regularisation, self.support)
        except TooFewRowsError:
            return None
        gaussians = estimate.gaussians
        self.most_repaired = np.minimum(self.most_repaired, estimate.repaired)
        if (estimate.repaired > self.most_repaired).any():  # a collapse, and not a flat direction
            return None
        whiteners = (g.whitener_matrix * self.scale for g in gaussians[: len(self.fixed)])
        precisions = [W.T @ W for W in whiteners]
        inflation = np.array([precision.diagonal() for precision in precisions]) * self.variances
        unshrunk = self.uncertain & (estimate.shrinkage == 0)[:, None]
        if (inflation[unshrunk] * COLLAPSED > 1).any():
            return None

        means = state[: len(gaussians)].reshape(len(self.parts), -1, state.shape[1])

        def expect(part: _Part, own: Floats, precision: Floats) -> tuple[Floats, Floats]:
            centres = own.repeat(part.sizes, axis=0) if self.shared else own
            filled, conditional = e_step(part.Z - centres, part.weights, precision, part.batches)
            return filled + centres, conditional

        log_dets = np.array([g.factors.log_det for g in gaussians])
        condition = max(1.0, inflation.sum(axis=1).max())
        return Round(self._state(map(expect, self.parts, means, precisions)), log_dets, condition)

    def _state(self, expectations: Iterable[tuple[Floats, Floats]]) -> Floats:
        """Take the M step on each part's filled rows, and add the scatter of the complete rows."""
        means, covs = np.empty_like(self.seen.means), self.fixed / self.sizes[:, None, None]
        for j, (filled, conditional) in enumerate(expectations):
            _, w, sizes, _ = self.parts[j]
            if self.shared:
                c, delta, filled = class_means(filled, sizes, w[:, None], self.seen.counts[:, None])
                means, cov = c + delta, m_step(filled, w, conditional)[1]
            else:
                means[j], cov = m_step(filled, w, conditional)
            covs[j] += cov
        return np.vstack([means, covs.reshape(-1, means.shape[1])])
