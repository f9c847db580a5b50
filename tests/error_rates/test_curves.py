"""ROC and error-reject curves."""

import numpy as np
import pytest
from scipy import stats

import bayesdoc as bd
from tests.error_rates.problems import PAIRS, N, each_pair, problem


def test_the_binormal_roc():
    roc = bd.roc_curve(problem(N(0, 1), N(1.5, 1)))
    np.testing.assert_allclose(
        roc.detection, stats.norm.sf(stats.norm.isf(roc.false_alarm) - 1.5), atol=1e-12
    )
    cuts = roc.log_threshold / 1.5 + 0.75
    np.testing.assert_allclose(roc.false_alarm, stats.norm.sf(cuts), atol=1e-12)
    assert abs(roc.area.value - stats.norm.cdf(1.5 / 2**0.5)) <= roc.area.uncertainty < 1e-12


@each_pair
@pytest.mark.parametrize("positive", [0, 1])
def test_the_roc_agrees_with_scores_and_with_confusion(known, positive):
    roc = bd.roc_curve(known, positive)
    scores = [
        known.predict_log_proba(p.sample(20_000, k)) @ [-1, 1] for k, p in known.densities.items()
    ]
    area = stats.mannwhitneyu(*np.round(scores[::-1], 9)).statistic / 20_000**2
    assert roc.area.value == pytest.approx(area, abs=0.008)
    assert np.trapezoid(roc.detection, roc.false_alarm) == pytest.approx(roc.area.value, abs=1e-4)
    assert (roc.false_alarm[[0, -1]].tolist(), roc.detection[[0, -1]].tolist()) == ([0, 1], [0, 1])
    table = bd.confusion(known)
    expected = table.table(rows="truth")[[1 - positive, positive], positive]
    np.testing.assert_allclose(
        roc.operating_point, expected, atol=table.uncertainty + roc.uncertainty + 1e-12
    )


@pytest.mark.parametrize(
    "known",
    [
        *PAIRS.values(),
        problem(N(0, 1), N(2, 1), N(3, 2)),
        problem(*(bd.Bernoulli([p] * 4) for p in (0.2, 0.5, 0.7))),
        problem(N([0, 0], 1), N([2, 0], 1), N([0, 2], 2)),
    ],
)
def test_the_error_reject_curve_agrees_with_confusion(known):
    curve = bd.error_reject_curve(known, costs=[0.05, 0.3, 0.9])
    for cost, rejected, error in zip(curve.cost, curve.reject_rate, curve.error, strict=True):
        table = bd.confusion(known.replace(loss=known.loss.with_reject(cost)))
        slack = curve.uncertainty + table.uncertainty + 1e-12
        assert (rejected, error) == pytest.approx(
            (table.reject_rate.value, table.error.value), abs=slack
        )
