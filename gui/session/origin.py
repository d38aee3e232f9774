"""The file, example or lesson step that a scenario came from."""

import re
from pathlib import Path
from typing import NamedTuple

import tomli_w

from engine.core.errors import InputError
from engine.core.files import parse_toml
from engine.io import scenario_files
from engine.simulation.scenario import Scenario

_FILE_KEY = re.compile(rb"""file["']?\s*=""")


class _FileSignature(NamedTuple):
    modified_at_ns: int
    size: int


def _read_signature(path: Path) -> _FileSignature:
    status = path.stat()
    return _FileSignature(status.st_mtime_ns, status.st_size)


def _read_signatures(path: Path) -> dict[Path, _FileSignature] | None:
    """Return the signatures of the scenario file `path` and of its data files, or None if one can't be read."""
    try:
        # The search avoids parsing a large embedded column a second time.
        data_paths = scenario_files.list_data_files(path) if _FILE_KEY.search(path.read_bytes()) else []
        return {item: _read_signature(item) for item in (path, *data_paths)}
    except OSError, InputError:
        return None


class Origin:
    """Where a scenario can be opened again. Every edit of that scenario shares one instance, which Save updates."""

    def __init__(self, scenario: Scenario | None = None, path: Path | None = None) -> None:
        self.update(scenario, path)

    def update(self, scenario: Scenario | None, path: Path | None) -> None:
        """Record that `scenario` is what the file `path`, or else an example or lesson step, holds now."""
        self.scenario = scenario
        self.path = path
        self._signatures = _read_signatures(path) if path else {}

    @property
    def is_available(self) -> bool:
        """Whether `scenario` can still be opened: false once its file or a data file has been deleted or modified."""
        if self._signatures is None:
            return False
        try:
            return all(_read_signature(path) == signature for path, signature in self._signatures.items())
        except OSError:
            return False


def can_overwrite(path: Path, expected: Scenario) -> bool:
    """Return whether the file `path` holds `expected`, with no comment or `file` key that Save would remove."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        keys = parse_toml(text)
        # `from_dict` rejects a `file` key here, since no base directory is set.
        is_expected = scenario_files.from_dict(keys) == expected
    except OSError, UnicodeError, InputError:
        return False
    has_comments = "#" in text and text.count("#") > tomli_w.dumps(keys).count("#")
    return is_expected and not has_comments
