import numpy as np
import pytest
from scipy import stats

from engine.estimators.bootstrap import BootstrapSamples
from engine.estimators.sample_statistics import BinaryCounts, Samples
from engine.inference.interval_methods import INTERVAL_METHODS
from engine.simulation.runner import ignore_float_errors
from engine.simulation.streams import Stream, create_generator

LEVELS = [0.5, 0.95, 0.9999]
SKEWED_VALUES = np.random.default_rng(3).lognormal(size=23)


def compute_proportion_limits(name, ones, m, level=0.95):
    return np.ravel(
        INTERVAL_METHODS.build_item(name).compute_limits(BinaryCounts(np.array([float(ones)]), m), level, 0)
    )


@ignore_float_errors
def compute_mean_limits(name, values, level, population_sd=0.0):
    sample = BootstrapSamples(Samples(np.array([values], dtype=float)), 5, 0, 999, studentised=True)
    return np.ravel(INTERVAL_METHODS.build_item(name).compute_limits(sample, level, population_sd))


@pytest.mark.parametrize(("level", "expected"), [(0.95, [5.523, 10.477]), (0.99, [4.563, 11.437])])
def test_t_limits_match_reference_values(level, expected):
    assert compute_mean_limits("t", range(1, 16), level) == pytest.approx(expected, abs=5e-4)


@pytest.mark.parametrize(
    ("name", "ones", "m", "expected"),
    [
        ("wald", 4, 20, [0.024695, 0.375305]),
        ("wilson", 4, 20, [0.080658, 0.416017]),
        ("agresti-coull", 4, 20, [0.074912, 0.421764]),
        ("clopper-pearson", 4, 20, [0.057334, 0.436614]),
        ("clopper-pearson", 0, 10, [0, 1 - 0.025**0.1]),
    ],
)
def test_proportion_limits_match_reference_values(name, ones, m, expected):
    assert compute_proportion_limits(name, ones, m) == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("level", LEVELS)
def test_mean_limits_match_scipy(level):
    mean = SKEWED_VALUES.mean()
    assert compute_mean_limits("t", SKEWED_VALUES, level) == pytest.approx(
        stats.ttest_1samp(SKEWED_VALUES, 0).confidence_interval(level)
    )
    assert compute_mean_limits("z-estimated", SKEWED_VALUES, level) == pytest.approx(
        stats.norm.interval(level, mean, stats.sem(SKEWED_VALUES))
    )
    assert compute_mean_limits("z-known", SKEWED_VALUES, level, 2) == pytest.approx(
        stats.norm.interval(level, mean, 2 / 23**0.5)
    )


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(("ones", "m"), [(0, 1), (0, 12), (1, 12), (12, 12), (30_000, 100_000)])
def test_proportion_limits_match_scipy(ones, m, level):
    test = stats.binomtest(ones, m)
    assert compute_proportion_limits("wilson", ones, m, level) == pytest.approx(test.proportion_ci(level, "wilson"))
    assert compute_proportion_limits("clopper-pearson", ones, m, level) == pytest.approx(
        test.proportion_ci(level, "exact")
    )
    assert compute_proportion_limits("jeffreys", ones, m, level) == pytest.approx(
        stats.beta.interval(level, ones + 0.5, m - ones + 0.5)
    )


@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
@pytest.mark.parametrize("values", [SKEWED_VALUES, np.array([0.0, 0, 0, 1, 1, 2, 5, 7])], ids=["continuous", "tied"])
@pytest.mark.parametrize("method", ["percentile", "bca"])
def test_bootstrap_limits_match_scipy_on_the_same_resamples(method, values, level):
    rng = create_generator(5, Stream.RESAMPLES, 0)
    expected = stats.bootstrap((values,), np.mean, n_resamples=999, confidence_level=level, method=method, rng=rng)
    assert compute_mean_limits(f"bootstrap-{method}", values, level) == pytest.approx(
        expected.confidence_interval, rel=1e-10
    )


@pytest.mark.parametrize("level", LEVELS)
def test_bootstrap_t_matches_direct_computation(level):
    m = len(SKEWED_VALUES)
    resamples = SKEWED_VALUES[create_generator(5, Stream.RESAMPLES, 0).integers(m, size=(999, m))]
    t = stats.ttest_1samp(resamples, SKEWED_VALUES.mean(), axis=1).statistic
    expected = SKEWED_VALUES.mean() - stats.sem(SKEWED_VALUES) * np.quantile(t, [(1 + level) / 2, (1 - level) / 2])
    assert compute_mean_limits("bootstrap-t", SKEWED_VALUES, level) == pytest.approx(expected, rel=1e-10)


def test_bootstrap_limits_for_constant_data_are_equal_or_nan():
    assert compute_mean_limits("bootstrap-percentile", [0.1] * 7, 0.95) == pytest.approx([0.1, 0.1], rel=1e-15)
    assert np.isnan([compute_mean_limits(name, [0.1] * 7, 0.95) for name in ("bootstrap-bca", "bootstrap-t")]).all()
