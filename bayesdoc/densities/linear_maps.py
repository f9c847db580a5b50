r"""What is the density of a salmon's length plus its girth? This sum is $a^\top x$ with
$a = (1, 1)$. More generally, a **linear map** $y = A^\top x + b$ makes one new feature from each
column of a matrix $A$, and shifts the result by a vector $b$.
"""

from typing import NamedTuple

import numpy as np

from bayesdoc._core.blocks import centred, row_blocks
from bayesdoc._core.cholesky import Factors, Support
from bayesdoc._core.inputs.arrays import as_array, as_finite
from bayesdoc._core.inputs.features import read_points, refuse_infinity
from bayesdoc._core.room import require_matrices
from bayesdoc._core.types import EPS, Array, Data, Floats, Indices, Mask, Numbers, PerRow
from bayesdoc.densities.conditioning import pattern_batches, project_out
from bayesdoc.densities.gaussian import Gaussian

RELATION_WIDTH = 1e-5  # well above the rounding of float32, so that no training row is far


def linear_map(gaussian: Gaussian, A: Numbers, shift: Numbers = 0.0) -> Gaussian:
    r"""Return the density of $y = A^\top x + b$.

    It is $N(A^\top \mu + b,\; A^\top \Sigma A)$.

    Computed by:
        `mapped_moments`.

    Args:
        gaussian: $N(\mu, \Sigma)$ in $d$ features.
        A: Shape (d, k), with a column for each new feature, or (d,) for just one. Rows `X` map
            to `X @ A + shift`.
        shift: $b$, a number or shape (k,).

    Examples:
        >>> import bayesdoc as bd
        >>> salmon = bd.Gaussian([4, 2], [[1, 0.5], [0.5, 0.5]])
        >>> bd.linear_map(salmon, [1, 1])
        Gaussian(6.0, 2.5)
    """
    d = _checked(gaussian).n_features
    matrix, offset = np.atleast_1d(as_finite(A, "A")), as_finite(shift, "shift")
    if matrix.ndim > 2 or len(matrix) != d or not matrix.size:
        raise ValueError(f"A must have shape ({d}, k), a row for each feature; got {matrix.shape}.")
    matrix = matrix.reshape(d, -1)
    if offset.shape not in ((), matrix.shape[1:]):
        raise ValueError(f"shift must be a number or have shape {matrix.shape[1:]}.")
    require_matrices(matrix.shape[1], 1, "Give A fewer columns.")
    try:
        with np.errstate(all="ignore"):
            return Gaussian(*mapped_moments(gaussian.mean, gaussian.factors.root, matrix, offset))
    except ValueError as error:
        raise ValueError(
            "A leaves no density. Its columns must be linearly independent, lie where the "
            "Gaussian varies, and give variances that float64 can hold."
        ) from error


def mapped_moments(mean: Floats, L: Floats, A: Floats, b: Floats) -> tuple[Floats, Floats]:
    r"""A linear map of a Gaussian is again a Gaussian.

    $$
    % result: Linear map of a Gaussian
    y \sim N(A^\top \mu + b,\; A^\top \Sigma A)
    $$

    The sign $\sim$ means "has the distribution".

    Derivation:
        1. The average of a linear map is the same map of the average, so $y$ has the mean
           $m = A^\top \mu + b$.
        2. Then $y - m = A^\top (x - \mu)$. Multiply this by its transpose and take the average.
           That gives the covariance $C = A^\top \Sigma A$. These two steps hold for any density.
        3. It remains to show that $y$ is Gaussian. We use a fact from probability theory: a
           distribution is fixed by its **characteristic function** $\mathbb{E}[e^{i t^\top x}]$,
           where $i = \sqrt{-1}$ and $t$ is any vector. That of $N(\mu, \Sigma)$ is

            $$
            \exp\big( i t^\top \mu - \tfrac12 t^\top \Sigma t \big)
            $$

        4. Since $s^\top y = (As)^\top x + s^\top b$, put $t = As$ and multiply by $e^{i s^\top b}$.
           The characteristic function of $y$ is therefore that of $N(m, C)$:

            $$
            \exp\big( i s^\top m - \tfrac12 s^\top C s \big)
            $$

        The code stores a kind of square root of $\Sigma$: a matrix $L$ with $\Sigma = L L^\top$. So
        $C = (A^\top L)(A^\top L)^\top$.
    """
    # A diagonal L is held as a vector.
    root = A.T * L if L.ndim == 1 else A.T @ L
    return mean @ A + b, root @ root.T  # steps 1 and 2


