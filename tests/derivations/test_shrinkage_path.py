import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from bayesdoc._core.moments import class_moments
from bayesdoc.estimation.shrinkage_path import ShrinkagePath
from tests.learning.test_two_step_fits import X, Y, covariances


@pytest.mark.result("Log density along the shrinkage path")
def test_one_decomposition_serves_every_shrinkage():
    U, betas = X / np.ptp(X, axis=0), np.array([0, 0.2, 1])
    mean, constant = U[Y == 0].mean(axis=0), 2.5 * np.log(2 * np.pi)
    values, vectors = np.linalg.eigh(next(covariances(0.3, 0)))
    v, rows = next(covariances(0.3, 1))[0, 0], U[:9].copy()
    rows[0, 1] = np.nan
    path = ShrinkagePath(class_moments(U, Y, 3, "full"), 0, betas)
    found = next(path.log_densities(rows, 0.3))[1][0]
    for beta, scores in zip(betas, found, strict=True):
        cov, e = next(covariances(0.3, beta)), (1 - beta) * values + beta * v
        expected = stats.multivariate_normal.logpdf(U[:9], mean, cov) + constant
        assert_allclose(
            -0.5 * (((U[:9] - mean) @ vectors) ** 2 / e + np.log(e)).sum(axis=1), expected
        )
        assert_allclose(scores[1:], expected[1:])
        seen = [0, 2, 3, 4]
        marginal = stats.multivariate_normal.logpdf(U[0, seen], mean[seen], cov[seen][:, seen])
        assert_allclose(scores[0], marginal + 2 * np.log(2 * np.pi))
