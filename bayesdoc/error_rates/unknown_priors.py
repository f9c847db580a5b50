r"""Salmon are 90% of the catch in one season and 10% in another, but the sorter can be set only
once. Where should the cut go?

Without priors, we cannot compute an expected risk. We can still ask how large the risk of a
rule could be, under the worst priors for that rule. The **minimax rule**
(<span lang="zh">极小化极大准则</span>) makes this maximum as small as possible.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from bayesdoc._core.inputs.arrays import as_fraction, as_generator
from bayesdoc._core.types import Data, Floats, Label, PerRow, Seed
from bayesdoc.discriminants.classifier import BayesClassifier, Problem
from bayesdoc.discriminants.regions.thresholds import thresholds
from bayesdoc.error_rates.curves import LogRatio, two_classes
from bayesdoc.error_rates.methods.intervals import between_cuts
from bayesdoc.error_rates.rate import Rate, Result

# Log odds beyond this cannot be written as priors.
WIDEST = 700.0

# Two log odds, the chance of using the second, each class's rate, and its uncertainty.
Solution = tuple[Floats, float, Floats, Floats]


@dataclass(frozen=True, eq=False, repr=False)
class TunedRule(Result):
    """A classifier, or a coin toss between two.

    Attributes:
        classifier: The rule.
        alternative: The rule to follow instead with probability `chance`, or None.
        chance: 0 unless a coin is needed.
        estimated: As for a `Rate`.
    """

    classifier: BayesClassifier
    alternative: BayesClassifier | None
    chance: float

    def predict(self, X: Data, rng: Seed = None) -> PerRow:
        """Return the action for each row. `rng` seeds the coin, if there is one."""
        actions = self.classifier.predict(X)
        if self.alternative is None:
            return actions
        others, generator = self.alternative.predict(X), as_generator(rng)
        if not isinstance(actions, np.ndarray):
            return others if generator.random() < self.chance else actions
        return np.where(generator.random(len(actions)) < self.chance, others, actions)


def equalise_risks(h: LogRatio, cuts: Floats, losses: Floats) -> Solution:
    r"""The minimax rule has the same mean loss on both classes.

    Let $R_j$ be the mean loss of a rule on class $\omega_j$. Suppose that the minimum-risk
    rule for some prior $P(\omega_1) = q^*$ has

    $$
    % result: The minimax rule equalises the risks
    R_1 = R_2
    $$

    Then this rule is minimax. Also, $q^*$ is the **least favourable prior**: no other prior has a
    greater Bayes risk.

    Derivation:
        Write $B(q)$ for the Bayes risk when $P(\omega_1) = q$.

        1. A fixed rule has risk $q R_1 + (1 - q) R_2$, which is a straight line in $q$. For
           our rule the line is horizontal, so its risk is $B(q^*)$ at every $q$.
        2. Any other rule has a risk of at least $B(q^*)$ at $q^*$. So its worst risk is no
           lower than that of our rule. Our rule is therefore minimax.
        3. At any $q$, the Bayes risk is no greater than the risk of our rule. So
           $B(q) \le B(q^*)$, and $q^*$ is the worst prior.
        4. It remains to find $q^*$. The minimum-risk rule compares the log likelihood ratio
           $h$ of $\omega_2$ to $\omega_1$ with fixed thresholds. The prior lowers each
           threshold by the log odds $\ln [(1 - q) / q]$.
        5. The thresholds divide $h$ into intervals, with one action on each. $R_j$ is the sum
           of each interval's loss times its probability under $\omega_j$.
        6. Raising the log odds raises $R_1$ and lowers $R_2$, so a search finds where they
           are equal. If one is always the larger, the worst prior gives all the probability
           to that class.

    Args:
        h: The distribution of $h$ under each class.
        cuts: The cuts for equal priors.
        losses: Each class's loss on each interval, of shape (2, intervals).
    """

    def risks(log_odds: Floats) -> Floats:
        # step 4
        chances, slack = between_cuts(h.tails(cuts - log_odds[:, None]))
        # step 5
        R = np.einsum("jni,ji->jn", chances, losses)
        return np.array([R, np.einsum("jni,ji->jn", slack, abs(losses))])

    # step 6
    return solve_for_odds(risks, lambda R: R[0] - R[1])


@dataclass(frozen=True, eq=False, repr=False)
class Minimax(TunedRule):
    """The rule whose worst risk is least.

    Attributes:
        priors: The least favourable priors, in class order.
        risk: The most that the rule can cost on average, under any priors.
    """

    priors: Floats
    risk: Rate


def minimax(problem: Problem, *, samples: int | None = None, rng: Seed = 0) -> Minimax:
    r"""Find the rule for two classes whose risk is least under the worst priors.

    It is the Bayes rule for the priors at which the two classes have the same mean loss,
    $R_1 = R_2$.

    Computed by:
        `equalise_risks`, which searches by `solve_for_odds`.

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
    odds, chance, values, slack = equalise_risks(h, cuts, table[actions].T)
    loss = known.given_loss
    if abs(odds[0]) > 20 and len(actions) < len(table):
        # One prior is lost in rounding, so an action that is worse only for its class would tie.
        used = np.sort(actions)
        loss = known.loss.with_costs(table[used], known.actions[used])
    rules = [known.replace(priors=_priors_from_odds(o), loss=loss, calibration=None) for o in odds]
    imbalance = np.ptp(values) * (abs(odds[0]) < WIDEST - 1)
    risk = Rate(
        float(values.max()), float(slack.max() + imbalance), h.method, estimated=known.estimated
    )
    other = rules[1] if chance else None
    return Minimax(rules[0], other, chance, rules[0].priors, risk, estimated=known.estimated)


