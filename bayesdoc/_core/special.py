"""Special functions that NumPy lacks."""

import math
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from bayesdoc._core.types import EPS, Floats

STIRLING = 20.0  # from here up, five terms of Stirling's series are exact to rounding
MOST_TERMS = 200_000

Counts: TypeAlias = Any
"""A parameter of the beta distribution: one number, or a vector with one for each point."""


def normal_tail(z: Floats) -> Floats:
    """Return P(Z > z) for a standard normal Z, to full relative accuracy in the upper tail."""
    scaled = np.ravel(z / math.sqrt(2)).tolist()
    return np.fromiter(map(math.erfc, scaled), np.float64, len(scaled)).reshape(np.shape(z)) / 2


def normal_reach(outside: float) -> float:
    """Return the z with P(Z > z) = outside, which is from 1e-300 to a half."""
    z = math.sqrt(-2 * math.log(2 * outside))
    for _ in range(8):  # the tail's logarithm is concave, so Newton's method settles from above
        tail = math.erfc(z / math.sqrt(2)) / 2
        z += math.log(tail / outside) * tail * math.sqrt(2 * math.pi) * math.exp(z * z / 2)
    return z


def log_gamma_ratio(a: float, b: float) -> float:
    """Return ln Γ(a + b) - ln Γ(a), without the cancellation that a large a would bring."""
    if a < STIRLING:
        return math.lgamma(a + b) - math.lgamma(a)
    leading = (a - 0.5) * math.log1p(b / a) + b * (math.log(a + b) - 1)
    return leading + _stirling_rest(a + b) - _stirling_rest(a)


def log_beta_tail(a: Counts, b: Counts, log_odds: Floats) -> Floats:
    """Return ln P(X ≤ x) for X ~ Beta(a, b): the log of the regularised incomplete beta function.

    The point is given as ln(x / (1 - x)), which keeps its digits at both ends of (0, 1).
    """
    z = np.ravel(log_odds)
    result = np.empty(len(z))
    low = z <= np.log(a + 1) - np.log(b + 1)
    (a_low, a_high), (b_low, b_high) = ((c[low], c[~low]) if np.ndim(c) else (c, c) for c in (a, b))
    with np.errstate(all="ignore"):
        result[low] = _log_small_tail(a_low, b_low, z[low])
        result[~low] = np.log1p(-np.exp(_log_small_tail(b_high, a_high, -z[~low]).clip(max=0)))
    return result.reshape(np.shape(log_odds))


def beta_log_odds(a: float, b: float, share: float) -> float:
    """Return the log odds below which Beta(a, b) has the given share, which is at most a half."""
    return float(all_beta_log_odds(np.array([a], float), np.array([b], float), share)[0])


def all_beta_log_odds(a: Floats, b: Floats, share: float) -> Floats:
    """Do as `beta_log_odds`, for vectors of a and b."""
    # The log of the tail is concave in the log odds, so Newton's method converges from anywhere.
    spread = np.sqrt(1 / np.maximum(a, 1) + 1 / np.maximum(b, 1))
    z: Floats = np.log(a) - np.log(b) - math.sqrt(-2 * math.log(2 * share)) * spread
    left = np.arange(len(z))
    for _ in range(200):
        p, q = (c[left] if len(left) != 1 else c[left].item() for c in (a, b))
        tail = log_beta_tail(p, q, z[left])
        miss = tail - math.log(share)
        step = miss * np.exp(tail - _log_odds_density(p, q, z[left]))
        z[left] -= step
        if not len(left := left[~((abs(miss) < 1e-9) | (abs(step) <= 4 * EPS * abs(z[left])))]):
            return z
    raise ValueError(f"The quantiles of Beta({a[left[0]]:g}, {b[left[0]]:g}) are beyond float64.")


def student_tail(t: Floats, dof: float) -> Floats:
    """Return P(T > t) for Student's T, to full relative accuracy in the upper tail."""
    with np.errstate(divide="ignore"):
        log_odds = math.log(dof) - 2 * np.log(abs(t))
    beyond = np.exp(log_beta_tail(dof / 2, 0.5, log_odds)) / 2
    return np.where(t > 0, beyond, 1 - beyond)


