"""Cope with what bagging, boosting and voting do to the labels and weights that `fit` gets."""

from typing import TYPE_CHECKING, TypeVar

import numpy as np

from bayesdoc._core.errors import warn
from bayesdoc._core.inputs.arrays import ONE_ROW
from bayesdoc._core.inputs.labels import count_codes, encode, label_at, listing, places
from bayesdoc._core.inputs.per_class import read_per_class
from bayesdoc._core.types import Array, Labels
from bayesdoc.decision.loss import Loss
from bayesdoc.learning.examples import Examples, require_two_classes

if TYPE_CHECKING:
    from bayesdoc.learning.base import Learner


_Model = TypeVar("_Model", bound="Learner")


def learn(model: _Model, examples: Examples, y: Labels) -> _Model:
    """Fit a model that has weights, priors or a loss, any of which an ensemble may have upset."""
    classes = _classes_to_keep(model, examples, y)
    return model.learn(model.summarise(_with_enough_rows(model, examples)), classes)


def _classes_to_keep(model: "Learner", examples: Examples, y: Labels) -> Array | None:
    """Check the classes. Return all those in `y` if some have no weight but still need a column.

    A row of weight 0 is left out, and so is a class that has no other rows. But a bag gives weight
    0 to the rows that it did not draw, and the bags must agree on their columns. So such a class
    stays, with probability 0, if the priors or the loss include it, or if the weights look drawn:
    whole numbers that sum to the number of rows, or that leave out rows of the other classes too.
    """
    present = classes = examples.classes
    given, weights = _classes_given(model), examples.weights
    if examples.origin is not None and weights is not None and model.keeps_empty_classes:
        every, codes = encode(y)
        undrawn = np.isin(codes, places(present, every)).sum() > len(weights)
        bootstrap = (undrawn or weights.sum() == len(codes)) and not (weights % 1).any()
        needed = max((count for _, count, _ in given), default=len(every) if bootstrap else 0)
        if 0 < len(present) < min(needed, len(every)):
            classes = every
    if classes is present:
        require_two_classes(examples)
    for name, _, labels in given:
        _refuse_codes(name, labels, classes)
    if len(present) == 1:
        warn(
            f"y has only one class of positive sample_weight, {label_at(present, 0)!r}, so this "
            "model gives it probability 1 everywhere."
        )
    return None if classes is present else classes


def _with_enough_rows(model: "Learner", examples: Examples) -> Examples:
    """Under `ddof=1`, let no class of several rows count as fewer than two, if weights are shares.

    Shares stand for as many rows as there are. Boosting can leave an easy class less than the one
    row that `ddof` takes. Only the sums are scaled: `counts`, which gives the priors, is not.
    """
    codes, counts, weights = examples.codes, examples.counts, examples.weights
    if weights is None or not getattr(model, "ddof", 0) or counts.max() > ONE_ROW:
        return examples
    two_rows = 2 * counts.sum() / len(codes)
    light = (counts < two_rows) & (count_codes(codes, len(counts)) > 1)
    raised = weights / counts[codes] * two_rows
    return examples._replace(weights=np.where(light[codes], raised, weights))


def _classes_given(model: "Learner") -> list[tuple[str, int, Labels | None]]:
    """List the loss and the priors, each with its number of classes and any names for them."""
    given: list[tuple[str, int, Labels | None]] = []
    if isinstance(loss := model.loss, Loss):
        given.append(("loss", len(loss.classes), loss.classes if loss.named else None))
    if model.priors is not None and not isinstance(model.priors, str):
        shares, labels = read_per_class(model.priors, "priors")
        given.append(("priors", shares.shape[-1], labels))
    return given


def _refuse_codes(name: str, labels: Labels | None, classes: Array) -> None:
    """Refuse to match names to the codes 0, 1, 2, ...

    scikit-learn codes labels in sorted order. But a user may have coded them in any order, and
    nothing tells the two apart, so a guess could silently reverse the costs.
    """
    if labels is None or (places(classes, labels) >= 0).all():
        return
    if classes.dtype.kind in "iu" and (places(classes, range(len(list(labels)))) >= 0).all():
        raise ValueError(
            f"{name} lacks {listing(classes[places(classes, labels) < 0])}: it names "
            f"{listing(labels)}, but y holds the codes {listing(classes)}. Give y those names. If "
            "scikit-learn made the codes, as it does in cross_val_predict, bagging, voting, "
            f"stacking and calibration, give the {name} no class names and list the classes in "
            f"sorted order, or pass {name}= to a bd.CostClassifier around the whole ensemble."
        )
