"""The exact errors of minimum-norm regression on the first d of some independent standard normal features."""

import math
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from engine.experiments.double_descent.parameters import SUBJECT, DoubleDescentParameters
from engine.simulation.results import ResultRow, ResultTable


class Theory:
    def __init__(self, sample_size: int, feature_count: int, pattern: str, noise_sd: float) -> None:
        self._sample_size = sample_size
        self._noise_sd = noise_sd
        weights = 1 / np.arange(1, feature_count + 1) if pattern == "decaying" else np.ones(feature_count)
        self.true_weights = weights / np.linalg.norm(weights)

    def compute_unexplained_variance(self, d: int) -> float:
        """Return the variance of y given the first `d` features."""
        return float(self._noise_sd**2 + self.true_weights[d:] @ self.true_weights[d:])

    def compute_tail_index(self, d: int) -> float:
        """Return the tail index of the squared error, which varies as 1/χ² with |m − d| + 1 degrees of freedom."""
        return (abs(self._sample_size - d) + 1) / 2 if d and self.compute_unexplained_variance(d) else math.inf

    def iter_rows(self, d: int) -> Iterator[ResultRow]:
        """Yield the exact rows for `d` features."""
        m, weights = self._sample_size, self.true_weights
        unexplained_variance = self.compute_unexplained_variance(d)
        used_signal = float(weights[:d] @ weights[:d])
        rank_fraction = min(1.0, m / max(d, 1))
        if not d or not unexplained_variance:
            noise_gain = 0.0
        elif abs(m - d) > 1:
            noise_gain = min(m, d) / (abs(m - d) - 1)
        else:
            noise_gain = math.inf
        bias_squared = float(weights[d:] @ weights[d:]) + used_signal * (1 - rank_fraction) ** 2
        variance = used_signal * rank_fraction * (1 - rank_fraction) + unexplained_variance * noise_gain
        has_mean = d != m or not unexplained_variance
        values = {
            "bias_squared": bias_squared if has_mean else math.nan,
            "variance": variance if has_mean else math.nan,
            "test_error": bias_squared + variance + self._noise_sd**2,
            "train_error": unexplained_variance * max(0, m - d) / m,
        }
        for quantity, value in values.items():
            yield ResultRow(SUBJECT, quantity, "capacity", float(d), exact=value)

    @cached_property
    def full_table(self) -> ResultTable:
        """The exact rows at every number of features."""
        return ResultTable(exact=(row for d in range(len(self.true_weights) + 1) for row in self.iter_rows(d)))

    @cached_property
    def extrema(self) -> ErrorExtrema:
        errors = self.full_table.get_series(SUBJECT, "test_error")

        def find_minimum(*, is_overparameterized: bool) -> Minimum | None:
            mask = np.isfinite(errors.exact) & ((errors.at > self._sample_size) == is_overparameterized)
            candidates = map(Minimum, errors.exact[mask].tolist(), errors.at[mask].tolist(), strict=True)
            return min(candidates, default=None)

        return ErrorExtrema(
            first_minimum=find_minimum(is_overparameterized=False),
            infinite_at=errors.at[np.isinf(errors.exact)].tolist(),
            second_minimum=find_minimum(is_overparameterized=True),
        )


class Minimum(NamedTuple):
    test_error: float
    feature_count: float


class ErrorExtrema(NamedTuple):
    """The minima of the test error for d ≤ m and for d > m, and each d at which it is infinite."""

    first_minimum: Minimum | None
    infinite_at: list[float]
    second_minimum: Minimum | None


_get_cached_theory = lru_cache(maxsize=8)(Theory)


def get_theory(parameters: DoubleDescentParameters) -> Theory:
    """Return the theory for `parameters`. It is cached, since the summary reads it for every frame."""
    return _get_cached_theory(
        parameters.sample_size, parameters.total_features, parameters.coefficients, parameters.noise_sd
    )
