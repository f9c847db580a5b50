"""A kernel density without one of its rows."""

import numpy as np
import pytest
from scipy import stats

from bayesdoc.densities.kernel_density import log_sum_without_row


@pytest.mark.result("Kernel density without one row")
def test_it_is_the_density_of_the_other_rows():
    points, counts, c = np.array([0.0, 1, 1, 2.5]), np.array([1, 2, 1, 4]), stats.norm.pdf(0)
    expected = np.average(stats.norm.pdf(1, points), weights=counts - [0, 1, 0, 0])
    a, w, s = -((1 - points) ** 2) / 2, counts / 8, 1 / 8
    assert c / (1 - s) * (w[a == 0].sum() - s + w[a < 0] @ np.exp(a[a < 0])) == pytest.approx(
        expected
    )
    assert c * np.exp(log_sum_without_row(a[None], w, np.array([s]))[0]) == pytest.approx(expected)
