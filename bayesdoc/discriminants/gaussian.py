r"""Put a Gaussian into the discriminant $g_i(x) = \ln p(x \mid \omega_i) + \ln P(\omega_i)$, and
the result is a polynomial in $x$. The more the covariances have in common, the more terms cancel.

| Covariances | Discriminant | Boundary in two features |
|---|---|---|
| Any $\Sigma_i$ | Quadratic (QDF) | A curve, such as an ellipse or a parabola |
| Shared: $\Sigma_i = \Sigma$ | Linear (LDF) | A straight line |
| Spherical: $\Sigma_i = \sigma^2 I$ | Nearest mean | A line perpendicular to $\mu_i - \mu_j$ |
"""

from collections.abc import Iterable

import numpy as np

from bayesdoc._core.inputs.labels import to_list
from bayesdoc._core.types import EPS, Floats, Label
from bayesdoc.densities.gaussian import Gaussian
from bayesdoc.discriminants import quadric
from bayesdoc.discriminants.classifier import BayesClassifier, Problem, require_problem
from bayesdoc.discriminants.quadric import Quadric
from bayesdoc.discriminants.regions.thresholds import uncalibrated


@np.errstate(all="ignore")
def qdf(problem: Problem) -> dict[Label, Quadric]:
    r"""Return each Gaussian class's quadratic discriminant function.

    It is $g_i(x) = x^\top A_i\, x + w_i^\top x + w_{i0}$.

    Computed by:
        `qdf_coefficients`.

    Args:
        problem: A classifier or fitted estimator whose classes are $N(\mu_i, \Sigma_i)$. If it
            is calibrated, it must have two classes. The constants then move, so that the larger
            $g_i$ still belongs to the more probable class, but the difference is not the log odds.

    Returns:
        $g_i$ for each class, by label.

    Examples:
        >>> import bayesdoc as bd
        >>> g = bd.qdf(bd.datasets.fish())["salmon"]
        >>> g.quadratic, g.linear, round(g.constant, 4)
        (array([[-0.5]]), array([4.]), -8.6931)
    """
    known, gaussians, means = _read(problem, "qdf")
    precisions = quadric.precisions(gaussians)
    log_dets = np.array([gaussian.factors.log_det for gaussian in gaussians])
    A, w, w0 = quadric.qdf_coefficients(means, precisions, log_dets, _log_priors(known, gaussians))
    return _by_label(known, _without_rounding(w, gaussians), w0, A)


@np.errstate(all="ignore")
def ldf(problem: Problem) -> dict[Label, Quadric]:
    r"""Return each class's linear discriminant function, where all share one covariance.

    It is $g_i(x) = w_i^\top x + w_{i0}$.

    Computed by:
        `ldf_coefficients`.

    Args:
        problem: A classifier or fitted estimator whose classes are $N(\mu_i, \Sigma)$. If it
            is calibrated, it must have two classes, as for `qdf`.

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
    known, gaussians, means = _read(problem, "ldf")
    labels = to_list(known.classes)
    for label, gaussian in zip(labels, gaussians, strict=True):
        if not _same_covariance(gaussians[0], gaussian):
            raise ValueError(
                f"ldf needs one covariance for all classes, but {labels[0]!r} and {label!r} "
                "differ. Use bd.qdf."
            )
    w, w0 = quadric.ldf_coefficients(means, gaussians[0].solve, _log_priors(known, gaussians))
    return _by_label(known, _without_rounding(w, gaussians), w0)


@np.errstate(all="ignore")
def nearest_mean(problem: Problem) -> dict[Label, Quadric]:
    r"""Return the linear discriminants of classes that share a spherical covariance.

    Subtract $\lVert x \rVert^2 / 2\sigma^2$ from each, which is the same for every class. That
    completes the square, and leaves $-\lVert x - \mu_i \rVert^2 / 2\sigma^2 + \ln P(\omega_i)$. So
    with equal priors, the largest $g_i$ belongs to the mean that is nearest to $x$.

    Computed by:
        `nearest_mean_coefficients`.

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
    known, gaussians, means = _read(problem, "nearest_mean")
    variance = gaussians[0].variances[0] or 1.0
    sphere = Gaussian(means[0], variance)
    for label, gaussian in zip(to_list(known.classes), gaussians, strict=True):
        if not _same_covariance(sphere, gaussian):
            raise ValueError(
                "nearest_mean needs every covariance to be the same multiple of the identity, "
                f"and that of {label!r} is not. Use bd.ldf or bd.qdf."
            )
    w, w0 = quadric.nearest_mean_coefficients(means, variance, _log_priors(known, gaussians))
    return _by_label(known, w, w0)


def _read(problem: Problem, purpose: str) -> tuple[BayesClassifier, list[Gaussian], Floats]:
    """Return the classifier, its Gaussians and their means."""
    known = require_problem(problem)
    gaussians = [density for density in known.class_densities if isinstance(density, Gaussian)]
    if len(gaussians) < len(known.classes):
        raise ValueError(f"{purpose} needs every class's density to be a bd.Gaussian.")
    if known.calibration is not None and len(gaussians) > 2:
        raise ValueError(
            f"{purpose} cannot describe a calibrated model of three or more classes, whose scores "
            "are not polynomials in x. Use classifier_.discriminants(X) for their values. For the "
            "textbook's functions, fit with calibrate=False, or pass "
            "classifier_.replace(calibration=None)."
        )
    return known, gaussians, np.array([gaussian.mean for gaussian in gaussians])


def _log_priors(known: BayesClassifier, gaussians: list[Gaussian]) -> Floats:
    """Return the log priors that, with no calibration, rank two classes as the classifier does."""
    logs, first, second = known.log_priors, gaussians[0], gaussians[-1]
    if known.calibration is None or not known.priors.all():
        return logs
    if np.array_equal(first.mean, second.mean) and _same_covariance(first, second):
        return logs
    return np.append(logs[0], logs[0] - uncalibrated(logs[:1] - logs[1:], known.calibration))


def _without_rounding(w: Floats, gaussians: list[Gaussian]) -> Floats:
    """Make a weight 0 if it is no more than the rounding of the terms of Σ⁻¹μ, in any units."""
    terms = np.empty(w.shape)
    for k, gaussian in enumerate(gaussians):
        if k == 0 or gaussian.factors is not gaussians[k - 1].factors:
            W, sd = abs(gaussian.factors.whitener), np.sqrt(gaussian.variances)
        size = abs(gaussian.mean) + sd
        terms[k] = size * W * W if gaussian.is_diagonal else W @ size @ W
    return np.where(abs(w) < 4 * EPS * terms, 0.0, w)


def _by_label(
    known: BayesClassifier, w: Floats, w0: Floats, A: Iterable[Floats] | None = None
) -> dict[Label, Quadric]:
    quadric.require_finite(w, w0[known.priors > 0])  # a prior of 0 makes the constant -inf
    A = [quadric.no_quadratic(known.n_features)] * len(w) if A is None else A
    terms = zip(to_list(known.classes), A, w, w0.tolist(), strict=True)
    return {label: Quadric(a, b, c, known.features) for label, a, b, c in terms}


def _same_covariance(first: Gaussian, second: Gaussian) -> bool:
    """Compare two covariances, up to rounding."""
    if first.shares_covariance(second):
        return True
    if not (abs(first.variances - second.variances) <= 1e-14 * first.variances).all():
        return False
    if first.is_diagonal and second.is_diagonal:
        return True
    sd = np.sqrt(first.variances)
    return bool((abs(first.cov - second.cov) <= 1e-14 * np.outer(sd, sd)).all())
