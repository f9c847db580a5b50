r"""A model was trained in summer, when half the catch was salmon, and it gives this fish a
probability of 0.8 of being one. Now it is winter, and only one fish in ten is a salmon. Must the
model be trained again?

No. Salmon are as long as they ever were: the priors have changed, and the densities have not.
This is called **prior shift**, and one multiplication mends it, which brings 0.8 down to 0.31. It
also mends a model that was trained on balanced classes on purpose. If the new priors are unknown,
the unsorted winter catch reveals them.

Both steps trust the model's probabilities, so it must be **calibrated** under the old priors: of
the fish to which it gives 0.8, about 80% must really be salmon.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from bayesdoc._core.blocks import row_blocks
from bayesdoc._core.errors import ConvergenceWarning
from bayesdoc._core.inputs.arrays import as_count, is_frame, log
from bayesdoc._core.inputs.labels import distinct_labels, label_at, positions, to_list
from bayesdoc._core.inputs.per_class import labelled_like, read_per_class, read_priors
from bayesdoc._core.limits import MOST_NEWTON_CLASSES
from bayesdoc._core.types import Array, Floats
from bayesdoc.decision._probabilities import checked_blocks, require_sorted


def shift_priors(probabilities: Any, old: Any, new: Any, classes: Any = None) -> Any:
    r"""Turn posteriors under the priors $P(\omega_j)$ into posteriors under $Q(\omega_j)$.

    $$
    % result: Posteriors under new priors
    Q(\omega_j \mid x) = \frac{r_j\, P(\omega_j \mid x)}{\sum_k r_k\, P(\omega_k \mid x)},
    \qquad r_j = \frac{Q(\omega_j)}{P(\omega_j)}
    $$

    Derivation:
        1. Bayes' rule, read backwards, recovers the density from the old posterior:
           $p(x \mid \omega_j) = P(\omega_j \mid x)\, p(x) / P(\omega_j)$.
        2. That density still holds, so the new joint density is

            $$
            p(x \mid \omega_j)\, Q(\omega_j) = r_j\, P(\omega_j \mid x)\, p(x)
            $$

        3. Divide by its sum over the classes. The old evidence $p(x)$ is unknown, but cancels.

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
    shifted = _reweighed(np.atleast_2d(array), before, after, "new")
    return labelled_like(probabilities, shifted.T.reshape(array.shape))


