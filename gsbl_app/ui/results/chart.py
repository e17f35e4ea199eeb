"""The base of the charts that are painted by hand, for speed and for their typeset labels."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QToolTip, QWidget

from gsbl_app.ui.results.view import View
from gsbl_app.ui.widgets.parts import escaped, stepped
from gsbl_app.ui.widgets.typeset import paint_in_line


class Chart(QWidget):
    """Shows a view's coefficients in a scroll area, growing as tall as they need."""

    term_clicked = Signal(str)
    view: View | None = None
    caption = ""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def set_view(self, view: View) -> None:
        moved = self.view is None or view.term != self.view.term
        self.view, self.model = view, view.result.model
        self.prepare(view)
        self.setMinimumHeight(self.least_height())
        if moved and view.term in self.model.labels:
            self._scroll_to(self.box(self.model.labels.index(view.term)))
        self.update()

    def prepare(self, view: View) -> None:
        """Work out what painting needs, and set `caption`."""
        raise NotImplementedError

    def least_height(self) -> int:
        raise NotImplementedError

    def box(self, coefficient: int) -> QRectF:
        """The part of the chart that belongs to a coefficient."""
        raise NotImplementedError

    def draw(self, painter: QPainter, coefficient: int, highlighted: bool) -> None:
        raise NotImplementedError

    def describe(self, coefficient: int, point: QPointF) -> str:
        """The tooltip for a point in a coefficient's box."""
        raise NotImplementedError

    def draw_formulas(
        self, painter: QPainter, box: QRectF, formulas: list[tuple[str, str]], centred: bool = False
    ) -> None:
        paint_in_line(self, painter, box, formulas, 12, centred)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.view is None:
            return
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for k, label in enumerate(self.model.labels):
                box = self.box(k)
                if box.bottom() >= event.rect().top() and box.top() <= event.rect().bottom():
                    self.draw(painter, k, label == self.view.term)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (coefficient := self._coefficient_at(event.position())) is not None:
            self.term_clicked.emit(self.model.labels[coefficient])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        label = stepped(self.model.labels, self.view.term, event.key()) if self.view else None
        if self.view is None or label is None:
            super().keyPressEvent(event)
        else:
            self.term_clicked.emit(label or self.view.term)  # a second click clears

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            point = QPointF(event.pos())
            coefficient = self._coefficient_at(point)
            text = "" if coefficient is None else self.describe(coefficient, point)
            QToolTip.showText(event.globalPos(), escaped(text), self)
            return True
        if event.type() == QEvent.Type.Resize and self.view is not None:
            self.setMinimumHeight(self.least_height())
        return super().event(event)

    def _coefficient_at(self, point: QPointF) -> int | None:
        count = 0 if self.view is None else self.model.size
        return next((k for k in range(count) if self.box(k).contains(point)), None)

    def _scroll_to(self, box: QRectF) -> None:
        viewport = self.parent()
        if viewport and isinstance(area := viewport.parent(), QScrollArea):
            area.ensureVisible(0, int(box.center().y()), 0, int(box.height() / 2))
