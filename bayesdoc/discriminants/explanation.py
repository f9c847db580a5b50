r"""A fish of length 6.8 is more like a salmon, yet the classifier says "sea bass". Was it the
prior, or the loss? Every decision passes through the same four numbers, and `explain(x)` lays
them out in order:

$$
% definition: Steps of a decision
\begin{gathered}
\text{prior} \times \text{likelihood} \\
\to\; \text{posterior} \;\to\; \text{risk}
\end{gathered}
$$

Follow the tables, and find the step at which the preferred class changes. That step explains the
decision. If the model is calibrated, that is one more step, with a column of its own.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import as_count, log
from bayesdoc._core.inputs.labels import label_at, places, to_list
from bayesdoc._core.printing import from_log, html_table, html_text, printable, text_table
from bayesdoc._core.types import Array, Floats, Indices, Label
from bayesdoc.decision.bayes_rule import log_sum_exp
from bayesdoc.decision.loss import Loss
from bayesdoc.decision.risk import TIE, Decision
from bayesdoc.discriminants.feature_weights import densities_of, log_factors, model_weights

# Below this, a risk may have lost terms to underflow, and is shown from its logarithm.
TINY = 1e-290
MOST_ROWS = 12  # of classes, actions or features. Past that, a table sums up the least of them.
MOST_COLUMNS = 4  # of classes, beside the features
LONGEST_NAME = 32  # characters, of a feature or its value

Table = list[tuple[str, ...]]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    r"""The numbers behind one decision. It prints as tables, in a terminal or a notebook.

    A long table shows its leading rows and sums up the others. The attributes hold them all.

    The **runner-up** $\alpha'$ is the best action after the chosen $\alpha^*$, and the **margin**
    is what taking it would cost on average:

    $$
    % definition: Margin of a decision
    m = R(\alpha' \mid x) - R(\alpha^* \mid x) \ge 0
    $$

    The decision survives any change of less than $m/2$ in each entry of the loss:

    $$
    % result: A decision survives half its margin
    \begin{gathered}
    \max_{i, j}\, \lvert \lambda'_{ij} - \lambda_{ij} \rvert < \frac m2 \\
    \Longrightarrow\quad \alpha^* \text{ is still the best under } \lambda'
    \end{gathered}
    $$

    Derivation:
        1. A risk is a mean of losses, weighted by posteriors that sum to 1. If no loss moves by
           more than $\varepsilon$, no risk does.
        2. At worst the chosen action's risk rises by $\varepsilon$ and a rival's falls by
           $\varepsilon$, which reduces the difference between them by $2\varepsilon$.
        3. Every difference is at least $m$, so none reaches 0 while $\varepsilon < m/2$.

    Attributes:
        classes: The class labels, of shape (K,).
        priors: $P(\omega_j)$, or None for a model that learns posteriors directly.
        log_likelihoods: $\ln p(x \mid \omega_j)$, or None for such a model. The table is
            printed from logarithms, so it shows likelihoods far too small for a float.
        log_posteriors: $\ln P(\omega_j \mid x)$, after any calibration.
        log_uncalibrated: The same before the calibration, or None if there is none.
        features: The features' names, or None.

    Examples:
        The likelihood favours salmon, and so does the posterior. The loss overturns them.

        >>> import bayesdoc as bd
        >>> loss = bd.Loss([[0, 5], [1, 0]], rows="action")
        >>> bd.datasets.fish().replace(loss=loss).explain(6.8)
        class     prior  likelihood  prior × likelihood  posterior
        salmon      0.5    0.007915            0.003958     0.7685
        sea bass    0.5    0.002384            0.001192     0.2315
        evidence                                0.00515
        <BLANKLINE>
        action      risk
        salmon     1.157
        sea bass  0.7685
        <BLANKLINE>
        decision:  sea bass
        runner-up: salmon
        margin:    0.3889
    """

    classes: Array
    priors: Floats | None
    log_likelihoods: Floats | None
    log_posteriors: Floats
    log_uncalibrated: Floats | None
    features: Array | None
    _decision: Decision
    _loss: Loss
    _model: object
    _point: Array  # numbers and codes, with strings in any columns of words

    @cached_property
    def log_factors(self) -> Floats | None:
        r"""$\ln p(x_i \mid \omega_j)$, of shape (K, d), if every class's density is a product.

        Otherwise it is None. A missing feature has the factor 1. A word that occurs $n$ times has
        its probability to the power $n$.
        """
        return self._log_factors(np.arange(len(self.classes)))

    @property
    def likelihoods(self) -> Floats | None:
        r"""$p(x \mid \omega_j)$, which is 0 where it underflows."""
        with np.errstate(over="ignore"):
            return None if self.log_likelihoods is None else np.exp(self.log_likelihoods)

    @property
    def joints(self) -> Floats | None:
        r"""$P(\omega_j)\, p(x \mid \omega_j)$, which is 0 where it underflows."""
        with np.errstate(over="ignore"):
            return None if (logs := self._log_joints()) is None else np.exp(logs)

    @property
    def evidence(self) -> float | None:
        """$p(x)$, the sum of the `joints`."""
        return None if (joints := self.joints) is None else float(joints.sum())

    @property
    def posteriors(self) -> Floats:
        r"""$P(\omega_j \mid x)$."""
        return np.exp(self.log_posteriors)

    @property
    def actions(self) -> Array:
        """The labels of the actions, of shape (A,)."""
        return self._loss.actions

    @property
    def risks(self) -> Floats:
        r"""$R(\alpha_i \mid x)$, of shape (A,)."""
        return self._decision.risks

    @property
    def action(self) -> Any:
        r"""$\alpha^*$, which is what `predict` returns."""
        return self._decision.action

    @property
    def runner_up(self) -> Any:
        r"""$\alpha'$, or None if there is no other action."""
        second = self._second()
        return None if second is None else label_at(self.actions, second)

    @property
    def margin(self) -> float:
        """$m$. It is 0 for a tie, and infinite if no other action is allowed."""
        if (second := self._second()) is None:
            return math.inf
        best, other = float(self.risks[self._decision.index]), float(self.risks[second])
        return 0.0 if other <= best + TIE * abs(best) else other - best

    @property
    def rivals(self) -> tuple[Label, Label]:
        """The class that argues most for the action, and the one that does so for the runner-up.

        Each has the largest term on its side of the margin, which is a sum over the classes.
        Under the 0-1 loss they are the two likeliest.
        """
        a, b = self._rivals
        return label_at(self.classes, a), label_at(self.classes, b)

    @cached_property
    def weights(self) -> Floats:
        """What each feature adds to the log odds of the first of the `rivals`, of shape (d,).

        They come before any calibration. A negative weight speaks for the second rival.

        Computed by:
            `weights_of_evidence` for independent features, and `weights_along_a_walk` for others.

        Examples:
            >>> import bayesdoc as bd
            >>> X, y = bd.datasets.iris()
            >>> naive, full = (m.fit(X, y).explain(X[70]) for m in (bd.GaussianNB(), bd.LDA()))
            >>> naive.rivals, naive.weights.round(1)
            (('virginica', 'versicolor'), array([-0.8,  0.7, -0.4,  2.3]))
            >>> full.rivals, full.weights.round(1)
            (('virginica', 'versicolor'), array([ 1.2, -1.1, -0.8,  1.9]))
        """
        if not len(self._point):  # another library's model does not show its features
            return np.empty(0)
        return model_weights(self._model, self._point, *self._rivals)

    def top_features(self, n: int = 10) -> list[tuple[Label, float]]:
        """Return up to `n` features, by name or position, with their `weights`: the largest first.

        Those that weigh nothing are left out.
        """
        top = np.argsort(-abs(self.weights), kind="stable")[: as_count(n, "n")].tolist()
        return [(self._name(i), float(self.weights[i])) for i in top if self.weights[i]]

    def __repr__(self) -> str:
        verdict = "\n".join(f"{name + ':':<11}{value}" for name, value in self._verdict())
        parts = [text_table(self._by_class()), text_table(self._by_action()[0]), verdict]
        if len(self._point) > 1:
            parts.append(f"{self._caption()}\n{text_table(self._by_feature())}")
        return "\n\n".join(parts)

    def _repr_html_(self) -> str:
        verdict = "<br>".join(f"{name}: <b>{html_text(text)}</b>" for name, text in self._verdict())
        parts = [html_table(self._by_class()), html_table(*self._by_action()), f"<p>{verdict}</p>"]
        if len(self._point) > 1:
            parts += [f"<p>{html_text(self._caption())}</p>", html_table(self._by_feature())]
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

    @cached_property
    def _ranking(self) -> Indices:
        """The actions, best first. Where risks round alike, that of a likelier class is ahead."""
        order, (digits, power) = self._loss.tie_order(), np.frexp(self.risks)
        named = np.append(self.log_posteriors, -np.inf)[places(self.actions, self.classes)]
        keys = (
            -named,
            np.ldexp(digits.round(14), power),
            np.arange(len(order)) != self._decision.index,
        )
        return order[np.lexsort([key[order] for key in keys])]

    def _second(self) -> int | None:
        return int(self._ranking[1]) if len(self._ranking) > 1 else None

    def _costs(self, action: int) -> Floats:
        return self._loss.costs_of(np.array([action])).ravel()

    def _log_factors(self, classes: Indices) -> Floats | None:
        if not (densities := densities_of(self._model)):
            return None
        table = np.array([log_factors(densities[k], self._point) for k in classes.tolist()])
        return table if table.size and not np.isnan(table).any() else None

    def _name(self, feature: int) -> Label:
        return feature if self.features is None else label_at(self.features, feature)

    def _log_joints(self) -> Floats | None:
        if self.priors is None or self.log_likelihoods is None:
            return None
        return log(self.priors) + self.log_likelihoods

    @cached_property
    @np.errstate(invalid="ignore")
    def _rivals(self) -> tuple[int, int]:
        chosen, second = int(self._decision.index), self._second()
        savings = self._costs(chosen if second is None else second) - self._costs(chosen)
        sides = np.sign(np.nan_to_num(savings))
        terms = np.fmax(log(np.where(sides, abs(savings), 1.0)) + self.log_posteriors, -np.inf)
        ruled_out = np.zeros(len(sides), bool) if self.priors is None else self.priors == 0
        a = int(np.lexsort((-terms, sides <= 0, ruled_out))[0])
        return a, next(int(k) for k in np.lexsort((-terms, sides >= 0, ruled_out)) if k != a)

    def _leading_classes(self, most: int) -> tuple[Indices, Indices]:
        importance = self.log_posteriors.copy()
        importance[list(self._rivals)] = np.inf
        return _leaders(importance, most)

    def _by_class(self) -> Table:
        shown, rest = self._leading_classes(MOST_ROWS)

        def column(logs: Floats) -> list[str]:
            total = [log_sum_exp(logs[rest])] if len(rest) else []
            return [from_log(float(value)) for value in [*logs[shown], *total]]

        def shares(logs: Floats) -> list[str]:
            # Only a class with no possible rival is certain.
            top = "1" if np.isfinite(logs).sum() == 1 else ">0.9999"
            return [top if text == "1" else text for text in column(logs)]

        names = list(map(printable, to_list(self.classes[shown])))
        columns = [["class", *names] + [f"{len(rest):,} others"] * bool(len(rest))]
        joints = self._log_joints()
        if self.priors is not None and self.log_likelihoods is not None and joints is not None:
            columns[0].append("evidence")
            columns.append(["prior", *column(log(self.priors))])
            columns.append(["likelihood", *column(self.log_likelihoods)[: len(shown)]])
            evidence = from_log(float(log_sum_exp(joints)))
            columns.append(["prior × likelihood", *column(joints), evidence])
        if self.log_uncalibrated is None:
            columns.append(["posterior", *shares(self.log_posteriors)])
        else:
            columns.append(["uncalibrated", *shares(self.log_uncalibrated)])
            columns.append(["calibrated", *shares(self.log_posteriors)])
        return list(zip_longest(*columns, fillvalue=""))

    def _by_action(self) -> tuple[Table, int]:
        """Return the table, and the place in it of the chosen action."""
        rows: Table = [("action", "risk")]
        possible = self.log_posteriors > -np.inf
        shown, rest = _leaders(-self._ranking.argsort().astype(np.float64), MOST_ROWS)
        for i in shown.tolist():
            text, costs = f"{self.risks[i]:.4g}", self._costs(i)[possible]
            if self.risks[i] < TINY and costs.min() >= 0:
                text = from_log(float(log_sum_exp(log(costs) + self.log_posteriors[possible])))
            rows.append((printable(label_at(self.actions, i)), text))
        if len(rest):
            rows.append((f"{len(rest):,} others", f">={self.risks[rest].min():.4g}"))
        return rows, shown.tolist().index(self._decision.index)

    def _verdict(self) -> list[tuple[str, str]]:
        lines = [("decision", printable(self.action))]
        if self._second() is not None:
            margin = f"{self.margin:.4g}" if self.margin else "0 (a tie)"
            lines += [("runner-up", printable(self.runner_up)), ("margin", margin)]
        return lines

    def _caption(self) -> str:
        return "Weights are log odds of {} against {}.".format(*map(printable, self.rivals))

    @np.errstate(invalid="ignore")
    def _by_feature(self) -> Table:
        """List the features, with their factors if they have any, and add up to the log odds."""
        weights, classes = self.weights, self._leading_classes(MOST_COLUMNS)[0]
        if (factors := self._log_factors(classes)) is None:
            factors, classes = np.empty((0, len(weights))), classes[:0]
        # In a long list, what has no effect is not worth a line: a word that the text lacks.
        shown, rest = _leaders(np.where(weights, abs(weights), -np.inf), MOST_ROWS)
        if len(rest):
            shown, rest = shown[weights[shown] != 0], np.append(rest, shown[weights[shown] == 0])
        rows = [("feature", "value", *map(printable, to_list(self.classes[classes])), "weight")]
        for i in shown.tolist():
            cells = map(from_log, factors[:, i].tolist())
            rows.append((_short(self._name(i)), self._value(i), *cells, _signed(weights[i])))
        if len(rest):
            cells = map(from_log, factors[:, rest].sum(axis=1).tolist())
            rows.append((f"{len(rest):,} others", "", *cells, _signed(weights[rest].sum())))
        blanks = [""] * (1 + len(classes))
        return rows + [(name, *blanks, _signed(odds)) for name, odds in self._other_weights()]

    def _other_weights(self) -> list[tuple[str, float]]:
        """Name what else is in the log odds, and then their total."""
        a, b = self._rivals

        def odds(logs: Floats) -> float:
            return float(logs[a]) - float(logs[b])

        total, features = odds(self.log_posteriors), float(self.weights.sum())
        before = total if self.log_uncalibrated is None else odds(self.log_uncalibrated)
        prior = 0.0 if self.priors is None else odds(log(self.priors))
        lines = [] if self.priors is None else [("prior", prior)]
        if abs(baseline := before - prior - features) > 1e-9 * (1 + abs(self.weights).sum()):
            lines.insert(0, ("baseline", baseline))
        if self.log_uncalibrated is not None and math.isfinite(total):
            lines.append(("calibration", total - before))
        return [*lines, ("total", total)]

    def _value(self, feature: int) -> str:
        if isinstance(value := self._point[feature], str):
            return _short(value)
        if value is None or math.isnan(value):
            return "missing"
        vocabulary = next((p.vocabulary for p in densities_of(self._model)), None)
        if vocabulary is None or (outcomes := vocabulary.outcomes[feature]) is None:
            return f"{value:.6g}"
        return _short(label_at(outcomes, int(value)))


def _leaders(importance: Floats, most: int) -> tuple[Indices, Indices]:
    """Split off the rest from the most important, which come first. A few keep their order."""
    if len(importance) <= most:
        return np.arange(len(importance)), np.arange(0)
    order = np.argsort(-importance, kind="stable")
    return order[: most - 1], order[most - 1 :]


def _short(label: Label) -> str:
    text = printable(label)
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 3] + "..."


def _signed(odds: float) -> str:
    return "" if math.isnan(odds) else f"{odds:+.3f}" if abs(odds) < 1e6 else f"{odds:+.3e}"
