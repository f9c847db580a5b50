"""Programs to start from."""

import bayesdoc as bd
from playground.engine.views import Preset, Scene

_FIT = """\
import bayesdoc as bd

X, y = bd.datasets.iris()
petals = X[:, 2:]

model = bd.QDA().fit(petals[::2], y[::2])
print("Held-out accuracy:", model.score(petals[1::2], y[1::2]))
print(model.explain([4.9, 1.6]))

model
"""

PRESETS = [
    Preset(
        "python",
        "The scene in Python",
        "This is the library that you would install: change a number, and press Run.",
        "book/qdf-to-ldf.html",
        Scene(bd.datasets.fish()),
    ),
    Preset(
        "python-fit",
        "Fit and explain",
        "Run it, then put LDA or GaussianNB in place of QDA and compare the boundaries.",
        "book/models.html",
        Scene(None, code=_FIT),
    ),
]
