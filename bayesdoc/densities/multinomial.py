r"""A fisherman keeps a log, which is a short note on each catch. One log says "silver"
three times and "spines" once. Is it about salmon? Forget the order of the words, and a
document is a row of counts, one for each word in the **vocabulary**. This is called a
**bag of words** (<span lang="zh">词袋模型</span>). Nearly all of those counts are zero, so
both densities here read sparse matrices.

`Multinomial` asks how often each word occurs. `Presence` asks only whether it does, and so treats a
word's absence as evidence too. [McCallum and Nigam (1998)][mccallum-1998] call these the
multinomial and the Bernoulli event models.
"""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayesdoc._core.inputs.arrays import as_count, as_finite, log
from bayesdoc._core.inputs.features import read_cells, refuse_negative, require_table
from bayesdoc._core.inputs.per_class import read_priors
from bayesdoc._core.inputs.sparse import Rows, Sparse, entries, row_totals, tidied, with_entries
from bayesdoc._core.types import Array, Data, Floats, Mask, Numbers, Weights
from bayesdoc.densities._fitting import read_sample
from bayesdoc.densities.base import Density
from bayesdoc.densities.discrete import Bernoulli, categorical_estimate


class Multinomial(Density):
    r"""Counts of $d$ words, each draw being word $j$ with probability $p_j$.

    The mass of $m$ draws is $P(x) = \frac{m!}{x_1! \cdots x_d!} \prod_j p_j^{\,x_j}$. The fraction
    is the same for every class, and cancels from each posterior. Documents differ in length, so by
    default it is left out, and what remains is the probability of the words in the order written.

    Computed by:
        `sequence_log_mass`, with `log_arrangements` if the number of trials is fixed. Otherwise,
        `missing_words_correction` allows for any missing counts.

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
        >>> round(bd.Multinomial([0.5, 0.3, 0.2]).pdf([1, 0, None]), 3)
        0.625
    """

    discrete = reads_sparse = True
    p: Floats
    trials: int | None

    def __init__(self, p: Numbers, trials: int | None = None) -> None:
        shares = as_finite(p, "p")
        if shares.ndim != 1 or not len(shares):
            raise ValueError(f"p must have shape (d,), one share a word; got {shares.shape}.")
        self._set(p=read_priors(shares, len(shares), "p", kind="word"), n_features=len(shares))
        if trials is not None and (trials := as_count(trials, "trials")) >= 1 << 31:
            raise ValueError(f"trials must be below 2**31; got {trials}. Leave it out.")
        self._set(trials=trials)

    @classmethod
    def fit(cls, X: Data, *, sample_weight: Weights = None) -> Self:
        """Estimate by maximum likelihood: each $p_j$ is that word's share of all the counts.

        Computed by:
            `categorical_estimate`.

        Args:
            X: Dense counts, of shape (n, d). A missing count is taken to be its column's mean.
            sample_weight: How many times each row counts, of shape (n,).

        Examples:
            >>> import bayesdoc as bd
            >>> bd.Multinomial.fit([[2, 1, 0], [2, 1, 2]])
            Multinomial([0.5, 0.25, 0.25])
        """
        refuse_negative(require_table(read_cells(X)))
        rows, weights = read_sample(X, sample_weight)
        totals = weights @ np.nan_to_num(rows) / (weights @ ~np.isnan(rows))
        if not totals.any():
            raise ValueError("X has no counts above zero: give at least one word.")
        return cls(categorical_estimate(totals))

    def __repr__(self) -> str:
        if self.n_features > 8:
            return f"<Multinomial in {self.n_features} features>"
        trials = "" if self.trials is None else f", trials={self.trials}"
        return f"Multinomial({self.p.tolist()}{trials})"

    # For the library's other parts.

    def feature_kinds(self, d: int) -> list[str]:
        """Counts of no fixed total compare only with their like."""
        return ["a count with trials=None"] * d if self.trials is None else super().feature_kinds(d)

    def with_probabilities(self, p: Floats) -> Self:
        """Return a density of as many words and trials. `p` is neither checked nor copied."""
        return self._with(p=p)

    @cached_property
    def _logs(self) -> Floats:
        return _finite_log(self.p)

    def _log_density(self, X: Rows) -> Floats:
        X = tidied(X)
        missing = np.isnan(entries(X))
        counts = np.where(missing, 0.0, entries(X).astype(np.float64, copy=False))
        X = with_entries(X, counts)
        scores = sequence_log_mass(X, self._logs)
        invalid = (counts < 0) | (counts == np.inf)
        if self.trials is not None:
            scores += log_arrangements(X, self.trials, row_totals(X, missing, self.p))
            invalid |= counts != np.floor(counts)
        elif missing.any():
            scores += missing_words_correction(X, missing, self.p)
        impossible = row_totals(X, invalid) > 0
        if not self.p.all():
            impossible |= row_totals(X, counts > 0, 1.0 * (self.p == 0)) > 0
        return np.where(impossible | np.isnan(scores), -np.inf, scores)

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


def sequence_log_mass(X: Rows, log_p: Floats) -> Floats:
    r"""The log probability of a sequence of words is a sum over its words.

    Derivation:
        The draws are independent, so one sequence has the probability $\prod_j p_j^{\,x_j}$. Its
        logarithm is $\sum_j x_j \ln p_j$. A count of zero adds nothing, so only the entries that a
        sparse matrix stores are visited.
    """
    return row_totals(X, entries(X), log_p)  # Σ x_j ln p_j


