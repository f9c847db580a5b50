"""Distributions from other libraries that do not follow SciPy's usual conventions."""

import numpy as np
import pytest
from scipy import stats

import bayesdoc as bd
from tests.error_rates.problems import problem


def test_dirichlet_reads_rows_however_many_there_are():
    known = problem(stats.dirichlet([5, 2, 2]), stats.dirichlet([2, 2, 5]))
    X = np.array([[0.6, 0.2, 0.2], [0.1, 0.6, 0.3], [0.3, 0.2, 0.5], [0.25, 0.5, 0.25]])
    expected = [0.964286, 0.035714, 0.177632, 0.5]
    for n in 1, 2, 3, 4:
        assert known.predict_proba(X[:n])[:, 0] == pytest.approx(expected[:n], abs=1e-6)


@pytest.mark.parametrize("d", [1, 2, 3, 5])
def test_gaussian_kde_reads_rows_and_can_be_sampled(d):
    rng = np.random.default_rng(0)
    kernels = [stats.gaussian_kde(rng.normal(shift, 1, (d, 30))) for shift in (0, 1)]
    known = problem(*kernels)
    for n in 1, d, d + 1:
        X = rng.normal(size=(n, d))
        densities = np.array([kernel(X.T) for kernel in kernels]).T
        np.testing.assert_allclose(known.predict_proba(X), bd.posterior(densities, [0.5, 0.5]))
    X, y = known.sample(4000, rng=0)
    error = bd.bayes_error(known, samples=4000)
    assert abs(error - np.mean(known.predict(X) != y)) < 0.03


@pytest.mark.parametrize(
    "family", [stats.cauchy, lambda m: stats.t(0.7, m), lambda m: stats.t(2, m)]
)
def test_a_ratio_that_fades_to_one_makes_no_second_cut(family):
    for means in (3, 5), (5, 3):
        known = problem(*map(family, means))
        assert [region.action for region in known.regions()] == np.argsort(means).tolist()
        assert known.boundary(0, 1).points == pytest.approx([4])
        assert known.boundary(1, 0).points == pytest.approx([4])
        assert bd.bayes_error(known) == pytest.approx(family(3).sf(4), abs=1e-12)


@pytest.mark.skipif(not hasattr(stats, "truncate"), reason="needs SciPy's newer distributions")
def test_a_truncated_distribution():
    known = problem(stats.truncate(stats.Normal(), lb=0), bd.Gaussian(2, 1))
    assert bd.bayes_error(known) == pytest.approx(0.206054, abs=1e-6)


def test_multivariate_t_on_one_feature_is_exact():
    error = bd.bayes_error(problem(*(stats.multivariate_t([m], [[4]], df=3) for m in (0, 2))))
    assert (error.method, error) == ("intervals", pytest.approx(stats.t(3).sf(0.5), abs=1e-12))


def test_a_random_cdf_is_not_used():
    class Noisy:
        def __init__(self, mean):
            self.exact, self.noise = stats.norm(mean), np.random.default_rng(0)
            self.logpdf, self.rvs = self.exact.logpdf, self.exact.rvs

        def cdf(self, x):
            return self.exact.cdf(x) * self.noise.uniform(0.9999, 1, np.shape(x))

    error = bd.bayes_error(problem(Noisy(0), Noisy(2)), samples=4000)
    assert error.method == "monte carlo"
    assert abs(error - stats.norm.sf(1)) < error.uncertainty
