"""The base class and the layout helpers of dialogs."""

from typing import override

from PySide6.QtWidgets import QDialog, QLayout, QPushButton, QWidget

from gui.session.session import Session
from gui.widgets.controls import create_label
from gui.widgets.exception_guard import report_exceptions
from gui.widgets.layouts import create_column, create_container, update_tab_order


class SessionDialog(QDialog):
    """A dialog that is rejected when the session closes, and deleted when it finishes."""

    def __init__(self, session: Session, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.session = session
        self.setWindowTitle(title)
        self.setAccessibleName(title)
        session.closing.connect(self._on_session_closing)
        self.finished.connect(self.deleteLater)

    def _on_session_closing(self) -> None:
        # If `reject` were connected directly, a Python override would still be called after the dialog is deleted.
        self.reject()

    @override
    def open(self) -> None:
        """Suspend the run while the dialog is open, since redrawing plots during a file read would delay its input."""
        self.session.suspend_run()
        self.finished.connect(self._on_finished)
        super().open()

    def _on_finished(self) -> None:
        self.session.resume_run()

    def set_contents(self, *items: QWidget | QLayout | int | None) -> None:
        layout = create_column(*items, spacing=self.session.theme.scale_pixels(10))
        layout.setContentsMargins(*[self.session.theme.scale_pixels(16)] * 4)
        self.setLayout(layout)

    def resize_within_screen(self, width: int, height: int) -> None:
        screen_size = self.screen().availableSize()
        px = self.session.theme.scale_pixels
        self.resize(min(px(width), screen_size.width() - 20), min(px(height), screen_size.height() - 60))

    @override
    @report_exceptions
    def focusNextPrevChild(self, forward: bool) -> bool:
        update_tab_order(self)
        return super().focusNextPrevChild(forward)


def add_caption(widget: QWidget) -> QWidget:
    """Return a container with `widget` under a label that shows its accessible name."""
    caption = create_label(widget.accessibleName(), "quiet")
    caption.setBuddy(widget)
    return create_container(create_column(caption, widget, spacing=2))


def set_default_button(button: QPushButton) -> QPushButton:
    """Make Enter activate `button`, and return it."""
    button.setDefault(True)
    return button
