r"""Salmon are nine tenths of the catch in one season and one tenth in another, and the sorter can
be set only once. Or nobody can price a lost customer, but the contract allows one false alarm in
20. Where should the cut go?

Without priors or losses there is no risk to minimise. Two other criteria remain: guard against the
worst priors, or cap one kind of error and minimise the other. Both lead back to a threshold on the
likelihood ratio, so each is the Bayes rule for some priors.

Where the likelihood ratio takes one value with positive probability, as with discrete features,
no threshold may hit the target exactly. The rule then tosses a coin between two neighbouring ones.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesdoc._core.inputs.arrays import as_fraction, as_generator
from bayesdoc._core.types import Floats, Seed
from bayesdoc.discriminants.classifier import BayesClassifier
from bayesdoc.discriminants.regions.scan import between
from bayesdoc.error_rates.methods.contour import thresholds
from bayesdoc.error_rates.methods.log_ratio import LogRatio, two_classes
from bayesdoc.error_rates.rate import Rate

# Log odds beyond this cannot be written as priors.
WIDEST = 700.0


@dataclass(frozen=True, eq=False)
class TunedRule:
    """A classifier, or a coin toss between two.

    Attributes:
        classifier: The rule.
        alternative: The rule to follow instead with probability `chance`, or None.
        chance: 0 unless a coin is needed.
    """

    classifier: BayesClassifier
    alternative: BayesClassifier | None
    chance: float

    def predict(self, X: Any, rng: Seed = None) -> Any:
        """Return the action for each row. `rng` seeds the coin, if there is one."""
        actions = self.classifier.predict(X)
        if self.alternative is None:
            return actions
        others, generator = self.alternative.predict(X), as_generator(rng)
        if not isinstance(actions, np.ndarray):
            return others if generator.random() < self.chance else actions
        return np.where(generator.random(len(actions)) < self.chance, others, actions)


@dataclass(frozen=True, eq=False)
class Minimax(TunedRule):
    """The rule whose worst risk is least.

    Attributes:
        priors: The least favourable priors, in class order.
        risk: The most that the rule can cost on average, under any priors.
    """

    priors: Floats
    risk: Rate


def minimax(problem: Any, *, samples: int | None = None, rng: Seed = 0) -> Minimax:
    r"""Find the rule for two classes whose risk is least under the worst priors.

    Let $R_j$ be a rule's mean loss on class $\omega_j$. The minimax rule is the Bayes rule for the
    priors that make the Bayes risk greatest, and unless one of those priors is 0,

    $$
    % result: The minimax rule equalises the risks
    R_1 = R_2
    $$

    Derivation:
        1. With $q = P(\omega_1)$, a fixed rule has risk $q R_1 + (1 - q) R_2$. That is a straight
           line in $q$, so its worst value is $\max(R_1, R_2)$.
        2. Suppose that the Bayes rule for some $q^*$ has $R_1 = R_2$. Its line is level, so its
           worst risk is the Bayes risk at $q^*$.
        3. No rule does better than the Bayes risk at $q^*$, so none has a lower worst risk.
        4. Raising $q$ makes the Bayes rule lower $R_1$ and raise $R_2$, so a search on $q$ finds
           where they meet. If they never do, the worst prior is 0 or 1.

    Args:
        problem: A `BayesClassifier` or fitted estimator with two classes. Its loss is used, and
            its priors are not.
        samples: As for `bayes_error`.
        rng: As for `bayes_error`.

    Examples:
        >>> import bayesdoc as bd
        >>> pair = bd.BayesClassifier({"narrow": bd.Gaussian(0, 1), "wide": bd.Gaussian(2, 4)})
        >>> safe = bd.minimax(pair)
        >>> safe.priors.round(4), bd.confusion(safe.classifier).class_errors.round(4)
        (array([0.3526, 0.6474]), array([0.2453, 0.2453]))
    """
    known, _ = two_classes(problem, None, "minimax")
    if np.isinf(table := known.loss.costs).any():
        raise ValueError("minimax needs a finite loss: replace inf by a large cost.")
    h = LogRatio(known, 1, samples, rng)
    cuts, actions = thresholds(np.full(2, 0.5), known.loss)
    costs = table[actions].T[:, None]

    def risks(odds: Floats) -> tuple[Floats, Floats]:
        found = np.zeros((3, 2, len(odds), len(cuts) + 2))
        found[1, ..., 0] = found[0, ..., -1] = 1
        if len(cuts):
            found[..., 1:-1] = np.reshape(
                h.tails((cuts - odds[:, None]).ravel()), (3, 2, -1, len(cuts))
            )
        start, end = found[..., :-1], found[..., 1:]
        masses, slack = between(start, end), (start + end)[2]
        return (masses * costs).sum(axis=2), (slack * abs(costs)).sum(axis=2)

    odds, chance, values, slack = _solve(risks, lambda r: r[0] - r[1])
    loss = known.given_loss
    if abs(odds[0]) > 20 and len(actions) < len(table):
        # One prior is lost in rounding, so an action that is worse only for its class would tie.
        used = np.sort(actions)
        loss = known.loss.with_costs(table[used], known.actions[used])
    rules = [known.replace(priors=_priors_from_odds(each), loss=loss) for each in odds]
    imbalance = np.ptp(values) * (abs(odds[0]) < WIDEST - 1)
    risk = Rate(float(values.max()), float(slack.max() + imbalance), h.method)
    return Minimax(rules[0], rules[1] if chance else None, chance, rules[0].priors, risk)


@dataclass(frozen=True, eq=False)
class NeymanPearson(TunedRule):
    r"""The most powerful rule of a given size.

    Attributes:
        threshold: The likelihood ratio $k$ above which the rule says "positive".
        size: Its false alarm rate. This is less than was asked only if more would gain nothing.
        power: Its detection rate.
    """

    threshold: float
    size: Rate
    power: Rate


def neyman_pearson(
    problem: Any,
    size: float = 0.05,
    positive: Any = None,
    *,
    samples: int | None = None,
    rng: Seed = 0,
) -> NeymanPearson:
    r"""Detect as many positives as possible, with false alarms held to a given rate.

    Write $\omega_+$ for the class to be found, and $\omega_-$ for the other.
    The best rule says "positive" where the likelihood ratio exceeds a threshold $k$, chosen so that
    the false alarms just reach the **size** $a$:

    $$
    % result: Neyman-Pearson lemma
    \frac{p(x \mid \omega_+)}{p(x \mid \omega_-)} > k, \qquad P(\text{positive} \mid \omega_-) = a
    $$

    Derivation:
        Let $\phi^*(x)$ be this rule's chance of saying "positive", and $\phi(x)$ that of any rule
        with no more false alarms. Write $p_+$ and $p_-$ for the two densities.

        1. Where $p_+ > k p_-$, $\phi^* = 1 \ge \phi$. Where $p_+ < k p_-$, $\phi^* = 0 \le \phi$.
           Either way, $(\phi^* - \phi)(p_+ - k p_-) \ge 0$.
        2. Integrate, and move the second part across:

            $$
            \int (\phi^* - \phi)\, p_+\, dx \ge k \int (\phi^* - \phi)\, p_-\, dx
            $$

        3. The right side is $k$ times the difference in false alarms, which is not negative. The
           left side is the difference in detections, so the other rule detects no more.

    Args:
        problem: A `BayesClassifier` or fitted estimator with two classes. Its priors and loss
            play no part.
        size: $a$, from 0 to 1.
        positive: $\omega_+$. None is the second class.
        samples: As for `bayes_error`.
        rng: As for `bayes_error`.

    Examples:
        >>> import bayesdoc as bd
        >>> test = bd.neyman_pearson(bd.datasets.fish(), size=0.0001, positive="sea bass")
        >>> test.classifier.boundary("salmon", "sea bass").points.round(3), f"{test.power:.4f}"
        (array([7.719]), '0.9887')
    """
    known, index = two_classes(problem, positive, "neyman_pearson")
    target, h = as_fraction(size, "size"), LogRatio(known, index, samples, rng)
    odds, chance, values, slack = _solve(lambda t: h.tails(-t)[1:], lambda r: r[0] - target)
    priors = [_priors_from_odds(each if index else -each) for each in odds]
    rules = [known.replace(priors=each, loss=None) for each in priors]
    reached, power = (
        Rate(float(v), float(u), h.method) for v, u in zip(values, slack, strict=True)
    )
    threshold = float(np.exp(-odds[0]))
    return NeymanPearson(rules[0], rules[1] if chance else None, chance, threshold, reached, power)


def _priors_from_odds(log_odds: float) -> Floats:
    """Return the priors for which ln(second / first) is as given."""
    result: Floats = 1 / (1 + np.exp([log_odds, -log_odds]))
    return result


def _solve(
    rates: Callable[[Floats], tuple[Floats, Floats]], excess: Callable[[Floats], Floats]
) -> tuple[Floats, float, Floats, Floats]:
    """Find the log odds at which a rising `excess` of the two classes' `rates` passes zero.

    Returns the odds on either side, the chance of using the second, and the rates that result,
    with their uncertainty.
    """
    lower, upper = -WIDEST, WIDEST
    while upper - lower > 1e-14 * max(1, abs(lower)):
        odds = np.linspace(lower, upper, 9)[1:-1]
        gaps = excess(rates(odds)[0])
        if len(level := odds[gaps == 0]) > 2:  # a whole stretch will do
            lower = upper = level[len(level) // 2]
        else:
            lower, upper = odds[gaps <= 0].max(initial=lower), odds[gaps > 0].min(initial=upper)
    odds = lower + np.array([-1e-9, 0, 1e-9])
    values, slack = rates(odds)
    before, _, after = excess(values)
    jump = after - before
    if before <= 0 < after and jump > 1e-6 * abs(values).min(axis=1).min() + 2 * slack.max():
        chance = float(-before / jump)
        return odds[::2], chance, values[:, ::2] @ [1 - chance, chance], slack.max(axis=1)
    return odds[[1, 1]], 0.0, values[:, 1], slack[:, 1]
