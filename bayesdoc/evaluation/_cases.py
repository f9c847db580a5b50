"""Read what `evaluate` is given into rows that each have a class, an action and a weight."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bayesdoc._core.inputs.arrays import as_array, row_weights
from bayesdoc._core.inputs.frames import index_names
from bayesdoc._core.inputs.labels import (
    distinct_labels,
    encode,
    in_sorted_order,
    listing,
    locate,
    places,
    position,
    positions,
    to_list,
)
from bayesdoc._core.inputs.per_class import read_per_class
from bayesdoc._core.types import Array, Floats, Indices, Label, Labels, PerClass, Weights
from bayesdoc.decision._probabilities import (
    as_posteriors,
    require_columns,
    require_sorted,
)
from bayesdoc.decision.loss import REJECT, Loss, require_loss
from bayesdoc.decision.risk import Decision, decide
from bayesdoc.evaluation._reading import read_classes, require_one_each
from bayesdoc.evaluation.criteria import losses_paid


class Cases(NamedTuple):
    """The rows that have some weight. No loss means the 0-1 loss, whose table is never formed."""

    classes: Array
    loss: Loss | None  # with its columns in the order of `classes`
    truth: Array
    chosen: Array
    weights: Floats
    risk: Floats | None  # of each chosen action, by the model's own account
    probabilities: Floats | None  # (n, K), the report's own copy

    @property
    def actions(self) -> Array:
        """The labels of the actions."""
        return self.classes if self.loss is None else self.loss.actions

    def take(self, rows: Indices) -> "Cases":
        """Keep some of the rows."""
        classes, loss, *columns = self
        if loss is not None and loss.examples is not None:
            loss = loss.with_costs(loss.costs[rows], loss.actions)
        kept: list[Any] = [None if each is None else np.asarray(each)[rows] for each in columns]
        return Cases(classes, loss, *kept)

    def paid(self, chosen: Array) -> Floats:
        """Return what these actions cost on each row."""
        return losses_paid((self.classes, self.truth), (self.actions, chosen), self.loss)

    def bounds(self) -> tuple[float, float]:
        """Return the least and the most that the rule could pay on a new row."""
        if self.loss is None:
            return 0.0, 1.0
        costs = self.loss.costs
        most = costs.max()
        # An infinite loss counts only if the rule ever takes its action.
        if most == np.inf and costs[..., np.flatnonzero(np.bincount(self.chosen)), :].max() < most:
            most = costs.max(where=costs < np.inf, initial=-np.inf)
        return float(costs.min()), float(most)

    def bounds_of(self, action: int) -> tuple[float, float]:
        """Return the same for one constant action."""
        costs = np.arange(2.0) if self.loss is None else self.loss.costs[..., action, :]
        return float(costs.min()), float(costs.max())


def best_actions(probabilities: Floats, loss: Loss | None) -> tuple[Array, Floats]:
    """Return the position and the risk of each row's best action."""
    if loss is None:
        index = probabilities.argmax(axis=1)
        return index, np.maximum(1 - probabilities[np.arange(len(index)), index], 0)
    decision = decide(probabilities, loss, loss.classes)
    return decision.index, decision.risk


def read_cases(
    y: Labels,
    outputs: PerClass | Labels | Decision,
    loss: Loss | None,
    classes: Labels | None,
    positive: Label,
    sample_weight: Weights,
) -> Cases:
    """Check everything, and take the best actions if `outputs` are probabilities."""
    seen, codes = encode(y)
    loss = None if loss is None else require_loss(loss)
    names = None if classes is None else distinct_labels(classes, "classes")
    weights = row_weights(_in_order(sample_weight, y, "sample_weight"), len(codes))
    outputs, risk, table = _in_order(outputs, y, "probabilities"), None, None
    if loss is not None:
        by_y = row_labels(outputs) is None or (
            hasattr(y, "iloc") and not is_numbered(row_labels(y))
        )
        loss = loss.for_rows(y if by_y else outputs)
    outputs = as_frame(outputs, "probabilities")
    if isinstance(outputs, Decision):
        outputs, risk = _from_decision(outputs, loss)
    if risk is None and _is_table(outputs):
        table, names = _read_table(outputs, loss, names, seen)
    elif risk is None and _are_chances(outputs, loss, seen if names is None else names):
        names = _known_classes(loss, names, seen)
        table = _two_columns(outputs, names, positive, classes is not None)
    else:
        taken, chosen = encode(outputs, "probabilities")
        if names is None and loss is None:
            _require_classes(taken, seen)
            names = distinct_labels(in_sorted_order({*to_list(seen), *to_list(taken)}), "y")
        names = _known_classes(loss, names, seen)
    require_one_each(len(codes), len(chosen if table is None else table), "probabilities")
    if loss is not None:
        loss = loss.for_classes(names)
        loss.require_examples(len(codes))
    if table is not None:
        chosen, risk = best_actions(table, loss)
    else:
        actions = names if loss is None else loss.actions
        chosen = locate(taken, actions, "probabilities", ", or pass a loss with these actions")[
            chosen
        ]
    truth = locate(seen, names, "y", ", or pass classes= to name the columns")[codes]
    return _weighty(Cases(names, loss, truth, chosen, weights, risk, table))


