"""A simulation against time: a plot for each state and input."""

from __future__ import annotations

import math

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath
from PySide6.QtWidgets import QGraphicsPathItem, QGridLayout, QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.band_plot import BandPlot, Layers
from gsbl_app.ui.widgets.choice import Choice
from gsbl_app.ui.widgets.parts import KEY_GAP, STRETCH, column, key_entry, label, row
from gsbl_engine.core.expression import TIME
from gsbl_engine.core.simulation import Simulation
from gsbl_engine.export.curves import axis_label
from gsbl_engine.export.palette import dataset_colour

OUTSIDE = "Outside the data's range"
_PLOTS_A_PAGE, _MOST_ROWS, _AXIS_WIDTH = 6, 3, 62


class TrajectoryPlot(BandPlot):
    """It keeps the simulation in view, and tints the times at which that extrapolates."""

    def __init__(self) -> None:
        super().__init__()
        self.tint = QGraphicsPathItem()
        self.tint.setPen(Qt.PenStyle.NoPen)
        self.tint.setZValue(-1)
        self.addItem(self.tint, ignoreBounds=True)
        self.getAxis("left").setWidth(_AXIS_WIDTH)

    def show_variable(self, simulation: Simulation, name: str) -> None:
        layers, (low, high) = _layers(simulation, name)
        time, height = simulation.time, high - low
        self.show_layers(layers, QRectF(time[0], low, time[-1] - time[0], height))
        stretches = QPainterPath()
        for first, last in simulation.excursions:
            stretches.addRect(QRectF(first, low - 20 * height, last - first, 41 * height))
        self.tint.setPath(stretches)
        self.tint.setBrush(theme.translucent(theme.AMBER, 0.13))


class SeriesView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plots: list[TrajectoryPlot] = []
        self.key, self.pages = label(role="muted", wrap=True), Choice("Variables shown", 18)
        self.key.setTextFormat(Qt.TextFormat.RichText)
        self._grid = QGridLayout()
        self._simulation: Simulation | None = None
        self.pages.currentIndexChanged.connect(self._draw)
        foot = row(self.key, STRETCH, self.pages)
        foot.setStretch(0, 20)
        layout = column(self._grid, foot)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_simulation(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._draw()

    def _draw(self) -> None:
        if (simulation := self._simulation) is None:
            return
        names = (*simulation.model.variables.states, *simulation.recorded.drivable)
        pages = [names[k : k + _PLOTS_A_PAGE] for k in range(0, len(names), _PLOTS_A_PAGE)]
        self.pages.offer([f"{page[0]} to {page[-1]}" for page in pages])
        self.pages.setVisible(len(pages) > 1)
        shown = pages[self.pages.currentIndex()]
        self._arrange(len(shown))
        for plot, name in zip(self.plots, shown, strict=False):
            plot.show_variable(simulation, name)
        layers = self.plots[0].layers
        entries = layers.key(layers.colour)
        tint = theme.translucent(theme.AMBER, 0.3).name(QColor.NameFormat.HexArgb)
        entries += [key_entry("█", tint, OUTSIDE)] * bool(simulation.extrapolated.any())
        self.key.setText(KEY_GAP.join(entries))

    def _arrange(self, count: int) -> None:
        if count == self._grid.count():
            return
        self.plots += [TrajectoryPlot() for _ in range(count - len(self.plots))]
        for k, plot in enumerate(self.plots):
            self._grid.removeWidget(plot)
            if k < count:
                self._grid.addWidget(plot, *divmod(k, math.ceil(count / _MOST_ROWS)))
            plot.setVisible(k < count)


def _layers(simulation: Simulation, name: str) -> tuple[Layers, tuple[float, float]]:
    variables, recorded = simulation.model.variables, simulation.recorded
    time, band = simulation.time, simulation.band
    about = (simulation.model.datasets, name), dataset_colour(recorded.dataset)
    labels = axis_label(variables, TIME), axis_label(variables, name)
    if name in variables.inputs:
        values = simulation.inputs[:, variables.inputs.index(name)]
        margin = 0.02 * (np.ptp(values) or abs(values[0]) or 1)
        layers = Layers(*about, *labels, lines=[(time, values)], line_name="Input")
        return layers, (values.min() - margin, values.max() + margin)
    j = variables.states.index(name)
    layers = Layers(
        *about,
        *labels,
        dots=[(recorded.time, recorded.measured[:, j])],
        lines=[(time, simulation.path[:, j])],
        bands=[(time, band.lower[:, j], band.upper[:, j])],
        dots_name="Recorded" if simulation.comparable else "The recording, for comparison",
        line_name="Simulation",
        level=band.level,
    )
    return layers, simulation.limits(j)
