"""Runs slow file operations on a background thread."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Event

from PySide6.QtCore import QObject, Slot
from PySide6.QtWidgets import QProgressBar

from engine.core.cancellation import check_cancelled, enable_cancellation
from gui.session.garbage_collection import collect_garbage
from gui.widgets.controls import describe_widget
from gui.widgets.thread_notifier import ThreadNotifier

type ProgressCallback = Callable[[float], object]
"""Receives the completed proportion, from 0 to 1."""
type Task[T] = Callable[[ProgressCallback], T]
"""It must not refer to a widget, since the background thread may release the last reference to it."""

# One thread keeps writes in order. Python joins it at exit, so that a save completes or removes its temporary file.
_executor = ThreadPoolExecutor(1, "files")
_notifier = ThreadNotifier()


@dataclass
class _TaskState:
    """The state that both threads share."""

    cancel_event: Event = field(default_factory=Event)
    percent: int | None = None

    def set_progress(self, proportion: float) -> None:
        if (percent := round(100 * proportion)) != self.percent:
            self.percent = percent
            _notifier.notify()


def _run_task[T](task: Task[T], state: _TaskState) -> T:
    with enable_cancellation(state.cancel_event):
        check_cancelled()
        return task(state.set_progress)


def create_progress_bar() -> QProgressBar:
    return describe_widget(QProgressBar(textVisible=False, maximum=0), "Progress", "How far the work has come.")


class TaskRunner(QObject):
    """Runs one task at a time, and invokes its callbacks on the GUI thread. A cancelled task invokes no callback."""

    def __init__(
        self, parent: QObject, progress_bar: QProgressBar, on_error: Callable[[BaseException], object]
    ) -> None:
        super().__init__(parent)
        self._progress_bar = progress_bar
        self._on_error = on_error
        self._state = _TaskState()
        self._dispatch_if_done: Callable[[], None] | None = None
        _notifier.subscribe(self._on_task_updated)

    @property
    def is_busy(self) -> bool:
        return self._dispatch_if_done is not None

    def start[T](self, task: Task[T], on_result: Callable[[T], object]) -> None:
        """Cancel the current task and start `task`."""
        self.cancel()
        self._state = _TaskState()
        self._progress_bar.setMaximum(0)  # A busy indicator, until the task reports progress.
        future = _executor.submit(_run_task, task, self._state)
        self._dispatch_if_done = lambda: self._dispatch_result(future, on_result)
        future.add_done_callback(lambda _: _notifier.notify())

    def cancel(self) -> None:
        self._state.cancel_event.set()
        self._dispatch_if_done = None

    @Slot()
    def _on_task_updated(self) -> None:
        if not self._dispatch_if_done:
            return
        collect_garbage()
        if self._state.percent is not None:
            self._progress_bar.setMaximum(100)
            self._progress_bar.setValue(self._state.percent)
        self._dispatch_if_done()

    def _dispatch_result[T](self, future: Future[T], on_result: Callable[[T], object]) -> None:
        if not future.done():
            return
        self._dispatch_if_done = None
        if error := future.exception():
            self._on_error(error)
        else:
            on_result(future.result())
