"""Save and the origin file never drop the only copy of the user's data."""

from pathlib import Path

import pytest
from PySide6.QtWidgets import QFileDialog

from engine.io import scenario_files
from gui.session.origin import can_overwrite
from tests.gui.file_helpers import (
    drop_file,
    press_shortcut,
    wait_for_dialog,
    wait_for_tasks,
)
from tests.gui.input_helpers import click_widget, select_item
from tests.gui.launch_helpers import (
    get_population_values,
    list_unsaved_work,
    paste_column,
    recover_unsaved_work,
)
from tests.gui.session.helpers import (
    EXAMPLE,
    HEIGHTS,
    assert_has_work,
    enter_work,
    save_as,
    submit_first_answer,
)

pytestmark = pytest.mark.usefixtures("qapp", "qtbot")


@pytest.mark.parametrize("experiment", ["estimators", "intervals"])
def test_save_after_lesson_writes_user_scenario(window, tmp_path, experiment):
    window.session.select_experiment(experiment)
    save_as(window, path := tmp_path / "my-class.toml")
    window.page.set_value("sample_size", 17)
    expected = window.page.scenario
    click_widget(submit_first_answer(window).close_button)
    press_shortcut(window, "Ctrl+S")
    wait_for_tasks(window)
    assert scenario_files.load_scenario(path) == expected


@pytest.mark.parametrize(
    "replace_scenario",
    [submit_first_answer, lambda window: select_item(window.page.sidebar.example_combo, EXAMPLE)],
)
def test_save_of_unrelated_scenario_asks_for_another_file(window, tmp_path, replace_scenario):
    enter_work(window)
    save_as(window, path := tmp_path / "my-class.toml")
    replace_scenario(window)
    press_shortcut(window, "Ctrl+S")
    wait_for_dialog(window, QFileDialog).reject()
    assert_has_work(scenario_files.load_scenario(path))
    assert list_unsaved_work(window) == []


@pytest.mark.parametrize(
    "remove_column",
    [
        lambda window: select_item(window.page.sidebar.fields["population"].combo_box, "Gaussian"),
        lambda window: paste_column(window, [1, 2, 4]),
    ],
    ids=["population", "paste"],
)
def test_column_overwritten_by_save_becomes_unsaved_work(window, tmp_path, remove_column):
    enter_work(window)
    save_as(window, path := tmp_path / "my-class.toml")
    remove_column(window)
    assert list_unsaved_work(window) == []
    press_shortcut(window, "Ctrl+S")
    wait_for_tasks(window)
    assert scenario_files.load_scenario(path) == window.page.scenario
    assert_has_work(recover_unsaved_work(window, "Estimators: height"))


@pytest.mark.parametrize(
    "change_file",
    [Path.unlink, lambda path: path.write_text('experiment = "vectors"', encoding="utf-8")],
    ids=["deleted", "overwritten"],
)
def test_data_missing_from_origin_file_become_unsaved_work(window, tmp_path, change_file):
    enter_work(window)
    save_as(window, path := tmp_path / "my-class.toml")
    change_file(path)
    select_item(window.page.sidebar.example_combo, EXAMPLE)
    assert_has_work(recover_unsaved_work(window, "Estimators: height"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('title = "#1"\npopulation = {name = "data", column = "x", values = [1, 2]}', True),
        ('title = "#1"  # Week 1\npopulation = {name = "data", column = "x", values = [1, 2]}', False),
        ('title = "#1"\npopulation = {name = "data", column = "x", values = [1, 3]}', False),
        ('title = "#1"\npopulation = {name = "data", column = "x", file = "x.csv"}', False),
        ("title = [", False),
    ],
    ids=["equal", "comment", "modified", "data file", "invalid"],
)
def test_save_overwrites_only_equal_scenario_without_comments_or_data_file(tmp_path, text, expected):
    (tmp_path / "x.csv").write_text("x\n1\n2\n", encoding="utf-8")
    (path := tmp_path / "scenario.toml").write_text(f'experiment = "estimators"\n{text}', encoding="utf-8")
    population = {"name": "data", "column": "x", "values": [1, 2]}
    scenario = scenario_files.from_dict({"experiment": "estimators", "title": "#1", "population": population})
    assert can_overwrite(path, scenario) is expected


@pytest.mark.parametrize("is_deleted", [True, False])
def test_column_from_data_file_becomes_unsaved_work_only_if_that_file_is_deleted(window, tmp_path, is_deleted):
    (data_path := tmp_path / "class.csv").write_text("height\n170\n181\n164\n", encoding="utf-8")
    text = 'experiment = "estimators"\npopulation = {name = "data", file = "class.csv"}'
    (path := tmp_path / "class.toml").write_text(text, encoding="utf-8")
    drop_file(window, path)
    wait_for_tasks(window)
    assert get_population_values(window.page.scenario) == HEIGHTS
    if is_deleted:
        data_path.unlink()
    select_item(window.page.sidebar.example_combo, EXAMPLE)
    assert len(list_unsaved_work(window)) == (1 if is_deleted else 0)
