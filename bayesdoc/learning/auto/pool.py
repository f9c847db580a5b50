r"""Which density suits a new table? LDA is best if its classes are Gaussian, trees if they follow
rules, and neighbours if they lie along curves. We need not choose. Fit them all, let each score the
training rows as if it had not seen them, and learn from those scores how far to trust each one.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.inputs.features import column_of_x
from bayesdoc._core.inputs.labels import places, to_list
from bayesdoc._core.inputs.vocabulary import Vocabulary, encode_column
from bayesdoc._core.progress import track
from bayesdoc._core.types import Array, Data, Floats, Indices, Label, Labels, Mask, Priors
from bayesdoc.decision.bayes_rule import softmax
from bayesdoc.decision.calibration import LEAST_SLOPE, fit_softmax
from bayesdoc.decision.loss import Loss
from bayesdoc.decision.risk import choose
from bayesdoc.discriminants.base import read_loss
from bayesdoc.learning.auto.classifier import LikelihoodClassifier
from bayesdoc.learning.auto.features import counts_rows, fit_features, vocabulary_of
from bayesdoc.learning.auto.members import Member, Training, Views
from bayesdoc.learning.auto.neighbours import some_rows
from bayesdoc.learning.base import Calibrate, Estimate, Learner
from bayesdoc.learning.examples import Examples, Summary, require_usable_ranges
from bayesdoc.learning.naive.mixed import NaiveBayes
from bayesdoc.learning.sample import HeldOut, Sample, fingerprints, hold_out, take_rows

MOST_ROWS = 1 << 16
MOST_CELLS = 1 << 22  # which lowers the rows of a wide table, to 2,048 at the least
MOST_HELD = 4096
MOST_HELD_CELLS = 1 << 18  # rows times classes
WIDEST_GAP = 1e4
COST_FOLDS = 5
UNIT = 0.1  # of a slope in fitting. It gives each a prior variance of 1, since there are so many.
FEWEST_ROWS = 16  # from which the fitted weights stand alone


def pool_inputs(scores: Floats, linear: bool) -> Floats:
    r"""Turn a member's log likelihoods into inputs, whose weighted sum is the pool's score.

    Member $m$ puts class $\omega_k$ at the gap $g_{mk}$ below its best class. The pool's score is

    $$
    % result: Pooled scores
    s_k = b_k - \sum_m \big[ a_m\, g_{mk} + c_m \ln(1 + g_{mk}) \big], \qquad a_m, c_m \ge 0
    $$

    With one member, this is [a calibration][eq-calibrated-scores], and the same code fits it.

    Derivation:
        1. If the members had independent evidence, their likelihoods would multiply. They read the
           same row, so raise each to a power $a_m$ first: $\prod_m p_m(x \mid \omega_k)^{a_m}$.
        2. Take logarithms, and drop what the classes share. That leaves $-\sum_m a_m g_{mk}$.
        3. In a product, one member that is sure and wrong overrules all the rest. So count its gap
           by the logarithm, as a calibration does. Only members whose gaps grow slowly keep $a_m$.
        4. The score is linear in $a$, $c$ and $b$, so the held-out log loss is convex in them. The
           choices include giving all the weight to one member, and giving none to any, which
           leaves the priors. The best pool is therefore no worse than those on the held-out rows.

    Args:
        scores: Sets of log likelihoods, of shape (sets, K, n). NaN means that a row has none.
        linear: Whether the member has an $a_m$.
    """
    with np.errstate(invalid="ignore"):
        gaps = scores.max(axis=1, keepdims=True) - scores  # step 2
    gaps = np.nan_to_num(gaps).clip(max=WIDEST_GAP)
    logs = np.log1p(gaps)  # step 3
    return -np.concatenate([logs, gaps] if linear else [logs])


@dataclass(frozen=True, eq=False)
class Pool:
    """The members that earned a weight, the `slopes` of each one's inputs, and the biases."""

    views: Views
    members: tuple[Member, ...]
    slopes: tuple[Floats, ...]
    biases: Floats

    def log_likelihoods(self, rows: Array) -> Floats:
        """Score coded rows, up to a constant in each."""
        views, total = self.views.of(rows), self.biases[:, None].repeat(len(rows), axis=1)
        for member, slopes in zip(self.members, self.slopes, strict=True):
            inputs = pool_inputs(member.model.scores(views[member.reads]), member.linear)
            total += np.tensordot(slopes, inputs, 1)
        return np.where(self.views.blank(rows), 0.0, total)

    def starts(self, named: Mask) -> Floats:
        """Return typical rows, since the members may take a missing value as evidence."""
        typical = self.views.features.typical(named[self.views.plain].tolist())
        rows = np.full((len(typical), len(named)), np.nan)
        rows[:, self.views.plain] = typical
        return rows


