"""Capacities against linear programming, and the value of a test against every possible plan."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse

import bayesdoc as bd


def least_total(risks, capacity):
    """Let each row spread itself over the actions. Return infinity if no way fits."""
    n, A = risks.shape
    solved = optimize.linprog(
        np.where(np.isinf(risks), 0, risks).ravel(),
        A_ub=sparse.kron(np.ones((1, n)), np.eye(A)[list(capacity)]),
        b_ub=list(capacity.values()),
        A_eq=sparse.kron(sparse.eye(n), np.ones((1, A))),
        b_eq=np.ones(n),
        bounds=[(0, int(allowed)) for allowed in np.isfinite(risks).ravel()],
    )
    return solved.fun if solved.success else np.inf


def check_capacity(seed, limited):
    rng = np.random.default_rng(seed)
    n, A = rng.integers(1, 60), max(2, limited + rng.integers(3))
    P = rng.dirichlet(np.ones(3), n) if seed % 2 else rng.multinomial(4, [1 / 3] * 3, n) / 4
    costs = rng.integers(-2, 9, (n, A, 3) if seed % 3 == 0 else (A, 3)).astype(float)
    if seed % 5 == 0:
        costs[..., 1:, :][rng.random(costs[..., 1:, :].shape) < 0.2] = np.inf
    loss = bd.Loss(costs, rows="action")
    capacity = {int(a): int(rng.integers(2 * n // A + 2)) for a in rng.permutation(A)[:limited]}
    risks = bd.conditional_risk(P, loss)
    if (best := least_total(risks, capacity)) == np.inf:
        with pytest.raises(ValueError, match="capacity leaves no action"):
            bd.decide(P, loss, capacity=capacity)
        return
    decision = bd.decide(P, loss, capacity=capacity)
    assert_allclose(decision.risk, risks[np.arange(n), decision.index], atol=1e-12)
    assert_allclose(decision.risk.sum(), best, atol=1e-7)
    charged = risks.copy()
    for a, places in capacity.items():
        assert (decision.index == a).sum() <= places
        saved = best - least_total(risks, capacity | {a: places + 1})
        assert_allclose(decision.prices[a], saved, atol=1e-7)
        charged[:, a] += saved
    assert_allclose(charged[np.arange(n), decision.index], charged.min(axis=1), atol=1e-7)


@pytest.mark.result("Price of a place")
def test_one_capacity_solves_the_linear_program():
    for seed in range(40):
        check_capacity(seed, 1)


@pytest.mark.parametrize("limited", [2, 3, 6])
@pytest.mark.result("Exchange rule for several capacities")
def test_several_capacities_solve_the_linear_program(limited):
    for seed in range(30):
        check_capacity(seed, limited)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.result("Risk with a test")
@pytest.mark.result("Bounds on the value of information")
def test_the_value_of_a_test_is_that_of_the_best_plan(seed):
    rng = np.random.default_rng(seed)
    priors, test = rng.dirichlet(np.ones(3)), rng.dirichlet(np.ones(4), 3).T
    costs = rng.normal(size=(5, 3))

    def best_plan(table):
        plans = product(range(5), repeat=len(table))
        return min((costs[list(plan)] * table * priors).sum() for plan in plans)

    blind, informed, sure = best_plan(np.ones((1, 3))), best_plan(test), best_plan(np.eye(3))
    assert sure - 1e-12 <= informed <= blind + 1e-12
    found = bd.value_of_information(priors, test, bd.Loss(costs, rows="action"))
    assert_allclose([found.risk_without, found.risk_with], [blind, informed])
    assert_allclose([found.value, found.perfect], [blind - informed, blind - sure], atol=1e-12)
