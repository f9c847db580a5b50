"""Hand rows to another library's model as the user gave them, and read its scores."""

import copy
import inspect
import sys
from collections.abc import Iterator
from typing import Any, Protocol, Self

import numpy as np

from bayesdoc._core.inputs.arrays import as_array, is_frame, is_series, log
from bayesdoc._core.inputs.features import feature_names
from bayesdoc._core.inputs.frames import select
from bayesdoc._core.inputs.labels import label_array, locate, to_list
from bayesdoc._core.inputs.per_class import read_priors
from bayesdoc._core.inputs.sparse import is_sparse
from bayesdoc._core.inputs.tables import Frame, as_frame
from bayesdoc._core.types import (
    Array,
    Data,
    Floats,
    Indices,
    Labels,
)
from bayesdoc.discriminants.base import Classifier, read_loss
from bayesdoc.evaluation.calibration import Calibrator
from bayesdoc.learning._sklearn import SMALLEST
from bayesdoc.learning.base import Learner
from bayesdoc.learning.examples import Examples
from bayesdoc.learning.sample import take_rows

OUTPUTS = ("predict_log_proba", "predict_proba", "decision_function")  # the first one found is used


class Model(Protocol):
    """A classifier or pipeline that follows scikit-learn's conventions."""

    def fit(self, X: Data, y: Labels, /) -> object: ...


class GivenRows:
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
        if isinstance(X, GivenRows):
            return X, False
        if isinstance(X, str) or (isinstance(X, dict) and not is_sparse(X)):
            rows = GivenRows([X] if isinstance(X, str) else X)
            return rows, isinstance(rows.X, list)
        if self.n_features and is_series(X):
            return GivenRows(X.to_frame().T.infer_objects()), True
        if self.n_features and isinstance(X, list | tuple | np.ndarray) and np.ndim(X) == 1:
            return GivenRows([X] if isinstance(X, list | tuple) else X[None]), True
        return GivenRows(X), False

    def _model_scores(self, rows: Any, log_priors: Floats) -> Iterator[tuple[slice, Floats]]:
        seen = self.frequencies > 0
        scores = np.zeros((len(seen), rows.shape[0]))
        if self.model is not None:
            X = rows.X if isinstance(rows, GivenRows) else rows
            rows = GivenRows(_by_name(X, self.model, self.features))
            found = log_scores(self.model, rows, self.classes[seen])
            if self.calibrator is not None:
                found = log(self.calibrator.predict_proba(found))
            # A model's 0 is no proof, and new priors may leave only such classes.
            found = np.where(found > -np.inf, found, found.max(axis=1)[:, None] + np.log(SMALLEST))
            scores[seen] = found.T - np.log(self.frequencies[seen, None])
        yield slice(0, rows.shape[0]), scores + log_priors[:, None]


def header(X: Any) -> Array | None:
    """Return a frame's column names, if they are distinct strings. Any others go by position."""
    if isinstance(X, list | tuple):  # a pipeline may read dicts that are not rows of a table
        return None
    try:
        names = feature_names(X)
    except ValueError:  # the model may accept what this library would not
        return None
    usable = names is not None and all(isinstance(name, str) for name in to_list(names))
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


def clone(estimator: Any) -> Any:
    """Copy an estimator, by scikit-learn's own protocol if it has that."""
    if hasattr(estimator, "__sklearn_clone__"):
        return estimator.__sklearn_clone__()
    return copy.deepcopy(estimator)


def fit_copy(estimator: Model, examples: Examples, rows: Indices | None) -> Any:
    """Fit a copy of the estimator to some of the rows, or to all."""
    X, codes, weights = examples.X, examples.codes, examples.weights
    if rows is not None:
        X, codes, weights = X[rows], codes[rows], None if weights is None else weights[rows]
    model = clone(estimator)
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


def output_of(model: Any) -> str:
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


def log_scores(model: Any, rows: GivenRows, classes: Array) -> Floats:
    """Return a fitted model's log scores, of shape (n, K), with -inf for a class that it lacks."""
    name, n = output_of(model), rows.shape[0]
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
