"""Minimum-norm regression on more and more features, through the interpolation threshold."""

from engine.experiments.definition import ExperimentDefinition
from engine.experiments.double_descent.experiment import DoubleDescentExperiment
from engine.experiments.double_descent.parameters import DoubleDescentParameters
from engine.experiments.double_descent.report import DoubleDescentReport

DEFINITION = ExperimentDefinition(DoubleDescentParameters, DoubleDescentExperiment, DoubleDescentReport)
