"""Shares of a variance as bars with their intervals: in the tab, and live while they settle."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QToolTip, QWidget

from gsbl_app.ui import theme
from gsbl_app.ui.widgets.parts import column, escaped, scrolled, stepped, write
from gsbl_app.ui.widgets.typeset import paint_in_line
from gsbl_engine.core.sensitivity import Indices
from gsbl_engine.export.sensitivity import Measure, level_text, measures

_HEADING, _ROW, _TALLEST_ROW, _GAP, _NAME_WIDTH = 44, 26, 40, 26, 190
_MOST_ROWS = 200
_MEANINGS = {
    "first": "The share that goes if this input alone becomes known.",
    "total": "The share that stays if all the other inputs become known.",
    "shapley": "This input's fair share, dependence included. These add up to 1.",
    "second": "The share that two inputs cause together, beyond their first-order shares.",
}


class ShareBars(QWidget):
    """A row for each input or pair, and a column for each measure."""

    input_clicked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Shares of the variance")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.measures: Sequence[Measure] = ()
        self._order: Sequence[int] = ()

    def show_shares(
        self,
        shown: Sequence[Measure],
        state: int,
        order: Sequence[int] | None = None,
        latex: Callable[[str], str] = lambda _: "",
        highlighted: str = "",
    ) -> None:
        """The rows are in `order`, or else largest first. `latex` typesets an input, if it can."""
        self.measures, self._state, self._highlighted = shown, state, highlighted
        self._order = (shown[-1].ranked(state) if order is None else order)[:_MOST_ROWS]
        self._latex = {name: latex(name) for name in {n for m in shown[0].members for n in m}}
        self.setMinimumHeight(_HEADING + _ROW * len(self._order))
        self.setAccessibleDescription("\n".join(map(self.describe, self._order[:10])))
        self.update()

    def describe(self, k: int) -> str:
        shares = (f"{one.title}: {one.text(self._state, k)}" for one in self.measures)
        return "\n".join([" & ".join(self.measures[0].members[k]), *shares])

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, one in enumerate(self.measures):
                box = self._cell(QRect(0, 2, self.width(), 19), place)
                write(painter, box, one.title, theme.TEXT)
                write(painter, box.translated(0, 18), one.sampling.law, theme.MUTED)
            for line, k in enumerate(self._order):
                if (box := self._row(line)).intersects(event.rect()):
                    self._draw_row(painter, box, k)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        k = self._at(event.position().y())
        if k is not None and len(names := self.measures[0].members[k]) == 1:
            self.input_clicked.emit(names[0])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        rows = (self.measures[0].members[k] for k in self._order)
        terms = [names[0] for names in rows if len(names) == 1 and self._latex[names[0]]]
        if not terms or (name := stepped(terms, self._highlighted, event.key())) is None:
            super().keyPressEvent(event)
        else:
            self.input_clicked.emit(name or self._highlighted)  # a second click clears

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        meanings = "\n".join(f"{one.title}: {_MEANINGS[one.key]}" for one in self.measures)
        k = self._at(event.pos().y())
        text = meanings if k is None else self.describe(k)
        QToolTip.showText(event.globalPos(), escaped(text), self)
        return True

    def _row(self, line: int) -> QRect:
        height = min(max((self.height() - _HEADING) // len(self._order), _ROW), _TALLEST_ROW)
        return QRect(0, _HEADING + line * height, self.width(), height)

    def _at(self, y: float) -> int | None:
        rows = ((self._row(line), k) for line, k in enumerate(self._order))
        return next((k for box, k in rows if box.top() <= y <= box.bottom()), None)

    def _cell(self, box: QRect, place: int) -> QRect:
        names = _NAME_WIDTH * (2 if self.measures[0].key == "second" else 1)
        width = (self.width() - names) // len(self.measures)
        return QRect(names + place * width, box.top(), width - _GAP, box.height())

    def _draw_row(self, painter: QPainter, box: QRect, k: int) -> None:
        names = self.measures[0].members[k]
        if self._highlighted in names:
            painter.fillRect(box, QColor(theme.ACCENT_TINT))
        painter.setPen(QColor(theme.GRID))
        painter.drawLine(box.topLeft(), box.topRight())
        for place, name in enumerate(names):
            own = QRect(6 + place * _NAME_WIDTH, box.top(), _NAME_WIDTH - _GAP, box.height())
            if not self._latex[name]:
                write(painter, own, name, theme.TEXT)
            else:
                paint_in_line(self, painter, QRectF(own), [(self._latex[name], theme.TEXT)], 12)
        for place, one in enumerate(self.measures):
            self._draw_share(painter, self._cell(box, place), one, k)

    def _draw_share(self, painter: QPainter, cell: QRect, measure: Measure, k: int) -> None:
        share, margin = measure.shares.summed[self._state, k], measure.shares.margin[self._state, k]
        text = measure.text(self._state, k).replace("-", "−")
        colour = theme.TEXT if np.isfinite(share) else theme.MUTED
        write(painter, cell, text, colour)
        taken = painter.fontMetrics().horizontalAdvance("−0.000 ± 0.000")
        track = QRectF(cell.left() + taken, cell.center().y() - 6, max(cell.width() - taken, 1), 14)
        painter.fillRect(track, QColor(theme.GRID))
        if not np.isfinite(share):
            return
        reach = margin if np.isfinite(margin) else 1
        low, middle, high = track.width() * np.clip([share - reach, share, share + reach], 0, 1)
        bar = QRectF(track.left(), track.top(), middle, track.height())
        painter.fillRect(bar, theme.translucent(theme.ACCENT, 0.6))
        left, right, y = track.left() + low, track.left() + high, track.center().y()
        painter.setPen(QPen(QColor(theme.TEXT), 1.2))
        ends = [QLineF(x, y - 4, x, y + 4) for x in (left, right)]
        painter.drawLines([QLineF(left, y, right, y), *ends])


class SettlingIndices(QWidget):
    """The first state's shares from the samples so far. The rows keep their places."""

    title = ""

    def __init__(self) -> None:
        super().__init__()
        self.bars = ShareBars()
        self.setLayout(column(scrolled(self.bars)))

    def show_indices(self, indices: Indices) -> None:
        *singles, _ = measures(indices).values()
        self.title = (
            f"Shares of the variance of {indices.states[0]} in {indices.name}, with "
            f"{level_text(indices.level)} intervals, from {singles[-1].sampling.samples:,} base "
            "samples so far"
        )
        self.bars.show_shares(singles, 0, range(len(indices.inputs)))
