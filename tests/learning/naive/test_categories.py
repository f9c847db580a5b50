import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn import naive_bayes

import bayesdoc as bd

RECODINGS = {
    "codes": lambda X: X,
    "bytes": lambda X: X.astype(np.uint8),
    "floats": lambda X: X.astype(np.float32),
    "halves": lambda X: X / 2,
    "negative": lambda X: X - 2,
    "far apart": lambda X: X * 10**17 + 1,
    "skipping": lambda X: X * 2,
    "strings": lambda X: X.astype(str),
    "lists": lambda X: X.astype(str).tolist(),
    "dates": lambda X: pd.DataFrame(X.astype("M8[D]")),
    "pandas": lambda X: pd.DataFrame(X.astype(str)),
    "pandas categories": lambda X: pd.DataFrame(X).astype("category"),
    "pandas nullable": lambda X: pd.DataFrame(X).astype("Int64"),
    "polars": lambda X: pl.DataFrame(X.astype(str), orient="row"),
    "polars dates": lambda X: pl.DataFrame(X, orient="row").cast(pl.Date),
    "polars categories": lambda X: pl.DataFrame(X.astype(str), orient="row").cast(pl.Categorical),
}


@pytest.mark.parametrize("name", RECODINGS)
def test_scikit_learn_agrees_whatever_the_outcomes_are_called(name):
    rng, recode = np.random.default_rng(0), RECODINGS[name]
    X, y, weights = (
        rng.integers([2, 5, 3], size=(300, 3)),
        rng.integers(3, size=300),
        rng.random(300),
    )
    expected = naive_bayes.CategoricalNB(alpha=0.5).fit(X, y, weights).predict_proba(X)
    model = bd.CategoricalNB(alpha=0.5).fit(recode(X), y, weights)
    for n in (1, 128, 129):
        assert_allclose(model.predict_proba(recode(X[:n])), expected[:n])


