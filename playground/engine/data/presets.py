"""The built-in tables."""

from playground.engine.views import Preset, Scene

PRESETS = [
    Preset(
        "iris",
        "Three species of iris",
        "Untick the petals and see the cost rise, or drop in a CSV file of your own.",
        "book/fisher.html",
        Scene(None, {"data": "iris", "model": "AutoClassifier", "panel": "checks"}),
    ),
    Preset(
        "wine",
        "Wine, with the doubtful set aside",
        "Two features leave doubt: lower the cost of rejection, or tick all thirteen.",
        "book/rules.html",
        Scene(
            None,
            {
                "data": "wine",
                "model": "QDA",
                "reject": True,
                "ticked": [1, 0, 0, 0, 0, 0, 1] + [0] * 6,
            },
        ),
    ),
    Preset(
        "points",
        "Points of your own",
        "Put one stray point far from its class, and compare what it does to QDA and to LDA.",
        "book/models.html",
        Scene(None, {"data": "points", "model": "QDA", "heldOut": 0}),
    ),
]
