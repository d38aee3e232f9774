"""The simulated and exact risk of the James-Stein estimator, in each dimension up to `dimension`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, override

import numpy as np

from engine.core.arrays import Array
from engine.distributions import analytic
from engine.distributions.ziggurat import draw_normal
from engine.experiments.james_stein.parameters import CAPTIONS, MIN_DIMENSION, JamesSteinParameters
from engine.simulation.accumulators import LatestValues, Moments, Totals
from engine.simulation.experiment import Simulation
from engine.simulation.results import ResultRow
from engine.simulation.streams import draw_rows, get_block_size


class JamesSteinBatch(NamedTuple):
    noise: Array
    losses: Array
    """Squared errors, shaped (estimators, dimensions, repetitions)."""


@dataclass(frozen=True)
class JamesSteinTotals(Totals):
    losses: Moments
    latest: LatestValues


class JamesSteinPlotData(NamedTuple):
    true_means: Array
    draw: Array
    """The latest x, shaped (dimension,)."""
    squared_norm: float
    """|x|²."""
    shrinkage_factor: float
    estimate: Array
    """The James-Stein estimate: `shrinkage_factor` × `draw`."""


class JamesSteinExperiment(Simulation[JamesSteinParameters, JamesSteinBatch, JamesSteinTotals, JamesSteinPlotData]):
    @property
    def _true_means(self) -> Array:
        result: Array = self.parameters.signal * (-1.0) ** np.arange(self.parameters.dimension)
        return result

    @property
    def _dimensions(self) -> range:
        return range(MIN_DIMENSION, self.parameters.dimension + 1)

    @property
    @override
    def batch_size(self) -> int:
        return get_block_size(4 * self.parameters.dimension)

    @override
    def simulate_batch(self, start: int, count: int) -> JamesSteinBatch:
        # Dimension d is the first d coordinates, so running sums give every dimension at once.
        noise = draw_rows(draw_normal, self.parameters.seed, self.parameters.dimension, start, count).T
        terms = np.stack([noise * noise, noise * self._true_means[:, None]], axis=1)
        for index in range(1, self.parameters.dimension):
            terms[index] += terms[index - 1]
        plain, noise_dot_truth = terms[MIN_DIMENSION - 1 :].transpose(1, 0, 2)
        d = np.array(self._dimensions, dtype=float)[:, None]
        noise_dot_draw = plain + noise_dot_truth
        shrunk = plain + (d - 2) * (d - 2 - 2 * noise_dot_draw) / (
            noise_dot_draw + noise_dot_truth + d * self.parameters.signal**2
        )
        return JamesSteinBatch(noise.T, np.stack([plain, shrunk]))

    @override
    def summarize_batch(self, batch: JamesSteinBatch) -> JamesSteinTotals:
        return JamesSteinTotals(Moments.from_values(batch.losses), LatestValues.from_values(batch.noise))

    @override
    def compute_rows(self, totals: JamesSteinTotals) -> Iterator[ResultRow]:
        # James-Stein's loss is of order 1/|x|², whose moments are finite only below order d/2.
        tail_indices = np.array([[np.inf] * len(self._dimensions), [d / 2 for d in self._dimensions]])
        return totals.losses.estimate_mean(tail_indices).iter_rows(
            list(CAPTIONS), "risk", "dimension", self._dimensions
        )

    @override
    def build_plot_data(self, totals: JamesSteinTotals) -> JamesSteinPlotData:
        draw = self._true_means + totals.latest.last
        squared_norm = float(draw @ draw)
        factor = 1 - (self.parameters.dimension - 2) / squared_norm
        return JamesSteinPlotData(self._true_means, draw, squared_norm, factor, factor * draw)

    @override
    def compute_exact_rows(self) -> Iterator[ResultRow]:
        for d in self._dimensions:
            # |x|² is χ² with d + 2K degrees of freedom, for a Poisson K.
            poisson = analytic.build_poisson(d * self.parameters.signal**2 / 2, max_z_score=12)
            risk_reduction = (d - 2) ** 2 * float(poisson.probabilities @ (1 / (d - 2 + 2 * poisson.values)))
            yield ResultRow("plain", "risk", "dimension", d, exact=float(d))
            yield ResultRow("james-stein", "risk", "dimension", d, exact=d - risk_reduction)

    @override
    def get_estimate_columns(self, batch: JamesSteinBatch) -> dict[str, Array]:
        return {f"{subject} squared error": losses[-1] for subject, losses in zip(CAPTIONS, batch.losses, strict=True)}

    @override
    def get_sample_columns(self, batch: JamesSteinBatch) -> dict[str, Array]:
        return {"x": self._true_means + batch.noise}
