"""The confirmation prompt for destructive actions."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from gui.widgets.controls import describe_widget


def confirm_discard(parent: QWidget, action: str, question: str, details: str, discard: Callable[[], object]) -> None:
    """Call `discard` if the user presses the button labelled `action`. Enter and Esc cancel."""
    box = QMessageBox(parent, text=question, textFormat=Qt.TextFormat.PlainText, informativeText=details)
    box.setWindowTitle(action)
    describe_widget(box.addButton(action, QMessageBox.ButtonRole.AcceptRole), action, details)
    cancel_button = describe_widget(box.addButton(QMessageBox.StandardButton.Cancel), "Cancel", "Change nothing.")
    box.setDefaultButton(cancel_button)
    box.accepted.connect(lambda: discard())
    box.finished.connect(box.deleteLater)
    box.open()
