"""Each model's score against its number of terms."""

from __future__ import annotations

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import Signal

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.plot import FixedPlot
from gsbl_engine.core.result import Result
from gsbl_engine.core.value import Array
from gsbl_engine.core.wording import counted

_LOWEST_SCORE = -1e12
_MOST_TICKS = 8


class ScorePlot(FixedPlot):
    """The score axis is linear near the best and logarithmic below, as scores span decades."""

    rival_chosen = Signal(int)

    def __init__(self) -> None:
        labels = {"bottom": "Number of terms", "left": "Log probability, less the best"}
        super().__init__("Score against number of terms", **labels)
        self._front = pg.PlotCurveItem(pen=pg.mkPen(theme.FAINT, width=1.5), antialias=True)
        self.points = pg.ScatterPlotItem(hoverable=True, hoverPen=theme.TEXT, tip=self._tip)
        self.points.sigClicked.connect(self._clicked)
        self.addItem(self._front)
        self.addItem(self.points)

    def show_ranking(self, result: Result) -> None:
        self._ranking = result.ranking
        sizes = np.array([rival.model.size for rival in result.ranking])
        heights = _height([rival.score for rival in result.ranking])
        front = list(result.best_of_each_size.values())
        self._front.setData(sizes[front], heights[front])
        looks = dict.fromkeys(range(len(sizes)), (7, theme.FAINT))
        looks |= dict.fromkeys(front, (10, theme.MUTED))
        looks[result.settings.rival] = (15, theme.ACCENT)
        self.points.setData(
            sizes,
            heights,
            data=list(looks),
            size=[size for size, _ in looks.values()],
            brush=[colour for _, colour in looks.values()],
            pen=theme.SURFACE,
        )
        self._set_axes(sizes, min(heights.min(), -1.1))

    def _set_axes(self, sizes: Array, lowest: float) -> None:
        self.setRange(xRange=(sizes.min() - 0.5, sizes.max() + 0.5), padding=0)
        self.setYRange(lowest, 0, padding=0.08)
        across = range(sizes.min(), sizes.max() + 1, np.ptp(sizes) // _MOST_TICKS + 1)
        self.getAxis("bottom").setTicks([[(size, str(size)) for size in across]])
        down = [0, *(-(10**power) for power in range(int(-lowest) + 1))]
        ticks = [(float(_height(score)), f"{score:.5g}".replace("-", "−")) for score in down]
        self.getAxis("left").setTicks([ticks[:: len(ticks) // _MOST_TICKS + 1]])

    def _tip(self, x: float, y: float, data: int) -> str:
        name = f"Rival {data}" if data else "Best model"
        return f"{name}: {counted(int(x), 'term')}, score {self._ranking[data].score:.4g}"

    def _clicked(self, _: object, points: Array) -> None:
        self.rival_chosen.emit(min(int(point.data()) for point in points))


def _height(score: ArrayLike) -> Array:
    return -np.log10(1 - np.clip(np.nan_to_num(score), _LOWEST_SCORE, 0))
