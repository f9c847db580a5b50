import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

import bayesdoc as bd
from bayesdoc.learning.naive import columns


@pytest.mark.parametrize("container", [list, pd.DataFrame, lambda x: pl.DataFrame(x, orient="row")])
def test_the_mixed_example(container):
    X = container([(20, "r"), (30, "r"), (50, "b"), (60, "r")])
    model = bd.NaiveBayes().fit(X, [0, 0, 1, 1])
    assert_allclose(model.predict_proba(container([(40, "b")])), [[1 / 3, 2 / 3]])


def test_numbers_alone_are_gaussian_naive_bayes():
    X, y = bd.datasets.wine()
    X = np.column_stack([X, np.full(len(X), 0.1)])
    X[::7, 2] = np.nan
    expected = bd.GaussianNB(ddof=1).fit(X, y).predict_proba(X)
    assert_allclose(bd.NaiveBayes(ddof=1).fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize("convert", [lambda x: x, pd.DataFrame.convert_dtypes, pl.from_pandas])
def test_kinds_follow_dtypes(convert):
    table = {
        "age": [1, 2, 4, None],
        "zip": [10, 10, 20, 30],
        "flag": [True, None, False, True],
        "grade": pd.Categorical(["1", "2", "1", "1"]),
        "name": ["a", None, "b", "a"],
    }
    X = convert(pd.DataFrame(table))
    model = bd.NaiveBayes(categorical=["zip"]).fit(X, [0, 0, 1, 1])
    assert model.kinds_ == dict.fromkeys(table, "categorical") | {"age": "gaussian"}
    assert model.predict(X).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (bd.NaiveBayes(), [["a", 1.0], ["b", np.inf]], "infinity in row 1, column 1"),
        (bd.NaiveBayes(), pd.DataFrame({"age": [3, "?"]}), "'age' holds both numbers and names"),
        (bd.NaiveBayes(), pl.DataFrame({"day": [datetime.date.max] * 2}), "'day' holds dates"),
        (bd.NaiveBayes(categorical=["zip"]), np.eye(2), "categorical=.* 'zip'"),
        (bd.NaiveBayes(text=[0]), np.eye(2), "column 0 is read as words, but holds the float"),
        (bd.NaiveBayes(categorical=[0], text=[0]), np.eye(2), "both list 0"),
        (bd.NaiveBayes(categorical="zip"), np.eye(2), "categorical must be a list"),
    ],
)
def test_bad_input_is_refused(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, [0, 1])


def test_a_column_keeps_its_kind():
    model = bd.NaiveBayes().fit(pd.DataFrame({"x": [1, 2, 4, 5], "y": [*"abab"]}), [0, 0, 1, 1])
    texts = pd.DataFrame({"x": ["one"], "y": ["a"]})
    with pytest.raises(ValueError, match="column 'x' has held both"):
        model.partial_fit(texts, [0])
    with pytest.raises(ValueError, match="column 'x' holds text"):
        model.predict(texts)


def test_a_rare_flag_does_not_spoil_the_other_columns():
    rng, n = np.random.default_rng(0), 4000
    y = rng.integers(3, size=n)
    size, flag = np.exp(rng.normal(np.array([1, 3, 7])[y], 0.4)), (y == 2) & (rng.random(n) < 0.05)
    X = np.column_stack([size, flag, rng.normal(size=n)])
    model = bd.NaiveBayes().fit(X[:2000], y[:2000])
    assert model.kinds_ == {0: "gaussian", 1: "categorical", 2: "gaussian"}
    assert model.score(X[2000:], y[2000:]) > 0.985


