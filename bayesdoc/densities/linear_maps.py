r"""A salmon's length and girth average 4 and 2, with variances 1 and 0.5 and covariance 0.5. How is
their sum spread? What girth should we expect at length 6? And is a fish of length 5 and girth 1
unusual, though neither number is unusual alone?

Each answer takes a line of matrix algebra, because a Gaussian stays Gaussian when it is mapped
linearly, when features are left out, and when features are observed.
"""

from typing import Any, NamedTuple

import numpy as np

from bayesdoc._core.blocks import centred, row_blocks
from bayesdoc._core.inputs.arrays import as_array, as_finite
from bayesdoc._core.inputs.features import read_points, refuse_infinity
from bayesdoc._core.moments import require_matrices
from bayesdoc._core.types import Floats
from bayesdoc.densities.gaussian import Gaussian


def linear_map(gaussian: Gaussian, A: Any, shift: Any = 0.0) -> Gaussian:
    r"""Return the density of $y = A^\top x + b$.

    $$
    % result: Linear map of a Gaussian
    y \sim N(A^\top \mu + b,\; A^\top \Sigma A)
    $$

    Derivation:
        1. A distribution is fixed by its **characteristic function**, which is the Fourier
           transform of its density. With $i = \sqrt{-1}$ and $t$ any vector, completing the square
           in the integral gives a Gaussian's:

            $$
            \mathbb{E}\big[e^{i t^\top x}\big]
            = \exp\big( i t^\top \mu - \tfrac12 t^\top \Sigma t \big)
            $$

        2. Since $s^\top y = (As)^\top x + s^\top b$, put $t = As$ to get that of $y$:

            $$
            \mathbb{E}\big[e^{i s^\top y}\big]
            = \exp\big( i s^\top (A^\top \mu + b) - \tfrac12 s^\top A^\top \Sigma A\, s \big)
            $$

        3. This has the form of step 1, with the new mean and covariance.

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
            own = gaussian.factors.root
            root = matrix.T * own if gaussian.is_diagonal else matrix.T @ own
            return Gaussian(gaussian.mean @ matrix + offset, root @ root.T)
    except ValueError as error:
        raise ValueError(
            "A leaves no density. Its columns must be linearly independent, lie where the "
            "Gaussian varies, and give variances that float64 can hold."
        ) from error


def marginal(gaussian: Gaussian, features: Any) -> Gaussian:
    r"""Return the density of some features, whatever the others are.

    A subscript $a$ picks those features' entries of a vector, or rows or columns of a matrix.

    $$
    % result: Marginal of a Gaussian
    x_a \sim N(\mu_a,\; \Sigma_{aa})
    $$

    Derivation:
        Picking features is the linear map whose columns are those columns of $I$. It picks the
        same entries of $\mu$, and the same rows and columns of $\Sigma$.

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
    if gaussian.is_diagonal:
        cov = gaussian.variances[kept]
    elif gaussian.factors.cov is not None:
        cov = gaussian.factors.cov[np.ix_(kept, kept)]
    else:
        require_matrices(len(kept), 1, "Keep fewer features.")
        cov = (root := gaussian.factors.root[kept]) @ root.T
    try:
        return Gaussian(gaussian.mean[kept], cov)
    except ValueError as error:
        raise ValueError(
            "gaussian was fitted to constant or linearly related columns, which have no joint "
            "density. Take its marginal without them."
        ) from error


def conditional(gaussian: Gaussian, x: Any) -> Gaussian:
    r"""Return the density of the features $x_b$ that are missing, given those $x_a$ that are not.

    $$
    % result: Conditional of a Gaussian
    \begin{gathered}
    x_b \mid x_a \sim N\big( \mu_b + \Sigma_{ba} \Sigma_{aa}^{-1} (x_a - \mu_a), \\
    \Sigma_{bb} - \Sigma_{ba} \Sigma_{aa}^{-1} \Sigma_{ab} \big)
    \end{gathered}
    $$

    The mean is linear in what was seen, and the covariance does not depend on it at all.

    Derivation:
        1. Let $B = \Sigma_{ba} \Sigma_{aa}^{-1}$ and $e = x_b - B x_a$. The pair $(x_a, e)$ is a
           linear map of $x$, and so is jointly Gaussian.
        2. Their covariance is $\Sigma_{ba} - B \Sigma_{aa} = 0$. A joint Gaussian density with
           no cross term is a product, so $e$ is independent of $x_a$.
        3. Seeing $x_a$ thus leaves $e$ as it was, with mean $\mu_b - B \mu_a$. By step 2, its
           covariance with itself is its covariance with $x_b$, which is
           $\Sigma_{bb} - B \Sigma_{ab}$. Add the known $B x_a$ back.

        Step 2 needs the pair to be *jointly* Gaussian, and not just each Gaussian alone.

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
    if len(rows) != 1 or not (gaps := np.isnan(rows[0])).any():
        raise ValueError("x must be one point, with NaN for each feature whose density you want.")
    if gaussian.is_diagonal or gaps.all():
        return marginal(gaussian, np.flatnonzero(gaps))
    # With the seen features first, the Cholesky factor holds both results, and nothing cancels.
    joint, a = marginal(gaussian, gaps.argsort(kind="stable")), int((~gaps).sum())
    root, whitener = _root(joint), joint.whitener_matrix
    with np.errstate(all="ignore"):
        mean = joint.mean[a:] + root[a:, :a] @ whitener[:a, :a] @ (rows[0, ~gaps] - joint.mean[:a])
    return Gaussian(mean, root[a:, a:] @ root[a:, a:].T)


def mahalanobis(gaussian: Gaussian, X: Any) -> Any:
    r"""Return the distance from the mean, in standard deviations along the way there.

    $$
    % definition: Mahalanobis distance
    r = \sqrt{(x - \mu)^\top \Sigma^{-1} (x - \mu)}
    $$

    The density depends on $x$ only through $r$, so points of equal $r$ form its contours, which
    are ellipsoids. No invertible linear map of the features changes $r$. After a map that makes
    $\Sigma = I$ (see `whitening`) it is the ordinary distance, so $r^2$ is a sum of $d$ squared
    $N(0, 1)$ variables, and has mean $d$.

    Args:
        gaussian: $N(\mu, \Sigma)$.
        X: Points, as for `logpdf`. With a NaN, the distance is that in the other features.

    Returns:
        $r$, and not its square: shape (n,), or a number for one point.

    Examples:
        Long and stout is usual. Long and thin, just as far off by a ruler, is not.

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
        result[block] = found
    return float(result[0]) if single else result


