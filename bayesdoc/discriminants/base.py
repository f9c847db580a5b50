"""A model supplies one thing: a log score for each class, which is the log posterior up to a
constant. The posteriors, decisions and explanations here follow from those scores.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesdoc._core.blocks import unbuffered
from bayesdoc._core.immutable import Immutable
from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.inputs.features import read_points
from bayesdoc._core.inputs.labels import label_at
from bayesdoc._core.inputs.sparse import Sparse
from bayesdoc._core.types import Array, Data, Floats, PerRow
from bayesdoc.decision._probabilities import from_scores
from bayesdoc.decision.bayes_rule import log_softmax, softmax
from bayesdoc.decision.calibration import NO_EVIDENCE, Calibration, calibrated_scores
from bayesdoc.decision.capacity import Capacity
from bayesdoc.decision.loss import Loss, require_loss
from bayesdoc.decision.risk import TIE, Decision, choose, first_true
from bayesdoc.discriminants.explanation import Explanation
from bayesdoc.discriminants.scoring import largest_score


class Classifier(Immutable, ABC):
    """What a `BayesClassifier` can do, and so can the `classifier_` of any fitted model.

    Attributes:
        calibration: The `Calibration` that a fitted model applies to its log likelihoods, or None.
            A row that is equally likely under every class, such as one with no values, still gets
            the priors.
    """

    calibration: Calibration | None
    classes: Array
    priors: Floats
    n_features: int
    features: Array | None
    given_loss: Loss | None

    @cached_property
    def loss(self) -> Loss:
        """The loss, with its classes in class order."""
        return Loss.zero_one_of(self.classes) if self.given_loss is None else self.given_loss

    @property
    def actions(self) -> Array:
        """The labels that `predict` can return."""
        return self.classes if self.given_loss is None else self.given_loss.actions

    def predict_proba(self, X: Data) -> Floats:
        r"""Return the posteriors $P(\omega_j \mid x)$, of shape (n, K), in class order.

        Computed by:
            The model's scores, and then `softmax`.

        Examples:
            >>> import bayesdoc as bd
            >>> bd.datasets.fish().predict_proba(6.5).round(4)
            array([0.9526, 0.0474])
        """
        return self._posteriors(softmax, *self.read_rows(X, lazy=True))

    def predict_log_proba(self, X: Data) -> Floats:
        r"""Return $\ln P(\omega_j \mid x)$, of shape (n, K), accurate however small."""
        return self._posteriors(log_softmax, *self.read_rows(X, lazy=True))

    def predict(self, X: Data) -> PerRow:
        """Return the action of least risk for each row, which by default is the likeliest class."""
        if self.given_loss is not None:
            return self.decide(X).action
        rows, single = self.read_rows(X, lazy=True)
        labels = np.empty(rows.shape[0], self.classes.dtype)
        with unbuffered(len(labels) * len(self.classes)):
            for block, scores in self.score_blocks(rows, from_largest=False):
                best = first_true(scores >= np.maximum.reduce(scores) - TIE)
                self.classes.take(best, out=labels[block], mode="clip")
        return label_at(labels, 0) if single else labels

    def decide(self, X: Data, loss: Loss | None = None, *, capacity: Capacity = None) -> Decision:
        """Return the action of least risk for each row, with the risk of every action.

        Computed by:
            The model's scores, and then `softmax`, `action_risks` and `least_risk`. The 0-1 loss
            has `zero_one_risks` for its risks.

        Args:
            X: The points.
            loss: A loss to use in place of the classifier's own. It may have a table per row.
            capacity: How often some actions may be taken, as for `bd.decide`.

        Examples:
            >>> import bayesdoc as bd
            >>> fish = bd.datasets.fish()
            >>> fish.decide([5, 7.1], fish.loss.with_reject(0.2)).action.tolist()
            ['salmon', 'reject']
            >>> fish.decide(6.8, bd.Loss([[0, 5], [1, 0]], rows="action")).action
            'sea bass'
        """
        rows, single = self.read_rows(X, lazy=True)
        loss = self._loss_in_force(loss).for_rows(None if single else X)
        return self.decide_rows(rows, single, loss, capacity)

    def explain(self, x: Data, loss: Loss | None = None) -> Explanation:
        """Show how one decision is reached, from each feature to the risk of each action.

        Computed by:
            `log_softmax` for the posteriors, and `least_risk` for the action.

        Args:
            x: One point, or a table of one row.
            loss: A loss to use in place of the classifier's own.

        Examples:
            >>> import bayesdoc as bd
            >>> why = bd.datasets.fish().explain(6.5)
            >>> why.action, why.runner_up, round(why.margin, 3)
            ('salmon', 'sea bass', 0.905)
        """
        row, _ = self.read_rows(x)
        if row.shape[0] != 1:
            raise ValueError(
                f"x must be one point, but has {row.shape[0]} rows: explain them one at a time, "
                "or use decide(X) for the risks of them all."
            )
        loss = self._loss_in_force(loss)
        decision = self.decide_rows(row, True, loss)
        log_posteriors = self._posteriors(log_softmax, row, True)
        uncalibrated = None
        if self.calibration is not None:
            uncalibrated = log_softmax(next(self._model_scores(row, self.log_priors))[1])[:, 0]
        # A copy, because the features' weights are found only when they are asked for.
        cells = row.toarray() if isinstance(row, Sparse) else row
        cells = cells if isinstance(cells, np.ndarray) else np.empty((1, 0))  # another library's
        point = cells[0].astype(object if cells.dtype == object else np.float64)
        return Explanation(
            self.classes,
            *self._bayes_terms(row),
            log_posteriors,
            uncalibrated,
            self.features,
            _decision=decision,
            _loss=loss,
            _model=self,
            _point=point,
        )

    @abstractmethod
    def replace(self, **changes: Any) -> Self:
        """Return a copy with other `priors`, `loss` or `calibration`."""

    # For the library's other parts.

    @cached_property
    def log_priors(self) -> Floats:
        """The logarithms of the priors, with -inf for a class that is ruled out."""
        return log(self.priors)

    def score_blocks(
        self, rows: Array, *, from_largest: bool = True
    ) -> Iterator[tuple[slice, Floats]]:
        """Yield each block's rows and their scores, of shape (K, rows).

        Every posterior, decision and explanation starts here. With `from_largest`, each row's
        largest score is made 0.
        """
        if self.calibration is None:
            blocks = self._model_scores(rows, self.log_priors)
        else:
            blocks = self._calibrated_scores(rows)
        return ((block, s - s.max(axis=0)) for block, s in blocks) if from_largest else blocks

    def scores_from(self, log_likelihoods: Floats) -> Floats:
        """Calibrate log likelihoods of shape (K, n), if the classifier does, and add the priors."""
        if self.calibration is None:
            return log_likelihoods + self.log_priors[:, None]
        with np.errstate(over="ignore", invalid="ignore"):
            scores = calibrated_scores(log_likelihoods, self.calibration)
            scores[:, np.ptp(log_likelihoods, axis=0) < NO_EVIDENCE] = 0
        if not (self.calibration.slope and self.calibration.log_slope):
            scores[log_likelihoods == -np.inf] = -np.inf  # where 0 times the gap gave NaN
        scores += self.log_priors[:, None]
        return scores

    def read_rows(self, X: Data, *, lazy: bool = False) -> tuple[Array, bool]:
        """Return X as numeric rows, and whether it was one point. `lazy` encodes block by block."""
        return read_points(X, self.n_features, self.features, None)

    def decide_rows(
        self, rows: Array, single: bool, loss: Loss, capacity: Capacity = None
    ) -> Decision:
        """Decide on rows that have been read, under a loss that is in class order."""
        infinite = loss.forbids  # then a posterior must not underflow to 0
        blocks = (
            (block, from_scores(scores) if infinite else softmax(scores, scores))
            for block, scores in self.score_blocks(rows, from_largest=infinite)
        )
        return Decision(*choose(blocks, rows.shape[0], loss, single, capacity))

    @abstractmethod
    def _model_scores(self, rows: Array, log_priors: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield blocks of log joint scores, up to a constant in each row. Its largest is finite."""

    def _calibrated_scores(self, rows: Array) -> Iterator[tuple[slice, Floats]]:
        for block, log_likelihoods in self._model_scores(rows, np.zeros(len(self.classes))):
            scores = self.scores_from(log_likelihoods)
            yield (
                block,
                scores if self.priors.all() else scores - largest_score(scores, block.start),
            )

    def _bayes_terms(self, row: Array) -> tuple[Floats | None, Floats | None]:
        """Return the priors and one row's log likelihoods, if the model has such things."""
        return None, None

    def _loss_in_force(self, loss: Loss | None) -> Loss:
        return self.loss if loss is None else require_loss(loss).for_classes(self.classes)

    def _posteriors(self, rule: Callable[..., Floats], rows: Array, single: bool) -> Floats:
        result = np.empty((len(self.classes), rows.shape[0]))
        with unbuffered(result.size):
            for block, scores in self.score_blocks(rows, from_largest=False):
                rule(scores, out=result[:, block])
        return result[:, 0] if single else result.T


def read_loss(loss: Loss | None, classes: Array) -> Loss | None:
    """Check a loss that a classifier will keep, and put it in class order."""
    if loss is not None and require_loss(loss).examples is not None:
        raise ValueError(
            "loss has one table per example, so it belongs with those examples: "
            "pass it as decide(X, loss=loss), or to evaluate with their classes."
        )
    return None if loss is None else loss.for_classes(classes)
