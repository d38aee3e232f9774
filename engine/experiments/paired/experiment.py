"""The analysis of `paired`."""

from collections.abc import Iterator
from typing import NamedTuple, override

import numpy as np

from engine.core.formatting import format_count
from engine.experiments.paired.parameters import DIFFERENCE_SUBJECT, RATE_INTERVAL_METHODS, PairedParameters
from engine.inference.evaluations import Evaluations, Winner, evaluate_test_sets
from engine.inference.model_comparison import MIN_P_VALUE, NonOverlap
from engine.inference.paired_interval import compute_paired_score_interval
from engine.simulation.experiment import DataAnalysis
from engine.simulation.results import ResultRow

P_VALUE_BOUND_NOTE = "an upper bound: the p-value is too small to represent"


class RateDifference(NamedTuple):
    """A's error rate minus B's, with its score interval. The field names are the result quantities."""

    difference: float
    lower: float
    upper: float


class PairedPlotData(NamedTuple):
    evaluations: Evaluations
    """Of the one test set."""
    rate_difference: RateDifference


class PairedExperiment(DataAnalysis[PairedParameters, PairedPlotData]):
    @override
    def compute_analysis(self) -> PairedPlotData:
        parameters = self.parameters
        m, level = parameters.sample_size, parameters.level
        only_a, only_b = parameters.only_a_wrong, parameters.only_b_wrong
        counts = np.array([[parameters.both_wrong, only_a, only_b]])
        evaluations = evaluate_test_sets(counts, parameters.rules, m, level, RATE_INTERVAL_METHODS[parameters.interval])
        # `NonOverlap` itself uses Wald intervals; here it must agree with the intervals that are reported.
        is_non_overlap = [isinstance(rule, NonOverlap) for rule in parameters.rules]
        evaluations.verdicts.winners[0, is_non_overlap] = self._find_non_overlap_winner(evaluations)
        lower, upper = compute_paired_score_interval(only_a, only_b, m, level)
        return PairedPlotData(evaluations, RateDifference((only_a - only_b) / m, lower, upper))

    def _find_non_overlap_winner(self, evaluations: Evaluations) -> Winner:
        if self.parameters.discordant_count <= 1:
            return Winner.NEITHER
        lower_a, lower_b = evaluations.lower_limits[0]
        upper_a, upper_b = evaluations.upper_limits[0]
        return Winner(int(upper_a < lower_b) - int(upper_b < lower_a))

    @override
    def compute_rows(self, totals: PairedPlotData) -> Iterator[ResultRow]:
        parameters = self.parameters
        evaluations = totals.evaluations
        yield ResultRow("sample", "count", observed=parameters.sample_size)
        yield ResultRow("sample", "skipped", observed=parameters.skipped)
        unanswered_counts = {"a": parameters.a_unanswered, "b": parameters.b_unanswered}
        for index, (model, unanswered_count) in enumerate(unanswered_counts.items()):
            note = f"counts {format_count(unanswered_count, 'missing answer')} as wrong" if unanswered_count else None
            yield ResultRow(model, "error_rate", observed=float(evaluations.error_rates[0, index]), note=note)
            yield ResultRow(model, "lower", observed=float(evaluations.lower_limits[0, index]))
            yield ResultRow(model, "upper", observed=float(evaluations.upper_limits[0, index]))
            yield ResultRow(model, "only_wrong", observed=int(evaluations.verdicts.counts[0, 1 + index]))
        for quantity, value in zip(RateDifference._fields, totals.rate_difference, strict=True):
            yield ResultRow(DIFFERENCE_SUBJECT, quantity, observed=value)
        for rule, winner in zip(parameters.rules, evaluations.verdicts.winners[0], strict=True):
            yield ResultRow(rule.name, "a_wins", observed=int(winner == Winner.A))
            yield ResultRow(rule.name, "b_wins", observed=int(winner == Winner.B))
            if (p_value := evaluations.p_values.get(rule.name)) is not None:
                note = None if p_value > MIN_P_VALUE else P_VALUE_BOUND_NOTE
                yield ResultRow(rule.name, "p_value", observed=p_value, note=note)
