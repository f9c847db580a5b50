"""The curves of a problem with one feature, and how well a rule does on it."""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

import bayesdoc as bd
from bayesdoc.plot import numbers
from playground.engine.axes import drawn, steady
from playground.engine.one_feature.state import State, classifier, hand_rule
from playground.engine.stakes import REJECT, gaussians, labels

_ROOM = 0.08


def picture(state: State) -> dict[str, Any]:
    """All that the view shows. Curves have one row for each class, or for `risks` each action."""
    problem = classifier(state)
    actions, regions = labels(problem.actions), _regions(state, problem)
    fitted = numbers.limits(problem)
    fitted += _ROOM * np.diff(fitted) * [-1, 1]
    means = np.array([bell.mean for bell in gaussians(problem)])
    (ends,) = steady(state["window"], fitted, means)
    line = numbers.curves(problem, ends, regions=regions)
    is_best = state["rule"] == "risk"
    outcome = bd.confusion(problem if is_best else regions, truth=problem)
    least = bd.expected_risk(problem).value
    risk = least if is_best else bd.expected_risk(regions, truth=problem).value
    # A rule that is given as regions has no column for an action that it never takes.
    rates = outcome.table(rows="truth") @ np.equal.outer(labels(outcome.actions), actions)
    names_classes = state["actions"] is None
    return {
        "classes": labels(problem.classes),
        "actions": actions,
        "window": ends,
        "x": line.x,
        "weighted": drawn(line.weighted),
        "errors": drawn(line.errors),
        "rejected": drawn(line.rejected),
        "posteriors": drawn(line.posteriors),
        "risks": drawn(line.risks),
        "bells": [_bell(problem, i) for i in range(len(means))],
        **_cuts(regions, actions),
        "best": _cuts(regions if is_best else problem.regions(), actions),
        "risk": risk,
        "bayesRisk": least,
        "excess": 0.0 if math.isclose(risk, least, rel_tol=1e-12) else risk - least,
        "error": outcome.error.value if names_classes else None,
        "rejectRate": outcome.reject_rate.value if names_classes and REJECT in actions else None,
        "rates": rates,
    }


def roc(state: State) -> dict[str, Any] | None:
    """The ROC curve and the best rule's point on it, which take longer than the picture."""
    problem = classifier(state)
    if state["actions"] is not None or len(problem.classes) != 2:
        return None
    best = bd.confusion(problem).table(rows="truth")[:, 1]
    return _curve(tuple(state["means"]), tuple(state["variances"])) | {"best": best}


def _regions(state: State, problem: bd.BayesClassifier) -> list[bd.Region]:
    match state["rule"]:
        case "prior":
            priors = dict(zip(problem.densities, problem.priors, strict=True))
            return [bd.Region(-math.inf, math.inf, bd.prior_rule(priors).action)]
        case "ml":
            return problem.replace(priors=None, loss=None).regions()
        case "map":
            return problem.replace(loss=None).regions()
        case "hand":
            cuts, taken = hand_rule(state, problem)
            actions, intervals = labels(problem.actions), pairwise([-math.inf, *cuts, math.inf])
            return [bd.Region(*ends, actions[i]) for ends, i in zip(intervals, taken, strict=True)]
    return problem.regions()


def _cuts(regions: list[bd.Region], actions: list[str]) -> dict[str, Any]:
    return {
        "cuts": [region.upper for region in regions[:-1]],
        "taken": [actions.index(str(region.action)) for region in regions],
    }


def _bell(problem: bd.BayesClassifier, index: int) -> dict[str, float]:
    """Where a class's handles go: on its peak, and on its curve one standard deviation out."""
    bell = gaussians(problem)[index]
    mean, spread = bell.mean.item(), math.sqrt(bell.cov.item())
    peak, shoulder = problem.discriminants([mean, mean + spread], form="joint")[:, index]
    return {"mean": mean, "spread": spread, "peak": peak, "shoulder": shoulder}


@lru_cache(maxsize=1)
def _curve(means: tuple[float, ...], variances: tuple[float, ...]) -> dict[str, Any]:
    """Only the densities shape the curve, so it is kept while a cut, a prior or a loss moves."""
    curve = bd.roc_curve(bd.BayesClassifier(dict(enumerate(map(bd.Gaussian, means, variances)))))
    return {
        "falseAlarm": drawn(curve.false_alarm),
        "detection": drawn(curve.detection),
        "area": curve.area.value,
    }
