r"""A fish of length 6.8 is more like a salmon, yet the classifier says "sea bass". Was it the
prior, or the loss? Every decision passes through the same four numbers, and `explain(x)` lays
them out in order:

$$
% definition: Steps of a decision
\text{prior} \times \text{likelihood} \;\to\; \text{posterior} \;\to\; \text{risk}
$$

Read along the tables until the leader changes. That step is the reason.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import log
from bayesdoc._core.inputs.labels import label_at, to_list
from bayesdoc._core.printing import from_log, html_table, html_text, printable, text_table
from bayesdoc._core.types import Array, Floats
from bayesdoc.decision.bayes_rule import log_sum_exp
from bayesdoc.decision.loss import Loss
from bayesdoc.decision.risk import TIE, Decision

# Below this, a risk may have lost terms to underflow, and is shown from its logarithm.
TINY = 1e-290


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    r"""The numbers behind one decision. It prints as tables, in a terminal or a notebook.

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
           $\varepsilon$, which closes the gap between them by $2\varepsilon$.
        3. Every gap is at least $m$, so none closes while $\varepsilon < m/2$.

    Attributes:
        classes: The class labels, of shape (K,).
        priors: $P(\omega_j)$, or None for a model that learns posteriors directly.
        log_likelihoods: $\ln p(x \mid \omega_j)$, or None for such a model. The table is
            printed from logarithms, so it shows likelihoods far too small for a float.
        log_posteriors: $\ln P(\omega_j \mid x)$.

    Examples:
        The likelihood favours salmon, and so does the posterior. The loss overturns them.

        >>> import bayesdoc as bd
        >>> loss = bd.Loss([[0, 5], [1, 0]], rows="action")
        >>> bd.datasets.fish().replace(loss=loss).explain(6.8)
        class     prior  likelihood  posterior
        salmon      0.5    0.007915     0.7685
        sea bass    0.5    0.002384     0.2315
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
    _decision: Decision
    _loss: Loss

    @property
    def likelihoods(self) -> Floats | None:
        r"""$p(x \mid \omega_j)$, which is 0 where it underflows."""
        with np.errstate(over="ignore"):
            return None if self.log_likelihoods is None else np.exp(self.log_likelihoods)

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

    def __repr__(self) -> str:
        verdict = "\n".join(f"{name + ':':<11}{value}" for name, value in self._verdict())
        return "\n\n".join([text_table(self._by_class()), text_table(self._by_action()), verdict])

    def _repr_html_(self) -> str:
        tables = html_table(self._by_class()) + html_table(self._by_action(), self._decision.index)
        verdict = "<br>".join(f"{name}: <b>{html_text(text)}</b>" for name, text in self._verdict())
        return f'<div class="tex2jax_ignore mathjax_ignore">{tables}<p>{verdict}</p></div>'

    def _second(self) -> int | None:
        others = [i for i in self._loss.tie_order().tolist() if i != self._decision.index]
        return min(others, key=lambda i: float(self.risks[i]), default=None)

    def _by_class(self) -> list[tuple[str, ...]]:
        columns = [["class", *map(printable, to_list(self.classes))]]
        if self.priors is not None and self.log_likelihoods is not None:
            columns.append(["prior", *(f"{prior:.4g}" for prior in self.priors)])
            columns.append(["likelihood", *map(from_log, self.log_likelihoods.tolist())])
        # Only a class with no possible rival is certain.
        top = "1" if np.isfinite(self.log_posteriors).sum() == 1 else ">0.9999"
        posteriors = map(from_log, self.log_posteriors.tolist())
        columns.append(["posterior", *(top if text == "1" else text for text in posteriors)])
        return list(zip(*columns, strict=True))

    def _by_action(self) -> list[tuple[str, ...]]:
        rows: list[tuple[str, ...]] = [("action", "risk")]
        possible = self.log_posteriors > -np.inf
        table = self._loss.costs.reshape(len(self.actions), -1)[:, possible]
        for action, risk, costs in zip(to_list(self.actions), self.risks, table, strict=True):
            text = f"{risk:.4g}"
            if risk < TINY and costs.min() >= 0:
                text = from_log(float(log_sum_exp(log(costs) + self.log_posteriors[possible])))
            rows.append((printable(action), text))
        return rows

    def _verdict(self) -> list[tuple[str, str]]:
        lines = [("decision", printable(self.action))]
        if self._second() is not None:
            margin = f"{self.margin:.4g}" if self.margin else "0 (a tie)"
            lines += [("runner-up", printable(self.runner_up)), ("margin", margin)]
        return lines
