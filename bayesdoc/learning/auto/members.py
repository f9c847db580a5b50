"""The pool's members. Each learns from the same rows, and scores some as if it had not."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.types import Array, Floats, Indices, Mask
from bayesdoc.discriminants.base import Classifier
from bayesdoc.learning.auto.classifier import is_known
from bayesdoc.learning.auto.features import Features
from bayesdoc.learning.auto.neighbours import Neighbours, some_rows, squared_distances
from bayesdoc.learning.auto.partitions import FOLDS, Partitions, grow
from bayesdoc.learning.base import Learner
from bayesdoc.learning.examples import Summary
from bayesdoc.learning.gaussian import LDA, QDA
from bayesdoc.learning.naive.mixed import NaiveBayes
from bayesdoc.learning.naive.one_parent import OneParentBayes
from bayesdoc.learning.sample import HeldOut

MOST_LINEAR_FEATURES = 2000
MOST_QUADRATIC_CELLS = 1 << 19  # classes times features squared
MOST_TREE_CLASSES = 100
MOST_TREE_CELLS = 1 << 18  # rows times classes
MOST_NEIGHBOURS = 8192
MOST_BUMPS = 300
TREES = 32
K_NEIGHBOURS = 48
POWERS = (1.0, 4.0, 16.0)
AMPLE_ROWS = 10  # for each feature

Reads = Literal["codes", "numbers", "texts"]


class Scorer(Protocol):
    """A fitted model that gives one or more sets of log likelihoods."""

    def scores(self, X: Any) -> Floats:
        """Return an array of shape (sets, K, n)."""


@dataclass(frozen=True, eq=False)
class Densities:
    """One of the library's classifiers, with equal priors."""

    classifier: Classifier

    def scores(self, X: Array) -> Floats:
        blocks = self.classifier.score_blocks(self.classifier.read_rows(X)[0], from_largest=False)
        return np.hstack([scores for _, scores in blocks])[None]


@dataclass(frozen=True, eq=False)
class Bumps:
    """A classifier whose features are Gaussian bumps, one on each of some training rows."""

    centres: Floats
    scales: Floats
    variances: Floats  # of the scaled features
    densities: Densities | None

    def heights(self, X: Floats) -> Floats:
        """Return each bump's height at each row. A missing feature is at its mean distance."""
        squares = squared_distances(X, self.centres, self.scales)
        squares += (np.isnan(X) @ (2 * self.variances))[:, None]
        return np.exp(-squares, out=squares)

    def scores(self, X: Floats) -> Floats:
        assert self.densities is not None
        blocks = row_blocks(len(X), len(self.centres))
        return np.dstack([self.densities.scores(self.heights(X[block])) for block in blocks])


@dataclass(frozen=True, eq=False)
class Member:
    """A model, the view of the table that it `reads`, and whether its gaps are inputs too."""

    name: str
    reads: Reads
    model: Scorer
    linear: bool = False


class Scored(NamedTuple):
    """A member, and its scores of the held-out rows, of shape (sets, K, n)."""

    member: Member
    scores: Floats


@dataclass(frozen=True, eq=False)
class Views:
    """Which columns hold numbers or names, and which hold texts."""

    plain: Indices
    texts: Indices
    features: Features

    def blank(self, rows: Array) -> Mask:
        """Mark the rows that have no value in any column that is used."""
        return np.asarray(~is_known(rows[:, np.append(self.plain, self.texts)]).any(axis=1))

    def of(self, rows: Array) -> dict[Reads, Array]:
        """Show coded rows as each kind of member reads them."""
        codes = rows[:, self.plain].astype(np.float64)
        return {"codes": codes, "numbers": self.features.of(codes), "texts": rows[:, self.texts]}


