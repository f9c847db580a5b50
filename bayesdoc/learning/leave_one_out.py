r"""`LDA` classifies 3 of the 150 irises wrongly. That count may be too low, because the model was
trained on those same flowers. A fair test classifies each flower with a model that was trained on
the other 149.

This is **leave-one-out cross-validation** (<span lang="zh">留一法交叉验证</span>), which
[Lachenbruch and Mickey (1968)][lachenbruch-1968] studied for discriminant analysis. It
seems to need 150 fits. For Gaussian models, one fit is enough.
"""

import copy
from typing import Any, TypeAlias

import numpy as np

from bayesdoc._core.inputs.arrays import as_array, is_frame, is_series, log
from bayesdoc._core.inputs.labels import encode, locate
from bayesdoc._core.inputs.tables import as_frame
from bayesdoc._core.moments import class_members
from bayesdoc._core.progress import check_progress, track
from bayesdoc._core.types import Data, Floats, Indices, Labels, Mask, Progress
from bayesdoc.decision.bayes_rule import softmax
from bayesdoc.decision.calibration import Calibration, calibrated_scores
from bayesdoc.learning.base import Learner
from bayesdoc.learning.examples import Examples, read_examples, require_two_classes
from bayesdoc.learning.gaussian_base import GaussianEstimator
from bayesdoc.learning.sample import HeldOut, take_rows

MOST_REFITTED = 60  # rows, up to which each gets a weight of shrinkage and a calibration of its own
FOLDS = 10

Model: TypeAlias = Any
"""An estimator of this library, or any classifier with `fit` and `predict_proba`."""


def leave_one_out(
    estimator: Model, X: Data, y: Labels, *, groups: Labels | None = None, progress: Progress = None
) -> Floats:
    r"""Each sample gets its posteriors from a model that was fitted to all the other samples.

    The priors keep the values that they have on the full data, as in R's MASS package. Otherwise,
    removing a sample would always make its own class a little rarer. If a class has only one
    sample, that sample gets probability 0 for the class.

    The Gaussian and naive Bayes models use a formula in place of a new fit. It covers a shrunk
    model of a wide table too. It does not cover a sample whose removal changes which directions
    are repaired, or changes a weight of shrinkage that is set by counts. For such a sample, the
    model is fitted again. A model that used EM has no exact formula. Like any other kind of
    estimator, it is fitted again for every sample.

    A calibration also learns from the samples, and so does a shrinkage weight that was chosen by
    cross-validation. If the model has either, and there are at most 60 samples, it is fitted again
    for each. With more samples, they are divided by position into ten groups, called **folds**.
    Each sample then uses the weight and the calibration that were learned from the other nine
    folds.

    Computed by:
        `moments_without_row`, `covariance_without_row` and `distance_without_row`.

    Args:
        estimator: The model, which is not changed. Another library's classifier or pipeline is
            refitted as it is, with whatever priors it then finds.
        X: The rows.
        y: Their labels.
        groups: A label for each row, such as its patient. The rows of a group are held out
            together, at the cost of one fit for each group.
        progress: A function that takes the refits and yields them back, such as `tqdm.tqdm`.

    Returns:
        The posteriors, of shape (n, K), with the classes in sorted order.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.iris()
        >>> posteriors = bd.leave_one_out(bd.QDA(ddof=1), X, y)
        >>> int((bd.decide(posteriors, classes=sorted(set(y))).action != y).sum())
        4
    """
    if isinstance(estimator, type) or not hasattr(estimator, "predict_proba"):
        raise ValueError(
            "estimator must be a model with fit and predict_proba, such as bd.LDA(); "
            f"got {estimator!r}."
        )
    check_progress(progress)
    X, n = _read_rows(X)
    examples = read_examples(np.empty(n), None, y, None)
    require_two_classes(examples)
    parts = np.arange(n)[:, None] if groups is None else _read_groups(groups, n)
    table = _Table(X, examples, estimator)
    if isinstance(estimator, Learner):
        full = copy.copy(estimator).fit(X, y)
        table.priors = full.priors_
        chose = getattr(full.estimate_, "chose", False)
        if not chose:  # so neither may a fold, which has fewer rows
            table.estimator = copy.copy(estimator).set_params(**_settled(full))
        tunes = chose or full.calibrates(full.loss)
        if groups is None and not tunes:
            return table.posteriors([(np.arange(n), full, None)], progress)
        if groups is None and n > MOST_REFITTED:
            return table.posteriors(table.folds(), progress)
    result = np.empty((n, len(examples.classes)))
    for rows in track(list(parts), progress):
        result[rows] = np.exp(table.refitted(estimator, rows))
    return result


def _read_rows(X: Any) -> tuple[Any, int]:
    """Return X in a form from which rows can be taken, and the number of rows."""
    if isinstance(X, list | tuple) or hasattr(type(X), "column_names"):
        return X, len(X)  # another library's model must get dicts and Arrow tables as they are
    X = as_frame(X)
    if not (is_frame(X) or is_series(X) or hasattr(X, "tocsr")):
        X = as_array(X, "X")
    if getattr(X, "shape", None) == ():
        raise ValueError("X must hold a row for each example; got a single value.")
    return X, X.shape[0]


def _read_groups(groups: Labels, n: int) -> list[Indices]:
    names, codes = encode(groups, "groups")
    if len(codes) != n:
        raise ValueError(f"X has {n} rows, but groups has {len(codes)}: give one for each row.")
    if len(names) < 2:
        raise ValueError("groups has only one value, so no rows are left to fit: give two or more.")
    return class_members(codes, len(names))


