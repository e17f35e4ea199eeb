"""A forest plot for each term: its coefficient in every dataset, and in the population."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from gsbl_app.ui import theme
from gsbl_app.ui.results.chart import Chart
from gsbl_app.ui.results.view import View
from gsbl_app.ui.widgets.parts import CENTRE, RIGHT, write
from gsbl_engine.export.latex import places_latex, symbols_latex
from gsbl_engine.export.numbers import with_uncertainty
from gsbl_engine.export.palette import dataset_colour

_TITLE, _AXIS, _POOLED_ROW, _GAP = 28, 26, 22, 7
_NARROWEST_PANEL, _WIDEST_NAMES = 118, 130
_LOWEST_ROW, _TALLEST_ROW, _MOST_NAMED_ROWS = 15, 44, 16
_POPULATION = "Population"


class ForestPlot(Chart):
    def __init__(self) -> None:
        super().__init__("Forest plot")

    def prepare(self, view: View) -> None:
        model, level = self.model, view.result.settings.level
        self._chosen = view.dataset
        self._titles = list(zip(symbols_latex(model), places_latex(model), strict=True))
        self._quantile = NormalDist().inv_cdf((1 + level) / 2)
        self._reach = self._quantile * np.where(np.isfinite(model.std), model.std, 0)
        self._count = len(model.datasets)
        self._pooled = _POOLED_ROW if model.population else 0
        names = [*model.datasets[:_MOST_NAMED_ROWS], _POPULATION]
        widest = max(map(self.fontMetrics().horizontalAdvance, names)) + _GAP
        self._indent = min(widest, _WIDEST_NAMES) if self._count > 1 else 0
        self.caption = f"Bars are {100 * level:g} % intervals."
        if model.population:
            self.caption += " Diamond: the population's mean. Shading: its spread, ± 1 sd."

    def least_height(self) -> int:
        rows = max(2, min(self._count, _MOST_NAMED_ROWS)) * _LOWEST_ROW
        return self._grid()[1] * (_TITLE + rows + self._pooled + _AXIS)

    def box(self, coefficient: int) -> QRectF:
        across, down = self._grid()
        tallest = _TITLE + max(self._count, 2) * _TALLEST_ROW + self._pooled + _AXIS
        width = (self.width() - self._indent) / across
        height = min(max(self.height(), self.least_height()) / down, tallest)
        row, column = divmod(coefficient, across)
        return QRectF(self._indent + column * width, row * height, width, height)

    def describe(self, coefficient: int, point: QPointF) -> str:
        model, rows = self.model, self._rows(coefficient)
        if point.y() > rows.bottom() and (pooled := model.population):
            value = with_uncertainty(pooled.mean[coefficient], pooled.error[coefficient])
            return f"{_POPULATION}: {value}, spread {pooled.spread[coefficient]:.3g}"
        row = int(np.clip((point.y() - rows.top()) / rows.height(), 0, 0.9999) * self._count)
        value = with_uncertainty(model.mean[row, coefficient], model.std[row, coefficient])
        return f"{model.labels[coefficient]}\n{model.datasets[row]}: {value}"

    def draw(self, painter: QPainter, coefficient: int, highlighted: bool) -> None:
        box, rows = self.box(coefficient), self._rows(coefficient)
        if highlighted:
            painter.fillRect(box, QColor(theme.ACCENT_TINT))
        symbol, place = self._titles[coefficient]
        title = QRectF(rows.left(), box.top(), rows.width(), _TITLE)
        self.draw_formulas(painter, title, [(symbol, theme.MUTED), (place, theme.TEXT)], True)
        scale = _Scale(*self._limits(coefficient), rows)
        self._draw_axis(painter, scale, rows.adjusted(0, 0, 0, self._pooled))
        self._draw_population(painter, scale, rows, coefficient)
        self._draw_intervals(painter, scale, rows, coefficient)
        if self._indent and box.left() == self._indent:
            self._draw_names(painter, rows)

    def _grid(self) -> tuple[int, int]:
        narrowest = _NARROWEST_PANEL * (1 if self._count > 1 else 2)
        down = math.ceil(self.model.size / max(1, (self.width() - self._indent) // narrowest))
        return math.ceil(self.model.size / down), down

    def _rows(self, coefficient: int) -> QRectF:
        return self.box(coefficient).adjusted(_GAP, _TITLE, -_GAP, -_AXIS - self._pooled)

    def _limits(self, k: int) -> tuple[float, float]:
        mean, reach = self.model.mean[:, k], self._reach[:, k]
        ends = [*(mean - reach), *(mean + reach)]
        if pooled := self.model.population:
            widest = max(pooled.spread[k], self._quantile * pooled.error[k])
            ends += [pooled.mean[k] - widest, pooled.mean[k] + widest]
        if self._count == 1:
            ends.append(0)  # alone, an interval means most by its distance from zero
        finite = [end for end in ends if math.isfinite(end)] or [0]
        low, high = min(finite), max(finite)
        margin = 0.08 * (high - low) or abs(low) / 2 or 1
        return low - margin, high + margin

    def _draw_axis(self, painter: QPainter, scale: _Scale, area: QRectF) -> None:
        painter.setPen(QColor(theme.FAINT))
        painter.drawLine(area.bottomLeft(), area.bottomRight())
        free_from = area.left() - _GAP
        for tick in scale.ticks():
            x, text = scale(tick), f"{tick:.8g}".replace("-", "−")
            painter.setPen(QColor(theme.GRID if tick else theme.FAINT))
            painter.drawLine(QLineF(x, area.top(), x, area.bottom()))
            width = painter.fontMetrics().horizontalAdvance(text) + 2
            left = min(max(x - width / 2, area.left() - 3), area.right() + 3 - width)
            if left >= free_from:
                painter.setPen(QColor(theme.FAINT))
                painter.drawLine(QLineF(x, area.bottom(), x, area.bottom() + 4))
                write(
                    painter, QRectF(left, area.bottom() + 4, width, 16), text, theme.MUTED, CENTRE
                )
                free_from = left + width + _GAP

    def _draw_population(self, painter: QPainter, scale: _Scale, rows: QRectF, k: int) -> None:
        if not (pooled := self.model.population):
            return
        mean, spread, reach = pooled.mean[k], pooled.spread[k], self._quantile * pooled.error[k]
        x, y = scale(mean), rows.bottom() + self._pooled / 2
        top_left = QPointF(scale(mean - spread), rows.top())
        bottom_right = QPointF(scale(mean + spread), rows.bottom() + self._pooled)
        painter.fillRect(QRectF(top_left, bottom_right), theme.translucent(theme.FAINT, 0.16))
        painter.setPen(QPen(QColor(theme.MUTED), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QLineF(x, rows.top(), x, y))
        half = max(scale(mean + reach) - x, 1)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.TEXT))
        corners = [(x - half, y), (x, y - 6), (x + half, y), (x, y + 6)]
        painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))

    def _draw_intervals(self, painter: QPainter, scale: _Scale, rows: QRectF, k: int) -> None:
        pitch = rows.height() / self._count
        for row, (mean, reach) in enumerate(
            zip(self.model.mean[:, k], self._reach[:, k], strict=True)
        ):
            y, chosen = rows.top() + (row + 0.5) * pitch, row == self._chosen
            colour = theme.translucent(
                dataset_colour(row), 1 if chosen or self._chosen is None else 0.35
            )
            radius = 4.5 if chosen else min(3.5, max(1.2, pitch / 3))
            painter.setPen(QPen(colour, radius / 2))
            painter.drawLine(QLineF(scale(mean - reach), y, scale(mean + reach), y))
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour)
            painter.drawEllipse(QPointF(scale(mean), y), radius, radius)

    def _draw_names(self, painter: QPainter, rows: QRectF) -> None:
        """As many names as fit, evenly spaced."""
        pitch = rows.height() / self._count
        names = {
            rows.top() + (row + 0.5) * pitch: self.model.datasets[row]
            for row in range(0, self._count, math.ceil((_LOWEST_ROW - 0.01) / pitch))
        }
        if self._pooled:
            names[rows.bottom() + self._pooled / 2] = _POPULATION
        for y, name in names.items():
            box = QRectF(0, y - 9, self._indent, 18)
            write(painter, box, name, theme.MUTED, RIGHT)


class _Scale:
    """From values to pixels across a panel."""

    def __init__(self, low: float, high: float, area: QRectF) -> None:
        self._low, self._span, self._area = low, high - low, area

    def __call__(self, value: float) -> float:
        return self._area.left() + self._area.width() * (value - self._low) / self._span

    def ticks(self) -> list[float]:
        """Two or more round numbers."""
        decade = 10.0 ** math.floor(math.log10(self._span / 2))
        step = max(size * decade for size in (0.5, 1, 2, 5) if size * decade <= self._span / 2)
        first, last = math.ceil(self._low / step), math.floor((self._low + self._span) / step)
        return [k * step for k in range(first, last + 1)]
