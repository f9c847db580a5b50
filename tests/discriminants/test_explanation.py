"""explain(x): its numbers against SciPy and mpmath, and its text and HTML."""

import re
from html import unescape
from html.parser import HTMLParser

import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm

import bayesdoc as bd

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
    shown = [rows[1][2], rows[2][3], rows[1][3], rows[6][2]]
    for text, exact in zip(shown, [salmon, bass, salmon / bass, salmon / bass], strict=True):
        assert abs(mpmath.mpf(text) / exact - 1) < 5e-4
    assert rows[2][4] == ">0.9999"
    assert "exp(-5e+17)" in repr(FISH.explain(1e9))


def test_wide_labels_align():
    lines = repr(named("鲑鱼", "cafe\u0301 bass").explain(6)).splitlines()
    as_seen = [line.replace("鲑鱼", "1234").replace("\u0301", "") for line in lines]
    assert len(set(map(len, as_seen[:3]))) == len(set(map(len, as_seen[4:7]))) == 1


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
    assert lines[0] == ["class", "prior", "likelihood", "posterior"]
    assert ["action", "risk"] in lines
