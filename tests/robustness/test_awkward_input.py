"""Every array that a density, an estimate or a model takes, spoiled in every way."""

import re
from functools import partial

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import bayesdoc as bd
from bayesdoc.estimation.singular import pseudo_inverse, reduce_dimension, two_step_shrinkage

RNG = np.random.default_rng(0)
Y = np.arange(24) % 2
X = RNG.gamma(4, size=(24, 2)) + Y[:, None] / 4
FLAGS, W = 1.0 * (X > 4), 1.0 + np.arange(24) % 3
MEAN, COV, P = np.array([1.0, 2]), np.array([[2, 0.5], [0.5, 1]]), np.array([0.25, 0.75])
COVS, TABLE = np.array([COV, 2 * COV]), X / X.sum(axis=1, keepdims=True)
G, TEXTS = bd.Gaussian(MEAN, COV), ["red fin", "grey fin"] * 12


def density(kind, *given, rows=X, fits=True):
    """List a density's arguments, its points, and the rows and weights of its fit."""
    cases = arguments(lambda *a: kind(*a).logpdf(rows), *given)
    cases += arguments(lambda x: kind(*given).logpdf(x), rows)
    if fits:
        cases += arguments(lambda x, w: kind.fit(x, sample_weight=w).logpdf(rows), rows, W)
    return cases


def belief(kind, *given, rows=X):
    def run(x, w, *a):
        return kind(*a).update(x, sample_weight=w).predictive().logpdf(rows)

    return arguments(run, rows, W, *given)


def model(kind, rows=X, **options):
    def run(x, y, w, priors):
        return kind(priors=priors, **options).fit(x, y, w).predict_proba(rows)

    def fitted():
        return kind(**options).fit(rows, Y)

    cases = arguments(run, rows, 1.0 * Y, W, P)
    cases += arguments(lambda x, y, w: fitted().score(x, y, w), rows, Y, W)
    cases += arguments(lambda x: fitted().predict_proba(x), rows)
    if hasattr(kind(**options), "partial_fit"):
        cases += arguments(lambda x: fitted().partial_fit(x, Y).predict_proba(rows), rows)
    return cases


def arguments(function, *given):
    """Make a case of each argument that is an array of floats, with the others held."""
    return [
        (lambda value, i=i: function(*given[:i], value, *given[i + 1 :]), good)
        for i, good in enumerate(given)
        if isinstance(good, np.ndarray) and good.dtype == float
    ]


def on_dask(x):
    if not isinstance(x, np.ndarray) or not x.ndim:
        return bd.fit_dask(bd.GaussianNB(), x, Y)
    return bd.fit_dask(bd.GaussianNB(), da.from_array(x, 12), da.from_array(Y, 12)).means_


def scored(x, w):
    return bd.cost_scorer(bd.Loss.zero_one([0, 1]))(bd.LDA().fit(X, Y), x, Y, w)


