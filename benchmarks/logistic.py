"""Logistic regression beside scikit-learn's default solver."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn import linear_model

import bayesdoc as bd
from benchmarks.estimators import draw
from benchmarks.results import Cell
from benchmarks.timing import versus

SHAPES = [(20_000, 20, 3), (10_000, 20, 100), (10_000, 500, 10), (300, 3_000, 2)]


def log_loss(model: Any, X: Any, y: Any) -> float:
    """Return the total log loss."""
    return float(-model.predict_log_proba(X)[np.arange(len(y)), y].sum())


def logistic_fits(rng: np.random.Generator) -> Iterator[Cell]:
    """With the peer's prior, compare the penalised risks. With our own, the held-out log losses."""
    for n, d, n_classes in SHAPES:
        rows, labels = draw(2 * n, d, n_classes, rng)
        rows -= rows.mean(axis=0)  # or the peer runs out of steps
        (X, new), (y, truth) = np.split(rows, 2), np.split(labels, 2)
        peer = linear_model.LogisticRegression()
        for prior, ours in ("same", bd.LogisticRegression(1)), ("chosen", bd.LogisticRegression()):
            title = f"{n:,} × {d}, {n_classes} classes, {prior} prior"
            with warnings.catch_warnings(action="ignore"):
                cell = versus("logistic", title, partial(ours.fit, X, y), partial(peer.fit, X, y))
            if prior == "same":
                own, other = (log_loss(m, X, y) + (m.coef_**2).sum() / 2 for m in (ours, peer))
            else:
                own, other = (log_loss(m, new, truth) for m in (ours, peer))
            yield cell._replace(note=f"loss {own:.2f} against {other:.2f}")
