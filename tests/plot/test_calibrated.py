"""Every picture of a calibrated classifier shows what it predicts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.naive_bayes import GaussianNB

import bayesdoc as bd
from bayesdoc.decision.calibration import Calibration
from bayesdoc.plot import numbers

CALIBRATION = Calibration(0.2, 0.5, np.array([0.6, -0.6, 0.0]))
LOSS = bd.Loss.zero_one([0, 1, 2]).with_reject(0.4)


def calibrated(density):
    densities = {k: density(k) for k in range(3)}
    return bd.BayesClassifier(densities, [0.2, 0.5, 0.3], LOSS, calibration=CALIBRATION)


def assert_agrees(problem, rows, posteriors, action):
    assert_allclose(posteriors.T, problem.predict_proba(rows), atol=1e-12)
    assert_array_equal(action, problem.decide(rows).index)


@pytest.mark.parametrize(
    "density",
    [
        lambda k: bd.Gaussian(3.0 * k, 1 + k),
        lambda k: bd.Gaussian([3.0 * k, k], [[1 + k, 0.5], [0.5, 1]]),
        lambda k: bd.StudentT(3.0 * k, 1, dof=4),
        lambda k: stats.triang(0.5, k, 2.5),  # the picture crosses points that no class can produce
        lambda k: stats.binom(9, 0.2 + 0.3 * k),
    ],
)
def test_curves(density):
    problem = calibrated(density)
    line = numbers.curves(problem, (-2.1, 9.3), features=0)
    cuts = [end for region in line.regions for end in region[:2]]
    kept = (line.action >= 0) & ~np.isin(line.x, cuts)
    rows = np.c_[line.x[kept], np.full((kept.sum(), problem.n_features - 1), np.nan)]
    assert_agrees(problem, rows, line.posteriors[:, kept], line.action[kept])
    assert_allclose(line.risks.T[kept], problem.decide(rows).risks, atol=1e-12)


@pytest.mark.parametrize("view", ["features", "plane", "bounded"])
def test_grids(view):
    problem = calibrated(lambda k: bd.Gaussian([2.0 * k, k % 2, k], 1 + k))
    frame, how = np.array([[0, 0, np.nan], [1, 0, 0], [0, 1, 0]]), {"features": [0, 1]}
    if view == "plane":
        frame = numbers.discriminant_plane(bd.LDA().fit(*problem.sample(300, rng=0))).frame
        how = {"plane": frame}
    if view == "bounded":
        problem = calibrated(
            lambda k: bd.Independent([stats.triang(0.5, k - 2, 4), *[bd.Gaussian(k, 1)] * 2])
        )
    found = numbers.grid(problem, [(-3.1, 6.2), (-3.1, 4.2)], size=30, **how)
    kept = found.action >= 0
    rows = frame[0] + np.stack(np.meshgrid(found.x, found.y), axis=-1)[kept] @ frame[1:]
    assert_agrees(problem, rows, found.posteriors[:, kept], found.action[kept])
    assert_array_equal(found.margins[:, kept].argmax(axis=0), found.action[kept])


def test_a_margin_is_the_calibrated_log_odds():
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    model = bd.QDA(calibrate=True).fit(np.exp(rng.normal(y[:, None], 1, (600, 2))), y)
    assert model.classifier_.calibration is not None
    found = numbers.grid(model, [(0, 6), (0, 6)], size=9)
    logs = model.predict_log_proba(np.stack(np.meshgrid(found.x, found.y), -1).reshape(-1, 2))
    assert_allclose(found.margins[0].ravel(), logs[:, 0] - logs[:, 1])


def test_another_librarys_model_is_drawn_with_its_examples():
    X, y = bd.datasets.iris()
    loss = bd.Loss.zero_one(sorted(set(y))).with_reject(0.2)
    model = bd.CostClassifier(GaussianNB(), loss).fit(X[:, :2], y)
    ax = bd.plot.regions(model, X[:, :2], y)
    assert sum(len(line.get_xdata()) for line in ax.lines if line.get_gid() == "points") == len(y)
