"""The options for reading a table, and the errors that an option can resolve."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from engine.core.errors import InputError

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " "}
NO_SEPARATOR = "none"
ALIGNING_TABS = "tabs"

type RowPolicy = Literal["skip", "keep"]
type OptionValue = str | int | Sequence[str] | Sequence[int]


@dataclass(frozen=True)
class ReadOptions:
    """None means automatic detection. Rows count from 1, as in a spreadsheet; `header_row = 0` means no header."""

    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    decimal: str | None = None
    last_row: int | None = None
    missing: Sequence[str] | None = None
    skip_rows: Sequence[int] | None = None
    summary_rows: RowPolicy | None = None
    hidden_rows: RowPolicy | None = None
    row_names: bool | None = None

    @classmethod
    def from_dict(cls, raw_values: Mapping[str, Any]) -> Self:
        """Return the options for unvalidated `raw_values` from a file or a form."""
        return cls(**raw_values)

    def __post_init__(self) -> None:
        if not isinstance(self.sheet, str | None):
            raise InputError('Give the name of the sheet in quotes, as in "Sheet1".', "sheet")
        for key, minimum in ("header_row", 0), ("last_row", 1):
            row = getattr(self, key)
            if row is not None and (type(row) is not int or row < minimum):
                raise InputError(f"A row number must be a whole number, {minimum} or more.", key)
        if self.header_row and self.last_row and self.last_row <= self.header_row:
            raise InputError(f"The last row must come after the header, which is row {self.header_row}.", "last_row")
        if self.decimal not in (None, ".", ","):
            raise InputError('The decimal mark must be "." or ",".', "decimal")
        if self.separator is not None:
            object.__setattr__(self, "separator", _parse_separator(self.separator))
        for key in "summary_rows", "hidden_rows":
            if getattr(self, key) not in (None, "skip", "keep"):
                raise InputError('The value must be "skip" or "keep".', key)
        if not isinstance(self.row_names, bool | None):
            raise InputError("The value must be true or false.", "row_names")
        if self.missing is not None:
            codes = _to_tuple(self.missing)
            if any(type(code) not in (str, int, float) for code in codes):
                raise InputError('Give a list of words or numbers, as in [-999, "refused"].', "missing")
            object.__setattr__(self, "missing", tuple(map(str, codes)))
        if self.skip_rows is not None:
            rows = _to_tuple(self.skip_rows)
            if any(type(row) is not int or row < 1 for row in rows):
                raise InputError("Give a list of row numbers, each 1 or more, as in [2, 15].", "skip_rows")
            if self.header_row in rows:
                raise InputError(f"Row {self.header_row} is the header, so it can't be skipped.", "skip_rows")
            object.__setattr__(self, "skip_rows", rows)


def _to_tuple(value: object) -> tuple[object, ...]:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def _parse_separator(value: object) -> str:
    if isinstance(value, str):
        mark = SEPARATORS.get(value.lower(), value.lower()).replace("\\t", "\t")
        if mark in (NO_SEPARATOR, ALIGNING_TABS, "\t") or (
            len(mark) == 1 and mark.isprintable() and not mark.isalnum() and mark != '"'
        ):
            return mark
    raise InputError(
        'The separator must be one mark, such as "," or ";", or "tab", "tabs", "space" or "none".', "separator"
    )


def join_alternatives(words: Sequence[str]) -> str:
    """Return `words` joined as in "a, b or c"."""
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


class TableError(InputError):
    """An error that one of the options `keys` may resolve. `problem` omits them, so a form can name its controls."""

    def __init__(self, problem: str, *keys: str, cell: str | None = None) -> None:
        super().__init__(f"{problem} Otherwise, set {join_alternatives(keys)}.")
        self.problem = problem
        self.keys = keys
        self.cell = cell
        """The text that `missing` would have to list."""


class Ambiguous(InputError):
    """The input has two interpretations. `choices` maps the description of each to the value of `key` for it."""

    def __init__(self, question: str, key: str, choices: Mapping[str, OptionValue]) -> None:
        alternatives = ", or ".join(
            f"{key} = {json.dumps(value, ensure_ascii=False)} ({description})" for description, value in choices.items()
        )
        super().__init__(f"{question} Set {alternatives}.", key)
        self.question = question
        self.choices = choices
