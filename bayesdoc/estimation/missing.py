r"""Four fish are measured, and the scales fail for the longest. The mean of the other three
weights is too low, because long fish are heavy. Dropping the row would also throw away a good
length. Filling in a guess would pretend that we had weighed it.

**Expectation maximisation** (EM) uses what was measured, and keeps count of its doubt about the
rest. `LDA`, `QDA` and `RDA` run it whenever `X` has a missing cell: NaN, None, pandas' `NA` or
Polars' null. `GaussianNB` has no need to. Its likelihood is a product over features, so skipping
the cell is already maximum likelihood.

Both assume that a cell is **missing at random**: whether it is missing may depend on the class
and on the cells that were measured, but not on its own value.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesdoc._core.cholesky import factorise, rounding_level
from bayesdoc._core.errors import TooFewRowsError
from bayesdoc._core.inputs.arrays import track
from bayesdoc._core.limits import MOST_EM_FEATURES
from bayesdoc._core.moments import (
    Moments,
    Structure,
    class_members,
    class_moments,
    outer_products,
    varying_columns,
)
from bayesdoc._core.types import EPS, Array, Floats, Progress
from bayesdoc.densities.conditioning import fill_gaps, pattern_batches
from bayesdoc.estimation.shrinkage import (
    Estimate,
    Regularisation,
    borrow,
    estimate_gaussians,
    mean_variance,
    scatter_in,
    singular,
)
from bayesdoc.estimation.support import fill_unseen, find_support

SETTLED = 1e-9  # the change in a round, in standard deviations and their squares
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
    recipe: Regularisation,
    max_iter: int,
    progress: Progress = None,
) -> Completion:
    r"""Find the Gaussians that make the measured cells most likely.

    Split each row into its observed part $x_o$ and its missing part $x_m$, and split the
    precision $\Lambda = \Sigma^{-1}$ of its class likewise. The **E step** finds the mean and
    covariance of what is missing:

    $$
    % result: Expected value of a missing cell
    \hat x_m = \mu_m - \Lambda_{mm}^{-1} \Lambda_{mo} (x_o - \mu_o) \qquad C = \Lambda_{mm}^{-1}
    $$

    The **M step** estimates as usual from the filled rows $\hat x_i$, but adds each row's $C_i$,
    padded with zeros, to the scatter:

    $$
    % result: EM update for missing values
    \mu = \frac1n \sum_i \hat x_i \qquad
    \Sigma = \frac1n \sum_i \big[ (\hat x_i - \mu)(\hat x_i - \mu)^\top + C_i \big]
    $$

    Derivation:
        1. With $z = x - \mu$ and $z_o$ fixed, the log density is a constant plus
           $-\frac12 z_m^\top \Lambda_{mm} z_m - z_m^\top \Lambda_{mo} z_o$. Completing the square
           shows a Gaussian in $z_m$, of mean $-\Lambda_{mm}^{-1} \Lambda_{mo} z_o$ and covariance
           $\Lambda_{mm}^{-1}$. That is the E step. Call this density $q$.
        2. For any parameters $\theta$, the logarithm of a mean is at least the mean of the
           logarithm, so

            $$
            \ln p(x_o \mid \theta) = \ln \mathbb{E}_q \frac{p(x_o, x_m \mid \theta)}{q(x_m)}
            \ge \mathbb{E}_q \ln p(x_o, x_m \mid \theta) - \mathbb{E}_q \ln q(x_m)
            $$

        3. At the present $\theta$ the ratio does not depend on $x_m$, so the two sides are
           equal. Whatever raises the right side therefore raises the likelihood.
        4. $\ln p(x \mid \theta)$ is linear in $x$ and $xx^\top$, whose expectations are $\hat x$
           and $\hat x \hat x^\top + C$. The right side is thus greatest at the usual estimates,
           taken from those. That is the M step.

        Rows with the same gaps share $C$, so it is found once for each pattern. Where most of a
        column is missing, the steps are short and all in one direction. The code then
        extrapolates from two steps to the point that they are approaching.

    Any shrinkage is applied in every M step. With `shrinkage="auto"` there is none if the
    complete rows alone would need none: at least $2d$ of them stand behind each covariance, and
    they vary in every direction. With fewer, a covariance can flatten onto them, and the
    likelihood may have no maximum. If `max_iter` rounds do not settle it, the estimator gives a
    `ConvergenceWarning`.
    It takes at most 2,000 features.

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
            f"{MOST_EM_FEATURES}. Use GaussianNB, or fill the gaps in."
        )
    rows = _Rows(X, codes, weights, structure, recipe.pooling)
    outcome = None
    if recipe.shrinkage == "auto":
        if rows.has_a_maximum():
            outcome = _settle(rows, recipe._replace(shrinkage=0.0), max_iter, progress)
        recipe = recipe._replace(shrinkage="always" if outcome is None else 0.0)
    outcome = outcome or _settle(rows, recipe, max_iter, progress)
    if outcome is None:
        raise singular(recipe.shrinkage)
    moments, recipe = rows.moments(outcome[0]), recipe._replace(variance=rows.sphere(recipe.ddof))
    return Completion(moments, estimate_gaussians(moments, recipe, rows.support), *outcome[1:])


