"""The 0-1 loss needs no table, so its risks take time in proportion to the number of classes."""

from typing import NamedTuple

import numpy as np

from bayesdoc._core.types import Floats, Indices


def zero_one_risks(posteriors: Floats, out: Floats | None = None) -> Floats:
    r"""Choosing the most probable class makes the fewest mistakes.

    This is the **maximum a posteriori (MAP) rule** (<span lang="zh">最大后验准则</span>), also
    called the **minimum-error decision** (<span lang="zh">最小错误率决策</span>). "A posteriori"
    means "after the measurement", and "arg max" means the class that gives the largest value:

    $$
    % result: MAP rule
    \alpha^*(x) = \operatorname*{arg\,max}_{\omega_i} P(\omega_i \mid x)
    $$

    Derivation:
        Let action $\alpha_i$ be "choose $\omega_i$", and use the 0-1 loss.

        1. The loss is 0 for $j = i$, and 1 for every other class. So the conditional risk is
           the sum of the other posteriors:

            $$
            R(\alpha_i \mid x) = \sum_{j \ne i} P(\omega_j \mid x)
            $$

        2. All the posteriors together sum to 1, so

            $$
            R(\alpha_i \mid x) = 1 - P(\omega_i \mid x)
            $$

        3. The least risk therefore belongs to the greatest posterior.
        4. The mean of the 0-1 loss is the probability of a mistake. So the conditional risk
           is $P(\text{error} \mid x)$. The expected risk is the **error rate**
           (<span lang="zh">错误率</span>) $P(\text{error})$, which equals

            $$
            \int P(\text{error} \mid x)\, p(x)\, dx
            $$

        5. The minimum-risk rule has the least expected risk. So MAP has the lowest error rate
           of all rules.

        Step 2 takes one subtraction for each class, and needs no table. But it would round a tiny
        risk to 0. Only one class can have most of the probability, and the code uses step 1 for it.

        More generally, let every right answer cost $a$, and every mistake cost $b > a$. The
        risk is then $b - (b - a)\, P(\omega_i \mid x)$, so the rule is still MAP.

    Args:
        posteriors: $P(\omega_i \mid x)$, of shape (K, n).
        out: An array to hold the result.

    Returns:
        $R(\alpha_i \mid x)$, of shape (K, n). The least in each column is $P(\text{error} \mid x)$.
    """
    # Step 1, for a class that has most of the probability. Rounding cannot give two classes 0.6.
    minor = posteriors * (posteriors <= 0.6)
    others = np.add.reduce(minor)
    # Step 2, for the rest. The 1 is added in two parts, so that the first cancels exactly.
    major = np.maximum.reduce(posteriors)
    major *= major > 0.6
    risks: Floats = np.add(np.subtract(major, posteriors, out=minor), others, out=out)
    return risks


class ZeroOne(NamedTuple):
    """A table whose first K actions each guess a class, and whose others each have one cost."""

    guessed: Indices | None  # the class of each of the first K actions, unless they are in order
    fees: Floats  # of the other actions: (rejects,), or (examples, rejects)

    def rows(self, actions: Indices, K: int) -> Floats:
        """Write out the costs of some actions, of shape (actions, K) or (examples, actions, K)."""
        costs = np.ones((*self.fees.shape[:-1], len(actions), K))
        guesses = np.flatnonzero(actions < K)
        right = actions[guesses] if self.guessed is None else self.guessed[actions[guesses]]
        costs[..., guesses, right] = 0
        costs[..., actions >= K, :] = self.fees[..., actions[actions >= K] - K, None]
        return costs

    def paid(self, actions: Indices, truth: Indices, K: int) -> Floats:
        """Return what each example's action costs under its true class, both of shape (n,)."""
        right = actions if self.guessed is None else self.guessed.take(actions, mode="clip")
        costs: Floats = (right != truth).astype(np.float64)
        others = np.flatnonzero(actions >= K)
        cells = actions[others] - K
        costs[others] = self.fees[cells] if self.fees.ndim == 1 else self.fees[others, cells]
        return costs

    def reordered(self, order: Indices) -> "ZeroOne":
        """Return the same loss, with the class `order[j]` in column j."""
        columns = order.argsort()
        return _in_short(columns if self.guessed is None else columns[self.guessed], self.fees)


def as_zero_one(costs: Floats) -> ZeroOne | None:
    """Recognise such a table, so that it gives the same risks whether typed, opened or built."""
    K = costs.shape[-1]
    if costs.ndim > 2 or len(costs) < K or np.count_nonzero(costs[:K] == 1) != K * (K - 1):
        return None
    actions, guessed = np.nonzero(costs[:K] == 0)
    fees = costs[K:, 0].copy()
    one_each = np.array_equal(actions, np.arange(K)) and np.array_equal(np.sort(guessed), actions)
    flat = (costs[K:] == fees[:, None]).all() and (fees >= 0).all()
    return _in_short(guessed, fees) if one_each and flat else None


def _in_short(guessed: Indices, fees: Floats) -> ZeroOne:
    return ZeroOne(None if (np.diff(guessed) > 0).all() else guessed, fees)
