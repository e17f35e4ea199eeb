"""The Pareto fronts of an evolution: error against size, one line for each equation."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.parts import escaped
from gsbl_app.ui.widgets.plot import FixedPlot
from gsbl_engine.core.ensemble import Front
from gsbl_engine.export.ensemble import form_text
from gsbl_engine.export.palette import dataset_colour


class FrontPlot(FixedPlot):
    """The large point of each front is the equation that balances the two best."""

    def __init__(self) -> None:
        super().__init__("Pareto front", bottom="Number of terms", left="Relative residual")
        self.addLegend(offset=(-10, 10), labelTextColor=theme.TEXT)

    def show_fronts(self, fronts: Sequence[Front]) -> None:
        self.getPlotItem().clear()
        for k, front in enumerate(fronts):
            self._add(front, dataset_colour(k))
        points = [point for front in fronts for point in front.points]
        largest = max(point.size for point in points)
        lowest = np.floor(np.log10(min(point.error for point in points)) - 0.05)
        self.setRange(xRange=(-0.4, largest + 0.4), yRange=(lowest, 0.1), padding=0.03)
        self.getAxis("bottom").setTicks([[(size, str(size)) for size in range(largest + 1)]])
        steps = (1, 2, 5) if lowest >= -2 else (1,)
        ticks = [step * 10.0**k for k in range(int(lowest), 1) for step in steps]
        self.getAxis("left").setTicks([[(np.log10(one), f"{100 * one:g} %") for one in ticks]])

    def _add(self, front: Front, colour: str) -> None:
        sizes = [point.size for point in front.points]
        errors = np.log10([point.error for point in front.points])
        name = escaped(str(front.points[0].equation.lhs))
        self.plot(sizes, errors, pen=pg.mkPen(colour, width=1.5), antialias=True, name=name)
        marks = pg.ScatterPlotItem(
            sizes,
            errors,
            size=[16 if k == front.chosen else 8 for k in range(len(sizes))],
            data=[escaped(form_text(point.equation)) for point in front.points],
            brush=colour,
            pen=theme.SURFACE,
            hoverable=True,
            tip=lambda x, y, data: data,
        )
        self.addItem(marks)
