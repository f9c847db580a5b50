"""Fit Gaussians: by EM, repair or a chosen weight, where the textbook's estimate may not serve."""

from functools import partial
from typing import NamedTuple

from bayesdoc._core.moments import Moments, Structure
from bayesdoc.decision.calibration import FEWEST_ROWS
from bayesdoc.estimation.choice import choose_weight
from bayesdoc.estimation.covariance import is_short_of_rows, rows_behind
from bayesdoc.estimation.downdate import Downdate
from bayesdoc.estimation.missing import Completion, expectation_maximisation
from bayesdoc.estimation.shrinkage import (
    Estimate,
    Regularisation,
    estimate_gaussians,
    weights_by_count,
)
from bayesdoc.learning.examples import Summary, gather_moments, require_usable_ranges
from bayesdoc.learning.sample import hold_out


class Choice(NamedTuple):
    """What bears on the choice of a weight: a predictive model, and its last choice."""

    predictive: bool
    earlier: object


def fit_gaussians(
    summary: Summary,
    structure: Structure,
    regularisation: Regularisation,
    max_iter: int,
    choice: Choice | None,
) -> tuple[Completion, Regularisation, bool]:
    """Return the fit, how it was regularised, and whether held-out rows had a part in that."""
    if isinstance(rows := summary.statistics, Moments):
        chose, support = choice is not None and is_short_of_rows(rows, fewer=1), None
        if choice and chose and is_short_of_rows(rows):
            downdate = Downdate(rows, regularisation)
            regularisation, support = _chosen(summary, downdate, choice), downdate.support
        found = estimate_gaussians(rows, regularisation, support)
        return Completion(rows, found, 1, converged=True), regularisation, chose
    require_usable_ranges(gather_moments(rows, "diagonal"), rows.names)
    em = partial(expectation_maximisation, rows.X, rows.codes, rows.weights, structure)
    moments, found, _, converged = first = em(regularisation, max_iter, rows.progress)
    if not (choice and (is_short_of_rows(moments) or found.shrinkage.all())):
        return first, regularisation, False
    better = _chosen(summary, Downdate(moments, regularisation, found.support), choice, found)
    if better is not regularisation:
        again = em(better, max_iter, rows.progress)
        if again.converged or not converged:
            return again, better, True
    return first, regularisation, True


def _chosen(
    summary: Summary, downdate: Downdate, choice: Choice, by_em: Estimate | None = None
) -> Regularisation:
    """Let the sample choose the weight."""
    moments, d, plain = downdate.moments, downdate.support.rank, downdate.regularisation
    if (sample := summary.sample) and len(sample.codes) >= min(summary.sizes.sum(), FEWEST_ROWS):
        X, codes, _, removed = rows = hold_out(sample)[0]
        weight = choose_weight(downdate, X, codes, removed, rows.evidence, by_em)
    elif isinstance(choice.earlier, float):  # a pickle has dropped the rows that chose it
        weight = choice.earlier
    else:
        return plain._replace(
            shrinkage=weights_by_count(moments, d, rows_behind(moments), judged=False)
        )
    if weight is not None and choice.predictive:  # imagine rows enough for every Student t to exist
        m, means = rows_behind(moments).min(), len(moments.counts) / len(moments.scatter)
        imagined = max(d + means - m, 0)
        weight = max(weight, float(imagined / (imagined + m)))
    return plain if weight is None else plain._replace(shrinkage=weight)
