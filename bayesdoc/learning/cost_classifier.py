"""A forest or a network predicts the likeliest class, whatever a mistake costs. Its probabilities
can be weighed against a loss instead, once rows that it did not learn from have corrected them.
"""

import copy
import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bayesdoc._core.progress import track
from bayesdoc._core.types import (
    Array,
    Data,
    Floats,
    Indices,
    Labels,
    Mask,
    Priors,
    Weights,
)
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.base import Classifier, read_loss
from bayesdoc.evaluation.calibration import Calibrator
from bayesdoc.learning.base import Calibrate, Estimate, Learner
from bayesdoc.learning.examples import Examples, Summary, read_examples
from bayesdoc.learning.folds import Folds, list_folds
from bayesdoc.learning.foreign import (
    GivenRows,
    Model,
    ModelClassifier,
    clone,
    fit_copy,
    header,
    log_scores,
    output_of,
)

RARE = 10  # rows in a class, below which an estimator may be unable to spare any


@dataclass(frozen=True, eq=False)
class ModelEstimate(Estimate):
    """The fitted copy of the estimator, and the correction of its outputs."""

    estimator_: Model | None
    calibrator_: Calibrator | None


class CostClassifier(Learner):
    """Join any scikit-learn-style model to a loss, by way of calibrated probabilities.

    `fit` trains a copy of the estimator on all the rows. It also trains one without each fold in
    turn, which scores that fold, and fits a `Calibrator` to those scores. `predict` then returns
    the action of least risk. `X` may be anything that the estimator reads, such as a frame, a
    sparse matrix or a list of texts. After a fit to a frame, frames and dicts are matched by name.

    Computed by:
        `softmax` of the `calibrated_scores`, and then `zero_one_risks` and `least_risk`.

    Args:
        estimator: A classifier or pipeline with `predict_proba` or `decision_function`. It is never
            changed. Its arguments can be searched under names such as `estimator__max_depth`.
        loss: The loss that `predict` and `decide` minimise. None gives the likeliest class.
        priors: The priors where the model will be used, if they are not the class frequencies.
        cv: A number of folds, which share each class evenly and keep the copies of a row together.
            For rows in groups or in time order, give a scikit-learn cross-validator, or a list of
            pairs of training and held-out row numbers.
        calibrate: False trusts the estimator's probabilities, and saves the fits of the folds.

    Attributes:
        estimator_: The copy that was fitted on all the rows.
        calibrator_: The fitted `Calibrator`, or None if `calibrate` is False.

    Examples:
        Naive Bayes counts each length three times here. It is far too sure, and rejects too little.

        >>> import bayesdoc as bd
        >>> fish = bd.BayesClassifier({"salmon": bd.Gaussian(4, 1), "sea bass": bd.Gaussian(6, 1)})
        >>> X, y = fish.sample(2000, rng=0)
        >>> loss = bd.Loss.zero_one(["salmon", "sea bass"]).with_reject(0.1)
        >>> model = bd.CostClassifier(bd.GaussianNB(), loss).fit(X.repeat(3, axis=1), y)
        >>> model.predict([[3, 3, 3], [4.4, 4.4, 4.4]]).tolist()
        ['salmon', 'reject']
    """

    estimator_: Model | None
    calibrator_: Calibrator | None

    always_calibrated = keeps_empty_classes = True
    _required_parameters = ["estimator"]  # noqa: RUF012 (scikit-learn 1.5 compares it to a list)

    def __init__(
        self,
        estimator: Model,
        loss: Loss | None = None,
        priors: Priors = None,
        *,
        cv: Folds = 5,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.estimator = estimator
        self.loss = loss
        self.priors = priors
        self.cv = cv
        self.calibrate = calibrate

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the arguments of the constructor, and if `deep` those of the estimator too."""
        inner: Any = self.estimator
        nested = deep and hasattr(inner, "get_params") and not isinstance(inner, type)
        theirs = inner.get_params() if nested else {}
        return super().get_params() | {f"estimator__{k}": v for k, v in theirs.items()}

    def set_params(self, **params: Any) -> Self:
        """Change arguments, for the next `fit`. The estimator's are changed in a copy of it."""
        nested = [name for name in params if name.startswith("estimator__")]
        if theirs := {name.removeprefix("estimator__"): params.pop(name) for name in nested}:
            params["estimator"] = clone(params.get("estimator", self.estimator))
            params["estimator"].set_params(**theirs)
        return super().set_params(**params)

    # For the library's other parts.

    def read(self, X: Data, names: Array | None) -> GivenRows:
        return GivenRows(X)

    def examples(
        self, X: Data, y: Labels, sample_weight: Weights, earlier: Summary | None = None
    ) -> Examples:
        return read_examples(GivenRows(X), None, y, sample_weight)

    def summarise(self, examples: Examples) -> Summary:
        """Keep no sample, since the folds hold out every row."""
        sizes = np.bincount(examples.codes)
        # Another library's model may not note the names for itself.
        names = None if isinstance(self.estimator, Learner) else header(examples.X.X)
        return Summary(examples, examples.classes, examples.counts, sizes, names, None, {})

    def learn(self, summary: Summary, classes: Array | None = None) -> Self:
        # Check the loss before the long work.
        read_loss(self.loss, summary.classes if classes is None else classes)
        super().learn(summary, classes)
        for name in ("n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    def estimate(self, summary: Summary) -> ModelEstimate:
        examples: Examples = summary.statistics
        if isinstance(self.estimator, type) or not hasattr(self.estimator, "fit"):
            raise ValueError(
                f"estimator must be a model, such as GaussianNB(); got {self.estimator!r}."
            )
        if len(examples.classes) < 2:  # a bag that lacks the others
            return ModelEstimate(None, None)
        folds = list_folds(self.cv, examples) if self.calibrates(self.loss) else []
        model, scores, held = None, [], []
        for fold in track([None, *folds], examples.progress):
            if fold is None:
                model = fit_copy(self.estimator, examples, None)
                output_of(model)
            else:
                scores.append(_score_fold(self.estimator, examples, *fold))
                held.append(fold[1])
        if not folds:
            return ModelEstimate(model, None)
        rows = np.concatenate(held)
        weights = None if examples.weights is None else examples.weights[rows]
        y, calibrator = examples.classes[examples.codes[rows]], Calibrator(log_scores=True)
        calibrator.fit(np.concatenate(scores), y, weights, classes=examples.classes)
        return ModelEstimate(model, calibrator)

    def build(
        self, estimate: ModelEstimate, summary: Summary, classes: Array, priors: Floats
    ) -> ModelClassifier:
        frequencies = summary.by_class(summary.counts / summary.counts.sum(), classes, 0.0)
        classifier = ModelClassifier(classes, estimate.estimator_, frequencies, summary.names)
        return classifier.replace(priors=priors, loss=self.loss)

    def classifier_for(self, loss: Loss | None) -> Classifier:
        return self.textbook_.replace(calibrator=self.calibrator_)

    def query(self, X: Data) -> GivenRows:
        return GivenRows(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = copy.copy(self.estimator.__sklearn_tags__().input_tags)
        return tags

    def _more_tags(self) -> dict[str, Any]:
        inner = self.estimator
        theirs: Any = getattr(inner, "_get_tags", getattr(inner, "_more_tags", dict))()
        return {name: theirs.get(name, False) for name in ("allow_nan", "requires_positive_X")}


def _score_fold(estimator: Model, examples: Examples, train: Indices, held: Indices) -> Floats:
    """Score the held-out rows by a model of the training rows.

    A class that the training rows lack is added to them, or the model would learn to call its rows
    impossible. So is any rare class, if the estimator fails without all of its rows.
    """
    codes, K = examples.codes, len(examples.classes)

    def score(added: Mask) -> Floats:
        model = fit_copy(estimator, examples, np.union1d(train, np.flatnonzero(added[codes])))
        return log_scores(model, examples.X[held], examples.classes)

    lacking, rare = np.bincount(codes[train], minlength=K) == 0, np.bincount(codes) < RARE
    with warnings.catch_warnings(action="ignore"):  # the fit to all the rows has given them once
        try:
            return score(lacking)
        except ValueError:
            if not (rare & ~lacking).any():
                raise
            return score(lacking | rare)