def most_powerful_test(h: LogRatio, a: float) -> Solution:
    r"""A threshold on the likelihood ratio gives the most detections for its false alarm rate.

    The allowed false alarm rate $a$ is called the **size**, and the detection rate is called
    the **power**. The **Neyman-Pearson rule** (<span lang="zh">奈曼-皮尔逊准则</span>) says
    "positive" where the likelihood ratio is above a threshold $k$. The threshold is chosen to
    give the size $a$:

    $$
    % result: Neyman-Pearson lemma
    \begin{gathered}
    \frac{p(x \mid \omega_+)}{p(x \mid \omega_-)} > k \\
    P(\text{positive} \mid \omega_-) = a
    \end{gathered}
    $$

    No rule with $F \le a$ has more power ([Neyman and Pearson, 1933][neyman-1933]).

    Derivation:
        Let $\phi^*(x)$ be the probability that this rule says "positive" at $x$, and let its
        rates be $D^*$ and $F^* = a$. Let $\phi(x)$, $D$ and $F \le a$ belong to another rule.
        Write $p_+$ and $p_-$ for the two densities.

        1. Where $p_+ > k p_-$, we have $\phi^* = 1 \ge \phi$. Where $p_+ < k p_-$, we have
           $\phi^* = 0 \le \phi$. So at every $x$,

            $$
            (\phi^* - \phi)(p_+ - k p_-) \ge 0
            $$

        2. Integrate over $x$. Since $\int \phi\, p_+\, dx = D$ and
           $\int \phi\, p_-\, dx = F$, this gives

            $$
            D^* - D \ge k\, (F^* - F)
            $$

        3. The right side is not negative, so $D^* \ge D$.
        4. It remains to find $k$. The rule is $h > \ln k$, which is the MAP rule for prior
           log odds of $-\ln k$. Its two rates are the probabilities of $h > \ln k$ in the two
           classes.
        5. Raising the log odds raises $F^*$, so a search finds where it reaches $a$.

    Args:
        h: The distribution of the log likelihood ratio under each class.
        a: The size.
    """

    def rates(log_odds: Floats) -> Floats:
        _, above, slack = h.tails(-log_odds)  # step 4
        return np.array([above, slack])

    # step 5
    return solve_for_odds(rates, lambda above: above[0] - a)


@dataclass(frozen=True, eq=False, repr=False)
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
    problem: Problem,
    size: float = 0.05,
    positive: Label = None,
    *,
    samples: int | None = None,
    rng: Seed = 0,
) -> NeymanPearson:
    r"""Detect as many positives as possible, with false alarms held to a given rate.

    The best rule answers "positive" where $p(x \mid \omega_+) / p(x \mid \omega_-) > k$. The
    threshold $k$ is chosen so that the false alarm rate is the size $a$.

    Computed by:
        `most_powerful_test`, which searches by `solve_for_odds`.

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
    odds, chance, values, slack = most_powerful_test(h, target)
    priors = [_priors_from_odds(each if index else -each) for each in odds]
    rules = [known.replace(priors=each, loss=None, calibration=None) for each in priors]
    rate = partial(Rate, method=h.method, estimated=known.estimated)
    reached, power = map(rate, values.tolist(), slack.tolist())
    other, k = rules[1] if chance else None, float(np.exp(-odds[0]))
    return NeymanPearson(rules[0], other, chance, k, reached, power, estimated=known.estimated)


def _priors_from_odds(log_odds: float) -> Floats:
    """Return the priors for which ln(second / first) is as given."""
    result: Floats = 1 / (1 + np.exp([log_odds, -log_odds]))
    return result


def solve_for_odds(
    rates: Callable[[Floats], Floats], excess: Callable[[Floats], Floats]
) -> Solution:
    r"""Find the prior log odds at which a rule meets a target, with a coin toss if it must.

    Derivation:
        1. The excess over the target rises with the odds. Try seven odds in an interval, keep the
           part in which the excess passes zero, and repeat.
        2. The excess may jump there, from $e_0 \le 0$ to $e_1 > 0$. Follow the second rule with
           probability $\gamma$ and the first otherwise. The mean excess
           $(1 - \gamma)\, e_0 + \gamma\, e_1$ is zero for $\gamma = -e_0 / (e_1 - e_0)$.

    Args:
        rates: Gives each class's rate and its uncertainty, of shape (2, 2, n), for n log odds.
        excess: Gives the excess, from those rates.

    Returns:
        The log odds of the two rules, $\gamma$, the rates that result, and their uncertainty.
    """
    lower, upper = -WIDEST, WIDEST
    # step 1
    while upper - lower > 1e-14 * max(1, abs(lower)):
        odds = np.linspace(lower, upper, 9)[1:-1]
        over = excess(rates(odds)[0])
        if len(level := odds[over == 0]) > 2:  # a whole stretch will do
            lower = upper = level[len(level) // 2]
        else:
            lower, upper = odds[over <= 0].max(initial=lower), odds[over > 0].min(initial=upper)
    odds = lower + np.array([-1e-9, 0, 1e-9])
    values, slack = rates(odds)
    before, _, after = excess(values)
    jump = after - before
    if before <= 0 < after and jump > 1e-6 * abs(values).min(axis=1).min() + 2 * slack.max():
        chance = float(-before / jump)  # step 2
        return odds[::2], chance, values[:, ::2] @ [1 - chance, chance], slack.max(axis=1)
    return odds[[1, 1]], 0.0, values[:, 1], slack[:, 1]
