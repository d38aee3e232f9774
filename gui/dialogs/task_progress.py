"""A dialog that runs one background task, and appears with a progress bar if the task is slow."""

from collections.abc import Callable
from typing import override

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from engine.core.errors import InputError
from gui.dialogs.base import SessionDialog
from gui.dialogs.task_runner import Task, TaskRunner, create_progress_bar
from gui.session.session import Session
from gui.widgets.controls import create_button, create_label
from gui.widgets.layouts import create_row

SHOW_DELAY_MS = 250


class TaskProgressDialog(SessionDialog):
    """Unless `is_cancellable`, the task runs to completion even if the application closes."""

    def __init__(self, session: Session, parent: QWidget, text: str, *, is_cancellable: bool = True) -> None:
        super().__init__(session, parent, "Estimator Lab")
        self._is_cancellable = is_cancellable
        progress_bar = create_progress_bar()
        self.cancel_button = create_button("Cancel", "Stop, and leave everything as it was.", self.reject)
        self.set_contents(create_label(text, wrap=True), progress_bar, create_row(None, self.cancel_button))
        self.setMinimumWidth(session.theme.scale_pixels(380))
        self.cancel_button.setVisible(is_cancellable)
        self.task_runner = TaskRunner(self, progress_bar, self._on_error)

    def start[T](self, task: Task[T], on_result: Callable[[T], object]) -> None:
        """Run `task`, and pass its result to `on_result`. An exception is reported to the session."""

        def finish(result: T) -> None:
            self.accept()
            on_result(result)

        self.task_runner.start(task, finish)
        QTimer.singleShot(SHOW_DELAY_MS, self, self._open_if_busy)

    def _open_if_busy(self) -> None:
        if self.task_runner.is_busy:
            self.open()

    @override
    def reject(self) -> None:
        if self._is_cancellable:
            self.task_runner.cancel()
            super().reject()
        else:
            self.hide()

    def _on_error(self, error: BaseException) -> None:
        self.accept()
        if isinstance(error, InputError):
            self.session.post_error(str(error))
        else:
            self.session.report_exception(error)
