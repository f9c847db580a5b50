"""From the Gaussian's log density to the QDF, the LDF and the nearest mean."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

import bayesdoc as bd
from bayesdoc.discriminants.gaussian import nearest_mean

x, mu, nu = (sp.Matrix(sp.symbols(f"{name}1:3", real=True)) for name in "xmn")
a, c, det, prior = sp.symbols("a c det P", positive=True)
b = sp.Symbol("b", real=True)
PRECISION = sp.Matrix([[a, b], [b, c]])  # the inverse covariance; `det` is the covariance's


def form(u, v):
    return (u.T * PRECISION * v)[0]


DENSITY = sp.exp(-form(x - mu, x - mu) / 2) / (2 * sp.pi * sp.sqrt(det))
QDF = -form(x, x) / 2 + form(mu, x) - form(mu, mu) / 2 - sp.log(det) / 2 + sp.log(prior)
LDF = form(mu, x) - form(mu, mu) / 2 + sp.log(prior)


def check(function, formula, covs):
    means, priors = [[1, -2], [3, 0.5]], [0.3, 0.7]
    X = np.random.default_rng(0).normal(0, 3, (20, 2))
    problem = bd.BayesClassifier(dict(enumerate(map(bd.Gaussian, means, covs))), priors)
    evaluate = sp.lambdify([list(x), list(mu), a, b, c, det, prior], formula)
    for k, g in function(problem).items():
        (p, q), (_, r) = np.linalg.inv(covs[k])
        assert_allclose(g(X), evaluate(X.T, means[k], p, q, r, np.linalg.det(covs[k]), priors[k]))
        assert_allclose(g.linear, np.linalg.solve(covs[k], means[k]))
        assert_allclose(g.quadratic, -np.linalg.inv(covs[k]) / 2 * (function is bd.qdf))


@pytest.mark.result("Quadratic discriminant function")
@pytest.mark.result("Coefficients of the QDF")
def test_the_qdf_is_the_log_joint_less_a_constant():
    log_joint = sp.expand_log(sp.log(DENSITY * prior), force=True)
    assert sp.expand(log_joint - QDF + sp.log(2 * sp.pi)) == 0
    check(bd.qdf, QDF, [[[2, 0.6], [0.6, 1]], [[1, -0.3], [-0.3, 4]]])


@pytest.mark.result("Linear discriminant function")
@pytest.mark.result("Coefficients of the LDF")
def test_the_ldf_drops_only_what_the_classes_share():
    assert not sp.expand(QDF - LDF).free_symbols & {*mu, prior}
    assert sp.Poly(LDF, *x).total_degree() == 1
    check(bd.ldf, LDF, [[[2, 0.6], [0.6, 1]]] * 2)


@pytest.mark.result("Coefficients of the LDF")
def test_the_linear_boundary_passes_through_the_midpoint_when_priors_are_equal():
    other = sp.Symbol("Q", positive=True)
    difference = LDF - LDF.subs({mu[0]: nu[0], mu[1]: nu[1], prior: other})
    assert sp.expand(difference - form(mu - nu, x - (mu + nu) / 2) - sp.log(prior / other)) == 0


@pytest.mark.result("Nearest-mean discriminant")
def test_a_spherical_covariance_ranks_by_distance_to_the_mean():
    spherical = LDF.subs({b: 0, c: a})
    by_distance = -a * (x - mu).dot(x - mu) / 2 + sp.log(prior)
    assert sp.expand(spherical - a * x.dot(x) / 2 - by_distance) == 0
    check(nearest_mean, spherical, [3 * np.eye(2)] * 2)


@pytest.mark.result("Boundary between two LDFs")
def test_two_ldfs_tie_on_a_hyperplane_through_the_midpoint():
    x, first, second = (sp.Matrix(sp.symbols(f"{name}:2")) for name in "xmn")
    a, b, c = sp.symbols("a b c")
    precision = sp.Matrix([[a, b], [b, c]])
    distances = [(x - mean).dot(precision @ (x - mean)) for mean in (first, second)]
    plane = (first - second).dot(precision @ (x - (first + second) / 2))
    assert sp.expand((distances[1] - distances[0]) / 2 - plane) == 0
    cov = [[2, 1], [1, 2]]
    pair = bd.BayesClassifier(
        {0: bd.Gaussian([3, 6], cov), 1: bd.Gaussian([1, 0], cov)}, [0.2, 0.8]
    )
    g = bd.ldf(pair)
    assert g[0]([2, 3]) - g[1]([2, 3]) == pytest.approx(np.log(0.2 / 0.8))
