"""A plot in which dots are measurements, lines are models and shading is uncertainty."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainterPath
from PySide6.QtWidgets import QGraphicsItem, QGraphicsPathItem

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.parts import KEY_GAP, escaped, key_entry
from gsbl_app.ui.widgets.plot import Plot
from gsbl_app.ui.widgets.thinning import extremes, in_view, scatter
from gsbl_engine.core.expression import TIME
from gsbl_engine.core.result import Prediction
from gsbl_engine.core.study import Study
from gsbl_engine.core.value import Array
from gsbl_engine.export.curves import axis_label
from gsbl_engine.export.palette import dataset_colour

Points = tuple[Array, Array]
_MOST_POINTS = 3000
_SPANS_BEYOND_THE_DATA = 1.0  # how far a runaway model may stretch the axes
_SPANS_PAINTED = 1e3  # Qt paints huge coordinates slowly and wrongly


class Overlay(NamedTuple):
    """One of several models' predictions, each of which has a colour of its own."""

    colour: str
    x: Array
    mean: Array
    lower: Array
    upper: Array


@dataclass(frozen=True)
class Layers:
    """What one plot shows. `subject` says what it is of: the user's zoom lasts while that does.

    Each list has one entry for each run. A band is (x, lower, upper).
    """

    subject: object
    colour: str
    x_label: str
    y_label: str
    dots: Sequence[Points] = ()
    lines: Sequence[Points] = ()
    bands: Sequence[tuple[Array, Array, Array]] = ()
    glitches: Sequence[Points] = ()
    held_out: Sequence[Points] = ()
    overlays: Sequence[Overlay] = ()
    dots_name: str = "Measured"
    line_name: str = "Mean prediction"
    level: float = 0.0

    def key(self, colour: str) -> list[str]:
        """The mark and name, in HTML, of each layer that has something to show."""
        entries = [
            (self.dots, "●", colour, self.dots_name),
            (self.lines, "━", theme.TEXT, self.line_name),
            (self.bands, "█", _shade(colour).name(QColor.NameFormat.HexArgb), self._band_name),
            (self.glitches, "✕", theme.ERROR, "Glitch, set aside"),
            (self.held_out, "◇", theme.MUTED, "Held out"),
        ]
        return [
            key_entry(mark, tint, name)
            for parts, mark, tint, name in entries
            if name and any(np.isfinite(part[1]).any() for part in parts)
        ]

    @property
    def _band_name(self) -> str:
        return f"{100 * self.level:g} % band"


def prediction_layers(
    study: Study, predictions: Sequence[Prediction], dataset: int, state: int
) -> Layers:
    own = [one for one in predictions if one.dataset == dataset]
    symbol = study.variables.states[state]
    return Layers(
        subject=(study.datasets[dataset], symbol),
        colour=dataset_colour(dataset),
        x_label=axis_label(study.variables, TIME),
        y_label=axis_label(study.variables, symbol),
        dots=[(run.time, run.values[:, state]) for run in study.runs if run.dataset == dataset],
        lines=[(one.time, one.mean[:, state]) for one in own],
        bands=[(one.time, one.lower[:, state], one.upper[:, state]) for one in own],
        level=own[0].level if own else 0.0,
    )


