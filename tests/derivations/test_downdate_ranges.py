"""Downdates that change the ranges, against plain inverses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg

from bayesdoc.estimation.downdate_ranges import distance_without_terms, narrowed_sphere


@pytest.mark.result("Sphere with narrower ranges")
@pytest.mark.parametrize("changed", [2, 7])
def test_the_narrowed_sphere_measures_steps_in_the_new_units(changed):
    rng = np.random.default_rng(0)
    B, rho = linalg.orth(rng.normal(size=(9, 4))), np.ones(9)
    rho[:changed] = rng.uniform(0.2, 1, changed)
    w = narrowed_sphere(B[:changed], rho[:changed])
    assert_allclose(np.eye(4) - w.T @ w, linalg.inv(B.T / rho**2 @ B), atol=1e-14)


@pytest.mark.result("Distance and determinant without several terms")
def test_several_terms_at_once():
    rng = np.random.default_rng(0)
    U, W = rng.normal(size=(5, 6)), rng.normal(size=(3, 6)) / 5
    cov = np.eye(6) - W.T @ W
    distances, values = distance_without_terms(U, W)
    assert_allclose(distances, np.diag(U @ linalg.solve(cov, U.T)))
    assert_allclose(values.prod(), linalg.det(cov))
