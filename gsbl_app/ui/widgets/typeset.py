"""Formulas as outlines, which are sharp at any size and take any colour."""

from __future__ import annotations

import re
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from PySide6.QtCore import QPointF, QRectF, QSize, QSizeF, Qt, QTimer
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPainter, QPainterPath, QPaintEvent
from PySide6.QtWidgets import QWidget

_MATPLOTLIB_LOCK = threading.Lock()  # it has one formula parser for all threads
_RETRY_MILLISECONDS = 15
# Not asked of the screen: macOS answers 72, though the rows around a formula are sized in pixels.
_PIXELS_PER_POINT = 96 / 72
_EM = 100  # outlines are kept at this size, and scaled when painted
_ASCENT, _DESCENT = 0.8 * _EM, 0.25 * _EM
_SECONDS_OF_WORK = 0.06
_MOST_OUTLINES = 5000
_SMALLEST = 0.75  # of a formula's proper size
_PLAIN_COMMANDS = {"pm": "±", "times": "×", "cdot": "·", "colon": ":"}
_outlines: dict[str, QPainterPath] = {}


@dataclass(frozen=True)
class Typeset:
    """A formula at one size. `final` is false for plain text that stands in for it for a moment."""

    outline: QPainterPath
    scale: float
    final: bool = True

    @property
    def ascent(self) -> float:
        """The distance from the top down to the baseline."""
        return self.scale * max(_ASCENT, -self.outline.boundingRect().top())

    @property
    def size(self) -> QSizeF:
        box = self.outline.boundingRect()
        descent = self.scale * max(_DESCENT, box.bottom())
        return QSizeF(self.scale * box.width(), self.ascent + descent)

    def paint(self, painter: QPainter, point: QPointF, colour: QColor | str) -> None:
        """Paint with the top left corner at `point`."""
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(point.x(), point.y() + self.ascent)
        painter.scale(self.scale, self.scale)
        painter.translate(-self.outline.boundingRect().left(), 0)
        if not self.final:
            painter.setOpacity(0.3)
        painter.fillPath(self.outline, QColor(colour))
        painter.restore()


def typeset(latex: str, point_size: float) -> Typeset:
    """Set `latex`, given without dollar signs; as plain text if mathtext cannot set it."""
    if latex not in _outlines:
        if len(_outlines) >= _MOST_OUTLINES:
            del _outlines[next(iter(_outlines))]
        _outlines[latex] = _math_outline(latex) or _plain_outline(latex)
    return Typeset(_outlines[latex], _scale(point_size))


def typeset_soon(latex: str, point_size: float) -> Typeset:
    """Like `typeset`, but it never holds the window up. If it is not `final`, `retry_soon`."""
    if latex in _outlines or _allowance().remains():
        return typeset(latex, point_size)
    return Typeset(_plain_outline(latex), _scale(point_size), final=False)


def retry_soon(widget: QWidget, again: Callable[[], object]) -> None:
    """However often a widget asks meanwhile, it is called once, and only if it still exists."""
    own = Qt.FindChildOption.FindDirectChildrenOnly
    if (timer := widget.findChild(QTimer, "retry", own)) is None:
        timer = QTimer(widget, singleShot=True, interval=_RETRY_MILLISECONDS)
        timer.setObjectName("retry")
        timer.timeout.connect(again)
    timer.start()


def paint_in_line(
    widget: QWidget,
    painter: QPainter,
    box: QRectF,
    formulas: Sequence[tuple[str, str]],
    point_size: float,
    centred: bool = False,
) -> None:
    """Paint (LaTeX, colour) pairs of `widget` on one baseline, shrunk to fit `box`.

    After the first two, formulas too small to read give way to an ellipsis.
    """
    gap = 0.9 * point_size
    pieces: list[tuple[Typeset, str]] = []
    width = -gap
    for latex, colour in formulas:
        piece = typeset_soon(latex, point_size)
        crowded = len(pieces) > 1 and (width + gap + piece.size.width()) * _SMALLEST > box.width()
        pieces.append((typeset_soon("…", point_size) if crowded else piece, colour))
        width += gap + pieces[-1][0].size.width()
        if crowded:
            break
    ascent = max(piece.ascent for piece, _ in pieces)
    height = ascent + max(piece.size.height() - piece.ascent for piece, _ in pieces)
    shrink = min(1.0, box.width() / max(width, 1), box.height() / height)
    painter.save()
    painter.translate(box.center().x() if centred else box.left(), box.center().y())
    painter.scale(shrink, shrink)
    x = -width / 2 if centred else 0.0
    for piece, colour in pieces:
        piece.paint(painter, QPointF(x, ascent - piece.ascent - height / 2), colour)
        x += piece.size.width() + gap
    painter.restore()
    if not all(piece.final for piece, _ in pieces):
        retry_soon(widget, widget.update)


