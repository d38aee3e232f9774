"""Whether an interval covers the true mean, and the exact probability that it does."""

import numpy as np

from engine.core.arrays import Array
from engine.distributions.analytic import build_binomial
from engine.distributions.populations import Bernoulli
from engine.estimators.sample_statistics import BinaryCounts
from engine.experiments.intervals.parameters import IntervalsParameters
from engine.inference.interval_methods import IntervalMethod
from engine.inference.model_comparison import SUMMATION_SD_COUNT

OUTCOMES = ("coverage", "miss_below", "miss_above")


def classify_intervals(parameters: IntervalsParameters, lower: Array, upper: Array) -> Array:
    """Return a mask for each of `OUTCOMES`, shaped (3, *lower.shape). A failed interval, with nan limits, has none."""
    true_value = parameters.true_value
    tolerance: Array | float = 0.0
    if parameters.population.is_discrete:
        # A limit can equal the true value, and then rounding error must not decide the outcome.
        tolerance = 1e-12 * (upper - lower) + 4e-16 * abs(true_value)
    true_low, true_high = true_value - tolerance, true_value + tolerance
    return np.stack([(lower <= true_high) & (upper >= true_low), upper < true_low, lower > true_high])


def compute_exact_values(parameters: IntervalsParameters, method: IntervalMethod) -> dict[str, float]:
    """Return, by quantity, those of `OUTCOMES` and "mean_width" that theory gives for `method`."""
    population, m, level = parameters.population, parameters.sample_size, parameters.level
    if isinstance(population, Bernoulli) and not method.uses_bootstrap:
        binomial = build_binomial(m, population.p, SUMMATION_SD_COUNT)
        lower, upper = method.compute_limits(BinaryCounts(binomial.values, m), level, parameters.population_sd)
        probabilities = np.minimum(classify_intervals(parameters, lower, upper) @ binomial.probabilities, 1)
        values = dict(zip(OUTCOMES, probabilities.round(15).tolist(), strict=True))
        return {**values, "mean_width": float((upper - lower) @ binomial.probabilities)}
    values = method.compute_exact_values(population, m, level)
    if "miss_below" in values:
        return {"coverage": 1 - values["miss_below"] - values["miss_above"], **values}
    return values
