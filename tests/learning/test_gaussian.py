import enum
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, discriminant_analysis, naive_bayes

import bayesdoc as bd

MODELS = [bd.LDA, bd.QDA, bd.GaussianNB]
every_model = pytest.mark.parametrize("model", MODELS)
T, LABELS = np.array([[0.0], [2], [3], [5], [7]]), [0, 0, 1, 1, 1]
IRIS = bd.datasets.iris()
PEERS = {
    bd.LDA: discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr"),
    bd.QDA: discriminant_analysis.QuadraticDiscriminantAnalysis(),
    bd.GaussianNB: naive_bayes.GaussianNB(var_smoothing=0),
}


@pytest.mark.parametrize("name", ["iris", "wine"])
def test_the_data_sets_are_the_published_ones(name):
    ours, theirs = getattr(bd.datasets, name)(), getattr(datasets, f"load_{name}")()
    assert_array_equal(ours.X, theirs.data)
    assert_array_equal(np.unique(ours.y, return_inverse=True)[1], theirs.target)
    assert len(ours.features) == ours.X.shape[1]


@every_model
@pytest.mark.parametrize("data", [IRIS, bd.datasets.wine()], ids=["iris", "wine"])
def test_agrees_with_scikit_learn(model, data):
    ours, theirs = model().fit(*data), PEERS[model].fit(*data)
    assert_allclose(ours.predict_proba(data.X), theirs.predict_proba(data.X), rtol=0, atol=1e-9)
    assert_array_equal(ours.predict(data.X), theirs.predict(data.X))
    assert not ours.shrinkage_.any()


