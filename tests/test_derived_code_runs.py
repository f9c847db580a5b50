"""The code beside a derivation is the code that runs."""

import doctest
import sys
from contextlib import contextmanager

import numpy as np
import pytest

import bayesdoc as bd
from theme.derivations import definitions, derived

DOCUMENTED = [each for each in definitions() if each.computed_by]


@contextmanager
def traced():
    """Collect the module and the name of every function of the library that is called."""
    calls = set()

    def record(frame, event, _):
        module = frame.f_globals.get("__name__", "")
        if event == "call" and module.startswith("bayesdoc"):
            calls.add((module, frame.f_code.co_qualname))

    sys.setprofile(record)
    try:
        yield calls
    finally:
        sys.setprofile(None)


def derivations_in(calls):
    """A derivation on a class counts if one of its own methods ran, other than the constructor."""
    owners = {(module, name.partition(".")[0]) for module, name in calls if "__init__" not in name}
    return {name for name, each in derived().items() if (each.module, name) in calls | owners}


@pytest.mark.parametrize("call", DOCUMENTED, ids=lambda each: each.name)
def test_a_calls_example_runs_the_derivations_that_it_names(call):
    examples = doctest.DocTestParser().get_examples(call.docstring)
    program = compile("".join(example.source for example in examples), call.name, "exec")
    with traced() as calls:
        exec(program, {})
    assert set(call.computed_by) - derivations_in(calls) == set()


@pytest.mark.parametrize("name", ["LDA", "QDA", "GaussianNB", "LogisticRegression"])
@pytest.mark.parametrize("n", [150, 50_000])
def test_a_fit_and_its_scores_can_be_followed(name, n):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=n)
    X = rng.normal(y[:, None], 2, (n, 4))
    model = getattr(bd, name)()
    model.fit(X, y).predict_proba(X)  # so that no import is counted
    with traced() as calls:
        model.fit(X, y).predict_proba(X)
    promised = next(each for each in definitions() if each.name == name).computed_by
    assert len(set(promised) & derivations_in(calls)) >= 3
    files = sorted({module for module, _ in calls})
    assert len(files) <= 20, files
