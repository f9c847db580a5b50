r"""A loss table gives the cost of every action under every class.

The things that we can do are the **actions** $\alpha_1, \dots, \alpha_A$. Often there is one action
for each class: "choose $\omega_i$". There can be others, such as "ask an inspector".

The **loss**, or **cost** (<span lang="zh">损失函数，代价</span>), depends on both the action and
the true class:

$$
% definition: Loss table
\lambda_{ij} = \text{cost of } \alpha_i \text{ in class } \omega_j
$$

The simplest table is the **0-1 loss** (<span lang="zh">0-1 损失</span>). It charges 1 for every
mistake, and nothing for a right answer:

$$
% definition: 0-1 loss table
\lambda_{ij} = \begin{cases} 0 & i = j \\ 1 & i \ne j \end{cases}
$$

This book puts the actions in the rows. Some books and programs put the true classes there. A square
table has the same shape either way, so a `Loss` must always be told what its rows are.
"""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from bayesdoc._core.immutable import Immutable
from bayesdoc._core.inputs.arrays import as_floats, read_only
from bayesdoc._core.inputs.labels import distinct_labels, listing, positions, to_list
from bayesdoc._core.inputs.row_labels import is_numbered, row_labels, row_order
from bayesdoc._core.limits import MOST_ZERO_ONE_CLASSES
from bayesdoc._core.types import Array, Floats, Indices, Label, Labels, Numbers, RowLabels
from bayesdoc.decision._tables import name_axis, read_table, require_in_range
from bayesdoc.decision.zero_one import ZeroOne, as_zero_one

Rows: TypeAlias = Literal["action", "truth"]
Table: TypeAlias = Numbers | Mapping[Any, Mapping[Any, Numbers]]
"""Costs, as a dict of dicts, a frame or an array."""

REJECT = "reject"


