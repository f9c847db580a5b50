r"""A model was trained in summer, when half of the fish were salmon. It gives one fish a
probability of 0.8 of being a salmon. Now it is winter, and only one fish in ten is a salmon. Must
we train the model again?

No. The priors have changed, but the density of each class has not. This is called
**prior shift** (<span lang="zh">先验偏移</span>). The summer odds on salmon are 4 to 1. The
prior odds have fallen from 1 to $1/9$, so the winter odds are 4 to 9. The probability
is therefore $4/13 = 0.31$.

The same correction applies to a model that was trained on balanced classes. If we do not know the
new priors, we can estimate them from unlabelled winter fish.

Both methods need a model that is **calibrated** under the old priors. Of the fish to which it gives
0.8, about 80% must really be salmon.
"""

import math
from typing import NamedTuple

import numpy as np

from bayesdoc._core.errors import ConvergenceWarning, warn
from bayesdoc._core.inputs.arrays import as_count, log
from bayesdoc._core.inputs.labels import distinct_labels, label_at, positions, to_list
from bayesdoc._core.inputs.per_class import labelled_like, read_per_class, read_priors
from bayesdoc._core.limits import MOST_BOUNDED_PRIORS, MOST_NEWTON_CLASSES
from bayesdoc._core.progress import track
from bayesdoc._core.special import normal_reach, read_level
from bayesdoc._core.types import Array, Floats, Labelled, Labels, PerClass, Priors
from bayesdoc.decision._probabilities import as_posteriors, require_columns, require_sorted

TOLERANCE = 1e-10  # on how much the mean log likelihood can still rise
EM_ROUNDS = 20


def shifted_posteriors(posteriors: Floats, old: Floats, new: Floats) -> Floats:
    r"""Multiply each posterior by the ratio of its new prior to its old prior, and normalise.

    Write $P$ for probabilities under the old priors, and $Q$ for those under the new priors. Then

    $$
    % result: Posteriors under new priors
    \begin{gathered}
    Q(\omega_j \mid x) = \frac{r_j\, P(\omega_j \mid x)}{\sum_k r_k\, P(\omega_k \mid x)} \\
    r_j = \frac{Q(\omega_j)}{P(\omega_j)}
    \end{gathered}
    $$

    Derivation:
        1. Solve Bayes' rule for the density of the class:
           $p(x \mid \omega_j) = P(\omega_j \mid x)\, p(x) / P(\omega_j)$.
        2. This density has not changed. Multiply it by the new prior, to get the new joint density:

            $$
            \begin{aligned}
            &p(x \mid \omega_j)\, Q(\omega_j) \\
            &\quad = r_j\, P(\omega_j \mid x)\, p(x)
            \end{aligned}
            $$

        3. Divide by the sum over the classes. The old evidence $p(x)$ is unknown, but it cancels.

    Args:
        posteriors: $P(\omega_j \mid x)$, of shape (K, n).
        old: $P(\omega_j)$, of shape (K,).
        new: $Q(\omega_j)$, of shape (K,). It is 0 wherever `old` is.

    Returns:
        $Q(\omega_j \mid x)$, of shape (K, n).
    """
    # Step 1 divides by the old prior. Here 0/0 counts as 0.
    log_r = log(new) - log(np.where(old > 0, old, 1.0))
    # A common factor cancels. This one keeps r in range.
    largest = 700 if np.ptp(log_r[new > 0]) > 300 else 0
    r = np.exp(log_r - log_r.max() + largest)
    # Step 2: the new joint density, up to p(x).
    joint: Floats = np.multiply(r[:, None], posteriors, order="C")
    # Step 3.
    joint /= joint.sum(axis=0)
    return joint


