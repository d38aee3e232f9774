"""Locale-independent parsing and formatting of the numbers in text fields."""

import re

from engine.core.errors import InputError
from engine.core.validation import format_value

_GROUPED_NUMBER = re.compile(r"[-+]?[1-9]\d{0,2}([,.'])\d{3}(\1\d{3})*")
_PLAIN_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")
MAX_RANGE_LENGTH = 1000
_INTEGER_RANGE = re.compile(r"(\d{1,9})(?:-|–|\.\.)(\d{1,9})")


def parse_number(text: str, *, is_integer: bool = False) -> float:
    """Parse `text`, with a comma or a point as decimal mark, or as thousands separator if `is_integer`."""
    cleaned = "".join(text.lower().replace("−", "-").split())
    if grouped := _GROUPED_NUMBER.fullmatch(cleaned):
        if is_integer or grouped[2] or grouped[1] == "'":
            cleaned = cleaned.replace(grouped[1], "")
        elif grouped[1] == ",":
            alternatives = f"{cleaned.replace(',', '')} or {cleaned.replace(',', '.')}"
            raise InputError(f"{format_value(text)} could mean {alternatives}. Type one of those.")
    digits = cleaned.removesuffix("%").replace(",", ".")
    if len(digits) > 40 or not _PLAIN_NUMBER.fullmatch(digits):
        raise InputError(f"{format_value(text)} is not a number." if cleaned else "Type a number.")
    if cleaned.endswith("%"):
        return float(f"{float(digits) / 100:.15g}")
    return int(digits) if digits.isdecimal() else float(digits)


def format_number(value: float) -> str:
    """Format `value` at full precision, so that a value loaded from a file is never rounded."""
    return str(value).removesuffix(".0")


def parse_number_list(text: str) -> list[float]:
    """Parse numbers and integer ranges such as 0-9, separated by commas, semicolons or spaces."""
    values: list[float] = []
    if re.search(r"\d,\d", text) and re.search(r",\s+\S", text):
        raise InputError(
            f"In {format_value(text)}, a comma could be a separator or a decimal mark. Separate with semicolons."
        )
    # A comma that sits between digits may be a decimal mark, if the list has another separator.
    separator = r"[;\s]+|,(?=\s)" if re.search(r"[;\s]", text.strip()) else ","
    for part in filter(None, re.split(separator, re.sub(r"\s*(-|–|\.\.)\s*", r"\1", text))):
        if integer_range := _INTEGER_RANGE.fullmatch(part):
            first, last = sorted(map(int, integer_range.groups()))
            if last - first >= MAX_RANGE_LENGTH:
                raise InputError(f"The range {part} has more than {MAX_RANGE_LENGTH:,} values.")
            values += range(first, last + 1)
        else:
            values.append(parse_number(part))
    return values


def format_number_list(values: tuple[float, ...]) -> str:
    """Format the sorted `values`, with three or more consecutive integers as a range."""
    parts: list[list[float]] = []
    for value in values:
        if parts and value - 1 == parts[-1][-1] and value == int(value) < 10**9:
            parts[-1].append(value)
        else:
            parts.append([value])
    runs = ([f"{part[0]:.0f}-{part[-1]:.0f}"] if len(part) > 2 else map(format_number, part) for part in parts)
    return ", ".join(text for run in runs for text in run)
