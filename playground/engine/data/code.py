"""The fit as a program. It holds no label, name or cell of the reader's, since links hold code."""

from playground.engine.data.state import State, capacity, checked_loss, features, marked_columns
from playground.engine.data.tables import BUILT_IN
from playground.engine.limits import ROWS_FILE
from playground.engine.python.source import bracketed, literal

_PROGRAM = """\
import numpy as np
import bayesdoc as bd
{rows}
classes = np.unique(y)

rng = np.random.default_rng({seed})
held = np.zeros(len(y), dtype=bool)
for label in classes:
    rows = rng.permutation(np.flatnonzero(y == label))
    held[rows[: round({share} * len(rows))]] = True

{loss}
{model}
model = model.fit(X[~held], y[~held]).replace(loss=loss)
judged = held if held.any() else ~held
decision = model.decide(X[judged]{capacity})
report = bd.evaluate(y[judged], decision, loss)
print("95% interval:", *report.interval)
print("Mean cost:", report.cost)

model
"""

_OWN_ROWS = """\
import json

# The rows that are now in "Your data". No link holds them.
with open("{file}") as file:
    data = json.load(file)
X, y = np.array(data["X"], dtype={dtype}), np.array(data["y"])"""


def program(state: State) -> str:
    """Code that gives the mean cost that the view shows."""
    checked = checked_loss(state)
    actions = checked.actions.tolist()
    if state["source"] in BUILT_IN:
        rows, used = f"\nX, y = bd.datasets.{state['source']}()", features(state)
        rows += f"\nX = X[:, {used}]" * (len(used) < len(state["columns"]) - 1)
    else:
        mixed = any(state["columns"][j]["kind"] != "number" for j in features(state))
        rows = _OWN_ROWS.format(file=ROWS_FILE, dtype="object" if mixed else "float")
    costs = [[float(cost or 0) for cost in row] for row in state["loss"]]
    loss = "loss = bd.Loss.zero_one(classes)"
    if any(cost != (i != j) for i, row in enumerate(costs) for j, cost in enumerate(row)):
        loss = bracketed(
            "loss = bd.Loss(", [literal(costs), 'rows="action"', "classes=classes"], ")"
        )
    if state["reject"]["allowed"]:
        name = "" if actions[-1] == "reject" else f", {literal(actions[-1])}"
        loss += f"\nloss = loss.with_reject({literal(state['reject']['cost'])}{name})"
    arguments = ["priors=[1 / len(classes)] * len(classes)"] * state["equalPriors"]
    arguments += [f"{name}={places}" for name, places in marked_columns(state).items()]
    limit = "".join(
        f", capacity={{{literal(action)}: {share!r}}}"
        for action, share in (capacity(state, checked) or {}).items()
    )
    return _PROGRAM.format(
        rows=rows,
        seed=state["seed"],
        share=state["heldOut"],
        loss=loss,
        model=bracketed(f"model = bd.{state['model']}(", [*arguments, "calibrate=True"], ")"),
        capacity=limit,
    )
