"""A field as a heat map with its colour bar, or as a surface."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QStackedLayout, QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.marking import MarkingBox, Span
from gsbl_app.ui.widgets.parts import column, escaped, label
from gsbl_app.ui.widgets.plot import Plot
from gsbl_app.ui.widgets.shades import colour_map
from gsbl_app.ui.widgets.surface_view import SurfaceView
from gsbl_engine.export.field_maps import FieldMap


class FieldPlot(QWidget):
    """Place runs across and time runs up. A click picks a time.

    The wheel zooms in, and a double click shows the whole again.
    """

    time_picked = Signal(float)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.shown: FieldMap | None = None
        self.surface, self.view = SurfaceView(), MarkingBox(upright=True, marking=False)
        self.title, self.plot = label(), Plot(viewBox=self.view)
        self.title.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.image = pg.ImageItem(axisOrder="row-major")
        self.marker = pg.InfiniteLine(angle=0, pen=pg.mkPen(theme.AMBER, width=1.5))
        self.bar = pg.ColorBarItem(interactive=False, width=11, colorMapMenu=False, pen=theme.FAINT)
        self._box = QRectF()
        self._lay_out()
        self.mark_time(None)
        self.plot.scene().sigMouseClicked.connect(self._pick)
        self.plot.scene().sigMouseMoved.connect(self._describe)

    def show_map(self, shown: FieldMap, as_surface: bool = False) -> None:
        """The user's zoom lasts for as long as the axes cover the same ranges."""
        self.shown = shown
        self.title.setText(shown.title)
        self.plot.setAccessibleName(f"{shown.title}: {shown.labels[2]} over place and time")
        if as_surface:
            self.surface.show_map(shown)
            self._views.setCurrentWidget(self.surface)
        else:
            self._show_heat(shown)

    def mark_time(self, time: float | None) -> None:
        self.marker.setVisible(time is not None)
        self.marker.setValue(time or 0)

    def shade(self, crop: Span | None, held: Span | None) -> None:
        self.view.shade(crop, held, (self._box.top(), self._box.bottom()))

    def _lay_out(self) -> None:
        item = self.plot.getPlotItem()
        item.addItem(self.image)
        item.addItem(self.marker, ignoreBounds=True)
        item.hideButtons()
        self.view.setDefaultPadding(0)
        item.layout.setContentsMargins(0, 6, 0, 0)
        self.bar.setImageItem(self.image, insert_in=item)
        self.bar.getAxis("left").setWidth(1)
        self.bar.axis.setTextPen(theme.MUTED)
        self.bar.axis.setPen(theme.FAINT)
        self.bar.axis.setStyle(maxTickLevel=0, tickLength=3)
        self.bar.axis.setWidth(54)
        self.plot.setMinimumSize(180, 100)
        self._views = QStackedLayout()
        self._views.addWidget(self.plot)
        self._views.addWidget(self.surface)
        self.setLayout(column(self.title, self._views, spacing=0))

    def _show_heat(self, shown: FieldMap) -> None:
        pixels, (left, right, bottom, top) = shown.pixels()
        self.image.setImage(pixels, levels=shown.limits)
        self.bar.setColorMap(colour_map(shown.shades))
        self.bar.setLevels(shown.limits)
        box = QRectF(left, bottom, right - left, top - bottom)
        self.image.setRect(box)
        if box != self._box:
            self._box = box
            self.view.setLimits(xMin=left, xMax=right, yMin=bottom, yMax=top)
            self.plot.enableAutoRange()
        self.plot.setLabel("bottom", escaped(shown.labels[0]))
        self.plot.setLabel("left", escaped(shown.labels[1]))
        self._views.setCurrentWidget(self.plot)

    def _pick(self, event: Any) -> None:
        point = self.view.mapSceneToView(event.scenePos())
        if event.double():
            self.plot.enableAutoRange()
        if self._box.contains(point):
            self.time_picked.emit(point.y())

    def _describe(self, position: Any) -> None:
        point, shown, text = self.view.mapSceneToView(position), self.shown, ""
        if shown is not None and self._box.contains(point):
            i, k = np.abs(shown.space - point.x()).argmin(), np.abs(shown.time - point.y()).argmin()
            numbers = (shown.space[i], shown.time[k], shown.values[k, i])
            text = "\n".join(
                f"{name} = {number:.4g}" if np.isfinite(number) else "No value"
                for name, number in zip(shown.labels, numbers, strict=True)
            )
        self.plot.setToolTip(escaped(text))


class FieldMaps(QWidget):
    """Several maps of equal size, `across` in a row, and at least two if there are over two."""

    time_picked = Signal(float)
    marked = Signal(float, float)

    def __init__(self, across: int = 2) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.plots: list[FieldPlot] = []
        self._across, self._marking, self.cells = across, False, QGridLayout(self)
        self.cells.setContentsMargins(0, 0, 0, 0)
        self.cells.setHorizontalSpacing(4)
        self.cells.setVerticalSpacing(10)

    def show_maps(self, maps: Sequence[FieldMap]) -> None:
        while len(self.plots) < len(maps):
            self.plots.append(plot := FieldPlot(self))
            plot.time_picked.connect(self.time_picked)
            plot.view.marked.connect(self.marked)
            plot.view.marking = self._marking
        across = max(self._across, 2) if len(maps) > 2 else self._across
        for k, plot in enumerate(self.plots):
            self.cells.removeWidget(plot)
            if k < len(maps):
                self.cells.addWidget(plot, *divmod(k, across))
                plot.show_map(maps[k])
            plot.setVisible(k < len(maps))
        for line in range(max(self._across, 2)):
            self.cells.setColumnStretch(line, line < min(across, len(maps)))
            self.cells.setRowStretch(line, line * across < len(maps))

    def set_marking(self, marking: bool) -> None:
        self._marking = marking
        for plot in self.plots:
            plot.view.marking = marking

    def shade(self, crop: Span | None, held: Span | None) -> None:
        for plot in self.plots:
            plot.shade(crop, held)

    def show_all(self) -> None:
        for plot in self.plots:
            plot.plot.enableAutoRange()

    def mark_time(self, time: float | None) -> None:
        for plot in self.plots:
            plot.mark_time(time)
