"""The numbers behind the pictures, for any drawing tool. They need only NumPy.

Each function takes a `BayesClassifier` or a fitted estimator. Where that has more features than
the picture has axes, `features=` picks some by name or position, and the rest are integrated out.
Classes and actions lie along the first axis of every array, in the classifier's order.
"""

from bayesdoc.plot.numbers.grids import Grid, grid
from bayesdoc.plot.numbers.line import Curves, curves
from bayesdoc.plot.numbers.plane import Ellipse, Projection, discriminant_plane, ellipses
from bayesdoc.plot.numbers.view import limits

__all__ = [
    "Curves",
    "Ellipse",
    "Grid",
    "Projection",
    "curves",
    "discriminant_plane",
    "ellipses",
    "grid",
    "limits",
]
