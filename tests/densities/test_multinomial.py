import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special, stats

import bayesdoc as bd
from bayesdoc._core.inputs.sparse import Sparse, as_sparse


def without_scipy(X):
    matrix = sparse.csr_array(X)
    return Sparse(matrix.data, matrix.indices, matrix.indptr, matrix.shape)


def in_halves(X):
    """Store each cell as two entries, in no order."""
    matrix = sparse.csr_array(np.hstack([X / 2, X / 2]))
    return sparse.csr_array((matrix.data, matrix.indices % X.shape[1], matrix.indptr), X.shape)


LAYOUTS = [np.asarray, sparse.csr_matrix, sparse.csc_array, without_scipy, in_halves]


@pytest.mark.parametrize("layout", LAYOUTS[1:])
def test_sparse_tables_behave_as_dense_ones(layout):
    rng = np.random.default_rng(0)
    X, weights = rng.poisson(0.2, (4000, 12)), rng.normal(size=(12, 9))
    X[[0, 7, -1]] = 0
    table = as_sparse(layout(X))
    assert_allclose(table.times(weights), X @ weights, atol=1e-13)
    for rows in (slice(5, 9), slice(3, 3), X[:, 0] > 0, np.array([9, 2, 2])):
        assert_array_equal(table[rows].toarray(), X[rows])
    assert_array_equal(table.tidied().toarray(), X)
    assert len(table.tidied().data) == np.count_nonzero(X)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("zeros", [False, True])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_count_scores_agree_with_scipy(layout, zeros, n_classes):
    rng = np.random.default_rng(1)
    p, X = rng.dirichlet(np.ones(30), n_classes), rng.poisson(0.3, (2500, 30))
    if zeros:
        p[0, :2] = p[0, :2].sum(), 0
    words = bd.BayesClassifier(dict(enumerate(map(bd.Multinomial, p))))
    expected = special.softmax(special.xlogy(X[:, None], p).sum(axis=2), axis=1)
    assert_allclose(words.predict_proba(layout(X)), expected, rtol=1e-10)
    if zeros:
        p[0, 2] = 1
    flags = bd.BayesClassifier({k: bd.Presence(row, 0.5) for k, row in enumerate(p)})
    logs = stats.bernoulli(p).logpmf(X[:, None] > 0.5).sum(axis=2)
    assert_allclose(flags.predict_proba(layout(X)), special.softmax(logs, axis=1), rtol=1e-10)
    assert_allclose(flags.densities[0].logpdf(layout(X)), logs[:, 0])


@pytest.mark.parametrize("layout", LAYOUTS[:4])
def test_bad_counts_are_located(layout):
    pair = {"a": bd.Multinomial([0.9, 0.1]), "b": bd.Multinomial([0.2, 0.8])}
    X = np.ones((70_000, 2))
    for value, message in ((-1, "Negative values"), (np.inf, "infinity")):
        X[69_999, 0] = value
        with pytest.raises(ValueError, match=f"{message}.* row 69999, column 'up'"):
            bd.BayesClassifier(pair, features=["up", "down"]).predict(layout(X))


def test_a_threshold_is_not_rounded_to_float32():
    assert bd.Presence(0.8, threshold=0.1).pdf(np.float32(0.1)) == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bd.Multinomial([0.5, 0.6]), "p must sum to 1"),
        (lambda: bd.Multinomial([1], trials=-1), "trials"),
        (lambda: bd.Multinomial([1]).sample(1), "trials="),
        (lambda: bd.Presence(0.5, [1, 2]), "threshold"),
        (lambda: bd.Presence(0.5, -1).pdf(sparse.csr_array([[1]])), "X is sparse"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_parameters_past_the_range_of_numbers_are_refused():
    with pytest.raises(ValueError, match="trials must be below"):
        bd.Multinomial([0.5, 0.5], trials=2**63)
    with pytest.raises(ValueError, match="dof must be"):
        bd.StudentT(0, 1, 5e-324)
