"""The JSON form of a `Calibrator`: its classes, how it reads a model's outputs, and its map."""

import math
from typing import Any

from bayesdoc._core.errors import not_fitted
from bayesdoc.evaluation.calibration import Calibrator
from bayesdoc.saving.calibration import read_calibration, write_calibration
from bayesdoc.saving.heading import write_file
from bayesdoc.saving.strict_json import Node, write_labels


def calibrator_to_json(calibrator: Calibrator) -> str:
    """Write a calibrator as a file of its own."""
    return write_file("Calibrator", write_calibrator(calibrator))


def write_calibrator(calibrator: Calibrator) -> dict[str, Any]:
    """Write a fitted calibrator."""
    if type(calibrator) is not Calibrator:
        raise ValueError(
            f"A {type(calibrator).__name__} cannot be saved, since a subclass may act otherwise. "
            "Use a bd.Calibrator, or pickle."
        )
    if "classes_" not in vars(calibrator):
        raise not_fitted("This Calibrator is not fitted yet: call fit(probabilities, y).")
    return {
        "classes": write_labels(calibrator.classes_, "class"),
        "log_scores": calibrator.log_scores_,
        "auto": isinstance(calibrator.log_scores, str),
        "widest_gap": None if calibrator.widest_gap_ == math.inf else calibrator.widest_gap_,
        "calibration": write_calibration(calibrator.calibration_),
    }


def read_calibrator(node: Node) -> Calibrator:
    """Read what `write_calibrator` wrote."""
    keys = "classes", "log_scores", "auto", "widest_gap", "calibration"
    classes, in_logs, auto, gap, calibration = node.fields(*keys)
    calibrator = Calibrator("auto" if auto.flag() else in_logs.flag())
    calibrator.classes_, calibrator.log_scores_ = classes.labels(), in_logs.flag()
    if len(calibrator.classes_) < 2:
        raise classes.expected("a list of two or more classes")
    calibrator.widest_gap_ = math.inf if gap.value is None else gap.number()
    if calibrator.widest_gap_ <= 0:
        raise gap.expected("a positive number, or null")
    calibrator.calibration_ = read_calibration(calibration, len(calibrator.classes_))
    return calibrator
