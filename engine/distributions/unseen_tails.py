"""How much of a population's moments lies in tails that a short simulation has probably not sampled.

A Monte Carlo error is computed from the values drawn, so it cannot account for these tails.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from engine.distributions.analytic import DiscreteDistribution
from engine.distributions.caching import cache_by_population
from engine.distributions.populations import Population

MIN_EXPECTED_TAIL_DRAWS = 7
"""A tail counts as sampled once this many draws are expected in it: it is then missed with probability e⁻⁷."""


class UnseenTails(NamedTuple):
    """What winsorising a population at its unseen tails removes."""

    mean_shift: float
    variance_proportion: float
    fourth_moment_proportion: float


def measure_unseen_tails(population: Population, draw_count: int) -> UnseenTails:
    """Return the effect of the tails that `draw_count` draws miss. The count is rounded down to 2ᵏ, for caching."""
    return _integrate_tails(population, 1 << (max(draw_count, 1).bit_length() - 1))


@cache_by_population
def _integrate_tails(population: Population, draw_count: int) -> UnseenTails:
    max_score = -float(special.ndtri(min(MIN_EXPECTED_TAIL_DRAWS / draw_count, 0.49)))
    distribution = population.get_standard_distribution()
    if not isinstance(distribution, DiscreteDistribution):
        scores = np.linspace(-12, 12, 481)
        distribution = DiscreteDistribution(
            population.compute_standard_quantiles(scores), special.softmax(-(scores**2) / 2)
        )
    clipped = DiscreteDistribution(
        np.clip(distribution.values, *population.compute_standard_quantiles(np.array([-max_score, max_score]))),
        distribution.probabilities,
    )
    _, variance, fourth_moment = population.get_standard_moments()
    return UnseenTails(
        population.location_scale[1] * float(distribution.probabilities @ np.abs(distribution.values - clipped.values)),
        max(0.0, 1 - clipped.compute_central_moment(2) / variance) if variance else 0.0,
        max(0.0, 1 - clipped.compute_central_moment(4) / fourth_moment) if fourth_moment else 0.0,
    )


def compute_unseen_bias_bound(population: Population, target: str, draw_count: int) -> float:
    """Return the apparent bias of an unbiased estimator of `target` whose `draw_count` values all miss the tails."""
    tails = measure_unseen_tails(population, draw_count)
    if target == "variance":
        return population.get_true_value(target) * tails.variance_proportion
    if target == "sd":
        return population.get_true_value(target) * (1 - math.sqrt(1 - tails.variance_proportion))
    return tails.mean_shift if target == "mean" else 0.0


def compute_mse_ratio_bound(population: Population, target: str, repetition_count: int) -> float:
    """Return the factor by which the tails can raise an MSE, if the estimator uses only one value of each sample."""
    tails = measure_unseen_tails(population, repetition_count)
    proportion = tails.fourth_moment_proportion if target == "variance" else tails.variance_proportion
    return 1 / (1 - proportion) if proportion < 1 else math.inf
