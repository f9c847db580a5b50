"""Rates and bounds, where a number is wanted."""

import operator
import pickle

import numpy as np
import pytest

import bayesdoc as bd

ERROR, BOUND = bd.bayes_error(bd.datasets.fish()), bd.chernoff_bound(bd.datasets.fish())
both = pytest.mark.parametrize("result", [ERROR, BOUND])


@both
@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "pow", "lt", "le", "gt", "ge", "eq", "ne"]
)
def test_operators_work_on_the_value(result, name):
    apply = getattr(operator, name)
    for other in 1, 0.002, result.value, ERROR, BOUND:
        for a, b in (result, other), (other, result):
            found, expected = apply(a, b), apply(float(a), float(b))
            assert (found, type(found)) == (expected, type(expected))
    row = np.array([0.001, 2])
    np.testing.assert_array_equal(apply(row, result), apply(row, result.value), strict=True)


@both
def test_it_rounds_prints_and_pickles(result):
    value = result.value
    assert (round(result, 4), round(result)) == (round(value, 4), 0)
    assert (-result, +result, abs(result), float(result)) == (-value, value, value, value)
    assert (f"{result:.2%}", f"{result}") == (f"{value:.2%}", str(result))
    assert {pickle.loads(pickle.dumps(result))} == {result} == {value}
    with pytest.raises(TypeError):
        _ = result < "0.1"
