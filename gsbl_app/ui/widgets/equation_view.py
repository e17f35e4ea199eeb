"""A model's equations, set term by term so that lines wrap and terms can be clicked."""

from __future__ import annotations

import math
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QImage, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from gsbl_app.ui.widgets.parts import stepped
from gsbl_app.ui.widgets.typeset import Typeset, retry_soon, typeset, typeset_soon
from gsbl_engine.core.model import Model
from gsbl_engine.export.equations import as_text
from gsbl_engine.export.solved import typeset_lines

_MARGIN, _TERM_GAP, _LINE_GAP, _COLUMN_GAP = 4, 7, 8, 44
_LINES_BEFORE_A_NEW_COLUMN = 3
_IMAGE_WIDTH, _IMAGE_SCALE = 900, 3


@dataclass(frozen=True)
class _Placed:
    formula: Typeset
    label: str
    box: QRectF


_Line = list[tuple[Typeset, str]]  # each piece, with its coefficient's label or ""


class EquationView(QWidget):
    """`term_clicked` gives a coefficient's label, or "" when the highlight should be cleared."""

    term_clicked = Signal(str)
    changed = Signal()

    def __init__(self, parent: QWidget | None = None, point_size: float = 15) -> None:
        super().__init__(parent)
        self._point_size = point_size
        self._pieces: list[list[tuple[str, str]]] = []
        self._lines: list[_Line] = []
        self.highlight = ""
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Equations")

    def set_model(self, model: Model | None, dataset: int | None = None) -> None:
        """Show symbols for the coefficients, or one dataset's values with their uncertainty."""
        self._pieces = [] if model is None else typeset_lines(model, dataset)
        self.setAccessibleDescription("" if model is None else as_text(model, dataset))
        self._set()

    def set_highlight(self, label: str) -> None:
        self.highlight = label
        self.update()

    def image(self) -> QImage:
        """The equations in black on white, fine enough for print."""
        lines = [[(typeset(text, self._point_size), "") for text, _ in one] for one in self._pieces]
        placed = _column(lines, QPointF(_MARGIN, _MARGIN), _IMAGE_WIDTH)
        image = QImage(_extent(placed) * _IMAGE_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_IMAGE_SCALE)
        image.fill("white")
        with QPainter(image) as painter:
            for one in placed:
                one.formula.paint(painter, one.box.topLeft(), "black")
        return image

    def heightForWidth(self, width: int) -> int:
        return _extent(_arrange(self._lines, width)).height()

    def sizeHint(self) -> QSize:
        return QSize(400, self.heightForWidth(self.width()))

    def paintEvent(self, event: QPaintEvent) -> None:
        glow = QColor(self.palette().highlight().color())
        glow.setAlpha(60)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(glow)
            for one in self._placed():
                if one.label and one.label == self.highlight:
                    painter.drawRoundedRect(one.box.adjusted(-3, -2, 3, 2), 4, 4)
                one.formula.paint(painter, one.box.topLeft(), self.palette().text().color())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        over_term = self._label_at(event.position())
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if over_term else Qt.CursorShape.ArrowCursor
        )

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            label = self._label_at(event.position())
            self._choose("" if label == self.highlight else label)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        labels = [label for line in self._pieces for _, label in line if label]
        if (label := stepped(labels, self.highlight, event.key())) is None:
            super().keyPressEvent(event)
        else:
            self._choose(label)

    def _choose(self, label: str) -> None:
        self.set_highlight(label)
        self.term_clicked.emit(label)

    def _label_at(self, point: QPointF) -> str:
        return next((one.label for one in self._placed() if one.box.contains(point)), "")

    def _placed(self) -> list[_Placed]:
        return _arrange(self._lines, self.width())

    def _set(self) -> None:
        self._lines = [
            [(typeset_soon(latex, self._point_size), label) for latex, label in line]
            for line in self._pieces
        ]
        if not all(formula.final for line in self._lines for formula, _ in line):
            retry_soon(self, self._set)
        self.updateGeometry()
        self.update()
        self.changed.emit()


def _arrange(lines: list[_Line], width: float) -> list[_Placed]:
    """Many short equations go side by side in columns; long ones get the whole width."""
    if not lines:
        return []
    widest = _extent(_column(lines, QPointF(), math.inf)).width() + _COLUMN_GAP
    wanted = math.ceil(len(lines) / _LINES_BEFORE_A_NEW_COLUMN)
    rows = math.ceil(len(lines) / max(1, min(wanted, int((width + _COLUMN_GAP) // widest))))
    return [
        one
        for k, first in enumerate(range(0, len(lines), rows))
        for one in _column(
            lines[first : first + rows], QPointF(_MARGIN + k * widest, _MARGIN), width - _MARGIN
        )
    ]


def _column(lines: list[_Line], corner: QPointF, right: float) -> list[_Placed]:
    """Equations one under another, with their equals signs in line."""
    indent = corner.x() + max((line[0][0].size.width() for line in lines), default=0) + _TERM_GAP
    placed, top = [], corner.y()
    for line in lines:
        rows: list[list[tuple[Typeset, str, float]]] = [[]]
        x = indent - _TERM_GAP - line[0][0].size.width()
        for formula, label in line:
            if x > indent + 1 and x + formula.size.width() > right:
                rows.append([])
                x = indent
            formula = _fitted(formula, right - x)
            rows[-1].append((formula, label, x))
            x += formula.size.width() + _TERM_GAP
        for row in rows:
            baseline = top + max(formula.ascent for formula, _, _ in row)
            placed += [
                _Placed(formula, label, QRectF(QPointF(x, baseline - formula.ascent), formula.size))
                for formula, label, x in row
            ]
            top = max(one.box.bottom() for one in placed[-len(row) :]) + _LINE_GAP
    return placed


def _fitted(formula: Typeset, room: float) -> Typeset:
    shrink = min(1.0, max(room, 1) / max(formula.size.width(), 1))
    return Typeset(formula.outline, formula.scale * shrink, formula.final)


def _extent(placed: list[_Placed]) -> QSize:
    right = max((one.box.right() for one in placed), default=0)
    bottom = max((one.box.bottom() for one in placed), default=0)
    return QSize(math.ceil(right) + _MARGIN, math.ceil(bottom) + _MARGIN)
