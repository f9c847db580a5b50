r"""None of the 8 salmon in a catch had a brown back. Is a brown salmon impossible? The maximum
likelihood estimate $0/8$ says that it is. One zero makes the whole product zero, whatever the other
features say.

**Additive smoothing** (<span lang="zh">加法平滑</span>) prevents this by adding a small number to
every count. Adding 1 is called **Laplace smoothing** (<span lang="zh">拉普拉斯平滑</span>). With
three colours, it changes $0/8$ to $(0 + 1)/(8 + 3) = 1/11$.
"""

from collections.abc import Mapping
from typing import Any, Self, TypeAlias

import numpy as np

from bayesdoc._core.inputs.arrays import as_finite, is_series
from bayesdoc._core.inputs.frames import index_names
from bayesdoc._core.inputs.labels import positions
from bayesdoc._core.limits import LARGEST_ALPHA
from bayesdoc._core.types import Array, Floats, Label, Numbers, Priors
from bayesdoc.decision.loss import Loss
from bayesdoc.learning.base import Estimator
from bayesdoc.learning.examples import Summary

Alpha: TypeAlias = Numbers | Mapping[Label, float]
"""The smoothing: one number, or one for each column, in order or by name."""


def smooth(counts: Floats, alpha: Floats) -> Floats:
    r"""Add $\alpha_j$ to the count $N_j$ of each outcome, and then divide by the new total.

    $$
    % result: Additive smoothing
    \hat p_j = \frac{N_j + \alpha_j}{\sum_i (N_i + \alpha_i)}
    $$

    Usually every $\alpha_j$ is the same number $\alpha$. With $\alpha = 0$ this is the maximum
    likelihood estimate. A class with no counts at all then gets equal probabilities, which is the
    limit as $\alpha \to 0$.

    Derivation:
        1. Give the probabilities a Dirichlet prior, proportional to $\prod_j p_j^{\alpha_j - 1}$.
           This is the Beta prior, extended to more than two outcomes.
        2. The likelihood is $\prod_j p_j^{N_j}$, so the posterior is again a Dirichlet, with
           $N_j + \alpha_j$ in place of $\alpha_j$.
        3. The chance that the next draw is $j$ is the posterior mean of $p_j$. A Dirichlet's
           mean is its parameters, scaled to sum to 1.

    Args:
        counts: $N_j$, with the outcomes along the last axis.
        alpha: $\alpha_j$, in a shape that broadcasts to that of `counts`.

    Examples:
        >>> import numpy as np
        >>> from bayesdoc.learning.naive.smoothing import smooth
        >>> smooth(np.array([5.0, 3.0, 0.0]), np.ones(3)) * 11
        array([6., 4., 1.])
    """
    a = counts + alpha  # 2. the posterior's parameters
    total = a.sum(axis=-1, keepdims=True)
    if not total.all():  # no counts, and α = 0
        a = np.where(total > 0, a, 1.0)
        total = a.sum(axis=-1, keepdims=True)
    a /= total  # 3. its mean
    return a


class SmoothedPriors(Estimator):
    """A model that can add `prior_alpha` to the count of each class, as it does to other counts."""

    prior_alpha: float

    def replace(self, **changes: Priors | Loss) -> Self:
        """Return a fitted copy with other `priors` or another `loss`, with no refit."""
        changed = super().replace(**changes)
        return changed.with_smoothed_priors() if "priors" in changes else changed

    # For the library's other parts.

    def learn(self, summary: Summary, classes: Array | None = None) -> Self:
        self._prior_alpha()
        return super().learn(summary, classes).with_smoothed_priors()

    def with_smoothed_priors(self) -> Self:
        """Smooth the class frequencies, unless priors were given. A class with no rows keeps 0."""
        if (alpha := self._prior_alpha()) and self.priors is None:
            self.priors_ = smooth(self.class_counts_, np.where(self.class_counts_, alpha, 0.0))
            self.textbook_ = self.textbook_.replace(priors=self.priors_)
            vars(self).pop("classifier_", None)
        return self

    def _prior_alpha(self) -> float:
        alpha = as_finite(self.prior_alpha, "prior_alpha")
        if alpha.ndim or not 0 <= alpha <= LARGEST_ALPHA:
            raise ValueError(
                f"prior_alpha must be one number from 0 to {LARGEST_ALPHA:g}; got {alpha}."
            )
        return float(alpha)


def read_alpha(alpha: Any, d: int, names: Array | None) -> Floats:
    """Return an alpha for each of d features, from one for all, a list, or a dict by column."""
    labels = index_names(alpha.index) if is_series(alpha) else None
    if isinstance(alpha, Mapping):
        labels, alpha = list(alpha), list(alpha.values())
    values = as_finite(alpha, "alpha")
    if labels is not None:
        values = values[positions(labels, np.arange(d) if names is None else names, "alpha")]
    if values.shape not in ((), (d,)):
        raise ValueError(
            f"alpha has shape {values.shape}: give one number, or one for each of {d} features."
        )
    if (outside := (values < 0) | (values > LARGEST_ALPHA)).any():
        raise ValueError(f"alpha must be from 0 to {LARGEST_ALPHA:g}; got {values[outside][0]:g}.")
    return np.broadcast_to(values, d)
