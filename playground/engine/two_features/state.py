"""What the controls say, and the problem that it describes.

playground/view/two-features/model.ts describes the same shapes.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict

import numpy as np

import bayesdoc as bd
from playground.engine.axes import Floats
from playground.engine.controls import Complaints, number
from playground.engine.limits import FEWEST_SAMPLES, MOST_CLASSES, MOST_SAMPLES
from playground.engine.settings import numbers, option, whole, window
from playground.engine.stakes import (
    Stakes,
    build,
    check_labels,
    fits,
    gaussians,
    labels,
    read_stakes,
    unused_settings,
)
from playground.engine.views import Scene

SHARING = ("separate", "shared", "spherical")
UNNAMED = ("x₁", "x₂")

Typed = list[float | None]


class Samples(TypedDict):
    shown: bool
    count: float | None
    seed: int


class State(Stakes):
    """A covariance is held as its first variance, the covariance, and its second variance."""

    features: list[str] | None
    means: list[Typed]
    covs: list[Typed]
    covariance: str
    common: Typed | None
    whiten: bool
    query: Typed
    samples: Samples
    pair: list[int]
    window: list[list[float]] | None


def accepts(problem: bd.BayesClassifier) -> bool:
    return problem.n_features >= 2 and fits(problem, bd.Gaussian)


def read(scene: Scene, notify: Callable[[str], None]) -> State:
    problem, settings = scene.problem, scene.settings
    if problem is None or not accepts(problem):
        raise ValueError(
            f"This view needs up to {MOST_CLASSES} Gaussian classes on two features or more."
        )
    if problem.n_features > 2:
        problem = _on_two_features(problem, notify)
    bells = gaussians(problem)
    covs = [entries(bell.cov) for bell in bells]
    alike = all(cov == covs[0] for cov in covs)
    # A model saved from Python has no settings, and shows whether it shares its covariance.
    sharing = "shared" if alike and not settings else option(settings, "covariance", SHARING)
    if sharing != "separate" and not alike:
        raise ValueError(f"The covariance is said to be {sharing}, but the classes' differ.")
    separate = covs if sharing == "separate" else _read_separate(settings, covs)
    follows = sharing == "separate" or covs[0] == entries(_common(separate, sharing))
    centre = np.mean([bell.mean for bell in bells], axis=0)
    state: State = {
        **read_stakes(problem, scene),
        "features": None if problem.features is None else labels(problem.features),
        "means": [bell.mean.tolist() for bell in bells],
        "covs": separate,
        "covariance": sharing,
        "common": None if follows else covs[0],
        "whiten": option(settings, "whiten", (False, True)),
        "query": numbers(settings, "query", (2,), centre.tolist()),
        "samples": {
            "shown": option(settings, "fit", (False, True)),
            "count": whole(settings, "samples", range(FEWEST_SAMPLES, MOST_SAMPLES + 1), 10),
            "seed": whole(settings, "seed", range(2**31), 0),
        },
        "pair": [int(index) for index in numbers(settings, "pair", (2,), [0, 1])],
        "window": window(settings, (2, 2)),
    }
    classifier(state)
    return state


def write(state: State) -> Scene:
    problem, samples = classifier(state), state["samples"]
    settings: dict[str, Any] = {
        "covariance": state["covariance"],
        "whiten": state["whiten"],
        "query": state["query"],
        "pair": state["pair"],
        "window": state["window"],
        "fit": samples["shown"],
        "seed": samples["seed"],
        **unused_settings(state),
    }
    if samples["count"] in range(FEWEST_SAMPLES, MOST_SAMPLES + 1):
        settings["samples"] = samples["count"]
    if state["covariance"] != "separate":
        settings["separate"] = state["covs"]
    return Scene(problem, settings)


def classifier(state: State) -> bd.BayesClassifier:
    """Build the problem one control at a time, to learn which the library refuses."""
    complaints, sharing = Complaints(), state["covariance"]
    common = np.eye(2)
    if sharing != "separate":
        with complaints.about("cov"):
            covs = state["covs"] if state["common"] is None else [state["common"]]
            common = bd.Gaussian([0, 0], _common(covs, sharing)).cov
    densities = []
    for i, (typed, cov) in enumerate(zip(state["means"], state["covs"], strict=True)):
        mean = [0.0, 0.0]
        with complaints.about(f"mean-{i}"):
            mean = list(map(number, typed))
        with complaints.about(f"cov-{i}"):
            densities.append(bd.Gaussian(mean, _matrix(cov) if sharing == "separate" else common))
    with complaints.about("query"):
        list(map(number, state["query"]))
    with complaints.about("samples"):
        count = state["samples"]["count"]
        if state["samples"]["shown"] and count not in range(FEWEST_SAMPLES, MOST_SAMPLES + 1):
            raise ValueError(f"Enter a whole number from {FEWEST_SAMPLES} to {MOST_SAMPLES:,}.")
    features = state["features"]
    if features is not None:
        named = [name if name.strip() else x for name, x in zip(features, UNNAMED, strict=True)]
        features = check_labels(named, "feature", complaints)
    return build(state, densities, complaints, features)


def entries(cov: Floats) -> Typed:
    """A covariance matrix as the controls hold it."""
    return [float(cov[0, 0]), float(cov[0, 1]), float(cov[1, 1])]


def _read_separate(settings: dict[str, Any], covs: list[Typed]) -> list[Typed]:
    """The classes' own covariances. A scene may hold one with an empty box, which is replaced."""
    rows = settings.get("separate")
    if isinstance(rows, list):
        rows = [covs[0] if isinstance(row, list) and None in row else row for row in rows]
    return list(numbers({"separate": rows}, "separate", (len(covs), 3), covs))


def _matrix(cov: Typed) -> Floats:
    first, both, second = map(number, cov)
    return np.array([[first, both], [both, second]])


def _common(covs: Sequence[Typed], sharing: str) -> Floats:
    mean: Floats = np.mean([_matrix(cov) for cov in covs], axis=0)
    return mean if sharing == "shared" else np.trace(mean) / 2 * np.eye(2)


def _on_two_features(
    problem: bd.BayesClassifier, notify: Callable[[str], None]
) -> bd.BayesClassifier:
    """Keep the feature that best parts the classes, and the best one that is no copy of it."""
    bells = gaussians(problem)
    variances = np.array([bell.variances for bell in bells])
    usable = np.flatnonzero((variances > 0).all(axis=0))
    between = np.var([bell.mean[usable] for bell in bells], axis=0)
    ranked = usable[
        np.argsort(-between / variances[:, usable].mean(axis=0), kind="stable")
    ].tolist()
    names = [f"feature {i + 1}" for i in range(problem.n_features)]
    names = names if problem.features is None else labels(problem.features)
    for other in ranked[1:20]:
        kept = sorted([ranked[0], other])
        try:
            marginals = [bd.marginal(bell, kept) for bell in bells]
        except ValueError:  # a fitted model may be singular on this pair
            continue
        first, second = (names[i] for i in kept)
        notify(
            f"The model has {len(names)} features. This is its marginal on two that part the "
            f"classes well, {first} and {second}: the others are treated as missing."
        )
        densities = dict(zip(problem.densities, marginals, strict=True))
        return problem.replace(densities=densities, features=[first, second])
    raise ValueError("The model has no two features that vary apart from each other.")