def marginal(gaussian: Gaussian, features: Numbers) -> Gaussian:
    r"""Return the density of some features, whatever the others are.

    It is $N(\mu_a, \Sigma_{aa})$, where $a$ picks those features.

    Computed by:
        `marginal_moments`.

    Args:
        gaussian: $N(\mu, \Sigma)$.
        features: $a$: a position, or a list of positions in the order wanted.

    Examples:
        >>> import bayesdoc as bd
        >>> bd.marginal(bd.Gaussian([4, 2], [[1, 0.5], [0.5, 0.5]]), 1)
        Gaussian(2.0, 0.5)
    """
    d, kept = _checked(gaussian).n_features, np.atleast_1d(as_array(features, "features"))
    valid = kept.ndim == 1 and kept.dtype.kind in "iu" and len(kept) > 0
    if not (valid and -d <= kept.min() and kept.max() < d and len(set(kept % d)) == len(kept)):
        raise ValueError(f"features must be distinct positions, 0 to {d - 1}; got {features!r}.")
    if gaussian.factors.cov is None and not gaussian.is_diagonal:
        require_matrices(len(kept), 1, "Keep fewer features.")
    try:
        return Gaussian(*marginal_moments(gaussian.mean, gaussian.factors, kept))
    except ValueError as error:
        raise ValueError(
            "gaussian was fitted to constant or linearly related columns, which have no joint "
            "density. Take its marginal without them."
        ) from error


def marginal_moments(mean: Floats, factors: Factors, a: Indices) -> tuple[Floats, Floats]:
    r"""To leave features out of a Gaussian, delete their entries from $\mu$ and $\Sigma$.

    Let $x_a$ be the features that we keep. Let $\mu_a$ be their entries of $\mu$, and $\Sigma_{aa}$
    their rows and columns of $\Sigma$.

    $$
    % result: Marginal of a Gaussian
    x_a \sim N(\mu_a,\; \Sigma_{aa})
    $$

    Derivation:
        Keeping some features is a linear map, whose matrix $A$ holds those columns of the identity
        matrix $I$. Then $A^\top \mu = \mu_a$ and $A^\top \Sigma A = \Sigma_{aa}$. If $\Sigma$ is
        held as $L L^\top$, the code keeps the same rows of $L$.
    """
    if (cov := factors.cov) is not None:
        return mean[a], cov[a] if cov.ndim == 1 else cov[np.ix_(a, a)]
    L = factors.root[a]
    return mean[a], L**2 if L.ndim == 1 else L @ L.T


def conditional(gaussian: Gaussian, x: Data) -> Gaussian:
    r"""Return the density of the features $x_b$ that are missing, given those $x_a$ that are not.

    Its mean is $\mu_b + \Sigma_{ba} \Sigma_{aa}^{-1} (x_a - \mu_a)$, and its covariance is
    $\Sigma_{bb} - \Sigma_{ba} \Sigma_{aa}^{-1} \Sigma_{ab}$.

    Computed by:
        `project_out`.

    Args:
        gaussian: $N(\mu, \Sigma)$.
        x: One point, of shape (d,), with NaN or None for each feature of $x_b$.

    Examples:
        >>> import bayesdoc as bd
        >>> bd.conditional(bd.Gaussian([4, 2], [[1, 0.5], [0.5, 0.5]]), [6, None]).mean
        array([3.])
    """
    rows, _ = read_points(x, _checked(gaussian).n_features, None, None)
    refuse_infinity(rows)
    if len(rows) != 1 or not (missing := np.isnan(rows[0])).any():
        raise ValueError("x must be one point, with NaN for each feature whose density you want.")
    if gaussian.is_diagonal or missing.all():
        return marginal(gaussian, np.flatnonzero(missing))
    joint = marginal(gaussian, np.arange(len(missing)))  # which refuses a singular covariance
    whitener = joint.whitener_matrix
    with np.errstate(all="ignore"):
        y = whitener @ np.where(missing, 0.0, rows[0] - joint.mean)
        residual, R, _ = project_out(y, whitener.T[missing])
        mean, root = joint.mean + _root(joint) @ residual, np.linalg.inv(R)
    return Gaussian(mean[missing], root @ root.T)


