"""The picture of a problem with two features, and its risks, which take longer."""

from functools import lru_cache
from typing import Any

import numpy as np

import bayesdoc as bd
from bayesdoc.plot import numbers
from playground.engine import plane
from playground.engine.axes import Floats, steady
from playground.engine.explaining import explained
from playground.engine.stakes import REJECT, gaussians, labels
from playground.engine.two_features.equation import boundary
from playground.engine.two_features.state import UNNAMED, State, classifier, entries

_WHITENED = ("z₁ (whitened)", "z₂ (whitened)")


def picture(state: State) -> dict[str, Any]:
    """All that must keep up with a drag."""
    problem = classifier(state)
    W, shown, window = _frame(state, problem)
    names = UNNAMED if problem.features is None else labels(problem.features)
    parts = {
        "regions": plane.regions(shown, window, plane.COARSE),
        "ellipses": plane.ellipses(shown),
    }
    fit = None
    if state["samples"]["shown"]:
        X, index, model = _fit(state, problem)
        parts["points"] = plane.points(X @ W.T, index)
        fit = {
            "model": type(model).__name__,
            "regions": _fitted_regions(model, W, window, plane.COARSE),
            "shrunk": bool(model.shrinkage_.any()),
        }
    return {
        "plane": plane.plane(shown, window, _WHITENED if state["whiten"] else names, **parts),
        "centres": [bell.mean for bell in gaussians(shown)],
        "queryAt": W @ np.array(state["query"]),
        "unwhiten": np.linalg.inv(W) if state["whiten"] else None,
        "covs": [entries(bell.cov) for bell in gaussians(problem)],
        "boundary": boundary(shown, state["pair"], window, "z" if state["whiten"] else "x"),
        "why": explained(problem, state["query"]),
        "fit": fit,
    }


def detail(state: State) -> dict[str, Any]:
    """The picture's regions on a finer grid, which sharpens corners and narrow regions."""
    problem = classifier(state)
    W, shown, window = _frame(state, problem)
    model = _fit(state, problem)[2] if state["samples"]["shown"] else None
    return {
        "regions": plane.regions(shown, window),
        "fit": None if model is None else _fitted_regions(model, W, window, plane.FINE),
    }


def risks(state: State) -> dict[str, Any]:
    """The Bayes error and risk, and the true risk of the model that was fitted to samples."""
    problem = classifier(state)
    found = dict(_limits(problem.to_json()))
    if state["samples"]["shown"]:
        found["fittedRisk"] = bd.expected_risk(_fit(state, problem)[2], truth=problem).value
    return found


@lru_cache(maxsize=1)
def _limits(saved: str) -> dict[str, float]:
    """These are kept while only the query, the samples or the axes change."""
    problem = bd.BayesClassifier.from_json(saved)
    error = bd.bayes_error(problem).value
    plain = np.array_equal(problem.loss.table(rows="action"), 1 - np.eye(len(problem.classes)))
    found = {"bayesError": error, "bayesRisk": error if plain else bd.expected_risk(problem).value}
    if labels(problem.actions) == [*labels(problem.classes), REJECT]:
        found["rejectRate"] = bd.confusion(problem).reject_rate.value
    return found


def _fit(state: State, problem: bd.BayesClassifier) -> tuple[Floats, Any, bd.LDA | bd.QDA]:
    """Each class has its own stream of numbers, so a larger sample begins with the smaller one."""
    n, seed = int(state["samples"]["count"] or 0), state["samples"]["seed"]
    streams = [np.random.default_rng([seed, i]) for i in range(len(problem.classes))]
    X = np.vstack([p.sample(n, rng) for p, rng in zip(gaussians(problem), streams, strict=True)])
    index = np.arange(len(streams)).repeat(n)
    kind = bd.QDA if state["covariance"] == "separate" else bd.LDA
    priors = dict(zip(problem.densities, problem.priors, strict=True))
    return X, index, kind(priors=priors, loss=problem.loss).fit(X, problem.classes[index])


def _fitted_regions(model: Any, W: Floats, window: Floats, size: tuple[int, int]) -> Any:
    return plane.regions(model, window, size, plane=np.vstack([np.zeros(2), np.linalg.inv(W).T]))


def _frame(state: State, problem: bd.BayesClassifier) -> tuple[Floats, bd.BayesClassifier, Floats]:
    """The matrix that takes the features to the picture, the problem as drawn, and the window."""
    W, bells = np.eye(2), gaussians(problem)
    if state["whiten"]:
        # Of all the ways to whiten, the symmetric one turns the picture least.
        common = bd.Gaussian([0, 0], np.mean([bell.cov for bell in bells], axis=0))
        W = bd.whitening(common, symmetric=True)
        bells = [bd.linear_map(bell, W.T) for bell in bells]
        problem = problem.replace(densities=dict(zip(problem.densities, bells, strict=True)))
    means = np.array([bell.mean for bell in bells])
    return W, problem, steady(state["window"], plane.framed(numbers.limits(problem)), means)
