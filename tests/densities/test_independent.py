import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesdoc as bd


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


def test_a_product_of_gaussians_is_a_gaussian():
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
