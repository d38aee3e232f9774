"""The coverage of confidence intervals for a mean."""

from engine.experiments.definition import ExperimentDefinition
from engine.experiments.intervals.experiment import IntervalsExperiment
from engine.experiments.intervals.parameters import IntervalsParameters
from engine.experiments.intervals.report import IntervalsReport

DEFINITION = ExperimentDefinition(IntervalsParameters, IntervalsExperiment, IntervalsReport)
