"""Minimax and Neyman-Pearson."""

import numpy as np
import pytest
from scipy import stats

import bayesdoc as bd
from tests.error_rates.problems import COINS, N, each_pair, problem


def test_worked_minimax():
    safe = bd.minimax(problem(N(0, 1), N(2, 4)))
    assert safe.priors[0] == pytest.approx(0.352626, abs=1e-6)
    assert safe.classifier.regions()[1] == pytest.approx((-2.083043, 0.749710, 0), abs=1e-6)
    assert safe.risk.value == pytest.approx(0.245338, abs=1e-6)
    assert safe.alternative is None


def mixed_table(rule):
    tables = [
        bd.confusion(each or rule.classifier).table(rows="truth")
        for each in (rule.classifier, rule.alternative)
    ]
    return (1 - rule.chance) * tables[0] + rule.chance * tables[1]


@each_pair
@pytest.mark.parametrize("reject", [False, True])
def test_minimax_equalises_the_risks_at_the_worst_bayes_risk(known, reject):
    loss = bd.Loss([[0, 3], [1, 0], [0.3, 0.35]][: 2 + reject], rows="action")
    safe = bd.minimax(known.replace(loss=loss))
    risks = (mixed_table(safe) * loss.table(rows="truth")).sum(axis=1)
    slack = 2 * safe.risk.uncertainty + 1e-8
    assert risks == pytest.approx([safe.risk.value] * 2, abs=slack)
    assert bd.expected_risk(safe.classifier).value == pytest.approx(safe.risk.value, abs=slack)


def test_minimax_where_one_class_always_costs_more():
    safe = bd.minimax(problem(N(0, 1), N(2, 1), loss=bd.Loss([[0, 6], [1, 5]], rows="action")))
    assert (safe.priors[1], safe.risk.value) == pytest.approx((1, 5))
    assert safe.risk.uncertainty < 1e-9


def test_minimax_for_identical_classes_tosses_a_fair_coin():
    safe = bd.minimax(problem(N(0, 1), N(0, 1)))
    assert (safe.chance, safe.risk.value) == pytest.approx((0.5, 0.5))


def test_worked_neyman_pearson():
    test = bd.neyman_pearson(problem(N(0, 1), N(2, 1), priors=[0.9, 0.1]), size=0.05)
    assert test.classifier.boundary(0, 1).points == pytest.approx([1.644854], abs=1e-6)
    assert (test.size.value, test.power.value) == pytest.approx((0.05, 0.638760), abs=1e-6)
    assert test.alternative is None


@each_pair
@pytest.mark.parametrize("positive", [0, 1])
def test_neyman_pearson_has_its_size_and_power(known, positive):
    test = bd.neyman_pearson(known, 0.1, positive)
    found = mixed_table(test)[[1 - positive, positive], positive]
    assert found == pytest.approx([0.1, test.power.value], abs=2 * test.power.uncertainty + 1e-9)


def test_a_discrete_test_tosses_its_coin():
    test = bd.neyman_pearson(COINS, size=0.05)
    assert (test.chance, test.power.value) == pytest.approx((0.4, 0.4 * 0.512))
    assert test.predict(COINS.densities[0].sample(100_000, 0), rng=0).mean() == pytest.approx(
        0.05, abs=0.003
    )


def test_far_classes_need_less_than_the_size_allowed():
    test = bd.neyman_pearson(problem(N(0, 1), N(60, 1)))
    assert (test.size.value < 0.05, test.power.value) == (True, 1)
    assert test.predict([0, 60]).tolist() == [0, 1]


def test_a_model_that_dropped_its_only_feature_is_the_prior_rule():
    model = bd.QDA().fit(np.ones((5, 1)), [0, 0, 1, 1, 1])
    assert bd.bayes_error(model).value == pytest.approx(0.4)
    assert bd.roc_curve(model).area.value == pytest.approx(0.5)
    assert bd.error_reject_curve(model, [0.3, 0.45]).reject_rate.tolist() == [1, 0]


def test_mixtures_have_exact_rates():
    twin = bd.GaussianMixture([0.5, 0.5], [[-3], [3]], [[[1]], [[1]]])
    found = bd.confusion(problem(N(0, 1), twin))
    cut = np.arccosh(np.exp(4.5)) / 3
    exact = [2 * stats.norm.sf(cut), stats.norm.cdf(cut - 3) - stats.norm.cdf(-cut - 3)]
    assert (found.method, found.class_errors) == ("intervals", pytest.approx(exact, rel=1e-12))
