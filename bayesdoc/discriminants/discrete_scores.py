"""Kernels for counts, yes-or-no features, categories, and products of any densities."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.inputs.features import refuse_infinity, refuse_negative, refuse_non_binary
from bayesdoc._core.inputs.sparse import (
    Rows,
    Sparse,
    blocks_of,
    entries,
    tidied,
    times,
    with_entries,
)
from bayesdoc._core.types import Array, Floats
from bayesdoc.densities.base import Density
from bayesdoc.densities.discrete import Categorical
from bayesdoc.densities.independent import Independent
from bayesdoc.densities.multinomial import Multinomial, Presence, present
from bayesdoc.discriminants.scoring import Scorer

Chooser = Callable[[Sequence[Density]], Scorer]


class Weighted(Scorer):
    """Scores that are linear in the row, wₖᵀx + bₖ, from one product for all the classes.

    Taking w₁ from every wₖ changes no posterior, and leaves the first class nothing to multiply.
    With a probability of zero there are no finite weights, and the literal form serves.
    """

    weights: Floats | None = None

    def set_weights(self, logs: Floats, offsets: Floats) -> None:
        """Keep weights of shape (K, d), if all are finite."""
        if np.isfinite(logs).all():
            self.weights = np.subtract(logs[1:].T, logs[0][:, None], order="C")
            self.offsets = offsets - offsets.max()

    def blocks(self, X: Rows) -> Iterator[slice]:
        if isinstance(X, Sparse):  # each block costs a SciPy matrix, so they are larger
            return blocks_of(X, len(self.densities), least=2048)
        # Each block rereads the weights, so wide rows come in blocks larger than the cache.
        return blocks_of(X, len(self.densities), least=max(32, min(512, (1 << 20) // X.shape[1])))

    def product(self, X: Rows, weights: Floats) -> Floats:
        """Return scores of shape (K, n)."""
        scores = np.zeros((len(self.densities), X.shape[0]))
        scores[1:] = times(X, weights)
        return scores

    def literal(self, X: Any) -> Floats:
        """Score a block that the product cannot, such as one with missing cells."""
        return super().__call__(tidied(X)) - self.offsets[:, None]  # type: ignore[arg-type]


class Counts(Weighted):
    """ln Π pⱼ^xⱼ = Σ xⱼ ln pⱼ, so the weights are the log probabilities."""

    def __init__(self, densities: Sequence[Multinomial]) -> None:
        super().__init__(densities)
        if all(density.trials is None for density in densities):
            self.set_weights(log(np.array([density.p for density in densities])), self.offsets)

    def __call__(self, X: Rows) -> Floats:
        if self.weights is not None and entries(X).min(initial=0) >= 0:
            scores = self.product(X, self.weights)
            if math.isfinite(np.vdot(scores, scores)):
                return scores
        return self.literal(X)

    def refuse(self, X: Rows, first_row: int, names: Array | None) -> None:
        refuse_infinity(X, first_row, names)
        refuse_negative(X, first_row, names)


class Flags(Weighted):
    """Σ ln(1 - pⱼ) + Σ bⱼ ln(pⱼ / (1 - pⱼ)) for flags b, so the weights are the log odds."""

    def __init__(self, densities: Sequence[Presence]) -> None:
        super().__init__(densities)
        self.threshold = densities[0].threshold
        p = np.array([density.p for density in densities])
        absent = np.log1p(-p)
        self.set_weights(log(p) - absent, absent.sum(axis=1))

    def __call__(self, X: Rows) -> Floats:
        X = tidied(X)
        cells, flags = entries(X), present(X, self.threshold)
        if self.threshold is None:
            plain = (cells == flags).all()
        else:
            plain = cells.dtype.kind != "f" or np.isfinite(cells).all()
        if self.weights is None or not plain:
            return self.literal(X)
        return self.product(with_entries(X, flags), self.weights)

    def refuse(self, X: Rows, first_row: int, names: Array | None) -> None:
        refuse_infinity(X, first_row, names)
        if self.threshold is None:
            refuse_non_binary(X, first_row, names)


class Tables(Scorer):
    """Σⱼ ln P(xⱼ | class): one look-up for each cell fetches the terms of all the classes.

    The columns' tables stand end to end. Each has -inf before it, for code -1, which is an
    impossible outcome, and 0 after it, for a missing one.
    """

    least_rows = 16

    def __init__(self, columns: Sequence[Sequence[Categorical]]) -> None:
        super().__init__(columns[0])
        edge = np.ones((len(columns[0]), 1))
        tables = [np.hstack([0 * edge, [each.p for each in column], edge]) for column in columns]
        self.table = np.ascontiguousarray(log(np.hstack(tables)).T)
        self.sizes = np.array([[len(column[0].p)] for column in columns])
        self.starts = (self.sizes + 2).cumsum(axis=0) - self.sizes - 1
        self.width = len(columns) * (len(edge) + 1)

    def __call__(self, X: Array) -> Floats:
        codes = np.fmin(X.T, self.sizes) if X.dtype.kind == "f" else X.T
        index = np.add(codes, self.starts, dtype=np.intp, casting="unsafe", order="C")
        scores: Floats = np.add.reduce(self.table.take(index, axis=0, mode="clip"))
        return np.ascontiguousarray(scores.T)


class Product(Scorer):
    """ln Π p = Σ ln p: each part has its own kernel, and the categorical parts share one."""

    def __init__(self, densities: Sequence[Independent], choose: Chooser) -> None:
        super().__init__(densities)
        self.terms: list[tuple[Scorer, list[int] | slice]] = []
        named: list[list[Categorical]] = []
        places: list[int] = []
        for g, own in enumerate(densities[0].columns):
            parts = [density.parts[g] for density in densities]
            if categoricals := _all(parts, Categorical):
                named.append(categoricals)
                places += own
            else:
                self.terms.append((choose(parts), _as_slice(list(own))))
        if named:
            self.terms.append((Tables(named), _as_slice(places)))
        self.offsets = np.sum([kernel.offsets for kernel, _ in self.terms], axis=0)
        self.width = max(kernel.width for kernel, _ in self.terms)
        self.least_rows = max(kernel.least_rows for kernel, _ in self.terms)

    def __call__(self, X: Array) -> Floats:
        (first, own), *others = self.terms
        scores = first(X[:, own])
        for kernel, own in others:
            scores += kernel(X[:, own])
        return scores


def discrete_scorer(densities: Sequence[Density], choose: Chooser) -> Scorer:
    """Pick the kernel for densities that are not Gaussian. `choose` picks one for any."""
    if multinomials := _all(densities, Multinomial):
        return Counts(multinomials)
    if presences := _all(densities, Presence):
        return Flags(presences)
    products = _all(densities, Independent)
    if products and all(density.columns == products[0].columns for density in products):
        return Product(products, choose)
    return Scorer(densities)


def _all(densities: Sequence[Density], kind: type) -> list[Any]:
    """List the densities if every one is of this kind."""
    return list(densities) if all(isinstance(density, kind) for density in densities) else []


def _as_slice(places: list[int]) -> list[int] | slice:
    """Write neighbouring columns as a slice, which takes them without a copy."""
    run = range(places[0], places[0] + len(places))
    return slice(run.start, run.stop) if places == list(run) else places
