"""Gaussian algebra in awkward units, with gaps, and on singular covariances."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import distance

import bayesdoc as bd
from bayesdoc.estimation.singular import pseudo_inverse, reduce_dimension, two_step_shrinkage

X = np.random.default_rng(0).normal(size=(40, 4)) @ np.triu(np.ones((4, 4)))
FISH = bd.Gaussian.fit(X)
UNITS = np.array([1e-9, 1e9, 1, 1e-4])


def test_mahalanobis():
    expected = distance.cdist(X, [FISH.mean], "mahalanobis", VI=np.linalg.inv(FISH.cov))[:, 0]
    assert_allclose(bd.mahalanobis(FISH, X), expected)
    assert_allclose(bd.mahalanobis(bd.linear_map(FISH, np.diag(UNITS)), X * UNITS), expected)
    assert bd.mahalanobis(FISH, [np.nan, 2, np.nan, 1]) == pytest.approx(
        bd.mahalanobis(bd.marginal(FISH, [1, 3]), [2, 1])
    )
    assert bd.mahalanobis(bd.Gaussian(0, 4), 1e200) == pytest.approx(5e199)


def test_small_variances_keep_their_digits_beside_large_ones():
    cov = FISH.cov * np.outer(UNITS, UNITS)
    with mp.workdps(80):
        expected = np.array(mp.eigsy(mp.matrix(cov), eigvals_only=True).tolist(), float)[::-1, 0]
    assert_allclose(bd.diagonalise(cov).variances, expected, rtol=1e-9)
    for symmetric in (False, True):
        A = bd.whitening(cov, symmetric=symmetric)
        assert_allclose(A.T @ cov @ A, np.eye(4), atol=1e-12)
    assert_allclose(
        pseudo_inverse(cov) * np.outer(UNITS, UNITS), np.linalg.inv(FISH.cov), atol=1e-8
    )


@pytest.mark.parametrize("model", [bd.QDA, bd.GaussianNB])
def test_a_fit_with_a_dropped_column(model):
    wide = np.c_[X, np.full(40, 0.1)]
    gaussian = model().fit(wide, [0, 1] * 20).gaussians()[0]
    A = bd.whitening(gaussian)
    assert_allclose(bd.linear_map(gaussian, A).cov, np.eye(4), atol=1e-12)
    lengths = np.linalg.norm(
        (wide - gaussian.mean) @ bd.whitening(gaussian, symmetric=True), axis=1
    )
    assert_allclose(bd.mahalanobis(gaussian, wide), lengths)
    with pytest.raises(ValueError, match="no joint density"):
        bd.marginal(gaussian, [0, 4])


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
@pytest.mark.parametrize("constant", [0, 0.1, 1e12])
def test_a_point_off_a_constant_column_is_far_but_keeps_its_posterior(model, constant):
    wide = np.c_[X, np.full(40, constant)]
    fitted, moved = model().fit(wide, [0, 1] * 20), wide + np.eye(5)[4] * 1e6
    gaussian = fitted.gaussians()[0]
    assert np.isinf(bd.mahalanobis(gaussian, moved)).all()
    assert_allclose(fitted.predict_proba(moved), fitted.predict_proba(wide))
    for same in wide.astype(np.float32), np.c_[X, np.full(40, np.nan)]:
        assert_allclose(bd.mahalanobis(gaussian, same), bd.mahalanobis(gaussian, wide), rtol=1e-5)


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_a_point_that_breaks_a_linear_relation_is_far(model, unit):
    wide = np.c_[X, X[:, 0] + X[:, 1]] * unit
    gaussian = model().fit(wide, [0, 1] * 20).gaussians()[0]
    expected = bd.mahalanobis(model().fit(X, [0, 1] * 20).gaussians()[0], X)
    assert_allclose(bd.mahalanobis(gaussian, wide), expected)
    wide[:, 4] += unit
    assert (bd.mahalanobis(gaussian, wide) > 1000).all()
    wide[:20, 2] = wide[20:, 4] = np.nan  # only the second hides the breach
    found = bd.mahalanobis(gaussian, wide)
    assert (found[:20] > 1000).all()
    assert_allclose(found[20:], expected[20:])


def test_conditioning_independent_features_changes_nothing():
    found = bd.conditional(bd.Gaussian([1, 2, 3], [4, 5, 6]), [None, 9, None])
    assert repr(found) == "Gaussian([1.0, 3.0], [4.0, 6.0])"


def test_rank_is_judged_without_units():
    cov = np.cov((X[:3] * UNITS).T)
    assert reduce_dimension(cov).shape == (4, 2)
    assert not pseudo_inverse(np.zeros((2, 2))).any()
    covs = np.array([np.cov(X[:3].T), np.cov(X[3:5].T)])
    shrunk = two_step_shrinkage(covs, [3, 2], 0.1, 0.1)
    assert_allclose(two_step_shrinkage(covs * 1e-20, [3, 2], 0.1, 0.1), shrunk * 1e-20)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bd.linear_map(FISH, np.ones((2, 4))), "A must have shape"),
        (lambda: bd.linear_map(FISH, np.ones((4, 2))), "linearly independent"),
        (lambda: bd.linear_map(FISH, np.ones(4), [1, 2]), "shift"),
        (lambda: bd.marginal(FISH, [3, -1]), "distinct"),
        (lambda: bd.marginal(FISH, 4), "0 to 3"),
        (lambda: bd.conditional(FISH, X[0]), "NaN for each"),
        (lambda: bd.mahalanobis(bd.Bernoulli(0.5), 1), "must be a bd.Gaussian"),
        (lambda: bd.mahalanobis(FISH, [np.inf] * 4), "infinity"),
        (lambda: pseudo_inverse([[1, 2], [2, 1]]), "negative variance"),
        (lambda: pseudo_inverse([[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: reduce_dimension([[1, 1], [1, 1]], 2), "at most 1"),
        (lambda: two_step_shrinkage([[[-1]]], [1], 0, 0), r"covs\[0\]"),
        (lambda: two_step_shrinkage([[[0]]], [1], 0, 0.5), "pass variance"),
        (lambda: two_step_shrinkage([[[1]]], [1], 0, 2), "beta"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()
