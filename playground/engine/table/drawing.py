"""Each outcome's posterior, risks and action, and the same as counts."""

from typing import Any

import numpy as np

import bayesdoc as bd
from playground.engine.axes import Floats
from playground.engine.explaining import explained
from playground.engine.limits import CASES
from playground.engine.stakes import labels
from playground.engine.table.state import State, classifier


def picture(state: State) -> dict[str, Any]:
    """All that the view shows."""
    problem = classifier(state)
    joint = problem.discriminants(state["outcomes"], form="joint")
    totals = _whole(CASES * problem.priors, CASES)
    counts = np.array([_whole(CASES * row, n) for row, n in zip(joint.T, totals, strict=True)]).T
    outcomes = [
        {"name": name, "counts": row, "why": explained(problem, name) if chances.any() else None}
        for name, row, chances in zip(state["outcomes"], counts, joint, strict=True)
    ]
    return {
        "classes": labels(problem.classes),
        "actions": labels(problem.actions),
        "cases": CASES,
        "outcomes": outcomes,
        "test": _worth(problem, state),
    }


def _worth(problem: bd.BayesClassifier, state: State) -> dict[str, Any] | None:
    """What seeing the outcome is worth. None if the risk is infinite even then."""
    if bd.expected_risk(problem).value == np.inf:
        return None
    likelihoods = np.transpose(np.array(state["likelihoods"], dtype=float))
    found = bd.value_of_information(problem.priors, likelihoods, problem.loss, problem.classes)
    return {
        "riskWithout": found.risk_without,
        "riskWith": found.risk_with,
        "worth": found.value,
        "perfect": found.perfect,
        "actionWithout": found.action_without,
    }


def _whole(expected: Floats, total: int) -> Any:
    """Round down, then raise the largest remainders until the counts make `total`."""
    counts = np.floor(expected).astype(int)
    counts[np.argsort(counts - expected, kind="stable")[: total - counts.sum()]] += 1
    return counts
