import re
import tomllib
from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtTest import QTest

from engine import __version__
from engine.lessons.markup import parse_markup
from engine.simulation.results import QUANTITY_TITLES
from engine.tables.columns import DATASETS
from gui.dialogs.help.about import AboutDialog
from gui.dialogs.help.glossary import GlossaryDialog, load_terms
from gui.dialogs.help.shortcuts import ShortcutsDialog, list_shortcuts
from gui.widgets import typesetting
from tests.gui.file_helpers import wait_for_dialog
from tests.gui.input_helpers import LEFT_BUTTON, run_to_end
from tests.gui.lesson_helpers import get_visible_text, press_keys


def test_every_quantity_has_glossary_entry_with_valid_formulas(qapp):
    assert {*QUANTITY_TITLES, "mc_error"} <= load_terms().keys()
    formulas = {
        span.text
        for term in load_terms().values()
        for paragraph in parse_markup(term["text"])
        for span in paragraph
        if span.is_latex
    }
    assert formulas
    assert all(typesetting.create_renderer(latex, "#000000").isValid() for latex in formulas)


def test_click_on_column_header_opens_glossary_entry(window):
    run_to_end(window)
    table = window.page.results_table
    for column in (1, len(table.model().columns) // 2):
        header = table.horizontalHeader()
        QTest.mouseClick(header.viewport(), LEFT_BUTTON, pos=QPoint(header.sectionViewportPosition(column) + 5, 5))
        assert get_visible_text(wait_for_dialog(window, GlossaryDialog)).startswith(
            load_terms()[table.model().columns[column - 1][0]]["title"]
        )
    assert len(window.findChildren(GlossaryDialog)) == 1


def test_search_filters_glossary(window):
    press_keys("F1")
    glossary = wait_for_dialog(window, GlossaryDialog)
    QTest.keyClicks(glossary.search_edit, "monte carlo")
    assert get_visible_text(glossary).startswith("Simulation noise")
    QTest.keyClicks(glossary.search_edit, "zz")
    assert get_visible_text(glossary).startswith("Nothing found")


def test_every_shortcut_is_listed_and_unique(window):
    press_keys("Ctrl+/")
    assert wait_for_dialog(window, ShortcutsDialog).tree.topLevelItem(0).text(0) == "File"
    native = QKeySequence.SequenceFormat.NativeText
    assigned_keys = [key.toString(native) for action in window.findChildren(QAction) for key in action.shortcuts()]
    listed_keys = {
        key for group in list_shortcuts(window.menuBar()).values() for _, text in group for key in text.split("  or  ")
    }
    assert {action.shortcut().toString(native) for action in window.findChildren(QAction)} - listed_keys == {""}
    assert len(assigned_keys) == len(set(assigned_keys))


def test_about_lists_version_libraries_and_data_sets(window):
    press_keys("Alt+H", "A")
    text = get_visible_text(wait_for_dialog(window, AboutDialog)).lower()
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))["project"]
    libraries = [re.match(r"[\w-]+", line)[0].removesuffix("-Essentials").lower() for line in project["dependencies"]]
    assert [name for name in [__version__, "mit licence", *libraries, *DATASETS] if name not in text] == []


def test_enter_in_table_column_opens_its_glossary_entry(window):
    run_to_end(window)
    table = window.page.results_table
    table.setCurrentIndex(table.model().index(0, 2))
    table.setFocus()
    press_keys("Return")
    assert get_visible_text(wait_for_dialog(window, GlossaryDialog)).startswith("Simulation noise")
