"""Long work is cut into spans and blocks, and no answer changes."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import multivariate_normal

import bayesdoc as bd
from bayesdoc._core import moments


def table(n, d, n_classes):
    rng = np.random.default_rng(d)
    y = rng.integers(n_classes, size=n)
    return rng.standard_normal((n, d)) * (1 + y[:, None] / 9) + y[:, None] / d + 100, y


def scipys_posteriors(model, X):
    """Bayes' rule on the model's fitted Gaussians."""
    gaussians = model.classifier_.densities.values()
    logs = [multivariate_normal(g.mean, g.cov).logpdf(X) for g in gaussians]
    return softmax(np.transpose(logs) + np.log(model.priors_), axis=1)


@pytest.fixture(params=[-1, 1], ids=["small", "large"])
def about_the_switch(request):
    """Three classes of four features, on each side of the size that is gathered at once."""
    return table(moments.CELLS_A_CLASS * 3 // 4 + request.param, 4, 3)


@pytest.fixture
def short_spans(monkeypatch):
    monkeypatch.setattr(moments, "SPAN_CELLS", 1 << 12)


@pytest.mark.usefixtures("short_spans")
@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
@pytest.mark.parametrize(("n", "d", "n_classes"), [(70_001, 2, 3), (9_001, 24, 4), (9_001, 25, 2)])
def test_many_rows_give_what_a_few_do(model, n, d, n_classes):
    X, y = table(n, d, n_classes)
    X[:, 0].sort()
    fitted = model().fit(X, y)
    np.testing.assert_allclose(
        fitted.means_, [X[y == k].mean(axis=0) for k in range(n_classes)], rtol=1e-13
    )
    np.testing.assert_allclose(
        fitted.predict_proba(X)[::997], fitted.predict_proba(X[::997]), atol=1e-12
    )


@pytest.mark.usefixtures("short_spans")
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("d", [3, 4, 25, 64, 65, 129])
def test_spans_that_lack_a_class_give_numpys_covariances(d, order):
    X, y = table(40_000, d, 3)
    y.sort()
    weights = np.random.default_rng(0).integers(1, 4, len(y))
    fitted = bd.QDA().fit(np.asarray(X, order=order), y, weights)
    expected = [np.cov(X[y == k].T, fweights=weights[y == k], ddof=0) for k in range(3)]
    np.testing.assert_allclose(fitted.covariances_, expected, atol=1e-13)
    assert np.array_equal(fitted.covariances_, fitted.covariances_.mT)


@pytest.mark.usefixtures("short_spans")
def test_an_error_in_a_late_span_names_the_users_row():
    X, y = table(20_000, 4, 2)
    model = bd.LDA().fit(X, y)
    X[[15_000, 19_000], 2] = np.inf
    for call in (model.predict, model.predict_proba, model.decide, lambda X: model.fit(X, y)):
        with pytest.raises(ValueError, match="row 15000, column 2"):
            call(X)


@pytest.mark.parametrize("weighted", [False, True])
def test_small_and_large_tables_give_numpys_moments_far_from_zero(about_the_switch, weighted):
    X, y = about_the_switch
    X = np.round(X * 1024) / 1024  # so that adding 1e9 is exact
    w = np.random.default_rng(0).integers(1, 4 if weighted else 2, len(y))
    expected = np.array([np.cov(X[y == k].T, fweights=w[y == k], ddof=0) for k in range(3)])
    pooled = np.average(expected, axis=0, weights=np.bincount(y, w))
    data = X + 1e9, y, w if weighted else None
    np.testing.assert_allclose(bd.QDA().fit(*data).covariances_, expected, atol=1e-13)
    np.testing.assert_allclose(bd.LDA().fit(*data).covariance_, pooled, atol=1e-13)
    variances = bd.GaussianNB().fit(*data).variances_
    np.testing.assert_allclose(variances, expected.diagonal(axis1=1, axis2=2), rtol=1e-13)


def test_small_and_large_tables_skip_gaps_and_refuse_infinity(about_the_switch):
    X, y = about_the_switch
    X[::7, 1] = np.nan
    expected = [np.nanvar(X[y == k], axis=0) for k in range(3)]
    np.testing.assert_allclose(bd.GaussianNB().fit(X, y).variances_, expected, rtol=1e-12)
    X[8_000, 3] = -np.inf
    for model in (bd.LDA, bd.QDA, bd.GaussianNB):
        with pytest.raises(ValueError, match="row 8000, column 3"):
            model().fit(X, y)


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
@pytest.mark.parametrize(("d", "n_classes"), [(7, 2), (8, 2), (5, 4)])
@pytest.mark.parametrize("n", [199, 200, 60_001])
@pytest.mark.parametrize("reach", [1, 30, 3000])
def test_one_far_row_late_in_a_table_leaves_every_posterior_right(model, d, n_classes, n, reach):
    fitted = model().fit(*table(2_000, d, n_classes))
    X = table(n, d, n_classes)[0]
    X[n * 2 // 3] += reach
    X[-1] -= reach
    found = fitted.predict_proba(X)
    np.testing.assert_allclose(found, scipys_posteriors(fitted, X), rtol=1e-8, atol=1e-299)


@pytest.mark.parametrize("n", [199, 200, 16_385])
def test_two_class_posteriors_are_logistic_into_the_far_tails(n):
    x, fish = np.linspace(-200, 200, n), bd.datasets.fish()
    expected = expit(np.outer(6 * x - 42, [-1, 1]))
    np.testing.assert_allclose(fish.predict_proba(x), expected, rtol=1e-12, atol=1e-307)
    assert (fish.replace(priors=[0, 1]).predict_proba(x) == [0, 1]).all()


@pytest.mark.parametrize("n", [4000, 4001])
def test_polars_labels_are_read_as_a_list_of_them_is(n):
    pl = pytest.importorskip("polars")
    X, y = table(n, 2, 3)
    names = [("鲑鱼", "cod", "")[k] for k in y]
    found, expected = bd.LDA().fit(X, pl.Series(names)), bd.LDA().fit(X, names)
    assert found.classes_.tolist() == ["", "cod", "鲑鱼"]
    assert np.array_equal(found.means_, expected.means_)
    names[3000] = None
    with pytest.raises(ValueError, match=r"missing label .* row 3000"):
        bd.LDA().fit(X, pl.Series(names))


def test_numpys_settings_are_left_alone():
    before = np.getbufsize(), np.geterr()
    X, y = table(600_000, 2, 2)
    bd.LDA().fit(X, y).predict(X)
    assert (np.getbufsize(), np.geterr()) == before


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.NaiveBayes])
def test_one_model_serves_single_rows_from_many_threads(model):
    X, y = table(400, 5, 3)
    fitted = model().fit(X, y)
    with ThreadPoolExecutor(8) as pool:
        served = np.concatenate(list(pool.map(fitted.predict_proba, X[:, None])))
    np.testing.assert_allclose(served, fitted.predict_proba(X), atol=1e-12)
