r"""A boot arrives on the conveyor belt among the fish. It is unlike both classes, but
it is a little closer to a sea bass. Its posterior of sea bass can be near 1, so the
[reject rule][bayesdoc.decision.rejection] accepts it. The warning is in the evidence
$p(x)$, which is tiny, because no fish looks like a boot. Finding such cases is called
**novelty detection** (<span lang="zh">新颖性检测</span>).

How low must the evidence be? The densities cannot tell us, because they are never exactly right.
Nor can the training rows, because the densities were fitted to them. So we rank a new row among
**held-out** rows, which are familiar but were not used in training. This is the method of
**conformal prediction**, from [Vovk, Gammerman and Shafer (2005)][vovk-2005].
"""

import copy
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesdoc._core.immutable import Immutable
from bayesdoc._core.inputs.arrays import as_fraction
from bayesdoc._core.inputs.features import read_points, refuse_infinity
from bayesdoc._core.inputs.labels import distinct_labels, to_list
from bayesdoc._core.inputs.sparse import is_sparse
from bayesdoc._core.inputs.vocabulary import Vocabulary
from bayesdoc._core.types import Array, Data, Floats, Label, Mask, PerRow
from bayesdoc.decision.loss import Loss, require_loss
from bayesdoc.decision.risk import Decision, label_choices
from bayesdoc.densities.base import Density
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.independent import Independent
from bayesdoc.densities.multinomial import Multinomial
from bayesdoc.densities.student import StudentT
from bayesdoc.discriminants.classifier import BayesClassifier, Problem, require_problem
from bayesdoc.learning.any_density import DensityClassifier
from bayesdoc.learning.base import Estimator
from bayesdoc.learning.sample import fingerprints, repeat_by_chance

ROUNDING = 1e-6  # a relative change that a pass through float32 could make
TIED = 1e-9  # equal rows may get log evidences this far apart, when scored in different batches
RESCORED_ROWS = 1000  # for each pattern of missing values, unless the rate needs more


def conformal_p_values(scores: Floats, held_out: Floats) -> Floats:
    r"""Rank each score among those of $n$ held-out rows.

    Let $s$ be the score of a new row, which is low if the row is strange. If the new row comes from
    the same source as the held-out rows, then for any rate $\alpha$, and however wrong the model,

    $$
    % result: Conformal p-value
    \begin{gathered}
    P(u \le \alpha) \le \alpha \\
    u = \frac{1 + \#\{i : s_i \le s\}}{n + 1}
    \end{gathered}
    $$

    Derivation:
        1. The model has learned from none of the $n + 1$ rows, and they have one source. So their
           scores are **exchangeable**: every order of them is equally likely.
        2. The numerator of $u$ is the rank of $s$ among the $n + 1$ scores. Without ties, it is
           therefore equally likely to be each of $1, \dots, n + 1$. A tie can only raise it.
        3. $u \le \alpha$ means a rank of at most $\lfloor \alpha (n + 1) \rfloor$. That has
           probability at most $\lfloor \alpha (n + 1) \rfloor / (n + 1) \le \alpha$.

        The probability is over the held-out rows as well as the new one. For one set of held-out
        rows, the rate has a standard deviation of about $\sqrt{\alpha (1 - \alpha) / n}$. No $u$
        is below $1 / (n + 1)$, so a rate of 1% needs at least 99 rows.

    Args:
        scores: $s$ for each new row.
        held_out: $s_i$, of shape (n,), in rising order.
    """
    ranks = 1 + held_out.searchsorted(scores, side="right")  # step 2
    return ranks / (len(held_out) + 1)


