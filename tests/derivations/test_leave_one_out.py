import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose

import bayesdoc as bd
from bayesdoc.estimation.downdate import covariance_without_row, moments_without_row
from tests.learning.test_leave_one_out import by_refitting, table


@pytest.mark.result("Moments without one row")
def test_removing_a_row_from_the_moments():
    X = sp.Matrix(4, 2, sp.symbols("x:8"))

    def moments(rows):
        mean = sp.ones(1, rows.rows) * rows / rows.rows
        Z = rows - sp.ones(rows.rows, 1) * mean
        return mean, Z.T * Z

    (mean, S), (new_mean, new_S) = moments(X.col_join(X[0, :])), moments(X[1:, :])
    z, stretch, g = X[0, :] - mean, sp.Rational(5, 3), sp.Rational(10, 3)  # n = 5 and r = 2
    assert sp.expand(X[0, :] - new_mean - stretch * z).is_zero_matrix
    assert sp.expand(new_S - S + g * z.T * z).is_zero_matrix
    assert_allclose(moments_without_row(5, 2), [5 / 3, 10 / 3])


@pytest.mark.result("Covariance without one row")
def test_the_shrunk_covariance_of_the_other_rows():
    X, beta, v = np.random.default_rng(0).normal(size=(7, 3)), 0.3, 2.0
    spectrum, axes = np.linalg.eigh(7 * np.cov(X.T, ddof=0))
    X = X @ axes
    z, expected = X[0] - X.mean(axis=0), (1 - beta) * np.cov(X[1:].T) + beta * v * np.eye(3)
    D, c = (1 - beta) / 5 * spectrum + beta * v, (1 - beta) / 5 * 7 / 6
    assert_allclose(np.diag(D) - c * np.outer(z, z), expected)
    D, c = covariance_without_row(spectrum, 7 / 6, 5, beta, v)
    assert_allclose(np.diag(D) - c * np.outer(z, z), expected)


@pytest.mark.result("Distance and determinant without one row")
def test_the_rank_one_downdate():
    p, q, r, c = sp.symbols("p q r c")
    D, u, z = (
        sp.Matrix([[p, q], [q, r]]),
        sp.Matrix(sp.symbols("u:2")),
        sp.Matrix(sp.symbols("z:2")),
    )
    less, h = D - c * z * z.T, c * z.dot(D.inv() * z)
    distance = u.dot(D.inv() * u) + c * u.dot(D.inv() * z) ** 2 / (1 - h)
    assert sp.cancel(u.dot(less.adjugate() * u) / less.det() - distance) == 0
    assert sp.cancel(less.det() - (1 - h) * D.det()) == 0
    X, y = table("plain")
    assert_allclose(bd.leave_one_out(bd.LDA(), X, y), by_refitting(bd.LDA, X, y))
