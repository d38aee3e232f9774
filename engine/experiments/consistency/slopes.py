"""The rate at which a quantity changes with the sample size."""

import math
from typing import NamedTuple

import numpy as np

from engine.reports.verdicts import VERDICT_ERROR_MULTIPLIER
from engine.simulation.results import ResultTable

SLOPE_DECIMALS = 1
MAX_RELATIVE_ERROR = 0.2
"""Above this, the error of log |value| is not approximately the relative error of the value."""


class Slope(NamedTuple):
    value: float
    mc_error: float
    """0 if every point is exact."""


def fit_slope(table: ResultTable, subject: str, quantity: str) -> Slope | None:
    """Fit log |value| against log m over the last decade of sizes; None if a point is 0, infinite or too uncertain."""
    series = table.get_series(subject, quantity)
    is_fitted = series.at >= series.at.max(initial=0) / 10
    values = np.abs(series.best[is_fitted])
    if len(values) < 2 or not (np.isfinite(values) & (values > 0)).all():
        return None
    relative_errors = np.where(np.isnan(series.exact), series.mc_error, 0)[is_fitted] / values
    if not (relative_errors < MAX_RELATIVE_ERROR).all():
        return None
    log_sizes = np.log(series.at[is_fitted])
    deviations = log_sizes - log_sizes.mean()
    weights = deviations / (deviations @ deviations)
    # The sizes share their paths, so their errors are positively correlated. The variance of the slope is greatest
    # if the correlation is 1 between weights of equal sign and 0 between weights of opposite sign.
    terms = weights * relative_errors
    return Slope(float(weights @ np.log(values)), math.hypot(terms[terms > 0].sum(), terms[terms < 0].sum()))


def compute_rounded_slope(table: ResultTable, subject: str, quantity: str) -> float | None:
    """Return the slope rounded to `SLOPE_DECIMALS`, or None if its Monte Carlo error could change that value."""
    slope = fit_slope(table, subject, quantity)
    if slope is None:
        return None
    half_width = VERDICT_ERROR_MULTIPLIER * slope.mc_error
    low = round(slope.value - half_width, SLOPE_DECIMALS)
    high = round(slope.value + half_width, SLOPE_DECIMALS)
    return low if low == high else None
