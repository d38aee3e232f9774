"""The simulation of sample paths, and the exact probabilities that they miss the true value."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, override

import numpy as np

from engine.core.arrays import Array
from engine.core.cancellation import check_cancelled
from engine.distributions.histograms import Binning, Bins, Histogram, Shape, compute_shape, get_axis_range
from engine.distributions.unseen_tails import compute_unseen_bias_bound
from engine.estimators import Estimator
from engine.estimators.sample_paths import MISS_WINDOW_FACTOR, PathOutline, PathResults, SamplePathEvaluator
from engine.estimators.sample_statistics import PathPrefixes, Samples
from engine.experiments.consistency.parameters import ConsistencyParameters
from engine.experiments.estimator_rows import (
    compute_exact_errors,
    get_undefined_note,
    iter_population_rows,
    mark_inconclusive_bias,
)
from engine.simulation.accumulators import LatestValues, Moments, Totals, estimate_proportion
from engine.simulation.auxiliary import AuxiliaryKey, AuxiliaryResult
from engine.simulation.experiment import Simulation
from engine.simulation.results import ResultRow
from engine.simulation.runner import ignore_float_errors
from engine.simulation.streams import get_block_size

PLOTTED_PATH_COUNT = 20
AXIS_SAMPLE_SIZE = 25
"""The histograms' axis spans the estimates at about this sample size."""
MAX_SHORT_PILOT_SIZE = 256

EXACT_SHAPES = AuxiliaryKey[list[Shape | None]]()
"""Each estimator's exact distribution at the selected sample size, or None where there is no theory."""


class ConsistencyBatch(NamedTuple):
    paths: Samples
    results: PathResults
    """Each field has shape (estimators, sizes, paths)."""


@dataclass(frozen=True)
class ConsistencyTotals(Totals):
    count: int
    miss_counts: Array
    """Shape (3, estimators, sizes), for miss, miss_window and miss_later."""
    errors: Moments
    bin_counts: Array
    latest_path: LatestValues


class PlottedPaths(NamedTuple):
    """One estimator on the first `PLOTTED_PATH_COUNT` paths."""

    outline: PathOutline
    exits_in_window: Array
    """Whether a path is within the tolerance at m, but not at every size up to 10m. Shape (paths, sizes)."""


@dataclass(frozen=True)
class NewestPath:
    """The last repetition. Its estimates are computed on demand, because no frame needs them while results stream."""

    sample: Samples
    estimators: tuple[Estimator, ...]
    evaluator: SamplePathEvaluator

    @ignore_float_errors
    def compute_outlines(self) -> list[PathOutline]:
        """Return each estimator's outline along the path."""
        prefixes = self.evaluator.build_prefixes(self.sample)
        return [self.evaluator.compute_outline(estimator, *prefixes) for estimator in self.estimators]

    def get_prefix(self, m: int) -> Samples:
        """Return the first `m` values as one sample."""
        return Samples(self.sample.standard_values[:, :m], self.sample.location_scale)

    @ignore_float_errors
    def compute_estimates(self, m: int) -> list[float]:
        """Return each estimator's estimate from the first `m` values."""
        prefix = self.get_prefix(m)
        return [estimator.estimate(prefix)[0] for estimator in self.estimators]


class ConsistencyPlotData(NamedTuple):
    first_paths: list[PlottedPaths]
    newest_path: NewestPath
    histograms: list[list[Histogram]]
    """By estimator, then by sample size."""


