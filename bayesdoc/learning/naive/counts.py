r"""A vocabulary of 50,000 words allows more documents than could ever be counted, so the density of
a whole document cannot be learned. **Naive Bayes** takes the words to be independent within each
class. That is false, since "sea" makes "bass" likelier, but it leaves only 50,000 numbers a class,
and one pass over the rows finds them all.

The assumption makes the model too confident. Words that go together are counted as separate
evidence, so the posteriors lie too near 0 and 1. The most probable class is often right even so, as
[Domingos and Pazzani (1997)][domingos-1997] explain. A model that has a loss
[calibrates][bayesdoc.decision.calibration] its posteriors before it weighs the costs.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from bayesdoc._core.errors import warn
from bayesdoc._core.inputs.features import refuse_negative, refuse_non_binary, require_table
from bayesdoc._core.inputs.sparse import (
    Rows,
    Sparse,
    as_sparse,
    blocks_of,
    entries,
    is_sparse,
    tidied,
    with_entries,
)
from bayesdoc._core.types import Array, Data, Floats, Mask, Priors
from bayesdoc.decision.loss import Loss
from bayesdoc.densities.multinomial import Multinomial, Presence, present, read_threshold
from bayesdoc.learning.base import Calibrate, DensityEstimate
from bayesdoc.learning.examples import Examples, Summary
from bayesdoc.learning.naive.held_out import score_counts, score_flags, without_lone_rows
from bayesdoc.learning.naive.smoothing import Alpha, SmoothedPriors, read_alpha, smooth
from bayesdoc.learning.naive.tables import Table, Together, remainder, zero_counts
from bayesdoc.learning.sample import HeldOut

FEW_CLASSES = 24
ENOUGH_ROWS = 20

# Takes a block of rows, and returns what to add up and which entries are missing, if any are.
Reading: TypeAlias = Callable[[Rows], tuple[Rows, Mask | None]]


@dataclass(frozen=True, eq=False)
class CountEstimate(DensityEstimate):
    """Each class's totals, and the probabilities that smoothing makes of them."""

    per_class = ("feature_counts_", "probabilities_")
    feature_counts_: Floats
    probabilities_: Floats


