"""`evaluate` against scikit-learn, sums by hand and simulation."""

import math
import pickle
import tracemalloc
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, softmax
from scipy.stats import binom
from sklearn import metrics

import bayesdoc as bd

RNG = np.random.default_rng(0)
Y = (RNG.random(600) < 0.3).astype(int)
SECOND = expit(RNG.normal(2 * Y - 1.8)).round(2).clip(0.01, 0.99)  # with many ties
P = np.column_stack([1 - SECOND, SECOND])
LOSS = bd.Loss([[0, 5], [1, 0]], rows="action")
CARE = bd.Loss({"treat": {"well": 1, "ill": 0}, "wait": {"well": 0, "ill": 5}}, rows="action")
NAMES = np.array(["well", "ill"])[Y]


@pytest.mark.parametrize("w", [None, RNG.integers(4, size=600), RNG.random(600)])
def test_figures_and_curves_are_scikit_learns(w):
    report, given = bd.evaluate(Y, P, LOSS, sample_weight=w), {"sample_weight": w}
    decision = bd.decide(P, LOSS)
    table = metrics.confusion_matrix(Y, decision.action, **given)
    assert_allclose(report.table(rows="truth"), table)
    assert_allclose(report.table(rows="action"), table.T)
    assert_allclose(report.cost, (table * LOSS.table(rows="truth")).sum() / table.sum())
    assert_allclose(report.promised, np.average(decision.risk, weights=w))
    assert_allclose(report.baseline, np.average(1 - Y, weights=w))
    assert_allclose(report.savings, 1 - report.cost / report.baseline)
    assert_allclose(report.log_loss, metrics.log_loss(Y, P, **given))
    assert_allclose(report.brier, metrics.brier_score_loss(Y, SECOND, **given))
    F, D, cuts = metrics.roc_curve(Y, SECOND, drop_intermediate=False, **given)
    assert_allclose(report.roc()[:3], [cuts, F, D])
    assert_allclose(report.roc().area, metrics.roc_auc_score(Y, SECOND, **given))
    precision, recall, cuts = metrics.precision_recall_curve(Y, SECOND, **given)
    found = report.precision_recall()
    assert_allclose(found[:3], [cuts[::-1], precision[-2::-1], recall[-2::-1]])
    assert_allclose(found.average_precision, metrics.average_precision_score(Y, SECOND, **given))


def test_many_classes():
    y = RNG.integers(4, size=500)
    Q = softmax(RNG.normal(size=(500, 4)) + np.eye(4)[y], axis=1)
    report, sure, right = bd.evaluate(y, Q), Q.max(axis=1), Q.argmax(axis=1) == y
    assert repr(report) == repr(bd.evaluate(y, Q, bd.Loss.zero_one(range(4))))
    assert_allclose(report.brier, metrics.brier_score_loss(y, Q))
    area = bd.evaluate(y, Q, positive=2).roc().area
    assert_allclose(area, metrics.roc_auc_score(y == 2, Q[:, 2]))
    for cut, *shares in list(zip(*report.error_reject(), strict=True))[::50]:
        kept = sure >= cut
        expected = np.mean([~kept, kept & ~right, kept * (1 - sure)], axis=1)
        assert_allclose(shares, expected, atol=1e-12)
    bins, top = report.reliability(2), sure >= sure.max() / 2
    assert_allclose(bins.stated, [sure[~top].mean(), sure[top].mean()])
    assert_allclose(bins.observed, [right[~top].mean(), right[top].mean()])
    assert_allclose(bins.high[1], bd.evaluate(right[top], np.zeros(top.sum(), bool)).interval.high)


def test_every_form_of_input_gives_the_same_cost():
    expected, order = bd.evaluate(Y, P, LOSS), RNG.permutation(600)
    frame = pd.DataFrame(P, columns=["well", "ill"], index=np.arange(600) + 7)
    decision = bd.decide(frame, CARE)
    for report in (
        bd.evaluate(Y, SECOND, LOSS),
        bd.evaluate(Y.astype(bool), SECOND[:, None].tolist(), LOSS),
        bd.evaluate(Y.astype(float), (SECOND > 1 / 6).astype(float), LOSS),
        bd.evaluate(NAMES, SECOND, CARE, positive="ill"),
        bd.evaluate(NAMES, P, CARE, ["well", "ill"]),
        bd.evaluate(NAMES, {"ill": SECOND, "well": 1 - SECOND}, CARE),
        bd.evaluate(pd.Series(NAMES, frame.index), frame.iloc[order], CARE),
        bd.evaluate(NAMES, frame.to_dict("records"), CARE),
        bd.evaluate(NAMES, decision, CARE),
        bd.evaluate(list(NAMES), list(decision.action), CARE),
    ):
        assert (report.cost, report.interval) == (expected.cost, expected.interval)
        assert report.promised is None or report.promised == pytest.approx(expected.promised)
    assert bd.evaluate(Y, bd.decide(P)).promised == pytest.approx(bd.evaluate(Y, P).promised)


