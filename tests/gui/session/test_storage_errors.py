"""Damaged, unreadable and unwritable files in the data directory lose no work."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMessageBox

from tests.gui.file_helpers import (
    wait_for_dialog,
)
from tests.gui.launch_helpers import (
    get_population_values,
    launch_window,
    recover_unsaved_work,
)
from tests.gui.lesson_helpers import start_lesson
from tests.gui.session.helpers import (
    HEIGHTS,
    ROOT,
    assert_has_work,
    enter_work,
    get_storage_message,
    store_work,
    submit_first_answer,
)

pytestmark = pytest.mark.usefixtures("qapp", "qtbot")


def test_transient_read_error_changes_no_file_and_loses_no_answer(data_directory, monkeypatch):
    with launch_window(data_directory) as window:
        enter_work(window)
        submit_first_answer(window)
    read_bytes = Path.read_bytes

    def raise_in_data_directory(path):
        if path.parent == data_directory:
            raise OSError(5, "Input/output error", str(path))
        return read_bytes(path)

    monkeypatch.setattr(Path, "read_bytes", raise_in_data_directory)
    with launch_window(data_directory) as window:
        assert "Input/output error" in get_storage_message(window)
        submit_first_answer(window, 2)
        monkeypatch.setattr(Path, "read_bytes", read_bytes)
    with launch_window(data_directory) as window:
        assert_has_work(window.page.scenario)
        assert [start_lesson(window, lesson).progress.predictions for lesson in (1, 2)] == [{0: 1}, {0: 1}]
    assert list(data_directory.glob("*.damaged")) == []


@pytest.mark.parametrize("table", ["scenarios.estimators", "scenarios.estimators.population"])
def test_unknown_key_is_dropped_and_scenario_is_restored(data_directory, table):
    store_work(data_directory)
    text = (data_directory / "state.toml").read_text(encoding="utf-8").replace(f"[{table}]\n", f"[{table}]\nzoom = 2\n")
    (data_directory / "state.toml").write_text(f'{text}\n[scenarios.future]\nexperiment = "future"\n', encoding="utf-8")
    for expected_warning in (True, False):
        with launch_window(data_directory) as window:
            assert_has_work(window.page.scenario)
            assert ("zoom" in get_storage_message(window)) is expected_warning
    assert "zoom = 2" in (data_directory / "state.damaged").read_text(encoding="utf-8")
    assert "future" in tomllib.loads((data_directory / "state.toml").read_text(encoding="utf-8"))["scenarios"]


@pytest.mark.parametrize("damage", [lambda data: data[:20] + b"\0[", lambda data: b""], ids=["garbage", "empty"])
def test_columns_of_damaged_state_are_recoverable(data_directory, damage):
    store_work(data_directory)
    state = (data_directory / "state.toml").read_bytes()
    (data_directory / "state.toml").write_bytes(damage(state))
    with launch_window(data_directory) as window:
        window.page.set_value("sample_size", 17)
    with launch_window(data_directory) as window:
        assert get_population_values(recover_unsaved_work(window, "Estimators: recovered data")) == HEIGHTS
    (data_directory / "state.toml").write_bytes(state)
    with launch_window(data_directory) as window:
        assert_has_work(window.page.scenario)


def test_second_damaged_file_keeps_first_backup(data_directory):
    for content in (b"first = [", b"second = ["):
        (data_directory / "lessons.toml").write_bytes(content)
        with launch_window(data_directory) as window:
            start_lesson(window, 1)
            assert "lessons.toml was damaged" in get_storage_message(window)
    assert sorted(path.read_bytes() for path in data_directory.glob("lessons*.damaged")) == [
        b"first = [",
        b"second = [",
    ]


@pytest.mark.parametrize("add_work", [enter_work, submit_first_answer])
def test_unwritable_data_directory_warns_and_asks_before_quit(tmp_path, add_work):
    (blocker := tmp_path / "file").touch()
    with launch_window(blocker / "data") as window:
        assert "are not being kept" in get_storage_message(window)
        add_work(window)
        assert str(blocker) in get_storage_message(window)
        QTimer.singleShot(0, lambda: wait_for_dialog(window, QMessageBox).reject())
        assert not window.close()
        blocker.unlink()
    with launch_window(blocker / "data") as window:
        if add_work is enter_work:
            assert_has_work(window.page.scenario)
        else:
            assert start_lesson(window, 1).progress.predictions == {0: 1}


@pytest.mark.skipif(os.name != "posix", reason="elsewhere a temporary file is removed after a day")
def test_launch_removes_files_left_by_killed_process(data_directory):
    script = (
        "import os, sys; from pathlib import Path; from engine.core.files import write_atomically;"
        "from gui.session.config_store import ConfigStore; config = ConfigStore(Path(sys.argv[1]))\n"
        "with config.lock('state'), write_atomically(config.get_path('state')): os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", script, data_directory], cwd=ROOT, check=False)
    (data_directory / ".123-0123abcd.toml").touch()
    assert len(list(data_directory.iterdir())) == 3
    with launch_window(data_directory):
        pass
    assert [path.name for path in data_directory.iterdir()] == ["state.toml"]
