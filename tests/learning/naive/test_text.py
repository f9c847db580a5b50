import pickle
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import bayesdoc as bd
from bayesdoc.densities import words
from bayesdoc.densities.tokens import find_tokens
from benchmarks import corpora

LOGS = ["silver river fish", "river fish", "silver spines fish", "sea fish", "mud"]
LABELS = ["salmon", "salmon", "sea bass", "sea bass", "eel"]


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("今天天气很好", "今天 天天 天气 气很 很好"),
        ("サケを食べる。", "サケ ケを を食 食べ べる"),
        ("ｶﾞｽ ＡＢＣ１ ﬁn", "ガス abc1 fin"),
        ("用iPhone拍𠮷野", "用 iphone 拍𠮷 𠮷野"),
        ("Don't, don’t—DON'T", "dont dont dont"),
        ("Cafe\u0301 CAFÉ Straße", "café café strasse"),
        ("हिन्दी Рыба 연어", "हिन्दी рыба 연어"),
        ("sal\u00admon\u200bbass\x00a_b\ud800c ❤️", "salmon bass a b c"),
        ("ปลาสด ok", "ปล ลา าส สด ok"),
        ("ປາສົດ", "ປາ າສ ສົ ົດ"),
        ("ត្រីស។", "ត្ ្រ រី ីស"),
        ("ငါးက။", "ငါ ါး းက"),
        (" \n", ""),
    ],
)
def test_tokens(text, tokens):
    assert bd.tokenise(text) == tokens.split()


def random_texts(n):
    rng = np.random.default_rng(0)
    letters = [*"aaaabbbbZ9  ,'éปลาငត鱼鱼海𠮷サｶﾞ，연𝐀𐐀\u0301\u3000\x00\n½"]
    return [
        "".join(letters[i] for i in rng.integers(len(letters), size=rng.integers(40)))
        for _ in range(n)
    ]


def test_many_texts_at_once_give_the_same_tokens():
    anything = np.random.default_rng(1).integers(0x32000, size=(300, 12)).tolist()
    texts = random_texts(500) + ["".join(map(chr, row)) for row in anything]
    for batch in (texts, ["a" * 8, "a" * 9, "a" * 7], ["", "?"], ["鱼"]):
        tokens, index, owners = find_tokens(batch)
        found = Counter(zip(owners.tolist(), [tokens[i] for i in index], strict=True))
        assert found == Counter((i, t) for i, text in enumerate(batch) for t in bd.tokenise(text))


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("tokeniser", [None, str.split, iter])
def test_scikit_learn_agrees_given_the_same_tokens(binary, tokeniser, monkeypatch):
    monkeypatch.setattr(words, "BATCH", 9000)
    texts, y, steps = random_texts(1500), np.arange(1000) % 3, []
    counter = CountVectorizer(analyzer=tokeniser or bd.tokenise, binary=binary)
    expected = (
        make_pipeline(counter, MultinomialNB(alpha=0.5)).fit(texts[:1000], y).predict_proba(texts)
    )
    model = bd.TextClassifier(binary=binary, tokeniser=tokeniser, calibrate=False)
    model.fit(texts[:1000], y, progress=lambda given: steps.extend(given) or given)
    assert len(steps) == 3
    assert model.words_.tolist() == counter.get_feature_names_out().tolist()
    for n in (1, 20, 1500):
        assert_allclose(model.predict_proba(texts[:n]), expected[:n])


@pytest.mark.parametrize(
    "container", [tuple, iter, pd.Series, pl.Series, pd.DataFrame, lambda x: pl.DataFrame({"t": x})]
)
def test_a_text_with_no_known_words_gets_the_priors(container):
    model = bd.TextClassifier().fit(container(LOGS), LABELS)
    assert_allclose(model.predict_proba(container(["", None, "trout?"])), [[0.2, 0.4, 0.4]] * 3)


def test_new_arguments_wait_for_the_next_fit():
    model = bd.TextClassifier().fit(LOGS, LABELS)
    expected = model.predict_proba(["RIVER river"])
    model = pickle.loads(pickle.dumps(model.set_params(tokeniser=str.split, binary=False)))
    assert_allclose(model.predict_proba(["RIVER river"]), expected)
    with pytest.raises(ValueError, match="binary"):
        model.partial_fit(LOGS, LABELS)


def test_top_words_speak_for_the_decision():
    model, text = bd.TextClassifier().fit(LOGS, LABELS), "river fish spines trout"
    assert model.explain(text).action == "salmon"
    assert model.top_words(text, 2) == [
        ("river", pytest.approx(np.log(5))),
        ("spines", pytest.approx(-np.log(3))),
    ]
    costly = model.replace(loss=bd.Loss([[0, 1, 1], [1, 0, 1], [9, 9, 0]], rows="truth"))
    assert costly.top_words(text, 1) == [("river", pytest.approx(-np.log(5)))]
    unsure = model.replace(loss=model.classifier_.loss.with_reject(0.01))
    assert unsure.top_words(text) == model.top_words(text)
    assert model.top_words("trout") == []
    exact = bd.TextClassifier(alpha=0).fit(LOGS, LABELS)
    assert exact.top_words("river fish", label="eel", against="sea bass") == [
        ("fish", -np.inf),
        ("river", 0),
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.predict("one text"), r"pass \[text\]"),
        (lambda m: m.predict(["a", b"b"]), "Row 1 of X is of type bytes"),
        (lambda m: m.predict([["a", "b"]]), "Row 0 of X is of type list"),
        (lambda m: m.predict(pd.DataFrame({"a": ["x"], "b": ["y"]})), "one column"),
        (lambda m: m.top_words("fish", label="cod"), "no class 'cod'"),
        (lambda m: m.top_words("fish", label="eel", against="eel"), "two different"),
        (lambda m: m.fit(["?", ""], [0, 1]), "no words"),
        (lambda m: m.set_params(tokeniser=str.lower).fit(LOGS, LABELS), "tokeniser must return"),
        (lambda m: m.set_params(tokeniser="words").fit(LOGS, LABELS), "tokeniser must be"),
        (lambda m: bd.TextClassifier().top_words("fish"), "not fitted"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call(bd.TextClassifier().fit(LOGS, LABELS))


@pytest.mark.parametrize(("corpus", "lead"), [("English, long", 0), ("Chinese", 0.07)])
def test_defaults_beat_scikit_learns_on_real_reviews(corpus, lead):
    texts, labels, *held_out = corpora.split(corpora.CORPORA[corpus]())
    peer = make_pipeline(CountVectorizer(), MultinomialNB()).fit(texts, labels)
    model = bd.TextClassifier().fit(texts, labels)
    assert model.score(*held_out) >= peer.score(*held_out) + lead
    promised, right = corpora.sure_texts(model, *held_out)
    assert promised == pytest.approx(0.95, abs=0.01)
    assert -0.02 < right - promised < 0.05  # the Chinese model is a little too modest
    assert corpora.filter_cost(model, *held_out) < (1 if corpus == "Chinese" else 0.8)


def test_an_arrow_column_is_read_as_texts():
    pa = pytest.importorskip("pyarrow")
    texts, labels = ["river fish", None, "sea fish", "sea spines"], [0, 0, 1, 1]
    column = pa.table({"text": texts})["text"]
    found = bd.TextClassifier().fit(column, labels).predict_proba(column)
    np.testing.assert_array_equal(
        found, bd.TextClassifier().fit(texts, labels).predict_proba(texts)
    )