class NoveltyDetector(Immutable):
    r"""A model that also rejects rows unlike any class, at a stated rate of false alarms.

    A row is unfamiliar if its log evidence has a p-value of at most $\alpha$. Every other row gets
    the model's own action, under its loss. A row with missing values is ranked among held-out rows
    from which the same values have been removed.

    The evidence ignores a column that never varied in training, a linear relation that always held,
    and a name that was never seen. A row ranks lowest if it departs from one of these more than
    twice as far as any held-out row, unless such rows are too common for the rate.

    Computed by:
        `log_sum_exp` for the log evidence, and then `conformal_p_values`.

    Args:
        model: A `BayesClassifier`, or a fitted estimator that has densities. Models of word counts
            are refused, because their evidence mostly measures the length of a text.
        held_out: Familiar rows that the model has not learned from. They need no labels. At least
            $1/\alpha - 1$ must have no missing values. A pickle keeps their scores and not the
            rows, so an unpickled detector refuses rows with missing values.
        false_alarm: $\alpha$, the share of familiar rows that may be called unfamiliar.
        action: What to do with an unfamiliar row. It may be one of the loss's own actions, such
            as "reject". Any other has no cost in the loss, so its risk is NaN.

    Examples:
        >>> import bayesdoc as bd
        >>> fish = bd.datasets.fish()
        >>> detector = bd.NoveltyDetector(fish, fish.sample(999, rng=0)[0], false_alarm=0.001)
        >>> detector.decide([4, 7, 20], fish.loss.with_reject(0.2)).action.tolist()
        ['salmon', 'reject', 'unfamiliar']
    """

    false_alarm: float
    action: Label
    _model: Estimator | None
    _classifier: BayesClassifier
    _rows: Floats | None  # the held-out rows, which a pickle leaves out
    _scores: Floats  # the log evidence of each
    _complete: Mask  # which of them have no missing values
    _far: Mask  # which of them lie far out where the evidence does not look
    _reach: Floats  # their largest departure in each such direction
    _constants: Floats  # the values of the columns that a `DensityClassifier` dropped

    def __init__(
        self,
        model: Problem,
        held_out: Data,
        false_alarm: float = 0.05,
        action: Label = "unfamiliar",
    ) -> None:
        classifier, rate = require_problem(model, "model"), as_fraction(false_alarm, "false_alarm")
        if not 1e-12 < rate < 1:
            raise ValueError(f"false_alarm must be above 0 and below 1, such as 0.05; got {rate}.")
        parts = _parts(classifier.class_densities[0], np.arange(classifier.n_features))
        words = any(isinstance(part, Multinomial) and part.trials is None for part, _ in parts)
        vocabulary = classifier.class_densities[0].vocabulary
        if words or (vocabulary is not None and vocabulary.texts):
            raise ValueError(
                "model reads counts of words, whose evidence mostly measures the length of a "
                "text. Leave the texts out, or give them as features of a fixed size."
            )
        distinct_labels([action], "action")
        self._set(false_alarm=rate, action=action, _classifier=classifier)
        # The copy is not changed by a later fit.
        self._set(_model=copy.copy(model) if isinstance(model, Estimator) else None)
        if isinstance(model, DensityClassifier):
            values = model.query(held_out)[:, self._dropped()].T
            present = [column[np.isfinite(column)] for column in values]
            self._set(_constants=np.array([np.median(c) if len(c) else np.nan for c in present]))
        rows, departures, _ = self._read(held_out)
        complete, least = ~self._missing(rows).any(axis=1), math.ceil(1 / rate - 1 - TIED)
        if complete.sum() < max(least, 1):
            raise ValueError(
                f"false_alarm={rate:g} needs {least:,} held_out rows with no missing values, and "
                f"there are {complete.sum():,}. Hold out more rows, or allow more false alarms."
            )
        self._refuse_training_rows(rows)
        second, reach = np.sort(np.vstack([0 * departures[:1], departures]), axis=0)[-2:]
        self._set(_rows=rows, _scores=classifier.log_evidence(rows), _complete=complete)
        self._set(_far=(departures > 2 * second).any(axis=1), _reach=reach.copy())

    def p_values(self, X: Data) -> PerRow:
        """Return the share of familiar rows that are at least as strange as each row."""
        rows, departures, single = self._read(X)
        found = self._p_values(rows, self._classifier.log_evidence(rows), departures)
        return float(found[0]) if single else found

    def predict(self, X: Data) -> PerRow:
        """Return `action` for each unfamiliar row, and the model's own action for the others."""
        return self.decide(X).action

    def decide(self, X: Data, loss: Loss | None = None) -> Decision:
        """Return the actions with their risks. `loss` overrides the model's, and may be per row.

        The risks come from the posteriors, so for an unfamiliar row they mean little.
        """
        classifier = self._classifier if self._model is None else self._model.fitted(loss)
        loss = classifier.loss if loss is None else require_loss(loss)
        rows, departures, single = self._read(X)
        loss = loss.for_rows(None if single else X)
        scores = self._classifier.log_evidence(rows)
        unfamiliar = self._p_values(rows, scores, departures) <= self.false_alarm
        rows[unfamiliar & np.isneginf(scores)] = np.nan  # an impossible row gets the priors' risks
        own = classifier.decide_rows(rows, False, loss.for_classes(classifier.classes))
        actions, risks = own.actions, own.risks.T
        if self.action not in to_list(actions):
            actions = distinct_labels([*to_list(actions), self.action], "actions")
            risks = np.vstack([risks, np.full(len(rows), np.nan)])
        index = np.where(unfamiliar, to_list(actions).index(self.action), own.index)
        risk = risks[index, np.arange(len(rows))]
        return Decision(*label_choices(actions, index, risk, risks, single))

    def __repr__(self) -> str:
        return f"<NoveltyDetector at {self.false_alarm:g}, on {len(self._scores):,} held-out rows>"

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_rows": None}

    def __copy__(self) -> "NoveltyDetector":
        return self  # it never changes, and a copy may keep the rows

    def __deepcopy__(self, _: dict[int, Any]) -> "NoveltyDetector":
        return self

    def _p_values(self, rows: Floats, scores: Floats, departures: Floats) -> Floats:
        """Rank each row among held-out rows that have been cut down to the same features."""
        missing, far = self._missing(rows), np.asarray((departures > 2 * self._reach).any(axis=1))
        result = np.empty(len(rows))
        for group in _patterns(missing):
            held, held_far = self._reference(missing[group[0]], int(group[0]))
            # Rows that lie far out rank lowest, unless they would use up most of the alarms.
            few = held_far.sum() + far[group] <= max(1, self.false_alarm * (len(held) + 1) / 2)
            plain, lowered = scores[group] + TIED, np.where(held_far, -np.inf, held)
            result[group] = np.where(
                few,
                conformal_p_values(np.where(far[group], -np.inf, plain), np.sort(lowered)),
                conformal_p_values(plain, np.sort(held)),
            )
        return result

    def _reference(self, absent: Mask, row: int) -> tuple[Floats, Mask]:
        """Score the held-out rows that have all the features which are not `absent`, on those."""
        if not absent.any():
            return self._scores[self._complete], self._far[self._complete]
        if self._rows is None:
            raise ValueError(
                f"Row {row} of X has a missing value or a new name, and a pickle keeps no held-out "
                "rows to compare it with. Make the NoveltyDetector again from the model and rows."
            )
        usable = np.flatnonzero(~(self._missing(self._rows) & ~absent).any(axis=1))
        if len(usable) > (most := max(RESCORED_ROWS, math.ceil(10 / self.false_alarm))):
            usable = np.random.default_rng(0).choice(usable, most, replace=False)
        masked = np.where(absent, np.nan, self._rows[usable])
        return self._classifier.log_evidence(masked), self._far[usable]

    def _read(self, X: Data) -> tuple[Floats, Floats, bool]:
        """Return a copy of the rows, their departures from what never varied, and if X is one."""
        if is_sparse(X):
            raise ValueError(
                "Sparse rows are refused, because the evidence of a bag of words mostly measures "
                "its length. If the rows are not texts, pass X.toarray()."
            )
        classifier, density = self._classifier, self._classifier.class_densities[0]
        table = X if self._model is None else self._model.query(X)
        read, single = classifier.read_rows(table)
        rows = np.array(read, np.float64)
        refuse_infinity(rows, 0, classifier.features)
        parts = _parts(density, np.arange(classifier.n_features))
        found = [_off_support(part, rows[:, own]) for part, own in parts]
        if isinstance(self._model, DensityClassifier):
            found.append(_changes(np.asarray(table)[:, self._dropped()], self._constants))
        elif density.vocabulary is not None:  # a new name may be read as a missing value
            strict = Vocabulary(density.vocabulary.outcomes, -1.0)
            codes, _ = read_points(table, classifier.n_features, classifier.features, strict)
            found.append((np.isnan(rows) & ~np.isnan(codes)).astype(np.float64))
        return rows, np.nan_to_num(np.hstack([rows[:, :0], *found]), posinf=1e300), single

    def _dropped(self) -> Mask:
        """Mark the columns that a fit left out of the densities, because they never varied."""
        names, d = self._classifier.features, self._classifier.n_features
        dropped = set(to_list(getattr(self._model, "dropped_features_", [])))
        return np.array([j in dropped for j in (range(d) if names is None else to_list(names))])

    def _missing(self, rows: Floats) -> Mask:
        return np.isnan(rows) & ~self._dropped()

    def _refuse_training_rows(self, rows: Floats) -> None:
        """Look for the rows in the model's sample. Rows of few possible values do recur."""
        if self._model is None or (sample := self._model.memory_.summary.sample) is None:
            return
        known = np.array(self._classifier.read_rows(sample.X)[0], np.float64)
        (prints, first), given = np.unique(fingerprints(known), True), np.unique(fingerprints(rows))
        shared = np.isin(given, prints).sum()
        alike = shared > 0.9 * min(len(given), len(prints)) and len(prints) > 0.5 * len(known)
        if alike and not repeat_by_chance(known[first], prints):
            raise ValueError(
                "held_out has the rows that the model was fitted on, which look too familiar to "
                "it. Set some rows aside before fit, and pass only those."
            )