class _Step(NamedTuple):
    """The next state, the last one's log determinants, and what rounding alone may change."""

    state: Floats
    log_dets: Floats
    noise: float


class _Rows:
    """The rows, in range units and measured from their class's mean of the cells present.

    EM's state is one vector: each class's mean, and then the scatter per row.
    """

    def __init__(
        self, X: Array, codes: Array, weights: Floats | None, structure: Structure, pooling: float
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
        self.pooling, self.complete = pooling, np.zeros(n_classes)
        self.uncertain = learned & (present < seen.counts[:, None] * (1 - 1e-12))

        self.parts = []
        self.sums = np.zeros((n_classes, d))
        self.squares = np.zeros((len(self.sizes), d, d))
        first_sums, first_squares = self.sums.copy(), self.squares.copy()
        for k, members in enumerate(class_members(codes, n_classes)):
            Z = (X[members] - self.seen.means[k]) / self.scale
            w = np.ones(len(Z)) if weights is None else weights[members]
            gaps = np.isnan(Z)
            Z[gaps] = 0
            doubt, gaps = (w @ gaps) * self.variances[k], gaps & learned[k]
            whole = ~gaps.any(axis=1)
            self._add(self.sums, self.squares, k, Z[whole], w[whole], np.diag(doubt * ~learned[k]))
            self.complete[k], Z, w = w[whole].sum(), Z[~whole], w[~whole]
            self._add(first_sums, first_squares, k, Z, w, np.diag(doubt * learned[k]))
            self.parts.append((Z, w, list(pattern_batches(gaps[~whole]))))
        self.start = self._state(self.sums + first_sums, self.squares + first_squares)
        # The doubt keeps every column with gaps out of any linear relation, now and later.
        self.support = find_support(self.moments(self.start))
        sd = np.sqrt(np.where(varies, self.variances, 1.0))
        spread = sd.max(axis=0, keepdims=True) if self.shared else sd
        self.units = np.append(sd, outer_products(spread, "full"))

    def has_a_maximum(self) -> bool:
        """Tell whether the complete rows alone would need no shrinkage.

        Only they see every direction at once. If they lie in a plane, a covariance can flatten
        onto it at no cost to the other rows, and the likelihood may rise for ever.
        """
        behind = self.complete.sum() if self.shared else borrow(self.complete, self.pooling).min()
        if behind < 2 * self.support.rank:
            return False
        roots = np.sqrt(np.where(self.complete > 0, self.complete, 1.0))[:, None]
        scatter = self.squares - outer_products(self.sums / roots, self.seen.structure)
        scatter = self.support.project_covariances(scatter * np.outer(self.scale, self.scale))
        margin = rounding_level(1) * self.squares.trace(axis1=1, axis2=2)[:, None, None]
        scatter = borrow(scatter - margin * np.eye(self.support.rank), self.pooling)
        return not self.support.rank or factorise(scatter) is not None

    def moments(self, state: Floats) -> Moments:
        """Return to the user's units."""
        offsets, covs = self._split(state)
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
        variance = mean_variance(seen, scatter_in(seen, columns), columns, ddof)
        return variance * columns.rank / max(self.support.rank, 1)

    def step(self, state: Floats, recipe: Regularisation) -> _Step | None:
        """Take one round of EM, or return None if this state is singular."""
        try:
            gaussians = estimate_gaussians(self.moments(state), recipe, self.support).gaussians
        except TooFewRowsError:
            return None
        offsets, sums, squares = self._split(state)[0], self.sums.copy(), self.squares.copy()
        condition = 1.0
        for k, (rows, w, batches) in enumerate(self.parts):
            if k == 0 or not self.shared:
                whitener = gaussians[k].whitener_matrix * self.scale
                precision = whitener.T @ whitener
            inflation = precision.diagonal() * self.variances[k]
            tight, condition = inflation * COLLAPSED > 1, max(condition, inflation.sum())
            if recipe.shrinkage == 0 and (tight & self.uncertain[k]).any():
                return None
            Z = rows - offsets[k]
            doubt = fill_gaps(Z, precision, batches, w)
            self._add(sums, squares, k, Z + offsets[k], w, doubt)
        log_dets = np.array([g.factors.log_det for g in gaussians])
        return _Step(self._state(sums, squares), log_dets, 16 * EPS * condition)

    def _add(
        self, sums: Floats, squares: Floats, k: int, Z: Floats, w: Floats, doubt: Floats
    ) -> None:
        sums[k] += w @ Z
        Z = Z * np.sqrt(w)[:, None]
        squares[0 if self.shared else k] += Z.T @ Z + (doubt + doubt.T) / 2

    def _state(self, sums: Floats, squares: Floats) -> Floats:
        counts = self.seen.counts[:, None]
        scatter = squares - outer_products(sums / np.sqrt(counts), self.seen.structure)
        return np.append(sums / counts, scatter / self.sizes[:, None, None])

    def _split(self, state: Floats) -> tuple[Floats, Floats]:
        n_classes, d = self.sums.shape
        return state[: n_classes * d].reshape(-1, d), state[n_classes * d :].reshape(-1, d, d)


def _settle(
    rows: _Rows, recipe: Regularisation, max_iter: int, progress: Progress
) -> tuple[Floats, int, bool] | None:
    """Return the last state, the rounds taken and whether they settled. None if singular."""
    state, rounds, recipe = rows.start, 0, recipe._replace(ddof=0, variance=rows.sphere(0))
    for rounds, found in zip(
        track(range(1, max_iter + 1), progress), _climb(rows, recipe), strict=False
    ):
        if found is None:
            return None
        state, settled = found
        if settled:
            return state, rounds, True
    return state, rounds, False


def _climb(rows: _Rows, recipe: Regularisation) -> Iterator[tuple[Floats, bool] | None]:
    """Yield the state after each round and whether it has settled, and None if it is singular."""
    state, reach = rows.start, 1.0
    while (first := rows.step(state, recipe)) is not None:
        yield first.state, False
        if (second := rows.step(first.state, recipe)) is None:
            break
        one, two = (first.state - state) / rows.units, (second.state - first.state) / rows.units
        # A covariance on its way to singular hardly moves, but its determinant keeps falling.
        steady = abs(second.log_dets - first.log_dets).max() < 1e-5 + second.noise
        yield second.state, steady and abs(two).max() < SETTLED + second.noise
        # Steps that shrink by a steady ratio sum to 1 / (1 - ratio) of the first.
        bend = two - one
        leap = min(reach, max(1.0, float(np.linalg.norm(one) / (np.linalg.norm(bend) or 1.0))))
        landed = rows.step(state + (2 * leap * one + leap**2 * bend) * rows.units, recipe)
        if landed is None:
            state, reach = second.state, max(1.0, leap / 4)
        else:
            state, reach = landed.state, reach * 4 if leap == reach else reach
        yield state, False
    yield None
