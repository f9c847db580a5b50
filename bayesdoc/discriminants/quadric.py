"""A polynomial of degree two in the features, and its coefficients for Gaussian classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesdoc._core.inputs.features import as_points, read_cells, refuse_infinity
from bayesdoc._core.printing import polynomial
from bayesdoc._core.room import require_matrices
from bayesdoc._core.types import Array, Data, Floats, PerRow
from bayesdoc.densities.gaussian import Gaussian


@dataclass(frozen=True, eq=False, repr=False)
class Quadric:
    r"""The coefficients of a quadratic function. Call it on points to evaluate it.

    $$
    % definition: Quadric
    g(x) = x^\top A\, x + w^\top x + w_0
    $$

    Attributes:
        quadratic: $A$, symmetric, of shape (d, d). It is zero for a linear function.
        linear: $w$, of shape (d,).
        constant: $w_0$.
    """

    quadratic: Floats
    linear: Floats
    constant: float
    _features: Array | None = None  # to match a frame's columns to

    def __repr__(self) -> str:
        g = polynomial(self.quadratic, self.linear, self.constant, self._features)
        return f"Quadric(g(x) = {g})"

    def __call__(self, X: Data) -> PerRow:
        rows, single = as_points(read_cells(X, self._features), len(self.linear))
        refuse_infinity(rows)
        with np.errstate(all="ignore"):
            flat = not any(self.quadratic.strides) and not self.quadratic[0, 0]
            slopes = self.linear if flat else rows @ self.quadratic + self.linear
            values = (slopes * rows).sum(axis=1)
        if (lost := ~np.isfinite(values)).any():
            raise ValueError(
                f"Row {lost.argmax()} of X has a missing value, or is too large for float64 to "
                "square. Use the classifier's decide(X), or check the row's values and units."
            )
        values += self.constant
        return float(values[0]) if single else values


def qdf_coefficients(
    means: Floats, precisions: Floats, log_dets: Floats | float, log_priors: Floats | float
) -> tuple[Floats, Floats, Floats]:
    r"""The discriminant of a Gaussian class is a polynomial of degree two in $x$.

    It is called the **quadratic discriminant function** (<span lang="zh">二次判别函数</span>), or
    QDF.

    $$
    % result: Quadratic discriminant function
    g_i(x) = x^\top A_i\, x + w_i^\top x + w_{i0}
    $$

    $$
    % result: Coefficients of the QDF
    \begin{aligned}
    A_i &= -\tfrac12 \Sigma_i^{-1} \\
    w_i &= \Sigma_i^{-1} \mu_i \\
    w_{i0} &= -\tfrac12 \mu_i^\top \Sigma_i^{-1} \mu_i - \tfrac12 \ln \lvert\Sigma_i\rvert \\
    &\quad + \ln P(\omega_i)
    \end{aligned}
    $$

    Derivation:
        1. Take the logarithm of the Gaussian density. With
           $r_i^2 = (x - \mu_i)^\top \Sigma_i^{-1} (x - \mu_i)$,

            $$
            \begin{aligned}
            \ln p(x \mid \omega_i) = &-\tfrac12 r_i^2 - \tfrac12 \ln \lvert\Sigma_i\rvert \\
            &- \tfrac{d}{2} \ln 2\pi
            \end{aligned}
            $$

        2. Add $\ln P(\omega_i)$. The term $\tfrac{d}{2} \ln 2\pi$ is the same for every class, so
           it cannot change which is largest. Drop it:

            $$
            \begin{aligned}
            g_i(x) = &-\tfrac12 r_i^2 - \tfrac12 \ln \lvert\Sigma_i\rvert \\
            &+ \ln P(\omega_i)
            \end{aligned}
            $$

        3. Multiply out $r_i^2$. Its two cross terms are equal, because $\Sigma_i^{-1}$ is
           symmetric:

            $$
            \begin{aligned}
            r_i^2 = {} &x^\top \Sigma_i^{-1} x - 2 \mu_i^\top \Sigma_i^{-1} x \\
            &+ \mu_i^\top \Sigma_i^{-1} \mu_i
            \end{aligned}
            $$

        4. Put that into step 2, and collect the terms of degree two, one and zero in $x$. Their
           coefficients are $A_i$, $w_i$ and $w_{i0}$.

    Args:
        means: $\mu_i$, of shape (K, d).
        precisions: $\Sigma_i^{-1}$, of shape (K, d, d), or only the diagonals, of shape (K, d).
        log_dets: $\ln \lvert\Sigma_i\rvert$, of shape (K,).
        log_priors: $\ln P(\omega_i)$, of shape (K,).
    """
    # Steps 1 and 2: the terms outside the quadratic form.
    outside = -0.5 * log_dets + log_priors
    # Step 3: the cross term and the last term of the form.
    diagonal = precisions.ndim == 2
    w = precisions * means if diagonal else np.vecdot(precisions, means[:, None])
    last = np.vecdot(w, means)
    # Step 4: collect the terms of each degree.
    return -0.5 * precisions, w, -0.5 * last + outside


def ldf_coefficients(
    means: Floats, solve: Callable[[Floats], Floats], log_priors: Floats | float
) -> tuple[Floats, Floats]:
    r"""When all classes have the same covariance, the quadratic term can be dropped.

    What remains is the **linear discriminant function** (<span lang="zh">线性判别函数</span>), or
    LDF.

    $$
    % result: Linear discriminant function
    g_i(x) = w_i^\top x + w_{i0}
    $$

    $$
    % result: Coefficients of the LDF
    \begin{aligned}
    w_i &= \Sigma^{-1} \mu_i \\
    w_{i0} &= -\tfrac12 \mu_i^\top \Sigma^{-1} \mu_i + \ln P(\omega_i)
    \end{aligned}
    $$

    Derivation:
        1. Put $\Sigma_i = \Sigma$ in the QDF:

            $$
            \begin{aligned}
            g_i(x) = &-\tfrac12 x^\top \Sigma^{-1} x - \tfrac12 \ln \lvert\Sigma\rvert \\
            &+ \mu_i^\top \Sigma^{-1} x \\
            &- \tfrac12 \mu_i^\top \Sigma^{-1} \mu_i + \ln P(\omega_i)
            \end{aligned}
            $$

        2. The first line does not contain $i$. At any one $x$ it adds the same amount to every
           class, so drop it. The second line is $w_i^\top x$, and the third is $w_{i0}$.

    Args:
        means: $\mu_i$, of shape (K, d).
        solve: A function that multiplies each row of its argument by $\Sigma^{-1}$.
        log_priors: $\ln P(\omega_i)$, of shape (K,).
    """
    # Step 1: every class has the same inverse covariance.
    w = solve(means)
    # Step 2: keep only the terms that mention the class.
    w0 = -0.5 * np.vecdot(w, means) + log_priors
    return w, w0


def nearest_mean_coefficients(
    means: Floats, variance: float, log_priors: Floats
) -> tuple[Floats, Floats]:
    r"""With the spherical covariance $\sigma^2 I$, the weights of the LDF are the scaled means.

    $$
    % result: Nearest-mean discriminant
    \begin{aligned}
    g_i(x) = {} &\frac{\mu_i^\top x}{\sigma^2} - \frac{\lVert \mu_i \rVert^2}{2\sigma^2} \\
    &+ \ln P(\omega_i)
    \end{aligned}
    $$

    Derivation:
        1. Put $\Sigma^{-1} = I / \sigma^2$ in the LDF's weights: $w_i = \mu_i / \sigma^2$.
        2. In its constant, $\mu_i^\top \Sigma^{-1} \mu_i$ becomes
           $\lVert \mu_i \rVert^2 / \sigma^2$.

    Args:
        means: $\mu_i$, of shape (K, d).
        variance: $\sigma^2$.
        log_priors: $\ln P(\omega_i)$, of shape (K,).
    """
    w = means / variance  # step 1
    w0 = -0.5 * np.vecdot(w, means) + log_priors  # step 2
    return w, w0


def require_finite(linear: Floats, constant: Floats | float) -> None:
    """Refuse coefficients that overflowed."""
    if not (np.isfinite(constant).all() and np.isfinite(linear).all()):
        raise ValueError(
            "A class lies too many standard deviations from zero for float64 to hold the "
            "coefficients. Centre the features, or use the classifier's discriminants(X)."
        )


def within_range(quadric: Quadric, offset: float) -> Quadric:
    """Refuse coefficients that overflowed, and add to the constant. `offset` may be infinite."""
    require_finite(quadric.linear, quadric.constant)
    return replace(quadric, constant=float(quadric.constant + offset))


def is_zero(quadric: Quadric) -> bool:
    """Tell whether the function is 0 everywhere."""
    return not (quadric.constant or quadric.linear.any() or quadric.quadratic.any())


def no_quadratic(d: int) -> Floats:
    """Return a (d, d) matrix of zeros that takes no memory."""
    return np.broadcast_to(0.0, (d, d))


def precisions(gaussians: Sequence[Gaussian]) -> Floats:
    """Return each inverse covariance as a full matrix, unless they are too large to hold."""
    d = gaussians[0].n_features
    require_matrices(d, len(gaussians), "For the values, use the classifier's discriminants(X).")
    return np.array([gaussian.solve(np.eye(d)) for gaussian in gaussians])
