"""An interval method or a comparison rule works in every experiment once it is registered."""

import numpy as np
import pytest
from scipy import stats

from engine import experiments
from engine.inference.interval_methods import INTERVAL_METHODS, ProportionMethod
from engine.inference.model_comparison import COMPARISON_RULES, ComparisonRule
from tests.engine.support import build_scenario, run_scenario


class Hoeffding(ProportionMethod):
    name = "hoeffding"
    title = "Hoeffding"
    latex = r"\hat\theta\pm\sqrt{\ln(2/\alpha)/(2m)}"
    is_clippable = True

    def compute_limits_from_counts(self, ones, m, level):
        half_width = np.sqrt(np.log(2 / (1 - level)) / (2 * m))
        return ones / m - half_width, ones / m + half_width


class NoLossTest(ComparisonRule):
    """Names a model that is right in every disagreement, if there are at least 6."""

    name = "no-loss"
    title = "No loss"
    latex = r"n_A=0,\;n_B\ge6"

    def is_a_winner(self, counts, m, level):
        return (counts.only_a == 0) & (counts.only_b >= 6)

    def compute_a_win_probability(self, probabilities, m, level):
        not_only_a = 1 - probabilities.only_a
        return float(not_only_a**m * stats.binom.sf(5, m, probabilities.only_b / not_only_a))

    def compute_p_value(self, counts, m):
        return 1.0 if min(counts.only_a, counts.only_b) else min(1.0, 2 * 0.5 ** int(counts.only_a + counts.only_b))


def test_registered_interval_method_has_exact_coverage_and_sample_limits(monkeypatch):
    monkeypatch.setitem(INTERVAL_METHODS._item_classes, Hoeffding.name, Hoeffding)
    half_width = np.sqrt(np.log(4) / 20)
    table = run_scenario(
        "intervals", population={"name": "bernoulli", "p": 0.3}, methods=["hoeffding"], level=0.5, repetitions=4000
    )
    row = table.get("hoeffding", "coverage")
    assert row.exact == pytest.approx(stats.binom.pmf(np.arange(1, 6), 10, 0.3).sum())
    assert row.simulated == pytest.approx(row.exact, abs=5 * row.mc_error)
    table = run_scenario("sample", values=[1] + [0] * 9, methods=["hoeffding"], level=0.5, resamples=99)
    assert [table.get("hoeffding", quantity).observed for quantity in ("lower", "upper")] == pytest.approx(
        [0, 0.1 + half_width]
    )


def test_registered_comparison_rule_has_power_verdict_and_p_value(monkeypatch):
    monkeypatch.setitem(COMPARISON_RULES._item_classes, NoLossTest.name, NoLossTest)
    table = run_scenario("comparison", sample_size=20, error_a=0.05, error_b=0.4, rules=["no-loss"], repetitions=4000)
    row = table.get("no-loss", "a_wins")
    assert row.simulated == pytest.approx(row.exact, abs=5 * row.mc_error)
    scenario = build_scenario("paired", only_a_wrong=0, only_b_wrong=6, rules=["no-loss"])
    summary = experiments.create_report(scenario).format_summary(experiments.compute_table(scenario))
    assert "“No loss” names A (p = 0.0312)" in summary
