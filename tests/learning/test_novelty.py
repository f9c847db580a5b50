import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.datasets import load_digits

import bayesdoc as bd

DIGITS, LABELS = load_digits(return_X_y=True)
FISH = bd.datasets.fish()
RNG = np.random.default_rng(0)
y = np.arange(900) % 2
X = RNG.normal(3.0 * y[:, None], size=(900, 3))
MODEL = bd.LDA().fit(X[:300], y[:300])
DETECTOR = bd.NoveltyDetector(MODEL, X[300:600])


def flagged(detector, rows):
    return np.mean(detector.p_values(rows) <= detector.false_alarm)


def test_the_log_evidence_integrates_missing_values_out():
    model = bd.QDA(priors=[0.3, 0.7], calibrate=True).fit(X, y)
    rows = np.array([[1, 2, 3], [1, np.nan, 3], [np.nan] * 3])
    expected = [
        sum(
            prior * stats.multivariate_normal(mean[own], cov[np.ix_(own, own)]).pdf(rows[0, own])
            for prior, mean, cov in zip([0.3, 0.7], model.means_, model.covariances_, strict=True)
        )
        for own in ([0, 1, 2], [0, 2])
    ]
    assert_allclose(model.score_samples(rows), np.log([*expected, 1]), atol=1e-12)
    assert_allclose(FISH.score_samples(7), stats.norm.logpdf(3))
    assert not hasattr(bd.LogisticRegression(), "score_samples")


@pytest.mark.parametrize("kind", [bd.LDA, bd.QDA, bd.GaussianNB])
def test_the_rate_holds_on_digits_and_other_images_are_caught(kind):
    rng, rates = np.random.default_rng(0), []
    for digit in range(10):
        known = rng.permutation(np.flatnonzero(digit != LABELS))
        train, held, test = np.split(known, [900, 1250])
        detector = bd.NoveltyDetector(kind().fit(DIGITS[train], LABELS[train]), DIGITS[held])
        halved = np.where(rng.random(64) < 0.5, np.nan, DIGITS[test])
        cases = DIGITS[test], halved, DIGITS[digit == LABELS], rng.permuted(DIGITS[test], axis=1)
        rates.append([flagged(detector, rows) for rows in cases])
    whole, half, new_digit, shuffled = np.mean(rates, axis=0)
    assert 0.035 < whole < 0.065
    assert 0.035 < half < 0.065
    assert new_digit > 0.1
    assert shuffled > 0.95


def test_the_rate_holds_with_missing_values_on_both_sides_in_any_units():
    rng, codes = np.random.default_rng(1), np.arange(9000) % 2
    rows = (rng.standard_t(3, (9000, 3)) + codes[:, None]) * [1e-6, 1, 1e6]
    rows[rng.random(rows.shape) < 0.2] = np.nan
    detector = bd.NoveltyDetector(bd.GaussianNB().fit(rows[:500], codes[:500]), rows[500:3000])
    new = rows[3000:]
    for j in range(3):
        assert 0.03 < flagged(detector, new[np.isnan(new[:, j])]) < 0.07
    assert detector.p_values([[np.nan] * 3]) == 1


@pytest.mark.parametrize(
    "model",
    [bd.LDA(), bd.QDA(predictive=True), bd.GaussianNB(), bd.NaiveBayes(), bd.DensityClassifier()],
    ids=repr,
)
def test_a_change_in_a_constant_column_is_unfamiliar(model):
    rows = np.column_stack([X, np.full(900, 0.1)])
    rows[300, 3] = 1  # one held-out row departs too
    detector = bd.NoveltyDetector(model.fit(rows[:300], y[:300]), rows[300:600])
    new = np.array([[0, 0, 0, value] for value in (0.1, np.nan, 1, 50)])
    assert detector.predict(new).tolist() == [0, 0, 0, "unfamiliar"]
    assert detector.predict(new[:1].astype(np.float32)).tolist() == [0]


