"""All datasets in one plot for each symbol, where a drag marks a span of time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, QTimer, Signal

from gsbl_app.ui import theme
from gsbl_app.ui.readiness import assess
from gsbl_app.ui.widgets.marking import MarkingBox
from gsbl_app.ui.widgets.parts import escaped
from gsbl_app.ui.widgets.plot import style_plot
from gsbl_app.ui.widgets.traces import Trace, thinned
from gsbl_engine.core.expression import TIME
from gsbl_engine.export.curves import axis_label
from gsbl_engine.library.roles import find_column
from gsbl_engine.project.contents import Inputs

MOST_PLOTS = 4
_LABEL_ROOM = 440
_POINTS_IN_ALL = 12_000
_POINTS_AS_DOTS = 1500
_AXIS_WIDTH, _AXIS_HEIGHT, _PLOT_HEIGHT = 62, 40, 600


class _Strip(pg.PlotItem):
    """The plot of one symbol. Datasets of one colour share an item, which keeps hundreds quick."""

    def __init__(self) -> None:
        super().__init__(viewBox=MarkingBox(), enableMenu=False)
        self.hideButtons()
        self.getAxis("left").setWidth(_AXIS_WIDTH)
        self._curves: dict[str, pg.PlotDataItem] = {}
        self.vb.setMouseEnabled(y=False)

    def draw(self, by_colour: dict[str, list[Trace]]) -> None:
        points = sum(len(one.x) for own in by_colour.values() for one in own)
        few, size = points <= _POINTS_AS_DOTS, 6 if points < 100 else 4.5 if points < 600 else 3
        for colour in self._curves.keys() - by_colour.keys():
            self.removeItem(self._curves.pop(colour))
        for colour, traces in by_colour.items():
            if colour not in self._curves:
                self._curves[colour] = self.plot()
            x, y, joined = map(
                np.concatenate, zip(*((t.x, t.y, t.joined) for t in traces), strict=True)
            )
            pen = theme.translucent(colour, 0.35) if few else colour
            dots = {"symbolSize": size, "symbolBrush": colour, "symbolPen": None} if few else {}
            self._curves[colour].setData(
                x, y, connect=joined, pen=pen, antialias=True, symbol="o" if few else None, **dots
            )


class OverlayPlot(pg.GraphicsLayoutWidget):
    marked = Signal(float, float)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The datasets against time")
        self._inputs = Inputs()
        self._symbols: Sequence[str] = ()
        self._home = (0.0, 1.0)
        self._marking = True
        self.strips: list[_Strip] = []
        self._redraw = QTimer(self, singleShot=True, interval=30)
        self._redraw.timeout.connect(self._draw)

    def show_data(self, inputs: Inputs, symbols: Sequence[str]) -> None:
        self._inputs, self._symbols = inputs, symbols[:MOST_PLOTS]
        times = [dataset.time for dataset in inputs.datasets]
        home = (min(map(np.min, times), default=0), max(map(np.max, times), default=1))
        rebuilt = len(self.strips) != len(self._symbols)
        if rebuilt:
            self._rebuild()
        if rebuilt or home != self._home:
            self._home = home
            self.show_all()
        variables = assess(inputs).variables
        for strip, symbol in zip(self.strips, self._symbols, strict=True):
            text = axis_label(variables, symbol) if variables else symbol
            room = _LABEL_ROOM // len(self.strips)
            text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, room)
            strip.setLabel("left", escaped(text))
        for strip in self.strips[-1:]:
            strip.setLabel("bottom", escaped(axis_label(variables, TIME) if variables else TIME))
        self._redraw.start()

    def show_all(self) -> None:
        for strip in self.strips:
            strip.setXRange(*self._home, padding=0.015)

    def set_marking(self, marking: bool) -> None:
        self._marking = marking
        for strip in self.strips:
            strip.vb.marking = marking

    def _rebuild(self) -> None:
        self.clear()
        self.strips = [_Strip() for _ in self._symbols]
        for line, strip in enumerate(self.strips):
            self.addItem(strip, line, 0)
            style_plot(strip, self.show_all)
            strip.setPreferredHeight(_PLOT_HEIGHT + _AXIS_HEIGHT * (strip is self.strips[-1]))
            strip.getAxis("bottom").setStyle(showValues=strip is self.strips[-1])
            strip.vb.marked.connect(self.marked)
            strip.sigXRangeChanged.connect(lambda: self._redraw.start())
            if line:
                strip.setXLink(self.strips[0])
        self.set_marking(self._marking)

    def _draw(self) -> None:
        readiness, datasets = assess(self._inputs), self._inputs.datasets
        for strip, symbol in zip(self.strips, self._symbols, strict=True):
            points = min(max(_POINTS_IN_ALL // len(datasets) // len(self.strips), 16), 2000)
            by_colour: dict[str, list[Trace]] = defaultdict(list)
            for dataset in datasets:
                column = find_column(readiness.columns[dataset.name], symbol)
                if column and dataset.space is None:
                    trace = thinned(dataset, column.values, points, strip.viewRange()[0])
                    by_colour[readiness.colours[dataset.name]].append(trace)
            strip.draw(by_colour)
            settings = self._inputs.settings
            strip.vb.shade(settings.crop, settings.hold_out_times, strip.viewRange()[0])
