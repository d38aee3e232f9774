"""A bar that shows an error without a traceback or a modal dialog."""

__lazy_modules__ = ["gui.session.error_log"]

import platform
import traceback

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QWidget

from engine import __version__
from engine.core.errors import InputError
from gui.session.error_log import log_error
from gui.widgets.controls import create_button, create_label
from gui.widgets.layouts import create_row


class ErrorBar(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("problem")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.message_label = create_label(wrap=True)
        self.details = ""
        self.copy_button = create_button(
            "Copy details", "Copy a report of the error, to send to the developers.", self._copy_details
        )
        dismiss_button = create_button("Dismiss", "Hide this message.", self.hide)
        layout = create_row(self.message_label, 1, self.copy_button, dismiss_button)
        layout.setContentsMargins(12, 4, 8, 4)
        self.setLayout(layout)
        self.hide()

    def _copy_details(self) -> None:
        QApplication.clipboard().setText(self.details)

    def set_message(self, message: str, details: str = "") -> None:
        """Show `message`, with a button that copies any `details`. An empty message hides the bar."""
        self.message_label.setText(message)
        self.details = details
        self.copy_button.setVisible(bool(details))
        self.setVisible(bool(message))

    def show_exception(self, error: BaseException) -> None:
        """Show the message of an InputError. Log any other exception, and show a generic message."""
        if isinstance(error, InputError):
            self.set_message(error.message)
            return
        details = f"Estimator Lab {__version__} on {platform.platform()}\n{''.join(traceback.format_exception(error))}"
        if details == self.details and not self.isHidden():
            return
        if isinstance(error, MemoryError):
            message = "There is not enough memory for this. Change a setting to carry on."
        else:
            message = "Something went wrong inside Estimator Lab. Change a setting to carry on."
        if log_path := log_error(details):
            message += f" The details are saved in {log_path}."
        self.set_message(message, details)
