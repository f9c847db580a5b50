import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, optimize, special

import bayesdoc as bd
from bayesdoc.estimation.choice import RIDGE, tempered
from bayesdoc.estimation.shrinkage import pool, repair, shrink


@pytest.mark.result("Pooling with count weights")
@pytest.mark.parametrize("alpha", [0, 0.3, 1])
def test_pooling_counts_other_classes_rows_in_part(alpha):
    rng, n = np.random.default_rng(0), np.array([5, 40, 12])
    rows = [rng.normal(size=(m, 2)) * m for m in n]
    residuals, y = np.vstack([R - R.mean(axis=0) for R in rows]), np.arange(3).repeat(n)
    covs = np.array([np.cov(R.T, ddof=0) for R in rows])
    shared = np.cov(residuals.T, ddof=0)
    for k in range(3):
        weighted = np.cov(residuals.T, ddof=0, aweights=np.where(y == k, 1, alpha))
        top = (1 - alpha) * n[k] * covs[k] + alpha * n.sum() * shared
        assert_allclose(top / ((1 - alpha) * n[k] + alpha * n.sum()), weighted)
        assert_allclose(pool(covs, n, alpha)[k], weighted)


@pytest.mark.result("Shrinkage toward a sphere")
def test_shrinking_adds_imagined_rows():
    m, d, v = 4, 6, 2.5
    real = np.random.default_rng(0).normal(size=(m, d))
    rows = np.vstack([real, np.sqrt(d * v) * np.eye(d)])  # d rows whose covariance is vI
    cov, beta = real.T @ real / m, d / (d + m)
    assert_allclose((1 - beta) * cov + beta * v * np.eye(d), rows.T @ rows / (m + d))
    assert_allclose(shrink(cov[None], np.array([beta]), v)[0], rows.T @ rows / (m + d))


@pytest.mark.result("Repair of a singular covariance")
def test_a_repair_imagines_one_row_a_range_away():
    rng, m = np.random.default_rng(0), 100
    flat_class = rng.normal(size=(m, 2)) @ [[1, 0, 1], [0, 1, -2]]
    X = np.vstack([flat_class, rng.normal(size=(m, 3))])
    X /= np.ptp(X, axis=0)
    Z = X[:m] - X[:m].mean(axis=0)
    N, cov = linalg.null_space(Z), Z.T @ Z / m
    rows = np.vstack([Z, N.T])
    assert_allclose(linalg.eigvalsh(rows.T @ rows / m), np.sort([1 / m, *linalg.eigvalsh(cov)[1:]]))
    assert_allclose(repair(cov, N, m), rows.T @ rows / m)
    assert_allclose(bd.QDA().fit(X, np.arange(2 * m) // m).covariances_[0], rows.T @ rows / m)


@pytest.mark.result("Posteriors that judge a weight")
def test_tempering_finds_the_least_log_loss():
    rng, y = np.random.default_rng(0), np.arange(90) % 3
    scores = rng.normal(size=(3, 90)) + np.eye(3)[y].T
    gaps = scores.max(axis=0) - scores
    u = np.log1p(gaps / np.median(np.sort(gaps, axis=0)[1]))
    c = optimize.minimize_scalar(
        lambda c: RIDGE * c**2 / 2 - special.log_softmax(-c * u, axis=0)[y, np.arange(90)].sum()
    ).x
    found = tempered(np.stack([scores, 1e6 * scores], axis=1), y, np.ones(90))
    for logs in found.swapaxes(0, 1):
        assert_allclose(logs, special.log_softmax(-c * u, axis=0), atol=1e-5)


@pytest.mark.result("Posteriors that judge a weight")
def test_tempered_posteriors_are_as_exact_as_the_ties_that_they_break():
    rng = np.random.default_rng(0)
    truth, weights = rng.integers(3, size=200), rng.uniform(1, 2, 200)
    scores = rng.normal(size=(3, 4, 200)) + 2 * np.eye(3)[:, None, truth]
    # Over so small a step the result is linear, unless some arithmetic has fewer digits.
    nudged = scores + 1e-8 * rng.normal(size=scores.shape)
    once, twice = (tempered(s, truth, weights) for s in (nudged, 2 * nudged - scores))
    assert_allclose(2 * once - twice, tempered(scores, truth, weights), rtol=1e-12)
