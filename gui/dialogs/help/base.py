"""The base class and the article widget of the help dialogs."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLayout, QScrollArea, QWidget

from engine.lessons.markup import RichText
from gui.session.session import Session
from gui.theme import Theme
from gui.widgets.controls import create_button, describe_widget
from gui.widgets.layouts import create_column, create_container, create_row
from gui.widgets.rich_text import RichTextLabel


class HelpDialog(QDialog):
    """A modeless dialog with a Close button, deleted when it closes."""

    def __init__(self, session: Session, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.session = session
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        screen_size = parent.screen().availableSize()
        self.resize(
            min(session.theme.scale_pixels(660), screen_size.width() - 40),
            min(session.theme.scale_pixels(520), screen_size.height() - 80),
        )

    def set_contents(self, content: QWidget | QLayout) -> None:
        close_button = create_button("Close", "Close this window (Esc).", self.close)
        close_button.setAutoDefault(False)
        layout = create_column(content, 1, create_row(None, close_button), spacing=10)
        layout.setContentsMargins(14, 14, 14, 12)
        self.setLayout(layout)


class ArticleView(QScrollArea):
    """A scrollable list of sections, each a heading and its text."""

    def __init__(self, name: str) -> None:
        super().__init__(widgetResizable=True)
        describe_widget(self, name, "The arrow keys scroll it.")

    def set_sections(self, sections: list[tuple[RichText, RichText]], theme: Theme) -> None:
        section_layouts = [
            create_column(RichTextLabel(heading, theme, font_size=16), RichTextLabel(text, theme))
            for heading, text in sections
        ]
        self.setWidget(
            create_container(
                create_column(*section_layouts, None, spacing=theme.scale_pixels(14)), margins=(6, 0, 10, 0)
            )
        )
