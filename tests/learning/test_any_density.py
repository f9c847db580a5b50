import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.datasets import load_digits
from sklearn.model_selection import GridSearchCV

import bayesdoc as bd
from bayesdoc.learning.sample import hold_out

X, y = bd.datasets.iris()
KINDS = [bd.KernelDensity, bd.GaussianMixture, bd.StudentT, bd.Gaussian]


def testgaussians_are_qda_and_gaussian_naive_bayes():
    weights, gapped = np.arange(150) % 3, X.copy()
    gapped[::4, 1] = np.nan
    found = bd.DensityClassifier(bd.Gaussian).fit(X, y, weights).predict_proba(gapped)
    assert_allclose(found, bd.QDA().fit(X, y, weights).predict_proba(gapped))
    gapped[y == y[0], 2] = np.nan
    found = bd.DensityClassifier(bd.Gaussian, naive=True).fit(gapped, y).predict_proba(X)
    assert_allclose(found, bd.GaussianNB().fit(gapped, y).predict_proba(X))


@pytest.mark.parametrize(
    ("kind", "model"),
    [
        (bd.Multinomial, bd.MultinomialNB),
        (bd.Bernoulli, bd.BernoulliNB),
        (bd.Categorical, bd.CategoricalNB),
    ],
)
def test_discrete_densities_are_unsmoothed_naive_bayes(kind, model):
    flags = np.random.default_rng(0).integers(2, size=(150, 4))
    flags = punch(flags, 0.1)
    found = bd.DensityClassifier(kind, naive=kind is bd.Categorical).fit(flags, y)
    assert_allclose(found.predict_proba(flags), model(alpha=0).fit(flags, y).predict_proba(flags))


