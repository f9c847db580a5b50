"""The calibration map, the slopes of its loss, and the gain that chance alone gives."""

import numpy as np
import pytest
import sympy as sp
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import bayesdoc as bd
from bayesdoc.decision import calibration
from bayesdoc.decision.calibration import calibrated_scores, calibration_slopes, gain_by_chance


@pytest.mark.result("Calibrated scores")
def test_the_map_undoes_repeated_evidence_heavy_tails_and_a_wrong_prior():
    logs = stats.norm([[4], [6], [9]]).logpdf(np.linspace(0, 12, 25))
    prior = np.log([0.2, 0.3, 0.5])
    mended = calibrated_scores(3 * logs, bd.Calibration(1 / 3, 0, prior))
    assert_allclose(special.softmax(mended, 0), special.softmax(logs + prior[:, None], 0))

    # At the first class's centre, the others' gaps are r² / 2, and a t with ν = 2 has ln(1 + gap).
    gaussian, student = (d.logpdf([[0], [3], [30]]) for d in (stats.norm, stats.t(2)))
    mended = calibrated_scores(gaussian, bd.Calibration(0, 1.5, np.zeros(3)))
    assert_allclose(special.softmax(mended), special.softmax(student))


@pytest.mark.result("Slopes of the calibrated log loss")
def test_the_slopes_are_the_derivatives_of_the_log_loss():
    theta, b = sp.symbols("a c"), sp.symbols("b1:4")
    u = np.array([[0, -1.5, -4], [0, -np.log(2.5), -np.log(5)]])
    scores = [b[k] + theta[0] * u[0, k] + theta[1] * u[1, k] for k in range(3)]
    loss = 2 * (sp.log(sum(map(sp.exp, scores))) - scores[1])
    at = dict(zip((*theta, *b), (0.4, 0.7, 0.1, -0.3, 0.2), strict=True))
    first = [float(loss.diff(x).subs(at)) for x in at]
    second = np.array(sp.hessian(loss, list(at)).subs(at), float)

    p = special.softmax([float(score.subs(at)) for score in scores])[:, None]
    expected, *curvatures = calibration_slopes(u[:, :, None], p, np.array([2.0]))
    found = expected - 2 * np.append(u[:, 1], [0, 1, 0]), *curvatures
    for ours, theirs in zip(found, (first, second[:2, :2], second[:2, 2:]), strict=True):
        assert_allclose(ours, theirs)


@pytest.mark.result("Slopes of the calibrated log loss")
@pytest.mark.parametrize(("K", "few"), [(2, 200), (5, 200), (30, 0)])
@pytest.mark.parametrize("power", [0.3, 1, 2, -1])
def test_newton_reaches_the_bounded_minimum(K, few, power, monkeypatch):
    monkeypatch.setattr(calibration, "FEW_CLASSES", few)
    rng, n = np.random.default_rng(K), 400
    logs = special.log_softmax(rng.normal(0, 2, (K, n)), axis=0)
    truth = (logs + rng.gumbel(size=logs.shape)).argmax(axis=0)
    scores = np.sign(power) * -((logs.max(axis=0) - logs) ** abs(power))
    gaps = scores.max(axis=0) - scores
    inputs = -np.array([gaps, np.log1p(gaps)])
    targets = np.eye(K)[:, truth] * (1 - 1 / (n + 2)) + 1 / (n + 2) / K

    def loss(x):
        found = special.log_softmax(np.tensordot(x[:2], inputs, 1) + x[2:, None], axis=0)
        prior = calibration.SLOPE_PRECISION * x[:2] @ x[:2]
        return (prior + calibration.BIAS_PRECISION * x[2:] @ x[2:]) / 2 - (targets * found).sum()

    best = optimize.minimize(loss, np.zeros(K + 2), bounds=[(0, None)] * 2 + [(None, None)] * K)
    fit = calibration.fit_softmax(inputs, np.zeros((K, n)), truth, np.ones(n), [0, 1])
    assert fit.slopes.min() > 0
    assert loss(np.append(fit.slopes, fit.biases)) == pytest.approx(best.fun, abs=0.02)


@pytest.mark.result("Gain by chance")
@pytest.mark.parametrize("f", [2, 3, 10, 1000])
def test_chance_exceeds_the_gain_once_in_a_hundred_times(f):
    assert stats.chi2(f).sf(2 * gain_by_chance(f)) == pytest.approx(0.01, rel=0.03)
