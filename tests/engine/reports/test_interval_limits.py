import math
import re

import pytest

from engine import experiments
from engine.reports.interval_limits import format_limits
from tests.engine.support import build_scenario


@pytest.mark.parametrize(
    ("lower", "upper", "options", "expected"),
    [
        (2.5, 4.5, {}, ("2.50", "4.50")),
        (0.91234, 10.477, {}, ("0.9", "10.5")),
        (2.6666667, 5.0833333, {"resolution": 0.37}, ("2.667", "5.083")),
        (-4.1, 0.00023, {}, ("−4.1000", "0.0002")),
        (1e-17, 0.5, {}, ("0.000", "0.500")),
        (0.0123456789, 1.23456789, {"min_digits": 6}, ("0.01235", "1.23457")),
        (987.6, 12345.6, {}, ("988", "12,346")),
        (9.1e-9, 1.234e-8, {}, ("9.1×10⁻⁹", "1.23×10⁻⁸")),
        (9.1e20, 1.234e21, {}, ("9.1×10²⁰", "1.23×10²¹")),
        (3, 3, {"resolution": 0}, ("3.00", "3.00")),
        (0, 0, {}, ("0", "0")),
        (math.nan, math.nan, {}, ("undefined", "undefined")),
    ],
)
def test_limits_are_rounded_to_equal_precision(lower, upper, options, expected):
    assert format_limits(lower, upper, **options) == expected


@pytest.mark.parametrize(
    ("experiment", "keys", "interval_count"),
    [
        ("sample", {"values": [0.1, 2, 3, 9, 14], "resamples": 99}, 1),
        ("paired", {"both_right": 30, "only_a_wrong": 1, "only_b_wrong": 9}, 4),
        ("comparison", {"sample_size": 200, "repetitions": 1}, 2),
        ("intervals", {"population": "exponential", "sample_size": 4, "repetitions": 1}, 2),
    ],
)
def test_reports_print_both_limits_with_equal_decimal_counts(experiment, keys, interval_count):
    scenario = build_scenario(experiment, **keys)
    snapshot = experiments.compute_snapshot(scenario)
    report = experiments.create_report(scenario)
    text = report.format_summary(snapshot.table) + report.format_worked_example(snapshot.plot_data)
    fractions = re.findall(r"\d\.(\d+)(?: to |, )−?\d+\.(\d+)", text)
    assert len(fractions) == interval_count
    assert [len(lower) for lower, _ in fractions] == [len(upper) for _, upper in fractions]
