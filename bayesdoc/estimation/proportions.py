r"""To use Bayes' rule on a probability $p$, we need a prior density on the interval from 0 to 1.
The work is easy if we choose a **conjugate prior** (<span lang="zh">共轭先验</span>): one whose
posterior belongs to the same family of densities. The likelihood is a power of $p$ times a power of
$1 - p$, so we choose a prior of that form too.
"""

from typing import Any, Self, TypeAlias

import numpy as np

from bayesdoc._core.immutable import Immutable
from bayesdoc._core.inputs.arrays import as_finite
from bayesdoc._core.inputs.features import as_points, read_cells
from bayesdoc._core.inputs.labels import listing, to_list
from bayesdoc._core.inputs.per_class import read_per_class
from bayesdoc._core.limits import BELIEF_COUNTS
from bayesdoc._core.special import all_beta_log_odds
from bayesdoc._core.types import Array, Data, Floats, Numbers, PerClass, Weights
from bayesdoc.densities.discrete import (
    Bernoulli,
    Categorical,
    bernoulli_estimate,
    categorical_estimate,
    count_ones_and_zeros,
    count_outcomes,
)
from bayesdoc.estimation.likelihood import Interval, outside

PerFeature: TypeAlias = Any
"""An array with an entry for each feature, or one number if the belief was made of numbers."""


class Beta(Immutable):
    r"""The beta density describes what we know about the probability $p$ of a yes-or-no feature.

    $$
    % definition: Beta density
    \operatorname{Beta}(p \mid a, b) \propto p^{\,a - 1} (1 - p)^{b - 1}
    $$

    Its parameters $a$ and $b$ are positive. $\operatorname{Beta}(1, 1)$ is flat. Larger values give
    a narrower density.

    Args:
        ones: $a$: a number, or shape (d,) for independent features.
        zeros: $b$, likewise. Each is from $10^{-6}$ to $10^{12}$, and the defaults make every
            $p$ equally likely.

    Attributes:
        ones: $a$.
        zeros: $b$.

    Examples:
        >>> import bayesdoc as bd
        >>> spots = bd.Beta().update([1] * 7 + [0] * 3)
        >>> spots, spots.map_estimate()
        (Beta(8.0, 4.0), Bernoulli([0.7]))
        >>> [round(end, 2) for end in spots.interval()]
        [0.39, 0.89]
    """

    ones: Floats
    zeros: Floats

    def __init__(self, ones: Numbers = 1.0, zeros: Numbers = 1.0) -> None:
        a, b = _read_counts(ones, "ones"), _read_counts(zeros, "zeros")
        if a.ndim and b.ndim and a.shape != b.shape:
            raise ValueError(f"ones has {len(a)} entries and zeros has {len(b)}: make them match.")
        self._set(ones=np.full(a.shape or b.shape, a), zeros=np.full(a.shape or b.shape, b))

    def update(self, X: Data, *, sample_weight: Weights = None) -> Self:
        r"""After $n_1$ ones and $n_0$ zeros, the posterior adds these counts to $a$ and $b$.

        $$
        % result: Posterior of a Bernoulli chance
        p \mid D \sim \operatorname{Beta}(a + n_1,\; b + n_0)
        $$

        Derivation:
            The likelihood is $p^{\,n_1} (1 - p)^{n_0}$. Multiplying the prior by it adds the
            exponents.

        Args:
            X: Zeros and ones, of shape (n, d), or (n,) for one feature. NaN is skipped.
            sample_weight: How many times each row counts, of shape (n,).
        """
        cells = read_cells(X)
        cells = as_points(cells, len(self.ones))[0] if self.ones.ndim else np.atleast_1d(cells)
        ones, zeros = count_ones_and_zeros(cells, sample_weight)
        return type(self)(self.ones + ones, self.zeros + zeros)

    @property
    def mean(self) -> PerFeature:
        """The expected chance, $a / (a + b)$."""
        return _plain(self.ones / (self.ones + self.zeros))

    @property
    def median(self) -> PerFeature:
        """The value that $p$ is as likely to exceed as to fall below."""
        return _plain(_quantiles(self.ones, self.zeros, 0.5))

    def interval(self, level: float = 0.95) -> Interval:
        """Return the credible interval that holds $p$ with probability `level`."""
        return Interval(*map(_plain, _interval(self.ones, self.zeros, level)))

    def map_estimate(self) -> Bernoulli:
        """Return the `Bernoulli` at the peak of the belief, $(a - 1) / (a + b - 2)$.

        Computed by:
            `beta_mode`.

        Examples:
            >>> import bayesdoc as bd
            >>> bd.Beta(4, 2).map_estimate()
            Bernoulli([0.75])
        """
        _require_peak(np.maximum(self.ones, self.zeros))
        return Bernoulli(beta_mode(self.ones, self.zeros))

    def predictive(self) -> Bernoulli:
        r"""The probability that the next sample is a one is the mean of the beta density.

        $$
        % result: Predictive of a Bernoulli feature
        \begin{aligned}
        P(x = 1) &= \int_0^1 p \operatorname{Beta}(p \mid a, b)\, dp \\
        &= \frac{a}{a + b}
        \end{aligned}
        $$

        After a flat prior and $n$ samples, this is $(n_1 + 1) / (n + 2)$, which is called
        **Laplace's rule of succession**. It is never 0 or 1.

        Derivation:
            1. The function $p^a (1 - p)^b$ is zero at both ends, so its derivative integrates to 0.
            2. That derivative is $p^{\,a - 1} (1 - p)^{b - 1}$ times $a - (a + b)\, p$. The first
               factor is proportional to the beta density.
            3. So the mean of $a - (a + b)\, p$ is 0, and the mean of $p$ is $a / (a + b)$.
        """
        return Bernoulli(self.ones / (self.ones + self.zeros))

    def __repr__(self) -> str:
        if self.ones.size > 8:
            return f"<Beta in {self.ones.size} features>"
        return f"Beta({self.ones.tolist()}, {self.zeros.tolist()})"


