"""A forest or a network predicts the likeliest class, whatever a mistake costs. Its probabilities
can be weighed against a loss instead, once rows that it did not learn from have corrected them.
"""

import copy
import inspect
import sys
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeAlias

import numpy as np

from bayesdoc._core.inputs.arrays import as_array, as_count, is_frame, is_series, log
from bayesdoc._core.inputs.features import as_cells
from bayesdoc._core.inputs.frames import select
from bayesdoc._core.inputs.labels import label_array, locate, to_list
from bayesdoc._core.inputs.per_class import read_priors
from bayesdoc._core.inputs.sparse import as_sparse, is_sparse
from bayesdoc._core.inputs.tables import Frame, as_frame
from bayesdoc._core.limits import MOST_FOLDS
from bayesdoc._core.progress import track
from bayesdoc._core.types import (
    Array,
    Data,
    Floats,
    Indices,
    Labels,
    Mask,
    Numbers,
    Priors,
    Weights,
)
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.base import Classifier, read_loss
from bayesdoc.evaluation.calibration import Calibrator
from bayesdoc.learning._sklearn import SMALLEST
from bayesdoc.learning.base import Calibrate, Estimate, Learner
from bayesdoc.learning.examples import Examples, Summary, read_examples
from bayesdoc.learning.sample import fingerprints, repeat_by_chance, take_rows

OUTPUTS = ("predict_log_proba", "predict_proba", "decision_function")  # the first one found is used
RARE = 10  # rows in a class, below which an estimator may be unable to spare any


class Model(Protocol):
    """A classifier or pipeline that follows scikit-learn's conventions."""

    def fit(self, X: Data, y: Labels, /) -> object: ...


class Splitter(Protocol):
    """One of scikit-learn's cross-validators, such as `TimeSeriesSplit()`."""

    def split(self, X: Data, y: Labels, /) -> Iterable[tuple[Numbers, Numbers]]: ...


Folds: TypeAlias = int | Splitter | Iterable[tuple[Numbers, Numbers]]
"""A number of folds, a cross-validator, or pairs of training and held-out row numbers."""


class _Rows:
    """Rows that only the estimator understands, so that they reach it as the user gave them."""

    def __init__(self, X: Any) -> None:
        if isinstance(X, dict) and not is_sparse(X):
            frame = as_frame(X)
            X = [X] if frame.single else frame
        elif not hasattr(X, "shape") and not isinstance(X, list | tuple):
            X = as_array(X, "X")
        self.X, self.shape = X, X.shape[:1] if hasattr(X, "shape") else (len(X),)
        if not self.shape:
            raise ValueError("X must hold a row for each example: put a single one in a list.")

    def __getitem__(self, rows: Indices) -> Self:
        return type(self)(take_rows(self.X, rows))