def _settled(model: Learner) -> dict[str, Any]:
    """Return the arguments that give a fitted model again, with nothing left to choose."""
    return getattr(model.estimate_, "settled", {})


# Some rows, a model of all the rows that chooses nothing, and the calibration for those rows.
_Fold: TypeAlias = tuple[Indices, Learner, Calibration | None]


class _Table:
    """Labelled rows, and the model that is to be judged on them."""

    def __init__(self, X: Any, examples: Examples, estimator: Model) -> None:
        self.X, self.estimator = X, estimator
        self.codes, self.classes = examples.codes, examples.classes
        self.priors: Floats | None = None  # for a model of this library

    def folds(self) -> list[_Fold]:
        """Tune the model without each fold, and fit all the rows once for each distinct choice."""
        folds, fits = [], {}
        for fold in range(FOLDS):
            rows = np.arange(fold, len(self.codes), FOLDS)
            chosen, calibration = {}, None
            if (part := self.fit_without(self.estimator, rows)) is not None:
                chosen, calibration = _settled(part), part.classifier_.calibration
                if calibration is not None:
                    biases = part.memory_.summary.by_class(calibration.biases, self.classes, 0.0)
                    calibration = calibration._replace(biases=biases)
            if (key := tuple(chosen.items())) not in fits:
                plain = copy.copy(self.estimator).set_params(calibrate=False, **chosen)
                fits[key] = plain.fit(self.X, self.classes[self.codes])
            folds.append((rows, fits[key], calibration))
        return folds

    def posteriors(self, folds: list[_Fold], progress: Progress) -> Floats:
        """Take each row's closed form, or refit it, and then add its calibration and the priors."""
        found = {id(model): model for _, model, _ in folds}
        closed = {
            key: self._closed_form(model, np.concatenate([r for r, m, _ in folds if m is model]))
            for key, model in found.items()
        }
        refits = [(i, m) for rows, m, _ in folds for i in rows[closed[id(m)][1][rows]].tolist()]
        assert self.priors is not None
        for row, model in track(refits, progress):
            # A class whose prior is 0 may hold the best score, from which gaps are measured.
            logs = self.refitted(model, np.array([row]), equal=not self.priors.all())[0]
            closed[id(model)][0][:, row] = logs - (log(self.priors) if self.priors.all() else 0)
        result = np.empty((len(self.codes), len(self.classes)))
        for rows, model, calibration in folds:
            scores = closed[id(model)][0][:, rows]
            if calibration is not None:
                silent = np.ptp(scores, axis=0) < 1e-12  # a row with no evidence keeps the priors
                scores = np.where(silent, 0.0, calibrated_scores(scores, calibration))
            joint = scores + log(self.priors)[:, None]
            joint = np.where(np.isfinite(joint.max(axis=0)), joint, scores)
            result[rows] = softmax(joint - joint.max(axis=0)).T
        return result

    def _closed_form(self, model: Learner, wanted: Indices) -> tuple[Floats, Mask]:
        """Return held-out log likelihoods, of shape (K, n), and the rows that they fail for."""
        n, summary = len(self.codes), model.memory_.summary
        if type(model).held_out_scores is Learner.held_out_scores:
            return np.empty((len(self.classes), n)), np.ones(n, bool)
        X = model.examples(self.X, self.codes, None, summary).X
        rows = HeldOut(X, self.codes, np.ones(n), np.ones(n))
        with np.errstate(all="ignore"):
            blank = copy.copy(model).forget()
            scores, inexact = blank.held_out_scores(summary, model.estimate_, rows)
            inexact = inexact | ~np.isfinite(scores.max(axis=0))
            if isinstance(model, GaussianEstimator) and len(rest := wanted[inexact[wanted]]):
                scores[:, rest] = model.scores_without(X, self.codes, rest)
                inexact[rest] = ~np.isfinite(scores[:, rest]).all(axis=0)
            return scores, inexact

    def fit_without(self, estimator: Model, rows: Indices, *, equal: bool = False) -> Model:
        """Fit a copy to the other rows. Return None if they hold only one class."""
        others = np.delete(np.arange(len(self.codes)), rows)
        left = np.bincount(self.codes[others], minlength=len(self.classes)) > 0
        if left.sum() == 1:
            return None
        if self.priors is None:
            model = getattr(estimator, "__sklearn_clone__", lambda: copy.deepcopy(estimator))()
        else:
            priors = self.priors[left] if self.priors[left].any() and not equal else left[left]
            model = copy.copy(estimator).set_params(priors=priors / priors.sum(), loss=None)
            model.set_params(calibrate=estimator.calibrates(estimator.loss))
            if "n_components" in model.get_params():  # fewer rows may not allow so many
                model.set_params(n_components=None)
        model.fit(take_rows(self.X, others), self.classes[self.codes[others]])
        return model

    def refitted(self, estimator: Model, rows: Indices, *, equal: bool = False) -> Floats:
        """Return the log posteriors of some rows, under a fit to the others."""
        result = np.full((len(rows), len(self.classes)), -np.inf)
        if (model := self.fit_without(estimator, rows, equal=equal)) is None:
            result[:, np.delete(self.codes, rows)[0]] = 0
            return result
        held = take_rows(self.X, rows)
        columns = locate(np.asarray(model.classes_), self.classes, "The estimator's classes_")
        if self.priors is None:
            result[:, columns] = log(np.asarray(model.predict_proba(held), np.float64))
        else:
            result[:, columns] = model.predict_log_proba(held)
        return result
