"""The candidate terms as typeset chips, grouped by family."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import (
    QListWidget,
    QListWidgetItem,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from gsbl_app.ui import theme
from gsbl_app.ui.term_rules import Marks
from gsbl_app.ui.widgets.parts import CENTRE, Index, escaped, write
from gsbl_app.ui.widgets.typeset import paint_in_line
from gsbl_engine.core.terms import Term
from gsbl_engine.export.latex import term_latex

_CHIP_HEIGHT, _HEADING_HEIGHT = 56, 26
_NARROWEST, _WIDEST, _WIDTH_PER_LETTER = 104, 300, 8
_CAPTIONS = {
    "exclude": "excluded",
    "require": "required",
    "positive": "≥ 0",
    "negative": "≤ 0",
    "shared": "shared",
}


class TermChips(QListWidget):
    """`marks` gives the rules on a term, or None where they differ between the equations shown."""

    def __init__(self, marks: Callable[[Term], Marks | None]) -> None:
        super().__init__()
        self.marks = marks
        self.rows: list[Term | str] = []  # a family's name, then its terms
        self.setItemDelegate(_ChipDelegate(self))
        self.setAccessibleName("Candidate terms")
        self.setProperty("role", "flat")
        self.setFlow(self.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(self.ResizeMode.Adjust)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSelectionMode(self.SelectionMode.ExtendedSelection)
        self.itemClicked.connect(self._choose_family)

    @property
    def chosen(self) -> list[Term]:
        rows = (self.rows[index.row()] for index in self.selectedIndexes())
        return [term for term in rows if isinstance(term, Term)]

    def show_families(self, families: Mapping[str, Sequence[Term]]) -> None:
        rows: list[Term | str] = []
        for name, terms in families.items():
            rows += [name, *terms]
        if rows != self.rows:
            self.clear()
            self.rows = rows
            for one in rows:
                item = QListWidgetItem(str(one), self)
                item.setToolTip(escaped(str(one)) if isinstance(one, Term) else "Select them all")
        self.viewport().update()

    def _choose_family(self, item: QListWidgetItem) -> None:
        first = last = self.row(item)
        if isinstance(self.rows[first], str):
            while last + 1 < len(self.rows) and isinstance(self.rows[last + 1], Term):
                last += 1
            family = QItemSelection(self.model().index(first, 0), self.model().index(last, 0))
            self.selectionModel().select(family, QItemSelectionModel.SelectionFlag.Select)


class _ChipDelegate(QStyledItemDelegate):
    def __init__(self, chips: TermChips) -> None:
        super().__init__(chips)
        self._chips = chips

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        # From the text, since typesetting a large library just to measure it would take seconds.
        if isinstance(self._chips.rows[index.row()], str):
            return QSize(self._chips.viewport().width() - 16, _HEADING_HEIGHT)
        width = _WIDTH_PER_LETTER * len(index.data().replace("**", "")) + 28
        return QSize(min(max(width, _NARROWEST), _WIDEST), _CHIP_HEIGHT)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        term = self._chips.rows[index.row()]
        if isinstance(term, str):
            write(painter, option.rect.adjusted(4, 6, 0, 0), term, theme.MUTED)
            return
        marks = self._chips.marks(term)
        ground, ink = _colours(marks)
        selected = option.state & QStyle.StateFlag.State_Selected
        box = QRectF(option.rect).adjusted(3.5, 3.5, -3.5, -3.5)
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(
            QPen(QColor(theme.ACCENT if selected else theme.BORDER), 2 if selected else 1)
        )
        painter.setBrush(QColor(ground))
        painter.drawRoundedRect(box, 7, 7)
        if caption := _caption(marks):
            font = painter.font()
            font.setPointSizeF(0.85 * font.pointSizeF())
            painter.setFont(font)
            line = box.adjusted(4, box.height() - 18, -4, -2).toRect()
            write(painter, line, caption, theme.MUTED, CENTRE)
            box.adjust(0, 0, 0, -13)
        box.adjust(6, 2, -6, -2)
        paint_in_line(self._chips.viewport(), painter, box, [(_latex(term), ink)], 14, centred=True)
        painter.restore()


_latex = lru_cache(maxsize=2000)(term_latex)


def _colours(marks: Marks | None) -> tuple[str, str]:
    if marks is None:
        return theme.WARNING_TINT, theme.TEXT
    if "exclude" in marks:
        return theme.GRID, theme.FAINT
    if "require" in marks or "fix" in marks:
        return theme.GOOD_TINT, theme.TEXT
    return theme.SURFACE, theme.TEXT


def _caption(marks: Marks | None) -> str:
    if marks is None:
        return "by equation"
    return ", ".join(_CAPTIONS.get(name) or f"= {value:.6g}" for name, value in marks.items())
