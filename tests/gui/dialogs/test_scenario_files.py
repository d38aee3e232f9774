from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFileDialog, QMessageBox, QToolButton

from engine.io import scenario_files
from engine.lessons.loader import load_lesson
from gui.session import autosave
from gui.session.config_store import ConfigStore
from tests.gui.file_helpers import (
    drop_file,
    press_shortcut,
    select_file,
    trigger_file_action,
    wait_for_dialog,
    wait_for_tasks,
)
from tests.gui.input_helpers import click_widget, wait_until
from tests.gui.launch_helpers import launch_window


def create_data_scenario(values):
    return scenario_files.from_dict({"experiment": "intervals", "population": {"name": "data", "values": values}})


def save_as(window, path):
    press_shortcut(window, "Ctrl+S")
    select_file(window, path)
    wait_for_tasks(window)


def test_saved_scenario_reopens_from_recent_files(window, tmp_path):
    save_as(window, tmp_path / "a&b")
    path = tmp_path / "a&b.toml"
    window.page.set_value("sample_size", 17)
    press_shortcut(window, "Ctrl+S")
    wait_for_tasks(window)
    assert scenario_files.load_scenario(path) == window.page.scenario
    window.page.set_value("sample_size", 3)
    window.session.select_experiment("vectors")
    assert trigger_file_action(window, "Open recent", "ab.toml")
    wait_for_tasks(window)
    assert (window.page.scenario.name, window.page.scenario.sample_size) == ("estimators", 17)


def test_file_dialog_buttons_show_their_icons(window):
    press_shortcut(window, "Ctrl+O")
    file_dialog = wait_for_dialog(window, QFileDialog)
    button = file_dialog.findChild(QToolButton, "toParentButton")
    with_icon = button.grab().toImage()
    button.setIcon(QIcon())
    button.setText("")
    assert button.grab().toImage() != with_icon
    file_dialog.reject()


def test_save_in_another_view_prompts_for_path(window, tmp_path):
    save_as(window, tmp_path / "first.toml")
    window.session.select_experiment("vectors")
    save_as(window, tmp_path / "second.toml")
    assert [scenario_files.load_scenario(tmp_path / name).name for name in ("first.toml", "second.toml")] == [
        "estimators",
        "vectors",
    ]


@pytest.mark.parametrize("text", ["# My notes\n{saved}", 'experiment = "sample"\nfile = "heights.csv"\n'])
def test_save_preserves_manually_edited_file(window, tmp_path, text):
    (tmp_path / "heights.csv").write_text("height\n170\n181\n")
    path = tmp_path / "mine.toml"
    text = text.format(saved=scenario_files.to_toml(window.page.scenario))
    path.write_text(text, encoding="utf-8")
    drop_file(window, path)
    wait_for_tasks(window)
    press_shortcut(window, "Ctrl+S")
    file_dialog = wait_for_dialog(window, QFileDialog)
    assert Path(file_dialog.selectedFiles()[0]) == tmp_path / "mine-copy.toml"
    file_dialog.reject()
    assert path.read_text(encoding="utf-8") == text


def test_failed_save_reports_cause_and_preserves_file(window, tmp_path):
    path = tmp_path / "kept.toml"
    save_as(window, path)
    before = path.read_bytes()
    path.chmod(0o444)
    window.page.set_value("sample_size", 17)
    press_shortcut(window, "Ctrl+S")
    wait_for_tasks(window)
    assert "kept.toml can't be written: it is read-only" in window.page.error_bar.message_label.text()
    assert [file_path.read_bytes() for file_path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('experiment = "estimators"\nsample_size = -1', "sample_size: "),
        ('format = 2\nexperiment = "estimators"', "newer Estimator Lab"),
        ("[[steps]]\nnonsense = 1", ""),
    ],
)
def test_invalid_file_error_names_file_and_cause(window, tmp_path, text, cause):
    before = window.page.scenario
    path = tmp_path / "bad.toml"
    path.write_text(text)
    press_shortcut(window, "Ctrl+O")
    select_file(window, path)
    wait_for_tasks(window)
    assert window.page.error_bar.isVisible()
    assert window.page.error_bar.message_label.text().count("bad.toml") == 1
    assert cause in window.page.error_bar.message_label.text()
    assert window.page.scenario == before


