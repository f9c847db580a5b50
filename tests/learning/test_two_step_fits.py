"""RDA's covariances and path, against fitted models."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import special
from sklearn import datasets

import bayesdoc as bd
from bayesdoc._core.moments import class_moments
from bayesdoc.estimation.shrinkage_path import ShrinkagePath

X, Y = datasets.load_wine(return_X_y=True)
X = X[:, :5]


def covariances(alpha, beta):
    """The two steps, written out in range units."""
    U, n = X / np.ptp(X, axis=0), np.bincount(Y)
    own = [np.cov(U[k == Y].T, ddof=0) for k in range(3)]
    shared = np.average(own, axis=0, weights=n)
    for S, m in zip(own, n, strict=True):
        pooled = ((1 - alpha) * m * S + alpha * len(Y) * shared) / (
            (1 - alpha) * m + alpha * len(Y)
        )
        yield (1 - beta) * pooled + beta * shared.trace() / 5 * np.eye(5)


def test_fixed_weights_give_the_two_step_covariance_in_one_fit_or_many():
    expected = np.array(list(covariances(0.3, 0.2))) * np.outer(*[np.ptp(X, axis=0)] * 2)
    assert_allclose(bd.RDA(0.3, 0.2).fit(X, Y).covariances_, expected)
    chunked = bd.RDA(0.3, 0.2).partial_fit(X[99:], Y[99:]).partial_fit(X[:99], Y[:99])
    assert_allclose(chunked.covariances_, expected)


def test_the_path_marginalises_constant_tied_and_free_gaps_as_a_fitted_model_does():
    table = np.column_stack([X, X[:, 0] + X[:, 1], np.ones(len(X))])
    rows = np.where(np.random.default_rng(0).random((60, 7)) < 0.2, np.nan, table[:60])
    path = ShrinkagePath(class_moments(table, Y, 3, "full"), 0, np.array([0, 0.4]))
    scores = next(path.log_densities(rows, 0.3))[1]
    for b, beta in enumerate(path.betas):
        expected = bd.RDA(0.3, beta, priors=[1 / 3] * 3).fit(table, Y).predict_proba(rows)
        assert_allclose(special.softmax(scores[:, b].T, axis=1), expected, atol=1e-10)
