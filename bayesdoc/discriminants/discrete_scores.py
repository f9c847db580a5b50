"""Counts, flags and categories have fast forms too. Their features are independent within each
class, so the logarithm of a likelihood is a sum with one term for each feature.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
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
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.independent import Independent, cells_for
from bayesdoc.densities.multinomial import Multinomial, Presence, present
from bayesdoc.densities.words import Words
from bayesdoc.discriminants.missing_scores import Form
from bayesdoc.discriminants.scoring import Scorer, gaussian_scorer


def count_scores(log_ratios: Floats, X: Rows) -> Floats:
    r"""Score counts $x_j$, where class $k$ draws outcome $j$ with probability $p_{kj}$.

    $$
    % result: Scores of counts
    \ln \frac{p(x \mid \omega_k)}{p(x \mid \omega_1)} = \sum_j x_j \ln \frac{p_{kj}}{p_{1j}}
    $$

    Derivation:
        1. The likelihood is $\prod_j p_{kj}^{x_j}$, times the number of orders in which the counts
           could have come. Every class shares that number, so drop it.
        2. Divide every likelihood by that of the first class. This changes no posterior, and leaves
           the first class a logarithm of 0. The log priors are added afterwards.
        3. For the others, the logarithm of the product is a sum that is linear in $x$. A count of
           zero adds nothing, so a sparse table costs only its stored entries.

    Args:
        log_ratios: $\ln(p_{kj} / p_{1j})$ for every class but the first, of shape (d, K - 1).
        X: The counts, of shape (n, d), dense or sparse.
    """
    scores = np.zeros((1 + log_ratios.shape[1], X.shape[0]))  # steps 1 and 2
    scores[1:] = times(X, log_ratios)  # step 3
    return scores


def flag_scores(log_odds: Floats, all_absent: Floats, log_priors: Floats, B: Rows) -> Floats:
    r"""Score flags $b_j$, each of which is 1 with probability $p_{kj}$ in class $k$, or else 0.

    With the odds $o_{kj} = p_{kj} / (1 - p_{kj})$,

    $$
    % result: Scores of flags
    \begin{aligned}
    s_k = {} &\ln P(\omega_k) + \sum_j \ln(1 - p_{kj}) \\
    &+ \sum_j b_j \ln \frac{o_{kj}}{o_{1j}}
    \end{aligned}
    $$

    Derivation:
        1. A row in which every flag is 0 has the likelihood $\prod_j (1 - p_{kj})$. Start from the
           score of that row.
        2. A flag that is 1 replaces its factor $1 - p_{kj}$ by $p_{kj}$, and so multiplies the
           likelihood by $o_{kj}$. The flags therefore act as counts, with odds for probabilities.

    Args:
        log_odds: $\ln(o_{kj} / o_{1j})$ for every class but the first, of shape (d, K - 1).
        all_absent: $\sum_j \ln(1 - p_{kj})$, of shape (K, 1).
        log_priors: $\ln P(\omega_k)$, of shape (K, 1).
        B: The flags, of shape (n, d), dense or sparse.
    """
    offsets = log_priors + all_absent  # step 1
    return offsets + count_scores(log_odds, B)  # step 2


def table_scores(table: Floats, starts: Array, log_priors: Floats, codes: Array) -> Floats:
    r"""Score categories by looking up their log probabilities.

    $$
    % result: Scores of categories
    s_k = \ln P(\omega_k) + \sum_j \ln P(x_j \mid \omega_k)
    $$

    Derivation:
        1. Each feature has a table of $\ln P(x_j \mid \omega_k)$, with a row for each outcome and a
           column for each class. Stand the tables end to end. A cell's row is then its code, plus
           the start of its feature's table.
        2. One look-up for each cell fetches the terms of all the classes.
        3. The features are independent, so add their terms to the log prior.

    Args:
        table: The tables of step 1, of shape (outcomes, K).
        starts: The first row of each feature's table, of shape (d, 1).
        log_priors: $\ln P(\omega_k)$, of shape (K, 1).
        codes: The position of each $x_j$ among its feature's outcomes, of shape (d, n).
    """
    rows = np.add(codes, starts, dtype=np.intp, casting="unsafe", order="C")  # step 1
    terms = table.take(rows, axis=0, mode="clip")  # step 2
    scores: Floats = np.add(terms.sum(axis=0).T, log_priors, order="C")  # step 3
    return scores


class Weighted(Scorer):
    """Holds weights less those of the first class. A probability of zero leaves none finite."""

    def __init__(self, densities: Sequence[Density], logs: Floats) -> None:
        super().__init__(densities)
        self.finite = np.isfinite(logs).all()
        self.weights = np.subtract(logs[1:].T, logs[0][:, None], order="C")

    def blocks(self, X: Rows) -> Iterator[slice]:
        # A sparse block costs a SciPy matrix, and a dense one rereads the weights.
        least = 2048 if isinstance(X, Sparse) else max(32, min(512, (1 << 20) // X.shape[1]))
        return blocks_of(X, len(self.densities), least=least)


class Counts(Weighted):
    """Runs `count_scores`, or the direct form on a block with a missing or bad cell."""

    def __init__(self, densities: Sequence[Multinomial]) -> None:
        super().__init__(densities, log(np.array([density.p for density in densities])))
        self.finite &= all(density.trials is None for density in densities)

    def __call__(self, X: Any, log_priors: Floats) -> Floats:
        if self.finite and entries(X).min(initial=0) >= 0:
            scores = count_scores(self.weights, X)
            if math.isfinite(np.vdot(scores, scores)):
                scores += log_priors
                return scores
        return super().__call__(tidied(X), log_priors)  # type: ignore[arg-type]

    def refuse(self, X: Rows, first_row: int, names: Array | None) -> None:
        refuse_infinity(X, first_row, names)
        refuse_negative(X, first_row, names)


class Texts(Scorer):
    """Cuts each text into words once, for all the classes, and scores their counts."""

    def __init__(self, densities: Sequence[Words]) -> None:
        super().__init__(densities)
        self.read, self.counts = densities[0].counts, Counts([d.multinomial for d in densities])

    def __call__(self, X: Array, log_priors: Floats) -> Floats:
        return self.counts(self.read(X[:, 0]), log_priors)


class Flags(Weighted):
    """Runs `flag_scores`, or the direct form on a block with a missing or bad cell."""

    def __init__(self, densities: Sequence[Presence]) -> None:
        p = np.array([density.p for density in densities])
        absent = np.log1p(-p)
        super().__init__(densities, log(p) - absent)
        self.threshold, totals = densities[0].threshold, absent.sum(axis=1, keepdims=True)
        self.all_absent = totals - totals.max()

    def __call__(self, X: Any, log_priors: Floats) -> Floats:
        X = tidied(X)
        cells, flags = entries(X), present(X, self.threshold)
        if self.threshold is None:
            plain = (cells == flags).all()
        else:
            plain = cells.dtype.kind != "f" or np.isfinite(cells).all()
        if self.finite and plain:
            return flag_scores(self.weights, self.all_absent, log_priors, with_entries(X, flags))
        return super().__call__(X, log_priors)

    def refuse(self, X: Rows, first_row: int, names: Array | None) -> None:
        refuse_infinity(X, first_row, names)
        if self.threshold is None:
            refuse_non_binary(X, first_row, names)


class Tables(Scorer):
    """Holds the tables for `table_scores`.

    Each has -inf before it, for code -1, which is an impossible outcome, and 0 after it, for a
    missing one.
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

    def __call__(self, X: Array, log_priors: Floats) -> Floats:
        codes = np.fmin(X.T, self.sizes) if X.dtype.kind == "f" else X.T
        return table_scores(self.table, self.starts, log_priors, codes)


