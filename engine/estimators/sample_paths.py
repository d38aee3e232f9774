"""An estimate as a function of the sample size along a path: its misses, and a downsampled outline for plots."""

from typing import NamedTuple

import numpy as np

from engine.core.arrays import Array
from engine.distributions.analytic import widen_tolerance
from engine.estimators import Estimator
from engine.estimators.sample_statistics import PathPrefixes, Samples

MISS_WINDOW_FACTOR = 10
"""`miss_window` covers the sizes from m to this multiple of m."""


class PathResults(NamedTuple):
    """Shaped (paths, sizes). `miss_window` and `miss_later` are all False unless the estimator is incremental."""

    estimates: Array
    miss: Array
    miss_window: Array
    miss_later: Array


class PathOutline(NamedTuple):
    """Paths downsampled for a logarithmic axis. Each segment keeps its minimum and maximum, to preserve spikes."""

    m: Array
    estimates: Array


class SamplePathEvaluator:
    """Evaluates estimators along paths of length `max_sample_size`, and reports at `sizes`."""

    def __init__(self, sizes: tuple[int, ...], max_sample_size: int, truth: float, tolerance: float) -> None:
        self.sizes = sizes
        self.max_sample_size = max_sample_size
        self._low, self._high = truth - widen_tolerance(tolerance, truth), truth + widen_tolerance(tolerance, truth)
        self._columns = np.array(sizes) - 1
        ends = np.minimum(MISS_WINDOW_FACTOR * np.array(sizes), max_sample_size)
        self._segment_starts = np.unique([*self._columns, *ends[ends < max_sample_size]])
        self._window_starts, self._window_ends = (
            self._segment_starts.searchsorted(self._columns),
            self._segment_starts.searchsorted(ends),
        )

    def build_prefixes(self, paths: Samples) -> tuple[PathPrefixes, PathPrefixes]:
        """Return the prefixes of `paths` at every m, and those at `sizes` only."""
        return PathPrefixes(paths, range(1, self.max_sample_size + 1)), PathPrefixes(paths, self.sizes)

    def _is_within_tolerance(self, estimates: Array) -> Array:
        within = estimates >= self._low
        within &= estimates <= self._high
        return np.asarray(within)

    def evaluate(
        self, estimator: Estimator, all_prefixes: PathPrefixes, reported_prefixes: PathPrefixes
    ) -> PathResults:
        """Return the estimates and misses at `sizes`, given the results of `build_prefixes`."""
        if not estimator.is_incremental:
            estimates = estimator.estimate(reported_prefixes)
            return PathResults(
                estimates, ~self._is_within_tolerance(estimates), *np.zeros((2, *estimates.shape), dtype=bool)
            )
        estimates = estimator.estimate(all_prefixes)
        within = self._is_within_tolerance(estimates)
        missed_before = np.zeros((len(within), len(self._segment_starts) + 1), dtype=np.int16)
        np.cumsum(~np.logical_and.reduceat(within, self._segment_starts, axis=1), axis=1, out=missed_before[:, 1:])
        at_start = missed_before[:, self._window_starts]
        later = missed_before[:, self._window_ends] > at_start, missed_before[:, -1:] > at_start
        return PathResults(estimates[:, self._columns], ~within[:, self._columns], *later)

    def compute_outline(
        self, estimator: Estimator, all_prefixes: PathPrefixes, reported_prefixes: PathPrefixes
    ) -> PathOutline:
        """Return the downsampled paths, given the results of `build_prefixes`."""
        if not estimator.is_incremental:
            return PathOutline(np.array(self.sizes, dtype=float), estimator.estimate(reported_prefixes))
        starts = np.unique(np.geomspace(estimator.min_sample_size, self.max_sample_size, 150).round().astype(int)) - 1
        estimates = estimator.estimate(all_prefixes)
        low, high = np.fmin.reduceat(estimates, starts, axis=1), np.fmax.reduceat(estimates, starts, axis=1)
        is_decreasing = estimates[:, starts] > (low + high) / 2
        ends = np.stack([np.where(is_decreasing, high, low), np.where(is_decreasing, low, high)], axis=2)
        return PathOutline(
            np.column_stack([starts + 1, np.append(starts[1:], self.max_sample_size)]).ravel(),
            ends.reshape(len(low), -1),
        )