def mahalanobis(gaussian: Gaussian, X: Data) -> PerRow:
    r"""Return the [Mahalanobis distance][eq-mahalanobis-distance] of each point from the mean.

    It is $r = \sqrt{(x - \mu)^\top \Sigma^{-1} (x - \mu)}$, the ordinary distance after
    `whitening`.

    A fit drops the directions in which no row varied, and posteriors ignore them. This distance
    does not. A point that differs in a column that was constant is infinitely far away. A linear
    relation among columns counts as holding to within $10^{-5}$ of their ranges.

    Computed by:
        `squared_mahalanobis`.

    Args:
        gaussian: $N(\mu, \Sigma)$.
        X: Points, as for `logpdf`. With a NaN, the distance is that in the other features.

    Returns:
        $r$, and not its square: shape (n,), or a number for one point.

    Examples:
        The two fish are at the same ordinary distance, but the long, thin one is unusual.

        >>> import bayesdoc as bd
        >>> salmon = bd.Gaussian([4, 2], [[1, 0.5], [0.5, 0.5]])
        >>> bd.mahalanobis(salmon, [[5, 3], [5, 1]]).round(2)
        array([1.41, 3.16])
    """
    rows, single = read_points(X, _checked(gaussian).n_features, None, None)
    result = np.empty(len(rows))
    for block in row_blocks(len(rows), rows.shape[1], least=256):
        refuse_infinity(rows[block], block.start)
        with np.errstate(all="ignore"):
            Z = centred(rows[block], gaussian.mean).T
            found = np.sqrt(gaussian.distance_terms(Z)[0])
            if (far := ~np.isfinite(found)).any():
                found[far] = np.exp(gaussian.far_log_squares(Z[far]) / 2)
            if (support := gaussian.support) is not None:
                found = np.hypot(found, _off_relations(Z, support) / RELATION_WIDTH)
                found[_off_constants(rows[block], gaussian.mean, support.constant)] = np.inf
        result[block] = found
    return float(result[0]) if single else result


def _off_constants(X: Array, mean: Floats, constant: Indices) -> Mask:
    """Mark the rows that differ from the mean in a constant column, by more than their rounding."""
    rounding = 8 * EPS + (np.finfo(X.dtype).eps if X.dtype.kind == "f" else 0)
    off = abs(X[:, constant] - mean[constant]) > rounding * abs(mean[constant])
    return np.asarray(off.any(axis=1))


def _off_relations(Z: Floats, support: Support) -> Floats:
    """Return how far each row of X - μ is from obeying the relations, in the columns' ranges."""
    lengths = np.zeros(len(Z))
    if not len(support.tied):
        return lengths
    Y = Z[:, support.tied] / support.scale[support.tied]
    for columns, batch in pattern_batches(np.isnan(Y)):
        for missing, own in zip(columns, batch, strict=True):
            basis, seen = np.delete(support.basis, missing, 0), np.delete(Y[own], missing, 1)
            if len(missing):  # a missing value is free to take whatever value fits best
                vectors, values, _ = np.linalg.svd(basis, full_matrices=False)
                basis = vectors[:, values > EPS**0.5]
            lengths[own] = np.hypot.reduce(seen - seen @ basis @ basis.T, axis=1, initial=0)
    return np.fmin(lengths, np.inf)  # only overflow leaves a NaN


