"""Intervals for a cost, thresholds with a guarantee, and net benefit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import bayesdoc as bd
from bayesdoc.evaluation.confidence import allowed_alarms, row_size, upper_mean


@pytest.mark.result("Upper limit for a mean loss")
def test_the_limit_is_a_quantile_of_the_randomly_weighted_mean():
    rng = np.random.default_rng(0)
    for losses, counts, worst in (
        ([0, 1], [700, 300], 1000),
        ([0, 1, 50], [90, 8, 2], 50),
        ([-20, 0, 1, 20], [1, 500, 30, 3], 20),
        ([3], [2], 4),
    ):
        means = rng.dirichlet([*counts, 1], 200_000) @ [*losses, worst]
        limit = upper_mean(np.array(losses, float), np.array(counts, float), worst, 1.959964)
        assert np.mean(means > limit) == pytest.approx(0.025, abs=0.0015)


@pytest.mark.result("Upper limit for a mean loss")
@pytest.mark.parametrize(("wrong", "n"), [(0, 300), (1, 20), (7, 40), (40, 40), (10**5, 10**9)])
def test_under_the_zero_one_loss_it_is_clopper_and_pearsons(wrong, n):
    low = stats.beta.ppf(0.025, wrong, n - wrong + 1) if wrong else 0
    high = stats.beta.isf(0.025, wrong + 1, n - wrong) if wrong < n else 1
    report = bd.evaluate([0, 1], [1, 1], sample_weight=[wrong, n - wrong])
    assert_allclose(report.interval, (low, high), rtol=0.025 if wrong == 1 else 0.005)


@pytest.mark.result("Chance that a threshold breaks its limit")
def test_the_binomial_tail_bounds_the_chance_of_too_many_false_alarms():
    scores = np.sort(np.random.default_rng(0).random((20_000, 200)), axis=1)
    for k in (0, 4, 9):
        broken = np.mean(1 - scores[:, -1 - k] > 0.05)
        assert broken == pytest.approx(stats.binom.cdf(k, 200, 0.05), abs=0.008)
    for n in (0, 1, 58, 59, 200, 10**5):
        for limit, level in (0.05, 0.95), (0.001, 0.5), (0.9, 0.999):
            expected = np.sum(stats.binom.cdf(np.arange(n), n, limit) <= 1 - level) - 1
            assert allowed_alarms(n, limit, level) == expected


@pytest.mark.result("Sampling weight of one row")
def test_rescaled_weights_have_the_variance_of_the_weighted_mean():
    rng = np.random.default_rng(0)
    weights = np.repeat([1.0, 9.0], 200)
    losses = rng.normal(0, np.sqrt(weights), (5000, 400))
    variance = np.var(losses @ weights / weights.sum())
    e = np.sqrt(weights)
    counts = weights / row_size(weights, e)
    assert counts @ e**2 / counts.sum() ** 2 == pytest.approx(variance, rel=0.05)
    assert row_size(weights, 1 / e) == pytest.approx(weights @ weights / weights.sum())


@pytest.mark.result("Net benefit")
def test_net_benefit_is_the_cost_saved_against_no_alarm():
    i = np.arange(200)
    p = i * 37 % 101 / 100
    y, t = (i * 53 % 97 / 97 < p**2).astype(int), np.array([0.05, 0.2, 0.37, 0.5, 0.8, 0.95])
    saved = [y.mean() - np.where(p >= u, (1 - y) * u / (1 - u), y).mean() for u in t]
    # What `dca` of dcurves 1.1.7 returns for these rows.
    model = [0.318421052632, 0.23125, 0.166746031746, 0.125, 0.01, -0.04]
    everybody = [0.315789473684, 0.1875, -0.031746031746, -0.3, -2.25, -12.0]
    assert_allclose(saved, model)
    assert_allclose(bd.evaluate(y, p).decision_curve(t), [t, model, everybody])


@pytest.mark.result("Profile interval for a prior")
def test_the_limits_of_a_prior_lie_where_its_profile_has_fallen_enough():
    rng, n = np.random.default_rng(0), 2000
    lengths = rng.choice([4, 6, 8], n, p=[0.1, 0.3, 0.6]) + rng.normal(size=n)
    densities = stats.norm([4, 6, 8]).pdf(lengths[:, None])

    def surprise(j, t):
        def at(r):
            return -np.log(densities @ np.insert((1 - t) * np.array([r, 1 - r]), j, t)).sum()

        return optimize.minimize_scalar(at, bounds=(0, 1), method="bounded").fun

    found = bd.estimate_priors(special.softmax(np.log(densities), axis=1), None, level=0.95)
    for j in range(3):
        for t in found.low[j] + 1 / n, found.high[j] - 1 / n:
            fall = 2 * (surprise(j, t) - surprise(j, found.priors[j]))
            assert fall == pytest.approx(stats.chi2.ppf(0.95, 1), abs=0.05)
