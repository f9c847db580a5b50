"""explain(x): its numbers against SciPy and mpmath, and its text and HTML."""

import re
from html import unescape
from html.parser import HTMLParser

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats
from scipy.stats import norm

import bayesdoc as bd
from bayesdoc._core.printing import polynomial

FISH = bd.datasets.fish()


def named(first, second):
    return bd.BayesClassifier({first: bd.Gaussian(4, 1), second: bd.Gaussian(10, 1)})


def test_numbers_match_scipy():
    table = np.array([[0, 5], [1, 0], [0.4, 0.4]])
    loss = bd.Loss(table, rows="action", actions=["tin", "freeze", "ask"])
    why = FISH.replace(priors=[0.7, 0.3], loss=loss).explain(7.1)
    likelihoods = norm([4, 10]).pdf(7.1)
    posteriors = likelihoods * [0.7, 0.3] / (likelihoods @ [0.7, 0.3])
    risks = table @ posteriors
    assert_allclose([why.priors, why.likelihoods], [[0.7, 0.3], likelihoods])
    assert_allclose(why.posteriors, posteriors)
    assert_allclose(why.risks, risks)
    assert (why.action, why.runner_up) == ("ask", "freeze")
    assert why.margin == pytest.approx(risks[1] - risks[2])


def test_the_decision_survives_half_the_margin_and_no_more():
    margin, table = FISH.explain(6.9).margin, 1 - np.eye(2)
    for share, action in [(0.49, "salmon"), (0.51, "sea bass")]:
        worst = bd.Loss(table + share * margin * np.array([[1], [-1]]), rows="action")
        assert FISH.explain(6.9, worst).action == action


def test_numbers_that_underflow_are_still_printed():
    rows = [line.split() for line in repr(FISH.explain(200)).splitlines()]
    salmon, bass = mpmath.npdf(200, 4, 1), mpmath.npdf(200, 10, 1)
    shown = [rows[1][2], rows[2][3], rows[1][4], rows[7][2]]
    for text, exact in zip(shown, [salmon, bass, salmon / bass, salmon / bass], strict=True):
        assert abs(mpmath.mpf(text) / exact - 1) < 5e-4
    assert rows[2][5] == ">0.9999"
    assert "exp(-5e+17)" in repr(FISH.explain(1e9))


def test_wide_labels_align():
    lines = repr(named("鲑鱼", "cafe\u0301 bass").explain(6)).splitlines()
    as_seen = [line.replace("鲑鱼", "1234").replace("\u0301", "") for line in lines]
    assert len(set(map(len, as_seen[:3]))) == len(set(map(len, as_seen[5:8]))) == 1


def test_labels_stay_text():
    tags, text = set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), text.append
    why = named("<i>a</i> & b", "$1 to $2\n").explain(6)
    parser.feed(why._repr_html_())
    assert "i" not in tags
    assert "".join(text).count("<i>a</i> & b") == "".join(text).count("$1 to $2\\n") == 3
    assert not any(part.count("$") > 1 for part in text)
    assert len(repr(why).splitlines()) == len(repr(FISH.explain(6)).splitlines())


def test_ties_forbidden_actions_and_a_lone_action():
    assert "margin:    0 (a tie)" in repr(FISH.explain(7))
    assert FISH.explain(7, FISH.loss.with_reject(0.5)).runner_up == "sea bass"
    assert FISH.explain(-200, bd.Loss([[0, np.inf], [1, 0]], rows="action")).margin == np.inf
    assert FISH.explain(5, bd.Loss(np.full((2, 2), np.inf), rows="action")).margin == 0
    lone = FISH.explain(5, bd.Loss([[0, 1]], rows="action", actions=["sell"]))
    assert lone.runner_up is None
    assert repr(lone).endswith("decision:  sell")


