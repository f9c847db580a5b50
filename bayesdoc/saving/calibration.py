"""The JSON form of a calibration: two slopes and a bias for each class, and never any rows."""

from typing import Any

from bayesdoc._core.limits import WIDEST_RANGE
from bayesdoc.decision.calibration import Calibration
from bayesdoc.saving.strict_json import Node


def write_calibration(calibration: Calibration | None) -> dict[str, Any] | None:
    """Write a calibration, if there is one."""
    if calibration is None:
        return None
    slope, log_slope, biases = calibration
    return {"slope": float(slope), "log_slope": float(log_slope), "biases": biases.tolist()}


def read_calibration(node: Node, count: int) -> Calibration | None:
    """Read the calibration of so many classes, if there is one."""
    if node.value is None:
        return None
    slope, log_slope, biases = node.fields("slope", "log_slope", "biases")
    for each in (slope, log_slope):  # a negative one would put the classes in another order
        if not 0 <= each.number() <= WIDEST_RANGE:
            raise each.expected(f"from 0 to {WIDEST_RANGE:g}")
    values = biases.numbers(1)
    if len(values) != count or abs(values).max() > WIDEST_RANGE:
        raise biases.expected(f"{count} numbers within ±{WIDEST_RANGE:g}, one for each class")
    return Calibration(slope.number(), log_slope.number(), values)