class CountEstimator(SmoothedPriors):
    """A model whose statistics are each class's column totals, from dense or sparse rows."""

    feature_counts_: Floats
    probabilities_: Floats

    # For the library's other parts.

    def read(self, X: Any, names: Array | None) -> Any:
        return as_sparse(require_table(X)) if is_sparse(X) else super().read(X, names)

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

    That is the logarithm of prior times likelihood, $P(\omega_k) \prod_j \hat p_{kj}^{\,x_j}$. A
    count of zero adds nothing, so a sparse matrix is never made dense.

    A missing count is not a zero. In training, it is taken to be the mean of its class's known
    counts. In prediction, the word is left out of the vocabulary.

    Computed by:
        `word_probabilities`, which calls `smooth`.

    Args:
        alpha: $\alpha$, added to each total: one number, or one for each feature.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.
        prior_alpha: Added to the count of each class, if `priors` is None.
        calibrate: Whether to calibrate the posteriors. "auto" does so once there is a loss.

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

    def __init__(
        self,
        alpha: Alpha = 1.0,
        priors: Priors = None,
        loss: Loss | None = None,
        *,
        prior_alpha: float = 0.0,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.alpha = alpha
        self.priors = priors
        self.loss = loss
        self.prior_alpha = prior_alpha
        self.calibrate = calibrate

    # For the library's other parts.

    @property
    def decision_function(self) -> Callable[[Data], Floats]:
        """Exist only once fitted, or scikit-learn's checks would fit this on negative counts."""
        self.fitted()
        return super().decision_function

    def gather(self, examples: Examples) -> Together:
        """Total each word's counts in each class."""
        sums = tally(examples, partial(_read_counts, examples))
        if not np.isfinite(sums[0].counts).all():
            examples.refuse_infinity()
        return sums

    def estimate(self, summary: Summary) -> CountEstimate:
        """Smooth the totals."""
        totals, missing = (table.counts for table in summary.statistics)
        if not totals.max() < 1e280:
            raise ValueError("X holds counts too large to add up in float64: scale them down.")
        rows, alpha = (
            summary.counts[:, None],
            read_alpha(self.alpha, totals.shape[1], summary.names),
        )
        p = word_probabilities(totals, rows, remainder(rows, missing), alpha)
        return CountEstimate(multinomials(p), totals.copy(), p)

    def held_out_scores(
        self, summary: Summary, estimate: CountEstimate, rows: HeldOut
    ) -> tuple[Floats, Mask]:
        """Take each row off its class's totals, and off the means that fill in missing counts."""
        totals, missing = (table.counts for table in summary.statistics)
        known = remainder(sizes := summary.counts[:, None], missing)
        alpha = read_alpha(self.alpha, totals.shape[1], summary.names)
        scores = score_counts(totals * (sizes / np.where(known > 0, known, sizes)), alpha, rows)
        filled = missing.any(axis=1)[rows.codes]
        # Rows that count once share their scales. For any other, the means stay as they are.
        if len(once := np.flatnonzero(filled & (rows.removed == 1))):
            left = remainder(known, np.ones(1))
            c = np.divide(sizes - 1, left, out=np.ones_like(left), where=left > 0)
            c, some = np.broadcast_to(c, totals.shape), HeldOut(*(each[once] for each in rows))
            own = score_counts(totals * c, alpha, some, c)
            scores[some.codes, once] = own[some.codes, np.arange(len(once))]
        inexact = (filled & (rows.removed != 1)) | (not alpha.all())
        return without_lone_rows(scores, inexact, summary, rows)

    def _adjust_tags(self, tags: Any) -> None:
        super()._adjust_tags(tags)
        tags.input_tags.positive_only = True


def word_probabilities(totals: Floats, rows: Floats, known: Floats, alpha: Floats) -> Floats:
    r"""Estimate the probability of each word $j$ in each class $\omega_k$.

    The class has $n_k$ rows. The word's count is known in $n_{kj}$ of them, and those counts add up
    to $T_{kj}$.

    $$
    % result: Smoothed multinomial estimate
    \begin{gathered}
    \hat p_{kj} = \frac{N_{kj} + \alpha_j}{\sum_i (N_{ki} + \alpha_i)} \\
    N_{kj} = \frac{n_k}{n_{kj}}\, T_{kj}
    \end{gathered}
    $$

    Derivation:
        1. Give each missing count the mean of the known ones, $T_{kj} / n_{kj}$. The total over
           all the rows is then $N_{kj}$. A word with no known counts keeps its total of 0.
        2. The documents of a class draw their words from one distribution. So they act as one long
           document with the counts $N_{kj}$, to which additive smoothing applies.
    """
    N = totals * (rows / np.where(known > 0, known, rows))  # 1.
    return smooth(N, alpha)  # 2.


class BernoulliNB(CountEstimator):
    r"""Naive Bayes for yes-or-no features: each class has its own `Presence` density.

    If feature $j$ is present in $N_{kj}$ of the $n_{kj}$ rows of class $\omega_k$ in which it is
    known, its probability is $\hat p_{kj} = (N_{kj} + \alpha_j) / (n_{kj} + 2 \alpha_j)$.

    Unlike `MultinomialNB`, this ignores repeats, and takes an absent word as evidence.

    Computed by:
        `presence_probabilities`, which calls `smooth`.

    Args:
        alpha: $\alpha_j$: one number, or one for each feature.
        binarize: A feature is present if it exceeds this. With None, it must be 0 or 1 already.
            If most features exceed it in every row, or none varies, `fit` gives a warning.
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.
        prior_alpha: Added to the count of each class, if `priors` is None.
        calibrate: Whether to calibrate the posteriors. "auto" does so once there is a loss.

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
        alpha: Alpha = 1.0,
        binarize: float | None = 0.0,
        priors: Priors = None,
        loss: Loss | None = None,
        *,
        prior_alpha: float = 0.0,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.alpha = alpha
        self.binarize = binarize
        self.priors = priors
        self.loss = loss
        self.prior_alpha = prior_alpha
        self.calibrate = calibrate

    # For the library's other parts.

    def gather(self, examples: Examples) -> Together:
        """Count the rows of each class in which each feature is present."""
        threshold = read_threshold(self.binarize, "binarize")
        return tally(examples, partial(_read_flags, examples, threshold))

    def estimate(self, summary: Summary) -> CountEstimate:
        """Smooth the counts of presence and of absence."""
        yes, no = _presence_and_absence(summary)
        p = presence_probabilities(yes, no, read_alpha(self.alpha, yes.shape[1], summary.names))
        densities = [Presence(row, summary.settings["binarize"]) for row in p]
        _check_threshold(yes, no, summary)
        return CountEstimate(densities, yes.copy(), p)

    def held_out_scores(
        self, summary: Summary, estimate: CountEstimate, rows: HeldOut
    ) -> tuple[Floats, Mask]:
        """Take each row off its class's counts of presence and of absence."""
        yes, no = _presence_and_absence(summary)
        alpha = read_alpha(self.alpha, yes.shape[1], summary.names)
        threshold = read_threshold(summary.settings["binarize"], "binarize")
        scores, rounded = score_flags(yes + alpha, no + alpha, threshold, rows)
        return without_lone_rows(scores, rounded | (not alpha.all()), summary, rows)


def presence_probabilities(yes: Floats, no: Floats, alpha: Floats) -> Floats:
    r"""Estimate the probability that each feature $j$ is present in each class $\omega_k$.

    $$
    % result: Smoothed Bernoulli estimate
    \hat p_{kj} = \frac{N_{kj} + \alpha_j}{n_{kj} + 2 \alpha_j}
    $$

    Derivation:
        1. A feature has two outcomes. It is present in $N_{kj}$ rows of the class, and absent in
           $n_{kj} - N_{kj}$.
        2. Smoothing adds $\alpha_j$ to each outcome, and so adds $2 \alpha_j$ to their total.
    """
    # Stacking on the first axis keeps NumPy's sums fast.
    counts = np.moveaxis(np.array([yes, no]), 0, -1)  # 1.
    p = smooth(counts, alpha[:, None])[..., 0].copy()  # 2.
    if p.max() == 1:  # rounding must not rule out absence
        p[(p == 1) & (no + alpha > 0)] = np.nextafter(1, 0)
    return p


def multinomials(p: Floats) -> list[Multinomial]:
    """Make a density of each row of probabilities, checking only the first."""
    return list(map(Multinomial(p[0]).with_probabilities, p.copy()))


def _presence_and_absence(summary: Summary) -> tuple[Floats, Floats]:
    yes, missing = (table.counts for table in summary.statistics)
    return yes, remainder(remainder(summary.counts[:, None], missing), yes)


def _check_threshold(yes: Floats, no: Floats, summary: Summary) -> None:
    """Warn if the threshold does not part the values, as 0 does not part measurements."""
    always, never = ~no.any(axis=0), ~yes.any(axis=0)
    # In a few rows, many features are always present by chance.
    mostly = summary.sizes.sum() >= ENOUGH_ROWS and (always & ~never).mean() > 0.5
    if (threshold := summary.settings["binarize"]) is not None and (
        mostly or (always | never).all()
    ):
        warn(
            f"In {(always | never).sum()} of the {yes.shape[1]} features of X, every value is on "
            f"the same side of binarize={threshold}, so they cannot tell the classes apart. Set "
            "binarize to a value that parts them. For measurements, use GaussianNB."
        )


def _read_counts(examples: Examples, block: Rows) -> tuple[Rows, Mask | None]:
    if entries(block).min(initial=0) >= 0:
        return block, None
    cells = entries(block := tidied(block))
    if (cells < 0).any():
        refuse_negative(examples.X, examples.row_numbers, examples.names)
    missing = np.isnan(cells)
    return with_entries(block, np.where(missing, 0, cells)), missing


def _read_flags(
    examples: Examples, threshold: float | None, block: Rows
) -> tuple[Rows, Mask | None]:
    cells = entries(block := tidied(block))
    flags, missing = present(block, threshold), None
    if cells.dtype.kind == "f" and not np.isfinite(cells).all():
        missing = np.isnan(cells)
        if np.isinf(cells).any():
            examples.refuse_infinity()
    if threshold is None and ((cells != flags) & (cells == cells)).any():
        refuse_non_binary(examples.X, examples.row_numbers, examples.names)
    return with_entries(block, flags), missing


@np.errstate(all="ignore")
def tally(examples: Examples, read: Reading) -> Together:
    """Return each class's column totals and the weight of its missing values, as two tables."""
    X, K, weights = examples.X, len(examples.classes), examples.weights
    totals, skipped = zero_counts(K, X.shape[1]), np.zeros((K, 1))
    # With many classes, rows are taken in class order, so that a block holds only a few of them.
    # That is 1.8 times as fast for 100 classes, and 9 times for 1,000.
    many = K > FEW_CLASSES and not isinstance(X, Sparse)
    order = examples.codes.argsort(kind="stable") if many else None
    for block in blocks_of(X, min(K, FEW_CLASSES), least=32):
        rows: Any = block if order is None else order[block]
        labels = examples.codes[rows], None if weights is None else weights[rows]
        values, missing = read(X[rows])
        _add_rows(totals, values, *labels)
        if missing is not None:
            skipped = skipped if skipped.shape == totals.shape else np.zeros_like(totals)
            _add_rows(skipped, with_entries(values, missing), *labels)
    return Together([Table(totals), Table(skipped)])


def _add_rows(totals: Floats, X: Rows, codes: Array, weights: Floats | None) -> None:
    """Add YᵀX, where row i of Y holds its weight in the column of its class, and otherwise 0."""
    if isinstance(X, Sparse):
        # Each entry meets one non-zero of Y, so it is added straight to its place.
        sizes, values = X.row_sizes(), X.data.astype(np.float64, copy=False)
        cells = (codes.astype(np.intp) * X.shape[1]).repeat(sizes)
        cells += X.indices
        values = values if weights is None else values * weights.repeat(sizes)
        np.add.at(totals.ravel(), cells, values)
        return
    first, last = int(codes.min()), int(codes.max())
    members = np.arange(first, last + 1, dtype=codes.dtype)[:, None] == codes
    # A block has far fewer than 2²⁴ rows, so float32 counts its flags exactly, 1.4 times as fast.
    kind = np.float32 if X.dtype.kind == "b" and weights is None else np.float64
    Y = members.astype(kind) if weights is None else members * weights
    totals[first : last + 1] += Y @ X.astype(kind, copy=False)
