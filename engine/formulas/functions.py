"""The constants, comparisons and functions of the formula language.

Samples have shape (repetitions, m) and reductions have shape (repetitions, 1), so that the two broadcast.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from engine.core.arrays import Array

type Operand = Array | np.float64
type Operation = Callable[..., Operand]


@dataclass(frozen=True)
class Function:
    """A function that formulas may call. `signature` and `help` are displayed to the user."""

    signature: str
    help: str
    operation: Operation = field(repr=False)
    is_reduction: bool = False
    """Whether it maps a sample to one number."""
    needs_sorted_input: bool = False
    parameter_range: tuple[float, float] = (-math.inf, math.inf)
    """The closed range of a reduction's second argument."""
    has_integer_parameter: bool = False

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]

    @property
    def argument_count(self) -> int:
        return self.signature.count(",") + 1

    def is_valid_parameter(self, value: float) -> bool:
        """Return whether `value` is allowed as a reduction's second argument."""
        low, high = self.parameter_range
        return low <= value <= high and (value.is_integer() or not self.has_integer_parameter)


def sort_rows(x: Array) -> Array:
    """Return a copy of `x` with each row sorted. A row that holds nan becomes all nan."""
    sorted_x = np.array(x, order="C")
    sorted_x.sort(axis=1)
    sorted_x[np.isnan(sorted_x[:, -1])] = np.nan  # nan sorts last, so it would otherwise count as a large value.
    return sorted_x


def _reduce_rows(reduction: Callable[..., Array], x: Array) -> Array:
    return reduction(x, axis=1, keepdims=True)


def _create_nan_column(x: Array) -> Array:
    return np.full((len(x), 1), np.nan)


def _select_column(x: Array, k: float) -> Array:
    """Return column `k` of `x`, counted from 1, or nan if there is no such column."""
    if 1 <= k <= x.shape[1] and k == int(k):
        return x[:, int(k) - 1 : int(k)]
    return _create_nan_column(x)


def _select_last_column(x: Array) -> Array:
    return x[:, -1:]


def _compute_quantile(sorted_x: Array, p: float) -> Array:
    if not 0 <= p <= 1:
        return _create_nan_column(sorted_x)
    index, fraction = divmod(float(p) * (sorted_x.shape[1] - 1), 1)
    lower = _select_column(sorted_x, index + 1)
    if not fraction:
        return lower
    result: Array = lower * (1 - fraction) + _select_column(sorted_x, index + 2) * fraction
    return result


