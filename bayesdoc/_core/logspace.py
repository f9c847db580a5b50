"""Sums and ratios of numbers held as logarithms. Classes lie along the first axis."""

import numpy as np

from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.types import Floats


def log_sum_exp(logs: Floats) -> Floats:
    """Return log Σ exp over the first axis."""
    top = logs.max(axis=0)
    top = np.where(np.isfinite(top), top, 0.0)
    result: Floats = top + log(np.exp(logs - top).sum(axis=0))
    return result


def normalise(gaps: Floats, out: Floats | None = None) -> Floats:
    """Turn log scores whose largest is 0 into probabilities. Overwrites `gaps`."""
    np.exp(gaps, out=gaps)
    result: Floats = np.multiply(gaps, 1 / np.add.reduce(gaps), out=gaps if out is None else out)
    return result


def log_normalise(gaps: Floats, out: Floats | None = None) -> Floats:
    """Turn log scores whose largest is 0 into log probabilities."""
    # Leaving one leading 1 out of the sum lets log1p keep a log probability of -1e-30.
    leading = gaps == 0
    rest = (np.exp(gaps) - leading).sum(axis=0) + (leading.sum(axis=0) - 1)
    result: Floats = np.subtract(gaps, np.log1p(rest), out=out)
    return result
