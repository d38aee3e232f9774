"""errors.log in the data directory: the tracebacks of unexpected exceptions."""

import logging
from contextlib import closing
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import override

from gui.session.data_directory import get_data_directory

MAX_LOG_BYTES = 2**20


class _RaisingFileHandler(RotatingFileHandler):
    @override
    def handleError(self, record: logging.LogRecord) -> None:
        """Propagate the active exception. The default prints it, and the caller would assume success."""
        raise


def get_log_path() -> Path:
    return get_data_directory() / "errors.log"


def log_error(details: str) -> Path | None:
    """Append `details` to the log. Return its path, or None if it could not be written."""
    path = get_log_path()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Opened for each record, since on Windows an open file would block rotation by a second process.
        handler = _RaisingFileHandler(path, maxBytes=MAX_LOG_BYTES, backupCount=1, encoding="utf-8", errors="replace")
        with closing(handler):
            handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
            handler.handle(logging.makeLogRecord({"msg": details}))
    except OSError:
        return None
    return path
