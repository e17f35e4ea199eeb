"""What all plots share: their look, and panning and zooming with the keyboard."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from gsbl_app.ui import theme

_Key = Qt.Key
_PANS = {
    _Key.Key_Left: (-1, 0),
    _Key.Key_Right: (1, 0),
    _Key.Key_Up: (0, 1),
    _Key.Key_Down: (0, -1),
}
_ZOOMS = {_Key.Key_Plus: 0.8, _Key.Key_Equal: 0.8, _Key.Key_Minus: 1.25}
_PAN = 0.1  # of the range in view
_HINT = "+ and − zoom, the arrow keys pan, and Home shows everything."


class Plot(pg.PlotWidget):
    """`name` is for screen readers."""

    def __init__(self, name: str = "", **options: Any) -> None:
        super().__init__(enableMenu=False, **options)
        style_plot(self.getPlotItem())
        self.setAccessibleName(name)

    def set_caption(self, markup: str, colour: str = "") -> None:
        self.setTitle(markup, size="12px", color=colour or theme.MUTED)


class FixedPlot(Plot):
    """A plot that sets its own ranges and ticks, and so is not panned or zoomed."""

    def __init__(self, name: str, **labels: str) -> None:
        super().__init__(name)
        self.setLabels(**labels)
        self.setMouseEnabled(False, False)
        self.hideButtons()


def style_plot(plot_item: pg.PlotItem, home: Callable[[], object] | None = None) -> None:
    """Quiet axes on a plain ground, showing the numbers as they are in the data.

    `home` shows everything, for a plot that cannot leave that to its automatic range.
    """
    box = plot_item.getViewBox()
    plot_item.setMenuEnabled(False)
    plot_item.layout.setContentsMargins(1, 7, 4, 1)  # room for the outermost numbers
    box.setBackgroundColor(theme.SURFACE)
    if view := plot_item.getViewWidget():
        view.setBackground(theme.SURFACE)
        _PlotKeys(view, box, home or box.enableAutoRange)
    for side in ("left", "bottom"):
        axis = plot_item.getAxis(side)
        axis.setPen(theme.FAINT)
        axis.setTextPen(theme.MUTED)
        axis.enableAutoSIPrefix(False)
        axis.setStyle(maxTickLevel=1, tickLength=4)


class _PlotKeys(QObject):
    """Lives as long as its box. Like the mouse, it moves only the axes that the box lets move."""

    def __init__(self, view: QWidget, box: pg.ViewBox, home: Callable[[], object]) -> None:
        super().__init__(box)
        self._box, self._home = box, home
        view.setAccessibleDescription(_HINT)
        view.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        key, box = event.key(), self._box
        free = [(axis, k) for k, axis in enumerate("xy") if box.state["mouseEnabled"][k]]
        if key in _ZOOMS:
            box.scaleBy(**{axis: _ZOOMS[_Key(key)] for axis, _ in free})
        elif key in _PANS:
            spans = [high - low for low, high in box.viewRange()]
            box.translateBy(**{axis: _PAN * _PANS[_Key(key)][k] * spans[k] for axis, k in free})
        elif key == _Key.Key_Home:
            self._home()
        else:
            return False
        return True
