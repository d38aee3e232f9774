import numpy as np
import pytest
from scipy import stats

from engine import experiments
from engine.experiments import create_report
from engine.inference.sample_size import compute_mean_half_width, find_sample_size
from tests.engine.support import build_scenario


def compute_exact_sums(m, p, level):
    """Return the coverage and mean half-width of the Clopper-Pearson interval, summed over every likely count."""
    radius = 12 * np.sqrt(m * p * (1 - p)) + 30
    counts = np.arange(max(0, int(m * p - radius)), min(m, int(m * p + radius)) + 1)
    lower = np.nan_to_num(stats.beta.ppf((1 - level) / 2, counts, m - counts + 1), nan=0)
    upper = np.nan_to_num(stats.beta.isf((1 - level) / 2, counts + 1, m - counts), nan=1)
    weights = stats.binom.pmf(counts, m, p)
    return weights @ ((lower <= p) & (p <= upper)), weights @ (upper - lower) / 2


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999999])
@pytest.mark.parametrize("p", [0, 1e-9, 0.001, 0.1, 0.5, 0.98, 1])
@pytest.mark.parametrize("half_width", [0.3, 0.03, 0.01])
def test_sample_size_is_minimal_for_margin_and_level(p, level, half_width):
    m = find_sample_size(p, level, half_width)
    coverage, mean_half_width = compute_exact_sums(m, p, level)
    assert coverage >= level
    assert mean_half_width <= half_width
    previous = m - 10 ** max(0, len(str(m)) - 4)
    assert previous == 0 or compute_exact_sums(previous, p, level)[1] > half_width


@pytest.mark.parametrize(("m", "p"), [(450, 0.5), (10**4, 0.02), (10**6, 0.3), (10**8, 1e-6)])
def test_strided_sum_equals_the_full_sum(m, p):
    assert compute_mean_half_width(m, p, 0.95) == pytest.approx(compute_exact_sums(m, p, 0.95)[1], rel=1e-8)


@pytest.mark.parametrize(("p", "level"), [(0.5, 0.999999), (0.1, 0.95), (0.999, 0.95)])
def test_smallest_margin_approaches_the_normal_formula(p, level):
    expected = p * (1 - p) * (stats.norm.isf((1 - level) / 2) / 1e-6) ** 2
    assert expected < find_sample_size(p, level, 1e-6) < 1.002 * expected


def test_summary_names_interval_method_of_required_sample_size():
    scenario = build_scenario(
        "intervals", population={"name": "bernoulli", "p": 0.001}, methods=["wald"], repetitions=10
    )
    assert "±0.01 takes m = 201 with “Clopper-Pearson”" in create_report(scenario).format_summary(
        experiments.compute_table(scenario)
    )
