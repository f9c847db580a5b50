r"""Why is the line between salmon and sea bass at 7, exactly halfway between their means? And
when is a boundary straight at all?

Put a Gaussian into the discriminant $g_i(x) = \ln p(x \mid \omega_i) + \ln P(\omega_i)$, and both
answers fall out. The more that the classes' covariances have in common, the more terms cancel.

| Covariances | Discriminant | Boundary between two classes |
|---|---|---|
| $\Sigma_i$, any | quadratic (QDF) | a quadric, such as an ellipse or a hyperbola |
| $\Sigma_i = \Sigma$ | linear (LDF) | a hyperplane: a point, a line, a plane and so on |
| $\Sigma_i = \sigma^2 I$ | nearest mean | a hyperplane perpendicular to $\mu_i - \mu_j$ |

These discriminants rank the classes by posterior, which is the rule for the 0-1 loss.
`BayesClassifier.boundary` takes other losses into account.
"""

from typing import Any

import numpy as np

from bayesdoc._core.inputs.labels import to_list
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.discriminants.classifier import require_problem
from bayesdoc.discriminants.quadric import (
    Quadric,
    no_quadratic,
    precisions,
    require_gaussians,
    within_range,
)


def qdf(problem: Any) -> dict[Any, Quadric]:
    r"""Return each Gaussian class's quadratic discriminant function.

    $$
    % result: Quadratic discriminant function
    g_i(x) = x^\top A_i\, x + w_i^\top x + w_{i0}
    $$

    $$
    % result: Coefficients of the QDF
    \begin{aligned}
    A_i &= -\tfrac12 \Sigma_i^{-1} \qquad w_i = \Sigma_i^{-1} \mu_i \\
    w_{i0} &= -\tfrac12 \mu_i^\top \Sigma_i^{-1} \mu_i - \tfrac12 \ln \lvert\Sigma_i\rvert
    + \ln P(\omega_i)
    \end{aligned}
    $$

    Derivation:
        1. The logarithm turns the Gaussian's product into a sum, and undoes its exponential:

            $$
            \begin{aligned}
            \ln p(x \mid \omega_i) = &-\tfrac12 (x - \mu_i)^\top \Sigma_i^{-1} (x - \mu_i) \\
            &- \tfrac12 \ln \lvert\Sigma_i\rvert - \tfrac{d}{2} \ln 2\pi
            \end{aligned}
            $$

        2. Add $\ln P(\omega_i)$. The term $\tfrac{d}{2} \ln 2\pi$ is the same for every class, so
           it cannot change which is largest. Drop it:

            $$
            \begin{aligned}
            g_i(x) = &-\tfrac12 (x - \mu_i)^\top \Sigma_i^{-1} (x - \mu_i) \\
            &- \tfrac12 \ln \lvert\Sigma_i\rvert + \ln P(\omega_i)
            \end{aligned}
            $$

        3. Multiply out the quadratic form. Its two cross terms are equal, because a number is
           its own transpose and $\Sigma_i^{-1}$ is symmetric:

            $$
            \begin{aligned}
            (x - \mu_i)^\top \Sigma_i^{-1} (x - \mu_i) = {} &x^\top \Sigma_i^{-1} x
            - 2 \mu_i^\top \Sigma_i^{-1} x \\ &+ \mu_i^\top \Sigma_i^{-1} \mu_i
            \end{aligned}
            $$

        4. Put that into step 2, and collect the terms of degree two, one and zero in $x$. They
           are $A_i$, $w_i$ and $w_{i0}$.

    Args:
        problem: A classifier or fitted estimator whose classes are $N(\mu_i, \Sigma_i)$.

    Returns:
        $g_i$ for each class, by label.

    Examples:
        >>> import bayesdoc as bd
        >>> g = bd.qdf(bd.datasets.fish())["salmon"]
        >>> g.quadratic, g.linear, round(g.constant, 4)
        (array([[-0.5]]), array([4.]), -8.6931)
    """
    classes, names, functions = _classes(problem, "qdf"), require_problem(problem).features, {}
    inverses = precisions([gaussian for _, gaussian, _ in classes])
    for (label, gaussian, log_prior), precision in zip(classes, inverses, strict=True):
        with np.errstate(all="ignore"):
            linear = gaussian.solve(gaussian.mean)
            constant = -0.5 * linear @ gaussian.mean - 0.5 * gaussian.factors.log_det
        quadric = Quadric(-0.5 * precision, linear, float(constant), names)
        functions[label] = within_range(quadric, log_prior)
    return functions