def test_a_broken_relation_and_a_new_name_are_unfamiliar():
    rows = np.column_stack([X, X[:, 0] + X[:, 1]])
    detector = bd.NoveltyDetector(bd.LDA().fit(rows[:300], y[:300]), rows[300:])
    assert detector.predict([[1, 0, 0, 1], [1, 0, 0, 0.9]]).tolist() == [0, "unfamiliar"]
    frame = pd.DataFrame({"length": X[:, 0], "back": np.where(X[:, 1] > 1, "green", "silver")})
    detector = bd.NoveltyDetector(bd.NaiveBayes().fit(frame[:300], y[:300]), frame[300:])
    new = pd.DataFrame({"back": ["silver", None, "rubber"], "length": 0.0})
    assert detector.predict(new).tolist() == [0, 0, "unfamiliar"]


def test_familiar_rows_get_the_models_own_decision():
    loss = bd.Loss.zero_one([0, 1]).with_reject(np.linspace(0, 0.01, 300))
    own, found = MODEL.decide(X[600:], loss), DETECTOR.decide(X[600:], loss)
    kept = DETECTOR.p_values(X[600:]) > 0.05
    assert set(found.action) == {0, 1, "reject", "unfamiliar"}
    assert_array_equal(found.index[kept], own.index[kept])
    assert_allclose(found.risk, np.where(kept, own.risk, np.nan))
    merged = bd.NoveltyDetector(MODEL, X[300:600], action="reject").decide(X[600:], loss)
    assert merged.actions.tolist() == [0, 1, "reject"]
    assert_allclose(merged.risk[~kept], own.risks[~kept, 2])


def test_an_impossible_row_is_unfamiliar():
    problem = bd.BayesClassifier({"a": stats.uniform(0, 2), "b": stats.uniform(1, 2)})
    detector = bd.NoveltyDetector(problem, problem.sample(99, rng=0)[0])
    assert (detector.predict(0.5), detector.predict(9)) == ("a", "unfamiliar")


def test_a_pickle_holds_no_row():
    saved = pickle.dumps(DETECTOR)
    assert not any(all(value.tobytes() in saved for value in row) for row in X[:600])
    assert_array_equal(pickle.loads(saved).p_values(X[600:]), DETECTOR.p_values(X[600:]))
    with pytest.raises(ValueError, match="Row 1 of X has a missing value"):
        pickle.loads(saved).predict([[0, 0, 0], [0, np.nan, 0]])
    assert copy.deepcopy(DETECTOR).predict([[0, np.nan, 0]]) == 0


def test_a_later_fit_changes_nothing():
    model = bd.LDA().fit(X[:300], y[:300])
    detector = bd.NoveltyDetector(model, X[300:600])
    model.fit(-X, y)
    assert_array_equal(detector.predict(X[600:]), DETECTOR.predict(X[600:]))


def test_rows_that_recur_by_chance_are_not_taken_for_training_rows():
    flags = 1 * (X > 1.5)
    assert flagged(bd.NoveltyDetector(bd.BernoulliNB().fit(flags, y), flags[::2]), flags) <= 0.05


def test_bad_input_is_refused():
    texts = bd.TextClassifier().fit(["silver river", "spines sea"], [0, 1])
    for arguments, message in [
        ((MODEL, X[:300]), "fitted on"),
        ((MODEL, X[:100]), "fitted on"),
        ((MODEL, X[300:398], 0.01), "needs 99"),
        ((MODEL, X[300:], 0), "false_alarm"),
        ((MODEL, X[300:], 5), "false_alarm"),
        ((MODEL, X[300:, :2]), "features"),
        ((MODEL, X[300:] * np.inf), "inf"),
        ((bd.LDA(), X), "fitted estimator"),
        ((bd.LogisticRegression().fit(X, y), X), "densities"),
        ((texts, ["river"] * 99), "length"),
        ((bd.BernoulliNB().fit(X > 1, y), sparse.csr_array(X > 1)), "length"),
    ]:
        with pytest.raises(ValueError, match=message):
            bd.NoveltyDetector(*arguments)


def test_row_costs_are_matched_by_their_index():
    missed = pd.Series([1000, 1], index=["a", "b"])
    loss = bd.Loss({"go": {0: 0, 1: missed}, "stop": {0: 5, 1: 5}}, rows="action")
    rows = pd.DataFrame(np.full((2, 3), 1.5), index=["b", "a"])
    detector = bd.NoveltyDetector(MODEL, X[300:600], false_alarm=0.01)
    assert detector.decide(rows, loss).action.tolist() == ["go", "stop"]
