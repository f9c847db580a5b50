"""Check another model's probabilities, and line their columns up with a loss."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.labels import (
    distinct_labels,
    in_sorted_order,
    listing,
    positions,
    to_list,
)
from bayesdoc._core.inputs.per_class import read_per_class, sum_tolerance
from bayesdoc._core.types import Array, Floats
from bayesdoc.decision.bayes_rule import softmax
from bayesdoc.decision.loss import Loss, require_loss


class Probabilities:
    """Rows of class probabilities, and the loss with its columns in their order."""

    def __init__(self, probabilities: Any, loss: Loss | None, classes: Any) -> None:
        array, labels = read_per_class(probabilities, "probabilities")
        if classes is not None:
            classes = distinct_labels(classes, "classes")
            if labels is not None:
                array = array[..., positions(labels, classes, "probabilities")]
            labels = classes
        if loss is None:
            loss = Loss.zero_one(range(array.shape[-1]) if labels is None else labels)
        elif labels is None:
            require_sorted(require_loss(loss).classes, "the loss")
        else:
            loss = require_loss(loss).for_classes(labels)
        if array.shape[-1] != len(loss.classes):
            raise ValueError(
                f"probabilities has shape {array.shape}, but needs one column for each of the "
                f"{len(loss.classes)} classes {listing(loss.classes)}. For two classes, pass "
                "np.column_stack([1 - p, p])."
            )
        self.single = array.ndim == 1
        self.array = np.atleast_2d(array)
        self.n = len(self.array)
        self.loss = loss

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Yield checked rows, a block at a time, with classes on the first axis."""
        width = len(self.loss.classes) + len(self.loss.actions)
        return checked_blocks(self.array, width)


def checked_blocks(array: Array, width: int) -> Iterator[tuple[slice, Floats]]:
    """Yield blocks of shape (K, rows), having checked that each row is a distribution."""
    ones, tolerance = np.ones(array.shape[1]), sum_tolerance(array.dtype)
    for rows in row_blocks(len(array), width, least=64):
        block = array[rows].astype(np.float64, copy=False)
        if not (block.min() >= 0 and block.max() <= 1 + tolerance):
            raise _not_probabilities(block, rows.start, tolerance)
        sums = block @ ones
        if sums.min() < 1 - tolerance or sums.max() > 1 + tolerance:
            raise _not_probabilities(block, rows.start, tolerance)
        yield rows, block.T


def _not_probabilities(block: Floats, first_row: int, tolerance: float) -> ValueError:
    with np.errstate(all="ignore"):
        sums = block.sum(axis=1)
    row = int(((block >= 0).all(axis=1) & (abs(sums - 1) <= tolerance)).argmin())
    where = f"Row {first_row + row} of probabilities"
    if not np.isfinite(block[row].max()):
        return ValueError(f"{where} holds NaN or infinity: drop the row, or mend the model.")
    if block[row].min() < 0:
        return ValueError(
            f"{where} has a negative entry. If these are log probabilities, pass np.exp of "
            "them; if they are scores or logits, apply a softmax."
        )
    return ValueError(
        f"{where} sums to {sums[row]:.6g}, not 1: give every class a column, and divide each "
        "row by its sum."
    )


def from_scores(scores: Floats) -> Floats:
    """Turn log scores whose largest is 0 into probabilities, of which only the impossible are 0.

    One that merely underflows must still count against an infinite loss.
    """
    probabilities = softmax(np.maximum(scores, -700.0))
    probabilities[scores == -np.inf] = 0
    return probabilities


def require_sorted(classes: Array, source: str) -> None:
    """Let unlabelled columns take their names from another argument only if it sorts them."""
    names = to_list(classes)
    if names != in_sorted_order(names):
        raise ValueError(
            f"The columns of probabilities have no labels, and {source} lists its classes as "
            f"{listing(names)}, which is not sorted order. Pass classes= to say which column is "
            "which, such as classes=model.classes_."
        )
