"""Check true classes and a rule's outputs, and line them up for the loss functions."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from bayesdoc._core.inputs.arrays import as_array, as_finite, is_frame, is_series
from bayesdoc._core.inputs.labels import distinct_labels, encode, listing, locate, places, to_list
from bayesdoc._core.inputs.per_class import read_per_class
from bayesdoc._core.inputs.row_labels import in_one_order, is_numbered, row_labels, row_order
from bayesdoc._core.types import Array, Floats, Indices, Labels, Numbers, PerClass
from bayesdoc.decision._probabilities import Probabilities, as_posteriors
from bayesdoc.decision.loss import REJECT

Coded: TypeAlias = tuple[Array, Array]  # the distinct labels, and each row's position among them


def following(rows: object, values: Any, name: str) -> Any:
    """Put the rows of `values` in the order of `rows`, if both have a pandas index."""
    if (order := row_order(row_labels(values), row_labels(rows), name)) is None:
        return values
    if not isinstance(values, Mapping):
        return values.iloc[order]
    columns = in_one_order(values.values(), name)[0]
    taken = [c.iloc[order] if is_series(c) else as_array(c, name)[order] for c in columns]
    return dict(zip(values, taken, strict=True))


def labelled_rows(y: object, outputs: object) -> object:
    """Pick the one whose index names the rows, once the outputs are in the order of y."""
    index = row_labels(outputs)
    return y if index is None or (is_numbered(index) and row_labels(y) is not None) else outputs


def read_labels(y: Labels, predicted: Labels | PerClass) -> tuple[Coded, Coded]:
    """Encode the true classes and the actions, which must be equally many."""
    truth, chosen = encode(y), encode(following(y, predicted, "predicted"), "predicted")
    require_one_each(len(truth[1]), len(chosen[1]), "predicted")
    return truth, chosen


def read_choices(y: Labels, predicted: Labels) -> tuple[Array, Indices]:
    """Return the positions of the true and the predicted classes. Any other action is -1."""
    (classes, truth), (taken, chosen) = read_labels(y, predicted)
    for name, labels in ("y", classes), ("predicted", taken):
        if labels.dtype.kind == "f" and np.isinf(labels).any():
            raise ValueError(f"{name} holds infinity, which is not a class: drop those rows.")
    as_classes = places(taken, classes)
    if any(isinstance(a, float) and a % 1 for a in to_list(taken[as_classes < 0])):
        raise ValueError(
            "predicted holds fractions that are not classes of y. Pass the predicted classes, "
            "or score probabilities with cross_entropy_loss."
        )
    text = [all(isinstance(a, str) for a in to_list(labels)) for labels in (classes, taken)]
    if text[0] != text[1] and to_list(taken) != [REJECT] and as_classes.max() < 0:
        raise ValueError(
            f"y holds {listing(classes)} and predicted holds {listing(taken)}: one is text and the "
            "other is not, so none can match. Pass the predicted labels, not their positions."
        )
    return truth, as_classes[chosen]


def read_targets(y: Labels, predicted: PerClass, classes: Labels | None) -> tuple[Array, Floats]:
    """Return the truth and the predictions, both of shape (n, 1) or both of shape (n, K)."""
    labelled = classes is not None or isinstance(predicted, Mapping)
    cells: Any = predicted if is_frame(predicted) else as_array(predicted, "predicted")
    if labelled or (len(cells.shape) == 2 and cells.shape[1] > 1):
        truth, table = read_probabilities(y, predicted, classes)
        return truth[:, None] == np.arange(table.shape[1]), table
    values, guesses = (
        _read_column(y, "y"),
        _read_column(following(y, predicted, "predicted"), "predicted"),
    )
    require_one_each(len(values), len(guesses), "predicted")
    return values[:, None], guesses[:, None]


def read_probabilities(
    y: Labels, probabilities: PerClass, classes: Labels | None
) -> tuple[Indices, Floats]:
    """Return the column of each true class, and the checked probabilities, of shape (n, K)."""
    (seen, codes), probabilities = encode(y), following(y, probabilities, "probabilities")
    array, labels = read_per_class(probabilities, "probabilities")
    if array.ndim == 1 and len(codes) > 1:
        raise ValueError(
            "probabilities needs a row for each example and a column for each class. "
            "For two classes, pass np.column_stack([1 - p, p])."
        )
    if labels is None:
        probabilities, classes = array, read_classes(classes, seen, array.shape[-1])
    given = Probabilities(probabilities, None, classes)
    require_one_each(len(codes), given.n, "probabilities")
    return locate(seen, given.loss.classes, "y")[codes], as_posteriors(given.array).T


def read_signs(y: Labels, scores: Numbers, classes: Labels | None) -> tuple[Floats, Floats]:
    """Return the classes as -1 and +1, and the scores."""
    (seen, codes), values = encode(y), _read_column(following(y, scores, "scores"), "scores")
    require_one_each(len(codes), len(values), "scores")
    if classes is None and set(to_list(seen)) <= {-1, 1}:
        classes = [-1, 1]
    return 2.0 * locate(seen, read_classes(classes, seen, 2), "y")[codes] - 1, values


def _read_column(values: object, name: str) -> Floats:
    """Read one finite number for each example."""
    array = as_finite(values, name)
    if array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must hold one number for each example; got shape {array.shape}.")
    return array.ravel()


def read_classes(classes: Labels | None, seen: Array, count: int) -> Array:
    """Name `count` unlabelled classes: as given, or else as those seen in y."""
    names = seen if classes is None else distinct_labels(classes, "classes")
    if len(names) != count:
        raise ValueError(
            f"{'y' if classes is None else 'classes'} holds {listing(names)}, where {count} "
            "classes are needed. Pass classes= to list them in order, such as model.classes_."
        )
    return names


def second_is_positive(classes: Array) -> bool:
    """Tell whether the labels of two classes say by themselves which one is positive."""
    return to_list(classes) in ([0, 1], [-1, 1])


def require_one_each(labels: int, outputs: int, name: str) -> None:
    """Insist on one output for each label, and on at least one."""
    if labels != outputs or not labels:
        raise ValueError(
            f"y has {labels} labels and {name} has {outputs} rows: give one of each for every "
            "example, and at least one example."
        )
