"""Widgets that display rich text: a label and a radio button."""

import math
from typing import override

from PySide6.QtCore import QPoint, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QLabel, QRadioButton, QSizePolicy

from engine.lessons.markup import RichText, to_plain_text
from gui.theme import Theme, get_colour
from gui.widgets.controls import describe_widget
from gui.widgets.exception_guard import report_exceptions
from gui.widgets.text_layout import TextLine, get_total_height, layout_text, paint_lines

FONT_PIXELS = 14


def _create_size_policy() -> QSizePolicy:
    policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    policy.setHeightForWidth(True)
    return policy


class RichTextLabel(QLabel):
    """A word-wrapped label with formulas. With `border_colour` it is drawn as a card with a left border."""

    def __init__(
        self,
        rich_text: RichText,
        theme: Theme,
        *,
        font_size: float = FONT_PIXELS,
        text_colour: str = "",
        border_colour: str = "",
    ) -> None:
        super().__init__()
        self.setAccessibleName(to_plain_text(rich_text))
        self.rich_text = rich_text
        self.theme = theme
        self._font_size = theme.scale_pixels(font_size)
        self._text_colour = text_colour or theme.colours.foreground
        self._border_colour = border_colour
        self._padding = theme.scale_pixels(7) if border_colour else 0
        self.setSizePolicy(_create_size_policy())

    def _get_lines(self, width: int) -> list[TextLine]:
        return layout_text(self.rich_text, self._font_size, max(40, width - 2.5 * self._padding))

    @override
    def heightForWidth(self, width: int) -> int:
        return math.ceil(get_total_height(self._get_lines(width))) + 2 * self._padding

    @override
    @report_exceptions
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self._border_colour:
                painter.fillRect(self.rect(), get_colour(self.theme.colours.background))
                painter.fillRect(0, 0, self.theme.scale_pixels(3), self.height(), get_colour(self._border_colour))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_lines(painter, self._get_lines(self.width()), 1.6 * self._padding, self._padding, self._text_colour)


class ChoiceButton(QRadioButton):
    """One option of a multiple-choice question, drawn as a card with `letter` in a badge."""

    def __init__(self, letter: str, rich_text: RichText, theme: Theme) -> None:
        super().__init__()
        self.letter = letter
        self.rich_text = rich_text
        self.theme = theme
        describe_widget(
            self,
            f"{letter}. {to_plain_text(rich_text)}",
            f"Predict this. The arrow keys and the key {letter} also choose.",
        )
        self.setSizePolicy(_create_size_policy())
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def _get_lines(self, width: int) -> list[TextLine]:
        return layout_text(
            self.rich_text, self.theme.scale_pixels(FONT_PIXELS), max(40, width - self.theme.scale_pixels(40))
        )

    @override
    def heightForWidth(self, width: int) -> int:
        return math.ceil(get_total_height(self._get_lines(width))) + 2 * self.theme.scale_pixels(6)

    @override
    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)

    @override
    def hitButton(self, position: QPoint) -> bool:
        return True

    @override
    @report_exceptions
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = self.theme.colours
        px = self.theme.scale_pixels
        is_checked = self.isChecked()
        border_colour = colours.accent if is_checked else colours.outline
        if self.hasFocus():
            border_colour = colours.foreground
        centre = QPointF(px(17), px(6) + 0.7 * px(FONT_PIXELS))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(get_colour(border_colour), 1.6 if self.hasFocus() else 1))
            painter.setBrush(get_colour(colours.highlight if is_checked else colours.background))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), px(5), px(5))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(get_colour(colours.accent if is_checked else colours.divider))
            painter.drawEllipse(centre, px(10), px(10))
            painter.setPen(get_colour(colours.background if is_checked else colours.foreground))
            painter.setFont(self.theme.get_font(12, bold=True))
            badge = QRectF(centre.x() - px(10), centre.y() - px(10), 2 * px(10), 2 * px(10))
            painter.drawText(badge, Qt.AlignmentFlag.AlignCenter, self.letter)
            paint_lines(painter, self._get_lines(self.width()), px(34), px(6), colours.foreground)
