"""The JSON form of a fitted model: its arguments, its classifier, and what else it learned.

To save a new model, add a line to `MODELS`, and a sample to tests/saving/saved. If its classifier
is of a new type, add that to `CLASSIFIERS` too.
"""

from collections.abc import Callable, Mapping
from types import MappingProxyType, SimpleNamespace
from typing import Any, NamedTuple, NoReturn

import numpy as np

from bayesdoc._core.errors import NotMergeableError
from bayesdoc._core.inputs.labels import to_list
from bayesdoc.decision.calibration import Calibration
from bayesdoc.decision.loss import Loss
from bayesdoc.discriminants.base import Classifier
from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.learning.any_density import DensityClassifier
from bayesdoc.learning.auto.neighbours import AdaptiveKernel
from bayesdoc.learning.auto.pool import AutoClassifier
from bayesdoc.learning.base import Learner
from bayesdoc.learning.cost_classifier import CostClassifier
from bayesdoc.learning.examples import Summary
from bayesdoc.learning.foreign import ModelClassifier
from bayesdoc.learning.gaussian import LDA, QDA, GaussianNB
from bayesdoc.learning.logistic import LogisticRegression
from bayesdoc.learning.memory import Memory
from bayesdoc.learning.naive.categories import CategoricalNB
from bayesdoc.learning.naive.counts import BernoulliNB, MultinomialNB
from bayesdoc.learning.naive.mixed import NaiveBayes
from bayesdoc.learning.naive.one_parent import OneParentBayes
from bayesdoc.learning.naive.text import TextClassifier
from bayesdoc.learning.rda import RDA
from bayesdoc.saving import fitted, pools
from bayesdoc.saving.arguments import read_arguments, write_arguments
from bayesdoc.saving.calibration import read_calibration, write_calibration
from bayesdoc.saving.calibrators import read_calibrator, write_calibrator
from bayesdoc.saving.document import Parts, read_classes, read_parts, write_parts
from bayesdoc.saving.heading import write_file
from bayesdoc.saving.linear import one_each, read_linear, write_classes, write_linear
from bayesdoc.saving.losses import read_actions, write_actions
from bayesdoc.saving.strict_json import Node


class Form(NamedTuple):
    """How one kind of model is saved.

    Attributes:
        kind: The model's class.
        fields: The keys of "fitted", in the order in which they are read.
        complete: Sets the attributes that follow from the rest, and so are not saved.
        classifier: The key in `CLASSIFIERS` of its `classifier_`.
    """

    kind: type[Learner]
    fields: Mapping[str, fitted.Field] = MappingProxyType({})
    complete: Callable[[Any], None] = lambda model: None
    classifier: str = "BayesClassifier"


def model_to_json(model: Learner) -> str:
    """Write a model as a file of its own."""
    return write_file(*write_model(model))


def write_model(model: Learner) -> tuple[str, dict[str, Any]]:
    """Return the name of a fitted model's kind, and its form."""
    name = next((name for name, kind in KINDS.items() if type(model) is kind), None)
    if name is None:
        raise ValueError(
            f"A {type(model).__name__} has no JSON form, and a subclass may act otherwise than "
            "its parent. Save model.classifier_.to_json(), or use pickle."
        )
    form, (write, _) = MODELS[name], CLASSIFIERS[MODELS[name].classifier]
    # These come before the arguments, since what they refuse has a more exact cure.
    classifier = write(model.classifier_)
    learned = {key: field.write(model, key) for key, field in form.fields.items()}
    # Any loss brings the same calibration, and an opened model has no rows to find it from.
    calibrates = model.calibrates(Loss.zero_one([0, 1]))
    return name, {
        "arguments": write_arguments(model, KINDS),
        "classifier": classifier,
        "class_counts": model.class_counts_,
        "calibration": write_calibration(model.memory_.calibration if calibrates else None),
        "fitted": learned,
    }