class ConsistencyExperiment(
    Simulation[ConsistencyParameters, ConsistencyBatch, ConsistencyTotals, ConsistencyPlotData]
):
    @cached_property
    def _evaluator(self) -> SamplePathEvaluator:
        parameters = self.parameters
        return SamplePathEvaluator(
            parameters.sample_sizes, parameters.max_sample_size, parameters.true_value, parameters.tolerance
        )

    @cached_property
    def _binning(self) -> Binning:
        parameters = self.parameters
        # A pilot has more paths if they are short, so the small sample sizes use a separate pilot.
        size_groups = (
            tuple(m for m in parameters.sample_sizes if m <= MAX_SHORT_PILOT_SIZE),
            tuple(m for m in parameters.sample_sizes if m > MAX_SHORT_PILOT_SIZE),
        )
        pilots = [
            PathPrefixes(Samples.draw_pilot(parameters.population, sizes[-1]), sizes) for sizes in size_groups if sizes
        ]
        columns = [column for item in parameters.estimators for pilot in pilots for column in item.estimate(pilot).T]
        is_discrete = parameters.population.is_discrete
        bins = [Bins.from_pilot(column, parameters.true_value, is_discrete, 512) for column in columns]
        axis_bins = bins[parameters.find_size_index(AXIS_SAMPLE_SIZE) :: len(parameters.sample_sizes)]
        axis = get_axis_range(axis_bins, parameters.true_value)
        return Binning([item.extend_to(axis, column) for item, column in zip(bins, columns, strict=True)])

    @cached_property
    def _tail_indices(self) -> Array:
        parameters = self.parameters
        return np.array(
            [
                [item.get_tail_index(parameters.population, m) for m in parameters.sample_sizes]
                for item in parameters.estimators
            ]
        )

    @cached_property
    def _first_paths(self) -> list[PlottedPaths]:
        prefixes = self._evaluator.build_prefixes(self._draw_paths(0, PLOTTED_PATH_COUNT))
        paths = []
        for estimator in self.parameters.estimators:
            check_cancelled()
            results = self._evaluator.evaluate(estimator, *prefixes)
            outline = self._evaluator.compute_outline(estimator, *prefixes)
            paths.append(PlottedPaths(outline, results.miss_window & ~results.miss))
        return paths

    def _draw_paths(self, start: int, count: int) -> Samples:
        parameters = self.parameters
        return Samples.draw(parameters.population, parameters.seed, parameters.max_sample_size, start, count)

    @property
    @override
    def batch_size(self) -> int:
        return min(2 * get_block_size(self.parameters.max_sample_size), 2048)

    @override
    def simulate_batch(self, start: int, count: int) -> ConsistencyBatch:
        paths = self._draw_paths(start, count)
        prefixes = self._evaluator.build_prefixes(paths)
        results = []
        for estimator in self.parameters.estimators:
            check_cancelled()
            results.append(self._evaluator.evaluate(estimator, *prefixes))
        stacked_fields = (np.array([item.T for item in field]) for field in zip(*results, strict=True))
        return ConsistencyBatch(paths, PathResults(*stacked_fields))

    @override
    def summarize_batch(self, batch: ConsistencyBatch) -> ConsistencyTotals:
        estimates, *misses = batch.results
        count = estimates.shape[2]
        return ConsistencyTotals(
            count=count,
            miss_counts=np.sum(misses, axis=-1),
            errors=Moments.from_values(estimates - self.parameters.true_value),
            bin_counts=self._binning.count(estimates.reshape(-1, count)),
            latest_path=LatestValues.from_values(batch.paths.standard_values),
        )

    @override
    def compute_rows(self, totals: ConsistencyTotals) -> Iterator[ResultRow]:
        parameters = self.parameters
        sizes = parameters.sample_sizes
        is_incremental = np.array([[estimator.is_incremental] for estimator in parameters.estimators])
        has_window = MISS_WINDOW_FACTOR * np.array(sizes) <= parameters.max_sample_size
        miss, window, later = (estimate_proportion(counts, totals.count) for counts in totals.miss_counts)
        failed = estimate_proportion(totals.count - totals.errors.count, totals.count)
        unseen_bias = [
            compute_unseen_bias_bound(parameters.population, parameters.target, totals.count * m) for m in sizes
        ]
        bias = totals.errors.estimate_mean(self._tail_indices)
        quantities = {
            "miss": miss,
            "miss_window": window._replace(value=np.where(is_incremental & has_window, window.value, np.nan)),
            "miss_later": later._replace(value=np.where(is_incremental, later.value, np.nan)),
            "bias": mark_inconclusive_bias(bias, totals.count, np.array(unseen_bias)),
            "variance": totals.errors.estimate_variance(self._tail_indices),
            "failed": failed._replace(value=np.where(failed.value > 0, failed.value, np.nan)),
        }
        for quantity, values in quantities.items():
            yield from values.iter_rows(list(parameters.get_captions()), quantity, "sample_size", sizes)

    @override
    def build_plot_data(self, totals: ConsistencyTotals) -> ConsistencyPlotData:
        histograms = [Histogram(*pair) for pair in zip(self._binning.bins, totals.bin_counts, strict=True)]
        size_count = len(self.parameters.sample_sizes)
        sample = Samples(totals.latest_path.values, self.parameters.population.location_scale)
        return ConsistencyPlotData(
            first_paths=self._first_paths,
            newest_path=NewestPath(sample, self.parameters.estimators, self._evaluator),
            histograms=[histograms[start : start + size_count] for start in range(0, len(histograms), size_count)],
        )

    def _compute_exact_values(self, estimator: Estimator, m: int) -> dict[str, float | None]:
        """Return the exact values at sample size `m` by quantity; None where there is no theory."""
        population = self.parameters.population
        truth = self.parameters.true_value
        tolerance = self.parameters.tolerance
        max_size = self.parameters.max_sample_size
        errors = compute_exact_errors(estimator, population, m, truth)
        distribution = estimator.get_distribution(population, m)
        values = {"miss": distribution.compute_miss_probability(truth, tolerance) if distribution else None}
        if MISS_WINDOW_FACTOR * m <= max_size:
            values["miss_window"] = estimator.compute_exit_probability(
                population, m, MISS_WINDOW_FACTOR * m, truth, tolerance
            )
        if estimator.is_incremental:
            values["miss_later"] = (
                values["miss"]
                if m == max_size
                else estimator.compute_exit_probability(population, m, max_size, truth, tolerance)
            )
        if errors["mse"] is not None and math.isfinite(errors["mse"]):
            values["chebyshev"] = min(1.0, errors["mse"] / tolerance**2)
        width = population.support[1] - population.support[0]
        if estimator.name == "mean" and 0 < width < math.inf and errors["bias"] == 0:
            values["hoeffding"] = min(1.0, 2 * math.exp(-2 * m * (tolerance / width) ** 2))
        return {**values, "bias": errors["bias"], "variance": errors["variance"]}

    @override
    def compute_exact_rows(self) -> Iterator[ResultRow]:
        yield from iter_population_rows(self.parameters.population, self.parameters.true_value)
        for estimator in self.parameters.estimators:
            for m in self.parameters.sample_sizes:
                check_cancelled()
                undefined_note = get_undefined_note(estimator, self.parameters.population, m)
                for quantity, value in self._compute_exact_values(estimator, m).items():
                    note = undefined_note if quantity in ("bias", "variance") else None
                    yield ResultRow(estimator.subject, quantity, "sample_size", m, exact=value, note=note)

    @override
    def iter_auxiliary_results(self) -> Iterator[AuxiliaryResult]:
        parameters = self.parameters
        pilot = Samples.draw_pilot(parameters.population, parameters.selected_size)
        is_discrete = parameters.population.is_discrete
        shapes: list[Shape | None] = []
        for estimator in parameters.estimators:
            if distribution := estimator.get_distribution(parameters.population, parameters.selected_size):
                bins = Bins.from_pilot(estimator.estimate(pilot), parameters.true_value, is_discrete)
                shapes.append(compute_shape(distribution, bins))
            else:
                shapes.append(None)
        yield EXACT_SHAPES.bind(shapes)

    @override
    def get_estimate_columns(self, batch: ConsistencyBatch) -> dict[str, Array]:
        by_estimator = zip(self.parameters.estimators, batch.results.estimates, strict=True)
        return {
            f"{item.subject} {m}": row
            for item, rows in by_estimator
            for m, row in zip(self.parameters.sample_sizes, rows, strict=True)
        }

    @override
    def get_sample_columns(self, batch: ConsistencyBatch) -> dict[str, Array]:
        return {"x": batch.paths.unstandardize(batch.paths.standard_values)}
