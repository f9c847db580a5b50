"""A calibrated rule for two classes is a list of thresholds, and so an uncalibrated rule."""

import mpmath as mp
import numpy as np
import pytest

import bayesdoc as bd
from bayesdoc.discriminants.regions.thresholds import costs_for_thresholds, ratio_before_calibration


@pytest.mark.result("Calibrated log likelihood ratio")
@pytest.mark.parametrize(("a", "c"), [(1, 0), (0.3, 0.8), (1e-9, 0.5), (5, 1e-9)])
def test_calibrated_log_likelihood_ratio(a, c):
    ratios, b = [-1e8, -30, -0.5, 1e-6, 2, 700], [0.5, -0.25]
    with mp.workdps(40):
        psi = [a * mp.mpf(h) + c * mp.sign(h) * mp.log1p(abs(h)) for h in ratios]
        for h, expected in zip(ratios, psi, strict=True):
            gaps = [mp.mpf(max(h, 0)), mp.mpf(max(-h, 0))]
            scores = [bias - a * g - c * mp.log1p(g) for bias, g in zip(b, gaps, strict=True)]
            assert abs(scores[1] - scores[0] - (expected + b[1] - b[0])) < 1e-25
    found = ratio_before_calibration(np.array(psi, float), a, c)
    np.testing.assert_allclose(found, ratios, rtol=1e-13)


@pytest.mark.result("A loss for any thresholds")
def test_a_loss_for_any_thresholds():
    tau, h = np.array([-25, -1, 0.5, 30]), np.linspace(-40, 40, 1000)
    costs = np.array([[np.exp(tau[:i] / 2).sum(), np.exp(-tau[i:] / 2).sum()] for i in range(5)])
    np.testing.assert_array_equal((costs @ np.exp([0 * h, h])).argmin(axis=0), tau.searchsorted(h))
    np.testing.assert_allclose(costs_for_thresholds(tau), costs)
    loss = bd.Loss(costs, rows="action", classes=[0, 1], actions=list("abcde"))
    rule = bd.BayesClassifier({0: bd.Gaussian(-0.5, 1), 1: bd.Gaussian(0.5, 1)}, loss=loss)
    np.testing.assert_allclose([region.lower for region in rule.regions()[1:]], tau)
