"""Every scorer against the direct formula, on each side of each switch between them."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from scipy.special import log_softmax

import bayesdoc as bd
from bayesdoc.decision.calibration import Calibration

CASES = [
    ("shared", 3, 2, 0, 0, "Linear"),
    ("shared", 40, 5, 0, 0, "Linear"),
    ("shared", 3, 4, 1e9, 0, "Linear"),
    ("shared", 3, 4, 0, 1e9, "Anchored"),
    ("diagonal", 3, 4, 1e9, 0, "Expanded"),
    ("diagonal", 40, 4, 0, 0, "Expanded"),
    ("diagonal", 3, 4, 0, 1e9, "Scorer"),
    ("full", 3, 4, 1e9, 0, "Expanded"),
    ("full", 3, 4, 0, 1e4, "Whitened"),
    ("full", 4, 2, 0, 0, "Expanded"),
    ("full", 5, 2, 0, 0, "Nested"),
    ("full", 16, 3, 0, 0, "Nested"),
    ("full", 17, 8, 0, 0, "Nested"),
    ("full", 19, 9, 0, 0, "Whitened"),
    ("full", 40, 3, 1e9, 0, "Nested"),
    ("full", 40, 3, 0, 1e3, "Whitened"),
    ("full", 128, 2, 0, 0, "Nested"),
    ("full", 129, 2, 0, 0, "Nested"),
    ("full", 260, 2, 0, 100, "Whitened"),
    ("full", 3, 4, 0, 1e9, "Scorer"),
]


def make(structure, d, n_classes, offset, outlier):
    rng = np.random.default_rng(d + n_classes)
    means = offset + rng.normal(size=(n_classes, d)) / d**0.5
    means[-1] += outlier
    roots = rng.normal(size=(n_classes, d, 3 * d))
    covs = roots @ roots.mT / (3 * d)
    covs = {"shared": covs[[0] * n_classes], "diagonal": covs * np.eye(d), "full": covs}[structure]
    densities = dict(enumerate(map(bd.Gaussian, means, covs)))
    return bd.BayesClassifier(densities, rng.dirichlet(np.full(n_classes, 5))), means, covs


@pytest.mark.parametrize(("structure", "d", "n_classes", "offset", "outlier", "scorer"), CASES)
def test_posteriors_match_scipy(structure, d, n_classes, offset, outlier, scorer):
    problem, means, covs = make(structure, d, n_classes, offset, outlier)
    assert type(problem.scorer).__name__ == scorer
    X, _ = problem.sample(100_001 // d, rng=0)
    logs = [stats.multivariate_normal(m, c).logpdf(X) for m, c in zip(means, covs, strict=True)]
    expected = log_softmax(np.transpose(logs) + np.log(problem.priors), axis=1)
    X.setflags(write=False)
    assert_allclose(problem.predict_log_proba(X), expected, rtol=1e-9, atol=1e-9)
    assert_allclose(problem.predict_proba(np.asfortranarray(X)), np.exp(expected), atol=1e-10)
    assert (problem.predict(X) == expected.argmax(axis=1)).all()


@pytest.mark.parametrize("case", CASES)
def test_bad_cells_are_found_in_any_block(case):
    problem = make(*case[:-1])[0]
    X, _ = problem.sample(100_001 // problem.n_features, rng=0)
    X[-1] = np.nan
    assert_allclose(problem.predict_proba(X)[-1], problem.priors)
    for bad in (np.inf, -np.inf):
        X[-2, -1] = bad
        with pytest.raises(ValueError, match=f"infinity in row {len(X) - 2}"):
            problem.predict_proba(X)


def test_a_feature_that_the_classes_share_cancels_however_far_out():
    problem = bd.BayesClassifier({0: bd.Gaussian([0, 3], [1, 2]), 1: bd.Gaussian([1, 3], [4, 2])})
    assert_allclose(problem.predict_proba([0.5, 1e12]), problem.predict_proba([0.5, 3]))


def test_the_priors_decide_halfway_between_very_distant_classes():
    densities = {0: bd.Gaussian(0, 1e-6), 1: bd.Gaussian(1e9, 1e-6)}
    assert_allclose(bd.BayesClassifier(densities, [0.3, 0.7]).predict_proba(5e8), [0.3, 0.7])


def test_a_far_class_costs_a_far_row_no_digits_under_one_covariance():
    means = [[0, 0], [1, 0], [1e4, 0]]
    problem = bd.BayesClassifier({k: bd.Gaussian(mean, 1) for k, mean in enumerate(means)})
    assert_allclose(problem.predict_proba([0.3, 1e6]), problem.predict_proba([0.3, 0]), rtol=1e-12)


def test_new_priors_keep_the_scorer_and_a_pickle_leaves_it_out():
    problem = make(*CASES[3][:-1])[0]
    saved = pickle.dumps(problem)
    assert problem.replace(priors=[0.25] * 4).scorer is problem.scorer
    assert pickle.dumps(problem) == saved


def test_a_call_that_rounding_would_decide_is_refused():
    cov = [[1, 0.5], [0.5, 1]]
    problem = bd.BayesClassifier({0: bd.Gaussian([0, 0], cov), 1: bd.Gaussian([1, 1], cov)})
    with pytest.raises(ValueError, match="cannot tell which is nearest"):
        problem.predict_proba([1e30, np.nan])


def numbered(*densities, **options):
    return bd.BayesClassifier(dict(enumerate(densities)), **options)


def direct(problem, X):
    logs = np.array([density.logpdf(X) for density in problem.densities.values()])
    return special.softmax(logs.T + np.log(problem.priors), axis=1)


def test_far_rows_are_refused_only_where_rounding_decides():
    narrow = bd.StudentT([0, 0], 1, 1e15), bd.StudentT([0, 0], 4, 1e15)
    assert numbered(*narrow).predict([1e7, 0]) == 1
    twins = stats.norm(0, 1), stats.norm(0, 1 + 1e-15)
    with pytest.raises(ValueError, match="cannot tell which is nearest"):
        numbered(*twins).predict(1e8)


@pytest.mark.parametrize("gap", [1e3, 1e5, 1e7])
def test_a_far_class_costs_the_near_ones_no_digits(gap):
    problem = numbered(*(bd.Gaussian([m, 0], v) for m, v in [(0, 1), (1, 2), (gap, 1)]))
    X = np.random.default_rng(0).normal(size=(300, 2))
    np.testing.assert_allclose(problem.predict_proba(X), direct(problem, X), atol=1e-9)


def awkward_table(K=9, spread=1.0):
    """Return rows with a constant column, a duplicate, a one-hot group and unequal units."""
    rng = np.random.default_rng(0)
    y = np.arange(900) % K
    X = (rng.normal(size=(900, 12)) + spread * rng.normal(size=(K, 12))[y]) * np.logspace(-4, 4, 12)
    X = np.column_stack([X, np.full(900, 0.1), X[:, 3], np.eye(3)[rng.integers(3, size=900)]])
    lacking = rng.random((200, X.shape[1])) < np.linspace(0, 1, 200)[:, None]
    return X, y, np.where(lacking, np.nan, X[:200])


@pytest.mark.parametrize("model", [bd.LDA, bd.QDA, bd.GaussianNB])
@pytest.mark.parametrize("spread", [1, 20, 1e4])
@pytest.mark.parametrize("d", [13, 17])
def test_the_fast_forms_agree_with_each_density_whatever_is_missing(model, spread, d):
    X, y, queries = awkward_table(spread=spread)
    X, queries = X[:, :d], queries[:, :d]
    queries[:20, :3] *= 50
    classifier = model().fit(X, y).classifier_
    joint = np.column_stack([p.logpdf(queries) for p in classifier.densities.values()])
    joint += np.log(classifier.priors)
    np.testing.assert_allclose(classifier.discriminants(queries), joint, rtol=1e-10, atol=1e-9)
    expected = bd.log_posterior(joint)
    np.testing.assert_allclose(classifier.predict_log_proba(queries), expected, 1e-9, 1e-9)


@pytest.mark.parametrize("cov", [[[1, 0.3], [0.3, 2]], [0.7, 1.3]])
def test_classes_that_differ_only_in_what_is_missing_tie_exactly(cov):
    grid = bd.BayesClassifier({k: bd.Gaussian([k // 3 * 1.1, k % 3 * 7.3], cov) for k in range(9)})
    X = np.column_stack([np.linspace(-3, 5, 200), np.full(200, np.nan)])
    assert set(grid.predict(X).tolist()) == {0, 3, 6}


def test_many_log_likelihoods_keep_their_far_tails_and_refuse_infinity():
    problem = bd.BayesClassifier({k: bd.Gaussian(k, 1) for k in range(6)})
    x = np.array([0, 2.5, 1e9, -1e200])
    expected = np.column_stack([p.logpdf(x) for p in problem.densities.values()]) - np.log(6)
    np.testing.assert_allclose(problem.discriminants(x), expected, rtol=1e-13)
    assert problem.discriminants(np.empty(0)).shape == (0, 6)
    with pytest.raises(ValueError, match="infinity in row 1"):
        problem.discriminants([0, np.inf])


def test_tiny_posteriors_keep_their_relative_accuracy_in_a_long_table():
    x = np.linspace(-150, 150, 3001)
    fish = bd.datasets.fish()
    expected = np.exp(fish.predict_log_proba(x))
    assert (expected == 0).any()
    np.testing.assert_allclose(fish.predict_proba(x), expected, rtol=1e-14, atol=1e-323)


@pytest.mark.parametrize("functions", [bd.qdf, bd.ldf])
def test_a_calibrated_model_of_three_classes_has_no_polynomials(functions):
    plain = bd.LDA().fit(*bd.datasets.iris()).classifier_
    with pytest.raises(ValueError, match="calibrated model of three or more classes"):
        functions(plain.replace(calibration=Calibration(0.5, 1.0, np.zeros(3))))