@dataclass(frozen=True, eq=False)
class Trial:
    """Some training rows, scored by members and by weights that did not learn from them."""

    scores: Floats
    codes: Indices
    weights: Floats


@dataclass(frozen=True, eq=False)
class PoolEstimate(Estimate):
    """The pool, the names that it knows, and its trial."""

    pool: Pool
    vocabulary: Vocabulary
    trial: Trial
    weights_: dict[str, float]
    kinds_: dict[Label, str]


class AutoClassifier(Learner):
    """A Bayes classifier for any table, with nothing to tune.

    The table may hold numbers, names, flags, sentences and missing values, in any mix. The model
    fits several densities to it, and pools them by their held-out scores. It uses no random state
    of the caller's, so the same rows always give the same model.

    **The fitted model holds training rows, and so does any saved copy.** Its kernels keep up to
    about 8,000 of them. Of a table longer than 65,536 rows, the members learn from a sample.

    Computed by:
        `pool_inputs` of each member's scores, with weights fitted by `calibration_slopes`.

    Args:
        priors: The priors, by label or in sorted class order. None uses the class frequencies.
        loss: The loss that `predict` and `decide` minimise. None is the 0-1 loss.
        categorical: Columns to read as names whatever they hold, such as postcodes: their names
            for a frame, and otherwise their positions.
        text: Columns to read as words, however short or few their values.
        calibrate: False gives the members equal weights, in place of fitted ones.

    Attributes:
        weights_: Each member's share of the pooled evidence: the spread that it gives to the
            held-out scores. A member that could not afford the table is not listed.
        kinds_: How each column is read: as "numbers", "names" or "words", or "ignored" if it is
            constant or an id. Whole numbers are ids if they never repeat and fill half their range.

    Examples:
        >>> import bayesdoc as bd
        >>> X, y = bd.datasets.iris()
        >>> model = bd.AutoClassifier().fit(X, y)
        >>> model.predict([[5.0, 3.4, 1.5, 0.2], [6.7, 3.0, 5.6, 2.3]]).tolist()
        ['setosa', 'virginica']
        >>> model.expected_cost() < 0.05
        True
    """

    estimate_: PoolEstimate
    weights_: dict[str, float]
    kinds_: dict[Label, str]
    always_calibrated = keeps_empty_classes = True

    def __init__(
        self,
        priors: Priors = None,
        loss: Loss | None = None,
        *,
        categorical: Labels | None = None,
        text: Labels | None = None,
        calibrate: Calibrate = "auto",
    ) -> None:
        self.priors = priors
        self.loss = loss
        self.categorical = categorical
        self.text = text
        self.calibrate = calibrate

    def expected_cost(self, loss: Loss | None = None) -> float:
        """Estimate the mean cost of `decide` on new rows, under the priors in use.

        It is what the decisions cost on up to about 4,000 training rows. Each was scored by members
        and by weights that had not learned from it. New rows must come from the same source.

        Args:
            loss: A loss to use in place of the model's own. With neither, this is the error rate.
        """
        classifier, trial = self.fitted(), self.estimate_.trial
        loss = read_loss(loss, self.classes_) or classifier.loss
        seen, n = places(self.memory_.summary.classes, self.classes_), len(trial.codes)
        scores = np.zeros((len(self.classes_), n))
        scores[seen] = trial.scores
        posteriors = softmax(scores + classifier.log_priors[:, None])
        actions = choose([(slice(0, n), posteriors)], n, loss, False)[1]
        truth, totals = seen[trial.codes], np.bincount(trial.codes, trial.weights)
        shares = self.priors_[truth] * trial.weights / totals[trial.codes]
        if not (counted := shares > 0).any():
            raise ValueError(
                "priors rules out every class that was held out: use evaluate on new rows."
            )
        return float(np.average(loss.paid(actions, truth)[counted], weights=shares[counted]))

    # For the library's other parts.

    def read(self, X: Data, names: Array | None) -> Any:
        return NaiveBayes().read(X, names)

    def summarise(self, examples: Examples) -> Summary:
        """Keep no sample for a calibration, since the pool is one."""
        X, codes, classes, counts, _, names, *_ = examples
        return Summary(examples, classes, counts, np.bincount(codes), names, X.shape[1], {})

    def estimate(self, summary: Summary) -> PoolEstimate:
        """Read the columns, fit the members, and weigh them."""
        examples, fitted = summary.statistics, self.calibrates(self.loss)
        moments, columns = NaiveBayes(categorical=self.categorical, text=self.text).gather(examples)
        require_usable_ranges(moments, summary.names)
        vocabulary = vocabulary_of(list(columns))
        rows, kinds = _distinct_rows(examples, vocabulary)
        plain = np.flatnonzero(np.isin(kinds, ["numbers", "names"]))
        named = [kinds[j] == "names" for j in plain]
        features = fit_features(rows.X[:, plain].astype(np.float64), rows.weights, named)
        views, K = (
            Views(plain, np.flatnonzero(np.array(kinds) == "words"), features),
            len(summary.classes),
        )
        held = _rows_to_hold(rows.codes, K)
        training = Training(views.of(rows.X), rows, held, np.flatnonzero(named).tolist())
        steps = training.steps() if K > 1 else []
        scored = [each for step in track(steps, examples.progress) for each in step()]
        inputs = [pool_inputs(scores, member.linear) for member, scores in scored]
        slopes, biases, scores = _weigh(inputs, rows, held, fitted)
        scores[:, views.blank(rows.X[held])] = 0

        spreads = dict.fromkeys((member.name for member, _ in scored), 0.0)
        used = [i for i, own in enumerate(slopes) if own.any()]
        for i in used:
            spread = np.tensordot(slopes[i], inputs[i], 1).std(axis=0)
            spreads[scored[i].member.name] += float(np.median(spread) + spread.mean() * 1e-6)
        pool = Pool(
            views, tuple(scored[i].member for i in used), tuple(slopes[i] for i in used), biases
        )
        shares = {name: spread / (sum(spreads.values()) or 1) for name, spread in spreads.items()}
        labels = range(len(kinds)) if summary.names is None else to_list(summary.names)
        by_label = dict(zip(labels, kinds, strict=True))
        trial = Trial(scores, rows.codes[held], rows.weights[held])
        return PoolEstimate(pool, vocabulary, trial, shares, by_label)

    def build(
        self, estimate: PoolEstimate, summary: Summary, classes: Array, priors: Floats
    ) -> LikelihoodClassifier:
        seen, d = places(summary.classes, classes), len(estimate.kinds_)
        classifier = LikelihoodClassifier(
            estimate.pool, classes, seen, d, summary.names, estimate.vocabulary
        )
        return classifier.replace(priors=priors, loss=self.loss)

    def _adjust_tags(self, tags: Any) -> None:
        tags.input_tags.string = True


