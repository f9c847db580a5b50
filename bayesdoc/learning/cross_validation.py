"""Cross-validate pooling and shrinkage together."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from bayesdoc._core.moments import Moments, class_members, class_moments
from bayesdoc._core.progress import track
from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.decision.bayes_rule import log_softmax
from bayesdoc.estimation.choice import tempered
from bayesdoc.estimation.missing import expectation_maximisation
from bayesdoc.estimation.shrinkage import Regularisation
from bayesdoc.estimation.shrinkage_path import ShrinkagePath
from bayesdoc.learning.examples import Examples
from bayesdoc.learning.sample import fingerprints

ROWS_TO_CALIBRATE = 256  # which are gathered across the folds before they are judged
MOST_CELLS = 1 << 22  # held-out rows, times classes, times the numbers that each pair needs
FEWEST_HELD_OUT = 1000  # rows, however many cells they take
RIVALS = 16  # the classes among which a row's posteriors are judged
FOLD_ROUNDS = 50  # of EM in a fold, which needs only to rank the candidates


class Search(NamedTuple):
    r"""What cross-validation found at each pair of weights.

    Attributes:
        pooling: The values of $\alpha$ tried, in rising order, of shape (A,).
        shrinkage: The values of $\beta$ tried, in rising order, of shape (B,).
        risk: The held-out error rate, of shape (A, B). It is infinite where a covariance was
            singular.
        brier: The mean squared error of the held-out posteriors, of shape (A, B). With over 16
            classes, each row's posteriors are among its own class and the 15 likeliest others.
    """

    pooling: Floats
    shrinkage: Floats
    risk: Floats
    brier: Floats

    def ranked(self) -> list[tuple[float, float]]:
        """List the pairs, best first: by risk, then by Brier score, then the simpler model."""
        alphas, betas = np.meshgrid(self.pooling, self.shrinkage, indexing="ij")
        # Sums that differ only by rounding are ties.
        risk = (self.risk / (abs(self.risk[np.isfinite(self.risk)]).max(initial=0) or 1)).round(12)
        order = np.lexsort([key.ravel() for key in (-betas, -alphas, self.brier.round(9), risk)])
        return list(zip(alphas.take(order).tolist(), betas.take(order).tolist(), strict=True))


def _likeliest(scores: Floats, truth: Array) -> tuple[Floats, Array]:
    """Keep each row's own class, and those that come nearest to winning at some weight."""
    if len(scores) <= RIVALS:
        return scores, truth
    gaps = (scores.max(axis=0) - scores).min(axis=1)
    gaps[truth, np.arange(len(truth))] = -1
    kept = np.sort(gaps.argpartition(RIVALS, axis=0)[:RIVALS], axis=0)
    return np.take_along_axis(scores, kept[:, None], 0), (kept == truth).argmax(axis=0)


def _totals(scores: Floats, truth: Array, weights: Floats, *, calibrates: bool) -> Floats:
    """Add up the errors and the squared errors of log joint scores (K, betas, n), for each beta."""
    errors = scores.argmax(axis=0) != truth
    P = np.exp(tempered(scores, truth, weights) if calibrates else log_softmax(scores))
    P[truth, :, np.arange(len(truth))] -= 1
    return np.array([errors @ weights, np.einsum("kbn,kbn->bn", P, P) @ weights])


