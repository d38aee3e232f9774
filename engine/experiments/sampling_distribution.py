"""The base of experiments that apply several estimators to the same samples of one size."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, override

import numpy as np

from engine.core.arrays import Array
from engine.core.cancellation import check_cancelled
from engine.distributions.analytic import ContinuousDistribution
from engine.distributions.histograms import (
    Binning,
    Bins,
    Histogram,
    PopulationDensity,
    Shape,
    compute_population_density,
    compute_shape,
    get_axis_range,
)
from engine.estimators.sample_statistics import Samples
from engine.experiments.estimator_parameters import SamplingParameters
from engine.experiments.estimator_rows import (
    compute_exact_errors,
    get_undefined_note,
    iter_failure_rows,
    iter_population_rows,
    mark_inconclusive_bias,
)
from engine.simulation.accumulators import LatestValues, Moments, Totals
from engine.simulation.auxiliary import AuxiliaryKey, AuxiliaryResult
from engine.simulation.experiment import Simulation
from engine.simulation.results import NOT_SETTLED, ResultRow, SimulatedValues, to_finite_or_none
from engine.simulation.streams import get_block_size

QUARTILES = {"lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75}
MIN_QUARTILE_REPETITIONS = 20

EXACT_SHAPES = AuxiliaryKey[list[Shape | None]]()
"""Each estimator's exact distribution, or None where there is no theory."""
NORMAL_APPROXIMATIONS = AuxiliaryKey[list[Shape | None]]()
"""The normal density with each estimator's exact mean and SD, or None where those are not finite."""


class SamplingBatch(NamedTuple):
    samples: Samples
    estimates: Array
    """Shape (estimators, repetitions)."""


@dataclass(frozen=True)
class SamplingTotals(Totals):
    count: int
    errors: Moments
    bin_counts: Array
    sample: LatestValues
    estimates: LatestValues


@dataclass(frozen=True)
class SamplingPlotData:
    population: PopulationDensity
    sample: Samples
    """The newest sample."""
    estimates: Array
    """Of the newest sample, shape (estimators,)."""
    histograms: list[Histogram]
    mean_estimates: Array
    """Over all repetitions, shape (estimators,)."""