def test_many_blocks_of_codes():
    rng = np.random.default_rng(0)
    X, y = rng.integers(4, size=(9000, 20)), rng.integers(70, size=9000)
    expected = naive_bayes.CategoricalNB().fit(X, y).predict_proba(X)
    assert_allclose(bd.CategoricalNB().fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize("stranger", [7, -1, 0.5, np.nan, None, pd.NA])
@pytest.mark.parametrize("n", [1, 200])
def test_an_unseen_category_is_missing(stranger, n):
    X, y = np.array([[0, 0], [0, 1], [1, 1], [1, 1], [1, 0]]), [0, 0, 1, 1, 1]
    expected = bd.CategoricalNB().fit(X[:, 1:], y).predict_proba([[1]] * n)
    classifier = bd.CategoricalNB().fit(X, y).classifier_
    query = np.array([[stranger, 1]] * n, dtype=None if np.isreal(stranger) else object)
    for each in (classifier, bd.BayesClassifier.from_json(classifier.to_json())):
        assert_allclose(each.predict_proba(query), expected)


DAYS = [datetime.date(2030, 1, 1), datetime.date(2030, 1, 2)]


def column(cells, n=1):
    return np.tile(cells if isinstance(cells, np.ndarray) else np.array(cells, object), n)[:, None]


@pytest.mark.parametrize("n", [1, 100])
@pytest.mark.parametrize(
    ("before", "after", "types"),
    [
        (["7", "12"], [7, 12], "(?=.*int)(?=.*str)"),
        ([7, 12], ["7", "12"], "(?=.*int)(?=.*str)"),
        (["7", "12"], [7.0, 12.0], "(?=.*float)(?=.*str)"),
        (["red", "blue"], [0, 1], "(?=.*int)(?=.*str)"),
        (["7", 12], [7, "x"], "(?=.*int)(?=.*str)"),
        ([True, False], ["True", "False"], "(?=.*bool)(?=.*str)"),
        (["a", "b"], [b"a", b"b"], "(?=.*bytes)(?=.*str)"),
        (DAYS, list(map(str, DAYS)), "(?=.*date)(?=.*str)"),
        (DAYS, list(map(pd.Timestamp, DAYS)), "(?=.*date)(?=.*Timestamp)"),
        ([2**60 + 1, 5], [float(2**60), 5.0], "(?=.*int)(?=.*float)"),
    ],
)
def test_a_category_that_changes_type_is_refused(before, after, types, n):
    model = bd.CategoricalNB().fit(column(before), [0, 1])
    saved = bd.BayesClassifier.from_json(model.classifier_.to_json())
    for each in model, saved:
        with pytest.raises(ValueError, match=f"column 0{types}"):
            each.predict(column(after, n))
    with pytest.raises(ValueError, match=f"column 0{types}"):
        model.partial_fit(column(after, n), [0, 1] * n)
    assert model.predict(column(before)).tolist() == [0, 1]


@pytest.mark.parametrize("kind", [bd.CategoricalNB, bd.NaiveBayes])
@pytest.mark.parametrize("n", [1, 100])
def test_floats_of_any_width_are_the_same_categories(kind, n):
    for codes, before, after in [
        ([0.1, 1 / 3], "f8", "f4"),
        ([0.1, 1 / 3], "f4", "f8"),
        ([0.1, 1 / 3], "f8", "f2"),
        ([2**24 + 1, 5], "f8", "f4"),
    ]:
        model = kind().fit(column(np.array(codes, before)), [0, 1])
        found = model.predict_proba(column(np.array(codes, after), n))
        assert_allclose(found[:2], [[2 / 3, 1 / 3], [1 / 3, 2 / 3]])
    model = kind().fit(column(np.array([2**24, 2**24 + 1])), [0, 1])
    with pytest.raises(ValueError, match="column 0 is float32, which cannot tell apart"):
        model.predict(column(np.array([2**24 + 1], "f4"), n))


def test_chunks_of_two_float_widths_are_refused():
    codes = column(np.array([0.1, 0.2]))
    with pytest.raises(ValueError, match=r"both the float64 0\.1 and the float32"):
        bd.CategoricalNB().fit(codes, [0, 1]).partial_fit(codes.astype("f4"), [0, 1])


@pytest.mark.parametrize("kind", [bd.CategoricalNB, bd.NaiveBayes])
def test_li_hangs_example_with_smoothed_priors(kind):
    X = list(zip("111112222233333", "SMMSSSMMLLLMMLL", strict=True))
    y = [-1, -1, 1, 1, -1, -1, -1, 1, 1, 1, 1, 1, 1, 1, -1]
    for alpha, joints in (0, [1 / 15, 1 / 45]), (1, [0.0610, 0.0327]):
        model = kind(alpha=alpha, prior_alpha=alpha).fit(X, y)
        assert_allclose(model.classifier_.discriminants(["2", "S"], "joint"), joints, atol=5e-5)
    assert_allclose(model.replace(priors=[0.5, 0.5]).priors_, 0.5)
    assert_allclose(
        model.replace(priors=[0.5, 0.5]).replace(priors=None).priors_, [7 / 17, 10 / 17]
    )


def test_a_category_of_no_weight_was_never_seen():
    model = bd.CategoricalNB().fit([["a"], ["b"], ["c"]], [0, 1, 1], sample_weight=[1, 1, 0])
    assert model.categories_[0].tolist() == ["a", "b"]


@pytest.mark.parametrize("frame", [pl.DataFrame, lambda x: pd.DataFrame(x, dtype="Int64")])
def test_long_integers_beside_missing_values_stay_apart(frame):
    X = frame({"id": [2**60, 2**60 + 1, None]})
    model = bd.CategoricalNB(alpha=0).fit(X, [0, 1, 1])
    assert_allclose(model.predict_proba(X), [[1, 0], [0, 1], [1 / 3, 2 / 3]])


@pytest.mark.parametrize("model", [bd.CategoricalNB, bd.NaiveBayes])
def test_missing_values_are_skipped_and_zeros_are_exact(model):
    X = [["a", None, "u"], [None, None, "v"], ["b", None, None], ["c", None, None]]
    fitted = model(alpha=0).fit(X, [0, 0, 1, 1])
    assert fitted.predict_proba([["a", 3, "u"], ["b", "x", "v"]]).tolist() == [[1, 0], [0, 1]]
    assert_allclose(fitted.predict_proba([[None, 0, "u"]]), 0.5)


def test_error_rates_are_enumerated():
    model = bd.CategoricalNB(alpha=0).fit([["a"], ["a"], ["b"], ["b"], ["b"]], [0, 0, 0, 1, 1])
    assert float(bd.bayes_error(model)) == pytest.approx(0.2, rel=1e-12)


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (bd.CategoricalNB(), [[1.0, 2.0], [1.0, np.inf]], "column 1 holds infinity"),
        (bd.CategoricalNB(), [[{}], [{}]], "column 0 must hold hashable"),
        (bd.CategoricalNB(), ["a", "b"], "shape"),
    ],
)
def test_bad_input_is_refused(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, [0, 1])
