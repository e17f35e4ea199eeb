"""The phase portrait: the vector field, the path through it, and the fixed points."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtWidgets import QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.results.table import Column, Table
from gsbl_app.ui.simulate.series import OUTSIDE
from gsbl_app.ui.widgets.band_plot import BandPlot, Layers
from gsbl_app.ui.widgets.parts import KEY_GAP, column, key_entry, label
from gsbl_engine.core.simulation import NEUTRAL, SADDLE, STABLE, UNSTABLE, Portrait, Simulation
from gsbl_engine.core.value import Array
from gsbl_engine.export.curves import axis_label
from gsbl_engine.export.palette import dataset_colour
from gsbl_engine.export.simulation import (
    eigenvalue_text,
    place_text,
    portrait_remarks,
    stability_text,
)

_MARKS = {STABLE: ("o", "⬤"), UNSTABLE: ("o", "◯"), SADDLE: ("x", "✕"), NEUTRAL: ("d", "◇")}
_BARB, _ROWS_SHOWN, _ROW_HEIGHT = 0.35, 3, 28


class PortraitPlot(BandPlot):
    """`picked` gives the place of a click."""

    picked = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self.arrows, self.outside = pg.PlotCurveItem(antialias=True), pg.PlotCurveItem()
        self.outside.setSegmentedLineMode("on")
        self.points = pg.ScatterPlotItem()
        self.arrows.setZValue(-1)
        for item in (self.arrows, self.outside, self.points):
            self.addItem(item, ignoreBounds=True)
        self.setAccessibleName("Phase portrait")
        self.setToolTip("Click to start from that point.")
        self.scene().sigMouseClicked.connect(self._pick)

    def show_simulation(self, simulation: Simulation) -> None:
        portrait, variables = simulation.portrait, simulation.model.variables
        colour = dataset_colour(simulation.recorded.dataset)
        layers = Layers(
            (simulation.model.datasets, portrait.axes),
            colour,
            axis_label(variables, portrait.axes[0]),
            axis_label(variables, portrait.axes[1]),
            dots=[tuple(portrait.measured.T)],
            lines=[tuple(portrait.path.T)],
            dots_name="Recorded",
            line_name="Simulation",
        )
        self.show_layers(layers, QRectF(*(QPointF(*corner) for corner in portrait.box)))
        strokes = _arrows(portrait) if len(variables.phase) > 1 else _rate_curve(portrait)
        for item, points, pen in (
            (self.arrows, strokes, pg.mkPen(theme.FAINT)),
            (self.outside, simulation.outside_path, pg.mkPen(theme.AMBER, width=2)),
        ):
            item.setData(*self.tamed(*points.T), connect="finite", pen=pen, antialias=True)
        self.points.setData(_spots(simulation, colour))

    def _pick(self, click: Any) -> None:
        box, place = self.getViewBox(), click.scenePos()
        within = box.sceneBoundingRect().contains(place)
        if within and click.button() == Qt.MouseButton.LeftButton and not click.isAccepted():
            self.picked.emit(*box.mapSceneToView(place).toTuple())


class PortraitView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.plot, self.table = PortraitPlot(), Table("Fixed points")
        self.key, self.remarks = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.key.setTextFormat(Qt.TextFormat.RichText)
        layout = column(self.plot, self.key, self.table, self.remarks, spacing=6)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_simulation(self, simulation: Simulation) -> None:
        points = simulation.portrait.fixed_points
        self.plot.show_simulation(simulation)
        colour = self.plot.layers.colour
        entries = [*self.plot.layers.key(colour), key_entry("■", colour, "Start")]
        entries += [key_entry("━", theme.AMBER, OUTSIDE)] * bool(simulation.extrapolated.any())
        kinds = dict.fromkeys(point.stability for point in points)
        entries += [key_entry(_MARKS[kind][1], theme.TEXT, kind.capitalize()) for kind in kinds]
        self.key.setText(KEY_GAP.join(entries))
        place = partial(place_text, simulation)
        columns = [
            Column("Fixed point", lambda point: place(point.place)),
            Column("Stability", stability_text),
            Column("Eigenvalues", eigenvalue_text),
        ]
        self.table.show_rows(columns, points)
        self.table.setFixedHeight(_ROW_HEIGHT * (min(len(points), _ROWS_SHOWN) + 1) + 4)
        self.table.setVisible(bool(points))
        self.remarks.setText(portrait_remarks(simulation))
        self.remarks.setVisible(bool(self.remarks.text()))


def _arrows(portrait: Portrait) -> Array:
    """Each arrow's shaft and barbs, with NaN between strokes."""
    size, along = np.ptp(portrait.places, axis=0), portrait.arrows
    sideways = (along / size)[:, ::-1] * [-1, 1] * size * _BARB / 2
    tail, tip = portrait.places - along / 2, portrait.places + along / 2
    back, gap = tip - _BARB * along, np.full_like(tip, np.nan)
    return np.stack([tail, tip, gap, back + sideways, tip, back - sideways, gap], 1).reshape(-1, 2)


def _rate_curve(portrait: Portrait) -> Array:
    """The rate against the state, and the line on which it is zero."""
    return np.vstack([portrait.places, [np.nan, np.nan], portrait.box * [1, 0]])


def _spots(simulation: Simulation, colour: str) -> list[dict[str, Any]]:
    portrait, phase = simulation.portrait, simulation.model.variables.phase

    def spot(place: Array, symbol: str, size: int, fill: str) -> dict[str, Any]:
        return {"pos": place, "symbol": symbol, "size": size, "brush": fill, "pen": theme.TEXT}

    spots = [spot(one, "o", 4, theme.TEXT) for one in portrait.in_plane(phase, portrait.continuum)]
    for point in portrait.fixed_points:
        fill = theme.TEXT if point.stability in (STABLE, SADDLE) else theme.SURFACE
        (place,) = portrait.in_plane(phase, point.place)
        spots.append(spot(place, _MARKS[point.stability][0], 12, fill))
    start = portrait.path[0]
    return spots + [spot(start, "s", 9, colour)] * bool(np.isfinite(start).all())
