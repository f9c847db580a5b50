"""When the features are discrete, the integral is a sum, and the code visits every outcome. It
does so for up to $2^{22}$ outcomes, about four million.

Past that, and for any problem that no exact method covers, it draws examples. Half of them follow
the priors and half are spread evenly over the classes, so that a rare class is measured too.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import as_count, as_generator, log
from bayesdoc._core.limits import (
    FARTHEST_FOR_SAMPLING,
    MOST_OUTCOMES,
    MOST_SAMPLES,
    MOST_WEIGHT_PRODUCTS,
)
from bayesdoc._core.progress import track
from bayesdoc._core.types import EPS, Array, Floats, Seed
from bayesdoc.decision.bayes_rule import softmax
from bayesdoc.densities.base import Density, Foreign
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.multinomial import Multinomial
from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.discriminants.scoring import score_blocks
from bayesdoc.error_rates.methods.integral import Integral, Tally, confusion_table, factors

SAMPLES = 200_000
LEVEL = math.log(400)

# Rows, and how much of each class's probability each row stands for, of shape (K, rows).
Blocks = Iterator[tuple[Array, Floats]]


def sample_masses(scores: Floats, q: Floats, n: int) -> Floats:
    r"""Share each random draw among the classes, by its posteriors.

    Counting the mistakes among the draws would waste what we know, for the posterior already
    gives the chance of a mistake at each $x$. Averaging that has the same mean and less variance:

    $$
    % result: Averaging posteriors beats counting mistakes
    \begin{gathered}
    \operatorname{Var}\, P(\text{error} \mid x)
    = \operatorname{Var}\, \mathbf{1}[\text{error}] \\
    {} - \mathbb{E}\big[ P(\text{error} \mid x)\,
    P(\text{correct} \mid x) \big]
    \end{gathered}
    $$

    Derivation:
        1. Given $x$, the indicator of a mistake is 1 with probability $P(\text{error} \mid x)$.
           That is its mean, and its variance is
           $P(\text{error} \mid x)\, P(\text{correct} \mid x)$.
        2. By the law of total variance, a variance is the variance of the conditional mean plus the
           mean of the conditional variance. Rearrange.
        3. So count each draw for every class, with its posterior as the weight.
        4. The classes are drawn with chances $q_j$, so $x$ has the density
           $m(x) = \sum_j q_j\, p(x \mid \omega_j)$, and the posterior is
           $q_j\, p(x \mid \omega_j) / m(x)$. Its mean over the draws, counting only those in
           $\mathcal{R}_i$, tends to $q_j\, P(\alpha_i \mid \omega_j)$. Divide by $q_j$.

    Args:
        scores: $\ln q_j\, p(x \mid \omega_j)$, less each draw's largest, of shape (K, draws).
        q: The chance of drawing each class.
        n: The number of draws in all.

    Returns:
        The masses of which `confusion_table` makes the table, of shape (K, draws).
    """
    posteriors = softmax(scores)  # step 3
    return posteriors / (n * q[:, None])  # step 4


def bernstein(V: Floats | float, w: Floats | float, n: int) -> Floats:
    r"""The mean of $n$ draws needs a 99% interval that holds even when mistakes are rare.

    The usual interval of 2.58 standard errors shrinks to nothing when mistakes are too rare to be
    drawn. The code uses the empirical Bernstein bound instead. For $n$ terms of sample variance $V$
    that lie in a range of width $w$, its half-width is

    $$
    % definition: Monte Carlo uncertainty
    \sqrt{\frac{2 V \ln 400}{n}} + \frac{7 w \ln 400}{3 (n - 1)}
    $$

    which holds at least 99 times in 100, whatever the distribution.
    """
    sample_variance = np.maximum(V, 0) * n / (n - 1)  # V comes with the divisor n
    return np.asarray(np.sqrt(2 * sample_variance * LEVEL / n) + 7 * w * LEVEL / (3 * (n - 1)))


def outcomes(problem: BayesClassifier) -> Blocks | None:
    """Visit every possible outcome, or return None if they cannot be listed or are too many."""
    if not all(_can_list(part) for density in problem.class_densities for part in factors(density)):
        return None
    listed = [each for density in problem.class_densities if (each := density.levels())]
    if len(listed) < len(problem.classes):
        return None
    levels, count = [], 1
    for column in zip(*listed, strict=True):
        levels.append(np.unique(np.concatenate(column)))
        if (count := count * len(levels[-1])) > MOST_OUTCOMES:
            return None

    def blocks() -> Blocks:
        for block in track(list(row_blocks(count, len(levels) + len(problem.classes), least=1024))):
            index = np.arange(block.start, block.stop)
            rows = np.empty((len(index), len(levels)))
            for j, values in enumerate(levels):
                index, digit = np.divmod(index, len(values))
                rows[:, j] = values[digit]
            masses = np.exp(problem.log_likelihoods(rows))
            possible = masses.any(axis=0)
            yield rows[possible], masses[:, possible]

    return blocks()


def _can_list(density: Density) -> bool:
    """Rule out too many trials, and a mass function with values between the whole numbers."""
    if isinstance(density, Multinomial):
        return (density.trials or 0) < MOST_OUTCOMES
    if isinstance(density, Foreign) and (levels := density.levels()):
        return bool(abs(np.exp(density.checked_log_density(levels[0][:, None])).sum() - 1) < 1e-7)
    return True


def read_samples(samples: int | None, n_classes: int, most: int = MOST_SAMPLES) -> int:
    """Check the number of draws."""
    least = 100 * n_classes
    if samples is None:
        return max(SAMPLES, least)
    if isinstance(samples, int | float | np.integer) and samples > most:
        raise ValueError(
            f"samples can be up to {most:,}. Halving the uncertainty takes four times as many, "
            "so for more digits use densities to which an exact method applies."
        )
    return as_count(samples, "samples", least)


def shares(problem: BayesClassifier) -> Floats:
    """Return the chance that a draw comes from each class."""
    return (problem.priors + 1 / len(problem.priors)) / 2


def draws(problem: BayesClassifier, n: int, rng: Seed) -> Blocks:
    """Draw n examples, each standing for a share of every class according to its posterior."""
    generator, q = as_generator(rng), shares(problem)
    for density in problem.class_densities:
        if isinstance(density, Foreign) and not density.can_sample:
            raise ValueError(
                f"No exact method applies, and {density.name} cannot be sampled. Give it "
                "rvs(size, random_state), or for one feature give every class a cdf."
            )
        if any(map(_too_fine, factors(density))):
            raise ValueError(
                f"No exact method applies, and a class lies over {FARTHEST_FOR_SAMPLING:g} times "
                "its spread from zero, where floats are too coarse to sample it. Centre the "
                "features."
            )
    for block in track(list(row_blocks(n, problem.n_features + len(q), least=4096))):
        sizes = generator.multinomial(block.stop - block.start, q).tolist()
        pairs = zip(problem.class_densities, sizes, strict=True)
        rows = np.concatenate([density.draw(size, generator) for density, size in pairs if size])
        try:
            scores = [each for _, each in score_blocks(problem.scorer, log(q), rows, None)]
        except ValueError as error:
            raise ValueError(
                "No exact method applies, and a class drew an example at which its own density "
                "is 0, infinite or undefined. Check that its sampler agrees with its logpdf."
            ) from error
        yield rows, sample_masses(np.concatenate(scores, axis=1), q, n)


def _too_fine(density: Density) -> bool:
    if isinstance(density, Gaussian):
        centre, spread = density.mean, np.sqrt(density.variances)
        return bool(((spread > 0) & (abs(centre) / FARTHEST_FOR_SAMPLING > spread)).any())
    if isinstance(density, Foreign) and not density.discrete and density.can_sample:
        drawn = density.draw(16, np.random.default_rng(0))
        return bool((abs(drawn).min(axis=0) / FARTHEST_FOR_SAMPLING > np.ptp(drawn, axis=0)).any())
    return False


def by_enumeration(integral: Integral) -> Tally | None:
    """Tally any rule on discrete features, or return None."""
    if (blocks := outcomes(integral.truth)) is None:
        return None
    table, depth = np.zeros((2, *integral.shape))
    for rows, masses in blocks:
        chosen = integral.choose(rows, masses)
        entropies = -masses * log(np.where(masses > 0, masses, 1.0))
        table += confusion_table(masses, chosen, integral.shape[1])[0]
        depth += confusion_table(entropies, chosen, integral.shape[1])[0]
    # A mass is the exponential of a sum of logarithms, and inherits that sum's rounding.
    slack = 8 * EPS * (depth + table * (16 + len(integral.columns)))
    lost = abs(table.sum(axis=1, keepdims=True) - 1)
    if lost.max() > 1e-6:
        return None
    slack += np.where(lost > slack.sum(axis=1, keepdims=True), lost, 0.0)
    # Each density from another library leaves out the far end of its range.
    parts = map(factors, integral.truth.class_densities)
    unbounded = max(sum(isinstance(part, Foreign) for part in each) for each in parts)
    return Tally(table, slack + 2e-20 * unbounded, np.zeros(integral.shape), "enumeration")


@dataclass(frozen=True, eq=False)
class Sampled(Tally):
    """A tally from n draws. The largest entry of each row is 1 less the others."""

    sums: Floats  # (K, A): the means of the weights
    squares: Floats | None  # (A, K, K): the means of their products, unless they are too many
    shares: Floats
    n: int

    def uncertainty(self, weights: Floats, optimal: bool = False) -> float:
        """Bound the error in a weighted sum of the entries, at the level of 99%."""
        unit = float(abs(weights).max()) or 1.0  # so that no square overflows or vanishes
        rest = weights / unit
        rest -= rest[np.arange(len(rest)), self.sums.argmax(axis=1), None]
        if self.squares is None:  # counting mistakes has more variance, so it gives a bound
            second = (rest**2 * self.sums / self.shares[:, None]).sum()
        else:
            second = np.einsum("ja,ajk,ka->", rest, self.squares, rest)
        variance, width = second - (rest * self.sums).sum() ** 2, np.ptp(rest.T / self.shares)
        return unit * float(bernstein(variance, width, self.n) + 4 * EPS * len(rest))

    def worst(self) -> float:
        """Bound the error of any one entry, at the level of 99%."""
        lesser = np.arange(self.sums.shape[1]) != self.sums.argmax(axis=1)[:, None]
        own = self.sums.T / self.shares if self.squares is None else self.squares.diagonal(0, 1, 2)
        second = (own.T * lesser).sum(axis=1)
        return float(bernstein(second, 1 / self.shares, self.n).max())


def by_monte_carlo(integral: Integral, n: int, rng: Seed) -> Tally:
    """Tally any rule on any problem that can be sampled."""
    n_classes, n_actions = integral.shape
    sums, shape = np.zeros(integral.shape), (n_actions, n_classes, n_classes)
    squares = np.zeros(shape) if math.prod(shape) <= MOST_WEIGHT_PRODUCTS else None
    for rows, masses in draws(integral.truth, n, rng):
        chosen = integral.choose(rows, masses)
        sums += confusion_table(masses, chosen, n_actions)[0]
        if squares is not None:
            for action in np.unique(chosen):
                taken = masses[:, chosen == action]
                squares[action] += n * taken @ taken.T
    table, blank = sums.copy(), np.zeros(integral.shape)
    table[np.arange(n_classes), sums.argmax(axis=1)] += 1 - sums.sum(axis=1)
    return Sampled(table, blank, blank, "monte carlo", sums, squares, shares(integral.truth), n)
