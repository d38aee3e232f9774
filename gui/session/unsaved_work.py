"""Scenarios whose data or formulas were displaced before they were saved. Each is an ordinary scenario file."""

import hashlib
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from engine.core.files import write_atomically
from engine.io import scenario_files
from engine.simulation.scenario import Scenario
from gui.session.user_content import list_content

MAX_DESCRIPTION_LENGTH = 80


class UnsavedFile(NamedTuple):
    modified_at: datetime
    path: Path
    experiment: str
    description: str


class UnsavedWork:
    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def get_path(self, scenario: Scenario) -> Path:
        """Scenarios with the same data and formulas share one file."""
        identities = sorted(content.identity for content in list_content(scenario))
        return self.directory / f"{scenario.name}.{hashlib.sha256(repr(identities).encode()).hexdigest()[:16]}.toml"

    def add(self, scenario: Scenario) -> None:
        """Write `scenario`, with a description as its first line so that listing needn't parse its data."""
        description = ", ".join(content.description for content in list_content(scenario))
        printable = "".join(filter(str.isprintable, description))[:MAX_DESCRIPTION_LENGTH]
        self.directory.mkdir(exist_ok=True)
        with write_atomically(self.get_path(scenario)) as temporary_path:
            temporary_path.write_text(f"# {printable}\n{scenario_files.to_toml(scenario)}", encoding="utf-8")

    def list_files(self) -> list[UnsavedFile]:
        """Return the files, the newest first."""
        files = []
        for path in self.directory.glob("[!.]*.toml"):
            with path.open(encoding="utf-8", errors="replace") as file:
                description = file.readline(4 * MAX_DESCRIPTION_LENGTH).removeprefix("#").strip()
            modified_at = datetime.fromtimestamp(path.stat().st_mtime)
            files.append(UnsavedFile(modified_at, path, path.name.partition(".")[0], description))
        return sorted(files, reverse=True)

    def clear(self) -> None:
        for path in self.directory.glob("[!.]*.toml"):
            path.unlink(missing_ok=True)
