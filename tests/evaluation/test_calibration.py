"""`Calibrator`, on any model's probabilities or log scores."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special
from sklearn.metrics import log_loss

import bayesdoc as bd


def drawn(n, K, seed=0, spread=2):
    """True log posteriors, and labels drawn from them."""
    rng = np.random.default_rng(seed)
    logs = special.log_softmax(rng.normal(0, spread, (n, K)), axis=1)
    return logs, (logs + rng.gumbel(size=logs.shape)).argmax(axis=1)


@pytest.mark.parametrize("K", [2, 7, 1200])
@pytest.mark.parametrize("factor", [0.3, 4])
def test_the_true_posteriors_come_back(K, factor):
    (logs, y), (new, truth) = drawn(1500, K), drawn(1500, K, seed=1)
    calibrator = bd.Calibrator().fit(factor * logs, y, classes=range(K))
    found = calibrator.predict_proba(factor * new)
    rows = np.arange(len(truth))
    assert -np.log(found[rows, truth]).mean() < -1.02 * new[rows, truth].mean()


def test_true_probabilities_are_left_alone():
    logs, y = drawn(3000, 3)
    calibrator = bd.Calibrator().fit(np.exp(logs), y)
    assert calibrator.calibration_ is None
    assert_allclose(calibrator.predict_proba(np.exp(logs)), np.exp(logs))


def test_every_form_of_the_same_outputs_gives_the_same_answer():
    logs, y = drawn(500, 2)
    odds = 3 * (logs[:, 1] - logs[:, 0])
    p = special.softmax(3 * logs, axis=1)
    expected = bd.Calibrator().fit(p, y).predict_proba(p)
    assert abs(expected - p).max() > 0.1
    for given in (3 * logs, 3 * logs + 50, odds, p[:, 1], p[:, 1:], pd.Series(p[:, 1]), p.tolist()):
        assert_allclose(bd.Calibrator().fit(given, y).predict_proba(given), expected, atol=1e-6)


def test_labelled_columns_are_matched_by_name():
    logs, y = drawn(500, 3)
    frame = pd.DataFrame(special.softmax(3 * logs + [1, 0, 0], axis=1), columns=list("cab"))
    calibrator = bd.Calibrator().fit(frame, np.array(list("cab"))[y])
    found = calibrator.predict_proba(frame[list("bca")])
    assert list(found) == list("bca")
    pd.testing.assert_frame_equal(found[list("cab")], calibrator.predict_proba(frame))
    assert calibrator.predict_proba(dict(frame.iloc[0])) == pytest.approx(dict(found.iloc[0]))


def test_a_weight_counts_copies():
    logs, y = drawn(300, 3)
    w = np.random.default_rng(0).integers(0, 4, len(y))
    weighted = bd.Calibrator().fit(3 * logs, y, w)
    repeated = bd.Calibrator().fit(3 * logs.repeat(w, axis=0), y.repeat(w))
    assert_allclose(weighted.predict_proba(logs), repeated.predict_proba(logs), atol=1e-6)


def test_a_vote_of_zero_is_not_an_impossibility():
    logs, y = drawn(2000, 4)
    rng = np.random.default_rng(0)
    votes = rng.multinomial(10, np.exp(logs)) / 10
    found = bd.Calibrator().fit(votes[:1000], y[:1000]).predict_proba(votes[1000:])
    assert found.min() > 0
    assert log_loss(y[1000:], found) < 1.15 * log_loss(y[1000:], np.exp(logs[1000:]))


def test_rows_that_are_all_right_give_no_certainty():
    y = np.arange(100) % 2
    timid = np.where(np.eye(2)[y], 0.6, 0.4)
    assert 0.97 < bd.Calibrator().fit(timid, y).predict_proba(timid).max() < 0.999


@pytest.mark.parametrize(
    ("outputs", "y", "cause"),
    [
        ([[0.5, 0.5], [0.2, 0.2]], [0, 1], "Row 1 .* sum to 1"),
        ([[0.5, 0.5], [np.nan, 0.2]], [0, 1], "Row 1"),
        ([[-1, np.inf], [0, 0]], [0, 1], r"Row 0 .* \+inf"),
        ([[0.5, 0.5]], [0, 1], "2 labels and probabilities has 1 rows"),
        ([[0.5, 0.3, 0.2]] * 2, [0, 1], "classes="),
        ({"a": [1, 0], "b": [0, 1]}, ["a", "c"], "'c'"),
        ([["a", "b"]] * 2, [0, 1], "text"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(outputs, y, cause):
    calibrator = bd.Calibrator().fit(*drawn(100, 2))
    before = dict(vars(calibrator))
    with pytest.raises(ValueError, match=cause):
        calibrator.fit(outputs, y)
    assert all(getattr(calibrator, name) is value for name, value in before.items())


def test_outputs_must_be_of_the_kind_that_was_fitted():
    logs, y = drawn(100, 3)
    with pytest.raises(ValueError, match="not fitted"):
        bd.Calibrator().predict_proba(logs)
    calibrator = bd.Calibrator().fit(np.exp(logs), y)
    with pytest.raises(ValueError, match="log_scores=True"):
        calibrator.predict_proba(logs)
    with pytest.raises(ValueError, match="2 columns"):
        calibrator.predict_proba([[0.5, 0.5]])


def test_a_calibration_prints_in_a_few_digits():
    few = bd.Calibration(1 / 3, 1e-9, np.array([0.012345, -1e-17]))
    assert repr(few) == "Calibration(slope=0.333, log_slope=0, biases=[0.0123, 0])"
    assert repr(bd.Calibration(1, 0, np.arange(99.0))).endswith("[0, 1, 2, ..., 96, 97, 98])")


def _shifted(n, shift, seed=0):
    rng = np.random.default_rng(seed)
    odds = rng.normal(0, 1.5, n)
    return 1 / (1 + np.exp(-odds)), (rng.logistic(size=n) < odds + shift).astype(int)


@pytest.mark.parametrize(("shift", "most"), [(-2, 0.75), (0, 1.03)])
def test_a_few_rows_mend_a_prevalence_and_do_little_harm(shift, most):
    ratios = []
    for seed in range(20):
        p, y = _shifted(2030, shift, seed)
        mended = bd.Calibrator().fit(p[:30], y[:30], classes=[0, 1]).predict_proba(p[30:])
        ratios.append(bd.evaluate(y[30:], mended).log_loss / bd.evaluate(y[30:], p[30:]).log_loss)
    assert np.mean(ratios) < most


def test_one_column_must_say_which_name_it_is_for():
    p, y = _shifted(200, -1)
    names = np.array(["well", "ill"])[y]
    with pytest.raises(ValueError, match="second in classes="):
        bd.Calibrator().fit(p, names)
    named = bd.Calibrator().fit(p, names, classes=["well", "ill"])
    assert_allclose(named.predict_proba(p), bd.Calibrator().fit(p, y).predict_proba(p))


def test_rows_are_matched_by_their_index():
    p, y = (pd.Series(each, [f"r{i}" for i in range(200)]) for each in _shifted(200, -1))
    shuffled, plain = bd.Calibrator().fit(p[::-1], y), bd.Calibrator().fit(p, y)
    assert_allclose(shuffled.predict_proba(p), plain.predict_proba(p))
