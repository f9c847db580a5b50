r"""A fisherman's log says "silver" three times and "spines" once. Is it about salmon? Forget the
order of the words, and a document is a row of counts, one for each word in the language: a **bag
of words**. Nearly all of those counts are zero, so both densities here read sparse matrices.

`Multinomial` asks how often each word occurs. `Presence` asks only whether it does, and so treats
a word's absence as evidence too.
"""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesdoc._core.inputs.arrays import as_count, as_finite, log
from bayesdoc._core.inputs.features import read_cells, refuse_negative, require_table
from bayesdoc._core.inputs.per_class import read_priors
from bayesdoc._core.inputs.sparse import Rows, Sparse, entries, row_totals, tidied
from bayesdoc._core.types import Array, Floats
from bayesdoc.densities._fitting import read_sample
from bayesdoc.densities.base import Density
from bayesdoc.densities.discrete import Bernoulli


class Multinomial(Density):
    r"""Counts of $d$ words, each draw being word $j$ with probability $p_j$.

    $$
    % result: Multinomial probability
    P(x) = \frac{m!}{x_1! \cdots x_d!} \prod_{j=1}^d p_j^{\,x_j}, \qquad m = \sum_j x_j
    $$

    The fraction is the same for every class, and cancels from each posterior. Documents differ in
    length, so by default it is left out, and what remains is the probability of the words in the
    order written.

    If some counts are missing, so is $m$. The words $O$ whose counts are known are then a shorter
    document, in a smaller language:

    $$
    % result: Multinomial with missing counts
    P\big(x_O \bigm| \textstyle\sum_{j \in O} x_j\big) \propto
    \displaystyle\prod_{j \in O} \Big( \frac{p_j}{\sum_{i \in O} p_i} \Big)^{x_j}
    $$

    Derivation:
        1. The draws are independent, so one sequence has probability $\prod_j p_j^{x_j}$.
        2. There are $m!$ ways to order $m$ draws, and swapping two draws of one word changes
           nothing. So $m! / \prod_j x_j!$ sequences have the counts $x$.
        3. Given that a draw fell in $O$, it is word $j$ with probability
           $p_j / \sum_{i \in O} p_i$. Apply step 1 to those draws alone.

    Args:
        p: $p_j$, of shape (d,), summing to 1.
        trials: $m$, if it is fixed. The fraction is then included, any other total has probability
            zero, and missing counts share what the known ones leave. Sampling and error rates
            need it. With None, a count may be fractional, such as a tf-idf weight.

    Attributes:
        p: $p_j$, of shape (d,).
        trials: $m$, or None.

    Examples:
        >>> import bayesdoc as bd
        >>> round(bd.Multinomial([0.5, 0.3, 0.2]).pdf([3, 0, 1]), 3)
        0.025
        >>> round(bd.Multinomial([0.5, 0.3, 0.2], trials=4).pdf([3, 0, 1]), 3)
        0.1
    """

    discrete = reads_sparse = True
    p: Floats
    trials: int | None

    def __init__(self, p: Any, trials: int | None = None) -> None:
        shares = as_finite(p, "p")
        if shares.ndim != 1 or not len(shares):
            raise ValueError(f"p must have shape (d,), one share a word; got {shares.shape}.")
        self._set(p=read_priors(shares, len(shares), "p", kind="word"), n_features=len(shares))
        if trials is not None and (trials := as_count(trials, "trials")) >= 1 << 31:
            raise ValueError(f"trials must be below 2**31; got {trials}. Leave it out.")
        self._set(trials=trials)

    @classmethod
    def fit(cls, X: Any, *, sample_weight: Any = None) -> Self:
        """Estimate by maximum likelihood: each $p_j$ is that word's share of all the counts.

        Args:
            X: Dense counts, of shape (n, d). A column with gaps is scaled up to all the rows.
            sample_weight: How many times each row counts, of shape (n,).
        """
        refuse_negative(require_table(read_cells(X)))
        rows, weights = read_sample(X, sample_weight)
        totals = weights @ np.nan_to_num(rows) / (weights @ ~np.isnan(rows))
        if not totals.any():
            raise ValueError("X has no counts above zero: give at least one word.")
        return cls(totals / totals.sum())

    def __repr__(self) -> str:
        if self.n_features > 8:
            return f"<Multinomial in {self.n_features} features>"
        trials = "" if self.trials is None else f", trials={self.trials}"
        return f"Multinomial({self.p.tolist()}{trials})"

    @cached_property
    def _logs(self) -> Floats:
        return _finite_log(self.p)

    def _log_density(self, X: Rows) -> Floats:
        X = tidied(X)
        gaps = np.isnan(entries(X))
        counts = np.where(gaps, 0.0, entries(X).astype(np.float64, copy=False))
        scores = row_totals(X, counts, self._logs)
        impossible = row_totals(X, (counts < 0) | (counts == np.inf)) > 0
        if not self.p.all():
            impossible |= row_totals(X, counts > 0, 1.0 * (self.p == 0)) > 0
        if self.trials is not None:
            scores += self._log_arrangements(X, counts, gaps, self.trials)
        elif gaps.any():
            known = row_totals(X, ~gaps, self.p)
            if isinstance(X, Sparse):  # the cells that are not stored are known too
                known = np.maximum(known, 1 - row_totals(X, gaps, self.p))
            scores -= row_totals(X, counts) * _finite_log(known)
        return np.where(impossible | np.isnan(scores), -np.inf, scores)

    def _log_arrangements(self, X: Rows, counts: Floats, gaps: Array, trials: int) -> Floats:
        """Return the log of the fraction, with the missing words merged into one more word."""
        rest, share = trials - row_totals(X, counts), row_totals(X, gaps, self.p)
        whole = row_totals(X, counts != np.floor(counts)) == 0
        logs = math.lgamma(trials + 1) - row_totals(X, _log_factorial(counts, trials))
        logs += np.where(rest == 0, 0.0, rest * log(share)) - _log_factorial(rest, trials)
        return np.where(whole & (rest >= 0), logs, -np.inf)

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        if self.trials is None:
            raise ValueError(
                "A Multinomial has no samples or error rates until it knows how many words a row "
                "holds. Give each class bd.Multinomial(p, trials=...); for a fitted model, p is "
                "that class's row of probabilities_."
            )
        return rng.multinomial(self.trials, self.p, size=n)

    def levels(self) -> list[Floats] | None:
        return None if self.trials is None else [np.arange(self.trials + 1.0)] * self.n_features


