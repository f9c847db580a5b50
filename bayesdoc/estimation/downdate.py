r"""We want the density of a sample $x$ under the Gaussian that is fitted to the other samples. We
can find it from the full fit, in three steps. First we remove $x$ from the mean and the scatter.
Then we find the new covariance. Last, we find the distance and the determinant that the density
needs. Removing a sample from a fit in this way is called a **downdate**.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.cholesky import Support, diagonals, rounding_level
from bayesdoc._core.moments import Moments
from bayesdoc._core.types import Array, Floats, Indices, Mask
from bayesdoc.densities.conditioning import condition_rows
from bayesdoc.estimation.covariance import is_short_of_rows, rounding_variance, rows_behind
from bayesdoc.estimation.shrinkage import (
    FEWEST_TO_FADE,
    Estimate,
    Regularisation,
    borrow,
    counts_in,
    mean_variance,
    scatter_in,
    weights_by_count,
)
from bayesdoc.estimation.support import between_classes, fill_unseen, find_support

# If removing a row leaves less than this share of some variance, subtraction has lost its digits.
LEAST_LEFT = 1e-4
NOTHING_LEFT = 1e-9


def moments_without_row(n: Floats, r: Floats | float) -> tuple[Floats, Floats]:
    r"""Removing a sample moves the mean away from it, and reduces the scatter.

    A class has $n$ samples and the mean $\mu$. Its **scatter** is
    $S = \sum_i (x_i - \mu)(x_i - \mu)^\top$. We remove one sample $x$, and write $z = x - \mu$. The
    sample has the weight $r$, which is 1 unless the samples are weighted. The other samples have
    the mean $\mu'$ and the scatter $S'$, where

    $$
    % result: Moments without one row
    \begin{gathered}
    x - \mu' = \frac{n}{n - r}\, z \\
    S' = S - g\, z z^\top, \quad g = \frac{r n}{n - r}
    \end{gathered}
    $$

    Derivation:
        1. The other samples add up to $n \mu - r x$. Dividing by $n - r$ gives
           $\mu' = \mu - r z / (n - r)$. Subtract this from $x$ to get the first formula.
        2. The scatter of the other samples about the old mean $\mu$ is $S - r z z^\top$. Their
           scatter about their own mean is smaller by $(n - r)(\mu' - \mu)(\mu' - \mu)^\top$. By
           step 1, that is $r^2 z z^\top / (n - r)$. The two amounts that we subtract add up to
           $g\, z z^\top$.

    Returns:
        The factor $n / (n - r)$, and $g$.
    """
    stretch = 1 + r / (n - r)  # step 1
    g = r * stretch  # step 2
    return stretch, g


def covariance_without_row(
    S: Floats, g: Floats, m: Floats, beta: Floats | float, v: Floats | float
) -> tuple[Floats, Floats]:
    r"""The new covariance is a matrix $D$, minus a term that comes from the removed sample.

    Without shrinkage, the covariance is $S' / m$. For maximum likelihood, the divisor $m$ is the
    number of samples that remain. Shrinkage with the weight $\beta$ mixes this estimate with $v I$,
    where $v$ is the mean variance of the features. Then

    $$
    % result: Covariance without one row
    \begin{gathered}
    \Sigma' = D - c\, z z^\top \\
    D = \frac{1 - \beta}{m}\, S + \beta v I \\
    c = \frac{1 - \beta}{m}\, g
    \end{gathered}
    $$

    Derivation:
        1. The estimate is $\Sigma' = (1 - \beta)\, S' / m + \beta v I$. So $S'$ is multiplied by
           $(1 - \beta) / m$.
        2. Substitute $S' = S - g\, z z^\top$. The terms that do not contain $z$ add up to $D$.
        3. The remaining term is $-c\, z z^\top$.

    Use the eigenvectors of $S$ as axes. Then $D$ is diagonal, whichever sample is removed, and so
    it is easy to invert. The eigenvectors are computed only once.

    Returns:
        The diagonal of $D$, and $c$. The argument `S` is a diagonal too.
    """
    factor = (1 - beta) / m  # step 1
    D = factor * S + beta * v  # step 2
    c = factor * g  # step 3
    return D, c


def distance_without_row(uu: Floats, uz: Floats, zz: Floats, c: Floats) -> tuple[Floats, Floats]:
    r"""The new distance and determinant follow from those of $D$, with no new inverse.

    A Gaussian density needs a squared Mahalanobis distance and a determinant. Let $u$ be $x$ minus
    the mean of the class that we are scoring. For the sample's own class, that mean is $\mu'$. With
    $h = c\, z^\top D^{-1} z$,

    $$
    % result: Distance and determinant without one row
    \begin{aligned}
    &u^\top (D - c\, z z^\top)^{-1} u \\
    &\quad = u^\top D^{-1} u + \frac{c\, (u^\top D^{-1} z)^2}{1 - h} \\
    &\lvert D - c\, z z^\top \rvert = (1 - h)\, \lvert D \rvert
    \end{aligned}
    $$

    Derivation:
        1. The inverse of $D - c\, z z^\top$ is $D^{-1} + c\, D^{-1} z z^\top D^{-1} / (1 - h)$.
           This is the **Sherman-Morrison formula**. To check it, multiply the two matrices. The
           terms in $z z^\top D^{-1}$ cancel, and $I$ remains.
        2. Multiply this inverse by $u^\top$ on the left and by $u$ on the right. That gives the
           distance.
        3. Write $D - c\, z z^\top = D M$, where $M = I - c\, D^{-1} z z^\top$. The vector
           $D^{-1} z$ is an eigenvector of $M$, with the eigenvalue $1 - h$. Every vector
           perpendicular to $z$ has the eigenvalue 1. A determinant is the product of the
           eigenvalues, so $\lvert M \rvert = 1 - h$.

    Args:
        uu: $u^\top D^{-1} u$.
        uz: $u^\top D^{-1} z$.
        zz: $z^\top D^{-1} z$.
        c: $c$.

    Returns:
        The squared distance, and $1 - h$.
    """
    left = 1 - c * zz  # 1 - h, of steps 1 and 3
    distance = uu + c * uz**2 / left  # step 2
    return distance, left


class Terms(NamedTuple):
    """Held-out squared distances, log determinants and dimensions, each (K, weights, n).

    The log determinants of a row lack one constant. `inexact` marks the rows that a refit would
    score otherwise. A distance is infinite if the row leaves its class too few rows for it.
    """

    distances: Floats
    log_dets: Floats
    dimensions: Floats
    inexact: Mask

    @property
    def log_likelihoods(self) -> Floats:
        """The Gaussian log densities, up to a constant in each row."""
        return -0.5 * (self.distances + self.log_dets)


class _Shape(NamedTuple):
    """A scatter that is diagonal along `axes`, and the weights of shrinkage to try on it."""

    spectrum: Floats
    axes: Floats  # empty if they are the coordinates themselves
    betas: Floats
    log_volume: float = 0.0
    least_left: float = LEAST_LEFT


class Downdate:
    """Score training rows, each by the Gaussians of the others.

    Args:
        moments: Each class's moments, or their expectations after EM.
        regularisation: How they become covariances.
        support: The directions that vary, if they have been found.
    """

    def __init__(
        self, moments: Moments, regularisation: Regularisation, support: Support | None = None
    ) -> None:
        self.given, self.regularisation = moments, regularisation
        self.judged = is_short_of_rows(moments)
        self.moments = moments = fill_unseen(moments)
        self.support = support = support or find_support(moments)
        self.shared, self.diagonal = (moments.structure == s for s in ("shared", "diagonal"))
        self.alpha = 1.0 if self.shared else regularisation.pooling
        self.counts = counts_in(moments, support)
        self.divisors = borrow(self.counts - regularisation.ddof, self.alpha)
        self.rows = borrow(moments.counts, self.alpha)
        self.variance = regularisation.variance or mean_variance(
            moments, support, regularisation.ddof
        )
        self.centres = support.project(moments.means - moments.means[0])

    def along_path(self, X: Array, codes: Array, removed: Floats, betas: Floats) -> Terms:
        """Give near terms at every weight in `betas`, which has a row for each covariance."""
        shapes = [self._decomposed(j, own[:, None, None]) for j, own in enumerate(betas)]
        return self._terms(X, codes, removed, shapes, None, exact=False)

    def under(self, estimate: Estimate, X: Array, codes: Array, removed: Floats) -> Terms:
        """Give the terms for this estimate, exactly wherever that is possible."""
        incomplete = not self.diagonal and bool(np.isnan(X).any())
        shapes = [
            self._decomposed(j, np.full((1, 1, 1), beta))
            if self.diagonal or (beta and not incomplete)
            else self._whitened(j, estimate)
            for j, beta in enumerate(estimate.shrinkage[: len(self.scatter)].tolist())
        ]
        terms = self._terms(X, codes, removed, shapes, estimate if incomplete else None, exact=True)
        inexact = terms.inexact | incomplete | self._changes_the_weights(codes, removed)
        if self.moments is not self.given and self.given.present is not None:
            inexact |= not self.given.present[:, self.support.free].all()
        if not inexact.all() and (estimate.shrinkage.any() or estimate.repaired.any()):
            inexact |= self._sets_the_units(X, removed, reach=bool(estimate.shrinkage.any()))
        return terms._replace(inexact=inexact)

    def among(self, classes: Indices) -> "Downdate":
        """Keep only some classes, whose covariances are not pooled."""
        regularisation = self.regularisation._replace(variance=self.variance)
        return Downdate(self.moments.take(classes), regularisation, self.support)

    @cached_property
    def scatter(self) -> Floats:
        """The sums of squares, in the support's coordinates."""
        return scatter_in(self.moments, self.support)

    @cached_property
    def scatters(self) -> Floats:
        """The scatter behind each covariance, after pooling, with no variance of mere rounding."""
        if self.diagonal:
            noise = self.support.project_covariances(rounding_variance(self.moments))
            return self.scatter * (self.scatter > noise * self.divisors)
        return borrow(self.scatter, self.alpha) if self.alpha and not self.shared else self.scatter

    def _decomposed(self, j: int, betas: Floats) -> _Shape:
        scatter = self.scatters[j]
        if self.diagonal:
            return _Shape(scatter, np.empty(0), betas)
        spectrum, axes = np.linalg.eigh(scatter)
        return _Shape(
            spectrum * (spectrum > rounding_level(1) * spectrum.max(initial=0)), axes, betas
        )

    def _whitened(self, j: int, estimate: Estimate) -> _Shape:
        """Whitening keeps the digits that eigenvectors lose on an ill-conditioned scatter."""
        support, m = self.support, float(self.divisors[j, 0])
        axes = (estimate.gaussians[j].factors.whitener * support.scale @ support.axes).T
        condition = support.rank * (self.scatter[j].diagonal() @ axes**2).sum() / abs(m)
        least = max(LEAST_LEFT, condition * rounding_level(support.rank))
        log_volume = estimate.gaussians[j].factors.log_det - support.log_volume
        return _Shape(np.full(support.rank, m), axes, np.zeros((1, 1, 1)), log_volume, least)

    def _terms(
        self,
        X: Array,
        codes: Array,
        removed: Floats,
        shapes: list[_Shape],
        marginal: Estimate | None,
        *,
        exact: bool,
    ) -> Terms:
        """Find each row's steps U from every mean, and Z from its own, along each shape's axes.

        With a `marginal` estimate, the steps leave out the missing values. Unless `exact`, v is
        held fixed and every row is taken to lower a divisor alike, so that one D serves them all.
        """
        K, d, means = len(self.counts), self.support.rank, self.moments.means
        size = K, len(shapes[0].betas), len(X)
        terms = Terms(
            np.empty(size), np.empty(size), np.full(size, float(d)), np.zeros(len(X), bool)
        )
        for block in row_blocks(len(X), d, least=512):
            own, r, v = codes[block], removed[block, None], np.full((1, 1), self.variance)
            z = self.support.project(X[block] - means[own])
            if exact and any(shape.betas.any() for shape in shapes):
                v, terms.inexact[block] = self._mean_variance(z, own, r)
            for k in range(K):
                shape, extra = shapes[k % len(shapes)], np.zeros(1)
                if marginal is not None:
                    factors, beta = marginal.gaussians[k].factors, marginal.shrinkage[k]
                    U, log_dets, terms.dimensions[k, :, block] = condition_rows(
                        X[block] - means[k], factors
                    )
                    if k < len(shapes):
                        Z = condition_rows(X[block] - means[own], factors)[0] if self.alpha else U
                        Z = Z * np.sqrt(1 - beta)
                    extra = log_dets - factors.log_det
                elif self.shared:
                    if k == 0:
                        Z, centres = z @ shape.axes, self.centres @ shape.axes
                        own_centres = centres[own]
                    U = Z + (own_centres - centres[k])
                else:
                    steps = self.centres.take(own, axis=0) - self.centres[k]
                    U = z + steps
                    Z = U = U if self.diagonal else U @ shape.axes
                    if self.alpha:
                        Z = z @ shape.axes
                r2, log_dets, unsafe = self._class_terms(k, shape, U, Z, own, r, v, exact=exact)
                terms.distances[k, :, block], terms.log_dets[k, :, block] = r2, log_dets + extra
                terms.inexact[block] |= unsafe
        return terms

    def _class_terms(
        self,
        k: int,
        shape: _Shape,
        U: Floats,
        Z: Floats,
        own: Array,
        r: Floats,
        v: Floats,
        *,
        exact: bool,
    ) -> tuple[Floats, Floats, Mask]:
        """Score every row under class k: first as a row of another class, and then its own."""
        rows, stretch, g = own == k, *moments_without_row(self.counts[own], r)
        usual = r[:1] if (r == r[0]).all() else r if exact else r.mean(keepdims=True)
        lost = self.alpha * usual if self.alpha else np.zeros((1, 1))
        found = self._downdated(k, shape, U, Z if self.alpha else None, self.alpha * g, lost, v)
        if rows.any():
            lost, v = (each[rows] if len(each) > 1 else each for each in (usual, v))
            mine = self._downdated(k, shape, U[rows] * stretch[rows], Z[rows], g[rows], lost, v)
            for whole, part in zip(found, mine, strict=True):
                whole[..., rows] = part
            found[0][:, rows & (self.moments.counts[k] - r[:, 0] < NOTHING_LEFT * r[:, 0])] = np.inf
        return found[0], found[1] + shape.log_volume, found[2]

    def _downdated(
        self, k: int, shape: _Shape, U: Floats, Z: Floats | None, g: Floats, lost: Floats, v: Floats
    ) -> tuple[Floats, Floats, Mask]:
        """Take the weight `lost` from covariance k, with the rows Z unless they play no part."""
        m, betas = self.divisors[k] - lost, shape.betas
        m = np.where(m > NOTHING_LEFT, m, 1.0)
        if betas.size == 1 and betas.any() and isinstance(self.regularisation.shrinkage, str):
            betas = self._by_count(self.rows[k] - lost)[None]
        shrunk = betas.any()
        D, c = covariance_without_row(
            shape.spectrum, g if Z is not None else np.zeros(1), m, betas, v if shrunk else 0
        )
        if not D.all():  # as `repair` does
            D = np.where(D > 0, D, 1 / m)
        unsafe, known = np.zeros(len(U), bool), None
        if self.diagonal and np.isnan(U).any():
            known = ~np.isnan(U)
            U, Z = np.where(known, U, 0.0), None if Z is None else np.where(known, Z, 0.0)
        if self.diagonal and Z is not None:  # each feature is a Gaussian of its own
            left = 1 - c / D * (Z * Z)
            unsafe = ~(left.min(axis=(0, 2), initial=1) > shape.least_left)
            D, flat = D * left, ~(left > NOTHING_LEFT * (betas == 0))
            np.copyto(D, 1 / m, where=flat)
            distances = (U * U / D).sum(axis=2)
            distances[flat.any(axis=2) & self._too_few(k, lost)] = np.inf
            return distances, np.log(D).sum(axis=2, where=True if known is None else known), unsafe
        inverse = 1 / D
        distances = _dots(U * U, inverse)
        log_dets = np.log(D).sum(axis=2) if known is None else _dots(known * 1.0, np.log(D))
        log_dets = np.broadcast_to(log_dets, distances.shape).copy()
        if Z is None:
            return distances, log_dets, unsafe
        uz, c = _dots(U * Z, inverse), c[..., 0]
        distances, left = distance_without_row(distances, uz, _dots(Z * Z, inverse), c)
        log_dets += np.log(left)
        unshrunk = betas[..., 0] == 0
        lost_direction = ~(left > NOTHING_LEFT * unshrunk)
        distances[lost_direction], log_dets[lost_direction] = np.inf, 0.0
        if lost_direction.any():
            lost_direction &= unshrunk & ~self._too_few(k, lost) & (c > 0)
        for b, i in zip(*np.nonzero(lost_direction), strict=True):
            # This row alone reaches some direction, which a refit would repair.
            inverse_i, m_i = inverse[b, i % inverse.shape[1]], m[i % len(m), 0]
            flat = shape.axes @ (Z[i] * inverse_i)
            along = uz[b, i] / (square := flat @ flat)
            rest = U[i] - along * (flat @ shape.axes)
            distances[b, i] = rest**2 @ inverse_i + m_i * along**2 * square
            log_dets[b, i] = np.log(c[b, i] * square / m_i) - np.log(inverse_i).sum()
        return distances, log_dets, np.asarray(~(left > shape.least_left).all(axis=0))

    def _too_few(self, k: int, lost: Floats) -> Mask:
        return self._by_count(self.rows[k] - lost)[:, 0] > 0

    def _by_count(self, rows: Floats) -> Floats:
        return weights_by_count(self.moments, self.support.rank, rows, judged=self.judged)

    def _changes_the_weights(self, codes: Array, removed: Floats) -> Mask:
        """Find the rows without which a class vanishes, or is shrunk by another rule."""
        moments, rows = self.moments, self.rows[codes]
        changes: Mask = moments.counts[codes] - removed < 1 + NOTHING_LEFT
        if isinstance(self.regularisation.shrinkage, str):
            changes |= (self._by_count(rows) > 0) != (self._by_count(rows - removed) > 0)
            n, most = moments.counts.sum(), float(removed.max())
            if is_short_of_rows(self.given, most) != self.judged or n - most < FEWEST_TO_FADE <= n:
                fewest = rows_behind(moments) - most
                changes |= weights_by_count(moments, self.support.rank, fewest, judged=False).any()
        return changes

    def _mean_variance(self, z: Floats, codes: Array, r: Floats) -> tuple[Floats, Mask]:
        """Return v without each row, and the rows for which that is only near."""
        known, v, n = ~np.isnan(z), self.variance, self.moments.counts.sum()
        lost = np.where(known, moments_without_row(self.counts[codes], r)[1] * z**2, 0.0)
        present, squares = self.counts.sum(axis=0), diagonals(self.scatter).sum(axis=0)
        free = n - self.regularisation.ddof * len(self.counts)
        within = (squares * (n / present)).sum()
        usual = np.isclose(v * free * self.support.rank, within, atol=0)  # not the total variance
        kept = ((squares - lost) * ((n - r) / (present - r * known))).sum(axis=1, keepdims=True)
        exact = usual & (kept > LEAST_LEFT * within) & (free > r)
        return np.where(exact, v * kept / within * free / (free - r), v), ~exact[:, 0]

    def _sets_the_units(self, X: Array, removed: Floats, *, reach: bool) -> Mask:
        """Find the rows that alone hold an end of a range, or alone `reach` some direction."""
        moments, support, alone = self.moments, self.support, np.zeros(len(X), bool)
        for end in moments.low, moments.high:
            reached = end == X
            alone |= reached[:, reached.sum(axis=0) == 1].any(axis=1)
        if self.diagonal or not (support.rank and reach):
            return alone
        return alone | ~(self.shares_of_scatter(X, removed) < 0.99)

    def shares_of_scatter(self, X: Array, removed: Floats) -> Floats:
        """Return each row's share of the total scatter, in the direction where it holds most."""
        moments, support, shares = self.moments, self.support, np.empty(len(X))
        between, n = between_classes(moments, support), moments.counts.sum()
        values, axes = np.linalg.eigh(self.scatter.sum(axis=0) + between.T @ between)
        centre = moments.means[0] + moments.counts @ (moments.means - moments.means[0]) / n
        for block in row_blocks(len(X), support.rank, least=256):
            shares[block] = (support.project(X[block] - centre) @ axes) ** 2 @ (1 / abs(values))
        return shares * moments_without_row(n, removed)[1]


def _dots(products: Floats, factors: Floats) -> Floats:
    """Weigh and sum (n, d) products, by factors of shape (B, 1, d) or (B, n, d)."""
    if factors.shape[1] == 1:
        return factors[:, 0] @ products.T
    sums: Floats = np.einsum("nj,bnj->bn", products, factors)
    return sums