def test_row_costs():
    amounts, w = RNG.lognormal(size=600), RNG.integers(2, size=600)
    loss = bd.Loss({0: {0: 0, 1: amounts}, 1: {0: 1, 1: 0}}, rows="action")
    report = bd.evaluate(Y, P, loss, sample_weight=w)
    paid = np.where(SECOND * amounts > 1 - SECOND, 1 - Y, Y * amounts)
    assert_allclose(report.cost, np.average(paid, weights=w))
    assert_allclose(report.baseline, min(w @ (Y * amounts), w @ (1 - Y)) / w.sum())
    assert abs(report.calibration_gain) < 0.05


def test_labelled_rows_are_matched_by_index():
    y = pd.Series(Y, index=np.arange(600) + 7)
    amounts, w, p = (pd.Series(each, y.index) for each in (*RNG.lognormal(size=(2, 600)), SECOND))

    def costs(amounts):
        return bd.Loss({0: {0: 0, 1: amounts}, 1: {0: 1, 1: 0}}, rows="action")

    expected = bd.evaluate(Y, P, costs(amounts.to_numpy()), sample_weight=w.to_numpy()).cost
    loss, back = costs(amounts[::-1]), p.sample(frac=1, random_state=0)
    for truth, given in (y, P), (Y, p), (y, back), (y, {0: 1 - back, 1: p}):
        assert bd.evaluate(truth, given, loss, sample_weight=w[::-1]).cost == expected
    actions = (back > 0.5).astype(int)
    assert bd.empirical_risk(y, actions, loss) == bd.evaluate(y, actions, loss).cost
    assert_allclose(bd.zero_one_loss(y, actions), (SECOND > 0.5) != Y)
    assert_allclose(bd.squared_loss(y, back), (Y - SECOND) ** 2)
    assert_allclose(bd.cross_entropy_loss(y, {0: 1 - back, 1: back}), bd.cross_entropy_loss(Y, P))


def test_probabilities_of_zero_and_one_are_not_taken_for_actions():
    assert bd.evaluate(Y, 1.0 - Y, positive=0).cost == 0
    loss = bd.Loss({"treat": {0: 1, 1: 0}, "wait": {0: 0, 1: 5}}, rows="action")
    assert bd.evaluate(Y, 1.0 * Y, loss).log_loss == 0


def test_whole_weights_are_copies_and_others_have_no_scale():
    w = RNG.integers(12, size=600)
    weighted = bd.evaluate(Y, P, LOSS, sample_weight=w)
    repeated = bd.evaluate(Y.repeat(w), P.repeat(w, axis=0), LOSS)
    assert_allclose(weighted.interval, repeated.interval)
    assert_allclose(weighted.threshold(), repeated.threshold())
    assert_allclose(weighted.reliability(), repeated.reliability())
    plain = bd.evaluate(Y, P, LOSS)
    for scale in 1 / 600, 1000.5:
        scaled = bd.evaluate(Y, P, LOSS, sample_weight=np.full(600, scale))
        assert_allclose(scaled.interval, plain.interval)
        assert_allclose(scaled.threshold(), plain.threshold())
        assert_allclose(scaled.reliability()[:4], plain.reliability()[:4])


def test_a_long_table_has_the_interval_of_its_counts():
    counts = [30_000, 900, 5000, 7]
    y, actions = np.array([0, 0, 1, 1]), np.array([0, 1, 1, 0])
    loss = bd.Loss([[0, 777.7], [1, 0]], rows="action")
    long = bd.evaluate(y.repeat(counts), actions.repeat(counts), loss)
    short = bd.evaluate(y, actions, loss, sample_weight=counts)
    assert_allclose(long.interval, short.interval, rtol=1e-5)


@pytest.mark.parametrize("misses", [0.3, 2, 3.8, 6])
def test_intervals_cover_with_a_rare_costly_class(misses):
    loss, n = bd.Loss([[0, 500], [1, 0]], rows="action"), 400
    y, ours, theirs = [1, 0, 1, 0], [0, 1, 1, 0], [1, 0, 0, 0]
    shares = np.array([misses, 0.2, 0.2, n - misses - 0.4]) / n
    cost, difference = shares @ [500, 1, 0, 0], shares @ [500, 1, -500, 0]

    @cache
    def covers(*counts):
        first, second = (bd.evaluate(y, a, loss, sample_weight=counts) for a in (ours, theirs))
        low, high = first.compare(second).interval
        error = math.sqrt(np.cov([500, 1, 0, 0], fweights=counts) / n)
        normal = abs(first.cost - cost) <= 1.96 * error
        return first.interval.low <= cost <= first.interval.high, low <= difference <= high, normal

    tests = np.random.default_rng(0).multinomial(n, shares, 4000)
    single, paired, normal = np.mean([covers(*counts) for counts in tests], axis=0)
    assert min(single, paired) >= 0.95 > normal


