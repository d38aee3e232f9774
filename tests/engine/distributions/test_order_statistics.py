import itertools
import math

import numpy as np
import pytest
from scipy import integrate, special, stats

from engine.distributions import order_statistics
from engine.distributions.populations import POPULATIONS, Contaminated, Exponential, Gaussian, Uniform
from tests.engine.support import SKEWED_DATA

RANK_RANGES = [(4, 2, 3), (5, 3, 3), (5, 2, 4), (10, 10, 10), (20, 3, 18), (1000, 101, 900), (1000, 500, 501)]
LARGE_RANK_RANGES = [(100_000, 100_000, 100_000), (100_000, 50_000, 50_001), (100_000, 10_001, 90_000)]


def compute_spacing_weights(m, lowest, highest):
    """Return the weights that express the mean of the ranks `lowest`..`highest` as a sum of spacings."""
    return np.clip(highest - np.arange(m), 0, highest - lowest + 1) / (highest - lowest + 1)


@pytest.mark.parametrize(("m", "lowest", "highest"), RANK_RANGES + LARGE_RANK_RANGES)
def test_moments_match_closed_forms_from_spacings(m, lowest, highest):
    weights = compute_spacing_weights(m, lowest, highest)
    scaled = weights / (m - np.arange(m))  # Exponential gaps are independent.
    expected = scaled.sum() / 2, scaled @ scaled / 4
    assert order_statistics.compute_moments(Exponential(rate=2), m, lowest, highest) == pytest.approx(
        expected, rel=1e-7, abs=0
    )
    padded_weights = np.append(weights, 0)  # Uniform gaps are Dirichlet.
    expected = padded_weights.mean(), padded_weights.var() / (m + 2)
    assert order_statistics.compute_moments(Uniform(), m, lowest, highest) == pytest.approx(expected, rel=1e-7, abs=0)


def test_gaussian_moments_match_closed_forms():
    assert order_statistics.compute_moments(Gaussian(), 2, 2, 2) == pytest.approx((math.pi**-0.5, 1 - 1 / math.pi))
    assert order_statistics.compute_moments(Gaussian(), 3, 2, 2) == pytest.approx((0, 1 - math.sqrt(3) / math.pi))


@pytest.mark.parametrize(("outlier_probability", "scale"), [(0.05, 10), (0.3, 20)])
@pytest.mark.parametrize("m", [4, 10])
def test_contaminated_median_matches_integration_over_x(m, outlier_probability, scale):
    u = np.linspace(-7, 7, 8001)
    k = m // 2
    x = np.sinh(u)
    below = (1 - outlier_probability) * stats.norm.cdf(x) + outlier_probability * stats.norm.cdf(x / scale)
    density = (
        (1 - outlier_probability) * stats.norm.pdf(x) + outlier_probability * stats.norm.pdf(x, scale=scale)
    ) * np.cosh(u)
    lower, upper = below ** (k - 1) * density, (1 - below) ** (k - 1) * density
    partial_moments = [integrate.cumulative_simpson(x**power * lower, x=u, initial=0) for power in range(3)]
    moment = integrate.simpson(
        (partial_moments[2] + 2 * x * partial_moments[1] + x**2 * partial_moments[0]) / 4 * upper, x=u
    )
    actual = order_statistics.compute_moments(
        Contaminated(outlier_share=outlier_probability, outlier_scale=scale), m, k, k + 1
    )
    assert actual == pytest.approx((0, moment * math.factorial(m) / math.factorial(k - 1) ** 2), rel=1e-6)


@pytest.mark.parametrize(
    ("keys", "oracle"),
    [
        ("gaussian", stats.norm()),
        ("uniform", stats.uniform()),
        ("exponential", stats.expon()),
        ("cauchy", stats.cauchy()),
        ({"name": "lognormal", "sigma": 2}, stats.lognorm(2)),
    ],
)
@pytest.mark.parametrize("m", [2, 6, 100])
def test_even_median_distribution_matches_quadrature(keys, oracle, m):
    k = m // 2
    distribution = order_statistics.get_distribution(POPULATIONS.build_item(keys), m, m // 2, m // 2 + 1)
    for x in oracle.ppf(special.betaincinv(k, k, [0.01, 0.4, 0.95])):
        # Given the lower middle value, the other k values all lie beyond its reflection about x.
        def compute_integrand(p, x=x):
            return p ** (k - 1) * oracle.sf(2 * x - oracle.ppf(p)) ** k / special.beta(k, k + 1)

        start = oracle.cdf(2 * x - oracle.support()[1])
        above = (
            stats.beta.sf(oracle.cdf(x), k, k + 1)
            + integrate.tanhsinh(compute_integrand, start, oracle.cdf(x)).integral
        )
        assert (distribution.cdf(np.array([x]))[0], distribution.sf(np.array([x]))[0]) == pytest.approx(
            (1 - above, above), rel=1e-6
        )


@pytest.mark.parametrize(("m", "lowest", "highest"), [(2, 1, 2), (4, 2, 3), (5, 3, 3), (6, 3, 4), (4, 4, 4), (5, 2, 4)])
def test_discrete_theory_matches_enumeration(m, lowest, highest):
    population = POPULATIONS.build_item(SKEWED_DATA)
    samples = np.sort(list(itertools.product(SKEWED_DATA["values"], repeat=m)), axis=1)
    estimates = samples[:, lowest - 1 : highest].mean(axis=1)
    mean, variance = order_statistics.compute_moments(population, m, lowest, highest)
    assert mean == pytest.approx(estimates.mean())
    if highest - lowest <= 1:
        assert variance == pytest.approx(estimates.var())
        distribution = order_statistics.get_distribution(population, m, lowest, highest)
        values, counts = np.unique(estimates, return_counts=True)
        assert (distribution.values == values[:, None]) @ distribution.probabilities == pytest.approx(
            counts / len(samples)
        )


@pytest.mark.parametrize("m", [10, 1000, 100_000])
def test_even_median_of_binary_data_matches_binomial(m):
    population = POPULATIONS.build_item({"name": "data", "values": [0, 1]})
    ones = stats.binom(m, 0.5)
    tie = ones.pmf(m // 2)
    distribution = order_statistics.get_distribution(population, m, m // 2, m // 2 + 1)
    assert order_statistics.compute_moments(population, m, m // 2, m // 2 + 1) == pytest.approx((0.5, (1 - tie) / 4))
    assert distribution.probabilities == pytest.approx([(1 - tie) / 2, tie, (1 - tie) / 2])


def test_cauchy_median_has_finite_variance_from_m_5():
    cauchy = POPULATIONS.build_item("cauchy")
    variance = integrate.quad(lambda p: stats.cauchy.ppf(p) ** 2 * stats.beta.pdf(p, 3, 3), 0, 1)[0]
    assert order_statistics.compute_moments(cauchy, 4, 2, 3) == (0, math.inf)
    assert order_statistics.compute_moments(cauchy, 5, 3, 3) == pytest.approx((0, variance))
