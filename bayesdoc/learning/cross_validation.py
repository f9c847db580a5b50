"""Cross-validate pooling and shrinkage together."""

import math
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.moments import Moments, class_members, class_moments
from bayesdoc._core.progress import track
from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.decision._probabilities import from_scores
from bayesdoc.decision.loss import Loss
from bayesdoc.decision.risk import choose
from bayesdoc.estimation.choice import tempered
from bayesdoc.estimation.missing import expectation_maximisation
from bayesdoc.estimation.shrinkage import Regularisation
from bayesdoc.estimation.shrinkage_path import ShrinkagePath
from bayesdoc.learning.examples import Examples

ROWS_TO_CALIBRATE = 256  # which are gathered across the folds before they are judged
FOLD_ROUNDS = 50  # of EM in a fold, which needs only to rank the candidates


class Search(NamedTuple):
    r"""What cross-validation found at each pair of weights.

    Attributes:
        pooling: The values of $\alpha$ tried, in rising order, of shape (A,).
        shrinkage: The values of $\beta$ tried, in rising order, of shape (B,).
        risk: The mean held-out loss, of shape (A, B). It is infinite where a covariance was
            singular, or a forbidden action was taken.
        brier: The mean squared error of the held-out posteriors, of shape (A, B).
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


class Judge(NamedTuple):
    """The priors and the loss that judge held-out scores, and whether to calibrate them."""

    priors: Floats
    loss: Loss
    calibrates: bool

    def totals(self, scores: Floats, truth: Array, weights: Floats, rows: float) -> Floats:
        """Weigh and add the loss and the squared error of scores (K, betas, n), for each beta.

        A weight of 1 stands for so many `rows`.
        """
        scores = np.fmax(scores, -1e300) + log(self.priors)[:, None, None]  # too far is a guess
        if self.calibrates:
            scores = np.where(scores > -np.inf, tempered(scores, truth, weights * rows), -np.inf)
        P = from_scores(scores - scores.max(axis=0))
        flat = P.reshape(len(P), -1)
        actions = choose([(slice(None), flat)], flat.shape[1], self.loss, False)[1]
        costs = self.loss.costs[actions.reshape(P.shape[1:]), truth]
        P[truth, :, np.arange(len(truth))] -= 1
        return np.array([costs @ weights, np.einsum("kbn,kbn->bn", P, P) @ weights])


def cross_validate(
    examples: Examples,
    dealt: tuple[Indices, Floats],
    grid: tuple[Floats, Floats],
    ddof: int,
    judge: Judge,
) -> Search:
    """Hold out each fold in turn, and total the loss of the decisions made without it."""
    (rows, shares), (alphas, betas), priors, K = dealt, grid, judge.priors, len(judge.priors)
    X, codes = examples.X[rows], examples.codes[rows]
    parts = None if np.isnan(X).any() else [_moments(X, codes, K, share) for share in shares]
    # Weigh each class's rows to add up to its prior, so that the total is the expected loss.
    tested = np.bincount(codes, shares[:-1].sum(axis=0), K)
    worth = np.divide(priors, tested, out=np.zeros(K), where=tested > 0)
    worth /= worth @ tested or 1.0
    totals, singular = (
        np.zeros((2, len(alphas), len(betas))),
        np.zeros((len(alphas), len(betas)), bool),
    )
    waiting: list[list[tuple[Floats, Array, Floats]]] = [[] for _ in alphas]

    def judge_waiting(a: int) -> None:
        joined = (np.concatenate(each, axis=-1) for each in zip(*waiting[a], strict=True))
        scores, truth, weights = joined
        totals[:, a] += judge.totals(scores, truth, weights, tested.sum())
        waiting[a].clear()

    folds = [f for f, share in enumerate(shares[:-1]) if share @ worth[codes] > 0]
    for f, a in track(list(product(folds, range(len(alphas)))), examples.progress):
        if a == 0:
            if parts is None:
                rest = _completed(X, codes, np.delete(shares, f, axis=0).sum(axis=0))
            else:
                rest = reduce(Moments.merge, filter(None, parts[:f] + parts[f + 1 :]))
            path = ShrinkagePath(rest, ddof, betas)
            held = np.flatnonzero(weights := shares[f] * worth[codes])
            tests, truth, weights = X[held], codes[held], weights[held]
        with np.errstate(all="ignore"):
            for block, scores, usable in path.log_densities(tests, alphas[a]):
                singular[a] |= ~usable
                waiting[a].append((scores, truth[block], weights[block]))
                if sum(len(part[1]) for part in waiting[a]) >= ROWS_TO_CALIBRATE:
                    judge_waiting(a)
            if f == folds[-1] and waiting[a]:
                judge_waiting(a)
    return Search(alphas, betas, *np.where(singular, np.inf, totals))


def _moments(X: Array, codes: Array, n_classes: int, weights: Floats) -> Moments | None:
    if not len(rows := np.flatnonzero(weights)):
        return None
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
    for members in class_members(examples.codes, len(examples.classes)):
        first, which = _distinct(examples.X[members])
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


def _distinct(X: Array) -> tuple[Indices, Indices]:
    """Return where each distinct row first appears, and which of them each row is."""
    cells = np.ascontiguousarray(X + 0)  # adding 0 turns -0.0 into 0.0
    keys = cells.view(f"V{cells.itemsize * cells.shape[1]}")[:, 0]
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    return first, which


def _is_crowded(X: Array, rows: Indices) -> bool:
    """Tell whether the rows fill a good part of the grid that their features' values span."""
    room = math.log(10 * len(rows))
    for column in X.T:
        room -= math.log(len(np.unique(column[rows])))
        if room < 0:
            return False
    return True
