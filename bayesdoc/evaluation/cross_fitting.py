"""Calibrate labelled rows so that no row is corrected by what learned from it."""

import math

import numpy as np

from bayesdoc._core.progress import track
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
        1. A calibration that is scored on its own rows has fitted their noise, so it seems to gain
           even where the model was right. Divide the rows of each class into five **folds**.
        2. Fit to four folds, and correct the fifth. The labels of the corrected rows played no part
           in that fit, so their mean loss is a fair estimate of its expected loss.
        3. Do so for each fold in turn, so that every row is scored once.

    Args:
        probabilities: The model's probabilities, of shape (n, K).
        truth: The column of each row's class, of shape (n,).
        weights: How many times each row counts, of shape (n,).
    """
    mended, by_class = probabilities.copy(), truth.argsort(kind="stable")
    # Step 1: deal the rows out, class by class.
    folds = np.arange(len(truth)) % FOLDS
    # Step 3: each fold in turn, unless the rows are too few.
    for fold in track(range(FOLDS if len(truth) >= FOLDS else 0)):
        held = by_class[folds == fold]
        rest = by_class[folds != fold]
        # Step 2.
        calibrator = _fitted(probabilities, truth, weights, rest)
        if calibrator is not None:
            mended[held] = calibrator.predict_proba(mended[held])
    return mended


def _fitted(
    probabilities: Floats, truth: Array, weights: Floats, rows: Indices
) -> Calibrator | None:
    """Fit to a bounded number of these rows. Give None if that would change no probability."""
    if (K := probabilities.shape[1]) < 2:
        return None
    some, counts = thinned(truth[rows], weights[rows], K, MOST_FITTED)
    fitted = Calibrator(log_scores=False)
    fitted.fit(probabilities[rows[some]], truth[rows[some]], counts, classes=range(K))
    return None if fitted.calibration_ is None and fitted.widest_gap_ == math.inf else fitted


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
