"""Hold a picture's axes still while its classes move, and round what is only drawn."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_MOST_ZOOMED_OUT = 20


def steady(held: Any, fitted: Floats, means: Floats) -> Floats:
    """Keep the `held` ends, of shape (axes, 2), unless a mean is outside or all looks tiny."""
    if held is None:
        return fitted
    ends = np.reshape(held, fitted.shape).astype(np.float64)
    inside = ((ends[:, 0] <= means) & (means <= ends[:, 1])).all()
    return ends if inside and (np.diff(ends) < _MOST_ZOOMED_OUT * np.diff(fitted)).all() else fitted


def drawn(values: Floats) -> Floats:
    """Keep six digits of the values' range, which is ample for a picture and halves the JSON."""
    finite = values[np.isfinite(values)]
    span = np.ptp(finite) if finite.size else 0
    if not 1e-15 < span < 1e15:
        return values
    return values.round(5 - int(np.floor(np.log10(span))))
