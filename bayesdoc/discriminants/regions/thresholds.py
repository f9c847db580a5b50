"""With two classes, a rule is a list of thresholds on the log likelihood ratio."""

import numpy as np

from bayesdoc._core.types import EPS, Floats, Indices
from bayesdoc.decision.calibration import Calibration
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.regions.crossings import GaussianCurves
from bayesdoc.discriminants.regions.partition import partition

EVEN = np.full(2, 0.5)
WIDEST_THRESHOLD = 600.0  # beyond which floats cannot hold the costs of an equivalent loss


def ratio_before_calibration(t: Floats, a: float, c: float) -> Floats:
    r"""Return the log likelihood ratio that a calibration takes to $t$.

    Let $h = \ln p(x \mid \omega_2) - \ln p(x \mid \omega_1)$. Wherever one of these two classes has
    the greatest likelihood, their [calibrated scores][eq-calibrated-scores] differ by

    $$
    % result: Calibrated log likelihood ratio
    \begin{gathered}
    s'_2 - s'_1 = \psi(h) + b_2 - b_1 \\
    \psi(h) = a h + c \operatorname{sign}(h) \ln(1 + \lvert h \rvert)
    \end{gathered}
    $$

    The function $\psi$ rises. So a threshold $t$ on the calibrated ratio is the threshold
    $\psi^{-1}(t + b_1 - b_2)$ on $h$. The boundary moves, and is a contour of $h$ as before.

    Derivation:
        1. If $h > 0$, the gaps are $g_2 = 0$ and $g_1 = h$. If $h < 0$, they are $g_1 = 0$ and
           $g_2 = -h$. Subtracting the scores gives the formula in both cases. Since $\psi$ is odd,
           it is enough to solve $\psi(h) = \lvert t \rvert$.
        2. For $h \ge 0$, the equation is $a (e^u - 1) + c u = \lvert t \rvert$ in
           $u = \ln(1 + h)$. Neither term can exceed $\lvert t \rvert$, which bounds $u$ from above.
        3. The left side is convex and rises, so from that bound Newton's method descends to the
           root without passing it.

    Args:
        t: The values of $\psi$.
        a: The slope, which is above 0.
        c: The slope of the logarithm.
    """
    size = np.where(np.isfinite(t), abs(t), 0.0)  # step 1
    with np.errstate(all="ignore"):
        u = np.fmin(np.log1p(size / a), size / c)  # step 2
    for _ in range(100):  # step 3
        step = (a * np.expm1(u) + c * u - size) / (a * np.exp(u) + c)
        u = u - step
        if (step <= 4 * EPS * u).all():
            break
    return np.where(np.isfinite(t), np.copysign(np.expm1(u), t), t)


def uncalibrated(cuts: Floats, calibration: Calibration | None) -> Floats:
    """Turn cuts in two classes' calibrated log ratio into cuts in their densities' own."""
    if calibration is None:
        return cuts
    a, c, (first, second) = calibration
    return ratio_before_calibration(cuts + (first - second), a, c)


def thresholds(
    priors: Floats, loss: Loss, calibration: Calibration | None = None
) -> tuple[Floats, Indices]:
    """With two classes possible, return the cuts in the log ratio h, and the actions between."""
    # For unit Gaussians at -1/2 and 1/2, the feature is its own log likelihood ratio.
    means = np.where(np.arange(len(priors)) == priors.nonzero()[0][0], -0.5, 0.5)
    curves = GaussianCurves(np.zeros((1, 1)), means, np.ones(1))
    _, lower, _, actions = partition(curves, priors, loss)
    return uncalibrated(lower[1:], calibration), actions


def costs_for_thresholds(tau: Floats) -> Floats:
    r"""Any thresholds are those of some loss, under equal priors and with no calibration.

    Suppose that a rule for two classes takes action $\alpha_i$ where $\tau_i < h < \tau_{i+1}$, for
    $i$ from 0 to $m$. The first interval has no lower end, and the last has no upper end. This is
    the rule of minimum risk under the loss

    $$
    % result: A loss for any thresholds
    \begin{gathered}
    \lambda_{i1} = \sum_{j \le i} e^{\tau_j / 2} \\
    \lambda_{i2} = \sum_{j > i} e^{-\tau_j / 2}
    \end{gathered}
    $$

    So a calibrated rule for two classes is also an uncalibrated rule, and every exact method
    applies to it.

    Derivation:
        1. Changing from $\alpha_{i-1}$ to $\alpha_i$ costs $e^{\tau_i / 2}$ more on the first
           class.
        2. It saves $e^{-\tau_i / 2}$ on the second.
        3. So the change pays where $p(x \mid \omega_2) / p(x \mid \omega_1) > e^{\tau_i}$, which is
           where $h > \tau_i$. The thresholds rise, so the risk falls up to the last one that $h$
           exceeds, and rises after it.

    Args:
        tau: $\tau_1$ to $\tau_m$, in rising order.

    Returns:
        $\lambda$, of shape (m + 1, 2).
    """
    first = np.cumsum(np.append(0, np.exp(tau / 2)))  # step 1
    second = np.cumsum(np.append(0, np.exp(-tau[::-1] / 2)))[::-1]  # step 2
    return np.column_stack([first, second])


def equivalent_loss(priors: Floats, loss: Loss, calibration: Calibration) -> Loss | None:
    """Find a loss that decides alike with `EVEN` priors and no calibration, wherever h is not 0."""
    if len(priors) != 2:
        return None
    cuts, actions = thresholds(priors, loss, calibration)
    if not (abs(cuts) < WIDEST_THRESHOLD).all():
        return None
    taken = costs_for_thresholds(cuts)
    costs = np.full(loss.costs.shape, 2 * taken.max() + 1)  # the others are never the best
    costs[actions] = taken
    return loss.with_costs(costs, loss.actions)
