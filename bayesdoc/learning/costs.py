"""Accuracy counts every mistake alike. If a sea bass in a tin of salmon costs five times the
reverse, a search for the best model should count it five times.
"""

from typing import Any, Protocol, Self

import numpy as np

from bayesdoc._core.inputs.arrays import as_array, row_weights
from bayesdoc._core.inputs.labels import encode, label_array, listing, locate, places
from bayesdoc._core.inputs.row_labels import is_numbered, row_labels
from bayesdoc._core.types import Array, Data, Labels, Numbers, Weights
from bayesdoc.decision.loss import Loss, require_loss
from bayesdoc.decision.risk import decide
from bayesdoc.evaluation.criteria import losses_paid, mean_loss
from bayesdoc.learning.examples import read_labels


def mean_cost(y: Labels, actions: Labels, loss: Loss | None, sample_weight: Weights) -> float:
    """Average the loss of the actions taken. With no loss, any action but the truth costs 1."""
    taken, chosen = encode(actions, "predicted")
    truth, weights = read_labels(y, len(chosen)), row_weights(sample_weight, len(chosen))
    if not weights.any():
        raise ValueError("There is nothing to score: give a row whose sample_weight is not zero.")
    return mean_loss(losses_paid(truth, (taken, chosen), loss), weights)


class Predictor(Protocol):
    """A fitted classifier or pipeline that follows scikit-learn's conventions."""

    classes_: Array

    def predict(self, X: Data) -> Labels: ...


