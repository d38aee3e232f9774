"""Consistency: whether an estimate converges to the true value as the sample size grows."""

from engine.experiments.consistency.experiment import ConsistencyExperiment
from engine.experiments.consistency.parameters import ConsistencyParameters
from engine.experiments.consistency.report import ConsistencyReport
from engine.experiments.definition import ExperimentDefinition

DEFINITION = ExperimentDefinition(ConsistencyParameters, ConsistencyExperiment, ConsistencyReport)
