"""Any classifier of one feature, in the shape that playground/view/parts/line.ts draws."""

from typing import Any

import numpy as np

from bayesdoc.plot import numbers
from playground.engine.axes import drawn
from playground.engine.limits import MOST_CURVE_POINTS, MOST_STEMS
from playground.engine.stakes import labels


def line(classifier: Any, name: str, features: Any = None) -> dict[str, Any]:
    """The weighted densities, and the action that is taken in each region."""
    curves, actions = numbers.curves(classifier, features=features), classifier.actions.tolist()
    if curves.outcomes is not None and curves.weighted.size > MOST_STEMS:
        raise ValueError(f"Its {len(curves.x):,} outcomes are too many to draw for each class.")
    count = len(curves.x) // (1 + curves.weighted.size // MOST_CURVE_POINTS)
    kept = np.linspace(0, len(curves.x) - 1, count).round().astype(np.intp)
    return {
        "name": name,
        "classes": labels(classifier.classes),
        "actions": labels(classifier.actions),
        "x": curves.x[kept],
        "outcomes": None if curves.outcomes is None else labels(curves.outcomes),
        "weighted": drawn(curves.weighted[:, kept]),
        "regions": [
            [*np.clip([lower, upper], -1e300, 1e300), actions.index(action)]
            for lower, upper, action in curves.regions
        ],
    }
