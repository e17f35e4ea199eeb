"""How the errors of a model's coefficients go together."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from gsbl_app.ui import theme
from gsbl_app.ui.results.chart import Chart
from gsbl_app.ui.results.view import View
from gsbl_app.ui.widgets.parts import CENTRE, write
from gsbl_engine.export.latex import places_latex, symbols_latex

_INDENT, _HEADING = 130, 24
_LOWEST_ROW, _TALLEST_ROW, _WIDEST_CELL = 18, 56, 76


class CorrelationMap(Chart):
    """A fixed coefficient has no error, and so its cells are empty."""

    def __init__(self) -> None:
        super().__init__("Correlations")

    def prepare(self, view: View) -> None:
        std = self.model.std[view.datasets]
        products = std[:, :, None] * std[:, None, :]
        each = self.model.covariance[view.datasets] / np.where(products > 0, products, np.nan)
        self.matrix = np.clip(each.mean(axis=0), -1, 1)
        self._symbols, self._places = symbols_latex(self.model), places_latex(self.model)
        where = ", averaged over datasets" if view.dataset is None else ""
        self.caption = f"Correlations of the errors{where}: blue is positive, red negative."

    def least_height(self) -> int:
        return _HEADING + _LOWEST_ROW * self.model.size

    def box(self, coefficient: int) -> QRectF:
        room = max(self.height(), self.least_height()) - _HEADING
        height = min(room / self.model.size, _TALLEST_ROW)
        width = _INDENT + self.model.size * self._cell_width()
        box = QRectF(0, _HEADING + coefficient * height, width, height)
        return box if coefficient else box.adjusted(0, -_HEADING, 0, 0)

    def describe(self, coefficient: int, point: QPointF) -> str:
        labels = self.model.labels
        other = min(int((point.x() - _INDENT) // self._cell_width()), len(labels) - 1)
        if other < 0 or np.isnan(value := self.matrix[coefficient, other]):
            return labels[coefficient]
        return f"{labels[coefficient]}\n{labels[other]}\nCorrelation {value:.3f}"

    def draw(self, painter: QPainter, coefficient: int, highlighted: bool) -> None:
        row, width = self.box(coefficient), self._cell_width()
        row.setTop(max(row.top(), _HEADING))
        title = QRectF(4, row.top(), _INDENT - 10, row.height())
        if highlighted:
            painter.fillRect(title.adjusted(-4, 0, 6, 0), QColor(theme.ACCENT_TINT))
        symbol, place = self._symbols[coefficient], self._places[coefficient]
        self.draw_formulas(painter, title, [(symbol, theme.MUTED), (place, theme.TEXT)])
        for k, value in enumerate(self.matrix[coefficient]):
            cell = QRectF(_INDENT + k * width, row.top(), width - 1, row.height() - 1)
            if not coefficient:
                heading = QRectF(cell.left(), 0, cell.width(), _HEADING)
                self.draw_formulas(painter, heading, [(self._symbols[k], theme.MUTED)], True)
            painter.fillRect(cell, QColor(theme.BACKGROUND))
            if k != coefficient and not np.isnan(value):
                self._draw_cell(painter, cell, value)

    def _draw_cell(self, painter: QPainter, cell: QRectF, value: float) -> None:
        hue = theme.ACCENT if value > 0 else theme.ERROR
        painter.fillRect(cell, theme.translucent(hue, abs(value)))
        if painter.fontMetrics().horizontalAdvance("−0.00") < cell.width():
            text = f"{value:z.2f}".replace("-", "−")
            write(painter, cell, text, theme.SURFACE if abs(value) > 0.65 else theme.TEXT, CENTRE)

    def _cell_width(self) -> float:
        return min(max(self.width() - _INDENT, 1) / self.model.size, _WIDEST_CELL)
