"""Boundaries, posteriors and bounds of Gaussian classes, against SciPy's densities."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import bayesdoc as bd

MEANS = np.array([[0.0, 0.5], [1.5, -0.5], [-1.0, 2.0]])
COVS = np.array([[[2, 0.8], [0.8, 1]], [[0.6, -0.3], [-0.3, 1.5]], [[1, 0], [0, 3]]])
POINTS = np.random.default_rng(0).normal(size=(20, 2))


def problem(covs, priors):
    return bd.BayesClassifier({k: bd.Gaussian(MEANS[k], c) for k, c in enumerate(covs)}, priors)


def joints(covs, priors, X):
    return np.array(
        [priors[k] * stats.multivariate_normal(MEANS[k], c).pdf(X) for k, c in enumerate(covs)]
    )


@pytest.mark.result("The point on a linear boundary")
@pytest.mark.result("Sigmoid from Gaussian classes")
def test_the_posterior_is_a_sigmoid_that_is_even_at_the_boundary_point():
    covs, priors, delta = [COVS[0]] * 2, [0.8, 0.2], MEANS[0] - MEANS[1]
    w = np.linalg.solve(COVS[0], delta)
    x0 = (MEANS[0] + MEANS[1]) / 2 - delta / (w @ delta) * np.log(4)
    sigmoid, joint = special.expit((POINTS - x0) @ w), joints(covs, priors, POINTS)
    assert_allclose(*joints(covs, priors, x0))
    assert_allclose(joint[0] / joint.sum(axis=0), sigmoid)
    assert_allclose(problem(covs, priors).boundary(0, 1)(POINTS), (POINTS - x0) @ w)
    assert_allclose(problem(covs, priors).predict_proba(POINTS)[:, 0], sigmoid)


@pytest.mark.result("Softmax from Gaussian classes")
@pytest.mark.parametrize(("form", "covs"), [(bd.qdf, COVS), (bd.ldf, [COVS[0]] * 3)])
def test_the_posteriors_are_the_softmax_of_the_discriminants(form, covs):
    priors = [0.5, 0.3, 0.2]
    joint, known = joints(covs, priors, POINTS), problem(covs, priors)
    softmax = special.softmax([g(POINTS) for g in form(known).values()], axis=0)
    assert_allclose(joint / joint.sum(axis=0), softmax)
    assert_allclose(known.predict_proba(POINTS), softmax.T)


@pytest.mark.result("Chernoff distance between Gaussians")
@pytest.mark.parametrize("s", [0, 0.2, 0.5, 0.9, 1])
def test_the_chernoff_distance_is_a_formula_in_the_means_and_covariances(s):
    delta, mixed = MEANS[1] - MEANS[0], s * COVS[0] + (1 - s) * COVS[1]
    dets = np.linalg.det([mixed, COVS[0], COVS[1]])
    k = s * (1 - s) / 2 * delta @ np.linalg.solve(mixed, delta) + np.log(dets) @ [1, -s, s - 1] / 2
    formula = 0.7 ** (1 - s) * 0.3**s * np.exp(-k)

    axis, step = np.linspace(-12, 12, 121, retstep=True)
    a, b = joints(COVS[:2], [0.7, 0.3], np.stack(np.meshgrid(axis, axis), axis=-1))
    assert_allclose((a ** (1 - s) * b**s).sum() * step**2, formula)

    bound = bd.chernoff_bound(problem(COVS[:2], [0.7, 0.3]), s=s)
    assert (bound.value, bound.s) == (pytest.approx(formula), s)
