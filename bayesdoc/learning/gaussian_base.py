"""What the Gaussian models share: their arguments, their attributes and the steps of a fit."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from bayesdoc._core.blocks import BLOCK_CELLS
from bayesdoc._core.errors import ConvergenceWarning, TooFewRowsError, warn
from bayesdoc._core.inputs.arrays import as_count, as_flag, as_fraction, read_ddof
from bayesdoc._core.moments import Moments, Structure
from bayesdoc._core.room import require_matrices
from bayesdoc._core.types import (
    Array,
    Floats,
    Indices,
    Mask,
    Priors,
)
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.estimation.choice import is_hard_to_beat
from bayesdoc.estimation.covariance import (
    CovarianceEstimate,
    is_past_shrinking,
    is_short_of_rows,
    textbook_gaussians,
)
from bayesdoc.estimation.downdate import Downdate
from bayesdoc.estimation.downdate_ranges import scores_in_new_units
from bayesdoc.estimation.shrinkage import (
    Estimate,
    Regularisation,
)
from bayesdoc.learning.base import Calibrate, DensityEstimate, Estimator
from bayesdoc.learning.examples import (
    Examples,
    Summary,
    gather_moments,
    refuse_missing,
    require_usable_ranges,
)
from bayesdoc.learning.gaussian_fit import Choice, fit_gaussians
from bayesdoc.learning.predictive import predictive_density, predictive_scores
from bayesdoc.learning.sample import HeldOut, Sample

Shrinkage: TypeAlias = float | Literal["auto", "repair"]
"""A weight from 0 to 1, or the rule that sets it."""


@dataclass(frozen=True, eq=False)
class GaussianEstimate(DensityEstimate):
    """What `GaussianEstimator` lists under its attributes, and the Gaussians themselves."""

    per_class = ("means_", "shrinkage_", "repaired_directions_")
    found: Estimate  # the Gaussians of the classes that have rows
    regularisation: Regularisation
    moments: Moments | None  # or their expectations, after EM
    by_em: bool
    settled: dict[str, Any]  # the arguments that give this estimate with nothing left to choose
    chose: bool  # whether held-out rows chose them, or would with one row fewer
    n_components: int | None  # how many of Fisher's coordinates the fit was asked for
    means_: Floats
    shrinkage_: Floats
    repaired_directions_: Array
    dropped_features_: Array
    dropped_directions_: int
    n_iter_: int
    converged_: bool

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"moments": None}  # those of a wide table hold its rows


class GaussianEstimator(Estimator):
    r"""The arguments and attributes that `LDA`, `QDA` and `GaussianNB` share.

    Args:
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
            Priors never enter the estimate of a covariance.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.
        ddof: 0 gives maximum likelihood estimates, as scikit-learn does. 1 gives unbiased ones,
            as R's MASS and MATLAB do.
        shrinkage: "auto" repairs what is singular and shrinks a rare class. If the whole table has
            few rows, held-out rows choose a weight. "repair" leaves out that choice. A number
            from 0 to 1 is the weight $\beta$ itself, and 0 refuses a singular covariance.
        predictive: In `LDA` and `QDA`, whether to integrate the means and covariances out, which
            gives each class a Student t density. It suits small samples.
        max_iter: In `LDA` and `QDA`, the most rounds of EM, which is run if values are missing.
        calibrate: Whether to calibrate the posteriors. "auto" does so once there is a loss.

    Attributes:
        means_: The class means, of shape (K, d).
        shrinkage_: The weight $\beta$ used for each class, of shape (K,). 0 means none.
        repaired_directions_: For each class, how many directions had no variance and were given
            one, of shape (K,).
        dropped_features_: The columns that never varied, and so are ignored: their names for a
            frame, and otherwise their positions.
        dropped_directions_: How many directions are ignored in all. Each constant column counts
            one, and so does each linear relation among the other columns.
        n_iter_: The rounds of EM. Complete rows need only 1.
        converged_: Whether they settled. If not, `fit` gave a `ConvergenceWarning`.
    """

    covariance: ClassVar[CovarianceEstimate]  # the model's estimate
    structure: ClassVar[Structure]  # the part of the scatter that it needs
    n_components: int | None = None  # which only LDA takes
    estimate_: GaussianEstimate
    means_: Floats
    shrinkage_: Floats
    repaired_directions_: Array
    dropped_features_: Array
    dropped_directions_: int
    n_iter_: int
    converged_: bool

    def __init__(
        self,
        priors: Priors = None,
        loss: Loss | None = None,
        ddof: int = 0,
        shrinkage: Shrinkage = "auto",
        *,
        predictive: bool = False,
        max_iter: int = 1000,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.priors, self.loss, self.ddof, self.shrinkage = priors, loss, ddof, shrinkage
        self.predictive, self.max_iter = predictive, max_iter
        self.calibrate = calibrate

    # For the library's other parts.

    def gather(self, examples: Examples) -> Moments | Examples:
        moments = gather_moments(examples, self.structure)
        if self.structure == "diagonal" or not np.isnan(moments.low).any():
            return moments
        if examples.chunk:
            refuse_missing(
                examples,
                f"{type(self).__name__} learns from missing cells by EM, which needs all the rows "
                "at once. Call fit, or use GaussianNB, which can learn from them in parts.",
            )
        return examples

    def estimate(self, summary: Summary) -> GaussianEstimate:
        regularisation, choice = self.regularisation(), None
        if self.shrinkage == "auto":
            earlier = self.estimate_.settled.get("shrinkage") if "estimate_" in vars(self) else None
            choice = Choice(self.predictive, earlier)
        estimate = self.estimate_with(summary, regularisation, choice)
        if not self.predictive:
            return estimate
        shared, counts = self.structure == "shared", summary.counts.tolist()
        parts = zip(estimate.found.gaussians, counts, estimate.shrinkage_.tolist(), strict=True)
        densities = [
            predictive_density(g, n, sum(counts) if shared else n, len(counts) if shared else 1, b)
            for g, n, b in parts
        ]
        return replace(estimate, densities=densities)

    def held_out_scores(
        self, summary: Summary, estimate: GaussianEstimate, rows: HeldOut
    ) -> tuple[Floats, Mask]:
        found, (X, codes, _, removed) = estimate.found, rows
        moments = estimate.moments or summary.statistics
        with np.errstate(all="ignore"):
            terms = Downdate(moments, estimate.regularisation, found.support).under(
                found, X, codes, removed
            )
            scores = terms.log_likelihoods[:, 0]
            if self.predictive:
                scores = predictive_scores(terms, found, moments, codes, removed)
        scores[:, ~np.isfinite(scores[codes, np.arange(len(codes))])] = np.nan
        # A chosen weight has learned from the row, and so have EM's expectations.
        by_count = isinstance(self.shrinkage, str) and found.shrinkage.any()
        near = estimate.chose or estimate.by_em or (self.predictive and by_count)
        return scores, terms.inexact | np.isnan(scores[0]) | near

    def scores_without(self, X: Array, codes: Array, rows: Indices) -> Floats:
        """Score rows of the training table whose removal changes its ranges, or else give NaN."""
        estimate, moments = self.estimate_, self.memory_.summary.statistics
        beta, regularisation = estimate.regularisation.shrinkage, estimate.regularisation
        plain = not (self.predictive or estimate.chose or estimate.by_em)
        if not (plain and isinstance(beta, float) and beta and moments.cell_counts.all()):
            return np.full((len(self.classes_), len(rows)), np.nan)
        downdate = Downdate(moments, regularisation, estimate.found.support)
        return scores_in_new_units(downdate, beta, X, codes, rows)

    def estimate_with(
        self, summary: Summary, regularisation: Regularisation, choice: Choice | None = None
    ) -> GaussianEstimate:
        """Estimate each class's Gaussian from the moments, or by EM if values are missing."""
        most = as_count(self.max_iter, "max_iter", least=1)
        moments, found, rounds, converged, chose = summary.statistics, None, 1, True, False
        if isinstance(moments, Moments):
            require_usable_ranges(moments, summary.names)
            chose = choice is not None and is_short_of_rows(moments, fewer=1)
            found = _textbook(summary, regularisation, in_doubt=chose)
        if found is None:
            fit = fit_gaussians(summary, self.structure, regularisation, most, choice)
            (moments, found, rounds, converged), regularisation, chose = fit
        if not converged:
            message = (
                f"EM has not converged on the missing values of X in {rounds} rounds, so the "
                "estimates are approximate. Raise max_iter, or drop columns that are mostly empty."
            )
            warn(message, ConvergenceWarning)
        gaussians, weights, repaired, support = found
        constant = np.empty(0, np.intp) if support is None else support.constant
        return GaussianEstimate(
            densities=gaussians,
            found=found,
            regularisation=regularisation,
            moments=moments,
            by_em=moments is not summary.statistics,
            settled={"shrinkage": regularisation.shrinkage} if choice else {},
            chose=chose,
            n_components=None
            if self.n_components is None
            else _read_components(self.n_components, gaussians),
            means_=np.array([gaussian.mean for gaussian in gaussians]),
            shrinkage_=weights,
            repaired_directions_=repaired,
            dropped_features_=constant if summary.names is None else summary.names[constant],
            dropped_directions_=gaussians[0].n_features - gaussians[0].rank,
            n_iter_=rounds,
            converged_=converged,
        )

    def regularisation(self) -> Regularisation:
        """Check the arguments that say how scatter becomes covariance."""
        ddof, predictive = read_ddof(self.ddof), as_flag(self.predictive, "predictive")
        shrinkage = read_shrinkage(self.shrinkage)
        return Regularisation(
            0 if predictive else ddof, shrinkage, covariance=type(self).covariance
        )

    def gaussians(self) -> list[Gaussian]:
        """Return the fitted Gaussian of each class that has rows."""
        self.fitted()
        return self.estimate_.found.gaussians

    def stacked(self, attribute: Literal["cov", "variances"]) -> Floats:
        """Stack an attribute of each class's Gaussian, with NaN for a class yet to come."""
        if attribute == "cov":
            cure = "Read the variances of each of classifier_.densities."
            require_matrices(self.gaussians()[0].n_features, len(self.classes_), cure)
        values = [getattr(gaussian, attribute) for gaussian in self.gaussians()]
        stack = np.full((len(self.classes_), *values[0].shape), np.nan)
        stack[self.class_counts_ > 0] = values
        return stack


