"""Reading TOML and writing files atomically, with errors that name the cause."""

__lazy_modules__ = ["bs4"]

import logging
import os
import platform
import re
import shutil
import sys
import time
import tomllib
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bs4 import UnicodeDammit

from engine.core.errors import InputError
from engine.core.validation import FieldValues

MAX_TOML_BYTES = 40 * 2**20
RETRY_DELAYS_SECONDS = (0.02, 0.05, 0.1, 0.3, 0.5)
"""Virus scanners and sync clients hold a file open for a moment after each change."""
MAX_TEMPORARY_AGE_SECONDS = 24 * 3600

_INVALID_ESCAPE_MESSAGES = ("Unescaped '\\' in a string", "Invalid hex value")  # tomllib has no error codes.
_SHARING_VIOLATION_CODES = (5, 32, 33)  # Windows: access denied, sharing violation, lock violation.
_HOST_ID = f"{zlib.crc32(platform.node().encode(errors='replace')):08x}"
_TEMPORARY_PREFIX = ".estimator-lab-"
_TEMPORARY_NAME = re.compile(rf"\{_TEMPORARY_PREFIX}(?P<host>[0-9a-f]{{8}})-(?P<process>\d{{1,9}})-[0-9a-f]{{8}}")


class TomlEscapeError(InputError):
    """A double-quoted TOML string holds a backslash that starts no valid escape sequence."""


def decode_text(data: bytes) -> str:
    """Decode UTF-8, UTF-16 with a byte-order mark, or Windows-1252."""
    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # Its warning about invalid bytes would go to stderr.
    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def read_toml(path: Path, max_bytes: int = MAX_TOML_BYTES) -> FieldValues:
    """Parse the TOML file `path` of up to `max_bytes`. An InputError doesn't name the file."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"It can't be opened: {error.strerror or error}.") from None
    except ValueError as error:  # The path holds a null character.
        raise InputError(f"It can't be opened: {error}.") from None
    if len(data) > max_bytes:
        raise InputError(f"It is larger than the limit of {max_bytes // 2**20} MB.")
    text = decode_text(data)
    if "\0" in text:
        raise InputError("It is not a text file.")
    return parse_toml(text)


def parse_toml(text: str) -> FieldValues:
    """Parse `text`, which may have any newline style, or raise InputError."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        error_class = TomlEscapeError if error.msg in _INVALID_ESCAPE_MESSAGES else InputError
        raise error_class(f"It is not valid TOML: {error}.{_get_syntax_hint(error)}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"It is not valid TOML: {error}.") from None


def _get_syntax_hint(error: tomllib.TOMLDecodeError) -> str:
    """Return advice on characters pasted from a word processor, a web page or a chat into the line of `error`."""
    line = error.doc.split("\n")[error.lineno - 1]
    character = line[error.colno - 1 : error.colno]
    if line.lstrip().startswith(("```", "~~~")):
        return " Delete the Markdown fence: the lines of ``` or ~~~ before and after the text."
    if not character.isprintable() and not character.isascii():
        name = unicodedata.name(character, "character").lower()
        return f" There is an invisible {name} there. Delete it, or type an ordinary space."
    return ' Use straight quotes ("), not curly ones.' if set(line) & set("“”„‘’") else ""


def _is_writable(path: Path) -> bool:
    # `os.access` is always true for root, so the mode bits are checked too.
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def _is_sharing_violation(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _SHARING_VIOLATION_CODES


def retry_while_locked[T](operation: Callable[[], T]) -> T:
    """Call `operation`, retrying briefly while Windows reports that another program has the file open."""
    for delay in RETRY_DELAYS_SECONDS:
        try:
            return operation()
        except OSError as error:
            if not _is_sharing_violation(error):
                raise
        time.sleep(delay)
    return operation()


def _has_exited(host_id: str, process_id: int) -> bool:
    """Return whether the process is known to have exited. On Windows, `os.kill` would terminate it."""
    if sys.platform == "win32" or host_id != _HOST_ID:
        return False
    try:
        os.kill(process_id, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False


def remove_abandoned_files(directory: Path, *, is_data_directory: bool = False) -> None:
    """Delete the temporary files that killed processes left in `directory`.

    Those of release 0.2.0 don't carry the app's name, so they are recognised only in the app's data directory.
    """
    for path in directory.glob(".*" if is_data_directory else f"{_TEMPORARY_PREFIX}*"):
        with suppress(OSError):
            if match := _TEMPORARY_NAME.match(path.name):
                age_seconds = time.time() - path.stat().st_mtime
                if _has_exited(match["host"], int(match["process"])) or age_seconds > MAX_TEMPORARY_AGE_SECONDS:
                    path.unlink()
            elif re.fullmatch(r"\.\d+-[0-9a-f]{8}\.(toml|f8)", path.name):
                path.unlink()


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` only once it is complete and on the disk."""
    target = Path(os.path.realpath(path))
    temporary_name = f"{_TEMPORARY_PREFIX}{_HOST_ID}-{os.getpid()}-{os.urandom(4).hex()}{target.suffix}"
    temporary_path = target.parent / temporary_name
    try:
        if target.exists() and not (target.is_file() and _is_writable(target)):
            raise PermissionError(0, "it is read-only" if target.is_file() else "it is not an ordinary file")
        remove_abandoned_files(target.parent)
        temporary_path.touch(exist_ok=False)
        try:
            yield temporary_path
            with retry_while_locked(lambda: temporary_path.open("rb+")) as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, temporary_path)
            retry_while_locked(lambda: temporary_path.replace(target))
        finally:
            retry_while_locked(lambda: temporary_path.unlink(missing_ok=True))
    except OSError as error:
        cause = error.strerror or str(error)
        if _is_sharing_violation(error):
            cause = (
                "another program has it open. Close it there, such as in Excel or a PDF viewer, and try again,"
                " or choose another name"
            )
        raise InputError(f"{path} can't be written: {cause}. Nothing was changed.") from None
