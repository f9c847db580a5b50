"""Check another model's probabilities, and line their columns up with a loss."""

from collections.abc import Iterator

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.labels import (
    distinct_labels,
    in_sorted_order,
    listing,
    positions,
    to_list,
)
from bayesdoc._core.inputs.per_class import mend_bfloat16, read_per_class, sum_tolerance
from bayesdoc._core.types import Array, Floats, Labels, PerClass
from bayesdoc.decision.bayes_rule import softmax
from bayesdoc.decision.loss import Loss, require_loss


class Probabilities:
    """Rows of class probabilities, and the loss with its classes and examples in their order."""

    def __init__(self, probabilities: PerClass, loss: Loss | None, classes: Labels | None) -> None:
        array, labels = read_per_class(probabilities, "probabilities")
        if classes is not None:
            classes = distinct_labels(classes, "classes")
            if labels is not None:
                array = array[..., positions(labels, classes, "probabilities")]
            labels = classes
        if loss is None:
            loss = Loss.zero_one_of(np.arange(array.shape[-1]) if labels is None else labels)
        elif labels is None:
            require_sorted(require_loss(loss).classes, "the loss")
        else:
            loss = require_loss(loss).for_classes(labels)
        require_columns(array, loss.classes)
        self.array, self.single, self.loss = np.atleast_2d(array), array.ndim == 1, loss
        self.n = len(self.array)
        if not self.single:
            self.loss = loss.for_rows(probabilities)

    def blocks(self) -> Iterator[tuple[slice, Floats]]:
        """Yield checked rows, a block at a time, with classes on the first axis."""
        for rows in row_blocks(self.n, len(self.loss.classes) + len(self.loss.actions), least=64):
            yield rows, as_posteriors(self.array[rows], rows.start)


def as_posteriors(rows: Array, first_row: int = 0) -> Floats:
    """Check that each of n rows is a distribution, and return shape (K, n) in float64."""
    tolerance, block = sum_tolerance(rows.dtype), rows.astype(np.float64, copy=False)
    if block.min(initial=0) >= 0 and block.max(initial=0) <= 1 + tolerance:
        sums = block @ np.ones(block.shape[1])
        if 1 - tolerance <= sums.min(initial=1) and sums.max(initial=1) <= 1 + tolerance:
            return block.T
    block = mend_bfloat16(rows).astype(np.float64, copy=False)
    with np.errstate(all="ignore"):
        if block.min() >= 0 and (abs(block.sum(axis=1) - 1) <= tolerance).all():
            return block.T
    raise _not_probabilities(block, first_row, tolerance)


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


def require_columns(probabilities: Array, classes: Array) -> None:
    """Insist on one column for each class."""
    if probabilities.shape[-1] != len(classes):
        raise ValueError(
            f"probabilities has shape {probabilities.shape}, but needs one column for each of the "
            f"{len(classes)} classes {listing(classes)}. For two classes, pass "
            "np.column_stack([1 - p, p])."
        )


def require_sorted(classes: Array, source: str, name: str = "probabilities") -> None:
    """Let unlabelled columns take their names from another argument only if it sorts them."""
    if classes.dtype.kind in "iuU" and (classes[1:] > classes[:-1]).all():
        return  # at 10,000 classes, this halves the time for one row
    names = to_list(classes)
    if names != in_sorted_order(names):
        raise ValueError(
            f"The columns of {name} have no labels, and {source} lists its classes as "
            f"{listing(names)}, which is not sorted order. Pass classes= to say which column is "
            "which, such as classes=model.classes_."
        )
