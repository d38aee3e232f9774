"""The size limits of a table."""

from engine.core.errors import InputError
from engine.tables.options import TableError

MAX_ROWS = 1_000_000
MAX_LINES = 1_100_000  # Includes blank rows, so it can be checked before parsing.
MAX_COLUMNS = 16_384
MAX_CELLS = 50_000_000
MAX_SPARSE_CELLS = 2_000_000
MAX_FILE_BYTES = 100 * 2**20
MAX_UNPACKED_BYTES = 500 * 2**20


def check_file_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise InputError(f"It is larger than {MAX_FILE_BYTES >> 20} MB. Save only the columns that you need.")


def is_too_sparse(row_count: int, column_count: int, filled_count: int) -> bool:
    """Whether a sheet's bounding box is both large and over 98% empty."""
    return row_count * column_count > max(MAX_SPARSE_CELLS, 50 * filled_count)


def check_shape(line_count: int, column_count: int = 1, row_count: int = 0) -> None:
    """Raise if a table exceeds a limit. `line_count` includes blank rows; `row_count` counts only data rows."""
    if line_count > MAX_LINES or row_count > MAX_ROWS:
        raise TableError(f"It has more than {MAX_ROWS:,} rows. Save fewer.", "last_row")
    if column_count > MAX_COLUMNS or line_count * column_count > MAX_CELLS:
        raise InputError(
            f"It has {line_count:,} rows of {column_count:,} columns, and the limits are {MAX_COLUMNS:,} columns"
            f" and {MAX_CELLS:,} cells. Save only the columns that you need."
        )