class BandPlot(Plot):
    """Long recordings are thinned to what is in view, so zooming in reveals every sample."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = Layers(None, theme.TEXT, "", "")
        self._frame = _Frame()
        self.band = QGraphicsPathItem()
        self.band.setPen(Qt.PenStyle.NoPen)
        self.dots = pg.ScatterPlotItem(pen=None)
        self.held_out = pg.ScatterPlotItem(symbol="d", size=7, brush=None, pen=theme.MUTED)
        self.line = pg.PlotCurveItem(pen=pg.mkPen(theme.TEXT, width=1.4), antialias=True)
        self.line.setSegmentedLineMode("on")
        self.glitches = pg.ScatterPlotItem(symbol="x", size=9, pen=None, brush=theme.ERROR)
        self.overlays: list[QGraphicsItem] = []
        self.addItem(self._frame)
        for item in (self.band, self.dots, self.held_out, self.line, self.glitches):
            self.addItem(item, ignoreBounds=True)
        self._scattered: list[tuple[pg.ScatterPlotItem, Array]] = []
        self._extent = (0.0, 1.0)  # of everything that there is to draw, across
        self._drawn: Sequence[float] | None = None  # the part of that which is drawn
        self.getViewBox().sigXRangeChanged.connect(self._follow_zoom)

    def show_prediction(
        self, study: Study, predictions: Sequence[Prediction], dataset: int, state: int
    ) -> None:
        """Show one state of one dataset, with a key above it."""
        self.show_layers(prediction_layers(study, predictions, dataset, state))
        self.show_key()

    def show_key(self, *further: str) -> None:
        self.set_caption(KEY_GAP.join([*self.layers.key(self.layers.colour), *further]))

    def show_layers(self, layers: Layers, home: QRectF | None = None) -> None:
        """`home` is what is in view until the user zooms; by default, the data and the models."""
        new_subject = layers.subject != self.layers.subject
        self.layers, self._drawn = layers, None
        self.setLabel("bottom", escaped(layers.x_label))
        self.setLabel("left", escaped(layers.y_label))
        self.setAccessibleName(f"{layers.y_label} against {layers.x_label}")
        dots, held_out = _joined(layers.dots), _joined(layers.held_out)
        self._scattered = [
            (self.dots, dots),
            (self.held_out, held_out),
            (self.glitches, _joined(layers.glitches)),
        ]
        edges = [(x, edge) for x, *band in layers.bands for edge in band]
        edges += [(x, curve) for _, x, *curves in layers.overlays for curve in curves]
        measured = np.hstack([_corners(dots), _corners(held_out)])
        everything = np.hstack([measured, _corners(_joined([*layers.lines, *edges]))])
        self._extent = (everything[0].min(initial=np.inf), everything[0].max(initial=-np.inf))
        self._frame.set_box(_home(measured, everything, bool(edges)) if home is None else home)
        if new_subject:
            self.enableAutoRange()
        self.getViewBox().updateAutoRange()
        self._draw()

    def tamed(self, x: Array, y: Array) -> Array:
        """The points, (2, points), with any that run away brought near enough to paint."""
        box = self._frame.boundingRect()
        centre = np.array([[box.center().x()], [box.center().y()]])
        reach = _SPANS_PAINTED * np.array([[box.width()], [box.height()]])
        return np.clip([x, y], centre - reach, centre + reach)

    def _visible_span(self) -> tuple[float, float]:
        low, high = self.viewRange()[0]
        return max(low, self._extent[0]), min(high, self._extent[1])

    def _follow_zoom(self) -> None:
        if self._drawn not in (None, self._visible_span()):
            self._draw()

    def _draw(self) -> None:
        if (span := self._visible_span()) != self._drawn:
            self._draw_dots(span)
        self._drawn = span
        self._draw_lines(span)
        self._draw_bands(span)
        self._draw_overlays(span)

    def _draw_dots(self, span: Sequence[float]) -> None:
        for item, (x, y) in self._scattered:
            shown = scatter(y, _rows(x, span, _MOST_POINTS), _MOST_POINTS)
            # Styled in the same call, since each call goes through every point.
            style = self._dot_style(len(shown)) if item is self.dots else {}
            item.setData(x[shown], y[shown], **style)

    def _dot_style(self, count: int) -> dict[str, object]:
        size, opacity = (7, 1) if count < 60 else (4.5, 0.75) if count < 400 else (3, 0.5)
        return {"size": size, "brush": theme.translucent(self.layers.colour, opacity)}

    def _draw_lines(self, span: Sequence[float]) -> None:
        parts, lines = [np.empty((2, 0))], self.layers.lines
        for x, y in lines:
            parts += [self._thinned(span, len(lines), x, y), np.full((2, 1), np.nan)]
        self.line.setData(*np.hstack(parts), connect="finite")

    def _draw_bands(self, span: Sequence[float]) -> None:
        path, bands = QPainterPath(), self.layers.bands
        path.setFillRule(Qt.FillRule.WindingFill)
        for band in bands:
            path.addPath(_band_path(*self._thinned(span, len(bands), *band)))
        self.band.setPath(path)
        self.band.setBrush(_shade(self.layers.colour))

    def _draw_overlays(self, span: Sequence[float]) -> None:
        while self.overlays:
            self.removeItem(self.overlays.pop())
        for colour, *curves in self.layers.overlays:
            x, mean, lower, upper = self._thinned(span, len(self.layers.overlays), *curves)
            pen = pg.mkPen(colour, width=1.5)
            line = pg.PlotCurveItem(x, mean, pen=pen, connect="finite", antialias=True)
            line.setSegmentedLineMode("on")
            self.overlays += [band_item(x, lower, upper, colour), line]
        for item in self.overlays:
            self.addItem(item, ignoreBounds=True)

    def _thinned(self, span: Sequence[float], sharers: int, x: Array, *curves: Array) -> Array:
        """`x` and the curves, at the extremes of the last. `sharers` divide the points allowed."""
        most = _MOST_POINTS // sharers + 100
        shown = extremes(curves[-1], _rows(x, span, most), most)
        tamed = [self.tamed(x[shown], y[shown]) for y in curves]
        return np.array([tamed[0][0], *(y for _, y in tamed)])


def band_item(x: Array, lower: Array, upper: Array, colour: str) -> QGraphicsPathItem:
    """Paler than a band that stands alone, since others show through it."""
    item = QGraphicsPathItem(_band_path(x, lower, upper))
    item.setPen(Qt.PenStyle.NoPen)
    item.setBrush(theme.translucent(colour, 0.2))
    return item


def _band_path(x: Array, lower: Array, upper: Array) -> QPainterPath:
    """It has a gap wherever an edge is unknown."""
    known, path = np.flatnonzero(np.isfinite(lower + upper)), QPainterPath()
    for part in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        back = part[::-1]
        path.addPath(pg.arrayToQPath(np.r_[x[part], x[back]], np.r_[lower[part], upper[back]]))
    return path


class _Frame(pg.GraphicsObject):
    """An unseen box that alone decides the automatic range, whatever is thinned or runs away."""

    def __init__(self) -> None:
        super().__init__()
        self._box = QRectF(0, 0, 1, 1)

    def set_box(self, box: QRectF) -> None:
        self.prepareGeometryChange()
        self._box = box
        self.informViewBoundsChanged()

    def boundingRect(self) -> QRectF:
        return self._box

    def paint(self, *_: object) -> None:
        pass


def _shade(colour: str) -> QColor:
    return theme.translucent(colour, 0.28)


def _joined(parts: Sequence[Points]) -> Array:
    """The finite points of all parts, (2, points)."""
    points = np.concatenate([[], *(part[k] for k in (0, 1) for part in parts)]).reshape(2, -1)
    finite = np.isfinite(points[0]) & np.isfinite(points[1])
    return points if finite.all() else points.compress(finite, axis=1)


def _corners(points: Array) -> Array:
    """The corners of the box around `points`; none if there are none."""
    return np.column_stack([points.min(axis=1), points.max(axis=1)]) if points.size else points


def _rows(x: Array, span: Sequence[float], most: int) -> Array:
    """Those in view, or all if they are few."""
    return np.arange(len(x)) if len(x) <= most else np.flatnonzero(in_view(x, span))


def _home(measured: Array, everything: Array, has_bands: bool) -> QRectF:
    """The box around the data, widened for the model: freely in time, otherwise within reason."""
    if not everything.size:
        return QRectF(0, 0, 1, 1)
    low, high = everything.min(axis=1), everything.max(axis=1)
    if measured.size:
        reach = _SPANS_BEYOND_THE_DATA * np.ptp(measured, axis=1)
        reach[0] = np.inf if has_bands else reach[0]
        low = np.maximum(low, measured.min(axis=1) - reach)
        high = np.minimum(high, measured.max(axis=1) + reach)
    margin = np.where(high > low, 0, np.where(low, abs(low), 1) / 2)
    return QRectF(*(low - margin), *(high - low + 2 * margin))
