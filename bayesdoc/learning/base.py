"""A model learns a classifier from labelled rows, and that classifier does all the deciding.
Most learn densities and priors, and hand them to a `BayesClassifier`.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np

from bayesdoc._core.errors import NotMergeableError, TooFewRowsError
from bayesdoc._core.inputs.arrays import check_progress, is_series
from bayesdoc._core.inputs.features import feature_names, read_cells, require_table
from bayesdoc._core.inputs.labels import distinct_labels, label_at, listing, places, to_list
from bayesdoc._core.inputs.per_class import read_per_class, read_priors
from bayesdoc._core.types import Array, Floats, Progress
from bayesdoc.decision.loss import Loss, require_loss
from bayesdoc.decision.risk import Decision
from bayesdoc.densities.base import Density
from bayesdoc.discriminants.base import Classifier
from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.discriminants.explanation import Explanation
from bayesdoc.learning._examples import Examples, read_examples, require_two_classes
from bayesdoc.learning._sklearn import Conventions, not_fitted
from bayesdoc.learning._summary import Summary, in_rows, merge_summaries, union
from bayesdoc.learning.costs import mean_cost

_Method = TypeVar("_Method", bound=Callable[..., Any])


def _if_mergeable(method: _Method) -> _Method:
    """Refuse at look-up, so that tools which ask `hasattr` do not go on to call the method."""

    class Guard:
        def __get__(self, model: "Learner | None", owner: type) -> Any:
            if model is not None:
                model._require_mergeable()
            return method.__get__(model, owner)

    return cast(_Method, Guard())


class Learner(Conventions, ABC):
    """What every model can do. `X` has a row for each example, as an array or a frame.

    Attributes:
        classifier_: The fitted classifier.
        classes_: The classes in sorted order, which is the order of the probability columns.
        class_counts_: The rows in each class, counted by weight, of shape (K,).
        priors_: The priors in use, of shape (K,).
        n_features_in_: The number of features.
        feature_names_in_: The column names, if `fit` was given a frame. Later frames are matched
            to them by name, and other columns are ignored.
    """

    priors: Any
    loss: Loss | None
    classifier_: Classifier
    classes_: Array
    class_counts_: Floats
    priors_: Floats
    n_features_in_: int
    feature_names_in_: Array

    _gathered_with: ClassVar[tuple[str, ...]] = ()  # the arguments that `_gather` depends on
    _summary: Summary | None = None  # kept only if it can be merged
    _declared: Array | None = None  # the `classes` of `partial_fit`
    _waiting: str | None = None  # why the chunks so far give no classifier

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, progress: Progress = None) -> Self:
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
        examples = self._examples(X, y, sample_weight, None)
        require_two_classes(examples)
        return self._conclude(self._summarise(examples._replace(progress=check_progress(progress))))

    @_if_mergeable
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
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
        known = self._remembered()
        declared = _agreed(self._declared, classes)
        chunk = self._summarise_chunk(X, y, sample_weight, known)
        return self._adopt(merge_summaries(known, chunk), declared)

    @_if_mergeable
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
        if type(other) is not type(self):
            raise ValueError(
                f"other must be a {type(self).__name__} too; got a {type(other).__name__}."
            )
        summary = merge_summaries(self._remembered(), other._remembered())
        return copy.copy(self)._adopt(summary, _agreed(self._declared, other._declared))

    def replace(self, **changes: Any) -> Self:
        """Return a fitted copy with other `priors` or another `loss`, with no refit.

        Examples:
            >>> import bayesdoc as bd
            >>> model = bd.LDA().fit([[3], [5], [9], [11]], ["salmon"] * 2 + ["sea bass"] * 2)
            >>> model.replace(priors={"salmon": 0.99, "sea bass": 0.01}).predict([[7.5]]).tolist()
            ['salmon']
        """
        if unknown := sorted(changes.keys() - {"priors", "loss"}):
            raise ValueError(f"replace takes priors and loss. For {unknown}, set_params and refit.")
        classifier = self._fitted()._with()
        changed = copy.copy(self).set_params(**changes)
        if "loss" in changes:
            classifier._set_loss(changed.loss)
        if "priors" in changes:
            changed.priors_ = changed._priors_for(self.classes_, self.class_counts_)
            classifier = classifier._with(**changed._prior_fields(classifier))
        changed.classifier_ = classifier
        return changed

    def predict(self, X: Any) -> Array:
        """Return the action of least risk for each row: without a loss, the likeliest class."""
        actions: Array = self._fitted().predict(self._query(X))
        return actions

    def predict_proba(self, X: Any) -> Floats:
        """Return the posteriors, of shape (n, K), in the order of `classes_`."""
        return self._fitted().predict_proba(self._query(X))

    def predict_log_proba(self, X: Any) -> Floats:
        """Return the logarithms of the posteriors, accurate however small."""
        return self._fitted().predict_log_proba(self._query(X))

    def decide(self, X: Any, loss: Loss | None = None) -> Decision:
        """Return the actions with their risks. `loss` overrides the model's, and may be per row."""
        return self._fitted().decide(self._query(X), loss)

    def explain(self, x: Any, loss: Loss | None = None) -> Explanation:
        """Show how the decision is reached for one point, or for a table of one row."""
        return self._fitted().explain(x, loss)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows for which `predict` gives the true class.

        If the loss's actions are not classes, the likeliest class is scored in their place.
        To score costs, use `cost_scorer`.
        """
        guesses = set(to_list(self._fitted().actions)) >= set(to_list(self.classes_))
        model = self if guesses else self.replace(loss=None)
        return 1 - mean_cost(y, model.predict(X), None, sample_weight)

    # A subclass supplies `_train`. With `_gather` and `_why_not_mergeable` it learns in chunks.

    def _read(self, X: Any, names: Array | None) -> Any:
        """Read rows for training or prediction, with a frame's columns in the order of `names`.

        The result needs a `shape`, which is (n,) if there are no columns, and must suit
        `take_rows`. It goes as it is to `_gather`, or to the classifier.
        """
        return require_table(read_cells(X, names))

    def _gather(self, examples: Examples) -> Any:
        """Reduce rows to `Statistics`. A model that has none keeps the rows themselves."""
        return examples

    def _why_not_mergeable(self) -> str | None:
        """Give the reason and the cure, or None if `_gather` returns `Statistics`."""
        return "it has no sufficient statistics. Call fit on all the rows"

    @abstractmethod
    def _train(
        self, summary: Summary, classes: Array, priors: Floats
    ) -> tuple[Classifier, dict[str, Any]]:
        """Return the classifier, and any other fitted attributes.

        `classes` are the summary's, and any more that were declared to `partial_fit`.
        """

    @abstractmethod
    def _prior_fields(self, classifier: Any) -> dict[str, Any]:
        """Return the fields of the classifier that must change to suit `priors_`."""

    def _fitted(self) -> Classifier:
        if "classifier_" not in vars(self):
            cure = self._waiting or "call fit(X, y)."
            raise not_fitted(f"This {type(self).__name__} is not fitted yet: {cure}")
        return self.classifier_

    def _query(self, X: Any) -> Any:
        rows = self._read(X, self.classifier_.features)
        self._require_width(rows, vars(self).get("n_features_in_"))
        return rows

    def _require_width(self, rows: Any, width: int | None) -> None:
        if width is not None and rows.shape[1] != width:
            raise ValueError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{width} features as input: pass the columns it was fitted on."
            )

    def _examples(self, X: Any, y: Any, sample_weight: Any, known: Summary | None) -> Examples:
        names = None if known is None else known.names
        rows = self._read(X, names)
        self._require_width(rows, None if known is None else known.width)
        if names is None and len(rows.shape) == 2:
            names = feature_names(X)
        return read_examples(rows, names, y, sample_weight)

    def _summarise(self, examples: Examples) -> Summary:
        shape, settings = examples.X.shape, {k: getattr(self, k) for k in self._gathered_with}
        width = shape[1] if len(shape) == 2 else None
        _, codes, classes, counts, _, names, *_ = examples
        return Summary(self._gather(examples), classes, counts, len(codes), names, width, settings)

    def _summarise_chunk(
        self, X: Any, y: Any, sample_weight: Any, known: Summary | None = None
    ) -> Summary | None:
        examples = self._examples(X, y, sample_weight, known)
        return self._summarise(examples._replace(chunk=True)) if len(examples.codes) else None

    def _require_mergeable(self) -> None:
        if reason := self._why_not_mergeable():
            raise NotMergeableError(
                f"{type(self).__name__} cannot partial_fit or merge exactly: {reason}."
            )

    def _remembered(self) -> Summary | None:
        if self._summary is None and "classifier_" in vars(self):
            raise NotMergeableError(
                f"This {type(self).__name__} was fitted by EM on missing cells or by "
                "cross-validation, which more rows cannot update exactly. Call fit on all the rows."
            )
        return self._summary

    def _adopt(self, summary: Summary | None, declared: Array | None) -> Self:
        """Take on the rows of a summary, and the classifier they give if they give one yet."""
        state: dict[str, Any] = {"_summary": summary, "_declared": declared}
        if summary is not None:
            try:
                state |= self._outcome(summary, self._classes_so_far(summary.classes, declared))
            except TooFewRowsError as shortage:
                state["_waiting"] = str(shortage)
        return self._become(state)

    def _conclude(self, summary: Summary | None) -> Self:
        """Take on a summary of all the rows there are, which must be enough."""
        if summary is None or len(summary.classes) < 2:
            seen = listing([] if summary is None else summary.classes)
            raise ValueError(f"y has the classes {seen}: fitting needs rows from two or more.")
        kept = summary if hasattr(summary.statistics, "merge") else None
        return self._become(self._outcome(summary, summary.classes) | {"_summary": kept})

    def _classes_so_far(self, seen: Array, declared: Array | None) -> Array:
        expected, source = declared, "classes"
        sizes = [] if self.priors is None else [read_per_class(self.priors, "priors")[0].size]
        if self.loss is not None:
            sizes.append(len(require_loss(self.loss).classes))
            if expected is None and self.loss.named:
                expected, source = self.loss.classes, "loss"
        if expected is None and (isinstance(self.priors, Mapping) or is_series(self.priors)):
            expected, source = read_per_class(self.priors, "priors")[1], "priors"
        classes = seen if expected is None else union(seen, expected)
        if expected is not None and len(classes) > len(expected):
            strangers = set(to_list(seen)) - set(to_list(expected))
            raise ValueError(
                f"y holds {listing(strangers)}, but {source} lists only {listing(expected)}: "
                "list every class there."
            )
        if len(seen) < 2:
            raise TooFewRowsError(
                f"it has rows of only one class, {label_at(seen, 0)!r}, and needs two or more."
            )
        if expected is None and max(sizes, default=0) > len(seen):
            raise TooFewRowsError(
                f"its priors or loss are for {max(sizes)} classes, and it has rows of only "
                f"{listing(seen)}. Give it rows of the rest, or pass classes= to partial_fit."
            )
        return classes

    def _priors_for(self, classes: Array, counts: Floats) -> Floats:
        if self.priors is None:
            return counts / float(counts.sum())
        priors = read_priors(self.priors, classes) * (counts > 0)
        if not priors.any():
            raise TooFewRowsError("priors is 0 for every class that has rows so far.")
        return priors / float(priors.sum())

    def _outcome(self, summary: Summary, classes: Array) -> dict[str, Any]:
        summary = in_rows(summary)
        counts = summary.counts
        if len(classes) > len(counts):
            counts = np.zeros(len(classes))
            counts[places(summary.classes, classes)] = summary.counts
        priors = self._priors_for(classes, counts)
        classifier, fitted = self._train(summary, classes, priors)
        shared = {"classes_": classes, "class_counts_": counts, "priors_": priors}
        if summary.width is not None:
            fitted.setdefault("n_features_in_", summary.width)
        if summary.names is not None:
            shared["feature_names_in_"] = summary.names.astype(object)
        return fitted | shared | {"classifier_": classifier}

    def _become(self, state: dict[str, Any]) -> Self:
        """Swap all that was learned in one step."""
        learned = ("_summary", "_declared", "_waiting")
        kept = {k: v for k, v in vars(self).items() if not k.endswith("_") and k not in learned}
        self.__dict__ = kept | state
        return self


class Estimator(Learner):
    """A generative model: one that learns a density and a prior for each class.

    Attributes:
        classifier_: The fitted `BayesClassifier`.
    """

    classifier_: BayesClassifier
    _per_class: ClassVar[tuple[str, ...]] = ()  # fitted arrays with a first axis of classes

    @abstractmethod
    def _learn(self, summary: Summary) -> tuple[Sequence[Density], dict[str, Any]]:
        """Return the density of each class in the summary, and any other fitted attributes."""

    def _train(
        self, summary: Summary, classes: Array, priors: Floats
    ) -> tuple[BayesClassifier, dict[str, Any]]:
        densities, fitted = self._learn(summary)
        # A class with no rows yet has prior 0, so any density will do for it.
        by_class = dict.fromkeys(to_list(classes), densities[0])
        by_class.update(zip(to_list(summary.classes), densities, strict=True))
        for name in self._per_class if len(classes) > len(densities) else ():
            padded = np.full((len(classes), *fitted[name].shape[1:]), np.nan)
            padded[places(summary.classes, classes)] = fitted[name]
            fitted[name] = padded
        classifier = self._problem(by_class, priors, summary.names)
        classifier._set(classes=classes)  # in y's own dtype
        classifier._set_loss(self.loss)
        return classifier, fitted

    def _problem(
        self, by_class: dict[Any, Density], priors: Floats, names: Array | None
    ) -> BayesClassifier:
        return BayesClassifier(by_class, priors, features=names)

    def _prior_fields(self, classifier: Any) -> dict[str, Any]:
        return {"priors": self.priors_}

    def _fitted(self) -> BayesClassifier:
        super()._fitted()
        return self.classifier_


def _agreed(declared: Array | None, classes: Any) -> Array | None:
    """Check a list of all the classes against any that was given before."""
    if classes is None:
        return declared
    given = distinct_labels(classes, "classes")
    if declared is not None and set(to_list(given)) != set(to_list(declared)):
        raise ValueError(
            f"classes is {listing(given)}, but was {listing(declared)} before: keep to one list."
        )
    return given