class SamplingExperiment[P: SamplingParameters, T: SamplingTotals, PlotData](Simulation[P, SamplingBatch, T, PlotData]):
    """Simulates the sampling distribution of each estimator. Subclasses extend the totals and the plot data."""

    @abstractmethod
    def compute_unseen_bias_bound(self, draw_count: int) -> float:
        """Return a bound on the apparent bias due to population tails that `draw_count` values have not sampled."""

    def prepare_samples(self, samples: Samples, seed: int, start: int) -> Samples:
        """Return `samples`, which begin at repetition `start`, in the form that the estimators need."""
        return samples

    @property
    @override
    def batch_size(self) -> int:
        return get_block_size(self.parameters.sample_size)

    def _compute_estimates(self, samples: Samples) -> Array:
        estimates = np.empty((len(self.parameters.estimators), *samples.shape))
        for row, estimator in zip(estimates, self.parameters.estimators, strict=True):
            row[:] = estimator.estimate(samples)
        return estimates

    @cached_property
    def pilot_estimates(self) -> Array:
        """Shape (estimators, pilot samples). They don't depend on the seed."""
        pilot = Samples.draw_pilot(self.parameters.population, self.parameters.sample_size)
        size = max(32, self.batch_size)
        estimates = []
        for start in range(0, pilot.shape[0], size):
            check_cancelled()
            samples = Samples(pilot.standard_values[start : start + size], pilot.location_scale)
            estimates.append(self._compute_estimates(self.prepare_samples(samples, 0, start)))
        return np.hstack(estimates)

    @cached_property
    def binning(self) -> Binning:
        truth = self.parameters.true_value
        is_discrete = self.parameters.population.is_discrete
        bins = [Bins.from_pilot(estimates, truth, is_discrete) for estimates in self.pilot_estimates]
        axis = get_axis_range(bins, truth)
        return Binning([item.extend_to(axis, pilot) for item, pilot in zip(bins, self.pilot_estimates, strict=True)])

    @cached_property
    def _tail_indices(self) -> Array:
        parameters = self.parameters
        return np.array(
            [item.get_tail_index(parameters.population, parameters.sample_size) for item in parameters.estimators]
        )

    @override
    def simulate_batch(self, start: int, count: int) -> SamplingBatch:
        parameters = self.parameters
        samples = Samples.draw(parameters.population, parameters.seed, parameters.sample_size, start, count)
        samples = self.prepare_samples(samples, parameters.seed, start)
        return SamplingBatch(samples, self._compute_estimates(samples))

    def summarize_estimates(self, batch: SamplingBatch) -> SamplingTotals:
        """Return the totals of `batch` that every subclass needs."""
        samples, estimates = batch
        return SamplingTotals(
            count=estimates.shape[1],
            errors=Moments.from_values(estimates - self.parameters.true_value),
            bin_counts=self.binning.count(estimates),
            sample=LatestValues.from_values(samples.standard_values),
            estimates=LatestValues.from_values(estimates.T),
        )

    def estimate_quantities(self, totals: T) -> dict[str, SimulatedValues]:
        """Return the simulated values by quantity, each of shape (estimators,)."""
        return {
            "bias": totals.errors.estimate_mean(self._tail_indices),
            "variance": totals.errors.estimate_variance(self._tail_indices),
            "standard_error": totals.errors.estimate_sd(self._tail_indices),
            "mse": totals.errors.estimate_mean_square(self._tail_indices),
        }

    @override
    def compute_rows(self, totals: T) -> Iterator[ResultRow]:
        subjects = [estimator.subject for estimator in self.parameters.estimators]
        quantities = self.estimate_quantities(totals)
        unseen_bias = self.compute_unseen_bias_bound(totals.count * self.parameters.sample_size)
        quantities["bias"] = mark_inconclusive_bias(quantities["bias"], totals.count, unseen_bias)
        for quantity, values in quantities.items():
            yield from values.iter_rows(subjects, quantity)
        yield from iter_failure_rows(subjects, totals.count - totals.errors.count, totals.count)
        histograms = self._build_histograms(totals)
        for subject, tail_index, histogram in zip(subjects, self._tail_indices, histograms, strict=True):
            if tail_index <= 2 and totals.count >= MIN_QUARTILE_REPETITIONS:
                for quantity, level in QUARTILES.items():
                    yield from _estimate_quantile(histogram, level, totals.count).iter_rows([subject], quantity)

    def _build_histograms(self, totals: T) -> list[Histogram]:
        return [Histogram(bins, counts) for bins, counts in zip(self.binning.bins, totals.bin_counts, strict=True)]

    def build_sampling_plot_data(self, totals: T) -> SamplingPlotData:
        """Return the plot data that every subclass needs."""
        population = self.parameters.population
        return SamplingPlotData(
            population=compute_population_density(population),
            sample=Samples(totals.sample.values, population.location_scale),
            estimates=totals.estimates.last,
            histograms=self._build_histograms(totals),
            mean_estimates=self.parameters.true_value + totals.errors.estimate_mean().value,
        )

    @override
    def compute_exact_rows(self) -> Iterator[ResultRow]:
        population = self.parameters.population
        m = self.parameters.sample_size
        truth = self.parameters.true_value
        yield from iter_population_rows(population, truth)
        for index, estimator in enumerate(self.parameters.estimators):
            note = get_undefined_note(estimator, population, m)
            for quantity, value in compute_exact_errors(estimator, population, m, truth).items():
                yield ResultRow(estimator.subject, quantity, exact=value, note=note)
            distribution = estimator.get_distribution(population, m) if self._tail_indices[index] <= 2 else None
            if isinstance(distribution, ContinuousDistribution):
                levels = np.array(list(QUARTILES.values()))
                quartiles = distribution.compute_quantiles(levels, *self.binning.bins[index].display_range)
                for quantity, quartile in zip(QUARTILES, quartiles, strict=True):
                    yield ResultRow(estimator.subject, quantity, exact=to_finite_or_none(quartile))

    @override
    def iter_auxiliary_results(self) -> Iterator[AuxiliaryResult]:
        shapes: list[Shape | None] = []
        for estimator, bins in zip(self.parameters.estimators, self.binning.bins, strict=True):
            distribution = estimator.get_distribution(self.parameters.population, self.parameters.sample_size)
            shapes.append(compute_shape(distribution, bins) if distribution else None)
        yield EXACT_SHAPES.bind(shapes)

    @override
    def get_estimate_columns(self, batch: SamplingBatch) -> dict[str, Array]:
        return {item.subject: values for item, values in zip(self.parameters.estimators, batch.estimates, strict=True)}

    @override
    def get_sample_columns(self, batch: SamplingBatch) -> dict[str, Array]:
        return {"x": batch.samples.unstandardize(batch.samples.standard_values)}


def _estimate_quantile(histogram: Histogram, level: float, count: int) -> SimulatedValues:
    """Return the quantile at `level` of the `count` estimates in `histogram`, with its Monte Carlo error."""
    # A span of ±3 errors includes a gap or an atom of the distribution that ±1 error could miss.
    half_width = 3 * math.sqrt(level * (1 - level) / count)
    low, value, high = histogram.compute_quantiles(level + half_width * np.array([-1, 0, 1]))
    error = np.maximum((high - low) / 6, histogram.bins.width / 4)
    return SimulatedValues(value, error).mask_errors(np.isnan(error), NOT_SETTLED)
