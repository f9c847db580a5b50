import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bayesdoc as bd

X, y = bd.datasets.iris()


def tables_of(X, y, weights=None, **options):
    return bd.discriminant_tables(bd.LDA(**options).fit(X, y, weights), X, y, weights)


def figures(tables):
    return np.concatenate([tables.eigenvalues, *tables.wilks, tables.box, *tables.centroids])


def test_the_figures_for_iris():
    tables = tables_of(X, y)
    assert_allclose(tables.wilks[0].statistic, 0.0234386, atol=5e-8)
    assert_allclose(tables.canonical_correlations, [0.984821, 0.471197], atol=5e-7)
    assert_allclose(tables.box.statistic, 146.663, atol=5e-4)
    assert not tables.notes


@pytest.mark.parametrize("ddof", [0, 1])
def test_the_centroids_are_the_means_of_the_models_coordinates(ddof):
    Z, tables = bd.LDA(ddof=ddof).fit_transform(X, y), tables_of(X, y, ddof=ddof)
    assert_allclose(tables.centroids, [Z[y == label].mean(axis=0) for label in tables.classes])
    assert_allclose(tables.eigenvalues, tables_of(X, y).eigenvalues)


def test_units_redundant_columns_priors_and_shrinkage_change_no_test():
    plain = figures(tables_of(X, y))
    assert_allclose(figures(tables_of(X * [1e-9, 1, 1e9, 1] + [0, 1e4, 0, 0], y)), plain)
    for changed, note in [
        (tables_of(np.column_stack([X, X[:, 0] + X[:, 1], np.ones(150)]), y), "only 4 directions"),
        (tables_of(X, y, priors=[0.8, 0.1, 0.1]), "priors"),
        (tables_of(X, y, shrinkage=0.5), "shrinks"),
    ]:
        assert_allclose(figures(changed), plain)
        assert note in repr(changed)
        assert "nan" not in repr(changed)


def test_weights_count_rows():
    times = np.arange(150) % 3
    repeated = tables_of(X.repeat(times, axis=0), y.repeat(times))
    assert_allclose(figures(tables_of(X, y, times)), figures(repeated))
    assert_allclose(figures(tables_of(X, y, np.full(150, 1 / 150))), figures(tables_of(X, y)))


def test_a_small_class_loses_only_box_m():
    tables = tables_of(X[:103], y[:103])
    assert tables.box is None
    assert "virginica is singular" in repr(tables)


def test_names_are_matched_and_escaped():
    frame = pd.DataFrame(X, columns=["<b>", "b", "c", "d"])
    tables = bd.discriminant_tables(bd.LDA().fit(frame, y), frame.iloc[:, ::-1], y)
    assert_allclose(tables.structure, tables_of(X, y).structure)
    assert "<b>  " in repr(tables)
    assert "&lt;b&gt;" in tables._repr_html_()


def test_bad_input_is_refused():
    model = bd.LDA().fit(X, y)
    for rows, labels in (X[1:], y[1:]), (X, y[::-1]), (X + 1, y):
        with pytest.raises(ValueError, match="was fitted on"):
            bd.discriminant_tables(model, rows, labels)
    with pytest.raises(ValueError, match="complete rows"):
        bd.discriminant_tables(model, np.where(X == 5.1, np.nan, X), y)
    with pytest.raises(ValueError, match="fitted LDA"):
        bd.discriminant_tables(bd.QDA().fit(X, y), X, y)
    with pytest.raises(ValueError, match="not fitted"):
        bd.discriminant_tables(bd.LDA(), X, y)
    with pytest.raises(ValueError, match="singular"):
        tables_of(np.random.default_rng(0).normal(size=(10, 30)), np.arange(10) % 2)
