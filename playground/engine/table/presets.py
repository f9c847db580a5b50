"""The classic problems with named outcomes."""

import bayesdoc as bd
from playground.engine.views import Preset, Scene


def _table(
    outcomes: list[str],
    classes: dict[str, tuple[float, list[float]]],
    losses: dict[str, list[float]],
) -> Scene:
    """`classes` gives each one's prior and likelihoods, and `losses` each action's costs."""
    densities = {
        label: bd.Categorical(dict(zip(outcomes, likelihoods, strict=True)))
        for label, (_, likelihoods) in classes.items()
    }
    loss = bd.Loss(
        list(losses.values()), rows="action", classes=list(classes), actions=list(losses)
    )
    return Scene(bd.BayesClassifier(densities, [prior for prior, _ in classes.values()], loss))


PRESETS = [
    Preset(
        "screening",
        "Cell screening",
        "A stained cell is probably normal and is flagged all the same: lower the cost of a miss "
        "from 6 to 4, and the decision turns.",
        "book/risk.html",
        _table(
            ["stained", "clear"],
            {"abnormal": (0.1, [0.4, 0.6]), "normal": (0.9, [0.2, 0.8])},
            {"flag": [0, 1], "pass": [6, 0]},
        ),
    ),
    Preset(
        "rare-disease",
        "A good test for a rare disease",
        "Most people who test positive are well: count the squares, then raise the prior to 0.1.",
        "book/bayes-rule.html",
        _table(
            ["positive", "negative"],
            {"ill": (0.01, [0.9, 0.1]), "well": (0.99, [0.09, 0.91])},
            {"treat": [0, 1], "wait": [20, 0]},
        ),
    ),
    Preset(
        "triage",
        "More actions than classes",
        "Referring is never the right diagnosis, and can still be the best action: raise its "
        "losses until no outcome leads to it.",
        "book/risk.html",
        _table(
            ["no fever", "mild fever", "high fever"],
            {
                "cold": (0.6, [0.7, 0.25, 0.05]),
                "flu": (0.35, [0.06, 0.34, 0.6]),
                "pneumonia": (0.05, [0.04, 0.46, 0.5]),
            },
            {
                "rest": [0, 2, 10],
                "antiviral": [1, 0, 4],
                "antibiotic": [1, 1, 0],
                "refer": [0.6] * 3,
            },
        ),
    ),
]
