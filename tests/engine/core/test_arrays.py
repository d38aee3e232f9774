import numpy as np
import pytest

from engine.core.arrays import compute_running_sums


@pytest.mark.parametrize("length", [1, 15, 16, 17, 32, 1000])
@pytest.mark.parametrize("order", "CF")
def test_running_sums_equal_cumsum(length, order):
    rows = np.array(np.random.default_rng(1).integers(-9, 9, (3, length)), dtype=float, order=order)
    assert np.array_equal(compute_running_sums(rows), rows.cumsum(axis=1))
