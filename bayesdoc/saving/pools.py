"""The JSON forms of `AdaptiveKernel` and `AutoClassifier`. Both hold training rows."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from bayesdoc._core.inputs.labels import label_array, to_list
from bayesdoc._core.inputs.vocabulary import Vocabulary
from bayesdoc._core.types import Floats, Indices
from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.learning.auto.classifier import LikelihoodClassifier
from bayesdoc.learning.auto.features import Features
from bayesdoc.learning.auto.members import Bumps, Densities, Member, Reads, Views
from bayesdoc.learning.auto.neighbours import NeighbourEstimate, Neighbours
from bayesdoc.learning.auto.partitions import Partitions
from bayesdoc.learning.auto.pool import Pool, Trial
from bayesdoc.saving.calibration import read_calibration, write_calibration
from bayesdoc.saving.document import Parts, read_classes, read_parts, write_parts
from bayesdoc.saving.fitted import Field
from bayesdoc.saving.linear import one_each, write_classes
from bayesdoc.saving.losses import read_actions, write_actions
from bayesdoc.saving.strict_json import Node, write_labels

LARGEST = 1e50  # of a standardised number, so that no product of a few overflows
TYPES = {"densities": Densities, "bumps": Bumps, "neighbours": Neighbours, "trees": Partitions}


def write_likelihoods(classifier: LikelihoodClassifier) -> dict[str, Any]:
    """Write the classifier of either model."""
    model: Any = classifier.model
    names, vocabulary = classifier.features, classifier.vocabulary
    if vocabulary is None:
        body = vars(model) | {"neighbours": _fields(model.neighbours)}
    else:
        outcomes = [x if x is None else write_labels(x, "name") for x in vocabulary.outcomes]
        views, pairs = model.views, zip(model.members, model.slopes, strict=True)
        lists = {
            key: [x.tolist() for x in getattr(views.features, key)] for key in ("knots", "values")
        }
        body = {"names": outcomes, "words": list(vocabulary.texts)}
        body |= {"plain": views.plain, "texts": views.texts, "map": vars(views.features) | lists}
        body["members"] = [
            vars(member) | {"model": _write_scorer(member.model), "slopes": slopes}
            for member, slopes in pairs
        ]
        body["biases"] = model.biases
    return {
        "features": None if names is None else write_labels(names, "feature"),
        "classes": write_classes(classifier),
        "seen": classifier.seen,
        "loss": write_actions(classifier.given_loss),
        "calibration": write_calibration(classifier.calibration),
        "model": body,
    }


def read_kernel(node: Node) -> LikelihoodClassifier:
    """Read the classifier of an `AdaptiveKernel`."""
    rows, mean, inverse = node["model"].fields("neighbours", "mean", "inverse_deviation")
    K, d = len(node["seen"].items()), len(mean.numbers(1))
    if len((neighbours := _read_neighbours(rows, K, d)).powers) != 1:
        raise rows["powers"].expected("a list of one number")
    model = NeighbourEstimate(neighbours, mean.shaped(d), inverse.shaped(d))
    return _classifier(node, model, d, None)


def read_pool(node: Node) -> LikelihoodClassifier:
    """Read the classifier of an `AutoClassifier`."""
    keys = "names", "words", "plain", "texts", "map", "members", "biases"
    names, words, plain, texts, features, members, biases = node["model"].fields(*keys)
    outcomes = tuple(
        label_array([]) if x.value == [] else None if x.value is None else x.labels()
        for x in names.items()
    )
    K, d = len(node["seen"].items()), len(outcomes)
    worded, columns = _indices(words, d).tolist(), _indices(plain, d)
    views = Views(columns, _indices(texts, d), _read_features(features, len(columns)))
    if (
        set(columns) & set(worded)
        or set(views.texts) - set(worded)
        or any(outcomes[j] is None for j in worded)
    ):
        raise words.fault("must list all the texts, and no plain column or column of numbers")
    width = len(views.features.numbers) + len(views.features.means)
    widths: dict[Reads, int] = {"codes": len(columns), "numbers": width, "texts": len(views.texts)}
    found = [_read_member(member, K, widths) for member in members.items()]
    pool = Pool(views, tuple(m for m, _ in found), tuple(s for _, s in found), _small(biases, K))
    return _classifier(node, pool, d, Vocabulary(outcomes, np.nan, tuple(worded)))


def _classifier(
    node: Node, model: Any, d: int, vocabulary: Vocabulary | None
) -> LikelihoodClassifier:
    keys = "features", "classes", "seen", "loss", "calibration", "model"
    features, classes, seen, loss, calibration, _ = node.fields(*keys)
    labels, (priors,) = read_classes(classes, "prior")
    names = None if features.value is None else features.labels()
    if not d or (names is not None and len(names) != d):
        raise features.expected(f"a label for each feature, and the model has {d}")
    if not len(known := _indices(seen, len(labels))) or (np.diff(known) <= 0).any():
        raise seen.expected("the positions of one or more classes, in order")
    return node.build(
        LikelihoodClassifier(model, labels, known, d, names, vocabulary).replace,
        priors=one_each(priors),
        loss=read_actions(loss, labels),
        calibration=read_calibration(calibration, len(labels)),
    )


def _read_features(node: Node, d: int) -> Features:
    keys = "numbers", "knots", "values", "holed", "dummies", "means"
    numbers, knots, values, holed, dummies, means = node.fields(*keys)
    columns, xs = _indices(numbers, d), tuple(x.numbers(1) for x in knots.items())
    if not len(columns) == len(xs) == len(values.items()) or not all(map(len, xs)):
        raise knots.fault("and the values must hold some numbers for each of the columns")
    ys = tuple(_small(y, len(x)) for x, y in zip(xs, values.items(), strict=True))
    if len(rows := dummies.items()) != 2:
        raise dummies.expected("a list of columns, and a list of codes")
    owners, flags = _indices(rows[0], d), _indices(holed, len(columns))
    pairs = np.array([owners, _indices(rows[1], 1 << 30, len(owners))])
    return Features(columns, xs, ys, flags, pairs, _small(means, len(flags) + len(owners)))


def _write_scorer(model: Any) -> dict[str, Any]:
    name = next(name for name, kind in TYPES.items() if type(model) is kind)
    if name == "densities":
        found = model.classifier
        parts = Parts(found.densities, found.priors, None, None, None, found.estimated)
        return {"type": name} | write_parts(parts)
    inner = {"densities": _write_scorer(model.densities)} if name == "bumps" else {}
    return {"type": name, **_fields(model), **inner}


def _fields(model: Any) -> dict[str, Any]:
    """List what a dataclass was made from, without what it has cached since."""
    return {field.name: getattr(model, field.name) for field in fields(model)}


def _read_member(node: Node, K: int, widths: dict[Reads, int]) -> tuple[Member, Floats]:
    name, reads, model, linear, slopes = node.fields("name", "reads", "model", "linear", "slopes")
    kind = model["type"].choice(TYPES)
    view: Any = reads.choice(widths if kind == "densities" else ["numbers"])
    scorer: Any = _READERS[kind](model.without("type"), K, widths[view])
    member = Member(str(name.label()), view, scorer, linear.flag())
    sets = len(scorer.powers) if kind == "neighbours" else 1
    return member, _small(slopes, sets * (1 + member.linear))


def _read_densities(node: Node, K: int, d: int) -> Densities:
    classifier = node.build(BayesClassifier, **read_parts(node)._asdict())
    if (len(classifier.classes), classifier.n_features) != (K, d):
        raise node.fault(f"must have {K} classes and {d} features")
    return Densities(classifier)


def _read_bumps(node: Node, K: int, d: int) -> Bumps:
    centres, scales, variances, inner = node.fields("centres", "scales", "variances", "densities")
    inner["type"].choice(["densities"])
    m = len(centres.items())
    bumps = Bumps(_small(centres, m, d), _small(scales, d), _small(variances, d, least=0), None)
    return replace(bumps, densities=_read_densities(inner.without("type"), K, m))


def _read_neighbours(node: Node, K: int, d: int) -> Neighbours:
    keys = "centres", "codes", "weights", "scales", "k", "powers"
    centres, codes, weights, scales, k, powers = node.fields(*keys)
    classes, amounts = _read_rows(codes, weights, K)
    if len(set(classes.tolist())) < K:
        raise codes.fault("must give every class a row")
    if not k.count():
        raise k.expected("1 or more")
    rows, exponents = _small(centres, len(classes), d), _small(powers, len(powers.items()), least=0)
    return Neighbours(rows, classes, amounts, _small(scales, d), k.count(), exponents)


def _read_trees(node: Node, K: int, d: int) -> Partitions:
    keys = "trees", "features", "cuts", "children", "missing", "ratios"
    trees, features, cuts, children, missing, ratios = node.fields(*keys)
    n, leaves = len(cuts.numbers(1)), ratios.numbers(2).shape[1]
    cut, first = _indices(features, d, n, least=-1), _indices(children, n, n)
    if not 0 < trees.count() <= n:
        raise trees.expected(f"from 1 to {n}")
    if not np.where(cut < 0, first < leaves, (first > np.arange(n)) & (first < n - 1)).all():
        raise children.fault("must lead from each node to two later ones, or to a leaf")
    sides, shares = _indices(missing, 2, n), _small(ratios, K, leaves, least=0)
    return Partitions(trees.count(), cut, cuts.shaped(n), first, sides, shares)


_READERS = {
    "densities": _read_densities,
    "bumps": _read_bumps,
    "neighbours": _read_neighbours,
    "trees": _read_trees,
}


def _read_rows(codes: Node, weights: Node, K: int) -> tuple[Indices, Floats]:
    classes = _indices(codes, K)
    amounts = _small(weights, len(classes), least=0)
    if not len(classes) or not amounts.all():
        raise weights.expected("one or more numbers above 0")
    return classes, amounts


def _small(node: Node, *shape: int, least: float = -LARGEST) -> Floats:
    values = np.empty(0) if node.value == [] and shape == (0,) else node.shaped(*shape)
    if ((values < least) | (values > LARGEST)).any():
        raise node.fault(f"must hold numbers from {least:g} to {LARGEST:g}")
    return values


def _indices(node: Node, stop: int, count: int | None = None, least: int = 0) -> Indices:
    values = _small(node, len(node.items()) if count is None else count, least=least)
    if ((values >= stop) | (values % 1 > 0)).any():
        raise node.fault(f"must hold whole numbers below {stop}")
    return values.astype(np.intp)


def _read_trial(node: Node, model: Any) -> Trial:
    scores, codes, weights = node.fields("scores", "codes", "weights")
    classes, amounts = _read_rows(codes, weights, K := int((model.class_counts_ > 0).sum()))
    return Trial(_small(scores, K, len(classes)), classes, amounts)


def _read_weights(node: Node, _: Any) -> dict[str, float]:
    pairs = (item.fields("name", "weight") for item in node.items())
    return {str(name.label()): weight.number() for name, weight in pairs}


def _read_kinds(node: Node, model: Any) -> dict[Any, str]:
    kinds = [item.choice(("numbers", "names", "words", "ignored")) for item in node.items()]
    if len(kinds) != model.n_features_in_:
        raise node.expected(f"a list of {model.n_features_in_}, one for each feature")
    names = model.classifier_.features
    return dict(zip(range(len(kinds)) if names is None else to_list(names), kinds, strict=True))


FIELDS = {
    "kinds_": Field(lambda model, _: list(model.kinds_.values()), _read_kinds),
    "weights_": Field(
        lambda model, _: [{"name": name, "weight": w} for name, w in model.weights_.items()],
        _read_weights,
    ),
    "trial": Field(lambda model, _: vars(model.estimate_.trial), _read_trial),
}
