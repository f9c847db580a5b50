"""Opening a large saved model, beside fitting it again."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import bayesdoc as bd
from benchmarks.results import Cell
from benchmarks.timing import timed


def opening(rng: np.random.Generator) -> Iterator[Cell]:
    """Ten classes, and 100,000 names that are each seen twice."""
    names = np.array([f"name{k}" for k in rng.permutation(200_000) // 2], object)
    texts = np.array([" ".join(words) for words in names.reshape(-1, 20)], object)
    cases: list[tuple[Any, Any]] = [
        (bd.CategoricalNB(), names[:, None]),
        (bd.NaiveBayes(), texts[:, None]),
    ]
    for model, X in cases:
        fit = timed(partial(model.fit, X, rng.integers(0, 10, len(X))))
        seconds = timed(partial(bd.from_json, model.to_json()))
        yield Cell("opening", f"`{type(model).__name__}`", seconds / fit, seconds, floor=fit)
