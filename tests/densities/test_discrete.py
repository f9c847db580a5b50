import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesdoc as bd

COLOURS = bd.BayesClassifier(
    {
        "salmon": bd.Categorical({"silver": 0.7, "green": 0.3}),
        "sea bass": bd.Categorical(pd.Series({"brown": 0.2, "green": 0.5, "silver": 0.3})),
    }
)


def test_bernoulli_agrees_with_scipy():
    p = [0.8, 0.0, 1.0, 0.3]
    X = np.random.default_rng(0).integers(2, size=(60, 4)).astype(float)
    X[::3, 1] = np.nan
    assert_allclose(bd.Bernoulli(p).pdf(X), np.nanprod(stats.bernoulli(p).pmf(X), axis=1))
    assert bd.Bernoulli(0.5).pdf(0.5) == 0


def test_three_binary_features_have_a_linear_boundary():
    problem = bd.BayesClassifier({1: bd.Bernoulli([0.8] * 3), 2: bd.Bernoulli([0.5] * 3)})
    odds = problem.predict_log_proba(np.vstack([np.zeros(3), np.eye(3)])) @ [1, -1]
    assert odds[0] == pytest.approx(-2.748872195622465, rel=1e-14)
    assert_allclose(odds[1:] - odds[0], 1.3862943611198906, rtol=1e-14)


def test_fitting_recovers_what_was_sampled():
    assert_allclose(
        bd.Bernoulli.fit(bd.Bernoulli([0.8, 0.1]).sample(20_000, 0)).p, [0.8, 0.1], 0.05
    )
    fitted = bd.Categorical.fit(COLOURS.densities["sea bass"].sample(20_000, rng=0))
    assert fitted.outcomes.tolist() == ["brown", "green", "silver"]
    assert_allclose(fitted.p, [0.2, 0.5, 0.3], atol=0.01)


def test_fitting_skips_missing_values():
    assert_allclose(bd.Bernoulli.fit([1, np.nan, 0, 1]).p, [2 / 3])
    for cells in (["a", None, "b", "a"], np.array([1, np.nan, 2, 1]), pd.Series([*"aba", None])):
        assert_allclose(bd.Categorical.fit(cells).p, [2 / 3, 1 / 3])


@pytest.mark.parametrize(
    "container", [list, pd.Series, pl.Series, pd.DataFrame, lambda x: pl.DataFrame({"x": x})]
)
def test_outcomes_are_matched_by_name(container):
    posteriors = COLOURS.predict_proba(container(["green", "brown", None]))
    assert_allclose(posteriors, [[3 / 8, 5 / 8], [0, 1], [0.5, 0.5]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bd.Bernoulli([0.5, 1.2]), "p must be from 0 to 1"),
        (lambda: bd.Bernoulli.fit([0, 2]), "only 0, 1 and NaN"),
        (lambda: bd.Bernoulli.fit([[0, np.nan]]), "no values in column 1"),
        (lambda: bd.Categorical({"a": 0.5, "b": 0.2}), "p must sum to 1"),
        (lambda: bd.Categorical.fit([]), "no values"),
        (lambda: COLOURS.predict("pink"), "impossible under every class"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