class ModelClassifier(Classifier):
    """Scores from another library's fitted model, whose classes had the given `frequencies`."""

    model: Any
    calibrator: Calibrator | None
    frequencies: Floats

    def __init__(
        self, classes: Array, model: Model | None, frequencies: Floats, names: Array | None = None
    ) -> None:
        self._set(classes=classes, model=model, frequencies=frequencies, priors=frequencies)
        self._set(n_features=getattr(model, "n_features_in_", 0), given_loss=None)
        self._set(
            features=getattr(model, "feature_names_in_", names), calibration=None, calibrator=None
        )

    def replace(self, **changes: Any) -> Self:
        """Return a copy with other `priors`, `loss` or `calibrator`."""
        return self._with(
            priors=read_priors(changes.get("priors", self.priors), self.classes),
            given_loss=read_loss(changes.get("loss", self.given_loss), self.classes),
            calibrator=changes.get("calibrator", self.calibrator),
        )

    # For the library's other parts.

    def read_rows(self, X: Any, *, lazy: bool = False) -> tuple[Any, bool]:
        if isinstance(X, _Rows):
            return X, False
        if isinstance(X, str) or (isinstance(X, dict) and not is_sparse(X)):
            rows = _Rows([X] if isinstance(X, str) else X)
            return rows, isinstance(rows.X, list)
        if self.n_features and is_series(X):
            return _Rows(X.to_frame().T.infer_objects()), True
        if self.n_features and isinstance(X, list | tuple | np.ndarray) and np.ndim(X) == 1:
            return _Rows([X] if isinstance(X, list | tuple) else X[None]), True
        return _Rows(X), False

    def _model_scores(self, rows: Any, log_priors: Floats) -> Iterator[tuple[slice, Floats]]:
        seen = self.frequencies > 0
        scores = np.zeros((len(seen), rows.shape[0]))
        if self.model is not None:
            X = rows.X if isinstance(rows, _Rows) else rows
            rows = _Rows(_by_name(X, self.model, self.features))
            found = _log_scores(self.model, rows, self.classes[seen])
            if self.calibrator is not None:
                found = log(self.calibrator.predict_proba(found))
            # A model's 0 is no proof, and new priors may leave only such classes.
            found = np.where(found > -np.inf, found, found.max(axis=1)[:, None] + np.log(SMALLEST))
            scores[seen] = found.T - np.log(self.frequencies[seen, None])
        yield slice(0, rows.shape[0]), scores + log_priors[:, None]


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
            params["estimator"] = _clone(params.get("estimator", self.estimator))
            params["estimator"].set_params(**theirs)
        return super().set_params(**params)

    # For the library's other parts.

    def read(self, X: Data, names: Array | None) -> _Rows:
        return _Rows(X)

    def examples(
        self, X: Data, y: Labels, sample_weight: Weights, earlier: Summary | None = None
    ) -> Examples:
        return read_examples(_Rows(X), None, y, sample_weight)

    def summarise(self, examples: Examples) -> Summary:
        """Keep no sample, since the folds hold out every row."""
        sizes = np.bincount(examples.codes)
        # Another library's model may not note the names for itself.
        names = None if isinstance(self.estimator, Learner) else _header(examples.X.X)
        return Summary(examples, examples.classes, examples.counts, sizes, names, None, {})

    def learn(self, summary: Summary, classes: Array | None = None) -> Self:
        read_loss(
            self.loss, summary.classes if classes is None else classes
        )  # before the long work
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
        folds = _folds(self.cv, examples) if self.calibrates(self.loss) else []
        model, scores, held = None, [], []
        for fold in track([None, *folds], examples.progress):
            if fold is None:
                model = _fit(self.estimator, examples, None)
                _output_of(model)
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

    def query(self, X: Data) -> _Rows:
        return _Rows(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = copy.copy(self.estimator.__sklearn_tags__().input_tags)
        return tags

    def _more_tags(self) -> dict[str, Any]:
        inner = self.estimator
        theirs: Any = getattr(inner, "_get_tags", getattr(inner, "_more_tags", dict))()
        return {name: theirs.get(name, False) for name in ("allow_nan", "requires_positive_X")}


def _header(X: Any) -> Array | None:
    """Return a frame's column names, if they are distinct strings."""
    if isinstance(X, list | tuple) or is_sparse(X) or not is_frame(table := as_frame(X)):
        return None
    names = list(table.columns)
    usable = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    return np.array(names, object) if usable else None


def _by_name(X: Any, model: Any, names: Array | None) -> Any:
    """Give a model that was fitted on a frame its columns in order, in a frame that it can read."""
    if names is None or isinstance(model, Learner):
        return X
    frames = [sys.modules[name].DataFrame for name in ("pandas", "polars") if sys.modules.get(name)]
    named = hasattr(model, "feature_names_in_")
    if isinstance(X, np.ndarray) and X.shape[1:] == names.shape and frames and named:
        return frames[0](dict(zip(to_list(names), X.T, strict=True)))
    if not is_frame(table := as_frame(X)):
        return X
    if isinstance(table, Frame) and table.keyed and frames:
        frame = frames[0]({k: v.to_list() for k, v in select(table, names).by_name.items()})
        return frame if named else frame.to_numpy()
    if not set(to_list(names)) <= set(table.columns):  # a pipeline may not need them all
        return X
    return X.select(to_list(names)) if hasattr(type(X), "column_names") else select(table, names)


def _clone(estimator: Any) -> Any:
    """Copy an estimator, by scikit-learn's own protocol if it has that."""
    if hasattr(estimator, "__sklearn_clone__"):
        return estimator.__sklearn_clone__()
    return copy.deepcopy(estimator)


def _fit(estimator: Model, examples: Examples, rows: Indices | None) -> Any:
    """Fit a copy of the estimator to some of the rows, or to all."""
    X, codes, weights = examples.X, examples.codes, examples.weights
    if rows is not None:
        X, codes, weights = X[rows], codes[rows], None if weights is None else weights[rows]
    model = _clone(estimator)
    weighted = {} if weights is None or (weights == 1).all() else {_weight_name(model): weights}
    model.fit(X.X, examples.classes[codes], **weighted)
    return model


def _weight_name(model: Any) -> str:
    """Name the argument of `fit` that takes weights. A pipeline hands them to its last step."""
    if hasattr(model, "named_steps"):
        if (
            "sklearn" in sys.modules
            and sys.modules["sklearn"].get_config()["enable_metadata_routing"]
        ):
            return "sample_weight"
        name, last = model.steps[-1]
        return f"{name}__{_weight_name(last)}"
    arguments = inspect.signature(model.fit).parameters.values()
    if not any(a.name == "sample_weight" or a.kind is a.VAR_KEYWORD for a in arguments):
        raise ValueError(
            f"{type(model).__name__}.fit takes no sample_weight: leave the weights out, and repeat "
            "each row as many times as it should count."
        )
    return "sample_weight"


def _output_of(model: Any) -> str:
    """Name the method that gives a fitted model's scores."""
    name = next((name for name in OUTPUTS if hasattr(model, name)), None)
    if name is None or not hasattr(model, "classes_"):
        raise ValueError(
            f"estimator must be a classifier, but {type(model).__name__} lacks classes_, or both "
            "predict_proba and decision_function: use one that scores each class."
        )
    last = model.steps[-1][1] if hasattr(model, "named_steps") else model
    by_pairs = getattr(last, "decision_function_shape", None) == "ovo" and len(model.classes_) > 2
    if name == "decision_function" and by_pairs:
        raise ValueError("estimator scores pairs of classes: set decision_function_shape='ovr'.")
    return name


def _log_scores(model: Any, rows: _Rows, classes: Array) -> Floats:
    """Return a fitted model's log scores, of shape (n, K), with -inf for a class that it lacks."""
    name, n = _output_of(model), rows.shape[0]
    with np.errstate(divide="ignore"):
        found = np.asarray(getattr(model, name)(rows.X), np.float64)
    if name == "predict_proba":
        found = log(found)
    elif name == "decision_function" and found.shape in ((n,), (n, 1)):  # the second's log odds
        found = np.minimum(found.reshape(n, 1) * [-1, 1], 0)
    columns = locate(label_array(model.classes_), classes, "The estimator's classes_")
    if found.shape != (n, len(columns)) or not np.isfinite(found.max(axis=1)).all():
        raise ValueError(
            f"The estimator's {name} must score each of {len(columns)} classes in {n} rows, but it "
            f"gave {'NaN or infinity' if found.shape == (n, len(columns)) else found.shape}. "
            "Check the estimator on these rows."
        )
    scores = np.full((n, len(classes)), -np.inf)
    scores[:, columns] = found
    return scores


def _score_fold(estimator: Model, examples: Examples, train: Indices, held: Indices) -> Floats:
    """Score the held-out rows by a model of the training rows.

    A class that the training rows lack is added to them, or the model would learn to call its rows
    impossible. So is any rare class, if the estimator fails without all of its rows.
    """
    codes, K = examples.codes, len(examples.classes)

    def score(added: Mask) -> Floats:
        model = _fit(estimator, examples, np.union1d(train, np.flatnonzero(added[codes])))
        return _log_scores(model, examples.X[held], examples.classes)

    lacking, rare = np.bincount(codes[train], minlength=K) == 0, np.bincount(codes) < RARE
    with warnings.catch_warnings(action="ignore"):  # the fit to all the rows has given them once
        try:
            return score(lacking)
        except ValueError:
            if not (rare & ~lacking).any():
                raise
            return score(lacking | rare)


def _folds(cv: Any, examples: Examples) -> list[tuple[Indices, Indices]]:
    """List the training and held-out rows of each fold that holds some out."""
    codes, n = examples.codes, len(examples.codes)
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        if (count := as_count(cv, "cv", least=2)) > MOST_FOLDS:
            raise ValueError(f"cv must be at most {MOST_FOLDS} folds; got {count}.")
        _, first, which = np.unique(_copies(examples), return_index=True, return_inverse=True)
        fold = np.empty(len(first), np.intp)
        fold[np.lexsort([first, codes[first]])] = np.arange(len(first)) % count
        masks = (fold[which] == f for f in range(min(count, len(first))))
        return [(np.flatnonzero(~mask), np.flatnonzero(mask)) for mask in masks]
    if hasattr(cv, "split"):
        pairs = cv.split(examples.X.X, examples.classes[codes])
    elif (origin := examples.origin) is not None:  # rows of weight 0 are gone
        pairs = [[np.flatnonzero(np.isin(origin, rows)) for rows in pair] for pair in cv]
    else:
        pairs = cv
    try:
        folds = [(np.arange(n)[train], np.arange(n)[held]) for train, held in pairs]
    except (TypeError, IndexError):
        folds = []
    folds = [(train, held) for train, held in folds if np.size(held)]
    if not folds or any(np.ndim(held) != 1 or np.isin(held, train).any() for train, held in folds):
        raise ValueError(
            "cv must give pairs of training and held-out rows that do not overlap, numbered from 0 "
            f"to {n - 1}. Pass a list of them, since a generator can be read only once."
        )
    return folds


def _copies(examples: Examples) -> Array:
    """Give one number to the copies of a row, so that no model is tested on what it has learned.

    Rows that repeat by chance stay apart, since new rows will repeat the training rows too.
    """
    X, codes, apart = examples.X.X, examples.codes, np.arange(len(examples.codes))
    try:
        table: Any = as_sparse(X) if is_sparse(X) else X if is_frame(X) else as_cells(X)
        table = table.reshape(len(table), -1) if len(table.shape) > 2 else table
        prints = fingerprints(table)
    except (ValueError, TypeError):  # rows that only the estimator can read
        return apart
    labelled: Array = prints + codes.astype(np.uint64)
    first = np.unique(labelled, return_index=True)[1]
    if len(first) == len(apart) or repeat_by_chance(take_rows(table, first), prints[first]):
        return apart
    return labelled