def beta_mode(a: Floats, b: Floats) -> Floats:
    r"""The MAP estimate is the peak, or **mode**, of the posterior $\operatorname{Beta}(a, b)$.

    $$
    % result: MAP estimate of a Bernoulli chance
    \hat p = \frac{a - 1}{a + b - 2}
    $$

    Derivation:
        1. Here $a$ and $b$ already include the observed counts. The density has the form of a
           likelihood with $a - 1$ ones and $b - 1$ zeros. If one of these counts is negative, the
           peak is at an end of the interval, as for a count of 0.
        2. Such a likelihood is largest at the proportion of ones.
    """
    ones, zeros = np.maximum(a - 1, 0), np.maximum(b - 1, 0)  # 1.
    return bernoulli_estimate(ones, zeros)  # 2.


class Dirichlet(Immutable):
    r"""The Dirichlet density extends the beta density to $m$ outcomes, with probabilities $p_k$.

    $$
    % definition: Dirichlet density
    \operatorname{Dir}(p \mid a) \propto \prod_{k=1}^m p_k^{\,a_k - 1}
    $$

    Write $a_0 = \sum_k a_k$. If we join all outcomes but one, two outcomes remain, and $p_k$ has
    the density $\operatorname{Beta}(a_k,\, a_0 - a_k)$.

    Args:
        counts: $a_k$, as a dict or Series from outcome to count, or as a sequence for the outcomes
            0, 1, 2, ... Each is from $10^{-6}$ to $10^{12}$. All ones is the flat prior.

    Attributes:
        outcomes: The outcomes.
        counts: $a_k$, in the same order.

    Examples:
        No brown salmon has been caught, but one might be.

        >>> import bayesdoc as bd
        >>> prior = bd.Dirichlet({"silver": 1, "green": 1, "brown": 1})
        >>> prior.update(["silver"] * 5 + ["green"] * 2).predictive().pdf(["green", "brown"])
        array([0.3, 0.1])
    """

    outcomes: Array
    counts: Floats

    def __init__(self, counts: PerClass) -> None:
        array, labels = read_per_class(counts, "counts")
        values = _read_counts(array, "counts")
        if len(values) < 2:
            raise ValueError("counts must hold two or more outcomes.")
        self._set(counts=values, outcomes=np.arange(len(values)) if labels is None else labels)

    def update(self, X: Data, *, sample_weight: Weights = None) -> Self:
        r"""If each outcome is seen $n_k$ times, the posterior adds $n_k$ to $a_k$.

        $$
        % result: Posterior of categorical probabilities
        \begin{aligned}
        p \mid D \sim \operatorname{Dir}(&a_1 + n_1, \dots, \\
        &a_m + n_m)
        \end{aligned}
        $$

        Derivation:
            The likelihood is $\prod_k p_k^{\,n_k}$, and again the exponents add.

        Args:
            X: One outcome, or shape (n,) or (n, 1). Missing values are skipped.
            sample_weight: How many times each row counts, of shape (n,).
        """
        observed = self._count(X, sample_weight)  # n_k
        return type(self)(self._by_outcome(self.counts + observed))

    @property
    def mean(self) -> Floats:
        """The expected probabilities, $a_k / a_0$, in the order of `outcomes`."""
        return self.counts / float(self.counts.sum())

    def interval(self, level: float = 0.95) -> Interval:
        """Return for each $p_k$ the credible interval that holds it with probability `level`."""
        others = self.counts.sum() - self.counts
        top = int(self.counts.argmax())
        others[top] = np.delete(self.counts, top).sum()  # where subtraction could cancel
        return _interval(self.counts, others, level)

    def map_estimate(self) -> Categorical:
        """Return the `Categorical` at the peak of the belief, $(a_k - 1) / (a_0 - m)$.

        Computed by:
            `dirichlet_mode`.

        Examples:
            >>> import bayesdoc as bd
            >>> bd.Dirichlet({"silver": 4, "green": 2, "brown": 1}).map_estimate()
            Categorical({'silver': 0.75, 'green': 0.25, 'brown': 0.0})
        """
        _require_peak(self.counts.max())
        return Categorical(self._by_outcome(dirichlet_mode(self.counts)))

    def predictive(self) -> Categorical:
        r"""The next sample has the outcome $o_k$ with a probability proportional to $a_k$.

        $$
        % result: Predictive of a categorical feature
        P(x = o_k) = \frac{a_k}{a_0}
        $$

        After $n$ samples and the same prior count $\alpha$ for every outcome, this is
        $(n_k + \alpha) / (n + m \alpha)$.

        Derivation:
            The average of $p_k$ is the mean of $\operatorname{Beta}(a_k,\, a_0 - a_k)$.
        """
        p = self.counts / self.counts.sum()
        return Categorical(self._by_outcome(p))

    def __repr__(self) -> str:
        return f"Dirichlet({self._by_outcome(self.counts)})"

    def _count(self, X: Data, sample_weight: Weights) -> list[float]:
        """Total the weight of each outcome, in the order of `outcomes`."""
        seen = count_outcomes([X] if X is None or np.isscalar(X) else X, sample_weight)
        observed = [seen.pop(outcome, 0.0) for outcome in to_list(self.outcomes)]
        if seen:
            raise ValueError(
                f"X holds {listing(seen)}, but the outcomes are {listing(self.outcomes)}: "
                "give the prior a count for every outcome that can occur."
            )
        return observed

    def _by_outcome(self, values: Floats) -> dict[Any, float]:
        return dict(zip(to_list(self.outcomes), values.tolist(), strict=True))


