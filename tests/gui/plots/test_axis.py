"""Ranges, scales and ticks of `Axis`."""

import math

import numpy as np
import pytest

from gui.plots.axis import Axis, round_up_step


@pytest.mark.parametrize(("minimum", "expected"), [(1, 1), (1.1, 2), (0.3, 0.5), (501, 1000), (2e-9, 2e-9)])
def test_step_rounds_up_to_1_2_or_5_times_power_of_ten(minimum, expected):
    assert round_up_step(minimum) == pytest.approx(expected, abs=0, rel=1e-12)


@pytest.mark.parametrize(
    ("axis", "expected"),
    [
        (Axis(math.nan, 1), (0, 1)),
        (Axis(0, math.inf), (0, 1)),
        (Axis(0, 5, log=True), (0.1, 10)),
        (Axis(4, 4), (2, 6)),
        (Axis(0, 0), (-1, 1)),
        (Axis(3, -2), (3, -2)),
    ],
)
def test_normalize_range_replaces_only_degenerate_ranges(axis, expected):
    assert axis.normalize_range()[:2] == expected


def test_log_axis_maps_nonpositive_values_to_nan():
    fractions = Axis(1, 100, log=True).map_to_fractions([10, 0, -1, None])
    np.testing.assert_array_equal(fractions, [0.5, math.nan, math.nan, math.nan])


def test_nearest_index_on_log_axis_compares_ratios():
    assert Axis(1, 100, log=True).find_nearest_index([1, 100], 20) == 1
    assert Axis(1, 100).find_nearest_index([1, 100], 20) == 0


def test_explicit_ticks_outside_range_are_omitted():
    assert Axis(2, 0.5, ticks={0: "a", 1: "b", 2: "c"}).compute_ticks(5) == {1: "b", 2: "c"}


def test_percent_and_integer_axes_format_their_ticks():
    assert list(Axis(0, 1, is_percent=True).compute_ticks(2).values()) == ["0%", "50%", "100%"]
    assert list(Axis(0, 2, is_integer=True).compute_ticks(10).values()) == ["0", "1", "2"]