class Presence(Bernoulli):
    r"""A `Bernoulli` density of whether each feature exceeds a threshold $t$.

    $$
    % result: Presence as a sum over the words present
    \ln P(x) = \sum_{j=1}^d \ln (1 - p_j) + \sum_{j :\, x_j > t} \ln \frac{p_j}{1 - p_j}
    $$

    Derivation:
        1. An absent word contributes $\ln (1 - p_j)$, and a present one $\ln p_j$.
        2. Start from the document with no words, whose score is the first sum.
        3. For each word present, take away $\ln (1 - p_j)$ and add $\ln p_j$. So the work
           grows with the length of the document, and not with the size of the language.

    Args:
        p: $p_j$, the probability that each feature exceeds $t$, of shape (d,).
        threshold: $t$. With None, the features must be 0 or 1 already.

    Attributes:
        p: $p_j$, of shape (d,).
        threshold: $t$, or None.

    Examples:
        >>> import bayesdoc as bd
        >>> round(bd.Presence([0.8, 0.1]).pdf([3, 0]), 2)
        0.72
    """

    reads_sparse = True
    threshold: float | None

    def __init__(self, p: Any, threshold: float | None = 0.0) -> None:
        super().__init__(p)
        self._set(threshold=read_threshold(threshold, "threshold"))

    def __repr__(self) -> str:
        if self.n_features > 8:
            return f"<Presence in {self.n_features} features>"
        return f"Presence({self.p.tolist()}, threshold={self.threshold})"

    @cached_property
    def _logs(self) -> tuple[Floats, Floats]:
        """Return ln p and ln(1 - p), each with 0 in place of -inf."""
        return _finite_log(self.p), np.log1p(-np.where(self.p < 1, self.p, 0.0))

    def _log_density(self, X: Rows) -> Floats:
        X = tidied(X)
        cells, (log_yes, log_no) = entries(X), self._logs
        yes, gaps = present(X, self.threshold), np.isnan(cells)
        not_no = yes | gaps
        scores = row_totals(X, yes, log_yes) + (log_no.sum() - row_totals(X, not_no, log_no))
        invalid = np.isinf(cells) if self.threshold is not None else ~not_no & (cells != 0)
        impossible = row_totals(X, invalid) > 0
        if (never := self.p == 0).any():
            impossible |= row_totals(X, yes, 1.0 * never) > 0
        if (always := self.p == 1).any():
            impossible |= row_totals(X, not_no, 1.0 * always) < always.sum()
        return np.where(impossible, -np.inf, np.minimum(scores, 0.0))

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        return self.levels()[0].take(super()._sample(n, rng))

    def levels(self) -> list[Floats]:
        """Stand for each side of the threshold by the nearest whole number on that side."""
        below = np.floor(self.threshold or 0.0)
        return [np.array([below, max(below + 1, np.nextafter(below, np.inf))])] * self.n_features


def read_threshold(value: Any, name: str) -> float | None:
    """Check a threshold, which is one number or None."""
    if value is None:
        return None
    if (number := as_finite(value, name)).ndim:
        raise ValueError(f"{name} must be one number, or None; got shape {number.shape}.")
    return float(number)


def present(X: Rows, threshold: float | None) -> Array:
    """Flag the entries above a threshold or, without one, the entries that are 1."""
    cells = entries(X)
    if threshold is None:
        return np.asarray(cells == 1)
    if threshold < 0 and isinstance(X, Sparse):
        raise ValueError(
            f"X is sparse, and a threshold of {threshold:g} would turn all its zeros into ones: "
            "use a threshold of 0 or more."
        )
    # Zero is exact in every dtype. Any other threshold must not be rounded to that of X.
    return np.asarray(cells > (np.float64(threshold) if threshold else 0))


def _finite_log(values: Floats) -> Floats:
    """Take logarithms with 0 in place of -inf, so that a count of zero times it is zero."""
    return np.log(np.where(values > 0, values, 1.0))


def _log_factorial(counts: Floats, most: int) -> Floats:
    values, where = np.unique(counts.clip(0, most), return_inverse=True)
    return np.array([math.lgamma(v + 1) for v in values.tolist()])[where].reshape(counts.shape)
