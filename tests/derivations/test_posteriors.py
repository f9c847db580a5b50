"""Bayes' rule from a table of joint probabilities, and the margin of a decision."""

from itertools import product

import mpmath
import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import special

import bayesdoc as bd
from bayesdoc.decision.bayes_rule import log_joint_scores, softmax

# Rows are observations, and columns are classes.
JOINT = np.array(sp.symbols("j:2:3", positive=True)).reshape(2, 3)
TABLE = np.random.default_rng(0).dirichlet(np.ones(15)).reshape(5, 3)


def factors(joint):
    """Return the likelihoods and the priors."""
    return joint / joint.sum(axis=0), joint.sum(axis=0)


@pytest.mark.result("Log joint score")
def test_a_score_is_the_logarithm_of_the_joint_probability():
    likelihoods, priors = factors(JOINT)
    assert sp.simplify(sp.exp(sp.log(likelihoods[0, 0]) + sp.log(priors[0])) - JOINT[0, 0]) == 0
    likelihoods, priors = factors(TABLE)
    assert_allclose(log_joint_scores(np.log(likelihoods), priors), np.log(TABLE).T)


@pytest.mark.result("Bayes' rule")
@pytest.mark.parametrize("n", [0, 1, 333, 334])
@pytest.mark.parametrize("shift", [0, -1e4, 1e4])
@pytest.mark.parametrize("first", [0, -590, -610, 800, -np.inf])
def test_softmax_takes_any_scores_and_leaves_them_alone(n, shift, first):
    scores = np.random.default_rng(0).normal(shift, 1, (3, n))
    scores[0, -1:] += first
    scores.setflags(write=False)
    assert_allclose(softmax(scores), special.softmax(scores, axis=0), rtol=1e-12)


@pytest.mark.result("Evidence")
def test_the_evidence_is_the_marginal_of_the_observation():
    assert sp.simplify(np.dot(*factors(JOINT))[0] - JOINT[0].sum()) == 0
    assert_allclose(bd.evidence(*factors(TABLE)), TABLE.sum(axis=1))


@pytest.mark.result("Bayes' rule")
def test_the_posterior_is_the_conditional_of_the_class():
    likelihoods, priors = factors(JOINT)
    by_bayes = likelihoods[0, 0] * priors[0] / likelihoods[0].dot(priors)
    assert sp.simplify(by_bayes - JOINT[0, 0] / JOINT[0].sum()) == 0
    assert_allclose(bd.posterior(*factors(TABLE)), TABLE / TABLE.sum(axis=1, keepdims=True))


@pytest.mark.result("Bayes' rule in logarithms")
def test_subtracting_the_largest_score_changes_nothing():
    *s, m = sp.symbols("s1:4 m", real=True)
    shifted = (s[0] - m) - sp.log(sum(sp.exp(score - m) for score in s))
    assert sp.simplify(sp.exp(shifted) - sp.exp(s[0]) / sum(map(sp.exp, s))) == 0
    logs, priors = [-5000.0, -5060.0, -9000.0], [0.2, 0.3, 0.5]
    with mpmath.workdps(60):
        joint = [mpmath.exp(value) * prior for value, prior in zip(logs, priors, strict=True)]
        exact = [float(mpmath.log(each / sum(joint))) for each in joint]
    assert_allclose(bd.log_posterior(logs, priors), exact, rtol=1e-11)


@pytest.mark.result("A decision survives half its margin")
def test_half_the_margin_is_just_what_a_decision_survives():
    """Risks are linear in the loss, so the worst change is at a corner of the box."""
    table, posteriors = np.array([[0, 5], [1, 0], [0.9, 0.9]]), np.array([0.75, 0.25])
    risks = table @ posteriors
    margin = np.diff(np.sort(risks))[0]
    corners = np.reshape(list(product([-1, 1], repeat=6)), (-1, 3, 2))
    for share, survives in [(0.499, True), (0.501, False)]:
        chosen = ((table + share * margin * corners) @ posteriors).argmin(axis=1)
        assert (chosen == risks.argmin()).all() == survives
    fish = bd.datasets.fish().replace(priors=posteriors)
    assert fish.explain(7, bd.Loss(table, rows="action")).margin == pytest.approx(margin)
