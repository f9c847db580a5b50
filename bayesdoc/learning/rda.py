r"""A covariance for 30 features holds 465 different numbers. QDA cannot estimate them well from 40
fish of each class. LDA has twice as many fish for its one covariance, but the classes may not
really share it. Which weights $\alpha$ and $\beta$ give the best compromise?

**Regularised discriminant analysis** (RDA, <span lang="zh">正则判别分析</span>) lets the data
choose them. It is due to [Friedman (1989)][friedman-1989]. The extreme weights give familiar
classifiers:

| Pooling | $\beta = 0$ | $\beta = 1$ |
|---|---|---|
| $\alpha = 0$ | QDA | nearest mean |
| $\alpha = 1$ | LDA | nearest mean |

The last column assumes equal priors, and measures each feature in units of its range.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, TypeAlias

import numpy as np

from bayesdoc._core.errors import TooFewRowsError
from bayesdoc._core.inputs.arrays import as_count, as_fraction, as_generator, read_ddof
from bayesdoc._core.limits import MOST_FOLDS
from bayesdoc._core.moments import Moments
from bayesdoc._core.types import Floats, Priors, Seed
from bayesdoc.decision.loss import Loss
from bayesdoc.estimation.covariance import class_covariances
from bayesdoc.estimation.shrinkage import Regularisation, singular
from bayesdoc.learning.base import Calibrate
from bayesdoc.learning.cross_validation import Search, cross_validate, deal
from bayesdoc.learning.examples import Examples, Summary, gather_moments, require_usable_ranges
from bayesdoc.learning.gaussian_base import GaussianEstimate, GaussianEstimator

# Count weights make a little pooling go far, so both grids are finest near 0.
POOLINGS = (0, 0.01, 0.03, 0.1, 0.3, 1)
SHRINKAGES = (0, 1e-4, 1e-3, 0.003, 0.01, 0.03, 0.06, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9, 1)

Candidates: TypeAlias = float | Sequence[float] | Floats | Literal["cv"]
"""A weight from 0 to 1, a list of weights to try, or "cv" to try the usual ones."""


@dataclass(frozen=True, eq=False)
class RegularisedEstimate(GaussianEstimate):
    """Also the weight of pooling, and the search that chose it."""

    pooling_: float
    search_: Search | None


class RDA(GaussianEstimator):
    r"""Regularised discriminant analysis: pool the covariances in part, then shrink them.

    The covariance of class $k$ is $(1 - \beta)\, \Sigma_k(\alpha) + \beta\, v I$, where
    $\Sigma_k(\alpha)$ is pooled with count weights. Each feature is measured in units of its
    range, and $v$ is the mean variance within classes, so no answer depends on units.

    By default, cross-validation chooses both weights. The rows of each class are dealt into
    folds, and each fold is decided by a model of the others. The pair with the fewest errors
    wins. A tie goes to the pair whose posteriors have the least squared error. Since the model will
    be calibrated, so are the posteriors of each pair, by `tempered`. The loss and the priors play
    no part, so `replace` gives the same model as a new fit. In a large table, the search holds out
    only some of the folds, or about 1,000 rows at the least.

    Copies of a row stay in one fold, unless the features take so few values that rows repeat by
    chance. If values are missing, each fold's moments come from one run of EM for all the pairs.

    Computed by:
        `class_covariances` and then `pool_and_shrink`, which runs `pool` and `shrink`.

    Args:
        pooling: $\alpha$, from 0 to 1. A list gives the values to try, and "cv" tries six.
        shrinkage: $\beta$, from 0 to 1. A list gives the values to try, and "cv" tries sixteen.
        priors: As in `QDA`.
        loss: The loss that `predict` and `decide` minimise.
        ddof: As in `QDA`.
        folds: The number of folds, from 2 to 100.
        rng: The seed that deals the folds. The same rows in the same order give the same model.
        max_iter: The most rounds of EM, which is run if `X` has missing values.
        calibrate: Whether to calibrate the posteriors. "auto" does so, with or without a loss.

    Attributes:
        pooling_: The $\alpha$ in use.
        shrinkage_: The $\beta$ in use, once for each class, of shape (K,).
        search_: The `Search`, with the error rate at every pair. None if both weights were given,
            and only then can the model `partial_fit` and `merge`.

    Examples:
        Learn from a quarter of the wines, and score them all.

        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.wine()
        >>> models = bd.LDA(), bd.QDA(), bd.RDA()
        >>> [round(model.fit(X[::4], y[::4]).score(X, y), 2) for model in models]
        [0.96, 0.97, 0.97]
        >>> models[2].search_.risk.shape
        (6, 16)
        >>> bd.RDA(pooling=0.5, shrinkage=0.1).fit(X, y).shrinkage_
        array([0.1, 0.1, 0.1])
    """

    covariance = class_covariances  # which then goes to pool_and_shrink
    structure = "full"
    shrinkage: Any
    pooling_: float
    search_: Search | None
    always_calibrated, predictive = True, False

    def __init__(
        self,
        pooling: Candidates = "cv",
        shrinkage: Candidates = "cv",
        priors: Priors = None,
        loss: Loss | None = None,
        ddof: int = 0,
        *,
        folds: int = 5,
        rng: Seed = 0,
        max_iter: int = 1000,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.pooling, self.shrinkage, self.priors, self.loss = pooling, shrinkage, priors, loss
        self.ddof, self.folds, self.rng, self.max_iter = ddof, folds, rng, max_iter
        self.calibrate = calibrate

    @property
    def covariances_(self) -> Floats:
        """The covariances in use, of shape (K, d, d)."""
        return self.stacked("cov")

    # For the library's other parts.

    def _searches(self) -> bool:
        return not all(isinstance(given, Real) for given in (self.pooling, self.shrinkage))

    def why_not_mergeable(self) -> str | None:
        if not self._searches():
            return None
        return "cross-validation needs all the rows at once. Give pooling and shrinkage as numbers"

    def gather(self, examples: Examples) -> Moments | Examples:
        return examples if self._searches() else super().gather(examples)

    def estimate(self, summary: Summary) -> RegularisedEstimate:
        alphas = _values(self.pooling, POOLINGS, "pooling")
        betas, ddof = _values(self.shrinkage, SHRINKAGES, "shrinkage"), read_ddof(self.ddof)
        search, pairs = None, [(float(alphas[0]), float(betas[0]))]
        if self._searches():
            search = self._search(summary.statistics, (alphas, betas), ddof)
            summary = summary._replace(statistics=super().gather(summary.statistics))
            pairs = search.ranked()
        # Missing values can leave the unshrunk likelihood with no maximum, as "repair" finds out.
        cautious = not isinstance(summary.statistics, Moments) and betas.any()
        for alpha, beta in pairs:  # the best can be singular on all the rows, though on no fold
            shrinkage: float | Literal["repair"] = "repair" if cautious and not beta else beta
            tried = Regularisation(ddof, shrinkage, alpha, covariance=type(self).covariance)
            try:
                estimate = self.estimate_with(summary, tried)
                if not beta and (estimate.shrinkage_.any() or estimate.repaired_directions_.any()):
                    raise singular(beta)
                if search is not None:
                    settled = {"pooling": alpha, "shrinkage": beta}
                    estimate = replace(estimate, settled=settled, chose=True)
                return RegularisedEstimate(**vars(estimate), pooling_=alpha, search_=search)
            except TooFewRowsError as error:
                failure = error
        raise failure

    def _search(self, examples: Examples, grid: tuple[Floats, Floats], ddof: int) -> Search:
        if (folds := as_count(self.folds, "folds", least=2)) > MOST_FOLDS:
            raise ValueError(f"folds must be at most {MOST_FOLDS}; got {folds}.")
        require_usable_ranges(gather_moments(examples, "diagonal"), examples.names)
        dealt = deal(examples, folds, as_generator(self.rng))
        return cross_validate(examples, dealt, grid, ddof, calibrates=self.calibrates(None))


def _values(given: Any, usual: Sequence[float], name: str) -> Floats:
    if isinstance(given, str) and given == "cv":
        given = usual
    values = list(given) if np.ndim(given) == 1 and len(given) else [given]
    return np.unique([as_fraction(x, f"{name}, unless it is 'cv' or a list,") for x in values])
