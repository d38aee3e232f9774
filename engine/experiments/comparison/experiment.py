"""The simulation of `comparison`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, override

import numpy as np

from engine.core.arrays import Array, list_round_sizes
from engine.distributions.histograms import Range
from engine.experiments.comparison.parameters import ComparisonParameters
from engine.inference.evaluations import Evaluations, Verdicts, Winner, apply_rules, evaluate_test_sets
from engine.inference.interval_methods import Wald
from engine.inference.model_comparison import ContingencyCounts
from engine.simulation.accumulators import LatestValues, Totals, estimate_proportion
from engine.simulation.auxiliary import AuxiliaryKey, AuxiliaryResult
from engine.simulation.experiment import Simulation
from engine.simulation.results import ResultRow, ResultTable
from engine.simulation.scenario import MAX_SAMPLE_SIZE
from engine.simulation.streams import Stream, create_generator
from engine.simulation.sweeps import sweep_parameter

LATEST_TEST_SET_COUNT = 30
DEFAULT_MAX_SWEEP_SIZE = 20_000
QUANTITIES = ("a_wins", "b_wins", "any_winner")

POWER_SWEEP = AuxiliaryKey[ResultTable]()
"""The exact rows against the test-set size."""


@dataclass(frozen=True)
class ComparisonTotals(Totals):
    count: int
    win_counts: Array
    """Shaped (quantities, rules)."""
    latest_counts: LatestValues


class ComparisonPlotData(NamedTuple):
    evaluations: Evaluations
    """Of the latest test sets, oldest first."""
    error_rate_range: Range
    """Contains nearly every interval."""


class ComparisonExperiment(Simulation[ComparisonParameters, Verdicts, ComparisonTotals, ComparisonPlotData]):
    @property
    @override
    def batch_size(self) -> int:
        return 2**14

    @cached_property
    def _cell_probabilities(self) -> Array:
        """The probability of each field of `ContingencyCounts`, for one test example."""
        both_wrong = self.parameters.both_wrong
        return np.maximum([both_wrong, self.parameters.error_a - both_wrong, self.parameters.error_b - both_wrong], 0)

    @cached_property
    def _error_rate_range(self) -> Range:
        parameters = self.parameters
        m = parameters.sample_size
        expected_counts = (np.array([parameters.error_a, parameters.error_b]) * m).clip(0.5, m - 0.5)
        lower, upper = Wald().compute_limits_from_counts(expected_counts, m, level=1 - (1 - parameters.level) * 1e-5)
        return max(-0.05, float(lower.min())), min(1.05, float(upper.max()))

    @override
    def simulate_batch(self, start: int, count: int) -> Verdicts:
        parameters = self.parameters
        rng = create_generator(parameters.seed, Stream.DATA, start // self.batch_size)
        # numpy gives the remaining probability to the last cell, in which both models are right.
        counts = rng.multinomial(parameters.sample_size, [*self._cell_probabilities, 0], count)[:, :3]
        return apply_rules(counts, parameters.rules, parameters.sample_size, parameters.level)

    @override
    def summarize_batch(self, batch: Verdicts) -> ComparisonTotals:
        a_wins, b_wins = (
            np.array([np.count_nonzero(winners == winner.value) for winners in batch.winners.T])
            for winner in (Winner.A, Winner.B)
        )
        return ComparisonTotals(
            count=len(batch.counts),
            win_counts=np.array([a_wins, b_wins, a_wins + b_wins]),
            latest_counts=LatestValues.from_values(batch.counts, LATEST_TEST_SET_COUNT),
        )

    @override
    def compute_rows(self, totals: ComparisonTotals) -> Iterator[ResultRow]:
        subjects = [rule.name for rule in self.parameters.rules]
        for quantity, win_counts in zip(QUANTITIES, totals.win_counts, strict=True):
            yield from estimate_proportion(win_counts, totals.count).iter_rows(subjects, quantity)

    @override
    def build_plot_data(self, totals: ComparisonTotals) -> ComparisonPlotData:
        parameters = self.parameters
        evaluations = evaluate_test_sets(
            totals.latest_counts.values, parameters.rules, parameters.sample_size, parameters.level, Wald()
        )
        return ComparisonPlotData(evaluations, self._error_rate_range)

    @override
    def compute_exact_rows(self) -> Iterator[ResultRow]:
        m, level = self.parameters.sample_size, self.parameters.level
        probabilities = ContingencyCounts(*self._cell_probabilities)
        for rule in self.parameters.rules:
            a_wins = rule.compute_a_win_probability(probabilities, m, level)
            b_wins = rule.compute_a_win_probability(probabilities.swapped, m, level)
            for quantity, probability in zip(QUANTITIES, (a_wins, b_wins, a_wins + b_wins), strict=True):
                yield ResultRow(rule.name, quantity, exact=min(1.0, round(probability, 15)))

    @override
    def iter_auxiliary_results(self) -> Iterator[AuxiliaryResult]:
        max_size = DEFAULT_MAX_SWEEP_SIZE if self.parameters.sample_size <= DEFAULT_MAX_SWEEP_SIZE else MAX_SAMPLE_SIZE
        sizes = list_round_sizes(10, max_size)
        return POWER_SWEEP.bind_each(sweep_parameter(ComparisonExperiment, self.parameters, "sample_size", sizes))

    @override
    def get_estimate_columns(self, batch: Verdicts) -> dict[str, Array]:
        columns = dict(zip(("both wrong", "only A wrong", "only B wrong"), batch.counts.T, strict=True))
        for rule, winners in zip(self.parameters.rules, batch.winners.T, strict=True):
            columns |= {f"{rule.name} names A": winners == Winner.A, f"{rule.name} names B": winners == Winner.B}
        return columns
