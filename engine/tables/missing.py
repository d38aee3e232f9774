"""Cells that stand for a missing value: those that `missing` lists, and numbers that look like such codes."""

from collections.abc import Sequence

import numpy as np

from engine.core.arrays import Array
from engine.core.cancellation import check_cancelled
from engine.tables.blocks import Column, pack_cells, unpack_cells
from engine.tables.cells import normalize_cell, parse_number

_NINES = [10.0**digits - 1 for digits in range(1, 11)] + [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
_CODES = frozenset({*_NINES, *(-code for code in _NINES), -1.0, -32768.0, -7777.0, -8888.0})
# Surveys number their reasons for a missing answer downwards from the code, as in 97, 98 and 99.
_ADJACENT_CODES = frozenset(
    sign * (code - offset) for code in _NINES[1:10] for offset in (1, 2) for sign in (1, -1)
) | {-7.0, -8.0, -77.0, -88.0}


def blank_missing_cells(column: Column, missing: Sequence[str]) -> Column:
    """Empty the cells whose text is in `missing`, ignoring case and spacing."""
    words = set(map(normalize_cell, missing))
    blanked = []
    for row_numbers, block in column:
        check_cancelled()
        cells = unpack_cells(block)
        matches = {cell for cell in set(cells) if normalize_cell(cell) in words}
        blanked.append(
            (row_numbers, pack_cells(["" if cell in matches else cell for cell in cells]) if matches else block)
        )
    return blanked


def mask_missing_values(values: Array, missing: Sequence[str]) -> Array:
    """Replace the numeric codes in `missing` by nan. Compare by value, so that -999 also matches -999.00."""
    codes = [code for code in map(parse_missing_code, missing) if code is not None]
    return np.where(np.isin(values, codes), np.nan, values) if codes else values


def parse_missing_code(entry: str) -> float | None:
    """Return the value of an `entry` of the option `missing`, or None if it is not a number."""
    return parse_number(entry, "." if parse_number(entry, ".") is not None else ",")


def find_missing_codes(values: Array) -> list[float]:
    """Return the conventional codes, such as -999, that lie far outside the range of the other values."""
    if not len(values) or not {np.fmin.reduce(values), np.fmax.reduce(values)} & _CODES:
        return []
    values = values[~np.isnan(values)]
    is_code = np.isin(values, list(_CODES | _ADJACENT_CODES))
    others = values[~is_code]
    if len(others) < 2:
        return []
    codes = dict(zip(*(part.tolist() for part in np.unique(values[is_code], return_counts=True)), strict=True))
    low, high = float(others.min()), float(others.max())
    if np.mean(np.round(others[:200] % 1, 2) == 0.99) > 0.5:  # Prices.
        codes = {code: count for code, count in codes.items() if code < 0}
    found = [code for code, count in codes.items() if _is_outlying(code, count, low, high, len(others))]
    primary = [code for code in found if code in _CODES]
    adjacent = [code for code in codes if not low <= code <= high and any(abs(code - other) <= 2 for other in primary)]
    return sorted({*found, *adjacent}) if primary else []


def _is_outlying(code: float, count: int, low: float, high: float, other_count: int) -> bool:
    """Whether `code` is far outside `low`..`high`. A short code is likelier to be data, so it needs more evidence."""
    gap, spread = max(low - code, code - high), high - low
    if code <= -97 and low >= 0:
        return True
    if abs(code) >= 997:
        return gap > spread * (0.5 if count > 1 else 2)
    if abs(code) >= 77:
        return gap > spread * (0.4 if count > 1 and other_count >= 8 else 2) and (count > 1 or other_count >= 4)
    if code < 0:
        has_support = other_count >= 4 and (gap > spread / 4 if count > 1 else gap > 2 * spread)
        return low >= 0 and gap >= 5 and has_support
    return count > 1 and other_count >= 8 and code - high >= max(4, spread)
