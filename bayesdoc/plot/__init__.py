"""Pictures of decision problems. They need Matplotlib, which the extra `[plot]` installs.

Each function takes a `BayesClassifier` or a fitted estimator, draws on `ax=` or on a new figure,
and returns the axes. Colours suit the background, light or dark, and stay distinct for
colour-blind readers; dashes, markers and names say the same again.
"""

from bayesdoc.plot import numbers
from bayesdoc.plot.line import densities, posteriors, risks
from bayesdoc.plot.plane import regions
from bayesdoc.plot.rates import error_reject, roc, search

__all__ = [
    "densities",
    "error_reject",
    "numbers",
    "posteriors",
    "regions",
    "risks",
    "roc",
    "search",
]