def _parts(density: Density, columns: Array) -> Iterator[tuple[Density, Array]]:
    """Yield the factors of a density with their columns. A Student t gives its Gaussian."""
    if isinstance(density, Independent):
        for part, own in density.placed_parts():
            yield from _parts(part, columns[own])
    else:
        yield density.gaussian if isinstance(density, StudentT) else density, columns


def _off_support(density: Density, rows: Floats) -> Floats:
    """Measure the change in each constant column, and how far any linear relations are broken."""
    if not isinstance(density, Gaussian) or (support := density.support) is None:
        return rows[:, :0]
    with np.errstate(all="ignore"):
        tied = (rows - density.mean)[:, support.tied] / support.scale[support.tied]
        broken = np.linalg.norm(tied - tied @ support.basis @ support.basis.T, axis=1)
    changes = _changes(rows[:, support.constant], density.mean[support.constant])
    return np.column_stack([changes, np.where(broken > ROUNDING, broken, 0.0)])


def _changes(values: Array, constants: Floats) -> Floats:
    changes = abs(values - constants)
    return np.where(changes > ROUNDING * abs(constants), changes, 0.0)


def _patterns(missing: Mask) -> list[Array]:
    """Group the rows that lack the same features."""
    whole = ~missing.any(axis=1)
    others = np.flatnonzero(~whole)
    _, which, sizes = np.unique(
        np.packbits(missing[others], axis=1), axis=0, return_inverse=True, return_counts=True
    )
    groups = np.split(others[which.ravel().argsort(kind="stable")], sizes.cumsum())
    return [group for group in (np.flatnonzero(whole), *groups) if len(group)]
