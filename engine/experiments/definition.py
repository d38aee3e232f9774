"""What an experiment's package exports for the registry."""

from collections.abc import Callable
from dataclasses import dataclass

from engine.reports.report import Report
from engine.simulation.experiment import ExperimentOf
from engine.simulation.scenario import Scenario


@dataclass(frozen=True)
class ExperimentDefinition[P: Scenario, PlotData]:
    """The three classes of one experiment. The type checker requires matching parameter and plot data types."""

    parameters_type: type[P]
    experiment_type: type[ExperimentOf[P, PlotData]]
    report_type: Callable[[P], Report[P, PlotData]]
