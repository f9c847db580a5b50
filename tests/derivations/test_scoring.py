"""Each fast form of the scores gives the posteriors of the densities themselves."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import special, stats

import bayesdoc as bd
from tests.test_derived_code_runs import derivations_in, traced

z, m = (sp.Matrix(sp.symbols(f"{name}:3")) for name in "zm")
W = sp.Matrix(3, 3, lambda i, j: sp.Symbol(f"W{i}{j}") if j <= i else 0)
PRECISION = W.T @ W
EXPONENT = -(z - m).dot(PRECISION @ (z - m)) / 2
A, w, b = -PRECISION / 2, PRECISION @ m, -m.dot(PRECISION @ m) / 2


def q(i, j):
    return A[i, j] * (1 if i == j else 2)


def check(form, densities, X, log_likelihoods):
    """The classifier must run the form, and agree with Bayes' rule on the given likelihoods."""
    priors = np.random.default_rng(1).dirichlet(np.ones(len(densities)))
    with traced() as calls:
        found = bd.BayesClassifier(dict(enumerate(densities)), priors).predict_log_proba(X)
    assert form in derivations_in(calls)
    expected = special.log_softmax(np.transpose(log_likelihoods) + np.log(priors), axis=1)
    assert_allclose(found, expected, atol=1e-10)


def check_gaussians(form, n_classes, d, structure="full"):
    rng = np.random.default_rng(0)
    means, roots = rng.normal(5, 1, (n_classes, d)), rng.normal(size=(n_classes, d, 3 * d))
    covs = roots @ roots.mT / (3 * d)
    covs = {"shared": covs[[0] * n_classes], "diagonal": covs * np.eye(d), "full": covs}[structure]
    X = rng.normal(5, 1, (7, d))
    logs = [stats.multivariate_normal(*each).logpdf(X) for each in zip(means, covs, strict=True)]
    check(form, list(map(bd.Gaussian, means, covs)), X, logs)


@pytest.mark.result("Linear form of the scores")
def test_the_linear_form_drops_only_a_term_without_the_mean():
    assert not sp.expand(EXPONENT - (w.dot(z) + b)).has(*m)
    check_gaussians("linear_scores", 3, 4, "shared")


@pytest.mark.result("Expanded form of the scores")
@pytest.mark.parametrize("structure", ["full", "diagonal"])
def test_the_expanded_form_is_the_exponent(structure):
    products = sum(q(i, j) * z[i] * z[j] for j in range(3) for i in range(j + 1))
    assert sp.expand(EXPONENT - (w.dot(z) + b + products)) == 0
    check_gaussians("expanded_scores", 3, 4, structure)


@pytest.mark.result("Whitened form of the scores")
def test_the_whitened_form_is_the_exponent():
    y = W @ z - W @ m
    assert sp.expand(EXPONENT + y.dot(y) / 2) == 0
    check_gaussians("whitened_scores", 9, 35)


@pytest.mark.result("Nested form of the scores")
def test_the_nested_form_is_the_exponent():
    nested = sum(z[j] * (w[j] + sum(q(i, j) * z[i] for i in range(j + 1))) for j in range(3))
    assert sp.expand(EXPONENT - (b + nested)) == 0
    check_gaussians("nested_scores", 3, 35)


@pytest.mark.result("Scores of counts")
def test_counts_weigh_the_log_ratios():
    rng = np.random.default_rng(0)
    p, X = rng.dirichlet(np.ones(4), 3), rng.poisson(2, (7, 4))
    logs = np.array([stats.multinomial.logpmf(X, X.sum(axis=1), each) for each in p])
    assert_allclose(logs - logs[0], np.log(p / p[0]) @ X.T, atol=1e-12)
    check("count_scores", list(map(bd.Multinomial, p)), X, logs)


@pytest.mark.result("Scores of flags")
def test_flags_weigh_the_log_odds():
    rng = np.random.default_rng(0)
    p, X = rng.uniform(0.1, 0.9, (3, 4)), rng.integers(2, size=(7, 4))
    logs = np.array([stats.bernoulli.logpmf(X, each).sum(axis=1) for each in p])
    odds = p / (1 - p)
    scores = np.log(1 - p).sum(axis=1, keepdims=True) + np.log(odds / odds[0]) @ X.T
    assert_allclose(scores - scores[0], logs - logs[0], atol=1e-12)
    check("flag_scores", list(map(bd.Presence, p)), X, logs)


@pytest.mark.result("Scores of categories")
def test_categories_add_their_log_probabilities():
    rng = np.random.default_rng(0)
    p, X = rng.dirichlet(np.ones(4), (3, 2)), rng.integers(4, size=(7, 2))
    logs = np.log([np.outer(*tables)[X[:, 0], X[:, 1]] for tables in p])
    assert_allclose(np.log(p[:, 0, X[:, 0]]) + np.log(p[:, 1, X[:, 1]]), logs)
    densities = [bd.Independent(list(map(bd.Categorical, tables))) for tables in p]
    check("table_scores", densities, X, logs)


def check_missing(form, covs, rng):
    """Rows lack from none to all of their values. SciPy scores the features that are left."""
    K, d = covs.shape[:2]
    means, X = rng.normal(5, 1, (K, d)), rng.normal(5, 1, (d, d))
    X[rng.permuted(np.tri(d, k=-1, dtype=bool), axis=1)] = np.nan
    seen = ~np.isnan(X)
    logs = [
        [stats.multivariate_normal(mean[o], cov[o][:, o]).logpdf(x[o]) for x, o in zip(X, seen)]  # noqa: B905
        for mean, cov in zip(means, covs, strict=True)
    ]
    X, logs = np.vstack([X, np.full(d, np.nan)]), np.column_stack([logs, np.zeros(K)])
    check(form, list(map(bd.Gaussian, means, covs)), X, logs)


@pytest.mark.result("Linear scores with missing values")
def test_one_projection_serves_classes_that_share_a_covariance():
    Q, y, u = sp.Matrix([2, 3, 6]) / 7, z, m
    e = y - Q @ Q.T @ y
    residual = (y - u) - Q @ Q.T @ (y - u)
    score = u.dot(e) - (u.dot(u) - Q.dot(u) ** 2) / 2
    assert not sp.expand(score + residual.dot(residual) / 2).has(*u)
    rng = np.random.default_rng(0)
    root = rng.normal(size=(14, 30))
    check_missing("projected_scores", np.array([root @ root.T / 30] * 3), rng)


@pytest.mark.result("Diagonal scores with missing values")
def test_a_missing_independent_feature_drops_its_terms():
    rng = np.random.default_rng(0)
    check_missing("masked_scores", rng.uniform(0.5, 2, (3, 6, 1)) * np.eye(6), rng)


@pytest.mark.result("Marginal density from the precision")
def test_the_precision_of_the_missing_features_gives_the_marginal():
    rng = np.random.default_rng(0)
    roots = rng.normal(size=(8, 14, 30))
    check_missing("marginal_scores", roots @ roots.mT / 30, rng)