CASES = {
    "Gaussian": density(bd.Gaussian, MEAN, COV),
    "StudentT": density(bd.StudentT, MEAN, COV, 3),
    "GaussianMixture": density(bd.GaussianMixture, P, X[:2], COVS),
    "KernelDensity": density(bd.KernelDensity, X, P, W),
    "Bernoulli": density(bd.Bernoulli, P, rows=FLAGS),
    "Presence": density(bd.Presence, P, rows=FLAGS),
    "Categorical": density(bd.Categorical, P, rows=FLAGS[:, 0]),
    "Multinomial": density(bd.Multinomial, P),
    "Independent": density(bd.Independent, [bd.Gaussian(0, 1)] * 2, fits=False),
    "OneParent": density(partial(bd.OneParent, [[4]], [None]), P, rows=X[:, :1], fits=False),
    "linear_map": arguments(lambda A, b: bd.linear_map(G, A, b).mean, COV, MEAN),
    "marginal": [(lambda kept: bd.marginal(G, kept).mean, np.array([1, 0]))],
    "conditional": arguments(lambda x: bd.conditional(G, x).mean, np.array([1, np.nan])),
    "mahalanobis": arguments(lambda x: bd.mahalanobis(G, x), X),
    "diagonalise": arguments(lambda cov: bd.diagonalise(cov).axes, COV),
    "whitening": arguments(bd.whitening, COV),
    "GaussianMean": belief(bd.GaussianMean, MEAN, COV, COV),
    "NormalInverseWishart": belief(bd.NormalInverseWishart, MEAN, 1, COV, 3),
    "Beta": belief(bd.Beta, MEAN, P, rows=FLAGS),
    "Dirichlet": belief(bd.Dirichlet, P, rows=FLAGS[:, 0]),
    "log_likelihood": arguments(lambda x, w: bd.log_likelihood(G, x, sample_weight=w), X, W),
    "pseudo_inverse": arguments(pseudo_inverse, COV),
    "reduce_dimension": arguments(reduce_dimension, COV),
    "two_step_shrinkage": arguments(two_step_shrinkage, COVS, MEAN, 0.1, 0.1),
    "LDA": model(bd.LDA) + arguments(lambda x: bd.LDA().fit(X, Y).transform(x), X),
    "QDA": model(bd.QDA),
    "RDA": model(bd.RDA, pooling=[0, 1], shrinkage=0.1, folds=2),
    "GaussianNB": model(bd.GaussianNB),
    "DensityClassifier": model(bd.DensityClassifier),
    "LogisticRegression": model(bd.LogisticRegression),
    "MultinomialNB": model(bd.MultinomialNB),
    "BernoulliNB": model(bd.BernoulliNB, FLAGS),
    "CategoricalNB": model(bd.CategoricalNB, FLAGS),
    "NaiveBayes": model(bd.NaiveBayes),
    "OneParentBayes": model(bd.OneParentBayes),
    "NoveltyDetector": arguments(
        lambda held, x: bd.NoveltyDetector(bd.LDA().fit(X + 1, Y), held).p_values(x), X, X
    ),
    "AdaptiveKernel": model(bd.AdaptiveKernel),
    "AutoClassifier": model(bd.AutoClassifier),
    "TextClassifier": model(bd.TextClassifier, TEXTS),
    "CostClassifier": model(bd.CostClassifier, estimator=bd.LDA(), cv=2),
    "discriminant_tables": arguments(
        lambda x, w: bd.discriminant_tables(bd.LDA().fit(X, Y, W), x, Y, w).eigenvalues, X, W
    ),
    "leave_one_out": arguments(lambda x, y: bd.leave_one_out(bd.LDA(), x, y), X, 1.0 * Y),
    "fit_dask": arguments(on_dask, X),
    "cost_scorer": arguments(scored, X, W),
    "zero_one_loss": arguments(bd.zero_one_loss, 1.0 * Y, FLAGS[:, 0]),
    "squared_loss": arguments(bd.squared_loss, *X.T) + arguments(bd.squared_loss, Y, TABLE),
    "cross_entropy_loss": arguments(bd.cross_entropy_loss, 1.0 * Y, TABLE),
    "hinge_loss": arguments(bd.hinge_loss, 1.0 * Y, X[:, 0]),
    "empirical_risk": arguments(bd.empirical_risk, 1.0 * Y, FLAGS[:, 0]),
    "structural_risk": arguments(lambda a: bd.structural_risk(Y, a, complexity=1), FLAGS[:, 0]),
}
RESULTS = {"CostScorer", "Interval", "PrincipalAxes", "Search", "Sparse"}
RESULTS |= {"ChiSquareTest", "DiscriminantTables"}
TAKE_NO_ARRAY = {"ConvergenceWarning", "Words", "tokenise", *RESULTS}


def with_first(good, value):
    spoiled = good.astype(type(value))
    spoiled.flat[0] = value
    return spoiled


