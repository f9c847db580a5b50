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


@pytest.mark.parametrize("stranger", [7, -1, 0.5, np.nan, None, pd.NA, "new"])
@pytest.mark.parametrize("n", [1, 200])
def test_an_unseen_category_is_missing(stranger, n):
    X, y = np.array([[0, 0], [0, 1], [1, 1], [1, 1], [1, 0]]), [0, 0, 1, 1, 1]
    expected = bd.CategoricalNB().fit(X[:, 1:], y).predict_proba([[1]] * n)
    classifier = bd.CategoricalNB().fit(X, y).classifier_
    query = np.array([[stranger, 1]] * n, dtype=None if np.isreal(stranger) else object)
    for each in (classifier, bd.BayesClassifier.from_json(classifier.to_json())):
        assert_allclose(each.predict_proba(query), expected)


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
