"""Two real classifiers on one real test set."""

from engine.experiments.definition import ExperimentDefinition
from engine.experiments.paired.experiment import PairedExperiment
from engine.experiments.paired.parameters import PairedParameters
from engine.experiments.paired.report import PairedReport

DEFINITION = ExperimentDefinition(PairedParameters, PairedExperiment, PairedReport)
