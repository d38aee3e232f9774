import itertools

import numpy as np
import pytest
from scipy import stats

from engine.inference.model_comparison import COMPARISON_RULES, ContingencyCounts, compute_mcnemar_p_value


def test_mcnemar_p_values_match_reference_values():
    assert compute_mcnemar_p_value(np.array([121, 10, 0]), np.array([59, 10, 0])) == pytest.approx(
        [4.43445e-6, 1, 1], rel=2e-6
    )


def compute_expected_verdicts(name, both, only_a, only_b, m, level):
    if name == "mcnemar":
        return (only_a < only_b) & (2 * stats.binom.cdf(only_a, only_a + only_b, 0.5) <= 1 - level + 1e-13)
    a, b = (both + only_a) / m, (both + only_b) / m
    z = stats.norm.ppf((1 + level) / 2)
    return a + z * np.sqrt(a * (1 - a) / m) < b - z * np.sqrt(b * (1 - b) / m)


@pytest.mark.parametrize("name", ["non-overlap", "mcnemar"])
@pytest.mark.parametrize(("m", "level"), [(1, 0.95), (7, 0.5), (24, 0.95), (24, 0.9999), (9, 0.01)])
def test_verdicts_and_win_probabilities_match_enumeration(name, m, level):
    counts = np.array([row for row in itertools.product(range(m + 1), repeat=3) if sum(row) <= m])
    expected = compute_expected_verdicts(name, *counts.T, m, level)
    rule = COMPARISON_RULES.build_item(name)
    all_counts = np.column_stack([counts, m - counts.sum(axis=1)])
    assert (rule.is_a_winner(ContingencyCounts(*counts.T), m, level) == expected).all()
    for probabilities in ([0.125, 0.0625, 0.375], [0, 0.5, 0.5], [0.25, 0, 0.75], [0, 0, 1], [1, 0, 0], [0, 0, 0]):
        weights = stats.multinomial.pmf(all_counts, m, [*probabilities, 1 - sum(probabilities)])
        actual = rule.compute_a_win_probability(ContingencyCounts(*np.array(probabilities, dtype=float)), m, level)
        assert actual == pytest.approx(weights @ expected, abs=1e-12)
