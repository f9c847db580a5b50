r"""A calibration needs each row's scores under a model that never saw that row. Removing one row
moves the best weights only a little, so one Newton step from the fit comes close to a refit.
"""

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.types import Floats
from bayesdoc.decision.bayes_rule import log_softmax
from bayesdoc.learning.newton import Rows, contrasts, curvature, inverse_curvature, precision_matrix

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
    (X, y, _, K), scores = rows, W @ rows.X.T
    p = np.exp(log_softmax(scores))
    inverse = inverse_curvature(curvature(p, rows, precision_matrix(X, precisions)))
    m, d = inverse.shape[:2]
    for block in row_blocks(len(X), m * m * d + K * m, least=64):
        x, q = X[block], p[:, block].T
        halves = (x @ inverse.reshape(-1, d).T).reshape(len(x), m, d, m)
        A = np.einsum("nadb,nd->nab", halves, x * removed[block, None])
        residuals = q - (y[block, None] == np.arange(K))
        if m == K - 1:
            B = contrasts(K)
            mean = q @ B
            V = (B.T * q[:, None]) @ B - mean[:, :, None] * mean[:, None]
            change = change_without_row(A, V, residuals @ B) @ B.T
        else:  # the pooled Hessian treats every direction alike, so one of them is solved for
            V = (q * (1 - q)).sum(axis=1)[:, None, None] / (K - 1)
            change = change_without_row(A, V, np.ones((len(x), 1))) * residuals
        scores[:, block] += change.T
    return scores
