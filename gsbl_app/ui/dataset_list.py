"""The list of datasets. Only the rows in sight are ever drawn, so it may be long."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QAbstractListModel, QItemSelectionModel, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from gsbl_app.document import Document
from gsbl_app.ui import theme
from gsbl_app.ui.readiness import assess
from gsbl_app.ui.steps import State
from gsbl_app.ui.widgets.badge import paint_badge
from gsbl_app.ui.widgets.parts import Index, escaped, write
from gsbl_app.ui.widgets.shades import field_image
from gsbl_app.ui.widgets.traces import Trace, paint_trace, thinned
from gsbl_engine.core.dataset import Column
from gsbl_engine.core.wording import counted
from gsbl_engine.export.field_maps import column_map
from gsbl_engine.library.roles import find_column
from gsbl_engine.project.contents import Entry

_Data = Qt.ItemDataRole
_ROW_HEIGHT = 42
_SPARKLINE = QRect(30, 8, 56, 26)
_TEXT_LEFT = 98
_BADGE = 16


class DatasetModel(QAbstractListModel):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._inputs = document.inputs
        self._traces: dict[tuple[int, str, int], Trace | QImage | None] = {}
        self.entries: tuple[Entry, ...] = ()
        self.readiness = assess(self._inputs)

    def refresh(self) -> None:
        resized = len(self.entries) != len(self._document.entries)
        if resized:
            self.beginResetModel()
        self._inputs, self.entries = self._document.inputs, self._document.entries
        self.readiness = assess(self._inputs)
        self._traces.clear()
        if resized:
            self.endResetModel()
        else:
            self.dataChanged.emit(self.index(0), self.index(len(self.entries) - 1))

    def colour(self, entry: Entry) -> str:
        return self.readiness.colours.get(entry.name, theme.FAINT)

    def column_of(self, row: int, symbol: str) -> Column | None:
        return find_column(self.readiness.columns_of(self.entries[row].dataset), symbol)

    def sketch(self, row: int, symbol: str, points: int) -> Trace | QImage | None:
        """A series' trace or a field's heat map; None where the dataset has no such column."""
        if (key := (row, symbol, points)) not in self._traces:
            dataset, column = self.entries[row].dataset, self.column_of(row, symbol)
            if column and dataset.space is not None:
                self._traces[key] = field_image(column_map(dataset, column), points)
            else:
                self._traces[key] = thinned(dataset, column.values, points) if column else None
        return self._traces[key]

    def paint_sketch(
        self, painter: QPainter, box: QRectF, row: int, symbol: str, points: int
    ) -> None:
        sketch = self.sketch(row, symbol, points)
        if isinstance(sketch, QImage):
            painter.drawImage(box, sketch)
        elif sketch:
            paint_trace(painter, box, sketch, self.colour(self.entries[row]))

    def summary(self, entry: Entry) -> str:
        dataset, runs = entry.dataset, len(entry.dataset.run_starts)
        parts = [counted(len(dataset.time), "sample"), *[f"{runs:,} runs"] * (runs > 1)]
        if dataset.space is not None:
            parts = [f"{len(dataset.time):,} times × {len(dataset.space):,} places"]
        return " · ".join(["Held out"] * (entry.name in self._inputs.settings.hold_out) + parts)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.entries)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsUserCheckable | Qt.ItemFlag.ItemIsEditable

    def data(self, index: Index, role: int = _Data.DisplayRole) -> Any:
        entry = self.entries[index.row()]
        match role:
            case _Data.EditRole | _Data.AccessibleTextRole:
                return entry.name
            case _Data.CheckStateRole:
                return Qt.CheckState.Checked if entry.enabled else Qt.CheckState.Unchecked
            case _Data.ToolTipRole:
                problem = self.readiness.data_problems.get(entry.name)
                lines = [entry.name, entry.dataset.source, problem, *entry.dataset.notices]
                return escaped("\n".join(str(line) for line in lines if line))
        return None

    def setData(self, index: Index, value: Any, role: int = _Data.EditRole) -> bool:
        entry = self.entries[index.row()]
        if role == _Data.CheckStateRole:
            self._document.enable([entry], Qt.CheckState(value) == Qt.CheckState.Checked)
        else:
            self._document.rename(entry, value)
        return True


class _RowDelegate(QStyledItemDelegate):
    def __init__(self, model: DatasetModel, parent: QWidget) -> None:
        super().__init__(parent)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(_TEXT_LEFT, _ROW_HEIGHT)

    def updateEditorGeometry(
        self, editor: QWidget, option: QStyleOptionViewItem, index: Index
    ) -> None:
        editor.setGeometry(option.rect.adjusted(_TEXT_LEFT - 4, 2, -4, -20))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, box = self._model, option.rect
        entry = model.entries[index.row()]
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(theme.ACCENT_TINT))
        super().paint(painter, option, index)
        symbols = [*model.readiness.changing_states[:1]]
        symbols += [one.symbol for one in entry.dataset.columns[:1]]
        if symbol := next((x for x in symbols if model.column_of(index.row(), x)), None):
            area = QRectF(_SPARKLINE.translated(box.topLeft()))
            model.paint_sketch(painter, area, index.row(), symbol, 100)
        words = box.adjusted(_TEXT_LEFT, 4, -_BADGE - 12, -_ROW_HEIGHT // 2)
        write(painter, words, entry.name, theme.TEXT if entry.enabled else theme.FAINT)
        write(painter, words.translated(0, 17), model.summary(entry), theme.MUTED)
        faulty = entry.name in model.readiness.data_problems
        if faulty or entry.dataset.notices:
            badge = QRect(box.right() - _BADGE - 6, box.center().y() - _BADGE // 2, _BADGE, _BADGE)
            paint_badge(painter, badge, State.PROBLEM if faulty else State.WARNING)


class DatasetList(QListView):
    def __init__(self, model: DatasetModel) -> None:
        super().__init__()
        self._model = model
        self.setModel(model)
        self.setItemDelegate(_RowDelegate(model, self))
        self.setAccessibleName("Datasets")
        self.setUniformItemSizes(True)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.setMinimumHeight(2 * _ROW_HEIGHT + 2)

    @property
    def chosen(self) -> list[Entry]:
        rows = sorted(index.row() for index in self.selectedIndexes())
        return [self._model.entries[row] for row in rows]

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def choose_if_none(self) -> None:
        if self._model.entries and not self.selectedIndexes():
            first = self._model.index(0)
            flags = QItemSelectionModel.SelectionFlag.SelectCurrent
            self.selectionModel().setCurrentIndex(first, flags)
