import numpy as np
import pytest
from scipy import stats

from engine import experiments
from engine.distributions.populations import POPULATIONS
from engine.experiments import create_experiment, create_report
from engine.experiments.intervals.parameters import list_methods_for_population
from tests.engine.support import build_scenario, compute_exact_table, find_mismatched_rows, run_scenario


@pytest.mark.parametrize("name", [name for name in POPULATIONS if name != "cauchy"])
def test_applicable_methods_match_theory_and_outcome_proportions_sum_to_one(name):
    methods = list_methods_for_population(POPULATIONS.build_item(name))
    table = run_scenario("intervals", population=name, methods=methods, level=0.9, resamples=49, repetitions=4000)
    assert not find_mismatched_rows(table)
    for method in methods:
        proportions = (
            table.get(method, outcome).simulated for outcome in ("coverage", "miss_below", "miss_above", "failed")
        )
        assert sum(filter(None, proportions)) == pytest.approx(1)


def test_plot_data_contains_latest_intervals_and_running_coverage():
    scenario = build_scenario(
        "intervals", population="exponential", methods=["t"], sample_size=1000, level=0.5, repetitions=700
    )
    snapshot = experiments.compute_snapshot(scenario)
    experiment = create_experiment(scenario)
    x = experiment.get_sample_columns(experiment.simulate_batch(0, 700))["x"]
    lower, upper = stats.ttest_1samp(x, 0, axis=1).confidence_interval(0.5)
    is_covering = (lower <= 1) & (upper >= 1)
    plot_data = snapshot.plot_data
    assert plot_data.limits[:, 0] == pytest.approx(np.column_stack([lower, upper])[-100:])
    assert (plot_data.is_covering[:, 0] == is_covering[-100:]).all()
    assert plot_data.running_coverage[0] == pytest.approx(
        is_covering.cumsum()[plot_data.checkpoints - 1] / plot_data.checkpoints
    )
    assert snapshot.table.get("t", "miss_below").simulated == np.mean(upper < 1)


def test_required_sample_size_matches_reference_value():
    table = compute_exact_table("intervals", population={"name": "bernoulli", "p": 0.5}, half_width=0.03)
    assert table.get("population", "sample_size_needed").exact == 1097


@pytest.mark.parametrize("p", [0, 1])
def test_closed_intervals_cover_degenerate_bernoulli_mean(p):
    methods = ["wald", "wilson", "clopper-pearson", "t", "z-known"]
    table = run_scenario("intervals", population={"name": "bernoulli", "p": p}, methods=methods, repetitions=10)
    rows = [table.get(name, "coverage") for name in methods]
    assert {(row.simulated, row.exact) for row in rows} == {(1, 1)}


def test_summary_lists_every_method_and_its_failures():
    methods = ["wald", "wilson", "jeffreys", "bootstrap-bca"]
    scenario = build_scenario("intervals", population={"name": "bernoulli", "p": 0}, methods=methods, repetitions=10)
    assert "“Bootstrap BCa” 0% so far (no interval in 100%)" in create_report(scenario).format_summary(
        experiments.compute_table(scenario)
    )


@pytest.mark.parametrize(("repetitions", "is_provisional"), [(1, True), (20, True), (2000, False)])
def test_summary_marks_a_coverage_from_few_samples_as_provisional(repetitions, is_provisional):
    scenario = build_scenario("intervals", population={"name": "exponential"}, repetitions=repetitions)
    assert ("so far" in create_report(scenario).format_summary(experiments.compute_table(scenario))) == is_provisional
