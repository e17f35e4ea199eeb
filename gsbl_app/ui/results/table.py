"""A sortable table whose cells may hold formulas or bars. Only rows in view are worked out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.parts import Index, escaped, write
from gsbl_app.ui.widgets.typeset import paint_in_line

Role = Qt.ItemDataRole
_ROW_HEIGHT, _PADDING, _POINT_SIZE = 28, 6, 12


@dataclass(frozen=True)
class Column:
    """Each function takes a row. A column with no `width`, in letters, shares what is left.

    `formulas` gives (LaTeX, colour) pairs to paint in place of the text, where there are any.
    `bar` gives a share from 0 to 1. `key` sorts, where the text would sort wrongly.
    """

    title: str
    text: Callable[[Any], str]
    width: int = 0
    key: Callable[[Any], float] | None = None
    formulas: Callable[[Any], Sequence[tuple[str, str]]] | None = None
    bar: Callable[[Any], float] | None = None
    help: str = ""


class Table(QTableView):
    """`row_chosen` gives the row that was clicked, or on which Enter or Space was pressed."""

    row_chosen = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self._rows = _Rows(self)
        self.setModel(self._rows)
        self.setItemDelegate(_Cells(self, self._rows))
        self.setAccessibleName(name)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setTabKeyNavigation(False)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)
        self.clicked.connect(self._choose)

    def show_rows(
        self,
        columns: Sequence[Column],
        rows: Sequence[Any],
        marked: Callable[[Any], bool] = lambda row: False,
    ) -> None:
        """The user's sorting and place are kept while the columns stay the same."""
        header, place = self.horizontalHeader(), self.currentIndex()
        scrolled = self.verticalScrollBar().value()
        if [one.title for one in columns] != [one.title for one in self._rows.columns]:
            header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
            scrolled = 0
        self._rows.fill(columns, rows, marked)
        self._rows.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())
        letter = self.fontMetrics().horizontalAdvance("0")
        for k, one in enumerate(columns):
            mode = QHeaderView.ResizeMode.Fixed if one.width else QHeaderView.ResizeMode.Stretch
            header.setSectionResizeMode(k, mode)
            if one.width:
                header.resizeSection(k, one.width * letter + 2 * _PADDING)
        self.setCurrentIndex(self._rows.index(place.row(), place.column()))
        self.verticalScrollBar().setValue(scrolled)
        self._reveal([k for k, one in enumerate(self._rows.rows) if marked(one)])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        chosen = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)
        if chosen and self.currentIndex().isValid():
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _choose(self, index: QModelIndex) -> None:
        self.row_chosen.emit(self._rows.rows[index.row()])

    def _reveal(self, rows: list[int]) -> None:
        height = self.viewport().height()
        if rows and not any(0 <= self.rowViewportPosition(k) < height for k in rows):
            self.scrollTo(self._rows.index(rows[0], 0), QTableView.ScrollHint.PositionAtTop)


class _Rows(QAbstractTableModel):
    columns: Sequence[Column] = ()
    rows: Sequence[Any] = ()

    def fill(
        self, columns: Sequence[Column], rows: Sequence[Any], marked: Callable[[Any], bool]
    ) -> None:
        self.beginResetModel()
        self.columns, self.rows, self._marked = columns, rows, marked
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = self.columns[section]
        return {Role.DisplayRole: column.title, Role.ToolTipRole: column.help}.get(Role(role))

    def data(self, index: Index, role: int = Role.DisplayRole) -> object:
        row = self.rows[index.row()]
        if role == Role.BackgroundRole and self._marked(row):
            return QColor(theme.ACCENT_TINT)
        if role in (Role.DisplayRole, Role.ToolTipRole):
            text = self.columns[index.column()].text(row)
            return escaped(text) if role == Role.ToolTipRole else text
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if 0 <= column < len(self.columns):
            key = self.columns[column].key or self.columns[column].text
            self.beginResetModel()
            self.rows = sorted(self.rows, key=key, reverse=order == Qt.SortOrder.DescendingOrder)
            self.endResetModel()


class _Cells(QStyledItemDelegate):
    def __init__(self, table: Table, rows: _Rows) -> None:
        super().__init__(table)
        self._table, self._rows = table, rows

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        column, row = self._rows.columns[index.column()], self._rows.rows[index.row()]
        cell = QRectF(option.rect)
        inner = cell.adjusted(_PADDING, 1, -_PADDING, -1)
        painter.save()
        painter.fillRect(cell, index.data(Role.BackgroundRole) or QColor(theme.SURFACE))
        focused = self._table.hasFocus() and self._table.currentIndex().row() == index.row()
        painter.setPen(QColor(theme.ACCENT if focused else theme.GRID))
        painter.drawLine(cell.bottomLeft() - QPointF(0, 1), cell.bottomRight() - QPointF(0, 1))
        if column.bar:
            bar = inner.adjusted(-3, 4, (column.bar(row) - 1) * (inner.width() + 3), -5)
            painter.fillRect(bar, theme.translucent(theme.ACCENT, 0.25))
        if not (formulas := column.formulas(row) if column.formulas else ()):
            write(painter, inner, column.text(row), theme.TEXT)
        else:
            paint_in_line(self._table.viewport(), painter, inner, formulas, _POINT_SIZE)
        painter.restore()
