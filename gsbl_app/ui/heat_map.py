"""The search as it runs: how strongly each candidate acts in each dataset."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRect, QRectF, QTimer
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.parts import CENTRE, write
from gsbl_app.ui.widgets.typeset import paint_in_line
from gsbl_engine.core.result import SearchState
from gsbl_engine.core.terms import Term
from gsbl_engine.core.value import Array
from gsbl_engine.core.wording import counted
from gsbl_engine.export.latex import term_latex
from gsbl_engine.export.palette import dataset_colour
from gsbl_engine.library.parse import parse_expression

_MOST_PANELS = 4
_LABEL_WIDTH, _TITLE_HEIGHT, _AXIS_HEIGHT, _GAP = 84, 32, 26, 14
_LOWEST_ROW, _HIGHEST_ROW = 17, 34
_FRAME_MS = 100
_EASING = 0.5


class HeatMap(QWidget):
    """One panel for each equation, with terms down and datasets across. Pruned rows fade."""

    def __init__(self) -> None:
        super().__init__()
        self.state: SearchState | None = None
        self._shown: Array = np.zeros((0, 0))
        self._rows: dict[str, list[int]] = {}
        self._frame = QTimer(self, singleShot=True, interval=_FRAME_MS)
        self._frame.timeout.connect(self._ease)
        self.setAccessibleName("Strength of each term in each dataset")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    @property
    def title(self) -> str:
        cut = f", for {_MOST_PANELS} of {len(self._rows)} equations"
        return "Strength of each term in the latest model tried" + cut * (
            len(self._rows) > _MOST_PANELS
        )

    def show_state(self, state: SearchState) -> None:
        if state is self.state:
            return
        self.state = state
        if self._shown.shape != state.strength.shape:
            self._shown = np.nan_to_num(state.strength)
        self._rows = defaultdict(list)
        for row, label in enumerate(state.labels):
            lhs, _, term = label.partition(":")
            if term:  # a parameter inside a term, or a sensor's offset, is in no equation's list
                self._rows[lhs].append(row)
        self._ease_soon()

    def paintEvent(self, event: QPaintEvent) -> None:
        panels = list(self._rows.items())[:_MOST_PANELS]
        with QPainter(self) as painter:
            for place, (lhs, rows) in enumerate(panels):
                width = self.width() // len(panels)
                self._paint_panel(
                    painter, QRect(place * width, 0, width - _GAP, self.height()), lhs, rows
                )

    def _ease_soon(self) -> None:
        if not self._frame.isActive():
            self._frame.start()

    def _ease(self) -> None:
        assert self.state is not None
        gap = np.nan_to_num(self.state.strength) - self._shown
        settled = np.abs(gap).max(initial=0) < 0.02
        self._shown = self._shown + gap * (1 if settled else _EASING)
        self.update()
        if not settled:
            self._ease_soon()

    def _paint_panel(self, painter: QPainter, box: QRect, lhs: str, rows: list[int]) -> None:
        assert self.state is not None
        room = box.height() - _TITLE_HEIGHT - _AXIS_HEIGHT
        peak = self._shown.max(axis=1, initial=0)
        # Where there is no room for every term, the weakest give way.
        rows = sorted(sorted(rows, key=lambda row: -peak[row])[: max(room // _LOWEST_ROW, 1)])
        height = min(room // len(rows), _HIGHEST_ROW)
        labels = min(_LABEL_WIDTH, box.width() // 2)
        cells = QRect(box.left() + labels, _TITLE_HEIGHT, box.width() - labels, height * len(rows))
        painter.drawImage(cells, _image(self._shown[rows]))
        self._paint_grid(painter, cells, height)
        title = QRectF(cells.left(), 0, cells.width(), _TITLE_HEIGHT - 2)
        paint_in_line(self, painter, title, [(_latex(lhs), theme.TEXT)], 13, centred=True)
        for line, row in enumerate(rows):
            spot = QRectF(box.left(), cells.top() + line * height, labels - 6, height)
            term = _latex(self.state.labels[row].partition(":")[2])
            ink = theme.TEXT if peak[row] > 0.02 else theme.FAINT
            paint_in_line(self, painter, spot, [(term, ink)], 12, centred=True)

    def _paint_grid(self, painter: QPainter, cells: QRect, height: int) -> None:
        """White gaps between the cells, and under each column the colour of its dataset."""
        datasets, white = self._shown.shape[1], QColor(theme.SURFACE)
        width = cells.width() / datasets
        for k in range(datasets):
            left = cells.left() + k * width
            painter.fillRect(QRectF(left, cells.bottom() + 3, width, 4), QColor(dataset_colour(k)))
            if width > 8:
                painter.fillRect(QRectF(left - 1, cells.top(), 2, cells.height() + 8), white)
        for top in range(cells.top(), cells.bottom(), height):
            painter.fillRect(cells.left(), top - 1, cells.width(), 2, white)
        axis = QRect(cells.left(), cells.bottom() + 8, cells.width(), _AXIS_HEIGHT - 8)
        write(painter, axis, counted(datasets, "dataset"), theme.MUTED, CENTRE)


@lru_cache(maxsize=2000)
def _latex(term: str) -> str:
    return term_latex(Term.of(parse_expression(term, None)))


def _image(strength: Array) -> QImage:
    pale, deep = (np.array(QColor(one).getRgb()) for one in (theme.BACKGROUND, theme.ACCENT))
    # The root keeps a weak term that is still in the model in sight.
    pixels = (pale + np.sqrt(strength.clip(0, 1))[..., None] * (deep - pale)).astype(np.uint8)
    height, width = strength.shape
    return QImage(pixels.tobytes(), width, height, QImage.Format.Format_RGBX8888).copy()
