"""Over 100,000 features, a call is done in little memory, or is refused with a cure."""

import json
import subprocess
import sys

import pytest

SETUP = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
import numpy as np
import bayesdoc as bd
d = 100_000
X, y = np.random.default_rng(0).normal(size=(8, d)), np.arange(8) % 2
gappy = np.where(np.eye(8, d), np.nan, X)
g = bd.Gaussian(X[0], 1)
lda, qda = bd.LDA().fit(X, y), bd.QDA().fit(X, y)
thin, mixture = qda.classifier_.densities[0], bd.GaussianMixture([0.5, 0.5], X[:2], [1, 2])
for call in sys.argv[1:]:
    try:
        eval(call)
        said = "done"
    except (ValueError, MemoryError) as error:
        said = f"{type(error).__name__}: {error}"
    print(json.dumps(said), flush=True)
"""
CALLS = {
    "g.cov": "variances",
    "thin.cov": "variances",
    "lda.covariance_": "variances",
    "qda.covariances_": "variances",
    "bd.RDA(0.5, 0.1).fit(X, y).covariances_": "variances",
    "mixture.covs": "variances",
    "bd.StudentT(X[0], 1, 3).scale": "variances",
    "bd.diagonalise(g)": "variances",
    "bd.whitening(g)": "variances",
    "bd.whitening(thin, symmetric=True)": "symmetric=False",
    "bd.Gaussian.fit(X)": "GaussianNB",
    "bd.StudentT.fit(X)": "GaussianNB",
    "bd.GaussianMixture.fit(X)": "GaussianNB",
    "bd.DensityClassifier(bd.Gaussian).fit(X, y)": "GaussianNB",
    "bd.LDA().fit(gappy, y)": "GaussianNB",
    "bd.RDA().fit(gappy, y)": "GaussianNB",
    "bd.LogisticRegression().fit(X, y)": "done",
    "bd.GaussianMean(X[0], 1, 1)": "fewer features",
    "bd.NormalInverseWishart(X[0], 1, 1, d)": "fewer features",
    "bd.conditional(thin, gappy[0])": "fewer features",
    "bd.linear_map(bd.Gaussian(0, 1), X[:1])": "fewer columns",
    "bd.ldf(lda.classifier_)": "done",
    "bd.linear_map(g, X.T)": "done",
    "bd.marginal(thin, [0, 1])": "done",
    "bd.conditional(g, gappy[0])": "done",
    "bd.RDA(folds=2).fit(X, y).predict(gappy)": "done",
    "lda.transform(gappy)": "done",
    "lda.predict(np.where(X > 0, np.nan, X))": "done",
    "qda.predict(np.where(X > 0, np.nan, X))": "done",
    "lda.explain(X[0])": "done",
    "lda.merge(lda).predict(X)": "done",
    "mixture.logpdf(gappy), mixture.sample(2), thin.sample(2)": "done",
    "bd.BayesClassifier({0: g, 1: mixture}).predict(X)": "done",
    "bd.GaussianNB().fit(gappy, y).predict(gappy)": "done",
}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")
def test_what_cannot_fit_is_refused_with_a_cure():
    command = [sys.executable, "-c", SETUP, *CALLS]
    run = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    said = dict(zip(CALLS, map(json.loads, run.stdout.splitlines()), strict=True))
    assert {call: text for call, text in said.items() if CALLS[call] not in text} == {}
