"""Sensitivities over time as graphs, and over a field as maps or a surface."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QStackedLayout, QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.results.controls import Switch
from gsbl_app.ui.widgets.band_plot import band_item
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.field_plot import FieldMaps, FieldPlot
from gsbl_app.ui.widgets.parts import KEY_GAP, column, escaped, frame, key_entry, label, row
from gsbl_app.ui.widgets.plot import Plot
from gsbl_engine.export.field_maps import FieldMap
from gsbl_engine.export.sensitivity_pictures import Graph

MAPS, SURFACE = "Maps", "Surface"
_MAPS_AT_ONCE = 6


class GraphPlot(Plot):
    def __init__(self) -> None:
        super().__init__()
        self.setMinimumSize(180, 100)
        self.graph: Graph | None = None

    def show_graph(self, graph: Graph) -> None:
        self.graph = graph
        item = self.getPlotItem()
        item.clear()
        item.setLogMode(y=graph.is_ratio)
        self.set_caption(escaped(graph.title), theme.TEXT)
        for side, text in zip(("bottom", "left"), graph.labels, strict=True):
            item.setLabel(side, escaped(text))
        ticks = [(np.log10(tick), f"{tick:g}") for tick in graph.factors]
        item.getAxis("left").setTicks([ticks] if ticks else None)
        item.getAxis("left").setWidth(76)
        self.setAccessibleName(f"{graph.title}: {graph.labels[1]} over time")
        for curve in graph.curves:
            if curve.band is not None:
                item.addItem(band_item(graph.time, curve.band[0], curve.band[1], curve.colour))
            pen = pg.mkPen(curve.colour, width=1.5)
            line = item.plot(graph.time, curve.values, pen=pen, connect="finite", antialias=True)
            line.curve.setSegmentedLineMode("on")
        if graph.is_ratio:
            dotted = pg.mkPen(theme.MUTED, style=Qt.PenStyle.DotLine)
            item.plot(graph.time[[0, -1]], [1, 1], pen=dotted)
        item.enableAutoRange()
        if graph.limits:
            item.setYRange(*graph.limits, padding=0)


class Graphs(QWidget):
    """Two graphs in a row, above one key. The first of a lone pair gets most of the room."""

    def __init__(self) -> None:
        super().__init__()
        self.plots: list[GraphPlot] = []
        self.key = label(role="muted", wrap=True)
        self.key.setTextFormat(Qt.TextFormat.RichText)
        self.key.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        self._cells = QGridLayout()
        self._cells.setSpacing(2)
        layout = column(self._cells, self.key, spacing=2)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_graphs(self, graphs: Sequence[Graph]) -> None:
        for k in range(len(self.plots), len(graphs)):
            self.plots.append(GraphPlot())
            self._cells.addWidget(self.plots[k], *divmod(k, 2))
        for k, plot in enumerate(self.plots):
            plot.setVisible(k < len(graphs))
            if k < len(graphs):
                plot.show_graph(graphs[k])
        self._cells.setColumnStretch(0, 2 if len(graphs) == 2 else 1)
        self._cells.setColumnStretch(1, 1)
        entries = [key_entry("━", curve.colour, curve.name) for curve in graphs[0].curves]
        self.key.setText(KEY_GAP.join(entries))


class Maps(QWidget):
    """Maps six at a time, or one of them as a surface. The owner places `tools`."""

    def __init__(self) -> None:
        super().__init__()
        self.modes, self.which = Switch([MAPS, SURFACE]), Choice("What is shown", letters=18)
        self.tools = frame(row(self.modes, self.which))
        self.maps, self.surface = FieldMaps(across=3), FieldPlot()
        self._shown: Sequence[FieldMap] = ()
        self._views = QStackedLayout(self)
        self._views.addWidget(self.maps)
        self._views.addWidget(self.surface)
        self.modes.changed.connect(self._draw)
        self.which.currentIndexChanged.connect(self._draw)

    def show_maps(self, maps: Sequence[FieldMap]) -> None:
        self._shown = maps
        self._draw()

    def _draw(self) -> None:
        maps, flat = self._shown, self.modes.current == MAPS
        pages = [maps[k : k + _MAPS_AT_ONCE] for k in range(0, len(maps), _MAPS_AT_ONCE)]
        names = [f"Page {k + 1} of {len(pages)}" for k in range(len(pages))]
        self.which.offer(names if flat else [one.title for one in maps])
        self.which.setVisible(self.which.count() > 1)
        self._views.setCurrentIndex(not flat)
        if flat:
            self.maps.show_maps(pages[self.which.currentIndex()])
        else:
            self.surface.show_map(maps[self.which.currentIndex()], as_surface=True)
