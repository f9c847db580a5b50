"""Arrow tables, dicts, labelled rows, equal priors and bfloat16, as a user passes them."""

import pickle
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bayesdoc as bd

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")

RNG = np.random.default_rng(0)
Y = np.arange(90) % 3
FRAME = pd.DataFrame({"length": RNG.poisson(2 + 3 * Y), "width": RNG.poisson(9 - 3 * Y)})
LOSS = bd.Loss({"treat": {"ill": 0, "well": 1}, "wait": {"ill": 6, "well": 0}}, rows="action")
MODELS = [bd.LDA, bd.QDA, bd.GaussianNB, bd.LogisticRegression, bd.MultinomialNB]
MODELS += [bd.CategoricalNB, bd.NaiveBayes]


class Stream:
    """A table that offers nothing but Arrow data."""

    def __init__(self, frame):
        self.table = pa.table(frame)

    def __arrow_c_stream__(self, requested_schema=None):
        return self.table.__arrow_c_stream__(requested_schema)


FORMS = {
    "table": pa.table,
    "batch": pa.record_batch,
    "reader": lambda frame: pa.table(frame).to_reader(),
    "stream": Stream,
    "duckdb": lambda frame: pytest.importorskip("duckdb").from_arrow(pa.table(frame)),
    "rows": lambda frame: frame.to_dict("records"),
    "columns": lambda frame: frame.to_dict("list"),
    "series": lambda frame: frame.to_dict("series"),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("kind", MODELS)
def test_every_form_of_table_is_matched_by_name(kind, form):
    expected = kind().fit(FRAME, Y).predict_proba(FRAME)
    model = kind().fit(form(FRAME), Y)
    assert model.feature_names_in_.tolist() == ["length", "width"]
    other = FRAME.assign(note="x")[["note", "width", "length"]]
    for each in model, model.classifier_, pickle.loads(pickle.dumps(model)):
        assert_allclose(each.predict_proba(form(other)), expected)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_probabilities_are_matched_by_name(form):
    P = pd.DataFrame({"well": [0.95, 0.5], "ill": [0.05, 0.5]})
    assert bd.decide(form(P), LOSS).action.tolist() == ["wait", "treat"]
    assert bd.decide(bd.posterior(form(P)), LOSS).action.tolist() == ["wait", "treat"]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_names_nulls_and_long_integers_survive(form):
    code = pd.array([2**60, 2**60 + 1, None, 2**60] * 50, dtype="Int64")
    colour = pd.Categorical(["red", None, "blue", "blue"] * 50)
    frame = pd.DataFrame({"code": code, "colour": colour, "flag": [True, False] * 100})
    model = bd.CategoricalNB().fit(frame, [0, 1, 1, 0] * 50).classifier_
    assert_allclose(model.predict_proba(form(frame.iloc[:, ::-1])), model.predict_proba(frame))


def test_other_arrow_data_is_read_by_whichever_package_is_loaded(monkeypatch):
    pytest.importorskip("polars")
    stream = Stream(pd.DataFrame({"well": [0.95], "ill": [0.05]}))
    monkeypatch.delitem(sys.modules, "pyarrow")
    assert bd.decide(stream, LOSS).action.tolist() == ["wait"]
    monkeypatch.delitem(sys.modules, "polars")
    with pytest.raises(ValueError, match="import pyarrow or polars"):
        bd.decide(stream, LOSS)


def test_a_key_that_is_left_out_is_a_missing_value():
    model = bd.QDA().fit(FRAME, Y)
    expected = model.predict_proba([[np.nan, 4], [3, np.nan], [np.nan, np.nan]])
    assert_allclose(model.predict_proba([{"width": 4}, {"length": 3, "width": None}, {}]), expected)
    assert_allclose(model.predict_proba({"width": 4, "id": "a"}), expected[:1])
    assert_allclose(model.predict_proba({}), expected[2:])
    assert model.classifier_.predict_proba({"width": 4}).shape == (3,)
    assert model.explain({"width": 4}).action == expected[0].argmax()
    with pytest.warns(UserWarning, match="'lenght'.*'length'"):
        model.predict({"lenght": 3, "width": 4})


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ({"a": 1, "b": 2}, "lacks the columns"),
        (pa.table({"width": [1]}), r"lacks the columns \['length'\]"),
        (pa.table([[1], [2]], names=["width", "width"]), "2 times"),
        ({"length": [1, 2], "width": 3}, "differ in length"),
        ([{"length": 1}, [1, 2]], "Row 1 of X is a list"),
        ([{"length": "long"}], "'length' of X holds text"),
        ([{"length": [1, 2]}], "several values"),
    ],
)
def test_a_bad_table_is_refused(X, message):
    with pytest.raises(ValueError, match=message):
        bd.LDA().fit(FRAME, Y).predict(X)


