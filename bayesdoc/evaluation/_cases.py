"""Read what `evaluate` is given into rows that each have a class, an action and a weight."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_array, row_weights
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
from bayesdoc._core.inputs.tables import as_frame
from bayesdoc._core.types import Array, Floats, Indices, Label, Labels, PerClass, Weights
from bayesdoc.decision._probabilities import (
    as_posteriors,
    require_columns,
    require_sorted,
)
from bayesdoc.decision.loss import REJECT, Loss, require_loss
from bayesdoc.decision.risk import Decision, choose
from bayesdoc.decision.zero_one import ZeroOne
from bayesdoc.evaluation._reading import (
    following,
    labelled_rows,
    read_classes,
    require_one_each,
    second_is_positive,
)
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
    rationed: tuple[Label, ...] = ()  # the actions that had a capacity

    @property
    def actions(self) -> Array:
        """The labels of the actions."""
        return self.classes if self.loss is None else self.loss.actions

    def take(self, rows: Indices) -> "Cases":
        """Keep some of the rows."""
        classes, loss, *columns, rationed = self
        if loss is not None and loss.examples is not None:
            loss = loss.with_costs(loss.form_for(rows), loss.actions)
        kept: list[Any] = [None if each is None else np.asarray(each)[rows] for each in columns]
        return Cases(classes, loss, *kept)._replace(rationed=rationed)

    def paid(self, chosen: Array) -> Floats:
        """Return what these actions cost on each row."""
        return losses_paid((self.classes, self.truth), (self.actions, chosen), self.loss)

    def bounds(self) -> tuple[float, float]:
        """Return the least and the most that the rule could pay on a new row."""
        if self.loss is None:
            return 0.0, 1.0
        costs = self.loss.form
        if isinstance(costs, ZeroOne):  # a right guess, any wrong one, and the fees
            costs = np.append([0.0, 1.0][: len(self.classes)], costs.fees)
        most = costs.max()
        # An infinite loss counts only if the rule ever takes its action.
        if most == np.inf and self._worst_taken(self.loss) < most:
            most = costs.max(where=costs < np.inf, initial=-np.inf)
        return float(costs.min()), float(most)

    def _worst_taken(self, loss: Loss) -> float:
        taken = np.flatnonzero(np.bincount(self.chosen))
        return max(float(loss.costs_of(action).max()) for action in taken[:, None])

    def bounds_of(self, action: int) -> tuple[float, float]:
        """Return the same for one constant action."""
        costs = np.arange(2.0) if self.loss is None else self.loss.costs_of(np.array([action]))
        return float(costs.min()), float(costs.max())


def best_actions(probabilities: Floats, loss: Loss | None) -> tuple[Array, Floats]:
    """Return the position and the risk of each row's best action."""
    if loss is None:
        index = probabilities.argmax(axis=1)
        return index, np.maximum(1 - probabilities[np.arange(len(index)), index], 0)
    n, width = len(probabilities), len(loss.classes) + len(loss.actions)
    blocks = ((rows, probabilities[rows].T) for rows in row_blocks(n, width, least=64))
    decision = Decision(*choose(blocks, n, loss, single=False))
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
    names = None if classes is None else distinct_labels(classes, "classes")
    outputs, risk, table = following(y, outputs, "probabilities"), None, None
    rows = labelled_rows(y, outputs)
    loss = None if loss is None else require_loss(loss).for_rows(rows)
    weights = row_weights(following(rows, sample_weight, "sample_weight"), len(codes))
    if not isinstance(outputs, Mapping):
        outputs = as_frame(outputs, "probabilities")
    rationed = tuple(outputs.prices) if isinstance(outputs, Decision) else ()
    if isinstance(outputs, Decision):
        outputs, risk = _from_decision(outputs, loss)
    if risk is None and _is_table(outputs):
        table, names = _read_table(outputs, loss, names, seen)
    elif risk is None and _are_chances(outputs, loss, seen if names is None else names, positive):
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
    return _weighty(Cases(names, loss, truth, chosen, weights, risk, table, rationed))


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


def _are_chances(outputs: Any, loss: Loss | None, classes: Array, positive: Label) -> bool:
    """Tell one probability for each row from one action, which may be a float as well."""
    values = as_array(outputs, "probabilities")
    if values.dtype.kind != "f" or not values.size:
        return False
    known = [] if loss is None else to_list(loss.actions)
    if loss is None or not loss.named:
        known += to_list(classes)
    if positive is not None and values.min() >= 0 and values.max() <= 1:
        return True
    return not np.isin(values, [a for a in known if isinstance(a, int | float)]).all()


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
    table = np.empty((array := np.atleast_2d(array)).shape)
    for rows in row_blocks(*array.shape):
        table[rows] = as_posteriors(array[rows], rows.start).T
    return table, names


def _two_columns(outputs: Any, names: Array, positive: Label, ordered: bool) -> Floats:
    """Give both classes a column, from the probability of the positive one."""
    if len(names) != 2:
        raise ValueError(
            "probabilities has one number for each row, which suits two classes, but the classes "
            f"are {listing(names)}. Give a column for each class, or list the two in classes=."
        )
    if positive is None and not ordered and not second_is_positive(names):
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
