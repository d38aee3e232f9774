"""The immutable, cumulative result of a run at one moment."""

from dataclasses import dataclass

from engine.simulation.auxiliary import AuxiliaryResults
from engine.simulation.results import ResultTable
from engine.simulation.scenario import Scenario


@dataclass(frozen=True)
class Snapshot[P: Scenario, PlotData]:
    """With no completed repetitions, `plot_data` holds the first one, so that a view can set its axes."""

    parameters: P
    completed_repetitions: int
    table: ResultTable
    plot_data: PlotData
    auxiliary_results: AuxiliaryResults

    @property
    def is_finished(self) -> bool:
        return self.completed_repetitions >= self.parameters.total_repetitions


type AnySnapshot = Snapshot[Scenario, object]
"""A snapshot of any experiment, for code that doesn't read its plot data."""
