"""The Bayesian network as a graph, beside the scatter of the edge that was clicked."""

from __future__ import annotations

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.results.chart import Chart
from gsbl_app.ui.results.view import View
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.parts import column, escaped, label, row
from gsbl_app.ui.widgets.plot import Plot
from gsbl_engine.core.wording import counted
from gsbl_engine.export.ensemble import ensemble_of, network_layout, percentage
from gsbl_engine.export.latex import places_latex
from gsbl_engine.export.palette import dataset_colour

Edge = tuple[int, int]
_NODE_WIDTH, _NODE_HEIGHT = 112, 28
_ARROW, _CLICK_REACH = 11, 8


class NetworkGraph(Chart):
    edge_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__("Bayesian network")
        self.edges: list[Edge] = []
        self.chosen = 0

    def prepare(self, view: View) -> None:
        self._ensemble = ensemble = ensemble_of(view.result)
        self.model, network = (
            ensemble.as_model(view.result.model),
            ensemble.networks[view.datasets[0]],
        )
        self._places, self._latex = network_layout(ensemble, network), places_latex(self.model)
        self._root = next(iter(self._places), None)
        self.edges = list(network.edges)
        parts = (
            f"{counted(len(self.edges), 'edge')}, {counted(len(network.components), 'component')}"
        )
        hidden = self.model.size - len(self._places)
        self.caption = f"{parts}; the root is bold."
        self.caption += " Click an edge for its scatter." * bool(self.edges)
        self.caption += f" {counted(hidden, 'rare term')} not drawn." * bool(hidden)

    def least_height(self) -> int:
        return _NODE_HEIGHT * (3 + len(self._places) // 2)

    def box(self, coefficient: int) -> QRectF:
        if coefficient not in self._places:
            return QRectF()
        across, up = self._places[coefficient]
        room = QRectF(self.rect()).adjusted(4, 4, -_NODE_WIDTH - 4, -_NODE_HEIGHT - 4)
        corner = room.center() + QPointF(across * room.width(), -up * room.height()) / 2
        return QRectF(corner.x(), corner.y(), _NODE_WIDTH, _NODE_HEIGHT)

    def lines(self) -> dict[int, QLineF]:
        """Each drawn edge by its place in `edges`, from one node's outline to the other's."""
        lines = {}
        for k, (parent, child) in enumerate(self.edges):
            if parent in self._places and child in self._places:
                line = QLineF(self.box(parent).center(), self.box(child).center())
                inside = 0.54 / max(
                    abs(line.dx()) / _NODE_WIDTH, abs(line.dy()) / _NODE_HEIGHT, 1.2
                )
                lines[k] = QLineF(line.pointAt(inside), line.pointAt(1 - inside))
        return lines

    def describe(self, coefficient: int, point: QPointF) -> str:
        share = percentage(self._ensemble.frequency[coefficient])
        return f"{self.model.labels[coefficient]}\nIn {share} of the members"

    def draw(self, painter: QPainter, coefficient: int, highlighted: bool) -> None:
        if (box := self.box(coefficient)).isNull():
            return
        is_root = coefficient == self._root
        painter.setPen(QPen(QColor(theme.TEXT if is_root else theme.FAINT), 1 + is_root))
        painter.setBrush(QColor(theme.ACCENT_TINT if highlighted else theme.BACKGROUND))
        painter.drawRoundedRect(box, 8, 8)
        formulas = [(self._latex[coefficient], theme.TEXT)]
        self.draw_formulas(painter, box.adjusted(5, 1, -5, -1), formulas, centred=True)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for k, line in self.lines().items():
                colour = QColor(theme.ACCENT if k == self.chosen else theme.MUTED)
                painter.setPen(QPen(colour, 2.6 if k == self.chosen else 1.3))
                painter.setBrush(colour)
                painter.drawLine(line)
                barbs = [QLineF.fromPolar(_ARROW, line.angle() + turn).p2() for turn in (160, 200)]
                painter.drawPolygon(QPolygonF([QPointF(), *barbs]).translated(line.p2()))
        super().paintEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        distances = {k: _distance(event.position(), line) for k, line in self.lines().items()}
        if distances and min(distances.values()) <= _CLICK_REACH:
            self.edge_clicked.emit(min(distances, key=distances.__getitem__))
        else:
            super().mousePressEvent(event)


class NetworkView(QWidget):
    """It shows the first of the view's datasets."""

    def __init__(self) -> None:
        super().__init__()
        self.graph, self.edge = NetworkGraph(), Choice("Edge", 20)
        self.scatter = Plot("Scatter of two coefficients")
        self.points = self.scatter.plot(pen=None, symbol="o", symbolSize=6, symbolPen=None)
        self._note = label(role="muted")
        self.graph.edge_clicked.connect(self.edge.setCurrentIndex)
        self.edge.currentIndexChanged.connect(self._show_edge)
        layout = row(spacing=16)
        layout.addWidget(self.graph, 3)
        layout.addLayout(column(row(self.edge, self._note), self.scatter, spacing=4), 2)
        self.setLayout(layout)

    def set_view(self, view: View) -> None:
        self._ensemble, self._dataset = ensemble_of(view.result), view.datasets[0]
        self.graph.set_view(view)
        labels = self._ensemble.labels
        self.edge.offer([f"{labels[a]}  →  {labels[b]}" for a, b in self.graph.edges])
        self._show_edge()

    def _show_edge(self) -> None:
        edges = self.graph.edges
        self.edge.setVisible(bool(edges))
        self.scatter.setVisible(bool(edges))
        if not edges:
            self._note.setText("No coefficient depends on another.")
            return
        self.graph.chosen = self.edge.currentIndex()
        self.graph.update()
        pair = list(edges[self.graph.chosen])
        values = self._ensemble.coefficients[self._dataset][:, pair].T
        self.points.setData(
            *values, symbolBrush=theme.translucent(dataset_colour(self._dataset), 0.6)
        )
        for side, k in zip(("bottom", "left"), pair, strict=True):
            self.scatter.setLabel(side, escaped(self._ensemble.labels[k]))
        self.scatter.enableAutoRange()
        self._note.setText(f"Correlation {np.corrcoef(values)[0, 1]:z.2f}".replace("-", "−"))


def _distance(point: QPointF, line: QLineF) -> float:
    along = QPointF.dotProduct(point - line.p1(), line.p2() - line.p1()) / (line.length() ** 2 or 1)
    return QLineF(point, line.pointAt(min(max(along, 0), 1))).length()
