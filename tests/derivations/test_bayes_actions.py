"""Bayes actions for a numerical loss, and the prior that the minimax rule guards against."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import optimize, stats

import bayesdoc as bd


@pytest.mark.result("The mean and the median are Bayes actions")
def test_squared_loss_gives_the_mean_and_absolute_loss_the_median():
    y, a = sp.symbols("y a", positive=True)
    density = sp.exp(-y)  # skewed, with mean 1 and median ln 2
    squared = sp.integrate((y - a) ** 2 * density, (y, 0, sp.oo))
    below = sp.integrate((a - y) * density, (y, 0, a))
    above = sp.integrate((y - a) * density, (y, a, sp.oo))
    assert sp.solve(squared.diff(a), a) == [1]
    assert sp.solve((below + above).diff(a), a) == [sp.log(2)]

    values = stats.expon.ppf((np.arange(1001) + 0.5) / 1001)
    guesses = np.linspace(0, 2, 201)
    differences = values - guesses[:, None]
    for table, best in [(differences**2, 1), (abs(differences), np.log(2))]:
        decision = bd.decide(np.full(1001, 1 / 1001), bd.Loss(table, rows="action"))
        assert_allclose(guesses[decision.index], best, atol=0.005)


@pytest.mark.result("The minimax rule equalises the risks")
def test_the_equalising_prior_has_the_greatest_bayes_risk():
    def class_risks(q):
        cut = 5 + np.log(q / (5 * (1 - q))) / 2
        return np.array([stats.norm.sf(cut, 4), 5 * stats.norm.cdf(cut, 6)])

    equalising = optimize.brentq(lambda q: class_risks(q) @ [1, -1], 0.01, 0.99)
    worst = optimize.minimize_scalar(lambda q: -class_risks(q) @ [q, 1 - q], bounds=(0.01, 0.99))
    assert_allclose(worst.x, equalising, atol=1e-4)

    loss = bd.Loss([[0, 5], [1, 0]], rows="action")
    safe = bd.minimax(bd.BayesClassifier({m: bd.Gaussian(m, 1) for m in (4, 6)}, loss=loss))
    assert_allclose([safe.priors[0], safe.risk.value], [equalising, -worst.fun], rtol=1e-6)
