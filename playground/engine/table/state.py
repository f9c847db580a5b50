"""What the controls say, and the problem that it describes.

playground/view/table/model.ts describes the same shapes.
"""

from collections.abc import Callable
from typing import cast

import bayesdoc as bd
from playground.engine.controls import Complaints
from playground.engine.limits import MOST_CLASSES, MOST_OUTCOMES
from playground.engine.stakes import (
    Stakes,
    build,
    check_labels,
    check_shares,
    fits,
    labels,
    read_stakes,
    unused_settings,
)
from playground.engine.views import Scene


class State(Stakes):
    """`likelihoods[j][k]` is the chance of outcome k in class j."""

    outcomes: list[str]
    likelihoods: list[list[float | None]]


def accepts(problem: bd.BayesClassifier) -> bool:
    return fits(problem, bd.Categorical) and len(_densities(problem)[0].p) <= MOST_OUTCOMES


def read(scene: Scene, notify: Callable[[str], None]) -> State:
    problem = scene.problem
    if problem is None or not accepts(problem):
        raise ValueError(
            f"This view needs up to {MOST_CLASSES} classes, and up to {MOST_OUTCOMES} outcomes."
        )
    state: State = {
        **read_stakes(problem, scene),
        "outcomes": labels(_densities(problem)[0].outcomes),
        "likelihoods": [density.p.tolist() for density in _densities(problem)],
    }
    state["actions"] = state["actions"] or list(state["classes"])
    classifier(state)
    return state


def write(state: State) -> Scene:
    return Scene(classifier(state), unused_settings(state))


def classifier(state: State) -> bd.BayesClassifier:
    """Build the problem one control at a time, to learn which the library refuses."""
    complaints, densities = Complaints(), []
    outcomes = check_labels(state["outcomes"], "outcome", complaints)
    for j, typed in enumerate(state["likelihoods"]):
        shares = check_shares(typed, f"likelihood-{j}", complaints)
        with complaints.about(f"likelihood-{j}-0"):
            densities.append(bd.Categorical(dict(zip(outcomes, shares, strict=True))))
    return build(state, densities, complaints)


def _densities(problem: bd.BayesClassifier) -> list[bd.Categorical]:
    return cast(list[bd.Categorical], list(problem.densities.values()))
