r"""Spots appear on 80% of salmon and on 50% of sea bass. If we see spots, the odds on salmon are
multiplied by $0.8 / 0.5 = 1.6$. If we see none, they are multiplied by $0.2 / 0.5 = 0.4$. How
should we combine several such marks?

A **discrete** feature takes one of a few values, such as yes or no. It has a probability mass
$P(x)$ in place of a density $p(x)$, and each integral becomes a sum. Bayes' rule and the decision
rules do not change.
"""

from typing import Any, Self

import numpy as np

from bayesdoc._core.inputs.arrays import as_finite, log, read_only, row_weights
from bayesdoc._core.inputs.features import read_cells
from bayesdoc._core.inputs.labels import distinct_labels, encode, to_list
from bayesdoc._core.inputs.per_class import read_per_class, read_priors
from bayesdoc._core.inputs.vocabulary import Vocabulary, refuse_infinite_category
from bayesdoc._core.types import Array, Data, Floats, Numbers, PerClass, Weights
from bayesdoc.densities.base import Density


class Bernoulli(Density):
    r"""Independent yes-or-no features, written 1 and 0.

    The mass is $P(x) = \prod_k p_k^{\,x_k} (1 - p_k)^{1 - x_k}$.

    Computed by:
        `bernoulli_log_mass`.

    Args:
        p: $p_k$, the probability that each feature is 1: a number, or shape (d,).

    Attributes:
        p: $p_k$, of shape (d,).

    Examples:
        >>> import bayesdoc as bd
        >>> spots_and_stripes = bd.Bernoulli([0.8, 0.1])
        >>> round(spots_and_stripes.pdf([1, 0]), 2)
        0.72
    """

    discrete = True
    p: Floats

    def __init__(self, p: Numbers) -> None:
        chances = np.atleast_1d(as_finite(p, "p"))
        if chances.ndim != 1 or not len(chances):
            raise ValueError(f"p must be a number or have shape (d,); got {chances.shape}.")
        if (outside := (chances < 0) | (chances > 1)).any():
            raise ValueError(f"p must be from 0 to 1, but holds {chances[outside][0]:g}.")
        self._set(p=chances, n_features=len(chances))

    @classmethod
    def fit(cls, X: Data, *, sample_weight: Weights = None) -> Self:
        """Estimate by maximum likelihood: each $p_k$ is the share of ones in its column.

        Computed by:
            `bernoulli_estimate`.

        Args:
            X: Zeros and ones, of shape (n, d), or (n,) for one feature. NaN is skipped.
            sample_weight: How many times each row counts, of shape (n,).

        Examples:
            >>> import bayesdoc as bd
            >>> bd.Bernoulli.fit([1, 1, 0, 1])
            Bernoulli([0.75])
        """
        ones, zeros = count_ones_and_zeros(read_cells(X), sample_weight)
        if not np.all(ones + zeros):
            raise ValueError(f"X has no values in column {np.argmin(ones + zeros)}.")
        return cls(bernoulli_estimate(ones, zeros))

    def __repr__(self) -> str:
        if self.n_features > 8:
            return f"<Bernoulli in {self.n_features} features>"
        return f"Bernoulli({self.p.tolist()})"

    # For the library's other parts.

    def _log_density(self, X: Array) -> Floats:
        return bernoulli_log_mass(X, self.p)

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        return (rng.random((n, self.n_features)) < self.p).astype(np.int64)

    def levels(self) -> list[Floats]:
        return [np.array([0.0, 1.0])] * self.n_features


