import numpy as np
import pytest
from scipy import stats

from engine.distributions import analytic


@pytest.mark.parametrize("m", [1, 2, 7, 100, 101, 150, 1000])
def test_mean_of_uniforms_matches_irwin_hall_in_tails(m):
    x = np.array([-12, -8, -5, -3, -2, -1, -0.2, 0, 0.7, 3]) / np.sqrt(12 * m)
    expected = stats.irwinhall(m).cdf((x + 0.5) * m)
    assert analytic.build_mean_of_uniforms(m).cdf(x) == pytest.approx(expected, rel=1e-7, abs=0)
    assert analytic.build_mean_of_uniforms(m).sf(-x) == pytest.approx(expected, rel=1e-7, abs=0)


@pytest.mark.parametrize("m", [101, 400])
def test_mean_of_uniforms_matches_irwin_hall_near_support_bounds(m):
    x = np.array([-0.6, -0.5, -0.48, -0.45, -0.4, -0.3, 0.45, 0.5, 7])
    expected = stats.irwinhall(m).cdf((x + 0.5) * m)
    assert analytic.build_mean_of_uniforms(m).cdf(x) == pytest.approx(expected, rel=1e-6, abs=1e-290)


def test_mean_of_uniforms_matches_edgeworth_series_at_large_m():
    m, z = 100_000, np.array([-5, -3, -1, 0.5])
    expected = stats.norm.cdf(z) + stats.norm.pdf(z) * (z**3 - 3 * z) / (20 * m)
    assert analytic.build_mean_of_uniforms(m).cdf(z / np.sqrt(12 * m)) == pytest.approx(expected, rel=1e-7, abs=0)


@pytest.mark.parametrize(
    ("distribution", "oracle"),
    [
        *((analytic.build_binomial(m, p), stats.binom(m, p)) for m in (1, 30, 100_000) for p in (0, 1e-9, 0.3, 1)),
        *((analytic.build_poisson(mean), stats.poisson(mean)) for mean in (1e-6, 3, 1e6)),
    ],
)
def test_binomial_and_poisson_match_scipy(distribution, oracle):
    assert distribution.probabilities == pytest.approx(oracle.pmf(distribution.values), rel=1e-7, abs=1e-290)
    assert distribution.moments == pytest.approx((oracle.mean(), oracle.var()), rel=1e-8, abs=0)
