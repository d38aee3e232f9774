"""A verdict from simulation is false in under 1% of seeds, at every repetition count and tail."""

import pytest

from engine import experiments
from engine.experiments import create_experiment, create_report
from engine.simulation import runner
from engine.simulation.results import ResultTable
from tests.engine.support import build_scenario

MEAN = "mean(x)"
VARIANCE = "var_m_minus_1(x)"
SEED_COUNT = 120
REPETITION_COUNTS = (2, 3, 10, 30, 128, 1000)
OUTLIER_DATA = {"name": "data", "values": [*range(1, 1000), 1e7]}
CASES = {
    "gaussian": ("gaussian", "mean", MEAN, 10),
    "exponential-one-value": ("exponential", "mean", MEAN, 1),
    "exponential-variance": ("exponential", "variance", VARIANCE, 2),
    "lognormal": ({"name": "lognormal", "sigma": 3}, "mean", MEAN, 10),
    "t-variance": ({"name": "student-t", "df": 2.5}, "variance", VARIANCE, 10),
    "rare-event": ({"name": "bernoulli", "p": 0.001}, "mean", MEAN, 5),
    "rare-outlier": (OUTLIER_DATA, "mean", MEAN, 3),
    "contaminated": ({"name": "contaminated", "outlier_share": 0.001, "outlier_scale": 100}, "variance", VARIANCE, 5),
    "uniform-maximum": ("uniform", "maximum", "max(x) * (m + 1) / m", 20),
}
EQUIVALENT_ESTIMATORS = {"mean": "mean", "variance": "variance-m-minus-1", "maximum": "scaled-max"}


@runner.ignore_float_errors
def count_false_verdicts(case, seeds, repetition_counts):
    """Return, by repetition count, the false bias verdicts and false MSE rankings of an unbiased formula."""
    population, target, formula, m = case
    keys = {"population": population, "target": target, "sample_size": m, "formulas": {"f": formula}}
    scenario = build_scenario("estimators", **keys, estimators=["f", EQUIVALENT_ESTIMATORS[target]])
    reference = create_experiment(scenario)
    exact_rows = runner.compute_exact_rows(reference)
    report = create_report(scenario)
    false_counts = {count: [0, 0] for count in repetition_counts}
    for seed in seeds:
        experiment = create_experiment(scenario.replace_fields(seed=seed))
        experiment.binning = reference.binning  # The bins don't depend on the seed, and cost more than the run.
        for count in repetition_counts:
            rows = experiment.compute_rows(experiment.summarize_batch(experiment.simulate_batch(0, count)))
            summary = report.format_summary(ResultTable(rows, exact_rows))
            false_counts[count][0] += "“f” runs" in summary or "“f” has been" in summary
            false_counts[count][1] += "lowest MSE" in summary
    return false_counts


@pytest.mark.parametrize("name", CASES)
def test_false_verdict_rate_is_under_one_percent(name):
    false_counts = count_false_verdicts(CASES[name], range(SEED_COUNT), REPETITION_COUNTS)
    assert max(map(sum, false_counts.values())) < 0.01 * SEED_COUNT, false_counts


@pytest.mark.parametrize("seed", range(4))
def test_unbiased_variance_on_heavy_tails_has_no_false_verdict_in_long_run(seed):
    assert count_false_verdicts(CASES["t-variance"], [seed], [100_000]) == {100_000: [0, 0]}


@pytest.mark.parametrize(
    ("population", "target", "formula", "bias"),
    [
        ("gaussian", "variance", "var_m(x)", -0.1),
        ("exponential", "mean", "median(x)", -0.2544),
        ({"name": "student-t", "df": 2.5}, "mean", "mean(x) + 1", 1),
        ({"name": "bernoulli", "p": 0.01}, "mean", "2 * mean(x)", 0.01),
    ],
)
def test_nonzero_bias_is_reported(population, target, formula, bias):
    scenario = build_scenario(
        "estimators", population=population, target=target, estimators=["f"], formulas={"f": formula}
    )
    magnitude, direction = (
        create_report(scenario).format_summary(experiments.compute_table(scenario)).split("runs about ")[1].split()[:2]
    )
    assert float(magnitude) * {"low": -1, "high": 1}[direction] == pytest.approx(bias, rel=0.1)


def test_significantly_lower_simulated_mse_is_reported():
    scenario = build_scenario("estimators", estimators=["f", "median"], formulas={"f": MEAN}, repetitions=5000)
    assert "“f” has the lowest MSE, about" in create_report(scenario).format_summary(
        experiments.compute_table(scenario)
    )
