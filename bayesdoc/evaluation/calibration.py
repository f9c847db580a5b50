"""Calibrate the probabilities of any model, such as a forest, a network or boosted trees."""

import math
from collections.abc import Mapping
from typing import Literal, Self

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.errors import not_fitted
from bayesdoc._core.inputs.arrays import as_flag, as_numbers, is_frame, log, row_weights
from bayesdoc._core.inputs.labels import distinct_labels, encode, listing, locate, positions
from bayesdoc._core.inputs.per_class import (
    labelled_like,
    mend_bfloat16,
    read_per_class,
    sum_tolerance,
)
from bayesdoc._core.inputs.tables import as_frame
from bayesdoc._core.types import Array, Floats, Labelled, Labels, PerClass, Weights
from bayesdoc.decision.bayes_rule import log_softmax, softmax
from bayesdoc.decision.calibration import (
    FEWEST_ROWS,
    Calibration,
    calibrated_scores,
    fit_calibration,
    fit_softmax,
)
from bayesdoc.evaluation._reading import following, labelled_rows, second_is_positive

MOST_CELLS = 1 << 22  # rows times classes, of those that are fitted to
MOST_ROWS = 20_000
ENOUGH = (
    0.01  # of the log loss: whoever asks for a calibration gets a gain this large, even if unsure
)