def read_model(name: str, node: Node) -> Learner:
    """Read what `write_model` wrote."""
    kind, fields, complete, its_classifier = MODELS[name]
    keys = "arguments", "classifier", "class_counts", "calibration", "fitted"
    arguments, classifier, counts, calibration, learned = node.fields(*keys)
    model = read_arguments(arguments, kind, KINDS)
    arguments.build(model.calibrates, loss=None)  # for its check
    _adopt(model, CLASSIFIERS[its_classifier][1](classifier), counts, calibration)
    for (key, field), child in zip(fields.items(), learned.fields(*fields), strict=True):
        setattr(model.estimate_, key, value := field.read(child, model))
        if key.endswith("_"):
            setattr(model, key, value)
    node.build(complete, model=model)
    return model


def _adopt(model: Learner, classifier: Classifier, counts: Node, calibration: Node) -> None:
    """Set what `fit` sets on every model."""
    classes, names, d = classifier.classes, classifier.features, classifier.n_features
    weights = counts.shaped(len(classes))
    if weights.min() < 0 or not 0 < weights.sum() < np.inf or classifier.priors[weights == 0].any():
        raise counts.expected("0 or more for each class, and above 0 wherever the prior is")
    seen = weights > 0
    found = read_calibration(calibration, int(seen.sum()))
    summary = _NoSums(None, classes[seen], weights[seen], weights[seen], names, d, {})
    model.memory_ = _SavedMemory(summary, found)
    model.classifier_, model.textbook_ = classifier, classifier.replace(calibration=None)
    model.classes_, model.class_counts_, model.priors_ = classes, weights, classifier.priors.copy()
    model.n_features_in_, model.estimate_ = d, SimpleNamespace()
    if names is not None:
        model.feature_names_in_ = names.astype(object)
    if isinstance(classifier, BayesClassifier):
        model.estimate_.densities = fitted.with_rows(model, classifier.class_densities)


class _NoSums(Summary):
    """The classes and columns of an opened model."""

    @property
    def statistics(self) -> NoReturn:
        raise NotMergeableError(
            "A model that from_json opened cannot partial_fit or merge, since JSON holds no "
            "running sums. Call fit on all the rows, or keep a model that is learning by pickle."
        )


class _SavedMemory(Memory):
    """The calibration, in place of the rows that gave it."""

    def __init__(self, summary: Summary, calibration: Calibration | None) -> None:
        super().__init__(summary)
        self.scored, self.calibration = None, calibration

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)


def _write_bayes(c: BayesClassifier) -> dict[str, Any]:
    parts = Parts(c.densities, c.priors, c.given_loss, c.features, c.calibration, c.estimated)
    return write_parts(parts)


def _read_bayes(node: Node) -> BayesClassifier:
    return node.build(BayesClassifier, **read_parts(node)._asdict())


def _write_wrapped(classifier: ModelClassifier) -> dict[str, Any]:
    model, calibrator = classifier.model, classifier.calibrator
    if model is not None and type(model) not in KINDS.values():
        raise ValueError(
            f"This CostClassifier holds a {type(model).__name__}, which is not one of bayesdoc's "
            "models and has no JSON form. Save its calibrator and its loss, by "
            "model.calibrator_.to_json() and model.loss.to_json(), and model.estimator_ by its "
            "own library's means."
        )
    name, body = (None, {}) if model is None else write_model(model)
    return {
        "classes": write_classes(classifier, frequency=classifier.frequencies),
        "loss": write_actions(classifier.given_loss),
        "estimator": None if model is None else {"type": name} | body,
        "calibrator": None if calibrator is None else write_calibrator(calibrator),
    }