def test_a_sparse_matrix_that_is_a_dict_is_still_a_matrix():
    X = pytest.importorskip("scipy.sparse").dok_array(FRAME.to_numpy())
    assert_array_equal(
        bd.MultinomialNB().fit(X, Y).predict(X), bd.MultinomialNB().fit(FRAME, Y).predict(FRAME)
    )
    with pytest.raises(ValueError, match="sparse"):
        bd.LDA().fit(X, Y)


def test_dicts_are_never_matched_by_position():
    with pytest.raises(ValueError, match="features have no names"):
        bd.LDA().fit(FRAME.to_numpy(), Y).classifier_.predict({"width": 4, "length": 3})


def row_loss(miss, alarm=5):
    return bd.Loss(
        {"treat": {"ill": 0, "well": alarm}, "wait": {"ill": miss, "well": 0}}, rows="action"
    )


def even(index):
    return pd.DataFrame({"ill": 0.5, "well": 0.5}, index=index)


def test_row_costs_are_matched_by_index():
    miss, P = pd.Series([1000, 1], index=["a", "b"]), even(["b", "a"])
    for given in P, P.to_dict("series"):
        assert bd.decide(given, row_loss(miss)).action.tolist() == ["wait", "treat"]
    assert_array_equal(bd.conditional_risk(P, row_loss(miss))[:, 1], [0.5, 500])
    fee = pd.Series([0.1, 2], index=["b", "a"])
    loss = row_loss(miss, pd.Series([4, 6], index=["b", "a"])).with_reject(fee)
    assert_array_equal(bd.decide(P, loss).risks, [[2, 0.5, 0.1], [3, 500, 2]])
    assert bd.reject_rule(even(["a", "b"]), fee).action.tolist() == ["ill", "reject"]
    assert row_loss(miss) != row_loss(miss.set_axis(["b", "a"]))
    assert row_loss(miss) == pickle.loads(pickle.dumps(row_loss(miss))) != row_loss([1000, 1])


@pytest.mark.parametrize(
    ("costs", "rows", "answer"),
    [
        (["a", "b"], ["b", "c"], r"lacks the rows \['c'\]"),
        (["a", "a"], ["a", "b"], "repeats labels"),
        ([1, 0], pd.RangeIndex(2), "labels or positions"),
        (["a", "b"], ["a"], "tables for 2 examples"),
        (["a", "a"], ["a", "a"], ["treat", "wait"]),
        ([17, 5], pd.RangeIndex(2), ["treat", "wait"]),
        (None, ["b", "a"], ["treat", "wait"]),
        (None, [1, 0], ["wait", "treat"]),
    ],
)
def test_indexes_that_differ(costs, rows, answer):
    loss = row_loss(pd.Series([1000, 1], index=costs))
    if isinstance(answer, str):
        with pytest.raises(ValueError, match=answer):
            bd.decide(even(rows), loss)
    else:
        assert bd.decide(even(rows), loss).action.tolist() == answer


def test_priors_may_be_equal():
    assert_allclose(bd.LDA(priors="equal").fit(FRAME[:80], Y[:80]).priors_, 1 / 3)
    assert_allclose(bd.map_rule([0.1, 0.3], "equal").risk, 0.25)
    with pytest.raises(ValueError, match="'equal'"):
        bd.posterior([0.1, 0.3], "uniform")


