"""Curves fitted to real x and y, and compared by cross-validation."""

from engine.experiments.definition import ExperimentDefinition
from engine.experiments.fit.experiment import FitExperiment
from engine.experiments.fit.parameters import FitParameters
from engine.experiments.fit.report import FitReport

DEFINITION = ExperimentDefinition(FitParameters, FitExperiment, FitReport)
