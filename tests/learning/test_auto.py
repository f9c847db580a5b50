"""AutoClassifier and AdaptiveKernel take tables as they are, and are not fooled by them."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import check_estimator

import bayesdoc as bd
from bayesdoc.learning.auto import members, neighbours, partitions, pool

BOTH = pytest.mark.parametrize("kind", [bd.AutoClassifier, bd.AdaptiveKernel])


def blobs(n, d=3, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    return rng.normal(size=(n, d)) + 1.5 * y[:, None] * (np.arange(d) == 0), y


def log_loss(model, X, y):
    return bd.cross_entropy_loss(y, model.predict_proba(X)).mean()


def tickets(n, seed):
    """Each of the first five columns tells a little, and none tells much."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)

    def noisy():
        return y ^ (rng.random(n) < 0.25)

    words = rng.choice(list("abcdefghijklmnop"), (n, 3))
    notes = [
        f"the parcel was {'late' if late else 'fine'} says {a}x {b}y and {c}z"
        for late, (a, b, c) in zip(noisy(), words, strict=True)
    ]
    frame = {
        "amount": np.exp(rng.normal(y, 0.8)),
        "region": np.where(noisy(), "north", rng.choice(["south", "east", None], n)),
        "member": noisy() == 1,
        "age": np.where(noisy(), np.nan, rng.normal(40, 9, n)),
        "note": notes,
        "ticket": [f"T{seed}-{i}" for i in range(n)],
    }
    return pd.DataFrame(frame), y


@pytest.fixture(scope="module")
def mixed():
    return bd.AutoClassifier().fit(*tickets(600, 0))


def test_every_kind_of_column_counts(mixed):
    X, y = tickets(2000, 1)
    kinds = ["numbers", "names", "names", "numbers", "words", "ignored"]
    assert list(mixed.kinds_.values()) == kinds
    assert mixed.score(X, y) > 0.87
    assert sum(mixed.weights_.values()) == pytest.approx(1)
    assert mixed.weights_["words"] > 0.05
    assert_allclose(mixed.predict_proba(X[X.columns[::-1]][:9]), mixed.predict_proba(X)[:9])


@pytest.mark.parametrize("priors", [None, [0.9, 0.1]])
def test_the_expected_cost_is_what_new_rows_cost(mixed, priors):
    (X, y), model = tickets(3000, 1), mixed.replace(priors=priors)
    loss = bd.Loss([[0, 1], [5, 0]], rows="truth").with_reject(0.3)
    costs = loss.costs[model.decide(X, loss).index, y]
    paid = model.priors_ @ [costs[y == k].mean() for k in (0, 1)]
    assert model.expected_cost(loss) == pytest.approx(paid, rel=0.25)


def test_an_explanation_adds_up_and_names_the_values(mixed):
    rows, baselines = tickets(3, 2)[0].assign(region="north"), []
    for i, odds in enumerate(mixed.predict_log_proba(rows) - np.log(mixed.priors_)):
        why = mixed.explain(rows[i : i + 1])
        baselines.append(odds[1] - odds[0] - why.weights.sum() * (1 if why.rivals[0] else -1))
    assert baselines == pytest.approx([baselines[0]] * 3)
    assert why.weights[-1] == 0
    assert "north" in repr(why)
    assert "north" in why._repr_html_()


def test_a_pickle_predicts_alike(mixed):
    X = tickets(20, 3)[0]
    assert_array_equal(pickle.loads(pickle.dumps(mixed)).predict_proba(X), mixed.predict_proba(X))


@BOTH
def test_order_units_and_constant_columns_change_nothing(kind):
    (X, y), new = blobs(150), blobs(30, seed=1)[0]
    expected = kind().fit(X, y).predict_proba(new)
    assert_allclose(kind().fit(X[::-1], y[::-1]).predict_proba(new), expected, atol=1e-6)
    other = kind().fit(np.insert(X * [1e6, 1e-6, 1] + 3, 1, 0.1, axis=1), y)
    found = other.predict_proba(np.insert(new * [1e6, 1e-6, 1] + 3, 1, 7, axis=1))
    assert_allclose(found, expected, atol=1e-4)


@BOTH
def test_missing_and_far_values(kind):
    (X, y), (new, truth) = blobs(400), blobs(500, seed=1)
    model = kind().fit(X, y)
    assert_allclose(model.predict_proba([[np.nan] * 3])[0], model.priors_)
    assert log_loss(model, new * [1, np.nan, 1], truth) < 0.56
    assert log_loss(model, new * [np.nan, 1, 1], truth) < 0.74
    assert np.isfinite(model.predict_log_proba([[1e300, -1e300, 0]])).all()
    with pytest.raises(ValueError, match="infinity"):
        model.predict([[np.inf, 0, 0]])


def test_copies_and_ids_do_not_fool_the_pool():
    (X, y), new = blobs(150), blobs(30, seed=1)[0]
    X, y = X[y.argsort()], np.sort(y)  # so that the row number gives the class away
    plain = bd.AutoClassifier().fit(X, y)
    copied = bd.AutoClassifier().fit(X.repeat(4, axis=0), y.repeat(4))
    assert_allclose(copied.predict_proba(new), plain.predict_proba(new), atol=1e-9)
    assert copied.expected_cost() == pytest.approx(plain.expected_cost())
    numbered = bd.AutoClassifier().fit(np.column_stack([X, np.arange(150)]), y)
    found = numbered.predict_proba(np.column_stack([new, np.arange(30)]))
    assert_allclose(found, plain.predict_proba(new), atol=1e-9)
    assert numbered.explain([0, 0, 0, 7]).weights[-1] == 0


