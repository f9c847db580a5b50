r"""A covariance for 30 features holds 465 numbers. From 40 fish of each kind, `QDA` estimates them
badly. `LDA` estimates them better, by assuming that all kinds share them, which may be false.
**Regularised discriminant analysis** lets the data say how far to go from one to the other, and
how far from either toward a plain sphere.

| Pooling | No shrinkage, $\beta = 0$ | Full shrinkage, $\beta = 1$ |
|---|---|---|
| none, $\alpha = 0$ | `QDA` | the nearest mean in range units, if priors are equal |
| full, $\alpha = 1$ | `LDA` | the same |
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from bayesdoc._core.errors import TooFewRowsError
from bayesdoc._core.inputs.arrays import as_count, as_fraction, as_generator, read_ddof
from bayesdoc._core.limits import MOST_FOLDS
from bayesdoc._core.moments import Moments
from bayesdoc._core.types import Floats, Seed
from bayesdoc.decision.loss import Loss, require_loss
from bayesdoc.estimation.shrinkage import Regularisation, singular
from bayesdoc.learning.base import priors_in_use
from bayesdoc.learning.cross_validation import Search, cross_validate, deal
from bayesdoc.learning.examples import Examples, Summary, gather_moments, require_usable_ranges
from bayesdoc.learning.gaussian import GaussianEstimate, GaussianEstimator

# Count weights make a little pooling go far, so both grids are finest near 0.
POOLINGS = (0, 0.01, 0.03, 0.1, 0.3, 1)
SHRINKAGES = (0, 1e-4, 1e-3, 0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9, 1)


@dataclass(frozen=True, eq=False)
class RegularisedEstimate(GaussianEstimate):
    pooling_: float
    search_: Search | None


class RDA(GaussianEstimator):
    r"""Regularised discriminant analysis: pool the covariances in part, then shrink them.

    $$
    % definition: Covariance in RDA
    \Sigma_k(\alpha, \beta) = (1 - \beta)\, \Sigma_k(\alpha) + \beta\, v I
    $$

    $\Sigma_k(\alpha)$ is the covariance pooled with count weights. Each feature is measured in
    units of its range, and $v$ is the mean variance within classes, so no answer depends on units.

    By default, cross-validation chooses both weights. The rows of each class are dealt into
    folds, and each fold is decided by a model of the others. The pair with the least mean `loss`
    under the `priors` wins. A tie goes to the pair whose posteriors have the least squared error.

    Copies of a row stay in one fold, unless the features take so few values that rows repeat by
    chance. If cells are missing, each fold's moments come from one run of EM for all the pairs.

    Args:
        pooling: $\alpha$, from 0 to 1. A list gives the values to try, and "cv" tries six.
        shrinkage: $\beta$, from 0 to 1. A list gives the values to try, and "cv" tries sixteen.
        priors: As in `QDA`.
        loss: The loss that `predict`, `decide` and the search minimise.
        ddof: As in `QDA`.
        folds: The number of folds, from 2 to 100.
        rng: The seed that deals the folds. The same rows in the same order give the same model.
        max_iter: The most rounds of EM, which is run if `X` has missing cells.

    Attributes:
        pooling_: The $\alpha$ in use.
        shrinkage_: The $\beta$ in use, once for each class, of shape (K,).
        search_: The `Search`, with the risk at every pair. None if both weights were given, and
            only then can the model `partial_fit` and `merge`.

    Examples:
        Learn from a quarter of the wines, and score them all.

        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.wine()
        >>> models = bd.LDA(), bd.QDA(), bd.RDA()
        >>> [round(model.fit(X[::4], y[::4]).score(X, y), 2) for model in models]
        [0.96, 0.95, 0.97]
        >>> models[2].search_.risk.shape
        (6, 16)
    """

    structure = "full"
    shrinkage: Any
    pooling_: float
    search_: Search | None

    def __init__(
        self,
        pooling: Any = "cv",
        shrinkage: Any = "cv",
        priors: Any = None,
        loss: Loss | None = None,
        ddof: int = 0,
        *,
        folds: int = 5,
        rng: Seed = 0,
        max_iter: int = 1000,
    ) -> None:
        self.pooling = pooling
        self.shrinkage = shrinkage
        self.priors = priors
        self.loss = loss
        self.ddof = ddof
        self.folds = folds
        self.rng = rng
        self.max_iter = max_iter

    @property
    def covariances_(self) -> Floats:
        """The covariances in use, of shape (K, d, d)."""
        return self._each("cov")

    def _searches(self) -> bool:
        return not all(isinstance(given, Real) for given in (self.pooling, self.shrinkage))

    def why_not_mergeable(self) -> str | None:
        if not self._searches():
            return None
        return "cross-validation needs all the rows at once. Give pooling and shrinkage as numbers"

    def gather(self, examples: Examples) -> Moments | Examples:
        return examples if self._searches() else super().gather(examples)

    def regularisation(self) -> Regularisation:
        """Return the first pair, which is the only one unless there is a search."""
        alphas, betas = self._grid()
        return Regularisation(read_ddof(self.ddof), float(betas[0]), float(alphas[0]))

    def _grid(self) -> tuple[Floats, Floats]:
        alphas = _values(self.pooling, POOLINGS, "pooling")
        return alphas, _values(self.shrinkage, SHRINKAGES, "shrinkage")

    def _estimate(self, summary: Summary, recipe: Regularisation) -> RegularisedEstimate:
        search, pairs = None, [(recipe.pooling, recipe.shrinkage)]
        if self._searches():
            search = self._search(summary.statistics, recipe.ddof)
            summary = summary._replace(statistics=super().gather(summary.statistics))
            pairs = list(search.ranked())
        # The best pair can be singular on all the rows, if no fold's worth showed it.
        gaps = not isinstance(summary.statistics, Moments)
        for alpha, beta in pairs:
            # Gaps can leave the unshrunk likelihood with no maximum, which "auto" finds out.
            doubtful = gaps and not beta and any(other for _, other in pairs)
            tried = Regularisation(recipe.ddof, "auto" if doubtful else beta, alpha)
            try:
                estimate = super()._estimate(summary, tried)
                if doubtful and estimate.shrinkage_.any():
                    raise singular(beta)
            except TooFewRowsError as error:
                shortage = error
            else:
                return RegularisedEstimate(**vars(estimate), pooling_=alpha, search_=search)
        raise shortage

    def _search(self, examples: Examples, ddof: int) -> Search:
        if (folds := as_count(self.folds, "folds", least=2)) > MOST_FOLDS:
            raise ValueError(f"folds must be at most {MOST_FOLDS}; got {folds}.")
        require_usable_ranges(gather_moments(examples, "diagonal"), examples.names)
        classes = examples.classes
        loss = Loss.zero_one(classes) if self.loss is None else require_loss(self.loss)
        if loss.examples is not None:
            raise ValueError("loss has one table per example: pass it as decide(X, loss=loss).")
        priors, loss = (
            priors_in_use(self.priors, classes, examples.counts),
            loss.for_classes(classes),
        )
        dealt = deal(examples, folds, as_generator(self.rng))
        return cross_validate(examples, dealt, self._grid(), ddof, priors, loss)


def _values(given: Any, usual: Sequence[float], name: str) -> Floats:
    if isinstance(given, str) and given == "cv":
        given = usual
    values = list(given) if np.ndim(given) == 1 and len(given) else [given]
    return np.unique([as_fraction(x, f"{name}, unless it is 'cv' or a list,") for x in values])
