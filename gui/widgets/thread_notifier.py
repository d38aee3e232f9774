"""Notification of GUI objects from a background thread."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, Signal


class ThreadNotifier(QObject):
    """Create it at module level, so that a background thread never holds a reference to a widget."""

    _notified = Signal()

    def subscribe(self, slot: Callable[[], None]) -> None:
        """Call `slot`, a @Slot method of a GUI object, from the event loop after each `notify`."""
        self._notified.connect(slot, Qt.ConnectionType.QueuedConnection)

    def notify(self) -> None:
        """Queue a call of each subscribed slot. Thread-safe."""
        self._notified.emit()
