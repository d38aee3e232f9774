"""Column-wise storage of a table, in blocks that each take a few milliseconds to process."""

from collections.abc import Iterator, Sequence, Set
from itertools import chain, islice
from typing import NamedTuple, cast

from engine.core.cancellation import check_cancelled
from engine.core.errors import InputError
from engine.tables.cells import Row, is_filled
from engine.tables.layout import index_filled_rows
from engine.tables.options import ALIGNING_TABS, TableError

_CELLS_PER_BLOCK = 2**13
_MAX_BLOCK_ROWS = 512  # Larger batches survive long enough to trigger older-generation garbage collections.

PackedCells = str | list[str | float]
"""Text cells are joined with NULs, which takes an eighth of the memory of a list."""


class Block(NamedTuple):
    """Consecutive non-blank rows, stored by column."""

    row_numbers: Sequence[int]
    columns: list[PackedCells]

    def get_rows(self) -> dict[int, Row]:
        """Return the cells of each row, by row number."""
        return dict(zip(self.row_numbers, zip(*map(unpack_cells, self.columns), strict=True), strict=True))


Column = Sequence[tuple[Sequence[int], PackedCells]]
"""Row numbers and cells, block by block."""


def unpack_cells(cells: PackedCells) -> Row:
    return cells.split("\0") if isinstance(cells, str) else cells


def pack_cells(cells: Row) -> PackedCells:
    """Join `cells` into one string, or return them as a list if any is a float."""
    try:
        return "\0".join(cast(Sequence[str], cells))
    except TypeError:
        return list(cells)


def remove_rows(column: Column, excluded_rows: Set[int]) -> Column:
    """Return `column` without the cells whose row number is in `excluded_rows`."""
    if not excluded_rows:
        return column
    remaining = []
    for row_numbers, cells in column:
        if excluded_rows.isdisjoint(row_numbers):
            remaining.append((row_numbers, cells))
            continue
        pairs = zip(row_numbers, unpack_cells(cells), strict=True)
        if retained := {row_number: cell for row_number, cell in pairs if row_number not in excluded_rows}:
            remaining.append((list(retained), pack_cells(list(retained.values()))))
    return remaining


def iter_blocks(rows: Iterator[Row], start: int, width: int, separator: str | None) -> Iterator[Block]:
    """Yield the non-blank `rows` as blocks of `width` columns. `start` is the number of the first row."""
    while batch := list(islice(rows, max(8, min(_MAX_BLOCK_ROWS, _CELLS_PER_BLOCK // width)))):
        check_cancelled()
        row_numbers: Sequence[int] = range(start, start + len(batch))
        start += len(batch)
        cells = list(chain.from_iterable(batch))
        if set(map(len, batch)) != {width} or not _are_all_filled(cells[::width]):
            retained = index_filled_rows(batch, row_numbers[0])
            row_numbers = list(retained)
            cells = list(chain.from_iterable(_normalize_widths(retained, width, separator)))
        if row_numbers:
            yield Block(row_numbers, [pack_cells(cells[index::width]) for index in range(width)])


def _are_all_filled(cells: Row) -> bool:
    try:
        return all(map(str.strip, cast(Sequence[str], cells)))  # Avoids a Python call for each row of text.
    except TypeError:
        return all(map(is_filled, cells))


def _normalize_widths(rows: dict[int, Row], width: int, separator: str | None) -> Iterator[Row]:
    """Pad short rows and drop trailing separators. Raise if a row's cells may be in the wrong columns."""
    # If the last column is sometimes empty, an unquoted decimal comma may overflow by only an empty cell.
    has_optional_last_cell = separator == "," and any(
        len(row) == width and not is_filled(row[-1]) for row in rows.values()
    )
    for row_number, row in rows.items():
        if len(row) > width and (
            any(map(is_filled, row[width:])) or (has_optional_last_cell and is_filled(row[width - 1]))
        ):
            raise TableError(
                f"Row {row_number:,} has {len(row)} cells, but the table has {width}."
                " Put quotes round any cell that holds the separator.",
                "separator",
                "header_row",
                "row_names",
                "skip_rows",
            )
        if len(row) < width and separator in (" ", ALIGNING_TABS):
            raise InputError(f"Row {row_number:,} has {len(row)} cells, not {width}. Write NA for a missing value.")
        yield row if len(row) == width else [*row[:width], *[""] * (width - len(row))]
