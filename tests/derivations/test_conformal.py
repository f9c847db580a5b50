from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bayesdoc.learning.novelty import conformal_p_values


@pytest.mark.result("Conformal p-value")
@pytest.mark.parametrize("scores", [(1, 2, 3, 5, 8), (-np.inf, -np.inf, 2, 2, 7)])
def test_the_rate_holds_over_every_order_of_the_rows(scores):
    orders = np.array(list(permutations(scores)), float)
    u = (orders <= orders[:, :1]).mean(axis=1)
    assert all(np.mean(u <= rate) <= rate for rate in np.linspace(0, 1, 41))
    assert_allclose([conformal_p_values(o[:1], np.sort(o[1:]))[0] for o in orders], u)
