"""The wording of `paired`."""

from collections.abc import Iterator
from typing import override

from engine.core.formatting import format_at_resolution, format_count, format_exact_percent, format_number
from engine.experiments.paired.experiment import PairedPlotData, RateDifference
from engine.experiments.paired.parameters import DIFFERENCE_SUBJECT, PairedParameters
from engine.inference.evaluations import Winner
from engine.inference.model_comparison import ComparisonRule, McNemar, NonOverlap, get_significance_threshold
from engine.reports.derivations import Derivation, DerivationContext
from engine.reports.interval_limits import format_limits
from engine.reports.model_comparison import WINNER_NAMES, derive_paired_difference, format_last_test_set, format_p_value
from engine.reports.report import Report
from engine.simulation.results import ResultTable


def get_difference_points(table: ResultTable) -> list[float]:
    """Return the difference of the error rates and its two limits, in percentage points; zeros for an empty table."""
    return [100 * (table.get(DIFFERENCE_SUBJECT, quantity).observed or 0) for quantity in RateDifference._fields]


def format_difference_points(table: ResultTable) -> list[str]:
    """Return `get_difference_points` with enough digits to distinguish the limits."""
    difference, lower, upper = get_difference_points(table)
    width = upper - lower
    return [format_at_resolution(difference, width), *format_limits(lower, upper, resolution=width)]


class PairedReport(Report[PairedParameters, PairedPlotData]):
    @override
    def format_summary(self, table: ResultTable) -> str:
        if table.get(DIFFERENCE_SUBJECT, "difference").observed is None:
            return ""
        parameters = self.parameters
        difference, lower, upper = format_difference_points(table)
        sentences = [
            f"On {format_count(parameters.sample_size, 'test example')}, A's error rate minus B's is {difference} "
            f"percentage points ({format_exact_percent(parameters.level)} interval: {lower} to {upper}).",
            f"{' and '.join(_format_verdict(rule, table) for rule in parameters.rules)}.",
            *self._iter_caveats(table),
            "This compares two fitted models, not two algorithms.",
        ]
        return " ".join(sentences)

    def _iter_caveats(self, table: ResultTable) -> Iterator[str]:
        parameters = self.parameters
        lower, upper = _get_limits(table, DIFFERENCE_SUBJECT)
        p_value = table.get(McNemar.name, "p_value").observed
        if parameters.discordant_count == 1:
            yield "One disagreement can't name a winner."
        elif p_value is not None and p_value > get_significance_threshold(parameters.level) and not lower <= 0 <= upper:
            yield "The interval excludes 0 but is approximate: go by the exact test."
        rate_limits = [_get_limits(table, model) for model in ("a", "b")]
        if parameters.interval == "wald" and not all(0 < low < high < 1 for low, high in rate_limits):
            yield "These counts are too small for Wald intervals."
        unanswered_counts = {"A": parameters.a_unanswered, "B": parameters.b_unanswered}
        if parts := [f"{count:,} by {model}" for model, count in unanswered_counts.items() if count]:
            yield f"Missing answers count as wrong: {', '.join(parts)}."
        if parameters.skipped:
            yield f"Skipped as empty or NA: {format_count(parameters.skipped, 'row')}."

    @override
    def list_formulas(self) -> list[str]:
        is_wald = self.parameters.interval == "wald"
        return [
            r"\text{upper}_A<\text{lower}_B" if isinstance(rule, NonOverlap) and not is_wald else rule.latex
            for rule in self.parameters.rules
        ]

    @override
    def format_worked_example(self, plot_data: PairedPlotData) -> str:
        test_set = format_last_test_set(plot_data.evaluations, self.parameters.rules)
        difference = format_number(plot_data.rate_difference.difference, 6)
        lower, upper = format_limits(plot_data.rate_difference.lower, plot_data.rate_difference.upper, min_digits=6)
        return f"{test_set}\nA − B: {difference}, score interval [{lower}, {upper}]"

    @override
    def get_derivation_context(self) -> DerivationContext:
        return DerivationContext(self.parameters.get_captions(), sample_size=self.parameters.sample_size)

    @override
    def derive_main_result(self, table: ResultTable) -> Derivation:
        m = self.parameters.sample_size
        return derive_paired_difference(
            self.parameters.only_a_wrong / m,
            self.parameters.only_b_wrong / m,
            m,
            relation=r"\approx",
            source="For this test set, with the observed shares in place of the unknown a and b.",
        )


def _get_limits(table: ResultTable, subject: str) -> tuple[float, float]:
    return table.get(subject, "lower").observed or 0, table.get(subject, "upper").observed or 0


def _format_verdict(rule: ComparisonRule, table: ResultTable) -> str:
    a_wins, b_wins, p_value = (table.get(rule.name, quantity).observed for quantity in ("a_wins", "b_wins", "p_value"))
    winner = Winner.A if a_wins else Winner.B if b_wins else Winner.NEITHER
    verdict = f"“{rule.title}” names {WINNER_NAMES[winner]}"
    return verdict if p_value is None else f"{verdict} ({format_p_value(p_value)})"
