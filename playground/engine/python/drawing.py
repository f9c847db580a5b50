"""Draw whatever classifier the reader's code ends with."""

from typing import Any

from bayesdoc.plot import numbers
from playground.engine import line, plane
from playground.engine.controls import message

_NO_DENSITIES = "It has no densities to show where its classes lie."


def drawing(value: Any) -> dict[str, Any] | None:
    """A `line` or a `plane` with its `note`, a `note` alone on why not, or None for no model."""
    classifier = getattr(value, "classifier_", value)
    if isinstance(value, type) or not all(hasattr(classifier, a) for a in ("decide", "actions")):
        return None
    try:
        return _drawing(classifier)
    except ValueError as error:
        # Without densities the library asks for limits, which the page has no way to give.
        reason = message(error) if getattr(classifier, "densities", None) else _NO_DENSITIES
        return {"note": f"This classifier is not drawn. {reason}"}


def _drawing(classifier: Any) -> dict[str, Any]:
    d, given = classifier.n_features, classifier.features
    names = ["x₁", "x₂"] if given is None else [str(name) for name in given[:2]]
    if d == 1:
        return {"line": line.line(classifier, "x" if given is None else names[0]), "note": ""}
    window = plane.framed(numbers.limits(classifier, features=[0, 1]))
    parts = {
        "regions": plane.regions(classifier, window, features=[0, 1]),
        "ellipses": plane.ellipses(classifier, [0, 1]),
    }
    note = f"The first 2 of {d} features, with the rest integrated out." if d > 2 else ""
    return {"plane": plane.plane(classifier, window, names, **parts), "note": note}
