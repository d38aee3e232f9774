"""The standard error of the mean, and the sampling distribution of its estimates."""

from engine.experiments.definition import ExperimentDefinition
from engine.experiments.standard_error.experiment import StandardErrorExperiment
from engine.experiments.standard_error.parameters import StandardErrorParameters
from engine.experiments.standard_error.report import StandardErrorReport

DEFINITION = ExperimentDefinition(StandardErrorParameters, StandardErrorExperiment, StandardErrorReport)