@every_model
@pytest.mark.parametrize("layout", ["C", "F", "strided", "int"])
@pytest.mark.parametrize("d", [2, 30])
def test_agrees_across_many_blocks(model, layout, d):
    rng = np.random.default_rng(d)
    y = rng.integers(3, size=240_001 // d)
    X = (rng.normal(size=(len(y), d)) * (10 + y[:, None]) + y[:, None]).round()
    given = {"C": X, "F": np.asfortranarray(X), "strided": X.repeat(2, 1)[:, ::2]}
    given = given.get(layout, X.astype(np.int8))
    expected = PEERS[model].fit(X, y).predict_proba(X)
    assert_allclose(model().fit(given, y).predict_proba(given), expected, atol=1e-10)


@pytest.mark.parametrize(
    ("model", "ddof", "small", "iris"),
    [
        (bd.LDA, 0, 0.831253, 0.249077),
        (bd.QDA, 0, 0.781162, 0.328451),
        (bd.LDA, 1, 0.688804, 0.253228),
        (bd.QDA, 1, 0.693410, 0.335944),
    ],
)
def test_both_divisors(model, ddof, small, iris):
    assert_allclose(model(ddof=ddof).fit(T, LABELS).predict_proba([[2]])[0, 0], small, atol=1e-6)
    assert_allclose(model(ddof=ddof).fit(*IRIS).predict_proba(IRIS.X)[70, 1], iris, atol=1e-6)


@every_model
@pytest.mark.parametrize(
    ("scale", "shift"), [(1, 1e9), (1e-8, 0), (1e8, 0), (1e-100, 0), (1e100, 0)]
)
def test_units_change_nothing(model, scale, shift):
    moved = T * scale + shift
    expected = model().fit(T, LABELS).predict_proba(T)
    assert_allclose(model().fit(moved, LABELS).predict_proba(moved), expected, rtol=1e-9)


def test_small_log_probabilities_are_not_clipped():
    logs = bd.LDA().fit(T, LABELS).predict_log_proba([[30], [1000]])[:, 0]
    assert_allclose(logs, [-54.405, -1994.405], atol=1e-3)


def test_a_huge_query_gets_a_posterior_or_a_clear_error():
    assert_array_equal(bd.LDA().fit(T, LABELS).predict_proba([[1e200]]), [[0, 1]])
    for model in (bd.QDA, bd.GaussianNB):
        with pytest.raises(ValueError, match=r"Row 0 of X.*too far"):
            model().fit(T, LABELS).predict_proba([[1e200]])


@every_model
def test_a_missing_query_gets_the_prior(model):
    assert_allclose(model().fit(T, LABELS).predict_proba([[np.nan]]), [[0.4, 0.6]])


def test_a_small_feature_is_not_drowned_by_a_large_one():
    model = bd.GaussianNB().fit([[0, -1e6], [0.1, 1e6], [1, -1e6], [1.1, 1e6]], [0, 0, 1, 1])
    assert model.predict_proba([[0, 0]])[0, 0] > 1 - 1e-12


@every_model
def test_float32_is_computed_in_float64(model):
    X = (IRIS.X + 1e4).astype(np.float32)
    expected = model().fit(X.astype(float), IRIS.y).predict_proba(X.astype(float))
    assert_allclose(model().fit(X, IRIS.y).predict_proba(X), expected, atol=1e-12)


@every_model
def test_priors_go_by_label_and_leave_the_densities_alone(model):
    y = ["well", "well", "ill", "ill", "ill"]
    plain = model().fit(T, y)
    fitted = model(priors=pd.Series({"well": 0.9, "ill": 0.1})).fit(T, y)
    assert (fitted.classes_.tolist(), fitted.priors_.tolist()) == (["ill", "well"], [0.1, 0.9])
    odds = plain.predict_proba(T) * [0.1 / 0.6, 0.9 / 0.4]
    assert_allclose(fitted.predict_proba(T), odds / odds.sum(axis=1, keepdims=True))


@every_model
def test_a_loss_makes_predict_the_least_risky_action(model):
    loss = bd.Loss.zero_one(["virginica", "setosa", "versicolor"]).with_reject(0.1)
    fitted = model(loss=loss).fit(*IRIS)
    P = PEERS[model].fit(*IRIS).predict_proba(IRIS.X)
    expected = np.where(P.max(axis=1) >= 0.9, fitted.classes_[P.argmax(axis=1)], "reject")
    assert "reject" in expected
    assert_array_equal(fitted.predict(IRIS.X), expected)
    assert_allclose(fitted.decide(IRIS.X).risk, np.minimum(1 - P.max(axis=1), 0.1), atol=1e-9)


class Kind(enum.Enum):
    A = 1
    B = 2


@pytest.mark.parametrize("container", [list, pd.Series])
@pytest.mark.parametrize(
    "pair",
    [
        ("b", "a"),
        (True, False),
        (-1, 10**12),
        (3, 200),
        (0.5, 1.5),
        (1, "x"),
        ((1, 2), (0, 0)),
        Kind,
    ],
)
def test_labels_of_any_type_come_back_as_they_were(pair, container):
    y = [list(pair)[k] for k in LABELS]
    predicted = bd.QDA().fit(T, container(y)).predict(T).tolist()
    assert (predicted, list(map(type, predicted))) == (y, list(map(type, y)))


@pytest.mark.parametrize("container", [np.array, pl.Series, pd.Series, pd.Categorical])
def test_a_rare_label_among_many_rows_is_found(container):
    y = ["common"] * 5001
    y[2501] = "a rare one"
    model = bd.LDA().fit(np.arange(5001.0)[:, None], container(y))
    assert model.classes_.tolist() == ["a rare one", "common"]
    assert model.means_[0, 0] == 2501


@every_model
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_frames_are_matched_by_name(model, frame):
    columns = dict(zip(IRIS.features, IRIS.X.T, strict=True)) | {"flag": np.arange(150) % 2 == 0}
    X = np.column_stack(list(columns.values()))
    fitted = model().fit(frame(columns), IRIS.y)
    shuffled = frame({"note": IRIS.y} | dict(reversed(columns.items())))
    assert_allclose(fitted.predict_proba(shuffled), model().fit(X, IRIS.y).predict_proba(X))
    with pytest.raises(ValueError, match=r"lacks the columns \['flag'\]"):
        fitted.predict(frame(columns)[IRIS.features])
    with pytest.raises(ValueError, match="Column 'note' of X holds text"):
        model().fit(shuffled, IRIS.y)


@every_model
def test_it_pickles(model):
    fitted = model().fit(*IRIS)
    expected = fitted.predict_proba(IRIS.X)
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(IRIS.X), expected)


