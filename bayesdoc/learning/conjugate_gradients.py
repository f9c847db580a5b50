r"""With 10 classes and 500 features, the Hessian has 25 million entries, and every row adds to each
of them. Newton's step can be found without it. All that is needed is the product of the Hessian
with a direction, which costs no more than a gradient.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from bayesdoc._core.types import Floats
from bayesdoc.learning.logistic_design import Precision, Rows, invert

MOST_PRODUCTS = 250
LEAST_PRECISION = 1e-5  # as a share of the rows' curvature, or `wide_inverse` loses its digits


def hessian_product(
    V: Floats, p: Floats, X: Floats, weights: Floats, precision: Precision
) -> Floats:
    r"""Multiply the Hessian by a change $v_k$ in each class's weights.

    $$
    % result: Product with the logistic Hessian
    (Hv)_k = \sum_i p_{ik} (t_{ik} - \bar t_i)\, x_i + \Lambda v_k
    $$

    Derivation:
        1. The change moves each score by $t_{ik} = v_k^\top x_i$.
        2. In $\sum_j H_{kj} v_j$, row $i$ multiplies $x_i$ by
           $\sum_j p_{ik} (\delta_{jk} - p_{ij})\, t_{ij}$. That is $p_{ik} (t_{ik} - \bar t_i)$,
           where $\bar t_i = \sum_j p_{ij} t_{ij}$.
        3. Sum over the rows, and add the prior's term.
    """
    t = V @ X.T  # 1.
    t -= np.einsum("kn,kn->n", p, t)  # 2.
    t *= p
    t *= weights
    return t @ X + precision.times(V)  # 3.


def pooled_curvatures(p: Floats, weights: Floats) -> Floats:
    r"""One pooled matrix approximates the curvature in every direction among the classes.

    $$
    % result: Pooled logistic Hessian
    \begin{gathered}
    M = \frac{1}{K - 1} \sum_i c_i\, x_i x_i^\top + \Lambda \\
    c_i = 1 - \sum_k p_{ik}^2
    \end{gathered}
    $$

    Derivation:
        1. In $H$, row $i$ multiplies $x_i x_i^\top$ by the $K \times K$ matrix with the entries
           $p_{ik} (\delta_{jk} - p_{ij})$. Its trace is $1 - \sum_k p_{ik}^2$.
        2. Raising all the scores alike changes nothing, so that trace is shared among $K - 1$
           directions. Give each an equal share. $M$ is then the mean of the diagonal blocks
           of $B^\top H B$.

    Returns:
        Each row's factor in $M$, which is its weight times $c_i / (K - 1)$. Of two scores only one
        moves, and it has half of the trace.
    """
    trace = np.einsum("kn,kn->n", p, 1 - p)  # 1.
    shares: Floats = weights * trace / max(len(p) - 1, 2)  # 2.
    return shares


def wide_inverse(Z: Floats, precisions: Floats) -> tuple[Floats, Floats]:
    r"""With more features than rows, invert a matrix over the rows instead.

    Write $M = Z^\top Z + \Lambda$, and let $U = Z \Lambda^{-1}$. **Woodbury's identity** is

    $$
    % result: Inverse over the rows
    \begin{gathered}
    M^{-1} = \Lambda^{-1} - U^\top C\, U \\
    C = (I + U Z^\top)^{-1}
    \end{gathered}
    $$

    Derivation:
        1. To solve $M v = r$, call $Z v = t$. Then $v = \Lambda^{-1} r - U^\top t$.
        2. Multiply by $Z$, which gives $t = U r - U Z^\top t$. So $t = C\, U r$.

    Returns:
        $U$ and $C$.
    """
    half = Z / np.sqrt(precisions)
    C = invert(np.eye(len(Z)) + half @ half.T)  # 2.
    half /= np.sqrt(precisions)  # 1. This is U.
    return half, C


def class_guide(
    r: Floats, totals: Floats, centres: Floats, scales: Floats, solve: Callable[[Floats], Floats]
) -> Floats:
    r"""Adapt $M^{-1}$ to each class, whose rows lie in a place of their own.

    Derivation:
        1. Row $i$ has the factor $p_{ik} (1 - p_{ik})$ in the block $H_{kk}$. Let these have the
           sum $h_k$, and let $m_k$ be the mean of the rows when they are so weighted.
        2. Measure $x$ from $m_k$. The offset then shares no curvature with the other weights. Its
           residual is still $r_0$, and theirs is $r - r_0 m_k$.
        3. For those weights, use $M^{-1}$. Scale each feature so that its curvature is the class's
           own, because a rare class has less.
        4. The offset moves by $r_0 / h_k$. Going back to the old origin subtracts $m_k^\top z$.

    Args:
        r: The residual, of shape (K, d).
        totals: $h_k$.
        centres: $m_k$, of shape (K, d). Its first column is all 1.
        scales: Those of step 3, of shape (K, d). The first column is all 0.
        solve: The function that multiplies each row by $M^{-1}$.
    """
    z = scales * solve(scales * (r - r[:, :1] * centres))  # 2. and 3.
    z[:, 0] = r[:, 0] / totals - np.vecdot(centres, z)  # 4.
    return z


class PooledHessian:
    """The pooled Hessian M at some posteriors, which guides the conjugate gradients."""

    inverse: Floats  # of M, or the C of `wide_inverse`
    prior: Floats
    U: Floats | None = None

    def __init__(self, p: Floats, rows: Rows, precision: Precision) -> None:
        self.rows, self.precision = rows, precision
        K, X, c = len(p), rows.X, pooled_curvatures(p, rows.weights)
        if rows.wide:
            Z = X * np.sqrt(c)[:, None]
            own = np.einsum("nd,nd->d", Z, Z)
            self.prior = np.maximum(precision.diagonal, LEAST_PRECISION * own + 1e-100)
            self.U, self.inverse = wide_inverse(Z, self.prior)
        else:
            if rows.rough and X.shape[1] > 20 * K:
                # The mean factor serves for every row. At 500 features, that saves half the time.
                M = rows.gram * (c.sum() / rows.weights.sum())
            else:
                Z = X * np.sqrt(c)[:, None]
                M = Z.T @ Z
            own, self.prior = M.diagonal(), precision.diagonal
            self.inverse = invert(M + precision.matrix())
        h = 1 - p
        h *= p
        h *= rows.weights
        sums = h @ X
        totals = sums[:, :1] + 1e-100
        scales = np.sqrt(
            (own + self.prior + 1e-100) / (totals / totals.mean() * own + self.prior + 1e-100)
        )
        scales[:, 0] = 0
        self.classes = totals[:, 0], sums / totals, scales

    def solve(self, V: Floats) -> Floats:
        """Multiply each row of V by the inverse of M."""
        if self.U is None:
            return V @ self.inverse
        return V / self.prior - V @ self.U.T @ self.inverse @ self.U

    def left_to_prior(self) -> Floats:
        """Return the diagonal of M⁻¹Λ: the share of each feature that the prior decides."""
        if self.U is None:
            return self.inverse.diagonal() * self.prior
        shares: Floats = 1 - np.einsum("nd,nd->d", self.inverse @ self.U, self.U) * self.prior
        return shares

    def step(self, g: Floats, p: Floats) -> Floats:
        """Return Newton's step, at these posteriors."""
        X, weights = self.rows.X, self.rows.weights
        product = partial(hessian_product, p=p, X=X, weights=weights, precision=self.precision)
        return conjugate_step(g, product, lambda r: class_guide(r, *self.classes, self.solve))


