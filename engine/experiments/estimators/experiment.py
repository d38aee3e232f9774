"""The simulation and the sweeps of the estimators experiment."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, override

import numpy as np

from engine.core.arrays import list_round_sizes
from engine.distributions import analytic
from engine.distributions.histograms import Density, compute_density
from engine.distributions.unseen_tails import compute_unseen_bias_bound
from engine.experiments.estimators.parameters import EstimatorsParameters
from engine.experiments.sampling_distribution import (
    NORMAL_APPROXIMATIONS,
    SamplingBatch,
    SamplingExperiment,
    SamplingPlotData,
    SamplingTotals,
)
from engine.simulation.auxiliary import AuxiliaryKey, AuxiliaryResult
from engine.simulation.results import ResultTable
from engine.simulation.sweeps import sweep_parameter

WEIGHT_SWEEP = AuxiliaryKey[ResultTable]()
"""The exact rows of the shrunk mean along its weight."""
BIAS_SWEEP = AuxiliaryKey[ResultTable]()
"""The rows along the sample size. They are simulated too if an estimator has no exact bias."""


class SquaredDeviations(NamedTuple):
    """The terms of Σ(x − μ̂)² = Σ(x − μ)² − m(μ̂ − μ)², for one sample."""

    true_mean: float
    sample_mean: float
    about_true_mean: float
    about_sample_mean: float
    mean_error_term: float


@dataclass(frozen=True)
class EstimatorsPlotData(SamplingPlotData):
    deviations: SquaredDeviations
    """Of the newest sample."""


class EstimatorsExperiment(SamplingExperiment[EstimatorsParameters, SamplingTotals, EstimatorsPlotData]):
    @override
    def compute_unseen_bias_bound(self, draw_count: int) -> float:
        return compute_unseen_bias_bound(self.parameters.population, self.parameters.target, draw_count)

    @override
    def summarize_batch(self, batch: SamplingBatch) -> SamplingTotals:
        return self.summarize_estimates(batch)

    @override
    def build_plot_data(self, totals: SamplingTotals) -> EstimatorsPlotData:
        plot_data = self.build_sampling_plot_data(totals)
        sample = plot_data.sample
        true_mean = self.parameters.population.moments[0]
        sum_of_squares = float(sample.sum_of_squares[0])
        mean_error_term = float(sample.m * (sample.mean[0] - true_mean) ** 2)
        deviations = SquaredDeviations(
            true_mean=true_mean,
            sample_mean=float(sample.mean[0]),
            about_true_mean=sum_of_squares + mean_error_term,
            about_sample_mean=sum_of_squares,
            mean_error_term=mean_error_term,
        )
        return EstimatorsPlotData(**vars(plot_data), deviations=deviations)

    @override
    def iter_auxiliary_results(self) -> Iterator[AuxiliaryResult]:
        yield from super().iter_auxiliary_results()
        parameters = self.parameters
        if parameters.normal_curve:
            exact = ResultTable(exact=self.compute_exact_rows())
            yield NORMAL_APPROXIMATIONS.bind(
                [self._compute_normal_density(exact, subject) for subject in parameters.get_captions()]
            )
        if parameters.panel == "weight" and parameters.shrunk_mean:
            shrunk_only = parameters.replace_fields(estimators=[parameters.shrunk_mean])
            weights = np.linspace(0, 1, 51).tolist()
            yield from WEIGHT_SWEEP.bind_each(
                sweep_parameter(EstimatorsExperiment, shrunk_only, "estimators.0.weight", weights)
            )
        if parameters.panel == "bias":
            yield from BIAS_SWEEP.bind_each(self._sweep_sample_size())

    def _sweep_sample_size(self) -> Iterator[ResultTable]:
        m = self.parameters.sample_size
        max_size = list_round_sizes(m, 10**6)[1] if m > 50 else 50
        sizes = sorted(
            {*list_round_sizes(1, max_size), *range(1, 11), *np.linspace(1, max_size, 12).astype(int).tolist()}
        )
        exact = ResultTable(exact=self.compute_exact_rows())
        needs_simulation = any(exact.get(subject, "bias").exact is None for subject in self.parameters.get_captions())
        repetitions = min(20_000, max(200, 2_000_000 // max_size)) if needs_simulation else 0
        return sweep_parameter(EstimatorsExperiment, self.parameters, "sample_size", sizes, repetitions)

    def _compute_normal_density(self, exact: ResultTable, subject: str) -> Density | None:
        bias = exact.get(subject, "bias").exact
        sd = exact.get(subject, "standard_error").exact
        if bias is None or not sd or not math.isfinite(bias + sd):
            return None
        mean = self.parameters.true_value + bias
        distribution = analytic.NORMAL.transform_monotone(lambda x: (x - mean) / sd)
        return compute_density(distribution, mean - 4.5 * sd, mean + 4.5 * sd, 160)