class Calibrator:
    r"""Correct another model's probabilities or log scores, for any number of classes.

    Fit it on rows that the model did not learn from. It changes nothing if the gain could be
    chance and is under 1% of the log loss. With fewer than 40 rows it fits only a bias for each
    class, which mends a change in how common the classes are.

    A probability of 0 is always raised, if `fit` saw one: a forest in which no tree voted for a
    class has not shown that class to be impossible. The 0 is read as half the least probability
    above 0 that `fit` saw.

    Computed by:
        `calibrated_scores`, fitted with `calibration_slopes` and kept if it beats `gain_by_chance`.

    Args:
        log_scores: Whether the model gives log scores, such as logits or log probabilities.
            "auto" reads rows that sum to 1 as probabilities, and numbers that are not all from
            0 to 1 as log scores. Prefer log scores where probabilities would underflow.

    Attributes:
        classes_: The class of each column.
        calibration_: The fitted `Calibration`, or None if the rows showed no clear gain.

    Examples:
        This model counts each fish's length three times, and so is far too sure.

        >>> import bayesdoc as bd
        >>> fish = bd.BayesClassifier({"salmon": bd.Gaussian(4, 1), "sea bass": bd.Gaussian(6, 1)})
        >>> X, y = fish.sample(5000, rng=0)
        >>> calibrator = bd.Calibrator().fit(3 * fish.predict_log_proba(X), y)
        >>> calibrator.predict_proba(3 * fish.predict_log_proba([4])).round(1)
        array([[0.9, 0.1]])
        >>> fish.predict_proba([4]).round(1)
        array([[0.9, 0.1]])
    """

    classes_: Array
    calibration_: Calibration | None
    log_scores_: bool  # what "auto" found
    widest_gap_: float  # what a probability of 0 is read as, in logarithms below the best

    def __init__(self, log_scores: bool | Literal["auto"] = "auto") -> None:
        self.log_scores = log_scores

    def fit(
        self,
        probabilities: PerClass,
        y: Labels,
        sample_weight: Weights = None,
        *,
        classes: Labels | None = None,
    ) -> Self:
        """Learn the correction. If it fails, the calibrator stays as it was.

        Args:
            probabilities: The model's outputs on held-out rows, of shape (n, K), or labelled by
                class. For two classes, shape (n,) is the second's probability, or its log odds.
                Unless the classes are 0 and 1, `classes` must then say which is second.
            y: The true classes of those rows. Where it and another argument both have a pandas
                index, rows are matched by that.
            sample_weight: How many times each row counts.
            classes: The class of each unlabelled column. None means the classes in `y`, sorted.
        """
        seen, codes = encode(y)
        probabilities = following(y, probabilities, "probabilities")
        sample_weight = following(labelled_rows(y, probabilities), sample_weight, "sample_weight")
        outputs, labels = _read(probabilities, None)
        if len(outputs) != len(codes) or not len(codes):
            raise ValueError(
                f"y has {len(codes)} labels and probabilities has {len(outputs)} rows: give one "
                "of each for every example, and at least one example."
            )
        names = seen if classes is None else distinct_labels(classes, "classes")
        names, K = names if labels is None else labels, max(outputs.shape[1], 2)
        if len(names) != K:
            raise ValueError(
                f"probabilities is for {K} classes, but they are named {listing(names)}. Pass "
                "classes= to list them in order, such as model.classes_."
            )
        if outputs.shape[1] == 1 and classes is None and not second_is_positive(names):
            raise ValueError(
                f"probabilities has one number for each row. Say which of {listing(names)} it is "
                "for, by listing that class second in classes=."
            )
        truth, weights = locate(seen, names, "y")[codes], row_weights(sample_weight, len(codes))
        in_logs = self._reads_logs(outputs)
        # Every m-th row in class order keeps the frequencies, and bounds the work.
        step = math.ceil(len(truth) / min(MOST_ROWS, max(MOST_CELLS // K, 1000)))
        rows = truth.argsort(kind="stable")[::step]
        scores = _as_scores(_checked(outputs, in_logs)[rows], in_logs)
        gaps = scores.max(axis=0) - scores
        widest = gaps[gaps < np.inf].max() + math.log(2) if gaps.max() == np.inf else math.inf
        scores = -np.minimum(gaps, widest)
        if weights[rows].sum() < FEWEST_ROWS:
            fitted = _fit_biases(scores, truth[rows], weights[rows])
        else:
            fitted = fit_calibration(scores, np.zeros(K), truth[rows], weights[rows], ENOUGH)
        self.classes_, self.calibration_ = names, fitted
        self.log_scores_, self.widest_gap_ = in_logs, float(widest)
        return self

    def predict_proba(self, probabilities: PerClass) -> Labelled:
        """Return calibrated probabilities, for outputs of the kind that `fit` was given."""
        if "classes_" not in vars(self):
            raise not_fitted("This Calibrator is not fitted yet: call fit(probabilities, y).")
        K = len(self.classes_)
        outputs, labels = _read(probabilities, K)
        if max(outputs.shape[1], 2) != K:
            raise ValueError(
                f"probabilities has {outputs.shape[1]} columns, but the calibrator was fitted on "
                f"the {K} classes {listing(self.classes_)}."
            )
        order = slice(None) if labels is None else positions(labels, self.classes_, "probabilities")
        checked = _checked(outputs, self.log_scores_)
        result = np.empty(checked.shape)
        for block in row_blocks(len(checked), 4 * K, least=32):
            scores = _as_scores(checked[block][:, order], self.log_scores_)
            if self.widest_gap_ < math.inf:
                scores = np.where(scores > -np.inf, scores, scores.max(axis=0) - self.widest_gap_)
            if self.calibration_ is not None:
                scores = calibrated_scores(scores, self.calibration_)
            result[block][:, order] = softmax(scores).T
        return result if outputs.shape[1] == 1 else labelled_like(probabilities, result)

    def to_json(self) -> str:
        """Write the fitted calibrator as JSON, which `from_json` opens. It holds no rows."""
        from bayesdoc.saving.calibrators import calibrator_to_json

        return calibrator_to_json(self)

    def __repr__(self) -> str:
        return f"Calibrator({'' if self.log_scores == 'auto' else f'log_scores={self.log_scores}'})"

    def _reads_logs(self, outputs: Array) -> bool:
        if isinstance(self.log_scores, str) and self.log_scores == "auto":
            return bool(outputs.min() < 0 or outputs.max() > 1 + sum_tolerance(outputs.dtype))
        return as_flag(self.log_scores, "log_scores, unless it is 'auto',")


def _fit_biases(scores: Floats, truth: Array, weights: Floats) -> Calibration | None:
    """Fit the biases alone. By Akaike's rule, keep them if they gain more than their number."""
    before = log_softmax(scores)[truth, np.arange(len(truth))] @ weights
    fit = fit_softmax(np.zeros((1, *scores.shape)), scores, truth, weights, start=[0.0])
    gains = fit.log_likelihood - before > len(scores) - 1
    return Calibration(1.0, 0.0, fit.biases) if gains else None


def _read(probabilities: PerClass, n_classes: int | None) -> tuple[Array, Array | None]:
    """Return shape (n, K), or (n, 1) for the second of two classes, and any column labels."""
    if not isinstance(probabilities, Mapping):
        probabilities = as_frame(probabilities, "probabilities")
    if n_classes in (None, 2) and not (
        isinstance(probabilities, Mapping) or is_frame(probabilities)
    ):
        probabilities = as_numbers(probabilities, "probabilities")
        if probabilities.ndim == 1:
            return probabilities.reshape(-1, 1), None
    array, labels = read_per_class(probabilities, "probabilities")
    return np.atleast_2d(array), labels if array.shape[-1] > 1 else None


def _checked(outputs: Array, in_logs: bool) -> Array:
    """Give two classes a column each, and refuse a row that is not of the expected kind."""
    if outputs.shape[1] == 1:
        second = outputs[:, 0].astype(np.float64)
        first = -np.maximum(second, 0) if in_logs else 1 - second
        outputs = np.column_stack([first, np.minimum(second, 0) if in_logs else second])
    if in_logs:
        valid, wanted = np.isfinite(outputs.max(axis=1)), "log scores, with no NaN or +inf"
    else:
        tolerance = sum_tolerance(outputs.dtype)
        totals = np.einsum("nk->n", outputs, dtype=np.float64)
        if not (valid := abs(totals - 1) <= tolerance).all():
            valid = abs(mend_bfloat16(outputs).sum(axis=1, dtype=np.float64) - 1) <= tolerance
        if not outputs.min(initial=0) >= 0:
            valid &= (outputs >= 0).all(axis=1)
        wanted = "probabilities that sum to 1"
    if not valid.all():
        raise ValueError(
            f"Row {valid.argmin()} of probabilities must hold {wanted}. Mend that row, or fit "
            f"with log_scores={not in_logs} if the model's outputs are of the other kind."
        )
    return outputs


def _as_scores(outputs: Array, in_logs: bool) -> Floats:
    """Return log scores of shape (K, n)."""
    columns = np.ascontiguousarray(outputs.T, dtype=np.float64)
    return columns if in_logs else log(columns)
