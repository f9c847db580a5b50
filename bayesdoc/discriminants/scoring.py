r"""A million fish come down the belt, and each must be scored under every class. Must we evaluate
each class's density at each fish?

We need less than that. A term that every class shares at one $x$ cancels from Bayes' rule, so a
score $s_k$ need equal $\ln p(x \mid \omega_k) + \ln P(\omega_k)$ only up to such a term. What is
left can be arranged as one matrix product, for all the classes and many rows at once.

A **scorer** holds the coefficients of one such form. A classifier chooses its scorer once, from
its densities. Gaussian classes are first moved to a **centre** $c$, the average of their means.
The row becomes $z = x - c$, and class $k$'s mean becomes $m_k = \mu_k - c$. This changes no
posterior, and keeps the numbers small when the data lie far from zero.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

import numpy as np

from bayesdoc._core.blocks import BLOCK_CELLS, centred, deviations, row_blocks
from bayesdoc._core.inputs.features import refuse_infinity
from bayesdoc._core.progress import track
from bayesdoc._core.types import EPS, Array, Floats, Indices
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.discriminants.missing_scores import Form, diagonal_form, separate_form, shared_form
from bayesdoc.discriminants.quadric import ldf_coefficients, qdf_coefficients

# A fast form adds terms that cancel. While they stay below this size, a log posterior is off by
# about 1e-11 at most. Beyond it, a form that does not cancel is used.
CANCELLATION = 1e5
# Scores this large have lost the digits that decide a close call.
FAR = 1e12
# Scores this close may be a tie that rounding has broken.
CLOSE = 1e-9
FEW_BLOCKS = 8  # which are too few to be worth counting


def linear_scores(weights: Floats, offsets: Floats, Z: Floats) -> Floats:
    r"""Score classes that share a covariance, at $Kd$ multiplications for each row.

    $$
    % result: Linear form of the scores
    s_k = w_k^\top z + b_k
    $$

    Here $w_k$ and $b_k$ are the [coefficients of the LDF][eq-coefficients-of-the-ldf], for the
    means $m_k$.

    Derivation:
        1. Stack the $w_k$ as the rows of one matrix, and the points $z$ as the columns of another.
           Their product holds $w_k^\top z$ for every class and every point.
        2. The offset $b_k$ does not depend on the point, so add it along row $k$.
        3. With two classes, subtract the mean of $w_1$ and $w_2$ from both. That changes no
           posterior, and leaves opposite weights. So one product with a vector gives both scores.

    Args:
        weights: $w_k$, of shape (K, d). For step 3, it is $(w_2 - w_1) / 2$, of shape (d,).
        offsets: $b_k$, of shape (K, 1).
        Z: The points $z$, of shape (d, n).
    """
    if weights.ndim == 1:  # step 3: twice as fast at 50 features
        scores = np.empty((2, Z.shape[1]))
        np.negative(np.matmul(weights, Z, out=scores[1]), out=scores[0])
    else:
        scores = weights @ Z  # step 1
    scores += offsets  # step 2
    return scores


def expanded_scores(weights: Floats, offsets: Floats, Z: Floats) -> Floats:
    r"""Score classes of any covariances as a linear function of more features.

    $$
    % result: Expanded form of the scores
    s_k = w_k^\top z + b_k + \sum_{i \le j} q_{kij}\, z_i z_j
    $$

    Here $A_k$, $w_k$ and $b_k$ are the [coefficients of the QDF][eq-coefficients-of-the-qdf], for
    the means $m_k$. The weight $q_{kij}$ is $(A_k)_{ij}$ if $i = j$, and twice that if $i < j$.

    Derivation:
        1. The quadratic part is $z^\top A_k z = \sum_{i, j} (A_k)_{ij}\, z_i z_j$. If $A_k$ is
           diagonal, only the $d$ squares appear. Add their weighted sum to the linear part.
        2. Otherwise each pair $i \ne j$ appears twice, as $A_k$ is symmetric. So the products with
           $i \le j$ are enough. They do not depend on the class, so form them once, below $z$.
        3. The score is linear in these terms. One matrix product weighs them for all the classes.

    Args:
        weights: $w_k$ and then $q_{kij}$, in a row for each class.
        offsets: $b_k$, of shape (K, 1).
        Z: The points $z$, of shape (d, n). They may be overwritten.
    """
    d, n = Z.shape
    if weights.shape[1] == 2 * d:  # step 1
        scores = linear_scores(weights[:, :d], offsets, Z)
        scores += weights[:, d:] @ np.square(Z, out=Z)
        return scores
    terms = np.empty((weights.shape[1], n))  # step 2
    terms[:d], start = Z, d
    for i in range(d):
        np.multiply(terms[i], terms[i:d], out=terms[start : start + d - i])
        start += d - i
    return linear_scores(weights, offsets, terms)  # step 3


def whitened_scores(panels: Sequence[Floats], offsets: Floats, Z: Floats) -> Floats:
    r"""Score classes of any covariances by a sum of squares, in which nothing cancels.

    With $\Sigma_k^{-1} = W_k^\top W_k$ and
    $b_k = -\tfrac12 \ln \lvert\Sigma_k\rvert + \ln P(\omega_k)$,

    $$
    % result: Whitened form of the scores
    s_k = b_k - \tfrac12 \lVert W_k z - W_k m_k \rVert^2
    $$

    Derivation:
        1. The Gaussian's exponent is $-\tfrac12 \lVert y \rVert^2$, where $y = W_k (z - m_k)$. Put
           a 1 before $z$, and the column $-W_k m_k$ before $W_k$. Then $y$ is one product.
        2. The matrix $W_k$ is lower triangular, so its first rows use only the first features. Cut
           it across into **panels**, and multiply each by only the features that it uses. That
           skips nearly half of the work.
        3. Each panel gives some entries of $y$. Add up their squares.
        4. Subtract half of that squared distance from $b_k$.

    Args:
        panels: Each holds some rows of every class's matrix, with shape (K, rows, columns used).
        offsets: $b_k$, of shape (K, 1).
        Z: The points $(1, z)$ of step 1, of shape (1 + d, n).
    """
    squares = np.zeros((len(offsets), Z.shape[1]))
    for panel in panels:
        K, rows, used = panel.shape  # step 2
        Y = panel.reshape(-1, used) @ Z[:used]  # step 1
        Y = Y.reshape(K, rows, Z.shape[1])
        squares += np.einsum("kin,kin->kn", Y, Y)  # step 3
    return offsets - 0.5 * squares  # step 4


def nested_scores(panels: Sequence[Floats], others: Indices, offsets: Floats, Z: Floats) -> Floats:
    r"""Score a few classes by Horner's rule, which forms no product of two features.

    $$
    % result: Nested form of the scores
    s_k = b_k + \sum_j z_j \Big( w_{kj} + \sum_{i \le j} q_{kij}\, z_i \Big)
    $$

    Derivation:
        1. Subtract one class's $w$ and $q$ from those of every class. That changes no
           posterior, and leaves that class nothing to multiply.
        2. In the expanded form, gather the terms whose last factor is $z_j$. Their bracket is
           linear in $(1, z)$ and uses no feature after $j$. So the brackets are the product with a
           triangular matrix, which is cut into panels as before.
        3. Multiply each bracket by its $z_j$, and add them up.

    Args:
        panels: As for the whitened form, for the other classes.
        others: The positions of those classes, of shape (K - 1,).
        offsets: $b_k$, of shape (K, 1).
        Z: The points $(1, z)$, of shape (1 + d, n).
    """
    sums, j = np.zeros((len(others), Z.shape[1])), 1  # step 1
    for panel in panels:
        _, rows, used = panel.shape
        brackets = panel.reshape(-1, used) @ Z[:used]  # step 2
        brackets = brackets.reshape(len(others), rows, -1)
        sums += np.einsum("kjn,jn->kn", brackets, Z[j : j + rows])  # step 3
        j += rows
    scores = offsets + np.zeros(Z.shape[1])
    scores[others] += sums
    return scores


class Scorer:
    """Ask each density in turn. This is the direct form, and serves where no other does.

    A scorer maps rows and log priors of shape (K, 1) to scores of shape (K, n). A fast one need not
    handle NaN or infinity, so long as they make the row's largest score non-finite.
    """

    least_rows = 256  # in a block
    size: float  # of the largest terms that cancel, in a form that has such terms

    def __init__(self, densities: Sequence[Density]) -> None:
        self.densities = densities
        self.width = len(densities) + densities[0].n_features  # working cells for each row

    def __call__(self, X: Array, log_priors: Floats) -> Floats:
        return self.direct(X, log_priors)

    def direct(self, X: Array, log_priors: Floats) -> Floats:
        """Score by the densities themselves."""
        return np.array([density.log_density(X) for density in self.densities]) + log_priors

    @cached_property
    def missing_form(self) -> Form | None:
        """A fast form that integrates missing values out, if there is one."""
        return None

    def incomplete(self, X: Array, log_priors: Floats) -> Floats:
        """Score the rows on which the usual form failed, such as those with missing values."""
        if self.missing_form is None:
            return self.direct(X, log_priors)
        scores = self.missing_form(X) + log_priors
        # Classes that differ only in what is missing must tie exactly, as their densities do.
        top = scores.max(axis=0)
        if (unsure := ~np.isfinite(top) | ((scores >= top - CLOSE).sum(axis=0) > 1)).any():
            scores[:, unsure] = self.direct(X[unsure], log_priors)
        return scores

    def blocks(self, X: Array) -> Iterator[slice]:
        """Cut the rows into blocks of a size that suits this scorer."""
        return row_blocks(X.shape[0], self.width // 2, self._least)

    @cached_property
    def _least(self) -> int:
        """Thousands of classes get fewer rows, so that a block stays near 4 MB."""
        return min(self.least_rows, max(128, 4 * BLOCK_CELLS // len(self.densities)))

    def refuse(self, X: Array, first_row: int, names: Array | None) -> None:
        """Raise for a cell that no class could have produced, and say where it is."""
        refuse_infinity(X, first_row, names)


class Linear(Scorer):
    """Holds the coefficients for `linear_scores`."""

    least_rows = 2000

    def __init__(self, gaussians: Sequence[Gaussian], means: Floats, centre: Floats) -> None:
        super().__init__(gaussians)
        self.gaussians = gaussians
        w, b = ldf_coefficients(means - centre, gaussians[0].solve, 0.0)
        self.size, self.centre, self.weights = -2 * b.min(), centre, np.asfortranarray(w)
        if len(w) == 2:
            self.weights = w[1] / 2 - w[0] / 2
            w = np.array([-self.weights, self.weights])
        # Where few digits would cancel, wᵀc goes into the offsets, and X is used as it is.
        self.uncentred = (abs(w) @ abs(centre)).max() < CANCELLATION
        self.offsets = (b - b.max() - (w @ centre if self.uncentred else 0))[:, None]

    def __call__(self, X: Array, log_priors: Floats) -> Floats:
        Z = X.T.astype(np.float64, copy=False) if self.uncentred else centred(X, self.centre)
        return linear_scores(self.weights, self.offsets + log_priors, Z)

    @cached_property
    def missing_form(self) -> Form | None:
        form = diagonal_form if self.gaussians[0].is_diagonal else shared_form
        return form(self.gaussians, self.centre) if self.size < CANCELLATION else None


class Anchored(Scorer):
    """Runs `linear_scores` about each row's nearest mean, for classes too far apart to share a
    centre. The direct form would lose the digits of a row that is far from them all.
    """

    def __init__(self, gaussians: Sequence[Gaussian], means: Floats, centre: Floats) -> None:
        super().__init__(gaussians)
        self.rough = Linear(gaussians, means, centre)
        self.about = cache(lambda k: Linear(gaussians, means, means[k]))
        # Each pass brings the centre at least twelve digits nearer, in squared distance.
        self.passes = int(np.log10(np.fmin(self.rough.size, 1e300) + 1) // 12) + 1

    def __call__(self, X: Array, log_priors: Floats) -> Floats:
        scores = self.rough(X, np.zeros(1))
        for _ in range(self.passes):
            nearest = scores.argmax(axis=0)
            for k in np.unique(nearest).tolist():
                scores[:, nearest == k] = self.about(k)(X[nearest == k], np.zeros(1))
        return scores + log_priors


class Expanded(Scorer):
    """Holds the coefficients for `expanded_scores`."""

    def __init__(self, gaussians: Sequence[Gaussian], means: Floats, centre: Floats) -> None:
        super().__init__(gaussians)
        self.centre, diagonal = centre, all(g.is_diagonal for g in gaussians)
        self.gaussians, self.diagonal = gaussians, diagonal
        W = np.array([g.factors.whitener if diagonal else g.whitener_matrix for g in gaussians])
        precisions = W**2 if diagonal else W.mT @ W
        log_dets = -2 * np.array([g.log_peak for g in gaussians])
        A, w, b = qdf_coefficients(means - centre, precisions, log_dets - log_dets.max(), 0.0)
        if not diagonal:
            i, j = np.triu_indices(len(centre))
            A = A[:, i, j] * np.where(i == j, 1, 2)
            self.width, self.least_rows = self.width + len(i), 2000
        # Subtracting one class's weights from all makes the terms that they share cancel exactly.
        self.offsets, self.widest = b[:, None], log_dets.argmax()
        weights = np.hstack([w, A])
        self.weights = np.subtract(weights, weights[self.widest], order="F")
        # The terms are no larger than the same quadratic form with every sign made positive.
        reach = abs(means - centre) + np.sqrt([g.variances for g in gaussians])
        self.size = -2 * qdf_coefficients(reach, abs(precisions), 0.0, 0.0)[2].min()

    def __call__(self, X: Array, log_priors: Floats) -> Floats:
        return expanded_scores(self.weights, self.offsets + log_priors, deviations(X, self.centre))

    @cached_property
    def missing_form(self) -> Form | None:
        if self.diagonal:
            return diagonal_form(self.gaussians, self.centre)
        return separate_form(self.gaussians)


class Whitened(Scorer):
    """Holds the coefficients for `whitened_scores`."""

    least_rows = 1000

    def __init__(self, gaussians: Sequence[Gaussian], means: Floats, centre: Floats) -> None:
        super().__init__(gaussians)
        W, m = np.array([g.whitener_matrix for g in gaussians]), (means - centre)[:, :, None]
        self.centre, self.offsets = centre, np.array([[g.log_peak] for g in gaussians])
        self.panels = _cut_into_panels(np.concatenate([-W @ m, W], axis=2))
        self.gaussians, self.size = gaussians, (abs(W) @ abs(m)).max(initial=0)
        self.width += len(W) * min(W.shape[1], 16)

    def __call__(self, X: Array, log_priors: Floats) -> Floats:
        return whitened_scores(self.panels, self.offsets + log_priors, _after_one(X, self.centre))

    @cached_property
    def missing_form(self) -> Form | None:
        return separate_form(self.gaussians)


class Nested(Expanded):
    """Holds the coefficients for `nested_scores`. `Whitened` is 1.3 times slower at 3 classes."""

    def __init__(self, gaussians: Sequence[Gaussian], means: Floats, centre: Floats) -> None:
        super().__init__(gaussians, means, centre)
        (K, d), (i, j) = means.shape, np.triu_indices(len(centre))
        triangles, self.others = np.zeros((K, d, 1 + d)), np.delete(np.arange(K), self.widest)
        triangles[:, :, 0], triangles[:, j, 1 + i] = np.hsplit(self.weights, [d])
        self.panels = _cut_into_panels(triangles[self.others])
        self.width, self.least_rows = 1 + d + (K - 1) * min(d, 16), 1000

    def __call__(self, X: Array, log_priors: Floats) -> Floats:
        Z = _after_one(X, self.centre)
        return nested_scores(self.panels, self.others, self.offsets + log_priors, Z)


@np.errstate(all="ignore")
def gaussian_scorer(gaussians: Sequence[Gaussian]) -> Scorer:
    """Choose the fastest form that stays accurate for these classes."""
    means = np.array([g.mean for g in gaussians])
    (K, d), centre = means.shape, means[0] + (means - means[0]).mean(axis=0)
    if all(gaussians[0].shares_covariance(g) for g in gaussians):
        linear = Linear(gaussians, means, centre)
        # With two classes the centre lies on the boundary, so no close call has large terms.
        return (
            linear if K == 2 or linear.size < CANCELLATION else Anchored(gaussians, means, centre)
        )
    diagonal = all(g.is_diagonal for g in gaussians)
    forms: list[type[Expanded | Whitened]] = []
    if diagonal or d <= min(2 * K, 64):  # many classes share the cost of the products
        forms.append(Expanded)
    elif K <= 8 and d <= min(512, 2 * gaussians[0].rank):
        forms.append(Nested)
    if not diagonal and len({g.whitener_matrix.shape for g in gaussians}) == 1:
        forms.append(Whitened)
    scorers = (form(gaussians, means, centre) for form in forms)
    return next((each for each in scorers if each.size < CANCELLATION), Scorer(gaussians))


def score_blocks(
    scorer: Scorer, log_priors: Floats, X: Array, names: Array | None
) -> Iterator[tuple[slice, Floats]]:
    """Yield each block's rows and their scores, of shape (K, rows). Refuse a row that has none."""
    blocks = list(scorer.blocks(X))
    for rows in track(blocks) if len(blocks) > FEW_BLOCKS else blocks:
        yield rows, _checked_scores(scorer, log_priors[:, None], X[rows], rows.start, names)