def shift_priors(
    probabilities: PerClass, old: Priors, new: Priors, classes: Labels | None = None
) -> Labelled:
    r"""Correct a model's probabilities for new priors, without training it again.

    The result is $Q(\omega_j \mid x) \propto P(\omega_j \mid x)\, Q(\omega_j) / P(\omega_j)$.

    Computed by:
        `shifted_posteriors`.

    Args:
        probabilities: $P(\omega_j \mid x)$ from any model, of shape (K,) or (n, K), or labelled
            by class as a dict, Series or frame.
        old: $P(\omega_j)$, the priors that the model learned, which are usually the class
            frequencies in its training rows. By label, or in class order.
        new: $Q(\omega_j)$, likewise.
        classes: The class of each unlabelled column. It may be left out when the priors have no
            labels, or list them in sorted order, as scikit-learn orders its columns.

    Returns:
        $Q(\omega_j \mid x)$, with the shape and the labels of `probabilities`.

    Examples:
        >>> import bayesdoc as bd
        >>> bd.shift_priors([0.8, 0.2], old=[0.5, 0.5], new=[0.1, 0.9]).round(2)
        array([0.31, 0.69])
    """
    array, labels, (before, after) = _read(probabilities, classes, old=old, new=new)
    if (unseen := (before == 0) & (after > 0)).any():
        j = int(unseen.argmax())
        raise ValueError(
            f"old gives class {j if labels is None else label_at(labels, j)!r} a prior of 0, so "
            "the probabilities say nothing of it. Give it 0 in new as well."
        )
    shifted = _shift_rows(np.atleast_2d(array), before, after, "new")
    return labelled_like(probabilities, shifted.T.reshape(array.shape))


def em_prior_step(a: Floats, q: Floats) -> tuple[Floats, Floats]:
    r"""The best estimate of the new priors equals the mean of the posteriors that it gives.

    We have $n$ new samples $x_i$, with no labels. Guess the new priors, and correct every posterior
    for that guess. The mean of the corrected posteriors is a better guess.
    [Saerens, Latinne and Decaestecker (2002)][saerens-2002] repeat this until the guess stops
    changing. The result is the maximum likelihood estimate, and it satisfies

    $$
    % result: Estimated priors are the mean of their own posteriors
    Q(\omega_j) = \frac1n \sum_{i=1}^n Q(\omega_j \mid x_i)
    $$

    Derivation:
        Write $q_j$ for $Q(\omega_j)$, and let $a_{ij} = P(\omega_j \mid x_i) / P(\omega_j)$.

        1. Add the new joint densities over the classes. This shows that a new sample has the
           density $p(x_i) \sum_j q_j a_{ij}$. The factor $p(x_i)$ does not depend on $q$. So, apart
           from a constant, the mean log likelihood is

            $$
            \ell(q) = \frac1n \sum_i \ln \sum_j q_j a_{ij}
            $$

        2. Its derivative with respect to $q_j$ is
           $g_j = \frac1n \sum_i a_{ij} / \sum_k q_k a_{ik}$. The product $q_j g_j$ is therefore the
           mean of the corrected posteriors of class $j$. Posteriors sum to 1, so
           $\sum_j q_j g_j = 1$.
        3. At a maximum, moving probability from one class to another cannot raise $\ell$. So all
           classes with $q_j > 0$ have the same derivative. By step 2, that derivative is 1. Then
           $q_j = q_j g_j$, which is the formula.
        4. Repeating the update $q'_j = q_j g_j$ is a case of **expectation-maximisation** (EM). To
           see that it never lowers $\ell$, consider any new priors $q'$. They multiply the density
           of $x_i$ by $\sum_j Q(\omega_j \mid x_i)\, q'_j / q_j$, which is a weighted mean. By
           Jensen's inequality, the logarithm of a mean is at least the mean of the logarithms. So
           $\ell$ rises by at least $\sum_j q_j g_j \ln (q'_j / q_j)$. This bound is 0 for $q' = q$,
           and it is greatest for $q'_j = q_j g_j$.

    Args:
        a: $a_{ij}$, of shape (K, n), with an example in each column. A column may be in any scale.
        q: $q_j$, of shape (K,).

    Returns:
        The next estimate $q'$, and the slopes $g$ at $q$.
    """
    # Step 1: the density of each example, up to p(x).
    densities = q @ a
    # Step 2: the slope of the mean log likelihood.
    g = a @ (1 / densities) / len(densities)
    # Steps 3 and 4: the mean of the shifted posteriors.
    return q * g, g


