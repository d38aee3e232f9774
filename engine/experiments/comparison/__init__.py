"""Two classifiers on simulated test sets: the size and power of each comparison rule."""

from engine.experiments.comparison.experiment import ComparisonExperiment
from engine.experiments.comparison.parameters import ComparisonParameters
from engine.experiments.comparison.report import ComparisonReport
from engine.experiments.definition import ExperimentDefinition

DEFINITION = ExperimentDefinition(ComparisonParameters, ComparisonExperiment, ComparisonReport)
