import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesdoc as bd

X, y = (part[20:] for part in bd.datasets.iris())


def test_the_predictive_density_in_several_features_averages_posterior_draws():
    rows, rng = X[:9, :3], np.random.default_rng(0)
    covs = stats.invwishart(8, 9 * np.cov(rows.T, ddof=0)).rvs(100_000, random_state=rng)
    z = X[12, :3] - rows.mean(axis=0)
    covs *= 1 + 1 / 9
    average = np.mean(
        np.exp(-z @ np.linalg.inv(covs) @ z / 2) / np.sqrt(np.linalg.det(2 * np.pi * covs))
    )
    model = bd.QDA(predictive=True).fit(np.vstack([rows, X[50:, :3]]), [0] * 9 + [1] * 80)
    assert_allclose(model.classifier_.densities[0].pdf(X[12, :3]), average, rtol=0.02)


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA])
def test_predictive_models_take_singular_data(model):
    padded = np.column_stack([X, X[:, 0], np.ones(len(X))])
    expected = model(predictive=True).fit(X, y).predict_proba(X)
    assert_allclose(
        model(predictive=True).fit(padded, y).predict_proba(padded), expected, atol=1e-9
    )
    few = [0, 1, 40, 41, 100]
    assert (model(predictive=True).fit(X[few], y[few]).predict(X[few]) == y[few]).all()
