from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import bayesdoc as bd

X, y = bd.datasets.iris()


@pytest.fixture
def ax():
    return FigureCanvasAgg(Figure(layout="constrained")).figure.subplots()


def test_the_points_are_the_models_coordinates(ax):
    bd.plot.discriminants(bd.LDA(n_components=1).fit(X, y), X, y, ax=ax)
    points = [line.get_xydata() for line in ax.lines if line.get_gid() == "points"]
    assert_allclose(np.concatenate(points), bd.LDA().fit_transform(X, y))
    assert ax.get_xlabel() == "LD1 (99.1% of the separation)"


def test_twenty_classes_have_their_own_looks_and_names_that_do_not_overlap(ax):
    rng, codes = np.random.default_rng(0), np.arange(400) % 20
    rows = rng.normal(0, 3, (20, 5))[codes] + rng.normal(size=(400, 5))
    bd.plot.discriminants(bd.LDA().fit(rows, [f"kind {k}" for k in codes]), ax=ax)
    centroids = [line for line in ax.lines if line.get_gid() == "centroid"]
    assert len({(line.get_color(), line.get_marker()) for line in centroids}) == 20
    ax.figure.canvas.draw()
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert len(boxes) == 20
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize(("rows", "labels"), [(X[50:], y[50:]), (X[:, :1], y)])
def test_one_coordinate_is_drawn_as_densities(ax, rows, labels):
    bd.plot.discriminants(bd.LDA().fit(rows, labels), rows, labels, ax=ax)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == sorted(set(labels))


def test_bad_input_is_refused(ax):
    model = bd.LDA().fit(X, y)
    for arguments, message in [
        ((bd.QDA().fit(X, y),), "fitted LDA"),
        ((model, None, y), "pass those too"),
        ((model, X, y[1:]), "one for each"),
    ]:
        with pytest.raises(ValueError, match=message):
            bd.plot.discriminants(*arguments, ax=ax)
