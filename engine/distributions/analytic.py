"""Exact distributions: of a population, or of an estimate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from engine.core.arrays import Array

Function = Callable[[Array], Array]


class MeanAndVariance(NamedTuple):
    """inf is infinite, nan is undefined, and None is not known."""

    mean: float | None = None
    variance: float | None = None

    def transform_affine(self, slope: float, offset: float = 0.0) -> MeanAndVariance:
        if slope == 0:
            return MeanAndVariance(offset, 0.0)
        return MeanAndVariance(
            None if self.mean is None else slope * self.mean + offset,
            None if self.variance is None else slope**2 * self.variance,
        )


def widen_tolerance(tolerance: float, centre: float) -> float:
    """Return `tolerance` plus rounding error at `centre`, so that a discrete value on the boundary is inside it."""
    return tolerance * (1 + 1e-10) + 4e-16 * abs(centre)


@dataclass(frozen=True)
class ContinuousDistribution:
    """P(X ≤ x) and P(X > x), each accurate in its own tail."""

    cdf: Function
    sf: Function

    def transform_affine(self, slope: float, offset: float = 0.0) -> Distribution:
        """Return the distribution of `slope` × X + `offset`, for `slope` ≥ 0."""
        if slope == 0:
            return DiscreteDistribution(np.array([offset]), np.ones(1))
        return self.transform_monotone(lambda y: (y - offset) / slope)

    def transform_monotone(self, inverse: Function) -> ContinuousDistribution:
        """Return the distribution of an increasing function of X, given its `inverse`."""
        return ContinuousDistribution(lambda y: self.cdf(inverse(y)), lambda y: self.sf(inverse(y)))

    def compute_tail_probabilities(self, centre: float, tolerance: float) -> tuple[float, float]:
        """Return P(X < `centre` − `tolerance`) and P(X > `centre` + `tolerance`)."""
        return float(self.cdf(np.array([centre - tolerance]))[0]), float(self.sf(np.array([centre + tolerance]))[0])

    def compute_miss_probability(self, centre: float, tolerance: float) -> float:
        return min(1.0, sum(self.compute_tail_probabilities(centre, tolerance)))

    def compute_quantiles(self, levels: Array, low: float, high: float) -> Array:
        """Return the quantiles at `levels` by bisection; nan for those outside `low`..`high`."""
        lows, highs = np.full(len(levels), low), np.full(len(levels), high)
        inside = (self.cdf(lows) < levels) & (levels < self.cdf(highs))
        for _ in range(52):
            middles = (lows + highs) / 2
            is_below = self.cdf(middles) < levels
            lows, highs = np.where(is_below, middles, lows), np.where(is_below, highs, middles)
        return np.where(inside, np.where(np.abs(highs) < 1e-13 * (high - low), 0.0, highs), np.nan)


@dataclass(frozen=True)
class DiscreteDistribution:
    """A finite distribution. For a population, `values` are sorted and distinct."""

    values: Array
    probabilities: Array

    def transform_affine(self, slope: float, offset: float = 0.0) -> DiscreteDistribution:
        return DiscreteDistribution(slope * self.values + offset, self.probabilities)

    def compute_tail_probabilities(self, centre: float, tolerance: float) -> tuple[float, float]:
        errors = self.values - centre
        max_error = widen_tolerance(tolerance, centre)
        return float(self.probabilities[errors < -max_error].sum()), float(
            self.probabilities[~(errors <= max_error)].sum()
        )

    def compute_miss_probability(self, centre: float, tolerance: float) -> float:
        return min(1.0, sum(self.compute_tail_probabilities(centre, tolerance)))

    def compute_central_moment(self, order: int) -> float:
        return float(self.probabilities @ (self.values - self.mean) ** order)

    @property
    def mean(self) -> float:
        # Measured from the mode, so that constant data give exactly that value.
        mode = self.values[self.probabilities.argmax()]
        return float(mode + self.probabilities @ (self.values - mode))

    @property
    def moments(self) -> MeanAndVariance:
        if not np.isfinite(self.values).all():
            return MeanAndVariance(np.nan, np.nan)
        return MeanAndVariance(self.mean, self.compute_central_moment(2))

    @property
    def cumulative_probabilities(self) -> Array:
        """P(X ≤ value) for each value."""
        cumulative = np.minimum(np.cumsum(self.probabilities), 1.0)
        cumulative[-1] = 1.0
        return np.asarray(cumulative)


Distribution = ContinuousDistribution | DiscreteDistribution


def build_symmetric(cdf: Function) -> ContinuousDistribution:
    """Return the distribution with this `cdf`, which must be symmetric about 0."""
    return ContinuousDistribution(cdf, lambda x: cdf(-x))


def build_mixture(
    weights: tuple[float, float], first: ContinuousDistribution, second: ContinuousDistribution
) -> ContinuousDistribution:
    return ContinuousDistribution(
        lambda x: weights[0] * first.cdf(x) + weights[1] * second.cdf(x),
        lambda x: weights[0] * first.sf(x) + weights[1] * second.sf(x),
    )


NORMAL = build_symmetric(special.ndtr)


def build_gamma(shape: float) -> ContinuousDistribution:
    return ContinuousDistribution(
        lambda x: special.gammainc(shape, np.maximum(x, 0)), lambda x: special.gammaincc(shape, np.maximum(x, 0))
    )


def compute_binomial_probability(count: Array, trials: Array | int, p: float) -> Array:
    """Return P(X = `count`) for X ~ Binomial(`trials`, `p`)."""
    log_coefficient = -np.log1p(trials) - special.betaln(count + 1, np.maximum(trials - count, 0) + 1)
    logs = log_coefficient + special.xlogy(count, p) + special.xlog1py(np.maximum(trials - count, 0), -p)
    result: Array = np.where(count <= trials, np.exp(logs), 0.0)
    return result


def _list_probable_counts(mean: float, variance: float, max_count: float, max_z_score: float) -> Array:
    spread = max_z_score * np.sqrt(variance) + max_z_score**2 / 3
    return np.arange(max(0, int(mean - spread)), int(min(max_count, mean + spread + 1)) + 1)


def _build_normalized(counts: Array, probabilities: Array) -> DiscreteDistribution:
    possible = probabilities > 0
    return DiscreteDistribution(counts[possible].astype(float), probabilities[possible] / probabilities.sum())


def build_binomial(trials: int, p: float, max_z_score: float = 38.0) -> DiscreteDistribution:
    """Return Binomial(`trials`, `p`), truncated at `max_z_score` SDs. Probabilities beyond 38 SDs underflow."""
    counts = _list_probable_counts(trials * p, trials * p * (1 - p), trials, max_z_score)
    return _build_normalized(counts, compute_binomial_probability(counts, trials, p))


def build_poisson(mean: float, max_z_score: float = 38.0) -> DiscreteDistribution:
    """Return Poisson(`mean`) within `max_z_score` standard deviations."""
    counts = _list_probable_counts(mean, mean, np.inf, max_z_score)
    return _build_normalized(counts, np.exp(special.xlogy(counts, mean) - mean - special.gammaln(counts + 1)))


def build_mean_of_uniforms(m: int) -> ContinuousDistribution:
    """Return the Bates distribution: that of the mean of `m` draws from Uniform(−1/2, 1/2)."""

    def compute_cdf_by_recurrence(x: Array) -> Array:
        # The Irwin–Hall alternating sum loses precision to cancellation; this recurrence has only positive terms.
        shifted = (np.clip(x, -0.5, 0.5)[..., None] + 0.5) * m - np.arange(m + 1)
        probability = (shifted > 0).astype(float)
        for n in range(1, m + 1):
            weight = np.clip(shifted[..., : m + 1 - n] / n, 0, 1)
            probability = weight * probability[..., :-1] + (1 - weight) * probability[..., 1:]
        result: Array = probability[..., 0]
        return result

    def compute_cdf_by_inversion(x: Array) -> Array:
        # The characteristic function is inverted along the line through the saddle point, so tails keep their digits.
        sd = (12 * m) ** -0.5
        lower_tail_x = -np.minimum(np.abs(x), 0.499)[..., None]
        tilt = np.minimum(4 * m * lower_tail_x * (3 - 4 * lower_tail_x**2) / (1 - 4 * lower_tail_x**2), -3 / sd)
        frequency = (np.arange(240) + 0.5) * 0.15 * (1 / sd + np.abs(tilt) / np.sqrt(m))
        s = tilt + 1j * frequency
        terms = np.exp(m * np.log(np.sinh(s / (2 * m)) / (s / (2 * m))) - s * lower_tail_x) / -s
        tail = np.maximum(terms.real.sum(axis=-1), 0) * 2 * frequency[..., 0] / np.pi * (np.abs(x) < 0.499)
        result: Array = np.where(x < 0, tail, 1 - tail)
        return result

    return build_symmetric(compute_cdf_by_recurrence if m <= 100 else compute_cdf_by_inversion)
