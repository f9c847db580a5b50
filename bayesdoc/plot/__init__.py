"""Pictures of decision problems. They need Matplotlib, which the extra `[plot]` installs.

Each function takes a `BayesClassifier`, a fitted estimator or a `Report`, draws on `ax=` or on a
new figure, and returns the axes. Colours suit the background, light or dark, and stay distinct for
colour-blind readers; dashes, markers and names say the same again.
"""

from bayesdoc.plot import numbers
from bayesdoc.plot.fisher import discriminants
from bayesdoc.plot.line import densities, posteriors, risks
from bayesdoc.plot.plane import regions
from bayesdoc.plot.rates import search
from bayesdoc.plot.report import decision_curve, error_reject, precision_recall, reliability, roc

__all__ = [
    "decision_curve",
    "densities",
    "discriminants",
    "error_reject",
    "numbers",
    "posteriors",
    "precision_recall",
    "regions",
    "reliability",
    "risks",
    "roc",
    "search",
]
