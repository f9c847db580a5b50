"""Write a problem as the Python that builds it. Every label goes through `repr`, so stays text."""

import json
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

import bayesdoc as bd

_WIDTH = 72


def scene_code(parts: dict[str, Any]) -> str:
    """The code for a scene: its own if it has any, or else that of its problem."""
    if parts["code"] is not None:
        return str(parts["code"])
    return source(bd.BayesClassifier.from_json(json.dumps(parts["problem"])))


def source(problem: bd.BayesClassifier) -> str:
    """A program that builds the problem, prints its risk, and ends with it."""
    return (
        f"import bayesdoc as bd\n\n{_construction(problem)}\n\n"
        'print("Bayes risk:", bd.expected_risk(problem).value)\n\n'
        "# A classifier on the last line is drawn.\nproblem\n"
    )


def literal(value: Any) -> str:
    """A label, a number, or nested lists of them."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, float):
        return repr(value).removesuffix(".0") if math.isfinite(value) else f'float("{value}")'
    text = repr(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in value else text


def bracketed(opening: str, items: Iterable[str], closing: str) -> str:
    """Put items on one line if they fit, and otherwise one to a line."""
    items = list(items)
    line = opening + ", ".join(items) + closing
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    body = "".join(f"\n{item}," for item in items).replace("\n", "\n    ")
    return f"{opening}{body}\n{closing}"


def loss_source(loss: bd.Loss) -> str | None:
    """An assignment to `loss`, or None for the 0-1 loss, which is the default."""
    table, same = loss.table(rows="action"), loss.actions.tolist() == loss.classes.tolist()
    if same and np.array_equal(table, 1 - np.eye(len(table))):
        return None
    arguments = [bracketed("[", map(literal, table), "]"), 'rows="action"']
    arguments.append(f"classes={literal(loss.classes)}")
    if not same:
        arguments.append(f"actions={literal(loss.actions)}")
    return bracketed("loss = bd.Loss(", arguments, ")")


def _construction(problem: bd.BayesClassifier) -> str:
    simple = all(type(p) in (bd.Gaussian, bd.Categorical) for p in problem.densities.values())
    if not simple or problem.calibration is not None:
        return f"problem = bd.BayesClassifier.from_json({problem.to_json()!r})"
    entries = "".join(
        f"\n{literal(label)}: {_density(density)}," for label, density in problem.densities.items()
    )
    lines = ["densities = {" + entries.replace("\n", "\n    ") + "\n}"]
    arguments = ["densities", f"priors={literal(problem.priors)}"]
    if loss := loss_source(problem.loss):
        lines.append(loss)
        arguments.append("loss=loss")
    if problem.features is not None:
        arguments.append(f"features={literal(problem.features)}")
    if problem.estimated:
        arguments.append("estimated=True")
    return "\n".join([*lines, bracketed("problem = bd.BayesClassifier(", arguments, ")")])


def _density(density: Any) -> str:
    if isinstance(density, bd.Categorical):
        pairs = zip(density.outcomes, density.p, strict=True)
        return bracketed(
            "bd.Categorical({", (f"{literal(k)}: {literal(p)}" for k, p in pairs), "})"
        )
    mean, cov = density.mean, density.cov
    arguments = (mean.item(), cov.item()) if density.n_features == 1 else (mean, cov)
    return bracketed("bd.Gaussian(", map(literal, arguments), ")")