def bernoulli_log_mass(X: Array, p: Floats) -> Floats:
    r"""Independent binary features give a linear discriminant.

    Let feature $x_k$ be 1 with probability $p_k$, and 0 otherwise. This is a **Bernoulli**
    distribution. If the $d$ features are independent, their probabilities multiply:

    $$
    % definition: Bernoulli mass
    P(x) = \prod_{k=1}^d p_k^{\,x_k} (1 - p_k)^{1 - x_k}
    $$

    Let class $\omega_1$ have the probabilities $p_k$, and class $\omega_2$ the probabilities $q_k$.
    The logarithm of the likelihood ratio is then linear in $x$:

    $$
    % result: Bernoulli classes have a linear boundary
    \begin{aligned}
    \ln \frac{P(x \mid \omega_1)}{P(x \mid \omega_2)}
    &= \sum_k x_k \ln \frac{p_k (1 - q_k)}{q_k (1 - p_k)} \\
    &\quad + \sum_k \ln \frac{1 - p_k}{1 - q_k}
    \end{aligned}
    $$

    Derivation:
        1. Each factor is $p_k$ when $x_k = 1$, and $1 - p_k$ when $x_k = 0$. So its logarithm is
           $x_k \ln \frac{p_k}{1 - p_k} + \ln (1 - p_k)$, which is linear in $x_k$.
        2. A missing value may be either 0 or 1, so its factor is $p_k + (1 - p_k) = 1$. Any other
           value is impossible.
        3. The logarithm of the product is the sum of these logarithms. Subtract the same sum for
           the second class to get the result.
    """
    logs = np.where(X == 1, np.log(p), np.log1p(-p))  # 1.
    otherwise = np.where(np.isnan(X), 0.0, -np.inf)  # 2.
    logs = np.where((X == 0) | (X == 1), logs, otherwise)
    total: Floats = logs.sum(axis=1)  # 3.
    return total


def bernoulli_estimate(ones: Floats, zeros: Floats) -> Floats:
    r"""From $n_1$ ones and $n_0$ zeros, maximum likelihood estimates $p$ by the share of ones.

    $$
    % result: Maximum likelihood for a Bernoulli
    \hat p = \frac{n_1}{n_1 + n_0}
    $$

    Derivation:
        The log likelihood $n_1 \ln p + n_0 \ln (1 - p)$ is concave, and its slope
        $n_1 / p - n_0 / (1 - p)$ is zero at $\hat p$.
    """
    return ones / (ones + zeros)


class Categorical(Density):
    r"""One feature that takes one of several named outcomes.

    The mass is $P(x = o_k) = p_k$.

    Computed by:
        `categorical_log_mass`.

    Args:
        p: $p_k$, as a dict or Series from outcome to probability, or as a sequence for the
            outcomes 0, 1, 2, ... Any other outcome has probability zero.

    Attributes:
        outcomes: $o_k$.
        p: $p_k$, in the same order.

    Examples:
        >>> import bayesdoc as bd
        >>> fish = bd.BayesClassifier(
        ...     {
        ...         "salmon": bd.Categorical({"silver": 0.7, "green": 0.3}),
        ...         "sea bass": bd.Categorical({"silver": 0.3, "green": 0.5, "brown": 0.2}),
        ...     }
        ... )
        >>> round(fish.densities["salmon"].pdf("green"), 2)
        0.3
        >>> fish.predict_proba(["silver", "brown"])
        array([[0.7, 0.3],
               [0. , 1. ]])
    """

    discrete = True
    n_features = 1
    outcomes: Array
    p: Floats

    def __init__(self, p: PerClass) -> None:
        array, labels = read_per_class(p, "p")
        self._keep(np.arange(array.shape[-1]) if labels is None else labels, array)

    @classmethod
    def fit(cls, X: Data, *, sample_weight: Weights = None) -> Self:
        """Estimate by maximum likelihood: each $p_k$ is that outcome's share of the rows.

        Computed by:
            `categorical_estimate`.

        Args:
            X: The outcomes observed, of shape (n,) or (n, 1). Missing values are skipped.
            sample_weight: How many times each row counts, of shape (n,).

        Examples:
            >>> import bayesdoc as bd
            >>> bd.Categorical.fit(["silver", "silver", "green", "silver"])
            Categorical({'green': 0.25, 'silver': 0.75})
        """
        if not (counts := count_outcomes(X, sample_weight)):
            raise ValueError("X has no values: give at least one outcome.")
        p = categorical_estimate(np.array(list(counts.values())))
        return cls(dict(zip(counts, p.tolist(), strict=True)))

    def __repr__(self) -> str:
        return f"Categorical({dict(zip(to_list(self.outcomes), self.p.tolist(), strict=True))})"

    # For the library's other parts.

    @classmethod
    def of(cls, outcomes: Array, p: Floats) -> Self:
        """Make a density of outcomes that need no checks, and that others may share."""
        density = object.__new__(cls)
        density._keep(outcomes, p)
        return density

    def _keep(self, outcomes: Array, p: Array) -> None:
        self._set(outcomes=outcomes, p=read_priors(p, outcomes, "p", kind="outcome"))
        self._set(vocabulary=Vocabulary((outcomes,)))

    @classmethod
    def for_classes(cls, outcomes: Array, p: Floats) -> list[Self]:
        """Make a density of each row of `p`. Nothing is checked or copied."""
        vocabulary, densities = Vocabulary((read_only(outcomes),)), [cls.__new__(cls) for _ in p]
        for density, row in zip(densities, read_only(p), strict=True):
            vars(density).update(outcomes=outcomes, p=row, vocabulary=vocabulary)
        return densities

    def _log_density(self, X: Array) -> Floats:
        return categorical_log_mass(X[:, 0], self.p)

    def _sample(self, n: int, rng: "np.random.Generator") -> Array:
        return rng.choice(len(self.p), size=(n, 1), p=self.p)

    def levels(self) -> list[Floats]:
        return [np.arange(len(self.p), dtype=np.float64)]

    def recoded(self, vocabulary: Vocabulary) -> Self:
        if vocabulary.outcomes[0] is self.outcomes:
            return self._with(vocabulary=vocabulary)
        outcomes = distinct_labels(vocabulary.outcomes[0], "outcomes")
        mine = dict(zip(to_list(self.outcomes), self.p.tolist(), strict=True))
        p = np.array([mine.get(outcome, 0.0) for outcome in to_list(outcomes)])
        return self._with(outcomes=outcomes, p=p, vocabulary=vocabulary)