def log_arrangements(X: Rows, m: int, missing_share: Floats) -> Floats:
    r"""Many sequences have the same counts, and the multinomial coefficient counts them.

    $$
    % result: Multinomial probability
    \begin{gathered}
    P(x) = \frac{m!}{x_1! \cdots x_d!} \prod_{j=1}^d p_j^{\,x_j} \\
    m = \sum_j x_j
    \end{gathered}
    $$

    Derivation:
        1. There are $m!$ ways to order $m$ draws.
        2. Swapping two draws of one word changes nothing. So $m! / \prod_j x_j!$ sequences have the
           counts $x$, and they are equally likely.
        3. If some counts are missing, treat those words as one more word. Its probability $q$ is
           the sum of theirs, and its count $r$ is what the known counts leave of $m$. It brings the
           factor $q^r / r!$.
        4. Counts that sum to more than $m$ are impossible.
    """
    x = entries(X)
    orders = math.lgamma(m + 1)  # 1.
    logs = orders - row_totals(X, _log_factorial(x, m))  # 2.
    r = m - row_totals(X, x)  # 3.
    logs += np.where(r == 0, 0.0, r * log(missing_share)) - _log_factorial(r, m)
    return np.where(r >= 0, logs, -np.inf)  # 4.


def missing_words_correction(X: Rows, missing: Mask, p: Floats) -> Floats:
    r"""If some counts are missing, the known words form a document of their own.

    The length $m$ is then missing too. Let $O$ be the words whose counts are known. They are a
    shorter document, with a smaller vocabulary. The function gives the correction to add to the log
    probability of the sequence.

    $$
    % result: Multinomial with missing counts
    \begin{aligned}
    &P\big(x_O \bigm| \textstyle\sum_{j \in O} x_j\big) \\
    &\quad \propto \prod_{j \in O} \Big( \frac{p_j}{\sum_{i \in O} p_i} \Big)^{x_j}
    \end{aligned}
    $$

    Derivation:
        1. A draw falls in $O$ with the probability $s = \sum_{i \in O} p_i$.
        2. Given that it did, it is word $j$ with the probability $p_j / s$. So each known draw
           divides the probability of the sequence by $s$.
    """
    s = row_totals(X, ~missing, p)  # 1.
    if isinstance(X, Sparse):  # its zeros are known too
        s = np.maximum(s, 1 - row_totals(X, missing, p))
    draws = row_totals(X, entries(X))
    return -draws * _finite_log(s)  # 2.


class Presence(Bernoulli):
    r"""A `Bernoulli` density of whether each feature exceeds a threshold $t$.

    A feature above $t$ brings the factor $p_j$, and any other brings $1 - p_j$.

    Computed by:
        `presence_log_mass`.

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

    def __init__(self, p: Numbers, threshold: float | None = 0.0) -> None:
        super().__init__(p)
        self._set(threshold=read_threshold(threshold, "threshold"))

    def __repr__(self) -> str:
        if self.n_features > 8:
            return f"<Presence in {self.n_features} features>"
        return f"Presence({self.p.tolist()}, threshold={self.threshold})"

    # For the library's other parts.

    def feature_kinds(self, d: int) -> list[str]:
        """Flags compare only if they have the same threshold."""
        if self.threshold is None:
            return super().feature_kinds(d)
        return [f"a flag with threshold={self.threshold}"] * d

    @cached_property
    def _logs(self) -> tuple[Floats, Floats]:
        """Return ln p and ln(1 - p), each with 0 in place of -inf."""
        return _finite_log(self.p), np.log1p(-np.where(self.p < 1, self.p, 0.0))

    def _log_density(self, X: Rows) -> Floats:
        X = tidied(X)
        cells = entries(X)
        yes, missing = present(X, self.threshold), np.isnan(cells)
        scores = presence_log_mass(X, yes, missing, *self._logs)
        invalid = ~(yes | missing) & (cells != 0) if self.threshold is None else np.isinf(cells)
        impossible = row_totals(X, invalid) > 0
        if (never := self.p == 0).any():
            impossible |= row_totals(X, yes, 1.0 * never) > 0
        if (always := self.p == 1).any():
            impossible |= row_totals(X, yes | missing, 1.0 * always) < always.sum()
        return np.where(impossible, -np.inf, np.minimum(scores, 0.0))

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        return self.levels()[0].take(super()._sample(n, rng))

    def levels(self) -> list[Floats]:
        """Stand for each side of the threshold by the nearest whole number on that side."""
        below = np.floor(self.threshold or 0.0)
        return [np.array([below, max(below + 1, np.nextafter(below, np.inf))])] * self.n_features


def presence_log_mass(X: Rows, yes: Mask, missing: Mask, log_yes: Floats, log_no: Floats) -> Floats:
    r"""The log probability of a document needs only the words that are present in it.

    $$
    % result: Presence as a sum over the words present
    \begin{aligned}
    \ln P(x) = {} &\sum_{j=1}^d \ln (1 - p_j) \\
    &+ \sum_{j :\, x_j > t} \ln \frac{p_j}{1 - p_j}
    \end{aligned}
    $$

    The work grows with the length of the document, and not with the size of the vocabulary.

    Derivation:
        1. An absent word contributes $\ln (1 - p_j)$. Start from the document with no words, whose
           score is the first sum.
        2. Take that term away for each word that is present, or whose count is missing.
        3. Add $\ln p_j$ for each word that is present.
    """
    empty = float(log_no.sum())  # 1.
    absent = empty - row_totals(X, yes | missing, log_no)  # 2.
    return absent + row_totals(X, yes, log_yes)  # 3.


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
