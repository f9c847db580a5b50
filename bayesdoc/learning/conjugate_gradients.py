r"""With 10 classes and 500 features, the Hessian has 25 million entries, and every row adds to each
of them. Newton's step can be found without it. All that is needed is the product of the Hessian
with a direction, which costs no more than a gradient.
"""

from collections.abc import Callable

import numpy as np

from bayesdoc._core.types import Floats

MOST_PRODUCTS = 250


def hessian_product(V: Floats, p: Floats, X: Floats, weights: Floats, precision: Floats) -> Floats:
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
    return t @ X + V @ precision  # 3.


def pooled_hessian(p: Floats, X: Floats, weights: Floats, precision: Floats) -> Floats:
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
    """
    trace = np.einsum("kn,kn->n", p, 1 - p)  # 1.
    rows = X * np.sqrt(weights * trace / (len(p) - 1))[:, None]  # 2.
    M: Floats = rows.T @ rows + precision
    return M


def conjugate_step(g: Floats, product: Callable[[Floats], Floats], guide: Floats) -> Floats:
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
        guide: $M^{-1}$, the **preconditioner**, of shape (d, d).
    """
    step, r = np.zeros_like(g), g.mean(axis=0) - g  # 1. Its mean over the classes is rounding.
    v = r @ guide
    size = np.vdot(r, v)
    enough = size * np.clip(np.sqrt(size), 1e-4, 0.03)  # 4.
    for _ in range(MOST_PRODUCTS):
        Hv = product(v)
        if not (curvature := np.vdot(v, Hv)) > 0:
            break
        step += size / curvature * v  # 2. Here rᵀv = rᵀz.
        r -= size / curvature * (Hv - Hv.mean(axis=0))
        z = r @ guide
        size, before = np.vdot(r, z), size
        if size <= enough:
            break
        v = z + size / before * v  # 3.
    step -= step.mean(axis=0)
    return step
