"""A summary claims only what the result table supports."""

import math

import pytest

from engine import experiments
from engine.estimators import ESTIMATORS
from engine.experiments import create_report
from engine.reports.verdicts import describe_lowest_mse
from engine.simulation.results import NO_ESTIMATE, NOT_SETTLED, ResultRow, ResultTable
from tests.engine.support import build_scenario, compute_exact_table, run_scenario


def create_mse_row(subject, simulated=None, error=None, exact=None):
    return ResultRow(
        subject, "mse", simulated=simulated, mc_error=error, exact=exact, note=None if error else NOT_SETTLED
    )


def compute_summary(experiment, **keys):
    scenario = build_scenario(experiment, **keys)
    return create_report(scenario).format_summary(experiments.compute_table(scenario))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([create_mse_row("a", 9, 1, exact=1), create_mse_row("b", 1, 1, exact=2)], "“a” has the lowest MSE, 1."),
        ([create_mse_row("a", exact=2), create_mse_row("b", exact=2)], "“a” and “b” tie on MSE."),
        ([create_mse_row("a", 1, 0.01), create_mse_row("b", 2, 0.01)], "“a” has the lowest MSE, about 1."),
        ([create_mse_row("a", 1, 0.1), create_mse_row("b", 1.2, 0.1)], "“a” and “b” are too close to call on MSE."),
        (
            [create_mse_row("a", exact=1), create_mse_row("b", exact=2), create_mse_row("c", 3, 0.6)],
            "“a” and “c” are too close to call on MSE.",
        ),
        ([create_mse_row("a", exact=1), create_mse_row("b", exact=2), create_mse_row("c", 50)], ""),
        ([create_mse_row("a", 1), create_mse_row("b", exact=2)], ""),
        ([create_mse_row("a", exact=math.inf), create_mse_row("b", exact=math.inf)], ""),
        ([create_mse_row("a", exact=math.inf), create_mse_row("b", exact=2)], "“b” has the lowest MSE, 2."),
        ([create_mse_row("a", 1, 0.01), ResultRow("a", "failed", simulated=0.5), create_mse_row("b", 2, 0.01)], ""),
        (
            [
                create_mse_row("a", 1, 0.01),
                ResultRow("a", "failed", simulated=0.5),
                create_mse_row("b", exact=2),
                create_mse_row("c", exact=3),
            ],
            "“b” has the lowest MSE of the rest, 2.",
        ),
    ],
)
def test_lowest_mse_is_reported_only_if_bounds_are_disjoint(rows, expected):
    assert describe_lowest_mse(ResultTable(rows), {row.subject: row.subject for row in rows}) == expected


@pytest.mark.parametrize(
    ("formula", "repetitions", "expected"),
    [
        ("mean(x)", 2000, "shows no bias beyond simulation noise"),
        ("mean(x) + 5", 2000, "runs about 5.0 high"),
        ("mean(x) + 123456", 2000, "runs about 120,000 high"),
        ("mean(x)", 1, "has no settled average yet"),
        ("1 / mean(x)", 2000, "has no settled average yet"),
        ("max(x) * 0 - 2", 100, "has been 2 low every time"),
        ("max(x) * 0 - 2", 10, "has no settled average yet"),
        ("log(mean(x) - 50)", 10, "no estimate in 100% of the samples"),
    ],
)
def test_simulated_bias_is_reported_only_if_significant(formula, repetitions, expected):
    assert expected in compute_summary(
        "estimators", estimators=["mine"], formulas={"mine": formula}, repetitions=repetitions
    )


def test_differing_values_are_formatted_with_distinct_digits():
    keys = {"population": {"name": "gaussian", "mean": 1000}, "max_sample_size": 10, "repetitions": 5}
    assert "settles on 999.99, not 1,000" in compute_summary(
        "consistency", **keys, estimators=[{"name": "shrunk-mean", "weight": 0.99999}]
    )
    assert "down to 2.999967" in compute_summary("james-stein", dimension=3, signal=100, repetitions=5)


def test_level_is_unrounded_and_simulated_coverage_is_approximate():
    summary = compute_summary("intervals", population="exponential", level=0.9975, methods=["t"], repetitions=5000)
    assert "in 99.75% of samples. In fact: “Student t” about " in summary


def test_double_descent_summary_lists_only_capacities_with_infinite_error():
    keys = {"sample_size": 10, "total_features": 10, "noise_sd": 0, "capacities": [0, 9, 10], "repetitions": 5}
    summary = compute_summary("double-descent", **keys)
    assert "d = 10 has the least test error, 0. At d = 9 the test error is infinite." in summary


def test_insignificant_cross_validation_cost_is_omitted():
    scenario = build_scenario("tradeoff", folds=5, repetitions=300)
    rows = [row for row in experiments.compute_table(scenario) if row.quantity != "cv_cost"]
    for error, is_reported in ((0.001, True), (0.02, False)):
        table = ResultTable([*rows, ResultRow("polynomial", "cv_cost", simulated=0.03, mc_error=error)])
        assert ("0.03 more error" in create_report(scenario).format_summary(table)) == is_reported


