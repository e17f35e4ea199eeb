"""The Threshold tab: the terms that the published method keeps at each threshold."""

from __future__ import annotations

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Signal

from gsbl_app.ui import theme
from gsbl_app.ui.results.table import Column, Table
from gsbl_app.ui.results.view import Tab
from gsbl_app.ui.widgets.parts import STRETCH, button, column, escaped, label, row
from gsbl_app.ui.widgets.plot import FixedPlot
from gsbl_engine.core.result import Result
from gsbl_engine.core.thresholds import Plateau, ThresholdCurve, ThresholdPath
from gsbl_engine.export.comparison_text import misfit_text, span_text
from gsbl_engine.export.latex import term_latex
from gsbl_engine.export.palette import dataset_colour

_Row = tuple[ThresholdCurve, Plateau]
_MOST_TICKS = 8


class ThresholdTab(Tab):
    title = "Threshold"

    def __init__(self) -> None:
        super().__init__()
        self.plot, self.table = ThresholdPlot(), Table("Terms kept at each threshold")
        self.hint = label(role="muted", wrap=True)
        self.use = button("", lambda: self._run_with(self._proposed), "primary")
        self.automatic = button("Choose automatically", lambda: self._run_with(None))
        self._path: ThresholdPath | None = None
        self._proposed: float | None = None
        self.plot.proposed.connect(self._propose)
        self.table.row_chosen.connect(
            lambda one: self._propose(math.sqrt(one[1].low * one[1].high))
        )
        tools = row(self.hint, STRETCH, self.automatic, self.use)
        tools.setStretch(0, 100)
        body = row(self.plot, self.table, spacing=14)
        body.setStretch(0, 4)
        body.setStretch(1, 5)
        layout = column(tools, body, margin=10, spacing=6)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    @staticmethod
    def applies(result: Result) -> bool:
        return result.thresholds is not None

    def refresh(self) -> None:
        if (path := self.view.result.thresholds) is None:
            return
        if self._path is None or path != self._path:
            self._path, self._proposed = path, None
            self.plot.show_path(path)
        used = ", ".join(dict.fromkeys(f"{curve.threshold:g}" for curve in path.curves))
        how = "Chosen for each equation from its misfit and size" if path.automatic else "Yours"
        self.hint.setText(f"{how}: {used}. Click the plot or a row to try another threshold.")
        self.automatic.setVisible(not path.automatic)
        self.automatic.setEnabled(not self.view.busy)
        self.use.setVisible(self._proposed is not None)
        self.use.setEnabled(not self.view.busy)
        self.use.setText(f"Run again with {self._proposed or 0:g}")
        rows = [(curve, one) for curve in path.curves for one in reversed(curve.plateaus)]
        self.table.show_rows(_COLUMNS, rows, self._is_marked)

    def _is_marked(self, row: _Row) -> bool:
        """The plateau of the proposed threshold, or else of the one used."""
        curve, plateau = row
        wanted = curve.threshold if self._proposed is None else self._proposed
        nearest = curve.thresholds[np.abs(curve.thresholds - wanted).argmin()]
        return bool(plateau.low <= nearest <= plateau.high)

    def _propose(self, threshold: float) -> None:
        """The nearest threshold that was tried, since the table is right only for those."""
        if self._path is not None:
            tried = np.concatenate([curve.thresholds for curve in self._path.curves])
            self._proposed = float(tried[np.abs(tried - threshold).argmin()])
            self.plot.mark(self._proposed)
            self.refresh()

    def _run_with(self, threshold: float | None) -> None:
        self.run_requested.emit({"threshold": threshold})


class ThresholdPlot(FixedPlot):
    """The horizontal axis holds the threshold's logarithm."""

    proposed = Signal(float)

    def __init__(self) -> None:
        super().__init__("Terms kept against threshold", left="Terms kept")
        self.addLegend(offset=(-10, 6), labelTextColor=theme.TEXT)
        self._mark = pg.InfiniteLine(pen=pg.mkPen(theme.TEXT, dash=[4, 4]))
        self.scene().sigMouseClicked.connect(self._clicked)

    def show_path(self, path: ThresholdPath) -> None:
        self.clear()
        self.setLabel("bottom", path.axis_label)
        ends = []
        for k, curve in enumerate(path.curves):
            # A threshold of zero is drawn at the least of the others.
            across = np.log10(
                np.maximum(curve.thresholds, curve.thresholds[curve.thresholds > 0][0])
            )
            edges = np.r_[across[0], (across[1:] + across[:-1]) / 2, across[-1]]
            colour, name = dataset_colour(k), escaped(str(curve.lhs))
            pen = pg.mkPen(colour, width=2)
            self.plot(np.repeat(edges, 2)[1:-1], np.repeat(curve.counts, 2), pen=pen, name=name)
            dot = [across[curve.chosen]], [curve.counts[curve.chosen]]
            self.addItem(pg.ScatterPlotItem(*dot, size=13, brush=colour, pen=theme.SURFACE))
            ends += [across[0], across[-1]]
        self._set_axes(min(ends), max(ends), max(max(curve.counts) for curve in path.curves))

    def mark(self, threshold: float) -> None:
        if threshold:
            self._mark.setPos(math.log10(threshold))
            if self._mark.scene() is None:
                self.addItem(self._mark, ignoreBounds=True)

    def _set_axes(self, low: float, high: float, most: int) -> None:
        self.setRange(xRange=(low, high), yRange=(0, max(most, 1)), padding=0.04)
        decades = range(math.ceil(low), math.floor(high) + 1, int(high - low) // _MOST_TICKS + 1)
        self.getAxis("bottom").setTicks([[(power, f"{10.0**power:g}") for power in decades]])
        counts = range(0, most + 1, most // _MOST_TICKS + 1)
        self.getAxis("left").setTicks([[(count, str(count)) for count in counts]])

    def _clicked(self, event: pg.GraphicsScene.mouseEvents.MouseClickEvent) -> None:
        box = self.getViewBox()
        if box.sceneBoundingRect().contains(event.scenePos()):
            self.proposed.emit(10 ** box.mapSceneToView(event.scenePos()).x())


def _terms(row: _Row) -> list[tuple[str, str]]:
    latex = r",\;\, ".join(map(term_latex, row[1].terms)).replace(r"\dfrac", r"\frac")
    return [(latex, theme.TEXT)] if 0 < len(row[1].terms) <= 7 else []


_COLUMNS = (
    Column(
        "Equation",
        lambda row: str(row[0].lhs),
        width=9,
        formulas=lambda row: [(term_latex(row[0].lhs), theme.TEXT)],
    ),
    Column("Thresholds", lambda row: span_text(row[1]), 17, lambda row: row[1].low),
    Column(
        "Misfit",
        lambda row: misfit_text(row[1]),
        width=8,
        key=lambda row: row[1].misfit,
        help="The error of the predicted derivative, as a share of its size",
    ),
    Column("Terms", lambda row: str(len(row[1].terms)), 6, lambda row: len(row[1].terms)),
    Column("Kept", lambda row: ", ".join(map(str, row[1].terms)) or "None", formulas=_terms),
)
