"""The JSON form of a `BayesClassifier`: its classes, features, loss and calibration."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesdoc._core.inputs.labels import distinct_labels, to_list
from bayesdoc._core.limits import MOST_JSON_CLASSES, MOST_JSON_OUTCOMES
from bayesdoc._core.types import Array, Floats
from bayesdoc.decision.calibration import Calibration
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.base import Density
from bayesdoc.saving.calibration import read_calibration, write_calibration
from bayesdoc.saving.densities import read_density, version_of, write_density
from bayesdoc.saving.heading import VERSION, read_file, write_file
from bayesdoc.saving.losses import read_actions, write_actions
from bayesdoc.saving.strict_json import Node, write_labels

KIND = "BayesClassifier"
# The version that brought each key. A document has the lowest version that knows all its keys.
KEYS = {
    **dict.fromkeys(("features", "classes", "loss"), 1),
    **dict.fromkeys(("calibration", "estimated"), 2),
}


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
    body = write_parts(parts)
    versions = [*(KEYS[key] for key in body), *map(version_of, parts.densities.values())]
    return write_file(KIND, body, max(versions))


def write_parts(parts: Parts) -> dict[str, Any]:
    """Write all but the heading."""
    require_few_classes(len(parts.densities))
    _require_few_outcomes(parts.densities.values())
    names = write_labels(parts.densities, "class")
    entries = zip(names, parts.priors.tolist(), parts.densities.items(), strict=True)
    classes = [
        {"label": name, "prior": prior, "density": write_density(density, label)}
        for name, prior, (label, density) in entries
    ]
    body: dict[str, Any] = {
        "features": None if parts.features is None else write_labels(parts.features, "feature"),
        "classes": classes,
        "loss": write_actions(parts.loss),
    }
    if parts.calibration is not None:
        body["calibration"] = write_calibration(parts.calibration)
    if parts.estimated:
        body["estimated"] = True
    return body


@np.errstate(all="ignore")
def read_document(text: object) -> Parts:
    """Read a classifier's parts. Whether they fit together is for its constructor to check."""
    kind, version, body = read_file(text)
    if kind != KIND:
        raise ValueError(
            f"The JSON holds a {kind[:40]}, not a {KIND}: open it with bd.from_json(text)."
        )
    return read_parts(body, version)


def read_parts(body: Node, version: int = VERSION) -> Parts:
    """Read what `write_parts` wrote."""
    _require_known_keys(body, version)
    features, estimated = body["features"], body["estimated"]
    labels, (priors, members) = read_classes(body["classes"], "prior", "density")
    densities = list(map(read_density, members))
    _require_few_outcomes(densities)
    return Parts(
        dict(zip(to_list(labels), densities, strict=True)),
        np.array([prior.number() for prior in priors]),
        read_actions(body["loss"], labels),
        None if features.value is None else features.labels(),
        read_calibration(body["calibration"], len(labels)),
        estimated.value is not None and estimated.flag(),
    )


def read_classes(node: Node, *keys: str) -> tuple[Array, list[Sequence[Node]]]:
    """Return the labels of a list of classes, and for each key its value in every class."""
    if not isinstance(node.value, list) or len(node.value) < 2:
        raise node.expected("a list of two or more classes")
    require_few_classes(len(node.value))
    labels, *values = zip(*(entry.fields("label", *keys) for entry in node.items()), strict=True)
    return distinct_labels([label.label() for label in labels], node.name), list(values)


def _require_known_keys(top: Node, version: int) -> None:
    for key, child in zip(KEYS, top.fields(*KEYS), strict=True):
        if child.value is not None and KEYS[key] > version:
            raise child.fault(f'is not in version {version}: write "version": {KEYS[key]}')


def require_few_classes(count: int) -> None:
    """Refuse more classes than a file may hold."""
    if count > MOST_JSON_CLASSES:
        raise ValueError(
            f"JSON holds at most {MOST_JSON_CLASSES:,} classes, and there are {count:,}."
        )


def _require_few_outcomes(densities: Collection[Density]) -> None:
    """Each class gets every other's outcomes, so a short text could ask for a huge table."""
    vocabularies = {id(p.vocabulary): p.vocabulary for p in densities}.values()
    columns: dict[int, dict[int, Array]] = {}  # classes that share a list count it once
    for vocabulary in vocabularies:
        for j, names in enumerate(() if vocabulary is None else vocabulary.outcomes):
            if names is not None:
                columns.setdefault(j, {})[id(names)] = names
    count = sum(len(set().union(*map(to_list, lists.values()))) for lists in columns.values())
    if count * len(densities) > MOST_JSON_OUTCOMES:
        raise ValueError(
            f"{len(densities):,} classes times {count:,} outcomes is too many: "
            f"JSON holds at most {MOST_JSON_OUTCOMES:,} such probabilities."
        )
