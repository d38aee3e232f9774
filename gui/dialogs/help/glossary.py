"""The glossary: a searchable list of terms, and the definition of the selected one."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QListWidget, QWidget

import resources
from engine.core.files import parse_toml
from engine.lessons.markup import from_plain_text, parse_markup
from gui.dialogs.help.base import ArticleView, HelpDialog
from gui.session.session import Session
from gui.widgets.controls import describe_widget
from gui.widgets.layouts import create_column, create_row


@cache
def load_terms() -> dict[str, dict[str, str]]:
    """Return the title and text of each term by id, sorted by title."""
    entries = parse_toml((resources.DIRECTORY / "glossary.toml").read_text(encoding="utf-8"))
    return dict(sorted(entries.items(), key=lambda entry: entry[1]["title"].casefold()))


class GlossaryDialog(HelpDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session, parent, "Glossary")
        self.term_ids: list[str] = []
        self.search_edit = describe_widget(
            QLineEdit(placeholderText="Search"), "Search", "List the terms that mention this."
        )
        self.term_list = describe_widget(QListWidget(), "Terms", "Pick a term to read.")
        self.article = ArticleView("Meaning")
        self.term_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.set_contents(create_row(create_column(self.search_edit, self.term_list), 1, self.article, 2, spacing=12))
        self.search_edit.textChanged.connect(self._filter_terms)
        self.term_list.currentRowChanged.connect(self._show_term)
        self._filter_terms("")

    def select_term(self, term_id: str) -> None:
        self.search_edit.clear()
        self.term_list.setCurrentRow(self.term_ids.index(term_id))
        self.term_list.setFocus()

    def _filter_terms(self, query: str) -> None:
        """List the terms that contain `query`, with title matches first."""
        query = query.strip().casefold()
        matching_ids = (
            term_id
            for key in ("title", "text")
            for term_id, term in load_terms().items()
            if query in term[key].casefold()
        )
        self.term_list.clear()
        self.term_ids = list(dict.fromkeys(matching_ids))
        self.term_list.addItems([load_terms()[term_id]["title"] for term_id in self.term_ids])
        self.term_list.setCurrentRow(0)

    def _show_term(self, row_index: int) -> None:
        term = (
            load_terms()[self.term_ids[row_index]]
            if row_index >= 0
            else {"title": "Nothing found", "text": "Try a shorter word."}
        )
        self.article.set_sections(
            [(from_plain_text(term["title"], bold=True), parse_markup(term["text"]))], self.session.theme
        )