class CostScorer:
    """Minus the mean loss of the actions that a model leads to. `cost_scorer` makes one."""

    def __init__(self, loss: Loss) -> None:
        self.loss = require_loss(loss)
        self.request: bool | str | None = None

    def __call__(
        self,
        estimator: Predictor,
        X: Data,
        y_true: Labels,
        sample_weight: Weights = None,
        rows: Numbers | None = None,
    ) -> float:
        loss = self.loss if self.loss.named else self.loss.for_classes(estimator.classes_)
        loss = _for_rows(loss, y_true, rows)
        return 0.0 - mean_cost(y_true, _actions(estimator, X, loss), loss, sample_weight)

    def __repr__(self) -> str:
        return f"cost_scorer({self.loss!r})"

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether scikit-learn's metadata routing should pass weights to this scorer."""
        self.request = sample_weight
        return self

    def get_metadata_routing(self) -> object:
        """Tell scikit-learn whether this scorer needs `sample_weight` and `rows`."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner="cost_scorer")
        request.score.add_request(param="sample_weight", alias=self.request)
        request.score.add_request(param="rows", alias=self.loss.examples is not None)
        return request

    # scikit-learn's searches ask this when routing is off.

    def _accept_sample_weight(self) -> bool:
        return True

    # TunedThresholdClassifierCV takes a scorer apart, as if `make_scorer` had made it.

    _sign = -1
    _get_metadata_request = get_metadata_routing

    @property
    def _kwargs(self) -> dict[str, Any]:
        return {}

    def _score_func(
        self,
        y_true: Labels,
        y_pred: Labels,
        sample_weight: Weights = None,
        rows: Numbers | None = None,
    ) -> float:
        loss = self.loss
        if not loss.named:
            loss = loss.for_classes(encode([*encode(y_true)[0], *encode(y_pred)[0]])[0])
        loss = _for_rows(loss, y_true, rows)
        return mean_cost(y_true, _act_on(y_pred, loss), loss, sample_weight)


def cost_scorer(loss: Loss) -> CostScorer:
    """Make a `scoring=` for scikit-learn's searches, cross-validation and threshold tuning.

    The score is minus the mean loss, since those tools take the greatest. The model need not have
    been given the loss. It is charged for these actions:

    | Model | Actions |
    |---|---|
    | One of bayesdoc's, alone or at the end of a pipeline | Its calibrated `decide(X, loss)`. |
    | Any other that has `predict_proba` | `decide` on those probabilities. |
    | One that has none, or has a threshold of its own | Its `predict`. |

    If a predicted class is not an action, the action that is best for that class is charged.

    Computed by:
        `mean_loss`.

    Args:
        loss: The costs. With a table for each example, turn scikit-learn's metadata routing on
            and pass `rows=np.arange(len(y))`, so that each fold is charged its own tables.
            That is not needed if the costs and `y` are pandas Series with an index of labels.

    Returns:
        A function of `(estimator, X, y, sample_weight=None, rows=None)`.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.iris()
        >>> loss = bd.Loss.zero_one(["setosa", "versicolor", "virginica"]).with_reject(0.2)
        >>> round(bd.cost_scorer(loss)(bd.LDA().fit(X, y), X, y), 4)
        -0.012
    """
    return CostScorer(loss)


def _actions(model: Any, X: Data, loss: Loss) -> Labels:
    """Decide as well as the model allows, looking inside any search or pipeline."""
    if hasattr(model, "best_estimator_"):
        return _actions(model.best_estimator_, X, loss)
    if hasattr(model, "named_steps"):
        for _, step in model.steps[:-1]:
            X = step.transform(X) if hasattr(step, "transform") else X
        return _actions(model.steps[-1][1], X, loss)
    # Only scikit-learn's threshold classifiers have a `response_method`.
    if hasattr(model, "response_method") or not hasattr(model, "predict_proba"):
        return _act_on(model.predict(X), loss)
    classes = label_array(model.classes_)  # a fold may have lacked some of the loss's classes
    columns = locate(classes, loss.classes, "The model's classes_", ", which the loss names")
    known = loss
    if len(classes) < len(loss.classes):
        known = Loss(loss.costs[..., columns], rows="action", classes=classes, actions=loss.actions)
    if hasattr(model, "decide") and hasattr(model, "textbook_"):
        actions: Array = model.decide(X, known).action
    else:
        actions = decide(model.predict_proba(X), known, classes).action
    return actions


def _act_on(predicted: Labels, loss: Loss) -> Labels:
    """Replace each predicted class that is not an action by the action that is best for it."""
    labels, codes = encode(predicted, "predicted")
    index, column = places(labels, loss.actions)[codes], places(labels, loss.classes)[codes]
    if (index >= 0).all() or ((index < 0) & (column < 0)).any():
        return predicted
    loss.require_examples(len(codes))
    best = loss.costs.argmin(axis=-2)
    best = best[column] if loss.examples is None else best[np.arange(len(codes)), column]
    return loss.actions.take(np.where(index < 0, best, index))


def _for_rows(loss: Loss, y: Labels, rows: Numbers | None) -> Loss:
    """Pick the tables of the rows that are being scored, if each example has its own."""
    if loss.examples is None:
        return loss
    have, want = loss.index, row_labels(y)
    if not any(index is None or is_numbered(index) for index in (have, want)) and have.is_unique:
        rows = have.get_indexer(want)
        if (rows < 0).any():
            raise ValueError(
                f"The index of the loss lacks the rows {listing(want[rows < 0])} of y: give both "
                "the same index."
            )
    if rows is None:
        if (n := len(encode(y)[1])) == loss.examples:
            return loss.with_costs(loss.for_rows(y).form, loss.actions)
        raise ValueError(
            f"loss has tables for {loss.examples} examples, but {n} are being scored. To follow "
            "rows into folds, call sklearn.set_config(enable_metadata_routing=True), and pass "
            "rows=np.arange(len(y)) to fit, or in the params of cross_val_score."
        )
    index = as_array(rows, "rows")
    whole = index.ndim == 1 and index.dtype.kind in "iu"
    if not whole or ((index < 0) | (index >= loss.examples)).any():
        raise ValueError(
            "rows must give the position of each row's table in the loss, as a whole number "
            f"from 0 to {loss.examples - 1}: pass np.arange(len(y))."
        )
    return loss.with_costs(loss.form_for(index), loss.actions)
