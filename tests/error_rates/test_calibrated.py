"""Regions, boundaries and rates of a calibrated rule, against what it predicts."""

import numpy as np
import pytest
from scipy import stats

import bayesdoc as bd
from tests.error_rates.problems import N, problem


def calibrated(*densities, slopes=(0.3, 0.8), reject=0.3):
    K = len(densities)
    known = problem(*densities, priors=np.arange(2, K + 2) / np.arange(2, K + 2).sum())
    calibration = bd.Calibration(*slopes, [0.5, -0.4, 0.1][:K])
    loss = None if reject is None else known.loss.with_reject(reject)
    return known.replace(calibration=calibration, loss=loss)


def positions(rule, actions):
    return (np.asarray(actions, object)[:, None] == rule.actions.astype(object)).argmax(axis=1)


def counted(rule, n=30_000):
    chosen = [rule.decide(p.sample(n, rng=1)).index for p in rule.class_densities]
    return np.array([np.bincount(each, minlength=len(rule.actions)) for each in chosen]) / n


BLOB = bd.GaussianMixture([0.5, 0.5], [[0, 0], [3, 1]], [np.eye(2)] * 2)
LINES = {
    "pair": calibrated(N(0, 1), N(2, 4)),
    "equal variances": calibrated(N(4, 1), N(10, 1), reject=None),
    "no logarithm": calibrated(N(0, 1), N(2, 4), slopes=(2, 0)),
    "far thresholds": calibrated(N(0, 1), N(1, 0.0001), slopes=(1e-9, 0.1), reject=0.2),
    "identical": calibrated(N(0, 1), N(0, 1), reject=None),
    "three": calibrated(N(0, 1), N(2, 4), N(3.5, 0.4)),
    "three, flat": calibrated(N(0, 1), N(2, 1), N(4, 1), slopes=(1e-3, 0.3)),
    "tied on a stretch": calibrated(stats.uniform(0, 2), stats.uniform(1, 2), reject=None),
    "tied at a point": calibrated(bd.StudentT(-1, 1, 3), bd.StudentT(1, 1, 3), reject=None),
}
SPACES = {
    "contour": calibrated(N([0, 0, 0], 1), N([1, 0, 1], [2, 0.5, 1])),
    "lines": calibrated(BLOB, N([1, 1], 2)),
    "enumeration": calibrated(bd.Bernoulli([0.25, 0.25]), bd.Bernoulli([0.75, 0.75]), reject=None),
    "monte carlo": calibrated(N([0, 0], 1), N([2, 0], 2), N([0, 2], 1)),
}
RULES = LINES | SPACES


@pytest.mark.parametrize("name", LINES)
def test_regions_and_points_are_where_predict_changes(name):
    rule, x = LINES[name], np.sinh(np.linspace(-8, 8, 20_000))
    if name == "tied on a stretch":
        x = np.linspace(0.001, 2.999, 1000)
    lower, upper, actions = zip(*rule.regions(), strict=True)
    assert (np.subtract(upper, lower) > 1e-6).all()
    found = positions(rule, actions)[np.searchsorted(lower, x) - 1]
    np.testing.assert_array_equal(found, rule.decide(x).index)
    ahead = np.diff(rule.decide(x).risks[:, :2])[:, 0] > 0
    changes = np.flatnonzero(np.diff(ahead))
    points = rule.boundary(0, 1).points
    np.testing.assert_array_equal(
        x.searchsorted(points[(points > x[0]) & (points < x[-1])]) - 1, changes
    )


@pytest.mark.parametrize("name", RULES)
def test_the_table_counts_what_predict_does(name):
    found = bd.confusion(RULES[name], samples=50_000)
    assert found.method == (name if name in SPACES else "intervals")
    assert found.uncertainty < (0.02 if name == "monte carlo" else 1e-7)
    np.testing.assert_allclose(found.table(rows="truth"), counted(RULES[name]), atol=0.012)


def test_the_exact_methods_agree():
    plane = calibrated(N([0, 0], 1), N([1, 1], [2, 0.5]))
    scanned = calibrated(stats.norm(0, 1), stats.norm(2, 2))
    for a, b in [
        (bd.expected_risk(plane, method="lines"), bd.expected_risk(plane, method="contour")),
        (bd.expected_risk(LINES["pair"]), bd.expected_risk(LINES["pair"], method="contour")),
        (bd.expected_risk(LINES["pair"]), bd.expected_risk(scanned)),
    ]:
        assert abs(a - b) <= a.uncertainty + b.uncertainty < 1e-7


@pytest.mark.parametrize("name", ["contour", "monte carlo"])
def test_the_quadric_holds_where_it_says(name):
    rule = SPACES[name]
    X = rule.sample(5000, rng=0)[0]
    X = X[np.argmax([p.logpdf(X) for p in rule.class_densities], axis=0) < 2]
    boundary, risks = rule.boundary(0, 1), rule.decide(X).risks
    np.testing.assert_array_equal(boundary(X) > 0, risks[:, 0] < risks[:, 1])
    assert ("wherever 0 or 1" in repr(boundary)) == (len(rule.classes) > 2)


@pytest.mark.parametrize(("form", "name"), [(bd.qdf, "contour"), (bd.ldf, "equal variances")])
def test_two_discriminants_rank_as_the_posteriors_do(form, name):
    rule = RULES[name]
    X = np.random.default_rng(0).uniform(-2, 9, (5000, rule.n_features))
    ranked = np.argmax([g(X) for g in form(rule).values()], axis=0)
    np.testing.assert_array_equal(ranked, rule.predict_proba(X).argmax(axis=1))


