"""The handwritten digits are the published ones."""

import pytest
from numpy.testing import assert_array_equal

import bayesdoc as bd


def test_the_digits_match_the_copy_in_scikit_learn():
    X, y = pytest.importorskip("sklearn.datasets").load_digits(return_X_y=True)
    digits = bd.datasets.digits()
    assert_array_equal(digits.X, X, strict=True)
    assert digits.y.tolist() == y.tolist()


def test_the_digits_name_their_pixels_and_their_makers():
    digits = bd.datasets.digits()
    assert len(digits.features) == 64
    assert digits.features[10] == "row 1 column 2"
    assert "Alpaydin" in digits.credit
