"""Comment lines in delimited text. A `#` may also start a header or a value, as in `#,name` or `#N/A`."""

import re
from collections.abc import Iterable
from itertools import islice, takewhile

_COMMENT = re.compile(r"[ \t]*#(?:[ #]|\t*$)")
_LEADING_COMMENT = re.compile(r"[ \t]*#(?!\d|N/?[AV]\b|[A-Z/0]+[!?])")


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def split_leading_comments(lines: Iterable[str], row_count: int) -> tuple[list[str], list[str]] | None:
    """Return the comments above the table and its first `row_count` lines, or None if the rows start with `#`."""
    sample = list(islice(lines, 50 * row_count))
    leading = list(takewhile(_LEADING_COMMENT.match, sample))
    body = [line for line in sample[len(leading) :] if not is_comment(line)]
    return (leading, body[:row_count]) if 2 * len(body) > len(sample) - len(leading) else None