class PrincipalAxes(NamedTuple):
    r"""The eigenvalues and eigenvectors of a covariance.

    Attributes:
        variances: The diagonal of $\Lambda$, largest first.
        axes: $\Phi$, with a unit column for each variance. A column's largest entry is positive.
    """

    variances: Floats
    axes: Floats


def diagonalise(gaussian: Any) -> PrincipalAxes:
    r"""Find the rotation that makes the features independent: principal component analysis.

    $$
    % result: Diagonalising a covariance
    \begin{gathered}
    \Sigma \Phi = \Phi \Lambda, \quad \Phi^\top \Phi = I \\
    \Longrightarrow \quad \Phi^\top x \sim N(\Phi^\top \mu,\; \Lambda)
    \end{gathered}
    $$

    Derivation:
        1. A real symmetric matrix has $d$ orthonormal eigenvectors. Make them the columns of
           $\Phi$, and put their eigenvalues $\lambda_k$ on the diagonal of $\Lambda$, largest
           first. (These are not losses, though custom gives them the same letter.)
        2. The linear map $\Phi^\top x$ has covariance
           $\Phi^\top \Sigma \Phi = \Phi^\top \Phi \Lambda = \Lambda$. That is diagonal, and the new
           features are jointly Gaussian, so they are independent.
        3. Along any unit vector $\Phi c$ the variance is $\sum_k c_k^2 \lambda_k$, an average of
           the eigenvalues. So no direction varies more than the first axis, and none at right
           angles to that varies more than the second.

    A right angle depends on the units, and so do these axes. Give the features comparable units.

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


def whitening(gaussian: Any, *, symmetric: bool = False) -> Floats:
    r"""Return a matrix $A$ that makes the covariance of $A^\top x$ the identity.

    Some books print the first of these and some the second, and **both are right**:

    $$
    % result: Both whitening matrices
    \begin{gathered}
    A = \Phi \Lambda^{-1/2} \quad \text{or} \quad A = \Phi \Lambda^{-1/2} \Phi^\top \\
    \Longrightarrow \quad A^\top \Sigma A = I
    \end{gathered}
    $$

    The first turns the ellipse onto its principal axes and scales it to a circle. The second
    then turns the circle back, which leaves it a circle.

    Derivation:
        1. For the first, $A^\top \Sigma A = \Lambda^{-1/2} (\Phi^\top \Sigma \Phi) \Lambda^{-1/2}
           = \Lambda^{-1/2} \Lambda \Lambda^{-1/2} = I$.
        2. If $A$ whitens and $Q$ is orthogonal, then $(AQ)^\top \Sigma (AQ) = Q^\top Q = I$, so
           $AQ$ whitens too. The second matrix is the case $Q = \Phi^\top$.
        3. There are no others. If $B$ also whitens, put $Q = A^{-1} B$. Then
           $Q^\top Q = Q^\top A^\top \Sigma A\, Q = B^\top \Sigma B = I$.

        Rotations keep lengths, so every choice gives the same distances and the same decisions.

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
    (_, axes), turn = principal_axes(_root(shape))
    whitener = shape.whitener_matrix
    # ΦΛ^(-1/2) as a rotation of the Cholesky whitener, which no spread of units can spoil.
    A = whitener[whitener.any(axis=1)].T @ turn
    if not symmetric:
        return A
    require_matrices(len(A), 1, "Use symmetric=False.")
    return A @ axes.T


def principal_axes(root: Floats) -> tuple[PrincipalAxes, Floats]:
    """Diagonalise root @ root.T without forming it. Also return V, where root = ΦΛ^(1/2)Vᵀ."""
    # Taking the features from large to small keeps the digits of the small variances.
    order = np.argsort(-abs(root).max(axis=1, initial=0), kind="stable")
    Q, R = np.linalg.qr(root[order].T)
    inner, lengths, outer = np.linalg.svd(R, full_matrices=False)
    axes = outer.T[order.argsort()]
    signs = np.sign(axes[abs(axes).round(12).argmax(axis=0), np.arange(len(lengths))])
    return PrincipalAxes(lengths**2, axes * signs), Q @ inner * signs


def _checked(gaussian: Any) -> Gaussian:
    if not isinstance(gaussian, Gaussian):
        raise ValueError(f"gaussian must be a bd.Gaussian; got {type(gaussian).__name__}.")
    return gaussian


def _as_gaussian(given: Any) -> Gaussian:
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