def _read_wrapped(node: Node) -> Classifier:
    classes, loss, inner, calibrator = node.fields("classes", "loss", "estimator", "calibrator")
    labels, (priors, frequencies) = read_classes(classes, "prior", "frequency")
    shares = one_each(frequencies)
    if shares.min() < 0 or shares.max() > 1 or not shares.any():
        raise classes.fault("must have frequencies from 0 to 1, and not all 0")
    model = correction = None
    if inner.value is not None:
        model = read_model(inner["type"].choice(MODELS), inner.without("type"))
    if calibrator.value is not None:
        correction = read_calibrator(calibrator)
    seen = to_list(labels[shares > 0])
    if model is None and len(seen) > 1:
        raise inner.expected("a model")
    for place, part in ((inner, model), (calibrator, correction)):
        if part is not None and to_list(part.classes_) != seen:
            raise place.fault("must have the classes whose frequency is above 0, in their order")
    return node.build(
        ModelClassifier(labels, model, shares).replace,
        priors=one_each(priors),
        loss=read_actions(loss, labels),
        calibrator=correction,
    )


# How each type of `classifier_` is written, and read.
CLASSIFIERS: dict[str, tuple[Callable[[Any], dict[str, Any]], Callable[[Node], Classifier]]] = {
    "BayesClassifier": (_write_bayes, _read_bayes),
    "LinearClassifier": (write_linear, read_linear),
    "ModelClassifier": (_write_wrapped, _read_wrapped),
    "kernel": (pools.write_likelihoods, pools.read_kernel),
    "pool": (pools.write_likelihoods, pools.read_pool),
}

_ITERATIONS = {"n_iter_": fitted.COUNT, "converged_": fitted.FLAG}
_GAUSSIAN = _ITERATIONS | {
    "shrinkage_": fitted.PER_CLASS,
    "repaired_directions_": fitted.DIRECTIONS,
    "dropped_features_": fitted.COLUMNS,
    "gaussians": fitted.GAUSSIANS,
}
_LDA = _GAUSSIAN | {"n_components": fitted.COMPONENTS}
_RDA = _GAUSSIAN | {"pooling_": fitted.NUMBER, "search_": fitted.SEARCH}
_COUNTS = {"feature_counts_": fitted.PER_CLASS_AND_FEATURE}
_TEXT = {"binary": fitted.BINARY, "words_": fitted.WORDS}
_LOGISTIC = _ITERATIONS | {"prior_variance_": fitted.VARIANCES}

# These names and keys are part of the format, and stay even if a class or an attribute is renamed.
MODELS = {
    "LDA": Form(LDA, _LDA, fitted.complete_gaussians),
    "QDA": Form(QDA, _GAUSSIAN, fitted.complete_gaussians),
    "GaussianNB": Form(GaussianNB, _GAUSSIAN, fitted.complete_gaussians),
    "RDA": Form(RDA, _RDA, fitted.complete_gaussians),
    "MultinomialNB": Form(MultinomialNB, _COUNTS, fitted.complete_counts),
    "BernoulliNB": Form(BernoulliNB, _COUNTS, fitted.complete_counts),
    "CategoricalNB": Form(CategoricalNB, {"categories_": fitted.CATEGORIES}),
    "NaiveBayes": Form(NaiveBayes, {"kinds_": fitted.KINDS}),
    "OneParentBayes": Form(OneParentBayes, {"parents_": fitted.COLUMN_LIST}),
    "TextClassifier": Form(TextClassifier, _TEXT, fitted.complete_text),
    "DensityClassifier": Form(DensityClassifier, {"dropped_features_": fitted.COLUMNS}),
    "LogisticRegression": Form(
        LogisticRegression, _LOGISTIC, fitted.complete_logistic, "LinearClassifier"
    ),
    "CostClassifier": Form(CostClassifier, {}, fitted.complete_costs, "ModelClassifier"),
    "AdaptiveKernel": Form(AdaptiveKernel, classifier="kernel"),
    "AutoClassifier": Form(AutoClassifier, pools.FIELDS, classifier="pool"),
}
KINDS = {name: form.kind for name, form in MODELS.items()}