def test_intervals_cover_under_sampling_weights():
    rng, held = np.random.default_rng(0), 0
    y, w = np.repeat([0, 1], 100), np.repeat([0.0095, 0.0005], 100)
    for _ in range(200):
        actions = y ^ (rng.random(200) < np.repeat([0.05, 0.2], 100))
        low, high = bd.evaluate(y, actions, LOSS, sample_weight=w).interval
        held += low <= 0.95 * 0.05 + 0.05 * 0.2 * 5 <= high
    assert held >= 190


def test_a_mistake_that_was_not_seen_still_widens_the_interval():
    report = bd.evaluate(Y, Y, LOSS)
    assert_allclose(report.interval, (0, 5 * (1 - 0.025 ** (1 / 600))), rtol=0.005)


def test_pairing_shows_a_difference_that_separate_intervals_hide():
    better = np.where(np.arange(600) < 100, Y, SECOND > 0.5)
    first, second = bd.evaluate(Y, better), bd.evaluate(Y, P)
    assert first.interval.high > second.interval.low
    found, back = first.compare(second), second.compare(first)
    assert found.difference == pytest.approx(first.cost - second.cost)
    assert_allclose(found.interval, np.negative(back.interval)[::-1])
    assert "The first rule" in repr(found)
    assert "Neither" in repr(first.compare(first))
    assert first.compare().difference == pytest.approx(first.cost - first.baseline)


def test_fifty_nine_negatives_are_the_fewest_for_a_threshold():
    p, y = np.append(np.linspace(0.1, 0.6, 59), [0.6, 0.9]), [0] * 59 + [1, 1]
    assert bd.evaluate(y, p).threshold(0.05) == (0.6, 0, 0.5)
    with pytest.raises(ValueError, match="needs 59 negative rows, and there are 58"):
        bd.evaluate(y[1:], p[1:]).threshold(0.05)


@pytest.mark.parametrize("n", [3000, 80_000])
def test_calibration_gain_is_what_the_true_probabilities_save(n):
    rng = np.random.default_rng(0)
    y = (rng.random(n) < 0.1).astype(int)
    odds = 2 * rng.normal(2 * y) - 2 - math.log(9)
    true, wrong = bd.evaluate(y, expit(odds), LOSS), bd.evaluate(y, expit(3 * odds - 4), LOSS)
    assert wrong.calibration_gain == pytest.approx(wrong.cost - true.cost, rel=0.15)
    assert abs(true.calibration_gain) < 0.002


def test_calibration_gains_nothing_from_the_accidents_of_its_rows():
    rng = np.random.default_rng(0)
    reports = [bd.evaluate(np.arange(60) % 10, rng.dirichlet(np.ones(10), 60)) for _ in range(25)]
    assert np.mean([report.calibration_gain for report in reports]) < 0.02


def test_gains_and_infinite_losses():
    profit = bd.evaluate(Y, P, bd.Loss([[-1, 5], [0, 0]], rows="action"))
    assert (profit.baseline, math.isnan(profit.savings)) == (0, True)
    assert "nan" not in repr(profit)
    assert bd.evaluate(Y, P, bd.Loss([[-10, -5], [-9, -10]], rows="action")).savings > 0
    never = bd.Loss([[0, np.inf], [1, 0]], rows="action")
    assert bd.evaluate(Y, P, never).interval.high < 1
    risky, broken = bd.evaluate(Y, np.eye(2)[Y], never), bd.evaluate(Y, np.eye(2)[1 - Y], never)
    assert (risky.cost, risky.interval.high) == (0, math.inf)
    assert broken.cost == broken.log_loss == broken.interval.low == math.inf
    assert "nan" not in repr(risky) + repr(broken) + repr(broken.compare(risky))


def test_a_report_is_its_own_and_prints_labels_as_text():
    labels, table = np.array(["<b>$a$", "猫\n"]), P.copy()
    report = bd.evaluate(labels[Y], table)
    table[:] = 0
    assert report.log_loss == pytest.approx(metrics.log_loss(Y, P))
    assert "猫\\n" in repr(report)
    assert "<b>" not in report._repr_html_()
    assert "&lt;b&gt;<span>$</span>a" in report._repr_html_()
    assert repr(pickle.loads(pickle.dumps(report))) == repr(report)
    assert "1 row\n" in repr(bd.evaluate([1], [[0.2, 0.8]], classes=[0, 1]))