def student_reach(outside: float, dof: float) -> float:
    """Return the t with P(T > t) = outside, at most a half. Infinite dof gives the normal's."""
    if outside == 0.5:
        return 0.0
    dof = min(dof, 1e20)  # the normal, to rounding
    if outside > 0.25:
        z = beta_log_odds(0.5, dof / 2, 1 - 2 * outside)
    else:
        z = -beta_log_odds(dof / 2, 0.5, 2 * outside)
    with np.errstate(over="ignore"):
        return math.sqrt(dof) * float(np.exp(z / 2))


def read_level(level: object) -> float:
    """Check a level of confidence."""
    if not isinstance(level, Real) or not 0.5 <= float(level) < 1:
        raise ValueError(f"level must be at least 0.5 and below 1, such as 0.95; got {level!r}.")
    return float(level)


def gamma_interval(shape: float, outside: float) -> tuple[float, float]:
    """Return the points that leave the share `outside` in each tail of Gamma(shape, 1)."""
    # b times the odds of Beta(shape, b) tends to the gamma, and this b is the limit to rounding.
    b = (shape + 100) / EPS
    low, high = beta_log_odds(shape, b, outside), -beta_log_odds(b, shape, outside)
    return b * math.exp(low), b * math.exp(high)


def _stirling_rest(a: float) -> float:
    """Return ln Γ(a) less (a - ½) ln a - a + ½ ln 2π."""
    s = 1 / a / a
    return (1 / 12 - s * (1 / 360 - s * (1 / 1260 - s * (1 / 1680 - s / 1188)))) / a


def _log_constant(a: float, b: float) -> float:
    """Return -ln B(a, b), or if both are large, the log density of the log odds at its peak."""
    small, large = sorted((a, b))
    if small < STIRLING:
        return log_gamma_ratio(large, small) - math.lgamma(small)
    rest = _stirling_rest(a + b) - _stirling_rest(a) - _stirling_rest(b)
    return 0.5 * math.log(a / (a + b) * b / (2 * math.pi)) + rest


def _log_odds_density(a: Counts, b: Counts, z: Floats) -> Floats:
    """Return the log of xᵃ (1 - x)ᵇ / B(a, b), which is the density of the log odds z."""
    log_x, log_y = -np.logaddexp(0, -z), -np.logaddexp(0, z)
    constant = np.array([*map(_log_constant, np.ravel(a).tolist(), np.ravel(b).tolist())])
    plain: Floats = a * log_x + b * log_y + constant
    if (small := np.minimum(a, b) < STIRLING).all():
        return plain
    # Measured from the peak, so that no large terms cancel.
    shortfall, result = a * np.exp(log_y) - b * np.exp(log_x), constant
    for count, change, log_share in ((a, -shortfall / a, log_x), (b, shortfall / b, log_y)):
        far = log_share + np.log((a + b) / count)
        result = result + count * np.where(change > -0.5, np.log1p(change.clip(min=-0.5)), far)
    return np.where(small, plain, result)


def _log_small_tail(a: Counts, b: Counts, z: Floats) -> Floats:
    """Sum the incomplete beta's continued fraction, two terms at a time, by Lentz's method."""
    x, y = np.exp(-np.logaddexp(0, -z)), np.exp(-np.logaddexp(0, z))
    lead = a * y - b * x + 1
    fraction = a / (a + 1) * lead
    upper, lower = fraction.copy(), np.zeros(len(z))
    unsettled = np.ones(len(z), dtype=bool)
    for m in range(1, MOST_TERMS):
        inner = m * (b - m) * x / (a + (2 * m - 1))
        top = inner * (a + (m - 1)) / (a + (2 * m - 1)) * (a + b + (m - 1)) * x
        bottom = m + inner + (a + m) / (a + 2 * m + 1) * (lead + m * (1 + y))
        upper, lower = bottom + top / upper, 1 / (bottom + top * lower)
        change = np.where(unsettled, upper * lower, 1.0)
        fraction *= change
        unsettled = abs(change - 1) > 2 * EPS
        if not unsettled.any():
            result: Floats = _log_odds_density(a, b, z) - np.log(fraction)
            return result
    raise ValueError(f"The tails of Beta({np.max(a):g}, {np.max(b):g}) are beyond float64.")
