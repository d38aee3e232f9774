"""What the experiments that compare capacities share: base parameters, the ranking of capacities and a derivation."""

from engine.experiments.model_fitting.parameters import BEST_CAPACITY, CapacityParameters, ModelParameters

__all__ = ["BEST_CAPACITY", "CapacityParameters", "ModelParameters"]
