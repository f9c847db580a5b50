import io
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from tqdm import tqdm

import bayesdoc as bd
from bayesdoc.learning.cross_validation import deal
from bayesdoc.learning.examples import read_examples
from tests.digits import mnist_data

X, Y = datasets.load_wine(return_X_y=True)
X = X[:, :5]
COSTS = np.array([[0, 1, 1, 0.3], [2, 0, 1, 0.3], [9, 5, 0, 0.3]])
LOSS = bd.Loss(COSTS, rows="truth", classes=[0, 1, 2], actions=[0, 1, 2, 3])


@pytest.mark.parametrize(("pooling", "model"), [(0, bd.QDA), (1, bd.LDA)])
@pytest.mark.parametrize(("ddof", "gaps"), [(0, 0), (1, 0), (0, 0.1)])
def test_the_ends_are_qda_and_lda(pooling, model, ddof, gaps):
    rows = np.where(np.random.default_rng(0).random(X.shape) < gaps, np.nan, X)
    expected = model(ddof=ddof, shrinkage=0).fit(rows, Y).predict_proba(X)
    assert_allclose(
        bd.RDA(pooling, 0, ddof=ddof, calibrate=False).fit(rows, Y).predict_proba(X),
        expected,
        atol=1e-7,
    )


@pytest.mark.parametrize(("ddof", "n_classes"), [(0, 3), (1, 3), (0, 25)])
def test_the_surface_is_the_held_out_error_of_refitted_models(ddof, n_classes):
    y, options = Y if n_classes == 3 else X[:, 0].argsort().argsort() // 7 % 25, {"ddof": ddof}
    betas = [0, 0.1, 0.9] if n_classes == 3 else [0.01, 0.1, 0.9]
    model = bd.RDA([0, 0.2, 1], betas, calibrate=False, **options).fit(X, y)
    rows, shares = deal(read_examples(X, None, y, None), 5, np.random.default_rng(0))
    options, expected = options | {"priors": model.priors_, "calibrate": False}, np.zeros((3, 3))
    for share, (a, alpha), (b, beta) in product(
        shares[:5], enumerate(model.search_.pooling), enumerate(betas)
    ):
        train, test = rows[share == 0], rows[share > 0]
        refit = bd.RDA(alpha, beta, **options).fit(X[train], y[train])
        expected[a, b] += (refit.predict(X[test]) != y[test]).sum() / len(y)
    assert_allclose(model.search_.risk, expected)
    chosen = np.ix_(
        model.search_.pooling == model.pooling_, model.search_.shrinkage == model.shrinkage_[0]
    )
    assert_allclose(expected[chosen], expected.min())


def test_a_later_loss_or_priors_give_the_model_of_a_new_fit():
    changes = {"loss": LOSS, "priors": [0.6, 0.3, 0.1]}
    later, refit = bd.RDA().fit(X, Y).replace(**changes), bd.RDA(**changes).fit(X, Y)
    assert_array_equal(later.search_.risk, refit.search_.risk)
    assert_allclose(later.decide(X).risks, refit.decide(X).risks)


@pytest.mark.parametrize("options", [{"loss": LOSS}, {"priors": [0.6, 0.3, 0.1]}])
def test_a_bag_may_lack_a_class_that_is_named(options):
    model = bd.RDA(**options).fit(X, Y, sample_weight=2 * (Y < 2))
    assert not model.predict_proba(X)[:, 2].any()
    assert model.score(X[Y < 2], Y[Y < 2]) > 0.85


def test_a_sample_of_a_long_table_gives_its_error(monkeypatch):
    monkeypatch.setattr("bayesdoc.learning.cross_validation.MOST_CELLS", 0)
    y = np.arange(12_000) // 6000
    rows = np.random.default_rng(0).normal(2 * y[:, None])
    assert bd.RDA().fit(rows, y).search_.risk.min() == pytest.approx(0.159, abs=0.03)


