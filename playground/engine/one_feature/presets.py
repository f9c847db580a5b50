"""The classic problems with one feature."""

import bayesdoc as bd
from playground.engine.views import Preset, Scene


def _fish(salmon: float, sea_bass: float, **stakes: object) -> bd.BayesClassifier:
    densities = {"salmon": bd.Gaussian(salmon, 1), "sea bass": bd.Gaussian(sea_bass, 1)}
    return bd.BayesClassifier(densities, features=["length"]).replace(**stakes)


_NEAR = _fish(5.5, 8)
_DEAR_MISTAKE = bd.Loss([[0, 8], [1, 0]], rows="action", classes=["salmon", "sea bass"])

PRESETS = [
    Preset(
        "overlap",
        "Salmon or sea bass?",
        "Drag the cut away from where the curves cross, and watch the shaded error grow and the "
        "risk climb above the Bayes risk.",
        "book/risk.html",
        Scene(_NEAR),
    ),
    Preset(
        "fish",
        "The book's fish",
        "Make salmon nine times as common, and see how little the cut moves when the classes "
        "are this far apart.",
        "book/qdf-to-ldf.html",
        Scene(bd.datasets.fish().replace(features=["length"])),
    ),
    Preset(
        "rules",
        "Four rules, four answers",
        "Step from Prior to ML, MAP and Min risk: each uses different facts, and only the last "
        "reaches the Bayes risk.",
        "book/rules.html",
        Scene(_NEAR.replace(priors=[0.75, 0.25], loss=_DEAR_MISTAKE), {"rule": "prior"}),
    ),
    Preset(
        "costly-mistake",
        "One mistake costs more",
        "Switch to MAP, which makes fewer errors than the rule of minimum risk and still "
        "costs more.",
        "book/risk.html",
        Scene(_NEAR.replace(loss=_DEAR_MISTAKE)),
    ),
    Preset(
        "reject",
        "Declining to decide",
        "Raise the cost of rejecting, and watch the band narrow until it closes at 0.5.",
        "book/rejection.html",
        Scene(_NEAR.replace(loss=_NEAR.loss.with_reject(0.2))),
    ),
    Preset(
        "two-cuts",
        "Two cuts from unequal variances",
        "The wide class wins in both tails: drag its mean aside, then narrow it until one cut "
        "runs off the axis.",
        "book/qdf-to-ldf.html",
        Scene(bd.BayesClassifier({"narrow": bd.Gaussian(0, 1), "wide": bd.Gaussian(0, 4)})),
    ),
    Preset(
        "roc",
        "Signal or noise?",
        "Drag the cut to trade misses for false alarms along the ROC curve, then part the means "
        "to lift the whole curve.",
        "book/rejection.html",
        Scene(bd.BayesClassifier({"noise": bd.Gaussian(0, 1), "signal": bd.Gaussian(2, 1)})),
    ),
]
