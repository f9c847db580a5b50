"""Posteriors under new priors, and the likeliest new priors."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import bayesdoc as bd
from bayesdoc.decision.prior_shift import em_prior_step, likeliest_priors, newton_prior_step

OLD, NEW = np.array([0.5, 0.3, 0.2]), np.array([0.1, 0.3, 0.6])
RNG = np.random.default_rng(0)
LENGTHS = RNG.choice([4, 6, 8], 2000, p=NEW) + RNG.normal(size=2000)
DENSITIES = stats.norm([4, 6, 8]).pdf(LENGTHS[:, None])


def normalised(values):
    return values / values.sum(axis=-1, keepdims=True)


@pytest.mark.result("Posteriors under new priors")
def test_shifting_is_bayes_rule_with_the_new_priors():
    p, P, Q = (np.array(sp.symbols(f"{name}1:4", positive=True)) for name in "pPQ")
    gaps = normalised(Q / P * normalised(p * P)) - normalised(p * Q)
    assert [sp.simplify(gap) for gap in gaps] == [0, 0, 0]
    shifted = bd.shift_priors(normalised(DENSITIES * OLD), OLD, NEW)
    assert_allclose(shifted, normalised(DENSITIES * NEW))


@pytest.mark.result("Estimated priors are the mean of their own posteriors")
def test_the_likeliest_priors_are_the_fixed_point_of_em():
    def surprise(q):
        return -np.log(DENSITIES @ q).mean()

    found = optimize.minimize(lambda t: surprise(special.softmax(t)), np.zeros(3), tol=1e-9)
    best = special.softmax(found.x)
    assert_allclose(normalised(DENSITIES * best).mean(axis=0), best, atol=1e-6)

    q = OLD
    for _ in range(300):
        q, before = normalised(DENSITIES * q).mean(axis=0), q
        assert surprise(q) <= surprise(before) + 1e-14
        assert surprise(before) - found.fun <= (q / before).max() - 1 + 1e-14
    estimate = bd.estimate_priors(normalised(DENSITIES * OLD), OLD)
    assert_allclose(estimate, q, atol=1e-8)
    assert_allclose(estimate, best, atol=1e-6)


@pytest.mark.result("Newton step for the priors")
def test_the_newton_step_solves_the_linearised_conditions():
    rows, slack = DENSITIES[:8], np.array([0.1, 0.2, 0.15])
    mu = NEW @ slack / 30
    q, s = sp.symbols("q1:4"), sp.symbols("s1:4")
    likelihood = sum(sp.log(row @ q) for row in rows) / len(rows)
    conditions = sp.Matrix(
        [likelihood.diff(q[j]) + s[j] - 1 for j in range(3)] + [q[j] * s[j] - mu for j in range(3)]
    )
    here = dict(zip(q + s, [*NEW, *slack], strict=True))
    jacobian = np.array(conditions.jacobian(q + s).subs(here), float)
    move = np.linalg.solve(jacobian, -np.array(conditions.subs(here), float).ravel())

    u, posteriors = move[:3] / NEW, normalised(rows * NEW)
    H = posteriors.T @ posteriors / len(rows)
    assert_allclose(H @ u + NEW * slack * u, posteriors.mean(axis=0) - NEW + mu)

    def moved(values, step):
        return values + step * min(1, 0.99 / (-step / values).max(initial=0.5))

    next_q, next_s = newton_prior_step(rows.T, NEW, slack)
    assert_allclose(next_q, normalised(moved(NEW, move[:3])))
    assert_allclose(next_s, moved(slack, move[3:]))


@pytest.mark.result("The slopes bound what other priors can gain")
def test_no_priors_gain_more_than_the_largest_slope_allows():
    def likelihood(q):
        return np.log(DENSITIES @ q).mean()

    candidates = np.random.default_rng(1).dirichlet(np.ones(3), 50)
    best = max(map(likelihood, candidates))
    for q in candidates:
        slopes = optimize.approx_fprime(q, likelihood)
        assert best - likelihood(q) <= slopes.max() - 1
        assert_allclose(em_prior_step(DENSITIES.T, q)[1], slopes, rtol=1e-4)
    estimate, settled = likeliest_priors(DENSITIES.T, OLD, 100)
    assert settled
    assert optimize.approx_fprime(estimate, likelihood).max() == pytest.approx(1)
