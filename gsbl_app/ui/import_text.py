"""A file's own text with its row numbers. Rows that were not read are greyed."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, repeat, zip_longest
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QColor, QFontDatabase
from PySide6.QtWidgets import QTableView, QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.parts import Index
from gsbl_engine.io.preview import Preview

_ROWS_OF_CONTEXT = 4
_WIDEST_CELL = 22
_Role = Qt.ItemDataRole


class _LinesModel(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.lines: Sequence[str] = ()
        self.preview = Preview()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.lines)

    def columnCount(self, parent: Index | None = None) -> int:
        return 1

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        number, used = index.row() + 1, self.preview.used
        if role == _Role.DisplayRole:
            return self.lines[index.row()]
        if role == _Role.ForegroundRole and used is not None and number not in used:
            return QColor(theme.FAINT)
        if role == _Role.BackgroundRole and number == self.preview.error_row:
            return QColor(theme.ERROR_TINT)
        if role == _Role.BackgroundRole and number == self.preview.chosen.get("header_row"):
            return QColor(theme.ACCENT_TINT)
        return None


class RawText(QTableView):
    def __init__(self) -> None:
        super().__init__()
        self._lines = _LinesModel()
        self._focus = 0
        self.setModel(self._lines)
        self.setAccessibleName("The text of the file")
        self.setProperty("role", "flat")
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.setFont(font)
        self.setCornerWidget(QWidget())
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().setDefaultSectionSize(23)
        self.verticalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignCenter)

    def show_preview(self, preview: Preview) -> None:
        """Scrolls to the faulty row or the table's first, whenever that is a new one."""
        self._lines.beginResetModel()
        self._lines.lines, self._lines.preview = _aligned(preview), preview
        self._lines.endResetModel()
        longest = max(self._lines.lines, key=len, default="")
        self.horizontalHeader().setMinimumSectionSize(
            self.fontMetrics().horizontalAdvance(f"{longest}    ")
        )
        focus = preview.error_row or min(preview.used or [1])
        if focus != self._focus and focus <= len(preview.lines):
            self._focus = focus
            self.updateGeometries()
            top = self._lines.index(max(focus - 1 - _ROWS_OF_CONTEXT, 0), 0)
            self.scrollTo(top, self.ScrollHint.PositionAtTop)


def _aligned(preview: Preview) -> list[str]:
    """Tabs as spaces, so that each column of the table is just wide enough."""
    rows = [line.split("\t") for line in preview.lines]
    used = [cells[:-1] for row, cells in enumerate(rows, 1) if row in (preview.used or [row])]
    columns = zip_longest(*used, fillvalue="")
    widths = [min(max(map(len, column)), _WIDEST_CELL) for column in columns]
    return ["  ".join(map(str.ljust, cells, chain(widths, repeat(0)))).rstrip() for cells in rows]