def estimate_priors(
    probabilities: Any, old: Any, classes: Any = None, *, max_iter: int = 1000
) -> Any:
    r"""Estimate the new priors by maximum likelihood, from examples whose classes are unknown.

    Counting the model's predictions, or averaging its probabilities, gives an answer that leans
    toward the old priors. The right estimate is the one that reproduces itself: shift the
    posteriors to it, and their mean is that same estimate.

    $$
    % result: Estimated priors are the mean of their own posteriors
    Q(\omega_j) = \frac1n \sum_{i=1}^n Q(\omega_j \mid x_i)
    $$

    Derivation:
        Write $q_j$ for $Q(\omega_j)$, and $a_{ij} = P(\omega_j \mid x_i) / P(\omega_j)$.

        1. As in `shift_priors`, a new example has the density $p(x_i) \sum_j q_j a_{ij}$. The
           first factor is free of $q$, so up to a constant the mean log likelihood is

            $$
            \ell(q) = \frac1n \sum_i \ln \sum_j q_j a_{ij}
            $$

        2. Its slope in $q_j$ is $g_j = \frac1n \sum_i a_{ij} / \sum_k q_k a_{ik}$. So $q_j g_j$
           is the mean of the shifted posteriors, and $\sum_j q_j g_j = 1$.
        3. At a maximum, moving weight between classes gains nothing, so every class with
           $q_j > 0$ has the same slope. By step 2 that slope is 1, which gives the formula.
        4. **Expectation-maximisation** (EM) applies the formula again and again. A move to $q'$
           multiplies the density of $x_i$ by the mean of $q'_j / q_j$ under its shifted posteriors.
           The logarithm of a mean is at least the mean of the logarithms (Jensen's inequality), so
           $\ell$ gains at least $\sum_j q_j g_j \ln (q'_j / q_j)$. That is 0 for $q' = q$ and
           greatest for $q'_j = q_j g_j$, so EM never lowers $\ell$.
        5. A logarithm is concave, so $\ell$ lies below its tangent plane, and no $q'$ can gain
           more than $\max_j g_j - 1$. The search stops when that is under $10^{-10}$.

        EM can need millions of rounds where the classes overlap. If 20 have not settled it, and
        there are at most 2,000 classes, Newton's method finishes the climb to the same maximum.

    Args:
        probabilities: $P(\omega_j \mid x_i)$ for the new examples, of shape (n, K), or labelled
            by class as a dict or frame.
        old: $P(\omega_j)$, as for `shift_priors`. A class whose prior was 0 stays at 0.
        classes: The class of each unlabelled column, as for `shift_priors`.
        max_iter: The most rounds. If they run out, there is a `ConvergenceWarning`.

    Returns:
        $Q(\omega_j)$: a Series for a pandas frame, a dict if the classes are otherwise named, and
        shape (K,) if they are not.

    Examples:
        With a blurred measurement, the mean probability is far from the true tenth.

        >>> import bayesdoc as bd
        >>> blurred = {"salmon": bd.Gaussian(4, 16), "sea bass": bd.Gaussian(10, 16)}
        >>> summer = bd.BayesClassifier(blurred)
        >>> X, _ = summer.replace(priors=[0.1, 0.9]).sample(100_000, rng=0)
        >>> probabilities = summer.predict_proba(X)
        >>> probabilities.mean(axis=0).round(2)
        array([0.35, 0.65])
        >>> bd.estimate_priors(probabilities, old=[0.5, 0.5]).round(2)
        array([0.1, 0.9])
    """
    most = as_count(max_iter, "max_iter", least=1)
    array, labels, (before,) = _read(probabilities, classes, old=old)
    if array.ndim != 2 or not len(array):
        raise ValueError(
            f"probabilities must have a row for each new example, shape (n, K); got {array.shape}."
        )
    seen, priors = before > 0, np.zeros(len(before))
    ratios = _reweighed(array, before, seen / seen.sum(), "old")
    priors[seen], settled = best_weights(ratios if seen.all() else ratios[seen], before[seen], most)
    if not settled:
        message = (
            f"EM has not converged in {most} rounds, so the priors are approximate. The "
            "probabilities may hardly tell the classes apart. Raise max_iter."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    if is_frame(probabilities) and hasattr(probabilities, "iloc"):
        return type(probabilities.iloc[0])(priors, index=probabilities.columns)
    return priors if labels is None else dict(zip(to_list(labels), priors.tolist(), strict=True))


def _read(
    probabilities: Any, classes: Any, **priors: Any
) -> tuple[Array, Array | None, list[Floats]]:
    """Return the probabilities, their columns' labels if any, and each prior in column order."""
    array, own = read_per_class(probabilities, "probabilities")
    order = own if classes is None else distinct_labels(classes, "classes")
    for name, given in priors.items():
        if order is None and given is not None:
            order = read_per_class(given, name)[1]
            if order is not None:
                require_sorted(order, name)
    if order is None:
        return array, None, [read_priors(p, array.shape[-1], name) for name, p in priors.items()]
    if len(order) != array.shape[-1]:
        raise ValueError(
            f"probabilities has shape {array.shape}, but needs one column for each of the "
            f"{len(order)} classes."
        )
    labels = order if own is None else own
    columns = positions(order, labels, "classes")
    return array, labels, [read_priors(p, order, name)[columns] for name, p in priors.items()]


def _reweighed(array: Array, old: Floats, new: Floats, culprit: str) -> Floats:
    """Apply the formula of `shift_priors` to checked rows, and return shape (K, n)."""
    logs = log(new) - log(np.where(old > 0, old, 1.0))
    # Ratios of priors can span more than floats do downward from 1, so the largest is set high.
    ratios = np.exp(logs - logs.max() + (700 if np.ptp(logs[new > 0]) > 300 else 0))[:, None]
    result = np.empty(array.shape[::-1])
    for rows, block in checked_blocks(array, 2 * len(old)):
        joint = np.multiply(block, ratios, out=result[:, rows])
        totals = joint.sum(axis=0)
        if not totals.all():
            raise ValueError(
                f"Row {rows.start + totals.argmin()} of probabilities allows only classes to "
                f"which {culprit} gives a prior of 0. Drop the row, or give one a positive prior."
            )
        joint /= totals
    return result


TOLERANCE = 1e-10  # on how much the mean log likelihood can still rise
EM_ROUNDS = 20


def best_weights(densities: Floats, start: Floats, most_rounds: int) -> tuple[Floats, bool]:
    """Take densities of shape (K, n), each column in any scale. Say whether the search settled."""
    K, n = densities.shape
    weights = np.maximum(start, 1e-100)  # which keeps every ratio finite
    weights /= weights.sum()
    newton = None
    for done in range(most_rounds + 1):
        slopes = densities @ (1 / (weights @ densities)) / n
        if (settled := bool(slopes.max() - 1 < TOLERANCE)) or done == most_rounds:
            break
        if done == EM_ROUNDS and K <= MOST_NEWTON_CLASSES:
            newton = _newton_steps(densities, (weights + 1 / K) / 2)
        weights = weights * slopes if newton is None else next(newton)
    return weights / weights.sum(), settled


def _newton_steps(densities: Floats, weights: Floats) -> Iterator[Floats]:
    """Close in on the maximum from inside, by a primal-dual interior-point method.

    At the maximum each class's slope falls short of 1 by some `slack` ≥ 0, and weight × slack is
    0. Each step aims that product at a tenth of its present mean, so neither factor reaches 0.
    """
    (K, n), slack = densities.shape, np.ones(len(weights))
    while True:
        shares, curvature = np.zeros(K), np.diag(weights * slack)
        for rows in row_blocks(n, K, least=256):
            posteriors = densities[:, rows] * weights[:, None]
            posteriors /= posteriors.sum(axis=0)
            shares += posteriors.sum(axis=1) / n
            curvature += posteriors @ posteriors.T / n
        aim = max(float(weights @ slack) / 10, TOLERANCE / 1000) / K
        # Both moves are fractions of the present values.
        move = np.linalg.solve(curvature, shares - weights + aim)
        slack_move = aim / (weights * slack) - 1 - move
        weights, slack = weights * _growth(move), slack * _growth(slack_move)
        weights /= weights.sum()
        yield weights


def _growth(move: Floats) -> Floats:
    """Shorten a move that would take more than 99% from any entry."""
    return 1 + move / max(1.0, float(-move.min()) / 0.99)
