"""One real sample: its estimates, their standard errors, and an interval by every method."""

from engine.experiments.definition import ExperimentDefinition
from engine.experiments.sample.experiment import SampleExperiment
from engine.experiments.sample.parameters import SampleParameters
from engine.experiments.sample.report import SampleReport

DEFINITION = ExperimentDefinition(SampleParameters, SampleExperiment, SampleReport)
