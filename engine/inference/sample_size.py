"""The sample size at which an interval for a proportion meets both a margin and a confidence level."""

import bisect
import math
from functools import lru_cache

import numpy as np

from engine.core.cancellation import check_cancelled
from engine.distributions.analytic import compute_binomial_probability
from engine.inference.interval_methods import ClopperPearson, compute_z_value

SIGNIFICANT_DIGITS = 4


def compute_mean_half_width(m: int, p: float, level: float) -> float:
    """Return half the expected width of the Clopper-Pearson interval for Binomial(m, p)."""
    check_cancelled()
    p = min(p, 1 - p)
    sd = math.sqrt(m * p * (1 - p))
    # The summand is smooth on the scale of `sd`, so a coarser grid of counts gives the same sum to rounding error.
    step = max(1, int(sd / 2)) if sd > 10 else 1
    counts = np.arange(max(0, int(m * p - 8 * sd - 12)), min(m, int(m * p + 8 * sd + 12)) + 1, step, dtype=float)
    weights = compute_binomial_probability(counts, m, p)
    lower, upper = ClopperPearson().compute_limits_from_counts(counts, m, level)
    return float((upper - lower) @ weights / weights.sum()) / 2


def _round_size_up(m: int) -> int:
    unit: int = 10 ** max(0, len(str(m)) - SIGNIFICANT_DIGITS)
    return -(-m // unit) * unit


@lru_cache(maxsize=256)
def find_sample_size(p: float, level: float, half_width: float) -> int:
    """Return the least m, rounded up to SIGNIFICANT_DIGITS, whose mean Clopper-Pearson half-width is ≤ `half_width`.

    That interval reaches `level` at every m and p, whereas the coverage of the others oscillates below it.
    """
    if half_width >= 0.5:
        return 1

    @lru_cache
    def is_sufficient(m: int) -> bool:
        return compute_mean_half_width(m, p, level) <= half_width

    # Start from the root of z σ/√m + 1/(2m) = half_width, which is close unless few ones are expected.
    z_sigma = compute_z_value(level) * math.sqrt(p * (1 - p))
    lower = upper = math.ceil(((z_sigma + math.sqrt(z_sigma**2 + 2 * half_width)) / (2 * half_width)) ** 2)
    step = max(1, upper // 10**SIGNIFICANT_DIGITS)
    while not is_sufficient(_round_size_up(upper)):
        lower, upper = upper, upper + step
        step *= 4
    while lower and is_sufficient(_round_size_up(lower)):
        lower, upper = max(0, lower - step), lower
        step *= 4
    sizes = range(lower + 1, upper + 1)
    return _round_size_up(sizes[bisect.bisect_left(sizes, True, key=lambda m: is_sufficient(_round_size_up(m)))])
