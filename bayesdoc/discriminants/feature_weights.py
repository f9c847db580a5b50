r"""A fish was called "sea bass". Was that for its length, or for its spines? The log odds of one
class against another can be split into a **weight** for each feature, and the weights add up.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, runtime_checkable

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.types import Array, Floats, Indices
from bayesdoc.densities.base import Density
from bayesdoc.densities.discrete import Bernoulli
from bayesdoc.densities.gaussian import LOG_2PI, Gaussian
from bayesdoc.densities.independent import Independent
from bayesdoc.densities.kernel_density import KernelDensity
from bayesdoc.densities.mixture import GaussianMixture
from bayesdoc.densities.multinomial import Multinomial, Presence, present
from bayesdoc.densities.student import StudentT


def weights_of_evidence(first: Floats, second: Floats) -> Floats:
    r"""If features are independent within each class, each adds its log likelihood ratio.

    $$
    % result: Each feature's weight of evidence
    \begin{gathered}
    \ln \frac{P(\omega_a \mid x)}{P(\omega_b \mid x)}
    = \ln \frac{P(\omega_a)}{P(\omega_b)} + \sum_i w_i \\
    w_i = \ln \frac{p(x_i \mid \omega_a)}{p(x_i \mid \omega_b)}
    \end{gathered}
    $$

    So $w_i$ is what the log odds would lose if feature $i$ were missing.

    Derivation:
        1. Divide Bayes' rule for $\omega_a$ by that for $\omega_b$. The evidence cancels.
        2. Each likelihood is a product, so the logarithm of their ratio is a sum.
        3. A value that is impossible in both classes favours neither.

    Args:
        first: $\ln p(x_i \mid \omega_a)$, of shape (d,).
        second: $\ln p(x_i \mid \omega_b)$.
    """
    weights = first - second  # steps 1 and 2
    return np.where(first == second, 0.0, weights)  # step 3


def weights_along_a_walk(
    h: Callable[[Floats], Floats], x: Floats, c: Floats, moved: Indices
) -> Floats:
    r"""If features depend on each other, change them one at a time and record each effect.

    Such features have no likelihoods of their own. So start at a point $c$ between the classes,
    and ask how the log odds $h$ change on the way to $x$. Write $x_{<i}$ for the point that has
    the values of $x$ before feature $i$, and those of $c$ elsewhere. Read $x_{\le i}$, $x_{>i}$
    and $x_{\ge i}$ likewise.

    $$
    % result: Weights along a walk
    \begin{aligned}
    w_i = {} &\tfrac12 \big[ h(x_{\le i}) - h(x_{<i}) \big] \\
    &+ \tfrac12 \big[ h(x_{\ge i}) - h(x_{>i}) \big] \\
    h(x) = {} &h(c) + \sum_i w_i
    \end{aligned}
    $$

    $h(c)$ is the **baseline**. For `LDA`, `QDA` and logistic regression, these weights are the
    **Shapley values**: each feature's mean effect over every order in which the features could
    move. For other models they add up just as exactly, but depend somewhat on the columns' order.

    Derivation:
        1. Move the features from $c$ to $x$ one at a time, and give each the change in $h$ that
           it makes. The changes add up to $h(x) - h(c)$.
        2. Do it again in the opposite order. Those changes add up to the same.
        3. Take the mean. If $h$ is quadratic, the cross term of two features goes whole to the one
           that moves second. Each is second in one of the two walks, as it is in half of all
           orders. So the two walks give the mean over every order.
        4. If $h$ is linear, with the slopes $v_i$, every order gives $w_i = v_i (x_i - c_i)$.

    Args:
        h: The log odds at each of some rows, up to a constant.
        x: The point, of shape (d,).
        c: Where the walk starts. It is midway between the two classes' means, or for logistic
            regression at the median of up to 1,000 training rows. `AutoClassifier` averages the
            walks from a few typical rows, whose numbers are central and whose names are as common
            as in training.
        moved: The positions of the features in which $x$ and $c$ differ.
    """
    m, turn = len(moved), np.zeros(len(x), np.intp)
    turn[moved] = np.arange(m)
    stages = [np.arange(m + 1)[block, None] for block in row_blocks(m + 1, len(x), least=256)]
    onward = np.concatenate([h(np.where(turn < i, x, c)) for i in stages])  # step 1
    back = np.concatenate([h(np.where(turn >= i, x, c)) for i in stages])  # step 2
    weights: Floats = (np.diff(onward) - np.diff(back)) / 2  # step 3
    return weights


@runtime_checkable
class _Linear(Protocol):
    """A classifier whose scores have these slopes."""

    weights: Floats
    centre: Floats


def densities_of(classifier: object) -> tuple[Density, ...]:
    """Return a classifier's densities, or none if it learns only posteriors."""
    return getattr(classifier, "class_densities", ())


