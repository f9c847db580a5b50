"""Labels, priors and losses, as the controls hold them and as the library does.

playground/view/parts/stakes.ts describes the same shape.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal, TypedDict, cast

import bayesdoc as bd
from playground.engine.controls import Complaints, number
from playground.engine.limits import MOST_ACTIONS, MOST_CLASSES
from playground.engine.settings import numbers
from playground.engine.views import Scene

REJECT = "reject"


class Reject(TypedDict):
    allowed: bool
    cost: float | None


class Stakes(TypedDict):
    """`loss[i][j]` is the cost of action i under class j. `actions` is None for the classes."""

    classes: list[str]
    priors: list[float | None]
    actions: list[str] | None
    loss: list[list[float | Literal["inf"] | None]]
    reject: Reject


def labels(values: Any) -> list[str]:
    """Labels of any type, as the text that the page shows."""
    return [str(value) for value in values.tolist()]


def fits(problem: bd.BayesClassifier, density: type) -> bool:
    """Say whether the controls can hold the problem, and every class has that kind of density."""
    small = len(problem.classes) <= MOST_CLASSES and len(problem.actions) <= MOST_ACTIONS + 1
    alike = all(isinstance(p, density) for p in problem.densities.values())
    return small and alike and problem.calibration is None  # no control holds a calibration


def gaussians(problem: bd.BayesClassifier) -> list[bd.Gaussian]:
    """The densities of a problem that is known to be Gaussian."""
    return cast(list[bd.Gaussian], list(problem.densities.values()))


def read_stakes(problem: bd.BayesClassifier, scene: Scene) -> Stakes:
    """The controls' values for a problem."""
    classes, actions = labels(problem.classes), labels(problem.actions)
    table = problem.loss.table(rows="action").tolist()
    reject: Reject = {"allowed": False, "cost": numbers(scene.settings, "rejectCost", (), 0.2)}
    flat = len(set(table[-1])) == 1 and 0 <= table[-1][0] < math.inf
    if actions[-1] == REJECT and REJECT not in classes and flat and len(actions) > 1:
        actions.pop()
        reject = {"allowed": True, "cost": table.pop()[0]}
    return {
        "classes": classes,
        "priors": problem.priors.tolist(),
        "actions": None if actions == classes else actions,
        "loss": [["inf" if cost == math.inf else cost for cost in row] for row in table],
        "reject": reject,
    }


def unused_settings(stakes: Stakes) -> dict[str, Any]:
    """What the controls remember though the problem does not use it."""
    return {} if stakes["reject"]["allowed"] else {"rejectCost": stakes["reject"]["cost"]}


def costs(cells: Sequence[Sequence[Any]]) -> list[list[float]]:
    """Read a typed table of losses, in which "inf" forbids an action."""
    return [[math.inf if cell == "inf" else number(cell) for cell in row] for row in cells]


def check_labels(names: Sequence[str], kind: str, complaints: Complaints) -> list[str]:
    """Complain of the controls "<kind>-<i>" that are blank or repeat, and stand in for them."""
    usable: list[str] = []
    for i, name in enumerate(names):
        with complaints.about(f"{kind}-{i}"):
            usable.append(f"\0{i}")
            if not name.strip() or name in usable:
                raise ValueError(f"Give each {kind} a name of its own.")
            usable[-1] = name
    return usable


def check_shares(shares: Sequence[float | None], name: str, complaints: Complaints) -> list[float]:
    """Complain of the controls "<name>-<i>" that are no probability. Stand in if there are any."""
    good = []
    for i, share in enumerate(shares):
        with complaints.about(f"{name}-{i}"):
            if not 0 <= number(share) <= 1:
                raise ValueError("Enter a probability, from 0 to 1.")
            good.append(number(share))
    return good if len(good) == len(shares) else [1 / len(shares)] * len(shares)


def build(
    stakes: Stakes, densities: Sequence[Any], complaints: Complaints, features: Any = None
) -> bd.BayesClassifier:
    """Make the problem, or raise InvalidScene with these complaints and any of its own."""
    classes = check_labels(stakes["classes"], "class", complaints)
    named = stakes["actions"]
    actions = classes if named is None else check_labels(named, "action", complaints)
    priors = check_shares(stakes["priors"], "prior", complaints)
    loss = None
    with complaints.about("loss"):
        loss = bd.Loss(costs(stakes["loss"]), rows="action", classes=classes, actions=actions)
    if loss is not None and stakes["reject"]["allowed"]:
        with complaints.about("reject-cost"):
            if REJECT in actions:
                raise ValueError(f'Rename the class or action "{REJECT}" to allow rejection.')
            loss = loss.with_reject(number(stakes["reject"]["cost"]))
    complaints.raise_any()
    by_class = dict(zip(classes, densities, strict=True))
    return bd.BayesClassifier(by_class, priors=priors, loss=loss, features=features)
