"""The breast cancer table holds the published values."""

from numpy.testing import assert_array_equal
from sklearn.datasets import load_breast_cancer

import bayesdoc as bd


def test_the_table_matches_the_copy_in_scikit_learn():
    ours, theirs = bd.datasets.breast_cancer(), load_breast_cancer()
    assert_array_equal(ours.X, theirs.data)
    assert_array_equal(ours.y, theirs.target_names[theirs.target])
    assert ours.features == list(theirs.feature_names)
    assert "doi:10.24432/C5DW2B" in ours.credit