class Training:
    """Distinct rows in each view, of which those at `held` are to be scored."""

    def __init__(
        self, views: dict[Reads, Array], rows: HeldOut, held: Indices, named: list[int]
    ) -> None:
        self.views, self.held, self.named = views, held, named
        self.Z, (_, self.codes, self.weights, self.removed) = views["numbers"], rows
        self.K, self.folds = int(self.codes.max()) + 1, np.empty(len(self.codes), np.intp)
        self.folds[self.codes.argsort(kind="stable")] = np.arange(len(self.codes)) % FOLDS

    def steps(self) -> list[Callable[[], Iterator[Scored]]]:
        """List the fits that this table can afford."""
        d, K = self.Z.shape[1], self.K
        gaussian, quadratic = self._gaussian, 0 < K * d * d <= MOST_QUADRATIC_CELLS
        steps: list[tuple[bool, Callable[[], Iterator[Scored]]]] = [
            (0 < d <= MOST_LINEAR_FEATURES, partial(gaussian, "LDA", LDA(shrinkage=0.01))),
            (quadratic, partial(gaussian, "QDA", QDA(shrinkage=0.02))),
            (quadratic, partial(gaussian, "QDA", QDA(shrinkage=0.3))),
            (self.views["codes"].size > 0, self._tables),
            (self.views["texts"].size > 0, self._words),
            (d > 0 and K <= MOST_TREE_CLASSES, self._trees),
            (d > 0, self._neighbours),
            (d > 0, self._bumps),
        ]
        return [step for affordable, step in steps if affordable]

    def _gaussian(self, name: str, model: Learner) -> Iterator[Scored]:
        densities, scores = self._fit(model, self.Z)
        yield Scored(Member(name, "numbers", densities, linear=name == "LDA"), scores)

    def _tables(self) -> Iterator[Scored]:
        model, X = OneParentBayes(categorical=self.named), self.views["codes"]
        summary = model.summarise(model.examples(X, self.codes, self.weights))
        estimate = model.estimate(summary)
        for name, each in ("naive Bayes", estimate.naive), ("one-parent Bayes", estimate):
            densities, scores = self._finish(model, summary, each, X[self.held])
            yield Scored(Member(name, "codes", densities), scores)

    def _words(self) -> Iterator[Scored]:
        X = self.views["texts"]
        densities, scores = self._fit(NaiveBayes(text=list(range(X.shape[1]))), X)
        yield Scored(Member("words", "texts", densities, linear=True), scores)

    def _trees(self) -> Iterator[Scored]:
        trees = self._grown[0]
        scores = trees.scores(self.Z[self.held], self.folds[self.held])
        yield Scored(Member("trees", "numbers", trees, linear=True), scores)

    def _neighbours(self) -> Iterator[Scored]:
        kept, own = some_rows(self.codes, MOST_NEIGHBOURS), np.full(len(self.codes), -1)
        own[kept] = np.arange(len(kept))
        rows = self.Z[kept], self.codes[kept], self.weights[kept]
        model = Neighbours(*rows, self._scales(), K_NEIGHBOURS, np.array(POWERS))
        scores = np.empty((len(POWERS), self.K, len(self.held)))
        for fold in range(FOLDS):  # a row's label must not have chosen the scales that judge it
            held = self.held[among := self.folds[self.held] == fold]
            blind = replace(model, scales=self._scales(fold))
            scores[:, :, among] = blind.scores(self.Z[held], own[held], self.removed[held])
        yield Scored(Member("adaptive kernel", "numbers", model), scores)

    def _bumps(self) -> Iterator[Scored]:
        model, scores = self._bumps_with(self._scales())
        # Among many rows, no one label moves the scales, and one fit is four times as fast.
        if len(self.Z) < AMPLE_ROWS * (self.Z.shape[1] + 20):
            for fold in range(FOLDS):
                among = self.folds[self.held] == fold
                scores[:, :, among] = self._bumps_with(self._scales(fold))[1][:, :, among]
        yield Scored(Member("kernel LDA", "numbers", model, linear=True), scores)

    def _bumps_with(self, scales: Floats) -> tuple[Bumps, Floats]:
        variances = self.weights @ (self.Z * scales) ** 2 / self.weights.sum()
        spread = 2 * variances.sum() or 1.0  # the mean squared distance between two rows
        centres = self.Z[: min(MOST_BUMPS, len(self.Z) // 2)]  # the rows are in no order
        bumps = Bumps(centres, scales / math.sqrt(spread), variances / spread, None)
        densities, scores = self._fit(LDA(shrinkage=0.001), bumps.heights(self.Z))
        return replace(bumps, densities=densities), scores

    @cached_property
    def _grown(self) -> tuple[Partitions, Floats]:
        kept = some_rows(self.codes, MOST_TREE_CELLS // max(self.K, 8))
        rows = self.Z[kept], self.codes[kept], self.weights[kept], self.folds[kept]
        # A cell tries a cut for each feature, unless few rows would make the best one a fluke.
        tries = max(4, min(self.Z.shape[1], len(kept) // 32, 32))
        return grow(*rows, TREES, tries, least=max(2, len(kept) // 500))

    def _scales(self, fold: int | None = None) -> Floats:
        """Stretch each feature by what the trees gained from it: all, or those without a fold."""
        if self.K > MOST_TREE_CLASSES:
            return np.ones(self.Z.shape[1])
        gains = self._grown[1].sum(axis=0) if fold is None else self._grown[1][fold]
        return np.sqrt(gains / gains.mean()) if gains.any() else np.ones(len(gains))

    def _fit(self, model: Learner, X: Array) -> tuple[Densities, Floats]:
        summary = model.summarise(model.examples(X, self.codes, self.weights))
        return self._finish(model, summary, model.estimate(summary), X[self.held])

    def _finish(
        self, model: Learner, summary: Summary, estimate: Any, X: Array
    ) -> tuple[Densities, Floats]:
        rows = HeldOut(X, *(each[self.held] for each in (self.codes, self.weights, self.removed)))
        with np.errstate(all="ignore"):
            scores = model.held_out_scores(summary, estimate, rows)[0]
        classifier = model.build(estimate, summary, summary.classes, np.full(self.K, 1 / self.K))
        return Densities(classifier), scores[None]