def _in_order(values: Any, y: Any, name: str) -> Any:
    """Put pandas rows in the order of y's index, where both have one."""
    if not (hasattr(values, "iloc") and hasattr(y, "iloc")) or values.index.equals(y.index):
        return values
    if index_names(values.index) is None or index_names(y.index) is None:
        return values  # rows that pandas merely numbered
    if values.index.is_unique and y.index.is_unique and len(values) == len(y):
        order = values.index.get_indexer(y.index)
        if order.min() >= 0:
            return values.iloc[order]
    raise ValueError(
        f"The rows of {name} and of y have different labels in their indexes. Give both the same "
        "labels, or pass .to_numpy() to match the rows by position."
    )


def _from_decision(decision: Decision, loss: Loss | None) -> tuple[Array, Floats]:
    """Return the actions and their risks. The 0-1 risks of K actions always add up to K - 1."""
    totals, count = decision.risks.sum(axis=-1), len(decision.actions)
    if loss is None and not np.allclose(totals, count - 1, rtol=1e-2):
        raise ValueError(
            "This Decision was made under a loss: pass that loss too. For its plain error rate, "
            "pass decision.action."
        )
    return decision.actions[np.atleast_1d(decision.index)], np.array(decision.risk, ndmin=1)


def _is_table(outputs: Any) -> bool:
    """Tell probabilities for each class from one value for each row."""
    if isinstance(outputs, Mapping):
        return True
    if isinstance(outputs, list | tuple) and outputs and np.isscalar(outputs[0]):
        return False
    shape = outputs.shape if hasattr(outputs, "shape") else as_array(outputs, "probabilities").shape
    if not shape:
        raise ValueError(
            "probabilities must hold a row of probabilities, or an action, for each example; got "
            f"a {type(outputs).__name__}. For a model, pass model.predict_proba(X)."
        )
    return len(shape) > 1 and tuple(shape[1:]) != (1,)


def _are_chances(outputs: Any, loss: Loss | None, classes: Array) -> bool:
    """Tell one probability for each row from one action, which may be a float as well."""
    values = as_array(outputs, "probabilities")
    if values.dtype.kind != "f" or not values.size:
        return False
    known = to_list(classes) + ([] if loss is None else to_list(loss.actions))
    numbers = [a for a in known if isinstance(a, int | float)]
    return not np.isin(values, numbers).all()


def _known_classes(loss: Loss | None, names: Array | None, seen: Array) -> Array:
    """Name the classes when the outputs do not: as given, or else in sorted order."""
    if names is not None or loss is None:
        return seen if names is None else names
    if loss.named:
        return distinct_labels(in_sorted_order(to_list(loss.classes)), "classes")
    return read_classes(None, seen, len(loss.classes))


def _read_table(
    outputs: PerClass, loss: Loss | None, names: Array | None, seen: Array
) -> tuple[Floats, Array]:
    """Return a checked copy of the probabilities, and the class of each column."""
    array, labels = read_per_class(outputs, "probabilities")
    if names is None and labels is None and loss is not None and loss.named:
        require_sorted(names := loss.classes, "the loss")
    elif names is None:
        names = read_classes(None, seen, array.shape[-1]) if labels is None else labels
    if labels is not None:
        array = array[..., positions(labels, names, "probabilities")]
    require_columns(array, names)
    return as_posteriors(np.atleast_2d(array)).T.copy(), names


def _two_columns(outputs: Any, names: Array, positive: Label, ordered: bool) -> Floats:
    """Give both classes a column, from the probability of the positive one."""
    if len(names) != 2:
        raise ValueError(
            "probabilities has one number for each row, which suits two classes, but the classes "
            f"are {listing(names)}. Give a column for each class, or list the two in classes=."
        )
    if positive is None and not ordered and to_list(names) not in ([0, 1], [-1, 1]):
        raise ValueError(
            f"probabilities has one number for each row. Say which of {listing(names)} it is the "
            "probability of, with positive=."
        )
    p = as_array(outputs, "probabilities").ravel().astype(np.float64)
    if not (valid := (p >= 0) & (p <= 1)).all():
        raise ValueError(
            f"Row {valid.argmin()} of probabilities is {p[valid.argmin()]:g}. Give a probability "
            "from 0 to 1 for each row, not a score."
        )
    first = positive is not None and position(names, positive, "class") == 0
    return np.column_stack([p, 1 - p] if first else [1 - p, p])


def _require_classes(taken: Array, seen: Array) -> None:
    """With no loss, refuse actions that cannot be guesses at the class."""
    if REJECT in to_list(taken) and REJECT not in to_list(seen):
        raise ValueError(f"The actions hold {REJECT!r}: pass the loss that says what that costs.")
    if len(taken) and len(seen) > 1 and places(taken, seen).max() < 0:
        raise ValueError(
            f"The actions {listing(taken)} are not among y's classes {listing(seen)}. Pass a loss "
            "that has these actions, or the predicted labels in place of their positions."
        )


def _weighty(cases: Cases) -> Cases:
    """Leave out the rows of weight 0."""
    if (kept := cases.weights > 0).all():
        return cases
    if not kept.any():
        raise ValueError(
            "There is nothing to evaluate: give a row whose sample_weight is not zero."
        )
    return cases.take(np.flatnonzero(kept))
