"""A classifier for models that give likelihoods only up to a factor that the classes share."""

from collections.abc import Iterator
from dataclasses import fields
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.features import read_points, refuse_infinity
from bayesdoc._core.inputs.labels import label_at
from bayesdoc._core.inputs.per_class import read_priors
from bayesdoc._core.inputs.vocabulary import Vocabulary
from bayesdoc._core.progress import track
from bayesdoc._core.types import Array, Data, Floats, Indices, Mask
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.base import Classifier, read_loss
from bayesdoc.discriminants.explanation import Explanation, _short
from bayesdoc.discriminants.feature_weights import weights_along_a_walk


class Likelihoods(Protocol):
    """What has been learned about the classes that have rows."""

    def log_likelihoods(self, rows: Array) -> Floats:
        """Score coded rows, up to a constant in each. The result is finite, of shape (K, n)."""

    def starts(self, named: Mask) -> Floats:
        """Return the coded rows with which an explanation compares. Some columns are `named`."""


class LikelihoodClassifier(Classifier):
    """Joins a model's likelihoods to priors and a loss. The model knows the classes in `seen`."""

    model: Likelihoods
    seen: Indices
    vocabulary: Vocabulary | None

    def __init__(
        self,
        model: Likelihoods,
        classes: Array,
        seen: Indices,
        d: int,
        names: Array | None,
        vocabulary: Vocabulary | None = None,
    ) -> None:
        self._set(model=model, classes=classes, seen=seen)
        self._set(n_features=d, features=names, vocabulary=vocabulary)
        self._set(priors=np.full(len(classes), 1 / len(classes)), given_loss=None, calibration=None)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with other `priors`, `loss` or `calibration`."""
        return self._with(
            priors=read_priors(changes.get("priors", self.priors), self.classes),
            given_loss=read_loss(changes.get("loss", self.given_loss), self.classes),
            calibration=changes.get("calibration", self.calibration),
        )

    def explain(self, x: Data, loss: Loss | None = None) -> Explanation:
        """Show how one decision is reached. A feature's weight is what its value adds."""
        plain = super().explain(x, loss)
        return _Walked(**{field.name: getattr(plain, field.name) for field in fields(plain)})

    # For the library's other parts.

    def read_rows(self, X: Data, *, lazy: bool = False) -> tuple[Array, bool]:
        return read_points(X, self.n_features, self.features, self.vocabulary, lazy=lazy)

    def log_likelihoods(self, rows: Array) -> Floats:
        """Score every class. A row with no values favours none."""
        scores = np.zeros((len(self.classes), len(rows)))
        if len(self.seen) > 1 and (some := is_known(rows).any(axis=1)).any():
            scores[np.ix_(self.seen, some)] = self.model.log_likelihoods(rows[some])
        return scores

    def _model_scores(self, rows: Array, log_priors: Floats) -> Iterator[tuple[slice, Floats]]:
        width = self.n_features + 16 * len(self.classes)
        for block in track(list(row_blocks(rows.shape[0], width, 256))):
            if (cells := rows[block]).dtype != object:  # those with texts were checked when read
                refuse_infinity(cells, block.start, self.features)
            yield block, self.log_likelihoods(cells) + log_priors[:, None]

    def _bayes_terms(self, row: Array) -> tuple[Floats, None]:
        return self.priors, None


def is_known(cells: Array) -> Mask:
    """Mark the cells that are not NaN, even among texts."""
    known: Mask = cells == cells
    return known


class _Walked(Explanation):
    """An explanation that averages the walks from each of the model's `starts`."""

    _model: LikelihoodClassifier

    @cached_property
    def weights(self) -> Floats:
        """What each feature adds to the log odds of the first of the `rivals`."""
        x, rivals, model = self._point, list(self._rivals), self._model
        outcomes = [None] * len(x) if model.vocabulary is None else model.vocabulary.outcomes
        starts = model.model.starts(np.array([names is not None for names in outcomes]))
        weights, known = np.zeros(len(x)), is_known(x)

        def odds(rows: Array) -> Floats:
            return np.asarray([1, -1] @ model.log_likelihoods(rows)[rivals])

        for start in starts if known.any() else ():  # a row with no values gets the priors
            moved = np.flatnonzero((known | is_known(start)) & (x != start))
            weights[moved] += weights_along_a_walk(odds, x, start, moved) / len(starts)
        weights[abs(weights) < 1e-12] = 0
        return weights

    def _value(self, feature: int) -> str:
        vocabulary, cell = self._model.vocabulary, self._point[feature]
        names = None if vocabulary is None else vocabulary.outcomes[feature]
        if names is None or isinstance(cell, str) or np.isnan(cell):
            return super()._value(feature)
        return _short(label_at(names, int(cell)))