@every_model
@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({}, T, ["a"] * 5, "only one class, 'a'"),
        ({}, T, [0, 1], "X has 5 rows, but y has 2"),
        ({}, T, [0, 0, None, 1, 1], "missing label.*row 2"),
        ({}, T, pd.Series(["a", "a", "b", None, "b"]), "missing label.*row 3"),
        ({}, T, np.array([0, np.nan, 1, 1, 1]), "missing label.*row 1"),
        ({}, IRIS.X, np.linspace(0, 1, 150), "y looks continuous"),
        ({}, T[:, 0], LABELS, r"X.reshape\(-1, 1\)"),
        ({}, T[:, :, None], LABELS, r"X must have shape \(rows, features\)"),
        ({}, T[:0], [], "0 sample"),
        ({}, np.where(T == 3, np.inf, T), LABELS, "infinity in row 2, column 0"),
        ({}, T * 1e200, LABELS, "column 0 has a range.*Rescale"),
        ({}, T * 1e-200, LABELS, "column 0 has a range.*Rescale"),
        ({"priors": [2, 2]}, T, LABELS, "priors must sum to 1"),
        ({"priors": [-1, 2]}, T, LABELS, "priors must be probabilities"),
        ({"loss": np.eye(2)}, T, LABELS, "wrap it as bd.Loss"),
        ({"ddof": 2}, T, LABELS, "ddof must be 0"),
        ({"shrinkage": 1.5}, T, LABELS, "shrinkage.*from 0 to 1"),
        ({"shrinkage": 0}, [[0], [0], [1], [1], [1]], LABELS, "singular.*shrinkage='auto'"),
    ],
)
def test_a_failed_fit_names_the_cause_and_changes_nothing(model, options, X, y, message):
    fitted = model().fit(*IRIS)
    before = fitted.predict_proba(IRIS.X)
    with pytest.raises(ValueError, match=message):
        fitted.set_params(**options).fit(X, y)
    assert_array_equal(fitted.predict_proba(IRIS.X), before)


def test_misuse_after_and_before_fitting_is_named():
    with pytest.raises(ValueError, match="not fitted yet"):
        bd.LDA().predict(T)
    with pytest.raises(ValueError, match="X has 1 features, but LDA is expecting 4"):
        bd.LDA().fit(*IRIS).predict(T)


def test_covariances_too_large_to_hold_are_refused_at_once():
    X = np.broadcast_to(0.0, (4_000, 40_000))  # whose size a 32-bit Python can count
    with pytest.raises(ValueError, match="Use GaussianNB"):
        bd.QDA().fit(X, np.arange(4_000) % 4)


@pytest.mark.parametrize("first_row", [0, 50])
def test_ldas_coefficients_are_scikit_learns(first_row):
    X, y = (part[first_row:140] for part in bd.datasets.iris())
    ours, theirs = (
        bd.LDA().fit(X, y),
        discriminant_analysis.LinearDiscriminantAnalysis(solver="lsqr").fit(X, y),
    )
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-9)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-9)
    assert not hasattr(bd.LDA(predictive=True).fit(X, y), "coef_")


@pytest.mark.parametrize("model", [bd.LDA, bd.NaiveBayes])
def test_columns_that_pandas_numbered_are_matched_by_number(model):
    X, y = bd.datasets.iris()
    frame = pd.DataFrame(X)
    fitted = model().fit(frame, y)
    np.testing.assert_allclose(fitted.predict_proba(frame[[3, 1, 0, 2]]), fitted.predict_proba(X))
