"""The whole document: its name and version, then classes, features, loss and calibration."""

import math
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from bayesdoc._core.inputs.labels import distinct_labels, to_list
from bayesdoc._core.limits import MOST_JSON_CLASSES, MOST_JSON_OUTCOMES
from bayesdoc._core.types import Array, Floats
from bayesdoc.decision.calibration import Calibration
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.base import Density
from bayesdoc.saving.calibration import read_calibration, write_calibration
from bayesdoc.saving.covariances import with_shared_parts
from bayesdoc.saving.densities import read_density, version_of, write_density
from bayesdoc.saving.strict_json import Node, parse, render, write_labels

FORMAT = "bayesdoc.BayesClassifier"
# The version that brought each key. A document has the lowest version that knows all its keys.
KEYS = {
    **dict.fromkeys(("format", "version", "features", "classes", "loss", "shared"), 1),
    **dict.fromkeys(("calibration", "estimated"), 2),
}
VERSION = max(KEYS.values())


class Parts(NamedTuple):
    """What a classifier is made from: the arguments of its constructor."""

    densities: Mapping[Any, Density]
    priors: Floats
    loss: Loss | None
    features: Array | None
    calibration: Calibration | None = None
    estimated: bool = False


def write_document(parts: Parts) -> str:
    """Write a classifier's parts as JSON."""
    _require_few_classes(len(parts.densities))
    _require_few_outcomes(parts.densities.values())
    names = write_labels(parts.densities, "class")
    entries = zip(names, parts.priors.tolist(), parts.densities.items(), strict=True)
    classes = [
        {"label": name, "prior": prior, "density": write_density(density, label)}
        for name, prior, (label, density) in entries
    ]
    document: dict[str, Any] = {
        "features": None if parts.features is None else write_labels(parts.features, "feature"),
        "classes": classes,
        "loss": None if parts.loss is None else _write_loss(parts.loss),
    }
    if parts.calibration is not None:
        document["calibration"] = write_calibration(parts.calibration)
    if parts.estimated:
        document["estimated"] = True
    versions = [*(KEYS[key] for key in document), *map(version_of, parts.densities.values())]
    heading = {"format": FORMAT, "version": max(versions)}
    return render(with_shared_parts(heading | document))


@np.errstate(all="ignore")
def read_document(text: object) -> Parts:
    """Read a classifier's parts. Whether they fit together is for its constructor to check."""
    top = parse(text)
    _require_known_keys(top, _read_version(top))
    features, classes, loss = top["features"], top["classes"], top["loss"]
    calibration, estimated = top["calibration"], top["estimated"]
    if not isinstance(estimated.value, bool | None):
        raise estimated.expected("true or false")
    if not isinstance(classes.value, list) or len(classes.value) < 2:
        raise classes.expected("a list of two or more classes")
    _require_few_classes(len(classes.value))
    entries = [entry.fields("label", "prior", "density") for entry in classes.items()]
    labels = distinct_labels([label.label() for label, _, _ in entries], classes.name)
    densities = [read_density(density) for _, _, density in entries]
    _require_few_outcomes(densities)
    return Parts(
        dict(zip(to_list(labels), densities, strict=True)),
        np.array([prior.number() for _, prior, _ in entries]),
        None if loss.value is None else _read_loss(loss, labels),
        None if features.value is None else features.labels(),
        None if calibration.value is None else read_calibration(calibration, len(labels)),
        bool(estimated.value),
    )


def _read_version(top: Node) -> int:
    if not isinstance(top.value, dict) or top["format"].value != FORMAT:
        raise ValueError(
            f'The JSON is not a saved classifier, which is an object with "format": "{FORMAT}".'
        )
    version = top["version"]
    if type(version.value) is not int or version.value < 1:
        raise version.expected("a whole number, 1 or more")
    if version.value > VERSION:
        raise ValueError(
            f"The JSON is in version {version.value} of the format, and this bayesdoc reads up "
            f"to version {VERSION}: upgrade it with `pip install --upgrade bayesdoc`."
        )
    return version.value


def _require_known_keys(top: Node, version: int) -> None:
    for key, child in zip(KEYS, top.fields(*KEYS), strict=True):
        if child.value is not None and KEYS[key] > version:
            raise child.fault(f'is not in version {version}: write "version": {KEYS[key]}')


def _require_few_classes(count: int) -> None:
    if count > MOST_JSON_CLASSES:
        raise ValueError(
            f"JSON holds at most {MOST_JSON_CLASSES:,} classes, and there are {count:,}."
        )


def _require_few_outcomes(densities: Collection[Density]) -> None:
    """Each class gets every other's outcomes, so a short text could ask for a huge table."""
    vocabularies = {id(p.vocabulary): p.vocabulary for p in densities}.values()
    outcomes = {
        (j, outcome)
        for vocabulary in vocabularies
        for j, column in enumerate(() if vocabulary is None else vocabulary.outcomes)
        for outcome in (() if column is None else to_list(column))
    }
    if len(outcomes) * len(densities) > MOST_JSON_OUTCOMES:
        raise ValueError(
            f"{len(densities):,} classes times {len(outcomes):,} outcomes is too many: "
            f"JSON holds at most {MOST_JSON_OUTCOMES:,} such probabilities."
        )


def _write_loss(loss: Loss) -> list[dict[str, Any]]:
    rows = zip(write_labels(loss.actions, "action"), loss.costs.tolist(), strict=True)
    return [
        {"action": action, "costs": ["inf" if cost == math.inf else cost for cost in costs]}
        for action, costs in rows
    ]


def _read_loss(node: Node, classes: Array) -> Loss:
    rows = [row.fields("action", "costs") for row in node.items()]
    actions = [action.label() for action, _ in rows]
    table = [_read_costs(costs, len(classes)) for _, costs in rows]
    return node.build(Loss, table=table, rows="action", classes=classes, actions=actions)


def _read_costs(node: Node, count: int) -> Floats:
    if not isinstance(node.value, list) or len(node.value) != count:
        raise node.expected(f'{count} costs, one for each class, each a number or "inf"')
    finite = Node([0 if cost == "inf" else cost for cost in node.value], node.path).numbers(1)
    return np.where([cost == "inf" for cost in node.value], np.inf, finite)
