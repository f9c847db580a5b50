r"""A language of 50,000 words allows more documents than could ever be counted, so the density of a
whole document cannot be learned. **Naive Bayes** takes the words to be independent within each
class. That is false, since "sea" makes "bass" likelier, but it leaves only 50,000 numbers a class,
and one pass over the rows finds them all.

The price is confidence. Words that go together are counted as separate evidence, so the posteriors
lie too near 0 and 1. The class that comes first is often right even so, but its probability
should not be taken at face value.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bayesdoc._core.inputs.features import refuse_negative, refuse_non_binary, require_table
from bayesdoc._core.inputs.sparse import Rows, as_sparse, entries, is_sparse, tidied, with_entries
from bayesdoc._core.types import Array, Floats
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.multinomial import Multinomial, Presence, present, read_threshold
from bayesdoc.learning.base import DensityEstimate, Estimator
from bayesdoc.learning.examples import Examples, Summary
from bayesdoc.learning.naive._tallies import Tallies, remainder, tally
from bayesdoc.learning.naive.smoothing import read_alpha, smooth


@dataclass(frozen=True, eq=False)
class CountEstimate(DensityEstimate):
    per_class = ("feature_counts_", "probabilities_")
    feature_counts_: Floats
    probabilities_: Floats


class CountEstimator(Estimator):
    """A model whose statistics are each class's column totals, from dense or sparse rows."""

    feature_counts_: Floats
    probabilities_: Floats

    @abstractmethod
    def _to_add(self, examples: Examples, block: Rows) -> tuple[Rows, Array | None]:
        """Check a block. Return what to add up, and which entries are missing if any are."""

    def read(self, X: Any, names: Array | None) -> Any:
        return as_sparse(require_table(X)) if is_sparse(X) else super().read(X, names)

    def gather(self, examples: Examples) -> Tallies:
        return tally(examples, partial(self._to_add, examples))

    def _adjust_tags(self, tags: Any) -> None:
        tags.input_tags.sparse = tags.classifier_tags.poor_score = True


class MultinomialNB(CountEstimator):
    r"""Naive Bayes for counts: each class draws its words from its own `Multinomial`.

    If word $j$ occurs $N_{kj}$ times in class $\omega_k$, smoothing turns those totals into
    probabilities $\hat p_{kj}$. The discriminant is linear in the counts:

    $$
    % result: Multinomial naive Bayes is linear
    g_k(x) = \ln P(\omega_k) + \sum_{j=1}^d x_j \ln \hat p_{kj}
    $$

    Derivation:
        1. Take the logarithm of prior times likelihood, $P(\omega_k) \prod_j \hat p_{kj}^{x_j}$.
        2. A count of zero adds nothing, so only the words that occur are visited. A sparse
           matrix is never made dense.

    A missing count is not a zero. In training, $N_{kj}$ is the mean of the counts that are known,
    times the number of rows in the class. In prediction, the word is left out of the language.

    Args:
        alpha: $\alpha$, added to each total: one number, or one for each feature.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.

    Attributes:
        feature_counts_: The totals of the known counts, of shape (K, d).
        probabilities_: $\hat p_{kj}$, of shape (K, d).

    Examples:
        The columns count "river", "silver" and "spines".

        >>> import bayesdoc as bd
        >>> X, y = [[2, 1, 0], [1, 2, 0], [0, 1, 2]], ["salmon", "salmon", "sea bass"]
        >>> bd.MultinomialNB().fit(X, y).predict_proba([[0, 3, 1]]).round(3)
        array([[0.513, 0.487]])
    """

    def __init__(self, alpha: Any = 1.0, priors: Any = None, loss: Loss | None = None) -> None:
        self.alpha = alpha
        self.priors = priors
        self.loss = loss

    def _to_add(self, examples: Examples, block: Rows) -> tuple[Rows, Array | None]:
        if entries(block).min(initial=0) >= 0:
            return block, None
        cells = entries(block := tidied(block))
        if (cells < 0).any():
            refuse_negative(examples.X, examples.row_numbers, examples.names)
        gaps = np.isnan(cells)
        return with_entries(block, np.where(gaps, 0, cells)), gaps

    def gather(self, examples: Examples) -> Tallies:
        tallies = super().gather(examples)
        if not np.isfinite(tallies.totals).all():
            examples.refuse_infinity()
        return tallies

    def estimate(self, summary: Summary) -> CountEstimate:
        tallies: Tallies = summary.statistics
        counts = tallies.totals
        if not counts.max() < 1e280:
            raise ValueError("X holds counts too large to add up in float64: scale them down.")
        if tallies.gaps is not None:
            known = tallies.known
            counts = counts * (tallies.rows / np.where(known > 0, known, tallies.rows))
        p = smooth(counts, read_alpha(self.alpha, counts.shape[1], summary.names))
        return CountEstimate(multinomials(p), tallies.totals.copy(), p)

    def _adjust_tags(self, tags: Any) -> None:
        super()._adjust_tags(tags)
        tags.input_tags.positive_only = True


