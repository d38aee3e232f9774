"""Simulated values formatted for display. Exported tables keep the unbiased values."""

from engine.core.formatting import format_with_error, round_to_error
from engine.simulation.results import ResultRow, ResultTable

NEAR_ZERO = "≈\N{NO-BREAK SPACE}0"
ZERO_WITHIN_ERRORS = 2


def format_simulated(row: ResultRow, table: ResultTable, scale: float = 1) -> tuple[str, str]:
    """Return the texts of `row.simulated` and of its Monte Carlo error, both times `scale`.

    The unbiased estimate of bias² can be negative, which can also put a test error below its variance.
    """
    if row.simulated is None:
        return "", ""
    value = scale * row.simulated
    error = row.mc_error and scale * row.mc_error
    value_text, error_text = format_with_error(value, error)
    if row.quantity == "bias_squared" and value < ZERO_WITHIN_ERRORS * (error or 0):
        return NEAR_ZERO, error_text
    variance = table.get(row.subject, "variance", row.at)
    if row.quantity == "test_error" and variance.simulated is not None:
        value = max(value, scale * variance.simulated)
        lower_bound = scale * variance.simulated, variance.mc_error and scale * variance.mc_error
        # The two are rounded to different errors, which could reverse their order again.
        is_reversed = round_to_error(value, error) < round_to_error(*lower_bound)
        value_text = (format_with_error(*lower_bound) if is_reversed else format_with_error(value, error))[0]
    return value_text, error_text