def test_copies_under_new_ids_do_not_fool_the_pool():
    X, y = blobs(100)
    frame = pd.DataFrame(X.repeat(3, axis=0)).assign(
        row=range(300), key=[f"k{i}" for i in range(300)]
    )
    cost = bd.AutoClassifier().fit(frame, y.repeat(3)).expected_cost()
    assert cost == pytest.approx(bd.AutoClassifier().fit(X, y).expected_cost())


@pytest.mark.parametrize(("n", "d"), [(100, 5), (100, 300), (400, 40)])
def test_noise_gives_about_the_priors(n, d):
    rng, figures = np.random.default_rng(0), []
    for _ in range(4):
        X, y = rng.normal(size=(n + 300, d)), rng.integers(2, size=n + 300)
        model = bd.AutoClassifier().fit(X[:n], y[:n])
        figures.append([log_loss(model, X[n:], y[n:]), model.expected_cost()])
    paid, error = np.mean(figures, axis=0)
    assert paid < 1.04 * np.log(2)
    assert error > 0.43


@BOTH
def test_a_class_of_one_row_harms_no_other(kind):
    (X, y), (new, truth) = blobs(300), blobs(500, seed=1)
    stray = kind().fit(X, np.append(2, y[1:])).predict_proba(new)
    assert stray[:, 2].mean() < 0.02
    assert (
        -np.log(stray[np.arange(500), truth]).mean() < log_loss(kind().fit(X, y), new, truth) + 0.03
    )


@pytest.mark.parametrize(
    "X", [[[0], [1]], [["red"], ["blue"]], [[0, "a"], [0.1, "a"], [5, "b"], [5.1, "b"]]]
)
def test_a_few_rows_are_enough(X):
    y = np.arange(len(X)) * 2 // len(X)
    assert_array_equal(bd.AutoClassifier().fit(X, y).predict(X), y)


def test_a_table_that_tells_nothing_gives_the_priors():
    model = bd.AutoClassifier().fit(np.ones((50, 2)), np.arange(50) < 10)
    assert_allclose(model.predict_proba([[1, 5]]), [[0.8, 0.2]])
    assert model.expected_cost() == pytest.approx(0.2)


def test_rules_are_learned():
    X = np.random.default_rng(0).random((1500, 12)) < 0.5
    y = np.where(X[:, 0], X[:, 1] ^ X[:, 2], X[:, 3] & ~X[:, 4])
    assert bd.AutoClassifier().fit(X[:700], y[:700]).score(X[700:], y[700:]) > 0.99


@BOTH
def test_a_long_table_is_sampled_and_keeps_its_rare_class(kind, monkeypatch):
    monkeypatch.setattr(pool, "MOST_ROWS", 600)
    monkeypatch.setattr(pool, "MOST_HELD", 400)
    monkeypatch.setattr(members, "MOST_NEIGHBOURS", 300)
    monkeypatch.setattr(neighbours, "MOST_CENTRES", 600)
    y = np.arange(20_000) % 100 == 0
    X = np.random.default_rng(0).normal(3 * y)[:, None]
    p = kind().fit(X, y).predict_proba(X[:4000])[:, 1]
    assert p.mean() == pytest.approx(0.01, rel=0.4)
    assert p[y[:4000]].mean() > 0.35


def test_members_stand_aside_from_many_classes_and_features(monkeypatch):
    monkeypatch.setattr(pool, "MOST_HELD_CELLS", 1000)
    rng, y, steps = np.random.default_rng(0), np.arange(360) % 120, []
    centres = rng.normal(size=(120, 70))
    model = bd.AutoClassifier()
    model.fit(rng.normal(centres[y]), y, progress=lambda each: steps.extend(each) or each)
    assert steps
    assert not {"QDA", "trees"} & model.weights_.keys()
    assert model.score(rng.normal(centres[y]), y) > 0.9


@BOTH
def test_scikit_learns_checks(kind):
    with warnings.catch_warnings(action="ignore"):
        results = check_estimator(kind(), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_rows_that_repeat_by_chance_are_held_out_one_at_a_time():
    X, y = blobs(600, d=1)
    model = bd.AutoClassifier().fit(X.round(), y)
    assert model.expected_cost() == pytest.approx(1 - model.score(X.round(), y), abs=0.03)


def test_trees_that_lack_a_fold_have_not_learned_its_noise():
    noise, labels = np.random.default_rng(1).normal(size=(400, 3)), np.arange(400) // 200
    folds = np.arange(400) % partitions.FOLDS
    trees, _ = partitions.grow(noise, labels, np.ones(400), folds, 16, 4, 2)
    assert (trees.scores(noise)[0].argmax(axis=0) == labels).mean() > 0.9
    assert (trees.scores(noise, folds)[0].argmax(axis=0) == labels).mean() < 0.58


def test_a_reason_compares_with_a_typical_row_where_a_missing_value_is_evidence():
    rng = np.random.default_rng(0)
    bad = rng.random(600) < 0.3
    income = np.where(rng.random(600) < 0.02 + 0.5 * bad, np.nan, rng.normal(100 - 15 * bad, 15))
    table = {"income": income, "home": np.where(rng.random(600) < 0.2 + 0.3 * bad, "rent", "own")}
    model = bd.AutoClassifier().fit(table, bad)

    def against(income):
        why = model.explain({"income": income, "home": "own"})
        return why.weights * (1 if why.rivals[0] else -1)

    assert against(80)[0] > 0.3 > -0.3 > against(115)[0]
    assert against(None)[0] > 1
    assert against(80)[1] < -0.1
    assert not model.explain({}).weights.any()
