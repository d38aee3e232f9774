"""The label for the summary sentence above the plots."""

from typing import override

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFontMetrics, QResizeEvent
from PySide6.QtWidgets import QLabel, QSizePolicy

from gui.theme import Theme
from gui.widgets.exception_guard import report_exceptions

FONT_SIZES = (15, 14, 13, 12, 11, 10)


class SummaryLabel(QLabel):
    """Reduces its font size for long text, so that the plots keep their position. It grows only as a last resort."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._theme = Theme()

    def set_summary(self, text: str, theme: Theme) -> None:
        if (text, theme) != (self.text(), self._theme):
            self._theme = theme
            self.setText(text)
            self._update_font_size()

    def _measure_height(self, size: int) -> int:
        metrics = QFontMetrics(self._theme.get_font(size))
        return metrics.boundingRect(QRect(0, 0, self.width(), 0), Qt.TextFlag.TextWordWrap, self.text()).height()

    def _is_fitting(self, size: int) -> bool:
        return self._measure_height(size) <= self._theme.scale_pixels(44)

    def _update_font_size(self) -> None:
        self.setFixedHeight(
            max(self._theme.scale_pixels(44), min(self._measure_height(FONT_SIZES[-1]), self._theme.scale_pixels(88)))
        )
        style = f"font-size: {self._theme.scale_pixels(next(filter(self._is_fitting, FONT_SIZES), FONT_SIZES[-1]))}px"
        if style != self.styleSheet():
            self.setStyleSheet(style)

    @override
    @report_exceptions
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_font_size()
