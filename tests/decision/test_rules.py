"""The labels that the rules return."""

import pytest

import bayesdoc as bd


def test_named_priors_name_the_classes():
    assert bd.map_rule([0.2, 0.4], {"normal": 0.9, "abnormal": 0.1}).action == "normal"


def test_each_rule_names_its_choice():
    likelihoods, priors = {"a": 0.3, "b": 0.1}, {"b": 0.9, "a": 0.1}
    assert bd.ml_rule(likelihoods).action == "a"
    assert bd.map_rule(likelihoods, priors).risk == pytest.approx(0.25)
    assert bd.map_rule([0.1, 0.3], priors).action == bd.prior_rule(priors).action == "b"
    assert bd.prior_rule(priors).risk == pytest.approx(0.1)
    chosen = bd.reject_rule([[0.9, 0.1], [0.6, 0.4]], 0.2, classes=["b", "a"])
    assert chosen.action.tolist() == ["b", "reject"]
