"""Wide frames, many categories and many classes give the answers that small tables would."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bayesdoc as bd
from bayesdoc.discriminants.scoring import Scorer


@pytest.mark.parametrize("dtype", [np.int64, np.uint16, np.float32, np.float64])
def test_long_columns_of_numbers_are_coded_as_single_rows_are(dtype):
    rng = np.random.default_rng(0)
    X, y = 2 * rng.integers(200, size=(400, 2)), rng.integers(3, size=400)
    odd = {"i": [-1, 2**62], "u": [65_535], "f": [-2, 2.5, np.nan, 1e30]}[np.dtype(dtype).kind]
    query = np.column_stack([np.array([*range(420), *odd], dtype)] * 2)
    model = bd.CategoricalNB().fit(X.astype(dtype), y)
    expected = [model.predict_proba(row[None])[0] for row in query]
    assert_allclose(model.predict_proba(query), expected)


def test_missing_codes_are_counted_as_missing_names_are():
    rng = np.random.default_rng(1)
    X, y = rng.integers(4, size=(300, 3)).astype(float), rng.integers(3, size=300)
    X[rng.random(X.shape) < 0.2], X[:, 2] = np.nan, np.nan
    names = np.where(np.isnan(X), None, X.astype(str))
    expected = bd.CategoricalNB().fit(names, y).predict_proba(names)
    assert_allclose(bd.CategoricalNB().fit(X, y).predict_proba(X), expected)


@pytest.mark.parametrize("model", [bd.NaiveBayes, bd.OneParentBayes])
def test_a_wide_pandas_frame_keeps_each_column_in_its_place(model):
    rng = np.random.default_rng(2)
    y = np.arange(90) % 3
    kinds = [np.float64, np.int64, str, bool, np.float32]
    columns = {f"x{j}": rng.poisson(1 + y).astype(kinds[j % 5]) for j in range(40)}
    found, expected = (
        model().fit(X, y).predict_proba(X) for X in (pd.DataFrame(columns), pl.DataFrame(columns))
    )
    assert_allclose(found, expected)


def test_mixed_rows_with_missing_numbers_need_no_density_of_their_own(monkeypatch):
    rng = np.random.default_rng(3)
    y = np.arange(300) % 3
    numbers = rng.normal(y[:, None], size=(300, 6))
    numbers[:, 1:][rng.random((300, 5)) < 0.3] = np.nan
    X = pd.DataFrame(numbers).assign(kind=rng.choice(["a", "b", None], 300))
    model = bd.NaiveBayes(calibrate=False).fit(X, y)
    joint = np.column_stack([d.pdf(X) for d in model.classifier_.densities.values()])
    monkeypatch.delattr(Scorer, "direct")
    assert_allclose(model.predict_proba(X), joint / joint.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("fee", [0.3, 2.0, np.linspace(0, 0.9, 60), np.inf])
def test_a_report_under_the_0_1_loss_writes_no_table(fee, monkeypatch):
    rng, classes = np.random.default_rng(4), list("abcd")
    y, P = rng.choice(classes, 60), rng.dirichlet([0.3] * 4, 60)
    short = bd.Loss.zero_one(classes[::-1]).with_reject(fee).for_classes(np.array(classes))
    whole = short.with_costs(short.costs_of(np.arange(5)), short.actions)
    expected = bd.evaluate(y, P, whole, classes)
    text = repr(expected)
    monkeypatch.delattr(bd.Loss, "costs")
    assert repr(bd.evaluate(y, P, short, classes)) == text
    assert bd.empirical_risk(y, bd.decide(P, short).action, short) == pytest.approx(expected.cost)
