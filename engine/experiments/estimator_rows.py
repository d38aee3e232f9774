"""The values and notes of result rows that several experiments on estimators share."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from engine.core.arrays import Array
from engine.distributions.analytic import DiscreteDistribution, MeanAndVariance
from engine.distributions.populations import DataPopulation, Population
from engine.estimators import Estimator
from engine.reports.verdicts import VERDICT_ERROR_MULTIPLIER, get_skewness_factor
from engine.simulation.accumulators import estimate_proportion
from engine.simulation.results import INCONCLUSIVE, NO_ESTIMATE, ResultRow, SimulatedValues

MIN_VERDICT_REPETITIONS = 30


def compute_exact_bias(
    estimator: Estimator, population: Population, m: int, truth: float, moments: MeanAndVariance
) -> float | None:
    """Return the bias, or None if unknown. A bias within the numerical error of `moments` is returned as 0."""
    if moments.mean is None:
        return None
    bias = moments.mean - truth
    tolerance = 2e-15 * abs(truth)
    if estimator.has_closed_form_mean or not math.isfinite(bias):
        return 0.0 if abs(bias) <= tolerance else bias
    if population.is_binary and isinstance(
        distribution := estimator.get_distribution(population, m), DiscreteDistribution
    ):
        # Summing the errors keeps a bias that is far smaller than the rounding of the mean.
        errors = distribution.values - truth
        bias = float(distribution.probabilities @ errors)
        tolerance = 1e-9 * float(distribution.probabilities @ np.abs(errors))
    elif moments.variance and math.isfinite(moments.variance):
        tolerance += 1e-9 * math.sqrt(moments.variance)
    elif population.is_discrete:
        tolerance += 1e-13 * (population.compute_quantile_at_score(1) - population.compute_quantile_at_score(-1))
    return 0.0 if abs(bias) <= tolerance else bias


def get_undefined_note(estimator: Estimator, population: Population, m: int) -> str | None:
    """Return the note for moments that are undefined because a sample of size `m` can give no estimate."""
    return NO_ESTIMATE if estimator.get_tail_index(population, m) == 0 else None


def compute_exact_errors(estimator: Estimator, population: Population, m: int, truth: float) -> dict[str, float | None]:
    """Return the exact bias, variance, standard error and MSE by quantity; None where there is no theory."""
    moments = estimator.compute_moments(population, m)
    bias = compute_exact_bias(estimator, population, m, truth, moments)
    variance = moments.variance
    mse = None if bias is None or variance is None else bias**2 + variance
    if 0 < estimator.get_tail_index(population, m) <= 2 and not (variance is not None and math.isfinite(variance)):
        mse = math.inf
    standard_error = None if variance is None else math.sqrt(max(variance, 0.0))
    return {"bias": bias, "variance": variance, "standard_error": standard_error, "mse": mse}


def mark_inconclusive_bias(bias: SimulatedValues, count: int, unseen_bias: Array | float) -> SimulatedValues:
    """Mark a significant `bias` as inconclusive if skewness at `count` repetitions or `unseen_bias` explains it."""
    excess = np.abs(bias.value) - VERDICT_ERROR_MULTIPLIER * bias.error
    allowance = (get_skewness_factor(count) - 1) * VERDICT_ERROR_MULTIPLIER * bias.error + 1.5 * unseen_bias
    is_explained = (count < MIN_VERDICT_REPETITIONS) | (excess <= allowance)
    return bias._replace(note=np.where((excess > 0) & is_explained, INCONCLUSIVE, bias.note))


def iter_population_rows(population: Population, truth: float) -> Iterator[ResultRow]:
    """Yield the row of the true value `truth`, and the row that counts skipped data rows if there are any."""
    yield ResultRow("population", "target", exact=truth)
    if isinstance(population, DataPopulation) and population.skipped:
        note = "row left out as empty or NA" if population.skipped == 1 else "rows left out as empty or NA"
        yield ResultRow("population", "skipped", observed=population.skipped, note=note)


def iter_failure_rows(subjects: Iterable[str], failure_counts: Array, count: int) -> Iterator[ResultRow]:
    """Yield a "failed" row for each subject that gave no result in some of `count` repetitions."""
    for subject, failure_count in zip(subjects, failure_counts, strict=True):
        if failure_count:
            (row,) = estimate_proportion(np.array([failure_count]), count).iter_rows([subject], "failed")
            yield row._replace(note=f"{failure_count:,.0f} of {count:,} repetitions gave no result")
