import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bayesdoc as bd


@pytest.mark.parametrize("container", [list, pd.DataFrame, lambda x: pl.DataFrame(x, orient="row")])
def test_the_mixed_example(container):
    X = container([(20, "r"), (30, "r"), (50, "b"), (60, "r")])
    model = bd.NaiveBayes().fit(X, [0, 0, 1, 1])
    assert_allclose(model.predict_proba(container([(40, "b")])), [[1 / 3, 2 / 3]])


def test_numbers_alone_are_gaussian_naive_bayes():
    X, y = bd.datasets.wine()
    X = np.column_stack([X, np.full(len(X), 0.1), y == 0])
    X[::7, 2] = np.nan
    expected = bd.GaussianNB(ddof=1).fit(X, y).predict_proba(X)
    assert_allclose(bd.NaiveBayes(ddof=1).fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize("convert", [lambda x: x, pd.DataFrame.convert_dtypes, pl.from_pandas])
def test_kinds_follow_dtypes(convert):
    columns = {
        "age": [1, 2, 4, None],
        "zip": [10, 10, 20, 30],
        "flag": [True, None, False, True],
        "grade": pd.Categorical(["1", "2", "1", "1"]),
        "name": ["a", None, "b", "a"],
    }
    X = convert(pd.DataFrame(columns))
    model = bd.NaiveBayes(categorical=["zip"]).fit(X, [0, 0, 1, 1])
    assert model.kinds_ == dict.fromkeys(columns, "categorical") | {"age": "gaussian"}
    assert model.predict(X).tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (bd.NaiveBayes(), [["a", 1.0], ["b", np.inf]], "infinity in row 1, column 1"),
        (bd.NaiveBayes(), pd.DataFrame({"age": [3, "?"]}), "'age' holds both numbers and names"),
        (bd.NaiveBayes(), pl.DataFrame({"day": [datetime.date.max] * 2}), "'day' holds dates"),
        (bd.NaiveBayes(categorical=["zip"]), np.eye(2), "categorical=.* 'zip'"),
        (bd.NaiveBayes(categorical="zip"), np.eye(2), "categorical must be a list"),
    ],
)
def test_bad_input_is_refused(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, [0, 1])


def test_a_column_keeps_its_kind():
    model = bd.NaiveBayes().fit(pd.DataFrame({"x": [1, 2], "y": ["a", "b"]}), [0, 1])
    texts = pd.DataFrame({"x": ["one"], "y": ["a"]})
    with pytest.raises(ValueError, match="column 'x' has held both"):
        model.partial_fit(texts, [0])
    with pytest.raises(ValueError, match="column 'x' holds text"):
        model.predict(texts)