def dirichlet_mode(a: Floats) -> Floats:
    r"""The MAP estimate is the peak of the posterior $\operatorname{Dir}(a)$.

    $$
    % result: MAP estimate of categorical probabilities
    \hat p_k = \frac{a_k - 1}{a_0 - m}
    $$

    Derivation:
        1. The belief has the form of a likelihood with the counts $a_k - 1$. An $a_k$ below 1
           drives its $p_k$ to zero, as a count of 0 would.
        2. Such a likelihood peaks at the shares of the counts.
    """
    counts = np.maximum(a - 1, 0)  # 1.
    return categorical_estimate(counts)  # 2.


def _read_counts(given: Any, name: str) -> Floats:
    counts = as_finite(given, name)
    if counts.ndim > 1 or not counts.size:
        raise ValueError(f"{name} must be a number or a list of numbers; got shape {counts.shape}.")
    if (bad := (counts < BELIEF_COUNTS[0]) | (counts > BELIEF_COUNTS[1])).any():
        raise ValueError(
            f"{name} must be from {BELIEF_COUNTS[0]:g} to {BELIEF_COUNTS[1]:g}; got "
            f"{counts[bad][0]:g}."
        )
    return counts


def _plain(values: Floats) -> PerFeature:
    return values if values.ndim else float(values)


def _require_peak(largest_count: Floats) -> None:
    if (largest_count <= 1).any():
        raise ValueError(
            "With no count above 1, the belief has no peak to estimate by. Update it with some "
            "rows, or use predictive()."
        )


def _interval(a: Floats, b: Floats, level: float) -> Interval:
    return Interval(_quantiles(a, b, outside(level)), _quantiles(b, a, outside(level), -1))


def _quantiles(a: Floats, b: Floats, share: float, sign: int = 1) -> Floats:
    """Return quantiles of Beta(a, b), or with a sign of -1, one less each."""
    pairs, which = np.unique(a + 1j * b, return_inverse=True)  # counts often repeat
    log_odds = all_beta_log_odds(pairs.real, pairs.imag, share)[which].reshape(np.shape(a + b))
    chances: Floats = np.exp(-np.logaddexp(0, -sign * log_odds))
    return chances
