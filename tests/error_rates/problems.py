"""Problems that the tests of bounds, curves and tuned rules share."""

import pytest
from scipy import stats

import bayesdoc as bd

N = bd.Gaussian


def problem(*densities, priors=None, loss=None):
    return bd.BayesClassifier(dict(enumerate(densities)), priors, loss)


COINS = problem(bd.Bernoulli([0.5] * 3), bd.Bernoulli([0.8] * 3))
PAIRS = {
    "line": problem(N(0, 1), N(2, 4), priors=[0.7, 0.3]),
    "space": problem(N([0, 0, 0], 1), N([1, 0, 1], [2, 0.5, 1]), priors=[0.4, 0.6]),
    "scipy": problem(stats.expon(), stats.gamma(3)),
    "coins": COINS,
    "sampled": problem(stats.multivariate_t([0, 0], df=4), stats.multivariate_t([1, 1], df=4)),
}
each_pair = pytest.mark.parametrize("known", PAIRS.values(), ids=PAIRS)
