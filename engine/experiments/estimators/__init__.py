"""Bias, variance and MSE of estimators that are applied to the same samples."""

from engine.experiments.definition import ExperimentDefinition
from engine.experiments.estimators.experiment import EstimatorsExperiment
from engine.experiments.estimators.parameters import EstimatorsParameters
from engine.experiments.estimators.report import EstimatorsReport

DEFINITION = ExperimentDefinition(EstimatorsParameters, EstimatorsExperiment, EstimatorsReport)