def test_many_classes_need_no_square_table():
    Q = np.random.default_rng(0).dirichlet(np.ones(10_000), 4)
    tracemalloc.start()
    text = repr(bd.evaluate(range(4), Q, classes=range(10_000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * Q.nbytes
    assert len(text.splitlines()) < 15


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bd.evaluate(Y[1:], P), "599 labels"),
        (lambda: bd.evaluate([], []), "at least one example"),
        (lambda: bd.evaluate([0, None], P[:2]), "missing label"),
        (lambda: bd.evaluate(Y, np.log(P)), "log probabilities"),
        (lambda: bd.evaluate(Y, 3 * SECOND), "from 0 to 1"),
        (lambda: bd.evaluate(Y, np.where(Y, np.nan, 0.5)), "from 0 to 1"),
        (lambda: bd.evaluate(Y, P / 2), "sums to 0.5"),
        (lambda: bd.evaluate(Y, bd.LDA()), "predict_proba"),
        (lambda: bd.evaluate(Y, P, [[0, 1], [1, 0]]), "must be a Loss"),
        (lambda: bd.evaluate(Y, P, LOSS.with_reject([1, 2])), "tables for 2 examples"),
        (lambda: bd.evaluate(0 * Y, P), "classes="),
        (lambda: bd.evaluate(NAMES, P, CARE), "classes="),
        (lambda: bd.evaluate(NAMES, SECOND, CARE), "positive="),
        (lambda: bd.evaluate(NAMES, Y), "not among y's classes"),
        (lambda: bd.evaluate(NAMES, NAMES, CARE), "use only"),
        (lambda: bd.evaluate(Y, bd.decide(P, LOSS)), "pass that loss"),
        (lambda: bd.evaluate(Y, bd.decide(P, LOSS.with_reject(0.2)).action), "pass the loss"),
        (lambda: bd.evaluate(pd.Series([0, 1], [*"ab"]), pd.Series([0, 1], [*"ac"])), "index"),
        (lambda: bd.evaluate(Y, P, sample_weight=0 * Y), "sample_weight"),
        (lambda: bd.evaluate(Y, P, sample_weight=-Y), "sample_weight"),
        (lambda: bd.evaluate(Y, P, level=95), "level"),
        (lambda: bd.evaluate(Y, P, positive="ill"), "no class 'ill'"),
        (lambda: bd.evaluate(Y, Y).roc(), "actions alone"),
        (lambda: bd.evaluate(0 * Y, P, classes=[0, 1]).roc(), "positive and negative rows"),
        (lambda: bd.evaluate([0, 1, 2], np.eye(3)).roc(), "positive="),
        (lambda: bd.evaluate(Y, P).decision_curve([1]), "thresholds"),
        (lambda: bd.evaluate(Y, P).threshold(0), "false_alarm"),
        (lambda: bd.evaluate(Y, P).reliability(10**9), "bins"),
        (lambda: bd.evaluate(Y, P).compare(P), "must be a Report"),
        (lambda: bd.evaluate(Y, P).compare(bd.evaluate(Y[::-1], P)), "same rows"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_roc_curve_is_the_callers_own():
    report = bd.evaluate(Y, P)
    report.roc().detection[:] = 0
    assert_array_equal(report.roc().detection[-1], 1)


def test_a_threshold_for_detection_is_the_highest_that_the_binomial_allows():
    positives = np.sort(SECOND[Y == 1])
    misses = np.flatnonzero(binom.cdf(np.arange(99), len(positives), 0.1) <= 0.05)[-1]
    found = bd.evaluate(Y, P).threshold(detection=0.9)
    alarms = found.value < SECOND
    assert_array_equal(alarms, positives[misses] <= SECOND)
    assert_allclose(found[1:], [alarms[Y == 0].mean(), alarms[Y == 1].mean()])
    assert_allclose(
        bd.evaluate(Y, P, sample_weight=np.full(600, 0.3)).threshold(detection=0.9), found
    )
    with pytest.raises(ValueError, match="needs 299 positive rows"):
        bd.evaluate(Y, P).threshold(detection=0.99)
    with pytest.raises(ValueError, match="not both"):
        bd.evaluate(Y, P).threshold(0.1, detection=0.9)


def test_a_threshold_does_not_guess_which_name_is_positive():
    with pytest.raises(ValueError, match="pass positive="):
        bd.evaluate(NAMES, P[:, ::-1]).threshold()
    assert (
        bd.evaluate(NAMES, P[:, ::-1], positive="ill").threshold() == bd.evaluate(Y, P).threshold()
    )


def test_the_baseline_keeps_within_the_capacity():
    loss = LOSS.with_reject(0.1)
    assert bd.evaluate(Y, P, loss).baseline_action == "reject"
    report = bd.evaluate(Y, bd.decide(P, loss, capacity={"reject": 20}), loss)
    assert report.baseline == pytest.approx(min(5 * Y.mean(), 1 - Y.mean()))
    assert report.savings > 0
