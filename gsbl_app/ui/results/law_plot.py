"""One coefficient against a condition, with its law."""

from __future__ import annotations

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.band_plot import BandPlot, Layers
from gsbl_app.ui.widgets.parts import escaped
from gsbl_engine.core.laws import Laws
from gsbl_engine.core.model import Model
from gsbl_engine.export.numbers import STANDARD_ERRORS
from gsbl_engine.export.palette import dataset_colour


class LawPlot(BandPlot):
    def __init__(self) -> None:
        super().__init__()
        self.bars = pg.PlotCurveItem()
        self.estimates = pg.ScatterPlotItem(size=8, pen=None, hoverable=True, tip=_tip)
        for item in (self.bars, self.estimates):
            self.addItem(item, ignoreBounds=True)

    def show_law(self, model: Model, laws: Laws, coefficient: int) -> None:
        law, mean = laws.coefficients[coefficient], model.mean[:, coefficient]
        title, at = laws.conditions.titles[law.condition], laws.conditions.values[:, law.condition]
        lines, bands = [(law.grid, law.curve)], [(law.grid, law.lower, law.upper)]
        subject = law.label, title, law.grid[0], law.grid[-1]
        layers = Layers(subject, theme.MUTED, title, law.label, lines=lines, bands=bands)
        known = np.flatnonzero(np.isfinite(at))
        reach = STANDARD_ERRORS * model.std[known, coefficient]
        ends = np.column_stack([mean[known] - reach, mean[known] + reach]).ravel()
        self.bars.setData(np.repeat(at[known], 2), ends, connect="pairs", pen=theme.MUTED)
        self.estimates.setData(
            at[known],
            mean[known],
            brush=[dataset_colour(g) for g in known.tolist()],
            data=[escaped(model.datasets[g]) for g in known],
        )
        span = np.ptp(ends) or abs(ends[0]) or 1
        shown = np.r_[
            ends, np.clip([law.lower, law.upper], ends.min() - span, ends.max() + span).flat
        ]
        low, high = np.nanmin(shown) - span / 50, np.nanmax(shown) + span / 50
        self.show_layers(layers, QRectF(law.grid[0], low, np.ptp(law.grid), high - low))


def _tip(x: float, y: float, data: str) -> str:
    return data
