"""Two Gaussians' error beside gx2 and an eigendecomposition, and the errors of many classes."""

import math
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import gx2
import mpmath as mp
import numpy as np
from matplotlib.figure import Figure
from scipy import linalg

import bayesdoc as bd
from benchmarks.results import Cell
from benchmarks.timing import Job, race, require_agreement, timed, versus, working_megabytes


def draw(d: int, apart: float, rng: np.random.Generator) -> list[Any]:
    """Draw the mean and covariance of one class, then of another."""
    roots = np.eye(d) + rng.standard_normal((2, d, d)) / (3 * d**0.5)
    shift = rng.standard_normal(d)
    first, second = roots @ roots.mT
    return [np.zeros(d), first, apart * shift / np.linalg.norm(shift), second]


def ours(m0: Any, v0: Any, m1: Any, v1: Any) -> float:
    """Go from means and covariances to the error."""
    classes = {0: bd.Gaussian(m0, v0), 1: bd.Gaussian(m1, v1)}
    return bd.bayes_error(bd.BayesClassifier(classes)).value


def theirs(*moments: Any) -> float:
    """Do the same with gx2's defaults."""
    with warnings.catch_warnings(action="ignore"):
        return float(gx2.norm_err(*moments, gx2.norm_class_opt_bd(*moments)))


def reference(m0: Any, v0: Any, m1: Any, v1: Any) -> float:
    """Integrate exp K(s) / s(1 - s) at 30 digits, up a ray that leans toward the decay."""
    ratios, turn = linalg.eigh(v1, v0)
    terms = list(zip(ratios.tolist(), (((m1 - m0) @ turn) ** 2).tolist(), strict=True))
    vertex = sum(square / (ratio - 1) + math.log(ratio) for ratio, square in terms)
    way = mp.mpc(math.copysign(0.05, vertex), 1)

    def integrand(t: Any) -> Any:
        s, total = 0.5 + way * t, 0
        for ratio, square in terms:
            mixed = s + (1 - s) * ratio
            total += s * (1 - s) * square / mixed + mp.log(mixed) - (1 - s) * mp.log(ratio)
        return (mp.exp(-total / 2) * way / (s * (1 - s))).imag

    with mp.workdps(30):
        return float(
            mp.quad(integrand, [0, *(2.0**k for k in range(-2, 14)), mp.inf]) / (2 * mp.pi)
        )


def two_gaussians(rng: np.random.Generator) -> Iterator[Cell]:
    """Up to 20 features beside gx2, then 500 beside their joint eigendecomposition."""
    for d, apart in (2, 2), (3, 2), (5, 3), (10, 2), (20, 3), (5, 14):
        moments = draw(d, apart, rng)
        exact, jobs = reference(*moments), [partial(f, *moments) for f in (ours, theirs)]
        require_agreement("bayes_error", jobs[0]() / exact, 1, 1e-10)
        digits = [max(0, int(-math.log10(abs(job() / exact - 1) + 1e-16))) for job in jobs]
        cell = versus("error", f"{d} features, an error of {exact:.0e}", *jobs)
        yield cell._replace(note="{} digits against {}".format(*digits))
    moments = draw(500, 3, rng)
    mine, floor = race(
        {0: partial(ours, *moments), 1: partial(linalg.eigh, *moments[1::2])}
    ).values()
    yield Cell("wide error", "500 features", mine / floor, mine, floor=floor)


def scattered(K: int, d: int, rng: np.random.Generator) -> bd.BayesClassifier:
    """Draw K Gaussians, each of which overlaps a few others."""
    means = rng.normal(0, K ** (1 / d) / 2, (K, d))
    roots = np.eye(d) + rng.normal(0, 0.25, (K, d, d))
    return bd.BayesClassifier(dict(enumerate(map(bd.Gaussian, means, roots @ roots.mT))))


def corners(rng: np.random.Generator) -> Iterator[Cell]:
    """Many classes, for which no peer has an exact method."""
    line, plane = scattered(1000, 1, rng), scattered(1000, 2, rng)
    wary = line.replace(loss=line.loss.with_reject(0.3))
    jobs: dict[str, Job] = {
        "`regions`": line.regions,
        "`regions` with rejection": wary.regions,
        "`bayes_error`": partial(bd.bayes_error, line),
        "`expected_risk` with rejection": partial(bd.expected_risk, wary),
        "`chernoff_bound`": partial(bd.chernoff_bound, line),
        "`plot.regions`": lambda: bd.plot.regions(plane, ax=Figure().subplots()),
    }
    for name, job in jobs.items():
        yield Cell("line", name, timed(job))
    for name in "`expected_risk` with rejection", "`plot.regions`":
        yield Cell("line memory", name, working_megabytes(jobs[name]))
    yield Cell("plane", "`bayes_error`", timed(partial(bd.bayes_error, scattered(32, 2, rng))))