def _textbook(
    summary: Summary, regularisation: Regularisation, *, in_doubt: bool
) -> Estimate | None:
    """Take the textbook's estimate, if it plainly serves."""
    # `estimate_gaussians` gives the same numbers, but takes twice as long on a small table.
    (ddof, shrinkage, pooling, _, covariance), moments = regularisation, summary.statistics
    K, sample = len(moments.counts), _whole_small_table(summary) if in_doubt else None
    plain = is_past_shrinking(moments) if isinstance(shrinkage, str) else not shrinkage
    if pooling or not plain or (in_doubt and sample is None):
        return None
    if (gaussians := textbook_gaussians(moments, covariance, ddof)) is None:
        return None
    if sample and not is_hard_to_beat(gaussians, moments.counts, ddof, sample.X, sample.codes):
        return None
    return Estimate(gaussians, np.zeros(K), np.zeros(K, np.intp), None)


def _whole_small_table(summary: Summary) -> Sample | None:
    """Return the sample, if it has every row, unweighted, and QDA's errors are quick to count."""
    moments, sample = summary.statistics, summary.sample
    if sample is None or moments.structure != "full" or len(sample.codes) < summary.sizes.sum():
        return None
    small = len(sample.codes) * moments.means.size <= BLOCK_CELLS
    return sample if small and abs(sample.weights - 1).max() < 1e-9 else None


def _read_components(given: int, gaussians: list[Gaussian]) -> int:
    kept = as_count(given, "n_components, unless it is None,", 1)
    if kept > (most := min(len(gaussians) - 1, gaussians[0].rank)):
        raise TooFewRowsError(
            f"n_components is {kept}, but these classes and features give at most {most}."
        )
    return kept


def read_shrinkage(shrinkage: object) -> float | Literal["repair"]:
    """Check the weight of shrinkage. "auto" starts from "repair"."""
    if isinstance(shrinkage, str) and shrinkage in ("auto", "repair"):
        return "repair"
    return as_fraction(shrinkage, "shrinkage, unless it is 'auto' or 'repair',")
