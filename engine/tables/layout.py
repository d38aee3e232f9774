"""Detection of the title, the header and the subheader rows above the data."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile, zip_longest
from statistics import median_low

from engine.core.cancellation import check_cancelled
from engine.tables.cells import (
    SCALE_PATTERN,
    Cell,
    Row,
    format_cell,
    is_filled,
    is_number,
    is_numeric,
    is_text,
    normalize_cell,
    quote_cell,
)
from engine.tables.options import Ambiguous

HEAD_ROW_COUNT = 120
TAIL_ROW_COUNT = 12

Rows = Mapping[int, Row]
"""Rows that are not blank, by their numbers."""

_MALFORMED_VALUE = re.compile(
    r"#\S+[!?]|[-+]?inf|(about|approx\.?|ca\.?|[<>~≈]) ?\d.*|[-+]?\d+[.,]\d.*|\d+ ?(%|[ck]?m|k?g)"
)
_UNIT = re.compile(
    r"[(\[{<].*[)\]}>]|[%$€£°]|°[cf]|(?:[kcmμn]?(?:m|g|s|l|v|w|hz|pa|mol)[23]?/?){1,2}|km/h|min|sec|h|in|ft|lbs?|oz"
    r"|years?|days?|hours?|minutes|seconds|bpm|mmhg|usd|eur|gbp"
)
_IDENTIFIER_NAME = re.compile(r"(.*[ _])?(id|no|nr|number|index|name|#)\.?")


def index_filled_rows(rows: Iterable[Row], start: int = 1) -> dict[int, Row]:
    """Return the non-blank `rows` by row number, counting from `start`."""
    return {row_number: row for row_number, row in enumerate(rows, start) if any(map(is_filled, row))}


def detect_header_row(head: Rows) -> int:
    """Return the number of the header row, or 0 for none. Raise `Ambiguous` if that row may be data."""
    if header := guess_header_row(head):
        return header
    first, *below = (row_number for row_number in head if row_number >= find_first_data_row(head))
    columns = list(zip_longest(*(head[row_number] for row_number in below), fillvalue=""))
    outlier_cells = [
        cell
        for cell, column in zip(head[first], columns, strict=False)
        if is_numeric(column)
        and (is_text(cell) or (is_year(format_cell(cell)) and not any(map(is_year, map(format_cell, column)))))
    ]
    if any(
        _has_scale(cell) and is_numeric(column) and not any(map(_has_scale, column))
        for cell, column in zip(head[first], columns, strict=False)
    ):
        return first  # Names such as 25% and 50%.
    if outlier_cells:
        choices = {"it names the columns": first, "it holds data": 0}
        raise Ambiguous(f"Is row {first}, with {quote_cell(outlier_cells[0])}, the header?", "header_row", choices)
    return 0


def guess_header_row(head: Rows) -> int:
    """Return the row above the numbers that has the most names, or 0. A title has fewer cells, or a gap below it."""
    typical_width = _get_typical_width(head)
    wide_rows = [
        row_number
        for row_number, row in head.items()
        if 2 * _count_filled_cells(row) > typical_width or (not is_filled(row[0]) and typical_width == 2)
    ]
    numeric_rows = [row_number for row_number, row in head.items() if _has_number(row)]
    are_numeric_rows_last = numeric_rows == list(head)[len(head) - len(numeric_rows) :]
    if not numeric_rows or (3 * len(numeric_rows) < len(head) and not are_numeric_rows_last):
        return _find_header_of_labels(head, wide_rows)
    start = next(
        (row_number for row_number in numeric_rows if _count_filled_cells(head[row_number]) >= typical_width),
        numeric_rows[0],
    )
    name_counts = {
        row_number: sum(map(_is_possible_name, head[row_number])) for row_number in wide_rows if row_number < start
    }
    max_name_count = max(name_counts.values(), default=0)
    if not max_name_count:
        return _find_header_below_notes(head, wide_rows)
    header = max(row_number for row_number in name_counts if name_counts[row_number] == max_name_count)
    while max_name_count > 1 and name_counts.get(header - 1) == max_name_count:
        header -= 1
    # Units, as in "cm" under "height".
    if header - 1 in name_counts and all(map(_is_unit, filter(is_filled, head[header]))):
        return header - 1
    return header


def find_first_data_row(head: Rows) -> int:
    """Return the first data row of a table with no header. Only narrow rows without numbers count as a title."""
    typical_width = _get_typical_width(head)
    return next(
        row_number
        for row_number, row in head.items()
        if 2 * _count_filled_cells(row) > typical_width or _has_number(row)
    )


def find_subheader_rows(head: Rows, header: int) -> list[int]:
    """Return the rows of units or descriptions between the header and the first numbers."""
    body = {row_number: row for row_number, row in head.items() if row_number > header}
    leading = list(takewhile(lambda row_number: not _has_number(body[row_number]), body))[:4]
    data = [row for row_number, row in body.items() if row_number not in leading]
    columns = zip_longest(*data, fillvalue="") if leading else ()
    numeric = [index for index, column in enumerate(columns) if is_numeric(column)]
    first_index = next(index for index, cell in enumerate(head[header]) if is_filled(cell))
    below = {normalize_cell(cell) for row in data for cell in row} if leading else set()
    subheaders: list[int] = []
    for count, row_number in enumerate(leading, 1):
        row = [*body[row_number], *[""] * len(head[header])]
        cells = [row[index] for index in numeric if index < len(row) and is_text(row[index])]
        if not cells and numeric and all(map(_is_unit, filter(is_filled, row))):  # Units of other columns only.
            subheaders = leading[:count]
            continue
        if not cells or not all(_is_possible_name(cell) and normalize_cell(cell) not in below for cell in cells):
            break
        # A record such as "Ann, absent" has none of these signs, and is reported as text among numbers.
        if (
            all(map(_is_unit, cells))
            or len(set(map(normalize_cell, cells))) == len(numeric) > 1
            or normalize_cell(row[first_index]) in ("", normalize_cell(head[header][first_index]))
            or any(format_cell(cell).endswith("?") for cell in cells)
        ):
            subheaders = leading[:count]
    return subheaders


def find_row_names_header(head: Rows) -> int:
    """Return the row of a single name above two columns, of which the first counts from 1, or else 0."""
    first, *others = head
    is_match = len(head[first]) == 1 and is_text(head[first][0]) and others[:1] == [first + 1]
    rows = [head[row_number] for row_number in others]
    return first if is_match and all(len(row) == 2 for row in rows) and has_row_numbers(rows) else 0


def has_row_numbers(rows: Sequence[Row]) -> bool:
    """Whether the first cells of `rows` count from 1."""
    return len(rows) > 1 and all(format_cell(row[0]) == str(count) for count, row in enumerate(rows, 1))


def has_row_names(head: Rows, header: int, separator: str | None) -> bool | None:
    """Whether the header lacks a name for the first column, as R writes it. None means that it lacks no name."""
    names = head[header]
    rows = [row for row_number, row in head.items() if row_number > header]
    if not rows or any(len(row) != len(names) + 1 for row in rows) or not any(is_filled(row[-1]) for row in rows):
        return None
    if separator == "," and any(
        all(re.fullmatch(r"[-+]?\d+,\d+", f"{row[index]},{row[index + 1]}") for row in rows)
        for index in range(len(names))
    ):
        return None  # These may be unquoted decimal commas, which are refused.
    if len({row[0] for row in rows}) < len(rows):
        return None
    if separator in ("\t", " ") and has_row_numbers(rows) and not _IDENTIFIER_NAME.fullmatch(normalize_cell(names[0])):
        return True
    question = f"The header has one cell fewer than the rows. Is {quote_cell(rows[0][0])} a row name?"
    choices = {"the first column holds row names": True, "the last column has no name": False}
    raise Ambiguous(question, "row_names", choices)


def _is_unit(cell: Cell) -> bool:
    return bool(_UNIT.fullmatch(normalize_cell(cell)))


def _has_scale(cell: Cell) -> bool:
    return is_number(cell) and bool(re.search(SCALE_PATTERN, format_cell(cell)))


def _find_header_of_labels(head: Rows, wide_rows: list[int]) -> int:
    """Return the first wide row of a non-numeric table, or 0 if most of its cells recur below it."""
    typical_width = _get_typical_width(head)
    first = next(
        (
            row_number
            for row_number in wide_rows
            if len(head[row_number]) >= typical_width and is_filled(head[row_number][typical_width - 1])
        ),
        wide_rows[0],
    )
    below = {normalize_cell(cell) for row_number, row in head.items() if row_number > first for cell in row}
    words = [normalize_cell(cell) for cell in head[first] if is_filled(cell)]
    return 0 if 2 * sum(word in below for word in words) > len(words) else first


def _find_header_below_notes(head: Rows, wide_rows: list[int]) -> int:
    """Return a text row after a gap that follows notes with numbers, such as "Year, 2024", or else 0."""
    for row_number in wide_rows[1:6]:
        if (
            row_number - 1 not in head
            and row_number < max(head)
            and all(map(is_text, filter(is_filled, head[row_number])))
        ):
            return row_number
    return 0


def _is_possible_name(cell: Cell) -> bool:
    return is_text(cell) and not _MALFORMED_VALUE.fullmatch(normalize_cell(cell))


def is_year(word: str) -> bool:
    return bool(re.fullmatch(r"19[5-9]\d|20[0-4]\d", word))


def _has_number(row: Row) -> bool:
    check_cancelled()
    return any(map(is_number, row))


def _count_filled_cells(row: Row) -> int:
    return sum(map(is_filled, row))


def _get_typical_width(head: Rows) -> int:
    """Return the median filled-cell count of the lower half of `head`, which excludes any title."""
    return median_low(map(_count_filled_cells, list(head.values())[len(head) // 2 :]))
