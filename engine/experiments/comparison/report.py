"""The wording of `comparison`."""

from typing import override

from engine.core.formatting import format_percent
from engine.experiments.comparison.experiment import ComparisonPlotData
from engine.experiments.comparison.parameters import ComparisonParameters
from engine.reports.derivations import CURRENT_SETTINGS, Derivation, DerivationContext
from engine.reports.model_comparison import derive_paired_difference, format_last_test_set
from engine.reports.report import Report
from engine.reports.verdicts import get_approximation_prefix
from engine.simulation.results import ResultTable


class ComparisonReport(Report[ComparisonParameters, ComparisonPlotData]):
    @override
    def format_summary(self, table: ResultTable) -> str:
        rates = []
        for rule in self.parameters.rules:
            row = table.get(rule.name, self.parameters.main_quantity)
            if row.value is not None:
                rate = get_approximation_prefix(row) + format_percent(row.value)
                rates.append(f"in {rate} of test sets by “{rule.title}”")
        if not rates:
            return ""
        if better_model := self.parameters.better_model:
            return f"{better_model} is truly better, and is named {' and '.join(rates)}."
        return f"The models are equally good. A false winner is named {' and '.join(rates)}."

    @override
    def list_formulas(self) -> list[str]:
        return [rule.latex for rule in self.parameters.rules]

    @override
    def format_worked_example(self, plot_data: ComparisonPlotData) -> str:
        return format_last_test_set(plot_data.evaluations, self.parameters.rules)

    @override
    def get_derivation_context(self) -> DerivationContext:
        return DerivationContext(self.parameters.get_captions(), sample_size=self.parameters.sample_size)

    @override
    def derive_main_result(self, table: ResultTable) -> Derivation:
        parameters = self.parameters
        only_a, only_b = (max(0.0, rate - parameters.both_wrong) for rate in (parameters.error_a, parameters.error_b))
        return derive_paired_difference(only_a, only_b, parameters.sample_size, relation="=", source=CURRENT_SETTINGS)
