"""Reading of one sheet of an XLSX, XLS or ODS workbook."""

import io
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, repeat
from typing import TYPE_CHECKING, NamedTuple
from xml.etree.ElementTree import ParseError

from engine.core.cancellation import check_cancelled
from engine.core.errors import InputError, create_unknown_name_error
from engine.tables.cells import UNCALCULATED, Cell, Grid, Row, is_filled, is_number, normalize_cell
from engine.tables.layout import HEAD_ROW_COUNT
from engine.tables.limits import MAX_UNPACKED_BYTES
from engine.tables.options import ReadOptions
from engine.tables.sheet_metadata import SheetMetadata, inspect_ods, inspect_xls, inspect_xlsx_sheet

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_ZIP_SIGNATURE = b"PK\x03\x04"
WORKBOOK_SIGNATURES = (_ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")  # The second is an older or an encrypted workbook.


_FORMAT_ERRORS = (zipfile.BadZipFile, zlib.error, struct.error, ParseError, NotImplementedError, ValueError, OSError)


class _Sheet(NamedTuple):
    cells: CalamineSheet
    metadata: SheetMetadata

    @property
    def row_count(self) -> int:
        return max([self.cells.end[0] + 1 if self.cells.end else 0, *self.metadata.uncalculated])


def parse_workbook_grid(data: bytes, options: ReadOptions) -> Grid:
    """Return the rows of `options.sheet`, or of the first visible sheet that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    def load_sheet(name: str) -> _Sheet:
        if name in metadata or not data.startswith(_ZIP_SIGNATURE):
            return _Sheet(
                workbook.get_sheet_by_name(name, load_merged_cells=False), metadata.get(name, SheetMetadata())
            )
        sheet_metadata, checked_data = inspect_xlsx_sheet(data, name, options.last_row)
        checked_workbook = (
            workbook if checked_data is data else CalamineWorkbook.from_filelike(io.BytesIO(checked_data))
        )
        return _Sheet(checked_workbook.get_sheet_by_name(name, load_merged_cells=False), sheet_metadata)

    try:
        metadata = _inspect_archive(data) if data.startswith(_ZIP_SIGNATURE) else {}
        xls_metadata = [] if data.startswith(_ZIP_SIGNATURE) else inspect_xls(data)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            metadata |= zip(workbook.sheet_names, xls_metadata, strict=False)
            sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            names = tuple(sheet.name for sheet in sheets)
            visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            sheet = _find_sheet_with_table(
                load_sheet, visible if options.sheet is None else [_find_sheet_name(options.sheet, names)]
            )
    except PasswordError as error:
        raise InputError("It is protected by a password. Save a copy without one.") from error
    except (CalamineError, LookupError, StopIteration, EOFError, *_FORMAT_ERRORS) as error:
        raise InputError(f"It is damaged, or it is not a workbook that can be read ({error}).") from error
    hidden_rows = sheet.metadata.hidden_rows
    return Grid(_iter_rows(sheet), sheet.row_count, sheet=sheet.cells.name, sheets=names, hidden_rows=hidden_rows)


def _inspect_archive(data: bytes) -> dict[str, SheetMetadata]:
    """Check the unpacked size, and return the metadata of each sheet if the archive is an unencrypted ODS file."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"It unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB. Save only what you need.")
        is_ods = {"content.xml", "META-INF/manifest.xml"} <= set(archive.namelist())
        return (
            inspect_ods(archive) if is_ods and b"encryption-data" not in archive.read("META-INF/manifest.xml") else {}
        )


def _find_sheet_name(name: str, names: tuple[str, ...]) -> str:
    for candidate in names:
        if normalize_cell(candidate) == normalize_cell(name):
            return candidate
    raise create_unknown_name_error("sheet", name, names, "sheet")


def _find_sheet_with_table(load_sheet: Callable[[str], _Sheet], names: list[str]) -> _Sheet:
    """Return the first of the sheets `names` that holds a table, skipping empty sheets and cover notes."""
    fallback = None
    for name in names:
        check_cancelled()
        sheet = load_sheet(name)
        head = [[cell for cell in row if is_filled(cell)] for row in islice(_iter_rows(sheet), HEAD_ROW_COUNT)]
        if sum(len(row) > 1 or any(map(is_number, row)) for row in head) > 1:
            return sheet
        if fallback is None or not fallback.row_count:
            fallback = sheet
    if fallback is None:
        raise InputError("It has no visible sheet of cells.")
    return fallback


def _iter_rows(sheet: _Sheet) -> Iterator[Row]:
    """Yield the rows of `sheet`. Errors such as #DIV/0! are preserved, or they would be read as empty cells."""
    rows: Iterator[Sequence[object]] = sheet.cells.iter_rows(preserve_errors=True) if sheet.cells.end else iter(())
    uncalculated = sheet.metadata.uncalculated
    first_column = sheet.cells.start[1] if sheet.cells.start else 0
    width = max((max(columns) + 1 - first_column for columns in uncalculated.values()), default=0)
    blank_row = [""] * sheet.cells.width
    for row_number, values in enumerate(islice(chain(rows, repeat(blank_row)), sheet.row_count), 1):
        if row_number not in uncalculated and values in ([], blank_row):
            yield ()
            continue
        row = [cell if type(cell) is float else _convert_cell(cell) for cell in values]
        if uncalculated:
            row += [""] * (width - len(row))
            for column in uncalculated.get(row_number, ()):
                if column >= first_column:
                    row[column - first_column] = UNCALCULATED
        yield row


def _convert_cell(value: object) -> Cell:
    """Convert an integer to a float, and a date, boolean or error to text, so that it is not read as a number."""
    return float(value) if type(value) is int else str(value).replace("\0", "")
