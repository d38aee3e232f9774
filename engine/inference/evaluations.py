"""The comparison rules and error-rate intervals, applied to test sets."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Array
from engine.inference.interval_methods import ProportionMethod
from engine.inference.model_comparison import ComparisonRule, ContingencyCounts, McNemar


class Winner(IntEnum):
    A = 1
    NEITHER = 0
    B = -1


class Verdicts(NamedTuple):
    counts: Array
    """The fields of `ContingencyCounts`, shaped (test sets, 3)."""
    winners: Array
    """`Winner` values, shaped (test sets, rules)."""


class Evaluations(NamedTuple):
    verdicts: Verdicts
    error_rates: Array
    """Shaped (test sets, 2), for A and B, as are the limits."""
    lower_limits: Array
    upper_limits: Array
    method: ProportionMethod
    """The method that gave the limits."""
    p_values: dict[str, float]
    """For the last test set, by the name of each rule that has a p-value."""
    mcnemar_p_value: float
    """For the last test set, whichever rules were applied."""


def apply_rules(counts: Array, rules: Sequence[ComparisonRule], m: int, level: float) -> Verdicts:
    """Return the verdicts of `rules` on test sets of size `m`, whose `counts` are shaped (test sets, 3)."""
    contingency = ContingencyCounts(*np.ascontiguousarray(counts.T))
    a_wins = [rule.is_a_winner(contingency, m, level) for rule in rules]
    b_wins = [rule.is_a_winner(contingency.swapped, m, level) for rule in rules]
    return Verdicts(counts, np.subtract(a_wins, b_wins, dtype=np.int8).T)


def evaluate_test_sets(
    counts: Array, rules: Sequence[ComparisonRule], m: int, level: float, method: ProportionMethod
) -> Evaluations:
    """Return the result of `apply_rules`, with each model's error rate and its interval by `method`."""
    error_counts = (counts[:, :1] + counts[:, 1:]).astype(float)
    lower, upper = method.compute_limits_from_counts(error_counts, m, level)
    last_counts = ContingencyCounts(*counts[-1])
    p_values = {rule.name: p_value for rule in rules if (p_value := rule.compute_p_value(last_counts, m)) is not None}
    return Evaluations(
        verdicts=apply_rules(counts, rules, m, level),
        error_rates=error_counts / m,
        lower_limits=lower,
        upper_limits=upper,
        method=method,
        p_values=p_values,
        mcnemar_p_value=McNemar().compute_p_value(last_counts, m),
    )
