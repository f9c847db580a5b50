"""Cuts between densities that are not sums of Gaussians."""

import numpy as np
import pytest
from scipy import optimize, stats

import bayesdoc as bd
from bayesdoc.discriminants.regions.crossings import GaussianCurves


def numbered(*densities, **options):
    return bd.BayesClassifier(dict(enumerate(densities)), **options)


@pytest.mark.parametrize(
    "pair",
    [
        (stats.gamma(2), stats.lognorm(0.4, scale=3)),
        (stats.cauchy(1e6, 2), stats.logistic(1e6 + 1)),
        (stats.norm(0, 1e-50), stats.laplace(1e-50, 1e-50)),
    ],
)
def test_any_densities_cross_where_a_root_finder_says(pair):
    def lead(x):
        return pair[1].logpdf(x) - pair[0].logpdf(x)

    x = np.union1d(*(p.ppf(np.linspace(1e-9, 1 - 1e-9, 2001)) for p in pair))
    cells = np.flatnonzero(np.diff(lead(x) > 0))
    roots = [optimize.brentq(lead, x[i], x[i + 1], xtol=1e-300) for i in cells]
    regions = numbered(*pair).regions()
    found = [region for region in regions if x[0] < region.lower < x[-1]]
    assert [region.lower for region in found] == pytest.approx(roots, rel=1e-12, abs=0)
    assert [region.action for region in found] == (lead(x[cells + 1]) > 0).tolist()


def test_a_scan_finds_a_spike_and_two_cuts_that_nearly_touch():
    spike = numbered(stats.norm(0, 1), stats.uniform(0.7, 1e-9))
    assert spike.boundary(0, 1).points == pytest.approx([0.7, 0.7 + 1e-9], rel=1e-14)
    odds = 2 * np.exp(-1e-9)  # so the narrow class leads only within √(8e-9 / 3) of its mean
    pair = stats.norm(0.3, 1), stats.norm(0.3, 2)
    points = numbered(*pair, priors=[1 / (1 + odds), odds / (1 + odds)]).boundary(0, 1).points
    assert points - 0.3 == pytest.approx(np.sqrt(8e-9 / 3) * np.array([-1, 1]), rel=1e-4)


def test_a_point_inside_an_interval_is_inside_the_window_too():
    bells = GaussianCurves(
        np.zeros((1, 2)), np.arange(2.0), np.ones(1), window=np.array([[4.0, 5.0]])
    )
    lower, upper = np.array([-np.inf, 4.2, 4.3]), np.array([4.2, 4.3, np.inf])
    t = bells.inside(np.zeros(3, dtype=int), lower, upper)
    assert ((lower.clip(4, 5) < t) & (t < upper.clip(4, 5))).all()


@pytest.mark.parametrize("width", [1e-30, 1, 1e30])
def test_a_scanned_tie_goes_to_the_first_class_throughout(width):
    problem = numbered(
        stats.uniform(0, 3 * width), stats.uniform(width, 7 * width), priors=[0.3, 0.7]
    )
    assert [region.action for region in problem.regions()][:2] == [0, 1]
    assert problem.regions()[0].upper == pytest.approx(3 * width, rel=1e-14, abs=0)


def test_a_scan_finds_every_tooth_of_a_comb():
    comb = stats.rv_histogram((np.tile([1, 3], 200), np.linspace(0, 1, 401)), density=False)
    points = numbered(stats.uniform(0, 1), comb).boundary(0, 1).points
    assert points[:399] == pytest.approx(np.linspace(0, 1, 401)[1:-1])
