"""The questions about rows and values that may not be data."""

from collections.abc import Sequence
from itertools import chain

from engine.core.arrays import Array
from engine.tables.cells import format_cell, normalize_cell, quote_cell
from engine.tables.missing import find_missing_codes
from engine.tables.options import Ambiguous


def describe_rows(rows: Sequence[int]) -> str:
    """Return text such as "row 4", "rows 4 and 9" or "rows 4, 9, 14, 19, 24 and 3 more"."""
    words = [str(row) for row in rows[:5]]
    if len(rows) > 5:
        words.append(f"{len(rows) - 5:,} more")
    return f"row {words[0]}" if len(rows) == 1 else f"rows {', '.join(words[:-1])} and {words[-1]}"


def create_summary_question(summaries: dict[int, str]) -> Ambiguous:
    """Return the question about `summaries`, which maps each row number to the reason for suspecting it."""
    first, *others = sorted(summaries)
    question = f"Row {first:,} {summaries[first]}. Is it part of the data?"
    if others:
        others_text = f"{describe_rows(others)} {'look' if others[1:] else 'looks'} like a summary too"
        question = f"Row {first:,} {summaries[first]}, and {others_text}. Are they part of the data?"
    return Ambiguous(question, "summary_rows", _get_row_choices(len(summaries)))


def check_missing_codes(names: Sequence[str], arrays: Sequence[Array], missing: Sequence[str]) -> None:
    """Ask about each value that looks like a code, unless `missing` has an entry such as "not -999" for it."""
    declared = set(map(normalize_cell, missing))
    found = {
        name: codes
        for name, array in zip(names, arrays, strict=True)
        if (codes := [code for code in map(format_cell, find_missing_codes(array)) if f"not {code}" not in declared])
    }
    if found:
        all_codes = list(dict.fromkeys(chain.from_iterable(found.values())))
        descriptions = (f"{quote_cell(name)} holds {' and '.join(codes)}" for name, codes in found.items())
        question = f"Column {' and '.join(descriptions)}, far from the other values. Does that mean a missing value?"
        choices = {
            "treat as missing": [*missing, *all_codes],
            "keep as data": [*missing, *(f"not {code}" for code in all_codes)],
        }
        raise Ambiguous(question, "missing", choices)


def create_hidden_rows_question(rows: Sequence[int]) -> Ambiguous:
    verb, subject = ("is", "Is it") if len(rows) == 1 else ("are", "Are they")
    question = f"{describe_rows(rows).capitalize()} {verb} hidden or filtered out. {subject} part of the data?"
    return Ambiguous(question, "hidden_rows", _get_row_choices(len(rows)))


def _get_row_choices(row_count: int) -> dict[str, str]:
    pronoun = "it" if row_count == 1 else "them"
    return {f"leave {pronoun} out": "skip", f"keep {pronoun}": "keep"}