SHAPE = "shape|ragged|length|each|axes|column|rows|distinct|one point|Dask|single|flat"
SPOILED = {
    "ragged": (lambda good: [[1.0], *good.tolist()[1:], [1.0, 2.0, 3.0]], SHAPE),
    "infinite": (lambda good: with_first(good, np.inf), "inf|finite|distinct|only 0, 1"),
    "complex": (lambda good: with_first(good, 1j), "omplex|distinct"),
    "two more axes": (lambda good: np.array([[good, good]] * 2), SHAPE),
}


def outcome(function, value):
    """Return the answer, or the message of an error that the library itself raised."""
    try:
        return function(value)
    except ValueError as error:
        last = pytest.ExceptionInfo.from_exception(error).traceback[-1]
        if "bayesdoc" in last.path.parts and "raise " in str(last.statement):
            return str(error)
        raise


every_case = pytest.mark.parametrize(
    ("function", "good"),
    [pytest.param(*case, id=f"{name}-{i}") for name in CASES for i, case in enumerate(CASES[name])],
)


def test_every_public_name_has_a_row():
    parts = ("densities.", "estimation.", "learning.", "_core.")
    names = {name for name, home in bd._HOMES.items() if home.startswith(parts)}
    assert names <= CASES.keys() | TAKE_NO_ARRAY


@every_case
def test_bad_input_is_refused_by_its_cause(function, good):
    found = {way: outcome(function, spoil(good)) for way, (spoil, _) in SPOILED.items()}
    if function is CASES["Categorical"][1][0]:  # an outcome that it never gives, like any other
        assert found.pop("complex")[0] == -np.inf
    wrong = {
        way: said
        for way, said in found.items()
        if not (isinstance(said, str) and re.search(SPOILED[way][1], said))
    }
    assert wrong == {}


@every_case
def test_odd_input_gets_the_right_answer_or_a_reason(function, good):
    locked = np.asfortranarray(good[::-1])[::-1].astype(good.dtype.newbyteorder(), order="K")
    locked.setflags(write=False)
    assert_allclose(function(locked), function(good), atol=1e-6)
    masked = np.ma.masked_where(with_first(np.zeros(good.shape), True), good)
    found, expected = outcome(function, masked), outcome(function, with_first(good, np.nan))
    if isinstance(expected, str):
        assert isinstance(found, str)
    else:
        assert_allclose(found, expected, equal_nan=False)
    for other in good[:0], good[..., :0], good[..., :1], good[:-1], good.flat[0]:
        found = outcome(function, other)
        assert isinstance(found, str) or not np.isnan(found).any()


FRAME = pd.DataFrame(X, columns=["a", "b"])
POLARS = pl.DataFrame({"a": X[:, 0], "b": X[:, 1]})


@pytest.mark.parametrize("kind", [bd.LDA, bd.NaiveBayes])
@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (POLARS.lazy(), "collect"),
        (dd.from_pandas(FRAME, 2), "fit_dask"),
        (POLARS.with_columns(c=pl.concat_list("a", "b")), "olumn 'c'"),
        (POLARS.with_columns(c=pl.struct("a", "b")), "olumn 'c'.*several values"),
        (FRAME.assign(c=pd.Timestamp("2020", tz="UTC")), "olumn 'c'"),
    ],
    ids=["lazy", "dask", "lists", "struct", "zoned times"],
)
def test_frames_that_are_not_plain_tables(kind, frame, message):
    with pytest.raises(ValueError, match=message):
        kind().fit(frame, Y)


def test_a_list_of_masked_rows_keeps_its_gaps():
    fitted, masked = bd.GaussianNB().fit(X, Y), np.ma.masked_greater(X, 6)
    assert_allclose(fitted.predict_proba(list(masked)), fitted.predict_proba(masked))


def test_columns_that_are_all_constant_leave_the_priors():
    assert_allclose(bd.DensityClassifier().fit(np.ones((24, 2)), Y).predict_proba(X), 0.5)