def newton_prior_step(a: Floats, q: Floats, s: Floats) -> tuple[Floats, Floats]:
    r"""Newton's method reaches the same estimate in fewer steps, and keeps every prior positive.

    When the classes overlap, EM can need millions of steps. A **primal-dual interior-point method**
    needs a few dozen. Each step multiplies $q_j$ by $1 + u_j$, where the $u_j$ solve the linear
    equations below. The derivation defines $s_j$ and $\mu$.

    $$
    % result: Newton step for the priors
    \begin{gathered}
    \sum_k H_{jk}\, u_k + q_j s_j\, u_j = q_j g_j - q_j + \mu \\
    H_{jk} = \frac1n \sum_i Q(\omega_j \mid x_i)\, Q(\omega_k \mid x_i)
    \end{gathered}
    $$

    Derivation:
        1. At the maximum, each derivative $g_j$ is at most 1. The difference $s_j = 1 - g_j$ is
           called the **slack**. It is 0 for a class with $q_j > 0$. So the maximum satisfies
           $g_j + s_j = 1$ and $q_j s_j = 0$.
        2. Replace the second condition by $q_j s_j = \mu$. Here $\mu$ is a tenth of the current
           mean of the products $q_j s_j$. This keeps both factors positive, while $\mu$ falls
           toward 0.
        3. Multiply $q_j$ by $1 + u_j$, and $s_j$ by $1 + v_j$. To first order, $g_j$ then falls by
           $\sum_k H_{jk}\, u_k / q_j$.
        4. To first order, the condition of step 2 gives $v_j = \mu / (q_j s_j) - 1 - u_j$.
        5. Substitute steps 3 and 4 into $g_j + s_j = 1$, and multiply by $q_j$. This gives the
           formula.
        6. Shorten the step if it would reduce any $q_j$ or $s_j$ by more than 99%.

    Args:
        a: $a_{ij}$, as for `em_prior_step`.
        q: $q_j > 0$, of shape (K,).
        s: $s_j > 0$, of shape (K,).

    Returns:
        The next $q$, scaled to sum to 1, and the next $s$.
    """
    K, n = a.shape
    # Steps 1 and 2: the aim for each product.
    mu = max(float(q @ s) / 10, TOLERANCE / 1000) / K
    # Step 3. The mean of these posteriors is q g.
    Q = q[:, None] * a
    Q /= Q.sum(axis=0)
    H = Q @ Q.T / n
    # Step 5, and then step 4.
    u = np.linalg.solve(H + np.diag(q * s), Q.mean(axis=1) - q + mu)
    v = mu / (q * s) - 1 - u
    # Step 6.
    q = q * (1 + u / max(1.0, -u.min() / 0.99))
    s = s * (1 + v / max(1.0, -v.min() / 0.99))
    return q / q.sum(), s


def likeliest_priors(
    a: Floats, q: Floats, rounds: int, tolerance: float = TOLERANCE
) -> tuple[Floats, bool]:
    r"""The derivatives tell us when the likelihood is close enough to its maximum.

    For the current priors $q$ and any other priors $q'$,

    $$
    % result: The slopes bound what other priors can gain
    \ell(q') - \ell(q) \le \max_j g_j - 1
    $$

    Derivation:
        1. The logarithm is concave, so $\ell$ lies below its tangent plane at $q$. The left side is
           therefore at most $\sum_j g_j\, (q'_j - q_j)$.
        2. The sum $\sum_j g_j q'_j$ is a weighted mean of the $g_j$, so it is at most the largest
           of them. We also know that $\sum_j g_j q_j = 1$. This gives the bound. The search stops
           when the bound is below $10^{-10}$.
        3. Until then, it takes another step. The first 20 steps use EM. Later steps use Newton's
           method, if there are at most 2,000 classes.

    Args:
        a: $a_{ij}$, as for `em_prior_step`.
        q: The priors to start from, all above 0.
        rounds: The most steps to take.
        tolerance: The bound at which to stop.

    Returns:
        The estimate, and whether the bound fell under the tolerance.
    """
    K, s = len(q), np.ones(len(q))
    for done in track(range(rounds + 1)):
        # Steps 1 and 2: the slopes bound the gain.
        improved, g = em_prior_step(a, q)
        settled = bool(g.max() - 1 < tolerance)
        if settled or done == rounds:
            break
        # Step 3. Newton's method starts well away from 0.
        if done < EM_ROUNDS or K > MOST_NEWTON_CLASSES:
            q = improved
        else:
            q, s = newton_prior_step(a, (q + 1 / K) / 2 if done == EM_ROUNDS else q, s)
    return q / q.sum(), settled