def test_an_estimator_takes_a_row_in_any_form():
    X, y = bd.datasets.iris()
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = bd.QDA().fit(frame, y)
    for x in (X[70], X[70:71], frame.iloc[70, ::-1], frame.iloc[[70], ::-1]):
        assert model.explain(x).posteriors[1] == pytest.approx(0.328451, abs=1e-6)
    with pytest.raises(ValueError, match="x must be one point"):
        model.explain(X)
    with pytest.raises(ValueError, match="not fitted"):
        bd.QDA().explain(X[0])


def test_a_missing_value_leaves_the_prior():
    assert_allclose(FISH.replace(priors=[0.2, 0.8]).explain(np.nan).posteriors, [0.2, 0.8])


def test_a_notebook_shows_the_headings_and_marks_the_choice():
    fish = bd.datasets.fish()
    html = fish.explain(9)._repr_html_()
    words = unescape(re.sub("<[^>]*>", " ", html)).split()
    assert words == repr(fish.explain(9)).split()
    rows = [re.sub(">[^<]*<", "><", row) for row in re.findall("<tr.*?</tr>", html, re.DOTALL)]
    assert rows[-1] != rows[-2]


def test_an_explanation_names_its_columns():
    lines = [line.split() for line in repr(bd.datasets.fish().explain(9)).splitlines()]
    assert lines[0] == ["class", "prior", "likelihood", "prior", "×", "likelihood", "posterior"]
    assert ["action", "risk"] in lines


def cells(why):
    """The printed lines by their first word. Of two alike, the first is kept."""
    lines = [line.split() for line in reversed(repr(why).splitlines())]
    return {words[0]: words[1:] for words in lines if words}


def column(count, size, levels):
    """So many rows of the outcome asked about, and the others spread over the remaining levels."""
    return ["asked"] * count + [f"other {i % (levels - 1)}" for i in range(size - count)]


def test_zhou_zhihuas_watermelon_line_by_line():
    """The table has the counts, means and deviations of the book's 17 melons, but not its rows."""
    counts = {"色泽": (3, 3), "根蒂": (5, 3), "敲声": (6, 4), "纹理": (7, 2), "脐部": (5, 2)}
    table = {name: column(a, 8, 3) + column(b, 9, 3) for name, (a, b) in counts.items()}
    table["触感"] = column(6, 8, 2) + column(6, 9, 2)
    good, bad = (stats.zscore(np.arange(n), ddof=1) for n in (8, 9))
    table["密度"] = np.r_[0.57375 + 0.129211 * good, 0.496111 + 0.194719 * bad]
    table["含糖率"] = np.r_[0.27875 + 0.100924 * good, 0.154222 + 0.107795 * bad]
    model = bd.NaiveBayes(alpha=0, ddof=1, shrinkage=0)
    why = model.fit(pd.DataFrame(table), ["是"] * 8 + ["否"] * 9).explain(
        ["asked"] * 6 + [0.697, 0.46]
    )
    no = [0.333, 0.333, 0.444, 0.222, 0.222, 0.667, 1.203, 0.066]
    yes = [0.375, 0.625, 0.750, 0.875, 0.625, 0.750, 1.959, 0.788]
    assert_allclose(np.exp(why.log_factors), [no, yes], atol=5e-4)
    printed = cells(why)
    assert_allclose(np.array([printed[name][1:3] for name in table], float).T, [no, yes], atol=5e-4)
    assert_allclose(why.joints, [6.858e-5, 0.05238], rtol=1e-3)
    assert [printed["是"][0], printed["是"][2], *printed["evidence"]] == [
        "0.4706",
        "0.05238",
        "0.05245",
    ]


