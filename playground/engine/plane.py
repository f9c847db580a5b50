"""A classifier on a plane, in the shapes that playground/view/parts/plane.ts draws."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesdoc.plot import numbers
from playground.engine.axes import Floats, drawn
from playground.engine.limits import ASPECT, MOST_DRAWN_ROWS
from playground.engine.stakes import labels

# Points across and up: for the frames of a drag, and for a picture that stays.
COARSE, FINE = (66, 55), (192, 160)

_ALIKE = 4


def framed(ends: Floats) -> Floats:
    """Widen a window so that a circle looks round, unless its axes have unlike scales."""
    spans = np.diff(ends)
    if spans.max() > _ALIKE * spans.min():
        return ends
    shape = np.array([[ASPECT], [1]])
    window: Floats = ends.mean(axis=1, keepdims=True) + (spans / shape).max() * shape * [-0.5, 0.5]
    return window


def regions(
    model: Any, window: Floats, size: tuple[int, int] = FINE, **slicing: Any
) -> dict[str, Any]:
    """Where each action is taken. `slicing` is the `features` or `plane` of `numbers.grid`."""
    grid = numbers.grid(model, window, size=size, **slicing)
    margins = [
        b64encode(margin.astype("<f4").tobytes()).decode() if (margin > 0).any() else None
        for margin in grid.margins
    ]
    return {"columns": size[0], "rows": size[1], "margins": margins, "rejects": grid.rejects}


def ellipses(model: Any, features: Any = None) -> list[dict[str, Any]]:
    """The ellipse of each Gaussian in a model."""
    found = numbers.ellipses(model, features=features)
    return [{"index": one.index, "centre": one.centre, "axes": one.axes} for one in found]


def points(X: Floats, index: Any) -> dict[str, Any]:
    """Rows of two features, with the index of each one's class. Many are thinned at random."""
    index = np.asarray(index)
    if len(X) > MOST_DRAWN_ROWS:
        kept = np.random.default_rng(0).choice(len(X), MOST_DRAWN_ROWS, replace=False)
        X, index = X[kept], index[kept]
    return {"x": drawn(X[:, 0]), "y": drawn(X[:, 1]), "index": index}


def plane(classifier: Any, window: Floats, names: Sequence[str], **parts: Any) -> dict[str, Any]:
    """A whole picture. `parts` are any of `regions`, `ellipses` and `points`, as made above."""
    return {
        "window": window,
        "names": list(names),
        "classes": labels(classifier.classes),
        "actions": labels(classifier.actions),
        "regions": None,
        "ellipses": [],
        "points": None,
    } | parts
