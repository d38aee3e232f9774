"""Detection of data rows whose label only resembles a statistic's name, such as SD (South Dakota) or Average."""

from collections.abc import Iterable, Sequence, Set
from itertools import combinations, pairwise

import numpy as np

from engine.core.arrays import Array
from engine.core.cancellation import check_cancelled
from engine.tables.row_marks import RowMarks
from engine.tables.summaries import EDGE_THRESHOLD, is_statistic, match_mean, match_total

MAX_CANDIDATE_ROWS = 8
"""More rows than this with a label other than a total form a pattern, and are not examined individually."""
_LABELLED_THRESHOLD = 0.5


def find_data_rows(marks: RowMarks, row_numbers: Array, columns: Sequence[Array]) -> set[int]:
    """Return the rows of `marks.summaries` whose position and values show that they are data.

    `row_numbers` is sorted, and each of the numeric `columns` has one element for each of them.
    """

    def get_indices(rows: Iterable[int]) -> set[int]:
        return set(np.searchsorted(row_numbers, list(rows)).tolist())

    labelled = get_indices(marks.summaries)
    totals = get_indices(marks.total_rows)
    isolated = {index for index in get_indices(marks.deviation_rows) if _is_isolated(index, labelled, len(row_numbers))}
    included: set[int] = set()
    with np.errstate(all="ignore"):
        for values in columns:
            if (np.diff(values) == 1).all():  # Row numbers match totals and means by coincidence.
                continue
            included |= _find_included_rows(values, labelled, totals)
            included |= _find_subtotal_addends(values, labelled - totals, totals & labelled)
            if isolated and len(body := _get_body(values, labelled)) > 1:
                isolated = {index for index in isolated if not _is_deviation(body, values[index])}
    return {int(row_numbers[index]) for index in isolated | included}


def _get_body(values: Array, excluded: Set[int]) -> Array:
    body = np.delete(values, list(excluded))
    return body[~np.isnan(body)]


def _is_isolated(index: int, labelled: Set[int], row_count: int) -> bool:
    """Whether the rows on both sides of `index` are data. A standard deviation is at an end, or beside a mean."""
    return 0 < index < row_count - 1 and labelled.isdisjoint((index - 1, index + 1))


def _is_deviation(body: Array, value: float) -> bool:
    """Whether `value` is within 1% or half a unit of the standard deviation of `body`, with either divisor."""
    tolerance = max(0.01 * abs(value), 0.5 if value % 1 == 0 else 0.05)
    return any(abs(body.std(ddof=ddof) - value) <= tolerance for ddof in (0, 1))


def _find_subtotal_addends(values: Array, candidates: Set[int], totals: Set[int]) -> set[int]:
    """Return the `candidates` that the next row of `totals` includes in its sum of the rows since the previous one."""
    addends: set[int] = set()
    for previous, current in pairwise([-1, *sorted(totals)]):
        if members := {index for index in candidates if previous < index < current and abs(values[index]) > 0}:
            group = values[previous + 1 : current]
            body = _get_body(group, {index - previous - 1 for index in members})
            is_total_of_group = match_total(group[~np.isnan(group)], values[current]) < _LABELLED_THRESHOLD
            if is_total_of_group and match_total(body, values[current]) == 1:
                addends |= {index for index in members if match_total(body, values[index]) == 1}
    return addends


def _find_included_rows(values: Array, labelled: Set[int], totals: Set[int]) -> set[int]:
    """Return one or two `labelled` rows that another row includes in its total or mean."""
    candidates = [index for index in sorted(labelled - totals) if not np.isnan(values[index])]
    total_indices = sorted(totals)
    for summary_index in dict.fromkeys([*total_indices[-1:], *total_indices[:1], *candidates, len(values) - 1]):
        check_cancelled()
        body = _get_body(values, labelled | {summary_index})
        value = values[summary_index]
        if len(body) < 2 or np.isnan(value) or match_total(body, value) < 1 or is_statistic(body, value):
            continue
        threshold = _LABELLED_THRESHOLD if summary_index in labelled else EDGE_THRESHOLD
        others = [index for index in candidates if index != summary_index]
        for subset in (*combinations(others, 1), *combinations(others, 2)):
            check_cancelled()
            extra_values = values[list(subset)]
            group = np.concatenate([extra_values, body])
            if match_total(group, value) < threshold and not any(
                match_total(body, extra) < 1 for extra in extra_values
            ):
                return set(subset)
            # Adding a real statistic can move a mean onto a truncated or outdated value by coincidence.
            if match_mean(group, value) < threshold and not any(is_statistic(body, extra) for extra in extra_values):
                return set(subset)
    return set()
