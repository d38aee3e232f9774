"""One draw from N(θ, I): the draw itself against the James-Stein estimate, in each dimension."""

from engine.experiments.definition import ExperimentDefinition
from engine.experiments.james_stein.experiment import JamesSteinExperiment
from engine.experiments.james_stein.parameters import JamesSteinParameters
from engine.experiments.james_stein.report import JamesSteinReport

DEFINITION = ExperimentDefinition(JamesSteinParameters, JamesSteinExperiment, JamesSteinReport)
