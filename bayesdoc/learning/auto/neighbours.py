r"""A kernel of one width is too wide where fish are crowded, and too narrow where they are scarce.
So let each new fish set its own width: the distance to its $k$th nearest neighbour among the
training rows. The neighbours then vote, and the nearer ones count for more.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_count, as_positive
from bayesdoc._core.inputs.labels import places
from bayesdoc._core.types import Array, Floats, Indices, Mask, Priors
from bayesdoc.decision.loss import Loss
from bayesdoc.learning.auto.classifier import LikelihoodClassifier
from bayesdoc.learning.base import Calibrate, Estimate, Learner
from bayesdoc.learning.examples import Examples, Summary, gather_moments, require_usable_ranges
from bayesdoc.learning.sample import HeldOut, Sample, fingerprints, hold_out

MOST_CENTRES = 16_384
REACH = 1.05  # of the squared distance to the kth neighbour, so that it and its ties have a vote
SMOOTHING = 0.01  # votes, where the nearest row has 1
FARTHEST = 1e6  # standard deviations, beyond which distances could not be told apart


def neighbour_votes(squares: Floats, k: int, powers: Floats) -> tuple[Indices, Indices, Floats]:
    r"""Weigh the training rows near each point, by a kernel that reaches $k$ of them.

    Row $i$ has the weight $w_i$, and lies at the distance $d_i$ from $x$. Class $\omega_j$ has the
    total weight $n_j$. Let $r^2$ be 1.05 times the $k$th least $d_i^2$. Then

    $$
    % result: Adaptive kernel rule
    p(x \mid \omega_j) \propto \frac{1}{n_j} \sum_{i \in \omega_j} w_i\, v_i, \qquad
    v_i = \Big( \frac{r^2 - d_i^2}{r^2 - d_{\min}^2} \Big)^{p} \text{ if } d_i < r
    $$

    Rows beyond $r$ have no vote. As the power $p$ falls to 0, this is the $k$-nearest-neighbour
    rule. As it grows, only the nearest row counts.

    Derivation:
        1. A kernel density puts a bump of volume 1 on each row of a class, and averages them.
           Take the bump $(1 - d^2/r^2)^p / V$, which is 0 beyond $r$. $V$ is its integral.
        2. Choose $r$ at each $x$, from the rows of all the classes together. Every class then has
           the same $V$, which cancels in Bayes' rule.
        3. So does any other shared factor. Divide by the nearest row's bump, so that its vote is 1.
        4. With the priors $n_j / n$, the $n_j$ cancel too. The posterior is then each class's
           share of the votes.

    Args:
        squares: $d_i^2$, with a row for each point $x$.
        k: $k$.
        powers: Each $p$ to be tried.

    Returns:
        The point and the training row of each pair that is within reach, and its $v_i$ at each $p$.
    """
    nearest = np.partition(squares, k - 1, axis=1)[:, :k]
    kth = nearest.max(axis=1, where=nearest < np.inf, initial=0)
    reach = REACH * kth + 1e-6  # step 2
    within = np.flatnonzero(squares < reach[:, None])
    points, rows = np.divmod(within, squares.shape[1])
    bumps = reach[points] - squares[points, rows]  # step 1
    bumps /= (reach - nearest.min(axis=1))[points]  # step 3
    return points, rows, bumps ** powers[:, None]


def squared_distances(
    X: Floats, centres: Floats, scales: Floats, lengths: Floats | None = None
) -> Floats:
    """Measure from each row to each centre, along the scaled features that the row has.

    `lengths` are the centres' squared distances from the origin, if they are known.
    """
    missing, weights = np.isnan(X), scales**2
    X = np.where(missing, 0.0, X)
    weighted = X * weights
    squares: Floats = (-2 * weighted) @ centres.T
    if missing.any():
        squares += (~missing * weights) @ (centres**2).T
    else:
        squares += centres**2 @ weights if lengths is None else lengths
    squares += np.vecdot(weighted, X)[:, None]
    return squares


def some_rows(codes: Array, room: int) -> Indices:
    """Pick about `room` rows. A rare class gets a quarter of an equal part, and no class none."""
    if len(codes) <= room:
        return np.arange(len(codes))
    sizes = np.bincount(codes)
    shares = np.maximum(room / len(codes), room / (4.0 * len(sizes) * sizes))
    chosen = np.random.default_rng(len(codes)).random(len(codes)) < shares[codes]
    chosen[np.unique(codes, return_index=True)[1]] = True
    return np.flatnonzero(chosen)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Distinct training rows, and the `scales` that multiply each feature before it is measured."""

    centres: Floats
    codes: Indices
    weights: Floats
    scales: Floats
    k: int
    powers: Floats

    @cached_property
    def lengths(self) -> Floats:
        """Each centre's squared distance from the origin, in the scaled features."""
        return self.centres**2 @ self.scales**2

    def scores(
        self, X: Floats, own: Indices | None = None, removed: Floats | None = None
    ) -> Floats:
        """Return log likelihoods of shape (powers, K, n).

        To hold rows out, give the centre that each one is, or -1, and the weight to take from it.
        """
        totals, centres = np.bincount(self.codes, self.weights), self.centres
        K, k = len(totals), min(self.k, len(centres))
        votes = np.empty((len(self.powers), len(X), K))
        own = np.full(len(X), -1) if own is None else own
        removed = np.where(
            own < 0, 0.0, np.minimum(0 if removed is None else removed, self.weights[own])
        )
        gone = removed > self.weights[own] * (1 - 1e-9)
        for block in row_blocks(len(X), len(centres), least=64):
            squares = squared_distances(X[block], centres, self.scales, self.lengths)
            squares[gone[block], own[block][gone[block]]] = np.inf
            points, rows, bumps = neighbour_votes(squares, k, self.powers)
            weights = self.weights[rows] - removed[block][points] * (rows == own[block][points])
            for each, bump in zip(votes, bumps, strict=True):
                sums = np.bincount(points * K + self.codes[rows], bump * weights, len(squares) * K)
                each[block] = sums.reshape(-1, K)
        # Each class's votes are divided by its weight, less that of a row that is held out.
        held = np.flatnonzero(removed)
        classes = self.codes[own[held]]
        left, cast = totals[classes] - removed[held], votes[:, held, classes]
        votes /= np.where(totals > 0, totals, np.inf)
        votes[:, held, classes] = cast / np.where(left > 1e-9 * totals[classes], left, np.inf)
        votes += SMOOTHING / totals.sum()
        return np.log(votes, out=votes).swapaxes(1, 2)


