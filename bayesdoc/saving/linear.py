"""The JSON form of a classifier with linear scores, which `LogisticRegression` learns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesdoc._core.types import Floats
from bayesdoc.discriminants.base import Classifier
from bayesdoc.discriminants.linear import LinearClassifier
from bayesdoc.saving.calibration import read_calibration, write_calibration
from bayesdoc.saving.document import read_classes, require_few_classes
from bayesdoc.saving.heading import write_file
from bayesdoc.saving.losses import read_actions, write_actions
from bayesdoc.saving.strict_json import Node, write_labels


def linear_to_json(line: LinearClassifier) -> str:
    """Write a linear classifier as a file of its own."""
    return write_file("LinearClassifier", write_linear(line))


def write_linear(line: LinearClassifier) -> dict[str, Any]:
    """Write a linear classifier."""
    return {
        "features": None if line.features is None else write_labels(line.features, "feature"),
        "centre": line.centre,
        "extent": line.extent,
        "classes": write_classes(
            line, frequency=line.frequencies, offset=line.offsets, weights=line.weights
        ),
        "loss": write_actions(line.given_loss),
        "calibration": write_calibration(line.calibration),
    }


def read_linear(node: Node) -> LinearClassifier:
    """Read what `write_linear` wrote."""
    keys = "features", "centre", "extent", "classes", "loss", "calibration"
    features, centre, extent, classes, loss, calibration = node.fields(*keys)
    keys_of_class = "prior", "frequency", "offset", "weights"
    labels, (priors, frequencies, offsets, weights) = read_classes(classes, *keys_of_class)
    if not (d := len(middle := centre.numbers(1))):
        raise centre.expected("one number for each feature")
    names = None if features.value is None else features.labels()
    if names is not None and len(names) != d:
        raise features.expected(f"{d} labels, one for each feature")
    for frequency in frequencies:
        if not 0 < frequency.number() <= 1:
            raise frequency.expected("above 0, and at most 1")
    line = LinearClassifier(
        labels,
        np.array([row.shaped(d) for row in weights]),
        one_each(offsets),
        centre=middle,
        extent=extent.shaped(2, d),
        frequencies=one_each(frequencies),
        features=names,
    )
    return node.build(
        line.replace,
        priors=one_each(priors),
        loss=read_actions(loss, labels),
        calibration=read_calibration(calibration, len(labels)),
    )


def write_classes(classifier: Classifier, **more: Floats) -> list[dict[str, Any]]:
    """Write each class's label, its prior, and its row of each of some arrays."""
    require_few_classes(len(classifier.classes))
    columns = {"label": write_labels(classifier.classes, "class")}
    columns |= {key: array.tolist() for key, array in ({"prior": classifier.priors} | more).items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def one_each(nodes: Sequence[Node]) -> Floats:
    """Read one number from each node."""
    return np.array([node.number() for node in nodes])
