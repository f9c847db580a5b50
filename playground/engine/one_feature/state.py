"""What the controls say, and the problem that it describes.

playground/view/one-feature/model.ts describes the same shapes.
"""

from collections.abc import Callable
from typing import TypedDict

import bayesdoc as bd
from playground.engine.controls import Complaints, number
from playground.engine.limits import MOST_CLASSES, MOST_CUTS
from playground.engine.settings import numbers, option, window
from playground.engine.stakes import (
    Stakes,
    build,
    fits,
    gaussians,
    labels,
    read_stakes,
    unused_settings,
)
from playground.engine.views import Scene

RULES = ("risk", "map", "ml", "prior", "hand")


class Hand(TypedDict):
    """A rule made by hand: its cuts, and the index of the action before, between and after them.

    It is kept while another rule is on show.
    """

    cuts: list[float | None]
    actions: list[int]


class State(Stakes):
    feature: str | None
    means: list[float | None]
    variances: list[float | None]
    rule: str
    hand: Hand | None
    window: list[float] | None


def accepts(problem: bd.BayesClassifier) -> bool:
    return problem.n_features == 1 and fits(problem, bd.Gaussian)


def read(scene: Scene, notify: Callable[[str], None]) -> State:
    problem = scene.problem
    if problem is None or not accepts(problem):
        raise ValueError(f"This view needs up to {MOST_CLASSES} Gaussian classes on one feature.")
    rule = option(scene.settings, "rule", RULES)
    state: State = {
        **read_stakes(problem, scene),
        "feature": None if problem.features is None else labels(problem.features)[0],
        "means": [bell.mean.item() for bell in gaussians(problem)],
        "variances": [bell.cov.item() for bell in gaussians(problem)],
        "rule": rule,
        "hand": _read_hand(scene, len(problem.actions), needed=rule == "hand"),
        "window": window(scene.settings, (2,)),
    }
    if state["actions"] is not None and rule not in ("risk", "hand"):
        raise ValueError(f"The rule {rule!r} names classes, and this loss has other actions.")
    classifier(state)
    return state


def write(state: State) -> Scene:
    problem = classifier(state)
    settings = {"rule": state["rule"], "window": state["window"], **unused_settings(state)}
    if state["rule"] == "hand" or state["hand"] is not None:
        settings["cuts"], settings["actions"] = hand_rule(state, problem)
    return Scene(problem, settings)


def classifier(state: State) -> bd.BayesClassifier:
    """Build the problem one control at a time, to learn which the library refuses."""
    complaints, densities = Complaints(), []
    for i, (mean, variance) in enumerate(zip(state["means"], state["variances"], strict=True)):
        with complaints.about(f"mean-{i}"):
            number(mean)
        with complaints.about(f"variance-{i}"):
            densities.append(bd.Gaussian(mean or 0, number(variance)))
    features = None if state["feature"] is None else [state["feature"]]
    return build(state, densities, complaints, features)


def hand_rule(state: State, problem: bd.BayesClassifier) -> tuple[list[float], list[int]]:
    """The cuts and actions of the rule made by hand, less any action that has been taken away."""
    hand = state["hand"] or {"cuts": [], "actions": [0]}
    kept = [i for i, action in enumerate(hand["actions"]) if action < len(problem.actions)]
    complaints, cuts = Complaints(), list[float]()
    for i, cut in enumerate(hand["cuts"][i - 1] for i in kept[1:]):
        with complaints.about(f"cut-{i}"):
            if cuts and number(cut) < cuts[-1]:
                raise ValueError("Keep the cuts in rising order.")
            cuts.append(number(cut))
    complaints.raise_any()
    return cuts, [hand["actions"][i] for i in kept] or [0]


def _read_hand(scene: Scene, n_actions: int, needed: bool) -> Hand | None:
    try:
        cuts = numbers(scene.settings, "cuts", (-1,), [])
        actions = numbers(scene.settings, "actions", (len(cuts) + 1,), [-1])
        if len(cuts) > MOST_CUTS or cuts != sorted(cuts) or set(actions) - set(range(n_actions)):
            raise ValueError(
                "A rule made by hand needs rising cuts, and an action between each two."
            )
    except ValueError:
        if needed:
            raise
        return None
    return {"cuts": cuts, "actions": [int(action) for action in actions]}
