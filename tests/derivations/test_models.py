"""The moments and covariances of the Gaussian models."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import optimize, stats

import bayesdoc as bd
from bayesdoc._core.moments import class_moments
from tests.test_derived_code_runs import derivations_in, traced


def table(n):
    rng, y = np.random.default_rng(0), np.arange(n) % 5 % 3
    return rng.normal(size=(n, 2)) @ [[1, 0.5], [0, 1]] * (1 + y[:, None]) + y[:, None], y


def symbolic_moments(rows, w):
    mean = w.T * rows / sum(w)
    Z = rows - sp.ones(rows.rows, 1) * mean
    return mean, Z.T * sp.diag(*w) * Z


def vanishes(matrix):
    return matrix.applyfunc(sp.cancel).is_zero_matrix


ROWS, W = sp.Matrix(5, 2, sp.symbols("x:10")), sp.Matrix([1, 2, 4, 9, sp.Rational(1, 4)])


def check_against_numpy(n, derived):
    (X, y), w = table(n), np.random.default_rng(1).random(n)
    with traced() as calls:
        found = class_moments(X, y, 3, "full", w)
    assert derived in derivations_in(calls)
    scatters = [np.cov(X[y == k].T, ddof=0, aweights=w[y == k]) * w[y == k].sum() for k in range(3)]
    assert_allclose(found.means, [np.average(X[y == k], 0, w[y == k]) for k in range(3)])
    assert_allclose(found.scatter, scatters)
    assert_allclose(class_moments(X, y, 3, "shared", w).scatter[0], sum(scatters))
    assert_allclose(class_moments(X, y, 3, "diagonal", w).scatter, [*map(np.diag, scatters)])


@pytest.mark.result("Mean of a class")
def test_the_mean_from_any_point():
    c = sp.Matrix([sp.symbols("c:2")])
    delta = W.T * (ROWS - sp.ones(5, 1) * c) / sum(W)
    assert vanishes(c + delta - symbolic_moments(ROWS, W)[0])
    check_against_numpy(30, "class_means")


@pytest.mark.result("Scatter of a class")
def test_the_scatter_is_one_product():
    mean, _ = symbolic_moments(ROWS, W)
    R = sp.diag(*W.applyfunc(sp.sqrt)) * (ROWS - sp.ones(5, 1) * mean)
    terms = (W[i] * (ROWS[i, :] - mean).T * (ROWS[i, :] - mean) for i in range(5))
    assert vanishes(sum(terms, -R.T * R))
    check_against_numpy(30, "class_scatters")


@pytest.mark.result("Mean and scatter in one pass")
def test_sums_about_any_point():
    c, (mean, S) = sp.Matrix([sp.symbols("c:2")]), symbolic_moments(ROWS, W)
    Z = ROWS - sp.ones(5, 1) * c
    delta = W.T * Z / sum(W)
    assert vanishes(c + delta - mean)
    assert vanishes(Z.T * sp.diag(*W) * Z - sum(W) * delta.T * delta - S)
    check_against_numpy(100_000, "moments_from_sums")


@pytest.mark.result("Mean of two sets of rows")
@pytest.mark.result("Scatter of two sets of rows")
def test_merging_two_sets_of_rows():
    (first, S_a), a = symbolic_moments(ROWS[:2, :], W[:2, :]), sum(W[:2])
    (second, S_b), b = symbolic_moments(ROWS[2:, :], W[2:, :]), sum(W[2:])
    (mean, S), delta = symbolic_moments(ROWS, W), second - first
    assert vanishes(first + b / (a + b) * delta - mean)
    assert vanishes(second - a / (a + b) * delta - mean)
    assert vanishes(S_a + S_b + a * b / (a + b) * delta.T * delta - S)
    X, y = table(60)
    with traced() as calls:
        model = bd.QDA().partial_fit(X[:20], y[:20]).partial_fit(X[20:], y[20:])
    assert {"merge_means", "merge_scatters"} <= derivations_in(calls)
    assert_allclose(model.means_, [X[y == k].mean(axis=0) for k in range(3)])
    assert_allclose(model.covariances_, [np.cov(X[y == k].T, ddof=0) for k in range(3)])


def residuals(X, y):
    return [X[y == k] - np.nanmean(X[y == k], axis=0) for k in range(3)]


def likeliest_covariance(R):
    def covariance(p):
        root = np.array([[np.exp(p[0]), 0], [p[1], np.exp(p[2])]])
        return root @ root.T

    def cost(p):
        return -stats.multivariate_normal.logpdf(R, cov=covariance(p)).mean()

    return covariance(optimize.minimize(cost, np.zeros(3), tol=1e-9).x)


@pytest.mark.result("Covariance in QDA")
@pytest.mark.parametrize("ddof", [0, 1])
def test_each_class_has_its_likeliest_covariance(ddof):
    X, y = table(60)
    for R, found in zip(residuals(X, y), bd.QDA(ddof=ddof).fit(X, y).covariances_, strict=True):
        assert_allclose(likeliest_covariance(R), R.T @ R / len(R), atol=1e-4)
        assert_allclose(found, R.T @ R / (len(R) - ddof))


@pytest.mark.result("Pooled covariance")
@pytest.mark.parametrize("ddof", [0, 1])
def test_the_pooled_covariance_is_the_likeliest_for_all_classes(ddof):
    X, y = table(60)
    total = sum(R.T @ R for R in residuals(X, y))
    assert_allclose(likeliest_covariance(np.vstack(residuals(X, y))), total / 60, atol=1e-4)
    assert_allclose(bd.LDA(ddof=ddof).fit(X, y).covariance_, total / (60 - 3 * ddof))


@pytest.mark.result("Covariance in Gaussian naive Bayes")
@pytest.mark.parametrize("ddof", [0, 1])
def test_each_variance_comes_from_the_values_that_are_present(ddof):
    n, S, variance = sp.symbols("n S variance", positive=True)
    slope = sp.diff(-n * sp.log(variance) / 2 - S / (2 * variance), variance)
    assert sp.solve(slope, variance) == [S / n]
    X, y = table(60)
    X[::7, 0] = np.nan
    expected = [np.nansum(R**2, 0) / (np.isfinite(R).sum(0) - ddof) for R in residuals(X, y)]
    assert_allclose(bd.GaussianNB(ddof=ddof).fit(X, y).variances_, expected)


@pytest.mark.result("Covariance in RDA")
def test_rda_weighs_other_classes_rows_and_then_adds_a_sphere():
    (X, y), alpha, beta = table(60), 0.3, 0.2
    X /= np.ptp(X, axis=0)
    R, labels = np.vstack(residuals(X, y)), np.sort(y)
    for k, found in enumerate(bd.RDA(alpha, beta).fit(X, y).covariances_):
        pooled = np.cov(R.T, ddof=0, aweights=np.where(labels == k, 1, alpha))
        assert_allclose(found, (1 - beta) * pooled + beta * R.var() * np.eye(2))
