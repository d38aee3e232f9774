"""The bias-variance tradeoff: curves of several capacities fitted to y = f(x) + ε."""

from engine.experiments.definition import ExperimentDefinition
from engine.experiments.tradeoff.experiment import TradeoffExperiment
from engine.experiments.tradeoff.parameters import TradeoffParameters
from engine.experiments.tradeoff.report import TradeoffReport

DEFINITION = ExperimentDefinition(TradeoffParameters, TradeoffExperiment, TradeoffReport)