@pytest.mark.parametrize(
    ("alpha", "factors", "joints"),
    [
        (0, [[2 / 6, 3 / 6], [3 / 9, 1 / 9]], [1 / 15, 1 / 45]),
        (1, [[3 / 9, 4 / 9], [4 / 12, 2 / 12]], [0.0610, 0.0327]),
    ],
)
def test_li_hangs_example_line_by_line(alpha, factors, joints):
    X = np.c_[column(2, 6, 3) + column(3, 9, 3), column(3, 6, 3) + column(1, 9, 3)]
    model = bd.CategoricalNB(alpha, prior_alpha=alpha).fit(X, [-1] * 6 + [1] * 9)
    why = model.explain(["asked"] * 2)
    assert_allclose(np.exp(why.log_factors), factors)
    assert_allclose([*why.joints, why.evidence], [*joints, sum(joints)], atol=5e-5)
    assert float(cells(why)["-1"][2]) == pytest.approx(joints[0], abs=5e-5)


def skewed(n=450, d=4):
    y = np.arange(n) % 3
    return np.exp(np.random.default_rng(0).normal(y[:, None] / 2, 1, (n, d))), y


@pytest.mark.parametrize(
    "model",
    [
        bd.GaussianNB(),
        bd.MultinomialNB(),
        bd.BernoulliNB(binarize=1),
        bd.NaiveBayes(),
        bd.LDA(),
        bd.QDA(),
        bd.QDA(predictive=True),
        bd.DensityClassifier(bd.KernelDensity),
        bd.LogisticRegression(),
    ],
    ids=repr,
)
def test_the_weights_of_every_model_add_up_to_its_log_odds(model):
    X, y = skewed()
    model.set_params(calibrate=True).fit(np.c_[X, np.ones(len(X))], y)
    for gap in (np.nan, 1)[isinstance(model, bd.LogisticRegression) :]:
        x = np.array([6, gap, 0, 2, 1])
        why, logs = model.explain(x), model.predict_log_proba([x])[0]
        assert list(why.rivals) == np.argsort(-logs)[:2].tolist()
        lines = repr(why).rpartition("weight\n")[2].splitlines()
        *parts, total = [float(line.split()[-1]) for line in lines]
        assert total == pytest.approx(np.subtract(*logs[list(why.rivals)]), abs=1e-3)
        assert sum(parts) == pytest.approx(total, abs=5e-3)
        assert (why.weights[0] != 0, why.weights[np.isnan(x)].any()) == (True, False)
        if why.log_factors is not None:
            assert_allclose(why.log_factors.sum(axis=1), why.log_likelihoods)


def test_a_calibration_is_a_step_of_its_own():
    X, y = skewed()
    plain = bd.GaussianNB().fit(X, y)
    loss = bd.Loss.zero_one([0, 1, 2])
    why = plain.explain(X[5], loss)
    assert_allclose(why.log_uncalibrated, plain.predict_log_proba(X[5:6])[0])
    assert_allclose(why.posteriors, plain.replace(loss=loss).predict_proba(X[5:6])[0])
    assert cells(why)["class"][-2:] == ["uncalibrated", "calibrated"]
    assert "calibration" in cells(why)
    assert "calibrat" not in repr(plain.explain(X[5]))


def test_weights_have_no_units_and_a_duplicate_column_shares_its_weight():
    X, y = skewed()
    weights = bd.QDA().fit(X, y).explain(X[0]).weights
    Z = np.c_[X, X[:, 0]] * [1e-6, 1, 1e6, 1, 1] + [0, 100, 0, 0, 0]
    shared = np.r_[weights[0] / 2, weights[1:], weights[0] / 2]
    assert_allclose(bd.QDA().fit(Z, y).explain(Z[0]).weights, shared, 1e-6)


def test_the_rivals_are_the_classes_that_the_decision_turns_on():
    three = bd.BayesClassifier({k: bd.Gaussian([k, 0], 1) for k in range(3)})
    loss = bd.Loss([[0, 0, 100], [1, 1, 0]], rows="action", actions=["wait", "treat"])
    why = three.explain([0, 0], loss)
    assert (why.action, why.rivals, why.top_features()) == (
        "treat",
        (2, 0),
        [(0, pytest.approx(-2))],
    )


