"""A boundary's equation in TeX, and the name of its shape."""

import math
from typing import Any

import numpy as np

import bayesdoc as bd
from playground.engine.axes import Floats
from playground.engine.stakes import gaussians

# A term that is this small beside the largest, all across the window, is rounding.
_NEGLIGIBLE = 1e-9
# The most that rounding one printed coefficient may move the log odds, anywhere in the window.
_TOLERANCE = 0.005


def boundary(
    problem: bd.BayesClassifier, pair: list[int], window: Floats, letter: str
) -> dict[str, Any]:
    """Describe where two actions are equally risky. `letter` names the coordinates."""
    actions = problem.actions.tolist()
    if not 0 <= pair[0] < pair[1] < len(actions):
        pair = [0, 1]
    origin = np.array([_origin(*ends) for ends in window])
    if origin.any():
        # Moving the classes keeps the digits that moving their expanded equation would cancel.
        bells = [bd.Gaussian(bell.mean - origin, bell.cov) for bell in gaussians(problem)]
        problem = problem.replace(densities=dict(zip(problem.densities, bells, strict=True)))
        window = window - origin[:, None]
    try:
        curve = problem.boundary(*(actions[index] for index in pair))
    except (ValueError, IndexError):
        return {"pair": pair, "shape": "not a conic", "tex": None}
    A, w, w0 = curve.quadratic, curve.linear, curve.constant
    if not math.isfinite(w0) or not (A.any() or w.any()):
        return {"pair": pair, "shape": "none", "tex": None}
    shape, depth = _shape(curve, window)
    x, y = (_coordinate(f"{letter}_{i + 1}", at) for i, at in enumerate(origin))
    tex = _tex(curve, window, x, y, min(_TOLERANCE, depth / 500))
    return {"pair": pair, "shape": shape, "tex": tex}


def _origin(lower: float, upper: float) -> float:
    """Zero if that is near the axis, and otherwise a round number on it."""
    centre, span = float(lower + upper) / 2, upper - lower
    return round(centre, -math.floor(math.log10(span))) if abs(centre) > span else 0.0


def _shape(curve: bd.Boundary, window: Floats) -> tuple[str, float]:
    """Name the conic, and give the change in its constant that would make it another shape.

    This works in coordinates that run from -1 to 1 across the window.
    """
    centre, half = window.mean(axis=1), np.diff(window).ravel() / 2
    A = curve.quadratic
    bends, axes = np.linalg.eigh(A * np.outer(half, half))
    slopes = (curve.linear + 2 * A @ centre) * half @ axes
    level = float(curve(centre))
    tiny = _NEGLIGIBLE * max(*abs(bends), *abs(slopes))
    bent = abs(bends) > tiny
    if not bent.any():
        return "a line", math.inf
    if (abs(slopes[~bent]) > tiny).any():
        return "a parabola", math.inf
    # Completing the squares leaves: the sum of bends times squares equals `rest`.
    rest = float((slopes[bent] ** 2 / (4 * bends[bent])).sum()) - level
    if bends[bent].min() < 0 < bends[bent].max():
        return ("a hyperbola", abs(rest)) if abs(rest) > tiny else ("two crossing lines", math.inf)
    if rest * np.sign(bends[bent][0]) <= 0:
        return "none", abs(rest)
    if not bent.all():
        return "two parallel lines", abs(rest)
    lopsided = abs(A[0, 0] - A[1, 1]) + abs(A[0, 1])
    return "an ellipse" if lopsided > _NEGLIGIBLE * abs(A[0, 0]) else "a circle", abs(rest)


def _tex(curve: bd.Boundary, window: Floats, x: str, y: str, tolerance: float) -> str:
    A = curve.quadratic
    weights = np.array([A[0, 0], 2 * A[0, 1], A[1, 1], *curve.linear, curve.constant])
    symbols = [f"{x}^2", rf"{x} \allowbreak {y}", f"{y}^2", x, y, ""]
    u, v = abs(window).max(axis=1)
    reaches = np.array([u * u, u * v, v * v, u, v, 1])
    sizes = abs(weights) * reaches
    terms = []
    for i in np.flatnonzero(sizes > min(_NEGLIGIBLE * sizes.max(), tolerance)):
        factors = [_number(abs(weights[i]), tolerance / reaches[i]), symbols[i]]
        term = symbols[i] if factors[0] == "1" and symbols[i] else r"\,".join(filter(None, factors))
        terms.append(f"{'-' if weights[i] < 0 else '+'} {term}")
    return " ".join(terms).removeprefix("+ ") + " = 0"


def _coordinate(symbol: str, origin: float) -> str:
    sign = "-" if origin > 0 else "+"
    return f"{{({symbol} {sign} {_number(abs(origin), 0)})}}" if origin else symbol


def _number(value: float, tolerance: float) -> str:
    """Four digits, or as many more as come within the tolerance."""
    texts = (f"{value:.{digits}g}" for digits in range(4, 18))
    text = next(text for text in texts if abs(float(text) - value) <= tolerance)
    digits, _, power = text.partition("e")
    return f"{digits} {{\\times}} 10^{{{int(power)}}}" if power else digits