def allowed(V: Floats) -> Floats:
    """Keep the sum over the classes at 0. Of two scores, the first stays 0."""
    kept: Floats = V * [[0], [1]] if len(V) == 2 else V - V.mean(axis=0)
    return kept


def conjugate_step(
    g: Floats, product: Callable[[Floats], Floats], guide: Callable[[Floats], Floats]
) -> Floats:
    r"""Approach Newton's step, which solves $H \Delta = -g$, by **conjugate gradients**.

    Derivation:
        1. At $\Delta$, the local quadratic falls fastest along the residual $r = -g - H \Delta$.
           If $M$ were $H$, the direction $z = M^{-1} r$ would lead straight to the bottom.
        2. Along any direction $v$, the lowest point is $\alpha v$ further on, where
           $\alpha = r^\top v / v^\top H v$.
        3. A later move along $v'$ leaves the slope along $v$ at zero if $v'^\top H v = 0$. Such
           directions are called conjugate. The choice $v' = z' + (r'^\top z' / r^\top z)\, v$ has
           that property. We quote that it has it for all the earlier directions too.
        4. Every move lowers the quadratic, so we may stop early. Far from the minimum, a rough
           step will do. Near it, the residual is cut further.

    Args:
        g: The gradient, of shape (K, d).
        product: The function from $v$ to $Hv$.
        guide: The function from $r$ to $z$, which is called the **preconditioner**.
    """
    step, r = np.zeros_like(g), allowed(-g)  # 1.
    v = allowed(guide(r))
    size = np.vdot(r, v)
    enough = size * np.clip(np.sqrt(size) / 30, 1e-4, 0.03)  # 4.
    for _ in range(MOST_PRODUCTS):
        Hv = product(v)
        if not (curvature := np.vdot(v, Hv)) > 0:
            break
        step += size / curvature * v  # 2. Here rᵀv = rᵀz.
        r -= size / curvature * allowed(Hv)
        z = allowed(guide(r))
        size, before = np.vdot(r, z), size
        if size <= enough:
            break
        v = z + size / before * v  # 3.
    return allowed(step)
