"""A kernel density's memory, and its choice of bandwidth."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesdoc as bd
from tests.densities.test_fitting import catch


def test_many_points_in_little_memory():
    points, queries = catch(9000), catch(1500, seed=1)
    density = bd.KernelDensity(points, 0.3)
    tracemalloc.start()
    found = density.logpdf(queries)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6  # every pair at once would be 108e6
    expected = stats.norm.pdf(queries[-20:, None], points, 0.3).prod(axis=2).mean(axis=1)
    assert_allclose(found[-20:], np.log(expected), rtol=1e-12)


@pytest.mark.parametrize(("gap", "stray"), [(50, []), (50, [1e6]), (1e9, [])])
def test_the_default_bandwidth_keeps_peaks_apart(gap, stray):
    truth = bd.GaussianMixture([0.5, 0.5], [0, gap], [1, 1])
    width = bd.KernelDensity.fit(np.r_[truth.sample(1000, rng=0)[:, 0], stray]).bandwidth.item()
    assert 0.2 < width < 0.6  # the best is about 0.3, and the normal reference is 6.7 or more