def test_kernels_agree_with_scipy():
    model = bd.DensityClassifier(options={"bandwidth": 0.5}).fit(X, y)
    bells = stats.norm.pdf(X[:, None], X, 0.5).prod(axis=2).reshape(150, 3, 50).sum(axis=2)
    assert_allclose(model.predict_proba(X), bells / bells.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("kind", KINDS[:2])
def test_two_humps_are_learned_where_one_gaussian_fails(kind):
    salmon = bd.GaussianMixture([0.5, 0.5], [0, 4], [0.1, 0.1])
    bass = bd.GaussianMixture([0.5, 0.5], [2, 6], [0.1, 0.1])
    fish, steps = bd.BayesClassifier({"salmon": salmon, "bass": bass}), []
    train, test = fish.sample(300, rng=0), fish.sample(1000, rng=1)
    model = bd.DensityClassifier(kind).fit(*train, progress=lambda s: steps.extend(s) or s)
    assert bd.QDA().fit(*train).score(*test) < 0.7
    assert pickle.loads(pickle.dumps(model)).score(*test) > 0.98
    assert len(steps) == 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_constant_column_is_ignored(kind):
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = bd.DensityClassifier(kind).fit(frame.assign(e=0.1)[list("aebcd")], y)
    assert model.dropped_features_.tolist() == ["e"]
    expected = bd.DensityClassifier(kind).fit(X, y).predict_proba(X)
    assert_allclose(model.predict_proba(frame.assign(e=1e4)), expected, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_units_do_not_matter_where_a_class_never_varies(kind):
    rng = np.random.default_rng(0)
    rows, labels = rng.normal(size=(61, 2)), [0] * 30 + [1] * 30 + [2]
    rows[:30, 0] = 0
    query = rng.normal(0, 0.3, (20, 2))
    expected = bd.DensityClassifier(kind).fit(rows, labels).predict_proba(query)
    moved = bd.DensityClassifier(kind).fit(rows * 1e-5 + 3e-3, labels)
    assert_allclose(moved.predict_proba(query * 1e-5 + 3e-3), expected, atol=1e-5)


def punch(rows, share):
    return np.where(np.random.default_rng(0).random(rows.shape) < share, np.nan, rows)


def testgaussians_learn_from_gaps_as_qda_does():
    gapped = punch(X, 0.15)
    found = bd.DensityClassifier(bd.Gaussian).fit(gapped, y).predict_proba(X)
    assert_allclose(found, bd.QDA().fit(gapped, y).predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_every_density_learns_where_hardly_a_row_is_complete(kind):
    wines, cultivars = bd.datasets.wine()
    gapped = punch(wines, 0.3)[::2]
    gapped[cultivars[::2] == cultivars[0], 3] = np.nan
    model = bd.DensityClassifier(kind).fit(gapped, cultivars[::2])
    assert model.score(wines[1::2], cultivars[1::2]) > 0.85


@pytest.mark.parametrize("kind", KINDS[:2])
def test_gaps_do_not_blur_two_humps(kind):
    salmon = bd.GaussianMixture([0.5, 0.5], [[0, 0], [4, 4]], [0.1, 0.1])
    found = kind.fit(punch(salmon.sample(400, rng=0), 0.3))
    assert found.pdf([[0, 0], [4, 4]]).min() > 0.5
    assert found.pdf([[0, 4], [4, 0], [0, 2], [2, 4], [2, 2]]).max() < 0.01


def test_a_t_with_gaps_is_the_peak_of_the_likelihood_of_the_cells_present():
    rows = punch(bd.StudentT([1, 2], [[1, 0.6], [0.6, 1]], 4).sample(300, rng=0), 0.2)
    whole, t = ~np.isnan(rows).any(axis=1), bd.StudentT.fit(rows)

    def likelihood(theta):
        m, (a, b, c), dof = theta[:2], theta[2:5], theta[5]
        alone = stats.t.logpdf(rows[~whole], dof, m, np.sqrt([a, c]))
        both = stats.multivariate_t.logpdf(rows[whole], m, [[a, b], [b, c]], dof)
        return np.nansum(alone) + both.sum()

    found = np.r_[t.mean, t.scale[np.triu_indices(2)], t.dof]
    assert abs(optimize.approx_fprime(found, likelihood)).max() < 0.02


@pytest.mark.parametrize("seed", range(4))
def test_em_settles_where_a_column_is_almost_the_sum_of_the_rest(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(75, 5)) @ rng.normal(size=(5, 5))
    rows[:, 0] = rows[:, 1:].sum(axis=1) + 1e-4 * rng.normal(size=75)
    across = [-1, 1, 1, 1, 1]
    assert 0.5e-4 < (across @ bd.Gaussian.fit(punch(rows, 0.2)).cov @ across) ** 0.5 < 2e-4


def test_digits_with_their_blank_pixels():
    images, digits = load_digits(return_X_y=True)
    model = bd.DensityClassifier().fit(images[::2], digits[::2])
    assert model.score(images[1::2], digits[1::2]) > 0.9


def test_a_grid_search_over_densities():
    search = GridSearchCV(
        bd.DensityClassifier(), {"density": [bd.Gaussian, bd.KernelDensity]}, cv=2
    )
    assert search.fit(X, y).best_score_ > 0.9


@pytest.mark.parametrize(
    ("model", "rows", "message"),
    [
        (bd.DensityClassifier(bd.Gaussian(0, 1)), X, "without brackets"),
        (bd.DensityClassifier(options=3), X, "options must be"),
        (bd.DensityClassifier(options={"width": 1}), X, "class 'setosa'.*width"),
        (bd.DensityClassifier(bd.Gaussian), X[:, [0, 0]], "Gaussian.fit failed on class 'setosa'"),
    ],
)
def test_bad_input_is_refused(model, rows, message):
    with pytest.raises(ValueError, match=message):
        model.fit(rows, y)


def test_chunks_are_refused_by_name():
    with pytest.raises(ValueError, match="DensityClassifier cannot partial_fit"):
        bd.DensityClassifier().partial_fit(X, y)


@pytest.mark.parametrize("naive", [False, True])
def test_held_out_kernel_scores_are_those_of_refits_at_the_same_width(naive):
    rng, labels = np.random.default_rng(0), np.arange(30) % 2
    rows, weights = np.c_[rng.normal(size=(30, 2)).round(1), np.ones(30)], rng.integers(1, 4, 30)
    rows[0, :2], rows[1, :2] = 40, np.nan  # one far from the rest, and one blank
    if naive:
        rows[2:9, 0] = np.nan
    model = bd.DensityClassifier(options={"bandwidth": 0.5}, naive=naive)
    summary = model.fit(rows, labels, weights).memory_.summary
    held, _ = hold_out(summary.sample)
    scores, _ = model.held_out_scores(summary, model.estimate_, held)
    for i, row in enumerate(held.X):
        model.fit(held.X, held.codes, held.weights - held.removed * (np.arange(len(held.X)) == i))
        expected = model.predict_log_proba([row])[0] - np.log(model.priors_)
        assert_allclose(np.diff(scores[:, i]), np.diff(expected), atol=1e-9)


def test_narrow_kernels_are_calibrated_and_the_pickle_gains_no_row():
    problem = bd.BayesClassifier({k: bd.Gaussian([k, 0], 1) for k in (0, 1)})
    (rows, labels), (new, kinds) = problem.sample(400, rng=0), problem.sample(2000, rng=1)
    labels[0] = 2  # a class of one row has no held-out score
    plain = bd.DensityClassifier(options={"bandwidth": 0.05}).fit(rows, labels)
    model = plain.replace(loss=bd.Loss.zero_one([0, 1, 2]))
    assert model.predict_log_proba(new)[range(2000), kinds].mean() > -0.7
    assert plain.predict_log_proba(new)[range(2000), kinds].mean() < -1
    cell = rows[5, 0].tobytes()
    assert pickle.dumps(model).count(cell) == pickle.dumps(model.classifier_).count(cell)
