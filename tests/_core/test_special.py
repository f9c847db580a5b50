"""Special functions against mpmath and SciPy."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from bayesdoc._core import special as ours

SHAPES = [0.01, 0.5, 3.0, 25.0, 438.0]


@pytest.mark.parametrize("a", [1e-3, 2.5, 20.0, 1e4, 1e15])
def test_log_gamma_ratio(a):
    with mp.workdps(40):
        for b in (0, 0.5, 7, 400):
            expected = float(mp.loggamma(mp.mpf(a) + b) - mp.loggamma(a))
            assert ours.log_gamma_ratio(a, b) == pytest.approx(expected, rel=1e-14, abs=1e-14)


@pytest.mark.parametrize("a", SHAPES)
@pytest.mark.parametrize("b", SHAPES)
def test_incomplete_beta(a, b):
    z = np.array([-900, -30, -3, -0.1, 0, 0.1, 3, 30])
    with mp.workdps(40):
        expected = [mp.log(mp.betainc(a, b, 0, 1 / (1 + mp.exp(-v)), True)) for v in z.tolist()]
    assert_allclose(ours.log_beta_tail(a, b, z), np.array(expected, float), rtol=1e-13, atol=1e-13)


@pytest.mark.parametrize("a", [0.05, 1, 438, 1e7])
@pytest.mark.parametrize("b", [0.05, 1, 544, 3e7])
def test_beta_quantiles(a, b):
    for share in (1e-9, 0.025, 0.5):
        found = special.expit(ours.beta_log_odds(a, b, share))
        assert found == pytest.approx(special.betaincinv(a, b, share), rel=1e-8, abs=0)


@pytest.mark.parametrize("dof", [0.3, 1, 4, 60, 1e5, 1e14])
def test_student_tails_and_quantiles(dof):
    t = np.array([-np.inf, -5, -0.01, 0, 0.01, 1, 1.8, 5, 30, np.inf])
    assert_allclose(ours.student_tail(t, dof), stats.t.sf(t, dof), rtol=1e-11)
    for outside in (0.5, 0.45, 0.025, 1e-7):
        assert ours.student_reach(outside, dof) == pytest.approx(stats.t.isf(outside, dof))


@pytest.mark.parametrize("shape", [0.3, 4, 60, 1e5, 1e9])
def test_gamma_quantiles(shape):
    assert_allclose(
        ours.gamma_interval(shape, 0.025), stats.gamma.interval(0.95, shape), rtol=1e-10
    )


@pytest.mark.parametrize("outside", [0.5, 0.4, 0.025, 1e-8, 1e-17, 1e-300])
def test_normal_reach(outside):
    assert ours.normal_reach(outside) == pytest.approx(stats.norm.isf(outside), abs=1e-13)


def test_many_beta_quantiles_at_once():
    a, b = 10 ** np.random.default_rng(0).uniform(-1, 6, (2, 300))
    found = special.expit(ours.all_beta_log_odds(a, b, 0.025))
    assert_allclose(found, special.betaincinv(a, b, 0.025), rtol=1e-9)
