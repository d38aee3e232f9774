"""The files last opened or saved."""

from pathlib import Path

from gui.session.config_store import ConfigStore, TomlTable

MAX_RECENT_FILES = 10
RECENT_FILE = "recent"


def _get_names(contents: TomlTable) -> list[str]:
    names = contents.get("files")
    return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []


class RecentFiles:
    """Read afresh each time, so that two copies of the app share one list."""

    def __init__(self, config: ConfigStore) -> None:
        self._config = config

    def list_paths(self) -> list[Path]:
        return list(map(Path, _get_names(self._config.read(RECENT_FILE))))

    def add(self, path: Path) -> None:
        # TOML can't hold the surrogates that stand for undecodable bytes in a file name.
        name = str(path.absolute()).encode(errors="replace").decode()

        def insert_name(contents: TomlTable) -> None:
            contents["files"] = list(dict.fromkeys([name, *_get_names(contents)]))[:MAX_RECENT_FILES]

        self._config.update(RECENT_FILE, insert_name)

    def clear(self) -> None:
        self._config.update(RECENT_FILE, dict.clear)
