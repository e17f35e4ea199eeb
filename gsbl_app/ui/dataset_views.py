"""The datasets as tiles, and one of them as a table of numbers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import (
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from gsbl_app.ui import theme
from gsbl_app.ui.dataset_list import DatasetModel
from gsbl_app.ui.widgets.parts import CENTRE, RIGHT, Index, write
from gsbl_app.ui.widgets.traces import Trace
from gsbl_engine.core.dataset import Column, Dataset
from gsbl_engine.core.expression import SPACE, TIME
from gsbl_engine.core.value import Array

_TILES_PER_ROW = 3
_STRIPS = 4
_LINE = 16
_SCALE_WIDTH = 58


class DatasetTiles(QListView):
    """A small plot of each dataset on its own scales, with one strip for each symbol."""

    def __init__(self, model: DatasetModel) -> None:
        super().__init__()
        self.datasets = model
        self.symbols: Sequence[str] = ()
        self.setModel(model)
        self.setItemDelegate(_TileDelegate(self))
        self.setAccessibleName("A plot of each dataset")
        self.setFlow(self.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setProperty("role", "flat")

    def show_symbols(self, symbols: Sequence[str]) -> None:
        self.symbols = symbols[:_STRIPS]
        self.scheduleDelayedItemsLayout()

    def tile_size(self) -> QSize:
        count = max(self.datasets.rowCount(), 1)
        across = min(math.ceil(math.sqrt(count)), _TILES_PER_ROW)
        filling = self.viewport().height() // math.ceil(count / across)
        lowest = 3 * _LINE + 40 * max(len(self.symbols), 2)
        return QSize((self.viewport().width() - 2) // across, max(filling, lowest))


class _TileDelegate(QStyledItemDelegate):
    def __init__(self, tiles: DatasetTiles) -> None:
        super().__init__(tiles)
        self._tiles = tiles

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._tiles.tile_size()

    def editorEvent(self, *_: object) -> bool:
        return False  # a tile has no tick box

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, symbols = self._tiles.datasets.entries[index.row()], self._tiles.symbols
        selected = option.state & QStyle.StateFlag.State_Selected
        painter.save()
        painter.setPen(QColor(theme.ACCENT if selected else theme.GRID))
        painter.drawRect(option.rect.adjusted(3, 3, -4, -4))
        box = option.rect.adjusted(10, 6, -12, -6)
        write(painter, _top_line(box), entry.name, theme.TEXT)
        font = painter.font()
        font.setPointSizeF(0.85 * font.pointSizeF())
        painter.setFont(font)
        box.adjust(0, _LINE + 2, 0, -_LINE)
        height = box.height() // max(len(symbols), 1)
        for k, symbol in enumerate(symbols):
            strip = QRect(box.left(), box.top() + k * height, box.width(), height - 3)
            self._paint_strip(painter, strip, index.row(), symbol)
        axis = QRect(box.left() + _SCALE_WIDTH, box.bottom(), box.width() - _SCALE_WIDTH, _LINE)
        across = entry.dataset.time if entry.dataset.space is None else entry.dataset.space
        write(painter, axis, f"{across.min():.6g}", theme.MUTED)
        write(painter, axis, f"{across.max():.6g}", theme.MUTED, RIGHT)
        if entry.dataset.space is not None:
            write(painter, axis, f"{SPACE} across, {TIME} up", theme.FAINT, CENTRE)
        painter.restore()

    def _paint_strip(self, painter: QPainter, box: QRect, row: int, symbol: str) -> None:
        model = self._tiles.datasets
        scale = QRect(box.left(), box.top(), _SCALE_WIDTH - 6, box.height())
        write(painter, scale, symbol, theme.TEXT)
        sketch = model.sketch(row, symbol, 300)
        upright = sketch.y if isinstance(sketch, Trace) else model.entries[row].dataset.time
        if sketch is None or not len(upright):
            return
        top = _top_line(scale).translated(0, -2)
        write(painter, top, f"{upright.max():.3g}", theme.FAINT, RIGHT)
        bottom = top.translated(0, box.height() - _LINE + 4)
        write(painter, bottom, f"{upright.min():.3g}", theme.FAINT, RIGHT)
        area = QRectF(box.adjusted(_SCALE_WIDTH, 2, 0, -2))
        model.paint_sketch(painter, area, row, symbol, 300)


def _top_line(box: QRect) -> QRect:
    return QRect(box.left(), box.top(), box.width(), _LINE)


class _NumbersModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[Column] = ()
        self.times: Array | None = None  # where they head the rows

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.columns[0].values) if self.columns else 0

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.DisplayRole:
            value = self.columns[index.column()].values[index.row()]
            return "" if math.isnan(value) else f"{value:.10g}"
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return RIGHT | Qt.AlignmentFlag.AlignVCenter
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        if orientation == Qt.Orientation.Vertical:
            return section + 1 if self.times is None else f"{TIME} = {self.times[section]:.6g}"
        column = self.columns[section]
        return f"{column.symbol} ({column.unit})" if column.unit else column.symbol


class NumbersTable(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self._numbers = _NumbersModel()
        self.setModel(self._numbers)
        self.setAccessibleName("The numbers of the chosen dataset")
        self.setProperty("role", "flat")
        self.setTabKeyNavigation(False)
        self.horizontalHeader().setDefaultSectionSize(128)
        self.horizontalHeader().setDefaultAlignment(RIGHT)
        self.verticalHeader().setDefaultSectionSize(23)

    def show_field(self, dataset: Dataset, field: Column) -> None:
        """One row for each time, and one column for each place."""
        assert dataset.space is not None
        places = zip(dataset.space.tolist(), field.values.T, strict=True)
        self.show_columns(
            [Column("", f"{SPACE} = {x:.6g}", own) for x, own in places], dataset.time
        )

    def show_columns(self, columns: Sequence[Column], times: Array | None = None) -> None:
        self._numbers.beginResetModel()
        self._numbers.columns, self._numbers.times = columns, times
        self._numbers.endResetModel()
