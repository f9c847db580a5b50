"""Why empirical risk can be trusted for a rule that was chosen from finitely many."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

import bayesdoc as bd


def margin(rules, n, delta):
    return np.sqrt((np.log(rules) + np.log(2 / delta)) / (2 * n))


@pytest.mark.result("Bound for a finite family of rules")
def test_the_chances_of_misleading_add_up_to_less_than_delta():
    M, n, delta = sp.symbols("M n delta", positive=True)
    squared = (sp.log(M) + sp.log(2 / delta)) / (2 * n)
    assert sp.simplify(2 * M * sp.exp(-2 * n * squared) - delta) == 0
    for rules, size in (1, 40), (16, 40), (1000, 2000):
        errors = np.arange(size + 1)
        for risk in 0.02, 0.16, 0.5:
            misleading = abs(errors / size - risk) > margin(rules, size, 0.05)
            assert rules * stats.binom.pmf(errors[misleading], size, risk).sum() <= 0.05


@pytest.mark.result("ERM is nearly best in a finite family")
def test_the_best_threshold_on_a_sample_is_nearly_the_best_of_all():
    cuts, n, rng = np.linspace(2, 8, 13), 400, np.random.default_rng(0)
    expected = (stats.norm.sf(cuts, 4) + stats.norm.cdf(cuts, 6)) / 2
    for _ in range(20):
        y = rng.integers(2, size=n)
        chosen = (rng.normal(4 + 2 * y) > cuts[:, None]).astype(int)
        empirical = (chosen != y).mean(axis=1)
        furthest = abs(empirical - expected).max()
        assert furthest <= margin(len(cuts), n, 0.001)
        assert expected[empirical.argmin()] <= expected.min() + 2 * furthest
        assert [bd.empirical_risk(y, row) for row in chosen] == pytest.approx(empirical)
