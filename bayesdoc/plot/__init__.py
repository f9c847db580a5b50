"""Pictures of decision problems. They need Matplotlib, which the extra `[plot]` installs.

Each function takes a `BayesClassifier`, a fitted estimator or a `Report`, draws on `ax=` or on a
new figure, and returns the axes. Colours suit the background, light or dark, and stay distinct for
colour-blind readers; dashes, markers and names say the same again.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from bayesdoc.plot import numbers
from bayesdoc.plot.line import densities, posteriors, risks
from bayesdoc.plot.plane import regions

if TYPE_CHECKING:
    from bayesdoc.plot.fisher import discriminants
    from bayesdoc.plot.rates import search
    from bayesdoc.plot.report import (
        decision_curve,
        error_reject,
        precision_recall,
        reliability,
        roc,
    )
else:
    # These need the chapters on learning and evaluation, so they load when they are first used.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'bayesdoc.plot' has no attribute {name!r}")
        home = {"discriminants": "fisher", "search": "rates"}.get(name, "report")
        return globals().setdefault(name, getattr(import_module(f"bayesdoc.plot.{home}"), name))

    def __dir__() -> list[str]:
        return __all__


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