def test_the_absence_of_a_flag_seen_once_is_no_evidence():
    x = np.random.default_rng(0).normal(size=100)
    X = np.column_stack([np.append(x - x.mean(), 2 + x - x.mean()), np.arange(200) == 199])
    model = bd.NaiveBayes().fit(X, np.arange(200) // 100)
    assert model.predict_proba([[1, 0]])[0, 0] == pytest.approx(0.5, abs=0.01)


def test_a_third_value_in_a_later_chunk_makes_a_column_numeric():
    X, y = np.array([[0, 0, 1, 1, 0, 1, 5, 2, 3]]).T, [0, 0, 1, 1, 1, 0, 1, 0, 1]
    model = bd.NaiveBayes()
    for end, kind in (2, None), (6, "categorical"), (7, "gaussian"), (9, "gaussian"):
        start = int(model.memory_.summary.sizes.sum()) if kind else 0
        model.partial_fit(X[start:end], y[start:end])
        if kind:
            assert model.kinds_ == {0: kind}
            whole = bd.NaiveBayes().fit(X[:end], y[:end])
            assert_allclose(model.predict_proba(X), whole.predict_proba(X))


def tickets(n, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    words = np.array(["thanks", "great", "fine", "the", "order", "was", "late", "broken", "refund"])
    names = np.array(["Ann", "Bo", "Cy", "Di", "Ed", "Lee", "Kim", "Roy", "Wu"])
    table = {
        "note": [" ".join(words[rng.integers(6, size=6) + 3 * k]) for k in y],
        "id": [f"{a:08x}-{a % 999:04x}-41d4-a716" for a in rng.integers(2**32, size=n)],
        "name": [" ".join(names[rng.integers(9, size=3)]) for _ in y],
        "survey": [f"I agree with {i} of these" for i in rng.integers(5, size=n)],
        "age": rng.normal(40 + y),
    }
    return pd.DataFrame(table), y


@pytest.mark.parametrize(
    "convert", [lambda x: x, pd.DataFrame.convert_dtypes, pl.from_pandas, pd.DataFrame.to_numpy]
)
def test_sentences_are_words_but_ids_names_and_answers_are_not(convert):
    (X, y), (new, truth) = tickets(200), tickets(200, 1)
    X.loc[::9, "note"] = None
    model = bd.NaiveBayes().fit(convert(X), y)
    assert list(model.kinds_.values()) == ["words", *["categorical"] * 3, "gaussian"]
    assert model.score(convert(new), truth) > 0.95


def test_a_column_of_words_is_a_text_classifier():
    X, y = tickets(100)
    queries = ["Late, late and BROKEN", "thanks", "unheard of", "", None]
    expected = bd.TextClassifier(alpha=1, calibrate=False).fit(X["note"], y).predict_proba(queries)
    model = bd.NaiveBayes(calibrate=False).fit(X[["note", "age"]], y)
    rows = pd.DataFrame({"note": queries, "age": np.nan})
    saved = bd.BayesClassifier.from_json(model.classifier_.to_json())
    for each in model, saved:
        assert_allclose(each.predict_proba(rows), expected)
        assert_allclose(each.explain(rows.iloc[1]).posteriors, expected[1])
    assert_allclose(softmax(saved.discriminants(rows), axis=1), expected)
    with pytest.raises(ValueError, match="'note' holds the int 3, but is read as words"):
        model.predict(rows.assign(note=3))
    with pytest.raises(ValueError, match="'age' holds infinity"):
        model.predict(rows.assign(age=np.inf))
    with pytest.raises(ValueError, match="words has no samples"):
        bd.bayes_error(model)


def test_the_kind_of_a_column_of_strings_can_be_given():
    X = pd.DataFrame({"short": ["red fish", "blue fish"] * 2, "long": [*"abcd"]})
    X["long"] += " fish was caught"
    assert list(bd.NaiveBayes().fit(X, [0, 1] * 2).kinds_.values()) == ["categorical", "words"]
    model = bd.NaiveBayes(categorical=["long"], text=["short"]).fit(X, [0, 1] * 2)
    assert list(model.kinds_.values()) == ["words", "categorical"]
    assert model.predict([["a blue one", None]]).tolist() == [1]


def test_many_sentences_are_not_kept_and_chunks_give_one_fit(monkeypatch):
    monkeypatch.setattr(columns, "MANY_SENTENCES", 70)
    X, y = tickets(300)
    whole, model = bd.NaiveBayes().fit(X, y), bd.NaiveBayes()
    for rows in np.split(np.arange(300), [3, 50, 100, 110, 250]):
        model.partial_fit(X.iloc[rows], y[rows])
    assert_allclose(model.predict_proba(X), whole.predict_proba(X))
    assert X["note"][0].encode() not in pickle.dumps(model)


@pytest.mark.parametrize("n", [8, 26])
def test_leave_one_out_follows_a_refit_that_reads_a_column_otherwise(n):
    X, y = tickets(n)
    X["visits"] = np.append(np.arange(n - 1) % 2, 7)
    model = bd.NaiveBayes(priors=[0.5, 0.5], calibrate=False)
    found = bd.leave_one_out(model, X, y)
    for i in range(n):
        model.fit(X.drop(index=i), np.delete(y, i))
        assert_allclose(found[i], model.predict_proba(X[i : i + 1])[0], atol=1e-9)
