"""Parsing of a column as numbers. The decimal mark is decided for the whole column."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from engine.core.arrays import Array
from engine.core.cancellation import check_cancelled
from engine.core.errors import InputError
from engine.tables.blocks import Column, PackedCells, pack_cells, unpack_cells
from engine.tables.cells import (
    CURRENCY_SYMBOLS,
    DECIMAL_MARKS,
    MISSING_NUMBERS,
    SCALE_PATTERN,
    Cell,
    Row,
    format_cell,
    is_number,
    is_text,
    parse_number,
    quote_cell,
)
from engine.tables.options import Ambiguous, TableError

_OPPOSITE_MARKS = {".": ",", ",": "."}
_MISSING_TO_NAN = {spelling: "nan" for word in MISSING_NUMBERS for spelling in (word, word.upper())}
_SCALED = re.compile(rf"(?<=\d)\s*({SCALE_PATTERN})\s*$")
_POINT_GROUPED = re.compile(r"(?:[^\d\0]*+(?:[1-9]\d{0,2}\.\d{3}|\d{1,3})?[^\d\0]*+\0)*+")


class _LocatedCell(NamedTuple):
    row_number: int
    cell: Cell


def infer_decimal_mark(columns: Iterable[Row]) -> str | None:
    """Return the decimal mark if some cell of `columns` parses with only that mark, and none with only the other."""
    marks = set()
    for column in columns:
        check_cancelled()
        for cell in column:
            valid_marks = [mark for mark in DECIMAL_MARKS if parse_number(cell, mark) is not None]
            if len(valid_marks) == 1:
                marks.add(valid_marks[0])
    return marks.pop() if len(marks) == 1 else None


def parse_numbers(
    column: Column, name: str, explicit_mark: str | None, inferred_mark: str | None, separator: str | None
) -> Array:
    """Return the values of `column`, with nan for missing cells.

    `explicit_mark` is the user's decimal mark, and `inferred_mark` the one that the table's preview rows use.
    """
    symbols = _find_symbols(column)
    if len(currencies := [symbol for symbol in CURRENCY_SYMBOLS if symbol in symbols]) > 1:
        raise InputError(f"Column {quote_cell(name)} mixes amounts in {' and '.join(currencies)}.")
    if symbols & {"%", "/"}:
        column = _strip_scale(column, name)
    has_point, has_comma = (mark in symbols for mark in DECIMAL_MARKS)
    # A program that separates with commas writes decimal points.
    likely_mark = inferred_mark or ("." if not has_comma and (separator == "," or not has_point) else None)
    if not (explicit_mark or inferred_mark) and likely_mark and has_point and _is_point_grouping_possible(column):
        likely_mark = None
    results = {}
    marks = (likely_mark, _OPPOSITE_MARKS[likely_mark]) if likely_mark else DECIMAL_MARKS
    for mark in (explicit_mark,) if explicit_mark else marks:
        results[mark] = result = _parse_with_mark(column, mark)
        if mark == likely_mark and not isinstance(result, _LocatedCell):
            break
    arrays = [result for result in results.values() if not isinstance(result, _LocatedCell)]
    if not arrays:
        last_invalid = max(result for result in results.values() if isinstance(result, _LocatedCell))
        raise _create_not_a_number_error(last_invalid, name, explicit_mark)
    if len(arrays) == 2 and not np.array_equal(arrays[0], arrays[1], equal_nan=True):
        raise _create_decimal_question(column, name)
    return arrays[0]


def _is_point_grouping_possible(column: Column) -> bool:
    """Whether values like 1.500 occur with integers like 900, which suggests that the point groups thousands."""
    if not all(isinstance(cells, str) and _POINT_GROUPED.fullmatch(cells + "\0") for _, cells in column):
        return False
    words = re.findall(r"\d+(?:\.\d+)?", "\0".join(str(cells) for _, cells in column))
    max_integer = max((int(word) for word in words if "." not in word), default=0)
    words_with_point = [word for word in words if "." in word]
    has_trailing_zero = any(word.endswith("0") for word in words_with_point)
    return max_integer >= (10 if has_trailing_zero else max(100, max(map(float, words_with_point), default=0)))


def _strip_scale(column: Column, name: str) -> Column:
    """Turn 80% into 80 and 7 / 10 into 7. Every value but 0 must have the same scale."""
    if not re.search(r"\d\s*[%/]", _join_text(column)):  # The slash may be that of N/A.
        return column
    stripped = []
    examples: dict[str | float | None, _LocatedCell] = {}
    for row_numbers, block in column:
        check_cancelled()
        cells = unpack_cells(block)
        replacements = {}
        for cell in dict.fromkeys(cells):
            match = _SCALED.search(cell) if isinstance(cell, str) and is_number(cell) else None
            scale: str | float | None = None
            if match:
                replacements[cell] = match.string[: match.start()]
                scale = "%" if match[1] == "%" else float(match[1][1:].replace(",", "."))
            if scale not in examples and (match or (is_number(cell) and parse_number(cell, ".") != 0)):
                examples[scale] = _LocatedCell(row_numbers[cells.index(cell)], cell)
        stripped.append((row_numbers, pack_cells([replacements.get(cell, cell) for cell in cells])))
    if len(examples) > 1:
        first, second = list(examples.values())[:2]
        raise InputError(
            f"Row {second.row_number:,} of column {quote_cell(name)} holds {quote_cell(second.cell)},"
            f" but row {first.row_number:,} holds {quote_cell(first.cell)}. Write every value on the same scale."
        )
    return stripped


def _parse_with_mark(column: Column, mark: str) -> Array | _LocatedCell:
    """Return the values of `column` with decimal mark `mark`, or the first cell that is not a number."""
    parts = []
    for row_numbers, cells in column:
        check_cancelled()
        part = _parse_block_fast(cells, mark)
        if part is None:
            values = [parse_number(cell, mark) for cell in unpack_cells(cells)]
            if None in values:
                return _LocatedCell(row_numbers[values.index(None)], unpack_cells(cells)[values.index(None)])
            part = np.array(values)
        parts.append(part)
    return np.concatenate(parts)


def _parse_block_fast(cells: PackedCells, mark: str) -> Array | None:
    """Return the values of `cells`, or None unless `float` is certain to agree with `parse_number`."""
    if not isinstance(cells, str):
        return None
    cells = cells.replace("−", "-")
    for group in _OPPOSITE_MARKS[mark] + " '’\xa0\u202f":
        cell_pattern = rf" *-?(?:[1-9]\d{{0,2}}(?:[{group}]\d{{3}})++|\d++)(?:[{mark}]\d++)? *|NA|"
        if group in cells and re.fullmatch(rf"(?:(?:{cell_pattern})\0)*+", cells + "\0"):
            cells = cells.replace(group, "")
            break
    if _OPPOSITE_MARKS[mark] in cells or "_" in cells or ("," in cells and re.search(r",(?!\d)", cells)):
        return None
    words = cells.replace(mark, ".").split("\0")
    for candidates in words, map(_MISSING_TO_NAN.get, words, words, strict=False):
        with suppress(ValueError):
            values = np.fromiter(map(float, candidates), float, len(words))
            return None if np.isinf(values).any() else values
    return None


def _join_text(column: Column) -> str:
    check_cancelled()
    return "\0".join(
        cells if isinstance(cells, str) else "\0".join(cell for cell in cells if isinstance(cell, str))
        for _, cells in column
    )


def _find_symbols(column: Column) -> set[str]:
    joined = _join_text(column)
    return {symbol for symbol in (*DECIMAL_MARKS, *CURRENCY_SYMBOLS, "%", "/") if symbol in joined}


def _describe_cell(located: _LocatedCell, name: str) -> str:
    return f"Row {located.row_number:,} of column {quote_cell(name)} holds {quote_cell(located.cell)}"


def _create_not_a_number_error(invalid: _LocatedCell, name: str, explicit_mark: str | None) -> InputError:
    location = _describe_cell(invalid, name)
    if is_text(invalid.cell):
        message = f"{location}, which is not a number. Correct or empty it."
        return TableError(message, "missing", "skip_rows", "header_row", "last_row", cell=format_cell(invalid.cell))
    if explicit_mark:
        return InputError(f'{location}, which is not a number when the decimal mark is "{explicit_mark}".', "decimal")
    return InputError(f"{location}, but the rows above it use the other decimal mark. Use one throughout.")


def _create_decimal_question(column: Column, name: str) -> Ambiguous:
    row_number, cell = next(
        (row_number, cell)
        for row_numbers, cells in column
        for row_number, cell in zip(row_numbers, unpack_cells(cells), strict=True)
        if is_number(cell) and parse_number(cell, ".") != parse_number(cell, ",")
    )
    marks = {"decimal point": ".", "decimal comma": ","}
    choices = {f"{description}: it is {parse_number(cell, mark):g}": mark for description, mark in marks.items()}
    question = f"{_describe_cell(_LocatedCell(row_number, cell), name)}. Does that mark decimals or thousands?"
    return Ambiguous(question, "decimal", choices)
