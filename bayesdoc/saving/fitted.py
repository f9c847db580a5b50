"""What a model learned besides its classifier: the fields that are saved, and what they imply.

A reader is given the model so far, which already has its classifier, classes and counts.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bayesdoc._core.inputs.labels import places, to_list
from bayesdoc._core.types import Array, Floats
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.multinomial import Multinomial, Presence
from bayesdoc.densities.tokens import tokenise
from bayesdoc.estimation.shrinkage import Estimate
from bayesdoc.learning.cross_validation import Search
from bayesdoc.saving.covariances import read_columns
from bayesdoc.saving.densities import read_density, write_density
from bayesdoc.saving.strict_json import Node, write_labels, write_unbounded


class Field(NamedTuple):
    """How one key of "fitted" is saved.

    Attributes:
        write: Takes the model and the key, and returns the JSON.
        read: Takes the JSON and the model, and returns the value. That goes in `estimate_`, and
            is also an attribute of the model if the key ends in "_".
    """

    write: Callable[[Any, str], Any]
    read: Callable[[Node, Any], Any]


def with_rows(model: Any, values: Any) -> list[Any]:
    """Keep the entries of the classes that have rows."""
    return [value for value, count in zip(values, model.class_counts_, strict=True) if count]


def padded(model: Any, values: Array) -> Array:
    """Give NaN to the classes that have no rows."""
    result: Array = model.memory_.summary.by_class(values, model.classes_, np.nan)
    return result


def _write_per_class(model: Any, key: str) -> Array:
    values: Array = getattr(model, key)[model.class_counts_ > 0]
    return values


def _read_per_class(node: Node, model: Any, *rest: int) -> Floats:
    if (values := node.shaped(int((model.class_counts_ > 0).sum()), *rest)).min() < 0:
        raise node.fault("must hold no negative number")
    return values


def _read_directions(node: Node, model: Any) -> Array:
    counts = _read_per_class(node, model)
    if (counts % 1).any() or counts.max() > model.n_features_in_:
        raise node.expected(f"whole numbers from 0 to {model.n_features_in_}")
    return padded(model, counts.astype(np.intp))


def _write_columns(model: Any, key: str) -> Array:
    names, columns = model.classifier_.features, getattr(model, key)
    return np.asarray(columns) if names is None else places(columns, names)


def _read_columns(node: Node, model: Any) -> Array:
    names, columns = model.classifier_.features, read_columns(node, model.n_features_in_)
    return columns if names is None else np.asarray(names[columns])


def _for_each_feature(node: Node, model: Any) -> list[Node]:
    if len(items := node.items()) != model.n_features_in_:
        raise node.expected(f"a list of {model.n_features_in_}, one for each feature")
    return items


def _read_kinds(node: Node, model: Any) -> dict[Any, str]:
    items, names = _for_each_feature(node, model), model.classifier_.features
    kinds = [item.choice(("gaussian", "categorical", "words")) for item in items]
    return dict(zip(range(len(kinds)) if names is None else to_list(names), kinds, strict=True))


def _write_gaussians(model: Any, _: str) -> list[Any] | None:
    if model.gaussians() is model.estimate_.densities:
        return None
    return list(map(write_density, model.gaussians(), with_rows(model, model.classes_)))


def _read_gaussians(node: Node, model: Any) -> list[Gaussian]:
    densities = model.estimate_.densities
    gaussians: list[Any] = densities if node.value is None else [*map(read_density, node.items())]
    if len(gaussians) != len(densities) or not all(
        type(g) is Gaussian and g.n_features == model.n_features_in_ and g.rank == gaussians[0].rank
        for g in gaussians
    ):
        raise node.fault("or else the classifier must hold a Gaussian for each class with rows")
    return gaussians


def _write_search(model: Any, _: str) -> dict[str, Any] | None:
    if (search := model.search_) is None:
        return None
    tables = {key: list(map(write_unbounded, getattr(search, key))) for key in ("risk", "brier")}
    return {"pooling": search.pooling, "shrinkage": search.shrinkage} | tables


def _read_search(node: Node, _: Any) -> Search | None:
    if node.value is None:
        return None
    pooling, shrinkage, *tables = node.fields("pooling", "shrinkage", "risk", "brier")
    alphas, betas = pooling.numbers(1), shrinkage.numbers(1)
    for table in tables:
        if len(table.items()) != len(alphas):
            raise table.expected(f"{len(alphas)} rows, one for each weight of pooling")
    risk, brier = (np.array([row.unbounded(len(betas)) for row in t.items()]) for t in tables)
    return Search(alphas, betas, risk, brier)


def _write_words(model: Any, _: str) -> list[Any]:
    if model.memory_.summary.settings["tokeniser"] not in (None, tokenise):
        raise ValueError(
            "This TextClassifier has a tokeniser of its own, and JSON holds no code. Fit it with "
            "tokeniser=None, on texts whose tokens you have joined with spaces, or use pickle."
        )
    return write_labels(model.words_, "word")


def _read_words(node: Node, model: Any) -> Array:
    words, d = node.value, model.n_features_in_
    texts = isinstance(words, list) and set(map(type, words)) == {str}
    if not (texts and len(set(words)) == len(words) == d):
        raise node.expected(f"{d} different strings, one for each feature")
    return np.fromiter(words, object, d)


COUNT = Field(lambda model, key: int(getattr(model, key)), lambda node, _: node.count())
FLAG = Field(lambda model, key: bool(getattr(model, key)), lambda node, _: node.flag())
NUMBER = Field(lambda model, key: float(getattr(model, key)), lambda node, _: node.number())
COLUMNS = Field(_write_columns, _read_columns)
COLUMN_LIST = Field(_write_columns, lambda node, model: to_list(_read_columns(node, model)))
PER_CLASS = Field(_write_per_class, lambda node, m: padded(m, _read_per_class(node, m)))
PER_CLASS_AND_FEATURE = Field(
    _write_per_class, lambda node, m: padded(m, _read_per_class(node, m, m.n_features_in_))
)
DIRECTIONS = Field(lambda m, key: _write_per_class(m, key).astype(int), _read_directions)
GAUSSIANS = Field(_write_gaussians, _read_gaussians)
COMPONENTS = Field(
    lambda model, _: model.estimate_.n_components,
    lambda node, _: None if node.value is None else node.count(),
)
SEARCH = Field(_write_search, _read_search)
VARIANCES = Field(
    lambda model, key: None if (v := getattr(model, key)) is None else write_unbounded(v),
    lambda node, model: None if node.value is None else node.unbounded(model.n_features_in_),
)
CATEGORIES = Field(
    lambda model, key: [write_labels(column, "category") for column in getattr(model, key)],
    lambda node, model: [column.labels() for column in _for_each_feature(node, model)],
)
KINDS = Field(lambda model, key: list(getattr(model, key).values()), _read_kinds)
WORDS = Field(_write_words, _read_words)
BINARY = Field(lambda m, key: bool(m.memory_.summary.settings[key]), lambda node, _: node.flag())


def complete_gaussians(model: Any) -> None:
    """Add the means, and the Gaussians from which covariances and coordinates come."""
    estimate, seen = model.estimate_, model.class_counts_ > 0
    first, weights = estimate.gaussians[0], model.shrinkage_[seen]
    repaired = model.repaired_directions_[seen]
    estimate.found = Estimate(estimate.gaussians, weights, repaired, first.support)
    estimate.settled = {}
    model.means_ = padded(model, np.array([gaussian.mean for gaussian in estimate.gaussians]))
    model.dropped_directions_ = first.n_features - first.rank


def complete_counts(model: Any) -> None:
    """Add the probability of each word or flag."""
    densities = model.estimate_.densities
    if not all(type(density) in (Multinomial, Presence) for density in densities):
        raise ValueError(f"A {type(model).__name__}'s densities must be Multinomial or Presence.")
    model.probabilities_ = padded(model, np.array([density.p for density in densities]))


def complete_text(model: Any) -> None:
    """Add what turns a text into counts."""
    complete_counts(model)
    if model.classifier_.features is not None:
        raise ValueError('A TextClassifier lists its "words_", and so has no "features".')
    model.vocabulary_ = {word: j for j, word in enumerate(model.words_)}
    model.memory_.summary.settings.update(binary=model.estimate_.binary, tokeniser=None)
    del model.n_features_in_


def complete_logistic(model: Any) -> None:
    """Add the weights."""
    weights = model.classifier_.weights[model.class_counts_ > 0]
    model.coef_ = weights[1:] if len(weights) == 2 else weights


def complete_costs(model: Any) -> None:
    """Add the inner model, with its features, and its calibrator."""
    model.estimator_, model.calibrator_ = model.classifier_.model, model.classifier_.calibrator
    model.textbook_ = model.classifier_.replace(calibrator=None)
    del model.n_features_in_
    for name in ("n_features_in_", "feature_names_in_"):
        if hasattr(model.estimator_, name):
            setattr(model, name, getattr(model.estimator_, name))