def _held_out_rows(shares: Floats, n_classes: int, d: int) -> dict[int, Indices]:
    """Take as many folds as the search needs, or a part of one, and list the rows of each."""
    folds = {f: np.flatnonzero(share) for f, share in enumerate(shares[:-1]) if share.any()}
    most = max(FEWEST_HELD_OUT, MOST_CELLS // (n_classes * (d + 16)))
    size = max(map(len, folds.values()), default=1)
    wanted, step = max(1, round(most / size)), max(1, size / most)
    return {
        f: rows[np.arange(0, len(rows) - 0.5, step).astype(np.intp)]
        for f, rows in list(folds.items())[:wanted]
    }


def cross_validate(
    examples: Examples,
    dealt: tuple[Indices, Floats],
    grid: tuple[Floats, Floats],
    ddof: int,
    *,
    calibrates: bool,
) -> Search:
    """Hold out each fold in turn, and count the errors of the model that is fitted without it."""
    (rows, shares), (alphas, betas), K = dealt, grid, len(examples.classes)
    X, codes = examples.X[rows], examples.codes[rows]
    log_priors = np.log(examples.counts)[:, None, None]
    folds, complete = _held_out_rows(shares, K, X.shape[1]), not np.isnan(X).any()
    totals = np.zeros((2, len(alphas), len(betas)))
    singular = np.zeros((len(alphas), len(betas)), bool)
    waiting: list[list[tuple[Floats, Array, Floats]]] = [[] for _ in alphas]

    def judge_waiting(a: int) -> None:
        joined = (np.concatenate(each, axis=-1) for each in zip(*waiting[a], strict=True))
        totals[:, a] += _totals(*joined, calibrates=calibrates)
        waiting[a].clear()

    for f, a in track(list(product(folds, range(len(alphas)))), examples.progress):
        if a == 0:
            others = np.delete(shares, f, axis=0).sum(axis=0)
            rest = _moments(X, codes, K, others) if complete else _completed(X, codes, others)
            path = ShrinkagePath(rest, ddof, betas)
            tests, truth, weights = X[folds[f]], codes[folds[f]], shares[f, folds[f]]
        with np.errstate(all="ignore"):
            for block, scores, usable in path.log_densities(tests, alphas[a]):
                singular[a] |= ~usable
                scores += log_priors
                np.fmax(scores, -1e300, out=scores)  # too far is a guess
                waiting[a].append((*_likeliest(scores, truth[block]), weights[block]))
                if sum(len(part[1]) for part in waiting[a]) >= ROWS_TO_CALIBRATE:
                    judge_waiting(a)
            if f == max(folds) and waiting[a]:
                judge_waiting(a)
    totals /= sum(shares[f, held].sum() for f, held in folds.items()) or 1.0
    return Search(alphas, betas, *np.where(singular, np.inf, totals))


def _moments(X: Array, codes: Array, n_classes: int, weights: Floats) -> Moments:
    rows = np.flatnonzero(weights)
    present, own = np.unique(codes[rows], return_inverse=True)
    moments = class_moments(X[rows], own, len(present), "full", weights[rows])
    return moments.expand(present.astype(np.intp), n_classes)


def _completed(X: Array, codes: Array, weights: Floats) -> Moments:
    rows, d = np.flatnonzero(weights), X.shape[1]
    always = Regularisation(0, d / (d + np.bincount(codes, weights)))
    found = expectation_maximisation(
        X[rows], codes[rows], weights[rows], "full", always, FOLD_ROUNDS
    )
    return found.moments


def deal(examples: Examples, folds: int, rng: "np.random.Generator") -> tuple[Indices, Floats]:
    """Return the distinct rows, and their weight in each fold, of shape (folds + 1, rows).

    Copies of a row stay together, or a model would be tested on what it had learned. Where the
    features take so few values that rows repeat by chance, copies are dealt out one by one. The
    last fold is never held out, and takes any class that has only one distinct row.
    """
    kept, totals, shuffled = [], [], []
    prints = fingerprints(examples.X)
    for members in class_members(examples.codes, len(examples.classes)):
        first, which = _distinct(prints[members])
        order = first.argsort()[rng.permutation(len(first))]
        weights = None if examples.weights is None else examples.weights[members]
        kept.append(members[first[order]])
        totals.append(np.bincount(which, weights)[order])
        shuffled.append(np.full(len(first), len(first) > 1))
    rows, weight, dealt = map(np.concatenate, (kept, totals, shuffled))
    # Lay the rows end to end, and give each unit of length to the next fold in turn.
    lengths = weight if _is_crowded(examples.X, rows) and weight.min() >= 1 else np.ones(len(rows))
    laps, rest = np.divmod(np.append(0.0, lengths.cumsum()), folds)
    shares = np.diff(laps + (rest - np.arange(folds)[:, None]).clip(0, 1)) / lengths
    dealt &= shares.sum(axis=0) > 0.5  # not lost in the rounding of a far heavier row
    return rows, np.vstack([shares.clip(0) * dealt, ~dealt]) * weight


def _distinct(prints: Array) -> tuple[Indices, Indices]:
    """Return where each distinct row first appears, and which of them each row is."""
    _, first, which = np.unique(prints, return_index=True, return_inverse=True)
    return first, which


def _is_crowded(X: Array, rows: Indices) -> bool:
    """Tell whether the rows fill a good part of the grid that their features' values span."""
    room = math.log(10 * len(rows))
    for column in X.T:
        room -= math.log(len(np.unique(column[rows])))
        if room < 0:
            return False
    return True
