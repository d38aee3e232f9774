"""Windows that share a data directory keep each other's data."""

import pytest

from tests.gui.launch_helpers import (
    activate_window,
    get_population_values,
    launch_window,
    list_unsaved_work,
    recover_unsaved_work,
)
from tests.gui.session.helpers import (
    HEIGHTS,
    assert_has_work,
    close_process,
    discard_unsaved_work,
    enter_work,
    save_state,
    start_process,
    store_work,
)

pytestmark = pytest.mark.usefixtures("qapp", "qtbot")


def test_untouched_second_process_keeps_data_of_first(data_directory):
    with start_process() as first, start_process() as second:
        first(f"paste_column(window, {HEIGHTS})")
        close_process(first)
        close_process(second)
    with launch_window(data_directory) as window:
        assert get_population_values(window.page.scenario) == HEIGHTS


def test_two_processes_that_change_one_view_keep_both_data_sets(data_directory):
    with start_process() as first, start_process() as second:
        first(f"paste_column(window, {HEIGHTS})")
        second("paste_column(window, [1, 2, 4, 8])")
        close_process(first)
        close_process(second)
    with launch_window(data_directory) as window:
        current = get_population_values(window.page.scenario)
        recovered = get_population_values(recover_unsaved_work(window, "Estimators"))
    assert sorted([current, recovered]) == [[1, 2, 4, 8], HEIGHTS]


def test_discard_all_preserves_open_data_that_another_window_superseded(data_directory):
    with launch_window(data_directory) as first:
        with launch_window(data_directory) as second:
            activate_window(first)
            enter_work(first)
            save_state(first)
            second.page.set_value("sample_size", 17)
        discard_unsaved_work(first)
    with launch_window(data_directory) as window:
        assert window.page.scenario.sample_size == 17
        assert_has_work(recover_unsaved_work(window, "Estimators: height"))


def test_edit_of_same_data_in_another_window_creates_no_unsaved_work(data_directory):
    store_work(data_directory)
    with launch_window(data_directory) as first:
        with launch_window(data_directory) as second:
            second.page.set_value("sample_size", 17)
        assert list_unsaved_work(first) == []