class Loss(Immutable):
    r"""The cost of each action under each true class.

    It holds the [loss table][eq-loss-table] $\lambda_{ij}$.
    Two losses are equal if they have the same classes, actions and costs, in the same order.

    Args:
        table: $\lambda$, as a dict of dicts, a frame or a 2-D array. A 3-D array, or a dict of
            dicts with arrays in its cells, holds one table per example. Cells that are pandas
            Series are matched by index, to each other and to labelled rows. A negative entry is a
            gain, and `inf` forbids an action wherever that class is possible.
        rows: What the rows, or the outer keys, stand for: "action" or "truth".
        classes: The names of the classes, where the table has none. Left out, they follow the
            class order of whatever the loss is used with.
        actions: The names of the actions, where the table has none. Left out, they are the
            classes if the table is square, and 0, 1, 2, ... if it is not.

    Attributes:
        classes: The classes, in the order of the table.
        actions: The actions, in the order of the table. A tie goes to the first.

    Examples:
        >>> import bayesdoc as bd
        >>> loss = bd.Loss(
        ...     {"salmon": {"salmon": 0, "sea bass": 5}, "sea bass": {"salmon": 1, "sea bass": 0}},
        ...     rows="action",
        ... )
        >>> loss.table(rows="truth")
        array([[0., 1.],
               [5., 0.]])
    """

    classes: Array
    actions: Array
    form: Floats | ZeroOne  # the `costs`, or all that it takes to write them out
    index: RowLabels = None  # of the examples, if their costs came as Series
    named: bool  # False while the classes are mere positions
    _guesses: bool  # True if the first K actions took their names from the classes

    def __init__(
        self,
        table: Table,
        *,
        rows: Rows | None = None,
        classes: Labels | None = None,
        actions: Labels | None = None,
    ) -> None:
        by_truth = rows_are_truth(rows)
        values, down, across, index = read_table(table)
        if by_truth:
            values, down, across = values.mT, across, down
        values, class_names = name_axis(values, -1, across, classes, "classes")
        values, action_names = name_axis(values, -2, down, actions, "actions")
        n_actions, n_classes = values.shape[-2:]
        named, guesses = class_names is not None, action_names is None and n_actions == n_classes
        if class_names is None:
            class_names = np.arange(n_classes)
        if action_names is None:
            action_names = class_names if guesses else np.arange(n_actions)
        self._set(classes=class_names, actions=action_names, named=named, _guesses=guesses)
        self._set(form=as_zero_one(values) or np.ascontiguousarray(values), index=index)

    @classmethod
    def zero_one(cls, classes: Labels) -> Self:
        """Charge 1 for every mistake and nothing for a right answer.

        Deciding with this loss builds no table, even after `with_reject`. So its time and memory
        grow only in proportion to the number of classes.

        Args:
            classes: The names of the classes, which are also the actions.

        Examples:
            >>> import bayesdoc as bd
            >>> bd.Loss.zero_one(["salmon", "sea bass"]).table(rows="action")
            array([[0., 1.],
                   [1., 0.]])
        """
        names = distinct_labels(classes, "classes")
        if not len(names):
            raise ValueError("classes is empty: list the label of each class.")
        return cls.zero_one_of(names)

    def with_reject(self, cost: Numbers, name: Label = REJECT) -> Self:
        r"""Add an action that declines to decide, at one cost whatever the truth.

        Args:
            cost: $\lambda_r$, a number, or one for each example. A Series is matched by index.
            name: What to call the action.

        Returns:
            A new loss with the action last, so that it never wins a tie.

        Examples:
            >>> import bayesdoc as bd
            >>> bd.Loss.zero_one(["salmon", "sea bass"]).with_reject(0.2).actions.tolist()
            ['salmon', 'sea bass', 'reject']
        """
        costs = as_floats(cost, "The reject cost")
        if name in to_list(self.actions):
            raise ValueError(f"There is already an action {name!r}: pass another as name=.")
        if (
            costs.ndim > 1
            or not costs.size
            or (costs.ndim and self.examples not in (None, len(costs)))
        ):
            raise ValueError("The reject cost must be one number, or one for each example.")
        index = row_labels(cost)
        if (order := row_order(index, self.index, "the reject cost")) is not None:
            costs = costs[order]
        if (
            index is None
            or order is not None
            or not (self.index is None or is_numbered(self.index))
        ):
            index = self.index
        floor = 0.0 - self.gain
        if not (costs >= floor).all():
            raise ValueError(
                f"The reject cost must be a number, {floor:g} or more; got {costs.min():g}."
            )
        require_in_range(costs, "The reject cost")
        examples = costs.shape or self.shape[:-2]
        actions = distinct_labels([*to_list(self.actions), name], "actions")
        if isinstance(self.form, ZeroOne):
            fees = np.empty((*examples, len(actions) - len(self.classes)))
            fees[..., :-1], fees[..., -1] = self.form.fees, costs
            return self._with(form=self.form._replace(fees=fees), actions=actions, index=index)
        values = np.empty((*examples, len(actions), len(self.classes)))
        values[..., :-1, :], values[..., -1, :] = self.costs, costs[..., None]
        return self._with(form=values, actions=actions, index=index)

    def table(self, *, rows: Rows) -> Floats:
        """Return the costs as a read-only array, with "action" or "truth" along its rows."""
        return self.costs.mT if rows_are_truth(rows) else self.costs

    @property
    def examples(self) -> int | None:
        """The number of examples that have their own table, or None if one table serves all."""
        return self.shape[0] if len(self.shape) == 3 else None

    def to_json(self) -> str:
        """Write the loss as JSON, which `from_json` opens. One table per example is refused."""
        from bayesdoc.saving.losses import loss_to_json

        return loss_to_json(self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Loss):
            return NotImplemented
        if self.index is not None and other.index is not None:
            if not self.index.equals(other.index):
                return False
        elif not all(index is None or is_numbered(index) for index in (self.index, other.index)):
            return False
        if self.signature() != other.signature():
            return False
        if isinstance(self.form, ZeroOne) and isinstance(other.form, ZeroOne):
            return all(map(np.array_equal, self.form, other.form))  # type: ignore[arg-type]
        return np.array_equal(self.costs, other.costs)

    def __hash__(self) -> int:
        return hash(self.signature())

    def __repr__(self) -> str:
        table = self.costs.tolist() if math.prod(self.shape) <= 64 else f"<{self.shape}>"
        return (
            f"Loss({table}, rows='action', classes={listing(self.classes)}, "
            f"actions={listing(self.actions)})"
        )

    # For the library's other parts.

    @classmethod
    def zero_one_of(cls, classes: Array) -> Self:
        """Do as `zero_one`, for labels that need no checks and keep their own dtype."""
        loss = object.__new__(cls)
        loss._set(classes=classes, actions=classes, named=True, _guesses=False)
        loss._set(form=ZeroOne(None, np.empty(0)))
        return loss

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """(actions, classes), or (examples, actions, classes)."""
        if isinstance(self.form, ZeroOne):
            return *self.form.fees.shape[:-1], len(self.actions), len(self.classes)
        return self.form.shape

    @cached_property
    def costs(self) -> Floats:
        """The whole table, which for the 0-1 loss is written out only now."""
        if not isinstance(self.form, ZeroOne):
            return self.form
        if len(self.classes) > MOST_ZERO_ONE_CLASSES:
            raise ValueError(
                f"This needs the whole 0-1 loss table, which holds up to {MOST_ZERO_ONE_CLASSES:,} "
                f"classes, not {len(self.classes):,}. predict, decide and explain need no table."
            )
        return read_only(self.costs_of(np.arange(len(self.actions))))

    def costs_of(self, actions: Indices) -> Floats:
        """Return the rows of the table for these actions alone."""
        if isinstance(self.form, ZeroOne):
            return self.form.rows(actions, len(self.classes))
        return self.form.take(actions, axis=-2)

    def paid(self, actions: Indices, truth: Indices) -> Floats:
        """Return what each example's action costs under its true class. Both are positions."""
        if isinstance(self.form, ZeroOne):
            return self.form.paid(actions, truth, len(self.classes))
        cells = actions * len(self.classes)
        cells += truth
        if self.examples is not None:
            cells += np.arange(0, self.form.size, self.form[0].size)
        return self.form.take(cells)

    def least_costs(self) -> Floats:
        """Return the cost of the best action under each class, in a loss of one table."""
        return np.zeros(len(self.classes)) if isinstance(self.form, ZeroOne) else self.form.min(0)

    @cached_property
    def gain(self) -> float:
        """The size of the largest negative cost, or 0 if there is none."""
        return 0.0 if isinstance(self.form, ZeroOne) else max(0.0, -float(self.form.min()))

    @cached_property
    def forbids(self) -> bool:
        """Whether a class that is barely possible can make a risk infinite."""
        return not isinstance(self.form, ZeroOne) and bool(self.form.max() == np.inf)

    def signature(self) -> tuple[object, ...]:
        """Return all but the costs. Positions that await names differ from numbers as names."""
        names = tuple(to_list(self.classes)), tuple(to_list(self.actions))
        return *names, self.named, self._guesses and not self.named

    def with_costs(self, costs: Floats | ZeroOne, actions: Array) -> Self:
        """Return a loss on the same classes, with other actions or costs that need no checks."""
        return self._with(form=costs, actions=actions, _guesses=False, index=None)

    def for_classes(self, classes: Array) -> Self:
        """Reorder the columns to follow `classes`, or name them if they have no names."""
        if self.named:
            if classes.dtype == self.classes.dtype and np.array_equal(classes, self.classes):
                return self
            order, form = positions(self.classes, classes, "loss"), self.form
            if (order == np.arange(len(order))).all():
                return self
            form = form.reordered(order) if isinstance(form, ZeroOne) else form[..., order]
            return self._with(classes=classes, form=form, _guesses=False)
        if len(classes) != len(self.classes):
            raise ValueError(
                f"loss has {len(self.classes)} classes, but there are {len(classes)}: "
                f"{listing(classes)}. Check its rows= and its shape."
            )
        actions = self.actions
        if self._guesses:
            renamed = to_list(classes) + to_list(actions)[len(classes) :]
            actions = distinct_labels(renamed, "actions")
        return self._with(classes=classes, actions=actions, named=True)

    def for_rows(self, table: object) -> Self:
        """Reorder the examples to follow the rows of `table`, if both have an index."""
        if self.index is None:
            return self
        index = row_labels(table)
        order = row_order(self.index, index, "the loss")
        return self if order is None else self._with(form=self.form_for(order), index=index)

    def form_for(self, rows: slice | Indices) -> Floats | ZeroOne:
        """Return the `form` for some of the examples."""
        if self.examples is None:
            return self.form
        if isinstance(self.form, ZeroOne):
            return self.form._replace(fees=self.form.fees[rows])
        return self.form[rows]

    def require_examples(self, n: int) -> None:
        """Insist that one table serves all n examples, or that each has its own."""
        if self.examples not in (None, n):
            raise ValueError(
                f"loss has tables for {self.examples} examples, but there are {n}: "
                "give one table for each, or one for all."
            )

    def tie_order(self) -> Indices:
        """Rank the actions for ties: as listed, but with a hand-written "reject" last."""
        return self._tie_order

    @cached_property
    def _tie_order(self) -> Indices:
        actions = to_list(self.actions) if self.actions.dtype.kind not in "biuf" else []
        order = np.arange(len(self.actions))
        if REJECT in actions[:-1] and REJECT not in to_list(self.classes):
            last = actions.index(REJECT)
            order = np.append(np.delete(order, last), last)
        return read_only(order)


def require_loss(loss: object) -> Loss:
    """Refuse a bare table, whose orientation cannot be known."""
    if not isinstance(loss, Loss):
        raise ValueError(
            f"loss must be a Loss, not {type(loss).__name__}: wrap it as "
            "bd.Loss(table, rows='truth') or bd.Loss(table, rows='action')."
        )
    return loss


def rows_are_truth(rows: object) -> bool:
    """Check `rows=`, and tell whether it puts the true classes down the table."""
    if not isinstance(rows, str) or rows not in ("action", "truth"):
        raise ValueError(
            "Say what the rows of the loss table are: rows='action' if each row is something "
            f"you can do, or rows='truth' if each row is a true class. Got rows={rows!r}."
        )
    return rows == "truth"
