import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import naive_bayes

import bayesdoc as bd

MODELS = [bd.MultinomialNB, bd.BernoulliNB]
LAYOUTS = [np.asarray, sparse.csr_array]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_mannings_example(layout):
    X = layout([[2, 1, 0, 0, 0, 0], [2, 0, 1, 0, 0, 0], [1, 0, 0, 1, 0, 0], [1, 0, 0, 0, 1, 1]])
    for model, joints in zip(
        MODELS, [(81 / 268912, 8 / 59049), (81 / 15625, 16 / 729)], strict=True
    ):
        classifier = model().fit(X, [0, 0, 0, 1]).classifier_
        found = classifier.discriminants(layout([[3, 0, 0, 0, 1, 1]]), form="joint")
        assert_allclose(found, [joints], rtol=1e-13)


def test_an_alpha_for_each_feature():
    expected = [[2 / 3, 11 / 21], [1 / 3, 11 / 21]]
    X = pd.DataFrame([[1, 1], [0, 1]], columns=["a", "b"])
    for alpha in ((1, 10), {"b": 10, "a": 1}, pd.Series({"b": 10, "a": 1})):
        assert_allclose(bd.BernoulliNB(alpha).fit(X, [0, 1]).probabilities_, expected)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("n_classes", [2, 24, 25, 256])
@pytest.mark.parametrize(
    "layout", [np.asfortranarray, np.float32, np.uint8, sparse.coo_array, sparse.csc_matrix]
)
def test_scikit_learn_agrees(model, n_classes, layout):
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.4, (2000, 40)), np.arange(2000) % n_classes
    for weights in (None, rng.random(2000)):
        peer = getattr(naive_bayes, model.__name__)(alpha=0.3).fit(X, y, weights)
        ours = model(alpha=0.3).fit(layout(X), y, weights)
        assert_allclose(ours.feature_counts_, peer.feature_count_)
        assert_allclose(ours.predict_log_proba(layout(X)), peer.predict_log_proba(X), atol=1e-11)
        assert_allclose(ours.predict_proba(layout(X[:1])), peer.predict_proba(X[:1]))


@pytest.mark.parametrize("model", MODELS)
def test_sparse_input_is_neither_made_dense_nor_changed(model):
    rng = np.random.default_rng(0)
    n, d = 20_000, 100_000  # 16 GB if dense
    data = np.where(rng.random(3 * n) < 0.01, np.nan, 1.0)
    X = sparse.csr_array((data, rng.integers(d, size=3 * n), np.arange(n + 1) * 3), (n, d))
    before = X.indices.copy()
    tracemalloc.start()
    fitted = model().fit(X, np.arange(n) % 2)
    assert fitted.score(X, np.arange(n) % 2) > 0.9
    fitted.explain(X[:1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6
    assert_array_equal(X.indices, before)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_smoothing_gives_exact_zeros(model, layout):
    fitted = model(alpha=0).fit(layout([[2, 0, 1], [1, 0, 0], [0, 3, 1]]), [0, 0, 1])
    assert fitted.predict_proba(layout([[1, 0, 0], [0, 1, 1]])).tolist() == [[1, 0], [0, 1]]
    with pytest.raises(ValueError, match="impossible under every class"):
        fitted.predict(layout([[1, 1, 0]]))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.filterwarnings("ignore:.*same side of binarize")
def test_a_feature_always_present_is_certain_whatever_the_weights(layout):
    weights, X = np.random.default_rng(0).random(5000), layout(np.ones((5000, 3)))
    assert (bd.BernoulliNB(alpha=0).fit(X, np.arange(5000) % 2, weights).probabilities_ == 1).all()
    assert (bd.BernoulliNB(alpha=1e-20).fit(X, np.arange(5000) % 2).probabilities_ < 1).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_measurements_on_one_side_of_the_threshold_give_a_warning(sign):
    X, y = bd.datasets.iris()
    with pytest.warns(UserWarning, match="4 of the 4 features.*binarize=0"):
        bd.BernoulliNB().fit(sign * X, y)
    with pytest.warns(UserWarning, match="4 of the 5 features.*binarize=0"):
        bd.BernoulliNB().fit(np.column_stack([X, y == y[0]]), y)
    assert bd.BernoulliNB(binarize=sign * 1.7).fit(sign * X, y).score(sign * X, y) > 0.9


@pytest.mark.filterwarnings("ignore:.*same side of binarize")
@pytest.mark.parametrize("model", MODELS)
def test_a_class_with_no_counts_gets_equal_shares(model):
    fitted = model(alpha=0).fit([[1, 0], [np.nan, np.nan]], [0, 1])
    assert_allclose(fitted.probabilities_[1], 0.5)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_missing_cell_is_as_if_its_column_had_never_been(model, layout):
    X, y = np.random.default_rng(0).poisson(1, (30, 4)).astype(float), np.arange(30) % 3
    query = X.copy()
    query[1:, 0] = np.nan
    found = model().fit(X, y).predict_proba(layout(query))
    assert_allclose(found[1:], model().fit(X[:, 1:], y).predict_proba(X[1:, 1:]))
    assert_allclose(found[:1], model().fit(X, y).predict_proba(X[:1]))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_missing_cell_is_not_a_zero_in_training(layout):
    X, y = layout([[2, 2], [np.nan, 2], [0, 1]]), [0, 0, 1]
    assert_allclose(bd.MultinomialNB(alpha=0).fit(X, y).probabilities_[0], [0.5, 0.5])
    assert_allclose(bd.BernoulliNB().fit(X, y).probabilities_[0], [2 / 3, 3 / 4])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("model", "value", "message"),
    [
        (bd.MultinomialNB(), -2, "Negative values.*-2 in row 2, column 1"),
        (bd.MultinomialNB(), np.inf, "infinity in row 2, column 1"),
        (bd.BernoulliNB(), -np.inf, "infinity in row 2, column 1"),
        (bd.BernoulliNB(binarize=None), 3, "3 in row 2, column 1.*binarize"),
    ],
)
def test_a_bad_cell_is_named(model, value, message, layout):
    X = layout([[1, 0], [0, 1], [1, value]])
    with pytest.raises(ValueError, match=message):
        model.fit(X, [0, 0, 1], sample_weight=[0, 1, 1])
    with pytest.raises(ValueError, match=message):
        model.fit(np.eye(2), [0, 1]).predict(X)


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (bd.MultinomialNB(), pd.DataFrame({"n": [1, 2], "name": ["a", "b"]}), "Column 'name'"),
        (bd.MultinomialNB(), [[1e308, 1e308], [1, 1]], "too large"),
        (bd.MultinomialNB(), sparse.csr_array((2, 1 << 30)), "over 2 GiB"),
        (bd.MultinomialNB(alpha=[1, 2, 3]), np.eye(2), "alpha has shape"),
        (bd.BernoulliNB(binarize="yes"), np.eye(2), "binarize"),
        (bd.BernoulliNB(binarize=-1), sparse.eye_array(2), "X is sparse"),
    ],
)
def test_bad_input_is_refused(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, [0, 1])
