"""The Chernoff and Bhattacharyya bounds."""

import numpy as np
import pytest

import bayesdoc as bd
from tests.error_rates.problems import N, problem


@pytest.mark.parametrize(
    ("first", "second", "bhattacharyya", "chernoff"),
    [
        (N(4, 1), N(10, 1), 0.0055544982691211532, 0.0055544982691211532),
        (N([3, 6], [0.5, 2]), N([3, -2], 2), 0.0081910027213096668, 0.0081899168393950045),
        (N([0] * 8, 1), N([0] * 8, 4), 0.2048, 0.19603701671114001),
    ],
)
def test_worked_bounds(first, second, bhattacharyya, chernoff):
    known = problem(first, second)
    assert float(bd.bhattacharyya_bound(known)) == pytest.approx(bhattacharyya, rel=1e-13)
    assert float(bd.chernoff_bound(known)) == pytest.approx(chernoff, rel=1e-13)


@pytest.mark.parametrize("seed", range(12))
def test_the_error_lies_under_its_bounds(seed):
    rng = np.random.default_rng(seed)
    d, K = (1, 4) if seed % 2 else (6, 2)
    gaussians = [N(rng.normal(0, seed / 4, d), rng.uniform(0.5, 2, d)) for _ in range(K)]
    known = problem(*gaussians, priors=rng.dirichlet([0.5] * K))
    chain = [float(f(known)) for f in (bd.bayes_error, bd.chernoff_bound, bd.bhattacharyya_bound)]
    assert (np.diff(chain) >= -1e-14).all()
