"""The derivatives of the logistic risk, and Newton's step."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import linalg, optimize, stats

from bayesdoc.learning.conjugate_gradients import (
    class_guide,
    conjugate_step,
    hessian_product,
    pooled_curvatures,
    wide_inverse,
)
from bayesdoc.learning.logistic_design import Precision
from bayesdoc.learning.logistic_held_out import change_without_row
from bayesdoc.learning.logistic_prior import NU, evidence_update, typical_differences
from bayesdoc.learning.newton import (
    logistic_gradient,
    logistic_hessian,
    logistic_risk,
    logistic_step,
)

X, y = np.array([[1.0, 2], [1, -1], [1, 0.5], [1, 3]]), np.array([0, 1, 2, 1])
WEIGHTS, PRECISION = np.array([1.0, 2, 1, 0.5]), np.diag([0, 0.25])
PRIOR = Precision(PRECISION.diagonal(), np.empty((2, 0)))
W = np.array([[0.2, -0.4], [0.1, 0.3], [-0.3, 0.1]])
P = np.exp(W @ X.T) / np.exp(W @ X.T).sum(axis=0)


@pytest.fixture(scope="module")
def derivatives():
    """Differentiate n times the risk with SymPy, and evaluate at W."""
    w = sp.Matrix(3, 2, sp.symbols("w0:6"))
    risk = sum(w[k, 1] ** 2 for k in range(3)) / 8
    for x, label, weight in zip(X, y, WEIGHTS, strict=True):
        s = w * sp.Matrix(x)
        risk += weight * (sp.log(sum(s.applyfunc(sp.exp))) - s[int(label)])
    forms = [risk, [risk.diff(each) for each in w], sp.hessian(risk, list(w))]
    value, g, H = sp.lambdify(list(w), forms)(*W.ravel())
    return value, np.reshape(g, (3, 2)), H.reshape(3, 2, 3, 2).transpose(0, 2, 1, 3)


@pytest.mark.result("Gradient of the logistic risk")
def test_the_gradient(derivatives):
    value, g, _ = derivatives
    assert_allclose((P - np.eye(3)[y].T) * WEIGHTS @ X + W @ PRECISION, g)
    risk, p = logistic_risk(W, X, y, WEIGHTS, PRIOR)
    assert risk == pytest.approx(value)
    assert_allclose(logistic_gradient(W, p, X, y, WEIGHTS, PRIOR)[0], g)


@pytest.mark.result("Hessian of the logistic risk")
def test_the_hessian(derivatives):
    H, delta = derivatives[2], np.eye(3)[:, :, None]
    sums = np.einsum("jki,i,im,in->jkmn", P * (delta - P[:, None]), WEIGHTS, X, X)
    assert_allclose(sums + delta[..., None] * PRECISION, H)
    assert_allclose(logistic_hessian(P, X, WEIGHTS, PRECISION), H)


@pytest.mark.result("Newton step of logistic regression")
def test_the_step_reaches_the_bottom_of_the_quadratic(derivatives):
    _, g, H = derivatives
    B = linalg.null_space(np.ones((1, 3)))

    def quadratic(u):
        step = B @ u.reshape(2, 2)
        return (g * step).sum() + np.einsum("jm,jkmn,kn", step, H, step) / 2

    best = B @ optimize.minimize(quadratic, np.zeros(4), tol=1e-9).x.reshape(2, 2)
    wide, flat = np.kron(B, np.eye(2)), H.transpose(0, 2, 1, 3).reshape(6, 6)
    formula = -wide @ np.linalg.inv(wide.T @ flat @ wide) @ wide.T @ g.ravel()
    assert_allclose(formula, best.ravel(), atol=1e-5)
    assert_allclose(logistic_step(g, H, B).ravel(), formula)


@pytest.mark.result("Product with the logistic Hessian")
def test_the_product_with_the_hessian(derivatives):
    _, g, H = derivatives
    V = np.random.default_rng(0).normal(size=(3, 2))
    expected, t = np.einsum("kjmn,jn->km", H, V), V @ X.T
    assert_allclose(P * (t - (P * t).sum(axis=0)) * WEIGHTS @ X + V @ PRECISION, expected)
    assert_allclose(hessian_product(V, P, X, WEIGHTS, PRIOR), expected)
    g = 1e-6 * g  # near the minimum, where the step is found closely
    step = conjugate_step(g, lambda V: np.einsum("kjmn,jn->km", H, V), np.copy)
    assert_allclose(step, logistic_step(g, H, linalg.null_space(np.ones((1, 3)))), atol=1e-8)


@pytest.mark.result("Pooled logistic Hessian")
def test_the_pooled_hessian_is_the_mean_block(derivatives):
    B = linalg.null_space(np.ones((1, 3)))
    expected = np.einsum("ja,ka,jkmn->mn", B, B, derivatives[2]) / 2
    assert_allclose(X.T * WEIGHTS * (1 - (P**2).sum(axis=0)) @ X / 2 + PRECISION, expected)
    assert_allclose(X.T * pooled_curvatures(P, WEIGHTS) @ X + PRECISION, expected)


@pytest.mark.result("Inverse over the rows")
def test_the_inverse_over_the_rows_is_the_inverse():
    Z, precisions = X.T, np.array([1, 0.5, 2, 3])
    expected, U = linalg.inv(Z.T @ Z + np.diag(precisions)), Z / precisions
    C = linalg.inv(np.eye(2) + U @ Z.T)
    assert_allclose(np.diag(1 / precisions) - U.T @ C @ U, expected)
    for found, formula in zip(wide_inverse(Z, precisions), (U, C), strict=True):
        assert_allclose(found, formula)


@pytest.mark.result("Hessian of the logistic risk")
def test_with_one_feature_the_guide_inverts_each_classs_block(derivatives):
    _, g, H = derivatives
    blocks = H[range(3), range(3)]
    totals, centres = blocks[:, 0, 0], blocks[:, 0] / blocks[:, 0, :1]
    scales = np.c_[np.zeros(3), (linalg.det(blocks) / totals) ** -0.5]
    expected = np.linalg.solve(blocks, g[:, :, None])[:, :, 0]
    assert_allclose(class_guide(g, totals, centres, scales, np.copy), expected)


@pytest.mark.result("Logistic scores without one row")
def test_the_change_is_that_of_a_newton_step_without_the_row(derivatives):
    H = derivatives[2].transpose(0, 2, 1, 3).reshape(6, 6) + np.eye(6)
    Z, p = np.kron(np.eye(3), X[0]), P[:, 0]
    V, residual = np.diag(p) - np.outer(p, p), p - np.eye(3)[y[0]]
    expected = Z @ np.linalg.solve(H - Z.T @ V @ Z, Z.T @ residual)
    A = Z @ np.linalg.inv(H) @ Z.T
    assert_allclose(np.linalg.inv(np.eye(3) - A @ V) @ A @ residual, expected)
    assert_allclose(change_without_row(A[None], V[None], residual[None])[0], expected)


@pytest.mark.result("Unit of a feature")
def test_the_unit_against_every_pair_of_rows():
    x = np.array([3.0, 0, 7, 0, 3, 0])
    gaps = (x[:, None] - x).ravel()
    expected = np.mean(gaps[gaps != 0] ** 2)
    assert 2 * x.var() / (1 - (9 + 4 + 1) / 36) == pytest.approx(expected)
    found = typical_differences(np.c_[[3.0, 0, 7], [0, 0, 1]], np.array([2.0, 3, 1]))
    assert_allclose(found**2, [expected, 1])


@pytest.mark.result("Prior variances from the evidence")
def test_the_updates_stop_at_the_greatest_evidence():
    # A quadratic risk, whose evidence is a Gaussian density.
    A, best = np.array([[9.0, 2, 1], [2, 4, 0], [1, 0, 20]]), np.array([3.0, -0.5, 0.1])

    def objective(logs):
        variances, s2 = np.exp(logs[:3]), np.exp(logs[3])
        evidence = stats.multivariate_normal.logpdf(best, cov=linalg.inv(A) + np.diag(variances))
        priors = NU * (np.log(s2 / variances) - s2 / variances).sum() - np.log(s2) - 1 / s2
        return -evidence - priors / 2

    found = np.exp(optimize.minimize(objective, np.zeros(4), tol=1e-10).x)
    variances, s2 = found[:3], found[3]
    inverse = linalg.inv(A + np.diag(1 / variances))
    squares, gamma = (inverse @ A @ best) ** 2, 1 - inverse.diagonal() / variances
    a = NU * s2 / (squares + NU * s2)
    formulas = *(squares + NU * s2) / (gamma + NU), (1 + a @ squares) / (1 + a @ gamma)
    assert_allclose(formulas, found, rtol=1e-4)
    assert_allclose(np.append(*evidence_update(squares, gamma, 1, np.zeros(3, bool))), found, 1e-4)
