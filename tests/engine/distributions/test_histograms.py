import numpy as np
import pytest

from engine import experiments
from engine.distributions.histograms import FINE_BIN_COUNT, Binning, Bins, Histogram, get_axis_range
from engine.experiments import create_experiment
from engine.simulation import runner
from tests.engine.support import build_scenario


def test_bernoulli_mean_has_one_bar_per_lattice_value():
    scenario = build_scenario("estimators", population="bernoulli", sample_size=100, repetitions=20_000)
    bars = experiments.compute_snapshot(scenario).plot_data.histograms[0].merge_into_bars(0.2, 0.4, 80)
    centres = (bars.edges[:-1] + bars.edges[1:]) / 2
    assert bars.is_discrete
    assert np.diff(centres) == pytest.approx(0.01)
    assert 100 * centres == pytest.approx(np.round(100 * centres))
    assert bars.counts.min() > 0
    assert bars.below + bars.counts.sum() + bars.above == 20_000


@pytest.mark.parametrize("discrete", [False, True])
def test_near_ties_are_binned_and_extreme_outlier_overflows(discrete):
    values = np.append(1 + 1e-13 * np.random.default_rng(1).random(2000), [1e300, np.nan])
    bins = Bins.from_pilot(values, 1.0, discrete)
    counts = runner.ignore_float_errors(Binning([bins]).count)(values[None])[0]
    assert bins.count <= FINE_BIN_COUNT
    assert (counts[0], counts[1:-1].sum(), counts[-1]) == (0, 2000, 1)


@pytest.mark.parametrize(
    ("low", "high", "max_bar_count"), [(-3, 3, 60), (-1e6, 1e6, 60), (50, 60, 20), (0.1, 0.1001, 100)]
)
def test_merged_bars_count_values_between_edges(low, high, max_bar_count):
    values = np.random.default_rng(2).standard_t(2, 5000)
    bins = Bins.from_pilot(values, 0.0, discrete=False)
    bars = Histogram(bins, Binning([bins]).count(values[None])[0]).merge_into_bars(low, high, max_bar_count)
    expected = np.diff(np.sort(values).searchsorted([-np.inf, *bars.edges, np.inf]))
    assert [bars.below, *bars.counts, bars.above] == expected.tolist()


@pytest.mark.parametrize("outlier", [1e7, 1e15, -1e15])
@pytest.mark.parametrize("m", [1, 10, 30, 100])
def test_extreme_data_value_preserves_bar_and_overflow_counts(outlier, m):
    population = {"name": "data", "values": [outlier, *np.linspace(0.5, 9.5, 100).round(2).tolist()]}
    scenario = build_scenario(
        "estimators", population=population, estimators=["mean", "median"], sample_size=m, repetitions=2000
    )
    histograms = experiments.compute_snapshot(scenario).plot_data.histograms
    low, high = get_axis_range([histogram.bins for histogram in histograms], scenario.true_value)
    for histogram, estimates in zip(
        histograms, create_experiment(scenario).simulate_batch(0, 2000).estimates, strict=True
    ):
        bars = histogram.merge_into_bars(low, high, 60)
        assert (estimates < low - bars.width).sum() <= bars.below <= (estimates < low).sum()
        assert (estimates > high + bars.width).sum() <= bars.above <= (estimates > high).sum()
        assert bars.counts.sum() == 2000 - bars.below - bars.above > 1000
