"""The item model of the results table."""

from collections.abc import Mapping
from typing import NamedTuple, override

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QObject,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QColor, QFont

from gui.forms.registry_fields import create_series_icon
from gui.theme import TEXT_PIXELS, Theme, get_colour
from gui.views.base import TableRow

NOISE_TOOLTIP = (
    "Simulation noise: how far another seed would move this figure. It is not the standard error being taught."
)
PART_CAPTIONS = {"simulated": "simulated", "mc_error": "± noise", "exact": "exact", "observed": ""}
_ROOT_INDEX = QModelIndex()

Align = Qt.AlignmentFlag
Role = Qt.ItemDataRole
type ModelIndex = QModelIndex | QPersistentModelIndex


class Column(NamedTuple):
    quantity: str
    part: str


class ColumnStyle(NamedTuple):
    font: QFont
    alignment: Qt.AlignmentFlag
    foreground: QColor
    background: QColor | None


class ResultsModel(QAbstractTableModel):
    """One row for each TableRow of a view. Column 0 holds the captions, and column i holds `columns[i - 1]`."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.columns: list[Column] = []
        self.column_styles: list[ColumnStyle] = []
        self.theme = Theme()
        self._titles: Mapping[str, str] = {}
        self._cells: list[list[dict[int, object]]] = []
        """The value of each role, by row and column. Qt calls `data` often, so that is only a lookup."""

    def reset_structure(
        self, table_rows: list[TableRow], columns: list[Column], titles: Mapping[str, str], theme: Theme
    ) -> None:
        """Replace the rows and columns, leaving every cell empty. `titles` is by quantity."""
        self.beginResetModel()
        self.columns = columns
        self.theme = theme
        self._titles = titles
        self.column_styles = [self._create_column_style(column) for column in range(1 + len(columns))]
        column_roles: list[dict[int, object]] = [
            {
                Role.FontRole: style.font,
                Role.TextAlignmentRole: style.alignment,
                Role.ForegroundRole: style.foreground,
                Role.BackgroundRole: style.background,
            }
            for style in self.column_styles
        ]
        self._cells = [[roles.copy() for roles in column_roles] for _ in table_rows]
        for cells, table_row in zip(self._cells, table_rows, strict=True):
            cells[0][Role.DecorationRole] = create_series_icon(theme, table_row.series_index)
        self.endResetModel()

    def get_part(self, column: int) -> str:
        """Return the key of `PART_CAPTIONS` for `column`, or "" for the caption column."""
        return self.columns[column - 1].part if column else ""

    def _create_column_style(self, column: int) -> ColumnStyle:
        part, colours = self.get_part(column), self.theme.colours
        font = QFont(self.theme.get_font(11 if part == "mc_error" else TEXT_PIXELS))
        if part not in ("", "mc_error"):
            font.setFeature(QFont.Tag("tnum"), 1)  # Tabular digits keep changing numbers aligned.
        quantities = list(dict.fromkeys(quantity for quantity, _ in self.columns))
        is_shaded = column > 0 and quantities.index(self.columns[column - 1].quantity) % 2 == 0
        return ColumnStyle(
            font,
            (Align.AlignLeft if part in ("", "mc_error") else Align.AlignRight) | Align.AlignVCenter,
            get_colour(colours.muted if part == "mc_error" else colours.foreground),
            get_colour(colours.panel) if is_shaded else None,
        )

    def get_text(self, row: int, column: int) -> str:
        return str(self._cells[row][column].get(Role.DisplayRole, ""))

    def get_title(self, column: int) -> str:
        return self._titles[self.columns[column - 1].quantity]

    def set_cell(self, row: int, column: int, text: str, tooltip: str) -> bool:
        """Return whether `text` differs from the cell's previous text."""
        cell = self._cells[row][column]
        cell[Role.ToolTipRole] = tooltip
        if cell.get(Role.DisplayRole) == text:
            return False
        cell[Role.DisplayRole] = text
        index = self.createIndex(row, column)
        self.dataChanged.emit(index, index)
        return True

    @override
    def rowCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self._cells)

    @override
    def columnCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else 1 + len(self.columns)

    @override
    def data(self, index: ModelIndex, role: int = Role.DisplayRole) -> object:
        return self._cells[index.row()][index.column()].get(role)

    @override
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> object:
        if orientation != Qt.Orientation.Horizontal or not 0 < section <= len(self.columns):
            return None
        if role in (Role.DisplayRole, Role.AccessibleTextRole):
            return f"{self.get_title(section)} {PART_CAPTIONS[self.get_part(section)]}".strip()
        if role == Role.ToolTipRole:
            return NOISE_TOOLTIP if self.get_part(section) == "mc_error" else "Click for what this means."
        return None