def _distinct_rows(examples: Examples, vocabulary: Vocabulary) -> tuple[HeldOut, list[str]]:
    """Code a bounded sample, tell the kind of each column, and merge the copies of each row.

    The rows come out shuffled, in an order that depends only on the ranks of the values in use.
    """
    n, d = examples.X.shape
    kept = some_rows(examples.codes, min(MOST_ROWS, max(MOST_CELLS // d, 2048)))
    X = vocabulary.encode(take_rows(examples.X, kept), partial(column_of_x, examples.names))
    kinds = ["numbers" if names is None else "names" for names in vocabulary.outcomes]
    for j in vocabulary.texts:
        kinds[j] = "words"
    columns = [x if j in vocabulary.texts else x.astype(np.float64) for j, x in enumerate(X.T)]
    ranks = np.column_stack([encode_column(x, "X")[1] for x in columns])
    used, distinct = np.ptp(ranks, axis=0) > 0, len(np.unique(fingerprints(ranks)))
    ids = np.array(
        [
            k == "numbers" and counts_rows(x, distinct, n)
            for k, x in zip(kinds, columns, strict=True)
        ]
    )
    if (used & ~ids).any():
        used &= ~ids
    weights = np.ones(len(kept)) if examples.weights is None else examples.weights[kept]
    rows, which = hold_out(Sample(ranks[:, used], examples.codes[kept].astype(np.intp), weights))
    first, unit = np.unique(which, return_index=True)[1], rows.removed.mean()
    kinds = [kind if useful else "ignored" for kind, useful in zip(kinds, used, strict=True)]
    return HeldOut(X[first], rows.codes, rows.weights / unit, rows.removed / unit), kinds


def _rows_to_hold(codes: Indices, K: int) -> Indices:
    """Pick rows of every class, unless the classes are so many that the scores would not fit."""
    room = min(MOST_HELD, MOST_HELD_CELLS // K)
    return some_rows(codes, room) if room >= 4 * K else np.arange(min(len(codes), max(room, 256)))


def _weigh(
    inputs: list[Floats], rows: HeldOut, held: Indices, fitted: bool
) -> tuple[list[Floats], Floats, Floats]:
    """Fit each member's slopes, and the biases. Also score each row by those of other rows."""
    codes, weights = rows.codes[held], rows.weights[held]
    totals = np.bincount(rows.codes, rows.weights)
    if not inputs:
        return [], np.zeros(len(totals)), np.zeros((len(totals), len(held)))
    U = np.concatenate(inputs)
    # Nothing can recognise the only row of a class, so that row says nothing about the weights.
    alone = rows.removed[held] > totals[codes] * (1 - 1e-9)
    # Few rows cannot tell the members apart, so each keeps part of an equal weight.
    trust = min(weights[~alone].sum() / FEWEST_ROWS, 1.0) * fitted
    equal = np.full(len(U), (1 - trust) / len(U))
    # A rare class is more common among the held rows, so their own priors apply to them.
    counts = own if (own := np.bincount(codes, weights, len(totals))).all() else totals
    offsets = np.tensordot(equal, U, 1) + log(counts / counts.sum())[:, None]

    def fit(left: Floats, start: Floats) -> tuple[Floats, Floats]:
        if not fitted or not (among := (left > 1e-9 * weights) & ~alone).any():
            return np.zeros(len(U)), np.zeros(len(totals))
        part = UNIT * U[:, :, among], offsets[:, among], codes[among], left[among]
        found = fit_softmax(*part, start / UNIT)
        return np.where(found.slopes > 2 * LEAST_SLOPE, UNIT * found.slopes, 0.0), found.biases

    slopes, biases = fit(weights, np.zeros(len(U)))
    scores, folds = np.empty(U.shape[1:]), np.empty(len(codes), np.intp)
    folds[codes.argsort(kind="stable")] = np.arange(len(codes)) % COST_FOLDS
    for among in (folds == fold for fold in range(COST_FOLDS)):
        theirs, their_biases = fit(weights - rows.removed[held] * among, slopes)
        scores[:, among] = np.tensordot(theirs + equal, U[:, :, among], 1) + their_biases[:, None]
    scores[codes[alone], alone] = -WIDEST_GAP
    return np.split(slopes + equal, np.cumsum([len(u) for u in inputs])[:-1]), biases, scores
