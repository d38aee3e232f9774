"""The reader for users' data tables. Input that has two valid interpretations raises `Ambiguous`."""

from engine.tables.options import Ambiguous, ReadOptions, TableError
from engine.tables.reading import read_file, read_text
from engine.tables.table import Columns, DataTable

__all__ = ["Ambiguous", "Columns", "DataTable", "ReadOptions", "TableError", "read_file", "read_text"]