@pytest.mark.parametrize("dtype", [None, np.float32, np.float64])
def test_bfloat16_probabilities(dtype):
    exact = RNG.dirichlet(np.ones(7), 500)
    P = exact.astype(pytest.importorskip("ml_dtypes").bfloat16)
    P = P.astype(dtype or P.dtype)
    assert_allclose(bd.decide(P).risks, 1 - exact, atol=0.004)
    assert_allclose(bd.posterior(np.ones(7), P[0]), exact[0], atol=0.004)
    for wrong in [0.33, 0.33, 0.33], [0.5, 0.25, 0.125]:
        with pytest.raises(ValueError, match=r"Row 1 .* sums to"):
            bd.decide(np.array([[0.5, 0.25, 0.251953125], wrong], dtype))


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_other_call_reads_these_tables(form):
    frame = FRAME.assign(fresh=Y > 0, note=["red", None, "blue"] * 30)
    expected = bd.NaiveBayes().fit(frame, Y)
    model = bd.NaiveBayes().partial_fit(form(frame[:40]), Y[:40])
    model.partial_fit(form(frame.iloc[40:, ::-1]), Y[40:])
    assert_allclose(model.textbook_.predict_proba(frame), expected.textbook_.predict_proba(frame))
    assert_allclose(
        bd.leave_one_out(bd.QDA(), form(FRAME), Y), bd.leave_one_out(bd.QDA(), FRAME, Y)
    )
    shops = pa.table(FRAME.assign(shop=pd.Categorical(Y + 1)))
    assert bd.NaiveBayes().fit(shops, Y).kinds_["shop"] == "categorical"
    texts = pd.DataFrame({"text": ["free money", "see you"]})
    assert bd.TextClassifier().fit(form(texts), [1, 0]).predict(form(texts)).tolist() == [1, 0]
    P, y = pd.DataFrame({"well": [0.95, 0.5], "ill": [0.05, 0.5]}), ["well", "ill"]
    assert float(bd.evaluate(y, form(P), LOSS).cost) == 0
    calibrator = bd.Calibrator().fit(form(P), y)
    assert bd.decide(calibrator.predict_proba(form(P)), LOSS).action.tolist() == ["wait", "treat"]


def test_models_take_row_costs_by_index_and_a_capacity():
    X, y = FRAME.rename(index=str), pd.Series(np.where(Y, "well", "ill")).rename(index=str)
    model, miss = bd.LDA().fit(X, y), pd.Series(np.arange(90.0), index=X.index)
    plain, turned = row_loss(miss.to_numpy()), row_loss(miss[::-1])
    for each in model, model.classifier_:
        assert_array_equal(each.decide(X, turned).risks, each.decide(X, plain).risks)
        assert (each.decide(X, turned, capacity={"treat": 3}).action == "treat").sum() == 3
    P = model.predict_proba(X)
    assert float(bd.evaluate(y, P, turned).cost) == float(bd.evaluate(y, P, plain).cost)
    with pytest.raises(ValueError, match="features have no names"):
        bd.LDA().fit(FRAME.to_numpy(), Y).predict({"width": 4, "length": 3})


def test_equal_priors_and_bfloat16_reach_the_other_calls():
    assert_allclose(bd.LDA(priors="equal").partial_fit(FRAME[:80], Y[:80]).priors_, 1 / 3)
    assert_allclose(bd.shift_priors([0.5, 0.5], "equal", [0.2, 0.8]), [0.2, 0.8])
    P = RNG.dirichlet(np.ones(3), 90).astype(pytest.importorskip("ml_dtypes").bfloat16)
    assert_allclose(bd.Calibrator().fit(P, Y).predict_proba(P).sum(axis=1), 1)
    bd.evaluate(Y, P), bd.estimate_priors(P, "equal")


def test_a_key_that_differs_only_in_case_or_spacing_is_refused():
    model = bd.GaussianNB().fit({"Fin length": [1, 2, 5, 7], "age": [1, 3, 2, 5]}, [0, 0, 1, 1])
    with pytest.raises(ValueError, match="'fin_length', but the column is 'Fin length'"):
        model.predict({"fin_length": 6, "age": 1})
    assert model.predict({"fin_length": 6, "Fin length": None, "age": 1}) == [0]
