"""Fit Gaussians: by the textbook where that serves, or else by EM, repair or a chosen weight."""

from functools import partial
from typing import NamedTuple

import numpy as np

from bayesdoc._core.blocks import BLOCK_CELLS
from bayesdoc._core.moments import Moments, Structure
from bayesdoc.decision.calibration import FEWEST_ROWS
from bayesdoc.estimation.choice import choose_weight, is_hard_to_beat
from bayesdoc.estimation.covariance import (
    is_past_shrinking,
    is_short_of_rows,
    rows_behind,
    textbook_gaussians,
)
from bayesdoc.estimation.downdate import Downdate
from bayesdoc.estimation.missing import Completion, expectation_maximisation
from bayesdoc.estimation.shrinkage import (
    Estimate,
    Regularisation,
    estimate_gaussians,
    weights_by_count,
)
from bayesdoc.learning.examples import Summary, gather_moments, require_usable_ranges
from bayesdoc.learning.sample import Sample, hold_out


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
        require_usable_ranges(rows, summary.names)
        chose, support = choice is not None and is_short_of_rows(rows, fewer=1), None
        if (found := _textbook(summary, regularisation, in_doubt=chose)) is None:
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
