"""The classic problems with two features: from the QDF to the LDF, and each kind of conic."""

from typing import Any

import bayesdoc as bd
from playground.engine.views import Preset, Scene


def _pair(first: tuple[Any, Any], second: tuple[Any, Any], **settings: Any) -> Scene:
    problem = bd.BayesClassifier({"A": bd.Gaussian(*first), "B": bd.Gaussian(*second)})
    return Scene(problem, {"covariance": "separate"} | settings)


_FEATURES = ["length", "lightness"]
_SALMON = bd.Gaussian([4, 4], [[1.6, 0.9], [0.9, 1.1]])
_SEA_BASS = bd.Gaussian([8.5, 5], [[1.1, -0.8], [-0.8, 2.4]])
_TROUT = bd.Gaussian([5, 8], [[0.9, 0.1], [0.1, 0.45]])
_TWO = bd.BayesClassifier({"salmon": _SALMON, "sea bass": _SEA_BASS}, features=_FEATURES)
_THREE = bd.BayesClassifier({**_TWO.densities, "trout": _TROUT}, features=_FEATURES)
_TILTED = [[2, 1.5], [1.5, 1.6]]

PRESETS = [
    Preset(
        "three-fish",
        "Three fish on a plane",
        "Drag a mean or the tip of an axis, and watch the boundaries and the Bayes error follow.",
        "book/qdf-to-ldf.html",
        Scene(_THREE, {"query": [7, 4.6]}),
    ),
    Preset(
        "qdf-to-ldf",
        "From the QDF to the LDF",
        "Switch the covariance from Separate to Shared, and the squared terms leave the equation; "
        "under Spherical the line is at right angles to the one that joins the means.",
        "book/qdf-to-ldf.html",
        Scene(_TWO, {"query": [6, 3]}),
    ),
    Preset(
        "whitening",
        "Whitening",
        "The query is nearer to A and yet goes to B: tick Whiten to see the distances that "
        "the rule uses.",
        "book/gaussian.html",
        _pair(([0, 0], _TILTED), ([3.5, 0.5], _TILTED), covariance="shared", query=[1, -1.4]),
    ),
    Preset(
        "reject-region",
        "A reject region",
        "Lower the cost of rejecting, and watch the striped band widen where the classes meet.",
        "book/rejection.html",
        Scene(_THREE.replace(loss=_THREE.loss.with_reject(0.1)), {"query": [6.6, 4.4]}),
    ),
    Preset(
        "samples",
        "Learning from samples",
        "Raise the samples per class, and watch the fitted boundary and its true risk close in "
        "on the optimum.",
        "book/models.html",
        Scene(_TWO, {"fit": True, "samples": 5, "query": [6, 3]}),
    ),
    Preset(
        "singular",
        "A singular covariance",
        "Two points always lie on a line, so each estimate is singular and must be shrunk: raise "
        "the samples to 3 and the shrinking stops.",
        "book/models.html",
        Scene(_TWO, {"fit": True, "samples": 2, "query": [6, 3]}),
    ),
    Preset(
        "line",
        "Conics: a line",
        "Equal spheres are parted halfway: change a prior, and the line slides without turning.",
        "book/qdf-to-ldf.html",
        _pair(([0, 0], 1), ([3, 2], 1), covariance="spherical", query=[0.5, 2.5]),
    ),
    Preset(
        "circle",
        "Conics: a circle",
        "The tighter class is an island: drag its mean, and see that the circle is not centred "
        "on it.",
        "book/qdf-to-ldf.html",
        _pair(([1.5, 0.5], 0.5), ([0, 0], 3), query=[-2, 2]),
    ),
    Preset(
        "ellipse",
        "Conics: an ellipse",
        "Stretch the long axis of A until it outgrows B, and the ellipse opens into a hyperbola.",
        "book/qdf-to-ldf.html",
        _pair(([1.5, 0.5], [[1.2, 0.6], [0.6, 0.7]]), ([0, 0], 3), query=[-2, 2]),
    ),
    Preset(
        "parabola",
        "Conics: a parabola",
        "The classes have the same variance upwards: type any other for one of them, and the "
        "parabola becomes an ellipse or a hyperbola.",
        "book/qdf-to-ldf.html",
        _pair(([3, 6], [0.5, 2]), ([3, -2], 2), query=[6, 3]),
    ),
    Preset(
        "hyperbola",
        "Conics: a hyperbola",
        "Each class is the wider in one direction: drag the query far out, and find where "
        "each wins.",
        "book/qdf-to-ldf.html",
        _pair(([-1, 0], [3, 0.5]), ([1.5, 0.5], [0.6, 2.5]), query=[4, 2]),
    ),
    Preset(
        "crossing-lines",
        "Conics: two crossing lines",
        "The classes mirror each other: nudge a prior, and the cross splits into a hyperbola.",
        "book/qdf-to-ldf.html",
        _pair(([-1.5, 0], [3, 0.5]), ([0, 1.5], [0.5, 3]), query=[3, -1]),
    ),
    Preset(
        "parallel-lines",
        "Conics: two parallel lines",
        "Only the first feature tells the classes apart: drag a mean upwards, and the lines join "
        "in a parabola.",
        "book/qdf-to-ldf.html",
        _pair(([0, 0], [0.4, 1.5]), ([1.5, 0], [3, 1.5]), query=[-2.5, 2]),
    ),
]
