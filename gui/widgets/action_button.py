"""A push button for a QAction that a menu also shows."""

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton

from gui.widgets.controls import describe_widget


class ActionButton(QPushButton):
    """Triggers `action`, and mirrors its enabled and checked state. `kind` selects a style sheet rule."""

    def __init__(self, action: QAction, text: str, tooltip: str, kind: str = "") -> None:
        super().__init__(text)
        describe_widget(self, text, tooltip)
        self.setProperty("kind", kind)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._action = action
        self.clicked.connect(action.trigger)
        action.changed.connect(self._copy_action_state)
        self._copy_action_state()

    @Slot()
    def _copy_action_state(self) -> None:
        self.setEnabled(self._action.isEnabled())
        self.setCheckable(self._action.isCheckable())
        self.setChecked(self._action.isChecked())
