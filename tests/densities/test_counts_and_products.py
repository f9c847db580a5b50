import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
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
def test_count_kernels_agree_with_scipy(layout, zeros, n_classes):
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


def mixed(unseen="impossible"):
    def fish(mean, back):
        parts = [bd.Gaussian(mean, [[1, 0.5], [0.5, 2]]), bd.Categorical(back), stats.poisson(2)]
        return bd.Independent(parts, [[3, 0], [1], [2]], unseen)

    densities = {"a": fish([0, 1], {"r": 0.7, "g": 0.3}), "b": fish([1, 0], {"g": 0.4, "b": 0.6})}
    return bd.BayesClassifier(densities, features=list("wxyz"))


@pytest.mark.parametrize("container", [list, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("copies", [1, 100])
def test_a_product_of_mixed_kinds(container, copies):
    columns = {"w": [0.5, 2.0, None], "x": ["g", "new", "g"], "y": [1, 2, 0], "z": [1.0, 0.0, 3.0]}
    columns = {name: cells * copies for name, cells in columns.items()}
    X = list(zip(*columns.values(), strict=True)) if container is list else container(columns)
    a, b = (stats.multivariate_normal(m, [[1, 0.5], [0.5, 2]]) for m in ([0, 1], [1, 0]))
    joints = np.array(
        [
            [a.pdf([1, 0.5]) * 0.3, b.pdf([1, 0.5]) * 0.4],
            [a.pdf([0, 2]), b.pdf([0, 2])],
            [stats.norm.pdf(3) * 0.3, stats.norm.pdf(2) * 0.4],
        ]
    )
    problem = pickle.loads(pickle.dumps(mixed("missing")))
    assert_allclose(problem.predict_proba(X)[-3:], joints / joints.sum(axis=1, keepdims=True))
    with pytest.raises(ValueError, match="Row 1 of X is impossible"):
        mixed().predict(X)


def test_densities_can_be_made_again_from_their_attributes():
    old = mixed("missing").densities["a"]
    new = bd.Independent(old.parts, old.columns, old.unseen)
    assert new.pdf([0, "new", 1, 0]) == old.pdf([0, None, 1, 0]) > 0


def test_samples_land_in_their_columns():
    X = mixed().densities["a"].sample(4000, rng=0)
    assert np.mean(X[:, 1] == "r") == pytest.approx(0.7, abs=0.03)
    assert_allclose(X[:, [0, 2, 3]].astype(float).mean(axis=0), [1, 2, 0], atol=0.1)
    assert np.mean(bd.Presence(0.8, 2.5).sample(4000, rng=0) > 2.5) == pytest.approx(0.8, abs=0.03)


def test_levels_cover_all_the_probability():
    parts = [bd.Multinomial([0.2, 0.8], 3), bd.Categorical([0.1, 0.9]), bd.Presence(0.3, -2)]
    density = bd.Independent(parts, [[3, 1], [0], [2]])
    assert density.discrete
    assert density.pdf(list(itertools.product(*density.levels()))).sum() == pytest.approx(1)
    assert mixed().densities["a"].levels() is None


def test_a_product_ofgaussians_is_a_gaussian():
    product = bd.Independent([bd.Gaussian(1, 2), bd.Gaussian(3, 4)], [[1], [0]])
    _, means, covs = product.as_mixture()
    assert_allclose(stats.multivariate_normal(means[0], covs[0]).pdf([1, 2]), product.pdf([1, 2]))


def test_a_far_measurement_does_not_drown_a_category():
    def fish(variance, p):
        return bd.Independent([bd.Gaussian(0, variance), bd.Categorical([p, 1 - p])])

    problem = bd.BayesClassifier({0: fish(1e-9, 0.5), 1: fish(1, 0.2), 2: fish(1, 0.6)})
    assert_allclose(problem.predict_proba([1e4, 0]), [0, 0.25, 0.75], rtol=1e-6)


ONE = bd.Gaussian(0, 1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bd.Multinomial([0.5, 0.6]), "p must sum to 1"),
        (lambda: bd.Multinomial([1], trials=-1), "trials"),
        (lambda: bd.Multinomial([1]).sample(1), "trials="),
        (lambda: bd.Presence(0.5, [1, 2]), "threshold"),
        (lambda: bd.Presence(0.5, -1).pdf(sparse.csr_array([[1]])), "X is sparse"),
        (lambda: bd.Independent([]), "parts"),
        (lambda: bd.Independent([ONE, 3]), r"parts\[1\]"),
        (lambda: bd.Independent([ONE, ONE], [[0], [0]]), "just once"),
        (lambda: bd.Independent([ONE], [[0, 1]]), "lengths"),
        (lambda: bd.Independent([ONE], unseen="skip"), "unseen"),
        (lambda: mixed("missing").predict([0, np.inf, 1, 0]), "column 'x' holds infinity"),
        (
            lambda: bd.BayesClassifier(
                {0: bd.Independent([ONE, bd.Bernoulli(0.5)]), 1: bd.Gaussian([0, 0], 1)}
            ),
            "feature 1 is continuous in one and a count",
        ),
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
