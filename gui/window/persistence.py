"""Connects the window to the data directory: geometry, autosave, and what the user is told when storage fails."""

from collections.abc import Sequence

from PySide6.QtCore import QByteArray, QObject, Qt, Slot
from PySide6.QtWidgets import QMessageBox

from gui.session.autosave import Autosave
from gui.session.state_store import Layout, StateStore
from gui.window.main_window import MainWindow


class _StorageMonitor(QObject):
    """Its slots run on the GUI thread, whichever thread accessed the disk."""

    def __init__(self, window: MainWindow, autosave: Autosave, damage_messages: Sequence[str]) -> None:
        super().__init__(window)
        self._window = window
        self._autosave = autosave
        window.session.config.error_changed.connect(self.show_error)
        window.session.config.damage_found.connect(self.show_damage)
        window.confirm_close = self.confirm_close
        self.show_error()
        if damage_messages:
            self.show_damage(" ".join(damage_messages))

    @Slot()
    def show_error(self) -> None:
        error = self._window.session.config.error
        advice = "Your data, formulas and lesson answers are not being kept. Use File > Save and Save my answers."
        self._window.storage_error_bar.set_message(error and f"{advice} {error}")

    @Slot(str)
    def show_damage(self, message: str) -> None:
        has_unsaved_work = any(self._autosave.unsaved_work.directory.glob("*.toml"))
        self._window.storage_error_bar.set_message(
            f"{message} See File > Unsaved work." if has_unsaved_work else message
        )

    def confirm_close(self) -> bool:
        config = self._window.session.config
        config.flush()
        if self._autosave.save_now() and not config.has_unwritten_work:
            return True
        buttons = QMessageBox.StandardButton
        box = QMessageBox(QMessageBox.Icon.Warning, "Unsaved work", "", buttons.Discard | buttons.Cancel, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(
            f"Quit and discard your data, formulas and lesson answers? They can't be stored. {config.error}\n\n"
            "To keep them, cancel, then use File > Save and Lessons > Save my answers."
        )
        box.button(buttons.Discard).setText("Quit and discard")
        box.setDefaultButton(buttons.Cancel)
        box.finished.connect(box.deleteLater)
        return box.exec() == buttons.Discard


def attach_storage(window: MainWindow, store: StateStore, layout: Layout, damage_messages: Sequence[str]) -> Autosave:
    """Restore `layout`, show the `damage_messages` from reading the state, and keep `store` up to date."""
    window.restoreGeometry(QByteArray.fromBase64(layout.geometry.encode()))
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowFullScreen)

    def get_layout() -> Layout:
        return Layout(window.session.user_experiment, window.saveGeometry().toBase64().toStdString())

    autosave = Autosave(window.session, store, get_layout, window)
    window.session.content_displaced.connect(
        lambda: window.session.post_notice("Your earlier data and formulas are kept in File > Unsaved work")
    )
    _StorageMonitor(window, autosave, damage_messages)
    return autosave
