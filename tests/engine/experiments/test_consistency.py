"""The simulated and exact rows of the consistency experiment, and their slopes."""

import numpy as np
import pytest
from scipy import stats

from engine.distributions.populations import POPULATIONS, TARGETS
from engine.estimators import ESTIMATORS
from engine.experiments.consistency.slopes import compute_rounded_slope, fit_slope
from engine.simulation.results import ResultRow, ResultTable
from tests.engine.support import SKEWED_DATA, build_scenario, compute_exact_table, find_mismatched_rows, run_scenario


@pytest.mark.parametrize(("tenths", "m"), [(3, 10), (7, 10), (7, 30), (1, 200)])
def test_error_equal_to_tolerance_is_not_a_miss(tenths, m):
    keys = {"population": {"name": "bernoulli", "p": tenths / 10}, "max_sample_size": m, "sample_sizes": [m]}
    row = run_scenario("consistency", **keys).get("mean", "miss", m)
    success_counts = np.arange(m + 1)
    assert row.exact == pytest.approx(
        stats.binom.pmf(success_counts, m, tenths / 10) @ (np.abs(10 * success_counts - tenths * m) > m)
    )
    assert abs(row.simulated - row.exact) < 5 * row.mc_error


@pytest.mark.parametrize("name", POPULATIONS)
def test_available_estimators_match_exact_values_along_paths(name):
    keys = {"max_sample_size": 41, "sample_sizes": [3, 4, 41], "tolerance": 0.3, "repetitions": 4000}
    scenario = build_scenario("consistency", population=SKEWED_DATA if name == "data" else name, **keys)
    for target in scenario.get_available_choices("target", TARGETS):
        available = scenario.replace_with_dependents(target=target).get_available_choices("estimators", ESTIMATORS)
        for estimators in filter(None, (available[:6], available[6:])):
            table = run_scenario(
                "consistency", population=scenario.population, target=target, estimators=estimators, **keys
            )
            assert not find_mismatched_rows(table, rare_samples=target == "maximum")
            for row in table:
                if row.quantity in ("chebyshev", "hoeffding"):
                    assert (table.get(row.subject, "miss", row.at).exact or 0) <= row.exact + 1e-12 <= 1 + 1e-12


def test_non_incremental_estimator_has_no_miss_later_rows():
    table = run_scenario("consistency", estimators=["median", "mean"], max_sample_size=50, repetitions=10)
    assert [len(table.get_series(name, "miss_later").at) > 0 for name in ("median", "mean")] == [False, True]


def test_exact_bias_and_variance_have_slope_minus_one():
    table = compute_exact_table("consistency", estimators=["variance-m", "variance-m-minus-1"])
    assert [fit_slope(table, "variance-m", name).value for name in ("bias", "variance")] == pytest.approx(
        [-1, -1], abs=0.01
    )
    assert fit_slope(table, "variance-m-minus-1", "bias") is None


@pytest.mark.parametrize(
    ("slope", "relative_error", "expected"),
    [(-1, 0.01, -1), (-1, 0.03, None), (-0.96, 0.001, -1), (-0.96, 0.01, None), (-1, None, None)],
)
def test_simulated_slope_is_returned_only_if_rounding_is_stable_at_four_errors(slope, relative_error, expected):
    rows = [
        ResultRow("f", "variance", "sample_size", m, m**slope, relative_error and relative_error * m**slope)
        for m in (100, 1000)
    ]
    assert compute_rounded_slope(ResultTable(rows), "f", "variance") == expected


def test_exact_slope_ignores_simulation_error():
    table = run_scenario("consistency", repetitions=5, max_sample_size=100)
    assert compute_rounded_slope(table, "mean", "variance") == -1


def test_slope_error_bounds_deviation_from_true_slope():
    # A formula has no exact values. This one's variance is 1/m.
    keys = {"estimators": ["f"], "formulas": {"f": "mean(x)"}, "max_sample_size": 100, "repetitions": 200}
    tables = [run_scenario("consistency", **keys, seed=seed) for seed in range(30)]
    slopes = [fit_slope(table, "f", "variance") for table in tables]
    assert any(round(slope.value, 1) != -1 for slope in slopes)
    assert 0.5 < np.sqrt(np.mean([((slope.value + 1) / slope.mc_error) ** 2 for slope in slopes])) < 1
    assert {compute_rounded_slope(table, "f", "variance") for table in tables} == {None}
    assert compute_rounded_slope(run_scenario("consistency", **keys | {"repetitions": 50_000}), "f", "variance") == -1
