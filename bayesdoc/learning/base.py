"""A model learns a classifier from labelled rows, and that classifier does all the deciding.
Most learn densities and priors, and hand them to a `BayesClassifier`.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np

from bayesdoc._core.errors import TooFewRowsError, not_fitted
from bayesdoc._core.inputs.arrays import as_flag
from bayesdoc._core.inputs.features import as_query, feature_names, read_cells, require_table
from bayesdoc._core.inputs.labels import count_codes, places, to_list
from bayesdoc._core.inputs.per_class import read_priors
from bayesdoc._core.inputs.tables import as_frame
from bayesdoc._core.progress import check_progress
from bayesdoc._core.types import Array, Data, Floats, Labels, Mask, Priors, Progress, Weights
from bayesdoc.decision.capacity import Capacity
from bayesdoc.decision.loss import Loss, require_loss
from bayesdoc.decision.risk import Decision
from bayesdoc.densities.base import Density
from bayesdoc.discriminants.base import Classifier
from bayesdoc.discriminants.classifier import BayesClassifier, ClassDensities
from bayesdoc.discriminants.explanation import Explanation
from bayesdoc.learning import _ensembles, streaming
from bayesdoc.learning._sklearn import Conventions, decision_scores
from bayesdoc.learning.costs import mean_cost
from bayesdoc.learning.examples import (
    Examples,
    Summary,
    has_few_rows,
    in_rows,
    read_examples,
    require_two_classes,
)
from bayesdoc.learning.memory import Memory, cross_fitted_scores
from bayesdoc.learning.sample import HeldOut, draw_sample

Calibrate: TypeAlias = bool | Literal["auto"]
"""Whether a model calibrates. "auto" does so once it has a loss."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """What a model estimated. A field whose name ends in "_" becomes an attribute of the model."""

    per_class: ClassVar[tuple[str, ...]] = ()  # the fields whose first axis is the classes


@dataclass(frozen=True, eq=False)
class DensityEstimate(Estimate):
    """What a generative model estimated: the density of each class that has rows, at least."""

    densities: Sequence[Density]


class Learner(Conventions, ABC):
    """What every model can do. `X` has a row for each example, as an array or a frame.

    Every model takes `calibrate`. With "auto", it [calibrates][bayesdoc.decision.calibration] its
    posteriors once it has a loss, whether that came to the constructor, `replace` or `decide`.
    `NaiveBayes`, `OneParentBayes`, `TextClassifier` and `RDA` do so even without one, as any model
    does with True.
    False keeps the textbook's posteriors. So does any setting if the model's own held-out rows
    show no clear gain, or number fewer than 40.

    Attributes:
        classes_: The classes in sorted order, which is the order of the probability columns.
        class_counts_: The rows in each class, counted by weight, of shape (K,).
        priors_: The priors in use, of shape (K,).
        n_features_in_: The number of features.
        feature_names_in_: The column names, if `fit` was given a frame. Later frames are matched
            to them by name, and other columns are ignored.
    """

    priors: Priors
    loss: Loss | None
    calibrate: Calibrate
    classes_: Array
    class_counts_: Floats
    priors_: Floats
    n_features_in_: int
    feature_names_in_: Array
    estimate_: Any  # what `estimate` returned
    textbook_: Classifier  # `classifier_` without its calibration
    memory_: Memory
    declared_: Array | None  # the `classes` of `partial_fit`
    waiting_: str  # why the chunks so far give no classifier

    gathered_with: ClassVar[tuple[str, ...]] = ()  # the arguments that `gather` depends on
    always_calibrated: ClassVar[bool] = False  # under "auto", even with no loss
    keeps_empty_classes: ClassVar[bool] = False  # whether `build` can pad a class of no weight

    def fit(
        self, X: Data, y: Labels, sample_weight: Weights = None, *, progress: Progress = None
    ) -> Self:
        """Learn from labelled rows. If it fails, the model stays as it was.

        Args:
            X: The rows.
            y: Their labels.
            sample_weight: How many times each row counts: 2 is the row twice, and 0 is the row
                left out. Weights that give no class more than 1 in all, such as those that sum
                to 1, are shares, and are scaled to sum to the number of rows.
            progress: A function that takes the steps of any long work and yields them back,
                such as `tqdm.tqdm`.
        """
        examples = self.examples(X, y, sample_weight)
        if progress is not None:
            examples = examples._replace(progress=check_progress(progress))
        if any(given is not None for given in (sample_weight, self.priors, self.loss)):
            return _ensembles.learn(self, examples, y)
        require_two_classes(examples)
        return self.learn(self.summarise(examples))

    @streaming.if_mergeable
    def partial_fit(
        self, X: Data, y: Labels, classes: Labels | None = None, sample_weight: Weights = None
    ) -> Self:
        """Learn from more rows. Any chunks, in any order, give what one `fit` would.

        A chunk may lack classes, or be a single row. The model can predict once it has rows from
        two classes. If the call fails, the model stays as it was.

        Args:
            X: The rows. A frame's columns are matched by name to those of the first.
            y: Their labels.
            classes: Optionally, every class there will be. Other labels are then refused, and a
                class with no rows yet has probability 0. Labelled priors or losses do the same.
            sample_weight: As in `fit`.

        Examples:
            >>> import bayesdoc as bd
            >>> model = bd.LDA().partial_fit([[3], [5]], ["salmon", "salmon"])
            >>> model.partial_fit([[9], [11]], ["sea bass", "sea bass"]).means_.ravel()
            array([ 4., 10.])
        """
        return streaming.add_rows(self, X, y, sample_weight, classes)

    @streaming.if_mergeable
    def merge(self, other: Self) -> Self:
        """Return a new model, equal to one fitted on the rows of both. Neither is changed.

        Args:
            other: A model of the same kind. The result has this model's arguments.

        Examples:
            >>> import bayesdoc as bd
            >>> monday = bd.QDA().fit([[3], [9], [11]], ["salmon", "sea bass", "sea bass"])
            >>> tuesday = bd.QDA().partial_fit([[5]], ["salmon"])
            >>> monday.merge(tuesday).means_.ravel()
            array([ 4., 10.])
        """
        return streaming.merge_models(self, other)

    @cached_property
    def classifier_(self) -> Classifier:
        """The fitted classifier. Its `calibration` is None if the posteriors are untouched."""
        if "textbook_" not in vars(self):
            cure = vars(self).get("waiting_", "call fit(X, y).")
            raise not_fitted(f"This {type(self).__name__} is not fitted yet: {cure}")
        return self.classifier_for(self.textbook_.given_loss)

    def replace(self, **changes: Priors | Loss) -> Self:
        """Return a fitted copy with other `priors` or another `loss`, with no refit.

        Examples:
            >>> import bayesdoc as bd
            >>> model = bd.LDA().fit([[3], [5], [9], [11]], ["salmon"] * 2 + ["sea bass"] * 2)
            >>> model.replace(priors={"salmon": 0.99, "sea bass": 0.01}).predict([[7.5]]).tolist()
            ['salmon']
        """
        if unknown := sorted(changes.keys() - {"priors", "loss"}):
            raise ValueError(f"replace takes priors and loss. For {unknown}, set_params and refit.")
        self.fitted()
        changed = copy.copy(self).set_params(**changes)
        if "priors" in changes:
            changed.priors_ = priors_in_use(changed.priors, self.classes_, self.class_counts_)
            changes["priors"] = changed.priors_
        changed.textbook_ = self.textbook_.replace(**changes)
        del changed.classifier_
        return changed

    def predict(self, X: Data) -> Array:
        """Return the action of least risk for each row: without a loss, the likeliest class."""
        actions: Array = self.fitted().predict(self.query(X))
        return actions

    def predict_proba(self, X: Data) -> Floats:
        """Return the posteriors, of shape (n, K), in the order of `classes_`."""
        return self.fitted().predict_proba(self.query(X))

    def predict_log_proba(self, X: Data) -> Floats:
        """Return the logarithms of the posteriors, accurate however small."""
        return self.fitted().predict_log_proba(self.query(X))

    def decision_function(self, X: Data) -> Floats:
        """Return the log posteriors, or for two classes the second's log odds. All are finite."""
        return decision_scores(self.predict_log_proba(X))

    def decide(self, X: Data, loss: Loss | None = None, *, capacity: Capacity = None) -> Decision:
        """Return the actions with their risks. `loss` overrides the model's, and may be per row."""
        loss = None if loss is None else require_loss(loss).for_rows(X)
        return self.fitted(loss).decide(self.query(X), loss, capacity=capacity)

    def explain(self, x: Data, loss: Loss | None = None) -> Explanation:
        """Show how the decision is reached for one point, or for a table of one row."""
        return self.fitted(loss).explain(x, loss)

    def score(self, X: Data, y: Labels, sample_weight: Weights = None) -> float:
        """Return the share of rows for which `predict` gives the true class.

        If the loss's actions are not classes, the likeliest class is scored in their place.
        To score costs, use `cost_scorer`.
        """
        classifier = self.fitted()
        if not set(to_list(classifier.actions)) >= set(to_list(self.classes_)):
            classifier = classifier.replace(loss=None)
        return 1 - mean_cost(y, classifier.predict(self.query(X)), None, sample_weight)

    def to_json(self) -> str:
        """Write the fitted model as JSON, which `from_json` opens in this and every later release.

        Examples:
            >>> import bayesdoc as bd
            >>> model = bd.LDA().fit([[3], [5], [9], [11]], ["salmon"] * 2 + ["sea bass"] * 2)
            >>> bd.from_json(model.to_json()).means_.ravel()
            array([ 4., 10.])
        """
        from bayesdoc.saving.models import model_to_json

        return model_to_json(self)

    # For the library's other parts.

    def read(self, X: Data, names: Array | None) -> Any:
        """Read rows for training or prediction, with a frame's columns in the order of `names`.

        The result needs a `shape`, which is (n,) if there are no columns, and must suit
        `take_rows`. It goes as it is to `gather`, or to the classifier.
        """
        return require_table(read_cells(X, names))

    def gather(self, examples: Examples) -> Any:
        """Reduce rows to sums, which are `Statistics`. A model that has none keeps the rows."""
        return examples

    @abstractmethod
    def estimate(self, summary: Summary) -> Estimate:
        """Turn the sums into parameters."""

    @abstractmethod
    def build(self, estimate: Any, summary: Summary, classes: Array, priors: Floats) -> Classifier:
        """Join the parameters to the priors and the loss. Some `classes` may have no rows yet."""

    def held_out_scores(
        self, summary: Summary, estimate: Any, rows: HeldOut
    ) -> tuple[Floats, Mask]:
        """Return log likelihoods of shape (K, n), each row's as if it had not been learned.

        Also mark the rows for which a refit would give other scores. Near ones serve a calibration.

        A constant in each column does not matter, and a column of NaN is passed over. This is
        called on an unfitted copy of the model, so all that was learned is in the arguments.
        """
        return cross_fitted_scores(self, summary, rows), np.ones(len(rows.codes), bool)

    def why_not_mergeable(self) -> str | None:
        """Give the reason and the cure, unless `gather` returns sums."""
        if type(self).gather is Learner.gather:
            return "it has no sufficient statistics. Call fit on all the rows"
        return None

    def examples(
        self, X: Data, y: Labels, sample_weight: Weights, earlier: Summary | None = None
    ) -> Examples:
        """Read labelled rows, whose columns must be those of any `earlier` ones."""
        names, width = (None, None) if earlier is None else (earlier.names, earlier.width)
        if type(X) is not np.ndarray:
            X = as_frame(X) if earlier is None else as_query(X, names)
        rows = require_width(self.read(X, names), width, self)
        if names is None and len(rows.shape) == 2:
            names = feature_names(X)
        return read_examples(rows, names, y, sample_weight)

    def summarise(self, examples: Examples) -> Summary:
        """Gather the sums and a sample, and note which classes and columns they describe."""
        X, codes, classes, counts, weights, names, *_ = examples
        width = X.shape[1] if len(X.shape) == 2 else None
        settings = {name: getattr(self, name) for name in self.gathered_with}
        statistics = self.gather(examples)
        sizes = counts if weights is None else count_codes(codes, len(classes))
        sample = draw_sample(X, codes, weights, sizes, has_few_rows(statistics))
        return Summary(statistics, classes, counts, sizes, names, width, settings, sample)

    def learn(self, summary: Summary, classes: Array | None = None) -> Self:
        """Estimate from the sums and build the classifier. Only then change the model.

        Chunks come with all their `classes`, and are not calibrated until the model is used.
        """
        chunked, classes = classes is not None, summary.classes if classes is None else classes
        counted = in_rows(summary)
        counts = counted.by_class(counted.counts, classes, 0.0)
        priors = priors_in_use(self.priors, classes, counts)
        estimate = self.estimate(counted)
        classifier = self.build(estimate, counted, classes, priors)
        # A model with no sums keeps none of its rows but the sample.
        kept = (
            summary if hasattr(summary.statistics, "merge") else counted._replace(statistics=None)
        )
        memory = Memory(kept, copy.copy(self).forget(), estimate)
        if self.calibrates(self.loss) and not chunked:
            _ = memory.calibration

        self.forget()
        self.textbook_, self.estimate_, self.memory_ = classifier, estimate, memory
        self.classes_, self.class_counts_, self.priors_ = classes, counts, priors
        if summary.width is not None:
            self.n_features_in_ = summary.width
        if summary.names is not None:
            self.feature_names_in_ = summary.names.astype(object)
        for name, value in vars(estimate).items():
            if name in estimate.per_class:
                value = summary.by_class(value, classes, np.nan)
            if name.endswith("_"):
                setattr(self, name, value)
        if not chunked:
            self.fitted()
        return self

    def forget(self) -> Self:
        """Drop all that was learned."""
        self.__dict__ = {name: value for name, value in vars(self).items() if name[-1] != "_"}
        return self

    def fitted(self, loss: Loss | None = None) -> Classifier:
        """Return `classifier_`, calibrated as it would be if the model had this loss."""
        classifier = self.classifier_
        if loss is None or classifier.calibration is not None:
            return classifier
        return self.classifier_for(loss)

    def calibrates(self, loss: Loss | None) -> bool:
        """Tell whether the posteriors are to be calibrated, for use with this loss."""
        if isinstance(self.calibrate, str) and self.calibrate == "auto":
            return self.always_calibrated or loss is not None
        return as_flag(self.calibrate, "calibrate, unless it is 'auto',")

    def classifier_for(self, loss: Loss | None) -> Classifier:
        """Add the calibration to the textbook's classifier, if this loss calls for one."""
        if not self.calibrates(loss) or (found := self.memory_.calibration) is None:
            return self.textbook_
        biases = self.memory_.summary.by_class(found.biases, self.classes_, 0.0)
        return self.textbook_.replace(calibration=found._replace(biases=biases))

    def query(self, X: Data) -> Any:
        """Read rows for the classifier."""
        names = self.fitted().features
        rows = self.read(as_query(X, names), names)
        return require_width(rows, vars(self).get("n_features_in_"), self)