def test_dropped_lesson_file_opens_as_lesson(window, tmp_path, monkeypatch):
    opened_paths = []
    path = tmp_path / "lesson.toml"
    monkeypatch.setattr(
        "engine.lessons.loader.load_lesson", lambda path, seed: opened_paths.append(path) or load_lesson(1)
    )
    path.write_text("[[steps]]\n")
    drop_file(window, path)
    wait_for_tasks(window)
    assert opened_paths == [path]


def test_start_fresh_resets_every_view(window):
    window.session.load_scenario(create_data_scenario([1, 2, 3]))
    window.session.get_document("vectors").set_value("seed", 9)
    trigger_file_action(window, "Start fresh")
    click_widget(
        next(button for button in wait_for_dialog(window, QMessageBox).buttons() if button.text() == "Start fresh")
    )
    assert window.page.scenario.name == "estimators"
    assert window.pages["intervals"].scenario == scenario_files.create_default_scenario("intervals", 1)
    assert window.session.get_document("vectors").scenario == scenario_files.create_default_scenario("vectors", 1)


def test_restored_state_uses_new_seed(qapp, data_directory):
    data = create_data_scenario([1, 2, 3])
    with launch_window(data_directory, initial_scenario=data) as window:
        window.session.select_experiment("estimators")
        window.page.set_value("sample_size", 17)
        window.resize(790, 610)
        size = window.size()
    with launch_window(data_directory, seed=7) as window:
        assert (window.page.scenario.sample_size, window.page.scenario.seed) == (17, 7)
        assert window.height() == size.height()
    initial_scenario = scenario_files.create_default_scenario("estimators", 99)
    with launch_window(data_directory, seed=8, initial_scenario=initial_scenario) as window:
        assert window.page.scenario == initial_scenario
        assert window.session.get_document("intervals").scenario == data.replace_fields(seed=8)


def test_autosave_writes_each_column_once(qapp, data_directory, monkeypatch):
    monkeypatch.setattr(autosave, "SAVE_DELAY_MS", 1)
    state = Path(data_directory, "state.toml")
    columns = Path(data_directory, "columns")
    with launch_window(data_directory, initial_scenario=create_data_scenario(np.arange(50_000.0))) as window:
        window.page.set_value("sample_size", 17)
        wait_until(state.exists, 10)
        (column,) = columns.iterdir()
        written = column.stat()
        window.page.set_value("sample_size", 18)
        wait_until(lambda: "sample_size = 18" in state.read_text(encoding="utf-8"), 10)
        assert state.stat().st_size < 2000
        assert (column.stat().st_ino, column.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)
        window.page.set_value("population", "gaussian")
    assert not list(columns.iterdir())


def test_corrupt_entries_leave_valid_ones_intact(qapp, data_directory):
    with launch_window(data_directory, initial_scenario=create_data_scenario([1, 2, 3])):
        pass
    next(Path(data_directory, "columns").iterdir()).write_bytes(bytes(24))

    def corrupt_state(state):
        state["geometry"] = 3
        state["scenarios"] |= {
            "estimators": 5,
            "vectors": {"experiment": "vectors", "sample_size": "many", "penalty": 7},
            "consistency": {"experiment": "consistency", "tolerance": 0.25},
        }

    ConfigStore(data_directory).update("state", corrupt_state)
    with launch_window(data_directory) as window:
        vectors, consistency = (window.session.get_document(name).scenario for name in ("vectors", "consistency"))
        assert (vectors.penalty, consistency.tolerance) == (7, 0.25)
        assert window.page.scenario == scenario_files.create_default_scenario("intervals")
        assert "column file is damaged" in window.storage_error_bar.message_label.text()