def categorical_log_mass(codes: Array, p: Floats) -> Floats:
    r"""A **categorical** feature has one probability for each of its outcomes $o_k$.

    $$
    % definition: Categorical mass
    P(x = o_k) = p_k, \qquad \sum_k p_k = 1
    $$

    A missing value could be any outcome, so it gives the factor 1. An outcome that is not listed
    has probability 0, so naive Bayes first marks a new outcome as missing. The code writes an
    outcome as its position $k$, a missing value as NaN, and an unlisted outcome as $-1$.
    """
    logs = log(np.append(p, [1.0, 0.0]))
    return logs[np.where(np.isnan(codes), len(p), codes).astype(np.intp)]


def categorical_estimate(counts: Floats) -> Floats:
    r"""If $n_k$ of $n$ samples have the outcome $o_k$, maximum likelihood again gives the share.

    $$
    % result: Maximum likelihood for a categorical
    \hat p_k = \frac{n_k}{n}
    $$

    Derivation:
        1. The probabilities must sum to 1, so we use the method of Lagrange from calculus. Maximise
           $\sum_k n_k \ln p_k - \lambda (\sum_k p_k - 1)$, where the Lagrange multiplier
           $\lambda$ keeps the sum at 1. The derivative in $p_k$ is zero at $p_k = n_k / \lambda$.
        2. These sum to 1 when $\lambda = \sum_k n_k = n$.
    """
    n = float(counts.sum())  # 2. λ
    return counts / n  # 1.


def count_ones_and_zeros(cells: Array, sample_weight: Weights) -> tuple[Floats, Floats]:
    """Total the weight of the ones, and of the zeros, in each column."""
    if cells.ndim not in (1, 2):
        raise ValueError(f"X must have shape (n, d) or (n,); got {cells.shape}.")
    weights = row_weights(sample_weight, len(cells))
    ones, zeros = cells == 1, cells == 0
    if not (ones | zeros | np.isnan(cells)).all():
        raise ValueError("X must hold only 0, 1 and NaN. Compare it with a threshold first.")
    return np.einsum("i,i...->...", weights, ones), np.einsum("i,i...->...", weights, zeros)


def count_outcomes(X: Any, sample_weight: Weights) -> dict[Any, float]:
    """Total the weight of each outcome that has any."""
    outcomes, codes = encode(X, "X", allow_missing=True)
    for outcome in to_list(outcomes):
        refuse_infinite_category(outcome, "X")
    counts = np.bincount(codes, row_weights(sample_weight, len(codes)), len(outcomes))
    pairs = zip(to_list(outcomes), counts[: len(outcomes)].tolist(), strict=True)
    return {outcome: count for outcome, count in pairs if count}
