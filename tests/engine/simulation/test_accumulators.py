from functools import reduce
from operator import add

import numpy as np
import pytest
from scipy import stats

from engine.estimators.sample_statistics import PathPrefixes, Samples
from engine.simulation.accumulators import LatestValues, Moments, estimate_proportion
from engine.simulation.runner import ignore_float_errors

NUMACC4 = np.array([10000000.2, *[10000000.1, 10000000.3] * 500])


def test_every_accumulator_gives_certified_sd_of_nist_numacc4():
    merged = reduce(add, (Moments.from_values(part) for part in np.array_split(NUMACC4, 37)))
    sample = Samples(NUMACC4[None])
    sums = merged.squares, sample.sum_of_squares[0], PathPrefixes(sample, range(1, 1002)).sum_of_squares[0, -1]
    assert np.sqrt(np.array(sums) / 1000) == pytest.approx([0.1] * 3, rel=1e-7)


@ignore_float_errors
def test_merged_moments_equal_moments_of_finite_values():
    values = np.random.default_rng(1).beta(1, 2, size=500) + 40
    parts = [np.array([np.nan]), values[:1], np.append(values[1:90], [np.inf, np.nan]), values[90:]]
    merged = reduce(add, map(Moments.from_values, parts))
    assert (merged.count, merged.low, merged.high) == (500, values.min(), values.max())
    assert merged.mean == pytest.approx(values.mean(), rel=1e-14)
    assert [merged.squares, merged.cubes, merged.fourths] == pytest.approx(500 * stats.moment(values, [2, 3, 4]))
    assert merged.estimate_mean().error == pytest.approx(stats.sem(values))
    assert merged.estimate_mean_square()[:2] == pytest.approx((np.mean(values**2), stats.sem(values**2)))


def test_variance_of_balanced_binary_values_has_second_order_error():
    heads = np.arange(401)
    variances = heads * (400 - heads) / (400 * 399)
    probabilities = stats.binom.pmf(heads, 400, 0.5)
    expected_error = np.sqrt(probabilities @ (variances - 0.25) ** 2)
    assert Moments.from_values(np.tile([0.0, 1.0], 200)).estimate_variance().error == pytest.approx(expected_error)


def test_proportion_of_0_or_1_has_95_percent_bound_as_error():
    estimate = estimate_proportion(np.array([0, 400]), 400)
    assert stats.binom.pmf(0, 400, estimate.error) == pytest.approx([0.05, 0.05])
    assert all("bound" in note for note in estimate.note)


@pytest.mark.parametrize("expected_count", [0.3, 1, 3, 5, 7, 10, 15, 30, 500, 990, 995])
def test_two_errors_cover_true_proportion_at_any_event_count(expected_count):
    event_counts = np.arange(1001)
    p = expected_count / 1000
    value, error, _ = estimate_proportion(event_counts, 1000)
    assert stats.binom.pmf(event_counts, 1000, p) @ (np.abs(value - p) <= 2 * error) > 0.92


def test_latest_values_retain_last_items_in_order():
    parts = np.split(np.arange(20), [7, 17, 18])
    assert reduce(add, (LatestValues.from_values(part, 5) for part in parts)).values.tolist() == [15, 16, 17, 18, 19]
