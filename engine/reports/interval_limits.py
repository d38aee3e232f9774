"""The two limits of an interval as text, at one precision."""

import math

from engine.core.formatting import format_number, format_rounded, get_decimal_count
from engine.simulation.results import ResultRow, ResultTable

LIMIT_QUANTITIES = ("lower", "upper")
MAX_DIGITS = 15
ROUNDING_ERROR_RATIO = 1e-9
"""A limit below this fraction of the other limit is treated as a rounding error of 0."""


def format_limits(lower: float, upper: float, *, resolution: float = math.inf, min_digits: int = 3) -> tuple[str, str]:
    """Return `lower` and `upper` rounded to the same decimal place.

    The limit of larger magnitude gets at least `min_digits` significant digits, and enough to distinguish values
    `resolution` apart. The other gets at least one, since a limit printed as 0 would seem to include 0.
    """
    smaller, larger = sorted((abs(lower), abs(upper)))
    if not (math.isfinite(lower) and math.isfinite(upper) and larger):
        return format_number(lower, min_digits), format_number(upper, min_digits)
    digits = min_digits
    if 0 < resolution < larger:
        digits = max(digits, 2 + math.ceil(math.log10(larger) - math.log10(resolution)))
    decimals = get_decimal_count(larger, min(digits, MAX_DIGITS))
    if smaller > ROUNDING_ERROR_RATIO * larger:
        decimals = max(decimals, get_decimal_count(smaller, 1))
    if larger < 1e7:  # As in `format_number`, the integer part is not rounded.
        decimals = max(decimals, 0)
    return format_rounded(lower, decimals), format_rounded(upper, decimals)


def format_limit_cell(row: ResultRow, table: ResultTable) -> str | None:
    """Return the observed limit in `row` at the precision of its interval in `table`; None if `row` has no limit."""
    if row.quantity not in LIMIT_QUANTITIES:
        return None
    lower, upper = (table.get(row.subject, quantity, row.at).observed for quantity in LIMIT_QUANTITIES)
    if lower is None or upper is None:
        return None
    return format_limits(lower, upper, resolution=upper - lower, min_digits=4)[LIMIT_QUANTITIES.index(row.quantity)]