@np.errstate(all="ignore")
def model_weights(classifier: object, x: Array, a: int, b: int) -> Floats:
    """Split the log odds of class a against class b among the features of one point."""
    if isinstance(classifier, _Linear):  # step 4 of the walk
        slopes: Floats = classifier.weights[a] - classifier.weights[b]
        return slopes * (x - classifier.centre)
    if not (densities := densities_of(classifier)):
        return np.zeros(len(x))
    p, q = densities[a], densities[b]
    weights = weights_of_evidence(log_factors(p, x), log_factors(q, x))
    if (dependent := np.isnan(weights)).any():
        c = _centre(p) / 2 + _centre(q) / 2
        moves = dependent & (abs(np.where(np.isnan(c), c, x).astype(np.float64) - c) > 0)
        start, moved = np.where(moves, c, x), np.flatnonzero(moves)
        # What cannot be split, such as a walk out of a density's support, stays in the baseline.
        weights[dependent] = 0
        with suppress(ValueError):
            found = weights_along_a_walk(
                lambda rows: p.log_density(rows) - q.log_density(rows), x, start, moved
            )
            weights[moved] = found if np.isfinite(found).all() else 0
    return weights


@np.errstate(all="ignore")
def log_factors(density: Density, x: Array) -> Floats:
    """Return the logarithm of each feature's own factor in p(x), or NaN where it has none."""
    if isinstance(density, Independent):
        logs = np.empty(len(x))
        for part, own in density.placed_parts():
            logs[own] = log_factors(part, x[own])
        return logs
    if density.vocabulary is None or not density.vocabulary.texts:
        x = x.astype(np.float64, copy=False)
    if len(x) == 1:
        return density.log_density(x[None])
    if type(density) is Gaussian and density.is_diagonal:
        inverse = density.factors.whitener  # of the deviation, or 0 if the column was constant
        squares = ((x - density.mean) * inverse) ** 2
        logs = np.where(inverse > 0, np.log(inverse) - (squares + LOG_2PI) / 2, 0.0)
    elif isinstance(density, Multinomial):  # a fixed number of trials adds a factor of its own
        total = density.p[~np.isnan(x)].sum() if density.trials is None else 1.0
        logs = np.where(x == 0, 0.0, x * np.fmax(log(density.p / total), -np.inf))
    elif isinstance(density, Bernoulli):
        yes = present(x[None], density.threshold)[0] if isinstance(density, Presence) else x == 1
        logs = np.where(yes, log(density.p), np.log1p(-density.p))
    else:
        return np.full(len(x), np.nan)
    return np.where(np.isnan(x), 0.0, logs)


def _centre(density: Density) -> Floats:
    """Return a density's mean, or else a seeded sample's median. It is NaN where there is none."""
    if isinstance(density, Gaussian | StudentT):
        return density.mean
    if isinstance(density, GaussianMixture):
        return density.weights @ density.means
    if isinstance(density, KernelDensity):
        return density.weights @ density.points
    centre = np.full(density.n_features, np.nan)
    if isinstance(density, Independent):
        for part, own in density.placed_parts():
            centre[own] = _centre(part)
    elif not density.discrete:
        with suppress(ValueError):  # how a density says that it cannot be sampled
            centre = np.median(density.draw(1001, np.random.default_rng(0)), axis=0)
    return centre
