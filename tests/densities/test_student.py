"""Student's t against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesdoc as bd
from bayesdoc._core.errors import ConvergenceWarning

MEAN, SCALE = np.array([1.0, -2, 3]), np.array([[2, 0.5, 0.3], [0.5, 1, -0.2], [0.3, -0.2, 3]])


@pytest.mark.parametrize("scale", [SCALE, np.diag([1.0, 2, 3])])
@pytest.mark.parametrize("dof", [0.5, 4, 300])
def test_density_and_marginals(scale, dof):
    X = np.random.default_rng(0).normal(size=(4, 3)) * 3
    t = bd.StudentT(MEAN, scale, dof)
    assert_allclose(t.logpdf(X), stats.multivariate_t(MEAN, scale, dof).logpdf(X), rtol=1e-12)
    X[0, 1] = X[1, :2] = X[2] = np.nan
    for x, found in zip(X, t.logpdf(X), strict=True):
        k = ~np.isnan(x)
        expected = stats.multivariate_t(MEAN[k], scale[k][:, k], dof).logpdf(x[k]) if k.any() else 0
        assert found == pytest.approx(expected, abs=1e-12)


def test_limits():
    assert bd.StudentT(0, 1, 1).logpdf(1e200) == pytest.approx(-np.log(np.pi) - 400 * np.log(10))
    assert bd.StudentT(0, 1, 1e15).logpdf(2) == pytest.approx(stats.norm.logpdf(2), rel=1e-13)


def test_tails_and_samples():
    t, oracle, x = bd.StudentT(4, 9, 3), stats.t(3, 4, 3), np.array([[-1e30, 0], [5, 1e9]])
    assert_allclose(t._tails(x), [oracle.cdf(x), oracle.sf(x)], rtol=1e-12)
    assert stats.kstest(t.sample(4000, rng=0)[:, 0], oracle.cdf).pvalue > 0.01
    Z = bd.StudentT(MEAN, SCALE, 5).sample(4000, rng=0) - MEAN
    distances = (Z @ np.linalg.inv(SCALE) * Z).sum(axis=1)
    assert stats.kstest(distances / 3, stats.f(3, 5).cdf).pvalue > 0.01


def test_around_a_gaussian_with_dropped_directions():
    X, y = np.random.default_rng(0).normal(size=(40, 2)), [0, 1] * 20
    wide = np.c_[X, np.full(40, 0.1)]
    plain, padded = (bd.QDA().fit(table, y).gaussians()[0] for table in (X, wide))
    wide[0, 1] = X[0, 1] = np.nan
    expected = bd.StudentT(plain.mean, plain.cov, 3).logpdf(X)
    assert_allclose(bd.StudentT(padded.mean, padded.factors, 3).logpdf(wide), expected)


@pytest.mark.parametrize("far", [1e9, 1e60])
def test_fit_shrugs_off_a_gross_outlier(far):
    X = np.random.default_rng(0).normal(size=(200, 2))
    clean, spoiled = bd.StudentT.fit(X, 4), bd.StudentT.fit(np.r_[X, [[far, far]]], 4)
    assert_allclose(spoiled.scale, clean.scale, atol=0.05)


def test_fit_survives_repeats_and_reports_stopping_early():
    x = np.r_[np.zeros(80), np.arange(-10, 10)]
    assert bd.StudentT.fit(x).scale.item() == pytest.approx(1 / 12)
    assert bd.StudentT.fit(np.linspace(0, 1, 50)).dof > 1e5
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        bd.StudentT.fit(x, max_iter=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((0, 1, 0), "dof"), ((0, 1, np.inf), "dof"), ((0, -1, 3), "scale must be positive")],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        bd.StudentT(*arguments)
