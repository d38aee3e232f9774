"""The version, the licences and the data credits."""

import platform
from collections.abc import Iterator

from PySide6.QtCore import qVersion
from PySide6.QtWidgets import QPlainTextEdit, QTabWidget, QWidget

import resources
from engine import __version__
from engine.lessons.markup import RichText, Span, from_plain_text
from gui.dialogs.help.base import ArticleView, HelpDialog
from gui.session.session import Session
from gui.widgets.controls import describe_widget

LIBRARIES = {
    "GNU LGPL, version 3": "Qt, and Qt for Python (PySide6, Shiboken). They are used unchanged, as shared libraries "
    "that you may replace. Their source is at download.qt.io.",
    "BSD 3-Clause": "NumPy and SciPy, with the libraries that they bundle under licences of their own.",
    "MIT": "pyqtgraph, pydantic, tomli-w, ziamath, ziafont, latex2mathml, beautifulsoup4, soupsieve "
    "and python-calamine.",
    "SIL Open Font License 1.1": "The Inter font, and the STIX Two Math font that comes with ziamath.",
    "PSF License": "Python.",
}


def _format_entry(name: str, text: str) -> RichText:
    return ((Span(f"{name}: ", is_bold=True), Span(text)),)


def read_data_credits() -> Iterator[tuple[str, str]]:
    """Yield the file name and the credit of each data set in CREDITS.md."""
    lines = (resources.DIRECTORY / "datasets" / "CREDITS.md").read_text(encoding="utf-8").replace("`", "").splitlines()
    for line in [line for line in lines if line.startswith("|")][2:]:
        file_name, row_count, collector, source, licence = (cell.strip() for cell in line.strip("|").split("|"))
        yield file_name, f"{row_count} rows. Measured by {collector}. From {source}. Licence: {licence}."


class AboutDialog(HelpDialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session, parent, "About Estimator Lab")
        introduction = (
            "Estimators, bias, variance, intervals and consistency, taught by live simulation.",
            "Free software under the MIT licence, with no warranty. It never uses the network.",
            f"Running on Python {platform.python_version()} and Qt {qVersion()}.",
        )
        sections = {
            f"Estimator Lab {__version__}": [from_plain_text(line) for line in introduction],
            "Libraries and fonts": [_format_entry(*item) for item in LIBRARIES.items()],
            "Data": [_format_entry(*item) for item in read_data_credits()],
        }
        article = ArticleView("About")
        article.set_sections(
            [(from_plain_text(name, bold=True), sum(parts, ())) for name, parts in sections.items()], session.theme
        )
        font_licence = describe_widget(QPlainTextEdit(readOnly=True), "Font licence", "The licence of the Inter font.")
        font_licence.setPlainText((resources.DIRECTORY / "fonts" / "LICENSE.txt").read_text(encoding="utf-8"))
        font_licence.setTabChangesFocus(True)
        tabs = QTabWidget(documentMode=True)
        describe_widget(tabs.tabBar(), "Pages", "About the app, and the font's licence in full.").setDrawBase(False)
        tabs.addTab(article, "About")
        tabs.addTab(font_licence, "Font licence")
        self.set_contents(tabs)
