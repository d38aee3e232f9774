"""A temporary notification that confirms an operation with no other visible effect."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QAccessible, QAccessibleAnnouncementEvent
from PySide6.QtWidgets import QLabel, QWidget

from gui.theme import Theme
from gui.widgets.controls import create_label
from gui.widgets.layouts import discard_widget

DISPLAY_MS = 3500


def show_toast(window: QWidget, text: str, theme: Theme) -> None:
    """Show `text` briefly at the bottom of `window`, replacing any earlier toast."""
    for earlier in window.findChildren(QLabel, "notice"):
        discard_widget(earlier)
    notice, colours = create_label(text), theme.colours
    notice.setObjectName("notice")
    notice.setParent(window)
    notice.setStyleSheet(
        f"color: {colours.background}; background: {colours.foreground}; border-radius: 6px; padding: 8px 14px"
    )
    notice.adjustSize()
    notice.move(
        max(0, window.width() - notice.width()) // 2, window.height() - notice.height() - theme.scale_pixels(64)
    )
    notice.show()
    QAccessible.updateAccessibility(QAccessibleAnnouncementEvent(notice, text))
    QTimer.singleShot(DISPLAY_MS, notice, notice.deleteLater)
