"""Each term of an ensemble: how many members have it, and the coefficients that they give it."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from gsbl_app.ui import theme
from gsbl_app.ui.results.chart import Chart
from gsbl_app.ui.results.view import View
from gsbl_app.ui.widgets.parts import RIGHT, write
from gsbl_engine.export.ensemble import ensemble_of, histogram_edges, percentage, spread_text
from gsbl_engine.export.latex import places_latex
from gsbl_engine.export.palette import dataset_colour

_NARROWEST_CELL, _LOWEST_CELL, _TALLEST_CELL = 220, 132, 280
_LINE, _PADDING = 24, 10


class Histograms(Chart):
    """The most frequent terms come first."""

    def __init__(self) -> None:
        super().__init__("Histograms of the coefficients")

    def prepare(self, view: View) -> None:
        self._ensemble = ensemble = ensemble_of(view.result)
        self.model, self._datasets = ensemble.as_model(view.result.model), view.datasets
        self._frequency, self._consensus = ensemble.frequency, ensemble.consensus
        self._place = np.argsort(np.argsort(-self._frequency, kind="stable"))
        self._latex = places_latex(self.model)
        self.caption = "Each term's frequency and coefficients."

    def least_height(self) -> int:
        return _LOWEST_CELL * self._shape()[0]

    def box(self, coefficient: int) -> QRectF:
        rows, columns = self._shape()
        width = self.width() / columns
        height = min(max(self.height() / rows, _LOWEST_CELL), _TALLEST_CELL)
        down, across = divmod(int(self._place[coefficient]), columns)
        return QRectF(across * width, down * height, width, height).adjusted(3, 3, -3, -3)

    def describe(self, coefficient: int, point: QPointF) -> str:
        share = percentage(self._frequency[coefficient])
        where = "in" if self._consensus[coefficient] else "not in"
        lines = [
            self.model.labels[coefficient],
            f"In {share} of the members; {where} the consensus",
        ]
        lines += [
            f"{self.model.datasets[g]}: {spread_text(self._ensemble, g, coefficient)}"
            for g in self._datasets[:12]
        ]
        return "\n".join(lines)

    def draw(self, painter: QPainter, coefficient: int, highlighted: bool) -> None:
        cell = self.box(coefficient)
        painter.setPen(QColor(theme.ACCENT if highlighted else theme.BORDER))
        painter.setBrush(QColor(theme.ACCENT_TINT if highlighted else theme.SURFACE))
        painter.drawRoundedRect(cell, 5, 5)
        inner = cell.adjusted(_PADDING, 4, -_PADDING, -2)
        self._draw_title(painter, QRectF(inner.x(), inner.y(), inner.width(), _LINE), coefficient)
        edges = histogram_edges(self._ensemble, coefficient, self._datasets)
        self._draw_bars(painter, inner.adjusted(0, _LINE + 14, 0, -_LINE), coefficient, edges)
        foot = inner.adjusted(0, inner.height() - _LINE, 0, 0)
        digits = int(np.clip(2.5 + np.log10(np.abs(edges).max() / np.ptp(edges)), 3, 9))
        for end, side in ((edges[0], Qt.AlignmentFlag.AlignLeft), (edges[-1], RIGHT)):
            write(painter, foot, f"{end:.{digits}g}".replace("-", "−"), theme.MUTED, side)

    def _draw_title(self, painter: QPainter, line: QRectF, coefficient: int) -> None:
        share, agreed = self._frequency[coefficient], self._consensus[coefficient]
        ink = theme.TEXT if agreed else theme.MUTED
        self.draw_formulas(painter, line.adjusted(0, 0, -56, 0), [(self._latex[coefficient], ink)])
        write(painter, line, percentage(share), ink, RIGHT)
        track = QRectF(line.x(), line.bottom() + 2, line.width(), 4)
        painter.fillRect(track, QColor(theme.GRID))
        track.setWidth(share * track.width())
        painter.fillRect(track, QColor(theme.GOOD if agreed else theme.AMBER))

    def _draw_bars(self, painter: QPainter, area: QRectF, column: int, edges: np.ndarray) -> None:
        counts = [np.histogram(self._ensemble.values(g, column), edges)[0] for g in self._datasets]
        width, unit = area.width() / (len(edges) - 1), area.height() / np.max(counts)
        for dataset, own in zip(self._datasets, counts, strict=True):
            colour = theme.translucent(dataset_colour(dataset), 0.75)
            for k in np.flatnonzero(own):
                height = own[k] * unit
                bar = QRectF(area.x() + k * width, area.bottom() - height, width - 0.7, height)
                painter.fillRect(bar, colour)
        painter.setPen(QColor(theme.FAINT))
        painter.drawLine(area.bottomLeft(), area.bottomRight())

    def _shape(self) -> tuple[int, int]:
        """Rows and columns."""
        columns = max(min(self.width() // _NARROWEST_CELL, max(self.model.size, 2)), 1)
        return -(-self.model.size // columns), columns