class PrincipalAxes(NamedTuple):
    r"""The eigenvalues and eigenvectors of a covariance.

    Attributes:
        variances: The diagonal of $\Lambda$, largest first.
        axes: $\Phi$, with a unit column for each variance. A column's largest entry is positive.
    """

    variances: Floats
    axes: Floats


def diagonalise(gaussian: Gaussian | Numbers) -> PrincipalAxes:
    r"""Find the rotation that makes the features independent: principal component analysis.

    If $\Sigma \Phi = \Phi \Lambda$ and $\Phi$ is orthogonal, then $\Phi^\top x$ has the diagonal
    covariance $\Lambda$.

    A right angle depends on the units, and so do these axes. Give the features comparable units.

    Computed by:
        `principal_axes`.

    Args:
        gaussian: A `Gaussian`, or just its covariance $\Sigma$. Directions that a fit dropped
            get no axis.

    Examples:
        >>> import bayesdoc as bd
        >>> variances, axes = bd.diagonalise([[1, 0.5], [0.5, 0.5]])
        >>> variances.round(2), axes[:, 0].round(2)
        (array([1.31, 0.19]), array([0.85, 0.53]))
    """
    return principal_axes(_root(_as_gaussian(gaussian)))[0]


def principal_axes(root: Floats) -> tuple[PrincipalAxes, Floats]:
    r"""The eigenvectors of the covariance give new features that are independent.

    $$
    % result: Diagonalising a covariance
    \begin{gathered}
    \Sigma \Phi = \Phi \Lambda, \quad \Phi^\top \Phi = I \\
    \Longrightarrow \quad \Phi^\top x \sim N(\Phi^\top \mu,\; \Lambda)
    \end{gathered}
    $$

    Derivation:
        1. A real symmetric matrix has $d$ perpendicular eigenvectors of length 1. Make them the
           columns of $\Phi$, so that $\Phi^\top \Phi = I$. Such a matrix is called **orthogonal**:
           it only rotates or reflects. Put the eigenvalues $\lambda_k$ on the diagonal of
           $\Lambda$, largest first. (Losses have the same letter, but are not related.)
        2. The linear map $\Phi^\top x$ has the covariance
           $\Phi^\top \Sigma \Phi = \Phi^\top \Phi \Lambda = \Lambda$. This is diagonal, and the new
           features are jointly Gaussian, so they are independent.
        3. Any unit vector (one of length 1) can be written $\Phi c$, where $\sum_k c_k^2 = 1$. The
           variance along it is $\sum_k c_k^2 \lambda_k$, a weighted average of the eigenvalues. So
           no direction has more variance than the first eigenvector.
        4. The code starts from a factor $L$ of $\Sigma = L L^\top$. It uses the **singular value
           decomposition** $L = \Phi S V^\top$, in which $S$ is diagonal and $V$ is orthogonal. Then
           $\Sigma = \Phi S^2 \Phi^\top$, so $\Lambda = S^2$.

    Args:
        root: $L$.

    Returns:
        $\Lambda$ with $\Phi$, and $V$.
    """
    # Step 4. A QR of the features, from large to small, comes
    # first. It keeps the digits whatever their units are.
    order = np.argsort(-abs(root).max(axis=1, initial=0), kind="stable")
    Q, R = np.linalg.qr(root[order].T)
    inner, S, outer = np.linalg.svd(R, full_matrices=False)
    Phi, V = outer.T[order.argsort()], Q @ inner
    # An axis's sign is free. Make its largest entry positive.
    signs = np.sign(Phi[abs(Phi).round(12).argmax(axis=0), np.arange(len(S))])
    return PrincipalAxes(S**2, Phi * signs), V * signs