def prior_limit(a: Floats, q: Floats, j: int, end: float, z: float) -> float:
    r"""The interval holds the values of a prior that fit the data almost as well as the best one.

    Fix the prior of class $j$ at $t$, and maximise $\ell$ over the other priors. The maximum
    $\ell_j(t)$ is the **profile likelihood**. Let $\hat q$ be the maximum likelihood estimate. Let
    $z$ be the normal quantile for the confidence level, such as 1.96 for 95%. The interval holds
    every $t$ for which

    $$
    % result: Profile interval for a prior
    2n\, \big[ \ell(\hat q) - \ell_j(t) \big] \le z^2
    $$

    Derivation:
        1. We use Wilks' theorem without proof. At the true $t$ and for large $n$, the left side is
           distributed as the square of a standard normal variable $Z$.
        2. Write the other priors as $(1 - t)\, r_k$, where the $r_k$ sum to 1. The density of a
           sample is then proportional to $\sum_{k \ne j} r_k\, [t\, a_{ij} + (1 - t)\, a_{ik}]$.
           This is the same problem with one class fewer, so the same search gives $\ell_j(t)$.
        3. The left side is convex in $t$, and it is 0 at $\hat q_j$. So it equals $z^2$ at most
           once on each side of $\hat q_j$. Its square root is nearly linear in $t$, so the secant
           method finds that point in a few steps.
        4. The theorem needs many samples of the class, so we make two corrections for rare classes.
           First, each limit moves outward by $1/n$. Second, let $\delta = P(Z > z)$. Even if no
           sample of a class is seen, its expected count could be as high as $-\ln \delta$. So the
           upper limit is kept at least that many samples above 0, and the lower limit that many
           below $n$.

    Args:
        a: $a_{ij}$, as for `em_prior_step`.
        q: The estimate $\hat q$, of shape (K,).
        j: The class.
        end: 0 for the lower limit, and 1 for the upper.
        z: The standard normal's limit at the same confidence, such as 1.96.
    """
    n, others, r = a.shape[1], np.delete(a, j, axis=0), np.delete(q, j) + 1e-9
    best = log(q @ a).sum()

    def excess(t: float) -> float:
        mixed = t * a[j] + (1 - t) * others + 1e-200  # step 2
        profile = log(likeliest_priors(mixed, r / r.sum(), 200, 0.01 / n)[0] @ mixed).sum()
        return math.sqrt(2 * max(best - profile, 0)) - z  # step 1

    # Step 3. Start from the binomial's width, and go outward until the limit is passed.
    t, inside, outside = float(q[j]), (float(q[j]), -z), None
    guess = t + math.copysign(z * math.sqrt(t * (1 - t) / n) + 1 / n, end - 0.5)
    for _ in range(50):
        miss = excess(t := min(max(guess, 0.0), 1.0))
        if abs(miss) < 0.005 or (t == end and miss < 0):
            break
        inside, outside = ((t, miss), outside) if miss < 0 else (inside, (t, miss))
        (t0, f0), (t1, f1) = inside, outside or (q[j], -z)
        share = f0 / min(f0 - f1, -1e-9) if outside else f0 / max(f0 - f1, 1e-9)
        guess = t0 + (t1 - t0) * (min(max(share, 0.05), 0.95) if outside else share)
    # Step 4.
    unseen = -math.log(math.erfc(z / math.sqrt(2)) / 2) / n
    return min(max(t + 1 / n, unseen), 1.0) if end else max(min(t - 1 / n, 1 - unseen), 0.0)


class PriorInterval(NamedTuple):
    """Estimated priors, and the two ends of a confidence interval for each."""

    priors: Labelled
    low: Labelled
    high: Labelled


