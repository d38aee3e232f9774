"""state.toml: each view's last scenario, the current view and the window geometry."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from engine.core.errors import InputError
from engine.core.files import remove_abandoned_files
from engine.experiments import EXPERIMENTS
from engine.io import scenario_files
from engine.simulation.scenario import Scenario
from gui.session.column_store import ColumnStore, find_references
from gui.session.config_store import ConfigStore, TomlTable
from gui.session.unsaved_work import UnsavedWork
from gui.session.user_content import find_unique_content

STATE_FILE = "state"


class Layout(NamedTuple):
    view: str = ""
    geometry: str = ""
    """`QWidget.saveGeometry`, in base64."""


class DocumentVersion(NamedTuple):
    scenario: Scenario
    revision: int


class RestoredState(NamedTuple):
    scenarios: dict[str, Scenario]
    layout: Layout


def _get_entries(state: TomlTable) -> TomlTable:
    """Return the stored scenarios by experiment, as a table that `state` holds."""
    if not isinstance(state.get("scenarios"), dict):
        state["scenarios"] = {}
    entries: TomlTable = state["scenarios"]
    return entries


def _remove_key(keys: TomlTable, path: str) -> bool:
    """Remove a single setting, never a table or a column. Return whether `path` named one."""
    key, _, remainder = path.partition(".")
    value = keys.get(key)
    if remainder and isinstance(value, dict):
        return _remove_key(value, remainder)
    if remainder or key in ("experiment", "format") or not isinstance(value, str | int | float | list | dict):
        return False
    if isinstance(value, dict) and key in ("population", "formulas"):
        return False
    del keys[key]
    return True


class StateStore:
    """One thread at a time may use it. It writes only the documents that this process has changed."""

    def __init__(self, config: ConfigStore) -> None:
        assert config.directory
        self._config = config
        self._columns = ColumnStore(config.directory / "columns")
        self.unsaved_work = UnsavedWork(config.directory / "unsaved")
        self._known_entries: TomlTable = {}
        """Each entry as this process last read or wrote it. Any other value is another process's work."""
        self._written_revisions: dict[str, int] = {}
        self._displaced_scenarios: list[Scenario] = []

    @property
    def has_displaced_scenarios(self) -> bool:
        """Whether some displaced scenario has not reached the disk."""
        return bool(self._displaced_scenarios)

    def restore(self, seed: int) -> RestoredState:
        """Read the state. Every scenario takes `seed`, so that each launch draws its own samples."""
        restored = None
        with self._config.record_errors(STATE_FILE), self._config.lock(STATE_FILE):
            state = self._config.read_locked(STATE_FILE)
            restored, faults = self._parse_state(state, seed)
            if faults:
                self._write_repairs(state, restored.scenarios, faults)
            self._store_orphaned_columns(state)
            for directory in (self._columns.directory.parent, self._columns.directory, self.unsaved_work.directory):
                remove_abandoned_files(directory, is_data_directory=True)
        # A read-only directory can't be locked, but can still be read.
        return restored or self._parse_state(self._config.read(STATE_FILE), seed)[0]

    def _parse_state(self, state: TomlTable, seed: int) -> tuple[RestoredState, dict[str, str]]:
        """Return the valid part of `state`, and an error message for each entry that has a fault."""
        scenarios: dict[str, Scenario] = {}
        faults: dict[str, str] = {}
        for experiment, entry in _get_entries(state).items():
            if experiment not in EXPERIMENTS:  # A later release may have written it.
                continue
            try:
                keys = self._resolve_entry(experiment, entry) | {"seed": seed}
                while experiment not in scenarios:
                    try:
                        scenarios[experiment] = scenario_files.from_dict(keys)
                    except InputError as error:
                        if not _remove_key(keys, error.key):
                            raise
                        faults[experiment] = f"The invalid setting {error.key} of “{experiment}” was left out."
                self._known_entries[experiment] = entry
            except InputError as error:
                faults[experiment] = f"The last “{experiment}” scenario can't be restored. {error}"
            except OSError as error:
                self._config.damage_found.emit(f"The last “{experiment}” scenario can't be read now: {error}.")
        layout = Layout(*(str(state.get(key, "")) for key in Layout._fields))
        return RestoredState(scenarios, layout), faults

    def _resolve_entry(self, experiment: str, entry: object) -> TomlTable:
        if not isinstance(entry, dict) or entry.get("experiment") != experiment:
            raise InputError("It is not a scenario of that experiment.")
        return self._columns.resolve_references(entry)

    def _write_repairs(self, state: TomlTable, scenarios: Mapping[str, Scenario], faults: Mapping[str, str]) -> None:
        backup_path = self._config.create_backup(STATE_FILE)
        entries = _get_entries(state)
        for experiment in faults:
            del entries[experiment]
            if experiment in scenarios:
                entry = self._columns.write_scenario(scenarios[experiment])
                entries[experiment] = self._known_entries[experiment] = entry
        self._config.write_locked(STATE_FILE, state)
        self._config.damage_found.emit(f"{' '.join(faults.values())} The previous state is kept as {backup_path}.")

    def _find_orphaned_columns(self, state: TomlTable) -> set[str]:
        return self._columns.list_file_names() - find_references(state)

    def _store_orphaned_columns(self, state: TomlTable) -> None:
        """A column that no entry refers to belonged to a damaged state, so it becomes unsaved work."""
        for file_name in self._find_orphaned_columns(state):
            with suppress(InputError):
                population = {
                    "name": "data",
                    "column": "recovered data",
                    "values": self._columns.read_column(file_name),
                }
                scenario = scenario_files.from_dict({"experiment": "estimators", "population": population})
                if not self.unsaved_work.get_path(scenario).exists():
                    self.unsaved_work.add(scenario)

    def add_displaced_scenario(self, scenario: Scenario) -> None:
        """Queue `scenario` for the next `save`, which stores it as unsaved work before it changes the state."""
        if scenario not in self._displaced_scenarios:
            self._displaced_scenarios.append(scenario)

    def save(self, documents: Mapping[str, DocumentVersion], layout: Layout) -> bool:
        """Merge the changed `documents` into the state on disk. Return whether that succeeded."""
        with self._config.record_errors(STATE_FILE), self._config.lock(STATE_FILE):
            while self._displaced_scenarios:
                self.unsaved_work.add(self._displaced_scenarios[0])
                del self._displaced_scenarios[0]
            state = self._config.read_locked(STATE_FILE)
            entries = _get_entries(state)
            written: TomlTable = {}
            released_columns: set[str] = set()
            for experiment, (scenario, revision) in documents.items():
                entry = entries.get(experiment)
                if entry is not None and revision == self._written_revisions.get(experiment, 0):
                    if entry != self._known_entries.get(experiment):
                        self._store_superseded_scenario(scenario, entry)
                    continue
                if entry in (None, self._known_entries.get(experiment)) or self._store_foreign_entry(entry, scenario):
                    released_columns |= find_references(entry)
                written[experiment] = self._columns.write_scenario(scenario)
            entries |= written
            self._config.write_locked(STATE_FILE, state | layout._asdict())
            self._known_entries |= written
            self._written_revisions |= {experiment: documents[experiment].revision for experiment in written}
            self._columns.delete_columns(released_columns - find_references(state))
            return True
        return False

    def _store_superseded_scenario(self, scenario: Scenario, entry: object) -> None:
        """Store the open `scenario` as unsaved work if `entry`, which another process wrote, lacks its content."""
        if not find_unique_content(scenario) or self.unsaved_work.get_path(scenario).exists():
            return
        try:
            replacement = scenario_files.from_dict(self._resolve_entry(scenario.name, entry))
        except InputError:
            replacement = None
        if find_unique_content(scenario, replacement):
            self.unsaved_work.add(scenario)

    def _store_foreign_entry(self, entry: object, replacement: Scenario) -> bool:
        """Store the content of an entry that this process never showed. Return whether its columns can be deleted."""
        try:
            scenario = scenario_files.from_dict(self._resolve_entry(replacement.name, entry))
        except InputError:
            self._config.create_backup(STATE_FILE)
            return False
        if find_unique_content(scenario, replacement):
            self.unsaved_work.add(scenario)
        return True

    def discard(self, *, include_state: bool) -> None:
        """Delete the unsaved work and the backups of damaged states; with `include_state`, every scenario too."""
        self._displaced_scenarios.clear()
        if include_state:
            self._written_revisions.clear()
        with self._config.record_errors(STATE_FILE), self._config.lock(STATE_FILE):
            state = self._config.read_locked(STATE_FILE)
            if include_state:
                _get_entries(state).clear()
                self._config.write_locked(STATE_FILE, state)
            self._columns.delete_columns(self._find_orphaned_columns(state))
            for path in self._columns.directory.glob("*.damaged"):
                path.unlink()
            self.unsaved_work.clear()
            self._config.delete_backups(STATE_FILE)