class Estimator(Learner):
    """A generative model: one that learns a density and a prior for each class.

    Attributes:
        classifier_: The fitted `BayesClassifier`.
    """

    classifier_: BayesClassifier
    keeps_empty_classes = True

    def score_samples(self, X: Data) -> Floats:
        """Return the log evidence of each row, with missing values integrated out."""
        rows = self.query(X)
        scores: Floats = self.classifier_.score_samples(rows)
        return scores

    # For the library's other parts.

    def build(
        self, estimate: DensityEstimate, summary: Summary, classes: Array, priors: Floats
    ) -> BayesClassifier:
        densities = estimate.densities
        if len(classes) > len(densities):  # a class with no rows has prior 0, so any density serves
            densities = [densities[k] for k in places(classes, summary.classes)]
        by_class = ClassDensities(classes, densities)
        return BayesClassifier(by_class, priors, self.loss, features=summary.names)


def priors_in_use(priors: Priors, classes: Array, counts: Floats) -> Floats:
    """Return the given priors, or else the class frequencies. A class with no rows gets 0."""
    shares = counts if priors is None else read_priors(priors, classes) * (counts > 0)
    if not (total := float(shares.sum())):
        raise TooFewRowsError("priors is 0 for every class that has rows so far.")
    return shares / total


def require_width(rows: Any, width: int | None, model: Learner) -> Any:
    """Insist on as many columns as the model has learned from."""
    if width is not None and rows.shape[1] != width:
        raise ValueError(
            f"X has {rows.shape[1]} features, but {type(model).__name__} is expecting "
            f"{width} features as input: pass the columns it was fitted on."
        )
    return rows