@dataclass(frozen=True, eq=False)
class NeighbourEstimate(Estimate):
    """The training rows, in standard deviations from their mean."""

    neighbours: Neighbours
    mean: Floats
    inverse_deviation: Floats

    def standardised(self, X: Array) -> Floats:
        """Put rows in the units of the centres."""
        with np.errstate(over="ignore"):
            Z: Floats = ((X - self.mean) * self.inverse_deviation).clip(-FARTHEST, FARTHEST)
        return Z

    def log_likelihoods(self, rows: Array) -> Floats:
        """Score rows, up to a constant in each."""
        scores: Floats = self.neighbours.scores(self.standardised(rows))[0]
        return scores

    def starts(self, named: Array) -> Floats:
        """Return a row of missing values, which the distances leave out."""
        return np.full((1, len(named)), np.nan)


class AdaptiveKernel(Learner):
    """The nearest-neighbour rule, as a kernel density whose width adapts to each point.

    Each feature is measured in its own standard deviations, so units do not matter. A missing value
    is left out of a new row's distances. In a training row, it is replaced by its column's mean.
    Copies of a row count as one neighbour with their total weight. A hundredth of a vote is shared
    among the classes, so none is ever impossible.

    **The fitted model holds its training rows, and so does any saved copy.** Of a longer table, it
    keeps a sample of about 16,000.

    Computed by:
        `neighbour_votes`.

    Args:
        neighbours: $k$, the number of rows that the kernel reaches.
        power: $p$. A higher one gives more of the vote to the nearest of them.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.
        calibrate: Whether to calibrate the posteriors. "auto" does so, with or without a loss.

    Examples:
        Salmon come in two sizes here, with the sea bass between them.

        >>> import bayesdoc as bd
        >>> X = [[2], [3], [6], [7], [10], [11]]
        >>> y = ["salmon"] * 2 + ["sea bass"] * 2 + ["salmon"] * 2
        >>> bd.AdaptiveKernel(neighbours=3).fit(X, y).predict([[1], [6.4], [12]]).tolist()
        ['salmon', 'sea bass', 'salmon']
    """

    always_calibrated = keeps_empty_classes = True

    def __init__(
        self,
        neighbours: int = 40,
        power: float = 3.0,
        priors: Priors = None,
        loss: Loss | None = None,
        *,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.neighbours = neighbours
        self.power = power
        self.priors = priors
        self.loss = loss
        self.calibrate = calibrate

    # For the library's other parts.

    def estimate(self, summary: Summary) -> NeighbourEstimate:
        """Standardise the rows, and merge their copies."""
        k, power = as_count(self.neighbours, "neighbours", 1), as_positive(self.power, "power")
        examples: Examples = summary.statistics
        require_usable_ranges(gather_moments(examples, "diagonal"), summary.names)
        kept = some_rows(examples.codes, MOST_CENTRES)
        weights = np.ones(len(kept)) if examples.weights is None else examples.weights[kept]
        X, codes = examples.X[kept].astype(np.float64), examples.codes[kept].astype(np.intp)
        X, codes, weights, _ = hold_out(Sample(X, codes, weights))[0]
        mean, deviation = mean_and_deviation(X, weights)
        inverse = np.divide(1, deviation, out=np.zeros_like(mean), where=deviation > 0)
        centres, scales = np.nan_to_num((X - mean) * inverse), np.ones(len(mean))
        neighbours = Neighbours(centres, codes, weights, scales, k, np.array([power]))
        return NeighbourEstimate(neighbours, mean, inverse)

    def build(
        self, estimate: NeighbourEstimate, summary: Summary, classes: Array, priors: Floats
    ) -> LikelihoodClassifier:
        seen, d = places(summary.classes, classes), len(estimate.mean)
        classifier = LikelihoodClassifier(estimate, classes, seen, d, summary.names)
        return classifier.replace(priors=priors, loss=self.loss)

    def held_out_scores(
        self, summary: Summary, estimate: NeighbourEstimate, rows: HeldOut
    ) -> tuple[Floats, Mask]:
        """Take each row's vote away. A refit would also change the units, so none is exact."""
        found, Z = estimate.neighbours, estimate.standardised(rows.X)
        centres = fingerprints(np.column_stack([found.centres, found.codes])).tolist()
        place = dict(zip(centres, range(len(centres)), strict=True))
        prints = fingerprints(np.column_stack([np.nan_to_num(Z), rows.codes])).tolist()
        own = np.array([place.get(each, -1) for each in prints], np.intp)
        return found.scores(Z, own, rows.removed)[0], np.ones(len(own), bool)


def mean_and_deviation(X: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Describe the known values of each column. One that is constant or empty has deviation 0."""
    known, low = ~np.isnan(X), np.nan_to_num(np.fmin.reduce(X))
    shares = weights[:, None] * known / np.maximum(weights @ known, 1e-300)
    above = np.where(known, X - low, 0.0)
    mean = (shares * above).sum(axis=0)
    return low + mean, np.sqrt((shares * (above - mean) ** 2).sum(axis=0))
