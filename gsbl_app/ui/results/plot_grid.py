"""Small plots side by side, a page at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QSizePolicy, QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.band_plot import BandPlot, Layers
from gsbl_app.ui.widgets.parts import KEY_GAP, button, column, escaped, frame, label, row, set_role

_PLOTS_A_PAGE = 10
_PLOTS_AT_A_TIME = 2  # making and painting a whole page at once would hold the window up
_PLEASING_ASPECT = 1.7


@dataclass(frozen=True)
class Panel:
    """A plot that is worked out only when its page shows. A title with a `dataset` leads to it."""

    layers: Callable[[], Layers]
    title: str = ""
    dataset: int | None = None
    highlighted: bool = False


class PlotGrid(QWidget):
    """`key` and `pager` belong to the grid, but its owner places them."""

    dataset_clicked = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.key = label(role="muted")
        self.key.setTextFormat(Qt.TextFormat.RichText)
        self.earlier = button("‹ Previous", lambda: self._turn(-1), "link")
        self.later = button("Next ›", lambda: self._turn(1), "link")
        self._place = label(role="muted")
        self.pager = frame(row(self.earlier, self._place, self.later))
        self._tiles: list[_Tile] = []
        self._panels: Sequence[Panel] = ()
        self._first = self._filled = 0
        self._more = QTimer(self, singleShot=True, interval=5)
        self._more.timeout.connect(lambda: self._fill(_PLOTS_AT_A_TIME))

    @property
    def plots(self) -> list[BandPlot]:
        """Those of the page, any that were still to come included."""
        self._fill(_PLOTS_A_PAGE)
        return [tile.plot for tile in self._shown_tiles()]

    def set_panels(self, panels: Sequence[Panel]) -> None:
        if len(panels) != len(self._panels):
            self._first = 0
        self._panels = panels
        self._show_page()

    def minimumSizeHint(self) -> QSize:
        return QSize(200, 120)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _page(self) -> Sequence[Panel]:
        return self._panels[self._first : self._first + _PLOTS_A_PAGE]

    def _shown_tiles(self) -> list[_Tile]:
        return self._tiles[: len(self._page())]

    def _turn(self, pages: int) -> None:
        self._first += pages * _PLOTS_A_PAGE
        self._show_page()

    def _show_page(self) -> None:
        page = self._page()
        for tile in self._tiles[len(page) :]:
            tile.hide()
        self._filled = 0
        self._fill(_PLOTS_AT_A_TIME)
        last = self._first + len(page)
        self._place.setText(f"{self._first + 1}–{last} of {len(self._panels)}")
        self.earlier.setEnabled(self._first > 0)
        self.later.setEnabled(last < len(self._panels))
        self.pager.setVisible(len(page) < len(self._panels))

    def _fill(self, count: int) -> None:
        page, first = self._page(), self._filled
        self._filled = min(first + count, len(page))
        self._tiles += [_Tile(self) for _ in range(self._filled - len(self._tiles))]
        self._arrange()
        for place in range(first, self._filled):
            self._tiles[place].show_panel(page[place])
            self._tiles[place].show()
        if self._filled < len(page):
            self._more.start()
        self._show_key([tile.plot.layers for tile in self._tiles[: self._filled]])

    def _show_key(self, layers: list[Layers]) -> None:
        colours = {one.colour for one in layers}
        colour = colours.pop() if len(colours) == 1 else theme.MUTED
        entries = {entry: None for one in layers for entry in one.key(colour)}
        self.key.setText(KEY_GAP.join(entries))

    def _arrange(self) -> None:
        if not (total := len(self._page())):
            return

        def cell(across: int) -> QSize:
            return QSize(self.width() // across, self.height() // math.ceil(total / across))

        across = max(
            range(1, total + 1),
            key=lambda count: min(cell(count).width() / _PLEASING_ASPECT, cell(count).height()),
        )
        size = cell(across)
        for k, tile in enumerate(self._shown_tiles()):
            down, over = divmod(k, across)
            tile.setGeometry(QRect(over * size.width(), down * size.height(), *size.toTuple()))
            tile.set_edges(left=over == 0, bottom=k + across >= total)


class _Tile(QFrame):
    def __init__(self, grid: PlotGrid) -> None:
        super().__init__(grid)
        self.plot = BandPlot()
        self._panel: Panel | None = None
        self._edges = {"left": True, "bottom": True}
        self._title = button("", lambda: grid.dataset_clicked.emit(self._dataset), "link")
        self._title.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._title.setStyleSheet(f"* {{ text-align: center }} :disabled {{ color: {theme.TEXT} }}")
        self.setLayout(column(self._title, self.plot, margin=3, spacing=0))

    def show_panel(self, panel: Panel) -> None:
        self._panel, self._dataset = panel, panel.dataset
        self.plot.show_layers(panel.layers())
        self._title.setVisible(bool(panel.title))
        self._title.setEnabled(panel.dataset is not None)
        self._title.setToolTip(escaped(panel.title))
        set_role(self, "info" if panel.highlighted else "")
        self._fit_labels()

    def set_edges(self, left: bool, bottom: bool) -> None:
        self._edges = {"left": left, "bottom": bottom}
        self._fit_labels()

    def _fit_labels(self) -> None:
        """Plots of different datasets have the same axes, which only the outer ones name."""
        if self._panel is None:
            return
        for side, outer in self._edges.items():
            self.plot.getAxis(side).showLabel(outer or self._panel.dataset is None)
        title = self.fontMetrics().elidedText(
            self._panel.title, Qt.TextElideMode.ElideMiddle, self.width() - 12
        )
        self._title.setText(title.replace("&", "&&"))