@np.errstate(all="ignore")
def _checked_scores(
    scorer: Scorer, log_priors: Floats, X: Array, first_row: int, names: Array | None
) -> Floats:
    scores = scorer(X, log_priors)
    # Bad cells show in the small output, which saves a pass over X.
    if np.vdot(scores, scores) < FAR**2 or abs(scores.max(axis=0)).max() < FAR:
        return scores
    scorer.refuse(X, first_row, names)
    if (failed := ~np.isfinite(scores.max(axis=0))).any():
        scores[:, failed] = scorer.incomplete(X[failed], log_priors)
    return scores - largest_score(scores, first_row)


def largest_score(scores: Floats, first_row: int) -> Floats:
    """Return each row's largest score, unless there is none or rounding chose it."""
    top: Floats = scores.max(axis=0)
    if (lost := ~np.isfinite(top)).any():
        raise ValueError(
            f"Row {first_row + lost.argmax()} of X is impossible under every class, or too far "
            "from them all for float64, so it has no posterior. Check its values and units."
        )
    rivals = (scores >= top - 16 * EPS * abs(top)).sum(axis=0)
    if (lost := (abs(top) >= FAR) & (rivals > 1)).any():
        raise ValueError(
            f"Row {first_row + lost.argmax()} of X is so far from every class that float64 "
            "cannot tell which is nearest. Check its values and units."
        )
    return top


def _after_one(X: Array, centre: Floats) -> Floats:
    """Return the columns (1, x - centre), of shape (1 + d, n)."""
    Z = np.empty((1 + len(centre), len(X)))
    Z[0] = 1
    np.subtract(X.T, centre[:, None], out=Z[1:])
    return Z


def _cut_into_panels(triangles: Floats) -> list[Floats]:
    """Cut (K, rows, columns) across. One uncut product is 1.7 times slower at 784 features."""
    height = 16 if triangles.shape[1] <= 128 else 64
    *panels, last = np.split(triangles, range(height, triangles.shape[1], height), axis=1)
    used = [np.flatnonzero(panel.any(axis=(0, 1))).max(initial=0) + 1 for panel in panels]
    # The last panel reads every feature, so that no NaN or infinity goes unseen.
    return [*(panel[:, :, :n].copy() for panel, n in zip(panels, used, strict=True)), last.copy()]
