"""A read-only table of plain text."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QBrush
from PySide6.QtWidgets import QAbstractItemView, QTableWidget, QTableWidgetItem

from gui.theme import Theme, get_colour
from gui.widgets.controls import describe_widget

MAX_COLUMN_WIDTH = 320


class TextTable(QTableWidget):
    """Qt stores the cells, since a Python model would wait for the GIL at each cell while a file is being read."""

    def __init__(self, name: str, tooltip: str, theme: Theme) -> None:
        super().__init__()
        describe_widget(self, name, tooltip)
        self.theme = theme
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        self.verticalHeader().setDefaultSectionSize(theme.scale_pixels(22))
        self.verticalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setResizeContentsPrecision(200)
        colours = theme.colours
        self.setStyleSheet(
            f"QTableWidget {{ border: 1px solid {colours.outline}; gridline-color: {colours.divider} }}"
            "QHeaderView::section, QTableCornerButton::section {"
            f" background: {colours.panel}; color: {colours.muted};"
            f" border: none; border-right: 1px solid {colours.divider}; border-bottom: 1px solid {colours.divider};"
            " padding: 3px 8px }"
            f"QHeaderView::section:horizontal {{ color: {colours.foreground}; font-weight: 600 }}"
        )

    def set_contents(
        self, names: Sequence[str], rows: Sequence[Sequence[str]], numeric_names: Collection[str] = ()
    ) -> None:
        """Show `rows` under `names`, right-aligning `numeric_names`. Reusing the items preserves the selection."""
        is_reshaped = (len(rows), len(names)) != (self.rowCount(), self.columnCount())
        self.setRowCount(len(rows))
        self.setColumnCount(len(names))
        self.setHorizontalHeaderLabels(list(names))
        for column_index, name in enumerate(names):
            horizontal_alignment = Qt.AlignmentFlag.AlignRight if name in numeric_names else Qt.AlignmentFlag.AlignLeft
            alignment = horizontal_alignment | Qt.AlignmentFlag.AlignVCenter
            if header_item := self.horizontalHeaderItem(column_index):
                header_item.setTextAlignment(alignment)
            for row_index, cells in enumerate(rows):
                if item := self.item(row_index, column_index):
                    item.setText(cells[column_index])
                else:
                    item = QTableWidgetItem(cells[column_index])
                    item.setTextAlignment(alignment)
                    self.setItem(row_index, column_index, item)
            if is_reshaped:
                self.resizeColumnToContents(column_index)
                self.setColumnWidth(
                    column_index, min(self.columnWidth(column_index) + 14, self.theme.scale_pixels(MAX_COLUMN_WIDTH))
                )

    def strike_out_rows(self, rows: Collection[int]) -> None:
        """Strike out the rows whose indices are in `rows`, and restore the others."""
        for row_index in range(self.rowCount()):
            font = self.font()
            font.setStrikeOut(row_index in rows)
            brush = QBrush(get_colour(self.theme.colours.muted)) if row_index in rows else QBrush()
            for item in filter(None, (self.item(row_index, index) for index in range(self.columnCount()))):
                item.setFont(font)
                item.setForeground(brush)

    def highlight_columns(self, columns: Collection[int]) -> None:
        for column_index in range(self.columnCount()):
            brush = QBrush(get_colour(self.theme.colours.highlight)) if column_index in columns else QBrush()
            for item in filter(None, (self.item(row_index, column_index) for row_index in range(self.rowCount()))):
                item.setBackground(brush)
