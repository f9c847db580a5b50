r"""The error rate and the risk of a rule are integrals over its decision regions.

The method is chosen to suit the problem, and the answer says which was used.

| `method` | Applies to | Accuracy |
|---|---|---|
| `"intervals"` | One feature, any classes and loss | $10^{-12}$ relative for Gaussians |
| `"contour"` | Two Gaussians in any number of features | $10^{-10}$ relative, down to $10^{-100}$ |
| `"lines"` | Up to 32 Gaussians or mixture components in two features | $10^{-7}$ absolute |
| `"enumeration"` | Discrete features, up to $2^{22}$ outcomes | rounding |
| `"monte carlo"` | Anything that can be sampled | a 99% interval |

Covariances that are nearly singular fix fewer digits than this, and the uncertainty then says so.
A calibrated rule for two classes is integrated by the same methods. With more classes it is
sampled, unless its features are discrete or it has only one.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from bayesdoc._core.inputs.arrays import check_seed, distinct, read_only
from bayesdoc._core.inputs.labels import listing, places, to_list
from bayesdoc._core.printing import printable, text_table
from bayesdoc._core.types import Array, Floats, Mask, Seed
from bayesdoc.decision.loss import Loss, Rows, require_loss, rows_are_truth
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.densities.kernel_density import KernelDensity
from bayesdoc.densities.mixture import GaussianMixture
from bayesdoc.densities.student import StudentT
from bayesdoc.discriminants.classifier import Problem, require_problem
from bayesdoc.error_rates.methods.contour import by_contour, least_error
from bayesdoc.error_rates.methods.integral import Cuts, Integral, Rule, Tally, factors
from bayesdoc.error_rates.methods.intervals import by_intervals, error_between_regions
from bayesdoc.error_rates.methods.sampling import by_enumeration, by_monte_carlo, read_samples
from bayesdoc.error_rates.methods.slicing import by_lines
from bayesdoc.error_rates.rate import ASSUMPTION, Rate, Result

Method: TypeAlias = Literal["auto", "intervals", "contour", "lines", "enumeration", "monte carlo"]

_EXACT = {
    "contour": (by_contour, "two Gaussian classes"),
    "intervals": (by_intervals, "one continuous feature, and a cdf for each class"),
    "lines": (by_lines, "at most 32 Gaussians in two features"),
    "enumeration": (by_enumeration, "discrete features with at most 2**22 outcomes"),
}
_POSITIVE_EVERYWHERE = (Gaussian, GaussianMixture, KernelDensity, StudentT)


def error_integral(priors: Floats, table: Floats, wrong: Mask) -> float:
    r"""The error rate adds up the probability that each class falls in a wrong region.

    Let $\mathcal{R}_j$ be the region in which the MAP rule chooses $\omega_j$. We can count
    the error class by class, or point by point, or from the right answers:

    $$
    % result: Three integrals for the error
    \begin{aligned}
    &P(\text{error}) \\
    &= \sum_{j} P(\omega_j) \sum_{i \ne j} \int_{\mathcal{R}_i} p(x \mid \omega_j)\, dx \\
    &= \int \big[ 1 - \max_j P(\omega_j \mid x) \big]\, p(x)\, dx \\
    &= 1 - \sum_{j} \int_{\mathcal{R}_j} P(\omega_j \mid x)\, p(x)\, dx
    \end{aligned}
    $$

    Derivation:
        1. An example of class $\omega_j$ is misclassified when it falls in the region of any
           other class. Weighting each class by its prior gives the first form. With two
           classes, the inner sum has only one term.
        2. Each $x$ lies in exactly one region, and a density integrates to 1. So the inner
           sum is $1 - \int_{\mathcal{R}_j} p(x \mid \omega_j)\, dx$.
        3. The priors sum to 1, and
           $P(\omega_j)\, p(x \mid \omega_j) = P(\omega_j \mid x)\, p(x)$. That gives the
           third form.
        4. On $\mathcal{R}_j$, the largest posterior is $P(\omega_j \mid x)$. So the $K$
           integrals join into one integral of $\max_j P(\omega_j \mid x)\, p(x)$. Writing 1
           as $\int p(x)\, dx$ gives the second form.

        Only step 4 needs the MAP rule. The first and third forms hold for any rule that
        always chooses a class. The code uses the first.

    Args:
        priors: $P(\omega_j)$, of shape (K,).
        table: $\int_{\mathcal{R}_i} p(x \mid \omega_j)\, dx$, with one row for each class.
        wrong: True where $i \ne j$.
    """
    # step 1: every other region counts
    class_errors = (table * wrong).sum(axis=1)
    return float(priors @ class_errors)


def bayes_error(
    problem: Problem, *, method: Method = "auto", samples: int | None = None, rng: Seed = 0
) -> Rate:
    r"""Return the least probability of a mistake that any rule can have.

    It is the error of the MAP rule,
    $\int \big[ 1 - \max_j P(\omega_j \mid x) \big]\, p(x)\, dx$.

    Computed by:
        `confusion_table` and then `error_integral`. Two Gaussians in several features need only
        `error_as_one_tail`.

    Args:
        problem: A `BayesClassifier`, or a fitted estimator, whose densities are then taken as
            true. Its loss and its calibration play no part, since they change the rule and not
            the floor. For what its own rule achieves, use `expected_risk` or `confusion`.
        method: "auto", or one from the table above, which is refused if it does not apply.
        samples: The number of draws, if it comes to Monte Carlo. None is 200,000.
        rng: The seed or NumPy generator for those draws.

    Examples:
        >>> import bayesdoc as bd
        >>> error = bd.bayes_error(bd.datasets.fish())
        >>> round(error, 8), error.method, error.uncertainty < 1e-15
        (0.0013499, 'intervals', True)
        >>> wide = bd.BayesClassifier({1: bd.Gaussian([0] * 8, 1), 2: bd.Gaussian([0] * 8, 4)})
        >>> round(bd.bayes_error(wide), 4), bd.bayes_error(wide).method
        (0.09, 'contour')
    """
    plain = require_problem(problem)
    _check(method, samples, rng, len(plain.classes))
    by_one_tail = method in ("auto", "contour") and plain.n_features > 1
    if by_one_tail and (error := least_error(plain)) is not None:
        return error
    if plain.given_loss is not None or plain.calibration is not None:
        plain = plain.replace(loss=None, calibration=None)
    if method in ("auto", "intervals") and len(plain.classes) > 32:  # 60 times as fast at 1,000
        error = error_between_regions(plain)
        if error is not None:
            return error
    return confusion(plain, method=method, samples=samples, rng=rng).error


def risk_from_table(priors: Floats, losses: Floats, table: Floats) -> float:
    r"""The expected risk weights each loss by how often it is paid.

    $$
    % result: Risk from the confusion table
    R(\alpha) = \sum_{j} P(\omega_j) \sum_{i} \lambda_{ij}\, P(\alpha_i \mid \omega_j)
    $$

    Derivation:
        1. The expected risk is the mean loss within each class, weighted by the prior of that
           class. The mean within $\omega_j$ is the integral of the loss times
           $p(x \mid \omega_j)$.
        2. Split this integral over the decision regions. On $\mathcal{R}_i$ the loss is the
           constant $\lambda_{ij}$, so it moves outside the integral.
        3. What remains is $\int_{\mathcal{R}_i} p(x \mid \omega_j)\, dx$. This is
           $P(\alpha_i \mid \omega_j)$, the probability that the rule takes action $\alpha_i$
           on class $\omega_j$.

    Args:
        priors: $P(\omega_j)$, of shape (K,).
        losses: $\lambda_{ij}$, with one row for each class.
        table: $P(\alpha_i \mid \omega_j)$, with one row for each class.
    """
    # steps 2 and 3: the sum over the regions
    class_risks = (losses * table).sum(axis=1)
    # step 1: the sum over the classes
    return float(priors @ class_risks)


def expected_risk(
    rule: Rule,
    truth: Problem | None = None,
    *,
    loss: Loss | None = None,
    method: Method = "auto",
    samples: int | None = None,
    rng: Seed = 0,
) -> Rate:
    r"""Return the mean loss of a rule, on examples that come from `truth`.

    It is $\sum_j P(\omega_j) \sum_i \lambda_{ij}\, P(\alpha_i \mid \omega_j)$. The rule fixes only
    the regions. The densities and priors may be quite other than the ones it was built on.

    Computed by:
        `confusion_table` and then `risk_from_table`.

    Args:
        rule: $\alpha$: a `BayesClassifier`, a fitted estimator, or for one feature a list of
            `Region`s.
        truth: The problem that supplies $p(x \mid \omega_j)$ and $P(\omega_j)$. None is the
            rule's own, which gives the Bayes risk unless the rule is calibrated.
        loss: $\lambda$. None takes the loss that `truth` was given, or failing that the rule's,
            or else the 0-1 loss. So to compare rules that have different losses, state one here.
            It must price each of a classifier's actions, or each action that a region takes.
        method: As for `bayes_error`.
        samples: As for `bayes_error`.
        rng: As for `bayes_error`.

    Examples:
        When 99 fish in 100 are salmon, the maximum likelihood rule makes six times as many
        mistakes as the best rule.

        >>> import bayesdoc as bd
        >>> ml = bd.datasets.fish()
        >>> truth = ml.replace(priors=[0.99, 0.01])
        >>> f"{bd.expected_risk(ml, truth):.5f}, {bd.expected_risk(truth):.5f}"
        '0.00135, 0.00021'

        This truth was given no loss, so a rule that has one is charged by its own.

        >>> wary = truth.replace(loss=bd.Loss([[0, 5], [1, 0]], rows="action"))
        >>> cost, error = bd.expected_risk(wary, truth), bd.confusion(wary, truth).error
        >>> f"{cost:.5f}, {error:.5f}"
        '0.00054, 0.00029'
    """
    integral = Integral(rule, truth)
    optimal = integral.optimal and loss is None
    costs = np.where(integral.truth.priors[:, None] > 0, _costs(integral, loss), 0.0)
    found = tally(integral, method, samples, rng)
    priors, forbidden = integral.truth.priors, np.isinf(costs)
    if forbidden.any() and _happens(integral, found)[forbidden].any():
        return Rate(np.inf, 0.0, found.method, estimated=integral.truth.estimated)
    costs[forbidden] = 0.0
    risk = risk_from_table(priors, costs, found.table)
    uncertainty = found.uncertainty(priors[:, None] * costs, optimal)
    return Rate(risk, uncertainty, found.method, estimated=integral.truth.estimated)


@dataclass(frozen=True, eq=False, repr=False)
class Confusion(Result):
    r"""How often each class meets each action. It prints as a table.

    An action that bears a class's name is a guess at that class, even if the rule has the class and
    the truth does not. Any other action, such as "reject", counts as a rejection, and is neither
    right nor wrong.

    Attributes:
        classes: The true classes, of shape (K,).
        actions: The rule's actions, of shape (A,).
        priors: The true priors, of shape (K,).
        estimated: As for a `Rate`.
    """

    classes: Array
    actions: Array
    priors: Floats
    _tally: Tally
    _guesses: Mask  # the actions that name a class, of the truth's or of the rule's
    _optimal: bool

    def table(self, *, rows: Rows) -> Floats:
        r"""Return $P(\alpha_i \mid \omega_j)$, with "truth" or "action" along its rows."""
        table = read_only(self._tally.table)
        return table if rows_are_truth(rows) else table.T

    @property
    def method(self) -> str:
        """How the table was found."""
        return self._tally.method

    @property
    def uncertainty(self) -> float:
        """A bound on the error in any one entry of the table."""
        return self._tally.worst()

    @property
    def class_errors(self) -> Floats:
        """The chance that each class is taken for another, of shape (K,)."""
        errors: Floats = (self._tally.table * self._wrong()).sum(axis=1)
        return errors

    @property
    def error(self) -> Rate:
        """The share of all examples, rejected ones included, that are taken for another class."""
        return self._share(self._wrong(), self._optimal)

    @property
    def reject_rate(self) -> Rate:
        """The share of all examples that are rejected."""
        return self._share(np.broadcast_to(~self._guesses, self._wrong().shape), False)

    def __repr__(self) -> str:
        rows = [["truth \\ action", *map(printable, to_list(self.actions))]]
        for label, row in zip(to_list(self.classes), self._tally.table, strict=True):
            rows.append([printable(label), *(f"{cell:.4g}" for cell in row)])
        return text_table(rows) + f"\n{ASSUMPTION}" * self.estimated

    def _wrong(self) -> Mask:
        right = places(self.actions, self.classes) == np.arange(len(self.classes))[:, None]
        if not right.any():
            raise ValueError(
                f"None of the actions {listing(self.actions)} names a class, so none is an error "
                "or a rejection. Use table(rows='truth'), or expected_risk."
            )
        return np.asarray(self._guesses & ~right)

    def _share(self, cells: Mask, optimal: bool) -> Rate:
        uncertainty = self._tally.uncertainty(self.priors[:, None] * cells, optimal)
        share = error_integral(self.priors, self._tally.table, cells)
        return Rate(share, uncertainty, self.method, estimated=self.estimated)


def confusion(
    rule: Rule,
    truth: Problem | None = None,
    *,
    method: Method = "auto",
    samples: int | None = None,
    rng: Seed = 0,
) -> Confusion:
    r"""Return the chance of each action under each true class.

    It is $P(\alpha_i \mid \omega_j) = \int_{\mathcal{R}_i} p(x \mid \omega_j)\, dx$. The arguments
    are those of `expected_risk`.

    Computed by:
        `confusion_table`, from pieces whose probabilities one of the methods finds. For one
        feature, that is `tail_area`.

    Examples:
        >>> import bayesdoc as bd
        >>> fish = bd.datasets.fish()
        >>> table = bd.confusion(fish.replace(loss=fish.loss.with_reject(0.05)))
        >>> table
        truth \ action     salmon   sea bass    reject
        salmon              0.994  0.0002408  0.005808
        sea bass        0.0002408      0.994  0.005808
        >>> f"{table.error:.6f}, {table.reject_rate:.4f}"
        '0.000241, 0.0058'
    """
    integral = Integral(rule, truth)
    optimal = integral.optimal and integral.truth.given_loss is None
    classes, actions = integral.truth.classes, integral.rule.actions
    guesses = places(actions, [*classes, *getattr(integral.rule, "classes", ())]) >= 0
    found = tally(integral, method, samples, rng)
    priors, estimated = integral.truth.priors, integral.truth.estimated
    return Confusion(classes, actions, priors, found, guesses, optimal, estimated=estimated)


def tally(integral: Integral, method: Method, samples: int | None, rng: Seed) -> Tally:
    """Run the first method that applies."""
    n = _check(method, samples, rng, integral.shape[0])
    first = ["intervals"] if len(integral.columns) == 1 else []
    for name in dict.fromkeys([*first, *_EXACT]):
        run, needs = _EXACT[name]
        if method in ("auto", name) and (found := run(integral)):
            return found
        if method == name:
            raise ValueError(f"method={method!r} needs {needs}. Use 'auto' or 'monte carlo'.")
    return by_monte_carlo(integral, n, rng)


def _check(method: Method, samples: int | None, rng: Seed, n_classes: int) -> int:
    """Check the options, whether or not they come to be used, and return the number of draws."""
    names = ["auto", *_EXACT, "monte carlo"]
    if not isinstance(method, str) or method not in names:
        raise ValueError(f"method must be one of {names}; got {method!r}.")
    check_seed(rng)
    return read_samples(samples, n_classes)


def _happens(integral: Integral, found: Tally) -> Mask:
    """Mark where a class meets an action, even with a chance too small for a float."""
    # A cut that was searched for may lie one float inside the range of a class that it bounds.
    searched = found.method == "intervals" and not isinstance(integral.rule, Cuts)
    met: Mask = found.table > (found.slack if searched else 0)
    for k, density in enumerate(integral.truth.class_densities):
        if all(isinstance(part, _POSITIVE_EVERYWHERE) for part in factors(density)):
            met[k] = found.table.any(axis=0)
    return met


def _costs(integral: Integral, given: Loss | None) -> Floats:
    """Return the loss of each of the rule's actions under each true class, of shape (K, A)."""
    stated = (
        given,
        integral.truth.given_loss,
        getattr(integral.rule, "given_loss", None),
        integral.truth.loss,
    )
    loss = require_loss(next(each for each in stated if each is not None))
    if loss.examples is not None:
        raise ValueError("loss has one table per example, but an expected risk needs one for all.")
    loss = loss.for_classes(integral.truth.classes)
    actions = integral.rule.actions
    # Regions list every class among their actions, and one that is never taken needs no price.
    taken = (
        distinct(integral.rule.choices)
        if isinstance(integral.rule, Cuts)
        else np.arange(len(actions))
    )
    rows = places(actions[taken], loss.actions)
    if len(unpriced := actions[taken[rows < 0]]):
        raise ValueError(
            f"rule can take the actions {listing(unpriced)}, but the loss prices only "
            f"{listing(loss.actions)}. Pass a loss= that covers them all."
        )
    costs = np.zeros(integral.shape)
    costs[:, taken] = loss.costs_of(rows).T
    return costs