def test_the_search_is_reproducible_and_free_of_units():
    first, moved = bd.RDA().fit(X, Y), X * [1e-9, -1, 1e9, 1, 1] + [0, 0, 0, 1e4, 0]
    assert_array_equal(bd.RDA().fit(X, Y).search_.risk, first.search_.risk)
    assert_allclose(bd.RDA().fit(moved, Y).predict_proba(moved), first.predict_proba(X), atol=1e-9)
    assert (bd.RDA(rng=1).fit(X, Y).search_.risk != first.search_.risk).any()


@pytest.mark.parametrize(
    "rows", [X, X[:, :3] > np.median(X[:, :3], axis=0)], ids=["real", "binary"]
)
def test_a_weight_counts_copies_in_the_search(rows):
    weights = np.arange(len(Y)) % 4
    repeated = bd.RDA().fit(rows.repeat(weights, axis=0), Y.repeat(weights))
    assert_allclose(bd.RDA().fit(rows, Y, weights).search_.risk, repeated.search_.risk)


def test_copies_of_a_row_do_not_flatter_the_search():
    assert_allclose(bd.RDA().fit(X, Y, [5] * len(Y)).search_.risk, bd.RDA().fit(X, Y).search_.risk)


def test_rows_that_repeat_by_chance_are_held_out_one_by_one():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    rows = rng.random((2000, 2)) < 0.2 + 0.6 * y[:, None]
    assert bd.RDA().fit(rows, y).search_.risk.min() == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize(
    ("rows", "y"),
    [
        ([[0, 0, 0], [1, 1, 0], [5, 5, 5], [6, 5, 6]], [0, 0, 1, 1]),
        ([[0], [0], [1], [1]], [0, 0, 1, 1]),
        ([[0, 1], [0, 2], [0, 3], [1, 1], [1, 2], [1, 3]], [0, 0, 0, 1, 1, 1]),
        ([[0, 0], [1, 1], [2, 1], [9, 9]], [0, 0, 0, 1]),
    ],
)
def test_tiny_and_singular_tables(rows, y):
    assert bd.RDA().fit(rows, y).predict(rows).tolist() == y


def test_the_search_takes_missing_cells_and_reports_progress():
    rows, screen = (
        np.where(np.random.default_rng(0).random(X.shape) < 0.1, np.nan, X),
        io.StringIO(),
    )
    model = bd.RDA(shrinkage=[0, 0.3]).fit(rows, Y, progress=lambda steps: tqdm(steps, file=screen))
    assert model.score(X, Y) > bd.QDA().fit(X, Y).score(X, Y) - 0.04
    assert "30/30" in screen.getvalue()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pooling": 2}, "pooling.*from 0 to 1"),
        ({"shrinkage": "auto"}, "shrinkage, unless it is 'cv'"),
        ({"shrinkage": []}, "shrinkage, unless it is 'cv'"),
        ({"folds": 1}, "folds must be"),
        ({"loss": COSTS}, "wrap it as bd.Loss"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        bd.RDA(**options).fit(X, Y)


def test_a_search_cannot_be_continued_in_chunks():
    with pytest.raises(ValueError, match=r"RDA cannot partial_fit.*cross-validation"):
        bd.RDA(pooling=0.5).partial_fit(X, Y)


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_within_two_points_of_the_better_of_lda_and_qda(name):
    data = getattr(datasets, f"load_{name}")(return_X_y=True)
    folds = RepeatedStratifiedKFold(
        n_splits=5, n_repeats=1 if name == "digits" else 5, random_state=0
    )
    lda, qda, rda = (cross_val_score(m(), *data, cv=folds).mean() for m in (bd.LDA, bd.QDA, bd.RDA))
    assert rda > max(lda, qda) - 0.02


def test_mnist_with_defaults():
    rows, y = (part[np.random.default_rng(0).permutation(5000)] for part in mnist_data())
    assert bd.RDA().fit(rows[:4000], y[:4000]).score(rows[4000:], y[4000:]) >= 0.94