class FormulaLabel(QWidget):
    """One formula, in the colour of ordinary text. It shrinks where it would not fit."""

    def __init__(self, latex: str, point_size: float = 12) -> None:
        super().__init__()
        self.latex, self._point_size = latex, point_size
        self.setAccessibleName(_plain_text(latex))
        self._set()

    def sizeHint(self) -> QSize:
        return self._formula.size.toSize() + QSize(4, 2)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        formulas = [(self.latex, self.palette().color(self.foregroundRole()).name())]
        with QPainter(self) as painter:
            box = QRectF(self.rect()).adjusted(2, 0, -2, 0)
            paint_in_line(self, painter, box, formulas, self._point_size)

    def _set(self) -> None:
        self._formula = typeset_soon(self.latex, self._point_size)
        if not self._formula.final:
            retry_soon(self, self._set)
        self.updateGeometry()
        self.update()


class _Allowance:
    """Lets typesetting run in short spells, once matplotlib has loaded in the background."""

    def __init__(self) -> None:
        self._spell_ends: float | None = None
        self._loader = threading.Thread(target=_segments, args=("x",), daemon=True)
        self._loader.start()

    def remains(self) -> bool:
        if self._loader.is_alive():
            return False
        if self._spell_ends is None:
            self._spell_ends = time.thread_time() + _SECONDS_OF_WORK
            QTimer.singleShot(0, self._renew)
        return time.thread_time() < self._spell_ends

    def _renew(self) -> None:
        self._spell_ends = None


_allowance = cache(_Allowance)


def _segments(latex: str) -> list[tuple[int, list[float]]] | None:
    """Path codes with their coordinates, or None if mathtext lacks the syntax or a glyph."""
    with _MATPLOTLIB_LOCK:
        from matplotlib.font_manager import FontProperties, findfont, get_font
        from matplotlib.textpath import TextPath

        font = FontProperties(family="STIXGeneral", math_fontfamily="stix")
        if not all(get_font(findfont(font)).get_char_index(ord(c)) for c in set(latex)):
            return None
        try:
            # The empty group gives a leading sign the spacing of an operator.
            lead = "{}" if re.match(r"[+-] ", latex) else ""
            path = TextPath((0, 0), f"${lead}{latex}$", size=_EM, prop=font)
        except (ValueError, RecursionError):
            return None
        return [(int(code), list(points)) for points, code in path.iter_segments(simplify=False)]


def _math_outline(latex: str) -> QPainterPath | None:
    segments = _segments(latex) if latex.strip() else None
    if not segments:
        return None
    outline = QPainterPath()
    outline.setFillRule(Qt.FillRule.WindingFill)
    # matplotlib's path codes; every other one closes the figure, which filling does anyway.
    steps = {1: outline.moveTo, 2: outline.lineTo, 3: outline.quadTo, 4: outline.cubicTo}
    for code, points in segments:
        if code in steps:
            points[1::2] = [-y for y in points[1::2]]
            steps[code](*points)  # type: ignore[operator]
    return outline


@lru_cache(maxsize=_MOST_OUTLINES)
def _plain_outline(latex: str) -> QPainterPath:
    font = QFont(QGuiApplication.font())
    font.setPixelSize(round(0.85 * _EM))
    outline = QPainterPath()
    outline.setFillRule(Qt.FillRule.WindingFill)
    outline.addText(0, 0, font, _plain_text(latex))
    return outline


def _plain_text(latex: str) -> str:
    text = re.sub(r"\\(?:math[a-z]+|operatorname|text|left|right)(?![a-z])", "", latex)
    text = re.sub(r"\\(d?dot)\{(.*?\}*)\}", lambda m: m[2] + "′" * m[1].count("d"), text)
    text = re.sub(r"\\d?frac\{(.*)\}\{(.*)\}", r"(\1)/(\2)", text)
    text = re.sub(r"\\([a-zA-Z]+)", lambda m: _PLAIN_COMMANDS.get(m[1], m[1]), text)
    return re.sub(r"[{}\\]", "", re.sub(r"\\[,;]", " ", text))


def _scale(point_size: float) -> float:
    return point_size * _PIXELS_PER_POINT / _EM
