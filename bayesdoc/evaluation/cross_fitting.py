"""Calibrate labelled rows so that no row is corrected by what learned from it."""

import math

import numpy as np

from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.evaluation.calibration import Calibrator

FOLDS = 5
MOST_SCORED = 50_000  # rows, of all the classes together
MOST_FITTED = 5000  # rows, which is plenty for two slopes and the biases


def cross_calibrated(probabilities: Floats, truth: Array, weights: Floats) -> Floats:
    r"""Calibrate each fifth of the rows by a `Calibrator` that was fitted to the other rows.

    Deciding again on the result, and charging for those decisions, shows what calibration would
    remove from the cost. The rest of the cost needs a better model, or better features.

    Derivation:
        1. A calibration that is scored on its own rows has fitted their accidents, so it seems to
           gain even where the model was right. Deal the rows of each class into five **folds**.
        2. Fit to four folds, and correct the fifth. The labels of the corrected rows played no part
           in that fit, so their mean loss is a fair estimate of its expected loss.
        3. Do so for each fold in turn, so that every row is scored once.

    Args:
        probabilities: The model's probabilities, of shape (n, K).
        truth: The column of each row's class, of shape (n,).
        weights: How many times each row counts, of shape (n,).
    """
    (n, K), mended = probabilities.shape, probabilities.copy()
    if n < FOLDS or K < 2:
        return mended
    by_class = truth.argsort(kind="stable")
    for fold in range(FOLDS):  # step 3
        held, rest = by_class[fold::FOLDS], np.delete(by_class, slice(fold, None, FOLDS))  # step 1
        some, counts = thinned(truth[rest], weights[rest], K, MOST_FITTED)
        fitted = Calibrator(log_scores=False).fit(  # step 2
            probabilities[rest[some]], truth[rest[some]], counts, classes=range(K)
        )
        if fitted.calibration_ is not None or fitted.widest_gap_ < math.inf:
            mended[held] = fitted.predict_proba(probabilities[held])
    return mended


def thinned(
    truth: Array, weights: Floats, n_classes: int, most: int = MOST_SCORED
) -> tuple[Indices, Floats]:
    """Pick evenly spaced rows from the large classes, weighted to keep each class's total.

    A rare class keeps every row, since it may bear most of the cost.
    """
    if len(truth) <= most:
        return np.arange(len(truth)), weights
    by_class = truth.astype(np.min_scalar_type(n_classes)).argsort(kind="stable")
    members = np.split(by_class, np.bincount(truth).cumsum()[:-1])
    share = max(most // n_classes, 50)
    rows = np.concatenate([each[:: math.ceil(len(each) / share) or 1] for each in members])
    whole, kept = np.bincount(truth, weights), np.bincount(truth[rows], weights[rows])
    return rows, weights[rows] * (whole[truth[rows]] / kept[truth[rows]])