def test_many_classes_and_features_print_briefly():
    means = np.random.default_rng(0).normal(size=(300, 200))
    problem = bd.BayesClassifier(dict(enumerate(bd.Gaussian(mean, 1) for mean in means)))
    why = problem.explain(means[250])
    assert why.rivals == (250, why.runner_up) == tuple(np.argsort(-why.log_posteriors)[:2])
    assert len(repr(why).splitlines()) < 50
    assert max(map(len, repr(why).splitlines())) < 80
    assert ("289 others" in repr(why), "189 others" in repr(why)) == (True, True)


def test_a_sparse_row_lists_only_its_words():
    counts = np.random.default_rng(0).poisson(1, (20, 500))
    row = sparse.csr_array(([2, 1], [7, 300], [0, 2]), (1, 500))
    why = bd.MultinomialNB().fit(counts, np.arange(20) % 2).explain(row)
    assert {name for name, _ in why.top_features()} == {7, 300}
    assert "498 others" in repr(why)


def test_impossible_values_and_foreign_densities_are_explained():
    coins = bd.BayesClassifier({"a": bd.Bernoulli([1, 0.5]), "b": bd.Bernoulli([0, 0.2])})
    assert coins.explain([1, 1]).weights[0] == np.inf
    assert cells(coins.explain([1, 1]))["total"] == ["+inf"]
    foreign = bd.BayesClassifier({k: stats.multivariate_normal([k, 0]) for k in range(2)})
    assert_allclose(foreign.explain([3, 1]).weights, [2.5, 0], atol=0.1)


def test_features_and_their_values_stay_text_and_later_changes_do_not_reach_them():
    name, value = "<i>$a$\n", "<b>" + "x" * 99
    parts = {k: [bd.Categorical({value: k / 4, "": 1 - k / 4}), bd.Gaussian(k, 1)] for k in (1, 2)}
    densities = {k: bd.Independent(own) for k, own in parts.items()}
    why = bd.BayesClassifier(densities, features=[name, "b"]).explain([value, 0])
    assert "<i>" not in why._repr_html_()
    assert cells(why)["<i>$a$\\n"][0] == value[:29] + "..."
    X, y = skewed()
    why = bd.LDA().fit(X, y).explain(row := X[0].copy())
    row[:] = np.nan
    assert why.weights.all()


def test_a_polynomial_is_written_as_one():
    A, w = np.array([[-0.7499999999999998, 1e-17], [1e-17, 1]]), np.array([4.5, -1])
    assert polynomial(A, w, -14.05685, None) == "-0.75 x1^2 + x2^2 + 4.5 x1 - x2 - 14.0569"
    names = np.array(["age", "net pay"])
    assert polynomial(1 - np.eye(2), w * 0, 0, names) == "2 age [net pay]"
    assert polynomial(np.zeros((1, 1)), np.zeros(1), 0, None) == "0"
    wide = polynomial(np.broadcast_to(0.0, (10**4, 10**4)), np.ones(10**4), 2, None)
    assert wide.endswith("x14 + ... + 2")


def test_a_column_of_words_is_one_factor():
    def density(k):
        words = bd.Words({"river": k / 4, "sea": 1 - k / 4})
        return bd.Independent([words, bd.Gaussian([k, 0], [[1, 0.5], [0.5, 1]])])

    problem = bd.BayesClassifier({k: density(k) for k in (1, 3)})
    why = problem.explain(["By the river", 2.75, 0])
    assert_allclose(why.weights, [np.log(3), 2, 0])
    assert "By the river" in repr(why)
    assert cells(problem.explain([None, 2.75, 0]))["0"][-1] == "+0.000"


def test_a_text_is_explained_by_its_words():
    model = bd.TextClassifier().fit(["silver river fish", "spines sea fish"], ["salmon", "bass"])
    assert model.explain("A river fish").top_features() == [("river", pytest.approx(np.log(3)))]