def estimate_priors(
    probabilities: PerClass,
    old: Priors,
    classes: Labels | None = None,
    *,
    level: float | None = None,
    max_iter: int = 1000,
) -> Labelled:
    r"""Estimate the new priors by maximum likelihood, from examples whose classes are unknown.

    The estimate is the mean of the posteriors that are shifted to it:
    $Q(\omega_j) = \frac1n \sum_i Q(\omega_j \mid x_i)$.

    Computed by:
        `likeliest_priors`, which repeats `em_prior_step` and then `newton_prior_step`.
        `prior_limit` gives the intervals.

    Args:
        probabilities: $P(\omega_j \mid x_i)$ for the new examples, of shape (n, K), or labelled
            by class as a dict or frame.
        old: $P(\omega_j)$, as for `shift_priors`. A class whose prior was 0 stays at 0.
        classes: The class of each unlabelled column, as for `shift_priors`.
        level: A confidence, such as 0.95, to get an interval for each prior too. It allows for the
            luck of the draw, and not for any fault in the probabilities.
        max_iter: The most rounds. If they run out, there is a `ConvergenceWarning`.

    Returns:
        $Q(\omega_j)$: a Series for a pandas frame, a dict if the classes are otherwise named, and
        shape (K,) if they are not. With a `level`, three of these: `priors`, `low` and `high`.

    Examples:
        With a noisy measurement, the mean probability is far from the true tenth.

        >>> import bayesdoc as bd
        >>> noisy = {"salmon": bd.Gaussian(4, 16), "sea bass": bd.Gaussian(10, 16)}
        >>> summer = bd.BayesClassifier(noisy)
        >>> X, _ = summer.replace(priors=[0.1, 0.9]).sample(100_000, rng=0)
        >>> probabilities = summer.predict_proba(X)
        >>> probabilities.mean(axis=0).round(2)
        array([0.35, 0.65])
        >>> bd.estimate_priors(probabilities, old=[0.5, 0.5]).round(2)
        array([0.1, 0.9])
        >>> priors, low, high = bd.estimate_priors(probabilities[:1000], [0.5, 0.5], level=0.95)
        >>> print(f"{priors[0]:.2f}, from {low[0]:.2f} to {high[0]:.2f}")
        0.09, from 0.05 to 0.13
    """
    z = None if level is None else normal_reach((1 - read_level(level)) / 2)
    rounds = as_count(max_iter, "max_iter", least=1)
    array, labels, (before,) = _read(probabilities, classes, old=old)
    if array.ndim != 2 or not len(array):
        raise ValueError(
            f"probabilities must have a row for each new example, shape (n, K); got {array.shape}."
        )
    seen, priors = before > 0, np.zeros(len(before))
    if z is not None and seen.sum() > MOST_BOUNDED_PRIORS:
        raise ValueError(
            f"level= serves up to {MOST_BOUNDED_PRIORS} classes, not {seen.sum():,}. Leave it out."
        )
    a = _shift_rows(array, before, seen / seen.sum(), "old")[seen]  # to equal priors
    start = np.maximum(before[seen], 1e-100)  # which keeps every slope finite
    priors[seen], settled = likeliest_priors(a, start / start.sum(), rounds)
    if not settled:
        warn(
            f"EM has not converged in {rounds} rounds, so the priors are approximate. The "
            "probabilities may hardly tell the classes apart. Raise max_iter.",
            ConvergenceWarning,
        )
    if z is None:
        return _named(priors, probabilities, labels)
    ends, q = np.array([priors, priors]), priors[seen]
    if len(q) > 1:
        found = [[prior_limit(a, q, j, end, z) for end in (0, 1)] for j in track(range(len(q)))]
        ends[:, seen] = np.transpose(found)
    return PriorInterval(*(_named(each, probabilities, labels) for each in (priors, *ends)))


def _named(priors: Floats, probabilities: PerClass, labels: Array | None) -> Labelled:
    """Label a number for each class as the columns of the probabilities were labelled."""
    if hasattr(probabilities, "iloc") and hasattr(probabilities, "columns"):
        return type(probabilities.iloc[0])(priors, index=probabilities.columns)
    return priors if labels is None else dict(zip(to_list(labels), priors.tolist(), strict=True))


def _read(
    probabilities: PerClass, classes: Labels | None, **priors: Priors
) -> tuple[Array, Array | None, list[Floats]]:
    """Return the probabilities, their columns' labels if any, and each prior in column order."""
    array, own = read_per_class(probabilities, "probabilities")
    order = own if classes is None else distinct_labels(classes, "classes")
    for name, given in priors.items():
        if order is None and given is not None and not isinstance(given, str):
            order = read_per_class(given, name)[1]
            if order is not None:
                require_sorted(order, name)
    if order is None:
        return array, None, [read_priors(p, array.shape[-1], name) for name, p in priors.items()]
    require_columns(array, order)
    labels = order if own is None else own
    columns = positions(order, labels, "classes")
    return array, labels, [read_priors(p, order, name)[columns] for name, p in priors.items()]


def _shift_rows(rows: Array, old: Floats, new: Floats, culprit: str) -> Floats:
    """Check n rows and shift them, to shape (K, n). `culprit` names the priors for an error."""
    with np.errstate(invalid="ignore"):
        shifted = shifted_posteriors(as_posteriors(rows), old, new)
    if (impossible := np.isnan(shifted[0])).any():
        raise ValueError(
            f"Row {impossible.argmax()} of probabilities allows only classes to which {culprit} "
            "gives a prior of 0. Drop the row, or give one a positive prior."
        )
    return shifted