@pytest.mark.parametrize("sigma", [3, 5])
def test_exact_bias_far_below_standard_error_is_preserved(sigma):
    population = {"name": "lognormal", "sigma": sigma}
    table = compute_exact_table("estimators", population=population, estimators=["variance-m"], sample_size=1000)
    assert table.get("variance-m", "bias").exact == pytest.approx(-math.exp(sigma**2) * math.expm1(sigma**2) / 1000)


@pytest.mark.parametrize(("p", "sign"), [(0.3, 1), (0.7, -1)])
def test_exponentially_small_median_bias_is_preserved(p, sign):
    keys = {"population": {"name": "bernoulli", "p": p}, "target": "median", "sample_size": 1001}
    expected = sum(math.comb(1001, k) * 3**k * 7 ** (1001 - k) for k in range(501, 1002)) / 10**1001
    assert compute_exact_table("estimators", **keys).get("median", "bias").exact == pytest.approx(
        sign * expected, rel=1e-6, abs=0
    )


@pytest.mark.parametrize("values", [[-3, -2, -1, 0, 1, 2, 3], [-0.3, -0.1, 0, 0.1, 0.3], [0.1, 0.2, 0.3]])
def test_rounding_error_is_not_reported_as_bias_or_different_limit(values):
    keys = {"population": {"name": "data", "values": values}, "estimators": ["median", "trimmed-mean"]}
    assert "settles on this true value" in compute_summary("consistency", **keys, max_sample_size=10, repetitions=5)
    assert [row.exact for row in compute_exact_table("estimators", **keys) if row.quantity == "bias"] == [0, 0]


FAMILIES = {
    "gaussian": [{"mean": 0}, {"mean": 2, "sd": 5}],
    "bernoulli": [{"p": 0}, {"p": 0.5}, {"p": 0.2}, {"p": 1}],
    "uniform": [{"high": 1}, {"high": 3}],
    "exponential": [{"rate": 1}, {"rate": 3}],
    "poisson": [{"mean": 1}, {"mean": 2.5}],
}


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_unbiased_and_consistent_verdicts_hold_at_every_true_value(family, estimator):
    populations = [{"name": family, **keys} for keys in FAMILIES[family]]
    for target in build_scenario("estimators", population=family).population.targets:
        keys = [{"population": item, "target": target, "estimators": [estimator]} for item in populations]
        scenarios = [build_scenario("estimators", **item, sample_size=3) for item in keys]
        tables = [ResultTable(exact=experiments.compute_exact_rows(scenario)) for scenario in scenarios]
        is_unbiased = all(table.get(estimator, "bias").exact == 0 for table in tables)
        for scenario, table in zip(scenarios, tables, strict=True):
            assert ("is unbiased" in create_report(scenario).format_summary(table)) == is_unbiased, target
        limits = [(item.estimators[0].get_limit(item.population), item.true_value) for item in scenarios]
        is_consistent = all(limit == pytest.approx(truth) for limit, truth in limits)
        table = ResultTable([ResultRow(estimator, "miss", "sample_size", 100, 0.5)])
        claims = [
            "is consistent" in create_report(build_scenario("consistency", **item)).format_summary(table)
            for item in keys
        ]
        if (family, estimator) == ("poisson", "median"):  # It fails only at the means where P(X ≤ k) is exactly 1/2.
            assert not any(claims)
        else:
            assert claims == [is_consistent] * len(keys), target


@pytest.mark.parametrize(
    ("population", "estimator"), [("gaussian", "shrunk-mean"), ({"name": "bernoulli", "p": 0.5}, "laplace")]
)
def test_zero_bias_at_single_true_value_is_qualified(population, estimator):
    summary = compute_summary("estimators", population=population, estimators=[estimator], repetitions=5)
    assert "has no bias at this true value, though it has at others" in summary


def test_division_by_zero_is_reported_as_missing_estimate():
    keys = {"population": {"name": "bernoulli", "p": 0.9}, "estimators": ["inverse-mean"], "repetitions": 50}
    assert "gives no estimate for some samples" in compute_summary("estimators", **keys)
    for table in (run_scenario("estimators", **keys), run_scenario("consistency", **keys, max_sample_size=10)):
        assert {row.note for row in table if row.quantity in ("bias", "variance", "mse")} == {NO_ESTIMATE}


@pytest.mark.parametrize("experiment", ["estimators", "consistency"])
def test_summary_includes_every_estimator(experiment):
    keys = {"estimators": ["mean", "median", "mine"], "formulas": {"mine": "mean(x) + 1"}, "repetitions": 50}
    assert "; “mine” " in compute_summary(experiment, **keys)
