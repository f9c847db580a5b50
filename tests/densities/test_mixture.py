"""Fitting a mixture by EM."""

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import mixture

import bayesdoc as bd
from bayesdoc._core.errors import ConvergenceWarning
from tests.densities.test_fitting import catch


def test_em_reaches_scikit_learns_best_peak():
    X, _ = bd.datasets.iris()
    peer = mixture.GaussianMixture(3, n_init=5, tol=1e-9, reg_covar=0, random_state=0).fit(X)
    assert_allclose(
        bd.GaussianMixture.fit(X, 3, tol=1e-10).logpdf(X), peer.score_samples(X), atol=1e-3
    )


def test_em_keeps_components_of_very_different_widths():
    truth = bd.GaussianMixture([0.3, 0.3, 0.4], [0, 100, 1e4], [1e-4, 100, 1])
    assert_allclose(bd.GaussianMixture.fit(truth.sample(2000, rng=0), 3).covs, truth.covs, rtol=0.2)


def test_em_is_seeded_and_reports_stopping_early():
    X = catch()
    assert_array_equal(bd.GaussianMixture.fit(X, 4).means, bd.GaussianMixture.fit(X, 4).means)
    assert len(bd.GaussianMixture.fit([1, 1, 2, 2], 5).weights) == 2
    with pytest.warns(ConvergenceWarning, match="after 2 steps"):
        bd.GaussianMixture.fit(X, 4, max_iter=2)


def test_em_does_not_spend_its_components_on_outliers():
    X = bd.StudentT([0, 0], 1, 1).sample(2000, rng=0)
    peer = mixture.GaussianMixture(3, n_init=4, random_state=0).fit(X)
    assert bd.GaussianMixture.fit(X, 3).logpdf(X).mean() > peer.score(X) + 0.5
