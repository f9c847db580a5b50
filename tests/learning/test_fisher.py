"""Fisher's coordinates."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayesdoc as bd

X, y = (part[20:] for part in bd.datasets.iris())


def test_the_shares_follow_the_priors_as_in_scikit_learn():
    theirs = LinearDiscriminantAnalysis(priors=[0.1, 0.1, 0.8]).fit(X, y)
    ours = bd.LDA().fit(X, y).replace(priors=[0.1, 0.1, 0.8])
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)


def test_coordinates_ignore_units_and_redundant_columns():
    changed = np.column_stack([X * [1e-6, -3, 1e5, 1] + 7, X[:, 0], np.ones(len(X))])
    expected = bd.LDA().fit_transform(X, y)
    assert_allclose(bd.LDA().fit_transform(changed, y), expected, atol=1e-6)
    assert_allclose(bd.LDA(n_components=1).fit_transform(X, y), expected[:, :1])
    with pytest.raises(ValueError, match=r"n_components is 3.*at most 2"):
        bd.LDA(n_components=3).fit(X, y)


def test_a_row_with_gaps_gets_its_expected_coordinates():
    model, row = bd.LDA().fit(X, y), np.array([6.1, 2.9, np.nan, np.nan])
    S, means = model.covariance_, model.means_
    guesses = means[:, 2:] + (row[:2] - means[:, :2]) @ np.linalg.solve(S[:2, :2], S[:2, 2:])
    filled = [*row[:2], *model.predict_proba([row])[0] @ guesses]
    assert_allclose(model.transform([row]), model.transform([filled]))
    assert_allclose(model.transform([[np.nan] * 4]), 0, atol=1e-12)
    doubled = bd.LDA().fit(X[:, [0, 1, 2, 3, 3]], y)
    assert_allclose(doubled.transform([[*X[0], np.nan]]), model.transform(X[:1]))


def test_a_pipeline_can_ask_for_frames():
    frame = pd.DataFrame(X, index=np.arange(len(X)) + 5)
    pipeline = make_pipeline(StandardScaler(), bd.LDA()).set_output(transform="pandas")
    found = pipeline.fit_transform(frame, y)
    assert (list(found.columns), found.index[0]) == (["lda0", "lda1"], 5)
    assert_allclose(found, bd.LDA().fit_transform(X, y), atol=1e-9)