@pytest.mark.parametrize("name", ["pair", "tied on a stretch", "contour", "enumeration"])
def test_the_roc_curve_stays_and_its_operating_point_moves(name):
    rule = RULES[name]
    curve = bd.roc_curve(rule)
    assert curve.area == bd.roc_curve(rule.replace(calibration=None)).area
    assert curve.operating_point == pytest.approx(bd.confusion(rule).table(rows="truth")[:, 1])


@pytest.mark.parametrize("name", ["pair", "three", "contour", "enumeration", "monte carlo"])
def test_the_error_reject_curve_is_that_of_the_rule(name):
    rule = RULES[name].replace(loss=None)
    curve = bd.error_reject_curve(rule, [0.1, 0.3, 0.7], samples=20_000)
    for cost, rejected, error in zip(curve.cost, curve.reject_rate, curve.error, strict=True):
        table = bd.confusion(rule.replace(loss=rule.loss.with_reject(cost)), samples=20_000)
        expected = table.reject_rate, table.error
        assert (rejected, error) == pytest.approx(expected, abs=curve.uncertainty + 1e-9)


def test_the_bayes_error_is_still_the_floor():
    rule = LINES["pair"].replace(loss=None)
    assert bd.bayes_error(rule) == bd.bayes_error(rule.replace(calibration=None))
    assert bd.bayes_error(rule) < bd.confusion(rule).error - 0.01


def test_tuned_rules_decide_as_they_state():
    rule = SPACES["contour"]
    test, safe = bd.neyman_pearson(rule, 0.1), bd.minimax(rule)
    assert counted(test.classifier)[:, 1] == pytest.approx([0.1, test.power], abs=0.01)
    risks = (counted(safe.classifier) * rule.loss.costs.T).sum(axis=1)
    assert risks == pytest.approx([safe.risk] * 2, abs=0.01)


@pytest.mark.parametrize("slopes", [(0, 1), (-1, 0), (1, -1), (np.nan, 0)])
def test_a_calibration_that_does_not_rise_is_refused(slopes):
    with pytest.raises(ValueError, match="calibration"):
        calibrated(N(0, 1), N(1, 1), slopes=slopes)


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    X = rng.normal(y, 1)[:, None] + rng.normal(0, 0.1, (2000, 4))  # one feature, four times
    return bd.GaussianNB(loss=bd.Loss([[0, 5], [1, 0]], rows="action")).fit(X, y)


def test_a_model_fitted_with_a_loss_is_rated_by_what_it_predicts(model):
    assert model.classifier_.calibration is not None
    table = bd.confusion(model).table(rows="truth")
    np.testing.assert_allclose(table, counted(model.classifier_), atol=0.012)


CALLS = [
    bd.bayes_error,
    bd.expected_risk,
    bd.confusion,
    lambda given: bd.confusion(given).error,
    bd.chernoff_bound,
    bd.bhattacharyya_bound,
    bd.roc_curve,
    lambda given: bd.error_reject_curve(given, [0.2]),
    bd.minimax,
    bd.neyman_pearson,
]


@pytest.mark.parametrize("call", CALLS)
def test_a_result_from_fitted_densities_says_so(call, model):
    result = call(model)
    for text in str(result), repr(result), f"{result}":
        assert text.count("only if the fitted densities are true") == 1
        assert "bd.evaluate(y, bd.leave_one_out(model, X, y), loss)" in text
        assert "±" not in text
        assert "uncertainty" not in text
    assert "fitted" not in repr(call(bd.datasets.fish()))


def test_the_mark_follows_the_densities(model):
    fitted = model.classifier_
    known = fitted.replace(densities=dict(fitted.densities))
    assert bd.expected_risk(fitted.replace(priors=[0.1, 0.9], loss=None)).estimated
    assert bd.expected_risk(known, truth=model).estimated
    assert bd.expected_risk(known.replace(estimated=True)).estimated
    assert not bd.expected_risk(model, truth=known).estimated
    assert not fitted.replace(estimated=False).replace(loss=None).estimated


def test_the_work_of_regions_grows_only_as_the_classes_do(monkeypatch):
    rng, calls, own = np.random.default_rng(0), [], bd.Gaussian.checked_log_density
    known = problem(*(N(k, rng.uniform(0.3, 2)) for k in range(40)))
    rule = known.replace(calibration=bd.Calibration(0.3, 0.8, rng.normal(0, 0.2, 40)))
    monkeypatch.setattr(bd.Gaussian, "checked_log_density", lambda *a: calls.append(1) or own(*a))
    lower, _, actions = zip(*rule.regions(), strict=True)
    assert len(calls) < 100 * 40
    x = np.linspace(-20, 60, 5000)
    np.testing.assert_array_equal(np.take(actions, np.searchsorted(lower, x) - 1), rule.predict(x))


def test_a_region_between_two_points_of_the_scan_is_found():
    rule = calibrated(N(0, 1), N(2, 4), N(3.5, 0.4), reject=None)
    x = np.linspace(2, 5, 300_001)
    doubt = 1 - rule.predict_proba(x)[:, 2]
    rule = rule.replace(loss=rule.loss.with_reject(doubt.min() + 1e-9))
    (region,) = (each for each in rule.regions() if each.action == 2)
    assert region.lower < x[doubt.argmin()] < region.upper < region.lower + 1e-3
