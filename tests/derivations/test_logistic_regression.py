"""The derivatives of the logistic risk, and Newton's step."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import linalg, optimize

from bayesdoc.learning.newton import (
    logistic_gradient,
    logistic_hessian,
    logistic_risk,
    logistic_step,
)

X, y = np.array([[1.0, 2], [1, -1], [1, 0.5], [1, 3]]), np.array([0, 1, 2, 1])
WEIGHTS, PRECISION = np.array([1.0, 2, 1, 0.5]), np.diag([0, 0.25])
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
    risk, p = logistic_risk(W, X, y, WEIGHTS, PRECISION)
    assert risk == pytest.approx(value)
    assert_allclose(logistic_gradient(W, p, X, y, WEIGHTS, PRECISION)[0], g)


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