class Product(Scorer):
    """Each independent part has its own scorer, and the categorical parts share one."""

    def __init__(self, densities: Sequence[Independent]) -> None:
        super().__init__(densities)
        self.terms: list[tuple[Scorer, list[int] | slice]] = []
        named: list[list[Categorical]] = []
        places: list[int] = []
        for g, own in enumerate(densities[0].columns):
            parts = [density.parts[g] for density in densities]
            if categoricals := all_of(parts, Categorical):
                named.append(categoricals)
                places += own
            else:
                self.terms.append((fastest_scorer(parts), _as_slice(list(own))))
        if named:
            self.terms.append((Tables(named), _as_slice(places)))
        self.width = max(scorer.width for scorer, _ in self.terms)
        self.least_rows = max(scorer.least_rows for scorer, _ in self.terms)

    def __call__(self, X: Array, log_priors: Floats) -> Floats:
        scores = log_priors
        for scorer, own in self.terms:  # one part's scores are the log priors of the next
            scores = scorer(cells_for(scorer.densities[0], X[:, own]), scores)
        return scores

    @cached_property
    def missing_form(self) -> Form:
        return self._parts_with_missing

    def _parts_with_missing(self, X: Array) -> Floats:
        """A missing value is integrated out of its own part alone, so the parts still add up."""
        scores = np.zeros((len(self.densities), len(X)))
        for scorer, own in self.terms:
            cells, form = cells_for(scorer.densities[0], X[:, own]), scorer.missing_form
            scores = scorer(cells, scores) if form is None else scores + form(cells)
        return scores


@np.errstate(all="ignore")
def fastest_scorer(densities: Sequence[Density]) -> Scorer:
    """Choose the scorer for class densities of any kind."""
    if gaussians := all_of(densities, Gaussian):
        return gaussian_scorer(gaussians)
    if multinomials := all_of(densities, Multinomial):
        return Counts(multinomials)
    if texts := all_of(densities, Words):
        return Texts(texts)
    if presences := all_of(densities, Presence):
        return Flags(presences)
    products = all_of(densities, Independent)
    if products and all(density.columns == products[0].columns for density in products):
        return Product(products)
    return Scorer(densities)


def all_of(densities: Sequence[Density], kind: type) -> list[Any]:
    """List the densities if every one is of this kind."""
    return list(densities) if all(isinstance(density, kind) for density in densities) else []


def _as_slice(places: list[int]) -> list[int] | slice:
    """Write neighbouring columns as a slice, which takes them without a copy."""
    run = range(places[0], places[0] + len(places))
    return slice(run.start, run.stop) if places == list(run) else places