def whitening(gaussian: Gaussian | Numbers, *, symmetric: bool = False) -> Floats:
    r"""Return a matrix $A$ that makes the covariance of $A^\top x$ the identity.

    It is $\Phi \Lambda^{-1/2}$ or $\Phi \Lambda^{-1/2} \Phi^\top$, in the terms of `diagonalise`.

    Computed by:
        `principal_axes` and then `whitening_matrix`.

    Args:
        gaussian: A `Gaussian`, or just its covariance $\Sigma$.
        symmetric: False gives the first matrix (PCA whitening), whose new features are ordered
            by the variance they had. True gives the second (ZCA whitening), which is
            $\Sigma^{-1/2}$, and whose new features stay closest to the old.

    Returns:
        $A$, of shape (d, d). Rows are whitened by `(X - mean) @ A`. Directions that a fit
        dropped are sent to zero, and the first matrix has no column for them.

    Examples:
        >>> import numpy as np
        >>> import bayesdoc as bd
        >>> salmon = bd.Gaussian([4, 2], [[1, 0.5], [0.5, 0.5]])
        >>> both = bd.whitening(salmon), bd.whitening(salmon, symmetric=True)
        >>> [np.allclose(bd.linear_map(salmon, A).cov, np.eye(2)) for A in both]
        [True, True]
    """
    shape = _as_gaussian(gaussian)
    (_, axes), V = principal_axes(_root(shape))
    whitener = shape.whitener_matrix
    if symmetric:
        require_matrices(shape.n_features, 1, "Use symmetric=False.")
    return whitening_matrix(whitener[whitener.any(axis=1)], axes, V, symmetric)


def whitening_matrix(W: Floats, Phi: Floats, V: Floats, symmetric: bool) -> Floats:
    r"""Whitening matrices differ only by a rotation or a reflection.

    Some books print the first of these matrices, and some the second. Both are right.

    $$
    % result: Both whitening matrices
    \begin{gathered}
    A = \Phi \Lambda^{-1/2} \;\text{ or }\; A = \Phi \Lambda^{-1/2} \Phi^\top \\
    \Longrightarrow \quad A^\top \Sigma A = I
    \end{gathered}
    $$

    The diagonal of $\Lambda^{-1/2}$ holds the numbers $1 / \sqrt{\lambda_k}$. The first matrix
    turns the ellipse onto its principal axes, and scales it to a circle. The second then turns the
    circle back, which leaves it a circle.

    Derivation:
        1. For the first matrix, $\Phi^\top \Sigma \Phi = \Lambda$ gives
           $A^\top \Sigma A = \Lambda^{-1/2} \Lambda \Lambda^{-1/2} = I$.
        2. Suppose that $A$ whitens and $Q$ is orthogonal. Then
           $(AQ)^\top \Sigma (AQ) = Q^\top Q = I$, so $AQ$ whitens too. The second matrix is the
           case $Q = \Phi^\top$.
        3. Every whitening matrix $B$ has this form. Put $Q = A^{-1} B$. Then
           $Q^\top Q = Q^\top A^\top \Sigma A\, Q = B^\top \Sigma B = I$, so $Q$ is orthogonal.
        4. The code is given $W = L^{-1}$, where $L = \Phi \Lambda^{1/2} V^\top$ is the factor of
           $\Sigma$ that `principal_axes` decomposes. So $W^\top V = \Phi \Lambda^{-1/2}$.
    """
    A = W.T @ V  # ΦΛ^(-1/2), by steps 1 and 4
    return A @ Phi.T if symmetric else A  # step 2


def _checked(gaussian: object) -> Gaussian:
    if not isinstance(gaussian, Gaussian):
        raise ValueError(f"gaussian must be a bd.Gaussian; got {type(gaussian).__name__}.")
    return gaussian


def _as_gaussian(given: Gaussian | Numbers) -> Gaussian:
    if isinstance(given, Gaussian):
        return given
    cov = as_finite(given, "gaussian, if it is not a bd.Gaussian,")
    return Gaussian(np.zeros(len(np.atleast_1d(cov))), cov)


def _root(gaussian: Gaussian) -> Floats:
    """Return L, with Σ = LLᵀ and one column for each direction that varies."""
    root = gaussian.factors.root
    if not gaussian.is_diagonal:
        return root
    require_matrices(len(root), 1, "Its axes are the features themselves: read variances.")
    return np.diag(root)[:, root > 0]