def ldf(problem: Any) -> dict[Any, Quadric]:
    r"""Return each class's linear discriminant function, where all share one covariance.

    $$
    % result: Linear discriminant function
    g_i(x) = w_i^\top x + w_{i0}
    $$

    $$
    % result: Coefficients of the LDF
    w_i = \Sigma^{-1} \mu_i \qquad w_{i0} = -\tfrac12 \mu_i^\top \Sigma^{-1} \mu_i + \ln P(\omega_i)
    $$

    Derivation:
        1. Put $\Sigma_i = \Sigma$ in the QDF:

            $$
            \begin{aligned}
            g_i(x) = &-\tfrac12 x^\top \Sigma^{-1} x - \tfrac12 \ln \lvert\Sigma\rvert \\
            &+ \mu_i^\top \Sigma^{-1} x - \tfrac12 \mu_i^\top \Sigma^{-1} \mu_i + \ln P(\omega_i)
            \end{aligned}
            $$

        2. The first line no longer mentions $i$. It depends on $x$, but at any one $x$ it adds
           the same amount to every class, so drop it. The second line is linear in $x$.
        3. Two classes tie where $g_i(x) - g_j(x) = 0$. Subtract. As $\Sigma^{-1}$ is symmetric,
           $\mu_i^\top \Sigma^{-1} \mu_i - \mu_j^\top \Sigma^{-1} \mu_j$ factors like a difference
           of squares, into $(\mu_i - \mu_j)^\top \Sigma^{-1} (\mu_i + \mu_j)$. That leaves a
           hyperplane:

            $$
            (\mu_i - \mu_j)^\top \Sigma^{-1} \Big( x - \frac{\mu_i + \mu_j}{2} \Big)
            + \ln \frac{P(\omega_i)}{P(\omega_j)} = 0
            $$

        With equal priors it passes through the midpoint of the means. Unequal priors slide it
        away from the commoner class without turning it.

    Args:
        problem: A classifier or fitted estimator whose classes are $N(\mu_i, \Sigma)$.

    Returns:
        $g_i$ for each class, by label, with a zero quadratic part.

    Examples:
        The two lines $4x - 8.69$ and $10x - 50.69$ cross at $x = 7$.

        >>> import bayesdoc as bd
        >>> for label, g in bd.ldf(bd.datasets.fish()).items():
        ...     print(label, g.linear, round(g.constant, 2), round(g(7), 2))
        salmon [4.] -8.69 19.31
        sea bass [10.] -50.69 19.31
    """
    classes, names = _classes(problem, "ldf"), require_problem(problem).features
    first_label, first, _ = classes[0]
    zero = no_quadratic(first.n_features)
    functions = {}
    for label, gaussian, log_prior in classes:
        if not (first.shares_covariance(gaussian) or _nearly_equal(first, gaussian)):
            raise ValueError(
                f"ldf needs one covariance for all classes, but {first_label!r} and {label!r} "
                "differ. Use bd.qdf."
            )
        with np.errstate(all="ignore"):
            linear = first.solve(gaussian.mean)
            constant = -0.5 * linear @ gaussian.mean
        functions[label] = within_range(Quadric(zero, linear, float(constant), names), log_prior)
    return functions


def nearest_mean(problem: Any) -> dict[Any, Quadric]:
    r"""Return the linear discriminants of classes that share a spherical covariance.

    $$
    % result: Nearest-mean discriminant
    g_i(x) = \frac{\mu_i^\top x}{\sigma^2} - \frac{\lVert \mu_i \rVert^2}{2\sigma^2}
    + \ln P(\omega_i)
    $$

    Derivation:
        1. Put $\Sigma^{-1} = I / \sigma^2$ in the LDF, which gives the formula.
        2. Subtract $\lVert x \rVert^2 / 2\sigma^2$, which is the same for every class, to
           complete the square:

            $$
            g_i(x) - \frac{\lVert x \rVert^2}{2\sigma^2}
            = -\frac{\lVert x - \mu_i \rVert^2}{2\sigma^2} + \ln P(\omega_i)
            $$

        3. With equal priors the last term drops too, and the largest $g_i$ belongs to the mean
           that is nearest to $x$.

    Args:
        problem: A classifier or fitted estimator whose classes are $N(\mu_i, \sigma^2 I)$.

    Returns:
        $g_i$ for each class, by label.

    Examples:
        >>> import bayesdoc as bd
        >>> from bayesdoc.discriminants.gaussian import nearest_mean
        >>> g = nearest_mean(bd.datasets.fish())
        >>> g["salmon"](6.9) > g["sea bass"](6.9)
        True
    """
    classes = _classes(problem, "nearest_mean")
    first = classes[0][1]
    sphere = Gaussian(first.mean, first.variances[0] or 1.0)
    for label, gaussian, _ in classes:
        if not _nearly_equal(sphere, gaussian):
            raise ValueError(
                "nearest_mean needs every covariance to be the same multiple of the identity, "
                f"and that of {label!r} is not. Use bd.ldf or bd.qdf."
            )
    return ldf(problem)


def _classes(problem: Any, purpose: str) -> list[tuple[Any, Gaussian, float]]:
    known = require_problem(problem)
    gaussians = require_gaussians(known.class_densities, purpose)
    return list(zip(to_list(known.classes), gaussians, known.log_priors, strict=True))


def _nearly_equal(first: Gaussian, second: Gaussian) -> bool:
    if not (abs(first.variances - second.variances) <= 1e-14 * first.variances).all():
        return False
    if first.is_diagonal and second.is_diagonal:
        return True
    sd = np.sqrt(first.variances)
    return bool((abs(first.cov - second.cov) <= 1e-14 * np.outer(sd, sd)).all())
