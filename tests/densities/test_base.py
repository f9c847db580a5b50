import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bayesdoc as bd


def test_scipy_distributions_are_class_densities():
    x = np.array([0, 1, 4.0])
    for pair in (
        [stats.gamma(1, scale=2), stats.Normal(mu=3)],
        [stats.poisson(1), stats.binom(9, 0.4)],
    ):
        likelihoods = np.transpose(
            [getattr(p, "pdf", None)(x) if hasattr(p, "pdf") else p.pmf(x) for p in pair]
        )
        problem = bd.BayesClassifier(dict(enumerate(pair)))
        assert_allclose(problem.predict_proba(x), likelihoods / likelihoods.sum(1, keepdims=True))
        assert_allclose(problem.predict_proba(np.nan), [0.5, 0.5])
        assert problem.sample(7, rng=0)[0].shape == (7, 1)


def test_any_object_with_logpdf_is_a_class_density():
    class Laplace:
        def __init__(self, centre):
            self.centre = centre

        def logpdf(self, X):
            return -abs(X - self.centre).sum(axis=1) - np.log(4)

    problem = bd.BayesClassifier({"a": Laplace(0), "b": Laplace(1)})
    assert_allclose(problem.predict_proba([[0, 0]])[0, 1], 1 / (1 + np.e**2))
    with pytest.raises(ValueError, match=r"densities\['a'\] cannot be sampled"):
        problem.sample(3)
    with pytest.raises(ValueError, match="cannot integrate out"):
        problem.predict([[0, np.nan]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bd.BayesClassifier({0: bd.Gaussian(0, 1), 1: stats.poisson(1)}), "be compared"),
        (
            lambda: bd.BayesClassifier({0: stats.norm(0, -1.0), 1: stats.norm()}).predict(0),
            r"densities\[0\]",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