def _compute_trimmed_mean(sorted_x: Array, proportion: float) -> Array:
    if not 0 <= proportion < 0.5:
        return _create_nan_column(sorted_x)
    m = sorted_x.shape[1]
    trim_count = min(int(proportion * m + 1e-9), (m - 1) // 2)  # In floating point, 0.29 × 100 is below 29.
    result: Array = sorted_x[:, trim_count : m - trim_count].mean(axis=1, keepdims=True)
    return result


def _compute_variance(x: Array, ddof: int) -> Array:
    # Shifting by the first value makes the variance of constant data exactly 0.
    deviations = x - x[:, :1]
    deviations -= deviations.mean(axis=1, keepdims=True)
    result: Array = np.einsum("ij,ij->i", deviations, deviations)[:, None] / (x.shape[1] - ddof)
    return result


def _compute_sd(x: Array, ddof: int) -> Array:
    result: Array = np.sqrt(_compute_variance(x, ddof))
    return result


def _compare_operands(comparison: np.ufunc, a: Operand, b: Operand) -> Array:
    """Return `comparison(a, b)` as 1 or 0, or nan where either operand is nan."""
    return np.where(np.isnan(a) | np.isnan(b), np.nan, comparison(a, b))


def _select_where(condition: Operand, a: Operand, b: Operand) -> Array:
    return np.where(np.isnan(condition), np.nan, np.where(condition, a, b))


def _index_by_name(*functions: Function) -> Mapping[str, Function]:
    return {function.name: function for function in functions}


_reduction = partial(Function, is_reduction=True)
_sorted_reduction = partial(Function, is_reduction=True, needs_sorted_input=True)

CONSTANTS = {"pi": math.pi, "e": math.e}
COMPARISONS: Mapping[str, Operation] = {
    "<": partial(_compare_operands, np.less),
    "<=": partial(_compare_operands, np.less_equal),
    ">": partial(_compare_operands, np.greater),
    ">=": partial(_compare_operands, np.greater_equal),
    "==": partial(_compare_operands, np.equal),
    "!=": partial(_compare_operands, np.not_equal),
}
ELEMENTWISE_FUNCTIONS = _index_by_name(
    Function("abs(a)", "the absolute value", np.abs),
    Function("sqrt(a)", "the square root", np.sqrt),
    Function("exp(a)", "e to the power a", np.exp),
    Function("log(a)", "the natural logarithm", np.log),
    Function("log10(a)", "the logarithm to base 10", np.log10),
    Function("log2(a)", "the logarithm to base 2", np.log2),
    Function("sin(a)", "the sine of a, in radians", np.sin),
    Function("cos(a)", "the cosine of a, in radians", np.cos),
    Function("tan(a)", "the tangent of a, in radians", np.tan),
    Function("atan(a)", "the angle, in radians, whose tangent is a", np.arctan),
    Function("tanh(a)", "the hyperbolic tangent", np.tanh),
    Function("sign(a)", "−1, 0 or 1", np.sign),
    Function("floor(a)", "a, rounded down", np.floor),
    Function("ceil(a)", "a, rounded up", np.ceil),
    Function("minimum(a, b)", "the smaller of a and b", np.minimum),
    Function("maximum(a, b)", "the larger of a and b", np.maximum),
    Function("clip(a, low, high)", "a, kept between low and high", np.clip),
    Function("where(test, a, b)", "a where the test holds, b elsewhere", _select_where),
)
ESTIMATOR_FUNCTIONS = _index_by_name(
    _reduction("sum(x)", "the sum of the m values", partial(_reduce_rows, np.sum)),
    _reduction("mean(x)", "the sum divided by m", partial(_reduce_rows, np.mean)),
    _sorted_reduction(
        "median(x)", "the middle value, or the mean of the middle two", partial(_compute_quantile, p=0.5)
    ),
    _reduction("min(x)", "the smallest value", partial(_reduce_rows, np.min)),
    _reduction("max(x)", "the largest value", partial(_reduce_rows, np.max)),
    _reduction("var_m(x)", "the variance, with divisor m", partial(_compute_variance, ddof=0)),
    _reduction("var_m_minus_1(x)", "the variance, with divisor m − 1", partial(_compute_variance, ddof=1)),
    _reduction("sd_m(x)", "the standard deviation, with divisor m", partial(_compute_sd, ddof=0)),
    _reduction("sd_m_minus_1(x)", "the standard deviation, with divisor m − 1", partial(_compute_sd, ddof=1)),
    _sorted_reduction(
        "quantile(x, p)", "the quantile at p, from 0 to 1, interpolated", _compute_quantile, parameter_range=(0, 1)
    ),
    _sorted_reduction(
        "trimmed_mean(x, share)",
        "the mean, without that share (below 0.5) of the values at each end",
        _compute_trimmed_mean,
        parameter_range=(0, math.nextafter(0.5, 0)),
    ),
    _reduction("first(x)", "the first value drawn", partial(_select_column, k=1)),
    _reduction("last(x)", "the last value drawn", _select_last_column),
    _reduction(
        "nth(x, k)",
        "the k-th value drawn, counting from 1",
        _select_column,
        parameter_range=(1, math.inf),
        has_integer_parameter=True,
    ),
    _sorted_reduction(
        "smallest(x, k)",
        "the k-th smallest value, counting from 1",
        _select_column,
        parameter_range=(1, math.inf),
        has_integer_parameter=True,
    ),
    _reduction("prod(x)", "the product of the m values", partial(_reduce_rows, np.prod)),
    *ELEMENTWISE_FUNCTIONS.values(),
)