class BernoulliNB(CountEstimator):
    r"""Naive Bayes for yes-or-no features: each class has its own `Presence` density.

    A feature has two outcomes, and smoothing adds $\alpha$ to each. If it is present in $N_{kj}$
    of the $n_{kj}$ rows of class $\omega_k$ in which it is known,

    $$
    % result: Smoothed Bernoulli estimate
    \hat p_{kj} = \frac{N_{kj} + \alpha_j}{n_{kj} + 2 \alpha_j}
    $$

    Unlike `MultinomialNB`, this ignores repeats, and takes an absent word as evidence.

    Args:
        alpha: $\alpha_j$: one number, or one for each feature.
        binarize: A feature is present if it exceeds this. With None, it must be 0 or 1 already.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.

    Attributes:
        feature_counts_: $N_{kj}$, of shape (K, d).
        probabilities_: $\hat p_{kj}$, of shape (K, d).

    Examples:
        On the same counts as above, the answer turns: "silver" counts only once, and the absence
        of "river" counts too.

        >>> import bayesdoc as bd
        >>> X, y = [[2, 1, 0], [1, 2, 0], [0, 1, 2]], ["salmon", "salmon", "sea bass"]
        >>> bd.BernoulliNB().fit(X, y).predict_proba([[0, 3, 1]]).round(3)
        array([[0.24, 0.76]])
    """

    gathered_with = ("binarize",)

    def __init__(
        self,
        alpha: Any = 1.0,
        binarize: float | None = 0.0,
        priors: Any = None,
        loss: Loss | None = None,
    ) -> None:
        self.alpha = alpha
        self.binarize = binarize
        self.priors = priors
        self.loss = loss

    def _to_add(self, examples: Examples, block: Rows) -> tuple[Rows, Array | None]:
        threshold, block = read_threshold(self.binarize, "binarize"), tidied(block)
        cells = entries(block)
        flags, gaps = present(block, threshold), None
        if cells.dtype.kind == "f" and not np.isfinite(cells).all():
            gaps = np.isnan(cells)
            if np.isinf(cells).any():
                examples.refuse_infinity()
        if threshold is None and ((cells != flags) & (cells == cells)).any():
            refuse_non_binary(examples.X, examples.row_numbers, examples.names)
        return with_entries(block, flags), gaps

    def estimate(self, summary: Summary) -> CountEstimate:
        yes = summary.statistics.totals
        no = remainder(summary.statistics.known, yes)
        alpha = read_alpha(self.alpha, yes.shape[1], summary.names)
        # The outcomes lie far apart in memory, since NumPy is slow to sum along a short last axis.
        p = smooth(np.moveaxis(np.array([yes, no]), 0, -1), alpha[:, None])[..., 0].copy()
        if p.max() == 1:  # rounding must not make a possible absence impossible
            p[(p == 1) & (no + alpha > 0)] = np.nextafter(1, 0)
        densities = [Presence(row, summary.settings["binarize"]) for row in p]
        return CountEstimate(densities, yes.copy(), p)


def multinomials(p: Floats) -> list[Multinomial]:
    """Make a density of each row of probabilities, checking only the first."""
    first = Multinomial(p[0])
    return [first._with(p=row) for row in p.copy()]
