"""Accuracy counts every mistake alike. If a sea bass in a tin of salmon costs five times the
reverse, a search for the best model should count it five times.
"""

from dataclasses import dataclass, replace
from typing import Protocol, Self

from bayesdoc._core.inputs.arrays import row_weights
from bayesdoc._core.inputs.labels import encode
from bayesdoc._core.types import Array, Data, Labels, Weights
from bayesdoc.decision.loss import Loss, require_loss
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


@dataclass(frozen=True)
class CostScorer:
    """Minus the mean loss of a model's predictions. `cost_scorer` makes one."""

    loss: Loss
    request: bool | str | None = None

    def __call__(
        self, estimator: Predictor, X: Data, y_true: Labels, sample_weight: Weights = None
    ) -> float:
        loss = self.loss if self.loss.named else self.loss.for_classes(estimator.classes_)
        return 0.0 - mean_cost(y_true, estimator.predict(X), loss, sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Return a scorer for which scikit-learn's metadata routing passes weights, or does not."""
        return replace(self, request=sample_weight)

    def get_metadata_routing(self) -> object:
        """Tell scikit-learn whether this scorer has asked for `sample_weight`."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner="cost_scorer")
        request.score.add_request(param="sample_weight", alias=self.request)
        return request

    def _accept_sample_weight(self) -> bool:
        """scikit-learn's searches ask this when routing is off."""
        return True


def cost_scorer(loss: Loss) -> CostScorer:
    """Make a `scoring=` for scikit-learn's `cross_val_score` and `GridSearchCV`.

    The score is minus the mean loss of what `predict` returns, since those tools take the
    greatest. It serves any classifier or pipeline.

    Computed by:
        `mean_loss`.

    Args:
        loss: The costs. Give the model the same loss, so that it tries to avoid them.

    Returns:
        A function of `(estimator, X, y, sample_weight=None)`.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.iris()
        >>> loss = bd.Loss.zero_one(["setosa", "versicolor", "virginica"]).with_reject(0.2)
        >>> round(bd.cost_scorer(loss)(bd.LDA(loss=loss).fit(X, y), X, y), 4)
        -0.012
    """
    if require_loss(loss).examples is not None:
        raise ValueError("loss has one table per example, which cannot follow rows into folds.")
    return CostScorer(loss)
