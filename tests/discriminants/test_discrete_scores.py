"""Counts, flags, categories and products score as their densities do."""

import numpy as np
import pytest
from scipy import sparse, special

import bayesdoc as bd


def numbered(*densities, **options):
    return bd.BayesClassifier(dict(enumerate(densities)), **options)


def direct(problem, X):
    logs = np.array([density.logpdf(X) for density in problem.densities.values()])
    return special.softmax(logs.T + np.log(problem.priors), axis=1)


@pytest.mark.parametrize("kind", [bd.Multinomial, bd.Presence])
@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_counts_and_flags_score_alike_dense_or_sparse(kind, layout):
    rng = np.random.default_rng(0)
    problem = numbered(*map(kind, rng.dirichlet(np.ones(5), 3)), priors=[0.2, 0.3, 0.5])
    X = rng.integers(0, 2, (20, 5)).astype(float)
    np.testing.assert_allclose(problem.predict_proba(layout(X)), direct(problem, X))
    X[3, 2] = np.nan
    np.testing.assert_allclose(problem.predict_proba(layout(X)), direct(problem, X))
    X[4, 1] = -1
    if kind is bd.Multinomial:
        with pytest.raises(ValueError, match="row 4, column 1"):
            problem.predict(layout(X))


def test_a_sparse_table_is_never_made_dense():
    p = np.full(10**6, 1e-6)
    X = sparse.csr_array(([1.0], ([0], [0])), shape=(10**5, 10**6))
    assert not numbered(bd.Multinomial(p), bd.Multinomial(p)).predict(X).any()


@pytest.mark.parametrize("places", [[[0, 1], [2]], [[0, 2], [1]]])
def test_products_may_group_their_columns_differently(places):
    first = bd.Independent([bd.Gaussian([0, 1], 1), bd.Gaussian(2, 3)], [[0, 1], [2]])
    second = bd.Independent([bd.Gaussian([1, -1], 2), bd.Gaussian(0, 1)], places)
    problem, X = numbered(first, second), np.random.default_rng(0).normal(size=(9, 3))
    np.testing.assert_allclose(problem.predict_proba(X), direct(problem, X))


def test_named_outcomes_score_alike_in_one_table_or_apart():
    rng = np.random.default_rng(0)

    def named(outcomes):
        return bd.Categorical(dict(zip(outcomes, rng.dirichlet(np.ones(3)), strict=True)))

    problem = numbered(*(bd.Independent([named("abc"), named("xyz")]) for _ in range(3)))
    X = problem.sample(30, rng=0)[0].astype(object)
    X[0, 1] = None
    np.testing.assert_allclose(problem.predict_proba(X), direct(problem, X))


@pytest.mark.parametrize(("cell", "cause"), [(2, "0 or 1"), (np.inf, "infinity")])
def test_a_bad_flag_is_placed_by_row_and_name(cell, cause):
    problem = numbered(
        bd.Presence([0.2, 0.4], None), bd.Presence([0.6, 0.1], None), features=["a", "b"]
    )
    with pytest.raises(ValueError, match=cause) as refusal:
        problem.predict([[0, 1], [1, cell]])
    assert "row 1, column 'b'" in str(refusal.value)
