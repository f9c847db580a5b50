"""Each density's formula, and what its `fit` maximises."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

import bayesdoc as bd
from bayesdoc.densities.mixture import mixture_e_step
from bayesdoc.densities.mixture_moments import (
    feature_products,
    moments_from_products,
    product_weights,
)


@pytest.mark.result("Bernoulli classes have a linear boundary")
def test_bernoulli_boundary():
    p, q, x = sp.symbols("p q x", positive=True)
    line = x * sp.log(p * (1 - q) / (q * (1 - p))) + sp.log((1 - p) / (1 - q))
    for value, ratio in ((1, p / q), (0, (1 - p) / (1 - q))):
        assert sp.simplify(sp.exp(line.subs(x, value)) - ratio) == 0
        found = bd.Bernoulli(0.8).logpdf(value) - bd.Bernoulli(0.5).logpdf(value)
        assert found == pytest.approx(float(line.subs({p: 0.8, q: 0.5, x: value})))


@pytest.mark.result("Maximum likelihood for a Bernoulli")
def test_bernoulli_fit():
    p, ones, zeros = sp.symbols("p n1 n0", positive=True)
    slope = sp.diff(ones * sp.log(p) + zeros * sp.log(1 - p), p)
    assert sp.solve(slope, p) == [ones / (ones + zeros)]
    assert_allclose(bd.Bernoulli.fit([1, 1, 1, 0, np.nan]).p, 3 / 4)


@pytest.mark.result("Maximum likelihood for a categorical")
def test_categorical_fit():
    p, q, a, b, c = sp.symbols("p q a b c", positive=True)
    likelihood = sp.Matrix([a * sp.log(p) + b * sp.log(q) + c * sp.log(1 - p - q)])
    slopes = likelihood.jacobian([p, q]).subs({p: a / (a + b + c), q: b / (a + b + c)})
    assert sp.simplify(slopes).is_zero_matrix
    assert_allclose(bd.Categorical.fit(list("aabbbc")).p, np.array([2, 3, 1]) / 6)


def search(likelihood, start):
    """Maximise over a mean and a Cholesky factor in two features, and anything after them."""

    def unpack(theta):
        root = np.array([[theta[2], 0], theta[3:5]])
        return theta[:2], root @ root.T, *theta[5:]

    return unpack(optimize.minimize(lambda theta: -likelihood(*unpack(theta)).sum(), start).x)


@pytest.mark.result("Maximum likelihood for a Gaussian")
def test_gaussian_fit():
    X = np.random.default_rng(0).normal(size=(12, 2)) @ [[1, 1], [0, 1]]
    mean, cov = search(lambda *theta: stats.multivariate_normal.logpdf(X, *theta), [0, 0, 1, 0, 1])
    formula, fitted = (X.mean(axis=0), np.cov(X.T, ddof=0)), bd.Gaussian.fit(X)
    assert_allclose(np.vstack(formula), np.vstack([mean, cov]), atol=1e-5)
    assert_allclose(np.vstack([fitted.mean, fitted.cov]), np.vstack(formula))
    assert_allclose(bd.Gaussian.fit(X, ddof=1).cov, np.cov(X.T))


@pytest.mark.result("Student t density")
def test_student_is_a_gaussian_of_uncertain_precision():
    x, scale, nu = np.array([1.0, -2]), np.array([[2, 0.5], [0.5, 1]]), 3.0

    def joint(u):
        bell = stats.multivariate_normal.pdf(x, cov=scale / u)
        return bell * stats.gamma.pdf(u, nu / 2, scale=2 / nu)

    formula = sp.gamma(nu / 2 + 1) / sp.gamma(nu / 2) / (nu * np.pi * np.linalg.det(scale) ** 0.5)
    formula *= (1 + x @ np.linalg.solve(scale, x) / nu) ** (-nu / 2 - 1)
    assert integrate.quad(joint, 0, 40)[0] == pytest.approx(float(formula))
    assert bd.StudentT([0, 0], scale, nu).pdf(x) == pytest.approx(float(formula))


@pytest.mark.result("Maximum likelihood for a Student t")
def test_student_fit():
    X = stats.multivariate_t([0, 0], [[2, 1], [1, 1]], 3).rvs(100, random_state=0)
    mean, scale, nu = search(
        lambda *t: stats.multivariate_t.logpdf(X, *t), [0, 0, 1.4, 0.7, 0.7, 3]
    )
    u = (nu + 2) / (nu + ((X - mean) @ np.linalg.inv(scale) * (X - mean)).sum(axis=1))
    assert_allclose(np.average(X, 0, u), mean, atol=1e-4)
    assert_allclose(np.cov(X.T, aweights=u, ddof=0), scale, atol=1e-4)
    for fitted in (bd.StudentT.fit(X), bd.StudentT.fit(X, nu)):
        assert_allclose(
            [*fitted.mean, *fitted.scale.flat, fitted.dof], [*mean, *scale.flat, nu], 1e-3
        )


@pytest.mark.result("Responsibilities in a mixture")
def test_the_bound_touches_the_likelihood_only_at_the_posterior():
    joints = np.array([0.2, 0.3, 0.5]) * stats.norm.pdf(1.5, [0, 2, 3], [1, 0.5, 2])
    posterior, others = joints / joints.sum(), np.random.default_rng(0).dirichlet([1, 1, 1], 200)
    assert_allclose(posterior @ np.log(joints / posterior), np.log(joints.sum()))
    assert ((others * np.log(joints / others)).sum(axis=1) < np.log(joints.sum())).all()
    r, log_density = mixture_e_step(np.log(joints)[:, None])
    assert_allclose([*r[:, 0], *log_density], [*posterior, np.log(joints.sum())])


@pytest.mark.result("EM for a Gaussian mixture")
def test_em_climbs_to_a_peak():
    rng = np.random.default_rng(0)
    x = np.r_[rng.normal(2, 0.5, 60), rng.normal(5, 1, 140)]

    def joints(weight, means, variances):
        return [weight, 1 - weight] * stats.norm.pdf(x[:, None], means, np.sqrt(variances))

    def likelihood(theta):
        return np.log(joints(theta[0], theta[1:3], theta[3:]).sum(axis=1)).sum()

    path = [np.array([0.5, 1, 6, 1, 1])]
    for _ in range(200):
        r = joints(path[-1][0], path[-1][1:3], path[-1][3:])
        r /= r.sum(axis=1, keepdims=True)
        n = r.sum(axis=0)
        means = x @ r / n
        path.append(np.r_[n[0] / len(x), means, (r * (x[:, None] - means) ** 2).sum(axis=0) / n])
    assert np.diff([likelihood(theta) for theta in path]).min() > -1e-10
    assert_allclose(optimize.approx_fprime(path[-1], likelihood), 0, atol=1e-3)
    fitted = bd.GaussianMixture.fit(x, 2, tol=1e-12)
    assert_allclose([fitted.weights[0], *fitted.means.flat, *fitted.covs.flat], path[-1], 1e-4)


@pytest.mark.result("Normal reference bandwidth")
@pytest.mark.parametrize("d", [1, 2, 3])
def test_reference_bandwidth(d):
    def squared_error(h, n):  # exact for a standard Gaussian, less a constant factor
        overlap = (1 - 1 / n) * (1 + h * h) ** (-d / 2) - 2 * (1 + h * h / 2) ** (-d / 2) + 1
        return 1 / (n * h**d) + overlap

    def reference(n):
        return (4 / ((d + 2) * n)) ** (1 / (d + 4))

    widths = np.linspace(0.8, 1.2, 401)
    best = widths[squared_error(widths * reference(1e10), 1e10).argmin()]
    assert best == pytest.approx(1, abs=0.003)
    X = np.random.default_rng(0).normal(size=(1000, d)) * 3
    assert_allclose(bd.KernelDensity.fit(X).bandwidth, 3 * reference(1000), rtol=0.1)


@pytest.mark.result("Mixture scores from products")
def test_shared_products_give_the_scores_and_the_moments():
    rng = np.random.default_rng(0)
    X, mean, r = rng.normal(size=(9, 2)), np.array([1.0, -2]), rng.random(9)
    cov = np.array([[2, 0.6], [0.6, 1]])
    bell, W = stats.multivariate_normal(mean, cov), np.linalg.inv(np.linalg.cholesky(cov))
    Z, A, h = np.c_[np.ones(9), X], np.c_[-W @ mean, W], np.log(0.3) + bell.logpdf(mean)
    expected = np.log(0.3) + bell.logpdf(X)
    assert_allclose(h - np.einsum("ab,na,nb->n", A.T @ A, Z, Z) / 2, expected)
    products = feature_products(Z.T)
    assert_allclose(product_weights(np.array([h]), mean[None], W[None])[0] @ products, expected)
    _, means, covs = moments_from_products(r[None] @ products.T, 2)
    assert_allclose(means[0], np.average(X, axis=0, weights=r))
    assert_allclose(covs[0], np.cov(X.T, aweights=r, ddof=0))
