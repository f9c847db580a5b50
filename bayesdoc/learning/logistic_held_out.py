r"""A calibration needs each row's scores under a model that never saw that row. Removing one row
moves the best weights only a little, so one Newton step from the fit comes close to a refit.
"""

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.types import Floats
from bayesdoc.decision.bayes_rule import softmax
from bayesdoc.learning.conjugate_gradients import allowed, pooled_curvatures
from bayesdoc.learning.logistic_design import Rows
from bayesdoc.learning.newton import WholeHessian, curvature

# A row that alone decides some weight has a leverage of 1, and rounding could take it past that.
MOST_LEVERAGE = 1 - 1e-9


def change_without_row(A: Floats, V: Floats, residuals: Floats) -> Floats:
    r"""One Newton step tells how a row's scores change when the row is left out.

    Write the row's scores as $s = Z w$, where $Z$ holds a copy of $x^\top$ for each score. Let
    $A = Z H^{-1} Z^\top$, and let $V$ have the entries $p_k (\delta_{jk} - p_j)$.

    $$
    % result: Logistic scores without one row
    s' - s \approx (I - A V)^{-1} A\, (p - y)
    $$

    With two classes, $AV$ is a number from 0 to 1, the row's **leverage**.

    Derivation:
        1. At the fit, the gradient is 0. The row adds $Z^\top (p - y)$ to it, and $Z^\top V Z$ to
           the Hessian. Without the row, Newton's step $\Delta$ therefore solves
           $(H - Z^\top V Z)\, \Delta = Z^\top (p - y)$.
        2. Multiply by $Z H^{-1}$. The change in the scores is $Z \Delta$, so
           $(I - AV)(s' - s) = A\, (p - y)$. One inverse of $H$ serves every row.

    Args:
        A: $A$ for each row, of shape (n, m, m), times the weight that is removed. There are
            $m = K - 1$ scores, in the directions $B$.
        V: $V$, of shape (n, m, m).
        residuals: $p - y$, of shape (n, m).
    """
    left = np.eye(A.shape[1]) - MOST_LEVERAGE * A @ V  # step 2
    return np.linalg.solve(left, A @ residuals[:, :, None])[:, :, 0].astype(np.float64)


def held_out_logits(W: Floats, rows: Rows, precisions: Floats, removed: Floats) -> Floats:
    """Return scores of shape (K, n), each row's with the weight `removed` taken out of the fit."""
    X, K, scores = rows.X, rows.n_classes, W @ rows.X.T
    p, d = softmax(scores), X.shape[1]
    H = curvature(p, rows, rows.precision(precisions))
    m = K - 1 if isinstance(H, WholeHessian) else 1
    for block in row_blocks(len(X), m * m * d + K * m, least=256):
        x, q, taken = X[block], p[:, block].T, X[block] * removed[block, None]
        residuals = q - (rows.y[block, None] == np.arange(K))
        if isinstance(H, WholeHessian):
            halves = (x @ H.inverse.reshape(-1, d).T).reshape(len(x), m, d, m)
            A, mean = np.einsum("nadb,nd->nab", halves, taken), q @ H.B
            V = (H.B.T * q[:, None]) @ H.B - mean[:, :, None] * mean[:, None]
            change = change_without_row(A, V, residuals @ H.B) @ H.B.T
        else:  # the pooled Hessian treats every direction alike, so one of them is solved for
            A, V = np.vecdot(H.solve(x), taken), pooled_curvatures(q.T, np.ones(len(x)))
            change = change_without_row(A[:, None, None], V[:, None, None], np.ones((len(x), 1)))
            change = change * allowed(residuals.T).T
        scores[:, block] += change.T
    return scores
